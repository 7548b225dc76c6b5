/* SPDX-License-Identifier: MIT */
/* LP has no cache, but its accesses still need ordering. */
#include "retrosoc/hal/cache.h"

#include "retrosoc/core/mmio.h"

void rs_cache_clean(const void *start, size_t bytes)
{
    (void)start;
    (void)bytes;
    rs_fence();
}

void rs_cache_flush(const void *start, size_t bytes)
    __attribute__((alias("rs_cache_clean")));
void rs_cache_invalidate(const void *start, size_t bytes)
    __attribute__((alias("rs_cache_clean")));
