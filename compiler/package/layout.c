/* SPDX-License-Identifier: MIT */
#include "compiler/package/layout.h"

#include <inttypes.h>
#include <string.h>

#include "util/arithmetic.h"
#include "util/error.h"

static const LayoutMemory memories[PACKAGE_MEMORY_COUNT] = {
    [PACKAGE_MEMORY_SDRAM] = { "sdram", 0x38000000, 64 << 20,
                               LAYOUT_FIRMWARE_BYTES, true },
    [PACKAGE_MEMORY_SRAM] = { "sram", 0x30000000, 32 << 10, 0, true },
    [PACKAGE_MEMORY_FLASH] = { "flash", 0x00000000, 16 << 20,
                               LAYOUT_FIRMWARE_BYTES, false },
};

const LayoutMemory *layout_get_memory(PackageMemory memory)
{
    return &memories[memory];
}

bool layout_find_memory(const char *name, PackageMemory *memory)
{
    for (int i = 0; i < PACKAGE_MEMORY_COUNT; i++) {
        if (g_ascii_strcasecmp(name, memories[i].name) == 0) {
            *memory = i;
            return true;
        }
    }
    return false;
}

const char *layout_get_region_name(unsigned region)
{
    return package_region_names[region];
}

/* Return the size of `region`. The arena's size includes the descriptors. */
static uint64_t get_footprint_bytes(const rs_npu_plan_t *plan, unsigned region)
{
    uint64_t bytes = package_get_region_bytes(plan, region);

    if (region != RS_NPU_REGION_ARENA) {
        return bytes;
    }
    return round_up(bytes, NPU_ALIGNMENT) +
           (uint64_t)plan->descriptor_count * NPU_DESCRIPTOR_BYTES;
}

static bool set_capacity_error(const Package *package, PackageMemory memory,
                               GError **error)
{
    const LayoutMemory *info = &memories[memory];
    g_autoptr(GString) contents = g_string_new(nullptr);

    for (unsigned region = 0; region < RS_NPU_REGION_COUNT; region++) {
        if (package->placement[region] == memory) {
            g_string_append_printf(
                contents, "%s%s%s %" PRIu64, contents->len ? ", " : "",
                layout_get_region_name(region),
                region == RS_NPU_REGION_ARENA ? " and descriptors" : "",
                get_footprint_bytes(&package->plan, region));
        }
    }
    return fail_invalid_input(
        error,
        "the model does not fit in %s, which has %u bytes for "
        "it: %s bytes, each aligned to 4 KiB; %s",
        info->name, info->bytes - info->reserved_bytes, contents->str,
        memory == PACKAGE_MEMORY_SDRAM
            ? "use a smaller model or input, or --weights flash"
            : "move a region to sdram");
}

bool layout_assign_addresses(const Package *package, Layout *layout,
                             GError **error)
{
    if (!memories[package->placement[RS_NPU_REGION_ARENA]].writable) {
        return fail_invalid_input(error,
                                  "the arena cannot be in flash, which the NPU "
                                  "cannot write; choose sram or sdram");
    }
    for (int i = 0; i < PACKAGE_MEMORY_COUNT; i++) {
        layout->first_free[i] = memories[i].base + memories[i].reserved_bytes;
    }
    for (unsigned region = 0; region < RS_NPU_REGION_COUNT; region++) {
        PackageMemory memory = package->placement[region];
        uint64_t end = layout->first_free[memory] +
                       get_footprint_bytes(&package->plan, region);

        if (end > memories[memory].base + memories[memory].bytes) {
            return set_capacity_error(package, memory, error);
        }
        layout->base[region] = layout->first_free[memory];
        layout->first_free[memory] = round_up(end, LAYOUT_PAGE_BYTES);
    }
    layout->descriptors = layout->base[RS_NPU_REGION_ARENA] +
                          round_up(package->plan.arena_bytes, NPU_ALIGNMENT);
    return true;
}

/* Binary search for descriptor `index`: relocations are sorted by it. */
static uint32_t find_first_relocation(const rs_npu_plan_t *plan, uint32_t index)
{
    uint32_t low = 0, high = plan->relocation_count;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;

        if (plan->relocations[middle].descriptor_index < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

void layout_relocate_descriptor(const Package *package, const Layout *layout,
                                uint32_t index,
                                uint32_t words[NPU_DESCRIPTOR_WORDS])
{
    const rs_npu_plan_t *plan = &package->plan;

    memcpy(words, &plan->descriptors[(size_t)index * NPU_DESCRIPTOR_WORDS],
           NPU_DESCRIPTOR_BYTES);
    for (uint32_t i = find_first_relocation(plan, index);
         i < plan->relocation_count &&
         plan->relocations[i].descriptor_index == index;
         i++) {
        const rs_npu_relocation_t *relocation = &plan->relocations[i];

        words[relocation->word_index] =
            layout->base[relocation->region] + relocation->offset;
    }
}

NpuDescriptor layout_decode_descriptor(const Package *package,
                                       const Layout *layout, uint32_t index)
{
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    NpuDescriptor d;

    layout_relocate_descriptor(package, layout, index, words);
    npu_descriptor_decode(words, &d);
    return d;
}
