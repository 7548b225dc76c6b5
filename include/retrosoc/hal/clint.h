/* SPDX-License-Identifier: MIT */
/* The hart's own machine timer, which counts microseconds. */
#ifndef RETROSOC_HAL_CLINT_H
#define RETROSOC_HAL_CLINT_H

#include "retrosoc/core/irq.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

uint64_t rs_time_us(void);

/* Call `handler` once, after `delay_us`. This replaces any pending alarm. */
void rs_alarm_set(uint32_t delay_us, rs_irq_handler_t *handler);
void rs_alarm_cancel(void);

/* Sleep in WFI for `delay_us`. This replaces any pending alarm. */
void rs_sleep_us(uint32_t delay_us);

RS_END_DECLS

#endif
