/* SPDX-License-Identifier: MIT */
/* Compare the engine and reference back ends on a compiled package. */
#include "tests/unit/compiler/verify.h"

#include "compiler/report/report.h"
#include "host-tools/backends/backend.h"

constexpr int SAMPLE_COUNT = 2;

Package *compile_built_graph(GraphBuilder *builder,
                             const CompileOptions *options)
{
    g_autoptr(GError) error = nullptr;
    Package *package = compile_graph(builder_finish(builder), options, &error);

    assert_no_error(error);
    return package;
}

Package *compile_path(const char *path, const CompileOptions *options)
{
    g_autoptr(GError) error = nullptr;
    Package *package = compile_file(path, options, &error);

    assert_no_error(error);
    return package;
}

static uint8_t *make_samples(const Graph *graph)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    uint8_t *samples = g_malloc(SAMPLE_COUNT * graph_get_sample_bytes(graph));
    uint8_t *cursor = samples;

    for (int i = 0; i < SAMPLE_COUNT * graph->input_count; i++) {
        const GraphTensor *input =
            &graph->tensors[graph->inputs[i % graph->input_count]];

        for (size_t n = 0; n < input->elements; n++) {
            float real = g_rand_double_range(rand, -2, 2);
            uint8_t byte = g_rand_int(rand);
            size_t size = graph_get_type_bytes(input->type);

            memcpy(cursor, size == 1 ? (void *)&byte : &real, size);
            cursor += size;
        }
    }
    return samples;
}

typedef struct LayerComparison {
    GHashTable *expected; /* from tensor indices to GBytes */
    int first_mismatch;
} LayerComparison;

static void store_expected_tensor(void *opaque, int index, const void *data,
                                  size_t bytes)
{
    g_hash_table_insert(((LayerComparison *)opaque)->expected,
                        GINT_TO_POINTER(index), g_bytes_new(data, bytes));
}

static void compare_tensor(void *opaque, int index, const void *data,
                           size_t bytes)
{
    LayerComparison *comparison = opaque;
    g_autoptr(GBytes) actual = g_bytes_new_static(data, bytes);
    GBytes *expected =
        g_hash_table_lookup(comparison->expected, GINT_TO_POINTER(index));

    if (comparison->first_mismatch == GRAPH_NO_TENSOR && expected &&
        !g_bytes_equal(expected, actual)) {
        comparison->first_mismatch = index;
    }
}

[[nodiscard]]
static char *compare_runs(const Package *package, Backend *engine,
                          Backend *reference, GError **error)
{
    size_t bytes = SAMPLE_COUNT * graph_get_result_bytes(package->graph);
    g_autofree uint8_t *samples = make_samples(package->graph);
    g_autofree uint8_t *expected = g_malloc(bytes);
    g_autofree uint8_t *actual = g_malloc(bytes);
    g_autoptr(Report) report = report_measure(package, nullptr, nullptr);
    g_autoptr(GHashTable) tensors = g_hash_table_new_full(
        nullptr, nullptr, nullptr, (GDestroyNotify)g_bytes_unref);
    LayerComparison comparison = { tensors, GRAPH_NO_TENSOR };
    bool counters_match;

    if (!reference->run(reference, samples, SAMPLE_COUNT, expected, error) ||
        !engine->run(engine, samples, 1, actual, error)) {
        return nullptr;
    }
    counters_match = !memcmp(report->counters, engine->counters.value,
                             sizeof(report->counters));
    if (!engine->run(engine, samples, SAMPLE_COUNT, actual, error) ||
        !reference->run_layers(reference, samples, store_expected_tensor,
                               &comparison, error) ||
        !engine->run_layers(engine, samples, compare_tensor, &comparison,
                            error)) {
        return nullptr;
    }
    if (comparison.first_mismatch != GRAPH_NO_TENSOR) {
        return g_strdup_printf("tensor %d differs", comparison.first_mismatch);
    }
    if (memcmp(expected, actual, bytes) != 0) {
        return g_strdup("the results differ");
    }
    return counters_match ? nullptr
                          : g_strdup("the counters do not match the report");
}

char *find_fault(const Package *package, const char *errata)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(Backend) engine = engine_backend_new(
        package, &(BackendOptions){ .errata = errata }, &error);
    g_autoptr(Backend) reference =
        engine ? reference_backend_new(package->graph, &error) : nullptr;
    char *fault =
        reference ? compare_runs(package, engine, reference, &error) : nullptr;

    return error ? g_strdup(error->message) : fault;
}

Package *assert_exact(GraphBuilder *builder, const CompileOptions *options)
{
    Package *package = compile_built_graph(builder, options);
    char *fault =
        find_fault(package, options->no_workarounds ? "off" : "fatal");

    if (fault) {
        fail_msg("%s", fault);
    }
    return package;
}

char *assert_compile_fails(GraphBuilder *builder, const CompileOptions *options)
{
    g_autoptr(GError) error = nullptr;

    assert_null(compile_graph(builder_finish(builder), options, &error));
    assert_null(strstr(error->message, "internal error"));
    return g_strdup(error->message);
}

void assert_rewrite_contains(const Package *package, int op_index,
                             const char *phrase)
{
    assert_non_null(package->operators[op_index].rewrite);
    assert_contains(package->operators[op_index].rewrite, phrase);
}

NpuDescriptor get_descriptor(const Package *package, uint32_t index)
{
    Layout layout;

    assert_true(index < package->plan.descriptor_count);
    assert_true(layout_assign_addresses(package, &layout, nullptr));
    return layout_decode_descriptor(package, &layout, index);
}

uint64_t get_predicted_cycles(const Package *package, const char *memory)
{
    g_autoptr(Report) report = report_measure(package, memory, nullptr);

    return report->total.cycles;
}
