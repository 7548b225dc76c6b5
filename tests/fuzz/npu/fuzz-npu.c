/* SPDX-License-Identifier: MIT */
/*
 * Fuzzer for register sequences, lifecycle inputs, injections and malformed
 * saved states, over generated and mutated descriptors. Every action is applied
 * to two NPUs, one on the fast path and one on the checked datapath, and they
 * must always agree.
 */
#include "tests/unit/npu/fixture.h"
#include "tests/unit/npu/generate.h"

constexpr int FIXTURE_COUNT = 2;
constexpr int MAX_ACTIONS = 100;
constexpr int MAX_WAIT = 1 << 16;
constexpr int GUARD_TIMEOUT = 300;

typedef struct Session {
    RandomSource source;
    Fixture *fixtures[FIXTURE_COUNT];
} Session;

/* Both fixtures get the same random source, so they make the same choices. */
typedef void Action(Fixture *fixture, RandomSource *source);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The NPU's state is arbitrary, so PSLVERR is a valid result. */
static void try_write_register(Fixture *fixture, uint32_t offset,
                               uint32_t value)
{
    (void)fixture_write(fixture, offset, value);
}

static void restart_job(Fixture *fixture, RandomSource *source)
{
    try_write_register(fixture, NPU_REG_IRQ_ENABLE,
                       get_random(source, NPU_IRQ_ALL + 1));
    try_write_register(fixture, NPU_REG_IRQ_STATE, NPU_IRQ_ALL);
    testbench_start(fixture->bench);
}

static void write_command(Fixture *fixture, RandomSource *source)
{
    try_write_register(fixture, NPU_REG_CONTROL, 1u << get_random(source, 3));
}

static void request_snapshot(Fixture *fixture, RandomSource *)
{
    try_write_register(fixture, NPU_REG_PERF_CONTROL, NPU_PERF_SNAPSHOT);
}

static void access_register(Fixture *fixture, RandomSource *source)
{
    uint32_t offset =
        get_random(source, 256) & (get_random_chance(source, 8) ? ~0u : ~3u);
    uint32_t value = get_random_chance(source, 2) ? get_random_word(source)
                                                  : get_random(source, 8);

    fixture_read(fixture, offset);
    /* Most random accesses are invalid. */
    (void)npu_write(fixture->npu, offset, value,
                    NPU_FULL_STROBE - get_random_chance(source, 16));
}

static void advance_time(Fixture *fixture, RandomSource *source)
{
    fixture_wait_cycles(
        fixture,
        get_random(source, get_random_chance(source, 2) ? MAX_WAIT : 64));
}

/*
 * No output may change before the cycle that npu_get_next_event_cycle()
 * returns.
 */
static void check_next_event(Fixture *fixture, RandomSource *source)
{
    uint64_t last_cycle =
        npu_get_cycle(fixture->npu) + get_random(source, MAX_WAIT);
    uint64_t next = npu_get_next_event_cycle(fixture->npu);
    NpuOutputs before = npu_get_outputs(fixture->npu);

    g_assert(next > npu_get_cycle(fixture->npu));
    fixture_advance_to(fixture, MIN(last_cycle, next - 1));

    NpuOutputs after = npu_get_outputs(fixture->npu);

    g_assert(before.irq == after.irq && before.idle == after.idle &&
             before.pause_ack == after.pause_ack &&
             before.block_ack == after.block_ack &&
             before.isolated == after.isolated);
    fixture_advance_to(fixture, last_cycle);
}

static void drive_input(Fixture *fixture, RandomSource *source)
{
    NpuInput input = get_random(source, NPU_INPUT_COUNT);

    if (get_random_chance(source, 2)) {
        fixture_pulse_input(fixture, input);
    } else {
        npu_set_input(fixture->npu, input, !npu_get_input(fixture->npu, input));
    }
}

static void inject_fault(Fixture *fixture, RandomSource *source)
{
    NpuBusError error = { .address = GENERATED_BASE };
    NpuTarget target =
        get_random(source, 2) ? NPU_TARGET_SRAM : NPU_TARGET_SDRAM;

    switch (get_random(source, 6)) {
    case 0:
        npu_inject_protocol_error(fixture->npu);
        break;
    case 1:
        npu_inject_local_state_error(fixture->npu);
        break;
    case 2:
        npu_inject_stall(fixture->npu, target,
                         get_random_chance(source, 4)
                             ? NPU_NEVER
                             : get_random(source, 1024));
        break;
    case 3:
        fixture->guard_timeout = fixture->guard_timeout ? 0 : GUARD_TIMEOUT;
        npu_invalidate_memory_map(fixture->npu);
        break;
    case 4:
        error.address += get_random(source, 1 << 14);
        error.length = get_random(source, 256);
        error.write = get_random(source, 2);
        error.response = get_random(source, 4);
        /* The range may be invalid on purpose. */
        (void)npu_set_bus_errors(fixture->npu, &error, get_random(source, 2));
        break;
    default:
        npu_reset(fixture->npu);
        break;
    }
}

/*
 * Edit only while idle: during a job, the effect depends on when each path
 * reads the descriptor.
 */
static void edit_descriptor(Fixture *fixture, RandomSource *source)
{
    GArray *regions = fixture->bench->regions;
    uint8_t *descriptors =
        g_array_index(regions, NpuRegion, regions->len - 1).host;
    uint32_t offset = get_random(source, fixture->bench->vector->job_count *
                                             NPU_DESCRIPTOR_BYTES);
    uint8_t value = get_random(source, 256);

    if (!npu_is_busy(fixture->npu)) {
        descriptors[offset] = value;
    }
}

static void migrate_state(Fixture *fixture, RandomSource *)
{
    g_autoptr(GError) error = nullptr;

    if (!fixture_migrate(fixture, &error)) {
        g_error("%s", error->message);
    }
}

static Action *const actions[] = {
    advance_time,     check_next_event, restart_job,     write_command,
    request_snapshot, drive_input,      access_register, inject_fault,
    migrate_state,    edit_descriptor,
};

static void apply_random_action(Session *session)
{
    Action *action =
        actions[get_random(&session->source, G_N_ELEMENTS(actions))];
    RandomSource source_copy = session->source;

    action(session->fixtures[0], &session->source);
    action(session->fixtures[1], &source_copy);

    const char *difference =
        fixture_find_difference(session->fixtures[0], session->fixtures[1]);

    if (difference) {
        g_error("the fast and checked paths differ in %s", difference);
    }
}

/*
 * Mutate the saved state and memory. Results are no longer compared: the NPU
 * must only stay memory-safe and do bounded work.
 */
static void run_with_mutations(Fixture *fixture, RandomSource *source)
{
    size_t size;
    g_autofree uint8_t *state =
        g_bytes_unref_to_data(npu_save_state(fixture->npu), &size);
    GArray *regions = fixture->bench->regions;
    NpuRegion *region =
        &g_array_index(regions, NpuRegion, get_random(source, 2));

    for (uint32_t edits = get_random(source, 4); edits > 0; edits--) {
        uint32_t offset = get_random(source, MIN(size, 1 << 11));

        state[offset] = get_random(source, 256);
    }
    update_state_checksum(state, size);
    /* The NPU must stay safe whether or not the mutated state loads. */
    (void)npu_load_state(fixture->npu, state, size, nullptr);
    for (int i = 0; i < 4; i++) {
        uint32_t offset = get_random(source, region->size);

        region->host[offset] = get_random(source, 256);
        npu_get_next_event_cycle(fixture->npu);
        npu_advance(fixture->npu,
                    npu_get_cycle(fixture->npu) + get_random(source, MAX_WAIT));
        (get_random_chance(source, 2) ? drive_input : write_command)(fixture,
                                                                     source);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Session session = { .source = { .bytes = data, .size = size } };
    g_autoptr(Vector) vector = generate_job(&session.source);
    g_autoptr(Fixture) fast = fixture_new(vector, EXEC_PATH_FAST);
    g_autoptr(Fixture) checked = fixture_new(vector, EXEC_PATH_CHECKED);
    uint32_t count = get_random(&session.source, MAX_ACTIONS);

    session.fixtures[0] = fast;
    session.fixtures[1] = checked;
    testbench_start(fast->bench);
    testbench_start(checked->bench);
    while (count-- > 0 && session.source.size > 0) {
        apply_random_action(&session);
    }
    run_with_mutations(get_random_chance(&session.source, 2) ? fast : checked,
                       &session.source);
    return 0;
}
