/* SPDX-License-Identifier: MIT */
/* The part of TFLite's schema, version 3, that the reader uses. */
#ifndef COMPILER_TFLITE_SCHEMA_H
#define COMPILER_TFLITE_SCHEMA_H

#include "compiler/ir/graph.h"
#include "compiler/tflite/flatbuffer.h"

#define TFLITE_IDENTIFIER "TFL3"

constexpr int TFLITE_IDENTIFIER_OFFSET = 4;
constexpr int TFLITE_SCHEMA_VERSION = 3;

/* Field numbers, by table. */
typedef enum TfliteModelField {
    MODEL_VERSION = 0,
    MODEL_OPERATOR_CODES = 1,
    MODEL_SUBGRAPHS = 2,
    MODEL_BUFFERS = 4,
} TfliteModelField;

typedef enum TfliteSubgraphField {
    SUBGRAPH_TENSORS = 0,
    SUBGRAPH_INPUTS = 1,
    SUBGRAPH_OUTPUTS = 2,
    SUBGRAPH_OPERATORS = 3,
} TfliteSubgraphField;

typedef enum TfliteTensorField {
    TENSOR_SHAPE = 0,
    TENSOR_TYPE = 1,
    TENSOR_BUFFER = 2,
    TENSOR_NAME = 3,
    TENSOR_QUANTIZATION = 4,
    TENSOR_IS_VARIABLE = 5,
    TENSOR_SPARSITY = 6,
    TENSOR_SIGNATURE = 7,
} TfliteTensorField;

typedef enum TfliteBufferField {
    BUFFER_DATA = 0,
    BUFFER_OFFSET = 1,
    BUFFER_SIZE = 2,
} TfliteBufferField;

typedef enum TfliteQuantizationField {
    QUANTIZATION_SCALE = 2,
    QUANTIZATION_ZERO_POINT = 3,
    QUANTIZATION_DIMENSION = 6,
} TfliteQuantizationField;

typedef enum TfliteOperatorCodeField {
    CODE_DEPRECATED_BUILTIN = 0,
    CODE_CUSTOM = 1,
    CODE_BUILTIN = 3,
} TfliteOperatorCodeField;

typedef enum TfliteOperatorField {
    OPERATOR_CODE_INDEX = 0,
    OPERATOR_INPUTS = 1,
    OPERATOR_OUTPUTS = 2,
    OPERATOR_OPTIONS_TYPE = 3,
    OPERATOR_OPTIONS = 4,
} TfliteOperatorField;

/* Return the name of built-in operator `code`, or nullptr if it is unknown. */
[[nodiscard]]
const char *tflite_get_operator_name(int64_t code);

GraphOptions tflite_read_operator_options(FlatTable op);

#endif
