/* SPDX-License-Identifier: MIT */
/* Test the reference back end against goldens and on inconsistent graphs. */
#include "host-tools/backends/backend.h"
#include "tests/support/unit.h"
#include "util/error.h"

static GBytes *read_zoo_file(const char *model, const char *name)
{
    g_autofree char *relative = g_build_filename("zoo", model, name, nullptr);
    g_autofree char *path = get_test_data_path(relative);

    return read_test_file(path);
}

static Graph *read_zoo_graph(const char *model)
{
    g_autoptr(GBytes) file = read_zoo_file(model, "model.tflite");
    g_autoptr(GError) error = nullptr;
    Graph *graph = graph_read(file, &error);

    assert_no_error(error);
    return graph;
}

[[nodiscard]]
static bool run_zoo_inputs(const Graph *graph, const char *model,
                           GBytes **results, GError **error)
{
    g_autoptr(GBytes) inputs = read_zoo_file(model, "inputs.bin");
    size_t count = g_bytes_get_size(inputs) / graph_get_sample_bytes(graph);
    size_t bytes = count * graph_get_result_bytes(graph);
    uint8_t *outputs = g_malloc0(bytes);
    g_autoptr(Backend) backend = reference_backend_new(graph, error);

    *results = g_bytes_new_take(outputs, bytes);
    return backend && backend->run(backend, g_bytes_get_data(inputs, nullptr),
                                   count, outputs, error);
}

static GraphTensor *get_op_input(Graph *graph, int op, int n)
{
    return &graph->tensors[graph->ops[op].inputs[n]];
}

static void assert_run_fails(const Graph *graph, const char *model, int status,
                             const char *message)
{
    g_autoptr(GBytes) results = nullptr;
    g_autoptr(GError) error = nullptr;

    assert_false(run_zoo_inputs(graph, model, &results, &error));
    assert_int_equal(error->code, status);
    assert_contains(error->message, message);
}

/* The end-to-end tests cover the models that the NPU can run as well. */
static void test_models_unsupported_by_npu_match_goldens(void **)
{
    static const char *const models[] = { "refuse_stride3", "refuse_dilation",
                                          "refuse_depthwise5x5",
                                          "refuse_broadcast_add" };

    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(Graph) graph = read_zoo_graph(models[i]);
        g_autoptr(GBytes) golden = read_zoo_file(models[i], "outputs.bin");
        g_autoptr(GBytes) results = nullptr;

        assert_true(run_zoo_inputs(graph, models[i], &results, nullptr));
        assert_true(g_bytes_equal(results, golden));
    }
}

static void test_unsupported_model_error_names_cause(void **)
{
    static const char *const cases[][2] = {
        { "refuse_concat", "operator 2 (CONCATENATION): unsupported operator" },
        { "refuse_float", "the input is float32" },
        { "refuse_int16x8", "the input is int16" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Graph) graph = read_zoo_graph(cases[i][0]);

        assert_run_fails(graph, cases[i][0], RSNPU_ERROR_INVALID_INPUT,
                         cases[i][1]);
    }
}

static void test_overflow_fails_run(void **)
{
    g_autoptr(Graph) graph = read_zoo_graph("conv_k2304");
    GraphTensor *bias = get_op_input(graph, 0, 2);

    for (size_t i = 0; i < bias->elements; i++) {
        ((int32_t *)bias->data)[i] = INT32_MAX;
    }
    assert_run_fails(graph, "conv_k2304", RSNPU_ERROR_FAILED, "overflows");
}

static void test_inconsistent_window_is_rejected(void **)
{
    g_autoptr(Graph) graph = read_zoo_graph("max_pool");

    graph->ops[0].options.stride_h += 2;
    assert_run_fails(graph, "max_pool", RSNPU_ERROR_INVALID_INPUT,
                     "the output extent is 11, expected 6");
}

static void assert_uniform_softmax(int count, int8_t expected)
{
    g_autoptr(Graph) graph = read_zoo_graph("softmax_wide");
    GraphTensor *io_tensors[] = { get_op_input(graph, 1, 0),
                                  &graph->tensors[graph->outputs[0]] };
    Graph softmax_graph = *graph;
    g_autofree int8_t *values = g_new0(int8_t, count);
    g_autoptr(Backend) backend = nullptr;

    softmax_graph.ops++;
    softmax_graph.op_count--;
    softmax_graph.inputs = softmax_graph.ops[0].inputs;
    for (size_t i = 0; i < G_N_ELEMENTS(io_tensors); i++) {
        io_tensors[i]->bytes = io_tensors[i]->elements =
            io_tensors[i]->shape[1] = count;
    }
    backend = reference_backend_new(&softmax_graph, nullptr);
    assert_true(backend->run(backend, (uint8_t *)values, 1, (uint8_t *)values,
                             nullptr));
    for (int i = 0; i < count; i++) {
        assert_int_equal(values[i], expected);
    }
}

static void test_softmax_of_equal_logits_is_uniform(void **)
{
    assert_uniform_softmax(1, INT8_MAX);
    assert_uniform_softmax(2, 0);
    assert_uniform_softmax(511, INT8_MIN + 1);
    assert_uniform_softmax(512, INT8_MIN);
    assert_uniform_softmax(100000, INT8_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_models_unsupported_by_npu_match_goldens),
        cmocka_unit_test(test_unsupported_model_error_names_cause),
        cmocka_unit_test(test_overflow_fails_run),
        cmocka_unit_test(test_inconsistent_window_is_rejected),
        cmocka_unit_test(test_softmax_of_equal_logits_is_uniform),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
