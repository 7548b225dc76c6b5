/* SPDX-License-Identifier: MIT */
/*
 * The first subgraph of a TFLite model, with its dynamic axes resolved.
 *
 * The reader guarantees structure only: indices are in range, sizes do not
 * overflow, a constant's data matches its shape, and each tensor is written
 * once, before it is read. The consumer must check that an operator's operands
 * are consistent.
 */
#ifndef COMPILER_IR_GRAPH_H
#define COMPILER_IR_GRAPH_H

#include <glib.h>
#include <stdint.h>

constexpr int GRAPH_MAX_FILE_BYTES = 256 << 20;
constexpr int GRAPH_MAX_TENSOR_BYTES = 256 << 20;
constexpr int GRAPH_MAX_OPERATORS = 4096;
constexpr int GRAPH_MAX_TENSORS = 16384;
constexpr int GRAPH_MAX_RANK = 8;
constexpr int GRAPH_NO_TENSOR = -1; /* an omitted optional input */

/*
 * These enumerations use TFLite's values. A file may contain unlisted values.
 */
typedef enum GraphType : int32_t {
    GRAPH_FLOAT32 = 0,
    GRAPH_FLOAT16 = 1,
    GRAPH_INT32 = 2,
    GRAPH_UINT8 = 3,
    GRAPH_INT64 = 4,
    GRAPH_INT16 = 7,
    GRAPH_INT8 = 9,
} GraphType;

typedef enum GraphOpcode : int32_t {
    GRAPH_OP_ADD = 0,
    GRAPH_OP_AVERAGE_POOL_2D = 1,
    GRAPH_OP_CONCATENATION = 2,
    GRAPH_OP_CONV_2D = 3,
    GRAPH_OP_DEPTHWISE_CONV_2D = 4,
    GRAPH_OP_DEQUANTIZE = 6,
    GRAPH_OP_FULLY_CONNECTED = 9,
    GRAPH_OP_LOGISTIC = 14,
    GRAPH_OP_MAX_POOL_2D = 17,
    GRAPH_OP_MUL = 18,
    GRAPH_OP_RELU = 19,
    GRAPH_OP_RELU_N1_TO_1 = 20,
    GRAPH_OP_RELU6 = 21,
    GRAPH_OP_RESHAPE = 22,
    GRAPH_OP_SOFTMAX = 25,
    GRAPH_OP_CUSTOM = 32,
    GRAPH_OP_PAD = 34,
    GRAPH_OP_GATHER = 36,
    GRAPH_OP_BATCH_TO_SPACE_ND = 37,
    GRAPH_OP_SPACE_TO_BATCH_ND = 38,
    GRAPH_OP_MEAN = 40,
    GRAPH_OP_SQUEEZE = 43,
    GRAPH_OP_STRIDED_SLICE = 45,
    GRAPH_OP_PADV2 = 60,
    GRAPH_OP_EXPAND_DIMS = 70,
    GRAPH_OP_SHAPE = 77,
    GRAPH_OP_REDUCE_PROD = 81,
    GRAPH_OP_PACK = 83,
    GRAPH_OP_QUANTIZE = 114,
} GraphOpcode;

typedef enum GraphPadding : int32_t {
    GRAPH_PADDING_SAME = 0,
    GRAPH_PADDING_VALID = 1,
} GraphPadding;

typedef enum GraphActivation : int32_t {
    GRAPH_ACTIVATION_NONE = 0,
    GRAPH_ACTIVATION_RELU = 1,
    GRAPH_ACTIVATION_RELU_N1_TO_1 = 2,
    GRAPH_ACTIVATION_RELU6 = 3,
    GRAPH_ACTIVATION_TANH = 4,
} GraphActivation;

typedef struct GraphTensor {
    /* Untrusted, but valid UTF-8 without control characters. */
    char *name;
    GraphType type;
    int rank;
    int32_t shape[GRAPH_MAX_RANK];
    uint8_t dynamic_axes; /* bit mask of axes; used only by the reader */
    size_t elements;
    size_t bytes;
    /* A constant's aligned contents; nullptr if empty or not constant. */
    void *data;
    int scale_count; /* 0 if not quantised, above 1 if per channel */
    float *scales;
    int32_t *zero_points;    /* one for each scale */
    int quantized_dimension; /* always 0 for a 1-D tensor */
} GraphTensor;

/* Options that the operator does not have are set to their neutral value. */
typedef struct GraphOptions {
    GraphPadding padding;
    GraphActivation activation;
    int32_t stride_h, stride_w;
    int32_t dilation_h, dilation_w;
    int32_t filter_h, filter_w; /* pools */
    int32_t weights_format;     /* FULLY_CONNECTED; 0 is row-major */
    float beta;                 /* SOFTMAX */
} GraphOptions;

typedef struct GraphOp {
    GraphOpcode opcode;
    char *name; /* such as "CONV_2D"; sanitized like GraphTensor.name */
    int input_count, output_count;
    int *inputs, *outputs; /* tensor indices */
    GraphOptions options;
} GraphOp;

typedef struct Graph {
    GBytes *source; /* contents of the .tflite file */
    int tensor_count, op_count, input_count, output_count;
    GraphTensor *tensors;
    GraphOp *ops; /* in execution order */
    int *inputs, *outputs;
} Graph;

[[nodiscard]]
Graph *graph_read(GBytes *source, GError **error);
[[nodiscard]]
Graph *graph_read_file(const char *path, GError **error);
void graph_free(Graph *graph);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)

/* Check that each tensor is written once, before it is read. */
[[nodiscard]]
bool graph_check_order(const Graph *graph, GError **error);

/* Return input or output `index` of `op`, or nullptr if it is absent. */
const GraphTensor *graph_get_op_input(const Graph *graph, const GraphOp *op,
                                      int index);
const GraphTensor *graph_get_op_output(const Graph *graph, const GraphOp *op,
                                       int index);

/*
 * Return true if a name may contain `c`. Control and bidirectional formatting
 * characters could corrupt a terminal or a report.
 */
static inline bool graph_is_valid_name_char(gunichar c)
{
    return c == ' ' || g_unichar_isgraph(c);
}

/* A sample is the concatenation of all inputs; a result, of all outputs. */
size_t graph_get_sample_bytes(const Graph *graph);
size_t graph_get_result_bytes(const Graph *graph);

const char *graph_get_type_name(GraphType type); /* such as "int8" */
size_t graph_get_type_bytes(GraphType type);     /* 0 if it has no fixed size */
char *graph_format_shape(const GraphTensor *tensor); /* such as "1x49x10x1" */

/* Return the shape and type of `tensor`, such as "1x49x10x1 int8". */
char *graph_format_tensor(const GraphTensor *tensor);

#endif
