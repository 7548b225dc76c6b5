/* SPDX-License-Identifier: MIT */
/* Replay of all vectors that were measured on the reference RTL. */
#include "host-tools/replay/fields.h"
#include "tests/unit/npu/goldens.h"

#define MAKE_MASK(name) NPU_ERRATUM_BIT(NPU_ERRATUM_##name)

static uint32_t get_expected_errata(const char *name)
{
    static const struct {
        const char *prefix;
        uint32_t errata;
    } cases[] = {
        { "finding_second_global_pool", MAKE_MASK(STALE_SUMS) },
        { "finding_unaligned_store", MAKE_MASK(UNALIGNED_STORE) },
        { "finding_output_width", MAKE_MASK(WIDE_OUTPUT) },
        { "finding_output_height", MAKE_MASK(WIDE_OUTPUT) },
        { "finding_wider_layer_after_global_pool", MAKE_MASK(STALE_LAYOUT) },
        { "finding_pass_limit", MAKE_MASK(STALE_LAYOUT) },
        { "finding_row_gap", MAKE_MASK(ROW_GAP) },
        { "finding_watchdog_in_store", MAKE_MASK(STOP_HANGS) },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        if (g_str_has_prefix(name, cases[i].prefix)) {
            return cases[i].errata;
        }
    }
    return 0;
}

static void assert_errata(const Fixture *fixture, const char *line)
{
    const char *name = fixture->bench->vector->name;
    uint32_t expected = get_expected_errata(name);
    NpuView view = fixture_get_view(fixture);

    /* A job that faults may end before it stores a row with a gap. */
    if (strstr(line, "sha256_gaps_kept")) {
        expected |= MAKE_MASK(ROW_GAP);
    }
    if (view.result != NPU_RESULT_DONE) {
        expected = (expected & ~MAKE_MASK(ROW_GAP)) |
                   (view.errata & MAKE_MASK(ROW_GAP));
    }
    if (view.errata != expected) {
        fail_msg("%s: errata mask is 0x%x, expected 0x%x", name, view.errata,
                 expected);
    }
    assert_int_equal(fixture_count_events(fixture, NPU_EVENT_ERRATUM),
                     __builtin_popcount(expected));
}

static void replay_file(const char *file, guint count)
{
    const GPtrArray *vectors = get_golden_vectors(file);
    g_auto(GStrv) lines = read_golden_lines(file);

    assert_int_equal(vectors->len, count);
    for (guint i = 0; i < vectors->len; i++) {
        for (ExecPath path = 0; path < EXEC_PATH_COUNT; path++) {
            g_autoptr(Fixture) fixture = fixture_new(vectors->pdata[i], path);

            testbench_run(fixture->bench);
            assert_matches_vector(fixture);
            assert_errata(fixture, lines[i]);
        }
    }
}

static void test_sweeps_match_rtl(void **)
{
    replay_file("sweeps.jsonl", 204);
}

static void test_random_jobs_match_rtl(void **)
{
    replay_file("random.jsonl", 125);
}

static void test_faults_match_rtl(void **)
{
    replay_file("faults.jsonl", 96);
}

static void test_models_match_rtl(void **)
{
    replay_file("models.jsonl", 12);
}

static void test_errata_jobs_match_specification(void **)
{
    replay_file("findings.jsonl", 16);
}

static void assert_no_false_positive(const Vector *vector,
                                     VectorAbortRange range)
{
    for (uint32_t cycle = range.first; cycle <= range.last; cycle++) {
        g_autoptr(Fixture) fixture = fixture_new(vector, EXEC_PATH_FAST);

        testbench_start(fixture->bench);
        testbench_abort_at(fixture->bench, cycle);
        npu_run(fixture->npu);
        assert_int_equal(fixture_get_view(fixture).errata, 0);
    }
}

static void test_abort_points_match_rtl(void **)
{
    const GPtrArray *vectors = get_golden_vectors("abort-points.jsonl");
    g_autoptr(GPtrArray) differences = g_ptr_array_new_with_free_func(g_free);
    uint32_t cycles[VECTOR_DONE + 1] = {};

    replay_file("abort-points.jsonl", 9);
    for (guint i = 0; i < vectors->len; i++) {
        const Vector *vector = vectors->pdata[i];

        assert_true(testbench_compare_aborts(vector, differences, nullptr));
        if (differences->len) {
            fail_msg("%s: %s", vector->name, (char *)differences->pdata[0]);
        }
        for (guint j = 0; j < vector->aborts->len; j++) {
            VectorAbortRange range =
                g_array_index(vector->aborts, VectorAbortRange, j);

            cycles[range.result] += range.last + 1 - range.first;
            if (range.result != VECTOR_HANGS) {
                assert_no_false_positive(vector, range);
            }
        }
    }
    assert_int_equal(cycles[VECTOR_HANGS], 1256);
    assert_int_equal(cycles[VECTOR_ABORTED] + cycles[VECTOR_HANGS], 4418);
}

/* Column indices of model-layers.tsv. */
typedef enum LayerColumn {
    COLUMN_MODEL,
    COLUMN_PROFILE,
    COLUMN_LAYER,
    COLUMN_ACTIVE_CYCLES = 9,
    COLUMN_BEST_TILE = 16,
    COLUMN_BEST_SLICE,
    COLUMN_BEST_ACTIVE_CYCLES,
} LayerColumn;

static uint64_t parse_number(const char *text)
{
    return g_ascii_strtoull(text, nullptr, 10);
}

static void check_layer(char **row, NpuStagingLayout *layout)
{
    static const NpuCounter columns[] = {
        NPU_ACTIVE_CYCLES,  NPU_USEFUL_MACS,     NPU_PACK_CYCLES,
        NPU_DMA_READ_BYTES, NPU_DMA_WRITE_BYTES, NPU_DMA_STALL_CYCLES,
    };
    g_autofree char *name =
        g_strdup_printf("model_%s_%s", row[COLUMN_MODEL], row[COLUMN_PROFILE]);
    NpuDescriptor d = get_golden_descriptor(find_golden(name),
                                            parse_number(row[COLUMN_LAYER]));
    NpuTiming timings[NPU_OPERAND_COUNT];
    NpuProfile profile;
    NpuCost cost;

    assert_true(npu_profile_parse(row[COLUMN_PROFILE], &profile));
    npu_get_operand_timings(&d, find_golden(name)->job_base, profile, timings);
    npu_compute_descriptor_cost(&d, timings, layout, &cost);
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        assert_int_equal(cost.counters[columns[i]],
                         parse_number(row[COLUMN_ACTIVE_CYCLES + i]));
    }
    if (strchr(row[COLUMN_BEST_TILE], 'x')) {
        d.tile_h = parse_number(row[COLUMN_BEST_TILE]);
        d.tile_w = parse_number(strchr(row[COLUMN_BEST_TILE], 'x') + 1);
        d.k_slice = parse_number(row[COLUMN_BEST_SLICE]);
        npu_compute_descriptor_cost(&d, timings, layout, &cost);
        assert_int_equal(cost.counters[NPU_ACTIVE_CYCLES],
                         parse_number(row[COLUMN_BEST_ACTIVE_CYCLES]));
    }
    *layout = npu_get_next_staging_layout(layout, &d);
}

static void test_cost_model_matches_each_layer(void **)
{
    g_auto(GStrv) lines = read_golden_lines("model-layers.tsv");
    NpuStagingLayout layout = NPU_STAGING_LAYOUT_AT_RESET;
    unsigned layer_count = 0;

    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, "\t", -1);

        if (g_ascii_isdigit(row[COLUMN_LAYER][0])) {
            check_layer(row, &layout);
            layer_count++;
        } else {
            layout = NPU_STAGING_LAYOUT_AT_RESET;
        }
    }
    assert_int_equal(layer_count, 3 * (11 + 29 + 14));
}

typedef struct Trace {
    Npu *npu;
    NpuRegionMap map;
    Testbench *memory;
    bool start_failed; /* the model failed a START that the RTL accepted */
    unsigned access_count;
} Trace;

constexpr int ACCESS_CYCLES = 9;
constexpr int MAX_POLLS = 100000;

/*
 * Return the expected value of a read for which `deviation` says that the RTL's
 * `recorded` value differs from the specification.
 */
static uint32_t get_specified_value(Trace *trace, const char *deviation,
                                    uint32_t recorded)
{
    if (strstr(deviation, "arguably") || strstr(deviation, "unclear")) {
        return recorded;
    }
    if (g_str_equal(deviation, "resets to 72000000")) {
        return NPU_DEFAULT_TIMEOUT;
    }
    if (g_str_equal(deviation, "restarts at launch: 9216")) {
        return 9216;
    }
    assert_true(strstr(deviation, "only until the next accepted START") ||
                (g_str_equal(deviation, "no job") && trace->start_failed));
    return 0;
}

static void replay_access(Trace *trace, Fields *f, JsonObject *step, bool write)
{
    uint32_t offset = fields_get_number(f, step, "offset", UINT32_MAX);
    uint32_t value = fields_get_number(f, step, "value", UINT32_MAX);
    bool pslverr = fields_get_number(f, step, "pslverr", 1);
    bool deviates = fields_find(step, "spec");
    uint32_t actual;

    trace->access_count++;
    if (write) {
        trace->start_failed |= deviates;
        assert_int_equal(!npu_write(trace->npu, offset, value,
                                    fields_get_number(f, step, "strobe", 15)),
                         pslverr || deviates);
        return;
    }
    assert_int_equal(!npu_read(trace->npu, offset, &actual), pslverr);
    assert_int_equal(
        actual, deviates ? get_specified_value(
                               trace, fields_get_string(f, step, "spec"), value)
                         : value);
}

static void replay_wait(Trace *trace, Fields *f, JsonObject *step)
{
    uint32_t offset = fields_get_number(f, step, "offset", UINT32_MAX);
    uint32_t mask = fields_get_number(f, step, "mask", UINT32_MAX);
    uint32_t actual;

    for (int i = 0; i < MAX_POLLS; i++) {
        assert_true(npu_read(trace->npu, offset, &actual));
        if ((actual & mask) ==
            fields_get_number(f, step, "value", UINT32_MAX)) {
            return;
        }
        npu_advance(trace->npu, npu_get_cycle(trace->npu) + ACCESS_CYCLES);
    }
    fail_msg("%s is still 0x%x after %d polls", npu_get_register_name(offset),
             actual, MAX_POLLS);
}

static void replay_step(Trace *trace, const char *line)
{
    Fields f = {};
    g_autoptr(JsonObject) step = fields_parse(&f, line);
    const char *op = fields_get_string(&f, step, "op");

    if (fields_find(step, "busy")) {
        assert_false(npu_get_outputs(trace->npu).idle);
    }
    if (g_str_equal(op, "reset")) {
        npu_reset(trace->npu);
    } else if (g_str_equal(op, "load")) {
        testbench_free(trace->memory);
        trace->memory = testbench_new(
            find_golden(fields_get_string(&f, step, "case")), nullptr);
        trace->map = (NpuRegionMap){ (NpuRegion *)trace->memory->regions->data,
                                     trace->memory->regions->len };
        npu_invalidate_memory_map(trace->npu);
    } else if (g_str_equal(op, "wait")) {
        replay_wait(trace, &f, step);
    } else if (g_str_equal(op, "irq")) {
        assert_int_equal(npu_get_outputs(trace->npu).irq,
                         fields_get_number(&f, step, "level", 1));
    } else {
        replay_access(trace, &f, step, g_str_equal(op, "write"));
    }
    assert_no_error(f.error);
    npu_advance(trace->npu, npu_get_cycle(trace->npu) + ACCESS_CYCLES);
}

static void test_register_trace_matches_rtl(void **)
{
    g_auto(GStrv) lines = read_golden_lines("apb-trace.jsonl");
    Trace trace = {};
    NpuMemory memory = npu_make_region_memory(&trace.map);

    trace.npu = npu_new(&memory, nullptr, nullptr);
    for (char **line = lines; *line; line++) {
        replay_step(&trace, *line);
    }
    assert_int_equal(trace.access_count, 195);
    testbench_free(trace.memory);
    npu_free(trace.npu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_sweeps_match_rtl),
        cmocka_unit_test(test_random_jobs_match_rtl),
        cmocka_unit_test(test_faults_match_rtl),
        cmocka_unit_test(test_models_match_rtl),
        cmocka_unit_test(test_errata_jobs_match_specification),
        cmocka_unit_test(test_abort_points_match_rtl),
        cmocka_unit_test(test_cost_model_matches_each_layer),
        cmocka_unit_test(test_register_trace_matches_rtl),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
