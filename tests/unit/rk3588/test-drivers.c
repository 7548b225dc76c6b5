/* SPDX-License-Identifier: MIT */
/* Tests the back end on each fake driver, with and without injected faults. */
#include <errno.h>

#include "host-tools/backends/backend.h"
#include "tests/unit/rk3588/fake-kernel.h"
#include "util/error.h"

#define MODEL "zoo/fc_per_channel/"

constexpr int SELF_TEST_JOBS = 2; /* including the warm-up job */

static Graph *graph;
static GBytes *samples, *golden;
static int warning_count;

static GBytes *read_data(const char *name)
{
    g_autofree char *path = get_test_data_path(name);

    return read_test_file(path);
}

static void count_warning(const char *)
{
    warning_count++;
}

static int load_model(void **)
{
    g_autoptr(GBytes) file = read_data(MODEL "model.tflite");

    graph = graph_read(file, nullptr);
    samples = read_data(MODEL "inputs.bin");
    golden = read_data(MODEL "outputs.bin");
    g_set_printerr_handler(count_warning);
    return !graph;
}

static int free_model(void **)
{
    graph_free(graph);
    g_bytes_unref(samples);
    g_bytes_unref(golden);
    return 0;
}

[[nodiscard]]
static Backend *open_backend(const char *device_name, GError **error)
{
    return rk3588_backend_new(graph, &(BackendOptions){ .rk3588 = device_name },
                              error);
}

/*
 * Run one sample on `device_name`, then stop the fake kernel, which checks for
 * leaks. Return the error, or assert that the output equals `golden`.
 */
static GError *run_sample_and_stop_kernel(const char *device_name)
{
    size_t bytes = graph_get_result_bytes(graph);
    g_autofree uint8_t *result = g_malloc0(bytes);
    GError *error = nullptr;
    Backend *backend = open_backend(device_name, &error);

    warning_count = 0;
    if (backend && backend->run(backend, g_bytes_get_data(samples, nullptr), 1,
                                result, &error)) {
        assert_memory_equal(result, g_bytes_get_data(golden, nullptr), bytes);
    } else {
        assert_non_null(error);
    }
    g_clear_pointer(&backend, backend_free);
    fake_kernel_stop();
    return error;
}

static void assert_run_succeeds(const char *device_name)
{
    g_autoptr(GError) error = run_sample_and_stop_kernel(device_name);

    assert_no_error(error);
}

static void assert_run_fails(const char *device_name, int status,
                             const char *message)
{
    g_autoptr(GError) error = run_sample_and_stop_kernel(device_name);

    assert_true(g_error_matches(error, RSNPU_ERROR, status));
    assert_contains(error->message, message);
}

static int get_expected_resets(const char *driver, int timeouts)
{
    return g_str_equal(driver, "rknpu") ? 1 + timeouts : 0;
}

static void test_output_matches_golden(void **driver)
{
    fake_kernel_start(*driver);
    assert_run_succeeds(*driver);
    assert_int_equal(fake.job_count, SELF_TEST_JOBS + graph->op_count - 1);
    assert_int_equal(fake.reset_count, get_expected_resets(*driver, 0));
    assert_int_equal(warning_count, 0);
}

static void test_back_ends_share_one_reset(void **driver)
{
    Backend *first, *second;

    fake_kernel_start(*driver);
    first = open_backend(*driver, nullptr);
    second = open_backend(*driver, nullptr);
    assert_int_equal(fake.job_count, 2 * SELF_TEST_JOBS);
    assert_int_equal(fake.reset_count, get_expected_resets(*driver, 0));
    backend_free(first);
    backend_free(second);
    fake_kernel_stop();
}

static void assert_description_contains(const char *device_name,
                                        const char *name)
{
    g_autoptr(Backend) backend = open_backend(device_name, nullptr);

    assert_contains(backend->description, name);
    assert_contains(backend->description, "not been run on silicon");
    assert_contains(backend->op_placement[0], name);
    assert_string_equal(backend->op_placement[graph->op_count - 1], "host");
}

static void test_description_names_device(void **driver)
{
    fake_kernel_start(*driver);
    assert_description_contains("interpreter", "interpreter");
    assert_int_equal(fake.call_count, 0);
    assert_description_contains(nullptr, *driver);
    fake_kernel_stop();

    fake_kernel_start(nullptr);
    assert_description_contains("auto", "interpreter");
    fake_kernel_stop();
}

static void test_description_reports_node_error(void **)
{
    Backend *backend;

    fake_kernel_start(nullptr);
    fake.failing_call = 1;
    fake.failing_errno = EACCES;
    backend = open_backend("auto", nullptr);
    assert_contains(backend->description, "card0: Permission denied");
    backend_free(backend);
    fake_kernel_stop();
}

static void test_absent_device_is_an_error(void **driver)
{
    fake_kernel_start(g_str_equal(*driver, "rknpu") ? "rocket" : "rknpu");
    assert_run_fails(*driver, RSNPU_ERROR_INVALID_INPUT, "device matches");
    fake_kernel_start(*driver);
    assert_run_fails("npu", RSNPU_ERROR_INVALID_INPUT, "expected one of");
}

static int count_calls(const char *driver)
{
    fake_kernel_start(driver);
    assert_run_succeeds(driver);
    return fake.call_count;
}

static GError *run_with_failing_call(const char *driver, int call,
                                     int failing_errno)
{
    fake_kernel_start(driver);
    fake.failing_call = call;
    fake.failing_errno = failing_errno;
    return run_sample_and_stop_kernel(driver);
}

static void test_each_ioctl_failure_is_handled(void **driver)
{
    for (int call = count_calls(*driver); call > 0; call--) {
        g_autoptr(GError) error = run_with_failing_call(*driver, call, ENOMEM);

        if (fake.failure_was_harmless) {
            assert_no_error(error);
        } else {
            assert_non_null(error);
            assert_contains(error->message, g_strerror(ENOMEM));
        }
    }
}

static void test_each_interrupted_ioctl_is_restarted(void **driver)
{
    for (int call = count_calls(*driver); call > 0; call--) {
        g_autoptr(GError) error = run_with_failing_call(*driver, call, EINTR);

        assert_no_error(error);
    }
}

/*
 * A timeout of an ioctl that waits for a job is retried. Others fail the run.
 */
static void test_each_ioctl_timeout_is_handled(void **driver)
{
    int recovered_count = 0;

    for (int call = count_calls(*driver); call > 0; call--) {
        g_autoptr(GError) error =
            run_with_failing_call(*driver, call, ETIMEDOUT);

        recovered_count += !error && !fake.failure_was_harmless;
        assert_true(!error || error->domain == RSNPU_ERROR);
    }
    assert_true(recovered_count >= SELF_TEST_JOBS + graph->op_count - 1);
}

static void start_with_faulty_jobs(const char *driver, JobFault fault,
                                   int first, int count)
{
    fake_kernel_start(driver);
    fake.fault = fault;
    fake.first_faulty_job = first;
    fake.faulty_job_count = count;
}

static void test_lost_job_is_retried(void **driver)
{
    for (JobFault fault = JOB_TIMES_OUT; fault <= JOB_STOPS_EARLY; fault++) {
        for (int job = 1; job <= SELF_TEST_JOBS + 1; job++) {
            start_with_faulty_jobs(*driver, fault, job, 1);
            assert_run_succeeds(*driver);
            assert_int_equal(
                fake.reset_count,
                get_expected_resets(*driver, fault == JOB_TIMES_OUT));
            assert_int_equal(warning_count, job > SELF_TEST_JOBS);
        }
    }
}

static void test_run_fails_after_max_retries(void **driver)
{
    start_with_faulty_jobs(*driver, JOB_TIMES_OUT, SELF_TEST_JOBS + 1, INT_MAX);
    assert_run_fails(*driver, RSNPU_ERROR_FAILED, g_strerror(ETIMEDOUT));
    start_with_faulty_jobs(*driver, JOB_WRITES_NOTHING, 1, INT_MAX);
    assert_run_fails(*driver, RSNPU_ERROR_FAILED,
                     "failed silently: 256 of 256");
}

static void test_self_test_detects_wrong_sums(void **driver)
{
    start_with_faulty_jobs(*driver, JOB_CORRUPTS_RESULT, 1, INT_MAX);
    assert_run_fails("auto", RSNPU_ERROR_FAILED, "self-test: C[0][0]");
}

static void test_invalid_buffer_mapping_fails(void **driver)
{
    fake_kernel_start(*driver);
    fake.address_bias = RK_ADDRESS_SPACE;
    assert_run_fails(*driver, RSNPU_ERROR_FAILED,
                     "must fit in the 32-bit address space");
    fake_kernel_start(*driver);
    fake.offset_bias = 1;
    assert_run_fails(*driver, RSNPU_ERROR_FAILED, "mmap failed");
}

#define TEST_BOTH_DRIVERS(test)                            \
    { #test " (rknpu)", test, nullptr, nullptr, "rknpu" }, \
        { #test " (rocket)", test, nullptr, nullptr, "rocket" }

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_BOTH_DRIVERS(test_output_matches_golden),
        TEST_BOTH_DRIVERS(test_back_ends_share_one_reset),
        TEST_BOTH_DRIVERS(test_description_names_device),
        cmocka_unit_test(test_description_reports_node_error),
        TEST_BOTH_DRIVERS(test_absent_device_is_an_error),
        TEST_BOTH_DRIVERS(test_each_ioctl_failure_is_handled),
        TEST_BOTH_DRIVERS(test_each_interrupted_ioctl_is_restarted),
        TEST_BOTH_DRIVERS(test_each_ioctl_timeout_is_handled),
        TEST_BOTH_DRIVERS(test_lost_job_is_retried),
        TEST_BOTH_DRIVERS(test_run_fails_after_max_retries),
        TEST_BOTH_DRIVERS(test_self_test_detects_wrong_sums),
        TEST_BOTH_DRIVERS(test_invalid_buffer_mapping_fails),
    };

    return cmocka_run_group_tests(tests, load_model, free_model);
}
