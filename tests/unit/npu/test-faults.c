/* SPDX-License-Identifier: MIT */
/* Injected faults, fault and access error messages, and errata detectors. */
#include "tests/unit/npu/goldens.h"

#define JOB "sweep_fc_co8_k8"

constexpr int JOB_CYCLES = 319;
/* The job cycle in which the first burst is issued. */
constexpr int FIRST_ISSUE_CYCLE = 3;
constexpr int GUARD_TIMEOUT = 500;
constexpr int LONG_WAIT_CYCLES = 1000000;

static uint8_t *get_host_pointer(Fixture *fixture, uint32_t address)
{
    NpuWindow window = {};

    fixture->bench->memory.resolve(fixture->bench, address, true, &window);
    return window.host;
}

static void set_word(Fixture *fixture, NpuWord word, uint32_t value)
{
    value = GUINT32_TO_LE(value);
    memcpy(get_host_pointer(fixture, fixture->bench->vector->job_base +
                                         word * sizeof(value)),
           &value, sizeof(value));
}

static void test_stall_delays_job(void **)
{
    g_autoptr(Fixture) fixture = start_golden_job(JOB);
    const uint64_t delay = 400 - NPU_COMMAND_CYCLES - FIRST_ISSUE_CYCLE;

    fixture->guard_timeout = GUARD_TIMEOUT;
    npu_inject_stall(fixture->npu, NPU_TARGET_SDRAM, 400);
    npu_inject_stall(fixture->npu, NPU_TARGET_SRAM, NPU_NEVER);
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_DONE, NPU_FAULT_NONE);
    assert_int_equal(fixture_get_counter(fixture, NPU_ACTIVE_CYCLES),
                     JOB_CYCLES + delay);
    assert_int_equal(fixture_get_counter(fixture, NPU_DMA_STALL_CYCLES), delay);
    assert_rerun_matches(fixture);
}

static void test_guard_isolates_stalled_target(void **)
{
    g_autoptr(Fixture) fixture = start_golden_job(JOB);

    fixture->guard_timeout = GUARD_TIMEOUT;
    npu_inject_stall(fixture->npu, NPU_TARGET_SDRAM, NPU_NEVER);
    assert_int_equal(npu_get_next_event_cycle(fixture->npu),
                     NPU_COMMAND_CYCLES + FIRST_ISSUE_CYCLE + GUARD_TIMEOUT);
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_AXI_READ);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_INFO),
                     NPU_INFO_NO_LANE | NPU_INFO_READ | NPU_SLVERR);
    assert_int_equal(npu_get_outputs(fixture->npu).isolated,
                     1 << NPU_TARGET_SDRAM);

    npu_inject_stall(fixture->npu, NPU_TARGET_SDRAM, 0);
    assert_true(
        fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_SOFT_RESET));
    npu_run(fixture->npu);
    testbench_run(fixture->bench);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_AXI_READ);
    fixture_pulse_input(fixture, NPU_INPUT_HP_RESET);
    assert_rerun_matches(fixture);
}

static Fixture *start_stalled_job(void)
{
    Fixture *fixture = start_golden_job(JOB);

    npu_inject_stall(fixture->npu, NPU_TARGET_SDRAM, NPU_NEVER);
    npu_run(fixture->npu);
    assert_int_equal(fixture_get_counter(fixture, NPU_ACTIVE_CYCLES),
                     NPU_DEFAULT_TIMEOUT + 1);
    assert_int_equal(npu_get_next_event_cycle(fixture->npu), NPU_NEVER);
    fixture_wait_cycles(fixture, LONG_WAIT_CYCLES);
    assert_int_equal(fixture_read(fixture, NPU_REG_STATUS),
                     NPU_STATUS_BUSY | NPU_STATUS_DRAINING);
    return fixture;
}

static void test_watchdog_waits_for_outstanding_burst(void **)
{
    g_autoptr(Fixture) released = start_stalled_job();
    g_autoptr(Fixture) flushed = start_stalled_job();

    npu_inject_stall(released->npu, NPU_TARGET_SDRAM, 0);
    npu_run(released->npu);
    assert_job_ended(released, NPU_RESULT_ERROR, NPU_FAULT_NO_PROGRESS);
    assert_int_equal(fixture_get_counter(released, NPU_DMA_READ_BYTES), 128);

    fixture_pulse_input(flushed, NPU_INPUT_FLUSH);
    npu_run(flushed->npu);
    assert_job_ended(flushed, NPU_RESULT_ERROR, NPU_FAULT_NO_PROGRESS);
}

static void test_protocol_error_requires_flush(void **)
{
    g_autoptr(Fixture) fixture = start_golden_job(JOB);

    run_until_phase(fixture, NPU_PHASE_DRAIN);
    npu_inject_protocol_error(fixture->npu);
    fixture_wait_cycles(fixture, LONG_WAIT_CYCLES);
    assert_int_equal(fixture_read(fixture, NPU_REG_STATUS),
                     NPU_STATUS_BUSY | NPU_STATUS_DRAINING);
    assert_int_equal(fixture->bytes_written, 0);
    fixture_pulse_input(fixture, NPU_INPUT_FLUSH);
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_AXI_PROTOCOL);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_INFO),
                     NPU_INFO_NO_LANE | NPU_INFO_WRITE);
    assert_rerun_matches(fixture);
}

static void test_local_state_error_fails_next_job(void **)
{
    g_autoptr(Fixture) fixture = fixture_new(find_golden(JOB), EXEC_PATH_FAST);

    npu_inject_local_state_error(fixture->npu);
    assert_int_equal(fixture_read(fixture, NPU_REG_STATUS), NPU_STATUS_READY);
    testbench_run(fixture->bench);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_LOCAL_STATE);
    assert_int_equal(fixture_get_counter(fixture, NPU_ACTIVE_CYCLES), 1);
    assert_rerun_matches(fixture);
}

static void test_invalid_bus_error_ranges_are_rejected(void **)
{
    static const NpuBusError invalid[] = {
        { false, 0, 0, NPU_SLVERR },
        { false, UINT32_MAX, 2, NPU_SLVERR },
        { true, 0, 1, NPU_OKAY },
    };
    g_autoptr(Fixture) fixture = fixture_new(find_golden(JOB), EXEC_PATH_FAST);

    for (size_t i = 0; i < G_N_ELEMENTS(invalid); i++) {
        assert_false(npu_set_bus_errors(fixture->npu, &invalid[i], 1));
    }
    assert_rerun_matches(fixture);
}

/* Half of the output is mapped, so only the first of two bursts is stored. */
static void test_unmapped_store_faults(void **)
{
    g_autoptr(Fixture) fixture =
        fixture_new(find_golden("sweep_clamp_c128"), EXEC_PATH_FAST);
    uint32_t output =
        get_golden_descriptor(fixture->bench->vector, 0).output.base;

    set_word(fixture, NPU_WORD_OUTPUT_BASE, output + 64);
    testbench_run(fixture->bench);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_AXI_WRITE);
    assert_int_equal(fixture->bytes_written, 64);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_ADDRESS),
                     output + 184);
    assert_int_equal(
        fixture_find_last_event(fixture, NPU_EVENT_MEMORY_ERROR)->burst.address,
        output + 128);
    assert_contains(fixture_get_view(fixture).fault.text,
                    "write of output at 0x38011080 returned DECERR");
}

static void test_descriptor_crossing_4_gib_faults(void **)
{
    g_autoptr(Fixture) fixture = fixture_new(find_golden(JOB), EXEC_PATH_FAST);

    assert_true(fixture_write(fixture, NPU_REG_JOB_BASE, 0xffffffc0));
    assert_true(fixture_write(fixture, NPU_REG_JOB_COUNT, 1));
    assert_true(fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_START));
    npu_run(fixture->npu);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_RANGE);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_ADDRESS), 0xffffffc0);
    assert_int_equal(fixture_get_counter(fixture, NPU_DMA_READ_BYTES), 0);
}

static void test_weight_minus_128_faults_at_request_end(void **)
{
    g_autoptr(Fixture) fixture =
        fixture_new(find_golden("sweep_fc_co16_k1024"), EXEC_PATH_FAST);
    NpuDescriptor d = get_golden_descriptor(fixture->bench->vector, 0);

    *get_host_pointer(fixture, d.weight_base + 5) = 0x80;
    testbench_run(fixture->bench);
    assert_job_ended(fixture, NPU_RESULT_ERROR, NPU_FAULT_DESCRIPTOR);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_ADDRESS),
                     d.weight_base);
    assert_int_equal(fixture_get_counter(fixture, NPU_DMA_READ_BYTES),
                     128 + 8192);
    assert_int_equal(fixture_get_counter(fixture, NPU_ACTIVE_CYCLES),
                     40 + (1 + 128 * 11) + 1);
}

static void test_fault_messages_give_cause(void **)
{
    static const char *const cases[][2] = {
        { "fault_slice_1025",
          "descriptor 0: K_SLICE (word 15) is 1025, but must be 1 to 1024" },
        { "fault_add_channels", "descriptor 1: CHANNELS (word 7) is " },
        { "fault_wrong_output_size", "stride and padding give " },
        { "fault_output_overlaps_weights", "at OUTPUT_BASE 0x" },
        { "fault_param_shift_31", "is 31, but a shift must be -31 to 30" },
        { "fault_fc_sum_overflow",
          "row 0, column 0, channel 5 overflows int32" },
        { "fault_read_weights", "read of weights at 0x3801106" },
        { "watchdog_dw_ideal_721", "TIMEOUT_CYCLES is 721" },
        { "finding_weight_minus_128_fc", "0x38011000 is -128" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Fixture) fixture = start_golden_job(cases[i][0]);

        npu_run(fixture->npu);
        assert_int_equal(fixture_count_events(fixture, NPU_EVENT_FAULT), 1);
        assert_contains(fixture_find_last_event(fixture, NPU_EVENT_FAULT)->text,
                        cases[i][1]);
    }
}

static void test_access_error_messages_give_cause(void **)
{
    static const struct {
        uint32_t offset, value;
        const char *text;
    } cases[] = {
        { NPU_REG_CONTROL, NPU_CONTROL_START,
          "write of 0x1 to CONTROL failed with PSLVERR: JOB_COUNT is 0" },
        { NPU_REG_STATUS, 1,
          "STATUS failed with PSLVERR: the register is read-only" },
        { NPU_REG_JOB_COUNT, 0x10000, "at most 65535" },
        { NPU_REG_END, 0,
          "offset 0x0d0 failed with PSLVERR: the offset must be below 0x0d0" },
        { NPU_REG_JOB_ID + 1, 0, "must be a multiple of 4" },
    };
    g_autoptr(Fixture) fixture = fixture_new(find_golden(JOB), EXEC_PATH_FAST);
    uint32_t value;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_false(fixture_write(fixture, cases[i].offset, cases[i].value));
        assert_contains(
            fixture_find_last_event(fixture, NPU_EVENT_ACCESS_ERROR)->text,
            cases[i].text);
    }
    assert_false(npu_write(fixture->npu, NPU_REG_JOB_ID, 0, 0x3));
    assert_contains(
        fixture_find_last_event(fixture, NPU_EVENT_ACCESS_ERROR)->text,
        "the strobe is 0x3, but must be 0xf");
    assert_false(npu_peek(fixture->npu, NPU_REG_CONTROL, &value));
    assert_int_equal(fixture_count_events(fixture, NPU_EVENT_ACCESS_ERROR),
                     G_N_ELEMENTS(cases) + 1);
    assert_false(npu_read(fixture->npu, NPU_REG_CONTROL, &value));
    assert_contains(
        fixture_find_last_event(fixture, NPU_EVENT_ACCESS_ERROR)->text,
        "write-only");
}

static bool run_and_detect_stale_sums(Fixture *fixture)
{
    assert_true(
        fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_SOFT_RESET));
    npu_run(fixture->npu);
    testbench_run(fixture->bench);
    assert_job_ended(fixture, NPU_RESULT_DONE, NPU_FAULT_NONE);
    return fixture_get_view(fixture).errata &
           NPU_ERRATUM_BIT(NPU_ERRATUM_STALE_SUMS);
}

static void test_stale_sums_erratum_warns_once(void **)
{
    g_autoptr(Fixture) fixture =
        fixture_new(find_golden("model_kws_ideal"), EXEC_PATH_FAST);

    assert_false(run_and_detect_stale_sums(fixture));
    assert_true(run_and_detect_stale_sums(fixture));
    assert_true(run_and_detect_stale_sums(fixture));
    assert_int_equal(fixture_count_events(fixture, NPU_EVENT_ERRATUM), 1);
    assert_contains(fixture_find_last_event(fixture, NPU_EVENT_ERRATUM)->text,
                    "NPU-E1: descriptor 9 ");
    npu_reset(fixture->npu);
    assert_false(run_and_detect_stale_sums(fixture));
}

static void test_sum_clearing_descriptor_does_not_warn(void **)
{
    for (ExecPath path = 0; path < EXEC_PATH_COUNT; path++) {
        g_autoptr(Fixture) fixture =
            fixture_new(find_golden("sweep_clamp_c16"), path);
        uint8_t *input = get_host_pointer(
            fixture,
            get_golden_descriptor(fixture->bench->vector, 0).input0.base);

        set_word(fixture, NPU_WORD_VERSION_OPCODE,
                 NPU_DESCRIPTOR_VERSION << 16 | NPU_OP_GLOBAL_AVERAGE_POOL);
        set_word(fixture, NPU_WORD_KERNEL_STRIDE, 0);
        assert_false(run_and_detect_stale_sums(fixture));
        assert_true(run_and_detect_stale_sums(fixture));
        memset(input, 0, 16);
        assert_false(run_and_detect_stale_sums(fixture));
        memset(input, 1, 16);
        assert_false(run_and_detect_stale_sums(fixture));
    }
}

static void test_aborted_global_average_retains_sums(void **)
{
    g_autoptr(Fixture) fixture = start_golden_job("sweep_gap_c8_w9");

    run_until_phase(fixture, NPU_PHASE_DIVIDE);
    assert_true(fixture_write(fixture, NPU_REG_CONTROL, NPU_CONTROL_ABORT));
    npu_run(fixture->npu);
    assert_true(run_and_detect_stale_sums(fixture));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stall_delays_job),
        cmocka_unit_test(test_guard_isolates_stalled_target),
        cmocka_unit_test(test_watchdog_waits_for_outstanding_burst),
        cmocka_unit_test(test_protocol_error_requires_flush),
        cmocka_unit_test(test_local_state_error_fails_next_job),
        cmocka_unit_test(test_invalid_bus_error_ranges_are_rejected),
        cmocka_unit_test(test_unmapped_store_faults),
        cmocka_unit_test(test_descriptor_crossing_4_gib_faults),
        cmocka_unit_test(test_weight_minus_128_faults_at_request_end),
        cmocka_unit_test(test_fault_messages_give_cause),
        cmocka_unit_test(test_access_error_messages_give_cause),
        cmocka_unit_test(test_stale_sums_erratum_warns_once),
        cmocka_unit_test(test_sum_clearing_descriptor_does_not_warn),
        cmocka_unit_test(test_aborted_global_average_retains_sums),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
