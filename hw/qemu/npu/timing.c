/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The properties that set memory timing. In increasing precedence: the
 * profile, a target's own parameters, and the rules of "timing" in order.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "hw/qemu/npu/parse.h"
#include "hw/qemu/npu/state.h"

static const struct {
    const char *name;
    uint32_t min, max;
    const char *help;
} parameters[TARGET_PARAMETER_COUNT] = {
    { "r-first", 1, NPU_MAX_LATENCY,
      "HP cycles from a read address to its first beat" },
    { "r-gap", 0, NPU_MAX_LATENCY, "Idle HP cycles between read beats" },
    { "w-gap", 0, NPU_MAX_LATENCY, "Idle HP cycles between write beats" },
    { "b-delay", 1, NPU_MAX_LATENCY,
      "HP cycles from the last write beat to its response" },
    { "guard-timeout", 0, INT32_MAX,
      "HP cycles until a stalled access gets SLVERR; 0 for never" },
};

static NpuTiming make_timing(const uint32_t values[])
{
    return (NpuTiming){
        .r_first = values[TARGET_R_FIRST],
        .r_gap = values[TARGET_R_GAP],
        .w_gap = values[TARGET_W_GAP],
        .b_delay = values[TARGET_B_DELAY],
    };
}

static void get_target_parameters(const TimingSettings *t, NpuTarget target,
                                  uint32_t values[TARGET_PARAMETER_COUNT])
{
    NpuTiming profile = npu_get_profile_timing(t->profile, target);
    const uint32_t defaults[TARGET_PARAMETER_COUNT] = {
        profile.r_first,
        profile.r_gap,
        profile.w_gap,
        profile.b_delay,
        npu_get_target_info(target)->guard_timeout,
    };

    for (TargetParameter p = 0; p < TARGET_PARAMETER_COUNT; p++) {
        uint32_t override = t->targets[target][p];

        values[p] = override == APB4_NPU_FROM_PROFILE ? defaults[p] : override;
    }
}

static void apply_rule(const TimingRule *rule, uint32_t address,
                       NpuWindow *window)
{
    if (rule->target != NPU_TARGET_NONE) {
        if (rule->target == window->target) {
            window->timing = rule->timing;
        }
    } else if (address < rule->address) {
        window->length = MIN(window->length, rule->address - address);
    } else if (address - rule->address < rule->length) {
        window->length =
            MIN(window->length, rule->length - (address - rule->address));
        window->timing = rule->timing;
    }
}

void apb4_npu_set_window_timing(const TimingSettings *t, uint32_t address,
                                NpuWindow *window)
{
    if (window->target == NPU_TARGET_NONE) {
        window->timing = npu_get_profile_timing(t->profile, NPU_TARGET_NONE);
    } else {
        uint32_t values[TARGET_PARAMETER_COUNT];

        get_target_parameters(t, window->target, values);
        window->timing = make_timing(values);
        window->guard_timeout = values[TARGET_GUARD_TIMEOUT];
    }
    for (uint32_t i = 0; i < t->rule_count; i++) {
        apply_rule(&t->rules[i], address, window);
    }
}

void apb4_npu_timing_init(TimingSettings *t)
{
    t->profile = NPU_PROFILE_SOC;
    for (NpuTarget target = 0; target < NPU_TARGET_COUNT; target++) {
        for (TargetParameter p = 0; p < TARGET_PARAMETER_COUNT; p++) {
            t->targets[target][p] = APB4_NPU_FROM_PROFILE;
        }
    }
}

static bool is_in_range(TargetParameter p, uint32_t value)
{
    return value >= parameters[p].min && value <= parameters[p].max;
}

bool apb4_npu_timing_is_valid(const TimingSettings *t)
{
    bool valid =
        t->profile < NPU_PROFILE_COUNT && t->rule_count <= ARRAY_SIZE(t->rules);

    for (NpuTarget target = 0; valid && target < NPU_TARGET_COUNT; target++) {
        uint32_t values[TARGET_PARAMETER_COUNT];

        get_target_parameters(t, target, values);
        for (TargetParameter p = 0; p < TARGET_PARAMETER_COUNT; p++) {
            valid &= is_in_range(p, values[p]);
        }
    }
    for (uint32_t i = 0; valid && i < t->rule_count; i++) {
        const TimingRule *rule = &t->rules[i];

        valid = rule->target <= NPU_TARGET_NONE &&
                rule->length <= NPU_ADDRESS_SPACE - rule->address &&
                npu_timing_is_valid(&rule->timing);
    }
    return valid;
}

static void apply_settings(Apb4Npu *s, const TimingSettings *settings)
{
    apb4_npu_sync_model(s);
    s->timing = *settings;
    if (s->npu) {
        apb4_npu_capture_mark_unreplayable(s, "the memory timing changed");
        npu_invalidate_memory_map(s->npu);
    }
    apb4_npu_update_state(s);
}

static char *get_profile(Object *obj, Error **)
{
    return g_strdup(npu_get_profile_name(APB4_NPU(obj)->timing.profile));
}

static void set_profile(Object *obj, const char *name, Error **errp)
{
    TimingSettings settings = APB4_NPU(obj)->timing;
    NpuProfile profile;

    if (!npu_profile_parse(name, &profile)) {
        error_setg(errp, "expected soc, ideal, sram or sdram, got '%s'", name);
        return;
    }
    settings.profile = profile;
    apply_settings(APB4_NPU(obj), &settings);
}

[[nodiscard]]
static bool parse_rule(const char *item, void *opaque, Error **errp)
{
    TimingSettings *t = opaque;
    g_auto(GStrv) fields = g_strsplit(item, ":", -1);
    TimingRule rule = { .target = NPU_TARGET_NONE };
    uint32_t values[TARGET_GUARD_TIMEOUT];

    if (g_strv_length(fields) != 1 + ARRAY_SIZE(values)) {
        error_setg(errp, "expected TARGET or ADDRESS+LENGTH, then "
                         ":R_FIRST:R_GAP:W_GAP:B_DELAY");
        return false;
    }
    if (g_ascii_isdigit(*item)
            ? !npu_parse_range(fields[0], &rule.address, &rule.length, errp)
            : !npu_parse_target(fields[0], &rule.target, errp)) {
        return false;
    }
    for (TargetParameter p = 0; p < ARRAY_SIZE(values); p++) {
        uint64_t value;

        if (!npu_parse_number(fields[1 + p], parameters[p].name,
                              parameters[p].min, parameters[p].max, &value,
                              errp)) {
            return false;
        }
        values[p] = value;
    }
    if (t->rule_count == ARRAY_SIZE(t->rules)) {
        error_setg(errp, "timing rule list is full (%zu entries)",
                   ARRAY_SIZE(t->rules));
        return false;
    }
    rule.timing = make_timing(values);
    t->rules[t->rule_count++] = rule;
    return true;
}

static char *get_rules(Object *obj, Error **)
{
    const TimingSettings *t = &APB4_NPU(obj)->timing;
    GString *list = g_string_new(nullptr);

    for (const TimingRule *r = t->rules; r < t->rules + t->rule_count; r++) {
        npu_begin_list_item(list);
        if (r->target == NPU_TARGET_NONE) {
            g_string_append_printf(list, "0x%x+%" PRIu64, r->address,
                                   r->length);
        } else {
            g_string_append(list, npu_get_target_info(r->target)->name);
        }
        g_string_append_printf(list, ":%u:%u:%u:%u", r->timing.r_first,
                               r->timing.r_gap, r->timing.w_gap,
                               r->timing.b_delay);
    }
    return g_string_free(list, false);
}

static void set_rules(Object *obj, const char *list, Error **errp)
{
    TimingSettings settings = APB4_NPU(obj)->timing;

    settings.rule_count = 0;
    if (npu_parse_list(list, parse_rule, &settings, errp)) {
        apply_settings(APB4_NPU(obj), &settings);
    }
}

/* `opaque` is NpuTarget * TARGET_PARAMETER_COUNT + TargetParameter. */
static void get_parameter(Object *obj, Visitor *v, const char *name,
                          void *opaque, Error **errp)
{
    unsigned index = GPOINTER_TO_UINT(opaque);
    uint32_t values[TARGET_PARAMETER_COUNT];

    get_target_parameters(&APB4_NPU(obj)->timing,
                          index / TARGET_PARAMETER_COUNT, values);
    visit_type_uint32(v, name, &values[index % TARGET_PARAMETER_COUNT], errp);
}

static void set_parameter(Object *obj, Visitor *v, const char *name,
                          void *opaque, Error **errp)
{
    TimingSettings settings = APB4_NPU(obj)->timing;
    unsigned index = GPOINTER_TO_UINT(opaque);
    TargetParameter p = index % TARGET_PARAMETER_COUNT;
    uint32_t value;

    if (!visit_type_uint32(v, name, &value, errp)) {
        return;
    }
    if (!is_in_range(p, value)) {
        error_setg(errp, "%s must be from %u to %u, got %u", name,
                   parameters[p].min, parameters[p].max, value);
        return;
    }
    settings.targets[index / TARGET_PARAMETER_COUNT][p] = value;
    apply_settings(APB4_NPU(obj), &settings);
}

void apb4_npu_timing_class_init(ObjectClass *oc)
{
    object_class_property_add_str(oc, "memory", get_profile, set_profile);
    object_class_property_add_str(oc, "timing", get_rules, set_rules);

    for (unsigned i = 0; i < NPU_TARGET_COUNT * TARGET_PARAMETER_COUNT; i++) {
        TargetParameter p = i % TARGET_PARAMETER_COUNT;
        g_autofree char *name =
            g_strconcat(npu_get_target_info(i / TARGET_PARAMETER_COUNT)->name,
                        "-", parameters[p].name, nullptr);

        object_class_property_add(oc, name, "uint32", get_parameter,
                                  set_parameter, nullptr, GUINT_TO_POINTER(i));
        object_class_property_set_description(oc, name, parameters[p].help);
    }
}
