/* SPDX-License-Identifier: MIT */
/*
 * The SoC addresses at which rsnpu runs a package. The back ends and the
 * compiler's predictions all use them, so their counters agree.
 */
#ifndef COMPILER_PACKAGE_LAYOUT_H
#define COMPILER_PACKAGE_LAYOUT_H

#include "compiler/package/package.h"

constexpr int LAYOUT_PAGE_BYTES = 4096;
/* Reserved for the firmware image at the start of flash and of SDRAM. */
constexpr int LAYOUT_FIRMWARE_BYTES = 1 << 20;

typedef struct LayoutMemory {
    const char *name; /* "sdram", "sram" or "flash" */
    uint32_t base, bytes;
    uint32_t reserved_bytes; /* at `base`, for the firmware */
    bool writable;
} LayoutMemory;

typedef struct Layout {
    uint32_t descriptors; /* 64-byte aligned, just after the arena */
    uint32_t base[RS_NPU_REGION_COUNT]; /* each 4 KiB aligned */
    /* For each memory, the address of the first page after the package. */
    uint32_t first_free[PACKAGE_MEMORY_COUNT];
} Layout;

const LayoutMemory *layout_get_memory(PackageMemory memory);
/* Look up `name`, ignoring case. Return false if it is unknown. */
[[nodiscard]]
bool layout_find_memory(const char *name, PackageMemory *memory);
const char *layout_get_region_name(unsigned region); /* such as "arena" */

/*
 * Compute `layout`. Fails if the regions do not fit in their memories, which
 * cannot happen for a package that passed package_validate().
 */
[[nodiscard]]
bool layout_assign_addresses(const Package *package, Layout *layout,
                             GError **error);

/* Copy template `index` to `words`, and apply its relocations for `layout`. */
void layout_relocate_descriptor(const Package *package, const Layout *layout,
                                uint32_t index,
                                uint32_t words[NPU_DESCRIPTOR_WORDS]);
NpuDescriptor layout_decode_descriptor(const Package *package,
                                       const Layout *layout, uint32_t index);

#endif
