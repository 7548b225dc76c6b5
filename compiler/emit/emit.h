/* SPDX-License-Identifier: MIT */
/*
 * Convert operations of any size to descriptors that the NPU accepts and that,
 * unless workarounds are disabled, the reference RTL executes correctly.
 * Outputs are always contiguous, since the RTL overwrites the gaps between
 * rows.
 */
#ifndef COMPILER_EMIT_EMIT_H
#define COMPILER_EMIT_EMIT_H

#include "compiler/ir/program.h"

/* The maximum reduction length of one descriptor. */
constexpr int EMIT_MAX_DEPTH =
    NPU_MAX_KERNEL * NPU_MAX_KERNEL * NPU_MAX_DIMENSION;

/*
 * Emit `layer`. Only its height and width may exceed the descriptor's limits.
 */
void emit_layer(Program *program, Layer layer);

/* Return true if emit_layer() would split `d` into several descriptors. */
bool emit_needs_split(const Program *program, const NpuDescriptor *d);

/*
 * Emit `layer`, a 1x1 window on contiguous operands, with the height and width
 * that need the minimum number of passes.
 */
void emit_pointwise(Program *program, Layer layer);

/*
 * Emit `layer`, an ADD, a CLAMP or a CONV2D that rescales each element, on
 * `bytes` contiguous bytes. Its shape, if set, is only one candidate.
 */
void emit_elementwise(Program *program, Layer layer, uint32_t bytes);

/*
 * Apply the filter of `layer` to `row_count` vectors of `depth` bytes that
 * start `pitch` bytes apart, for any number of output channels. It may read
 * emit_get_padded_depth() bytes of each vector, with zero weights for the
 * excess.
 */
void emit_matmul(Program *program, Layer layer, uint32_t row_count,
                 uint32_t depth, uint32_t pitch);
uint32_t emit_get_padded_depth(uint32_t depth);

/* The shape of a tensor, the padding of each axis, and the fill value. */
typedef struct Padding {
    int rank;
    uint32_t input_shape[GRAPH_MAX_RANK];
    uint32_t before[GRAPH_MAX_RANK], after[GRAPH_MAX_RANK];
    int32_t value;
} Padding;

/* Copy `input` to `output` with `padding`, which must pad at least one axis. */
void emit_pad(Program *program, const Padding *padding, BufferRef input,
              BufferRef output);

/* Emit `task` with `strategy`. Return false if `strategy` does not apply. */
typedef bool EmitStrategyFn(Program *program, const void *task,
                            unsigned strategy);

constexpr int EMIT_NO_STRATEGY = -1;

/*
 * Emit `task` with the fastest of the `strategy_count` strategies. Return that
 * strategy, or EMIT_NO_STRATEGY if none applies.
 */
[[nodiscard]]
int emit_fastest_strategy(Program *program, EmitStrategyFn *emit_strategy,
                          const void *task, unsigned strategy_count);

#endif
