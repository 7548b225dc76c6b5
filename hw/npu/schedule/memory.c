/* SPDX-License-Identifier: MIT */
/* Memory targets, timing profiles and the region-based memory map. */
#include "hw/npu/schedule/memory.h"

#include <glib.h>

constexpr int KIB = 1024;
constexpr int MIB = 1024 * KIB;
constexpr int BOOT_FLASH_SIZE = 16 * MIB;

/* docs/timing.md derives each of these timings. */
static const NpuTargetInfo targets[NPU_TARGET_COUNT] = {
    { "sram", 0x30000000, 128 * KIB, { 1, 0, 0, 1 }, 256 },
    { "sdram", 0x38000000, 64 * MIB, { 40, 15, 15, 40 }, 8192 },
    { "qpi", 0x40000000, 32 * MIB, { 132, 63, 63, 108 }, 65535 },
    { "opi", 0x48000000, 128 * MIB, { 60, 15, 15, 60 }, 65535 },
    { "xpi", 0x50000000, 256 * MIB, { 156, 63, 0, 1 }, 65535 },
};

static const struct {
    const char *name;
    NpuTiming timing;
} profiles[NPU_PROFILE_COUNT] = {
    [NPU_PROFILE_SOC] = { "soc", { 1, 0, 0, 1 } },
    [NPU_PROFILE_IDEAL] = { "ideal", { 1, 0, 0, 1 } },
    [NPU_PROFILE_SRAM] = { "sram", { 3, 1, 1, 3 } },
    [NPU_PROFILE_SDRAM] = { "sdram", { 40, 15, 15, 40 } },
};

bool npu_timing_is_valid(const NpuTiming *timing)
{
    return timing->r_first >= 1 && timing->r_first <= NPU_MAX_LATENCY &&
           timing->b_delay >= 1 && timing->b_delay <= NPU_MAX_LATENCY &&
           timing->r_gap <= NPU_MAX_LATENCY && timing->w_gap <= NPU_MAX_LATENCY;
}

const NpuTargetInfo *npu_get_target_info(NpuTarget target)
{
    return &targets[target];
}

NpuTarget npu_find_target(uint32_t address)
{
    for (NpuTarget target = 0; target < NPU_TARGET_COUNT; target++) {
        if (address - targets[target].base < targets[target].size) {
            return target;
        }
    }
    return address < BOOT_FLASH_SIZE ? NPU_TARGET_XPI : NPU_TARGET_NONE;
}

const char *npu_get_profile_name(NpuProfile profile)
{
    return profiles[profile].name;
}

bool npu_profile_parse(const char *name, NpuProfile *profile)
{
    for (NpuProfile candidate = 0; candidate < NPU_PROFILE_COUNT; candidate++) {
        if (g_str_equal(name, profiles[candidate].name)) {
            *profile = candidate;
            return true;
        }
    }
    return false;
}

NpuTiming npu_get_profile_timing(NpuProfile profile, NpuTarget target)
{
    return profile == NPU_PROFILE_SOC && target < NPU_TARGET_COUNT
               ? targets[target].timing
               : profiles[profile].timing;
}

static void resolve_region(void *opaque, uint32_t address, bool write,
                           NpuWindow *window)
{
    const NpuRegionMap *map = opaque;

    window->length = NPU_ADDRESS_SPACE - address;
    window->response = NPU_DECERR;
    window->timing = profiles[NPU_PROFILE_IDEAL].timing;
    window->target = NPU_TARGET_NONE;
    window->reason = "the address is not mapped";

    for (size_t i = 0; i < map->count; i++) {
        const NpuRegion *region = &map->regions[i];
        uint32_t offset = address - region->base;

        if (region->base > address) {
            window->length = MIN(window->length, region->base - address);
        } else if (offset < region->size) {
            window->length = region->size - offset;
            if (write && region->read_only) {
                window->reason = "the region is read-only";
                return;
            }
            window->host = region->host + offset;
            window->timing = region->timing;
            window->target = npu_find_target(address);
            return;
        }
    }
}

NpuMemory npu_make_region_memory(NpuRegionMap *map)
{
    return (NpuMemory){ .resolve = resolve_region, .opaque = map };
}
