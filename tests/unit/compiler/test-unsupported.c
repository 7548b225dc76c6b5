/* SPDX-License-Identifier: MIT */
/*
 * Test that the error lists each operator with its tensor, rule and fix hint.
 */
#include "tests/unit/compiler/verify.h"

#define IMAGE SHAPE(1, 20, 20, 6)
#define EXPAND OPTIONS(.expand = true)

static void assert_violates_rule(GraphBuilder *builder, const char *rule)
{
    g_autofree char *message = assert_compile_fails(builder, EXPAND);

    assert_contains(message, rule);
    assert_contains(message, "  remedy: ");
}

static void test_error_lists_every_unsupported_operator(void **)
{
    GraphBuilder builder = builder_new_with_input(IMAGE);
    int t = builder_add_conv(
        &builder, 0,
        KERNEL(.size = { 17, 1 }, .stride = { 3, 3 }, .filters = 4));
    g_autofree char *message = nullptr;

    t = builder_add_conv(&builder, t, KERNEL(.filters = 2));
    t = builder_add_unary_op(&builder, GRAPH_OP_LOGISTIC, t, GRAPH_INT8);
    builder_add_unary_op(&builder, GRAPH_OP_LOGISTIC, t, GRAPH_INT8);
    message = assert_compile_fails(&builder, DEFAULTS);
    assert_contains(message, "3 of 4 operators unsupported");
    assert_contains(message,
                    "operator 0, CONV_2D\n"
                    "  tensor: 2 \"t2\", int8 1x2x7x4\n"
                    "  rule:   stride 3x3 exceeds the NPU's limit of 2");
    assert_contains(message, "kernel size 17x1 exceeds");
    assert_null(strstr(message, "operator 1,"));
    assert_contains(message, "operator 2, LOGISTIC");
    assert_contains(message, "remedy: as for operator 2");
}

static void test_windows_over_limits_are_rejected(void **)
{
    const struct {
        GraphOpcode opcode;
        Kernel kernel;
        const char *rule;
    } cases[] = {
        { GRAPH_OP_MAX_POOL_2D, KERNEL(.size = { 3, 3 }, .stride = { 3, 3 }),
          "stride 3x3 exceeds" },
        { GRAPH_OP_MAX_POOL_2D, KERNEL(.size = { 20, 20 }),
          "pool size 20x20 exceeds" },
        { GRAPH_OP_AVERAGE_POOL_2D, KERNEL(.size = { 17, 2 }),
          "pool size 17x2 exceeds" },
        { GRAPH_OP_CONV_2D, KERNEL(.size = { 5, 5 }, .dilation = { 4, 4 }),
          "dilated kernel size 17x17 exceeds" },
        { GRAPH_OP_CONV_2D, KERNEL(.filters = 4097), "4097 channels" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        GraphBuilder builder = builder_new_with_input(IMAGE);

        builder_add_window_op(&builder, cases[i].opcode, 0, cases[i].kernel);
        assert_violates_rule(&builder, cases[i].rule);
    }
}

/* Build one convolution. Its weights are tensor 1. */
static GraphBuilder build_single_conv(Shape input)
{
    GraphBuilder builder = builder_new_with_input(input);

    builder_add_conv(&builder, 0, KERNEL(.filters = 4));
    return builder;
}

static void test_unsupported_weights_are_rejected(void **)
{
    GraphBuilder builder = build_single_conv(IMAGE);

    ((int8_t *)builder_get_tensor(&builder, 1)->data)[5] = INT8_MIN;
    assert_violates_rule(&builder, "weight of -128");

    builder = build_single_conv(IMAGE);
    builder_get_tensor(&builder, 1)->zero_points[3] = 1;
    assert_violates_rule(&builder, "zero point of 1");

    builder = build_single_conv(IMAGE);
    tensor_set_shape(builder_get_tensor(&builder, 1), SHAPE(4, 1, 1, 3));
    assert_violates_rule(&builder, "2 groups");

    builder = build_single_conv(IMAGE);
    g_clear_pointer(&builder_get_tensor(&builder, 1)->data, g_free);
    builder.graph->inputs[builder.graph->input_count++] = 1;
    assert_violates_rule(&builder, "weights must be constant");
}

static void test_unsupported_types_batches_and_scales_are_rejected(void **)
{
    GraphBuilder builder = build_single_conv(SHAPE(2, 4, 4, 3));

    assert_violates_rule(&builder,
                         "batch size is 2, but the NPU supports only 1");

    builder = build_single_conv(IMAGE);
    builder_get_tensor(&builder, 0)->type = GRAPH_FLOAT32;
    assert_violates_rule(&builder, "representative_dataset");

    builder = build_single_conv(IMAGE);
    builder_get_tensor(&builder, 2)->scales[0] = 1e-20f;
    assert_violates_rule(&builder, "requantisation multiplier");

    builder = builder_new_with_input(IMAGE);
    builder_get_tensor(&builder,
                       builder_add_window_op(&builder, GRAPH_OP_MAX_POOL_2D, 0,
                                             KERNEL(.same = 1)))
        ->zero_points[0]++;
    assert_violates_rule(&builder, "same scale and zero point");
}

static void test_non_constant_broadcast_is_rejected(void **)
{
    GraphBuilder builder = builder_new_with_input(IMAGE);

    builder_add_sum(&builder, 0,
                    builder_add_input(&builder, GRAPH_INT8, SHAPE(1, 1, 1, 6)));
    assert_violates_rule(&builder, "does not broadcast");
}

static void test_non_final_softmax_is_rejected(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 8));

    builder_add_dense(
        &builder,
        builder_add_unary_op(&builder, GRAPH_OP_SOFTMAX, 0, GRAPH_INT8),
        KERNEL(.filters = 2));
    assert_violates_rule(&builder, "operator 0, SOFTMAX");
}

static void test_sizes_over_soc_limits_are_rejected(void **)
{
    GraphBuilder builder = build_single_conv(SHAPE(1, 4096, 4096, 5));

    assert_violates_rule(&builder, "exceeds the SDRAM size");

    builder = builder_new_with_input(SHAPE(1, 1100000));
    builder_add_dense(&builder, 0, KERNEL(.filters = 1));
    assert_violates_rule(&builder, "maximum reduction length");

    /* Two descriptors for each of 40000 rows. */
    builder = builder_new_with_input(SHAPE(1, 40000, 256, 1));
    builder_add_conv(&builder, 0, KERNEL(.size = { 3, 3 }, .same = true));
    assert_violates_rule(&builder, "65535 descriptors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_error_lists_every_unsupported_operator),
        cmocka_unit_test(test_windows_over_limits_are_rejected),
        cmocka_unit_test(test_unsupported_weights_are_rejected),
        cmocka_unit_test(
            test_unsupported_types_batches_and_scales_are_rejected),
        cmocka_unit_test(test_non_constant_broadcast_is_rejected),
        cmocka_unit_test(test_non_final_softmax_is_rejected),
        cmocka_unit_test(test_sizes_over_soc_limits_are_rejected),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
