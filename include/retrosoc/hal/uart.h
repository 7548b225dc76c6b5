/* SPDX-License-Identifier: MIT */
/* The hart's console: UART0 on LP, UART1 on HP. */
#ifndef RETROSOC_HAL_UART_H
#define RETROSOC_HAL_UART_H

#include <stdint.h>

#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

/* Configure 921,600 baud, 8N1. The start-up code calls this. */
void rs_console_init(void);
void rs_console_write(uint8_t byte);
/* Wait until all written bytes have been transmitted. */
void rs_console_drain(void);
/* Sleep until a byte arrives. This replaces the RS_IRQ_CONSOLE handler. */
uint8_t rs_console_read(void);

RS_END_DECLS

#endif
