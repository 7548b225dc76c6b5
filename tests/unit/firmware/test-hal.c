/* SPDX-License-Identifier: MIT */
/* Test the NPU's HAL against mock registers. */
#include "tests/unit/firmware/mock-bus.h"

constexpr int TEST_JOB_ID = 77;
constexpr int TIMEOUT_POLLS = 100;

static const rs_npu_job_t job = { 0x38000040, 3, TEST_JOB_ID, 5000 };
static rs_npu_capability_t capability;
static rs_npu_status_t status;
static rs_npu_error_t fault;
static rs_npu_counters_t counters;
static uint32_t events;

static void start_job(uint32_t polls_to_end)
{
    mock.polls_to_end = MOCK_NEVER;
    assert_int_equal(rs_npu_submit(&job), RS_OK);
    assert_log("fence start");
    mock.polls_to_end = polls_to_end;
    mock.status_reads = 0;
}

static void test_get_capability_decodes_registers(void **)
{
    const rs_npu_capability_t expected = {
        0x4e505531, 0x00010002, 0x7f, 1, 65536, 64, 8, 1024, 4096, 0x1fe,
    };

    MOCK_REG(IP_VERSION) = 0x00010002; /* a later minor version is compatible */
    MOCK_REG(LOCAL_BYTES) = 65536;
    MOCK_REG(MAC_CONFIG) = 0x00080040;
    MOCK_REG(MAX_K_SLICE) = 1024;
    MOCK_REG(MAX_DIMENSION) = 4096;
    assert_int_equal(rs_npu_get_capability(&capability), RS_OK);
    assert_memory_equal(&capability, &expected, sizeof(expected));
}

static void test_invalid_arguments_return_einval(void **)
{
    static const rs_npu_job_t invalid_jobs[] = {
        { 0x38000020, 1, TEST_JOB_ID, 1 },
        { 0x38000000, 0, TEST_JOB_ID, 1 },
        { 0x38000000, 0x10000, TEST_JOB_ID, 1 },
        { 0x38000000, 1, TEST_JOB_ID, 0 },
        { 0xffffffc0, 1, TEST_JOB_ID, 1 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(invalid_jobs); i++) {
        assert_int_equal(rs_npu_submit(&invalid_jobs[i]), RS_EINVAL);
    }
    assert_int_equal(rs_npu_get_capability(nullptr), RS_EINVAL);
    assert_int_equal(rs_npu_submit(nullptr), RS_EINVAL);
    assert_int_equal(rs_npu_wait(TEST_JOB_ID, TIMEOUT_POLLS, nullptr),
                     RS_EINVAL);
    assert_int_equal(rs_npu_abort_wait(TEST_JOB_ID, TIMEOUT_POLLS, nullptr),
                     RS_EINVAL);
    assert_int_equal(rs_npu_get_status(nullptr), RS_EINVAL);
    assert_int_equal(rs_npu_get_error(nullptr), RS_EINVAL);
    assert_int_equal(rs_npu_snapshot_counters(TIMEOUT_POLLS, nullptr),
                     RS_EINVAL);
    assert_int_equal(rs_npu_irq_enable(8), RS_EINVAL);
    assert_int_equal(rs_npu_irq_pending(nullptr), RS_EINVAL);
    assert_int_equal(rs_npu_irq_ack(8), RS_EINVAL);
    assert_log("");
    assert_int_equal(
        rs_npu_submit(&(rs_npu_job_t){ 0xffffff80, 1, TEST_JOB_ID, 1 }), RS_OK);
}

static void test_unknown_hardware_returns_enotsup(void **)
{
    uint32_t *const id_registers[] = { &MOCK_REG(IP_ID), &MOCK_REG(IP_VERSION),
                                       &MOCK_REG(CAPABILITY) };

    for (size_t i = 0; i < G_N_ELEMENTS(id_registers); i++) {
        mock_reset(nullptr);
        *id_registers[i] = 0x00020000;
        assert_int_equal(rs_npu_get_capability(&capability), RS_ENOTSUP);
        assert_int_equal(rs_npu_submit(&job), RS_ENOTSUP);
        assert_int_equal(rs_npu_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                         RS_ENOTSUP);
        assert_int_equal(rs_npu_abort_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                         RS_ENOTSUP);
        assert_int_equal(rs_npu_reset(TIMEOUT_POLLS), RS_ENOTSUP);
        assert_int_equal(rs_npu_get_status(&status), RS_ENOTSUP);
        assert_int_equal(rs_npu_get_error(&fault), RS_ENOTSUP);
        assert_int_equal(rs_npu_snapshot_counters(0, &counters), RS_ENOTSUP);
        assert_int_equal(rs_npu_irq_enable(0), RS_ENOTSUP);
        assert_int_equal(rs_npu_irq_pending(&events), RS_ENOTSUP);
        assert_int_equal(rs_npu_irq_ack(0), RS_ENOTSUP);
        assert_log("");
    }
}

static void test_missing_capability_returns_enotsup(void **)
{
    MOCK_REG(CAPABILITY) = RS_NPU_CAPABILITY_PRESENT;
    assert_int_equal(rs_npu_get_capability(&capability), RS_OK);
    assert_int_equal(rs_npu_submit(&job), RS_ENOTSUP);
    assert_int_equal(rs_npu_abort_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                     RS_ENOTSUP);
    assert_int_equal(rs_npu_irq_enable(RS_NPU_IRQ_DONE), RS_ENOTSUP);
}

static void test_submit_writes_job_registers(void **)
{
    start_job(MOCK_NEVER);
    assert_int_equal(MOCK_REG(JOB_BASE), job.descriptor_address);
    assert_int_equal(MOCK_REG(JOB_COUNT), job.descriptor_count);
    assert_int_equal(MOCK_REG(JOB_ID), TEST_JOB_ID);
    assert_int_equal(MOCK_REG(TIMEOUT_CYCLES), job.timeout_cycles);
    assert_int_equal(rs_npu_submit(&job), RS_EINVAL);
    assert_log("");
}

static void test_submit_fails_on_wrong_owner_or_bus_error(void **)
{
    MOCK_REG(OWNER_STATUS) = 1; /* owned by the other hart */
    assert_int_equal(rs_npu_submit(&job), RS_EINVAL);
    assert_log("");
    MOCK_REG(OWNER_STATUS) = 0;
    mock.drops_writes = true;
    assert_int_equal(rs_npu_submit(&job), RS_EINVAL);
}

static void test_wait_maps_result_to_status(void **)
{
    static const struct {
        uint32_t result, fault;
        rs_status_t expected;
    } cases[] = {
        { RS_NPU_RESULT_DONE, RS_NPU_FAULT_NONE, RS_OK },
        { RS_NPU_RESULT_ABORTED, RS_NPU_FAULT_NONE, RS_EIO },
        { RS_NPU_RESULT_RESET_CANCELLED, RS_NPU_FAULT_RESET_CANCELLED, RS_EIO },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_DESCRIPTOR, RS_EFORMAT },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_RANGE, RS_EFORMAT },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_UNSUPPORTED, RS_ENOTSUP },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_AXI_READ, RS_EIO },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_AXI_WRITE, RS_EIO },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_AXI_PROTOCOL, RS_EIO },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_ARITHMETIC, RS_EIO },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_NO_PROGRESS, RS_EIO },
        { RS_NPU_RESULT_ERROR, RS_NPU_FAULT_LOCAL_STATE, RS_EIO },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        mock_reset(nullptr);
        mock.result = cases[i].result;
        mock.fault = cases[i].fault;
        start_job(TIMEOUT_POLLS / 2);
        assert_int_equal(rs_npu_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                         cases[i].expected);
        assert_int_equal(status.result_code, cases[i].result);
        assert_int_equal(status.job_id, TEST_JOB_ID);
        assert_log("fence");
    }
}

static uint32_t count_reads_until_timeout(rs_timeout_t timeout)
{
    mock.status_reads = 0;
    assert_int_equal(rs_npu_wait(TEST_JOB_ID, timeout, &status), RS_ETIMEOUT);
    assert_int_equal(status.flags, RS_NPU_STATUS_BUSY);
    return mock.status_reads;
}

static void test_wait_polls_until_timeout(void **)
{
    start_job(MOCK_NEVER);
    /* an injected event does not end the job */
    MOCK_REG(IRQ_STATE) = RS_NPU_IRQ_DONE;
    assert_int_equal(count_reads_until_timeout(0),
                     count_reads_until_timeout(1));
    assert_int_equal(count_reads_until_timeout(TIMEOUT_POLLS) -
                         count_reads_until_timeout(1),
                     TIMEOUT_POLLS - 1);
    mock_end_job(RS_NPU_RESULT_DONE, RS_NPU_FAULT_NONE);
    assert_int_equal(rs_npu_wait(TEST_JOB_ID, 0, &status), RS_OK);
}

static void test_unknown_job_id_returns_einval(void **)
{
    assert_int_equal(rs_npu_wait(0, TIMEOUT_POLLS, &status), RS_EINVAL);
    start_job(MOCK_NEVER);
    /* still readable during the next job */
    MOCK_REG(RESULT_JOB_ID) = TEST_JOB_ID - 1;
    assert_int_equal(rs_npu_wait(TEST_JOB_ID - 1, TIMEOUT_POLLS, &status),
                     RS_EINVAL);
    assert_int_equal(rs_npu_abort_wait(TEST_JOB_ID - 1, TIMEOUT_POLLS, &status),
                     RS_EINVAL);
    mock_end_job(RS_NPU_RESULT_DONE, RS_NPU_FAULT_NONE);
    assert_int_equal(rs_npu_wait(TEST_JOB_ID + 1, TIMEOUT_POLLS, &status),
                     RS_EINVAL);
    assert_log("");
}

/* The shell has been reset, while the core still drains. */
static void test_wait_times_out_while_job_id_is_lost(void **)
{
    MOCK_REG(STATUS) = RS_NPU_STATUS_RECOVERING;
    assert_int_equal(rs_npu_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                     RS_ETIMEOUT);
    MOCK_REG(STATUS) = RS_NPU_STATUS_READY;
    assert_int_equal(rs_npu_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                     RS_EINVAL);
}

/* A resource reset ends the job while it is still asserted. */
static void test_wait_returns_result_during_recovery(void **)
{
    start_job(MOCK_NEVER);
    mock_end_job(RS_NPU_RESULT_RESET_CANCELLED, RS_NPU_FAULT_RESET_CANCELLED);
    MOCK_REG(STATUS) |= RS_NPU_STATUS_RECOVERING;
    assert_int_equal(rs_npu_wait(TEST_JOB_ID, 0, &status), RS_EIO);
    assert_int_equal(rs_npu_wait(TEST_JOB_ID + 1, 0, &status), RS_EINVAL);
}

static void test_abort_cancels_only_active_job(void **)
{
    start_job(MOCK_NEVER);
    mock.ignores_abort = true;
    assert_int_equal(rs_npu_abort_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                     RS_ETIMEOUT);
    assert_log("abort");
    mock.ignores_abort = false;
    assert_int_equal(rs_npu_abort_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                     RS_EIO);
    assert_int_equal(status.result_code, RS_NPU_RESULT_ABORTED);
    assert_log("abort fence");
    mock_end_job(RS_NPU_RESULT_DONE, RS_NPU_FAULT_NONE);
    assert_int_equal(rs_npu_abort_wait(TEST_JOB_ID, TIMEOUT_POLLS, &status),
                     RS_OK);
    assert_log("fence");
}

static void test_reset_requires_idle_npu(void **)
{
    start_job(MOCK_NEVER);
    assert_int_equal(rs_npu_reset(TIMEOUT_POLLS), RS_EINVAL);
    mock_end_job(RS_NPU_RESULT_DONE, RS_NPU_FAULT_NONE);
    mock.drops_writes = true;
    assert_int_equal(rs_npu_reset(TIMEOUT_POLLS), RS_ETIMEOUT);
    assert_log("");
    mock.drops_writes = false;
    assert_int_equal(rs_npu_reset(TIMEOUT_POLLS), RS_OK);
    MOCK_REG(OWNER_STATUS) = RS_NPU_OWNER_STATUS_QUIESCE;
    assert_int_equal(rs_npu_reset(TIMEOUT_POLLS), RS_OK);
    assert_log("reset reset");
}

static void test_getters_read_status_and_fault(void **)
{
    const rs_npu_status_t expected_status = { RS_NPU_STATUS_READY, 2, 3, 4, 5 };
    const rs_npu_error_t expected_fault = { 6, 7, 8, 9 };

    MOCK_REG(RESULT_JOB_ID) = 2;
    MOCK_REG(RESULT_CODE) = 3;
    MOCK_REG(COMPLETED_DESCRIPTORS) = 4;
    MOCK_REG(RECOVERY_GENERATION) = 5;
    MOCK_REG(FAULT_CODE) = 6;
    MOCK_REG(FAULT_ADDRESS) = 7;
    MOCK_REG(FAULT_DESCRIPTOR) = 8;
    MOCK_REG(FAULT_INFO) = 9;
    assert_int_equal(rs_npu_get_status(&status), RS_OK);
    assert_memory_equal(&status, &expected_status, sizeof(status));
    assert_int_equal(rs_npu_get_error(&fault), RS_OK);
    assert_memory_equal(&fault, &expected_fault, sizeof(fault));
    assert_log("");
}

static void test_snapshot_reads_64_bit_counters(void **)
{
    rs_npu_counters_t expected = {
        TEST_JOB_ID, 2, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10
    };
    uint32_t *bank = &MOCK_REG(ACTIVE_CYCLES);

    for (uint32_t i = 0; i < 10; i++) {
        bank[2 * i] = i + 1;
    }
    bank[5] = 0x80000000;
    expected.useful_macs += 1ull << 63;
    MOCK_REG(PERF_JOB_ID) = TEST_JOB_ID;
    MOCK_REG(PERF_GENERATION) = 2;
    assert_int_equal(rs_npu_snapshot_counters(0, &counters), RS_OK);
    assert_memory_equal(&counters, &expected, sizeof(expected));
}

static void test_snapshot_reports_failures(void **)
{
    mock.snapshot_status = 0; /* cancelled by a reset */
    assert_int_equal(rs_npu_snapshot_counters(TIMEOUT_POLLS, &counters),
                     RS_EIO);
    mock.snapshot_status = RS_NPU_PERF_STATUS_SNAP_BUSY;
    assert_int_equal(rs_npu_snapshot_counters(TIMEOUT_POLLS, &counters),
                     RS_ETIMEOUT);
    assert_log("snapshot snapshot");
    assert_int_equal(rs_npu_snapshot_counters(TIMEOUT_POLLS, &counters),
                     RS_EINVAL);
    assert_int_equal(rs_npu_reset(TIMEOUT_POLLS), RS_EINVAL);
    MOCK_REG(PERF_STATUS) = RS_NPU_PERF_STATUS_SNAP_VALID;
    MOCK_REG(OWNER_STATUS) = RS_NPU_OWNER_STATUS_QUIESCE;
    assert_int_equal(rs_npu_snapshot_counters(TIMEOUT_POLLS, &counters),
                     RS_EINVAL);
    assert_log("");
}

static void test_irq_calls_update_mask_and_events(void **)
{
    assert_int_equal(rs_npu_irq_enable(RS_NPU_IRQ_ALL), RS_OK);
    assert_int_equal(rs_npu_irq_enable(RS_NPU_IRQ_ERROR), RS_OK);
    assert_int_equal(MOCK_REG(IRQ_ENABLE), RS_NPU_IRQ_ERROR);
    MOCK_REG(IRQ_STATE) = RS_NPU_IRQ_DONE | RS_NPU_IRQ_ABORTED;
    assert_int_equal(rs_npu_irq_ack(RS_NPU_IRQ_DONE), RS_OK);
    assert_int_equal(rs_npu_irq_pending(&events), RS_OK);
    assert_int_equal(events, RS_NPU_IRQ_ABORTED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEFINE_TEST(test_get_capability_decodes_registers),
        DEFINE_TEST(test_invalid_arguments_return_einval),
        DEFINE_TEST(test_unknown_hardware_returns_enotsup),
        DEFINE_TEST(test_missing_capability_returns_enotsup),
        DEFINE_TEST(test_submit_writes_job_registers),
        DEFINE_TEST(test_submit_fails_on_wrong_owner_or_bus_error),
        DEFINE_TEST(test_wait_maps_result_to_status),
        DEFINE_TEST(test_wait_polls_until_timeout),
        DEFINE_TEST(test_unknown_job_id_returns_einval),
        DEFINE_TEST(test_wait_times_out_while_job_id_is_lost),
        DEFINE_TEST(test_wait_returns_result_during_recovery),
        DEFINE_TEST(test_abort_cancels_only_active_job),
        DEFINE_TEST(test_reset_requires_idle_npu),
        DEFINE_TEST(test_getters_read_status_and_fault),
        DEFINE_TEST(test_snapshot_reads_64_bit_counters),
        DEFINE_TEST(test_snapshot_reports_failures),
        DEFINE_TEST(test_irq_calls_update_mask_and_events),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
