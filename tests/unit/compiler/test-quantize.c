/* SPDX-License-Identifier: MIT */
/* Test multipliers, activation ranges and packed layouts against constants. */
#include <math.h>

#include "compiler/ir/filter.h"
#include "compiler/ir/quantize.h"
#include "tests/support/unit.h"

/* 0.5 in Q31. */
constexpr int HALF = 1 << 30;

static void assert_scale(NpuScale scale, int32_t multiplier, int32_t shift)
{
    assert_int_equal(scale.multiplier, multiplier);
    assert_int_equal(scale.shift, shift);
}

static void test_multiplier_rounds_and_checks_range(void **)
{
    const struct {
        double real_multiplier;
        NpuScale scale;
    } cases[] = {
        { 1, { HALF, 1 } },
        { 0.375, { HALF + HALF / 2, -1 } },
        /* A tie rounds away from zero. */
        { 0.5 + 0x1p-32, { HALF + 1, 0 } },
        { 1 - 0x1p-33, { HALF, 1 } }, /* rounding carries */
        { 0x1p-32, { HALF, -31 } },
        { 0x1p-33, { 0, 0 } },
        { 0, { 0, 0 } },
        { 0x1p29, { HALF, 30 } },
    };
    const double out_of_range[] = { 0x1p30, -1, NAN, INFINITY };
    NpuScale scale;

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(quantize_multiplier(cases[i].real_multiplier, &scale));
        assert_scale(scale, cases[i].scale.multiplier, cases[i].scale.shift);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(out_of_range); i++) {
        assert_false(quantize_multiplier(out_of_range[i], &scale));
    }
}

static void test_mean_truncates_without_renormalising(void **)
{
    assert_scale(quantize_divide_multiplier((NpuScale){ HALF, 1 }, 49),
                 701219150, -4);
    assert_scale(quantize_divide_multiplier((NpuScale){ HALF, -30 }, 64),
                 HALF / 32, -31);
    assert_scale(quantize_divide_multiplier((NpuScale){ HALF, 1 }, 1), HALF, 1);
}

static void test_activation_range_is_quantized_and_clamped(void **)
{
    float scale = 0.5f;
    int32_t zero = -3, min, max;
    const GraphTensor output = { .scales = &scale, .zero_points = &zero };

    assert_true(
        quantize_activation(GRAPH_ACTIVATION_RELU6, &output, &min, &max));
    assert_true(min == -3 && max == 9);
    scale = 2;
    assert_true(quantize_activation(GRAPH_ACTIVATION_RELU_N1_TO_1, &output,
                                    &min, &max));
    assert_true(min == -4 && max == -2);
    scale = 1e-30f;
    assert_true(
        quantize_activation(GRAPH_ACTIVATION_RELU6, &output, &min, &max));
    assert_true(min == -3 && max == INT8_MAX);
    assert_false(
        quantize_activation(GRAPH_ACTIVATION_TANH, &output, &min, &max));
}

static void test_softmax_parameters_saturate_and_check_range(void **)
{
    rs_npu_step_t step;

    assert_true(quantize_softmax(1, 0.125f, &step));
    assert_scale((NpuScale){ step.multiplier, step.left_shift }, HALF, 24);
    assert_int_equal(step.diff_min, -124);
    assert_true(quantize_softmax(1, 1000, &step));
    assert_scale((NpuScale){ step.multiplier, step.left_shift }, INT32_MAX, 31);
    assert_int_equal(step.diff_min, 0);
    assert_false(quantize_softmax(1, 0x1p-26f, &step));
    assert_false(quantize_softmax(NAN, 1, &step));
}

static void test_weights_pack_in_groups_of_eight(void **)
{
    static const int8_t matrix[9][2] = { { 1, 2 }, { 3, 4 }, [8] = { 5, -6 } };
    static const int8_t expected[2][2][8] = { { { 1, 3 }, { 2, 4 } },
                                              { { 5 }, { -6 } } };
    const NpuDescriptor d = { NPU_OP_FULLY_CONNECTED, .in_c = 2, .out_c = 9,
                              .kernel_h = 1, .kernel_w = 1 };
    const Filter filter = filter_new_matrix((const int8_t *)matrix, 9, 2);
    uint8_t packed[sizeof(expected)] = {};

    assert_int_equal(filter_get_packed_bytes(&d), sizeof(expected));
    filter_pack(&filter, &d, packed);
    assert_memory_equal(packed, expected, sizeof(expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_multiplier_rounds_and_checks_range),
        cmocka_unit_test(test_mean_truncates_without_renormalising),
        cmocka_unit_test(test_activation_range_is_quantized_and_clamped),
        cmocka_unit_test(test_softmax_parameters_saturate_and_check_range),
        cmocka_unit_test(test_weights_pack_in_groups_of_eight),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
