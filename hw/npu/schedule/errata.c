/* SPDX-License-Identifier: MIT */
/* Errata descriptions, and the detectors that need only the descriptor. */
#include "hw/npu/schedule/errata.h"

#include "hw/npu/schedule/cursor.h"

static const struct {
    const char *id, *effect;
} errata[NPU_ERRATA_END] = {
    [NPU_ERRATUM_STALE_SUMS] = { "NPU-E1",
                                 "the global average starts from the sums "
                                 "of the previous global average" },
    [NPU_ERRATUM_UNALIGNED_STORE] = { "NPU-E2",
                                      "output positions that start off an "
                                      "8-byte boundary get wrong leading bytes "
                                      "with this channel count" },
    [NPU_ERRATUM_WIDE_OUTPUT] = { "NPU-E3",
                                  "only the low byte of OH and OW bounds the "
                                  "first tile, so outputs are skipped or the "
                                  "job hangs" },
    [NPU_ERRATUM_STALE_LAYOUT] = { "NPU-E4",
                                   "the output is staged in the previous "
                                   "descriptor's layout, where positions "
                                   "overwrite each other" },
    [NPU_ERRATUM_ROW_GAP] = { "NPU-E6",
                              "the gaps between output rows are overwritten" },
    [NPU_ERRATUM_STOP_HANGS] = { "NPU-E7",
                                 "a job stopped at this point stays BUSY until "
                                 "a fabric flush" },
};

const char *npu_get_erratum_id(NpuErratum erratum)
{
    return errata[erratum].id;
}

const char *npu_get_erratum_effect(NpuErratum erratum)
{
    return errata[erratum].effect;
}

static bool has_unaligned_store(const NpuDescriptor *d)
{
    uint32_t word_count = npu_get_staging_stride(d->out_c) / NPU_WORD_BYTES;
    uint32_t max_affected_offset = 0;

    if (word_count % 8 == 0) {
        max_affected_offset = NPU_BEAT_BYTES - 1;
    } else if (word_count % 8 == 1 && word_count > 1) {
        max_affected_offset = NPU_WORD_BYTES - 1;
    }
    /* Offsets within a beat repeat after eight rows or columns. */
    for (uint32_t y = 0; y < MIN(d->out_h, NPU_BEAT_BYTES); y++) {
        for (uint32_t x = 0; x < MIN(d->out_w, NPU_BEAT_BYTES); x++) {
            uint32_t offset =
                npu_get_output_address(d, (NpuPoint){ y, x }) % NPU_BEAT_BYTES;

            if (offset > 0 && offset <= max_affected_offset) {
                return true;
            }
        }
    }
    return false;
}

static bool has_stale_layout(const NpuDescriptor *d,
                             const NpuStagingLayout *previous)
{
    NpuStagingLayout layout = npu_get_next_staging_layout(previous, d);
    uint32_t position_count = MIN(d->tile_h * d->tile_w, layout.pass_limit);

    return position_count > 1 &&
           (layout.stride < d->out_c ||
            (position_count - 1) * layout.stride + d->out_c >
                NPU_STAGING_BYTES);
}

uint32_t npu_detect_errata(const NpuDescriptor *d,
                           const NpuStagingLayout *previous)
{
    uint32_t mask = 0;

    if (has_unaligned_store(d)) {
        mask |= NPU_ERRATUM_BIT(NPU_ERRATUM_UNALIGNED_STORE);
    }
    if ((d->out_h & UINT8_MAX) < d->tile_h ||
        (d->out_w & UINT8_MAX) < d->tile_w) {
        mask |= NPU_ERRATUM_BIT(NPU_ERRATUM_WIDE_OUTPUT);
    }
    if (has_stale_layout(d, previous)) {
        mask |= NPU_ERRATUM_BIT(NPU_ERRATUM_STALE_LAYOUT);
    }
    if (d->out_h > 1 && d->output.row_bytes > d->out_w * d->out_c) {
        mask |= NPU_ERRATUM_BIT(NPU_ERRATUM_ROW_GAP);
    }
    return mask;
}
