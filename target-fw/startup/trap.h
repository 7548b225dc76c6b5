/* SPDX-License-Identifier: MIT */
/* The interface between the trap handler and each hart's interrupt drivers. */
#ifndef TARGET_FW_STARTUP_TRAP_H
#define TARGET_FW_STARTUP_TRAP_H

#include "retrosoc/core/irq.h"

/* For trap-entry.S. */
extern bool rs_exceptions_handled;
void rs_trap_dispatch(void);
__attribute__((noreturn)) void rs_trap_fatal(void);

/* The hart's interrupt controller. */
#define RS_IRQ_NONE UINT32_MAX
void rs_irq_controller_enable(uint32_t source, bool enable);
uint32_t rs_irq_controller_claim(void);
void rs_irq_controller_complete(uint32_t source);

/* Call the alarm's handler. Returns false if there is none. */
bool rs_alarm_dispatch(void);

#endif
