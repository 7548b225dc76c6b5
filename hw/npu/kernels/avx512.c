/* SPDX-License-Identifier: MIT */
/*
 * The AVX-512 VNNI kernel set. One vpdpbusd adds four terms to each of a
 * block's 16 sums, and four blocks of sums narrow to one vector of bytes.
 */
#include "hw/npu/kernels/loops.h"

#ifdef NPU_HAVE_X86_KERNELS
#include <immintrin.h>

#define VNNI __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))

constexpr int DEPTH = 4;
constexpr int VECTOR_BLOCKS = 4; /* blocks per vector of bytes */
constexpr int MAX_TILE_POSITIONS = 8;
constexpr int MAX_TILE_SUMS = 16;
constexpr int DEPTHWISE_STEPS = 3;
constexpr int SPLIT_BIT = 31 - NPU_ADD_LEFT_SHIFT;
constexpr int EVEN_LANES = 0x5555;

static bool is_supported(void)
{
    return __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512vl") &&
           __builtin_cpu_supports("avx512vnni");
}

static NPU_INLINE VNNI __m512i load_vector(const void *address)
{
    return _mm512_loadu_si512(address);
}

/* Return a mask of the first `count` lanes. `count` is 1 to 64. */
static NPU_INLINE VNNI __mmask64 make_lane_mask(size_t count)
{
    return UINT64_MAX >> (NPU_VECTOR_BYTES - count);
}

static VNNI void stage_input(const NpuStagingArgs *staging)
{
    const NpuStagingArgs s = *staging;
    const __m512i sign = _mm512_set1_epi8(INT8_MIN);
    size_t last = (s.element_count - 1) & -(size_t)NPU_VECTOR_BYTES;
    __mmask64 mask = make_lane_mask(s.element_count - last);

    for (size_t y = 0; y < s.row_count; y++) {
        const int8_t *input = s.input + y * s.input_row_bytes;
        uint8_t *staged = s.staging_buffer + y * s.staging_row_bytes;

        for (size_t i = 0; i < last; i += NPU_VECTOR_BYTES) {
            _mm512_storeu_si512(staged + i, load_vector(input + i) ^ sign);
        }
        _mm512_mask_storeu_epi8(staged + last, mask,
                                _mm512_maskz_loadu_epi8(mask, input + last) ^
                                    sign);
    }
}

static NPU_INLINE VNNI __m512i duplicate_odd_lanes(__m512i x)
{
    return _mm512_shuffle_epi32(x, _MM_PERM_DDBB);
}

static NPU_INLINE VNNI __m512i rescale_rectified(__m512i x,
                                                 const NpuScaleBlock *scales)
{
    __m512i multiplier = load_vector(scales->multiplier);
    __m512i even = _mm512_mul_epi32(x, multiplier);
    __m512i odd = _mm512_mul_epi32(duplicate_odd_lanes(x),
                                   duplicate_odd_lanes(multiplier));

    even = _mm512_add_epi64(even, load_vector(scales->fused_half[0]));
    odd = _mm512_add_epi64(odd, load_vector(scales->fused_half[1]));
    x = _mm512_mask_shuffle_epi32(odd, EVEN_LANES, even, _MM_PERM_DDBB);
    return _mm512_srav_epi32(x, load_vector(scales->fused_shift));
}

/* The magnitude is rounded as an unsigned value, which cannot overflow. */
static NPU_INLINE VNNI __m512i rescale_general(__m512i x,
                                               const NpuScaleBlock *scales)
{
    const __m512i zero = _mm512_setzero_si512();
    const __m512i rounding_offset = _mm512_set1_epi64(1 << 30);
    __m512i multiplier = load_vector(scales->multiplier);

    x = _mm512_sllv_epi32(x, load_vector(scales->left_shift));
    __m512i even = _mm512_mul_epi32(x, multiplier);
    __m512i odd = _mm512_mul_epi32(duplicate_odd_lanes(x),
                                   duplicate_odd_lanes(multiplier));

    even = _mm512_srli_epi64(_mm512_add_epi64(even, rounding_offset), 31);
    odd = _mm512_add_epi64(odd, rounding_offset);
    __m512i high =
        _mm512_mask_blend_epi32(EVEN_LANES, _mm512_add_epi64(odd, odd), even);
    __m512i magnitude = _mm512_srlv_epi32(
        _mm512_add_epi32(_mm512_abs_epi32(high), load_vector(scales->half)),
        load_vector(scales->right_shift));

    return _mm512_mask_sub_epi32(magnitude, _mm512_cmplt_epi32_mask(x, zero),
                                 zero, magnitude);
}

static NPU_INLINE VNNI __m512i rescale_output(__m512i x,
                                              const NpuScaleBlock *scales,
                                              bool rectified)
{
    return rectified ? rescale_rectified(x, scales)
                     : rescale_general(x, scales);
}

typedef struct OutputBounds {
    __m512i zero, min, max;
} OutputBounds;

static NPU_INLINE VNNI OutputBounds
broadcast_output_bounds(const NpuLayer *layer)
{
    return (OutputBounds){
        _mm512_set1_epi32(layer->zero_int16x2),
        _mm512_set1_epi32(layer->min_int8x4),
        _mm512_set1_epi32(layer->max_int8x4),
    };
}

/*
 * Convert `x` to clamped output bytes. Each 128-bit lane of the result holds
 * four bytes from each of x[0] to x[3].
 */
static NPU_INLINE VNNI __m512i narrow_to_bytes(const __m512i x[VECTOR_BLOCKS],
                                               const OutputBounds *bounds)
{
    __m512i low = _mm512_packs_epi32(x[0], x[1]);
    __m512i high = _mm512_packs_epi32(x[2], x[3]);
    __m512i bytes = _mm512_packs_epi16(_mm512_adds_epi16(low, bounds->zero),
                                       _mm512_adds_epi16(high, bounds->zero));

    return _mm512_min_epi8(_mm512_max_epi8(bytes, bounds->min), bounds->max);
}

/* Undo the interleaving of narrow_to_bytes(). */
static NPU_INLINE VNNI __m512i restore_channel_order(__m512i bytes)
{
    return _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
        bytes);
}

/* Store the part of `bytes` that belongs to position `index`. */
static NPU_INLINE VNNI void store_position(int8_t *target, __mmask64 mask,
                                           __m512i bytes, unsigned block_count,
                                           unsigned index)
{
    if (block_count == VECTOR_BLOCKS) {
        _mm512_mask_storeu_epi8(target, mask, bytes);
    } else if (block_count == VECTOR_BLOCKS / 2) {
        _mm256_mask_storeu_epi8(target, (__mmask32)mask,
                                index ? _mm512_extracti64x4_epi64(bytes, 1)
                                      : _mm512_castsi512_si256(bytes));
    } else {
        _mm_mask_storeu_epi8(target, (__mmask16)mask,
                             index == 3   ? _mm512_extracti32x4_epi32(bytes, 3)
                             : index == 2 ? _mm512_extracti32x4_epi32(bytes, 2)
                             : index == 1 ? _mm512_extracti32x4_epi32(bytes, 1)
                                          : _mm512_castsi512_si128(bytes));
    }
}

static NPU_INLINE VNNI void store_tile(const NpuLayer *layer,
                                       const NpuPatch *patch, NpuTile tile,
                                       __m512i *sums, bool rectified)
{
    const NpuScaleBlock *scales = &layer->scales[tile.first_block];
    const OutputBounds bounds = broadcast_output_bounds(layer);
    __mmask64 mask = make_lane_mask(npu_count_tile_lanes(layer, tile));
    bool contiguous = layer->packed &&
                      layer->d.out_c == tile.block_count * NPU_BLOCK_LANES &&
                      tile.position_count >= VECTOR_BLOCKS;
    unsigned positions_per_vector =
        MIN(VECTOR_BLOCKS / tile.block_count, tile.position_count);

    NPU_UNROLL
    for (unsigned i = 0; i < tile.position_count * tile.block_count; i++) {
        sums[i] =
            rescale_output(sums[i], &scales[i % tile.block_count], rectified);
    }
    NPU_UNROLL
    for (unsigned p = 0; p < tile.position_count; p += positions_per_vector) {
        __m512i bytes = restore_channel_order(
            narrow_to_bytes(&sums[p * tile.block_count], &bounds));

        if (contiguous) {
            _mm512_storeu_si512(npu_get_tile_target(patch, tile, p), bytes);
            continue;
        }
        NPU_UNROLL
        for (unsigned i = 0; i < positions_per_vector; i++) {
            store_position(npu_get_tile_target(patch, tile, p + i), mask, bytes,
                           tile.block_count, i);
        }
    }
}

/*
 * Inline assembly: with the intrinsic, GCC copies `sum` to another register and
 * back.
 */
static NPU_INLINE VNNI __m512i add_products(__m512i sum, __m512i inputs,
                                            __m512i weights)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(inputs), "v"(weights));
    return sum;
}

static NPU_INLINE VNNI void
compute_dense_tile(const NpuLayer *layer, const NpuPatch *patch, NpuTile tile)
{
    const uint8_t *weights = npu_get_block_weights(layer, tile.first_block);
    NPU_REGISTERS __m512i sums[MAX_TILE_SUMS];

    NPU_UNROLL
    for (unsigned i = 0; i < MAX_TILE_SUMS; i++) {
        sums[i] = load_vector(
            layer->scales[tile.first_block + i % tile.block_count].bias);
    }
    for (uint32_t run = 0; run < layer->run_count; run++) {
        const uint8_t *source =
            patch->staging_buffer + run * layer->staging_row_bytes;
        const uint8_t *end = source + layer->step_count * DEPTH;

        for (; source < end; source += DEPTH, weights += NPU_VECTOR_BYTES) {
            NPU_UNROLL
            for (unsigned i = 0; i < tile.position_count * tile.block_count;
                 i++) {
                uint32_t offset = tile.offsets[i / tile.block_count].source;

                sums[i] = add_products(
                    sums[i], _mm512_set1_epi32(npu_load_step(source + offset)),
                    load_vector(weights +
                                i % tile.block_count * layer->block_bytes));
            }
        }
    }
    if (layer->rectified) {
        store_tile(layer, patch, tile, sums, true);
    } else {
        store_tile(layer, patch, tile, sums, false);
    }
}

static VNNI void compute_dense(const NpuLayer *layer, const NpuPatch *patch)
{
    uint32_t block =
        npu_compute_tiles(layer, patch, 0, MAX_TILE_SUMS / VECTOR_BLOCKS,
                          VECTOR_BLOCKS, compute_dense_tile);

    block = npu_compute_tiles(layer, patch, block, MAX_TILE_POSITIONS, 2,
                              compute_dense_tile);
    npu_compute_tiles(layer, patch, block, MAX_TILE_POSITIONS, 1,
                      compute_dense_tile);
}

/*
 * Return the channel whose sum is in `lane`. Unpacking permutes channels within
 * 128-bit lanes, and narrow_to_bytes() restores their order.
 */
static uint32_t get_depthwise_channel(uint32_t lane)
{
    return lane % NPU_BLOCK_LANES / 4 * NPU_BLOCK_LANES +
           lane / NPU_BLOCK_LANES * 4 + lane % 4;
}

typedef struct DepthwiseContext {
    __m512i weights[DEPTHWISE_STEPS][VECTOR_BLOCKS];
    OutputBounds bounds;
    const NpuScaleBlock *scales;
    bool rectified;
} DepthwiseContext;

/*
 * Interleave the four `taps` of each channel, and add their products to `sums`.
 */
static NPU_INLINE VNNI void add_taps(__m512i sums[VECTOR_BLOCKS],
                                     const __m512i taps[DEPTH],
                                     const __m512i weights[VECTOR_BLOCKS])
{
    __m512i low01 = _mm512_unpacklo_epi8(taps[0], taps[1]);
    __m512i high01 = _mm512_unpackhi_epi8(taps[0], taps[1]);
    __m512i low23 = _mm512_unpacklo_epi8(taps[2], taps[3]);
    __m512i high23 = _mm512_unpackhi_epi8(taps[2], taps[3]);
    __m512i inputs[VECTOR_BLOCKS] = {
        _mm512_unpacklo_epi16(low01, low23),
        _mm512_unpackhi_epi16(low01, low23),
        _mm512_unpacklo_epi16(high01, high23),
        _mm512_unpackhi_epi16(high01, high23),
    };

    NPU_UNROLL
    for (unsigned i = 0; i < VECTOR_BLOCKS; i++) {
        sums[i] = add_products(sums[i], inputs[i], weights[i]);
    }
}

static NPU_INLINE VNNI void
compute_depthwise_vector(const void *context, const NpuStrip *strip,
                         const uint8_t *source, int8_t *target, size_t lanes)
{
    const DepthwiseContext *dw = context;
    NPU_REGISTERS __m512i sums[VECTOR_BLOCKS], taps[DEPTHWISE_STEPS * DEPTH];

    NPU_UNROLL
    for (unsigned i = 0; i < VECTOR_BLOCKS; i++) {
        sums[i] = load_vector(dw->scales[i].bias);
    }
    NPU_UNROLL
    for (unsigned i = 0; i < DEPTHWISE_STEPS * DEPTH; i++) {
        taps[i] = load_vector(source + strip->taps[MIN(i, NPU_TAP_COUNT - 1)]);
    }
    NPU_UNROLL
    for (unsigned step = 0; step < DEPTHWISE_STEPS; step++) {
        add_taps(sums, &taps[step * DEPTH], dw->weights[step]);
    }
    NPU_UNROLL
    for (unsigned i = 0; i < VECTOR_BLOCKS; i++) {
        sums[i] = rescale_output(sums[i], &dw->scales[i], dw->rectified);
    }
    _mm512_mask_storeu_epi8(target, make_lane_mask(lanes),
                            narrow_to_bytes(sums, &dw->bounds));
}

static NPU_INLINE VNNI void compute_depthwise_strip(const NpuLayer *layer,
                                                    const NpuStrip *strip,
                                                    bool rectified)
{
    DepthwiseContext dw = {
        .bounds = broadcast_output_bounds(layer),
        .scales = &layer->scales[strip->block],
        .rectified = rectified,
    };

    NPU_UNROLL
    for (unsigned i = 0; i < DEPTHWISE_STEPS * VECTOR_BLOCKS; i++) {
        const __m512i *steps =
            npu_get_block_weights(layer, strip->block + i % VECTOR_BLOCKS);

        dw.weights[i / VECTOR_BLOCKS][i % VECTOR_BLOCKS] =
            steps[i / VECTOR_BLOCKS];
    }
    npu_compute_strip(&dw, strip, compute_depthwise_vector);
}

static VNNI void compute_depthwise(const NpuLayer *layer, const NpuStrip *strip)
{
    if (layer->rectified) {
        compute_depthwise_strip(layer, strip, true);
    } else {
        compute_depthwise_strip(layer, strip, false);
    }
}

/*
 * An ADD input is a centred byte x times 2^20, so its high multiply is
 * (x * multiplier + 2^10) >> 11. With the multiplier split at SPLIT_BIT, every
 * intermediate value fits in a 32-bit lane. The zero point is folded into
 * `low_constant` and `high_constant`.
 */
typedef struct SplitScale {
    __m512i low, low_constant, high, high_constant;
    __m512i negative_threshold, right_shift;
} SplitScale;

static NPU_INLINE VNNI SplitScale split_scale(const NpuScaleBlock *scale,
                                              int32_t zero_point)
{
    uint64_t multiplier = (uint64_t)scale->multiplier[0]
                          << scale->left_shift[0];
    uint32_t low = multiplier % (1 << SPLIT_BIT),
             high = multiplier >> SPLIT_BIT;
    uint32_t zero = npu_get_staged_zero(NPU_FORMAT_UNSIGNED, zero_point);

    return (SplitScale){
        .low = _mm512_set1_epi32(low),
        .low_constant = _mm512_set1_epi32((1 << SPLIT_BIT) / 2 - zero * low),
        .high = _mm512_set1_epi32(high),
        .high_constant = _mm512_set1_epi32(scale->half[0] - zero * high),
        .negative_threshold =
            _mm512_set1_epi32(scale->right_shift[0] ? zero : 0),
        .right_shift = load_vector(scale->right_shift),
    };
}

/*
 * Rescale the elements of `bytes` that narrow_to_bytes() takes from x[index].
 */
static NPU_INLINE VNNI __m512i rescale_add_input(__m512i bytes, unsigned index,
                                                 const SplitScale *scale)
{
    /* Zero-extend one byte to each word: a shuffle index of 0x80 gives zero. */
    __m512i shuffle_indices = _mm512_add_epi32(
        _mm512_set4_epi32(0x80808003, 0x80808002, 0x80808001, 0x80808000),
        _mm512_set1_epi32(index * 4));
    __m512i x = _mm512_shuffle_epi8(bytes ^ _mm512_set1_epi8(INT8_MIN),
                                    shuffle_indices);
    __m512i low = _mm512_dpwssd_epi32(scale->low_constant, x, scale->low);
    __m512i sum =
        _mm512_add_epi32(_mm512_add_epi32(_mm512_mullo_epi32(x, scale->high),
                                          scale->high_constant),
                         _mm512_srai_epi32(low, SPLIT_BIT));

    sum = _mm512_mask_sub_epi32(
        sum, _mm512_cmplt_epi32_mask(x, scale->negative_threshold), sum,
        _mm512_set1_epi32(1));
    return _mm512_srav_epi32(sum, scale->right_shift);
}

static VNNI void compute_add(const NpuLayer *layer, const NpuLayerData *data,
                             size_t count)
{
    const NpuDescriptor *d = &layer->d;
    const NpuScaleBlock *scales = layer->scales;
    const OutputBounds bounds = broadcast_output_bounds(layer);
    const SplitScale first =
        split_scale(&scales[NPU_ADD_INPUT0], d->input0.zero);
    const SplitScale second =
        split_scale(&scales[NPU_ADD_INPUT1], d->input1.zero);

    for (size_t i = 0; i < count; i += NPU_VECTOR_BYTES) {
        __mmask64 mask = make_lane_mask(MIN(NPU_VECTOR_BYTES, count - i));
        __m512i a = _mm512_maskz_loadu_epi8(mask, data->input0 + i);
        __m512i b = _mm512_maskz_loadu_epi8(mask, data->input1 + i);
        NPU_REGISTERS __m512i sums[VECTOR_BLOCKS];

        NPU_UNROLL
        for (unsigned n = 0; n < VECTOR_BLOCKS; n++) {
            sums[n] = _mm512_add_epi32(rescale_add_input(a, n, &first),
                                       rescale_add_input(b, n, &second));
        }
        NPU_UNROLL
        for (unsigned n = 0; n < VECTOR_BLOCKS; n++) {
            sums[n] = rescale_output(sums[n], &scales[NPU_ADD_OUTPUT],
                                     layer->rectified);
        }
        _mm512_mask_storeu_epi8(data->output + i, mask,
                                narrow_to_bytes(sums, &bounds));
    }
}

const NpuKernelSet npu_avx512_vnni_kernels = {
    .name = "avx512-vnni",
    .is_supported = is_supported,
    .format = NPU_FORMAT_UNSIGNED,
    .depth = DEPTH,
    .depthwise_lanes = NPU_VECTOR_BYTES,
    .get_depthwise_channel = get_depthwise_channel,
    .stage_input = stage_input,
    .compute_dense = compute_dense,
    .compute_depthwise = compute_depthwise,
    .compute_add = compute_add,
};

#endif
