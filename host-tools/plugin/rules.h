/* SPDX-License-Identifier: MIT */
/* The specification's rules for CPU accesses to a job's memory. */
#ifndef HOST_TOOLS_PLUGIN_RULES_H
#define HOST_TOOLS_PLUGIN_RULES_H

#include "host-tools/plugin/buffers.h"

typedef enum CacheOp {
    CACHE_CLEAN = 1 << 0,
    CACHE_INVALIDATE = 1 << 1,
    CACHE_FLUSH = CACHE_CLEAN | CACHE_INVALIDATE,
} CacheOp;

/* Addresses are physical. */
void rules_check_load(const Site *site, uint32_t address, unsigned bytes);
void rules_check_store(const Site *site, uint32_t address, unsigned bytes);
void rules_apply_cache_op(const Site *site, uint32_t address, CacheOp op);
/* Record a fence of stores before START, or of loads after the job's end. */
void rules_fence_stores(const Site *site);
void rules_fence_loads(const Site *site);

/* Take ownership of `buffers`, which must not be empty, until the job ends. */
void rules_begin_job(const Site *start, GArray *buffers);
void rules_end_job(void);
bool rules_has_live_job(void);
/* Whether an access to `address` can conflict with the live job. */
bool rules_can_conflict(uint32_t address, bool is_store);
/* Discard the contents of HP's cache, after HP was stopped. */
void rules_reset_hp(void);
/* Discard the live job and all cache state, after a system reset. */
void rules_reset_state(void);

#endif
