/* SPDX-License-Identifier: MIT */
/*
 * The duration of each stage, and the cycles in which it feeds the watchdog.
 * docs/timing.md lists the same formulas.
 */
#include "hw/npu/schedule/job.h"

constexpr int CHECK_CYCLES = 17;
/* A validation fault is delayed by this plus the failing step's number. */
constexpr int CHECK_FAULT_DELAY = 2;
constexpr int SETUP_CYCLES = 33;
constexpr int RUN_SETUP_CYCLES = 2;
constexpr int FILL_OVERHEAD = 3;
constexpr int DEPTHWISE_PACK_CYCLES = 90;
constexpr int MULTIPLY_OVERHEAD = 6;
constexpr int MIN_DRAIN_CYCLES = 67;
constexpr int CLAMP_CYCLES = 2 * NPU_LANES;
constexpr int MAX_POOL_OVERHEAD = 14;
constexpr int AVERAGE_POOL_OVERHEAD = 46;
constexpr int POOL_RELEASE_CYCLES = 10;
constexpr int DIVIDE_CYCLES = 34;

static void set_step_duration(NpuJob *job, uint64_t cycles)
{
    job->step.end = job->step.start + cycles - 1;
}

static void feed_watchdog_at_end(NpuJob *job)
{
    npu_job_feed_watchdog(job, job->step.end, job->step.end, 1);
}

/*
 * Feed the watchdog from `delay` cycles into the step until its second-to-last
 * cycle, while the pipeline produces results.
 */
static void feed_watchdog_throughout(NpuJob *job, uint32_t delay)
{
    npu_job_feed_watchdog(job, job->step.start + delay, job->step.end - 1, 1);
}

static uint32_t get_position_count(const NpuJob *job)
{
    return npu_get_pass_position_count(&job->cursor, &job->shape);
}

static uint32_t get_lane_count(const NpuJob *job)
{
    return npu_get_lane_count(&job->cursor, &job->shape);
}

static void schedule_one_cycle(NpuExecContext *ctx)
{
    set_step_duration(ctx->job, 1);
}

static void schedule_fetch(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    uint64_t address = npu_job_get_descriptor_address(job);

    if (address + NPU_DESCRIPTOR_BYTES > NPU_ADDRESS_SPACE) {
        set_step_duration(job, 1);
        npu_job_raise_fault(job, job->step.start, NPU_FAULT_RANGE, address,
                            NPU_INFO_NO_LANE,
                            "the descriptor at 0x%08x would end beyond 2^32",
                            (uint32_t)address);
        return;
    }
    npu_dma_start_transfer(ctx,
                           &(NpuTransfer){ .operand = NPU_OPERAND_DESCRIPTOR,
                                           .address = address,
                                           .remaining = NPU_DESCRIPTOR_BYTES,
                                           .accept_cycle = job->step.start });
}

static void schedule_check(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    NpuDescriptor d;
    NpuValidationError error;

    set_step_duration(job, CHECK_CYCLES);
    feed_watchdog_at_end(job);
    if (!ctx->memory) {
        return;
    }
    npu_load_descriptor_words(job->descriptor_words, words);
    if (!npu_validate_descriptor(words, job->base, job->count, &error)) {
        npu_job_raise_fault(
            job, job->step.start + error.step + CHECK_FAULT_DELAY, error.code,
            npu_job_get_descriptor_address(job) + error.word * sizeof(uint32_t),
            NPU_INFO_NO_LANE, "%s", error.text);
        return;
    }
    npu_descriptor_decode(words, &d);
    npu_job_accept_descriptor(
        ctx, &d, npu_detect_errata(&d, &job->retained_at_start.layout));
    ctx->work_budget -= MIN(d.weight_bytes, NPU_SLICE_WORK);
    ctx->yield |= ctx->is_lookahead && !npu_is_predictable(ctx, &d);
}

static void schedule_constants(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuSpan span = npu_cursor_get_constants_span(&job->cursor, &job->shape);

    npu_dma_start_transfer(ctx, &(NpuTransfer){
                                    .operand = job->phase == NPU_PHASE_WEIGHTS
                                                   ? NPU_OPERAND_WEIGHTS
                                                   : NPU_OPERAND_PARAMS,
                                    .address = span.base,
                                    .remaining = span.length,
                                    .local_offset = job->cursor.offset,
                                    .accept_cycle = job->step.start,
                                });
}

static void schedule_setup(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    bool keeps_layout = job->retained_at_start.layout.after_global_average &&
                        !job->shape.d.param_bytes;

    set_step_duration(job, keeps_layout ? 1 : SETUP_CYCLES);
    if (ctx->memory && job->shape.d.opcode == NPU_OP_ADD) {
        npu_datapath_check_add_params(ctx);
    }
}

static void schedule_entry(NpuExecContext *ctx)
{
    set_step_duration(ctx->job, 1);
    if (ctx->job->pass_mode == NPU_PASS_UNDECIDED) {
        npu_begin_pass(ctx);
    }
}

static void schedule_fill(NpuJob *job, uint32_t word_offset, uint32_t bytes)
{
    set_step_duration(job, FILL_OVERHEAD + (word_offset % NPU_WORD_BYTES +
                                            bytes + NPU_WORD_BYTES - 1) /
                                               NPU_WORD_BYTES);
}

static void schedule_run(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    const NpuCursor *cursor = &job->cursor;
    const NpuShape *shape = &job->shape;
    const NpuDescriptor *d = &shape->d;
    const NpuTensor *input = cursor->input ? &d->input1 : &d->input0;
    uint32_t tap = cursor->slice + cursor->term;
    uint32_t channel = cursor->group * NPU_LANES;
    NpuTransfer run = {
        .operand = cursor->input ? NPU_OPERAND_INPUT1 : NPU_OPERAND_INPUT0,
        .remaining = get_lane_count(job),
        .accept_cycle = job->step.start + RUN_SETUP_CYCLES,
    };
    NpuPoint point;

    if (npu_opcode_is_dense(d->opcode)) {
        channel = tap % d->in_c;
        tap /= d->in_c;
        run.remaining = npu_get_run_term_count(cursor, shape);
        run.word_offset =
            (cursor->position * npu_get_slice_term_count(cursor, shape) +
             cursor->term) %
            NPU_WORD_BYTES;
    }
    if (job->pass_mode == NPU_PASS_CHECKED) {
        run.local_offset = npu_datapath_get_input_offset(job);
    }
    if (npu_map_tap_to_input(
            d, npu_get_output_point(cursor, shape, cursor->position), tap,
            &point)) {
        run.address = input->base + point.y * input->row_bytes +
                      point.x * d->in_c + channel;
        npu_dma_start_transfer(ctx, &run);
        return;
    }
    schedule_fill(job, run.word_offset, run.remaining);
    if (job->pass_mode == NPU_PASS_CHECKED) {
        memset(ctx->local->input + run.local_offset, input->zero,
               run.remaining);
    }
}

static void schedule_cell_tail(NpuExecContext *ctx)
{
    schedule_fill(ctx->job, get_lane_count(ctx->job),
                  NPU_LANES - get_lane_count(ctx->job));
}

static void schedule_pack(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    uint32_t busy_cycles =
        npu_opcode_is_dense(job->shape.d.opcode)
            ? npu_get_slice_term_count(&job->cursor, &job->shape) *
                  (get_position_count(job) + 2)
            : DEPTHWISE_PACK_CYCLES * get_position_count(job);

    set_step_duration(job, 1 + busy_cycles + 1);
    feed_watchdog_at_end(job);
}

static void schedule_param_load(NpuExecContext *ctx)
{
    set_step_duration(ctx->job, 8 * get_lane_count(ctx->job) + 1);
}

static void schedule_multiply(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuStep *step = &job->step;
    uint32_t step_count =
        npu_get_multiply_step_count(&job->cursor, &job->shape);

    set_step_duration(job,
                      MULTIPLY_OVERHEAD + (step_count > 1 ? step_count : 0));
    step->mac_steps = step_count;
    step->macs_per_step = get_position_count(job) * get_lane_count(job);
    npu_job_feed_watchdog(job, step->start + 2, step->start + step_count + 2,
                          1);
}

static void schedule_drain(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    set_step_duration(
        job, MAX(MIN_DRAIN_CYCLES,
                 NPU_LANES * get_position_count(job) + get_lane_count(job)));
    feed_watchdog_throughout(job, 2);
}

static void schedule_depthwise(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    set_step_duration(job, 12 + MAX(10, get_lane_count(job) + 7));
    job->step.mac_steps = NPU_DEPTHWISE_TAPS;
    job->step.macs_per_step = get_lane_count(job);
    feed_watchdog_throughout(job, 2);
}

static void schedule_add(NpuExecContext *ctx)
{
    set_step_duration(
        ctx->job,
        4 * get_position_count(ctx->job) * get_lane_count(ctx->job) + 9);
    feed_watchdog_throughout(ctx->job, 6);
}

static void schedule_clamp(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    set_step_duration(job, CLAMP_CYCLES * get_position_count(job) + 1);
    for (uint32_t p = 0; p < get_position_count(job); p++) {
        uint64_t first = job->step.start + 1 + CLAMP_CYCLES * p;

        npu_job_feed_watchdog(job, first, first + 2 * (get_lane_count(job) - 1),
                              2);
    }
}

/* A tap inside the input takes two cycles, and a padding tap takes one. */
static void schedule_pool(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    const NpuDescriptor *d = &job->shape.d;
    NpuPoint output =
        npu_get_output_point(&job->cursor, &job->shape, job->cursor.position);
    uint64_t cycle = job->step.start;
    NpuPoint point;

    for (uint32_t tap = 0; tap < job->shape.reduction; tap++) {
        cycle++;
        if (npu_map_tap_to_input(d, output, tap, &point)) {
            cycle++;
            npu_job_feed_watchdog(job, cycle, cycle, 1);
        }
    }
    ctx->work_budget -= 8 * job->shape.reduction;
    set_step_duration(job, cycle - job->step.start +
                               (d->opcode == NPU_OP_MAX_POOL
                                    ? MAX_POOL_OVERHEAD
                                    : AVERAGE_POOL_OVERHEAD));
    npu_job_feed_watchdog(job, job->step.end - POOL_RELEASE_CYCLES,
                          job->step.end - 1, 1);
}

static void schedule_global_sum(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    set_step_duration(
        job, 2 * npu_get_slice_term_count(&job->cursor, &job->shape) + 12);
    feed_watchdog_throughout(job, 2);
}

static void schedule_divide(NpuExecContext *ctx)
{
    set_step_duration(ctx->job, DIVIDE_CYCLES);
    feed_watchdog_at_end(ctx->job);
}

static void schedule_segment(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuSpan segment = npu_cursor_get_segment(&job->cursor, &job->shape);

    npu_dma_start_transfer(
        ctx, &(NpuTransfer){ .operand = NPU_OPERAND_OUTPUT,
                             .address = segment.base,
                             .remaining = segment.length,
                             .accept_cycle = job->step.start + 1 });
}

static void schedule_retire(NpuExecContext *ctx)
{
    set_step_duration(ctx->job, 1);
    feed_watchdog_at_end(ctx->job);
}

static const struct {
    NpuPhase phase;
    void (*schedule)(NpuExecContext *ctx);
} stages[NPU_STAGE_COUNT] = {
    [NPU_STAGE_FETCH] = { NPU_PHASE_FETCH, schedule_fetch },
    [NPU_STAGE_CHECK] = { NPU_PHASE_FETCH, schedule_check },
    [NPU_STAGE_WEIGHTS] = { NPU_PHASE_WEIGHTS, schedule_constants },
    [NPU_STAGE_PARAMS] = { NPU_PHASE_PARAMS, schedule_constants },
    [NPU_STAGE_SETUP] = { NPU_PHASE_SETUP, schedule_setup },
    [NPU_STAGE_ENTRY] = { NPU_PHASE_ENTRY, schedule_entry },
    [NPU_STAGE_REFILL] = { NPU_PHASE_PARAMS, schedule_constants },
    [NPU_STAGE_RUN] = { NPU_PHASE_GATHER, schedule_run },
    [NPU_STAGE_CELL_TAIL] = { NPU_PHASE_GATHER, schedule_cell_tail },
    [NPU_STAGE_GATHER_END] = { NPU_PHASE_GATHER, schedule_one_cycle },
    [NPU_STAGE_PACK] = { NPU_PHASE_PACK, schedule_pack },
    [NPU_STAGE_STREAM] = { NPU_PHASE_WEIGHTS, schedule_constants },
    [NPU_STAGE_PARAM_LOAD] = { NPU_PHASE_PARAM_LOAD, schedule_param_load },
    [NPU_STAGE_MULTIPLY] = { NPU_PHASE_MULTIPLY, schedule_multiply },
    [NPU_STAGE_DRAIN] = { NPU_PHASE_DRAIN, schedule_drain },
    [NPU_STAGE_DEPTHWISE] = { NPU_PHASE_DEPTHWISE, schedule_depthwise },
    [NPU_STAGE_ADD] = { NPU_PHASE_ADD, schedule_add },
    [NPU_STAGE_CLAMP] = { NPU_PHASE_CLAMP, schedule_clamp },
    [NPU_STAGE_POOL] = { NPU_PHASE_POOL, schedule_pool },
    [NPU_STAGE_GLOBAL_SUM] = { NPU_PHASE_GLOBAL_SUM, schedule_global_sum },
    [NPU_STAGE_DIVIDE] = { NPU_PHASE_DIVIDE, schedule_divide },
    [NPU_STAGE_STORE] = { NPU_PHASE_STORE, schedule_one_cycle },
    [NPU_STAGE_SEGMENT] = { NPU_PHASE_STORE, schedule_segment },
    [NPU_STAGE_RETIRE] = { NPU_PHASE_RETIRE, schedule_retire },
};

NpuPhase npu_get_stage_phase(NpuStage stage)
{
    return stages[stage].phase;
}

void npu_schedule_stage(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuStage stage = job->cursor.stage;

    stages[stage].schedule(ctx);
    if (stage == NPU_STAGE_STORE) {
        job->pass_mode = NPU_PASS_UNDECIDED;
    } else if (job->pass_mode == NPU_PASS_CHECKED &&
               stage >= NPU_STAGE_PARAM_LOAD) {
        npu_datapath_run_step(ctx);
    }
}

/*
 * The RTL's scheduler samples a stop one cycle after it arrives, and then waits
 * indefinitely if an execution unit still has pending work.
 */
bool npu_is_stop_hang_triggered(const NpuJob *job, uint64_t cycle)
{
    const NpuStep *step = &job->step;
    uint64_t sample_cycle = cycle + 1;
    uint64_t elapsed = sample_cycle - step->start;
    NpuCursor next = job->cursor;

    if (job->cursor.stage == NPU_STAGE_SEGMENT) {
        return sample_cycle >= job->transfer.accept_cycle &&
               (job->transfer.remaining ||
                sample_cycle < step->burst.commit_cycle);
    }
    if (job->cursor.stage == NPU_STAGE_FETCH) {
        return job->transfer.remaining && sample_cycle <= step->end;
    }
    if (sample_cycle > step->end) {
        if (job->transfer.remaining || next.stage == NPU_STAGE_CHECK ||
            next.stage == NPU_STAGE_RETIRE) {
            return false;
        }
        npu_cursor_advance(&next, &job->shape);
        return next.stage >= NPU_STAGE_MULTIPLY &&
               next.stage <= NPU_STAGE_GLOBAL_SUM;
    }
    switch (job->cursor.stage) {
    case NPU_STAGE_MULTIPLY:
        return true;
    case NPU_STAGE_DRAIN:
        return elapsed <= NPU_LANES * NPU_LANES;
    case NPU_STAGE_DEPTHWISE:
        return elapsed <= NPU_DEPTHWISE_TAPS + 2 + NPU_LANES;
    case NPU_STAGE_ADD:
        return elapsed >= 2 && sample_cycle + 7 <= step->end;
    case NPU_STAGE_CLAMP:
        return elapsed % 2 == 0 && sample_cycle < step->end;
    case NPU_STAGE_POOL:
    case NPU_STAGE_GLOBAL_SUM:
        return sample_cycle + 2 <= step->end;
    default:
        return false;
    }
}
