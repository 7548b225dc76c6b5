/* SPDX-License-Identifier: MIT */
/* Loading of RTL vectors, and assertions on a fixture. */
#include "tests/unit/npu/goldens.h"

char **read_golden_lines(const char *file)
{
    g_autofree char *relative = g_build_filename("rtl-vectors", file, nullptr);
    g_autofree char *path = get_test_data_path(relative);
    g_autofree char *text = nullptr;

    assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    return g_strsplit(g_strchomp(text), "\n", -1);
}

const GPtrArray *get_golden_vectors(const char *file)
{
    static GData *files;
    GPtrArray *vectors = g_datalist_get_data(&files, file);

    if (!vectors) {
        g_auto(GStrv) lines = read_golden_lines(file);
        g_autoptr(GError) error = nullptr;

        vectors = g_ptr_array_new();
        for (char **line = lines; *line; line++) {
            g_ptr_array_add(vectors, vector_parse(*line, &error));
            assert_no_error(error);
        }
        g_datalist_set_data(&files, file, vectors);
    }
    return vectors;
}

const Vector *find_golden(const char *name)
{
    const GPtrArray *vectors = get_golden_vectors(
        g_str_has_prefix(name, "sweep")     ? "sweeps.jsonl"
        : g_str_has_prefix(name, "finding") ? "findings.jsonl"
        : g_str_has_prefix(name, "model")   ? "models.jsonl"
                                            : "faults.jsonl");

    for (guint i = 0; i < vectors->len; i++) {
        const Vector *vector = vectors->pdata[i];

        if (g_str_equal(vector->name, name)) {
            return vector;
        }
    }
    g_error("no golden vector is named '%s'", name);
}

NpuDescriptor get_golden_descriptor(const Vector *vector, uint32_t index)
{
    NpuRegionMap map = { (NpuRegion *)vector->regions->data,
                         vector->regions->len };
    NpuWindow window = {};
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    NpuDescriptor d;

    npu_make_region_memory(&map).resolve(
        &map, vector->job_base + index * sizeof(words), false, &window);
    memcpy(words, window.host, sizeof(words));
    for (int i = 0; i < NPU_DESCRIPTOR_WORDS; i++) {
        words[i] = GUINT32_FROM_LE(words[i]);
    }
    npu_descriptor_decode(words, &d);
    return d;
}

Fixture *start_golden_job(const char *name)
{
    Fixture *fixture = fixture_new(find_golden(name), EXEC_PATH_FAST);

    testbench_start(fixture->bench);
    return fixture;
}

void assert_matches_vector(Fixture *fixture)
{
    g_autoptr(GPtrArray) differences = g_ptr_array_new_with_free_func(g_free);

    testbench_compare(fixture->bench, differences);
    if (differences->len) {
        fail_msg("%s, path %d: %s", fixture->bench->vector->name, fixture->path,
                 (char *)differences->pdata[0]);
    }
}

void assert_same_result(const Fixture *a, const Fixture *b,
                        const char *variation)
{
    const char *difference = fixture_find_difference(a, b);

    if (difference) {
        fail_msg("%s: %s changed %s", a->bench->vector->name, variation,
                 difference);
    }
}

void assert_job_ended(Fixture *fixture, NpuResultCode result,
                      NpuFaultCode fault)
{
    uint32_t event = result == NPU_RESULT_DONE      ? NPU_IRQ_DONE
                     : result == NPU_RESULT_ABORTED ? NPU_IRQ_ABORTED
                                                    : NPU_IRQ_ERROR;

    assert_int_equal(fixture_read(fixture, NPU_REG_STATUS) &
                         ~(NPU_STATUS_RECOVERING | NPU_STATUS_CLOCK_PAUSED),
                     NPU_STATUS_RESULT_VALID);
    assert_int_equal(fixture_read(fixture, NPU_REG_RESULT_CODE), result);
    assert_int_equal(fixture_read(fixture, NPU_REG_FAULT_CODE), fault);
    assert_int_equal(fixture_read(fixture, NPU_REG_IRQ_STATE), event);
}

uint64_t run_until_phase(Fixture *fixture, NpuPhase phase)
{
    while (fixture_get_view(fixture).phase != phase) {
        assert_true(npu_is_busy(fixture->npu));
        fixture_wait_cycles(fixture, 1);
    }
    return fixture_get_counter(fixture, NPU_ACTIVE_CYCLES);
}

void assert_rerun_matches(Fixture *fixture)
{
    npu_run(fixture->npu);
    assert_true(fixture_write(fixture, NPU_REG_IRQ_STATE, NPU_IRQ_ALL));
    assert_true(fixture_read(fixture, NPU_REG_STATUS) & NPU_STATUS_READY);
    g_array_set_size(fixture->bench->retired_at, 0);
    testbench_run(fixture->bench);
    assert_matches_vector(fixture);
}
