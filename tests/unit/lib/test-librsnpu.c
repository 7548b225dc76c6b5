/* SPDX-License-Identifier: MIT */
/* Test the shared library through its public header only. */
#include <rsnpu/rsnpu.h>

#include "tests/support/unit.h"

constexpr int DESCRIPTOR = 0x38000000;
constexpr int INPUT = 0x38010000;
constexpr int OUTPUT = 0x38011000;
constexpr int ACT_MIN = -120;
constexpr int ACT_MAX = 120;
/* As measured on the RTL: the vector sweep_clamp_c2. */
constexpr int CYCLES = 119;
constexpr int READ_BYTES = 130;

constexpr int IP_ID = 0x00;
constexpr int CONTROL = 0x10;
constexpr int IRQ_ENABLE = 0x18;
constexpr int JOB_BASE = 0x20;
constexpr int JOB_COUNT = 0x24;
constexpr int START = 1;
constexpr int SLVERR = 2;
constexpr int DECERR = 3;
constexpr int FAULT_AXI_READ = 4;
constexpr int FAULT_AXI_WRITE = 5;
constexpr int THREAD_COUNT = 4;

typedef struct Fixture {
    rsnpu_t *npu;
    uint32_t descriptor[32];
    int8_t input[2], output[2];
    rsnpu_result_t result;
} Fixture;

#define assert_ok(call) assert_int_equal(call, RSNPU_OK)

static void assert_fails(const Fixture *fixture, rsnpu_status_t status,
                         rsnpu_status_t expected, const char *reason)
{
    assert_int_equal(status, expected);
    assert_contains(rsnpu_error(fixture->npu), reason);
}

/* Map a job with one CLAMP of two channels. */
static int set_up(void **state)
{
    static const uint32_t words[32] = {
        0x01000008, 0, INPUT, 0, OUTPUT,     0, 0x10001, 0x20002,
        0x10001,    2, 2,     0, 0x01010101, 0, 0x101,   1,
        2,          0, 2,     0, 158,        0, 158,     0x7888,
    };
    Fixture *fixture = g_new0(Fixture, 1);

    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        fixture->descriptor[i] = GUINT32_TO_LE(words[i]);
    }
    fixture->input[0] = INT8_MIN;
    fixture->input[1] = INT8_MAX;
    assert_ok(rsnpu_create(&fixture->npu, nullptr));
    assert_ok(rsnpu_map_rom(fixture->npu, DESCRIPTOR, fixture->descriptor,
                            sizeof(words), nullptr));
    assert_ok(rsnpu_map_rom(fixture->npu, INPUT, fixture->input, 2, nullptr));
    assert_ok(rsnpu_map_ram(fixture->npu, OUTPUT, fixture->output, 2, nullptr));
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    Fixture *fixture = *state;

    rsnpu_destroy(fixture->npu);
    g_free(fixture);
    return 0;
}

static uint32_t run_job(Fixture *fixture)
{
    assert_ok(rsnpu_run_job(fixture->npu, DESCRIPTOR, 1, &fixture->result));
    return fixture->result.code;
}

static void start_job(const Fixture *fixture)
{
    assert_ok(rsnpu_write(fixture->npu, IRQ_ENABLE, 1));
    assert_ok(rsnpu_write(fixture->npu, JOB_BASE, DESCRIPTOR));
    assert_ok(rsnpu_write(fixture->npu, JOB_COUNT, 1));
    assert_ok(rsnpu_write(fixture->npu, CONTROL, START));
}

static void test_job_produces_output_and_counters(void **state)
{
    Fixture *fixture = *state;

    assert_int_equal(run_job(fixture), RSNPU_RESULT_DONE);
    assert_int_equal(fixture->output[0], ACT_MIN);
    assert_int_equal(fixture->output[1], ACT_MAX);
    assert_int_equal(fixture->result.counters[RSNPU_ACTIVE_CYCLES], CYCLES);
    assert_int_equal(fixture->result.counters[RSNPU_DMA_READ_BYTES],
                     READ_BYTES);
    assert_int_equal(fixture->result.fault_descriptor, UINT32_MAX);
    assert_string_equal(fixture->result.fault_text, "");
    assert_string_equal(rsnpu_counter_name(RSNPU_DMA_READ_BYTES),
                        "dma_read_bytes");
    assert_null(rsnpu_counter_name(RSNPU_COUNTERS));

    fixture->input[1] = 7;
    assert_int_equal(run_job(fixture), RSNPU_RESULT_DONE);
    assert_int_equal(fixture->output[1], 7);
}

static void test_remapping_changes_timing(void **state)
{
    Fixture *fixture = *state;
    rsnpu_timing_t timing;

    run_job(fixture);
    assert_ok(rsnpu_profile("ideal", INPUT, &timing));
    timing.r_first += 10;
    assert_ok(rsnpu_unmap(fixture->npu, INPUT));
    assert_ok(rsnpu_map_ram(fixture->npu, INPUT, fixture->input, 2, &timing));
    run_job(fixture);
    assert_int_equal(fixture->result.counters[RSNPU_ACTIVE_CYCLES],
                     CYCLES + 10);
}

static void test_advance_to_completion_raises_irq(void **state)
{
    Fixture *fixture = *state;

    start_job(fixture);
    assert_ok(rsnpu_advance(fixture->npu, CYCLES / 2));
    assert_int_equal(rsnpu_cycle(fixture->npu), CYCLES / 2);
    assert_int_equal(rsnpu_outputs(fixture->npu), 0);
    assert_int_equal(fixture->output[0], 0);
    rsnpu_get_result(fixture->npu, &fixture->result);
    assert_int_equal(fixture->result.code, RSNPU_RESULT_NONE);
    assert_fails(fixture,
                 rsnpu_run_job(fixture->npu, DESCRIPTOR, 1, &fixture->result),
                 RSNPU_EREFUSED, "JOB_COUNT");

    assert_ok(rsnpu_advance(fixture->npu, CYCLES));
    assert_int_equal(rsnpu_outputs(fixture->npu),
                     RSNPU_OUT_IRQ | RSNPU_OUT_IDLE);
    assert_int_equal(fixture->output[0], ACT_MIN);
    rsnpu_reset(fixture->npu);
    assert_false(rsnpu_outputs(fixture->npu) & RSNPU_OUT_IRQ);
    assert_int_equal(run_job(fixture), RSNPU_RESULT_DONE);
}

static void test_clock_pause_stalls_job(void **state)
{
    Fixture *fixture = *state;

    start_job(fixture);
    assert_ok(rsnpu_advance(fixture->npu, CYCLES / 2));
    assert_ok(rsnpu_set_input(fixture->npu, RSNPU_IN_CLOCK_PAUSE, 2));
    assert_ok(rsnpu_advance(fixture->npu, 1000));
    assert_int_equal(rsnpu_outputs(fixture->npu), RSNPU_OUT_PAUSE_ACK);
    assert_ok(rsnpu_set_input(fixture->npu, RSNPU_IN_CLOCK_PAUSE, 0));
    assert_ok(rsnpu_advance(fixture->npu, CYCLES));
    rsnpu_get_result(fixture->npu, &fixture->result);
    assert_int_equal(fixture->result.code, RSNPU_RESULT_DONE);
    assert_int_equal(fixture->result.counters[RSNPU_CLOCK_PAUSE_CYCLES], 1000);
}

static void assert_bus_fault(Fixture *fixture, uint32_t code, uint32_t address,
                             uint32_t response)
{
    assert_int_equal(run_job(fixture), RSNPU_RESULT_ERROR);
    assert_int_equal(fixture->result.fault_code, code);
    assert_int_equal(fixture->result.fault_descriptor, 0);
    assert_int_equal(fixture->result.fault_address, address);
    assert_int_equal(fixture->result.fault_info & 3, response);
    assert_string_not_equal(fixture->result.fault_text, "");
}

static void test_bus_faults_are_reported_in_result(void **state)
{
    Fixture *fixture = *state;

    assert_ok(
        rsnpu_add_bus_error(fixture->npu, RSNPU_WRITE, OUTPUT, 2, SLVERR));
    assert_bus_fault(fixture, FAULT_AXI_WRITE, OUTPUT, SLVERR);
    assert_ok(rsnpu_add_bus_error(fixture->npu, RSNPU_READ, INPUT, 2, DECERR));
    assert_bus_fault(fixture, FAULT_AXI_READ, INPUT, DECERR);
    rsnpu_clear_bus_errors(fixture->npu);

    assert_ok(rsnpu_unmap(fixture->npu, OUTPUT));
    assert_bus_fault(fixture, FAULT_AXI_WRITE, OUTPUT, DECERR);
    assert_ok(rsnpu_map_rom(fixture->npu, OUTPUT, fixture->output, 2, nullptr));
    assert_bus_fault(fixture, FAULT_AXI_WRITE, OUTPUT, DECERR);
    assert_int_equal(fixture->output[0], 0);
}

typedef struct EventCounts {
    uint32_t bytes[2], retire_count;
} EventCounts;

static void count_event(void *opaque, const rsnpu_event_t *event)
{
    EventCounts *counts = opaque;

    if (event->kind == RSNPU_EVENT_BURST) {
        counts->bytes[event->direction] += event->bytes;
    } else {
        counts->retire_count += event->kind == RSNPU_EVENT_RETIRE;
    }
}

static void test_listener_receives_only_selected_events(void **state)
{
    Fixture *fixture = *state;
    EventCounts counts = {};

    rsnpu_listen(fixture->npu, RSNPU_EVENT_BURST, count_event, &counts);
    run_job(fixture);
    rsnpu_listen(fixture->npu, RSNPU_EVENT_RETIRE, count_event, &counts);
    run_job(fixture);
    rsnpu_listen(fixture->npu, RSNPU_EVENT_RETIRE, nullptr, nullptr);
    run_job(fixture);
    assert_int_equal(counts.bytes[RSNPU_READ], READ_BYTES);
    assert_int_equal(counts.bytes[RSNPU_WRITE], 2);
    assert_int_equal(counts.retire_count, 1);
}

static void test_invalid_calls_fail_without_side_effects(void **state)
{
    Fixture *fixture = *state;
    rsnpu_t *npu = fixture->npu, *other = npu;
    rsnpu_timing_t timing = {};
    uint32_t value = 1;

    assert_int_equal(rsnpu_create(&other, "mmx"), RSNPU_EKERNELS);
    assert_null(other);
    assert_int_equal(rsnpu_profile("fast", 0, &timing), RSNPU_EINVAL);
    assert_fails(fixture, rsnpu_map_ram(npu, INPUT - 1, fixture, 2, nullptr),
                 RSNPU_EINVAL, "overlaps the mapping at 0x38010000");
    assert_fails(fixture, rsnpu_map_ram(npu, UINT32_MAX, fixture, 2, nullptr),
                 RSNPU_EINVAL, "4 GiB");
    assert_fails(fixture, rsnpu_map_ram(npu, 0, nullptr, 2, nullptr),
                 RSNPU_EINVAL, "bytes is NULL");
    assert_fails(fixture, rsnpu_map_ram(npu, 0, fixture, 0, nullptr),
                 RSNPU_EINVAL, "size is 0");
    assert_fails(fixture, rsnpu_map_ram(npu, 0, fixture, 2, &timing),
                 RSNPU_EINVAL, "r_first");
    assert_fails(fixture, rsnpu_unmap(npu, INPUT + 1), RSNPU_EINVAL,
                 "no mapping");
    assert_fails(fixture, rsnpu_add_bus_error(npu, RSNPU_READ, INPUT, 2, 0),
                 RSNPU_EINVAL, "response");
    /* NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): tested */
    assert_fails(fixture, rsnpu_set_input(npu, RSNPU_IN_HP_RESET + 1, 1),
                 RSNPU_EINVAL, "input 8 is out of range");
    assert_fails(fixture, rsnpu_advance(npu, UINT64_MAX), RSNPU_EINVAL,
                 "clock");
    assert_fails(fixture, rsnpu_write(npu, IP_ID, 0), RSNPU_EREFUSED, "IP_ID");
    assert_fails(fixture, rsnpu_write_strobed(npu, JOB_BASE, 0, 3),
                 RSNPU_EREFUSED, "JOB_BASE");
    assert_fails(fixture, rsnpu_read(npu, CONTROL, &value), RSNPU_EREFUSED,
                 "CONTROL");
    assert_int_equal(value, 0);
    assert_fails(fixture,
                 rsnpu_run_job(npu, DESCRIPTOR + 4, 1, &fixture->result),
                 RSNPU_EREFUSED, "JOB_BASE");
    assert_int_equal(run_job(fixture), RSNPU_RESULT_DONE);
}

/*
 * Returns the fixture if each job's output and cycles are right, else nullptr.
 */
static void *run_repeated_jobs(void *opaque)
{
    Fixture *fixture = opaque;

    for (int i = 0; i < 2000; i++) {
        fixture->input[0] = (int8_t)(i % ACT_MAX);
        if (rsnpu_run_job(fixture->npu, DESCRIPTOR, 1, &fixture->result) !=
                RSNPU_OK ||
            fixture->output[0] != fixture->input[0] ||
            fixture->result.counters[RSNPU_ACTIVE_CYCLES] != CYCLES) {
            return nullptr;
        }
    }
    return fixture;
}

static void test_instances_run_concurrently(void **state)
{
    GThread *threads[THREAD_COUNT];
    void *fixtures[THREAD_COUNT];

    for (int i = 0; i < THREAD_COUNT; i++) {
        set_up(&fixtures[i]);
        threads[i] = g_thread_new(nullptr, run_repeated_jobs, fixtures[i]);
    }
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_ptr_equal(g_thread_join(threads[i]), fixtures[i]);
        tear_down(&fixtures[i]);
    }
    assert_int_equal(rsnpu_cycle(((Fixture *)*state)->npu), 0);
}

#define DEFINE_TEST(name) \
    cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEFINE_TEST(test_job_produces_output_and_counters),
        DEFINE_TEST(test_remapping_changes_timing),
        DEFINE_TEST(test_advance_to_completion_raises_irq),
        DEFINE_TEST(test_clock_pause_stalls_job),
        DEFINE_TEST(test_bus_faults_are_reported_in_result),
        DEFINE_TEST(test_listener_receives_only_selected_events),
        DEFINE_TEST(test_invalid_calls_fail_without_side_effects),
        DEFINE_TEST(test_instances_run_concurrently),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
