/* SPDX-License-Identifier: MIT */
/*
 * Test the pruned tile search against an exhaustive search, the tuned RTL
 * vectors and real models.
 */
#include <json-glib/json-glib.h>

#include "compiler/passes/tiling.h"
#include "tests/unit/compiler/verify.h"

#define TUNED OPTIONS(.no_workarounds = true)
#define UNTUNED OPTIONS(.no_workarounds = true, .no_tuning = true)

static const CostContext ideal_context = { NPU_PROFILE_IDEAL,
                                           0x38000000,
                                           { .pass_limit = NPU_LANES } };

static JsonObject *load_model_vector(const char *model, const char *suffix)
{
    g_autofree char *path = get_test_data_path("rtl-vectors/models.jsonl");
    g_autofree char *name = g_strdup_printf("\"model_%s_%s\"", model, suffix);
    g_autofree char *text = nullptr;
    g_auto(GStrv) lines = nullptr;

    assert_true(g_file_get_contents(path, &text, nullptr, nullptr));
    lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, name)) {
            g_autoptr(JsonNode) root = json_from_string(*line, nullptr);

            return json_node_dup_object(root);
        }
    }
    fail_msg("no vector %s", name);
    return nullptr;
}

static uint64_t get_recorded_cycles(const char *model, const char *suffix)
{
    g_autoptr(JsonObject) vector = load_model_vector(model, suffix);

    return json_object_get_int_member(
        json_object_get_object_member(vector, "counters"), "active_cycles");
}

static uint64_t retile_vector(const char *model, const CompileOptions *options)
{
    g_autoptr(JsonObject) vector = load_model_vector(model, "tuned_ideal");
    JsonArray *descriptors =
        json_object_get_array_member(vector, "descriptors");
    CostContext context = ideal_context;
    uint64_t cycles = 0;

    for (guint i = 0; i < json_array_get_length(descriptors); i++) {
        JsonArray *word_array = json_array_get_array_element(descriptors, i);
        uint32_t words[NPU_DESCRIPTOR_WORDS];
        NpuDescriptor d;

        for (int w = 0; w < NPU_DESCRIPTOR_WORDS; w++) {
            words[w] = json_array_get_int_element(word_array, w);
        }
        npu_descriptor_decode(words, &d);
        tiling_choose(&d, options, &context);
        cycles += cost_get_cycles(&d, &context);
        cost_context_advance(&context, &d);
    }
    return cycles;
}

static const struct {
    const char *name;
    uint32_t upstream_arena_bytes;
} models[] = { { "kws", 16512 }, { "vww", 101376 }, { "resnet8", UINT32_MAX } };

static void test_tiling_matches_or_improves_rtl_vectors(void **)
{
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        const char *name = models[i].name;

        assert_int_equal(retile_vector(name, UNTUNED),
                         get_recorded_cycles(name, "ideal"));
        assert_in_range(retile_vector(name, TUNED), 1,
                        get_recorded_cycles(name, "tuned_ideal"));
    }
}

static void test_mlperf_cycles_do_not_exceed_tuned_vectors(void **)
{
    g_autofree char *models_directory = get_third_party_path("models");

    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *path = g_build_filename(
            models_directory, models[i].name, "model.tflite", nullptr);
        g_autoptr(Package) package = compile_path(path, DEFAULTS);

        assert_in_range(get_predicted_cycles(package, "ideal"), 1,
                        get_recorded_cycles(models[i].name, "tuned_ideal"));
        assert_in_range(package->plan.arena_bytes, 1,
                        models[i].upstream_arena_bytes);
    }
}

static GraphBuilder build_random_layer(uint32_t seed)
{
    static const int32_t channels[] = { 1, 3, 8, 13, 130, 300 };
    GraphBuilder builder = builder_new(seed);
    int32_t in_c = channels[seed % G_N_ELEMENTS(channels)];
    Kernel kernel = { .size = { 3, builder_get_random(&builder, 1, 3) },
                      .same = true };

    builder_add_input(&builder, GRAPH_INT8,
                      SHAPE(1, builder_get_random(&builder, 1, 11),
                            builder_get_random(&builder, 1, 11), in_c));
    kernel.filters =
        in_c == 1 && seed % 4 == 0 ? 1300 : builder_get_random(&builder, 1, 20);
    builder_add_conv(&builder, 0, kernel);
    return builder;
}

static void test_pruned_search_finds_optimal_tile(void **)
{
    for (uint32_t seed = 0; seed < 60; seed++) {
        GraphBuilder builder = build_random_layer(seed);
        g_autoptr(Package) package = compile_built_graph(&builder, UNTUNED);
        NpuDescriptor d = get_descriptor(package, 0), chosen = d;
        uint64_t cycles;

        tiling_choose(&chosen, TUNED, &ideal_context);
        cycles = cost_get_cycles(&chosen, &ideal_context);
        for (d.tile_h = 1; d.tile_h <= MIN(d.out_h, NPU_LANES); d.tile_h++) {
            for (d.tile_w = 1; d.tile_w <= MIN(d.out_w, NPU_LANES / d.tile_h);
                 d.tile_w++) {
                assert_in_range(cycles, 1, cost_get_cycles(&d, &ideal_context));
            }
        }
    }
}

static void test_k_slice_ends_on_tap_boundary(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 4, 4, 333));
    g_autoptr(Package) package = nullptr;

    builder_add_conv(&builder, 0, KERNEL(.size = { 2, 3 }, .filters = 8));
    package = assert_exact(&builder, DEFAULTS);
    assert_int_equal(get_descriptor(package, 0).k_slice, 999);
}

static void test_tuning_never_increases_zoo_cycles(void **)
{
    g_autofree char *zoo = get_test_data_path("zoo");
    g_autoptr(GDir) zoo_directory = g_dir_open(zoo, 0, nullptr);
    const char *name;
    int faster_count = 0;

    while ((name = g_dir_read_name(zoo_directory))) {
        g_autofree char *path =
            g_build_filename(zoo, name, "model.tflite", nullptr);
        g_autoptr(Package) tuned = compile_file(path, TUNED, nullptr);
        g_autoptr(Package) untuned =
            tuned ? compile_path(path, UNTUNED) : nullptr;

        if (tuned) {
            uint64_t untuned_cycles = get_predicted_cycles(untuned, nullptr);
            uint64_t tuned_cycles = get_predicted_cycles(tuned, nullptr);

            assert_in_range(tuned_cycles, 1, untuned_cycles);
            faster_count += tuned_cycles < untuned_cycles;
        }
    }
    assert_true(faster_count > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tiling_matches_or_improves_rtl_vectors),
        cmocka_unit_test(test_mlperf_cycles_do_not_exceed_tuned_vectors),
        cmocka_unit_test(test_pruned_search_finds_optimal_tile),
        cmocka_unit_test(test_k_slice_ends_on_tap_boundary),
        cmocka_unit_test(test_tuning_never_increases_zoo_cycles),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
