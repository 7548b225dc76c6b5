/* SPDX-License-Identifier: MIT */
/* MAX_POOL_2D, AVERAGE_POOL_2D and MEAN. */
#include "host-tools/backends/reference/step.h"

typedef struct PoolParams {
    int pad_top, pad_left;
} PoolParams;

typedef struct MeanParams {
    /* The output stride, in elements, for each input axis; 0 if reduced. */
    size_t out_stride[GRAPH_MAX_RANK];
    FixedMultiplier multiplier;
} MeanParams;

/* `plane` is one channel of one image. Padding is excluded. */
static int64_t pool_window(const Step *step, const int8_t *plane, int top,
                           int left)
{
    const int32_t *in = step->in[0]->shape;
    int bottom = MIN(top + step->op->options.filter_h, in[AXIS_H]);
    int right = MIN(left + step->op->options.filter_w, in[AXIS_W]);
    int64_t sum = 0, count = 0, max = INT8_MIN;

    for (int y = MAX(top, 0); y < bottom; y++) {
        for (int x = MAX(left, 0); x < right; x++) {
            int8_t value = plane[(y * in[AXIS_W] + x) * in[AXIS_C]];

            max = MAX(max, value);
            sum += value;
            count++;
        }
    }
    if (step->op->opcode == GRAPH_OP_MAX_POOL_2D) {
        return max;
    }
    return llround((double)sum / count);
}

[[nodiscard]]
static bool evaluate_pool(Step *step, GError **)
{
    const GraphOptions *options = &step->op->options;
    const PoolParams *pool = step->params;
    const int32_t *out = step->out->shape;
    size_t image_size = step->in[0]->elements / out[AXIS_N];
    int8_t *result = step->result;

    for (int row = 0; row < out[AXIS_N] * out[AXIS_H]; row++) {
        const int8_t *image = step->source[0] + row / out[AXIS_H] * image_size;
        int top = row % out[AXIS_H] * options->stride_h - pool->pad_top;

        for (int x = 0; x < out[AXIS_W]; x++) {
            int left = x * options->stride_w - pool->pad_left;

            for (int c = 0; c < out[AXIS_C]; c++) {
                *result++ =
                    step_clamp(step, pool_window(step, image + c, top, left));
            }
        }
    }
    return true;
}

bool reference_prepare_pool(Step *step, GError **error)
{
    const GraphOptions *options = &step->op->options;
    PoolParams *pool = g_new(PoolParams, 1);

    step->params = pool;
    step->evaluate = evaluate_pool;
    if (!step_check_nhwc_io(step, error)) {
        return false;
    }
    if (step->in[0]->shape[AXIS_C] != step->out->shape[AXIS_C]) {
        return fail_invalid_input(
            error, "the output has %d channels, expected the input's %d",
            step->out->shape[AXIS_C], step->in[0]->shape[AXIS_C]);
    }
    return step_check_same_quantization(step, error) &&
           step_resolve_padding(step, AXIS_H, options->filter_h, &pool->pad_top,
                                error) &&
           step_resolve_padding(step, AXIS_W, options->filter_w,
                                &pool->pad_left, error) &&
           step_set_range(step, options->activation, error);
}

[[nodiscard]]
static bool evaluate_mean(Step *step, GError **)
{
    const GraphTensor *in = step->in[0];
    const MeanParams *mean = step->params;
    g_autofree int64_t *sums = g_new0(int64_t, step->out->elements);

    for (size_t i = 0; i < in->elements; i++) {
        size_t index = step_map_index(in, i, mean->out_stride);

        sums[index] += step->source[0][i] - in->zero_points[0];
    }
    for (size_t i = 0; i < step->out->elements; i++) {
        step->result[i] = step_requantize(step, sums[i], mean->multiplier);
    }
    return true;
}

[[nodiscard]]
static bool read_mean_axes(const Step *step, bool *reduced, GError **error)
{
    const GraphTensor *axis_tensor =
        graph_get_op_input(step->graph, step->op, 1);
    size_t count = axis_tensor ? MIN(axis_tensor->elements, GRAPH_MAX_RANK) : 1;
    int rank = step->in[0]->rank;
    int32_t axes[GRAPH_MAX_RANK];

    if (!step_read_integers(step, 1, count, axes, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (axes[i] < -rank || axes[i] >= rank) {
            return fail_invalid_input(
                error, "axis %d is out of range for input rank %d", axes[i],
                rank);
        }
        reduced[axes[i] < 0 ? axes[i] + rank : axes[i]] = true;
    }
    return true;
}

/* TFLite truncates the quotient, and does not normalise it again. */
static FixedMultiplier divide_multiplier(FixedMultiplier multiplier,
                                         size_t count)
{
    int bits = MIN((int)g_bit_storage(count) - 1,
                   multiplier.exponent - FIXED_MIN_EXPONENT);

    return (FixedMultiplier){ (multiplier.fraction << bits) / (int64_t)count,
                              multiplier.exponent - bits };
}

bool reference_prepare_mean(Step *step, GError **error)
{
    const GraphTensor *in = step->in[0];
    bool reduced[GRAPH_MAX_RANK] = { false };
    MeanParams *mean = g_new0(MeanParams, 1);
    size_t output_size = 1;

    step->params = mean;
    step->evaluate = evaluate_mean;
    if (!step_check_int8_io(step, error) ||
        !read_mean_axes(step, reduced, error) ||
        !step_quantize_multiplier((double)in->scales[0] / step->out->scales[0],
                                  &mean->multiplier, error)) {
        return false;
    }
    for (int axis = in->rank - 1; axis >= 0; axis--) {
        if (!reduced[axis]) {
            mean->out_stride[axis] = output_size;
            output_size *= in->shape[axis];
        }
    }
    if (output_size != step->out->elements) {
        return fail_invalid_input(
            error,
            "the output has %zu elements, expected %zu for the reduced axes",
            step->out->elements, output_size);
    }
    mean->multiplier =
        divide_multiplier(mean->multiplier, in->elements / output_size);
    return step_set_range(step, GRAPH_ACTIVATION_NONE, error);
}
