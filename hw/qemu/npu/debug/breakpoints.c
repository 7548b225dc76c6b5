/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Breakpoints that stop the machine on a descriptor's retirement or a fault. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "exec/icount.h"
#include "system/runstate.h"
#include "hw/qemu/npu/debug/commands.h"
#include "hw/qemu/npu/parse.h"

static void stop_machine(Apb4Npu *s, char *reason)
{
    g_free(s->breakpoints.reason);
    s->breakpoints.reason = reason;

    /*
     * Under icount the timer is exact, and virtual time stops with the harts.
     * Any other clock keeps running, so the model must be halted.
     */
    if (!icount_enabled()) {
        s->halted = true;
        npu_yield(s->npu);
    }
    if (runstate_is_running()) {
        qemu_system_vmstop_request_prepare();
        /* Not RUN_STATE_DEBUG: a machine saved in that cannot be loaded. */
        qemu_system_vmstop_request(RUN_STATE_PAUSED);
        apb4_npu_pause_harts();
    }
}

void apb4_npu_check_breakpoints(Apb4Npu *s, const NpuEvent *event)
{
    const Breakpoints *breakpoints = &s->breakpoints;

    if (event->kind == NPU_EVENT_FAULT && breakpoints->on_fault) {
        stop_machine(s, g_strdup_printf("NPU fault: %s", event->text));
    } else if (event->kind == NPU_EVENT_RETIRE && breakpoints->retirements &&
               test_bit(event->descriptor, breakpoints->retirements)) {
        stop_machine(s, g_strdup_printf("NPU descriptor %u retired in cycle "
                                        "%" PRIu64 " of its job",
                                        event->descriptor, event->job_cycle));
    }
}

static void list_breakpoints(const Breakpoints *breakpoints, GString *out)
{
    if (breakpoints->on_fault) {
        g_string_append(out, "Stopping on any fault\n");
    }
    for (unsigned i = 0; breakpoints->retirements && i < NPU_MAX_JOB_COUNT;
         i++) {
        if (test_bit(i, breakpoints->retirements)) {
            g_string_append_printf(out, "Stopping when descriptor %u retires\n",
                                   i);
        }
    }
    if (!breakpoints->on_fault && !breakpoints->retirements) {
        g_string_append(out, "No NPU breakpoints\n");
    }
}

[[nodiscard]]
static bool change_breakpoint(Breakpoints *breakpoints, const char *argument,
                              bool enable, Error **errp)
{
    uint64_t index;

    if (g_str_equal(argument, "fault")) {
        breakpoints->on_fault = enable;
        return true;
    }
    if (!npu_parse_number(argument, "an argument other than 'fault'", 0,
                          NPU_MAX_JOB_COUNT - 1, &index, errp)) {
        return false;
    }
    if (!breakpoints->retirements) {
        breakpoints->retirements = bitmap_new(NPU_MAX_JOB_COUNT);
    }
    (enable ? bitmap_set : bitmap_clear)(breakpoints->retirements, index, 1);
    if (bitmap_empty(breakpoints->retirements, NPU_MAX_JOB_COUNT)) {
        g_clear_pointer(&breakpoints->retirements, g_free);
    }
    return true;
}

static void change_and_list_breakpoints(Apb4Npu *s, const char *argument,
                                        bool enable, GString *out, Error **errp)
{
    if (!argument ||
        change_breakpoint(&s->breakpoints, argument, enable, errp)) {
        apb4_npu_update_observer(s);
        list_breakpoints(&s->breakpoints, out);
    }
}

void apb4_npu_set_breakpoint(Apb4Npu *s, char **args, GString *out,
                             Error **errp)
{
    change_and_list_breakpoints(s, args[0], true, out, errp);
}

void apb4_npu_delete_breakpoint(Apb4Npu *s, char **args, GString *out,
                                Error **errp)
{
    if (!args[0]) {
        s->breakpoints.on_fault = false;
        g_clear_pointer(&s->breakpoints.retirements, g_free);
    }
    change_and_list_breakpoints(s, args[0], false, out, errp);
}

void apb4_npu_show_stop_reason(Apb4Npu *s, char **, GString *out, Error **)
{
    if (s->breakpoints.reason) {
        g_string_append_printf(out, "%s\n", s->breakpoints.reason);
    }
}
