/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Dispatches the model's events to the log, trace points and debug features. */
#include "qemu/osdep.h"
#include "hw/core/cpu.h"
#include "qapi/error.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "system/cpus.h"
#include "system/runstate.h"
#include "hw/qemu/npu/state.h"
#include "trace.h"

static const char *const errata_policy_names[ERRATA_POLICY_COUNT] = {
    "warn",
    "off",
    "fatal",
};

void apb4_npu_pause_harts(void)
{
    CPUState *cpu;

    CPU_FOREACH(cpu) {
        if (!cpu_is_stopped(cpu)) {
            cpu_pause(cpu);
        }
    }
}

void apb4_npu_fail_run(void)
{
    qemu_system_shutdown_request_with_code(SHUTDOWN_CAUSE_HOST_ERROR,
                                           EXIT_FAILURE);
    apb4_npu_pause_harts();
}

static void report_erratum(const Apb4Npu *s, const NpuEvent *event)
{
    if (s->errata_policy == ERRATA_WARN) {
        warn_report(TYPE_APB4_NPU ": %s", event->text);
    } else if (s->errata_policy == ERRATA_FATAL) {
        error_report(TYPE_APB4_NPU ": %s (npu-errata=fatal)", event->text);
        apb4_npu_fail_run();
    }
}

static void log_job_event(const Apb4Npu *s, const NpuEvent *event)
{
    NpuView view;

    npu_get_view(s->npu, &view);
    if (event->kind == NPU_EVENT_START) {
        trace_apb4_npu_start(event->cycle, view.job_id, view.job_base,
                             view.job_count);
    } else if (event->kind == NPU_EVENT_END) {
        trace_apb4_npu_end(event->cycle, view.job_id,
                           npu_get_result_name(view.result),
                           view.cost.counters[NPU_ACTIVE_CYCLES]);
    } else {
        const char *name = npu_get_fault_name(view.fault.code);

        trace_apb4_npu_fault(event->cycle, name, event->text);
        qemu_log_mask(LOG_GUEST_ERROR, "%s: %s fault in job 0x%x: %s\n",
                      TYPE_APB4_NPU, name, view.job_id, event->text);
    }
}

static void log_event(const Apb4Npu *s, const NpuEvent *event)
{
    switch (event->kind) {
    case NPU_EVENT_START:
    case NPU_EVENT_FAULT:
    case NPU_EVENT_END:
        log_job_event(s, event);
        break;
    case NPU_EVENT_DESCRIPTOR:
        trace_apb4_npu_descriptor(event->cycle, event->descriptor);
        break;
    case NPU_EVENT_RETIRE:
        trace_apb4_npu_retire(event->cycle, event->descriptor,
                              event->job_cycle);
        break;
    case NPU_EVENT_ERRATUM:
        report_erratum(s, event);
        break;
    case NPU_EVENT_ACCESS_ERROR:
        qemu_log_mask(LOG_GUEST_ERROR, TYPE_APB4_NPU ": %s\n", event->text);
        break;
    case NPU_EVENT_IRQ:
        trace_apb4_npu_irq(event->cycle, event->level);
        break;
    case NPU_EVENT_LIFECYCLE:
        trace_apb4_npu_lifecycle(event->cycle, event->text);
        break;
    default:
        break;
    }
}

static void dispatch_event(void *opaque, const NpuEvent *event)
{
    Apb4Npu *s = opaque;

    if (event->kind == NPU_EVENT_START) {
        apb4_npu_schedule_injections(s, event->cycle);
    } else if (event->kind == NPU_EVENT_MEMORY_ERROR &&
               event->burst.response == NPU_DECERR) {
        /* Pulse dma-rejected after the call into the model has returned. */
        s->rejection_pending = true;
        s->rejected_address = event->burst.address;
        s->rejected_write = event->burst.write;
    }
    log_event(s, event);
    apb4_npu_timeline_handle_event(s, event);
    apb4_npu_capture_handle_event(s, event);
    apb4_npu_check_breakpoints(s, event);
}

void apb4_npu_update_observer(Apb4Npu *s)
{
    const NpuObserver observer = {
        .notify = dispatch_event,
        .opaque = s,
        .phases = s->timeline,
        .bursts = s->timeline && s->timeline_bursts,
        .each_retirement = s->breakpoints.retirements,
    };

    if (s->npu) {
        npu_set_observer(s->npu, &observer);
        apb4_npu_arm_timer(s);
    }
}

static char *get_errata(Object *obj, Error **)
{
    return g_strdup(errata_policy_names[APB4_NPU(obj)->errata_policy]);
}

static void set_errata(Object *obj, const char *name, Error **errp)
{
    for (ErrataPolicy policy = 0; policy < ERRATA_POLICY_COUNT; policy++) {
        if (g_str_equal(name, errata_policy_names[policy])) {
            APB4_NPU(obj)->errata_policy = policy;
            return;
        }
    }
    error_setg(errp, "expected off, warn or fatal, got '%s'", name);
}

void apb4_npu_events_class_init(ObjectClass *oc)
{
    object_class_property_add_str(oc, "errata", get_errata, set_errata);
}
