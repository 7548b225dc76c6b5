/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The board interface of the retroSoC Mini NPU.
 *
 * The device is a loadable module, so a board creates it with qdev_new() and
 * accesses it only through the names below. See docs/device.md.
 *
 * QEMU interface:
 *  + sysbus MMIO region 0: the registers. An invalid access gives MEMTX_ERROR
 *    (PSLVERR). An access with attrs.debug set has no side effect.
 *  + sysbus IRQ 0: the raw interrupt, before routing to its owner.
 */
#ifndef HW_QEMU_NPU_APB4_NPU_H
#define HW_QEMU_NPU_APB4_NPU_H

#define TYPE_APB4_NPU "apb4-npu"

constexpr int APB4_NPU_MMIO_SIZE = 0x1000;

/*
 * Link to a MemoryRegion that holds the legal DMA targets at their bus
 * addresses. Only RAM and ROM in it are ever accessed. Anything else, and a
 * write to ROM, is rejected with DECERR; a read of a hole in the XPI window
 * gets SLVERR. The board may enable and disable its subregions at any time.
 */
#define APB4_NPU_DMA "dma"

/* uint32: the HP clock in Hz, 72 MHz by default. */
#define APB4_NPU_CLOCK_FREQUENCY "clock-frequency"

/*
 * Each target has five uint32 properties, in HP cycles: NAME-r-first,
 * NAME-r-gap, NAME-w-gap, NAME-b-delay and NAME-guard-timeout. The defaults
 * are those of the SoC.
 */
typedef enum Apb4NpuTarget {
    APB4_NPU_TARGET_SRAM,  /* "sram" */
    APB4_NPU_TARGET_SDRAM, /* "sdram" */
    APB4_NPU_TARGET_QPI,   /* "qpi" */
    APB4_NPU_TARGET_OPI,   /* "opi" */
    APB4_NPU_TARGET_XPI,   /* "xpi", with the boot flash alias */
    APB4_NPU_TARGETS
} Apb4NpuTarget;

/*
 * Named GPIO inputs, one line each, all levels and active high. System reset
 * sets them low. They may be driven from the handler of an output.
 */
#define APB4_NPU_OWNER "owner" /* 0 for LP, 1 for HP */
#define APB4_NPU_OWNER_LOCK "owner-lock"
#define APB4_NPU_QUIESCE "quiesce"
#define APB4_NPU_RESOURCE_RESET "resource-reset"
/* The fabric blocks new addresses. */
#define APB4_NPU_CLOCK_PAUSE "clock-pause"
#define APB4_NPU_FLUSH "flush"
#define APB4_NPU_PCLK_RESET "pclk-reset"
#define APB4_NPU_HP_RESET "hp-reset" /* of the domain, not of the hart */

/*
 * The NPU runs lazily. Pulse this input when the guest, never a debugger,
 * is about to read state that derives from an output or a traffic total, or to
 * clear such state.
 */
#define APB4_NPU_SYNC "sync"

/*
 * Named GPIO outputs. They may change while an input is being driven. They
 * are driven when reset ends but not after migration, so the board migrates
 * its own copy.
 */
#define APB4_NPU_IDLE "idle" /* no job and no open transaction */
#define APB4_NPU_PAUSE_ACK "pause-ack"
#define APB4_NPU_BLOCK_ACK "block-ack" /* quiesce or reset has drained */
/* APB4_NPU_TARGETS lines: that target's guard has timed out. */
#define APB4_NPU_TARGET_ISOLATED "target-isolated"

/*
 * Named GPIO output, pulsed when the fabric rejects a burst with DECERR.
 * Injected errors do not pulse it. The handler can read the two properties.
 */
#define APB4_NPU_DMA_REJECTED "dma-rejected"
#define APB4_NPU_REJECTED_ADDRESS "rejected-address" /* uint32 */
#define APB4_NPU_REJECTED_WRITE "rejected-write"     /* bool */

/* Read-only uint64 properties: traffic since system reset. */
#define APB4_NPU_READ_REQUESTS "read-requests" /* bursts */
#define APB4_NPU_WRITE_REQUESTS "write-requests"
#define APB4_NPU_READ_BEATS "read-beats"
#define APB4_NPU_WRITE_BEATS "write-beats"
#define APB4_NPU_WAIT_CYCLES "wait-cycles"

#endif
