/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of each row of the NPU's lifecycle table, through the GPIO inputs. */
#include "qemu/osdep.h"
#include "hw/qemu/npu/apb4-npu.h"
#include "fixture.h"

constexpr int PAUSE_CYCLES = 7200;

static QTestState *start_with_running_job(void)
{
    QTestState *qts = fixture_start_with_job(" ");

    start_job(qts);
    step_cycles(qts, MID_JOB_CYCLE);
    return qts;
}

/* A cancelled job keeps what it had stored, and stores no more. */
static void assert_partial_output(QTestState *qts, uint32_t result_code,
                                  uint32_t fault, uint32_t irq_state)
{
    JobResult result = finish_job(qts);
    size_t written_bytes = count_written_bytes(result.intermediate);

    g_assert_cmpuint(result.result_code, ==, result_code);
    g_assert_cmpuint(result.fault, ==, fault);
    assert_register(qts, IRQ_STATE, irq_state);
    g_assert_cmpuint(written_bytes, >, 0);
    g_assert_cmpuint(written_bytes, <, TENSOR_BYTES);
    g_assert_cmpmem(result.intermediate, written_bytes,
                    get_fault_free_result()->intermediate, written_bytes);
    g_assert_cmpuint(count_written_bytes(result.output), ==, 0);
}

static void assert_aborted(QTestState *qts)
{
    assert_partial_output(qts, NPU_RESULT_ABORTED, NPU_FAULT_NONE,
                          NPU_IRQ_ABORTED);
}

static void assert_cancelled(QTestState *qts)
{
    assert_partial_output(qts, NPU_RESULT_RESET_CANCELLED,
                          NPU_FAULT_RESET_CANCELLED, NPU_IRQ_ERROR);
}

static void test_abort_keeps_partial_output(void)
{
    QTestState *qts = start_with_running_job();

    write_npu_register(qts, CONTROL, NPU_CONTROL_ABORT);
    assert_aborted(qts);
    assert_recovery(qts);

    /* Once the job has ended, ABORT does nothing. */
    write_npu_register(qts, CONTROL, NPU_CONTROL_ABORT);
    step_until_idle(qts);
    assert_register(qts, RESULT_CODE, NPU_RESULT_DONE);
    assert_register(qts, IRQ_STATE, NPU_IRQ_DONE);
    qtest_quit(qts);
}

/* Abort while the first descriptor's read is still waiting for its data. */
static QTestState *abort_during_slow_read(const char *options)
{
    QTestState *qts = fixture_start_with_job(
        "%s -global apb4-npu.sdram-r-first=2000", options);

    start_job(qts);
    write_npu_register(qts, CONTROL, NPU_CONTROL_ABORT);
    assert_register(qts, STATUS, NPU_STATUS_BUSY | NPU_STATUS_DRAINING);
    g_assert_false(qtest_get_irq(qts, 0));
    return qts;
}

static void test_abort_drains_pending_read(void)
{
    QTestState *qts = abort_during_slow_read("");

    g_assert_cmpuint(finish_job(qts).result_code, ==, NPU_RESULT_ABORTED);
    qtest_quit(qts);
}

static void test_fault_overrides_abort(void)
{
    QTestState *qts =
        abort_during_slow_read(",npu-bus-error=read:0x38000000+1:2");
    JobResult result = finish_job(qts);

    g_assert_cmpuint(result.result_code, ==, NPU_RESULT_ERROR);
    g_assert_cmpuint(result.fault, ==, NPU_FAULT_AXI_READ);
    assert_register(qts, IRQ_STATE, NPU_IRQ_ERROR);
    qtest_quit(qts);
}

static void test_watchdog_faults_without_progress(void)
{
    QTestState *qts = fixture_start_with_job(" ");

    /* Set-up and the first pack make no progress for longer than this. */
    write_npu_register(qts, TIMEOUT_CYCLES, 30);
    g_assert_cmpuint(run_job(qts).fault, ==, NPU_FAULT_NO_PROGRESS);
    write_npu_register(qts, TIMEOUT_CYCLES, 200);
    assert_recovery(qts);
    qtest_quit(qts);
}

static void test_clock_pause_preserves_result(void)
{
    QTestState *qts = fixture_start_with_job(" ");
    JobResult result;

    /* Much shorter than the pause, which the watchdog must not count. */
    write_npu_register(qts, TIMEOUT_CYCLES, 200);
    start_job(qts);
    step_cycles(qts, MID_JOB_CYCLE);
    drive_npu_input(qts, APB4_NPU_CLOCK_PAUSE, true);
    step_cycles(qts, PAUSE_CYCLES);
    g_assert_true(get_npu_status_flag(qts, APB4_NPU_PAUSE_ACK));
    assert_register(qts, STATUS, NPU_STATUS_BUSY | NPU_STATUS_CLOCK_PAUSED);
    drive_npu_input(qts, APB4_NPU_CLOCK_PAUSE, false);

    result = finish_job(qts);
    g_assert_false(get_npu_status_flag(qts, APB4_NPU_PAUSE_ACK));
    g_assert_cmpuint(result.counters[NPU_CLOCK_PAUSE_CYCLES], <=,
                     PAUSE_CYCLES + 1);
    g_assert_cmpuint(result.counters[NPU_CLOCK_PAUSE_CYCLES], >,
                     PAUSE_CYCLES - 100);
    result.counters[NPU_CLOCK_PAUSE_CYCLES] = 0;
    assert_fault_free_result(&result);
    qtest_quit(qts);
}

/* Raise `input`, assert that the NPU releases the bus, and lower it. */
static void assert_block_handshake(QTestState *qts, const char *input,
                                   uint32_t owner_status)
{
    drive_npu_input(qts, input, true);
    step_until_idle(qts);
    g_assert_true(get_npu_status_flag(qts, APB4_NPU_BLOCK_ACK));
    g_assert_true(get_npu_status_flag(qts, APB4_NPU_IDLE));
    assert_register(qts, OWNER_STATUS, owner_status);
    g_assert_false(read_npu_register(qts, STATUS) & NPU_STATUS_READY);
    drive_npu_input(qts, input, false);
    step_until_idle(qts);
    g_assert_false(get_npu_status_flag(qts, APB4_NPU_BLOCK_ACK));
}

static void test_quiesce_aborts_job(void)
{
    QTestState *qts = start_with_running_job();

    g_assert_false(get_npu_status_flag(qts, APB4_NPU_IDLE));
    assert_block_handshake(qts, APB4_NPU_QUIESCE, NPU_OWNER_QUIESCE);
    assert_aborted(qts);
    assert_recovery(qts);
    qtest_quit(qts);
}

static void test_resource_reset_cancels_job(void)
{
    QTestState *qts = start_with_running_job();

    assert_block_handshake(qts, APB4_NPU_RESOURCE_RESET, NPU_OWNER_RESET);
    assert_cancelled(qts);
    assert_register(qts, RECOVERY_GENERATION, 1);
    assert_recovery(qts);
    qtest_quit(qts);
}

static void assert_shell_is_reset(QTestState *qts)
{
    g_assert_false(qtest_get_irq(qts, 0));
    assert_register(qts, STATUS, NPU_STATUS_READY);
    assert_register(qts, IRQ_STATE, 0);
    assert_register(qts, IRQ_ENABLE, 0);
    assert_register(qts, JOB_BASE, 0);
    assert_register(qts, RESULT_CODE, NPU_RESULT_NONE);
    assert_register(qts, TIMEOUT_CYCLES, NPU_DEFAULT_TIMEOUT);
}

static void test_soft_reset_requires_idle(void)
{
    QTestState *qts = start_with_running_job();
    JobResult result;

    write_npu_register(qts, CONTROL,
                       NPU_CONTROL_SOFT_RESET); /* rejected while busy */
    result = finish_job(qts);
    assert_fault_free_result(&result);

    write_npu_register(qts, CONTROL, NPU_CONTROL_SOFT_RESET);
    step_until_idle(qts);
    assert_shell_is_reset(qts);
    g_assert_cmpuint(read_counter(qts, NPU_ACTIVE_CYCLES), ==, 0);
    assert_recovery(qts);
    qtest_quit(qts);
}

static void pulse_input(QTestState *qts, const char *input)
{
    drive_npu_input(qts, input, true);
    step_cycles(qts, 100);
    g_assert_false(read_npu_register(qts, STATUS) & NPU_STATUS_READY);
    drive_npu_input(qts, input, false);
    step_until_idle(qts);
}

static void assert_job_discarded(QTestState *qts)
{
    JobResult result;

    assert_shell_is_reset(qts);
    result = read_job_result(qts);
    g_assert_cmpuint(count_written_bytes(result.intermediate), <, TENSOR_BYTES);
    assert_recovery(qts);
}

static void test_pclk_reset_discards_job(void)
{
    QTestState *qts = start_with_running_job();

    pulse_input(qts, APB4_NPU_PCLK_RESET);
    assert_job_discarded(qts);
    qtest_quit(qts);
}

static void test_system_reset_discards_job(void)
{
    QTestState *qts = start_with_running_job();

    qtest_system_reset(qts);
    step_until_idle(qts);
    assert_register(qts, RECOVERY_GENERATION, 0);
    assert_job_discarded(qts);
    qtest_quit(qts);
}

static void test_input_pulse_cancels_job(const void *input)
{
    QTestState *qts = start_with_running_job();

    pulse_input(qts, input);
    assert_cancelled(qts);
    assert_register(qts, RECOVERY_GENERATION, 1);
    assert_recovery(qts);
    assert_register(qts, PERF_GENERATION, 1);
    qtest_quit(qts);
}

static void test_idle_input_pulse_gives_no_result(void)
{
    static const char *const inputs[] = {
        APB4_NPU_QUIESCE, APB4_NPU_RESOURCE_RESET, APB4_NPU_CLOCK_PAUSE,
        APB4_NPU_FLUSH,   APB4_NPU_HP_RESET,
    };
    QTestState *qts = fixture_start_with_job(" ");

    for (size_t i = 0; i < ARRAY_SIZE(inputs); i++) {
        pulse_input(qts, inputs[i]);
        assert_register(qts, STATUS, NPU_STATUS_READY);
        assert_register(qts, IRQ_STATE, 0);
    }
    assert_recovery(qts);
    qtest_quit(qts);
}

static void test_snapshot_latches_live_counters(void)
{
    QTestState *qts = start_with_running_job();
    uint64_t first = read_counter_snapshot(qts, NPU_ACTIVE_CYCLES);
    uint64_t second;

    /* The interval also has three access times: two reads and one wait. */
    step_cycles(qts, 720);
    second = read_counter_snapshot(qts, NPU_ACTIVE_CYCLES);
    g_assert_cmpuint(first, >, MID_JOB_CYCLE - 10);
    g_assert_cmpuint(first, <, MID_JOB_CYCLE + 36);
    g_assert_cmpuint(second - first, ==, 720 + 3 * 36);

    /* The end of the job does not change the snapshot. */
    wait_for_irq(qts);
    g_assert_cmpuint(read_counter(qts, NPU_ACTIVE_CYCLES), ==, second);
    assert_register(qts, PERF_JOB_ID, JOB_ID);
    qtest_quit(qts);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    qtest_add_func("npu/lifecycle/abort-keeps-partial-output",
                   test_abort_keeps_partial_output);
    qtest_add_func("npu/lifecycle/abort-drains-pending-read",
                   test_abort_drains_pending_read);
    qtest_add_func("npu/lifecycle/fault-overrides-abort",
                   test_fault_overrides_abort);
    qtest_add_func("npu/lifecycle/watchdog-faults-without-progress",
                   test_watchdog_faults_without_progress);
    qtest_add_func("npu/lifecycle/clock-pause-preserves-result",
                   test_clock_pause_preserves_result);
    qtest_add_func("npu/lifecycle/quiesce-aborts-job", test_quiesce_aborts_job);
    qtest_add_func("npu/lifecycle/resource-reset-cancels-job",
                   test_resource_reset_cancels_job);
    qtest_add_func("npu/lifecycle/soft-reset-requires-idle",
                   test_soft_reset_requires_idle);
    qtest_add_func("npu/lifecycle/pclk-reset-discards-job",
                   test_pclk_reset_discards_job);
    qtest_add_func("npu/lifecycle/system-reset-discards-job",
                   test_system_reset_discards_job);
    qtest_add_data_func("npu/lifecycle/hp-reset-cancels-job", APB4_NPU_HP_RESET,
                        test_input_pulse_cancels_job);
    qtest_add_data_func("npu/lifecycle/flush-cancels-job", APB4_NPU_FLUSH,
                        test_input_pulse_cancels_job);
    qtest_add_func("npu/lifecycle/idle-input-pulse-gives-no-result",
                   test_idle_input_pulse_gives_no_result);
    qtest_add_func("npu/lifecycle/snapshot-latches-live-counters",
                   test_snapshot_latches_live_counters);
    return g_test_run();
}
