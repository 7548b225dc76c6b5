/* SPDX-License-Identifier: MIT */
/* The plugin's description of the machine, and its access to guest memory. */
#ifndef HOST_TOOLS_PLUGIN_GUEST_H
#define HOST_TOOLS_PLUGIN_GUEST_H

#include <glib.h>
#include <stdint.h>

/* This is also the size of a register block. */
constexpr int GUEST_PAGE_BYTES = 4096;
constexpr int GUEST_HP_CTRL = 0x1000b0a4;
constexpr int GUEST_HP_STATUS = 0x1000b0a8;
constexpr int GUEST_NPU = 0x1001b000;
constexpr int GUEST_RESOURCE_CONTROLLER = 0x2000a000;
/* SRAM, SDRAM and both PSRAMs: all cacheable and all writable memory. */
constexpr int GUEST_RAM_START = 0x30000000;
constexpr int GUEST_RAM_END = 0x50000000;

/* In the order of mhartid, and of the Resource Controller's owners. */
typedef enum Hart {
    HART_LP,
    HART_HP,
    HART_COUNT,
} Hart;

/* An instruction's location, and the hart that executed it. */
typedef struct Site {
    Hart hart;
    uint32_t pc;
    const char *symbol; /* nullptr if the image has none */
} Site;

/*
 * Plugins see HP's cache instructions, and read memory, by virtual address
 * only. So its page mappings are learnt from its loads and stores, and a page
 * that it has not accessed is assumed to be identity-mapped.
 */
void guest_record_mapping(uint32_t virtual, uint32_t physical);
uint32_t guest_get_physical_address(uint32_t virtual);

/* Read `count` words without side effects. `hart` must be the running hart. */
[[nodiscard]]
bool guest_read_words(Hart hart, uint32_t physical, uint32_t *words,
                      size_t count);

#endif
