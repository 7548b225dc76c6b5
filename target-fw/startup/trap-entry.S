/* SPDX-License-Identifier: MIT */
/* Save the caller-saved registers, call rs_trap_dispatch(), and return. */
#define INTEGER_REGISTERS ra, t0, t1, t2, t3, t4, t5, t6, \
    a0, a1, a2, a3, a4, a5, a6, a7
#define FLOAT_REGISTERS ft0, ft1, ft2, ft3, ft4, ft5, ft6, ft7, ft8, ft9, \
    ft10, ft11, fa0, fa1, fa2, fa3, fa4, fa5, fa6, fa7
#define INTEGER_BYTES (16 * 4)
#define FCSR_SLOT (INTEGER_BYTES + 20 * 8)
#ifdef __riscv_flen
#define FRAME_BYTES (FCSR_SLOT + 16)
#else
#define FRAME_BYTES INTEGER_BYTES
#endif

    .macro transfer_registers instruction, start, size, registers:vararg
    .set .Lslot, \start
    .irp register, \registers
    \instruction \register, .Lslot(sp)
    .set .Lslot, .Lslot + \size
    .endr
    .endm

    .section .text.rs_trap_entry, "ax"
    .balign 4
    .global rs_trap_entry
    .type rs_trap_entry, @function
rs_trap_entry:
    /* Reset sp for a fatal exception: an invalid sp may be its cause. */
    csrw mscratch, t0
    csrr t0, mcause
    bltz t0, 1f
    lbu t0, rs_exceptions_handled
    bnez t0, 1f
    la sp, __stack_top
    tail rs_trap_fatal
    /* Traps do not nest, so an exception from here to mret is fatal. */
1:  sb zero, rs_exceptions_handled, t0
    csrr t0, mscratch

    addi sp, sp, -FRAME_BYTES
    transfer_registers sw, 0, 4, INTEGER_REGISTERS
#ifdef __riscv_flen
    transfer_registers fsd, INTEGER_BYTES, 8, FLOAT_REGISTERS
    frcsr t0
    sw t0, FCSR_SLOT(sp)
#endif
    call rs_trap_dispatch
#ifdef __riscv_flen
    lw t0, FCSR_SLOT(sp)
    fscsr t0
    transfer_registers fld, INTEGER_BYTES, 8, FLOAT_REGISTERS
#endif
    transfer_registers lw, 0, 4, INTEGER_REGISTERS
    addi sp, sp, FRAME_BYTES
    mret
    .size rs_trap_entry, . - rs_trap_entry
