/* SPDX-License-Identifier: MIT */
/* retroSoC Mini's memory map, and the hart that this code is built for. */
#ifndef RETROSOC_CORE_SOC_H
#define RETROSOC_CORE_SOC_H

/* The values of mhartid, which are also the owners of a resource. */
#define RS_HART_LP 0
#define RS_HART_HP 1

/* Only HP has Zicbom, so -march identifies the hart. */
#ifdef __riscv_zicbom
#define RS_HART RS_HART_HP
#define RS_HART_NAME "HP"
#define RS_CPU_CLOCK_HZ 72000000
#else
#define RS_HART RS_HART_LP
#define RS_HART_NAME "LP"
#define RS_CPU_CLOCK_HZ 24000000
#endif
#define RS_PCLK_HZ 24000000

#define RS_SOC_FLASH_BASE 0x00000000
#define RS_SOC_SRAM_BASE 0x30000000
#define RS_SOC_SDRAM_BASE 0x38000000
#define RS_SOC_QPI_BASE 0x40000000
#define RS_SOC_OPI_BASE 0x48000000
#define RS_SOC_XPI_BASE 0x50000000

#define RS_SOC_HP_ACLINT_BASE 0x02000000
#define RS_SOC_HP_PLIC_BASE 0x0c000000
#define RS_SOC_UART0_BASE 0x10001000
#define RS_SOC_PSRAM_CTRL_BASE 0x10004000
#define RS_SOC_SYSCTRL_BASE 0x1000b000
#define RS_SOC_GPIO_ADMIN_BASE 0x10014000
#define RS_SOC_UART1_BASE 0x10018000
#define RS_SOC_MAILBOX_BASE 0x10019000
#define RS_SOC_NPU_BASE 0x1001b000
#define RS_SOC_LP_CLINT_BASE 0x10020000
#define RS_SOC_RESOURCE_BASE 0x2000a000

/* Put an object in a specific memory, regardless of the link layout. */
#define RS_IN_FLASH __attribute__((section(".flash"))) /* constants */
#define RS_IN_SRAM __attribute__((section(".sram")))   /* not initialised */
#define RS_IN_SDRAM __attribute__((section(".sdram"))) /* not initialised */

#endif
