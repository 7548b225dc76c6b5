/* SPDX-License-Identifier: MIT */
/* Splitting of transfers into bursts, and the timing of each burst. */
#include "hw/npu/schedule/job.h"

constexpr int ADDRESS_DELAY = 2;
constexpr int COLLECT_CYCLES = 5; /* per beat of a store */
/* The gather queue accepts a beat when it holds at most this many bytes. */
constexpr int QUEUE_ACCEPT_THRESHOLD = 8;

static bool is_write(const NpuJob *job)
{
    return job->transfer.operand == NPU_OPERAND_OUTPUT;
}

static void size_read_burst(const NpuTransfer *transfer, NpuBurst *burst)
{
    uint32_t address = transfer->address;
    uint32_t size = NPU_BEAT_BYTES;

    while ((address & (size - 1)) || size > transfer->remaining) {
        size /= 2;
    }
    burst->beats = 1;
    if (size == NPU_BEAT_BYTES) {
        uint32_t page_remainder = NPU_PAGE_BYTES - address % NPU_PAGE_BYTES;

        burst->beats =
            MIN(NPU_BURST_BYTES, MIN(transfer->remaining, page_remainder)) /
            NPU_BEAT_BYTES;
    }
    burst->bytes = burst->beats * size;
}

static void size_write_burst(const NpuTransfer *transfer, NpuBurst *burst)
{
    uint32_t beat_offset = transfer->address % NPU_BEAT_BYTES;
    uint32_t page_remainder =
        NPU_PAGE_BYTES - transfer->address % NPU_PAGE_BYTES;

    burst->bytes = MIN(NPU_BURST_BYTES - beat_offset,
                       MIN(transfer->remaining, page_remainder));
    burst->beats =
        (beat_offset + burst->bytes + NPU_BEAT_BYTES - 1) / NPU_BEAT_BYTES;
}

/*
 * Simulate one cycle of the gather queue, which writes up to the end of a local
 * word.
 */
static void pop_queue(NpuTransfer *run)
{
    uint32_t bytes = MIN(run->queued_bytes, NPU_WORD_BYTES - run->word_offset);

    run->queued_bytes -= bytes;
    run->word_offset = (run->word_offset + bytes) % NPU_WORD_BYTES;
}

/* Pass the burst through the gather queue. Return the step's last cycle. */
static uint64_t receive_queued_beats(NpuJob *job)
{
    const NpuBurst *burst = &job->step.burst;
    NpuTransfer *run = &job->transfer;
    uint32_t beat_bytes = MIN(burst->bytes, NPU_BEAT_BYTES);
    uint64_t cycle = job->step.start - 1;

    for (uint32_t beat = 0; beat < burst->beats; beat++) {
        uint64_t available =
            burst->first_beat_cycle + (uint64_t)beat * burst->period + 1;

        do {
            pop_queue(run);
            cycle++;
        } while (run->queued_bytes >
                 (cycle < available ? 0 : QUEUE_ACCEPT_THRESHOLD));
        cycle = MAX(cycle, available);
        run->queued_bytes += beat_bytes;
        npu_job_feed_watchdog(job, cycle, cycle, 1);
    }
    if (run->remaining) {
        return cycle;
    }
    return cycle + 1 +
           (run->word_offset + run->queued_bytes + NPU_WORD_BYTES - 1) /
               NPU_WORD_BYTES;
}

/*
 * Return the last cycle of a read that bypasses the gather queue. Parameters
 * are stored one word per cycle, so each of their beats takes two cycles.
 */
static uint64_t receive_direct_beats(NpuJob *job)
{
    const NpuBurst *burst = &job->step.burst;
    bool params = job->transfer.operand == NPU_OPERAND_PARAMS;
    uint32_t stride = MAX(burst->period, params ? 2 : 1);
    uint64_t last =
        burst->first_beat_cycle + 1 + (uint64_t)(burst->beats - 1) * stride;

    npu_job_feed_watchdog(job, burst->first_beat_cycle + 1, last, stride);
    return last + (params && !job->transfer.remaining);
}

/* Return the destination of a read, or nullptr if its data are unused. */
static void *get_read_buffer(const NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    switch (job->transfer.operand) {
    case NPU_OPERAND_DESCRIPTOR:
        return job->descriptor_words;
    case NPU_OPERAND_PARAMS:
        return ctx->local->params;
    case NPU_OPERAND_WEIGHTS:
        return job->pass_mode == NPU_PASS_READY ? nullptr : ctx->local->weights;
    default:
        return job->pass_mode == NPU_PASS_READY ? nullptr : ctx->local->input;
    }
}

static void read_bytes(NpuExecContext *ctx)
{
    NpuTransfer *transfer = &ctx->job->transfer;
    const NpuBurst *burst = &ctx->job->step.burst;
    uint8_t *buffer = get_read_buffer(ctx);

    if (!buffer) {
        return;
    }
    npu_bus_copy(ctx, transfer->operand,
                 (NpuSpan){ burst->address, burst->bytes },
                 buffer + transfer->local_offset);
    transfer->local_offset += burst->bytes;
    if (transfer->operand == NPU_OPERAND_WEIGHTS && !transfer->remaining) {
        npu_datapath_check_weights(ctx);
    }
}

/*
 * Schedule the target's response as if the address had been issued in
 * `address_cycle`.
 */
static void schedule_response(NpuExecContext *ctx, uint64_t address_cycle,
                              const NpuTiming *timing)
{
    NpuJob *job = ctx->job;
    NpuBurst *burst = &job->step.burst;
    NpuOperand operand = job->transfer.operand;
    bool write = is_write(job);

    burst->period = 1 + (write ? timing->w_gap : timing->r_gap);
    burst->first_beat_cycle = address_cycle + (write ? 1 : timing->r_first);
    burst->finish_cycle = burst->first_beat_cycle +
                          (uint64_t)(burst->beats - 1) * burst->period +
                          (write ? timing->b_delay : 0);
    if (write) {
        job->step.end = burst->finish_cycle;
        if (!job->transfer.remaining) {
            npu_job_feed_watchdog(job, burst->finish_cycle, burst->finish_cycle,
                                  1);
        }
    } else if (operand == NPU_OPERAND_INPUT0 || operand == NPU_OPERAND_INPUT1) {
        job->step.end = receive_queued_beats(job);
    } else {
        job->step.end = receive_direct_beats(job);
    }
    if (!ctx->memory) {
        return;
    }
    npu_bus_probe_burst(ctx, operand, burst);
    if (job->state != NPU_JOB_RUNNING) {
        return;
    }
    if (burst->cause != NPU_BURST_OK) {
        npu_bus_raise_fault(ctx);
    } else if (!write) {
        read_bytes(ctx);
    }
}

static const NpuWindow *get_burst_window(NpuExecContext *ctx)
{
    return &npu_bus_get_mapping(ctx, ctx->job->transfer.operand,
                                ctx->job->step.burst.address)
                ->window;
}

/*
 * Return the job cycle in which the stall of the target of `window` ends, or 0
 * if the target is not stalled.
 */
static uint64_t get_stall_end(const NpuExecContext *ctx,
                              const NpuWindow *window)
{
    if (!ctx->bus || window->target >= NPU_TARGET_COUNT ||
        ctx->bus->isolated & 1u << window->target) {
        return 0;
    }
    uint64_t until = ctx->bus->stalled_until[window->target];

    return until == NPU_NEVER ? until : until - MIN(until, ctx->origin);
}

void npu_dma_schedule_burst(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuTransfer *transfer = &job->transfer;
    NpuBurst *burst = &job->step.burst;
    bool is_first_burst = transfer->accept_cycle >= job->step.start;
    uint64_t ready =
        is_first_burst ? transfer->accept_cycle : job->step.start - 1;

    burst->address = transfer->address;
    burst->cause = NPU_BURST_OK;
    burst->response = NPU_OKAY;
    if (is_write(job)) {
        uint64_t collected = ready + (is_first_burst ? COLLECT_CYCLES : 2);

        size_write_burst(transfer, burst);
        ready = collected + (burst->beats - 1) * COLLECT_CYCLES;
        burst->commit_cycle = ready;
        npu_job_feed_watchdog(job, collected, ready, COLLECT_CYCLES);
    } else {
        size_read_burst(transfer, burst);
        burst->commit_cycle = transfer->accept_cycle;
    }
    burst->issue_cycle = ready + ADDRESS_DELAY;
    transfer->address += burst->bytes;
    transfer->remaining -= burst->bytes;

    const NpuWindow *window = get_burst_window(ctx);

    if (get_stall_end(ctx, window) > burst->issue_cycle) {
        burst->first_beat_cycle = burst->finish_cycle = NPU_NEVER;
        job->retire_cycle = NPU_NEVER;
    } else {
        schedule_response(ctx, burst->issue_cycle, &window->timing);
    }
}

void npu_dma_start_transfer(NpuExecContext *ctx, const NpuTransfer *transfer)
{
    ctx->job->transfer = *transfer;
    if (transfer->operand != NPU_OPERAND_DESCRIPTOR) {
        npu_job_feed_watchdog(ctx->job, transfer->accept_cycle,
                              transfer->accept_cycle, 1);
    }
    npu_dma_schedule_burst(ctx);
}

uint64_t npu_dma_get_wait_end(NpuExecContext *ctx)
{
    const NpuWindow *window = get_burst_window(ctx);
    uint64_t issue_cycle = ctx->job->step.burst.issue_cycle;
    uint64_t end = get_stall_end(ctx, window);

    if (window->guard_timeout) {
        end = MIN(end, issue_cycle + window->guard_timeout);
    }
    return MAX(end, MAX(issue_cycle, ctx->job->clock + 1));
}

void npu_dma_end_wait(NpuExecContext *ctx)
{
    const NpuWindow *window = get_burst_window(ctx);
    NpuTiming timing = window->timing;

    if (get_stall_end(ctx, window) > ctx->job->clock) {
        /* The guard has timed out, and responds instead of the target. */
        ctx->bus->isolated |= 1u << window->target;
        ctx->yield |= ctx->is_lookahead;
        timing = npu_get_profile_timing(NPU_PROFILE_IDEAL, window->target);
    }
    schedule_response(ctx, ctx->job->clock, &timing);
}

void npu_dma_count_traffic(const NpuJob *job, uint64_t cycle, NpuCost *cost)
{
    const NpuBurst *burst = &job->step.burst;
    bool write = is_write(job);
    uint64_t beats = burst->beats;
    uint64_t bytes = burst->bytes;

    if (cycle < burst->issue_cycle) {
        return;
    }
    if (cycle < burst->first_beat_cycle) {
        beats = bytes = 0;
    } else if (cycle < burst->finish_cycle) {
        beats =
            MIN(beats, (cycle - burst->first_beat_cycle) / burst->period + 1);
        bytes = MIN(bytes,
                    beats * NPU_BEAT_BYTES - burst->address % NPU_BEAT_BYTES);
    }
    /* The cycle of a write's response is neither a beat nor a stall. */
    uint64_t stall_cycles =
        MIN(cycle, burst->finish_cycle - write) - burst->issue_cycle - beats;
    NpuTraffic *traffic = &cost->traffic;

    cost->counters[write ? NPU_DMA_WRITE_BYTES : NPU_DMA_READ_BYTES] += bytes;
    cost->counters[NPU_DMA_STALL_CYCLES] += stall_cycles;
    *(write ? &traffic->write_bursts : &traffic->read_bursts) += 1;
    *(write ? &traffic->write_beats : &traffic->read_beats) += beats;
    traffic->wait_cycles += stall_cycles;
}

/* Store only the bytes of the position, and leave a row gap unchanged. */
static void store_bytes(NpuExecContext *ctx)
{
    const NpuJob *job = ctx->job;
    const NpuDescriptor *d = &job->shape.d;
    const NpuBurst *burst = &job->step.burst;
    uint32_t position = job->cursor.position;
    NpuPoint point = npu_get_output_point(&job->cursor, &job->shape, position);
    uint32_t offset = burst->address - npu_get_output_address(d, point);

    if (offset < d->out_c) {
        npu_bus_copy(
            ctx, NPU_OPERAND_OUTPUT,
            (NpuSpan){ burst->address, MIN(burst->bytes, d->out_c - offset) },
            ctx->local->output + position * d->out_c + offset);
    }
}

void npu_dma_finish_burst(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    npu_dma_count_traffic(job, job->clock, &job->cost);
    if (is_write(job) && ctx->memory && !ctx->is_lookahead &&
        job->step.burst.cause == NPU_BURST_OK) {
        store_bytes(ctx);
    }
    if (ctx->observer) {
        npu_emit_burst_events(ctx);
    }
}
