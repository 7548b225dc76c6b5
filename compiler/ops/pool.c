/* SPDX-License-Identifier: MIT */
/* Lowering of MAX_POOL_2D and AVERAGE_POOL_2D. */
#include "compiler/ops/window.h"

/*
 * Pools ignore padding, so if `axis` has one output, shrink its window to the
 * inputs that it covers.
 */
static void trim_single_window(WindowAxis *axis)
{
    if (axis->out == 1) {
        axis->tap_count = MIN(axis->tap_count - axis->before, axis->in);
        axis->before = 0;
    }
}

/*
 * Return true if a pending PAD can be folded into the max pool `d`. The NPU
 * ignores padding, whereas PAD's values take part. They cannot change a maximum
 * if they do not exceed the lower bound of the output.
 */
static bool can_fold_pad_into_max_pool(Lowering *l, const NpuDescriptor *d)
{
    const PendingPad *pending_pad = value_get(l, l->in)->pending_pad;

    return pending_pad && pending_pad->padding.value <=
                              MAX(pending_pad->source_min_value, d->act_min);
}

/*
 * Convert `layer` to a GLOBAL_AVERAGE_POOL. Reshape a window that exceeds
 * NPU_MAX_DIMENSION along one axis.
 */
[[nodiscard]]
static bool convert_to_global_average(Lowering *l, Layer *layer)
{
    NpuDescriptor *d = &layer->d;
    uint32_t count = d->in_h * d->in_w;
    bool contiguous = d->in_h == 1 || d->input0.row_bytes == d->in_w * d->in_c;

    for (uint32_t width = NPU_MAX_DIMENSION;
         contiguous && width > 0 && MAX(d->in_h, d->in_w) > NPU_MAX_DIMENSION;
         width--) {
        if (count % width == 0) {
            d->in_h = count / width;
            d->in_w = width;
            layer_set_contiguous_strides(layer);
        }
    }
    if (MAX(d->in_h, d->in_w) > NPU_MAX_DIMENSION) {
        return reject_unsupported(
            l, l->in, "use GlobalAveragePooling, or pool in stages",
            "window of %u positions cannot be reshaped to fit %dx%d", count,
            NPU_MAX_DIMENSION, NPU_MAX_DIMENSION);
    }
    d->opcode = NPU_OP_GLOBAL_AVERAGE_POOL;
    d->kernel_h = d->kernel_w = d->stride_h = d->stride_w = 0;
    warn_if_overflow(l, (int64_t)count * -INT8_MIN, (NpuScale){});
    record_rewrite(l, l->index, "one window: GLOBAL_AVERAGE_POOL");
    return true;
}

[[nodiscard]]
static bool check_pool(Lowering *l, Window *window, NpuDescriptor *d)
{
    const GraphOptions *options = &l->op->options;

    if (!check_int8_input_and_output(l) ||
        !window_resolve(l, options->filter_h, options->filter_w, window) ||
        !window_check_channels(l, l->in) ||
        !check_activation(l, options->activation, d)) {
        return false;
    }
    if (l->out->shape[AXIS_CHANNEL] != l->in->shape[AXIS_CHANNEL] ||
        window_is_dilated(window)) {
        return reject_malformed(
            l, l->out,
            "a pool must have equal input and output channel counts (got %d "
            "and %d) and no dilation",
            l->in->shape[AXIS_CHANNEL], l->out->shape[AXIS_CHANNEL]);
    }
    return check_same_quantization(l);
}

bool lower_pool(Lowering *l)
{
    bool is_max_pool = l->op->opcode == GRAPH_OP_MAX_POOL_2D;
    Layer layer = layer_new(is_max_pool ? NPU_OP_MAX_POOL : NPU_OP_AVERAGE_POOL,
                            (BufferRef){}, (BufferRef){});
    NpuDescriptor *d = &layer.d;
    Window window;
    int32_t min_value;
    bool is_global;

    if (!check_pool(l, &window, d)) {
        return false;
    }
    window_select_input(l, &window,
                        is_max_pool && can_fold_pad_into_max_pool(l, d));
    trim_single_window(&window.rows);
    trim_single_window(&window.columns);
    is_global = !is_max_pool && window.rows.out * window.columns.out == 1;
    if (!is_global && !window_check_limits(l, &window, "pool size")) {
        return false;
    }
    d->out_c = window.channels;
    d->input0.zero = d->output.zero = l->in->zero_points[0];
    window_apply(&window, &layer);
    if (is_global && !convert_to_global_average(l, &layer)) {
        return false;
    }
    min_value = CLAMP(value_get(l, l->in)->min_value, d->act_min, d->act_max);
    layer.output = value_define_npu_output(l, min_value).buffer;
    emit_layer(l->program, layer);
    return true;
}
