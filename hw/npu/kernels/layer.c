/* SPDX-License-Identifier: MIT */
/* Pack a descriptor's constants into the layout that a kernel set reads. */
#include "hw/npu/kernels/layer.h"

/* Limits on the size of a patch, unless a single window exceeds them. */
constexpr int MAX_PATCH_BYTES = 24 * 1024;
constexpr int MAX_PATCH_POSITIONS = 1024;
/*
 * A patch may exceed the CPU's cache, up to MAX_REUSE_BYTES, so that each
 * weight is used for REUSE_POSITIONS positions.
 */
constexpr int REUSE_POSITIONS = 16;
constexpr int MAX_REUSE_BYTES = 512 * 1024;

static uint32_t divide_round_up(uint32_t x, uint32_t divisor)
{
    return (x + divisor - 1) / divisor;
}

static size_t round_up_to_vector(size_t bytes)
{
    return (bytes + NPU_VECTOR_BYTES - 1) & -(size_t)NPU_VECTOR_BYTES;
}

static bool is_depthwise(const NpuLayer *layer)
{
    return layer->d.opcode == NPU_OP_DEPTHWISE3X3;
}

/* Return how many windows fit in `extent` inputs along one axis, at least 1. */
static uint32_t count_windows(size_t extent, uint32_t kernel, uint32_t stride)
{
    return extent <= kernel ? 1 : (extent - kernel) / stride + 1;
}

static void choose_patch_size(NpuLayer *layer)
{
    const NpuDescriptor *d = &layer->d;
    size_t position_bytes = d->in_c * npu_get_element_bytes(layer->set->format);
    size_t window_bytes = position_bytes * d->kernel_h * d->kernel_w;
    size_t max_bytes =
        CLAMP(window_bytes * REUSE_POSITIONS, MAX_PATCH_BYTES, MAX_REUSE_BYTES);
    uint32_t column_count = count_windows(
        max_bytes / (position_bytes * d->kernel_h), d->kernel_w, d->stride_w);

    layer->patch_w = MIN(MIN(column_count, MAX_PATCH_POSITIONS), d->out_w);
    layer->staging_row_bytes =
        ((layer->patch_w - 1) * d->stride_w + d->kernel_w) * position_bytes;

    uint32_t row_count = count_windows(max_bytes / layer->staging_row_bytes,
                                       d->kernel_h, d->stride_h);
    layer->patch_h =
        layer->patch_w < d->out_w
            ? 1
            : MIN(MIN(row_count, MAX_PATCH_POSITIONS / d->out_w), d->out_h);
    layer->packed = d->output.row_bytes == d->out_w * d->out_c;
    layer->staging_bytes = ((layer->patch_h - 1) * d->stride_h + d->kernel_h) *
                               layer->staging_row_bytes +
                           NPU_STAGING_PADDING;
}

static uint32_t count_run_terms(const NpuLayer *layer)
{
    return npu_get_reduction_length(&layer->d) / layer->run_count;
}

static void choose_weight_layout(NpuLayer *layer)
{
    const NpuDescriptor *d = &layer->d;
    const NpuKernelSet *set = layer->set;

    if (is_depthwise(layer)) {
        uint32_t lanes = set->depthwise_lanes;

        layer->group_size = d->stride_w == 1 ? MAX(lanes / d->out_c, 1) : 1;
        layer->block_count =
            divide_round_up(d->out_c, lanes) * (lanes / NPU_BLOCK_LANES);
        layer->run_count = 1;
    } else {
        layer->group_size = 1;
        layer->block_count = divide_round_up(d->out_c, NPU_BLOCK_LANES);
        layer->run_count = d->kernel_h;
    }
    layer->step_count = divide_round_up(count_run_terms(layer), set->depth);
    layer->block_bytes = (size_t)layer->run_count * layer->step_count *
                         NPU_BLOCK_LANES * set->depth *
                         npu_get_element_bytes(set->format);
}

static size_t count_position_offsets(const NpuLayer *layer)
{
    return is_depthwise(layer) ? 0 : layer->patch_h * layer->patch_w;
}

/*
 * Reserve `bytes` at offset `*used` from `base`, and advance `*used`. `base` is
 * nullptr when only the total size is computed.
 */
static void *reserve_bytes(uint8_t *base, size_t *used, size_t bytes)
{
    size_t offset = *used;

    *used += round_up_to_vector(bytes);
    return base ? base + offset : nullptr;
}

static size_t assign_arrays(NpuLayer *layer, uint8_t *base)
{
    size_t used = 0;

    layer->scales =
        reserve_bytes(base, &used, layer->block_count * sizeof(NpuScaleBlock));
    layer->weights =
        reserve_bytes(base, &used, layer->block_count * layer->block_bytes);
    layer->offsets = reserve_bytes(base, &used,
                                   count_position_offsets(layer) *
                                       sizeof(NpuPositionOffsets));
    layer->source_weights = reserve_bytes(base, &used, layer->d.weight_bytes);
    layer->source_params = reserve_bytes(base, &used, layer->d.param_bytes);
    return used;
}

NpuLayer *npu_layer_new(const NpuKernelSet *set, const NpuDescriptor *d)
{
    NpuLayer *layer = g_new0(NpuLayer, 1);

    layer->d = *d;
    layer->set = set;
    layer->zero_int16x2 = (int32_t)((uint16_t)d->output.zero * 0x00010001u);
    layer->min_int8x4 = (int32_t)((uint8_t)d->act_min * 0x01010101u);
    layer->max_int8x4 = (int32_t)((uint8_t)d->act_max * 0x01010101u);
    if (npu_opcode_has_weights(d->opcode)) {
        choose_patch_size(layer);
        choose_weight_layout(layer);
    } else if (d->opcode == NPU_OP_ADD) {
        layer->block_count = NPU_ADD_SCALE_COUNT;
    }
    layer->footprint =
        sizeof(*layer) + assign_arrays(layer, nullptr) + NPU_VECTOR_BYTES;
    return layer;
}

void npu_layer_free(NpuLayer *layer)
{
    g_free(layer->allocation);
    g_free(layer);
}

static bool is_right_shift(NpuScale scale)
{
    return scale.shift < 0 || scale.multiplier == 0;
}

static bool has_relu_clamp(const NpuDescriptor *d)
{
    return d->act_min >= d->output.zero;
}

static void set_scale(NpuScaleBlock *block, uint32_t lane, NpuScale scale)
{
    int32_t right = MAX(-scale.shift, 0);
    int32_t fused_shift = MAX(right - 1, 0);

    block->multiplier[lane] = scale.multiplier;
    block->left_shift[lane] = MAX(scale.shift, 0);
    block->right_shift[lane] = right;
    block->half[lane] = (int32_t)((INT64_C(1) << right) / 2);
    block->fused_shift[lane] = fused_shift;
    block->fused_half[lane % 2][lane / 2] =
        (INT64_C(1) << 30) + (INT64_C(1) << (31 + fused_shift));
}

static void pack_add(NpuLayer *layer, const uint8_t *params)
{
    NpuAddParams p;

    if (!npu_decode_add_params(params, &p)) {
        g_return_if_reached();
    }
    for (uint32_t lane = 0; lane < NPU_BLOCK_LANES; lane++) {
        set_scale(&layer->scales[NPU_ADD_INPUT0], lane, p.input0);
        set_scale(&layer->scales[NPU_ADD_INPUT1], lane, p.input1);
        set_scale(&layer->scales[NPU_ADD_OUTPUT], lane, p.output);
    }
    layer->rectified = has_relu_clamp(&layer->d) && is_right_shift(p.output);
}

/* Pack one channel's `weights` into `lane`, and return their sum. */
static int32_t pack_weights(NpuLayer *layer, uint32_t lane,
                            const int8_t *weights)
{
    uint32_t depth = layer->set->depth, term_count = count_run_terms(layer);
    bool is_int16 =
        npu_get_element_bytes(layer->set->format) == sizeof(int16_t);
    size_t step =
        (size_t)(lane / NPU_BLOCK_LANES) * layer->run_count * layer->step_count;
    int32_t sum = 0;

    for (uint32_t run = 0; run < layer->run_count; run++) {
        for (uint32_t k = 0; k < term_count; k += depth, step++) {
            size_t index =
                (step * NPU_BLOCK_LANES + lane % NPU_BLOCK_LANES) * depth;

            for (uint32_t i = 0; i < MIN(depth, term_count - k); i++) {
                int8_t weight =
                    weights[(size_t)(run * term_count + k + i) * NPU_LANES];

                if (is_int16) {
                    ((int16_t *)layer->weights)[index + i] = weight;
                } else {
                    ((int8_t *)layer->weights)[index + i] = weight;
                }
                sum += weight;
            }
        }
    }
    return sum;
}

static void pack_channel(NpuLayer *layer, uint32_t lane, uint32_t channel,
                         const int8_t *weights, const uint8_t *params)
{
    const NpuDescriptor *d = &layer->d;
    NpuScaleBlock *block = &layer->scales[lane / NPU_BLOCK_LANES];
    uint32_t zero = npu_get_staged_zero(layer->set->format, d->input0.zero);
    uint32_t sum = pack_weights(
        layer, lane,
        npu_get_channel_weights(weights, npu_get_reduction_length(d), channel));
    NpuChannelParams p;

    /* Cannot fail: npu_layer_is_safe() has decoded the same bytes. */
    (void)npu_decode_channel_params(params, channel, &p);
    /* The bias and the sums may wrap: modulo 2^32 the final sum is exact. */
    block->bias[lane % NPU_BLOCK_LANES] = (int32_t)(p.bias - zero * sum);
    set_scale(block, lane % NPU_BLOCK_LANES, p.scale);
    layer->rectified &= is_right_shift(p.scale);
}

static uint32_t get_lane_channel(const NpuLayer *layer, uint32_t lane)
{
    const NpuKernelSet *set = layer->set;
    uint32_t vector_lane = lane % set->depthwise_lanes;

    if (!is_depthwise(layer) || !set->get_depthwise_channel) {
        return lane;
    }
    return lane - vector_lane + set->get_depthwise_channel(vector_lane);
}

static void pack_convolution(NpuLayer *layer, const int8_t *weights,
                             const uint8_t *params)
{
    const NpuDescriptor *d = &layer->d;
    size_t position_bytes = d->in_c * npu_get_element_bytes(layer->set->format);

    layer->rectified = has_relu_clamp(d);
    for (uint32_t lane = 0; lane < layer->block_count * NPU_BLOCK_LANES;
         lane++) {
        uint32_t channel = get_lane_channel(layer, lane);

        if (channel < layer->group_size * d->out_c) {
            pack_channel(layer, lane, channel % d->out_c, weights, params);
        }
    }
    for (uint32_t i = 0; i < count_position_offsets(layer); i++) {
        uint32_t y = i / layer->patch_w, x = i % layer->patch_w;

        layer->offsets[i] = (NpuPositionOffsets){
            .source = y * d->stride_h * layer->staging_row_bytes +
                      x * d->stride_w * position_bytes,
            .target = y * d->output.row_bytes + x * d->out_c,
        };
    }
}

bool npu_layer_pack(NpuLayer *layer, const int8_t *weights,
                    const uint8_t *params)
{
    const NpuDescriptor *d = &layer->d;

    layer->allocation = g_malloc0(layer->footprint - sizeof(*layer));
    assign_arrays(layer, npu_align_vector(layer->allocation));
    if (d->param_bytes) {
        params = memcpy(layer->source_params, params, d->param_bytes);
    }
    if (d->weight_bytes) {
        weights = memcpy(layer->source_weights, weights, d->weight_bytes);
    }
    /* Check the copies: the guest may modify the originals concurrently. */
    if (!npu_layer_is_safe(d, weights, params)) {
        return false;
    }
    if (npu_opcode_has_weights(d->opcode)) {
        pack_convolution(layer, weights, params);
    } else if (d->opcode == NPU_OP_ADD) {
        pack_add(layer, params);
    }
    return true;
}
