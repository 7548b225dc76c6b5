/* SPDX-License-Identifier: MIT */
/*
 * Range analysis: prove that a layer can skip the run-time checks of numerical
 * profile 1.
 */
#include "hw/npu/kernels/layer.h"

static bool can_rescale(int64_t sum, NpuScale scale)
{
    int32_t result;

    return sum >= INT32_MIN && sum <= INT32_MAX &&
           npu_rescale((int32_t)sum, scale, &result);
}

/*
 * A centred input can always be zero, so the range of each term contains zero,
 * and the range of the full sum contains that of any partial sum, in any order.
 */
static bool is_channel_safe(const NpuDescriptor *d, const int8_t *weights,
                            uint32_t reduction, const NpuChannelParams *p)
{
    int64_t min_input = INT8_MIN - d->input0.zero;
    int64_t max_input = INT8_MAX - d->input0.zero;
    int64_t positive_sum = 0, negative_sum = 0;

    for (size_t k = 0; k < reduction; k++) {
        positive_sum += MAX(weights[k * NPU_LANES], 0);
        negative_sum += MIN(weights[k * NPU_LANES], 0);
    }
    return can_rescale(p->bias + positive_sum * max_input +
                           negative_sum * min_input,
                       p->scale) &&
           can_rescale(p->bias + positive_sum * min_input +
                           negative_sum * max_input,
                       p->scale);
}

static bool is_convolution_safe(const NpuDescriptor *d, const int8_t *weights,
                                const uint8_t *params)
{
    uint32_t reduction = npu_get_reduction_length(d);

    if (memchr(weights, (uint8_t)INT8_MIN, d->weight_bytes)) {
        return false;
    }
    for (uint32_t channel = 0; channel < d->out_c; channel++) {
        NpuChannelParams p;

        if (!npu_decode_channel_params(params, channel, &p) ||
            !is_channel_safe(
                d, npu_get_channel_weights(weights, reduction, channel),
                reduction, &p)) {
            return false;
        }
    }
    return true;
}

static bool can_add_without_overflow(const NpuDescriptor *d,
                                     const NpuAddParams *p, int32_t input)
{
    int32_t a = (input - d->input0.zero) * (1 << NPU_ADD_LEFT_SHIFT);
    int32_t b = (input - d->input1.zero) * (1 << NPU_ADD_LEFT_SHIFT);

    return npu_rescale(a, p->input0, &a) && npu_rescale(b, p->input1, &b) &&
           can_rescale((int64_t)a + b, p->output);
}

/*
 * Every step of an ADD is monotonic in both inputs, so it is enough to check
 * INT8_MIN and INT8_MAX.
 */
static bool is_add_safe(const NpuDescriptor *d, const uint8_t *params)
{
    NpuAddParams p;

    return npu_decode_add_params(params, &p) &&
           can_add_without_overflow(d, &p, INT8_MIN) &&
           can_add_without_overflow(d, &p, INT8_MAX);
}

bool npu_layer_is_safe(const NpuDescriptor *d, const int8_t *weights,
                       const uint8_t *params)
{
    if (npu_opcode_has_weights(d->opcode)) {
        return is_convolution_safe(d, weights, params);
    }
    return d->opcode != NPU_OP_ADD || is_add_safe(d, params);
}
