/* SPDX-License-Identifier: MIT */
/*
 * The two AArch64 kernel sets. "neon" uses the widening 16-bit multiply, which
 * every core has. "neon-dotprod" uses SDOT (Cortex-A55, Cortex-A76 and later),
 * which adds four byte products to each sum.
 */
#include "hw/npu/kernels/loops.h"

#ifdef NPU_HAVE_NEON_KERNELS
#include <arm_neon.h>
#ifdef __linux__
#include <sys/auxv.h>
#endif

constexpr int BLOCK_VECTORS = 4; /* vectors per block of sums */
constexpr int VECTOR_LANES = NPU_BLOCK_LANES / BLOCK_VECTORS;
constexpr int TILE_POSITIONS = 4;
constexpr int DOT_DEPTH = 4;

typedef struct Sums {
    int32x4_t vectors[BLOCK_VECTORS];
} Sums;

static bool has_dot_product(void)
{
#if defined(__ARM_FEATURE_DOTPROD)
    return true;
#elif defined(HWCAP_ASIMDDP)
    return getauxval(AT_HWCAP) & HWCAP_ASIMDDP;
#else
    return false;
#endif
}

/*
 * Inline assembly with an .arch directive, not the intrinsic: that needs a
 * target attribute on every function that inlines it, and the "neon" set shares
 * those functions.
 */
static NPU_INLINE int32x4_t add_dot_products(int32x4_t sum, int8x16_t inputs,
                                             int8x16_t weights)
{
    __asm__(
#ifndef __ARM_FEATURE_DOTPROD
        ".arch armv8.2-a+dotprod\n\t"
#endif
        "sdot %0.4s, %1.16b, %2.16b"
        : "+w"(sum)
        : "w"(inputs), "w"(weights));
    return sum;
}

static void stage_signed_input(const NpuStagingArgs *s)
{
    for (size_t y = 0; y < s->row_count; y++) {
        memcpy(s->staging_buffer + y * s->staging_row_bytes,
               s->input + y * s->input_row_bytes, s->element_count);
    }
}

/* SRSHL rounds ties up, so negative values are decremented before the shift. */
static NPU_INLINE int32x4_t rescale_vector(int32x4_t x,
                                           const NpuScaleBlock *scales,
                                           unsigned lane, bool rectified)
{
    int32x4_t multiplier = vld1q_s32(&scales->multiplier[lane]);
    int32x4_t shift = vnegq_s32(vld1q_s32(&scales->right_shift[lane]));

    if (rectified) {
        return vrshlq_s32(vqrdmulhq_s32(x, multiplier), shift);
    }
    x = vqrdmulhq_s32(vshlq_s32(x, vld1q_s32(&scales->left_shift[lane])),
                      multiplier);
    return vrshlq_s32(vsraq_n_s32(x, vandq_s32(x, shift), 31), shift);
}

static NPU_INLINE int8x16_t narrow_to_bytes(const NpuDescriptor *d,
                                            const NpuScaleBlock *scales,
                                            Sums sums, bool rectified)
{
    int16x8_t zero = vdupq_n_s16((int16_t)d->output.zero);
    int16x4_t x[BLOCK_VECTORS];

    NPU_UNROLL
    for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
        x[i] = vqmovn_s32(rescale_vector(sums.vectors[i], scales,
                                         i * VECTOR_LANES, rectified));
    }
    int8x16_t bytes =
        vcombine_s8(vqmovn_s16(vqaddq_s16(vcombine_s16(x[0], x[1]), zero)),
                    vqmovn_s16(vqaddq_s16(vcombine_s16(x[2], x[3]), zero)));

    bytes = vmaxq_s8(bytes, vdupq_n_s8((int8_t)d->act_min));
    return vminq_s8(bytes, vdupq_n_s8((int8_t)d->act_max));
}

static NPU_INLINE void store_block(const NpuLayer *layer, uint32_t block,
                                   Sums sums, int8_t *target, size_t lanes)
{
    const NpuScaleBlock *scales = &layer->scales[block];
    int8x16_t bytes = layer->rectified
                          ? narrow_to_bytes(&layer->d, scales, sums, true)
                          : narrow_to_bytes(&layer->d, scales, sums, false);

    npu_copy_lanes(target, &bytes, lanes);
}

static NPU_INLINE Sums load_bias(const NpuLayer *layer, uint32_t block)
{
    Sums sums;

    NPU_UNROLL
    for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
        sums.vectors[i] =
            vld1q_s32(&layer->scales[block].bias[i * VECTOR_LANES]);
    }
    return sums;
}

/*
 * Add one product to each sum. `first` holds the inputs of channels 0-7, and
 * `last` those of channels 8-15.
 */
static NPU_INLINE void add_products(Sums *sums, int16x8_t first, int16x8_t last,
                                    const int16_t *weights)
{
    int16x8_t low = vld1q_s16(weights), high = vld1q_s16(weights + 8);
    int32x4_t *q = sums->vectors;

    q[0] = vmlal_s16(q[0], vget_low_s16(first), vget_low_s16(low));
    q[1] = vmlal_high_s16(q[1], first, low);
    q[2] = vmlal_s16(q[2], vget_low_s16(last), vget_low_s16(high));
    q[3] = vmlal_high_s16(q[3], last, high);
}

static NPU_INLINE void compute_dense_step(Sums *sums, const uint8_t *source,
                                          const void *weights, bool use_sdot)
{
    if (!use_sdot) {
        int16x8_t x = vld1q_dup_s16((const void *)source);

        add_products(sums, x, x, weights);
        return;
    }
    int8x16_t x = vreinterpretq_s8_s32(vdupq_n_s32(npu_load_step(source)));
    NPU_UNROLL
    for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
        sums->vectors[i] = add_dot_products(sums->vectors[i], x,
                                            ((const int8x16_t *)weights)[i]);
    }
}

static NPU_INLINE void compute_dense_tile(const NpuLayer *layer,
                                          const NpuPatch *patch, NpuTile tile,
                                          bool use_sdot)
{
    size_t step_bytes = use_sdot ? DOT_DEPTH : sizeof(int16_t);
    const uint8_t *weights = npu_get_block_weights(layer, tile.first_block);
    NPU_REGISTERS Sums sums[TILE_POSITIONS];

    NPU_UNROLL
    for (unsigned p = 0; p < tile.position_count; p++) {
        sums[p] = load_bias(layer, tile.first_block);
    }
    for (uint32_t run = 0; run < layer->run_count; run++) {
        const uint8_t *source =
            patch->staging_buffer + run * layer->staging_row_bytes;

        for (uint32_t step = 0; step < layer->step_count; step++) {
            NPU_UNROLL
            for (unsigned p = 0; p < tile.position_count; p++) {
                compute_dense_step(&sums[p], source + tile.offsets[p].source,
                                   weights, use_sdot);
            }
            source += step_bytes;
            weights += step_bytes * NPU_BLOCK_LANES;
        }
    }
    NPU_UNROLL
    for (unsigned p = 0; p < tile.position_count; p++) {
        store_block(layer, tile.first_block, sums[p],
                    npu_get_tile_target(patch, tile, p),
                    npu_count_tile_lanes(layer, tile));
    }
}

static NPU_INLINE void compute_widening_tile(const NpuLayer *layer,
                                             const NpuPatch *patch,
                                             NpuTile tile)
{
    compute_dense_tile(layer, patch, tile, false);
}

static NPU_INLINE void compute_dot_tile(const NpuLayer *layer,
                                        const NpuPatch *patch, NpuTile tile)
{
    compute_dense_tile(layer, patch, tile, true);
}

static void compute_widening_dense(const NpuLayer *layer, const NpuPatch *patch)
{
    npu_compute_tiles(layer, patch, 0, TILE_POSITIONS, 1,
                      compute_widening_tile);
}

static void compute_dot_dense(const NpuLayer *layer, const NpuPatch *patch)
{
    npu_compute_tiles(layer, patch, 0, TILE_POSITIONS, 1, compute_dot_tile);
}

static NPU_INLINE void compute_widening_vector(const void *layer,
                                               const NpuStrip *strip,
                                               const uint8_t *source,
                                               int8_t *target, size_t lanes)
{
    const int16_t *weights = npu_get_block_weights(layer, strip->block);
    Sums sums = load_bias(layer, strip->block);

    NPU_UNROLL
    for (unsigned tap = 0; tap < NPU_TAP_COUNT;
         tap++, weights += NPU_BLOCK_LANES) {
        const int16_t *input = (const void *)(source + strip->taps[tap]);

        add_products(&sums, vld1q_s16(input), vld1q_s16(input + 8), weights);
    }
    store_block(layer, strip->block, sums, target, lanes);
}

/*
 * Interleave taps `tap` and `tap` + 1 of each channel. Taps past the last one
 * have a weight of zero.
 */
static NPU_INLINE int8x16x2_t load_tap_pair(const NpuStrip *strip,
                                            const uint8_t *source, unsigned tap)
{
    const int8_t *window = (const int8_t *)source;

    return vzipq_s8(
        vld1q_s8(window + strip->taps[MIN(tap, NPU_TAP_COUNT - 1)]),
        vld1q_s8(window + strip->taps[MIN(tap + 1, NPU_TAP_COUNT - 1)]));
}

static NPU_INLINE void compute_dot_vector(const void *layer,
                                          const NpuStrip *strip,
                                          const uint8_t *source, int8_t *target,
                                          size_t lanes)
{
    const int8x16_t *weights = npu_get_block_weights(layer, strip->block);
    Sums sums = load_bias(layer, strip->block);

    NPU_UNROLL
    for (unsigned tap = 0; tap < NPU_TAP_COUNT; tap += DOT_DEPTH) {
        int8x16x2_t a = load_tap_pair(strip, source, tap);
        int8x16x2_t b = load_tap_pair(strip, source, tap + 2);

        NPU_UNROLL
        for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
            int16x8x2_t taps = vzipq_s16(vreinterpretq_s16_s8(a.val[i / 2]),
                                         vreinterpretq_s16_s8(b.val[i / 2]));

            sums.vectors[i] = add_dot_products(
                sums.vectors[i], vreinterpretq_s8_s16(taps.val[i % 2]),
                *weights++);
        }
    }
    store_block(layer, strip->block, sums, target, lanes);
}

static void compute_widening_depthwise(const NpuLayer *layer,
                                       const NpuStrip *strip)
{
    npu_compute_strip(layer, strip, compute_widening_vector);
}

static void compute_dot_depthwise(const NpuLayer *layer, const NpuStrip *strip)
{
    npu_compute_strip(layer, strip, compute_dot_vector);
}

static NPU_INLINE int32x4_t rescale_add_input(const int8_t *input, int32_t zero,
                                              const NpuScaleBlock *scales,
                                              unsigned vector_index)
{
    int16x8_t x = vsubl_s8(vld1_s8(input + vector_index / 2 * 8),
                           vdup_n_s8((int8_t)zero));
    int32x4_t widened =
        vector_index % 2 ? vmovl_high_s16(x) : vmovl_s16(vget_low_s16(x));

    return rescale_vector(vshlq_n_s32(widened, NPU_ADD_LEFT_SHIFT), scales, 0,
                          false);
}

static NPU_INLINE void add_block(const NpuLayer *layer,
                                 const NpuLayerData *data, size_t lanes)
{
    const NpuDescriptor *d = &layer->d;
    Sums sums;

    NPU_UNROLL
    for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
        sums.vectors[i] =
            vaddq_s32(rescale_add_input(data->input0, d->input0.zero,
                                        &layer->scales[NPU_ADD_INPUT0], i),
                      rescale_add_input(data->input1, d->input1.zero,
                                        &layer->scales[NPU_ADD_INPUT1], i));
    }
    store_block(layer, NPU_ADD_OUTPUT, sums, data->output, lanes);
}

static void compute_add(const NpuLayer *layer, const NpuLayerData *data,
                        size_t count)
{
    npu_compute_add_blocks(layer, data, count, add_block);
}

const NpuKernelSet npu_neon_kernels = {
    .name = "neon",
    .format = NPU_FORMAT_CENTRED,
    .depth = 1,
    .depthwise_lanes = NPU_BLOCK_LANES,
    .stage_input = npu_stage_centred,
    .compute_dense = compute_widening_dense,
    .compute_depthwise = compute_widening_depthwise,
    .compute_add = compute_add,
};

const NpuKernelSet npu_neon_dotprod_kernels = {
    .name = "neon-dotprod",
    .is_supported = has_dot_product,
    .format = NPU_FORMAT_SIGNED,
    .depth = DOT_DEPTH,
    .depthwise_lanes = NPU_BLOCK_LANES,
    .stage_input = stage_signed_input,
    .compute_dense = compute_dot_dense,
    .compute_depthwise = compute_dot_depthwise,
    .compute_add = compute_add,
};

#endif
