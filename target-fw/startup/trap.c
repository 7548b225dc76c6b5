/* SPDX-License-Identifier: MIT */
/* Dispatch each trap to its handler, or report it and fail the run. */
#include "trap.h"

#include "retrosoc/core/csr.h"
#include "retrosoc/lib/printf.h"
#include "retrosoc/service/test.h"

#define CAUSE_INTERRUPT 0x80000000u
#define CAUSE_TIMER (CAUSE_INTERRUPT | 7u)
#define CAUSE_EXTERNAL (CAUSE_INTERRUPT | 11u)

bool rs_exceptions_handled;
static rs_exception_handler_t *exception_handler;
static rs_irq_handler_t *handlers[RS_IRQ_COUNT];

void rs_exception_attach(rs_exception_handler_t *handler)
{
    exception_handler = handler;
    rs_exceptions_handled = handler;
}

rs_status_t rs_irq_attach(uint32_t source, rs_irq_handler_t *handler)
{
    uint32_t mstatus;

    if (source >= RS_IRQ_COUNT) {
        return RS_EINVAL;
    }
    mstatus = RS_CSR_CLEAR(mstatus, RS_MSTATUS_MIE);
    handlers[source] = handler;
    rs_irq_controller_enable(source, handler);
    RS_CSR_SET(mie, RS_MIE_MEIE);
    RS_CSR_SET(mstatus, mstatus & RS_MSTATUS_MIE);
    return RS_OK;
}

/*
 * WFI wakes on a pending interrupt even while mstatus.MIE is clear. Keeping it
 * clear from the test of `*flag` to the WFI prevents a lost wake-up.
 */
void rs_irq_sleep_until(volatile bool *flag)
{
    uint32_t mstatus = RS_CSR_CLEAR(mstatus, RS_MSTATUS_MIE);

    while (!*flag) {
        __asm__ volatile("wfi");
        RS_CSR_SET(mstatus, RS_MSTATUS_MIE);
        RS_CSR_CLEAR(mstatus, RS_MSTATUS_MIE);
    }
    *flag = false;
    RS_CSR_SET(mstatus, mstatus & RS_MSTATUS_MIE);
}

static const char *get_cause_name(uint32_t cause)
{
    static const char *const names[] = {
        "misaligned instruction",
        "instruction access fault",
        "illegal instruction",
        "breakpoint",
        "misaligned load",
        "load access fault",
        "misaligned store",
        "store access fault",
        "ecall from U-mode",
        "ecall from S-mode",
        "exception",
        "ecall",
        "instruction page fault",
        "load page fault",
        "exception",
        "store page fault",
    };

    if (cause < sizeof(names) / sizeof(names[0])) {
        return names[cause];
    }
    return cause & CAUSE_INTERRUPT ? "interrupt without a handler"
                                   : "exception";
}

void rs_trap_fatal(void)
{
    static bool reporting; /* prevents recursion if the report traps */
    uint32_t cause = RS_CSR_READ(mcause);

    if (!reporting) {
        reporting = true;
        rs_printf("trap on " RS_HART_NAME
                  ": %s (cause 0x%lx), pc 0x%08lx, address 0x%08lx\n",
                  get_cause_name(cause), cause, RS_CSR_READ(mepc),
                  RS_CSR_READ(mtval));
    }
    rs_exit(RS_EXIT_TRAP);
}

static bool dispatch_external(void)
{
    uint32_t source = rs_irq_controller_claim();

    if (source == RS_IRQ_NONE) {
        return true; /* a spurious interrupt */
    }
    if (!handlers[source]) {
        return false;
    }
    handlers[source]();
    rs_irq_controller_complete(source);
    return true;
}

void rs_trap_dispatch(void)
{
    uint32_t cause = RS_CSR_READ(mcause);

    if (!(cause & CAUSE_INTERRUPT)) {
        uint32_t resume_pc =
            exception_handler(cause, RS_CSR_READ(mepc), RS_CSR_READ(mtval));

        RS_CSR_WRITE(mepc, resume_pc);
    } else if (!(cause == CAUSE_EXTERNAL && dispatch_external()) &&
               !(cause == CAUSE_TIMER && rs_alarm_dispatch())) {
        rs_trap_fatal();
    }
    rs_exceptions_handled = exception_handler;
}
