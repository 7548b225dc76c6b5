/* SPDX-License-Identifier: MIT */
/* Test plan validation, relocation, and the input and output conversions. */
#include <math.h>
#include <string.h>

#include "tests/support/unit.h"
#include "tests/unit/firmware/sample-plan.h"

#define assert_malformed(mutation)                                    \
    do {                                                              \
        SamplePlan *s = reset_sample_plan();                          \
        mutation;                                                     \
        assert_int_equal(rs_npu_plan_validate(&s->plan), RS_EFORMAT); \
    } while (0)

typedef uint32_t Descriptors[SAMPLE_DESCRIPTOR_COUNT][RS_NPU_DESCRIPTOR_WORDS];

static void test_validate_rejects_malformed_header(void **)
{
    assert_int_equal(rs_npu_plan_validate(&reset_sample_plan()->plan), RS_OK);
    assert_int_equal(rs_npu_plan_validate(nullptr), RS_EINVAL);
    assert_malformed(s->plan.version++);
    assert_malformed(s->plan.descriptors = nullptr);
    assert_malformed(s->plan.relocations = nullptr);
    assert_malformed(s->plan.weights = nullptr);
    assert_malformed(s->plan.params = nullptr);
    assert_malformed(s->plan.steps = nullptr);
    assert_malformed(s->plan.inputs = nullptr);
    assert_malformed(s->plan.outputs = nullptr);
    assert_malformed(s->plan.descriptor_count = 0x10000);
    assert_malformed(s->plan.required_opcodes = 1 << RS_NPU_OP_CLAMP);
    assert_malformed(s->plan.arena_bytes = 199);
    assert_malformed(s->input.offset = 2);
    assert_malformed(s->output.offset = UINT32_MAX);
    assert_malformed(s->output.type = 3);
}

static void test_validate_rejects_malformed_relocations(void **)
{
    assert_malformed(s->plan.relocation_count--);
    assert_malformed(s->plan.relocation_count++);
    assert_malformed(s->plan.weight_bytes--);
    assert_malformed(s->plan.param_bytes--);
    assert_malformed(s->relocations[0].descriptor_index = 1);
    assert_malformed(s->relocations[0].word_index = 200);
    assert_malformed(s->relocations[0].region = RS_NPU_REGION_COUNT);
    assert_malformed(s->relocations[0].offset++);
    assert_malformed(s->relocations[1].region = RS_NPU_REGION_WEIGHTS);
    assert_malformed(s->descriptors[0][0] ^= 1 << 16);
    assert_malformed(s->descriptors[1][0] = RS_NPU_DESCRIPTOR_VERSION);
    assert_malformed(s->descriptors[1][RS_NPU_WORD_OUTPUT_BYTES] = 129);
    assert_malformed(s->descriptors[1][RS_NPU_WORD_OUTPUT_BYTES] = UINT32_MAX);
}

static void test_validate_rejects_malformed_steps(void **)
{
    assert_malformed(s->steps[SAMPLE_JOB].kind = 99);
    assert_malformed(s->steps[SAMPLE_JOB].descriptor_count = 0);
    assert_malformed(s->steps[SAMPLE_JOB].first_descriptor = 1);
    assert_malformed(s->steps[SAMPLE_JOB].first_descriptor = UINT32_MAX);
    assert_malformed(s->steps[SAMPLE_QUANTIZE].scale = 0);
    assert_malformed(s->steps[SAMPLE_QUANTIZE].scale = NAN);
    assert_malformed(s->steps[SAMPLE_QUANTIZE].scale = INFINITY);
    assert_malformed(s->steps[SAMPLE_QUANTIZE].zero_point = 128);
    assert_malformed(s->steps[SAMPLE_QUANTIZE].input_offset = 1);
    assert_malformed(s->steps[SAMPLE_QUANTIZE].output_offset = 0);
    assert_malformed(s->steps[SAMPLE_QUANTIZE].elements = 1u << 30);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].depth = 0);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].depth = 3);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].multiplier = -1);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].left_shift = -1);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].left_shift = 32);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].diff_min = 1);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].diff_min = INT32_MIN);
    assert_malformed(s->steps[SAMPLE_SOFTMAX].output_offset = 129);
}

static void test_relocate_adds_region_bases(void **)
{
    const uint32_t bases[] = { 0xffffff00, 0, 0x38000040 };
    const SamplePlan *s = reset_sample_plan();
    Descriptors actual, expected;

    memcpy(expected, s->descriptors, sizeof(expected));
    expected[0][RS_NPU_WORD_INPUT0_BASE] = 0xffffff40;
    expected[0][RS_NPU_WORD_OUTPUT_BASE] = 0xffffff00;
    expected[0][RS_NPU_WORD_PARAM_BASE] = 0x38000040;
    expected[1][RS_NPU_WORD_INPUT0_BASE] = 0xffffff00;
    expected[1][RS_NPU_WORD_OUTPUT_BASE] = 0xffffff80;
    assert_int_equal(rs_npu_plan_relocate(&s->plan, bases, (uint32_t *)actual,
                                          sizeof(actual)),
                     RS_OK);
    assert_memory_equal(actual, expected, sizeof(actual));
}

static void test_failed_relocation_writes_nothing(void **)
{
    static const struct {
        uint32_t bases[RS_NPU_REGION_COUNT];
        uint32_t missing_bytes;
        rs_status_t expected;
    } cases[] = {
        { { 0x1000, 0x2000, 0x3000 }, 1, RS_ENOSPC },
        { { 0x1020, 0x2000, 0x3000 }, 0, RS_EINVAL },
        { { 0xffffff40, 0x2000, 0x3000 }, 0, RS_EINVAL },
        { { 0x1000, 0x10c0, 0x3000 }, 0, RS_EINVAL },
        { { 0x1000, 0x3040, 0x3000 }, 0, RS_EINVAL },
    };
    static const Descriptors zeroed;
    Descriptors out = {};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(
            rs_npu_plan_relocate(&reset_sample_plan()->plan, cases[i].bases,
                                 (uint32_t *)out,
                                 sizeof(out) - cases[i].missing_bytes),
            cases[i].expected);
        assert_memory_equal(out, zeroed, sizeof(out));
    }
}

static void test_conversions_round_and_saturate(void **)
{
    struct {
        float real[SAMPLE_CHANNELS * 2];
        int8_t quantized[SAMPLE_CHANNELS];
    } arena = { .real = { 0.25f, -0.25f, 0.24999999f, 1.25f, 62.25f, -1e30f,
                          INFINITY, NAN } };
    const int8_t quantized[] = { 4, 2, 3, 6, 127, -128, 127, 3 };
    const float real[] = { 0.5f, -0.5f, 0, 1.5f, 62, -65.5f, 62, 0 };
    const uint8_t flipped[] = { 132, 130, 131, 134, 255, 0, 255, 131 };
    rs_npu_step_t step = reset_sample_plan()->steps[SAMPLE_QUANTIZE];

    assert_int_equal(rs_npu_step_run_cpu(&step, &arena), RS_OK);
    assert_memory_equal(arena.quantized, quantized, sizeof(quantized));

    step.kind = RS_NPU_STEP_DEQUANTIZE;
    step.input_offset = step.output_offset;
    step.output_offset = 0;
    assert_int_equal(rs_npu_step_run_cpu(&step, &arena), RS_OK);
    assert_memory_equal(arena.real, real, sizeof(real));

    step.kind = RS_NPU_STEP_FLIP_SIGN;
    step.output_offset = step.input_offset;
    assert_int_equal(rs_npu_step_run_cpu(&step, &arena), RS_OK);
    assert_memory_equal(arena.quantized, flipped, sizeof(flipped));

    step.kind = RS_NPU_STEP_JOB;
    assert_int_equal(rs_npu_step_run_cpu(&step, &arena), RS_EINVAL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_validate_rejects_malformed_header),
        cmocka_unit_test(test_validate_rejects_malformed_relocations),
        cmocka_unit_test(test_validate_rejects_malformed_steps),
        cmocka_unit_test(test_relocate_adds_region_bases),
        cmocka_unit_test(test_failed_relocation_writes_nothing),
        cmocka_unit_test(test_conversions_round_and_saturate),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
