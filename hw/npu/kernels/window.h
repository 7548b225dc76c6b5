/* SPDX-License-Identifier: MIT */
/* The input window of an output position, and tensor offsets. */
#ifndef HW_NPU_KERNELS_WINDOW_H
#define HW_NPU_KERNELS_WINDOW_H

#include <glib.h>

#include "hw/npu/abi/descriptor.h"

/* A range of input coordinates along one axis, clipped to the input. */
typedef struct NpuAxisRange {
    uint32_t first;   /* input coordinate */
    uint32_t count;   /* coordinates inside the input */
    uint32_t padding; /* coordinates clipped off before `first` */
} NpuAxisRange;

typedef struct NpuInputWindow {
    NpuAxisRange rows, columns;
} NpuInputWindow;

static inline NpuAxisRange npu_clip_axis_range(uint32_t padded_first,
                                               uint32_t count, uint32_t pad,
                                               uint32_t size)
{
    uint32_t first = MAX(padded_first, pad);
    uint32_t end = MIN(padded_first + count, pad + size);

    return (NpuAxisRange){ first - pad, end - first, first - padded_first };
}

/* Return the window of output position (y, x). It is never empty. */
static inline NpuInputWindow npu_get_input_window(const NpuDescriptor *d,
                                                  uint32_t y, uint32_t x)
{
    if (d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL) {
        return (NpuInputWindow){ { 0, d->in_h, 0 }, { 0, d->in_w, 0 } };
    }
    return (NpuInputWindow){
        npu_clip_axis_range(y * d->stride_h, d->kernel_h, d->pad_top, d->in_h),
        npu_clip_axis_range(x * d->stride_w, d->kernel_w, d->pad_left, d->in_w),
    };
}

static inline size_t npu_get_tensor_offset(const NpuTensor *tensor,
                                           uint32_t channels, uint32_t y,
                                           uint32_t x)
{
    return (size_t)y * tensor->row_bytes + (size_t)x * channels;
}

static inline size_t npu_get_output_offset(const NpuDescriptor *d, uint32_t y,
                                           uint32_t x)
{
    return npu_get_tensor_offset(&d->output, d->out_c, y, x);
}

static inline const int8_t *npu_get_window_start(const NpuDescriptor *d,
                                                 const int8_t *input,
                                                 const NpuInputWindow *window)
{
    return input + npu_get_tensor_offset(&d->input0, d->in_c,
                                         window->rows.first,
                                         window->columns.first);
}

#endif
