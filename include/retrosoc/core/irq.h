/* SPDX-License-Identifier: MIT */
/*
 * Interrupts and exceptions, with the same API on both harts. main() starts
 * with interrupts enabled and every source masked. Handlers do not nest.
 */
#ifndef RETROSOC_CORE_IRQ_H
#define RETROSOC_CORE_IRQ_H

#include <stdbool.h>

#include "retrosoc/core/soc.h"
#include "retrosoc/core/status.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

#if RS_HART == RS_HART_HP /* PLIC sources */
#define RS_IRQ_CONSOLE 1u
#define RS_IRQ_MAILBOX 2u
#define RS_IRQ_NPU 12u
#define RS_IRQ_COUNT 32u
#else /* Xh3irq ordinals: the SoC's vector number minus 2 */
#define RS_IRQ_CONSOLE 0u
#define RS_IRQ_MAILBOX 23u
#define RS_IRQ_NPU 31u
#define RS_IRQ_COUNT 62u
#endif

/* A handler must clear its device's interrupt request. */
typedef void rs_irq_handler_t(void);

/* Enable `source` with `handler`, or disable it if `handler` is NULL. */
rs_status_t rs_irq_attach(uint32_t source, rs_irq_handler_t *handler);

/* Sleep in WFI until a handler sets *flag, and clear it. No wake-up is lost. */
void rs_irq_sleep_until(volatile bool *flag);

/*
 * By default an exception prints its cause, PC and address, and fails the run.
 * An attached handler instead returns the PC to resume at. An exception inside
 * any handler always fails the run.
 */
typedef uint32_t rs_exception_handler_t(uint32_t cause, uint32_t pc,
                                        uint32_t address);
void rs_exception_attach(rs_exception_handler_t *handler);

RS_END_DECLS

#endif
