/* SPDX-License-Identifier: MIT */
/*
 * The search for tile shapes and K slices. The cost of gathers and stores
 * barely depends on the tile, which determines the number and sizes of the
 * passes. So only tiles with a near-minimal pass count are measured, one for
 * each histogram of pass sizes.
 */
#include "compiler/passes/tiling.h"

#include <string.h>

constexpr int MAX_TILES = NPU_LANES * NPU_LANES;
/* Measure tiles whose pass count is within 1/8 of the minimum. */
constexpr int PASS_TOLERANCE_DIVISOR = 8;
constexpr int WORD_BYTES = 4;
constexpr int BEAT_BYTES = 8;

typedef struct Tile {
    uint32_t height, width;
    uint64_t pass_count;
    uint64_t pass_size_histogram[NPU_LANES + 1];
} Tile;

static void count_passes(Tile *tile, uint32_t pass_limit, uint64_t tile_count,
                         uint32_t position_count)
{
    g_assert(pass_limit <= NPU_LANES);
    while (position_count) {
        uint32_t size = MIN(position_count, pass_limit);

        tile->pass_size_histogram[size] += tile_count;
        tile->pass_count += tile_count;
        position_count -= size;
    }
}

static Tile tile_new(const NpuDescriptor *d, uint32_t pass_limit)
{
    Tile tile = { .height = d->tile_h, .width = d->tile_w };
    uint64_t tile_rows = d->out_h / tile.height;
    uint64_t tile_columns = d->out_w / tile.width;
    uint32_t bottom_height = d->out_h % tile.height;
    uint32_t right_width = d->out_w % tile.width;

    count_passes(&tile, pass_limit, tile_rows * tile_columns,
                 tile.height * tile.width);
    count_passes(&tile, pass_limit, tile_rows, tile.height * right_width);
    count_passes(&tile, pass_limit, tile_columns, bottom_height * tile.width);
    count_passes(&tile, pass_limit, 1, bottom_height * right_width);
    return tile;
}

static bool is_tile_safe(const NpuDescriptor *d,
                         const NpuStagingLayout *staging_layout)
{
    return !(npu_detect_errata(d, staging_layout) &
             (NPU_ERRATUM_BIT(NPU_ERRATUM_WIDE_OUTPUT) |
              NPU_ERRATUM_BIT(NPU_ERRATUM_STALE_LAYOUT)));
}

/*
 * Fill `tiles` with the candidates for `d`, and return their count. The default
 * tile is first: the maximum width, then the maximum height.
 */
static unsigned list_tiles(NpuDescriptor d, const CompileOptions *options,
                           const NpuStagingLayout *staging_layout,
                           Tile tiles[MAX_TILES])
{
    uint32_t pass_limit =
        npu_get_next_staging_layout(staging_layout, &d).pass_limit;
    unsigned count = 0;

    for (d.tile_w = MIN(d.out_w, NPU_LANES); d.tile_w > 0; d.tile_w--) {
        for (d.tile_h = MIN(d.out_h, NPU_LANES / d.tile_w); d.tile_h > 0;
             d.tile_h--) {
            if (options->no_workarounds || is_tile_safe(&d, staging_layout)) {
                tiles[count++] = tile_new(&d, pass_limit);
            }
        }
    }
    if (!count) {
        /* No tile is safe. add_errata_warnings() reports the erratum. */
        d.tile_h = d.tile_w = 1;
        tiles[count++] = tile_new(&d, pass_limit);
    }
    return count;
}

static const Tile *find_min_pass_tile(const Tile *tiles, unsigned count)
{
    const Tile *best = tiles;

    for (unsigned i = 1; i < count; i++) {
        if (tiles[i].pass_count < best->pass_count) {
            best = &tiles[i];
        }
    }
    return best;
}

static void set_tile(NpuDescriptor *d, const Tile *tile)
{
    d->tile_h = tile->height;
    d->tile_w = tile->width;
    d->k_slice = MIN(npu_get_reduction_length(d), NPU_MAX_K_SLICE);
}

uint64_t tiling_minimize_passes(NpuDescriptor *d, const CompileOptions *options)
{
    Tile tiles[MAX_TILES];
    const Tile *best = find_min_pass_tile(
        tiles, list_tiles(*d, options, &NPU_STAGING_LAYOUT_AT_RESET, tiles));

    set_tile(d, best);
    return best->pass_count;
}

/* `cycles` is the cost of `best`, or 0 until there is a second candidate. */
typedef struct TilingSearch {
    const CostContext *context;
    NpuDescriptor best;
    uint64_t cycles;
} TilingSearch;

static void try_descriptor(TilingSearch *search, const NpuDescriptor *d)
{
    uint64_t cycles;

    if (memcmp(d, &search->best, sizeof(*d)) == 0) {
        return;
    }
    if (!search->cycles) {
        search->cycles = cost_get_cycles(&search->best, search->context);
    }
    cycles = cost_get_cycles(d, search->context);
    if (cycles < search->cycles) {
        search->cycles = cycles;
        search->best = *d;
    }
}

static bool has_duplicate_histogram(const Tile *tiles, unsigned index)
{
    for (unsigned i = 0; i < index; i++) {
        if (memcmp(tiles[i].pass_size_histogram,
                   tiles[index].pass_size_histogram,
                   sizeof(tiles->pass_size_histogram)) == 0) {
            return true;
        }
    }
    return false;
}

static void search_tiles(TilingSearch *search, const Tile *tiles,
                         unsigned count)
{
    uint64_t min_passes = find_min_pass_tile(tiles, count)->pass_count;
    NpuDescriptor d = search->best;
    /* If so, a position's cost depends slightly on its index in the pass. */
    bool straddles_words =
        d.opcode == NPU_OP_CONV2D && npu_get_reduction_length(&d) % WORD_BYTES;

    for (unsigned i = 0; i < count; i++) {
        if (tiles[i].pass_count <=
                min_passes + min_passes / PASS_TOLERANCE_DIVISOR &&
            (straddles_words || !has_duplicate_histogram(tiles, i))) {
            set_tile(&d, &tiles[i]);
            try_descriptor(search, &d);
        }
    }
}

/*
 * Try K slices that end on a tap or beat boundary, since others cost extra
 * bursts. A single slice for the full reduction is always optimal.
 */
static void search_slices(TilingSearch *search)
{
    NpuDescriptor d = search->best;
    uint32_t term_count = npu_get_reduction_length(&d);
    uint32_t balanced_slice =
        (term_count - 1) / ((term_count - 1) / NPU_MAX_K_SLICE + 1) + 1;
    const uint32_t slices[] = {
        NPU_MAX_K_SLICE - NPU_MAX_K_SLICE % d.in_c,
        d.in_c / ((d.in_c - 1) / NPU_MAX_K_SLICE + 1),
        balanced_slice,
        balanced_slice + -balanced_slice % BEAT_BYTES,
    };

    if (term_count <= NPU_MAX_K_SLICE || !npu_opcode_has_weights(d.opcode)) {
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(slices); i++) {
        if (slices[i] > NPU_MAX_K_SLICE / 2) {
            d.k_slice = slices[i];
            try_descriptor(search, &d);
        }
    }
}

void tiling_choose(NpuDescriptor *d, const CompileOptions *options,
                   const CostContext *context)
{
    Tile tiles[MAX_TILES];
    unsigned count = list_tiles(*d, options, &context->staging_layout, tiles);
    TilingSearch search = { .context = context };

    set_tile(d, options->no_tuning ? tiles : find_min_pass_tile(tiles, count));
    if (options->no_tuning || cost_is_slow_to_measure(d)) {
        return;
    }
    search.best = *d;
    search_tiles(&search, tiles, count);
    search_slices(&search);
    *d = search.best;
}
