/* SPDX-License-Identifier: MIT */
/*
 * The AVX2 kernel set. The byte multiply of AVX2 saturates, so these kernels
 * use 16-bit operands: one vpmaddwd adds two terms to half of a block's sums.
 */
#include "hw/npu/kernels/loops.h"

#ifdef NPU_HAVE_X86_KERNELS
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2")))

constexpr int DEPTH = 2;
constexpr int STEP_BYTES = DEPTH * sizeof(int16_t);
constexpr int BLOCK_VECTORS = 2; /* vectors per block of sums */
constexpr int VECTOR_LANES = NPU_BLOCK_LANES / BLOCK_VECTORS;
constexpr int TILE_POSITIONS = 4;
constexpr int ODD_LANES = 0xaa;

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx2");
}

static NPU_INLINE AVX2 __m256i load_vector(const void *address)
{
    return _mm256_loadu_si256(address);
}

static NPU_INLINE AVX2 void stage_block(const int8_t *input, int16_t *staged,
                                        __m256i zero)
{
    __m256i x = _mm256_cvtepi8_epi16(_mm_loadu_si128((const void *)input));

    _mm256_storeu_si256((void *)staged, _mm256_sub_epi16(x, zero));
}

static AVX2 void stage_input(const NpuStagingArgs *staging)
{
    const NpuStagingArgs s = *staging;
    const __m256i zero = _mm256_set1_epi16((int16_t)s.zero);

    if (s.element_count < NPU_BLOCK_LANES) {
        npu_stage_centred(staging);
        return;
    }
    /* The last block may overlap the previous one. */
    size_t last = s.element_count - NPU_BLOCK_LANES;
    for (size_t y = 0; y < s.row_count; y++) {
        const int8_t *input = s.input + y * s.input_row_bytes;
        int16_t *staged = (void *)(s.staging_buffer + y * s.staging_row_bytes);

        for (size_t i = 0; i < last; i += NPU_BLOCK_LANES) {
            stage_block(input + i, staged + i, zero);
        }
        stage_block(input + last, staged + last, zero);
    }
}

static NPU_INLINE AVX2 __m256i duplicate_odd_lanes(__m256i x)
{
    return _mm256_shuffle_epi32(x, _MM_SHUFFLE(3, 3, 1, 1));
}

/* Both rescale variants process half a block, starting at `lane`. */
static NPU_INLINE AVX2 __m256i rescale_rectified(__m256i x,
                                                 const NpuScaleBlock *scales,
                                                 unsigned lane)
{
    __m256i multiplier = load_vector(&scales->multiplier[lane]);
    __m256i even = _mm256_mul_epi32(x, multiplier);
    __m256i odd = _mm256_mul_epi32(duplicate_odd_lanes(x),
                                   duplicate_odd_lanes(multiplier));

    even =
        _mm256_add_epi64(even, load_vector(&scales->fused_half[0][lane / 2]));
    odd = _mm256_add_epi64(odd, load_vector(&scales->fused_half[1][lane / 2]));
    x = _mm256_blend_epi32(duplicate_odd_lanes(even), odd, ODD_LANES);
    return _mm256_srav_epi32(x, load_vector(&scales->fused_shift[lane]));
}

/* The magnitude is rounded as an unsigned value, which cannot overflow. */
static NPU_INLINE AVX2 __m256i rescale_general(__m256i x,
                                               const NpuScaleBlock *scales,
                                               unsigned lane)
{
    const __m256i rounding_offset = _mm256_set1_epi64x(1 << 30);
    __m256i multiplier = load_vector(&scales->multiplier[lane]);

    x = _mm256_sllv_epi32(x, load_vector(&scales->left_shift[lane]));
    __m256i even = _mm256_mul_epi32(x, multiplier);
    __m256i odd = _mm256_mul_epi32(duplicate_odd_lanes(x),
                                   duplicate_odd_lanes(multiplier));

    even = _mm256_srli_epi64(_mm256_add_epi64(even, rounding_offset), 31);
    odd = _mm256_add_epi64(odd, rounding_offset);
    x = _mm256_blend_epi32(even, _mm256_add_epi64(odd, odd), ODD_LANES);

    __m256i magnitude =
        _mm256_add_epi32(_mm256_abs_epi32(x), load_vector(&scales->half[lane]));
    return _mm256_sign_epi32(
        _mm256_srlv_epi32(magnitude, load_vector(&scales->right_shift[lane])),
        x);
}

/* Return 16-bit results in the channel order 0-3, 8-11, 4-7, 12-15. */
static NPU_INLINE AVX2 __m256i rescale_block(const NpuLayer *layer,
                                             const NpuScaleBlock *scales,
                                             const __m256i sums[BLOCK_VECTORS])
{
    if (layer->rectified) {
        return _mm256_packs_epi32(
            rescale_rectified(sums[0], scales, 0),
            rescale_rectified(sums[1], scales, VECTOR_LANES));
    }
    return _mm256_packs_epi32(rescale_general(sums[0], scales, 0),
                              rescale_general(sums[1], scales, VECTOR_LANES));
}

static NPU_INLINE AVX2 __m256i restore_channel_order(__m256i x)
{
    return _mm256_permute4x64_epi64(x, _MM_SHUFFLE(3, 1, 2, 0));
}

static NPU_INLINE AVX2 __m128i narrow_to_bytes(const NpuLayer *layer, __m256i x)
{
    x = _mm256_adds_epi16(x, _mm256_set1_epi32(layer->zero_int16x2));
    __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(x),
                                    _mm256_extracti128_si256(x, 1));

    bytes = _mm_max_epi8(bytes, _mm_set1_epi32(layer->min_int8x4));
    return _mm_min_epi8(bytes, _mm_set1_epi32(layer->max_int8x4));
}

static NPU_INLINE AVX2 __m256i add_products(__m256i sum, __m256i inputs,
                                            __m256i weights)
{
    return _mm256_add_epi32(sum, _mm256_madd_epi16(inputs, weights));
}

static NPU_INLINE AVX2 void
compute_dense_tile(const NpuLayer *layer, const NpuPatch *patch, NpuTile tile)
{
    const NpuScaleBlock *scales = &layer->scales[tile.first_block];
    const __m256i *weights = npu_get_block_weights(layer, tile.first_block);
    NPU_REGISTERS __m256i sums[TILE_POSITIONS * BLOCK_VECTORS];
    NPU_REGISTERS __m128i bytes[TILE_POSITIONS];

    NPU_UNROLL
    for (unsigned i = 0; i < tile.position_count * BLOCK_VECTORS; i++) {
        sums[i] = load_vector(&scales->bias[i % BLOCK_VECTORS * VECTOR_LANES]);
    }
    for (uint32_t run = 0; run < layer->run_count; run++) {
        const uint8_t *source =
            patch->staging_buffer + run * layer->staging_row_bytes;
        const uint8_t *end = source + (size_t)layer->step_count * STEP_BYTES;

        for (; source < end; source += STEP_BYTES, weights += BLOCK_VECTORS) {
            NPU_UNROLL
            for (unsigned i = 0; i < tile.position_count * BLOCK_VECTORS; i++) {
                uint32_t offset = tile.offsets[i / BLOCK_VECTORS].source;

                sums[i] = add_products(
                    sums[i], _mm256_set1_epi32(npu_load_step(source + offset)),
                    weights[i % BLOCK_VECTORS]);
            }
        }
    }
    NPU_UNROLL
    for (unsigned p = 0; p < tile.position_count; p++) {
        bytes[p] = narrow_to_bytes(
            layer, restore_channel_order(
                       rescale_block(layer, scales, &sums[p * BLOCK_VECTORS])));
    }
    NPU_UNROLL
    for (unsigned p = 0; p < tile.position_count; p++) {
        npu_copy_lanes(npu_get_tile_target(patch, tile, p), &bytes[p],
                       npu_count_tile_lanes(layer, tile));
    }
}

static AVX2 void compute_dense(const NpuLayer *layer, const NpuPatch *patch)
{
    npu_compute_tiles(layer, patch, 0, TILE_POSITIONS, 1, compute_dense_tile);
}

/*
 * Return the channel whose sum is in `lane`. Unpacking permutes channels within
 * 128-bit lanes, and packing restores their order.
 */
static uint32_t get_depthwise_channel(uint32_t lane)
{
    return lane % VECTOR_LANES / 4 * VECTOR_LANES + lane / VECTOR_LANES * 4 +
           lane % 4;
}

static NPU_INLINE AVX2 void
compute_depthwise_vector(const void *context, const NpuStrip *strip,
                         const uint8_t *source, int8_t *target, size_t lanes)
{
    const NpuLayer *layer = context;
    const NpuScaleBlock *scales = &layer->scales[strip->block];
    const __m256i *weights = npu_get_block_weights(layer, strip->block);
    __m256i sums[BLOCK_VECTORS] = { load_vector(scales->bias),
                                    load_vector(&scales->bias[VECTOR_LANES]) };

    NPU_UNROLL
    for (unsigned tap = 0; tap < NPU_TAP_COUNT;
         tap += DEPTH, weights += BLOCK_VECTORS) {
        __m256i a = load_vector(source + strip->taps[tap]);
        __m256i b =
            load_vector(source + strip->taps[MIN(tap + 1, NPU_TAP_COUNT - 1)]);

        sums[0] =
            add_products(sums[0], _mm256_unpacklo_epi16(a, b), weights[0]);
        sums[1] =
            add_products(sums[1], _mm256_unpackhi_epi16(a, b), weights[1]);
    }
    __m128i bytes = narrow_to_bytes(layer, rescale_block(layer, scales, sums));
    npu_copy_lanes(target, &bytes, lanes);
}

static AVX2 void compute_depthwise(const NpuLayer *layer, const NpuStrip *strip)
{
    npu_compute_strip(layer, strip, compute_depthwise_vector);
}

static NPU_INLINE AVX2 __m256i rescale_add_input(const int8_t *input,
                                                 int32_t zero,
                                                 const NpuScaleBlock *scales)
{
    __m256i x = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const void *)input));

    x = _mm256_sub_epi32(x, _mm256_set1_epi32(zero));
    return rescale_general(_mm256_slli_epi32(x, NPU_ADD_LEFT_SHIFT), scales, 0);
}

static NPU_INLINE AVX2 void add_block(const NpuLayer *layer,
                                      const NpuLayerData *data, size_t lanes)
{
    const NpuDescriptor *d = &layer->d;
    const NpuScaleBlock *scales = layer->scales;
    __m256i sums[BLOCK_VECTORS];

    NPU_UNROLL
    for (unsigned i = 0; i < BLOCK_VECTORS; i++) {
        sums[i] = _mm256_add_epi32(
            rescale_add_input(data->input0 + i * VECTOR_LANES, d->input0.zero,
                              &scales[NPU_ADD_INPUT0]),
            rescale_add_input(data->input1 + i * VECTOR_LANES, d->input1.zero,
                              &scales[NPU_ADD_INPUT1]));
    }
    __m128i bytes =
        narrow_to_bytes(layer, restore_channel_order(rescale_block(
                                   layer, &scales[NPU_ADD_OUTPUT], sums)));
    npu_copy_lanes(data->output, &bytes, lanes);
}

static AVX2 void compute_add(const NpuLayer *layer, const NpuLayerData *data,
                             size_t count)
{
    npu_compute_add_blocks(layer, data, count, add_block);
}

const NpuKernelSet npu_avx2_kernels = {
    .name = "avx2",
    .is_supported = is_supported,
    .format = NPU_FORMAT_CENTRED,
    .depth = DEPTH,
    .depthwise_lanes = NPU_BLOCK_LANES,
    .get_depthwise_channel = get_depthwise_channel,
    .stage_input = stage_input,
    .compute_dense = compute_dense,
    .compute_depthwise = compute_depthwise,
    .compute_add = compute_add,
};

#endif
