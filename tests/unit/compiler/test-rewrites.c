/* SPDX-License-Identifier: MIT */
/* Test that each rewrite is selected when expected, reported and bit-exact. */
#include "tests/unit/compiler/verify.h"

#define EXPAND OPTIONS(.expand = true)
#define SPATIAL_PAD_1 SHAPE(0, 1, 1, 0)

static void test_mean_selects_fastest_strategy(void **)
{
    const struct {
        Shape input;
        const char *strategy;
        uint32_t max_weight_bytes;
    } cases[] = {
        { SHAPE(1, 4, 4, 70), "columns", 2048 },
        { SHAPE(1, 7, 7, 1280), "regrouped", 4096 },
        { SHAPE(1, 17, 17, 21), "regrouped", 32768 },
        { SHAPE(1, 20, 18, 4), "diagonal", 12288 },
        { SHAPE(1, 1, 4099, 2), "diagonal", 66000 },
        { SHAPE(1, 370, 370, 9), "regrouped", 10 << 20 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GraphBuilder builder = builder_new_with_input(cases[i].input);
        g_autoptr(Package) package = nullptr;

        builder_add_mean(&builder, 0, 1, 2);
        package = assert_exact(&builder, DEFAULTS);
        assert_rewrite_contains(package, 0, cases[i].strategy);
        assert_in_range(package->plan.weight_bytes, 1,
                        cases[i].max_weight_bytes);
    }
}

static void test_pad_folds_only_if_exact(void **)
{
    const struct {
        GraphOpcode reader;
        Kernel kernel;
        bool after_relu, folds;
    } cases[] = {
        { GRAPH_OP_CONV_2D, KERNEL(.size = { 3, 3 }), false, true },
        { GRAPH_OP_DEPTHWISE_CONV_2D, KERNEL(.size = { 3, 3 }, .same = true),
          false, true },
        { GRAPH_OP_CONV_2D, KERNEL(.size = { 1, 3 }), false, false },
        { GRAPH_OP_MAX_POOL_2D, KERNEL(.size = { 3, 3 }), true, true },
        { GRAPH_OP_MAX_POOL_2D, KERNEL(.size = { 3, 3 }), false, false },
        { GRAPH_OP_MAX_POOL_2D,
          KERNEL(.size = { 2, 2 }, .activation = GRAPH_ACTIVATION_RELU), false,
          true },
        { GRAPH_OP_AVERAGE_POOL_2D, KERNEL(.size = { 3, 3 }), true, false },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GraphBuilder builder = builder_new_with_input(SHAPE(1, 6, 5, 3));
        int first = builder_add_conv(
            &builder, 0,
            KERNEL(.filters = 4, .activation = cases[i].after_relu
                                                   ? GRAPH_ACTIVATION_RELU
                                                   : GRAPH_ACTIVATION_NONE));
        g_autoptr(Package) package = nullptr;

        builder_add_window_op(
            &builder, cases[i].reader,
            builder_add_pad(&builder, first, SPATIAL_PAD_1, SPATIAL_PAD_1),
            cases[i].kernel);
        package = assert_exact(&builder, DEFAULTS);
        assert_rewrite_contains(package, 1,
                                cases[i].folds ? "folded" : "materialised");
        assert_int_equal(package->plan.descriptor_count == 2, cases[i].folds);
    }
}

static void test_pad_folds_through_view(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 20, 3));
    int padded = builder_add_pad(&builder, 0, SHAPE(0, 4), SHAPE(0));
    g_autoptr(Package) package = nullptr;

    builder_add_conv(&builder,
                     builder_add_reshape(&builder, padded, SHAPE(1, 1, 24, 3)),
                     KERNEL(.size = { 1, 5 }, .filters = 4));
    package = assert_exact(&builder, DEFAULTS);
    assert_int_equal(package->plan.descriptor_count, 1);
    assert_int_equal(get_descriptor(package, 0).pad_left, 4);
}

static void test_pad_with_custom_value_is_materialized(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 4, 4, 2));
    int value = builder_add_constant(&builder, SHAPE(1));
    int padded = builder_add_pad(&builder, 0, SPATIAL_PAD_1, SPATIAL_PAD_1);
    GraphOp *pad = builder_get_last_op(&builder);
    g_autoptr(Package) package = nullptr;

    builder_copy_quantization(&builder, value, 0);
    *(int8_t *)builder_get_tensor(&builder, value)->data = 100;
    pad->opcode = GRAPH_OP_PADV2;
    pad->inputs = g_renew(int, pad->inputs, ++pad->input_count);
    pad->inputs[2] = value;
    builder_add_conv(&builder, padded, KERNEL(.size = { 3, 3 }));
    package = assert_exact(&builder, DEFAULTS);
    assert_rewrite_contains(package, 0, "materialised");
}

static void test_relu_is_clamp_only_with_equal_quantization(void **)
{
    for (int same = 0; same <= 1; same++) {
        GraphBuilder builder = builder_new_with_input(SHAPE(1, 4, 4, 8));
        int out = builder_add_unary_op(&builder, GRAPH_OP_RELU6, 0, GRAPH_INT8);
        g_autoptr(Package) package = nullptr;

        if (same) {
            builder_copy_quantization(&builder, out, 0);
        }
        package = assert_exact(&builder, OPTIONS(.no_workarounds = true));
        assert_int_equal(get_descriptor(package, 0).opcode,
                         same ? NPU_OP_CLAMP : NPU_OP_CONV2D);
    }
}

static void test_fully_connected_is_exact_at_any_size(void **)
{
    const struct {
        Shape input;
        int32_t output_count;
        uint32_t descriptor_count;
        const char *rewrite;
    } cases[] = {
        { SHAPE(1, 6, 20), 5, 1, "6 rows" },
        { SHAPE(1, 4608), 3, 1, "4608 inputs" },
        { SHAPE(1, 4099), 3, 1, "4099 inputs" },
        { SHAPE(3, 8192), 3, 1, "8192 inputs" },
        { SHAPE(3, 4099), 3, 3, "3 rows" },
        { SHAPE(1, 70001), 2, 1, "70001 inputs" },
        { SHAPE(1, 3), 8193, 3, "split" },
        { SHAPE(4099, 2), 2, 2, "split" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GraphBuilder builder = builder_new_with_input(cases[i].input);
        g_autoptr(Package) package = nullptr;

        builder_add_dense(&builder, 0,
                          KERNEL(.filters = cases[i].output_count));
        package = assert_exact(&builder, DEFAULTS);
        assert_rewrite_contains(package, 0, cases[i].rewrite);
        assert_int_equal(package->plan.descriptor_count,
                         cases[i].descriptor_count);
    }
}

static void test_single_channel_depthwise_needs_no_expand(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 17, 17, 1));
    g_autoptr(Package) package = nullptr;

    builder_add_window_op(&builder, GRAPH_OP_DEPTHWISE_CONV_2D, 0,
                          KERNEL(.size = { 16, 7 }, .filters = 9));
    package = assert_exact(&builder, DEFAULTS);
    assert_rewrite_contains(package, 0, "one input channel");
    assert_false(package->operators[0].expanded);
}

static void test_expansions_require_expand_option(void **)
{
    const struct {
        GraphOpcode opcode;
        Kernel kernel;
        const char *feature, *strategy;
    } cases[] = {
        { GRAPH_OP_DEPTHWISE_CONV_2D, KERNEL(.size = { 5, 5 }), "5x5 kernel",
          "dense" },
        { GRAPH_OP_DEPTHWISE_CONV_2D, KERNEL(.size = { 3, 3 }, .filters = 2),
          "depth multiplier 2", "dense" },
        { GRAPH_OP_CONV_2D, KERNEL(.size = { 2, 2 }, .dilation = { 2, 1 }),
          "dilation 2x1", "CONV2D" },
        { GRAPH_OP_CONV_2D,
          KERNEL(.size = { 3, 3 }, .dilation = { 12, 12 }, .same = true),
          "dilation 12x12", "shifted copy" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GraphBuilder builders[] = { builder_new_with_input(SHAPE(1, 14, 13, 4)),
                                    builder_new_with_input(
                                        SHAPE(1, 14, 13, 4)) };
        g_autoptr(Package) package = nullptr;
        g_autofree char *message = nullptr;

        builder_add_window_op(&builders[0], cases[i].opcode, 0,
                              cases[i].kernel);
        builder_add_window_op(&builders[1], cases[i].opcode, 0,
                              cases[i].kernel);
        message = assert_compile_fails(&builders[0], DEFAULTS);
        assert_contains(message, cases[i].feature);
        assert_contains(message, "--expand");
        package = assert_exact(&builders[1], EXPAND);
        assert_true(package->operators[0].expanded);
        assert_rewrite_contains(package, 0, cases[i].feature);
        assert_rewrite_contains(package, 0, cases[i].strategy);
    }
}

static void test_2x2_depthwise_with_many_channels_uses_depthwise3x3(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 3, 3, 512));
    g_autoptr(Package) package = nullptr;

    builder_add_window_op(&builder, GRAPH_OP_DEPTHWISE_CONV_2D, 0,
                          KERNEL(.size = { 2, 2 }));
    package = assert_exact(&builder, EXPAND);
    assert_int_equal(get_descriptor(package, 0).opcode, NPU_OP_DEPTHWISE3X3);
}

static void test_space_to_batch_conv_is_fused(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 9, 8, 3));
    g_autoptr(Package) package = nullptr;

    builder_add_space_to_batch_conv(&builder, GRAPH_OP_CONV_2D, 0,
                                    KERNEL(.size = { 3, 2 },
                                           .dilation = { 2, 3 }, .same = true,
                                           .filters = 4));
    package = assert_exact(&builder, EXPAND);
    assert_rewrite_contains(package, 0, "rejoined");
    assert_rewrite_contains(package, 1, "dilation 2x3");
    /* The batched tensors are never computed, so they must not be listed. */
    assert_int_equal(package->tensor_count, 2);
}

static void test_broadcast_constant_size_is_bounded(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 60, 50, 7));
    g_autoptr(Package) package = nullptr;

    builder_add_sum(&builder, builder_add_constant(&builder, SHAPE(7)), 0);
    package = assert_exact(&builder, DEFAULTS);
    assert_in_range(package->plan.weight_bytes, 4096, 4096 + 7 * 8);
}

static void test_extents_above_4096_are_split(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 1, 16000, 1));
    g_autoptr(Package) package = nullptr;

    builder_add_conv(
        &builder, 0,
        KERNEL(.size = { 1, 9 }, .stride = { 1, 2 }, .same = true));
    package = assert_exact(&builder, DEFAULTS);
    assert_rewrite_contains(package, 0, "split");
}

static void test_conversions_run_before_and_after_job(void **)
{
    static const uint32_t kinds[] = {
        RS_NPU_STEP_QUANTIZE, RS_NPU_STEP_FLIP_SIGN,  RS_NPU_STEP_JOB,
        RS_NPU_STEP_SOFTMAX,  RS_NPU_STEP_DEQUANTIZE,
    };
    GraphBuilder builder = builder_new(1);
    int real = builder_add_input(&builder, GRAPH_FLOAT32, SHAPE(1, 8));
    int pixels = builder_add_input(&builder, GRAPH_UINT8, SHAPE(1, 8));
    int a = builder_add_dense(
        &builder,
        builder_add_unary_op(&builder, GRAPH_OP_QUANTIZE, real, GRAPH_INT8),
        KERNEL(.filters = 8));
    int b =
        builder_add_unary_op(&builder, GRAPH_OP_QUANTIZE, pixels, GRAPH_INT8);
    g_autoptr(Package) package = nullptr;

    builder_copy_quantization(&builder, b, pixels);
    builder_add_unary_op(&builder, GRAPH_OP_DEQUANTIZE,
                         builder_add_unary_op(&builder, GRAPH_OP_SOFTMAX,
                                              builder_add_sum(&builder, a, b),
                                              GRAPH_INT8),
                         GRAPH_FLOAT32);
    package = assert_exact(&builder, DEFAULTS);
    assert_int_equal(package->plan.step_count, G_N_ELEMENTS(kinds));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        assert_int_equal(package->plan.steps[i].kind, kinds[i]);
    }
    assert_int_equal(package->operators[0].unit, PACKAGE_UNIT_CPU);
}

static void test_possible_overflow_gives_warning(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 64));
    g_autoptr(Package) package = nullptr;
    g_autofree char *fault = nullptr;

    builder_get_tensor(&builder,
                       builder_add_dense(&builder, 0, KERNEL(.filters = 8)))
        ->scales[0] = 1e-11f;
    package = compile_built_graph(&builder, DEFAULTS);
    assert_contains(package->warnings[0], "operator 0 (FULLY_CONNECTED) can "
                                          "overflow");
    fault = find_fault(package, "fatal");
    assert_non_null(fault);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mean_selects_fastest_strategy),
        cmocka_unit_test(test_pad_folds_only_if_exact),
        cmocka_unit_test(test_pad_folds_through_view),
        cmocka_unit_test(test_pad_with_custom_value_is_materialized),
        cmocka_unit_test(test_relu_is_clamp_only_with_equal_quantization),
        cmocka_unit_test(test_fully_connected_is_exact_at_any_size),
        cmocka_unit_test(test_single_channel_depthwise_needs_no_expand),
        cmocka_unit_test(test_expansions_require_expand_option),
        cmocka_unit_test(
            test_2x2_depthwise_with_many_channels_uses_depthwise3x3),
        cmocka_unit_test(test_space_to_batch_conv_is_fused),
        cmocka_unit_test(test_broadcast_constant_size_is_bounded),
        cmocka_unit_test(test_extents_above_4096_are_split),
        cmocka_unit_test(test_conversions_run_before_and_after_job),
        cmocka_unit_test(test_possible_overflow_gives_warning),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
