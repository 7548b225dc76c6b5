/* SPDX-License-Identifier: MIT */
/* Conversions of input values, which must not depend on the host. */
#include <math.h>

#include "host-tools/io/random-samples.h"
#include "host-tools/io/tensor-values.h"
#include "tests/support/unit.h"
#include "util/npy.h"

constexpr int ITERATION_COUNT = 20000;

#define MAKE_INT8_TENSOR(scale, zero_point)       \
    {                                             \
        .type = GRAPH_INT8,                       \
        .rank = 2,                                \
        .shape = { 1, 4 },                        \
        .elements = 4,                            \
        .bytes = 4,                               \
        .scale_count = 1,                         \
        .scales = (float[]){ scale },             \
        .zero_points = (int32_t[]){ zero_point }, \
    }

static void test_decode_handles_each_element_type(void **)
{
    static const struct {
        double value;
        NumberType type;
        uint8_t bytes[NUMBER_MAX_BYTES];
    } cases[] = {
        { -2, { NUMBER_SIGNED, 2, false }, { 0xfe, 0xff } },
        { -257, { NUMBER_SIGNED, 2, true }, { 0xfe, 0xff } },
        { 0x1p63, { NUMBER_UNSIGNED, 8, true }, { 0x80 } },
        { -0x1p63, { NUMBER_SIGNED, 8, true }, { 0x80 } },
        { 0x1p-24, { NUMBER_FLOAT, 2, false }, { 1, 0 } },
        { -65504, { NUMBER_FLOAT, 2, false }, { 0xff, 0xfb } },
        { INFINITY, { NUMBER_FLOAT, 2, true }, { 0x7c, 0 } },
        { 1.5, { NUMBER_FLOAT, 4, true }, { 0x3f, 0xc0 } },
        { -2, { NUMBER_FLOAT, 8, true }, { 0xc0 } },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(number_decode(cases[i].type, cases[i].bytes) ==
                    cases[i].value);
    }
}

static void test_store_rounds_and_saturates(void **)
{
    const GraphTensor tensor = MAKE_INT8_TENSOR(0.5F, 3);
    int8_t stored[4];
    const double values[] = { 1.25, -1.25, 1e300, -INFINITY };

    assert_int_equal(
        tensor_store(&tensor, tensor_get_quantization(&tensor), values, stored),
        2);
    assert_memory_equal(stored, ((int8_t[]){ 6, 0, 127, -128 }), 4);
}

static void test_load_and_store_round_trip(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int iteration = 0; iteration < ITERATION_COUNT; iteration++) {
        const GraphTensor tensor =
            MAKE_INT8_TENSOR(exp(g_rand_double_range(random, -12, 6)),
                             g_rand_int_range(random, INT8_MIN, INT8_MAX + 1));
        uint32_t stored = g_rand_int(random), requantized;
        double values[4];

        for (size_t i = 0; i < tensor.elements; i++) {
            values[i] = tensor_load_real(&tensor, &stored, i);
        }
        tensor_store(&tensor, tensor_get_quantization(&tensor), values,
                     &requantized);
        assert_int_equal(requantized, stored);
    }
}

/* Users share seeds, so the samples of a seed must never change. */
static void test_random_samples_match_goldens(void **)
{
    static const int8_t expected[][4] = {
        { 72, 16, 120, 98 },
        { 25, -6, -7, -31 },
        { 13, 18, 25, 39 },
        { -128, 127, 127, -128 },
    };
    GraphTensor tensor = MAKE_INT8_TENSOR(1, 0);
    const Graph graph = { .tensors = &tensor,
                          .input_count = 1,
                          .inputs = (int[]){ 0 } };
    uint8_t sample[4];

    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        generate_random_sample(&graph, 1, i, sample);
        assert_memory_equal(sample, expected[i], sizeof(sample));
    }
}

static void test_npy_header_length_is_constant(void **)
{
    GraphTensor tensor = { .type = GRAPH_FLOAT32, .rank = GRAPH_MAX_RANK };
    g_autoptr(GBytes) shortest = tensor_build_npy_header(&tensor, 0);
    g_autoptr(GBytes) longest = nullptr;

    for (int axis = 0; axis < tensor.rank; axis++) {
        tensor.shape[axis] = INT32_MAX;
    }
    longest = tensor_build_npy_header(&tensor, UINT64_MAX);
    assert_int_equal(g_bytes_get_size(longest), g_bytes_get_size(shortest));
}

static void test_npy_header_round_trips(void **)
{
    const NpyHeader expected = { .type = { NUMBER_SIGNED, 2, true },
                                 .fortran_order = true,
                                 .rank = 2,
                                 .shape = { 0, 3 } };
    g_autoptr(GBytes) encoded = npy_encode_header(&expected);
    g_autoptr(Reader) reader = reader_new_from_bytes(encoded);
    NpyHeader actual;

    assert_int_equal(g_bytes_get_size(encoded), NPY_ENCODED_HEADER_BYTES);
    assert_true(npy_read_header(reader, &actual, nullptr));
    assert_true(number_type_is_equal(actual.type, expected.type));
    assert_true(actual.fortran_order);
    assert_int_equal(actual.rank, expected.rank);
    assert_memory_equal(actual.shape, expected.shape, sizeof(actual.shape));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_decode_handles_each_element_type),
        cmocka_unit_test(test_store_rounds_and_saturates),
        cmocka_unit_test(test_load_and_store_round_trip),
        cmocka_unit_test(test_random_samples_match_goldens),
        cmocka_unit_test(test_npy_header_length_is_constant),
        cmocka_unit_test(test_npy_header_round_trips),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
