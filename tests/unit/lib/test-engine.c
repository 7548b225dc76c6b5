/* SPDX-License-Identifier: MIT */
/* Run complete models on the engine back end, with every kernel set. */
#include <string.h>

#include "compiler/compile.h"
#include "host-tools/backends/backend.h"
#include "hw/npu/kernels/kernels.h"
#include "tests/support/unit.h"
#include "util/error.h"

constexpr int MAX_SAMPLES = 8;

typedef struct Model {
    Package *package;
    GBytes *inputs, *outputs;
    size_t sample_count, result_bytes;
} Model;

static void model_clear(Model *model)
{
    package_free(model->package);
    g_bytes_unref(model->inputs);
    g_bytes_unref(model->outputs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Model, model_clear)

static GBytes *read_model_file(const char *directory, const char *name)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);

    return read_test_file(path);
}

static Model model_open(const char *directory, CompileOptions options)
{
    g_autofree char *path =
        g_build_filename(directory, "model.tflite", nullptr);
    GError *error = nullptr;
    Model model = {
        .package = compile_file(path, &options, &error),
        .inputs = read_model_file(directory, "inputs.bin"),
        .outputs = read_model_file(directory, "outputs.bin"),
    };

    assert_no_error(error);
    model.result_bytes = graph_get_result_bytes(model.package->graph);
    model.sample_count =
        MIN(g_bytes_get_size(model.outputs) / model.result_bytes, MAX_SAMPLES);
    return model;
}

static Model open_zoo_model(const char *name, CompileOptions options)
{
    g_autofree char *zoo = get_test_data_path("zoo");
    g_autofree char *directory = g_build_filename(zoo, name, nullptr);

    return model_open(directory, options);
}

static Backend *create_engine(const Model *model, const char *errata)
{
    GError *error = nullptr;
    Backend *engine = engine_backend_new(
        model->package, &(BackendOptions){ .errata = errata }, &error);

    assert_no_error(error);
    return engine;
}

/* Return the run's error, or check its results and return nullptr. */
[[nodiscard]]
static GError *run_model(Backend *engine, const Model *model)
{
    size_t bytes = model->sample_count * model->result_bytes;
    g_autofree uint8_t *results = g_malloc0(bytes);
    GError *error = nullptr;

    if (engine->run(engine, g_bytes_get_data(model->inputs, nullptr),
                    model->sample_count, results, &error)) {
        assert_memory_equal(results, g_bytes_get_data(model->outputs, nullptr),
                            bytes);
    }
    return error;
}

static void check_all_kernel_sets(const Model *model)
{
    BackendCounters first;

    for (unsigned i = 0; npu_kernels_get_set_name(i); i++) {
        g_setenv(NPU_KERNELS_VARIABLE, npu_kernels_get_set_name(i), true);
        g_autoptr(Backend) engine = create_engine(model, "fatal");
        g_unsetenv(NPU_KERNELS_VARIABLE);
        GError *error = run_model(engine, model);

        assert_no_error(error);
        assert_contains(engine->description, npu_kernels_get_set_name(i));
        if (i == 0) {
            first = engine->counters;
        }
        assert_memory_equal(&engine->counters, &first, sizeof(first));
    }
}

static void test_all_kernel_sets_match_zoo_goldens(void **)
{
    static const char *const names[] = {
        "average_pool", "clamp_standalone", "conv1x1_tails", "conv_k11_to_k16",
        "conv_k2304",   "depthwise_tails",  "fc_k4096",      "float_io",
        "max_pool",     "mean_mobilenet",   "residual_add",  "two_outputs",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_auto(Model) model = open_zoo_model(names[i], (CompileOptions){});

        check_all_kernel_sets(&model);
    }
}

/*
 * The checked path gives the same results, so check explicitly that the kernels
 * accept every layer.
 */
static void assert_kernels_accept_layers(const Package *package)
{
    const rs_npu_plan_t *plan = &package->plan;
    NpuKernels *kernels = npu_kernels_new(nullptr);

    for (size_t i = 0; i < plan->descriptor_count; i++) {
        NpuDescriptor d;

        npu_descriptor_decode(&plan->descriptors[i * NPU_DESCRIPTOR_WORDS], &d);
        assert_non_null(npu_kernels_prepare(
            kernels, &d, (const int8_t *)plan->weights + d.weight_base,
            plan->params + d.param_base));
    }
    npu_kernels_free(kernels);
}

static void test_all_kernel_sets_match_mlperf_goldens(void **)
{
    static const char *const names[] = { "models/kws", "models/vww",
                                         "models/resnet8", "models/ad01" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *directory = get_third_party_path(names[i]);
        g_auto(Model) model = model_open(directory, (CompileOptions){});

        check_all_kernel_sets(&model);
        assert_kernels_accept_layers(model.package);
    }
}

static void save_tensor(void *opaque, int index, const void *data, size_t bytes)
{
    GBytes **tensors = opaque;

    assert_null(tensors[index]);
    tensors[index] = g_bytes_new(data, bytes);
}

static GBytes **collect_layer_outputs(Backend *backend, const Model *model)
{
    GBytes **tensors = g_new0(GBytes *, model->package->graph->tensor_count);
    GError *error = nullptr;

    bool ok =
        backend->run_layers(backend, g_bytes_get_data(model->inputs, nullptr),
                            save_tensor, tensors, &error);

    assert_no_error(error);
    assert_true(ok);
    return tensors;
}

static void test_layer_outputs_match_reference(void **)
{
    g_auto(Model) model = open_zoo_model("residual_add", (CompileOptions){});
    const Graph *graph = model.package->graph;
    g_autoptr(Backend) engine = create_engine(&model, "fatal");
    g_autoptr(Backend) reference = reference_backend_new(graph, nullptr);
    g_autofree GBytes **actual = collect_layer_outputs(engine, &model);
    g_autofree GBytes **expected = collect_layer_outputs(reference, &model);

    for (int i = 0; i < graph->op_count; i++) {
        int output = graph->ops[i].outputs[0];

        assert_non_null(actual[output]);
        assert_true(g_bytes_equal(actual[output], expected[output]));
    }
    for (int i = 0; i < graph->tensor_count; i++) {
        g_bytes_unref(actual[i]);
        g_bytes_unref(expected[i]);
    }
    assert_null(run_model(engine, &model));
}

static void assert_error(GError *error, int code, const char *text)
{
    assert_true(g_error_matches(error, RSNPU_ERROR, code));
    assert_contains(error->message, text);
    g_error_free(error);
}

static int warning_count;

static void count_warning(const char *text)
{
    assert_contains(text, "NPU-E1");
    warning_count++;
}

static void test_errata_modes_ignore_warn_or_fail(void **)
{
    g_auto(Model) model = open_zoo_model(
        "whole_input_pool", (CompileOptions){ .no_workarounds = true });
    g_autoptr(Backend) silent = create_engine(&model, "off");
    g_autoptr(Backend) warning = create_engine(&model, nullptr);
    g_autoptr(Backend) fatal = create_engine(&model, "fatal");
    GPrintFunc previous_handler = g_set_printerr_handler(count_warning);

    assert_null(run_model(silent, &model));
    assert_int_equal(warning_count, 0);
    assert_null(run_model(warning, &model));
    assert_int_equal(warning_count, 1);
    assert_error(run_model(fatal, &model), RSNPU_ERROR_FAILED, "NPU-E1");
    g_set_printerr_handler(previous_handler);
}

static void test_fault_message_names_operator(void **)
{
    g_auto(Model) model = open_zoo_model("residual_add", (CompileOptions){});
    g_autoptr(Backend) engine = create_engine(&model, nullptr);

    assert_null(run_model(engine, &model));
    ((int8_t *)model.package->plan.weights)[0] = INT8_MIN;
    assert_error(run_model(engine, &model), RSNPU_ERROR_FAILED,
                 "DESCRIPTOR in operator 0");
}

static void assert_options_rejected(const Model *model, BackendOptions options,
                                    const char *text)
{
    GError *error = nullptr;

    assert_null(engine_backend_new(model->package, &options, &error));
    assert_error(error, RSNPU_ERROR_INVALID_INPUT, text);
}

static void test_invalid_option_error_names_value(void **)
{
    g_auto(Model) model = open_zoo_model("no_bias", (CompileOptions){});

    assert_options_rejected(&model, (BackendOptions){ .memory = "fast" },
                            "'fast'");
    assert_options_rejected(&model, (BackendOptions){ .errata = "loud" },
                            "'loud'");
    g_setenv(NPU_KERNELS_VARIABLE, "mmx", true);
    assert_options_rejected(&model, (BackendOptions){}, "'mmx'");
    g_unsetenv(NPU_KERNELS_VARIABLE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_all_kernel_sets_match_zoo_goldens),
        cmocka_unit_test(test_all_kernel_sets_match_mlperf_goldens),
        cmocka_unit_test(test_layer_outputs_match_reference),
        cmocka_unit_test(test_errata_modes_ignore_warn_or_fail),
        cmocka_unit_test(test_fault_message_names_operator),
        cmocka_unit_test(test_invalid_option_error_names_value),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
