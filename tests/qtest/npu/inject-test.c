/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of each injection, by option and over QMP, and of real bus faults. */
#include "qemu/osdep.h"
#include "qobject/qdict.h"
#include "hw/npu/schedule/memory.h"
#include "hw/qemu/npu/apb4-npu.h"
#include "fixture.h"

constexpr uint32_t SYSCTRL_MEM_PAD_CTRL = 0x1000b0d0;
constexpr uint32_t PAD_MODE_OPI = 2;

#define MAKE_READ_INFO(response) (NPU_INFO_NO_LANE | NPU_INFO_READ | (response))
#define MAKE_WRITE_INFO(response) \
    (NPU_INFO_NO_LANE | NPU_INFO_WRITE | (response))

typedef struct InjectionCase {
    const char *name, *property, *value;
    uint32_t result_code, fault;
    uint32_t address, info; /* checked for bus errors */
    uint64_t active_cycles; /* checked unless 0 */
} InjectionCase;

static const InjectionCase cases[] = {
    { "read-error", "bus-error", "read:0x38010009+1:2",
      .result_code = NPU_RESULT_ERROR, .fault = NPU_FAULT_AXI_READ,
      .address = INPUT_BASE + 8, .info = MAKE_READ_INFO(NPU_SLVERR) },
    { "write-error", "bus-error", "read:0+4:1;write:0x38050010+8:decerr",
      .result_code = NPU_RESULT_ERROR, .fault = NPU_FAULT_AXI_WRITE,
      .address = OUTPUT_BASE + 16, .info = MAKE_WRITE_INFO(NPU_DECERR) },
    { "local-state-error", "inject", "local-state-error",
      .result_code = NPU_RESULT_ERROR, .fault = NPU_FAULT_LOCAL_STATE },
    { "protocol-error", "inject", "protocol-error@100;flush@5000",
      .result_code = NPU_RESULT_ERROR, .fault = NPU_FAULT_AXI_PROTOCOL },
    { "abort", "inject", "abort@1234", .result_code = NPU_RESULT_ABORTED,
      .active_cycles = 1234 },
    { "quiesce", "inject", "quiesce:50@1234",
      .result_code = NPU_RESULT_ABORTED },
    { "clock-pause", "inject", "clock-pause:on@99;clock-pause:off@999",
      .result_code = NPU_RESULT_DONE },
    { "resource-reset", "inject", "resource-reset:50@1234",
      .result_code = NPU_RESULT_RESET_CANCELLED,
      .fault = NPU_FAULT_RESET_CANCELLED },
    { "flush", "inject", "flush@1234",
      .result_code = NPU_RESULT_RESET_CANCELLED,
      .fault = NPU_FAULT_RESET_CANCELLED },
    { "hp-reset", "inject", "hp-reset:5@1234",
      .result_code = NPU_RESULT_RESET_CANCELLED,
      .fault = NPU_FAULT_RESET_CANCELLED },
    { "short-stall", "inject", "stall:sdram:3000@0",
      .result_code = NPU_RESULT_DONE },
    { "permanent-stall", "inject", "stall:sdram",
      .result_code = NPU_RESULT_ERROR, .fault = NPU_FAULT_AXI_READ,
      .address = JOB_BASE, .info = MAKE_READ_INFO(NPU_SLVERR) },
};

static void assert_injection_result(QTestState *qts, const InjectionCase *c)
{
    JobResult result;

    start_job(qts);
    step_until_idle(qts);
    result = finish_job(qts);
    g_assert_cmpuint(result.result_code, ==, c->result_code);
    g_assert_cmpuint(result.fault, ==, c->fault);
    if (c->info) {
        g_assert_cmphex(result.fault_address, ==, c->address);
        g_assert_cmphex(result.fault_info, ==, c->info);
    }
    if (c->active_cycles) {
        g_assert_cmpuint(result.counters[NPU_ACTIVE_CYCLES], ==,
                         c->active_cycles);
    }
    if (c->result_code == NPU_RESULT_DONE) {
        g_assert_cmpmem(result.output, TENSOR_BYTES,
                        get_fault_free_result()->output, TENSOR_BYTES);
        g_assert_cmpuint(result.counters[NPU_CLOCK_PAUSE_CYCLES] +
                             result.counters[NPU_DMA_STALL_CYCLES],
                         >, 800);
    }
}

static void test_injection_gives_expected_result(const void *data)
{
    const InjectionCase *c = data;
    QTestState *qts =
        fixture_start_with_job(",npu-%s='%s'", c->property, c->value);

    assert_injection_result(qts, c);

    /* A system reset clears the injections, but keeps the bus errors. */
    qtest_system_reset(qts);
    set_property(qts, "bus-error", "");
    assert_recovery(qts);

    write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    set_property(qts, c->property, c->value);
    assert_injection_result(qts, c);
    qtest_quit(qts);
}

static void test_injected_reset_clears_shell(void)
{
    QTestState *qts = fixture_start_with_job(",npu-inject=pclk-reset:9@1234");

    start_job(qts);
    step_until_idle(qts);
    assert_register(qts, STATUS, NPU_STATUS_READY);
    assert_register(qts, JOB_BASE, 0);
    assert_recovery(qts);

    set_property(qts, "inject", "soft-reset");
    step_until_idle(qts);
    assert_register(qts, STATUS, NPU_STATUS_READY);
    qtest_quit(qts);
}

static void test_injected_and_board_levels_are_ored(void)
{
    QTestState *qts =
        fixture_start(",npu-inject=owner:on,npu-inject=quiesce:on");

    drive_npu_input(qts, APB4_NPU_QUIESCE, true);
    set_property(qts, "inject", "quiesce:off;owner-lock:on");
    assert_register(qts, OWNER_STATUS,
                    NPU_OWNER_HP | NPU_OWNER_LOCK | NPU_OWNER_QUIESCE);
    drive_npu_input(qts, APB4_NPU_QUIESCE, false);
    assert_register(qts, OWNER_STATUS, NPU_OWNER_HP | NPU_OWNER_LOCK);
    qtest_quit(qts);
}

static void test_job_number_selects_job(void)
{
    QTestState *qts = fixture_start_with_job(",npu-inject=abort@2:77");

    assert_recovery(qts);
    write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    g_assert_cmpuint(run_job(qts).counters[NPU_ACTIVE_CYCLES], ==, 77);

    /* Without a job number, the event applies to the running job. */
    write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    start_job(qts);
    step_cycles(qts, 100);
    set_property(qts, "inject", "abort@888");
    g_assert_cmpuint(finish_job(qts).counters[NPU_ACTIVE_CYCLES], ==, 888);
    qtest_quit(qts);
}

/* With no guard timeout the watchdog fires, but the burst cannot drain. */
static void test_unguarded_stall_trips_watchdog(void)
{
    QTestState *qts = fixture_start_with_job(
        ",npu-inject=stall:sdram -global apb4-npu.sdram-guard-timeout=0");

    write_npu_register(qts, TIMEOUT_CYCLES, 1000);
    start_job(qts);
    step_until_idle(qts);
    assert_register(qts, STATUS, NPU_STATUS_BUSY | NPU_STATUS_DRAINING);
    set_property(qts, "inject", "stall:sdram:off");
    g_assert_cmpuint(finish_job(qts).fault, ==, NPU_FAULT_NO_PROGRESS);
    assert_recovery(qts);
    qtest_quit(qts);
}

static void test_invalid_value_changes_no_state(void)
{
    static const char *const invalid_values[][3] = {
        { "inject", "quiesce:on;nothing", "must be one of" },
        { "inject", "abort:1", "too many" },
        { "inject", "abort@", "the cycle" },
        { "inject", "abort@0:5", "the job" },
        { "inject", "@5", "must be one of" },
        { "inject", "stall", "the target" },
        { "inject", "flush:-1", "the duration" },
        { "bus-error", "read:0x38000000+1:2;read", "expected read|write" },
        { "bus-error", "read:0xffffffff+2:2", "the length" },
        { "bus-error", "read:0+1:0", "the response" },
        { "timing", "sdram:9:9:9:9;sram:0:0:0:1", "r-first" },
        { "memory", "fast", "expected soc" },
        { "errata", "maybe", "expected off" },
    };
    QTestState *qts = fixture_start_with_job(" ");

    for (size_t i = 0; i < ARRAY_SIZE(invalid_values); i++) {
        g_autoptr(QDict) error = qtest_qmp_assert_failure_ref(
            qts,
            "{'execute': 'qom-set', 'arguments':"
            " {'path': %s, 'property': %s, 'value': %s}}",
            NPU_PATH, invalid_values[i][0], invalid_values[i][1]);

        g_assert_nonnull(
            strstr(qdict_get_str(error, "desc"), invalid_values[i][2]));
    }
    assert_recovery(qts);
    qtest_quit(qts);
}

static void test_invalid_address_causes_bus_fault(void)
{
    static const struct {
        NpuWord word;
        uint32_t base, address, info;
    } faults[] = {
        { NPU_WORD_INPUT0_BASE, NPU_BASE, NPU_BASE,
          MAKE_READ_INFO(NPU_DECERR) },
        { NPU_WORD_OUTPUT_BASE, NPU_BASE, NPU_BASE,
          MAKE_WRITE_INFO(NPU_DECERR) },
        { NPU_WORD_INPUT0_BASE, 0x60000000, 0x60000000,
          MAKE_READ_INFO(NPU_DECERR) },
        { NPU_WORD_OUTPUT_BASE, SRAM_END - 64, SRAM_END,
          MAKE_WRITE_INFO(NPU_DECERR) },
        { NPU_WORD_OUTPUT_BASE, FLASH_BASE + 64, FLASH_BASE + 64,
          MAKE_WRITE_INFO(NPU_DECERR) },
        { NPU_WORD_OUTPUT_BASE, XPI_BASE, XPI_BASE,
          MAKE_WRITE_INFO(NPU_DECERR) },
        { NPU_WORD_INPUT0_BASE, OPI_BASE, OPI_BASE,
          MAKE_READ_INFO(NPU_DECERR) },
        { NPU_WORD_INPUT0_BASE, XPI_BASE + 0x1000000, XPI_BASE + 0x1000000,
          MAKE_READ_INFO(NPU_SLVERR) },
    };
    QTestState *qts = fixture_start_with_job(" ");

    for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
        JobResult result;

        patch_descriptor(qts, 0, faults[i].word, faults[i].base);
        result = run_job(qts);
        g_assert_cmpuint(result.result_code, ==, NPU_RESULT_ERROR);
        g_assert_cmphex(result.fault_address, ==, faults[i].address);
        g_assert_cmphex(result.fault_info, ==, faults[i].info);
        if ((faults[i].info & NPU_INFO_RESPONSE_MASK) == NPU_DECERR) {
            g_assert_cmphex(
                get_npu_uint_property(qts, APB4_NPU_REJECTED_ADDRESS), ==,
                faults[i].address);
        }
        assert_recovery(qts);
        write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    }
    qtest_quit(qts);
}

/* The model runs lazily, but each cycle must use the memory map of its time. */
static void test_unmapping_psram_faults_running_job(void)
{
    QTestState *qts = fixture_start_with_job(" ");
    JobResult result;

    patch_descriptor(qts, 0, NPU_WORD_OUTPUT_BASE, QPI_BASE);
    start_job(qts);
    step_cycles(qts, MID_JOB_CYCLE);
    qtest_writel(qts, SYSCTRL_MEM_PAD_CTRL, PAD_MODE_OPI);
    result = finish_job(qts);
    g_assert_cmphex(result.fault_info, ==, MAKE_WRITE_INFO(NPU_DECERR));
    g_assert_cmpuint(result.counters[NPU_ACTIVE_CYCLES], >, MID_JOB_CYCLE);
    g_assert_cmphex(result.fault_address, >, QPI_BASE);
    g_assert_cmphex(result.fault_address, <, QPI_BASE + TENSOR_BYTES);
    qtest_quit(qts);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        g_autofree char *path =
            g_strconcat("npu/inject/", cases[i].name, nullptr);

        qtest_add_data_func(path, &cases[i],
                            test_injection_gives_expected_result);
    }
    qtest_add_func("npu/inject/injected-reset-clears-shell",
                   test_injected_reset_clears_shell);
    qtest_add_func("npu/inject/injected-and-board-levels-are-ored",
                   test_injected_and_board_levels_are_ored);
    qtest_add_func("npu/inject/job-number-selects-job",
                   test_job_number_selects_job);
    qtest_add_func("npu/inject/unguarded-stall-trips-watchdog",
                   test_unguarded_stall_trips_watchdog);
    qtest_add_func("npu/inject/invalid-value-changes-no-state",
                   test_invalid_value_changes_no_state);
    qtest_add_func("npu/inject/invalid-address-causes-bus-fault",
                   test_invalid_address_causes_bus_fault);
    qtest_add_func("npu/inject/unmapping-psram-faults-running-job",
                   test_unmapping_psram_faults_running_job);
    return g_test_run();
}
