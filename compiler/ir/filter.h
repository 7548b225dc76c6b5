/* SPDX-License-Identifier: MIT */
/*
 * Symbolic weights and parameters of a descriptor. They let the compiler
 * estimate and discard strategies, and check sizes, before it packs any data.
 */
#ifndef COMPILER_IR_FILTER_H
#define COMPILER_IR_FILTER_H

#include "hw/npu/abi/descriptor.h"
#include "hw/npu/abi/numerics.h"

constexpr int FILTER_AXIS_COUNT = 3;

typedef struct FilterAxis {
    uint32_t count; /* 0 is treated as 1 */
    uint32_t term_step, data_step;
} FilterAxis;

/*
 * A sparse weight matrix. Output channel first_output + c has one weight for
 * each index tuple i of `axes`. Its index in the reduction is
 *
 *     c / group_size * group_step + c % group_size * member_step +
 *     sum(i * term_step)
 *
 * and its value is data[c * output_step + sum(i * data_step)], or 1 if `data`
 * is nullptr. All other weights are 0.
 */
typedef struct Filter {
    const int8_t *data;
    uint32_t first_output, output_count, output_step;
    uint32_t group_size, group_step, member_step;
    FilterAxis axes[FILTER_AXIS_COUNT];
} Filter;

typedef struct Channel {
    int32_t bias;
    NpuScale scale;
} Channel;

/*
 * Requantization parameters. If `count` is 1, channels[0] applies to every
 * output channel; otherwise the channels from `count` on have a multiplier of
 * 0. ADD has three entries: its two inputs, then its output.
 */
typedef struct Requant {
    const Channel *channels;
    uint32_t count;
} Requant;

/* The identity requantization: a multiplier of exactly 1 and no bias. */
extern const Requant requant_identity;

/* Return the filter of the row-major `output_count` x `depth` matrix `data`. */
Filter filter_new_matrix(const int8_t *data, uint32_t output_count,
                         uint32_t depth);
/*
 * Return a filter that sums each of `channels` channels over `count` positions.
 */
Filter filter_new_sum(uint32_t channels, uint32_t count);
/*
 * Return a filter that copies the first `length` terms of each of `run_count`
 * runs, which start `pitch` terms apart.
 */
Filter filter_new_selection(uint32_t run_count, uint32_t length,
                            uint32_t pitch);

bool filter_is_equal(const Filter *a, const Filter *b);

uint64_t filter_get_packed_bytes(const NpuDescriptor *d);
uint32_t requant_get_packed_bytes(const NpuDescriptor *d);

/* Write the descriptor ABI's layout to `packed`, which must be zero-filled. */
void filter_pack(const Filter *filter, const NpuDescriptor *d, uint8_t *packed);
void requant_pack(const Requant *requant, const NpuDescriptor *d,
                  uint8_t *packed);

#endif
