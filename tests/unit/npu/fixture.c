/* SPDX-License-Identifier: MIT */
/* Test fixture for the NPU model. */
#include "tests/unit/npu/fixture.h"

constexpr int SMALL_WINDOW_BYTES = 61;
constexpr int DIGEST_BYTES = 32;

static void resolve_window(void *opaque, uint32_t address, bool write,
                           NpuWindow *window)
{
    Fixture *fixture = opaque;

    fixture->resolve_count++;
    fixture->bench->memory.resolve(fixture->bench, address, write, window);
    window->guard_timeout = fixture->guard_timeout;
    if (fixture->path == EXEC_PATH_CHECKED) {
        window->length = MIN(window->length, SMALL_WINDOW_BYTES);
    }
}

static void count_written_bytes(void *opaque, uint32_t, uint32_t length)
{
    ((Fixture *)opaque)->bytes_written += length;
}

static void log_event(void *opaque, const NpuEvent *event)
{
    Fixture *fixture = opaque;
    NpuEvent copy = *event;

    testbench_get_observer(fixture->bench).notify(fixture->bench, event);
    if (event->text) {
        copy.text = g_string_chunk_insert(fixture->texts, event->text);
    }
    g_array_append_val(fixture->events, copy);
    if (fixture->yield_mask & 1u << event->kind) {
        npu_yield(fixture->npu);
    }
}

NpuObserver fixture_get_observer(Fixture *fixture)
{
    return (NpuObserver){
        .notify = log_event,
        .opaque = fixture,
        .phases = fixture->path == EXEC_PATH_STEPWISE,
        .bursts = fixture->path == EXEC_PATH_STEPWISE,
    };
}

bool fixture_migrate(Fixture *fixture, GError **error)
{
    g_autoptr(GBytes) state = npu_save_state(fixture->bench->npu);
    NpuMemory memory = { resolve_window, count_written_bytes, fixture };
    NpuObserver observer = fixture_get_observer(fixture);

    npu_free(fixture->bench->npu);
    fixture->npu = fixture->bench->npu = npu_new(&memory, nullptr, error);
    npu_set_observer(fixture->npu, &observer);
    return npu_load_state(fixture->npu, g_bytes_get_data(state, nullptr),
                          g_bytes_get_size(state), error);
}

Fixture *fixture_new(const Vector *vector, ExecPath path)
{
    g_autoptr(GError) error = nullptr;
    Fixture *fixture = g_new0(Fixture, 1);

    fixture->path = path;
    fixture->events = g_array_new(false, false, sizeof(NpuEvent));
    fixture->texts = g_string_chunk_new(NPU_TEXT_SIZE);
    fixture->bench = testbench_new(vector, &error);
    if (!fixture->bench || !fixture_migrate(fixture, &error)) {
        g_error("%s", error->message);
    }
    return fixture;
}

void fixture_free(Fixture *fixture)
{
    testbench_free(fixture->bench);
    g_array_unref(fixture->events);
    g_string_chunk_free(fixture->texts);
    g_free(fixture);
}

uint32_t fixture_read(Fixture *fixture, uint32_t offset)
{
    uint32_t value;

    /* A failed read yields 0, and is logged in `events`. */
    (void)npu_read(fixture->npu, offset, &value);
    return value;
}

bool fixture_write(Fixture *fixture, uint32_t offset, uint32_t value)
{
    return npu_write(fixture->npu, offset, value, NPU_FULL_STROBE);
}

void fixture_advance_to(Fixture *fixture, uint64_t cycle)
{
    while (npu_get_cycle(fixture->npu) < cycle) {
        npu_advance(fixture->npu, cycle);
    }
}

void fixture_wait_cycles(Fixture *fixture, uint64_t cycles)
{
    fixture_advance_to(fixture, npu_get_cycle(fixture->npu) + cycles);
}

void fixture_pulse_input(Fixture *fixture, NpuInput input)
{
    npu_set_input(fixture->npu, input, true);
    npu_set_input(fixture->npu, input, false);
}

NpuView fixture_get_view(const Fixture *fixture)
{
    NpuView view;

    npu_get_view(fixture->npu, &view);
    return view;
}

uint64_t fixture_get_counter(const Fixture *fixture, NpuCounter counter)
{
    return fixture_get_view(fixture).cost.counters[counter];
}

const NpuEvent *fixture_find_last_event(const Fixture *fixture,
                                        NpuEventKind kind)
{
    for (guint i = fixture->events->len; i-- > 0;) {
        if (g_array_index(fixture->events, NpuEvent, i).kind == kind) {
            return &g_array_index(fixture->events, NpuEvent, i);
        }
    }
    return nullptr;
}

unsigned fixture_count_events(const Fixture *fixture, NpuEventKind kind)
{
    unsigned count = 0;

    for (guint i = 0; i < fixture->events->len; i++) {
        count += g_array_index(fixture->events, NpuEvent, i).kind == kind;
    }
    return count;
}

bool has_same_memory(const GArray *a, const GArray *b)
{
    for (guint i = 0; i < a->len; i++) {
        const NpuRegion *region = &g_array_index(a, NpuRegion, i);

        if (memcmp(region->host, g_array_index(b, NpuRegion, i).host,
                   region->size) != 0) {
            return false;
        }
    }
    return true;
}

static const char *find_register_difference(const Fixture *a, const Fixture *b)
{
    for (uint32_t offset = 0; offset < NPU_REG_END; offset += 4) {
        uint32_t left, right;

        if (npu_peek(a->npu, offset, &left) &&
            npu_peek(b->npu, offset, &right) && left != right) {
            return npu_get_register_name(offset);
        }
    }
    return nullptr;
}

const char *fixture_find_difference(const Fixture *a, const Fixture *b)
{
    NpuView left = fixture_get_view(a), right = fixture_get_view(b);

    for (NpuCounter counter = 0; counter < NPU_COUNTER_COUNT; counter++) {
        if (counter != NPU_CLOCK_PAUSE_CYCLES &&
            left.cost.counters[counter] != right.cost.counters[counter]) {
            return npu_get_counter_name(counter);
        }
    }
    left.cost.counters[NPU_CLOCK_PAUSE_CYCLES] =
        right.cost.counters[NPU_CLOCK_PAUSE_CYCLES];
    if (memcmp(&left.cost, &right.cost, sizeof(left.cost)) != 0) {
        return "the phases or the traffic";
    }
    if (left.errata != right.errata) {
        return "the errata";
    }
    if (!g_str_equal(left.fault.text, right.fault.text)) {
        return "the fault message";
    }
    return has_same_memory(a->bench->regions, b->bench->regions)
               ? find_register_difference(a, b)
               : "memory";
}

void update_state_checksum(uint8_t *state, size_t size)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gsize length = DIGEST_BYTES;

    g_checksum_update(checksum, state, size - DIGEST_BYTES);
    g_checksum_get_digest(checksum, state + size - DIGEST_BYTES, &length);
}
