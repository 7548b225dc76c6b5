/* SPDX-License-Identifier: MIT */
/* Resolve, validate and apply the window of a convolution or pool. */
#include "compiler/ops/window.h"

#include <inttypes.h>

[[nodiscard]]
static bool resolve_axis(WindowAxis *axis, GraphPadding padding)
{
    int64_t span = window_get_span(axis);
    int64_t start_count =
        padding == GRAPH_PADDING_SAME ? axis->in : axis->in - span + 1;

    if (axis->tap_count < 1 || axis->stride < 1 || axis->dilation < 1 ||
        start_count < 1 || axis->out != (start_count - 1) / axis->stride + 1) {
        return false;
    }
    axis->before = MAX((axis->out - 1) * axis->stride + span - axis->in, 0) / 2;
    if (axis->out == 1) {
        axis->stride = 1;
    }
    if (axis->tap_count == 1) {
        axis->dilation = 1;
    }
    return true;
}

bool window_resolve(Lowering *l, int32_t height, int32_t width, Window *window)
{
    const GraphOptions *options = &l->op->options;
    const int32_t *in = l->in->shape, *out = l->out->shape;

    if (l->in->rank != IMAGE_RANK || l->out->rank != IMAGE_RANK) {
        return reject_malformed(
            l, l->in, "input and output must have rank %d, got %d and %d",
            IMAGE_RANK, l->in->rank, l->out->rank);
    }
    if (in[AXIS_BATCH] != 1) {
        return reject_unsupported(
            l, l->in, "convert the model with a batch size of 1",
            "batch size is %d, but the NPU supports only 1", in[AXIS_BATCH]);
    }
    *window = (Window){
        .rows = { in[AXIS_HEIGHT], out[AXIS_HEIGHT], height,
                  options->dilation_h, options->stride_h, 0 },
        .columns = { in[AXIS_WIDTH], out[AXIS_WIDTH], width,
                     options->dilation_w, options->stride_w, 0 },
        .channels = in[AXIS_CHANNEL],
    };
    if (out[AXIS_BATCH] != 1 ||
        (unsigned)options->padding > GRAPH_PADDING_VALID ||
        !resolve_axis(&window->rows, options->padding) ||
        !resolve_axis(&window->columns, options->padding)) {
        return reject_malformed(l, l->out,
                                "output shape does not match the input shape, "
                                "kernel, stride, dilation and padding");
    }
    return true;
}

bool window_check_limits(Lowering *l, const Window *window,
                         const char *kernel_label)
{
    const WindowAxis *rows = &window->rows, *columns = &window->columns;
    bool ok = true;

    if (MAX(rows->stride, columns->stride) > NPU_MAX_STRIDE) {
        ok = reject_unsupported(
            l, l->out,
            "use strides of 1 or 2; two layers of stride 2 shrink "
            "the image as one of stride 4 does",
            "stride %dx%d exceeds the NPU's limit of %d",
            l->op->options.stride_h, l->op->options.stride_w, NPU_MAX_STRIDE);
    }
    if (MAX(rows->tap_count, columns->tap_count) > NPU_MAX_KERNEL) {
        ok = reject_unsupported(
            l, l->in, "use several layers with smaller kernels",
            "%s %" PRId64 "x%" PRId64 " exceeds the NPU's limit of %dx%d",
            kernel_label, rows->tap_count, columns->tap_count, NPU_MAX_KERNEL,
            NPU_MAX_KERNEL);
    }
    return ok;
}

bool window_check_channels(Lowering *l, const GraphTensor *tensor)
{
    return tensor->shape[AXIS_CHANNEL] <= NPU_MAX_DIMENSION ||
           reject_unsupported(
               l, tensor, "use fewer filters",
               "tensor has %d channels, but the NPU's limit is %d",
               tensor->shape[AXIS_CHANNEL], NPU_MAX_DIMENSION);
}

/*
 * Move `before` and `after` from the input of `axis` to its padding. Return
 * false if a window would then cover only padding, which no descriptor allows.
 */
[[nodiscard]]
static bool fold_axis_padding(WindowAxis *axis, uint32_t before, uint32_t after)
{
    axis->in -= (int64_t)before + after;
    axis->before += before;
    return MAX(axis->before, window_get_trailing_padding(axis)) <
           window_get_span(axis);
}

void window_select_input(Lowering *l, Window *window, bool may_fold)
{
    Value *input = value_get(l, l->in);
    const PendingPad *pending_pad = input->pending_pad;
    Window folded = *window;
    uint32_t before[2], after[2];

    if (!may_fold || !pending_pad ||
        !padding_get_spatial_amounts(&pending_pad->padding, l->in, before,
                                     after) ||
        !fold_axis_padding(&folded.rows, before[0], after[0]) ||
        !fold_axis_padding(&folded.columns, before[1], after[1])) {
        window->input = value_get_npu_input(l, input).buffer;
        return;
    }
    *window = folded;
    window->input = pending_pad->source;
    record_rewrite(l, pending_pad->op_index, "folded into operator %d",
                   l->index);
    record_rewrite(l, l->index, "pads for operator %d", pending_pad->op_index);
}

/*
 * Return the input extent of `axis`. Exclude unread trailing inputs if the NPU
 * would derive one more output from them.
 */
static uint32_t get_used_input_extent(const WindowAxis *axis)
{
    int64_t unread = -window_get_trailing_padding(axis);

    return unread >= axis->stride ? axis->in - unread : axis->in;
}

void window_apply(const Window *window, Layer *layer)
{
    const WindowAxis *rows = &window->rows, *columns = &window->columns;
    NpuDescriptor *d = &layer->d;

    layer->input0 = window->input;
    d->in_h = get_used_input_extent(rows);
    d->in_w = get_used_input_extent(columns);
    d->in_c = window->channels;
    d->out_h = rows->out;
    d->out_w = columns->out;
    d->kernel_h = window_get_span(rows);
    d->kernel_w = window_get_span(columns);
    d->stride_h = rows->stride;
    d->stride_w = columns->stride;
    d->pad_top = rows->before;
    d->pad_left = columns->before;
    d->pad_bottom = MAX(window_get_trailing_padding(rows), 0);
    d->pad_right = MAX(window_get_trailing_padding(columns), 0);
    d->input0.row_bytes = columns->in * d->in_c;
    d->output.row_bytes = d->out_w * d->out_c;
}
