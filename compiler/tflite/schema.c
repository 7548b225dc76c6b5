/* SPDX-License-Identifier: MIT */
/* Operator names and operator options of the TFLite schema. */
#include "compiler/tflite/schema.h"

/* Indexed by operator code, as of TensorFlow 2.19. */
/* clang-format off */
static const char *const operator_names[] = {
    "ADD", "AVERAGE_POOL_2D", "CONCATENATION", "CONV_2D", "DEPTHWISE_CONV_2D",
    "DEPTH_TO_SPACE", "DEQUANTIZE", "EMBEDDING_LOOKUP", "FLOOR",
    "FULLY_CONNECTED", "HASHTABLE_LOOKUP", "L2_NORMALIZATION", "L2_POOL_2D",
    "LOCAL_RESPONSE_NORMALIZATION", "LOGISTIC", "LSH_PROJECTION", "LSTM",
    "MAX_POOL_2D", "MUL", "RELU", "RELU_N1_TO_1", "RELU6", "RESHAPE",
    "RESIZE_BILINEAR", "RNN", "SOFTMAX", "SPACE_TO_DEPTH", "SVDF", "TANH",
    "CONCAT_EMBEDDINGS", "SKIP_GRAM", "CALL", "CUSTOM",
    "EMBEDDING_LOOKUP_SPARSE", "PAD", "UNIDIRECTIONAL_SEQUENCE_RNN", "GATHER",
    "BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND", "TRANSPOSE", "MEAN", "SUB",
    "DIV", "SQUEEZE", "UNIDIRECTIONAL_SEQUENCE_LSTM", "STRIDED_SLICE",
    "BIDIRECTIONAL_SEQUENCE_RNN", "EXP", "TOPK_V2", "SPLIT", "LOG_SOFTMAX",
    "DELEGATE", "BIDIRECTIONAL_SEQUENCE_LSTM", "CAST", "PRELU", "MAXIMUM",
    "ARG_MAX", "MINIMUM", "LESS", "NEG", "PADV2", "GREATER", "GREATER_EQUAL",
    "LESS_EQUAL", "SELECT", "SLICE", "SIN", "TRANSPOSE_CONV",
    "SPARSE_TO_DENSE", "TILE", "EXPAND_DIMS", "EQUAL", "NOT_EQUAL", "LOG",
    "SUM", "SQRT", "RSQRT", "SHAPE", "POW", "ARG_MIN", "FAKE_QUANT",
    "REDUCE_PROD", "REDUCE_MAX", "PACK", "LOGICAL_OR", "ONE_HOT",
    "LOGICAL_AND", "LOGICAL_NOT", "UNPACK", "REDUCE_MIN", "FLOOR_DIV",
    "REDUCE_ANY", "SQUARE", "ZEROS_LIKE", "FILL", "FLOOR_MOD", "RANGE",
    "RESIZE_NEAREST_NEIGHBOR", "LEAKY_RELU", "SQUARED_DIFFERENCE",
    "MIRROR_PAD", "ABS", "SPLIT_V", "UNIQUE", "CEIL", "REVERSE_V2", "ADD_N",
    "GATHER_ND", "COS", "WHERE", "RANK", "ELU", "REVERSE_SEQUENCE",
    "MATRIX_DIAG", "QUANTIZE", "MATRIX_SET_DIAG", "ROUND", "HARD_SWISH", "IF",
    "WHILE", "NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5", "SCATTER_ND",
    "SELECT_V2", "DENSIFY", "SEGMENT_SUM", "BATCH_MATMUL",
    "PLACEHOLDER_FOR_GREATER_OP_CODES", "CUMSUM", "CALL_ONCE", "BROADCAST_TO",
    "RFFT2D", "CONV_3D", "IMAG", "REAL", "COMPLEX_ABS", "HASHTABLE",
    "HASHTABLE_FIND", "HASHTABLE_IMPORT", "HASHTABLE_SIZE", "REDUCE_ALL",
    "CONV_3D_TRANSPOSE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE",
    "BROADCAST_ARGS", "RANDOM_STANDARD_NORMAL", "BUCKETIZE", "RANDOM_UNIFORM",
    "MULTINOMIAL", "GELU", "DYNAMIC_UPDATE_SLICE", "RELU_0_TO_1",
    "UNSORTED_SEGMENT_PROD", "UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_SUM",
    "ATAN2", "UNSORTED_SEGMENT_MIN", "SIGN", "BITCAST", "BITWISE_XOR",
    "RIGHT_SHIFT", "STABLEHLO_LOGISTIC", "STABLEHLO_ADD", "STABLEHLO_DIVIDE",
    "STABLEHLO_MULTIPLY", "STABLEHLO_MAXIMUM", "STABLEHLO_RESHAPE",
    "STABLEHLO_CLAMP", "STABLEHLO_CONCATENATE", "STABLEHLO_BROADCAST_IN_DIM",
    "STABLEHLO_CONVOLUTION", "STABLEHLO_SLICE", "STABLEHLO_CUSTOM_CALL",
    "STABLEHLO_REDUCE", "STABLEHLO_ABS", "STABLEHLO_AND", "STABLEHLO_COSINE",
    "STABLEHLO_EXPONENTIAL", "STABLEHLO_FLOOR", "STABLEHLO_LOG",
    "STABLEHLO_MINIMUM", "STABLEHLO_NEGATE", "STABLEHLO_OR", "STABLEHLO_POWER",
    "STABLEHLO_REMAINDER", "STABLEHLO_RSQRT", "STABLEHLO_SELECT",
    "STABLEHLO_SUBTRACT", "STABLEHLO_TANH", "STABLEHLO_SCATTER",
    "STABLEHLO_COMPARE", "STABLEHLO_CONVERT", "STABLEHLO_DYNAMIC_SLICE",
    "STABLEHLO_DYNAMIC_UPDATE_SLICE", "STABLEHLO_PAD", "STABLEHLO_IOTA",
    "STABLEHLO_DOT_GENERAL", "STABLEHLO_REDUCE_WINDOW", "STABLEHLO_SORT",
    "STABLEHLO_WHILE", "STABLEHLO_GATHER", "STABLEHLO_TRANSPOSE", "DILATE",
    "STABLEHLO_RNG_BIT_GENERATOR", "REDUCE_WINDOW", "STABLEHLO_COMPOSITE",
    "STABLEHLO_SHIFT_LEFT", "STABLEHLO_CBRT", "STABLEHLO_CASE",
};
/* clang-format on */

/* Members of the BuiltinOptions union. */
typedef enum OptionsType : int8_t {
    OPTIONS_CONV_2D = 1,
    OPTIONS_DEPTHWISE_CONV_2D = 2,
    OPTIONS_POOL_2D = 5,
    OPTIONS_FULLY_CONNECTED = 8,
    OPTIONS_SOFTMAX = 9,
    OPTIONS_ADD = 11,
} OptionsType;

/*
 * Field numbers of the option tables. A height field follows its width field.
 */
constexpr int WINDOW_PADDING = 0;
constexpr int WINDOW_STRIDE_W = 1;
constexpr int CONV_ACTIVATION = 3;
constexpr int CONV_DILATION_W = 4;
constexpr int DEPTHWISE_ACTIVATION = 4;
constexpr int DEPTHWISE_DILATION_W = 5;
constexpr int POOL_FILTER_W = 3;
constexpr int POOL_ACTIVATION = 5;
constexpr int FULLY_CONNECTED_ACTIVATION = 0;
constexpr int FULLY_CONNECTED_WEIGHTS_FORMAT = 1;
constexpr int SOFTMAX_BETA = 0;
constexpr int ADD_ACTIVATION = 0;

const char *tflite_get_operator_name(int64_t code)
{
    return (uint64_t)code < G_N_ELEMENTS(operator_names) ? operator_names[code]
                                                         : nullptr;
}

static void read_window(FlatTable table, unsigned activation_field,
                        GraphOptions *options)
{
    options->padding = flat_get_integer(table, WINDOW_PADDING, 1, 0);
    options->stride_w = flat_get_integer(table, WINDOW_STRIDE_W, 4, 0);
    options->stride_h = flat_get_integer(table, WINDOW_STRIDE_W + 1, 4, 0);
    options->activation = flat_get_integer(table, activation_field, 1, 0);
}

static void read_dilation(FlatTable table, unsigned width_field,
                          GraphOptions *options)
{
    options->dilation_w = flat_get_integer(table, width_field, 4, 1);
    options->dilation_h = flat_get_integer(table, width_field + 1, 4, 1);
}

GraphOptions tflite_read_operator_options(FlatTable op)
{
    OptionsType type = flat_get_integer(op, OPERATOR_OPTIONS_TYPE, 1, 0);
    FlatTable table = flat_get_table(op, OPERATOR_OPTIONS);
    GraphOptions options = {
        .padding = GRAPH_PADDING_VALID,
        .stride_h = 1,
        .stride_w = 1,
        .dilation_h = 1,
        .dilation_w = 1,
        .filter_h = 1,
        .filter_w = 1,
        .beta = 1,
    };

    switch (type) {
    case OPTIONS_CONV_2D:
        read_window(table, CONV_ACTIVATION, &options);
        read_dilation(table, CONV_DILATION_W, &options);
        break;
    case OPTIONS_DEPTHWISE_CONV_2D:
        read_window(table, DEPTHWISE_ACTIVATION, &options);
        read_dilation(table, DEPTHWISE_DILATION_W, &options);
        break;
    case OPTIONS_POOL_2D:
        read_window(table, POOL_ACTIVATION, &options);
        options.filter_w = flat_get_integer(table, POOL_FILTER_W, 4, 0);
        options.filter_h = flat_get_integer(table, POOL_FILTER_W + 1, 4, 0);
        break;
    case OPTIONS_FULLY_CONNECTED:
        options.activation =
            flat_get_integer(table, FULLY_CONNECTED_ACTIVATION, 1, 0);
        options.weights_format =
            flat_get_integer(table, FULLY_CONNECTED_WEIGHTS_FORMAT, 1, 0);
        break;
    case OPTIONS_SOFTMAX:
        options.beta = flat_get_float(table, SOFTMAX_BETA);
        break;
    case OPTIONS_ADD:
        options.activation = flat_get_integer(table, ADD_ACTIVATION, 1, 0);
        break;
    default:
        break;
    }
    return options;
}
