/* SPDX-License-Identifier: MIT */
/* Delivery of a job's events to the observer. */
#include "hw/npu/schedule/job.h"

void npu_emit_job_event(const NpuExecContext *ctx, uint64_t job_cycle,
                        NpuEvent *event)
{
    if (ctx->observer) {
        event->cycle = ctx->origin + job_cycle;
        event->job_cycle = job_cycle;
        event->descriptor = ctx->job->index;
        ctx->observer->notify(ctx->observer->opaque, event);
    }
}

void npu_emit_simple_event(const NpuExecContext *ctx, uint64_t job_cycle,
                           NpuEventKind kind)
{
    if (ctx->observer) {
        npu_emit_job_event(ctx, job_cycle, &(NpuEvent){ .kind = kind });
    }
}

void npu_emit_phase_event(NpuExecContext *ctx, uint64_t last)
{
    NpuJob *job = ctx->job;
    uint64_t first = job->reported_cycle + 1;

    if (job->state != NPU_JOB_RUNNING || last < first) {
        return;
    }
    job->reported_cycle = last;
    if (ctx->observer && ctx->observer->phases) {
        npu_emit_job_event(ctx, first,
                           &(NpuEvent){ .kind = NPU_EVENT_PHASE,
                                        .cycles = last + 1 - first,
                                        .phase = job->phase });
    }
}

void npu_emit_burst_events(const NpuExecContext *ctx)
{
    const NpuBurst *burst = &ctx->job->step.burst;
    NpuOperand operand = ctx->job->transfer.operand;
    NpuEvent event = {
        .cycles = burst->finish_cycle + 1 - burst->issue_cycle,
        .burst = { .address = burst->address,
                   .bytes = burst->bytes,
                   .beats = burst->beats,
                   .write = operand == NPU_OPERAND_OUTPUT,
                   .operand = operand,
                   .response = burst->response },
    };

    if (ctx->observer->bursts) {
        event.kind = NPU_EVENT_BURST;
        npu_emit_job_event(ctx, burst->issue_cycle, &event);
    }
    if (burst->cause == NPU_BURST_MEMORY_ERROR) {
        event.kind = NPU_EVENT_MEMORY_ERROR;
        npu_emit_job_event(ctx, burst->issue_cycle, &event);
    }
}

void npu_emit_errata_events(NpuExecContext *ctx, uint32_t errata)
{
    NpuJob *job = ctx->job;

    job->errata |= errata;
    if (!ctx->observer || !(errata & ~*ctx->errata_reported)) {
        return;
    }
    for (NpuErratum erratum = 0; erratum < NPU_ERRATA_END; erratum++) {
        if (errata & ~*ctx->errata_reported & NPU_ERRATUM_BIT(erratum)) {
            g_autofree char *text = g_strdup_printf(
                "%s: descriptor %u would misbehave on the reference RTL: %s",
                npu_get_erratum_id(erratum), job->index,
                npu_get_erratum_effect(erratum));

            *ctx->errata_reported |= NPU_ERRATUM_BIT(erratum);
            npu_emit_job_event(ctx, job->clock + 1,
                               &(NpuEvent){ .kind = NPU_EVENT_ERRATUM,
                                            .erratum = erratum,
                                            .text = text });
        }
    }
}
