/* SPDX-License-Identifier: MIT */
/* Choose tile shapes and K slices; with workarounds, only erratum-free ones. */
#ifndef COMPILER_PASSES_TILING_H
#define COMPILER_PASSES_TILING_H

#include "compiler/emit/cost.h"

/*
 * Return true if the reference RTL truncates a tile of `tile_extent` on an axis
 * of `extent`. It limits its first tile by only the low byte of `extent`.
 */
static inline bool is_tile_truncated(uint32_t extent, uint32_t tile_extent)
{
    return extent > UINT8_MAX && (extent & UINT8_MAX) < tile_extent;
}

/*
 * Give `d` the tile with the minimum pass count, without measuring cycles.
 * Return that count.
 */
uint64_t tiling_minimize_passes(NpuDescriptor *d,
                                const CompileOptions *options);

/* Set the final tile and K slice of `d`, which must be relocated. */
void tiling_choose(NpuDescriptor *d, const CompileOptions *options,
                   const CostContext *context);

#endif
