/* SPDX-License-Identifier: MIT */
/*
 * Job execution in the NPU's core. Private to hw/npu.
 *
 * A job is a sequence of steps: a local operation, or one burst on the bus.
 * A step's duration, arithmetic and any fault are computed in its first cycle,
 * and its counters are added after its last. The job can therefore be
 * suspended in any cycle and still report exact counters.
 *
 *   cursor.c     order of the stages
 *   schedule.c   duration of each local stage
 *   dma.c        duration and data of each burst
 *   bus.c        address decoding and bus responses
 *   datapath.c   checked arithmetic on the local store
 *   binding.c    arithmetic by the kernels, for layers that cannot fault
 *   fast-path.c  a descriptor in one step, from its cached cost
 *   fault.c      fault priority and the watchdog
 *   events.c     observer events
 *   job.c        the loop over steps; stopping and draining
 *
 * Cycles here are job-relative: the launch is 0, and pauses are excluded.
 */
#ifndef HW_NPU_SCHEDULE_JOB_H
#define HW_NPU_SCHEDULE_JOB_H

#include "hw/npu/kernels/kernels.h"
#include "hw/npu/npu.h"
#include "hw/npu/schedule/cursor.h"

/*
 * Work units bound the host time of a call. One unit takes about 1 to 2 ns, but
 * units are counted, never timed.
 */
constexpr int NPU_SLICE_WORK = 4000000;
constexpr int NPU_STEP_WORK = 24;
/* Work to validate and prepare an uncached descriptor. */
constexpr int NPU_DESCRIPTOR_WORK = 4000;
constexpr int NPU_KERNEL_MACS_PER_WORK = 8;
constexpr int64_t NPU_UNBOUNDED_WORK = INT64_MAX;

typedef enum NpuJobState : uint32_t {
    NPU_JOB_FINISHED,
    NPU_JOB_RUNNING,
    NPU_JOB_DRAINING,
    NPU_JOB_HUNG, /* a protocol error has left a burst outstanding */
    NPU_JOB_STATE_COUNT
} NpuJobState;

/* A read request or a store segment. */
typedef struct NpuTransfer {
    NpuOperand operand;
    uint32_t address, remaining; /* range not yet assigned to a burst */
    uint32_t local_offset;       /* of the next byte in its local buffer */
    uint32_t queued_bytes;       /* in the gather queue */
    uint32_t word_offset;        /* of the queued bytes in a local word */
    uint64_t accept_cycle;
} NpuTransfer;

typedef enum NpuBurstCause : uint32_t {
    NPU_BURST_OK,
    NPU_BURST_MEMORY_ERROR, /* the memory map returned an error */
    NPU_BURST_INJECTED,
    NPU_BURST_ISOLATED,
    NPU_BURST_WRONG_ID,
    NPU_BURST_CAUSE_COUNT
} NpuBurstCause;

typedef struct NpuBurst {
    uint32_t address, bytes;
    uint32_t beats;        /* 0 if the step has no burst */
    uint32_t period;       /* cycles from one beat to the next */
    uint64_t commit_cycle; /* a stop after this cycle must drain the burst */
    uint64_t issue_cycle;  /* of the address */
    uint64_t first_beat_cycle; /* NPU_NEVER while the target stalls */
    /* Of the last read beat or the write response; NPU_NEVER while stalled. */
    uint64_t finish_cycle;
    NpuBurstCause cause;
    NpuResponse response;
    uint32_t error_offset; /* of the first byte that failed */
} NpuBurst;

typedef struct NpuStep {
    bool scheduled;
    uint64_t start, end;
    uint32_t mac_steps, macs_per_step;
    NpuBurst burst;
} NpuStep;

/* State that the RTL retains across descriptors and jobs. */
typedef struct NpuRetainedState {
    NpuStagingLayout layout;
    uint32_t sums[NPU_LANES]; /* used only by the errata detector */
} NpuRetainedState;

/* How the current pass is computed. */
typedef enum NpuPassMode : uint32_t {
    NPU_PASS_UNDECIDED,
    NPU_PASS_CHECKED, /* by the datapath, step by step */
    NPU_PASS_READY,   /* by the kernels at its start, or not at all */
    NPU_PASS_MODE_COUNT
} NpuPassMode;

typedef struct NpuJob {
    NpuJobState state;
    uint32_t base, count, timeout;
    uint64_t clock;          /* last elapsed cycle */
    uint64_t progress_cycle; /* last watchdog feed, up to the end of the step */
    uint64_t max_progress_gap; /* between watchdog feeds */
    uint64_t cancel_cycle;     /* arrival of a stop request, or NPU_NEVER */
    uint64_t fault_cycle;      /* of the pending `fault`, or NPU_NEVER */
    bool faulted;              /* fault_cycle has been reached */
    NpuFault fault;
    uint32_t errata;
    NpuCost retired_cost; /* sum over the retired descriptors */
    NpuRetainedState retained;

    /* The descriptor in progress. */
    uint32_t index;
    uint64_t descriptor_origin; /* the cycle before its first cycle */
    /* Fast path's prediction: 0 if not tried, NPU_NEVER if not applicable. */
    uint64_t retire_cycle;
    NpuRetainedState retained_at_start;
    uint32_t descriptor_words[NPU_DESCRIPTOR_WORDS]; /* little-endian */
    NpuShape shape; /* set once it is validated */
    NpuCost cost;   /* of its finished steps */
    NpuCursor cursor;
    NpuPassMode pass_mode;
    NpuTransfer transfer;
    NpuStep step;
    NpuPhase phase;
    uint64_t reported_cycle; /* last cycle that a phase event has covered */
} NpuJob;

/* The NPU's private SRAM. */
typedef struct NpuLocalStore {
    int32_t sums[NPU_LANES][NPU_LANES];
    int8_t input[NPU_INPUT_BYTES];
    int8_t weights[NPU_RESIDENT_WEIGHT_BYTES];
    uint8_t params[NPU_PARAM_WINDOW_BYTES];
    /* The RTL has NPU_STAGING_BYTES, which an inherited layout can overrun. */
    int8_t output[NPU_LANES * NPU_MAX_DIMENSION];
} NpuLocalStore;

/* Injected bus faults. */
typedef struct NpuBus {
    NpuBusError errors[NPU_MAX_BUS_ERRORS];
    uint32_t error_count;
    uint64_t stalled_until[NPU_TARGET_COUNT]; /* on the NPU's clock */
    uint32_t isolated;                        /* bit mask of NpuTargets */
    bool wrong_id_armed;
} NpuBus;

/* A window that was resolved earlier in the same call into the NPU. */
typedef struct NpuMapping {
    uint32_t base;
    NpuWindow window;
} NpuMapping;

/* Caches that speed up a job and never change its result. */
typedef struct NpuCaches {
    NpuKernels *kernels;
    GHashTable *cost_cache;
    bool bound; /* `layer` is valid for descriptor `bound_index` */
    uint32_t bound_index;
    const NpuLayer *layer;
} NpuCaches;

/* Context of one simulation of a job: real, lookahead or cost-only. */
typedef struct NpuExecContext {
    NpuJob *job;
    NpuLocalStore *local;
    NpuBus *bus;
    NpuCaches *caches;
    const NpuMemory *memory; /* nullptr if cost-only: `mappings` has timings */
    const NpuObserver *observer; /* may be nullptr */
    uint32_t *errata_reported;   /* required if `observer` is set */
    uint64_t origin;             /* the job's cycle 0 on the NPU's clock */
    bool pausing;
    bool traced;         /* the real run's observer needs every step */
    bool bounded;        /* the work budget is finite */
    int64_t work_budget; /* remaining work units */
    bool yield;

    bool is_lookahead; /* suppress stores to memory */
    bool yield_on_retire;
    NpuSpan skipped_stores; /* covers all stores that a lookahead suppressed */

    NpuMapping mappings[NPU_OPERAND_COUNT];
} NpuExecContext;

/* job.c */

void npu_job_start(NpuJob *job, uint32_t base, uint32_t count,
                   uint32_t timeout);
/*
 * Run up to and including `last_cycle`. Return early on a pause or a yield, or
 * when the work budget is exhausted.
 */
void npu_job_run(NpuExecContext *ctx, uint64_t last_cycle);
/* Stop a paused job, whose clock cannot reach cancel_cycle. */
void npu_job_cancel_paused(NpuExecContext *ctx);
/* End the job immediately, without draining an outstanding burst. */
void npu_job_discard(NpuExecContext *ctx);
/* Set `*cost` to the cost of `job` up to its current cycle. */
void npu_job_get_cost(const NpuJob *job, NpuCost *cost);

void npu_job_begin_descriptor(NpuExecContext *ctx);
/* Make the validated `d` the current descriptor, and report its `errata`. */
void npu_job_accept_descriptor(NpuExecContext *ctx, const NpuDescriptor *d,
                               uint32_t errata);
/* Retire the current descriptor in the job's current cycle, and add `cost`. */
void npu_job_retire_descriptor(NpuExecContext *ctx, const NpuCost *cost);

static inline bool npu_job_is_executing(const NpuJob *job)
{
    return job->state == NPU_JOB_RUNNING || job->state == NPU_JOB_DRAINING;
}

/* Return whether the bus has accepted a burst and not yet completed it. */
static inline bool npu_job_has_open_burst(const NpuJob *job)
{
    const NpuBurst *burst = &job->step.burst;

    return job->state == NPU_JOB_HUNG || (job->step.scheduled && burst->beats &&
                                          burst->issue_cycle <= job->clock &&
                                          job->clock < burst->finish_cycle);
}

static inline uint64_t npu_job_get_descriptor_address(const NpuJob *job)
{
    return job->base + (uint64_t)job->index * NPU_DESCRIPTOR_BYTES;
}

/* Convert the little-endian descriptor `le_words` to host-order `words`. */
static inline void npu_load_descriptor_words(const uint32_t *le_words,
                                             uint32_t *words)
{
    for (int i = 0; i < NPU_DESCRIPTOR_WORDS; i++) {
        words[i] = GUINT32_FROM_LE(le_words[i]);
    }
}

/* fault.c */

/* Signal progress in every `stride`th cycle from `first` to `last`. */
void npu_job_feed_watchdog(NpuJob *job, uint64_t first, uint64_t last,
                           uint32_t stride);
/* Set the pending fault for `cycle`, unless an existing one has priority. */
void G_GNUC_PRINTF(6, 7)
    npu_job_raise_fault(NpuJob *job, uint64_t cycle, NpuFaultCode code,
                        uint32_t address, uint32_t info, const char *format,
                        ...);
/*
 * Return the cycle in which the running `job` stops, or NPU_NEVER if that is
 * after `until`. Raises the watchdog fault if it expires before `until`.
 */
uint64_t npu_job_find_stop_cycle(NpuJob *job, uint64_t until);

/* events.c */

/* Set the cycle and descriptor fields of `event`, and send it. */
void npu_emit_job_event(const NpuExecContext *ctx, uint64_t job_cycle,
                        NpuEvent *event);
void npu_emit_simple_event(const NpuExecContext *ctx, uint64_t job_cycle,
                           NpuEventKind kind);
/* End the span of the current phase at cycle `last`. */
void npu_emit_phase_event(NpuExecContext *ctx, uint64_t last);
void npu_emit_burst_events(const NpuExecContext *ctx);
void npu_emit_errata_events(NpuExecContext *ctx, uint32_t errata);

/* schedule.c */

NpuPhase npu_get_stage_phase(NpuStage stage);
/* Schedule the first step of the cursor's stage. */
void npu_schedule_stage(NpuExecContext *ctx);
/* Return whether a stop in `cycle` of the current step hangs the RTL. */
bool npu_is_stop_hang_triggered(const NpuJob *job, uint64_t cycle);

/* dma.c */

/* Start `transfer`, and schedule its first burst. */
void npu_dma_start_transfer(NpuExecContext *ctx, const NpuTransfer *transfer);
void npu_dma_schedule_burst(NpuExecContext *ctx);
/* Return the last cycle of a stalled burst's wait, given the current stalls. */
uint64_t npu_dma_get_wait_end(NpuExecContext *ctx);
/* Schedule the rest of the burst once npu_dma_get_wait_end() is reached. */
void npu_dma_end_wait(NpuExecContext *ctx);
/* Add the current burst's traffic up to `cycle` to `cost`. */
void npu_dma_count_traffic(const NpuJob *job, uint64_t cycle, NpuCost *cost);
void npu_dma_finish_burst(NpuExecContext *ctx);

/* bus.c */

const NpuMapping *npu_bus_resolve_mapping(NpuExecContext *ctx,
                                          NpuOperand operand, uint32_t address);

static inline const NpuMapping *
npu_bus_get_mapping(NpuExecContext *ctx, NpuOperand operand, uint32_t address)
{
    const NpuMapping *mapping = &ctx->mappings[operand];

    return address >= mapping->base &&
                   address - mapping->base < mapping->window.length
               ? mapping
               : npu_bus_resolve_mapping(ctx, operand, address);
}

void npu_bus_invalidate_mappings(NpuExecContext *ctx);
/*
 * Return the host address of `span`, or nullptr unless it lies in one
 * accessible window.
 */
[[nodiscard]]
uint8_t *npu_bus_get_host_pointer(NpuExecContext *ctx, NpuOperand operand,
                                  NpuSpan span);
/* Return whether no injected fault can affect `span`. */
bool npu_bus_is_fault_free(const NpuExecContext *ctx, NpuOperand operand,
                           NpuSpan span);
/* Set the cause, response and error_offset of `burst`. */
void npu_bus_probe_burst(NpuExecContext *ctx, NpuOperand operand,
                         NpuBurst *burst);
/* Copy `span` to `buffer`, or from it if `operand` is NPU_OPERAND_OUTPUT. */
void npu_bus_copy(NpuExecContext *ctx, NpuOperand operand, NpuSpan span,
                  void *buffer);
void npu_bus_notify_write(NpuExecContext *ctx, NpuSpan span);
/* Raise the fault for the current burst, which has failed. */
void npu_bus_raise_fault(NpuExecContext *ctx);

/* datapath.c: arithmetic and checks of the step that is being scheduled. */

void npu_datapath_check_weights(NpuExecContext *ctx);
void npu_datapath_check_add_params(NpuExecContext *ctx);
void npu_datapath_run_step(NpuExecContext *ctx);
/* Return the offset of the cursor's run in the local input buffer. */
uint32_t npu_datapath_get_input_offset(const NpuJob *job);

/* binding.c */

/* Prepare `d` for the kernels. Return nullptr if it needs the datapath. */
[[nodiscard]]
const NpuLayer *npu_bind_layer(NpuExecContext *ctx, const NpuDescriptor *d);
/* Return whether a lookahead can prove that the data of `d` raise no fault. */
bool npu_is_predictable(NpuExecContext *ctx, const NpuDescriptor *d);
/* Set job->pass_mode, and compute the pass now if the kernels support it. */
void npu_begin_pass(NpuExecContext *ctx);
/* Compute and store all rows from `first_row` on. */
void npu_store_rows(NpuExecContext *ctx, uint32_t first_row);

static inline int64_t npu_estimate_kernel_work(const NpuDescriptor *d,
                                               uint64_t positions)
{
    return positions * d->out_c * npu_get_reduction_length(d) /
           NPU_KERNEL_MACS_PER_WORK;
}

/* cost.c */

typedef struct NpuMeasurement {
    NpuCost cost;
    uint64_t max_progress_gap;
    int64_t work_used;
} NpuMeasurement;

/* Like npu_compute_descriptor_cost(); false if `work_budget` runs out. */
[[nodiscard]]
bool npu_measure_descriptor(const NpuDescriptor *d,
                            const NpuTiming timings[NPU_OPERAND_COUNT],
                            const NpuStagingLayout *previous,
                            int64_t work_budget, NpuMeasurement *measurement);

/* fast-path.c */

GHashTable *npu_cost_cache_new(void);
/*
 * Complete the current descriptor in one step if it retires by `last_cycle` and
 * no observer needs its steps. Return whether it was completed.
 */
[[nodiscard]]
bool npu_try_fast_path(NpuExecContext *ctx, uint64_t last_cycle);

#endif
