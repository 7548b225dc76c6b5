/* SPDX-License-Identifier: MIT */
/*
 * Test the firmware's Softmax against the reference back end, and its limits.
 */
#include <math.h>

#include "host-tools/backends/backend.h"
#include "retrosoc/npu_plan.h"
#include "tests/support/unit.h"

constexpr int SEED = 18;
constexpr int ITERATIONS = 1500;
constexpr int ROW_COUNT = 3;
constexpr int MAX_DEPTH = 1200;
constexpr int LOGIT_BITS = 26;
constexpr int LOGIT_LIMIT = 31;

static int8_t logits[ROW_COUNT * MAX_DEPTH];
static int8_t actual[ROW_COUNT * MAX_DEPTH], expected[ROW_COUNT * MAX_DEPTH];

static rs_npu_step_t make_softmax_step(float scale, uint32_t row_count,
                                       uint32_t depth)
{
    rs_npu_step_t step = { RS_NPU_STEP_SOFTMAX, .elements = row_count * depth,
                           .depth = depth };
    double fraction =
        frexp(fmin(ldexp(scale, LOGIT_BITS), INT32_MAX), &step.left_shift);

    step.multiplier = (int32_t)round(ldexp(fraction, 31));
    step.diff_min = -(int32_t)ldexp(LOGIT_LIMIT, LOGIT_BITS - step.left_shift);
    return step;
}

static void run_reference(float scale, int32_t depth)
{
    float scales[] = { scale, 1.0f / 256 };
    int32_t zero_points[] = { 0, INT8_MIN };
    int indices[] = { 0, 1 };
    GraphTensor tensors[2];
    GraphOp op = { GRAPH_OP_SOFTMAX, "SOFTMAX",    1, 1, &indices[0],
                   &indices[1],      { .beta = 1 } };
    Graph graph = { nullptr, 2, 1, 1, 1, tensors, &op, op.inputs, op.outputs };
    g_autoptr(GError) error = nullptr;
    g_autoptr(Backend) backend = nullptr;

    for (int i = 0; i < 2; i++) {
        tensors[i] = (GraphTensor){
            .name = "tensor",
            .type = GRAPH_INT8,
            .rank = 2,
            .shape = { ROW_COUNT, depth },
            .elements = ROW_COUNT * depth,
            .bytes = ROW_COUNT * depth,
            .scale_count = 1,
            .scales = &scales[i],
            .zero_points = &zero_points[i],
        };
    }
    backend = reference_backend_new(&graph, &error);
    assert_no_error(error);
    assert_true(backend->run(backend, (uint8_t *)logits, 1, (uint8_t *)expected,
                             nullptr));
}

static void test_random_logits_match_reference(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(SEED);

    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        float scale = exp2(g_rand_double_range(random, -14, 6));
        int depth = g_rand_int_range(random, 1, iteration % 8 ? 20 : MAX_DEPTH);
        int min_logit = g_rand_int_range(random, INT8_MIN, INT8_MAX + 1);
        rs_npu_step_t step = make_softmax_step(scale, ROW_COUNT, depth);

        for (uint32_t i = 0; i < step.elements; i++) {
            logits[i] = g_rand_int_range(random, min_logit, INT8_MAX + 1);
        }
        run_reference(scale, depth);
        rs_npu_softmax(&step, logits, actual);
        assert_memory_equal(actual, expected, step.elements);
        rs_npu_softmax(&step, logits, logits);
        assert_memory_equal(logits, expected, step.elements);
    }
}

static void test_equal_logits_give_uniform_output(void **)
{
    static const struct {
        uint32_t depth;
        int8_t expected;
    } cases[] = {
        { 1, 127 },    { 2, 0 },       { 256, -127 },   { 511, -127 },
        { 512, -128 }, { 4096, -128 }, { 70000, -128 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rs_npu_step_t step = make_softmax_step(0.1f, 1, cases[i].depth);
        g_autofree int8_t *row = g_malloc0(step.depth);

        rs_npu_softmax(&step, row, row);
        for (uint32_t index = 0; index < step.depth; index++) {
            assert_int_equal(row[index], cases[i].expected);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_logits_match_reference),
        cmocka_unit_test(test_equal_logits_give_uniform_output),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
