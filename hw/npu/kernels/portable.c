/* SPDX-License-Identifier: MIT */
/*
 * The portable kernel set, in the compiler's generic vectors. It implements
 * every kernel that the other sets have. The product of a centred input and a
 * weight fits in 16 bits.
 */
#include "hw/npu/kernels/loops.h"

constexpr int DEPTH = 2;
constexpr int BLOCK_VECTORS = 4; /* vectors per block of sums */

typedef int16_t Int16x8 __attribute__((vector_size(16)));
typedef int32_t Int32x4 __attribute__((vector_size(16)));
/* Unsigned, because unused lanes hold arbitrary values and may wrap. */
typedef uint32_t Sums __attribute__((vector_size(16)));

static NPU_INLINE void subtract_zero_point(const int8_t *restrict input,
                                           int16_t *restrict staged,
                                           int16_t zero, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        staged[i] = (int16_t)(input[i] - zero);
    }
}

void npu_stage_centred(const NpuStagingArgs *s)
{
    size_t tail = s->element_count % NPU_BLOCK_LANES,
           aligned_count = s->element_count - tail;
    int16_t zero = (int16_t)s->zero;

    for (size_t y = 0; y < s->row_count; y++) {
        const int8_t *input = s->input + y * s->input_row_bytes;
        int16_t *staged =
            (void *)(s->staging_buffer + y * s->staging_row_bytes);

        for (size_t i = 0; i < aligned_count; i += NPU_BLOCK_LANES) {
            subtract_zero_point(input + i, staged + i, zero, NPU_BLOCK_LANES);
        }
        subtract_zero_point(input + aligned_count, staged + aligned_count, zero,
                            tail);
    }
}

static NPU_INLINE int32_t rescale_general(int32_t x,
                                          const NpuScaleBlock *scales,
                                          size_t lane)
{
    x = npu_multiply_high(x * (1 << scales->left_shift[lane]),
                          scales->multiplier[lane]);
    return npu_shift_right_rounded(x, scales->right_shift[lane]);
}

static NPU_INLINE int64_t rescale_rectified(int32_t x,
                                            const NpuScaleBlock *scales,
                                            size_t lane)
{
    return ((int64_t)x * scales->multiplier[lane] +
            scales->fused_half[lane % 2][lane / 2]) >>
           32 >> scales->fused_shift[lane];
}

static NPU_INLINE int8_t clamp_to_int8(int64_t x, int64_t min, int64_t max)
{
    return (int8_t)MIN(MAX(x, min), max);
}

static NPU_INLINE void store_block(const NpuLayer *layer,
                                   const NpuScaleBlock *scales,
                                   const Sums vectors[BLOCK_VECTORS],
                                   int8_t *output, size_t lanes)
{
    int64_t zero = layer->d.output.zero;
    int32_t min = layer->d.act_min, max = layer->d.act_max;
    int32_t sums[NPU_BLOCK_LANES];

    memcpy(sums, vectors, sizeof(sums));
    if (layer->rectified) {
        NPU_UNROLL
        for (size_t i = 0; i < MIN(lanes, NPU_BLOCK_LANES); i++) {
            output[i] = clamp_to_int8(
                rescale_rectified(sums[i], scales, i) + zero, min, max);
        }
    } else {
        for (size_t i = 0; i < lanes; i++) {
            output[i] = clamp_to_int8(
                rescale_general(sums[i], scales, i) + zero, min, max);
        }
    }
}

/*
 * Add to each sum both 16-bit products of its 32-bit lane. The result is
 * independent of byte order.
 */
static NPU_INLINE Sums add_products(Sums sums, Int16x8 inputs, Int16x8 weights)
{
    Sums products = (Sums)(inputs * weights);

    return sums + (Sums)((Int32x4)products >> 16) +
           (Sums)((Int32x4)(products << 16) >> 16);
}

static NPU_INLINE void compute_dense_tile(const NpuLayer *layer,
                                          const NpuPatch *patch, NpuTile tile)
{
    const NpuScaleBlock *scales = &layer->scales[tile.first_block];
    const Int16x8 *weights = npu_get_block_weights(layer, tile.first_block);
    Sums sums[BLOCK_VECTORS];

    memcpy(sums, scales->bias, sizeof(sums));
    for (uint32_t run = 0; run < layer->run_count; run++) {
        const uint8_t *source = patch->staging_buffer + tile.offsets->source +
                                run * layer->staging_row_bytes;

        for (uint32_t step = 0; step < layer->step_count; step++) {
            int32_t pair = npu_load_step(source + step * sizeof(pair));
            Int16x8 inputs = (Int16x8)(Int32x4){ pair, pair, pair, pair };

            NPU_UNROLL
            for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
                sums[i] = add_products(sums[i], inputs, *weights++);
            }
        }
    }
    store_block(layer, scales, sums, npu_get_tile_target(patch, tile, 0),
                npu_count_tile_lanes(layer, tile));
}

static void compute_dense(const NpuLayer *layer, const NpuPatch *patch)
{
    npu_compute_tiles(layer, patch, 0, 1, 1, compute_dense_tile);
}

/* Interleave two taps of the four channels in vector `vector_index`. */
static NPU_INLINE Int16x8 load_taps(const uint8_t *first, const uint8_t *second,
                                    unsigned vector_index)
{
    Int16x8 a, b;

    memcpy(&a, first + vector_index / 2 * sizeof(a), sizeof(a));
    memcpy(&b, second + vector_index / 2 * sizeof(b), sizeof(b));
    return vector_index % 2
               ? __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15)
               : __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
}

static NPU_INLINE void compute_depthwise_vector(const void *context,
                                                const NpuStrip *strip,
                                                const uint8_t *source,
                                                int8_t *target, size_t lanes)
{
    const NpuLayer *layer = context;
    const NpuScaleBlock *scales = &layer->scales[strip->block];
    const Int16x8 *weights = npu_get_block_weights(layer, strip->block);
    Sums sums[BLOCK_VECTORS];

    memcpy(sums, scales->bias, sizeof(sums));
    NPU_UNROLL
    for (unsigned tap = 0; tap < NPU_TAP_COUNT; tap += DEPTH) {
        const uint8_t *first = source + strip->taps[tap];
        const uint8_t *second =
            source + strip->taps[MIN(tap + 1, NPU_TAP_COUNT - 1)];

        NPU_UNROLL
        for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
            sums[i] =
                add_products(sums[i], load_taps(first, second, i), *weights++);
        }
    }
    store_block(layer, scales, sums, target, lanes);
}

static void compute_depthwise(const NpuLayer *layer, const NpuStrip *strip)
{
    npu_compute_strip(layer, strip, compute_depthwise_vector);
}

static void compute_add(const NpuLayer *layer, const NpuLayerData *data,
                        size_t count)
{
    const NpuDescriptor *d = &layer->d;
    const NpuScaleBlock *scales = layer->scales;

    for (size_t i = 0; i < count; i++) {
        int32_t a = data->input0[i] - d->input0.zero;
        int32_t b = data->input1[i] - d->input1.zero;
        int64_t sum;

        a = rescale_general(a * (1 << NPU_ADD_LEFT_SHIFT),
                            &scales[NPU_ADD_INPUT0], 0);
        b = rescale_general(b * (1 << NPU_ADD_LEFT_SHIFT),
                            &scales[NPU_ADD_INPUT1], 0);
        sum = rescale_general(a + b, &scales[NPU_ADD_OUTPUT], 0);
        data->output[i] =
            clamp_to_int8(sum + d->output.zero, d->act_min, d->act_max);
    }
}

const NpuKernelSet npu_portable_kernels = {
    .name = "portable",
    .format = NPU_FORMAT_CENTRED,
    .depth = DEPTH,
    .depthwise_lanes = NPU_BLOCK_LANES,
    .stage_input = npu_stage_centred,
    .compute_dense = compute_dense,
    .compute_depthwise = compute_depthwise,
    .compute_add = compute_add,
};
