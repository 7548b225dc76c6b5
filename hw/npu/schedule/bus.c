/* SPDX-License-Identifier: MIT */
/* Bus accesses of a burst: memory windows and injected errors. */
#include "hw/npu/schedule/job.h"

const NpuMapping *npu_bus_resolve_mapping(NpuExecContext *ctx,
                                          NpuOperand operand, uint32_t address)
{
    NpuMapping *mapping = &ctx->mappings[operand];
    NpuWindow *window = &mapping->window;

    *mapping = (NpuMapping){ .base = address };
    ctx->memory->resolve(ctx->memory->opaque, address,
                         operand == NPU_OPERAND_OUTPUT, window);
    window->length = MAX(window->length, 1);
    if (!npu_timing_is_valid(&window->timing)) {
        window->timing =
            npu_get_profile_timing(NPU_PROFILE_IDEAL, NPU_TARGET_NONE);
    }
    if (!window->host && window->response == NPU_OKAY) {
        window->response = NPU_DECERR;
    }
    return mapping;
}

void npu_bus_invalidate_mappings(NpuExecContext *ctx)
{
    for (NpuOperand operand = 0; operand < NPU_OPERAND_COUNT; operand++) {
        ctx->mappings[operand].window.length = 0;
    }
}

static uint64_t get_remaining_bytes(const NpuMapping *mapping, uint32_t address)
{
    return mapping->window.length - (address - mapping->base);
}

uint8_t *npu_bus_get_host_pointer(NpuExecContext *ctx, NpuOperand operand,
                                  NpuSpan span)
{
    const NpuMapping *mapping = npu_bus_get_mapping(ctx, operand, span.base);

    return mapping->window.host &&
                   span.length <= get_remaining_bytes(mapping, span.base)
               ? mapping->window.host + (span.base - mapping->base)
               : nullptr;
}

static bool is_in_error_range(const NpuBusError *error, NpuOperand operand,
                              NpuSpan span)
{
    return error->write == (operand == NPU_OPERAND_OUTPUT) &&
           npu_spans_overlap((NpuSpan){ error->address, error->length }, span);
}

static bool is_isolated(const NpuBus *bus, NpuTarget target)
{
    return target < NPU_TARGET_COUNT && bus->isolated & 1u << target;
}

bool npu_bus_is_fault_free(const NpuExecContext *ctx, NpuOperand operand,
                           NpuSpan span)
{
    const NpuBus *bus = ctx->bus;
    NpuTarget target = ctx->mappings[operand].window.target;

    for (uint32_t i = 0; i < bus->error_count; i++) {
        if (is_in_error_range(&bus->errors[i], operand, span)) {
            return false;
        }
    }
    return !bus->wrong_id_armed && !is_isolated(bus, target) &&
           (target >= NPU_TARGET_COUNT ||
            bus->stalled_until[target] <= ctx->origin + ctx->job->clock);
}

/* Mark `burst` as failed at `offset`. The lowest offset has priority. */
static void fail_burst(NpuBurst *burst, uint32_t offset, NpuBurstCause cause,
                       NpuResponse response)
{
    if (burst->cause == NPU_BURST_OK || offset < burst->error_offset) {
        burst->cause = cause;
        burst->response = response;
        burst->error_offset = offset;
    }
}

void npu_bus_probe_burst(NpuExecContext *ctx, NpuOperand operand,
                         NpuBurst *burst)
{
    NpuBus *bus = ctx->bus;
    NpuSpan span = { burst->address, burst->bytes };

    if (bus->wrong_id_armed) {
        bus->wrong_id_armed = false;
        fail_burst(burst, 0, NPU_BURST_WRONG_ID, NPU_OKAY);
    }
    for (uint32_t i = 0; i < bus->error_count; i++) {
        const NpuBusError *error = &bus->errors[i];

        if (is_in_error_range(error, operand, span)) {
            fail_burst(burst, MAX(error->address, span.base) - span.base,
                       NPU_BURST_INJECTED, error->response);
        }
    }
    for (uint64_t offset = 0; offset < span.length;) {
        const NpuMapping *mapping =
            npu_bus_get_mapping(ctx, operand, span.base + offset);

        if (!mapping->window.host) {
            fail_burst(burst, offset, NPU_BURST_MEMORY_ERROR,
                       mapping->window.response);
        } else if (is_isolated(bus, mapping->window.target)) {
            fail_burst(burst, offset, NPU_BURST_ISOLATED, NPU_SLVERR);
        }
        offset +=
            MIN(span.length, get_remaining_bytes(mapping, span.base + offset));
    }
}

void npu_bus_notify_write(NpuExecContext *ctx, NpuSpan span)
{
    if (ctx->memory->notify_write) {
        ctx->memory->notify_write(ctx->memory->opaque, span.base, span.length);
    }
}

void npu_bus_copy(NpuExecContext *ctx, NpuOperand operand, NpuSpan span,
                  void *buffer)
{
    uint8_t *local = buffer;

    while (span.length) {
        const NpuMapping *mapping =
            npu_bus_get_mapping(ctx, operand, span.base);
        NpuSpan chunk = {
            span.base, MIN(span.length, get_remaining_bytes(mapping, span.base))
        };
        uint8_t *host = npu_bus_get_host_pointer(ctx, operand, chunk);

        /* The map may have changed since the burst was accepted. */
        if (host && operand == NPU_OPERAND_OUTPUT) {
            memcpy(host, local, chunk.length);
            npu_bus_notify_write(ctx, chunk);
        } else if (host) {
            memcpy(local, host, chunk.length);
        }
        local += chunk.length;
        span.base += chunk.length;
        span.length -= chunk.length;
    }
}

static const char *get_failure_reason(NpuExecContext *ctx, uint32_t address)
{
    const char *reason;

    switch (ctx->job->step.burst.cause) {
    case NPU_BURST_INJECTED:
        return "the address is in an injected error range";
    case NPU_BURST_ISOLATED:
        return "the target is isolated after a guard timeout";
    default:
        reason = npu_bus_get_mapping(ctx, ctx->job->transfer.operand, address)
                     ->window.reason;
        return reason ? reason : "the address is not accessible to the NPU";
    }
}

void npu_bus_raise_fault(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    const NpuBurst *burst = &job->step.burst;
    const char *operand = npu_get_operand_name(job->transfer.operand);
    bool write = job->transfer.operand == NPU_OPERAND_OUTPUT;
    const char *access = write ? "write" : "read";
    uint32_t error_address = burst->address + burst->error_offset;
    uint32_t beat = burst->error_offset / NPU_BEAT_BYTES;
    uint32_t info = NPU_INFO_NO_LANE | burst->response |
                    (write ? NPU_INFO_WRITE : NPU_INFO_READ);
    uint32_t address = burst->address + beat * NPU_BEAT_BYTES;
    uint64_t fault_cycle =
        burst->first_beat_cycle + (uint64_t)beat * burst->period + 1;

    /* One response covers a write burst, and the RTL reports its last beat. */
    if (write) {
        address = (burst->address + burst->bytes - 1) & ~(NPU_BEAT_BYTES - 1);
        fault_cycle = burst->finish_cycle + 1;
    }
    if (burst->cause == NPU_BURST_WRONG_ID) {
        npu_job_raise_fault(
            job, fault_cycle, NPU_FAULT_AXI_PROTOCOL, address, info,
            "%s of %s at 0x%08x returned an injected response with a "
            "wrong ID; only a flush or an HP reset ends this job",
            access, operand, error_address);
        return;
    }
    npu_job_raise_fault(
        job, fault_cycle, write ? NPU_FAULT_AXI_WRITE : NPU_FAULT_AXI_READ,
        address, info, "%s of %s at 0x%08x returned %s: %s", access, operand,
        error_address, npu_get_response_name(burst->response),
        get_failure_reason(ctx, error_address));
}
