/* SPDX-License-Identifier: MIT */
/*
 * Cache maintenance for memory shared with the NPU or the other hart. Each
 * call covers every 64-byte line that the range touches, and fences before
 * and after. LP has no cache, so there it only fences.
 */
#ifndef RETROSOC_HAL_CACHE_H
#define RETROSOC_HAL_CACHE_H

#include <stddef.h>

#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

#define RS_CACHE_LINE_BYTES 64u
#define RS_CACHE_ALIGNED __attribute__((aligned(RS_CACHE_LINE_BYTES)))

/* Write dirty lines back, before another master reads. */
void rs_cache_clean(const void *start, size_t bytes);
/* Write back and invalidate, before another master writes. */
void rs_cache_flush(const void *start, size_t bytes);
/*
 * Invalidate, after another master has written. A line that is only partly in
 * the range is flushed instead, which preserves its other data.
 */
void rs_cache_invalidate(const void *start, size_t bytes);

RS_END_DECLS

#endif
