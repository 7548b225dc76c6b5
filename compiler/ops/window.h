/* SPDX-License-Identifier: MIT */
/* The window geometry shared by convolutions and pools. */
#ifndef COMPILER_OPS_WINDOW_H
#define COMPILER_OPS_WINDOW_H

#include "compiler/ops/lowering.h"

typedef enum ImageAxis {
    AXIS_BATCH,
    AXIS_HEIGHT,
    AXIS_WIDTH,
    AXIS_CHANNEL,
} ImageAxis;

constexpr int IMAGE_RANK = 4;

typedef struct WindowAxis {
    int64_t in, out;
    int64_t tap_count, dilation, stride;
    int64_t before; /* leading padding */
} WindowAxis;

typedef struct Window {
    WindowAxis rows, columns;
    uint32_t channels; /* of the input */
    uint32_t input;    /* buffer index, set by window_select_input() */
} Window;

/* Return the dilated kernel size along `axis`, from first tap to last. */
static inline int64_t window_get_span(const WindowAxis *axis)
{
    return (axis->tap_count - 1) * axis->dilation + 1;
}

static inline bool window_is_dilated(const Window *window)
{
    return MAX(window->rows.dilation, window->columns.dilation) > 1;
}

/* Return the trailing padding of `axis`; negative if inputs remain unread. */
static inline int64_t window_get_trailing_padding(const WindowAxis *axis)
{
    return (axis->out - 1) * axis->stride + window_get_span(axis) - axis->in -
           axis->before;
}

/*
 * Set *window for the current operator and a `height` x `width` kernel, and
 * check the tensor shapes against it. A stride or dilation that has no effect
 * becomes 1.
 */
[[nodiscard]]
bool window_resolve(Lowering *l, int32_t height, int32_t width, Window *window);

/*
 * Reject a stride above NPU_MAX_STRIDE or a tap count above NPU_MAX_KERNEL.
 * `kernel_label` names the kernel in the message.
 */
[[nodiscard]]
bool window_check_limits(Lowering *l, const Window *window,
                         const char *kernel_label);

[[nodiscard]]
bool window_check_channels(Lowering *l, const GraphTensor *tensor);

/*
 * Set `window->input`. If `may_fold`, fold a pending PAD into the padding of
 * `window` where the descriptor can express it.
 */
void window_select_input(Lowering *l, Window *window, bool may_fold);

/*
 * Copy the geometry and input of `window` to `layer`, whose out_c must be set.
 */
void window_apply(const Window *window, Layer *layer);

#endif
