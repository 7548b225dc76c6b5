/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The retroSoC Mini: its harts and blocks, and their connections. */
#ifndef MACHINE_SOC_H
#define MACHINE_SOC_H

#include "hw/core/boards.h"
#include "hw/qemu/map.h"

typedef struct SocConfig {
    HartId boot_hart; /* if HP: LP stays in reset, and HP owns the NPU */
    uint32_t reset_pc[HART_COUNT];
    uint32_t sram_size;
    bool lp_traps_bus_errors;
} SocConfig;

/* Create the SoC as children of @machine. Any error is fatal. */
void retrosoc_mini_create(MachineState *machine, const SocConfig *config);

#endif
