/* SPDX-License-Identifier: MIT */
/* NPU construction, reset, fault injection and inspection. */
#include "hw/npu/shell/shell.h"

bool npu_set_error(GError **error, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_propagate_error(error, g_error_new_valist(NPU_ERROR, 0, format, args));
    va_end(args);
    return false;
}

Npu *npu_new(const NpuMemory *memory, const char *kernel_set, GError **error)
{
    NpuKernels *kernels = npu_kernels_new(kernel_set);

    if (!kernels) {
        g_autofree char *reason = npu_kernels_format_error(kernel_set);

        npu_set_error(error, "%s", reason);
        return nullptr;
    }
    Npu *npu = g_new0(Npu, 1);

    npu->memory = *memory;
    npu->caches =
        (NpuCaches){ .kernels = kernels, .cost_cache = npu_cost_cache_new() };
    npu->ctx = (NpuExecContext){
        .job = &npu->s.job,
        .local = &npu->s.local,
        .bus = &npu->s.bus,
        .caches = &npu->caches,
        .memory = &npu->memory,
        .errata_reported = &npu->s.errata_reported,
    };
    npu_reset(npu);
    return npu;
}

void npu_free(Npu *npu)
{
    if (npu) {
        npu_kernels_free(npu->caches.kernels);
        g_hash_table_unref(npu->caches.cost_cache);
        g_free(npu->scratch);
        g_free(npu);
    }
}

const char *npu_get_kernel_set_name(const Npu *npu)
{
    return npu_kernels_get_name(npu->caches.kernels);
}

void npu_set_observer(Npu *npu, const NpuObserver *observer)
{
    npu->observer = observer ? *observer : (NpuObserver){};
    npu->ctx.traced = npu->observer.phases || npu->observer.bursts;
    npu->ctx.observer = npu->observer.notify ? &npu->observer : nullptr;
    npu->lookahead.cycle = 0;
}

void npu_emit_shell_event(Npu *npu, NpuEvent *event)
{
    const NpuJob *job = &npu->s.job;

    if (npu->observer.notify) {
        event->cycle = npu->s.now;
        event->job_cycle = job->clock;
        event->descriptor =
            npu->s.shell.launch.active && job->index < job->count
                ? job->index
                : NPU_NO_DESCRIPTOR;
        npu->observer.notify(npu->observer.opaque, event);
    }
}

void npu_emit_lifecycle_event(Npu *npu, const char *text)
{
    npu_emit_shell_event(
        npu, &(NpuEvent){ .kind = NPU_EVENT_LIFECYCLE, .text = text });
}

NpuExecContext *npu_get_exec_context(Npu *npu)
{
    NpuExecContext *ctx = &npu->ctx;

    ctx->origin = npu->s.shell.launch.origin;
    ctx->pausing = npu_get_input(npu, NPU_INPUT_CLOCK_PAUSE);
    npu_bus_invalidate_mappings(ctx);
    return ctx;
}

void npu_invalidate_lookahead(Npu *npu)
{
    NpuJob *job = &npu->s.job;

    npu->lookahead.cycle = 0;
    job->retire_cycle =
        job->clock > job->descriptor_origin || job->step.scheduled ? NPU_NEVER
                                                                   : 0;
}

/* Discard an active job on hard reset, and still emit its NPU_EVENT_END. */
static void discard_job(Npu *npu)
{
    NpuLaunch *launch = &npu->s.shell.launch;

    if (launch->active) {
        npu_job_discard(npu_get_exec_context(npu));
        launch->reset = true;
        launch->active = false;
        npu_emit_shell_event(npu, &(NpuEvent){ .kind = NPU_EVENT_END });
    }
}

void npu_reset(Npu *npu)
{
    NpuState *s = &npu->s;

    discard_job(npu);
    s->shell = (NpuShell){ .irq = s->shell.irq };
    npu_registers_reset(&s->shell.regs);
    for (NpuDeadline deadline = 0; deadline < NPU_DEADLINE_COUNT; deadline++) {
        s->shell.deadlines[deadline] = NPU_NEVER;
    }
    s->job =
        (NpuJob){ .retained.layout = NPU_STAGING_LAYOUT_AT_RESET,
                  .retained_at_start.layout = NPU_STAGING_LAYOUT_AT_RESET };
    memset(s->bus.stalled_until, 0, sizeof(s->bus.stalled_until));
    s->bus.isolated = 0;
    s->bus.wrong_id_armed = false;
    npu_update_shell(npu);
}

void npu_invalidate_memory_map(Npu *npu)
{
    npu->caches.bound = false;
    npu_invalidate_lookahead(npu);
}

bool npu_set_staging_layout(Npu *npu, const NpuStagingLayout *layout)
{
    if (npu_is_busy(npu) || !npu_staging_layout_is_valid(layout)) {
        return false;
    }
    npu->s.job.retained.layout = *layout;
    return true;
}

bool npu_bus_error_is_valid(const NpuBusError *error)
{
    return error->length > 0 &&
           error->length <= NPU_ADDRESS_SPACE - error->address &&
           error->response > NPU_OKAY && error->response <= NPU_DECERR;
}

bool npu_set_bus_errors(Npu *npu, const NpuBusError *errors, size_t count)
{
    if (count > NPU_MAX_BUS_ERRORS) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (!npu_bus_error_is_valid(&errors[i])) {
            return false;
        }
    }
    for (size_t i = 0; i < count; i++) {
        npu->s.bus.errors[i] = errors[i];
    }
    npu->s.bus.error_count = count;
    npu_invalidate_lookahead(npu);
    return true;
}

const NpuBusError *npu_get_bus_errors(const Npu *npu, size_t *count)
{
    *count = npu->s.bus.error_count;
    return npu->s.bus.errors;
}

void npu_inject_protocol_error(Npu *npu)
{
    npu->s.bus.wrong_id_armed = true;
    npu_invalidate_lookahead(npu);
}

void npu_inject_local_state_error(Npu *npu)
{
    npu->s.shell.local_state_armed = true;
    npu_update_shell(npu);
}

void npu_inject_stall(Npu *npu, NpuTarget target, uint64_t cycles)
{
    if (target < NPU_TARGET_COUNT) {
        npu->s.bus.stalled_until[target] = cycles > NPU_LAST_CYCLE - npu->s.now
                                               ? NPU_NEVER
                                               : npu->s.now + cycles;
        npu_invalidate_lookahead(npu);
    }
}

NpuResultCode npu_get_job_result(const NpuState *s)
{
    const NpuJob *job = &s->job;

    if (job->state != NPU_JOB_FINISHED || job->count == 0) {
        return NPU_RESULT_NONE;
    }
    if (job->faulted) {
        return NPU_RESULT_ERROR;
    }
    if (s->shell.launch.reset) {
        return NPU_RESULT_RESET_CANCELLED;
    }
    return job->retired_cost.counters[NPU_RETIRED_DESCRIPTORS] == job->count
               ? NPU_RESULT_DONE
               : NPU_RESULT_ABORTED;
}

void npu_get_view(const Npu *npu, NpuView *view)
{
    const NpuJob *job = &npu->s.job;
    const NpuLaunch *launch = &npu->s.shell.launch;

    *view = (NpuView){
        .active = launch->active,
        .job_base = job->base,
        .job_count = job->count,
        .job_id = launch->id,
        .timeout_cycles = job->timeout,
        .start_cycle = launch->start_cycle,
        .descriptor = job->index,
        .phase = job->phase,
        .result = npu_get_job_result(&npu->s),
        .errata = job->errata,
        .staging_layout = launch->layout,
    };
    if (job->faulted) {
        view->fault = job->fault;
    } else if (view->result == NPU_RESULT_RESET_CANCELLED) {
        view->fault =
            (NpuFault){ NPU_FAULT_RESET_CANCELLED, NPU_NO_DESCRIPTOR, 0, 0,
                        "a reset or a fabric flush cancelled the job" };
    } else if (job->count) {
        view->fault.descriptor = NPU_NO_DESCRIPTOR;
    }
    npu_job_get_cost(job, &view->cost);
    view->cost.counters[NPU_CLOCK_PAUSE_CYCLES] = launch->paused_cycles;
}

NpuTraffic npu_get_traffic(const Npu *npu)
{
    NpuTraffic traffic = npu->s.shell.traffic;

    npu_traffic_add(&traffic, &npu->s.job.retired_cost.traffic);
    npu_traffic_add(&traffic, &npu->s.job.cost.traffic);
    return traffic;
}
