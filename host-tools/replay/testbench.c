/* SPDX-License-Identifier: MIT */
#include "host-tools/replay/testbench.h"

#include <inttypes.h>

#include "util/error.h"

#include "host-tools/replay/image.h"

/* Find `address` by binary search: a capture may have thousands of regions. */
static void resolve_address(void *opaque, uint32_t address, bool write,
                            NpuWindow *window)
{
    const Testbench *testbench = opaque;
    const NpuRegion *regions = (const NpuRegion *)testbench->regions->data;
    guint low = 0, high = testbench->regions->len;

    while (high - low > 1) {
        guint middle = low + (high - low) / 2;

        *(regions[middle].base <= address ? &low : &high) = middle;
    }
    NpuRegionMap candidates = { regions + low,
                                MIN(2, testbench->regions->len - low) };

    npu_make_region_memory(&candidates)
        .resolve(&candidates, address, write, window);
    if (!window->host) {
        window->timing = testbench->vector->timing;
        window->reason = "the job's 'memory' has no region at this address";
    }
}

static void record_event(void *opaque, const NpuEvent *event)
{
    Testbench *testbench = opaque;

    if (event->kind == NPU_EVENT_RETIRE) {
        g_array_append_vals(testbench->retired_at, &event->job_cycle, 1);
    } else if (event->kind == NPU_EVENT_FAULT ||
               event->kind == NPU_EVENT_ERRATUM) {
        g_ptr_array_add(testbench->diagnostics, g_strdup(event->text));
    }
}

NpuObserver testbench_get_observer(Testbench *testbench)
{
    return (NpuObserver){ .notify = record_event, .opaque = testbench };
}

Testbench *testbench_new(const Vector *vector, GError **error)
{
    g_autoptr(Testbench) testbench = g_new0(Testbench, 1);
    NpuObserver observer = testbench_get_observer(testbench);

    testbench->vector = vector;
    testbench->regions = image_copy(vector->regions);
    testbench->memory =
        (NpuMemory){ .resolve = resolve_address, .opaque = testbench };
    testbench->retired_at = g_array_new(false, false, sizeof(uint64_t));
    testbench->diagnostics = g_ptr_array_new_with_free_func(g_free);
    testbench->npu = npu_new(&testbench->memory, nullptr, error);
    if (!testbench->npu) {
        return nullptr;
    }
    npu_set_observer(testbench->npu, &observer);
    if (!npu_set_staging_layout(testbench->npu, &vector->staging_layout) ||
        !npu_set_bus_errors(testbench->npu,
                            (NpuBusError *)vector->bus_errors->data,
                            vector->bus_errors->len)) {
        fail_invalid_input(error,
                           "the NPU rejects the vector's carry or bus_errors");
        return nullptr;
    }
    return g_steal_pointer(&testbench);
}

void testbench_free(Testbench *testbench)
{
    if (testbench) {
        npu_free(testbench->npu);
        g_array_unref(testbench->regions);
        g_array_unref(testbench->retired_at);
        g_ptr_array_unref(testbench->diagnostics);
        g_free(testbench);
    }
}

static void write_register(Testbench *testbench, NpuRegister offset,
                           uint32_t value)
{
    /* A rejected write shows as a mismatch in the results. */
    (void)npu_write(testbench->npu, offset, value, NPU_FULL_STROBE);
}

static uint32_t read_register(Testbench *testbench, uint32_t offset)
{
    uint32_t value;

    /* `offset` is always that of a readable register. */
    (void)npu_read(testbench->npu, offset, &value);
    return value;
}

void testbench_start(Testbench *testbench)
{
    write_register(testbench, NPU_REG_JOB_BASE, testbench->vector->job_base);
    write_register(testbench, NPU_REG_JOB_COUNT, testbench->vector->job_count);
    write_register(testbench, NPU_REG_TIMEOUT_CYCLES,
                   testbench->vector->timeout_cycles);
    write_register(testbench, NPU_REG_CONTROL, NPU_CONTROL_START);
}

void testbench_abort_at(Testbench *testbench, uint64_t cycle)
{
    NpuView view;

    /* START and ABORT take the same time to reach the core. */
    npu_get_view(testbench->npu, &view);
    while (npu_get_cycle(testbench->npu) < view.start_cycle + cycle) {
        npu_advance(testbench->npu, view.start_cycle + cycle);
    }
    write_register(testbench, NPU_REG_CONTROL, NPU_CONTROL_ABORT);
}

void testbench_run(Testbench *testbench)
{
    testbench_start(testbench);
    if (testbench->vector->abort_at) {
        testbench_abort_at(testbench, testbench->vector->abort_at);
    }
    npu_run(testbench->npu);
}

static void G_GNUC_PRINTF(2, 3)
    add_difference(GPtrArray *differences, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_ptr_array_add(differences, g_strdup_vprintf(format, args));
    va_end(args);
}

static void compare_registers(Testbench *testbench, GPtrArray *differences)
{
    const GArray *registers = testbench->vector->registers;

    for (guint i = 0; i < registers->len; i++) {
        VectorValue expected = g_array_index(registers, VectorValue, i);
        uint32_t actual = read_register(testbench, expected.id);

        if (actual != expected.value) {
            add_difference(differences, "%s is 0x%x, expected 0x%" PRIx64,
                           npu_get_register_name(expected.id), actual,
                           expected.value);
        }
    }
}

static void compare_counters(Testbench *testbench, GPtrArray *differences)
{
    const GArray *counters = testbench->vector->counters;

    write_register(testbench, NPU_REG_PERF_CONTROL, NPU_PERF_SNAPSHOT);
    for (guint i = 0; i < counters->len; i++) {
        VectorValue expected = g_array_index(counters, VectorValue, i);
        uint32_t offset = NPU_REG_PERF_BANK + expected.id * sizeof(uint64_t);
        uint64_t actual = read_register(testbench, offset) |
                          (uint64_t)read_register(testbench, offset + 4) << 32;

        if (actual != expected.value) {
            add_difference(differences, "%s is %" PRIu64 ", expected %" PRIu64,
                           npu_get_counter_name(expected.id), actual,
                           expected.value);
        }
    }
}

static void compare_retirements(const Testbench *testbench,
                                GPtrArray *differences)
{
    const GArray *actual = testbench->retired_at;
    const GArray *expected = testbench->vector->retired_at;

    for (guint i = 0; expected && i < MIN(actual->len, expected->len); i++) {
        uint64_t cycle = g_array_index(actual, uint64_t, i);

        if (cycle != g_array_index(expected, uint64_t, i)) {
            add_difference(differences,
                           "descriptor %u retired in cycle %" PRIu64
                           ", expected %" PRIu64,
                           i, cycle, g_array_index(expected, uint64_t, i));
            return;
        }
    }
    if (expected && actual->len != expected->len) {
        add_difference(differences, "%u descriptors retired, expected %u",
                       actual->len, expected->len);
    }
}

static void compare_output(Testbench *testbench, const VectorOutput *output,
                           GPtrArray *differences)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);

    for (uint64_t offset = 0; offset < output->span.length;) {
        NpuWindow window = {};

        resolve_address(testbench, output->span.base + offset, false, &window);
        if (!window.host) {
            add_difference(differences,
                           "the output at 0x%08x extends outside 'memory'",
                           output->span.base);
            return;
        }
        uint64_t length = MIN(window.length, output->span.length - offset);

        g_checksum_update(checksum, window.host, length);
        offset += length;
    }
    if (!g_str_equal(g_checksum_get_string(checksum), output->sha256)) {
        add_difference(
            differences,
            "the %" PRIu64
            " output bytes at 0x%08x differ: SHA-256 is %s, expected %s",
            output->span.length, output->span.base,
            g_checksum_get_string(checksum), output->sha256);
    }
}

void testbench_compare(Testbench *testbench, GPtrArray *differences)
{
    const GArray *outputs = testbench->vector->outputs;

    compare_registers(testbench, differences);
    compare_counters(testbench, differences);
    compare_retirements(testbench, differences);
    for (guint i = 0; i < outputs->len; i++) {
        compare_output(testbench, &g_array_index(outputs, VectorOutput, i),
                       differences);
    }
}

/* Abort the job in `cycle`, and return whether the result is `expected`. */
[[nodiscard]]
static bool compare_abort(Testbench *testbench, uint32_t cycle,
                          VectorAbortResult expected, GPtrArray *differences)
{
    NpuResultCode expected_code =
        expected == VECTOR_DONE ? NPU_RESULT_DONE : NPU_RESULT_ABORTED;
    guint initial_count = differences->len;
    NpuView view;

    testbench_start(testbench);
    testbench_abort_at(testbench, cycle);
    npu_run(testbench->npu);
    npu_get_view(testbench->npu, &view);

    uint64_t active_cycles = view.cost.counters[NPU_ACTIVE_CYCLES];
    bool reports_hang = view.errata & NPU_ERRATUM_BIT(NPU_ERRATUM_STOP_HANGS);

    if (view.result != expected_code) {
        add_difference(differences, "ABORT in cycle %u gives %s, expected %s",
                       cycle, npu_get_result_name(view.result),
                       npu_get_result_name(expected_code));
    } else if (expected_code == NPU_RESULT_ABORTED && active_cycles != cycle) {
        add_difference(differences,
                       "ABORT in cycle %u gives active_cycles %" PRIu64
                       ", expected %u",
                       cycle, active_cycles, cycle);
    } else if (expected == VECTOR_HANGS && !reports_hang) {
        add_difference(
            differences,
            "ABORT in cycle %u does not trigger the expected erratum %s", cycle,
            npu_get_erratum_id(NPU_ERRATUM_STOP_HANGS));
    }
    return differences->len == initial_count;
}

bool testbench_compare_aborts(const Vector *vector, GPtrArray *differences,
                              GError **error)
{
    for (guint i = 0; i < vector->aborts->len; i++) {
        VectorAbortRange range =
            g_array_index(vector->aborts, VectorAbortRange, i);

        for (uint32_t cycle = range.first; cycle <= range.last; cycle++) {
            g_autoptr(Testbench) testbench = testbench_new(vector, error);

            if (!testbench) {
                return false;
            }
            if (!compare_abort(testbench, cycle, range.result, differences)) {
                break;
            }
        }
    }
    return true;
}
