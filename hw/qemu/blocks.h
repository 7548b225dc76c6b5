/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The QOM interfaces of the retroSoC's register blocks. Each has its registers
 * in sysbus MMIO region 0. GPIO lines are active-high levels, unless described
 * as pulses. A block assumes that its inputs are low at reset, and drives all
 * its outputs in the reset exit phase.
 */
#ifndef HW_QEMU_BLOCKS_H
#define HW_QEMU_BLOCKS_H

#include "hw/core/qdev.h"
#include "hw/qemu/bus-fault.h"

/*
 * Output pulse before an access that depends on the NPU's outputs. The NPU is
 * simulated lazily, and must first advance to the current time.
 */
#define RETROSOC_SYNC "sync"
/* The peripheral clock: an output of SYSCTRL, an input of UARTs and timers. */
#define RETROSOC_PCLK "pclk"

/* Property "chardev"; sysbus IRQ 0. */
#define TYPE_RETROSOC_UART "retrosoc-uart"

/* Sysbus IRQ 0. */
#define TYPE_RETROSOC_TIMER "retrosoc-timer"

/* Property "hart-id": the last slot, and the only one that drives the IRQs. */
#define TYPE_RETROSOC_CLINT "retrosoc-clint"
typedef enum ClintIrq {
    CLINT_IRQ_SOFTWARE,
    CLINT_IRQ_TIMER,
} ClintIrq;
uint64_t retrosoc_clint_get_mtime(void *clint);

/* GPIO inputs: the sources. Sysbus IRQs: the contexts. */
#define TYPE_RETROSOC_PLIC "retrosoc-plic"
typedef enum PlicContext {
    PLIC_CONTEXT_MACHINE,
    PLIC_CONTEXT_SUPERVISOR,
    PLIC_CONTEXT_COUNT
} PlicContext;

/* Sysbus IRQs: one for each hart. */
#define TYPE_RETROSOC_MAILBOX "retrosoc-mailbox"

/*
 * Sysbus IRQ 0 is the fault interrupt. Each RESOURCE_* GPIO has one line per
 * resource. Properties, both bit masks of resources: "present" (the others are
 * always idle) and "hp-owned" (at reset).
 */
#define TYPE_RETROSOC_RESOURCE "retrosoc-resource-controller"
constexpr int RESOURCE_COUNT = 10;
constexpr int RESOURCE_NPU = 9;
#define RESOURCE_IN_IRQ "irq"
#define RESOURCE_IN_IDLE "idle"
#define RESOURCE_IN_BLOCK_ACK "block-ack"
#define RESOURCE_OUT_LP_IRQ "lp-irq"
#define RESOURCE_OUT_HP_IRQ "hp-irq"
#define RESOURCE_OUT_OWNER "owner"
#define RESOURCE_OUT_LOCK "lock"
#define RESOURCE_OUT_QUIESCE "quiesce"
#define RESOURCE_OUT_RESET "reset"

/* Between the lifecycle controller and the Resource Controller. */
#define RETROSOC_CACHE_REQUEST "cache-request"
#define RETROSOC_CACHE_CLEAN "cache-clean"

/*
 * Starts and stops HP. It has no registers of its own: SYSCTRL calls it.
 * Property "released": HP runs from reset.
 */
#define TYPE_RETROSOC_LIFECYCLE "retrosoc-hp-lifecycle"
#define LIFECYCLE_IN_PAUSE_ACK "pause-ack"
#define LIFECYCLE_OUT_PAUSE "pause"
#define LIFECYCLE_OUT_FLUSH "flush"
#define LIFECYCLE_OUT_HOLD "hold" /* driven only when it changes */

typedef struct HpStatus {
    bool release; /* the last value written to HP_CTRL.RELEASE */
    bool running;
    bool draining;
    bool forced_fault;
} HpStatus;

void retrosoc_lifecycle_set_release(DeviceState *dev, bool release);
HpStatus retrosoc_lifecycle_get_status(DeviceState *dev, bool is_debug);

/* Link "lifecycle". The outputs select which PSRAM owns the memory pads. */
#define TYPE_RETROSOC_SYSCTRL "retrosoc-sysctrl"
#define SYSCTRL_LP_CLOCK "lp-clock"
#define SYSCTRL_OUT_QPI_PADS "qpi-pads"
#define SYSCTRL_OUT_OPI_PADS "opi-pads"
constexpr int SYSCTRL_TEST_STATUS = 0x84;
void retrosoc_sysctrl_log_fault(DeviceState *dev, const BusFault *fault);

/* Link "npu"; inputs "flush", and "isolated" for each Apb4NpuTarget. */
#define TYPE_RETROSOC_MONITOR "retrosoc-fabric-monitor"
#define MONITOR_IN_FLUSH "flush"
#define MONITOR_IN_IDLE "idle"
#define MONITOR_IN_ISOLATED "isolated"
void retrosoc_monitor_log_fault(DeviceState *dev, const BusFault *fault);

/* Properties "sram-size", "build-id" and "config-id". */
#define TYPE_RETROSOC_ARCHINFO "retrosoc-archinfo"

#define TYPE_RETROSOC_PSRAM "retrosoc-psram-controller"
#define TYPE_RETROSOC_SDRAM "retrosoc-sdram-controller"

#endif
