/* SPDX-License-Identifier: MIT */
/* Operand constraints shared by several operators. */
#include <math.h>

#include "compiler/ir/quantize.h"
#include "compiler/ops/lowering.h"

bool check_quantization(Lowering *l, const GraphTensor *tensor)
{
    int32_t min_zero_point = tensor->type == GRAPH_UINT8 ? 0 : INT8_MIN;

    if (tensor->scale_count != 1) {
        return reject_malformed(l, tensor,
                                "activation tensor has %d scales, expected 1",
                                tensor->scale_count);
    }
    if (!isfinite(tensor->scales[0]) || tensor->scales[0] <= 0 ||
        tensor->zero_points[0] < min_zero_point ||
        tensor->zero_points[0] > min_zero_point + UINT8_MAX) {
        return reject_malformed(
            l, tensor,
            "invalid quantisation (scale %g, zero point %d): expected a finite "
            "positive scale and a zero point in [%d, %d]",
            tensor->scales[0], tensor->zero_points[0], min_zero_point,
            min_zero_point + UINT8_MAX);
    }
    return true;
}

bool check_int8(Lowering *l, const GraphTensor *tensor)
{
    if (!tensor || !tensor->elements) {
        return reject_malformed(l, tensor, "an operand is missing or empty");
    }
    return tensor->type == GRAPH_INT8 ? check_quantization(l, tensor)
                                      : reject_tensor_type(l, tensor);
}

bool check_int8_input_and_output(Lowering *l)
{
    return check_int8(l, l->in) && check_int8(l, l->out);
}

bool check_same_size(Lowering *l)
{
    return l->in->elements == l->out->elements ||
           reject_malformed(l, l->out,
                            "output has %zu elements, but the input has %zu",
                            l->out->elements, l->in->elements);
}

bool check_same_quantization(Lowering *l)
{
    return (l->in->scales[0] == l->out->scales[0] &&
            l->in->zero_points[0] == l->out->zero_points[0]) ||
           reject_unsupported(
               l, l->out,
               "quantise after training: the converter then gives this "
               "operator its input's scale",
               "input and output must have the same scale and zero point, got "
               "(%g, %d) and (%g, %d)",
               l->in->scales[0], l->in->zero_points[0], l->out->scales[0],
               l->out->zero_points[0]);
}

bool check_activation(Lowering *l, GraphActivation activation, NpuDescriptor *d)
{
    return quantize_activation(activation, l->out, &d->act_min, &d->act_max) ||
           reject_unsupported(l, l->out, "train with ReLU or ReLU6 instead",
                              "fused activation %d is unsupported: expected "
                              "NONE, RELU, RELU_N1_TO_1 or RELU6",
                              activation);
}

bool check_multiplier(Lowering *l, double real_multiplier, NpuScale *scale)
{
    return quantize_multiplier(real_multiplier, scale) ||
           reject_unsupported(
               l, l->out,
               "calibrate with data on which this output is not constant",
               "requantisation multiplier %g is outside the NPU's range "
               "[0, 2^%d)",
               real_multiplier, NPU_MAX_SHIFT);
}

bool warn_if_overflow(Lowering *l, int64_t magnitude, NpuScale scale)
{
    if (magnitude <= INT32_MAX >> MAX(scale.shift, 0)) {
        return false;
    }
    g_ptr_array_add(l->warnings,
                    g_strdup_printf("operator %d (%s) can overflow 32 bits on "
                                    "extreme inputs; the NPU then stops with "
                                    "an ARITHMETIC fault",
                                    l->index, l->op->name));
    return true;
}

bool read_integer_input(Lowering *l, int input_index, size_t count,
                        int64_t *values)
{
    const GraphTensor *list = graph_get_op_input(l->graph, l->op, input_index);

    if (!list || list->elements != count ||
        (list->type != GRAPH_INT32 && list->type != GRAPH_INT64)) {
        return reject_malformed(
            l, list, "input %d must have %zu int32 or int64 elements",
            input_index, count);
    }
    if (count && !list->data) {
        return reject_unsupported(
            l, list, "convert with a fixed input shape, batch size included",
            "input %d must be a constant", input_index);
    }
    for (size_t i = 0; i < count; i++) {
        values[i] = list->type == GRAPH_INT32 ? ((int32_t *)list->data)[i]
                                              : ((int64_t *)list->data)[i];
    }
    return true;
}
