/* SPDX-License-Identifier: MIT */
/* The four functions that GCC requires of a freestanding environment. */
#ifndef RETROSOC_LIB_STRING_H
#define RETROSOC_LIB_STRING_H

#include <stddef.h>

#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

void *memcpy(void *to, const void *from, size_t bytes);
void *memmove(void *to, const void *from, size_t bytes);
void *memset(void *to, int value, size_t bytes);
int memcmp(const void *left, const void *right, size_t bytes);

RS_END_DECLS

#endif
