/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Migration of the NPU device. The model saves and validates its own state, and
 * this file adds the adapter's. Files, breakpoints and the errata policy belong
 * to the process and do not migrate. The timer is re-armed from the model.
 */
#include "qemu/osdep.h"
#include "migration/vmstate.h"
#include "qapi/error.h"
#include "qemu/bswap.h"
#include "qemu/crc32c.h"
#include "qemu/error-report.h"
#include "hw/qemu/npu/state.h"

constexpr int64_t MAX_INTERVAL_NS = INT64_MAX / 4 - 1;

/* The stream's fields. They are copied to `parent` only after validation. */
typedef struct SavedState {
    Apb4Npu *parent;
    uint32_t frequency;
    int64_t since_origin_ns; /* includes the offset that accesses added */
    int64_t since_access_ns;
    uint32_t board_inputs, injected_inputs;
    uint64_t jobs; /* Apb4Npu.started_job_count */
    TimingSettings timing;
    InjectionState injections;
    uint32_t model_bytes;
    uint8_t *model; /* points to model_storage */
    uint8_t model_storage[NPU_MAX_STATE_BYTES];
    uint32_t checksum;
} SavedState;

#define UPDATE_CRC(crc, ...)                         \
    do {                                             \
        const uint64_t values[] = { __VA_ARGS__ };   \
        update_crc(crc, values, ARRAY_SIZE(values)); \
    } while (0)

static void update_crc(uint32_t *crc, const uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint64_t le_value = cpu_to_le64(values[i]);

        *crc = crc32c(*crc, (const uint8_t *)&le_value, sizeof(le_value));
    }
}

/* QEMU's streams have no checksum, and most corrupt values are in range. */
static uint32_t compute_checksum(const SavedState *state)
{
    const TimingSettings *t = &state->timing;
    const InjectionState *injections = &state->injections;
    uint32_t crc = crc32c(UINT32_MAX, state->model, state->model_bytes);

    UPDATE_CRC(&crc, state->frequency, state->since_origin_ns,
               state->since_access_ns, state->board_inputs,
               state->injected_inputs, state->jobs, t->profile);
    for (NpuTarget target = 0; target < NPU_TARGET_COUNT; target++) {
        UPDATE_CRC(&crc, injections->stalled_until[target]);
        for (TargetParameter p = 0; p < TARGET_PARAMETER_COUNT; p++) {
            UPDATE_CRC(&crc, t->targets[target][p]);
        }
    }
    for (const TimingRule *r = t->rules; r < t->rules + t->rule_count; r++) {
        UPDATE_CRC(&crc, r->target, r->address, r->length, r->timing.r_first,
                   r->timing.r_gap, r->timing.w_gap, r->timing.b_delay);
    }
    for (const Injection *i = injections->queue;
         i < injections->queue + injections->count; i++) {
        UPDATE_CRC(&crc, i->action, i->subject, i->duration, i->job, i->cycle);
    }
    return crc;
}

static int saved_state_pre_save(void *opaque)
{
    SavedState *state = opaque;
    Apb4Npu *s = state->parent;
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    g_autoptr(GBytes) model = npu_save_state(s->npu);

    state->model = state->model_storage;
    state->frequency = s->frequency;
    state->since_origin_ns = now - s->origin_ns;
    state->since_access_ns = now - s->last_access_ns;
    state->board_inputs = s->board_inputs;
    state->injected_inputs = s->injected_inputs;
    state->jobs = s->started_job_count;
    state->timing = s->timing;
    state->injections = s->injections;
    state->model_bytes = g_bytes_get_size(model);
    assert(state->model_bytes <= sizeof(state->model_storage));
    memcpy(state->model, g_bytes_get_data(model, nullptr), state->model_bytes);
    state->checksum = compute_checksum(state);
    return 0;
}

static bool is_valid_interval(int64_t ns)
{
    return ns >= 0 && ns <= MAX_INTERVAL_NS;
}

[[nodiscard]]
static bool validate_saved_state(const SavedState *state, Error **errp)
{
    uint32_t expected_checksum = compute_checksum(state);
    uint32_t inputs = state->board_inputs | state->injected_inputs;

    if (state->checksum != expected_checksum) {
        error_setg(errp, "checksum mismatch: expected 0x%08x, got 0x%08x",
                   expected_checksum, state->checksum);
        return false;
    }
    if (state->frequency != state->parent->frequency) {
        error_setg(errp, "%s mismatch: expected %u, got %u",
                   APB4_NPU_CLOCK_FREQUENCY, state->parent->frequency,
                   state->frequency);
        return false;
    }
    if (!is_valid_interval(state->since_origin_ns) ||
        !is_valid_interval(state->since_access_ns)) {
        error_setg(errp,
                   "since_origin_ns (%" PRId64 ") and since_access_ns (%" PRId64
                   ") must be from 0 to %" PRId64,
                   state->since_origin_ns, state->since_access_ns,
                   MAX_INTERVAL_NS);
        return false;
    }
    if (inputs >> NPU_INPUT_COUNT) {
        error_setg(errp, "input levels 0x%x do not fit in %d bits", inputs,
                   NPU_INPUT_COUNT);
        return false;
    }
    if (!apb4_npu_timing_is_valid(&state->timing)) {
        error_setg(errp, "a memory timing setting is out of range");
        return false;
    }
    if (!apb4_npu_injection_state_is_valid(&state->injections)) {
        error_setg(errp, "a pending injection is out of range");
        return false;
    }
    return true;
}

static int report_load_error(Error *err)
{
    error_reportf_err(err, TYPE_APB4_NPU ": cannot load the saved state: ");
    return -EINVAL;
}

static int saved_state_pre_load(void *opaque)
{
    SavedState *state = opaque;

    state->model = state->model_storage;
    return 0;
}

static int saved_state_post_load(void *opaque, int)
{
    const SavedState *state = opaque;
    Apb4Npu *s = state->parent;
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    g_autoptr(GError) model_error = nullptr;
    Error *err = nullptr;

    if (!validate_saved_state(state, &err)) {
        return report_load_error(err);
    }
    if (!npu_load_state(s->npu, state->model, state->model_bytes,
                        &model_error)) {
        error_setg(&err, "%s", model_error->message);
        return report_load_error(err);
    }
    s->origin_ns = now - state->since_origin_ns;
    s->last_access_ns = now - state->since_access_ns;
    s->board_inputs = state->board_inputs;
    s->injected_inputs = state->injected_inputs;
    s->started_job_count = state->jobs;
    s->timing = state->timing;
    s->injections = state->injections;

    /* Do not drive the outputs: each receiver migrates its own level. */
    s->output_levels = apb4_npu_get_output_levels(s);
    s->halted = false;
    apb4_npu_timeline_resume(s);
    apb4_npu_arm_timer(s);
    return 0;
}

static bool has_valid_counts(void *opaque, int)
{
    const SavedState *state = opaque;

    return state->timing.rule_count <= ARRAY_SIZE(state->timing.rules) &&
           state->injections.count <= ARRAY_SIZE(state->injections.queue) &&
           state->model_bytes <= sizeof(state->model_storage);
}

static const VMStateDescription vmstate_timing_rule = {
    .name = TYPE_APB4_NPU "/timing-rule",
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32(target, TimingRule),
            VMSTATE_UINT32(address, TimingRule),
            VMSTATE_UINT64(length, TimingRule),
            VMSTATE_UINT32(timing.r_first, TimingRule),
            VMSTATE_UINT32(timing.r_gap, TimingRule),
            VMSTATE_UINT32(timing.w_gap, TimingRule),
            VMSTATE_UINT32(timing.b_delay, TimingRule),
            VMSTATE_END_OF_LIST(),
        },
};

static const VMStateDescription vmstate_injection = {
    .name = TYPE_APB4_NPU "/injection",
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32(action, Injection),
            VMSTATE_UINT32(subject, Injection),
            VMSTATE_UINT64(duration, Injection),
            VMSTATE_UINT64(job, Injection),
            VMSTATE_UINT64(cycle, Injection),
            VMSTATE_END_OF_LIST(),
        },
};

static const VMStateDescription vmstate_saved_state = {
    .name = TYPE_APB4_NPU "/saved",
    .pre_save = saved_state_pre_save,
    .pre_load = saved_state_pre_load,
    .post_load = saved_state_post_load,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32(frequency, SavedState),
            VMSTATE_INT64(since_origin_ns, SavedState),
            VMSTATE_INT64(since_access_ns, SavedState),
            VMSTATE_UINT32(board_inputs, SavedState),
            VMSTATE_UINT32(injected_inputs, SavedState),
            VMSTATE_UINT64(jobs, SavedState),
            VMSTATE_UINT32(timing.profile, SavedState),
            VMSTATE_UINT32_2DARRAY(timing.targets, SavedState, NPU_TARGET_COUNT,
                                   TARGET_PARAMETER_COUNT),
            VMSTATE_UINT64_ARRAY(injections.stalled_until, SavedState,
                                 NPU_TARGET_COUNT),
            VMSTATE_UINT32(timing.rule_count, SavedState),
            VMSTATE_UINT32(injections.count, SavedState),
            VMSTATE_UINT32(model_bytes, SavedState),
            VMSTATE_VALIDATE("counts fit", has_valid_counts),
            VMSTATE_STRUCT_VARRAY_UINT32(timing.rules, SavedState,
                                         timing.rule_count, 0,
                                         vmstate_timing_rule, TimingRule),
            VMSTATE_STRUCT_VARRAY_UINT32(injections.queue, SavedState,
                                         injections.count, 0, vmstate_injection,
                                         Injection),
            VMSTATE_VBUFFER_UINT32(model, SavedState, 0, nullptr, model_bytes),
            VMSTATE_UINT32(checksum, SavedState),
            VMSTATE_END_OF_LIST(),
        },
};

static int apb4_npu_pre_load(void *opaque)
{
    apb4_npu_capture_truncate_job(opaque, "a saved state replaced it");
    return 0;
}

const VMStateDescription vmstate_apb4_npu = {
    .name = TYPE_APB4_NPU,
    .version_id = 1,
    .minimum_version_id = 1,
    .pre_load = apb4_npu_pre_load,
    .fields =
        (const VMStateField[]){
            VMSTATE_WITH_TMP(Apb4Npu, SavedState, vmstate_saved_state),
            VMSTATE_END_OF_LIST(),
        },
};
