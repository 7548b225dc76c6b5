/* SPDX-License-Identifier: MIT */
/* Macros that run an instruction and return the exception that it raises. */
#ifndef TESTS_SYSTEM_SOC_PROBE_H
#define TESTS_SYSTEM_SOC_PROBE_H

#include "retrosoc/core/csr.h"
#include "retrosoc/core/irq.h"
#include "retrosoc/core/mmio.h"
#include "retrosoc/hal/sysctrl.h"
#include "retrosoc/lib/printf.h"
#include "retrosoc/service/test.h"

/* mcause values, and NO_TRAP. */
enum ProbeCause {
    FETCH_FAULT = 1,
    ILLEGAL_INSTRUCTION = 2,
    MISALIGNED_LOAD = 4,
    LOAD_FAULT = 5,
    MISALIGNED_STORE = 6,
    STORE_FAULT = 7,
    SUPERVISOR_ECALL = 9,
    MACHINE_ECALL = 11,
    LOAD_PAGE_FAULT = 13,
    NO_TRAP = 99,
};

#define SYSCTRL(name) (RS_SOC_SYSCTRL_BASE + RS_SYSCTRL_REG_##name)
#define RS_SYSCTRL_REG_FAULT_MASTER 0x28
#define RS_SYSCTRL_REG_FAULT_DETAIL 0x2c
#define MSTATUS_MPP 0x1800u

static volatile uint32_t probe_cause, probe_address, probe_resume;

/* Record the trap, and resume at `probe_resume` in machine mode. */
static inline uint32_t probe_handle_trap(uint32_t cause, uint32_t pc,
                                         uint32_t address)
{
    (void)pc;
    probe_cause = cause;
    probe_address = address;
    RS_CSR_SET(mstatus, MSTATUS_MPP);
    return probe_resume;
}

/*
 * Run `code`, in which %1 is `operand` and t0 is a scratch register. The result
 * is the ProbeCause.
 */
#define PROBE_CODE(code, operand)                             \
    __extension__({                                           \
        probe_cause = NO_TRAP;                                \
        rs_exception_attach(probe_handle_trap);               \
        __asm__ volatile("la t0, 1f; sw t0, %0; " code "; 1:" \
                         : "=m"(probe_resume)                 \
                         : "r"(operand)                       \
                         : "t0", "memory");                   \
        rs_exception_attach(0);                               \
        probe_cause;                                          \
    })

#define PROBE_LOAD(address) PROBE_CODE("lw t0, (%1)", address)
#define PROBE_STORE(address) PROBE_CODE("sw zero, (%1)", address)
#define PROBE_JUMP(address) PROBE_CODE("jr %1", address)

#endif
