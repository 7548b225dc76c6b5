/* SPDX-License-Identifier: MIT */
/* A direct implementation of numerical profile 1, in 64-bit arithmetic. */
#include "tests/unit/kernels/cases.h"

typedef struct Point {
    int y, x, c;
} Point;

static const Element overflow = { .overflow = true };

static bool is_int32(int64_t x)
{
    return x >= INT32_MIN && x <= INT32_MAX;
}

/*
 * Apply QM() to `*x`, with the scale at parameter index `word`. Returns false
 * on overflow.
 */
[[nodiscard]]
static bool apply_scale(const Case *c, size_t word, int64_t *x)
{
    int32_t shift = case_get_param(c, word + 1);
    int64_t shifted = *x * (INT64_C(1) << MAX(shift, 0));

    if (!is_int32(shifted)) {
        return false;
    }
    int64_t product = shifted * case_get_param(c, word);
    int64_t rounding_offset = product >= 0 ? 1 << 30 : 1 - (1 << 30);
    int64_t high = (product + rounding_offset) / (INT64_C(1) << 31);
    int64_t mask = (INT64_C(1) << MAX(-shift, 0)) - 1;

    *x = (high >> MAX(-shift, 0)) + ((high & mask) > (mask >> 1) + (high < 0));
    return true;
}

static Element clamp_element(const Case *c, int64_t value)
{
    return (Element){
        .value = (int8_t)CLAMP(value, c->d.act_min, c->d.act_max),
    };
}

/* Return the input at kernel position (ky, kx), or nullptr in the padding. */
static const int8_t *get_tap_input(const Case *c, Point out, int ky, int kx)
{
    const NpuDescriptor *d = &c->d;
    int y = out.y * (int)d->stride_h + ky - (int)d->pad_top;
    int x = out.x * (int)d->stride_w + kx - (int)d->pad_left;

    if (y < 0 || x < 0 || y >= (int)d->in_h || x >= (int)d->in_w) {
        return nullptr;
    }
    g_assert(c->input0.bytes);
    return c->input0.bytes + (size_t)y * d->input0.row_bytes + x * d->in_c;
}

static Element compute_convolution(const Case *c, Point out)
{
    const NpuDescriptor *d = &c->d;
    bool depthwise = d->opcode == NPU_OP_DEPTHWISE3X3;
    uint32_t input_channels = depthwise ? 1 : d->in_c;
    uint32_t reduction = d->kernel_h * d->kernel_w * input_channels, k = 0;
    const int8_t *weights =
        c->weights.bytes + (size_t)(out.c / 8) * reduction * 8 + out.c % 8;
    int64_t sum = case_get_param(c, 4 * out.c);

    for (uint32_t i = 0; i < d->kernel_h * d->kernel_w; i++) {
        const int8_t *input =
            get_tap_input(c, out, i / d->kernel_w, i % d->kernel_w);

        for (uint32_t j = 0; j < input_channels; j++, k++) {
            int x = input ? input[depthwise ? out.c : (int)j] : d->input0.zero;

            sum += (x - d->input0.zero) * weights[k * 8];
            if (!is_int32(sum)) {
                return overflow;
            }
        }
    }
    if (!apply_scale(c, 4 * out.c + 1, &sum)) {
        return overflow;
    }
    return clamp_element(c, sum + d->output.zero);
}

static Element compute_add(const Case *c, Point out)
{
    const NpuDescriptor *d = &c->d;
    int8_t second =
        c->input1.bytes[out.y * d->input1.row_bytes + out.x * d->in_c + out.c];
    int64_t a =
        (get_tap_input(c, out, 0, 0)[out.c] - d->input0.zero) * (1 << 20);
    int64_t b = (second - d->input1.zero) * (1 << 20);

    if (!apply_scale(c, 1, &a) || !apply_scale(c, 3, &b)) {
        return overflow;
    }
    int64_t sum = a + b;
    if (!is_int32(sum) || !apply_scale(c, 5, &sum)) {
        return overflow;
    }
    return clamp_element(c, sum + d->output.zero);
}

/* CLAMP is the maximum of a 1x1 window. */
static Element compute_pool(const Case *c, Point out)
{
    const NpuDescriptor *d = &c->d;
    bool global = d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL;
    uint32_t height = global ? d->in_h : d->kernel_h;
    uint32_t width = global ? d->in_w : d->kernel_w;
    int64_t sum = 0, count = 0, max = INT8_MIN;

    for (uint32_t i = 0; i < height * width; i++) {
        const int8_t *input = get_tap_input(c, out, i / width, i % width);

        if (input) {
            sum += input[out.c];
            max = MAX(max, input[out.c]);
            count++;
        }
    }
    if (d->opcode == NPU_OP_MAX_POOL || d->opcode == NPU_OP_CLAMP) {
        return clamp_element(c, max);
    }
    g_assert(count > 0);
    int64_t magnitude = (2 * ABS(sum) + count) / (2 * count);
    return clamp_element(c, sum < 0 ? -magnitude : magnitude);
}

Element oracle_compute_element(const Case *c, uint32_t position,
                               uint32_t channel)
{
    Point out = { position / c->d.out_w, position % c->d.out_w, channel };

    if (npu_opcode_has_weights(c->d.opcode)) {
        return compute_convolution(c, out);
    }
    return c->d.opcode == NPU_OP_ADD ? compute_add(c, out)
                                     : compute_pool(c, out);
}
