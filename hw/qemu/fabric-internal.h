/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fabric's state, shared by fabric.c and fabric-ports.c. */
#ifndef HW_QEMU_FABRIC_INTERNAL_H
#define HW_QEMU_FABRIC_INTERNAL_H

#include "hw/qemu/bus-fault.h"
#include "hw/qemu/fabric.h"

constexpr int FABRIC_WINDOW_COUNT = 6;

struct FabricState {
    SysBusDevice parent_obj;

    MemoryRegion *sdram;
    DeviceState *sysctrl;
    DeviceState *monitor;
    DeviceState *npu;
    uint32_t sram_size;
    bool hp_can_write_test_status;
    FabricIoPredicate can_do_io;
    qemu_irq polling;

    MemoryRegion views[FABRIC_VIEW_COUNT];
    MemoryRegion aliases[FABRIC_VIEW_COUNT][FABRIC_WINDOW_COUNT];
    MemoryRegion error_slave;
    MemoryRegion flash;
    MemoryRegion sram;
    MemoryRegion qpi;
    MemoryRegion opi;

    uint8_t pads;     /* bit mask of the targets that own the memory pads */
    uint8_t isolated; /* bit mask of the isolated targets */
    uint8_t reads;    /* consecutive reads of PORT_DETECT_POLLING blocks */
};

bool fabric_is_from_hp(MemTxAttrs attrs);
bool fabric_is_from_debugger(MemTxAttrs attrs);
void fabric_log_control_fault(FabricState *s, hwaddr address, bool write,
                              MemTxAttrs attrs, BusFaultDetail detail);

#endif
