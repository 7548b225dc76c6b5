/* SPDX-License-Identifier: MIT */
/* Test arena allocation, shared constants and region placement. */
#include "compiler/package/layout.h"
#include "tests/unit/compiler/verify.h"

constexpr int IMAGE_EXTENT = 8;
constexpr int TENSOR_BYTES = IMAGE_EXTENT * IMAGE_EXTENT * NPU_LANES;

#define IMAGE SHAPE(1, IMAGE_EXTENT, IMAGE_EXTENT, NPU_LANES)
#define PLACEMENT_OPTIONS(arena, weights, params)                            \
    OPTIONS(.placement = { PACKAGE_MEMORY_##arena, PACKAGE_MEMORY_##weights, \
                           PACKAGE_MEMORY_##params })

static int add_chain(GraphBuilder *builder, int in, int layer_count)
{
    while (layer_count--) {
        in = builder_add_conv(builder, in, KERNEL(.filters = NPU_LANES));
    }
    return in;
}

static void test_chain_arena_holds_two_tensors(void **)
{
    GraphBuilder builder = builder_new_with_input(IMAGE);
    g_autoptr(Package) package = nullptr;

    add_chain(&builder, 0, 7);
    package = assert_exact(&builder, DEFAULTS);
    assert_int_equal(package->plan.arena_bytes, 2 * TENSOR_BYTES);
}

static void test_skip_connection_arena_holds_three_tensors(void **)
{
    GraphBuilder builder = builder_new_with_input(IMAGE);
    g_autoptr(Package) package = nullptr;

    add_chain(&builder, builder_add_sum(&builder, 0, add_chain(&builder, 0, 3)),
              2);
    package = assert_exact(&builder, DEFAULTS);
    assert_int_equal(package->plan.arena_bytes, 3 * TENSOR_BYTES);
    assert_int_equal(package->tensors[0].ready_after, 0);
    assert_int_equal(package->tensors[0].live_until, 4);
}

static void test_early_outputs_and_unread_inputs_stay_allocated(void **)
{
    GraphBuilder builder = builder_new_with_input(IMAGE);
    g_autoptr(Package) package = nullptr;
    const rs_npu_tensor_t *inputs;

    builder_add_input(&builder, GRAPH_INT8, SHAPE(1, 5));
    add_chain(&builder, 0, 1);
    add_chain(&builder, 0, 4);
    package = assert_exact(&builder, DEFAULTS);
    inputs = package->plan.inputs;
    assert_int_not_equal(inputs[0].offset, inputs[1].offset);
    assert_int_equal(package->tensors[2].live_until, 5);
    for (uint32_t i = 0; i < package->tensor_count; i++) {
        assert_int_equal(package->tensors[i].offset % NPU_ALIGNMENT, 0);
    }
}

static void test_split_layer_shares_constants(void **)
{
    GraphBuilder builder = builder_new_with_input(SHAPE(1, 4, 256, NPU_LANES));
    g_autoptr(Package) package = nullptr;

    builder_add_conv(&builder, 0,
                     KERNEL(.size = { 3, 3 }, .same = true, .filters = 8));
    package = assert_exact(&builder, DEFAULTS);
    assert_int_equal(package->plan.descriptor_count, 8);
    assert_int_equal(package->plan.weight_bytes, 9 * 8 * 8);
    assert_int_equal(package->plan.param_bytes, 8 * NPU_CHANNEL_PARAM_BYTES);
}

static Package *compile_chain(const CompileOptions *options)
{
    GraphBuilder builder = builder_new_with_input(IMAGE);

    add_chain(&builder, 0, 2);
    return assert_exact(&builder, options);
}

static void test_placement_sets_addresses_and_cycles(void **)
{
    g_autoptr(Package) slow = compile_chain(DEFAULTS);
    g_autoptr(Package) fast =
        compile_chain(PLACEMENT_OPTIONS(SRAM, SRAM, SRAM));
    g_autoptr(Package) mixed =
        compile_chain(PLACEMENT_OPTIONS(SRAM, FLASH, SDRAM));
    NpuDescriptor d = get_descriptor(mixed, 0);

    assert_int_equal(d.input0.base >> 24, 0x30);
    assert_int_equal(d.weight_base, LAYOUT_FIRMWARE_BYTES);
    assert_int_equal(d.param_base >> 24, 0x38);
    assert_true(get_predicted_cycles(fast, nullptr) <
                get_predicted_cycles(slow, nullptr));
    assert_true(get_predicted_cycles(fast, nullptr) <
                get_predicted_cycles(mixed, nullptr));
}

static void assert_placement_rejected(Shape input,
                                      const CompileOptions *options,
                                      const char *reason)
{
    GraphBuilder builder = builder_new_with_input(input);
    g_autofree char *message = nullptr;

    builder_add_dense(&builder, 0, KERNEL(.filters = 16));
    message = assert_compile_fails(&builder, options);
    assert_contains(message, reason);
}

static void test_oversized_or_invalid_placement_is_rejected(void **)
{
    assert_placement_rejected(
        SHAPE(1, 4096), PLACEMENT_OPTIONS(SDRAM, SRAM, SDRAM),
        "does not fit in sram, which has 32768 bytes for it: "
        "weights 65536");
    assert_placement_rejected(SHAPE(1024, 16),
                              PLACEMENT_OPTIONS(SRAM, SDRAM, SDRAM),
                              "arena and descriptors 32896");
    assert_placement_rejected(SHAPE(1, 1 << 20),
                              PLACEMENT_OPTIONS(SDRAM, FLASH, SDRAM),
                              "does not fit in flash");
    assert_placement_rejected(SHAPE(1, 8),
                              PLACEMENT_OPTIONS(FLASH, SDRAM, SDRAM),
                              "cannot be in flash");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_chain_arena_holds_two_tensors),
        cmocka_unit_test(test_skip_connection_arena_holds_three_tensors),
        cmocka_unit_test(test_early_outputs_and_unread_inputs_stay_allocated),
        cmocka_unit_test(test_split_layer_shares_constants),
        cmocka_unit_test(test_placement_sets_addresses_and_cycles),
        cmocka_unit_test(test_oversized_or_invalid_placement_is_rejected),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
