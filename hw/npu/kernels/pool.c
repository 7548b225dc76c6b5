/* SPDX-License-Identifier: MIT */
/*
 * Pooling and CLAMP, shared by all kernel sets. Full blocks use loops of a
 * fixed length, which compilers vectorise for the baseline instruction set.
 */
#include "hw/npu/kernels/layer.h"
#include "hw/npu/kernels/window.h"

static NPU_INLINE void clamp_block(const NpuDescriptor *d, const int8_t *input,
                                   int8_t *output, size_t lanes)
{
    int8_t min = (int8_t)d->act_min, max = (int8_t)d->act_max;
    int8_t values[NPU_BLOCK_LANES];

    for (size_t i = 0; i < lanes; i++) {
        values[i] = CLAMP(input[i], min, max);
    }
    memcpy(output, values, lanes);
}

static NPU_INLINE void max_pool_block(const NpuDescriptor *d,
                                      const NpuInputWindow *window,
                                      const int8_t *input, int8_t *output,
                                      size_t lanes)
{
    int8_t max[NPU_BLOCK_LANES];

    memset(max, INT8_MIN, sizeof(max));
    for (uint32_t y = 0; y < window->rows.count; y++) {
        for (uint32_t x = 0; x < window->columns.count; x++) {
            const int8_t *values =
                input + npu_get_tensor_offset(&d->input0, d->in_c, y, x);

            for (size_t i = 0; i < lanes; i++) {
                max[i] = MAX(max[i], values[i]);
            }
        }
    }
    clamp_block(d, max, output, lanes);
}

static NPU_INLINE void average_pool_block(const NpuDescriptor *d,
                                          const NpuInputWindow *window,
                                          const int8_t *input, int8_t *output,
                                          size_t lanes)
{
    uint32_t count = window->rows.count * window->columns.count;
    int32_t sums[NPU_BLOCK_LANES] = {};
    int8_t means[NPU_BLOCK_LANES];

    g_assert(window->rows.count > 0 && window->columns.count > 0);
    for (uint32_t y = 0; y < window->rows.count; y++) {
        for (uint32_t x = 0; x < window->columns.count; x++) {
            const int8_t *values =
                input + npu_get_tensor_offset(&d->input0, d->in_c, y, x);

            NPU_UNROLL
            for (size_t i = 0; i < lanes; i++) {
                sums[i] += values[i];
            }
        }
    }
    for (size_t i = 0; i < lanes; i++) {
        means[i] = (int8_t)npu_divide_rounded(sums[i], count);
    }
    clamp_block(d, means, output, lanes);
}

static NPU_INLINE void pool_block(const NpuDescriptor *d,
                                  const NpuInputWindow *window,
                                  const int8_t *input, int8_t *output,
                                  size_t lanes)
{
    if (d->opcode == NPU_OP_MAX_POOL) {
        max_pool_block(d, window, input, output, lanes);
    } else {
        average_pool_block(d, window, input, output, lanes);
    }
}

static void pool_position(const NpuDescriptor *d, const int8_t *tensor,
                          int8_t *output, uint32_t y, uint32_t x)
{
    NpuInputWindow window = npu_get_input_window(d, y, x);
    const int8_t *input = npu_get_window_start(d, tensor, &window);
    uint32_t tail = d->out_c % NPU_BLOCK_LANES, aligned_count = d->out_c - tail;

    for (uint32_t c = 0; c < aligned_count; c += NPU_BLOCK_LANES) {
        pool_block(d, &window, input + c, output + c, NPU_BLOCK_LANES);
    }
    if (tail) {
        pool_block(d, &window, input + aligned_count, output + aligned_count,
                   tail);
    }
}

void npu_compute_pool(const NpuDescriptor *d, const NpuLayerData *data,
                      const NpuRectangle *area)
{
    for (uint32_t y = 0; y < area->height; y++) {
        for (uint32_t x = 0; x < area->width; x++) {
            pool_position(d, data->input0,
                          data->output + npu_get_output_offset(d, y, x),
                          area->y + y, area->x + x);
        }
    }
}

void npu_clamp_bytes(const NpuDescriptor *d, const NpuLayerData *data,
                     size_t count)
{
    size_t tail = count % NPU_BLOCK_LANES, aligned_count = count - tail;

    for (size_t i = 0; i < aligned_count; i += NPU_BLOCK_LANES) {
        clamp_block(d, data->input0 + i, data->output + i, NPU_BLOCK_LANES);
    }
    clamp_block(d, data->input0 + aligned_count, data->output + aligned_count,
                tail);
}
