/* SPDX-License-Identifier: MIT */
/* Split a convolution into patches, and stage the input of each one. */
#include "hw/npu/kernels/layer.h"
#include "hw/npu/kernels/window.h"

static void stage_patch(const NpuLayer *layer, const int8_t *input,
                        const NpuRectangle *patch, uint8_t *staging_buffer)
{
    const NpuDescriptor *d = &layer->d;
    const NpuKernelSet *set = layer->set;
    size_t position_bytes = d->in_c * npu_get_element_bytes(set->format);
    uint32_t height = (patch->height - 1) * d->stride_h + d->kernel_h;
    uint32_t width = (patch->width - 1) * d->stride_w + d->kernel_w;
    NpuInputWindow window = {
        npu_clip_axis_range(patch->y * d->stride_h, height, d->pad_top,
                            d->in_h),
        npu_clip_axis_range(patch->x * d->stride_w, width, d->pad_left,
                            d->in_w),
    };
    NpuStagingArgs staging = {
        .input = npu_get_window_start(d, input, &window),
        .staging_buffer = staging_buffer +
                          window.rows.padding * layer->staging_row_bytes +
                          window.columns.padding * position_bytes,
        .input_row_bytes = d->input0.row_bytes,
        .staging_row_bytes = layer->staging_row_bytes,
        .row_count = window.rows.count,
        .element_count = (size_t)window.columns.count * d->in_c,
        .zero = d->input0.zero,
    };

    if (window.rows.count < height || window.columns.count < width) {
        memset(staging_buffer, npu_get_staged_zero(set->format, d->input0.zero),
               height * layer->staging_row_bytes);
    }
    if (staging.element_count == staging.input_row_bytes &&
        window.columns.count * position_bytes == staging.staging_row_bytes) {
        staging.element_count *= staging.row_count;
        staging.row_count = 1;
    }
    set->stage_input(&staging);
}

static void compute_depthwise_patch(const NpuLayer *layer,
                                    const NpuRectangle *area,
                                    const uint8_t *staging_buffer,
                                    int8_t *output)
{
    const NpuDescriptor *d = &layer->d;
    const NpuKernelSet *set = layer->set;
    size_t element_bytes = npu_get_element_bytes(set->format);
    uint32_t width = layer->group_size * d->out_c;
    NpuStrip strip = {
        .source_step = width * d->stride_w * element_bytes,
        .target_step = width,
        .source_row_bytes = d->stride_h * layer->staging_row_bytes,
        .target_row_bytes = d->output.row_bytes,
        .row_count = area->height,
    };

    for (unsigned tap = 0; tap < NPU_TAP_COUNT; tap++) {
        strip.taps[tap] = tap / 3 * layer->staging_row_bytes +
                          tap % 3 * d->in_c * element_bytes;
    }
    for (uint32_t c = 0; c < width; c += set->depthwise_lanes) {
        strip.source = staging_buffer + c * element_bytes;
        strip.target = output + c;
        strip.length = area->width * d->out_c - c;
        strip.lanes = MIN(set->depthwise_lanes, width - c);
        strip.block = c / NPU_BLOCK_LANES;
        set->compute_depthwise(layer, &strip);
    }
}

static void compute_patch(const NpuLayer *layer, const int8_t *input,
                          int8_t *output, const NpuRectangle *area,
                          uint8_t *staging_buffer)
{
    const NpuDescriptor *d = &layer->d;

    stage_patch(layer, input, area, staging_buffer);
    if (d->opcode == NPU_OP_DEPTHWISE3X3) {
        compute_depthwise_patch(layer, area, staging_buffer, output);
    } else {
        NpuPatch patch = { staging_buffer, output, area->height * area->width };

        layer->set->compute_dense(layer, &patch);
    }
}

void npu_compute_convolution(const NpuLayer *layer, const NpuLayerData *data,
                             const NpuRectangle *area, uint8_t *staging_buffer)
{
    for (uint32_t y = 0; y < area->height; y += layer->patch_h) {
        for (uint32_t x = 0; x < area->width; x += layer->patch_w) {
            NpuRectangle patch = {
                .y = area->y + y,
                .x = area->x + x,
                .height = MIN(layer->patch_h, area->height - y),
                .width = MIN(layer->patch_w, area->width - x),
            };

            compute_patch(layer, data->input0,
                          data->output + npu_get_output_offset(&layer->d, y, x),
                          &patch, staging_buffer);
        }
    }
}
