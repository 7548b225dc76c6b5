/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The retroSoC Mini's harts, clocks and memory windows. */
#ifndef HW_QEMU_MAP_H
#define HW_QEMU_MAP_H

#include "qemu/units.h"

/* These values are also mhartid, the CPU index and a resource's OWNER field. */
typedef enum HartId {
    HART_LP,
    HART_HP,
    HART_COUNT
} HartId;

constexpr uint32_t AON_HZ = 24000000;
constexpr uint32_t LP_HZ = 24000000; /* at reset */
constexpr uint32_t HP_HZ = 72000000;

constexpr uint32_t FLASH_BASE = 0x00000000;
constexpr uint32_t FLASH_SIZE = 16 * MiB;
constexpr uint32_t MMIO_BASE = 0x02000000;
constexpr uint32_t SRAM_BASE = 0x30000000;
constexpr uint32_t SRAM_DEFAULT_SIZE = 32 * KiB;
constexpr uint32_t SRAM_MAX_SIZE = 128 * KiB;
constexpr uint32_t SDRAM_BASE = 0x38000000;
constexpr uint32_t SDRAM_SIZE = 64 * MiB;
constexpr uint32_t QPI_BASE = 0x40000000;
constexpr uint32_t QPI_SIZE = 32 * MiB;
constexpr uint32_t OPI_BASE = 0x48000000;
constexpr uint32_t OPI_SIZE = 128 * MiB;
constexpr uint32_t XPI_BASE = 0x50000000;
constexpr uint32_t XPI_SIZE = 256 * MiB;

constexpr uint32_t LP_RESET_PC = FLASH_BASE;
constexpr uint32_t HP_RESET_PC = SDRAM_BASE;

#endif
