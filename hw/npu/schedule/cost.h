/* SPDX-License-Identifier: MIT */
/*
 * The cost model: cycles and bus traffic of a descriptor. See docs/timing.md.
 */
#ifndef HW_NPU_SCHEDULE_COST_H
#define HW_NPU_SCHEDULE_COST_H

#include "hw/npu/abi/descriptor.h"
#include "hw/npu/abi/regs.h"
#include "hw/npu/schedule/memory.h"

typedef enum NpuPhase : uint32_t {
    NPU_PHASE_FETCH, /* read and validate the descriptor */
    NPU_PHASE_WEIGHTS,
    NPU_PHASE_PARAMS, /* read parameters from memory */
    NPU_PHASE_SETUP,
    NPU_PHASE_ENTRY,
    NPU_PHASE_GATHER,
    NPU_PHASE_PACK,
    NPU_PHASE_PARAM_LOAD, /* load a group's parameters from the local store */
    NPU_PHASE_MULTIPLY,
    NPU_PHASE_DRAIN,
    NPU_PHASE_DEPTHWISE,
    NPU_PHASE_ADD,
    NPU_PHASE_CLAMP,
    NPU_PHASE_POOL,
    NPU_PHASE_GLOBAL_SUM,
    NPU_PHASE_DIVIDE,
    NPU_PHASE_STORE,
    NPU_PHASE_RETIRE,
    NPU_PHASE_COUNT
} NpuPhase;

/* Return a lower-case name such as "gather" or "param-load". */
const char *npu_get_phase_name(NpuPhase phase);

typedef enum NpuOperand : uint32_t {
    NPU_OPERAND_DESCRIPTOR,
    NPU_OPERAND_INPUT0,
    NPU_OPERAND_INPUT1,
    NPU_OPERAND_WEIGHTS,
    NPU_OPERAND_PARAMS,
    NPU_OPERAND_OUTPUT,
    NPU_OPERAND_COUNT
} NpuOperand;

/*
 * Return the name that timelines and messages use, such as "input 0" or
 * "weights". NPU_OPERAND_DESCRIPTOR is named "record".
 */
const char *npu_get_operand_name(NpuOperand operand);

/*
 * Return the span from the first to the last byte of `operand` that `d` uses.
 * It is empty if `d` has no such operand, and for NPU_OPERAND_DESCRIPTOR.
 */
NpuSpan npu_get_operand_span(const NpuDescriptor *d, NpuOperand operand);

/* Bus traffic, as the SoC's fabric monitor counts it. */
typedef struct NpuTraffic {
    uint64_t read_bursts, write_bursts;
    uint64_t read_beats, write_beats;
    uint64_t wait_cycles;
} NpuTraffic;

/* Every field is additive across descriptors. */
typedef struct NpuCost {
    uint64_t counters[NPU_COUNTER_COUNT];
    uint64_t phase_cycles[NPU_PHASE_COUNT]; /* their sum is ACTIVE_CYCLES */
    uint64_t lane_slots; /* MAC capacity of the multiply steps, used or not */
    NpuTraffic traffic;
} NpuCost;

void npu_cost_add(NpuCost *sum, const NpuCost *addend);
void npu_traffic_add(NpuTraffic *sum, const NpuTraffic *addend);

/*
 * The output staging layout, which the RTL's pools and CLAMP inherit from the
 * previous descriptor, even across jobs.
 */
typedef struct NpuStagingLayout {
    uint32_t pass_limit; /* max positions per pass */
    uint32_t stride;     /* bytes staged per position */
    uint32_t out_c;      /* of the previous descriptor; 0 after hard reset */
    uint32_t after_global_average;
} NpuStagingLayout;

#define NPU_STAGING_LAYOUT_AT_RESET \
    ((NpuStagingLayout){ .pass_limit = NPU_LANES })

bool npu_staging_layout_is_valid(const NpuStagingLayout *layout);

/* Return the layout that `d` uses and passes on when it inherits `previous`. */
NpuStagingLayout npu_get_next_staging_layout(const NpuStagingLayout *previous,
                                             const NpuDescriptor *d);

/*
 * Set `timings` to the timing under `profile` of the target that holds each
 * operand of `d`. The descriptor itself is at `descriptor_address`.
 */
void npu_get_operand_timings(const NpuDescriptor *d,
                             uint32_t descriptor_address, NpuProfile profile,
                             NpuTiming timings[NPU_OPERAND_COUNT]);

/*
 * Compute the exact cost of `d`, which must be valid and is assumed not to
 * fault, when it inherits the layout `previous`. Addresses matter only modulo
 * 4096. Host time is proportional to the number of bursts.
 */
void npu_compute_descriptor_cost(const NpuDescriptor *d,
                                 const NpuTiming timings[NPU_OPERAND_COUNT],
                                 const NpuStagingLayout *previous,
                                 NpuCost *cost);

#endif
