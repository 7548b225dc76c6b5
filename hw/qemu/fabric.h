/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The retroSoC Mini's interconnect and the memories on its data plane.
 *
 * QEMU interface:
 *  + sysbus MMIO region 0: the harts' view of the SoC
 *  + sysbus MMIO region 1: the NPU's view, which holds only the memories
 *  + links "sdram" (a MemoryRegion), "sysctrl", "monitor" and "npu"
 *  + properties "sram-size", and "hp-verdict" to let HP write TEST_STATUS
 */
#ifndef HW_QEMU_FABRIC_H
#define HW_QEMU_FABRIC_H

#include "hw/core/sysbus.h"

#define TYPE_RETROSOC_FABRIC "retrosoc-fabric"
OBJECT_DECLARE_SIMPLE_TYPE(FabricState, RETROSOC_FABRIC)

typedef enum FabricView {
    FABRIC_VIEW_HARTS,
    FABRIC_VIEW_NPU,
    FABRIC_VIEW_COUNT
} FabricView;

/* These two inputs have a line for each Apb4NpuTarget. */
#define FABRIC_IN_PADS "pads" /* only the PSRAMs need theirs */
#define FABRIC_IN_ISOLATED "isolated"
#define FABRIC_IN_NPU_REJECTED "npu-rejected"
/* Output pulse: the running hart appears to be polling for the other hart. */
#define FABRIC_OUT_POLLING "polling"

typedef enum PortFlags {
    PORT_HP_READ_ONLY = 1 << 0,    /* HP may not write the block */
    PORT_APU_FILTER = 1 << 1,      /* HP may not write some registers */
    PORT_HAS_TEST_STATUS = 1 << 2, /* the block contains TEST_STATUS */
    PORT_DETECT_POLLING = 1 << 3,  /* the harts synchronise through it */
} PortFlags;

/* Return whether @cpu may access a device in its current instruction. */
typedef bool (*FabricIoPredicate)(const CPUState *cpu);

/* Required before @s is realized. */
void retrosoc_fabric_set_io_predicate(FabricState *s,
                                      FabricIoPredicate can_do_io);

/* Map MMIO region 0 of @block at @base on the control plane. */
void retrosoc_fabric_attach_block(FabricState *s, DeviceState *block,
                                  hwaddr base, PortFlags flags);

#endif
