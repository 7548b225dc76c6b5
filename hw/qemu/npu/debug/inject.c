/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The "inject" property: faults and lifecycle inputs, at once or in a given
 * cycle of a job. Each item is EVENT[@[JOB:]CYCLE]; see docs/device.md.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/qemu/npu/parse.h"
#include "hw/qemu/npu/state.h"
#include "hw/qemu/npu/trace.h"

static const char *get_action_name(InjectionAction action)
{
    static const char *const names[ACTION_INPUT] = {
        "abort", "soft-reset", "protocol-error", "local-state-error", "stall",
    };

    return action < ACTION_INPUT ? names[action]
                                 : npu_get_input_name(action - ACTION_INPUT);
}

/*
 * Return the absolute cycle of `injection` in the job started in `start_cycle`.
 * ABORT is a register write, which has the same latency to the core as START.
 * The other actions add that latency here.
 */
static uint64_t get_absolute_cycle(const Injection *injection,
                                   uint64_t start_cycle)
{
    return start_cycle + injection->cycle +
           (injection->action == ACTION_ABORT ? 0 : NPU_COMMAND_CYCLES);
}

static void set_injected_input(Apb4Npu *s, NpuInput input, bool level)
{
    s->injected_inputs = deposit32(s->injected_inputs, input, 1, level);
    apb4_npu_update_input(s, input);
}

static void write_control(Apb4Npu *s, uint32_t command)
{
    /* The model reports an access error as an event, which is logged. */
    (void)npu_write(s->npu, NPU_REG_CONTROL, command, NPU_FULL_STROBE);
}

static void stall_target(Apb4Npu *s, NpuTarget target, uint64_t cycles)
{
    s->injections.stalled_until[target] =
        cycles != NPU_NEVER ? npu_get_cycle(s->npu) + cycles : NPU_NEVER;
    apb4_npu_capture_mark_unreplayable(s, "a target was stalled");
    npu_inject_stall(s->npu, target, cycles);
}

/* Return true if `injection` stays queued, as the falling edge of its pulse. */
static bool apply_injection(Apb4Npu *s, Injection *injection)
{
    trace_apb4_npu_inject(npu_get_cycle(s->npu),
                          get_action_name(injection->action));
    switch (injection->action) {
    case ACTION_ABORT:
        write_control(s, NPU_CONTROL_ABORT);
        return false;
    case ACTION_SOFT_RESET:
        write_control(s, NPU_CONTROL_SOFT_RESET);
        return false;
    case ACTION_PROTOCOL_ERROR:
        npu_inject_protocol_error(s->npu);
        return false;
    case ACTION_LOCAL_STATE_ERROR:
        npu_inject_local_state_error(s->npu);
        return false;
    case ACTION_STALL:
        stall_target(s, injection->subject, injection->duration);
        return false;
    default:
        set_injected_input(s, injection->action - ACTION_INPUT,
                           injection->subject);
        if (injection->duration == NPU_NEVER) {
            return false;
        }
        injection->subject = false;
        injection->cycle = npu_get_cycle(s->npu) + injection->duration;
        injection->duration = NPU_NEVER;
        return true;
    }
}

void apb4_npu_apply_due_injections(Apb4Npu *s)
{
    InjectionState *injections = &s->injections;

    for (uint32_t i = 0; i < injections->count;) {
        Injection *injection = &injections->queue[i];

        if (injection->job || injection->cycle > npu_get_cycle(s->npu)) {
            i++;
        } else if (!apply_injection(s, injection)) {
            injections->count--;
            memmove(injection, injection + 1,
                    (injections->count - i) * sizeof(*injection));
        }
    }
}

uint64_t apb4_npu_get_next_injection_cycle(const Apb4Npu *s)
{
    uint64_t next = NPU_NEVER;

    for (uint32_t i = 0; i < s->injections.count; i++) {
        if (!s->injections.queue[i].job) {
            next = MIN(next, s->injections.queue[i].cycle);
        }
    }
    return next;
}

void apb4_npu_schedule_injections(Apb4Npu *s, uint64_t start_cycle)
{
    s->started_job_count++;
    for (uint32_t i = 0; i < s->injections.count; i++) {
        Injection *injection = &s->injections.queue[i];

        if (injection->job == s->started_job_count) {
            injection->cycle = get_absolute_cycle(injection, start_cycle);
            injection->job = 0;
        }
    }
}

bool apb4_npu_injection_state_is_valid(const InjectionState *injections)
{
    bool valid = injections->count <= APB4_NPU_MAX_INJECTIONS;

    for (uint32_t i = 0; valid && i < injections->count; i++) {
        const Injection *injection = &injections->queue[i];

        valid = injection->action < ACTION_COUNT &&
                injection->subject < NPU_TARGET_COUNT &&
                (injection->duration == NPU_NEVER ||
                 injection->duration <= APB4_NPU_MAX_CYCLES);
    }
    return valid;
}

/* Parse a cycle count, "on" (NPU_NEVER) or "off" (0). */
[[nodiscard]]
static bool parse_duration(const char *text, uint64_t *cycles, Error **errp)
{
    if (g_str_equal(text, "on") || g_str_equal(text, "off")) {
        *cycles = g_str_equal(text, "off") ? 0 : NPU_NEVER;
        return true;
    }
    return npu_parse_number(text, "the duration, unless on or off,", 1,
                            APB4_NPU_MAX_CYCLES, cycles, errp);
}

[[nodiscard]]
static bool parse_stall(char **fields, Injection *injection, Error **errp)
{
    injection->duration = NPU_NEVER;
    return npu_parse_target(fields[0] ?: "", &injection->subject, errp) &&
           (!fields[1] ||
            parse_duration(fields[1], &injection->duration, errp));
}

[[nodiscard]]
static bool parse_input(const char *duration, Injection *injection,
                        Error **errp)
{
    injection->subject = true;
    if (duration && !parse_duration(duration, &injection->duration, errp)) {
        return false;
    }
    if (duration && !injection->duration) {
        injection->subject = false;
        injection->duration = NPU_NEVER;
    }
    return true;
}

[[nodiscard]]
static bool parse_action(const char *name, InjectionAction *action,
                         Error **errp)
{
    g_autoptr(GString) valid_names = g_string_new(nullptr);

    for (*action = 0; *action < ACTION_COUNT; ++*action) {
        if (!g_strcmp0(name, get_action_name(*action))) {
            return true;
        }
        g_string_append_printf(valid_names, "%s%s",
                               valid_names->len ? ", " : "",
                               get_action_name(*action));
    }
    error_setg(errp, "the event must be one of %s; got '%s'", valid_names->str,
               name ?: "");
    return false;
}

[[nodiscard]]
static bool parse_event(const char *text, Injection *injection, Error **errp)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", 3);

    if (!parse_action(fields[0], &injection->action, errp)) {
        return false;
    }
    if (injection->action == ACTION_STALL) {
        return parse_stall(fields + 1, injection, errp);
    }
    if (fields[1] && (injection->action < ACTION_INPUT || fields[2])) {
        error_setg(errp, "too many arguments for %s: the limit is %d",
                   fields[0], injection->action < ACTION_INPUT ? 0 : 1);
        return false;
    }
    return injection->action < ACTION_INPUT ||
           parse_input(fields[1], injection, errp);
}

[[nodiscard]]
static bool parse_time(const Apb4Npu *s, const char *text, Injection *injection,
                       Error **errp)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", 2);
    bool has_job_number = fields[0] && fields[1];
    NpuView view = {};

    if (s->npu) {
        npu_get_view(s->npu, &view);
    }
    injection->job = s->started_job_count + !view.active;
    if (has_job_number &&
        !npu_parse_number(fields[0], "the job", injection->job,
                          APB4_NPU_MAX_CYCLES, &injection->job, errp)) {
        return false;
    }
    if (!npu_parse_number(fields[has_job_number] ?: "", "the cycle", 0,
                          APB4_NPU_MAX_CYCLES, &injection->cycle, errp)) {
        return false;
    }
    if (injection->job == s->started_job_count) {
        injection->cycle = get_absolute_cycle(injection, view.start_cycle);
        injection->job = 0;
    }
    return true;
}

typedef struct ParseContext {
    const Apb4Npu *device;
    InjectionState injections;
} ParseContext;

[[nodiscard]]
static bool parse_injection(const char *item, void *opaque, Error **errp)
{
    ParseContext *context = opaque;
    InjectionState *injections = &context->injections;
    g_auto(GStrv) parts = g_strsplit(item, "@", 2);
    Injection injection = {};

    if (!parse_event(parts[0], &injection, errp) ||
        (parts[1] &&
         !parse_time(context->device, parts[1], &injection, errp))) {
        return false;
    }
    if (injections->count == APB4_NPU_MAX_INJECTIONS) {
        error_setg(errp, "injection queue is full (%d entries)",
                   APB4_NPU_MAX_INJECTIONS);
        return false;
    }
    injections->queue[injections->count++] = injection;
    return true;
}

bool apb4_npu_queue_injections(Apb4Npu *s, const char *list, Error **errp)
{
    ParseContext context = { .device = s };
    bool ok;

    apb4_npu_sync_model(s);
    context.injections = s->injections;
    ok = npu_parse_list(list, parse_injection, &context, errp);
    if (ok && s->npu) {
        s->injections = context.injections;
        apb4_npu_apply_due_injections(s);
    } else if (ok) {
        g_free(s->deferred_injections);
        s->deferred_injections = g_strdup(list);
    }
    apb4_npu_update_state(s);
    return ok;
}

static void print_duration(GString *list, uint64_t cycles)
{
    if (cycles == NPU_NEVER || !cycles) {
        g_string_append(list, cycles ? ":on" : ":off");
    } else {
        g_string_append_printf(list, ":%" PRIu64, cycles);
    }
}

static void print_injection(const Apb4Npu *s, const Injection *injection,
                            GString *list)
{
    npu_begin_list_item(list);
    g_string_append(list, get_action_name(injection->action));
    if (injection->action == ACTION_STALL) {
        g_string_append_printf(list, ":%s",
                               npu_get_target_info(injection->subject)->name);
        print_duration(list, injection->duration);
    } else if (injection->action >= ACTION_INPUT && injection->duration) {
        print_duration(list, injection->subject ? injection->duration : 0);
    }
    if (injection->job) {
        g_string_append_printf(list, "@%" PRIu64 ":%" PRIu64, injection->job,
                               injection->cycle);
    } else {
        g_string_append_printf(list, " in %" PRIu64 " cycles",
                               injection->cycle - npu_get_cycle(s->npu));
    }
}

/* Return the list of pending injections. */
static char *get_inject(Object *obj, Error **)
{
    Apb4Npu *s = APB4_NPU(obj);
    GString *list = g_string_new(s->deferred_injections);

    for (uint32_t i = 0; i < s->injections.count; i++) {
        print_injection(s, &s->injections.queue[i], list);
    }
    return g_string_free(list, false);
}

static void set_inject(Object *obj, const char *list, Error **errp)
{
    /* `errp` reports a failure. */
    (void)apb4_npu_queue_injections(APB4_NPU(obj), list, errp);
}

void apb4_npu_inject_class_init(ObjectClass *oc)
{
    object_class_property_add_str(oc, "inject", get_inject, set_inject);
}
