/* SPDX-License-Identifier: MIT */
/* The weights, bias and scales of convolutions and FULLY_CONNECTED. */
#include "compiler/ops/lowering.h"

#define REQUANTIZE_HINT                                                        \
    "quantise with the TensorFlow 2 converter, whose int8 weights range from " \
    "-127 to 127 with a zero point of 0"

[[nodiscard]]
static bool check_constant(Lowering *l, const GraphTensor *tensor,
                           const char *operand_name)
{
    return tensor->data ||
           reject_unsupported(
               l, tensor,
               "freeze the layer's variables before converting; a product "
               "of two activations has no equivalent",
               "%s must be constant", operand_name);
}

[[nodiscard]]
static bool check_filter(Lowering *l, const GraphTensor *w, int rank, int axis)
{
    if (!w || !w->elements || w->rank != rank) {
        return reject_malformed(
            l, w, "weights must be a non-empty tensor of rank %d", rank);
    }
    if (w->type != GRAPH_INT8) {
        return reject_tensor_type(l, w);
    }
    if (!check_constant(l, w, "weights")) {
        return false;
    }
    if (w->scale_count != 1 &&
        (w->scale_count != w->shape[axis] || w->quantized_dimension != axis)) {
        return reject_unsupported(
            l, w, REQUANTIZE_HINT,
            "weights have %d scales on axis %d, expected 1, or %d on axis %d",
            w->scale_count, w->quantized_dimension, w->shape[axis], axis);
    }
    for (int i = 0; i < w->scale_count; i++) {
        if (w->zero_points[i]) {
            return reject_unsupported(
                l, w, REQUANTIZE_HINT,
                "weights have a zero point of %d, expected 0",
                w->zero_points[i]);
        }
    }
    return !memchr(w->data, (uint8_t)INT8_MIN, w->bytes) ||
           reject_unsupported(
               l, w, REQUANTIZE_HINT,
               "a weight of -128 is outside the NPU's range [-127, 127]");
}

[[nodiscard]]
static bool check_bias(Lowering *l, const GraphTensor *bias, uint32_t channels)
{
    if (bias->type != GRAPH_INT32 || bias->elements != channels) {
        return reject_malformed(l, bias, "bias must have %u int32 elements",
                                channels);
    }
    return check_constant(l, bias, "bias");
}

static double get_channel_multiplier(const Lowering *l, const GraphTensor *w,
                                     uint32_t channel)
{
    float input = l->in->scales[0];
    float weight = w->scales[w->scale_count == 1 ? 0 : channel];

    /* Only in this case, TFLite rounds the product to single precision. */
    if (l->op->opcode == GRAPH_OP_FULLY_CONNECTED && w->scale_count == 1) {
        return (double)(input * weight) / l->out->scales[0];
    }
    return (double)input * weight / l->out->scales[0];
}

/*
 * Return the maximum magnitude of the accumulator of channel `c` for any input.
 */
static int64_t get_max_accumulator(const Lowering *l, const GraphTensor *w,
                                   int axis, uint32_t c, int64_t bias)
{
    size_t channels = w->shape[axis], term_count = w->elements / channels;
    const int8_t *weights =
        (const int8_t *)w->data + (axis ? c : c * term_count);
    size_t step = axis ? channels : 1;
    int64_t max_above_zero = INT8_MAX - l->in->zero_points[0];
    int64_t max_below_zero = l->in->zero_points[0] - INT8_MIN;
    int64_t positive_sum = 0, negative_sum = 0;

    for (size_t i = 0; i < term_count; i++) {
        positive_sum += MAX(weights[i * step], 0);
        negative_sum -= MIN(weights[i * step], 0);
    }
    return MAX(
        bias + positive_sum * max_above_zero + negative_sum * max_below_zero,
        positive_sum * max_below_zero + negative_sum * max_above_zero - bias);
}

static void warn_if_any_channel_overflows(Lowering *l, const GraphTensor *w,
                                          int axis, const Requant *requant)
{
    int64_t term_count = w->elements / w->shape[axis];

    for (uint32_t c = 0; c < requant->count; c++) {
        const Channel *channel = &requant->channels[c];
        int64_t bias = channel->bias;
        bool trivially_safe =
            channel->scale.shift <= 0 &&
            ABS(bias) + term_count * INT8_MAX * UINT8_MAX <= INT32_MAX;

        if (!trivially_safe &&
            warn_if_overflow(l, get_max_accumulator(l, w, axis, c, bias),
                             channel->scale)) {
            return;
        }
    }
}

bool check_weights(Lowering *l, int rank, int axis, Layer *layer)
{
    const GraphTensor *w = graph_get_op_input(l->graph, l->op, 1);
    const GraphTensor *bias = graph_get_op_input(l->graph, l->op, 2);
    uint32_t count;
    Channel *channels;

    if (!check_int8_input_and_output(l) || !check_filter(l, w, rank, axis)) {
        return false;
    }
    count = w->shape[axis];
    if (!l->out->rank || l->out->shape[l->out->rank - 1] != w->shape[axis]) {
        return reject_malformed(
            l, l->out, "output must have %u channels, to match the weights",
            count);
    }
    if ((bias && !check_bias(l, bias, count)) ||
        !check_activation(l, l->op->options.activation, &layer->d)) {
        return false;
    }
    channels = program_new_channels(l->program, count);
    for (uint32_t c = 0; c < count; c++) {
        channels[c].bias = bias ? ((const int32_t *)bias->data)[c] : 0;
        if (!check_multiplier(l, get_channel_multiplier(l, w, c),
                              &channels[c].scale)) {
            return false;
        }
    }
    layer->requant = (Requant){ channels, count };
    layer->d.input0.zero = l->in->zero_points[0];
    layer->d.output.zero = l->out->zero_points[0];
    layer->d.out_c = count;
    warn_if_any_channel_overflows(l, w, axis, &layer->requant);
    return true;
}
