/* SPDX-License-Identifier: MIT */
#include "host-tools/io/tensor-values.h"

#include <float.h>
#include <math.h>

#include "util/npy.h"

NumberType get_number_type(GraphType type)
{
    NumberType number = { NUMBER_SIGNED, graph_get_type_bytes(type), false };

    if (type == GRAPH_FLOAT32 || type == GRAPH_FLOAT16) {
        number.kind = NUMBER_FLOAT;
    } else if (type == GRAPH_UINT8) {
        number.kind = NUMBER_UNSIGNED;
    }
    return number;
}

bool tensor_has_io_type(const GraphTensor *tensor)
{
    return tensor->type == GRAPH_INT8 || tensor->type == GRAPH_UINT8 ||
           tensor->type == GRAPH_FLOAT32;
}

Quantization tensor_get_quantization(const GraphTensor *tensor)
{
    if (tensor->type == GRAPH_FLOAT32 || !tensor->scale_count ||
        !isnormal(tensor->scales[0])) {
        return QUANTIZATION_NONE;
    }
    return (Quantization){ tensor->scales[0], tensor->zero_points[0] };
}

RealRange tensor_get_stored_range(const GraphTensor *tensor)
{
    switch (tensor->type) {
    case GRAPH_INT8:
        return (RealRange){ INT8_MIN, INT8_MAX };
    case GRAPH_UINT8:
        return (RealRange){ 0, UINT8_MAX };
    default:
        return (RealRange){ -FLT_MAX, FLT_MAX };
    }
}

/* Return the output of the QUANTIZE that reads `tensor`, or nullptr. */
static const GraphTensor *find_quantized_tensor(const Graph *graph,
                                                const GraphTensor *tensor)
{
    for (int i = 0; i < graph->op_count; i++) {
        const GraphOp *op = &graph->ops[i];

        if (op->opcode == GRAPH_OP_QUANTIZE &&
            graph_get_op_input(graph, op, 0) == tensor) {
            return graph_get_op_output(graph, op, 0);
        }
    }
    return nullptr;
}

RealRange tensor_get_real_range(const Graph *graph, const GraphTensor *tensor)
{
    Quantization quantization;
    RealRange stored;

    if (tensor->type == GRAPH_FLOAT32) {
        tensor = find_quantized_tensor(graph, tensor);
    }
    if (!tensor ||
        (tensor->type != GRAPH_INT8 && tensor->type != GRAPH_UINT8)) {
        return (RealRange){ 0, 1 };
    }
    quantization = tensor_get_quantization(tensor);
    stored = tensor_get_stored_range(tensor);
    return (RealRange){
        quantization.scale * (stored.low - quantization.zero_point),
        quantization.scale * (stored.high - quantization.zero_point),
    };
}

double tensor_load(const GraphTensor *tensor, const void *data, size_t index)
{
    NumberType type = get_number_type(tensor->type);

    return number_decode(type, (const uint8_t *)data + index * type.bytes);
}

double tensor_load_real(const GraphTensor *tensor, const void *data,
                        size_t index)
{
    Quantization quantization = tensor_get_quantization(tensor);

    return quantization.scale *
           (tensor_load(tensor, data, index) - quantization.zero_point);
}

size_t tensor_store(const GraphTensor *tensor, Quantization quantization,
                    const double *values, void *data)
{
    RealRange range = tensor_get_stored_range(tensor);
    size_t saturated_count = 0, count = tensor->elements;
    bool is_float = tensor->type == GRAPH_FLOAT32;

    for (size_t i = 0; i < count; i++) {
        float value = (float)values[i] / quantization.scale;
        double scaled = CLAMP(value, INT16_MIN, INT16_MAX);
        /* Round half away from zero. This is faster than round(). */
        double stored = (int)(scaled + copysign(0.5, scaled)) +
                        (double)quantization.zero_point;

        if (is_float) {
            memcpy((char *)data + i * sizeof(value), &value, sizeof(value));
            continue;
        }
        ((uint8_t *)data)[i] = (int)CLAMP(stored, range.low, range.high);
        /*
         * Tolerate one step: a nudged zero point can move a calibrated value
         * that far out of range.
         */
        saturated_count += stored < range.low - 1 || stored > range.high + 1;
    }
    return saturated_count;
}

GBytes *tensor_build_npy_header(const GraphTensor *tensor,
                                uint64_t sample_count)
{
    NpyHeader header = { .type = get_number_type(tensor->type),
                         .rank = 1,
                         .shape = { sample_count } };
    bool has_batch_axis = tensor->rank > 1 && tensor->shape[0] == 1;

    for (int axis = has_batch_axis; axis < tensor->rank; axis++) {
        header.shape[header.rank++] = tensor->shape[axis];
    }
    return npy_encode_header(&header);
}
