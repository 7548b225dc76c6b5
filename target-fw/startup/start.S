/* SPDX-License-Identifier: MIT */
/*
 * Start-up code, from reset to main(). LP runs it from flash, with the same
 * steps as retroSoC's SDK. HP's image is already loaded in SDRAM.
 */
#include "retrosoc/hal/sysctrl.h"
#include "retrosoc/service/test.h"

#define MSTATUS_MIE 0x8
#define MSTATUS_FS_INITIAL 0x2000
#define COUNT_CYCLES_AND_INSTRUCTIONS 0x5

#define DELAY_BYTES 2000
#define GPIO_PSRAM_SELECT_0 0x34
#define GPIO_PSRAM_SELECT_1 0x38
#define GPIO_PSRAM_PADS 0x3fe00000
#define PSRAM_COMMAND 0x4
#define PSRAM_COMMAND_INIT 0x1
#define PSRAM_STATUS 0x8
#define PSRAM_STATUS_READY 0x20
#define PSRAM_POLLS 10000000

    .macro copy_section section
    la a0, __\section\()_start
    la a1, __\section\()_end
    la a2, __\section\()_load
    jal copy_words
    .endm

    .section .boot, "ax"
    .global _start
    .type _start, @function
_start:
    csrci mstatus, MSTATUS_MIE
    csrw mie, zero
    la t0, start_up_failed
    csrw mtvec, t0
    csrr t0, mhartid
    li t1, RS_HART
    bne t0, t1, start_up_failed

#if RS_HART == RS_HART_LP
    /* Read flash as a delay, for the PSRAM's supply to stabilise. */
    li a0, RS_SOC_FLASH_BASE
    li a1, RS_SOC_FLASH_BASE + DELAY_BYTES
1:  lbu t0, (a0)
    addi a0, a0, 1
    bne a0, a1, 1b

    li a0, RS_SOC_GPIO_ADMIN_BASE
    li a1, GPIO_PSRAM_PADS
    .irp offset, GPIO_PSRAM_SELECT_0, GPIO_PSRAM_SELECT_1
    lw t0, \offset(a0)
    or t0, t0, a1
    sw t0, \offset(a0)
    .endr

    li a0, RS_SOC_PSRAM_CTRL_BASE
    li t0, PSRAM_COMMAND_INIT
    sw t0, PSRAM_COMMAND(a0)
    li a1, PSRAM_POLLS
1:  beqz a1, start_up_failed
    addi a1, a1, -1
    lw t0, PSRAM_STATUS(a0)
    andi t0, t0, PSRAM_STATUS_READY
    beqz t0, 1b

    copy_section text
    copy_section data
    fence.i
#else
    li t0, MSTATUS_FS_INITIAL
    csrs mstatus, t0
    fscsr zero
#endif

    la a0, __bss_start
    la a1, __bss_end
1:  beq a0, a1, 2f
    sw zero, (a0)
    addi a0, a0, 4
    j 1b
2:
#if RS_HART == RS_HART_LP
    csrci mcountinhibit, COUNT_CYCLES_AND_INSTRUCTIONS
#endif
    la sp, __stack_top
    call rs_console_init
    la t0, rs_trap_entry
    csrw mtvec, t0
    csrsi mstatus, MSTATUS_MIE

    la s0, __constructors_start
    la s1, __constructors_end
1:  beq s0, s1, 2f
    lw t1, (s0)
    jalr t1
    addi s0, s0, 4
    j 1b
2:  call main
    tail rs_exit

/* Copy words from a2 to the range [a0, a1), unless a0 equals a2. */
copy_words:
    beq a0, a2, 2f
1:  beq a0, a1, 2f
    lw t0, (a2)
    sw t0, (a0)
    addi a0, a0, 4
    addi a2, a2, 4
    j 1b
2:  ret

    .balign 4
start_up_failed:
    li a0, RS_SYSCTRL_TEST_VALID | RS_EXIT_START_UP << RS_SYSCTRL_TEST_CODE_SHIFT
    .size _start, . - _start

/* Write a0 to TEST_STATUS and halt. If the write traps on HP, halt too. */
    .global rs_write_test_status
    .type rs_write_test_status, @function
rs_write_test_status:
    la t0, rs_halt
    csrw mtvec, t0
    li t0, RS_SOC_SYSCTRL_BASE
    sw a0, RS_SYSCTRL_REG_TEST_STATUS(t0)
1:  j 1b
    .size rs_write_test_status, . - rs_write_test_status

    .balign 4
    .global rs_halt
    .type rs_halt, @function
rs_halt:
    csrw mie, zero
    wfi
    j rs_halt
    .size rs_halt, . - rs_halt
