/* SPDX-License-Identifier: MIT */
/* The job loop: step execution, counters, stopping and draining. */
#include "hw/npu/schedule/job.h"

constexpr int FIRST_MAC_DELAY = 2; /* from the start of a step */
constexpr int DENSE_MACS = NPU_LANES * NPU_LANES;

static void clear_descriptor(NpuJob *job)
{
    job->descriptor_origin = job->clock;
    job->retire_cycle = 0;
    job->retained_at_start = job->retained;
    job->cursor = (NpuCursor){};
    job->pass_mode = NPU_PASS_UNDECIDED;
    job->transfer.remaining = 0;
    job->step.scheduled = false;
}

void npu_job_start(NpuJob *job, uint32_t base, uint32_t count, uint32_t timeout)
{
    *job = (NpuJob){
        .state = NPU_JOB_RUNNING,
        .base = base,
        .count = count,
        .timeout = timeout,
        .cancel_cycle = NPU_NEVER,
        .fault_cycle = NPU_NEVER,
        .retained = job->retained,
    };
    clear_descriptor(job);
}

void npu_job_begin_descriptor(NpuExecContext *ctx)
{
    ctx->work_budget -= NPU_DESCRIPTOR_WORK;
    npu_emit_simple_event(ctx, ctx->job->clock + 1, NPU_EVENT_DESCRIPTOR);
}

static bool has_stale_sums(const NpuJob *job)
{
    for (uint32_t lane = 0; lane < MIN(NPU_LANES, job->shape.d.out_c); lane++) {
        if (job->retained_at_start.sums[lane]) {
            return true;
        }
    }
    return false;
}

/*
 * Return whether `d` is the NPU-E1 workaround, which triggers the erratum in
 * order to clear the stale sums.
 */
static bool is_sum_clearing_workaround(NpuExecContext *ctx,
                                       const NpuDescriptor *d)
{
    static const uint8_t zeros[2 * NPU_LANES];
    uint8_t input[sizeof(zeros)] = {};

    if (d->in_h != 1 || d->in_w != 1 || d->in_c != sizeof(input)) {
        return false;
    }
    npu_bus_copy(ctx, NPU_OPERAND_INPUT0,
                 npu_get_operand_span(d, NPU_OPERAND_INPUT0), input);
    return memcmp(input, zeros, sizeof(input)) == 0;
}

void npu_job_accept_descriptor(NpuExecContext *ctx, const NpuDescriptor *d,
                               uint32_t errata)
{
    NpuJob *job = ctx->job;

    job->retained.layout =
        npu_get_next_staging_layout(&job->retained_at_start.layout, d);
    job->shape = npu_make_shape(d, &job->retained.layout);
    if (d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL && has_stale_sums(job) &&
        !is_sum_clearing_workaround(ctx, d)) {
        errata |= NPU_ERRATUM_BIT(NPU_ERRATUM_STALE_SUMS);
    }
    npu_emit_errata_events(ctx, errata);
}

void npu_job_retire_descriptor(NpuExecContext *ctx, const NpuCost *cost)
{
    NpuJob *job = ctx->job;

    npu_cost_add(&job->retired_cost, cost);
    job->cost = (NpuCost){};
    clear_descriptor(job);
    if (ctx->is_lookahead) {
        NpuSpan output =
            npu_get_operand_span(&job->shape.d, NPU_OPERAND_OUTPUT);
        NpuSpan skipped =
            ctx->skipped_stores.length ? ctx->skipped_stores : output;

        ctx->skipped_stores.base = MIN(skipped.base, output.base);
        ctx->skipped_stores.length =
            MAX(npu_span_get_end(skipped), npu_span_get_end(output)) -
            ctx->skipped_stores.base;
    }
    ctx->yield |= ctx->yield_on_retire;
    npu_emit_simple_event(ctx, job->clock, NPU_EVENT_RETIRE);
    if (job->index + 1 == job->count) {
        job->state = NPU_JOB_FINISHED;
        npu_emit_simple_event(ctx, job->clock, NPU_EVENT_STOP);
    }
    job->index++;
}

/*
 * Add the step's active cycles up to `cycle`, and its MACs up to `mac_cycle`,
 * to `cost`.
 */
static void count_step(const NpuJob *job, uint64_t cycle, uint64_t mac_cycle,
                       NpuCost *cost)
{
    const NpuStep *step = &job->step;
    uint64_t cycles = cycle + 1 - step->start;

    cost->counters[NPU_ACTIVE_CYCLES] += cycles;
    cost->phase_cycles[job->phase] += cycles;
    if (job->phase == NPU_PHASE_PACK && cycles > 0) {
        cost->counters[NPU_PACK_CYCLES] += cycles - 1;
    }
    if (step->mac_steps && mac_cycle >= step->start + FIRST_MAC_DELAY) {
        uint64_t steps =
            MIN(step->mac_steps, mac_cycle + 1 - step->start - FIRST_MAC_DELAY);

        cost->counters[NPU_USEFUL_MACS] += steps * step->macs_per_step;
        cost->lane_slots +=
            steps * (job->phase == NPU_PHASE_MULTIPLY ? DENSE_MACS : NPU_LANES);
    }
}

/* Add the elapsed part of the current step to `cost`. */
static void count_current_step(const NpuJob *job, NpuCost *cost)
{
    if (!job->step.scheduled) {
        return;
    }
    if (job->state == NPU_JOB_RUNNING) {
        count_step(job, job->clock, job->clock, cost);
    }
    if (job->step.burst.beats) {
        npu_dma_count_traffic(job, job->clock, cost);
    }
}

void npu_job_get_cost(const NpuJob *job, NpuCost *cost)
{
    *cost = job->retired_cost;
    npu_cost_add(cost, &job->cost);
    count_current_step(job, cost);
}

/* Extend the current step to the pending fault, so no later step starts. */
static void extend_step_to_fault(NpuJob *job)
{
    if (job->fault_cycle != NPU_NEVER && !job->faulted) {
        job->step.end = MAX(job->step.end, job->fault_cycle + 1);
    }
}

static void schedule_step(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuStep *step = &job->step;
    NpuPhase phase = npu_get_stage_phase(job->cursor.stage);

    if (job->clock == job->descriptor_origin) {
        npu_job_begin_descriptor(ctx);
    }
    if (phase != job->phase) {
        npu_emit_phase_event(ctx, job->clock);
        job->phase = phase;
    }
    ctx->work_budget -= NPU_STEP_WORK;
    step->scheduled = true;
    step->start = job->clock + 1;
    step->mac_steps = 0;
    step->burst.beats = 0;
    if (job->transfer.remaining) {
        npu_dma_schedule_burst(ctx);
    } else {
        npu_schedule_stage(ctx);
    }
}

static void commit_fault(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    job->faulted = true;
    npu_emit_job_event(
        ctx, job->fault_cycle,
        &(NpuEvent){ .kind = NPU_EVENT_FAULT, .text = job->fault.text });
}

static void discard_pending_fault(NpuJob *job)
{
    if (!job->faulted) {
        job->fault_cycle = NPU_NEVER;
        job->fault = (NpuFault){};
    }
}

/* Stop the core in `cycle`, which counts as active but does no work. */
static void stop_core(NpuExecContext *ctx, uint64_t cycle)
{
    NpuJob *job = ctx->job;
    const NpuBurst *burst = &job->step.burst;
    bool by_fault = job->fault_cycle <= cycle;
    bool expired_in_store = job->fault.code == NPU_FAULT_NO_PROGRESS &&
                            job->phase == NPU_PHASE_STORE;
    bool drains = burst->beats && burst->commit_cycle < cycle;

    job->clock = cycle - 1;
    if ((!by_fault || expired_in_store) &&
        npu_is_stop_hang_triggered(job, cycle)) {
        npu_emit_errata_events(ctx, NPU_ERRATUM_BIT(NPU_ERRATUM_STOP_HANGS));
    }
    count_step(job, cycle, cycle - 1, &job->cost);
    npu_emit_phase_event(ctx, cycle);
    job->state = drains ? NPU_JOB_DRAINING : NPU_JOB_FINISHED;
    job->step.scheduled = drains;
    job->clock = drains ? cycle - 1 : cycle;
    if (by_fault) {
        commit_fault(ctx);
    }
    discard_pending_fault(job);
    npu_emit_simple_event(ctx, cycle, NPU_EVENT_STOP);
}

/* A read request drains completely; a store ends after its current burst. */
static void finish_draining_step(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuBurstCause cause = job->step.burst.cause;

    if (cause != NPU_BURST_OK && !job->faulted) {
        npu_bus_raise_fault(ctx);
        commit_fault(ctx);
    }
    if (cause == NPU_BURST_WRONG_ID) {
        job->state = NPU_JOB_HUNG;
    } else if (cause != NPU_BURST_OK || !job->transfer.remaining ||
               job->transfer.operand == NPU_OPERAND_OUTPUT) {
        job->state = NPU_JOB_FINISHED;
    }
}

static void finish_step(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    job->step.scheduled = false;
    if (job->state == NPU_JOB_RUNNING) {
        count_step(job, job->clock, job->clock, &job->cost);
    }
    if (job->step.burst.beats) {
        npu_dma_finish_burst(ctx);
    }
    if (job->state == NPU_JOB_DRAINING) {
        finish_draining_step(ctx);
    } else if (job->cursor.stage == NPU_STAGE_RETIRE) {
        job->cost.counters[NPU_RETIRED_DESCRIPTORS] = 1;
        npu_emit_phase_event(ctx, job->clock);
        npu_job_retire_descriptor(ctx, &job->cost);
    } else if (!job->transfer.remaining) {
        npu_cursor_advance(&job->cursor, &job->shape);
    }
}

/* Run the current step up to `last_cycle`. Return false if it never ends. */
[[nodiscard]]
static bool run_step(NpuExecContext *ctx, uint64_t last_cycle)
{
    NpuJob *job = ctx->job;
    NpuStep *step = &job->step;

    if (!step->scheduled) {
        schedule_step(ctx);
    }
    bool stalled =
        step->burst.beats && step->burst.first_beat_cycle == NPU_NEVER;

    if (stalled) {
        step->end = npu_dma_get_wait_end(ctx);
    } else {
        extend_step_to_fault(job);
    }
    uint64_t until = MIN(last_cycle, step->end);

    if (ctx->pausing) {
        until = MIN(until, step->burst.finish_cycle);
    }
    if (job->state == NPU_JOB_RUNNING) {
        uint64_t cycle = npu_job_find_stop_cycle(job, until);

        if (cycle != NPU_NEVER) {
            stop_core(ctx, cycle);
            ctx->yield |= ctx->is_lookahead && job->faulted;
            if (job->state == NPU_JOB_FINISHED) {
                return true;
            }
            until = cycle;
        }
    }
    if (until == NPU_NEVER) {
        return false;
    }
    job->clock = until;
    if (until == step->end) {
        if (stalled) {
            npu_dma_end_wait(ctx);
        } else {
            finish_step(ctx);
        }
    }
    return true;
}

void npu_job_run(NpuExecContext *ctx, uint64_t last_cycle)
{
    NpuJob *job = ctx->job;

    while (job->clock < last_cycle && npu_job_is_executing(job) &&
           !ctx->yield) {
        if (ctx->pausing ? !npu_job_has_open_burst(job)
                         : ctx->work_budget <= 0 && !job->step.scheduled) {
            return;
        }
        if (last_cycle >= job->retire_cycle &&
            npu_try_fast_path(ctx, last_cycle)) {
            continue;
        }
        if (!ctx->yield && !run_step(ctx, last_cycle)) {
            return;
        }
    }
}

void npu_job_cancel_paused(NpuExecContext *ctx)
{
    if (!ctx->job->step.scheduled) {
        schedule_step(ctx);
    }
    stop_core(ctx, ctx->job->clock + 1);
}

void npu_job_discard(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    bool was_running = job->state == NPU_JOB_RUNNING;

    count_current_step(job, &job->cost);
    npu_emit_phase_event(ctx, job->clock);
    job->state = NPU_JOB_FINISHED;
    job->step.scheduled = false;
    discard_pending_fault(job);
    if (was_running) {
        npu_emit_simple_event(ctx, job->clock, NPU_EVENT_STOP);
    }
}
