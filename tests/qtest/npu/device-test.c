/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the NPU device's register access, virtual time and memory timing. */
#include "qemu/osdep.h"
#include "hw/qemu/npu/apb4-npu.h"
#include "fixture.h"

constexpr int ACCESS_CYCLES = 36;
/* From START to cycle 0, and from the last cycle to the interrupt. */
constexpr int OVERHEAD_CYCLES = 13;

static uint64_t get_job_cycles(void)
{
    return get_fault_free_result()->counters[NPU_ACTIVE_CYCLES] +
           OVERHEAD_CYCLES;
}

static void assert_duration(int64_t ns, uint64_t cycles)
{
    g_assert_cmpfloat_with_epsilon(ns * HP_MHZ / 1000.0, cycles, 1);
}

static void test_narrow_access_reads_but_does_not_write(void)
{
    QTestState *qts = fixture_start(" ");

    assert_register(qts, IP_ID, NPU_IP_ID);
    g_assert_cmphex(qtest_readb(qts, NPU_BASE + 3), ==, NPU_IP_ID >> 24);
    write_npu_register(qts, JOB_ID, JOB_ID);
    qtest_writew(qts, NPU_BASE + NPU_REG_JOB_ID, 1);
    qtest_writeb(qts, NPU_BASE + NPU_REG_JOB_ID + 3, 1);
    assert_register(qts, JOB_ID, JOB_ID);
    qtest_quit(qts);
}

static void test_irq_rises_at_job_end(void)
{
    QTestState *qts = fixture_start_with_job(" ");
    int64_t start_ns = qtest_clock_step(qts, 12345);

    start_job(qts);
    assert_duration(wait_for_irq(qts) - start_ns, get_job_cycles());
    write_npu_register(qts, IRQ_ENABLE, 0);
    g_assert_false(qtest_get_irq(qts, 0));
    write_npu_register(qts, IRQ_ENABLE, NPU_IRQ_DONE);
    g_assert_true(qtest_get_irq(qts, 0));
    qtest_quit(qts);
}

static void test_poll_advances_model(void)
{
    QTestState *qts = fixture_start_with_job(" ");
    uint64_t poll_count = 1;
    int64_t start_ns;

    start_job(qts);
    while (read_npu_register(qts, STATUS) & NPU_STATUS_BUSY) {
        g_assert_cmpuint(poll_count++, <, get_job_cycles());
    }
    g_assert_cmpuint(poll_count, ==,
                     DIV_ROUND_UP(get_job_cycles(), ACCESS_CYCLES));

    /* Only its own polls move the next job ahead of the clock. */
    write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    start_ns = qtest_clock_step(qts, 1);
    start_job(qts);
    read_npu_register(qts, STATUS);
    read_npu_register(qts, STATUS);
    assert_duration(wait_for_irq(qts) - start_ns,
                    get_job_cycles() - 2 * ACCESS_CYCLES);
    qtest_quit(qts);
}

static void test_output_is_not_written_early(void)
{
    QTestState *qts =
        fixture_start_with_job(",npu-inject=abort@2:%d", MID_JOB_CYCLE);
    uint8_t intermediate[TENSOR_BYTES];
    size_t bytes_at_abort;
    JobResult result;

    start_job(qts);
    step_cycles(qts, MID_JOB_CYCLE - ACCESS_CYCLES);
    read_npu_register(qts, STATUS);
    qtest_bufread(qts, INTERMEDIATE_BASE, intermediate, sizeof(intermediate));
    wait_for_irq(qts);

    write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    load_job(qts);
    result = run_job(qts);
    bytes_at_abort = count_written_bytes(result.intermediate);
    g_assert_cmpuint(bytes_at_abort, <, TENSOR_BYTES);
    g_assert_cmpuint(count_written_bytes(intermediate), <=, bytes_at_abort);
    qtest_quit(qts);
}

static void test_monitor_access_takes_no_time(void)
{
    QTestState *qts = fixture_start_with_job(" ");

    start_job(qts);
    for (int i = 0; i < 3; i++) {
        g_free(qtest_hmp(qts, "xp /52xw 0x%x", NPU_BASE));
        g_free(qtest_hmp(qts, "x /52xw 0x%x", NPU_BASE));
        g_free(qtest_hmp(qts, "info npu counters"));
    }
    assert_duration(wait_for_irq(qts), get_job_cycles());
    assert_register(qts, PERF_STATUS, 0);
    qtest_quit(qts);
}

static uint64_t measure_active_cycles(const char *options)
{
    QTestState *qts = fixture_start("%s", options);
    JobResult result;

    load_job(qts);
    result = run_job(qts);
    qtest_quit(qts);
    g_assert_cmpmem(result.output, TENSOR_BYTES,
                    get_fault_free_result()->output, TENSOR_BYTES);
    return result.counters[NPU_ACTIVE_CYCLES];
}

static void test_timing_options_set_cycle_count(void)
{
    uint64_t ideal = get_fault_free_result()->counters[NPU_ACTIVE_CYCLES];
    unsigned store_count = TENSOR_EXTENT * TENSOR_EXTENT;

    g_assert_cmpuint(measure_active_cycles(" "), ==,
                     measure_active_cycles(",npu-memory=sdram"));
    g_assert_cmpuint(measure_active_cycles(",npu-timing=sdram:1:0:0:1"), ==,
                     ideal);
    g_assert_cmpuint(measure_active_cycles(
                         ",npu-memory=ideal -global apb4-npu.sdram-b-delay=4"),
                     ==, ideal + JOB_DESCRIPTOR_COUNT * store_count * 3);
    g_assert_cmpuint(
        measure_active_cycles(",npu-memory=ideal,npu-timing=sram:9:9:9:9,"
                              "npu-timing=0x38050000+256:1:0:0:6"),
        ==, ideal + store_count / 2 * 5);
}

static void test_dma_reaches_sram_and_qpi(void)
{
    static const uint32_t bases[] = { SRAM_BASE, QPI_BASE };
    QTestState *qts = fixture_start_with_job(" ");

    for (size_t i = 0; i < ARRAY_SIZE(bases); i++) {
        JobResult result;

        patch_descriptor(qts, 0, NPU_WORD_OUTPUT_BASE, bases[i]);
        patch_descriptor(qts, 1, NPU_WORD_INPUT0_BASE, bases[i]);
        result = run_job(qts);
        qtest_bufread(qts, bases[i], result.intermediate, TENSOR_BYTES);
        assert_fault_free_result(&result);
        write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    }
    g_assert_cmpuint(get_npu_uint_property(qts, APB4_NPU_WRITE_BEATS), ==,
                     ARRAY_SIZE(bases) * JOB_DESCRIPTOR_COUNT * TENSOR_BYTES /
                         8);
    qtest_quit(qts);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    qtest_add_func("npu/device/narrow-access-reads-but-does-not-write",
                   test_narrow_access_reads_but_does_not_write);
    qtest_add_func("npu/device/irq-rises-at-job-end",
                   test_irq_rises_at_job_end);
    qtest_add_func("npu/device/poll-advances-model", test_poll_advances_model);
    qtest_add_func("npu/device/output-is-not-written-early",
                   test_output_is_not_written_early);
    qtest_add_func("npu/device/monitor-access-takes-no-time",
                   test_monitor_access_takes_no_time);
    qtest_add_func("npu/device/timing-options-set-cycle-count",
                   test_timing_options_set_cycle_count);
    qtest_add_func("npu/device/dma-reaches-sram-and-qpi",
                   test_dma_reaches_sram_and_qpi);
    return g_test_run();
}
