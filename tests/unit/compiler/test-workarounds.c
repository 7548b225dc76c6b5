/* SPDX-License-Identifier: MIT */
/* Test that each erratum is triggered and reported only without workarounds. */
#include "tests/unit/compiler/verify.h"

#define SAME_3X3 .size = { 3, 3 }, .same = true

typedef void BuildGraphFn(GraphBuilder *builder);

static void assert_erratum_avoided(const char *erratum, Shape input,
                                   BuildGraphFn *build)
{
    GraphBuilder unsafe_builder = builder_new_with_input(input),
                 safe_builder = builder_new_with_input(input);
    g_autoptr(Package) unsafe_package = nullptr;
    g_autoptr(Package) safe_package = nullptr;
    g_autofree char *fault = nullptr;

    build(&unsafe_builder);
    build(&safe_builder);
    unsafe_package = assert_exact(
        &unsafe_builder, OPTIONS(.no_workarounds = true, .no_tuning = true));
    assert_non_null(unsafe_package->warnings[0]);
    assert_contains(unsafe_package->warnings[0], erratum);
    fault = find_fault(unsafe_package, "fatal");
    assert_non_null(fault);
    assert_contains(fault, erratum);

    safe_package = assert_exact(&safe_builder, DEFAULTS);
    assert_null(safe_package->warnings[0]);
}

static int add_global_average(GraphBuilder *builder, int in)
{
    const int32_t *shape = builder_get_tensor(builder, in)->shape;

    return builder_add_window_op(builder, GRAPH_OP_AVERAGE_POOL_2D, in,
                                 KERNEL(.size = { shape[1], shape[2] }));
}

static void build_average(GraphBuilder *builder)
{
    add_global_average(builder, 0);
}

static void build_30_filters(GraphBuilder *builder)
{
    builder_add_conv(builder, 0, KERNEL(SAME_3X3, .filters = 30));
}

static void build_depthwise(GraphBuilder *builder)
{
    builder_add_window_op(builder, GRAPH_OP_DEPTHWISE_CONV_2D, 0,
                          KERNEL(SAME_3X3));
}

static void build_pool(GraphBuilder *builder)
{
    builder_add_window_op(builder, GRAPH_OP_MAX_POOL_2D, 0, KERNEL(SAME_3X3));
}

static void build_add(GraphBuilder *builder)
{
    builder_add_sum(builder, 0, 0);
}

static void build_pool_after_average(GraphBuilder *builder)
{
    add_global_average(builder,
                       builder_add_conv(builder, 0, KERNEL(.filters = 4)));
    build_pool(builder);
}

static void test_stale_sums_are_avoided(void **)
{
    assert_erratum_avoided("NPU-E1", SHAPE(1, 5, 5, 12), build_average);
}

static void test_unaligned_stores_are_avoided(void **)
{
    assert_erratum_avoided("NPU-E2", SHAPE(1, 5, 3, 2), build_30_filters);
    assert_erratum_avoided("NPU-E2", SHAPE(1, 5, 3, 31), build_depthwise);
    assert_erratum_avoided("NPU-E2", SHAPE(1, 5, 3, 34), build_pool);
    assert_erratum_avoided("NPU-E2", SHAPE(1, 5, 3, 61), build_add);
}

static void test_padded_channels_are_not_padded_twice(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 5, 3, 2));
    int first = builder_add_conv(&builder, 0, KERNEL(.filters = 30));
    g_autoptr(Package) package = nullptr;

    builder_add_window_op(&builder, GRAPH_OP_DEPTHWISE_CONV_2D, first,
                          KERNEL(SAME_3X3));
    package = assert_exact(&builder, DEFAULTS);
    for (uint32_t i = 0; i < package->plan.descriptor_count; i++) {
        assert_null(strstr(package->layers[i].name, "widen"));
    }
}

static void test_wide_output_erratum_is_avoided(void **)
{
    assert_erratum_avoided("NPU-E3", SHAPE(1, 3, 256, 2), build_depthwise);
    assert_erratum_avoided("NPU-E3", SHAPE(1, 9, 257, 2), build_depthwise);
    assert_erratum_avoided("NPU-E3", SHAPE(1, 512, 2, 2), build_pool);
    assert_erratum_avoided("NPU-E3", SHAPE(1, 1, 259, 8), build_add);
}

static void test_stale_layout_within_job_is_avoided(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 3, 3, 24));
    g_autoptr(Package) package = nullptr;

    assert_erratum_avoided("NPU-E4", SHAPE(1, 2, 8, 1500), build_pool);
    build_pool_after_average(&builder);
    package = assert_exact(&builder, DEFAULTS);
    assert_rewrite_contains(package, 2, "NPU-E4");
}

/* This also makes a job's counters independent of the previous job. */
static void test_job_never_starts_with_inherited_layout(void **)
{
    BuildGraphFn *const builds[] = { build_pool, build_average };

    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        GraphBuilder builder = builder_new_with_input(SHAPE(1, 4, 4, 16));
        g_autoptr(Package) package = nullptr;

        builds[i](&builder);
        package = assert_exact(&builder, DEFAULTS);
        assert_true(package->layers[0].workaround);
        assert_int_equal(get_descriptor(package, 0).opcode, NPU_OP_ADD);
    }
}

static void test_safe_shapes_need_no_extra_descriptors(void **)
{
    static const int32_t filters[] = { 28, 32, 36, 37, 64 };

    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        GraphBuilder builder = builder_new_with_input(SHAPE(1, 9, 257, 1));
        g_autoptr(Package) package = nullptr;

        builder_add_conv(&builder, 0, KERNEL(SAME_3X3, .filters = filters[i]));
        package = assert_exact(&builder, DEFAULTS);
        assert_int_equal(package->plan.descriptor_count, 1);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_stale_sums_are_avoided),
        cmocka_unit_test(test_unaligned_stores_are_avoided),
        cmocka_unit_test(test_padded_channels_are_not_padded_twice),
        cmocka_unit_test(test_wide_output_erratum_is_avoided),
        cmocka_unit_test(test_stale_layout_within_job_is_avoided),
        cmocka_unit_test(test_job_never_starts_with_inherited_layout),
        cmocka_unit_test(test_safe_shapes_need_no_extra_descriptors),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
