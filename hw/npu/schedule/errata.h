/* SPDX-License-Identifier: MIT */
/* Detectors for RTL defects that corrupt data or hang. See docs/errata.md. */
#ifndef HW_NPU_SCHEDULE_ERRATA_H
#define HW_NPU_SCHEDULE_ERRATA_H

#include "hw/npu/schedule/cost.h"

/* Values are the manual's numbers. Errata without a detector are omitted. */
typedef enum NpuErratum {
    NPU_ERRATUM_NONE = 0,
    NPU_ERRATUM_STALE_SUMS = 1,
    NPU_ERRATUM_UNALIGNED_STORE = 2,
    NPU_ERRATUM_WIDE_OUTPUT = 3,
    NPU_ERRATUM_STALE_LAYOUT = 4,
    NPU_ERRATUM_ROW_GAP = 6,
    NPU_ERRATUM_STOP_HANGS = 7,
    NPU_ERRATA_END
} NpuErratum;

#define NPU_ERRATUM_BIT(erratum) (1u << (erratum))

/* Return an ID such as "NPU-E2". */
const char *npu_get_erratum_id(NpuErratum erratum);
/* Return a clause that describes the effect of `erratum` on the RTL. */
const char *npu_get_erratum_effect(NpuErratum erratum);

/*
 * Return the NPU_ERRATUM_BITs that the valid descriptor `d` triggers when it
 * inherits the layout `previous`. Stale sums and hangs depend on run-time
 * state, so their bits are never set.
 */
uint32_t npu_detect_errata(const NpuDescriptor *d,
                           const NpuStagingLayout *previous);

#endif
