/* SPDX-License-Identifier: MIT */
/* Formatted output on the hart's console. */
#ifndef RETROSOC_LIB_PRINTF_H
#define RETROSOC_LIB_PRINTF_H

#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

/*
 * Supports %c, %s, %p, %d, %i, %u, %x and %X, with a width, the flags - and 0,
 * and the length modifiers l, ll and z. Use %lu for a uint32_t.
 */
void rs_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));

RS_END_DECLS

#endif
