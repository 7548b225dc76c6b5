/* SPDX-License-Identifier: MIT */
/* State and helpers shared by the operator lowerings. */
#ifndef COMPILER_OPS_LOWERING_H
#define COMPILER_OPS_LOWERING_H

#include "compiler/emit/emit.h"

/* A PAD that is deferred, so that its consumers can fold it. */
typedef struct PendingPad {
    int op_index;
    Padding padding;
    uint32_t source; /* buffer index */
    int32_t source_min_value;
    bool materialized; /* the padded tensor has been written */
} PendingPad;

typedef enum Stage {
    STAGE_BEFORE_JOB,
    STAGE_JOB,
    STAGE_AFTER_JOB,
} Stage;

/* The storage of a tensor, shared by all its views. */
typedef struct Value {
    uint32_t buffer;
    Stage stage;
    int producer;            /* operator index */
    int32_t min_value;       /* lower bound of the elements */
    PendingPad *pending_pad; /* nullptr unless a PAD produces it */
} Value;

typedef struct Lowering {
    const Graph *graph;
    Program *program;
    /* Indexed by tensor; nullptr for shapes and unread constants. */
    Value **values;
    /* Indexed by tensor: true if it depends only on shapes and constants. */
    bool *is_shape;
    PackageOperator *operators;
    /*
     * Indexed by operator; the extra last entry is for the model's inputs and
     * outputs.
     */
    GString **diagnostics;
    /* Maps each printed fix hint to its operator index. */
    GHashTable *fix_hints;
    GPtrArray *warnings;
    /* The current operator, with its first input and its output. */
    int index;
    const GraphOp *op;
    const GraphTensor *in, *out;
} Lowering;

/* Lower the current operator. Return false after rejecting it. */
typedef bool LowerFn(Lowering *l);

[[nodiscard]]
LowerFn lower_add;
[[nodiscard]]
LowerFn lower_conv;
[[nodiscard]]
LowerFn lower_dequantize;
[[nodiscard]]
LowerFn lower_fully_connected;
[[nodiscard]]
LowerFn lower_mean;
[[nodiscard]]
LowerFn lower_pad;
[[nodiscard]]
LowerFn lower_pool;
[[nodiscard]]
LowerFn lower_quantize;
[[nodiscard]]
LowerFn lower_relu;
[[nodiscard]]
LowerFn lower_softmax;
[[nodiscard]]
LowerFn lower_view;

/* values.c */

Value *value_define(Lowering *l, const GraphTensor *tensor, Stage stage);
/* Return the value of input `tensor`, which may be a pending PAD. */
Value *value_get(Lowering *l, const GraphTensor *tensor);
/* Return the buffer of `value`, after materializing a pending PAD. */
BufferRef value_materialize(Lowering *l, Value *value);
/*
 * Like value_materialize(), but also reject the producer of `value` if it is a
 * CPU step that runs after the job.
 */
BufferRef value_get_npu_input(Lowering *l, Value *value);
/*
 * Define the current operator's output as an NPU result with the lower bound
 * `min_value`.
 */
BufferRef value_define_npu_output(Lowering *l, int32_t min_value);

/* Append a description of a rewrite to the report of operator `op_index`. */
void record_rewrite(Lowering *l, int op_index, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* unsupported.c */

/*
 * Record that the current operator violates the rule in `format`, and return
 * false. `tensor` may be nullptr.
 */
bool reject_unsupported(Lowering *l, const GraphTensor *tensor,
                        const char *fix_hint, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
#define reject_malformed(l, tensor, ...)                                      \
    reject_unsupported(l, tensor, "the model is malformed: convert it again", \
                       __VA_ARGS__)
bool reject_tensor_type(Lowering *l, const GraphTensor *tensor);
bool reject_unknown_operator(Lowering *l);
/*
 * If anything was rejected, list all diagnostics in `error` and return false.
 */
[[nodiscard]]
bool collect_diagnostics(const Lowering *l, GError **error);

/* constraints.c: each check rejects the current operator if it fails. */

/* Check that an int8 or uint8 `tensor` has one valid scale and zero point. */
[[nodiscard]]
bool check_quantization(Lowering *l, const GraphTensor *tensor);
[[nodiscard]]
bool check_int8(Lowering *l, const GraphTensor *tensor);
[[nodiscard]]
bool check_int8_input_and_output(Lowering *l);
[[nodiscard]]
bool check_same_size(Lowering *l);
[[nodiscard]]
bool check_same_quantization(Lowering *l);
[[nodiscard]]
bool check_activation(Lowering *l, GraphActivation activation,
                      NpuDescriptor *d);
[[nodiscard]]
bool check_multiplier(Lowering *l, double real_multiplier, NpuScale *scale);
/*
 * Warn and return true if a sum of `magnitude` overflows when it is rescaled by
 * `scale`.
 */
bool warn_if_overflow(Lowering *l, int64_t magnitude, NpuScale scale);
/*
 * Read input `input_index`, a constant of `count` int32 or int64 elements, into
 * `values`.
 */
[[nodiscard]]
bool read_integer_input(Lowering *l, int input_index, size_t count,
                        int64_t *values);

/* elementwise.c */

/*
 * Emit `layer` as output = (input - input_zero) * real_multiplier +
 * output_zero, clamped to its activation range.
 */
[[nodiscard]]
bool emit_rescale(Lowering *l, Layer layer, double real_multiplier);

/* pad.c */

void materialize_pending_pad(Lowering *l, Value *value);

/*
 * Set `before` and `after` to the height and width padding of `image`, a 4-D
 * view of a PAD's result. Return false if another axis is padded.
 */
[[nodiscard]]
bool padding_get_spatial_amounts(const Padding *padding,
                                 const GraphTensor *image, uint32_t before[2],
                                 uint32_t after[2]);

/* weights.c */

/*
 * Check the current operator's weights and bias, and set the zero points,
 * activation range and requantization of `layer`. The weights must have `rank`
 * axes, with the output channels along `axis`.
 */
[[nodiscard]]
bool check_weights(Lowering *l, int rank, int axis, Layer *layer);

#endif
