/* SPDX-License-Identifier: MIT */
/* Aborts, pauses, resets, flushes and snapshots. */
#include "tests/unit/npu/goldens.h"

/* One FC layer on slow memory, so that its bursts are long. */
#define JOB "sweep_fc_co8_k256_sdram"

constexpr int LONG_WAIT_CYCLES = 100000; /* longer than JOB */
constexpr int JOB_ID = 0x1234;
constexpr int BUSY_DRAINING = NPU_STATUS_BUSY | NPU_STATUS_DRAINING;

/* Start JOB, and advance until its first weight burst is outstanding. */
static int setup_mid_burst(void **state)
{
    Fixture *fixture = fixture_new(find_golden(JOB), EXEC_PATH_FAST);

    assert_true(fixture_write(fixture, NPU_REG_JOB_ID, JOB_ID));
    assert_true(fixture_write(fixture, NPU_REG_IRQ_ENABLE, NPU_IRQ_ALL));
    testbench_start(fixture->bench);
    run_until_phase(fixture, NPU_PHASE_WEIGHTS);
    fixture_wait_cycles(fixture, 10);
    *state = fixture;
    return 0;
}

static int setup_idle(void **state)
{
    *state = fixture_new(find_golden(JOB), EXEC_PATH_FAST);
    return 0;
}

static int free_fixture(void **state)
{
    fixture_free(*state);
    return 0;
}

static uint32_t get_status(Fixture *fixture)
{
    return fixture_read(fixture, NPU_REG_STATUS);
}

static uint32_t get_generation(Fixture *fixture)
{
    return fixture_read(fixture, NPU_REG_RECOVERY_GENERATION);
}

static void assert_cancelled(Fixture *fixture)
{
    assert_job_ended(fixture, NPU_RESULT_RESET_CANCELLED,
                     NPU_FAULT_RESET_CANCELLED);
    assert_int_equal(fixture_read(fixture, NPU_REG_RESULT_JOB_ID), JOB_ID);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_DESCRIPTOR),
                     NPU_NO_DESCRIPTOR);
}

static void test_irq_rises_after_result_latency(void **state)
{
    Fixture *fixture = *state;

    npu_run(fixture->npu);
    assert_true(npu_get_outputs(fixture->npu).irq);
    assert_int_equal(fixture_find_last_event(fixture, NPU_EVENT_IRQ)->cycle,
                     NPU_COMMAND_CYCLES +
                         fixture_get_counter(fixture, NPU_ACTIVE_CYCLES) +
                         NPU_RESULT_CYCLES);
}

static void test_output_is_stored_at_write_response(void **state)
{
    Fixture *fixture = *state;
    const GArray *before = fixture->bench->vector->regions;

    run_until_phase(fixture, NPU_PHASE_STORE);
    /* One cycle for the position, then a segment of one beat. */
    fixture_wait_cycles(fixture,
                        5 + 5 + fixture->bench->vector->timing.b_delay - 1);
    assert_true(has_same_memory(fixture->bench->regions, before));
    fixture_wait_cycles(fixture, 1);
    assert_int_equal(fixture->bytes_written, 8);
    assert_false(has_same_memory(fixture->bench->regions, before));
}

static void test_abort_drains_outstanding_request(void **state)
{
    Fixture *fixture = *state;

    assert_true(fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_ABORT));
    fixture_wait_cycles(fixture, NPU_COMMAND_CYCLES);
    assert_int_equal(get_status(fixture), BUSY_DRAINING);
    assert_false(
        fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_SOFT_RESET));
    assert_false(npu_get_outputs(fixture->npu).idle);

    uint64_t active = fixture_get_counter(fixture, NPU_ACTIVE_CYCLES);

    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ABORTED, NPU_FAULT_NONE);
    assert_int_equal(fixture_get_counter(fixture, NPU_ACTIVE_CYCLES), active);
    assert_int_equal(fixture_get_counter(fixture, NPU_DMA_READ_BYTES),
                     128 + 256 * 8);
    assert_rerun_matches(fixture);
}

static void test_bus_error_during_drain_overrides_abort(void **state)
{
    Fixture *fixture = *state;
    NpuDescriptor d = get_golden_descriptor(find_golden(JOB), 0);
    NpuBusError error = { false, d.weight_base + 1000, 1, NPU_SLVERR };

    assert_true(npu_set_bus_errors(fixture->npu, &error, 1));
    assert_true(fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_ABORT));
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_AXI_READ);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_ADDRESS),
                     error.address);
}

static void test_fault_overrides_simultaneous_abort(void **)
{
    const uint64_t fault_cycle = 328;

    for (uint64_t cycle = fault_cycle - 2; cycle <= fault_cycle + 2; cycle++) {
        g_autoptr(Fixture) fixture = start_golden_job("fault_fc_sum_overflow");

        testbench_abort_at(fixture->bench, cycle);
        npu_run(fixture->npu);
        if (cycle < fault_cycle) {
            assert_job_ended(fixture, NPU_RESULT_ABORTED, NPU_FAULT_NONE);
        } else {
            assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_ARITHMETIC);
        }
    }
}

static void test_fault_is_visible_during_drain(void **)
{
    g_autoptr(Fixture) fixture = start_golden_job("fault_read_weights");

    fixture->yield_mask = 1u << NPU_EVENT_FAULT;
    npu_run(fixture->npu);
    assert_int_equal(get_status(fixture), BUSY_DRAINING);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_CODE),
                     NPU_FAULT_AXI_READ);
    assert_int_equal(fixture_read(fixture, NPU_REG_IRQ_STATE), 0);
    npu_run(fixture->npu);
    assert_matches_vector(fixture);
}

static void test_pause_waits_for_outstanding_burst(void **state)
{
    Fixture *fixture = *state;

    npu_set_input(fixture->npu, NPU_INPUT_CLOCK_PAUSE, true);
    assert_false(npu_get_outputs(fixture->npu).pause_ack);
    fixture_advance_to(fixture, npu_get_next_event_cycle(fixture->npu));
    assert_true(npu_get_outputs(fixture->npu).pause_ack);
    assert_int_equal(get_status(fixture),
                     NPU_STATUS_BUSY | NPU_STATUS_CLOCK_PAUSED);
    assert_int_equal(npu_get_next_event_cycle(fixture->npu), NPU_NEVER);

    /* Longer than the watchdog timeout, which must exclude paused cycles. */
    fixture_wait_cycles(fixture, 2 * NPU_DEFAULT_TIMEOUT);
    assert_int_equal(fixture_get_counter(fixture, NPU_DMA_READ_BYTES),
                     128 + 64);
    npu_set_input(fixture->npu, NPU_INPUT_CLOCK_PAUSE, false);
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_DONE, NPU_FAULT_NONE);
    assert_int_equal(fixture_get_counter(fixture, NPU_CLOCK_PAUSE_CYCLES),
                     2 * NPU_DEFAULT_TIMEOUT);
    assert_rerun_matches(fixture);
}

static void test_abort_ends_paused_job(void **state)
{
    Fixture *fixture = *state;

    run_until_phase(fixture, NPU_PHASE_PACK);
    npu_set_input(fixture->npu, NPU_INPUT_CLOCK_PAUSE, true);
    assert_true(fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_ABORT));
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ABORTED, NPU_FAULT_NONE);
}

static void test_pause_suspends_drain(void **state)
{
    Fixture *fixture = *state;

    npu_set_input(fixture->npu, NPU_INPUT_CLOCK_PAUSE, true);
    npu_set_input(fixture->npu, NPU_INPUT_QUIESCE, true);
    fixture_wait_cycles(fixture, LONG_WAIT_CYCLES);
    assert_int_equal(get_status(fixture),
                     BUSY_DRAINING | NPU_STATUS_CLOCK_PAUSED);
    assert_false(npu_get_outputs(fixture->npu).block_ack);
    npu_set_input(fixture->npu, NPU_INPUT_CLOCK_PAUSE, false);
    npu_run(fixture->npu);
    assert_true(npu_get_outputs(fixture->npu).block_ack);
}

static void test_quiesce_aborts_before_ack(void **state)
{
    Fixture *fixture = *state;

    npu_set_input(fixture->npu, NPU_INPUT_QUIESCE, true);
    assert_false(npu_get_outputs(fixture->npu).block_ack);
    npu_run(fixture->npu);
    assert_true(npu_get_outputs(fixture->npu).block_ack);
    assert_job_ended(fixture, NPU_RESULT_ABORTED, NPU_FAULT_NONE);
    assert_int_equal(fixture_read(fixture, NPU_REG_OWNER_STATUS),
                     NPU_OWNER_QUIESCE);
    npu_set_input(fixture->npu, NPU_INPUT_QUIESCE, false);
    assert_int_equal(get_generation(fixture), 0);
    assert_rerun_matches(fixture);
}

static void test_quiesce_aborts_pending_launch(void **state)
{
    Fixture *fixture = *state;

    testbench_start(fixture->bench);
    npu_set_input(fixture->npu, NPU_INPUT_QUIESCE, true);
    assert_false(npu_get_outputs(fixture->npu).block_ack);
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ABORTED, NPU_FAULT_NONE);
    assert_int_equal(fixture_get_counter(fixture, NPU_DMA_READ_BYTES), 0);
}

static void test_resource_reset_drains_and_keeps_result(void **state)
{
    Fixture *fixture = *state;

    npu_set_input(fixture->npu, NPU_INPUT_RESOURCE_RESET, true);
    fixture_wait_cycles(fixture, NPU_COMMAND_CYCLES);
    assert_int_equal(get_status(fixture),
                     BUSY_DRAINING | NPU_STATUS_RECOVERING);
    fixture_wait_cycles(fixture, LONG_WAIT_CYCLES);
    assert_true(npu_get_outputs(fixture->npu).block_ack);
    assert_true(get_status(fixture) & NPU_STATUS_RECOVERING);
    assert_int_equal(get_generation(fixture), 0);
    npu_set_input(fixture->npu, NPU_INPUT_RESOURCE_RESET, false);
    npu_run(fixture->npu);
    assert_cancelled(fixture);
    assert_int_equal(get_generation(fixture), 1);
    assert_rerun_matches(fixture);
}

static void test_flush_skips_drain(void **state)
{
    Fixture *fixture = *state;

    npu_set_input(fixture->npu, NPU_INPUT_FLUSH, true);
    fixture_wait_cycles(fixture, LONG_WAIT_CYCLES);
    assert_int_equal(get_status(fixture),
                     NPU_STATUS_BUSY | NPU_STATUS_RECOVERING);
    assert_int_equal(fixture_get_counter(fixture, NPU_DMA_READ_BYTES), 128);
    npu_set_input(fixture->npu, NPU_INPUT_FLUSH, false);
    fixture_wait_cycles(fixture, NPU_RECOVERY_CYCLES);
    assert_cancelled(fixture);
    assert_int_equal(get_generation(fixture), 1);
    assert_rerun_matches(fixture);
}

static void test_flush_suppresses_unpublished_done(void **state)
{
    Fixture *fixture = *state;

    run_until_phase(fixture, NPU_PHASE_RETIRE);
    fixture_pulse_input(fixture, NPU_INPUT_FLUSH);
    npu_run(fixture->npu);
    assert_cancelled(fixture);
}

static void test_flush_keeps_earlier_fault(void **state)
{
    Fixture *fixture = *state;

    npu_inject_local_state_error(fixture->npu);
    fixture_wait_cycles(fixture, 1);
    fixture_pulse_input(fixture, NPU_INPUT_FLUSH);
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_LOCAL_STATE);
}

static void test_hp_reset_clears_core(void **state)
{
    Fixture *fixture = *state;

    fixture_pulse_input(fixture, NPU_INPUT_HP_RESET);
    npu_run(fixture->npu);
    assert_cancelled(fixture);
    assert_true(
        fixture_write(fixture, NPU_REG_PERF_CONTROL, NPU_PERF_SNAPSHOT));
    assert_int_equal(fixture_read(fixture, NPU_REG_PERF_BANK), 0);
    assert_int_equal(fixture_read(fixture, NPU_REG_PERF_GENERATION), 1);
    assert_rerun_matches(fixture);
}

static void test_pclk_reset_discards_result(void **state)
{
    Fixture *fixture = *state;

    npu_set_input(fixture->npu, NPU_INPUT_PCLK_RESET, true);
    assert_false(fixture_write(fixture, NPU_REG_IRQ_ENABLE, 1));
    npu_set_input(fixture->npu, NPU_INPUT_PCLK_RESET, false);
    fixture_wait_cycles(fixture, 2 * NPU_RECOVERY_CYCLES);
    assert_int_equal(get_status(fixture),
                     BUSY_DRAINING | NPU_STATUS_RECOVERING);
    npu_run(fixture->npu);
    assert_int_equal(get_status(fixture), NPU_STATUS_READY);
    assert_int_equal(fixture_read(fixture, NPU_REG_JOB_ID), 0);
    assert_int_equal(fixture_read(fixture, NPU_REG_RESULT_CODE),
                     NPU_RESULT_NONE);
    assert_int_equal(get_generation(fixture), 0);
    assert_int_equal(fixture_count_events(fixture, NPU_EVENT_IRQ), 0);
    assert_rerun_matches(fixture);
}

static void test_hard_reset_restores_initial_state(void **state)
{
    Fixture *fixture = *state;
    g_autoptr(Fixture) fresh = fixture_new(find_golden(JOB), EXEC_PATH_FAST);

    npu_reset(fixture->npu);
    assert_int_equal(fixture_count_events(fixture, NPU_EVENT_END), 1);
    assert_int_equal(npu_get_next_event_cycle(fixture->npu), NPU_NEVER);
    assert_same_result(fixture, fresh, "a job before reset");
    assert_rerun_matches(fixture);
}

static void test_idle_inputs_publish_no_result(void **state)
{
    static const struct {
        NpuInput input;
        uint32_t generation;
    } cases[] = {
        { NPU_INPUT_QUIESCE, 0 },        { NPU_INPUT_CLOCK_PAUSE, 0 },
        { NPU_INPUT_RESOURCE_RESET, 1 }, { NPU_INPUT_FLUSH, 2 },
        { NPU_INPUT_HP_RESET, 3 },       { NPU_INPUT_PCLK_RESET, 0 },
        { NPU_INPUT_FLUSH, 1 },
    };
    Fixture *fixture = *state;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        npu_set_input(fixture->npu, cases[i].input, true);
        fixture_wait_cycles(fixture, LONG_WAIT_CYCLES);
        testbench_start(fixture->bench);
        assert_false(get_status(fixture) &
                     (NPU_STATUS_READY | NPU_STATUS_BUSY));
        npu_set_input(fixture->npu, cases[i].input, false);
        npu_run(fixture->npu);
        assert_int_equal(get_status(fixture), NPU_STATUS_READY);
        assert_int_equal(get_generation(fixture), cases[i].generation);
    }
    assert_true(
        fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_SOFT_RESET));
    assert_int_equal(get_status(fixture), NPU_STATUS_RECOVERING);
    npu_run(fixture->npu);
    assert_int_equal(get_generation(fixture), 0);
    assert_rerun_matches(fixture);
}

static void test_snapshot_is_exact_and_atomic(void **state)
{
    Fixture *fixture = *state;
    uint64_t cycle = npu_get_cycle(fixture->npu);

    assert_true(
        fixture_write(fixture, NPU_REG_PERF_CONTROL, NPU_PERF_SNAPSHOT));
    assert_int_equal(fixture_read(fixture, NPU_REG_PERF_STATUS),
                     NPU_PERF_SNAP_BUSY);
    assert_false(
        fixture_write(fixture, NPU_REG_PERF_CONTROL, NPU_PERF_SNAPSHOT));
    fixture_wait_cycles(fixture, NPU_COMMAND_CYCLES);

    NpuCost expected = fixture_get_view(fixture).cost;

    assert_int_equal(expected.counters[NPU_ACTIVE_CYCLES], cycle);
    assert_int_equal(fixture_read(fixture, NPU_REG_PERF_BANK), 0);
    npu_run(fixture->npu);
    assert_int_equal(fixture_read(fixture, NPU_REG_PERF_STATUS),
                     NPU_PERF_SNAP_VALID);
    assert_int_equal(fixture_read(fixture, NPU_REG_PERF_JOB_ID), JOB_ID);
    for (NpuCounter counter = 0; counter < NPU_COUNTER_COUNT; counter++) {
        assert_int_equal(fixture_read(fixture, NPU_REG_PERF_BANK + 8 * counter),
                         expected.counters[counter]);
    }
    assert_matches_vector(fixture);
}

static void test_pending_snapshot_delays_result(void **state)
{
    Fixture *fixture = *state;

    run_until_phase(fixture, NPU_PHASE_RETIRE);
    fixture_wait_cycles(fixture, NPU_RESULT_CYCLES - 1);
    assert_true(
        fixture_write(fixture, NPU_REG_PERF_CONTROL, NPU_PERF_SNAPSHOT));
    fixture_wait_cycles(fixture, NPU_RESULT_CYCLES);
    assert_int_equal(get_status(fixture), NPU_STATUS_BUSY);
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_DONE, NPU_FAULT_NONE);
}

static void test_reset_cancels_snapshot(void **state)
{
    Fixture *fixture = *state;

    assert_true(
        fixture_write(fixture, NPU_REG_PERF_CONTROL, NPU_PERF_SNAPSHOT));
    fixture_pulse_input(fixture, NPU_INPUT_RESOURCE_RESET);
    npu_run(fixture->npu);
    assert_int_equal(fixture_read(fixture, NPU_REG_PERF_STATUS), 0);
}

#define MAKE_TEST(setup, test) \
    cmocka_unit_test_setup_teardown(test, setup, free_fixture)

int main(void)
{
    const struct CMUnitTest tests[] = {
        MAKE_TEST(setup_mid_burst, test_irq_rises_after_result_latency),
        MAKE_TEST(setup_mid_burst, test_output_is_stored_at_write_response),
        MAKE_TEST(setup_mid_burst, test_abort_drains_outstanding_request),
        MAKE_TEST(setup_mid_burst, test_bus_error_during_drain_overrides_abort),
        cmocka_unit_test(test_fault_overrides_simultaneous_abort),
        cmocka_unit_test(test_fault_is_visible_during_drain),
        MAKE_TEST(setup_mid_burst, test_pause_waits_for_outstanding_burst),
        MAKE_TEST(setup_mid_burst, test_abort_ends_paused_job),
        MAKE_TEST(setup_mid_burst, test_pause_suspends_drain),
        MAKE_TEST(setup_mid_burst, test_quiesce_aborts_before_ack),
        MAKE_TEST(setup_idle, test_quiesce_aborts_pending_launch),
        MAKE_TEST(setup_mid_burst, test_resource_reset_drains_and_keeps_result),
        MAKE_TEST(setup_mid_burst, test_flush_skips_drain),
        MAKE_TEST(setup_mid_burst, test_flush_suppresses_unpublished_done),
        MAKE_TEST(setup_mid_burst, test_flush_keeps_earlier_fault),
        MAKE_TEST(setup_mid_burst, test_hp_reset_clears_core),
        MAKE_TEST(setup_mid_burst, test_pclk_reset_discards_result),
        MAKE_TEST(setup_mid_burst, test_hard_reset_restores_initial_state),
        MAKE_TEST(setup_idle, test_idle_inputs_publish_no_result),
        MAKE_TEST(setup_mid_burst, test_snapshot_is_exact_and_atomic),
        MAKE_TEST(setup_mid_burst, test_pending_snapshot_delays_result),
        MAKE_TEST(setup_mid_burst, test_reset_cancels_snapshot),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
