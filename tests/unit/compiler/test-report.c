/* SPDX-License-Identifier: MIT */
/* Test the report's metrics and tuning hints, and the escaping of names. */
#include <json-glib/json-glib.h>

#include "compiler/package/files.h"
#include "compiler/report/report.h"
#include "tests/unit/compiler/verify.h"

#define UNSAFE_NAME "=cmd|'/C calc'!A0, \"x\" */ ?\?/ <b>\\"

static char *get_tuning_hints(const Package *package, const char *memory)
{
    g_autoptr(Report) report = report_new(package, memory, nullptr);

    return g_strjoinv("\n", report->tuning_hints);
}

/* The expected values are those of the RTL vector sweep_fc_co8_k8. */
static void test_phase_cycles_match_rtl_vector(void **)
{
    static const uint64_t phases[REPORT_PHASE_COUNT] = {
        40 + 33 + 1 + 1, 12, 38 + 65, 10, 26, 14, 67, 12,
    };
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 8));
    g_autoptr(Package) package = nullptr;
    g_autoptr(Report) report = nullptr;
    const ReportCost *cost;

    builder_add_dense(&builder, 0, KERNEL(.filters = 8));
    package = compile_built_graph(&builder, DEFAULTS);
    report = report_new(package, "ideal", nullptr);
    cost = &report->operators[0].cost;
    assert_int_equal(cost->cycles, 319);
    assert_memory_equal(cost->phase_cycles, phases, sizeof(phases));
    assert_int_equal(cost->read_bytes, 128 + 64 + 128 + 8);
    assert_int_equal(cost->reload_bytes, 0);
    assert_true(report_get_lane_utilization(cost) == 0.125);
    assert_true(report_get_cycle_fraction(report, cost) == 1);
    assert_null(report_new(package, "fast", nullptr));
}

static void test_long_reductions_are_sliced_and_reloaded(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 2048));
    g_autoptr(Package) package = nullptr;
    g_autoptr(Report) report = nullptr;
    g_autofree char *hints = nullptr;

    builder_add_dense(&builder, 0, KERNEL(.filters = 24));
    package = compile_built_graph(&builder, DEFAULTS);
    report = report_new(package, "ideal", nullptr);
    assert_int_equal(report->layers[0].reduction_length, 2048);
    assert_int_equal(report->layers[0].slice_count, 2);
    assert_int_equal(report->total.reload_bytes, 2 * 2048);
    hints = get_tuning_hints(package, "ideal");
    assert_contains(hints, "K above 1024");
    assert_null(strstr(hints, "Depthwise"));
    assert_null(strstr(hints, "Waiting"));
}

static void test_kws_hints_name_depthwise_and_sram(void **)
{
    g_autofree char *path = get_third_party_path("models/kws/model.tflite");
    g_autoptr(Package) package = compile_path(path, DEFAULTS);
    g_autofree char *hints = get_tuning_hints(package, nullptr);

    assert_contains(hints, "Depthwise layers take 75%");
    assert_contains(hints, "in SDRAM the model takes 2.4 times");
    assert_contains(hints, "--arena sram");
}

static void test_expansion_hint_reports_cost(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 6, 6, 8));
    g_autoptr(Package) package = nullptr;
    g_autofree char *hints = nullptr;

    builder_add_window_op(&builder, GRAPH_OP_DEPTHWISE_CONV_2D, 0,
                          KERNEL(.size = { 5, 5 }));
    package = compile_built_graph(&builder, OPTIONS(.expand = true));
    hints = get_tuning_hints(package, nullptr);
    assert_contains(hints, "6,400 MACs instead of 800, 1,600 bytes of weights "
                           "instead of 200");
}

static Package *compile_with_unsafe_name(void)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 8));
    GraphTensor *out = builder_get_tensor(
        &builder, builder_add_dense(&builder, 0, KERNEL(.filters = 2)));

    g_free(out->name);
    out->name = g_strdup(UNSAFE_NAME);
    return compile_built_graph(&builder, DEFAULTS);
}

static void test_tensor_names_are_escaped(void **)
{
    g_autoptr(Package) package = compile_with_unsafe_name();
    g_autoptr(Report) report = report_new(package, nullptr, nullptr);
    g_autofree char *csv = report_format_csv(report);
    g_autofree char *json = report_format_json(report);
    g_autofree char *header = package_generate_c_header(package, "m");
    g_autoptr(JsonNode) root = json_from_string(json, nullptr);
    JsonArray *operators =
        json_object_get_array_member(json_node_get_object(root), "operators");

    assert_string_equal(
        json_object_get_string_member(
            json_array_get_object_element(operators, 0), "tensor"),
        UNSAFE_NAME);
    assert_contains(csv, ",\"'=cmd|'/C calc'!A0, \"\"x\"\" */ ?\?/ <b>\\\",");
    assert_contains(header,
                    "/* =cmd___C calc__A0, _x_ __ ___ <b>_: int8 1x2 */");
}

static void test_cpu_only_model_reports_no_npu_work(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 8));
    g_autoptr(Package) package = nullptr;
    g_autoptr(Report) report = nullptr;
    g_autofree char *table = nullptr;

    builder_add_unary_op(&builder, GRAPH_OP_SOFTMAX, 0, GRAPH_INT8);
    package = assert_exact(&builder, DEFAULTS);
    report = report_new(package, nullptr, nullptr);
    table = report_format_table(report);
    assert_contains(table, "no work for the NPU");
    assert_null(strstr(table, "nan"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_phase_cycles_match_rtl_vector),
        cmocka_unit_test(test_long_reductions_are_sliced_and_reloaded),
        cmocka_unit_test(test_kws_hints_name_depthwise_and_sram),
        cmocka_unit_test(test_expansion_hint_reports_cost),
        cmocka_unit_test(test_tensor_names_are_escaped),
        cmocka_unit_test(test_cpu_only_model_reports_no_npu_work),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
