/* SPDX-License-Identifier: MIT */
/* The NPU's memory interface and its timing. See docs/timing.md. */
#ifndef HW_NPU_SCHEDULE_MEMORY_H
#define HW_NPU_SCHEDULE_MEMORY_H

#include <stddef.h>
#include <stdint.h>

constexpr uint64_t NPU_ADDRESS_SPACE = UINT64_C(1) << 32;

typedef struct NpuSpan {
    uint32_t base;
    uint64_t length;
} NpuSpan;

static inline uint64_t npu_span_get_end(NpuSpan span)
{
    return span.base + span.length;
}

static inline bool npu_spans_overlap(NpuSpan a, NpuSpan b)
{
    return a.length && b.length && a.base < npu_span_get_end(b) &&
           b.base < npu_span_get_end(a);
}

constexpr int NPU_MAX_LATENCY = 1000000;

/* In HP cycles, up to NPU_MAX_LATENCY. r_first and b_delay are at least 1. */
typedef struct NpuTiming {
    uint32_t r_first; /* from a read address to its first beat */
    uint32_t r_gap;   /* idle between read beats */
    uint32_t w_gap;   /* idle between write beats */
    uint32_t b_delay; /* from the last write beat to its response */
} NpuTiming;

bool npu_timing_is_valid(const NpuTiming *timing);

typedef enum NpuTarget {
    NPU_TARGET_SRAM,
    NPU_TARGET_SDRAM,
    NPU_TARGET_QPI,
    NPU_TARGET_OPI,
    NPU_TARGET_XPI, /* includes the boot flash alias */
    NPU_TARGET_COUNT,
    NPU_TARGET_NONE = NPU_TARGET_COUNT,
} NpuTarget;

typedef struct NpuTargetInfo {
    const char *name;       /* "sram" */
    uint32_t base, size;    /* of its window in the SoC's map */
    NpuTiming timing;       /* under the soc profile */
    uint32_t guard_timeout; /* the SoC's bus timeout, in HP cycles */
} NpuTargetInfo;

const NpuTargetInfo *npu_get_target_info(NpuTarget target);
NpuTarget npu_find_target(uint32_t address);

typedef enum NpuProfile {
    NPU_PROFILE_SOC, /* per-target timings; the others are uniform */
    NPU_PROFILE_IDEAL,
    NPU_PROFILE_SRAM,
    NPU_PROFILE_SDRAM,
    NPU_PROFILE_COUNT
} NpuProfile;

const char *npu_get_profile_name(NpuProfile profile);
[[nodiscard]]
bool npu_profile_parse(const char *name, NpuProfile *profile);
/* Under NPU_PROFILE_SOC, NPU_TARGET_NONE has no wait states. */
NpuTiming npu_get_profile_timing(NpuProfile profile, NpuTarget target);

typedef enum NpuResponse : uint32_t {
    NPU_OKAY,
    NPU_EXOKAY,
    NPU_SLVERR,
    NPU_DECERR,
} NpuResponse;

const char *npu_get_response_name(NpuResponse response);

/* A range with uniform attributes that starts at the resolved address. */
typedef struct NpuWindow {
    uint8_t *host;        /* nullptr if an access fails */
    uint64_t length;      /* at least 1; longer windows are faster */
    NpuResponse response; /* if host is nullptr */
    NpuTiming timing;
    NpuTarget target;
    uint32_t guard_timeout; /* ends an injected stall with SLVERR; 0: never */
    /* If host is nullptr, an optional static string: "flash is read-only". */
    const char *reason;
} NpuWindow;

typedef struct NpuMemory {
    /*
     * Fill in the zeroed `window` for `address`. Must have no side effects,
     * because lookahead also calls it. The NPU keeps no host pointer after the
     * call into it returns.
     */
    void (*resolve)(void *opaque, uint32_t address, bool write,
                    NpuWindow *window);
    /* Optional. Called after a write of `length` bytes within one window. */
    void (*notify_write)(void *opaque, uint32_t address, uint32_t length);
    void *opaque;
} NpuMemory;

/* A host buffer mapped as NPU memory. Unmapped addresses return DECERR. */
typedef struct NpuRegion {
    uint32_t base, size;
    uint8_t *host;
    bool read_only;
    NpuTiming timing;
} NpuRegion;

typedef struct NpuRegionMap {
    const NpuRegion *regions; /* disjoint, in any order */
    size_t count;
} NpuRegionMap;

/* `map` must outlive the result. It may change between calls into the NPU. */
NpuMemory npu_make_region_memory(NpuRegionMap *map);

#endif
