/* SPDX-License-Identifier: MIT */
/* Loops shared by all kernel sets, inlined around each set's loop body. */
#ifndef HW_NPU_KERNELS_LOOPS_H
#define HW_NPU_KERNELS_LOOPS_H

#include "hw/npu/kernels/layer.h"

/* Copy the first `lanes` bytes of a block. The common counts need no call. */
static NPU_INLINE void npu_copy_lanes(void *target, const void *source,
                                      size_t lanes)
{
    if (lanes == NPU_BLOCK_LANES) {
        memcpy(target, source, NPU_BLOCK_LANES);
    } else if (lanes == NPU_BLOCK_LANES / 2) {
        memcpy(target, source, NPU_BLOCK_LANES / 2);
    } else {
        memcpy(target, source, lanes);
    }
}

/* Load the 32 bits of staged input that one dense step multiplies. */
static NPU_INLINE int32_t npu_load_step(const uint8_t *source)
{
    int32_t terms;

    memcpy(&terms, source, sizeof(terms));
    return terms;
}

/* The positions and blocks whose sums a dense kernel keeps in registers. */
typedef struct NpuTile {
    const NpuPositionOffsets *offsets;
    uint32_t first_block;
    unsigned position_count, block_count; /* constant after inlining */
} NpuTile;

/* Return the number of output channels in `tile`, without padding. */
static NPU_INLINE size_t npu_count_tile_lanes(const NpuLayer *layer,
                                              NpuTile tile)
{
    return MIN(tile.block_count * NPU_BLOCK_LANES,
               layer->d.out_c - tile.first_block * NPU_BLOCK_LANES);
}

static NPU_INLINE int8_t *npu_get_tile_target(const NpuPatch *patch,
                                              NpuTile tile, unsigned position)
{
    return patch->output + tile.first_block * NPU_BLOCK_LANES +
           tile.offsets[position].target;
}

typedef void NpuTileFn(const NpuLayer *layer, const NpuPatch *patch,
                       NpuTile tile);

/*
 * Cover `patch` with tiles of `position_count` x `block_count`, starting at
 * `block`, while at least `block_count` blocks remain. Returns the first block
 * that was not computed.
 */
static NPU_INLINE uint32_t npu_compute_tiles(
    const NpuLayer *layer, const NpuPatch *patch, uint32_t block,
    unsigned position_count, unsigned block_count, NpuTileFn *compute_fn)
{
    for (; block + block_count <= layer->block_count; block += block_count) {
        const NpuPositionOffsets *offsets = layer->offsets;
        uint32_t remaining = patch->position_count;

        for (; remaining >= position_count;
             remaining -= position_count, offsets += position_count) {
            compute_fn(
                layer, patch,
                (NpuTile){ offsets, block, position_count, block_count });
        }
        for (; remaining > 0; remaining--, offsets++) {
            compute_fn(layer, patch,
                       (NpuTile){ offsets, block, 1, block_count });
        }
    }
    return block;
}

typedef void NpuStripFn(const void *context, const NpuStrip *strip,
                        const uint8_t *source, int8_t *target, size_t lanes);

static NPU_INLINE void npu_compute_strip(const void *context,
                                         const NpuStrip *original,
                                         NpuStripFn *compute_fn)
{
    const NpuStrip strip = *original; /* a copy that no output can alias */

    for (size_t y = 0; y < strip.row_count; y++) {
        const uint8_t *source = strip.source + y * strip.source_row_bytes;
        int8_t *target = strip.target + y * strip.target_row_bytes;

        for (size_t x = 0; x < strip.length; x += strip.target_step) {
            compute_fn(context, &strip, source, target + x,
                       MIN(strip.lanes, strip.length - x));
            source += strip.source_step;
        }
    }
}

/* Add one block of each input, and store `lanes` results. */
typedef void NpuAddFn(const NpuLayer *layer, const NpuLayerData *data,
                      size_t lanes);

/* For sets without masked loads: a partial last block is read from a copy. */
static NPU_INLINE void npu_compute_add_blocks(const NpuLayer *layer,
                                              const NpuLayerData *data,
                                              size_t count,
                                              NpuAddFn *compute_fn)
{
    int8_t tail0[NPU_BLOCK_LANES] = {}, tail1[NPU_BLOCK_LANES] = {};

    for (size_t i = 0; i < count; i += NPU_BLOCK_LANES) {
        NpuLayerData block_data = { data->input0 + i, data->input1 + i,
                                    data->output + i };
        size_t lanes = MIN(NPU_BLOCK_LANES, count - i);

        if (lanes < NPU_BLOCK_LANES) {
            block_data.input0 = memcpy(tail0, block_data.input0, lanes);
            block_data.input1 = memcpy(tail1, block_data.input1, lanes);
        }
        compute_fn(layer, &block_data, lanes);
    }
}

#endif
