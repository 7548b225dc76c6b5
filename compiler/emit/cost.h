/* SPDX-License-Identifier: MIT */
/* The compiler's interface to the NPU's schedule and errata detectors. */
#ifndef COMPILER_EMIT_COST_H
#define COMPILER_EMIT_COST_H

#include "compiler/ir/program.h"
#include "hw/npu/schedule/errata.h"

/* The timing profile, address and inherited state of a relocated descriptor. */
typedef struct CostContext {
    NpuProfile profile;
    uint32_t descriptor_address;
    NpuStagingLayout staging_layout;
} CostContext;

void cost_measure(const NpuDescriptor *d, const CostContext *context,
                  NpuCost *cost);
uint64_t cost_get_cycles(const NpuDescriptor *d, const CostContext *context);

/* Advance `context` to the descriptor that follows `d`. */
void cost_context_advance(CostContext *context, const NpuDescriptor *d);

/* Return true if cost_measure() would take noticeable host time for `d`. */
bool cost_is_slow_to_measure(const NpuDescriptor *d);

/*
 * Return the descriptor of `layer`, with the fields that barely affect timing
 * normalized.
 */
NpuDescriptor cost_get_normalized_descriptor(const Program *program,
                                             const Layer *layer);

/* Estimate the cycles of `layer` before it has a tile or addresses. */
uint64_t cost_estimate(Program *program, const Layer *layer);

/*
 * Return true if the reference RTL corrupts the contiguous output of `d`, for
 * every tile.
 */
bool cost_has_corrupt_stores(const NpuDescriptor *d);

#endif
