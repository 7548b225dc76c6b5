/* SPDX-License-Identifier: MIT */
/* The contents of the sample plan. */
#include "tests/unit/firmware/sample-plan.h"

#define WORD(name) [RS_NPU_WORD_##name]
#define RELOCATION(index, word, region, offset) \
    { index, RS_NPU_WORD_##word##_BASE, RS_NPU_REGION_##region, offset }

static SamplePlan sample;

static const SamplePlan initial_sample = {
    .plan = {
        .version = RS_NPU_PLAN_VERSION,
        .required_capabilities = RS_NPU_CAPABILITY_DOUBLE_ROUNDING,
        .required_opcodes =
            1 << RS_NPU_OP_FULLY_CONNECTED | 1 << RS_NPU_OP_CLAMP,
        .arena_bytes = SAMPLE_ARENA_BYTES,
        .descriptors = (const uint32_t *)sample.descriptors,
        .descriptor_count = SAMPLE_DESCRIPTOR_COUNT,
        .relocations = sample.relocations,
        .relocation_count = 6,
        .weights = sample.weights,
        .weight_bytes = sizeof(sample.weights),
        .params = sample.params,
        .param_bytes = sizeof(sample.params),
        .steps = sample.steps,
        .step_count = SAMPLE_STEP_COUNT,
        .inputs = &sample.input,
        .input_count = 1,
        .outputs = &sample.output,
        .output_count = 1,
    },
    .descriptors = { {
        RS_NPU_DESCRIPTOR_VERSION | RS_NPU_OP_FULLY_CONNECTED,
        WORD(INPUT0_BASE) = 64, WORD(INPUT0_BYTES) = SAMPLE_CHANNELS,
        WORD(OUTPUT_BASE) = 0, WORD(OUTPUT_BYTES) = SAMPLE_CHANNELS,
        WORD(PARAM_BYTES) = sizeof(sample.params),
        WORD(WEIGHT_BYTES) = sizeof(sample.weights),
    }, {
        RS_NPU_DESCRIPTOR_VERSION | RS_NPU_OP_CLAMP,
        WORD(INPUT0_BASE) = 0, WORD(INPUT0_BYTES) = SAMPLE_CHANNELS,
        WORD(OUTPUT_BASE) = 128, WORD(OUTPUT_BYTES) = SAMPLE_CHANNELS,
    } },
    .relocations = {
        RELOCATION(0, INPUT0, ARENA, 64), RELOCATION(0, OUTPUT, ARENA, 0),
        RELOCATION(0, PARAM, PARAMS, 0), RELOCATION(0, WEIGHT, WEIGHTS, 0),
        RELOCATION(1, INPUT0, ARENA, 0), RELOCATION(1, OUTPUT, ARENA, 128),
    },
    .steps = {
        [SAMPLE_QUANTIZE] = { RS_NPU_STEP_QUANTIZE, .output_offset = 64,
                              .elements = SAMPLE_CHANNELS, .scale = 0.5f,
                              .zero_point = 3 },
        [SAMPLE_JOB] = { RS_NPU_STEP_JOB,
                         .descriptor_count = SAMPLE_DESCRIPTOR_COUNT },
        [SAMPLE_SOFTMAX] = { RS_NPU_STEP_SOFTMAX, .input_offset = 128,
                             .output_offset = 192, .elements = SAMPLE_CHANNELS,
                             .depth = SAMPLE_CHANNELS, .multiplier = 1242899200,
                             .left_shift = 24, .diff_min = -124 },
    },
    .input = { 0, SAMPLE_CHANNELS * sizeof(float), RS_NPU_TYPE_FLOAT32, 0, 0 },
    .output = { 192, SAMPLE_CHANNELS, RS_NPU_TYPE_INT8, 1.0f / 256, -128 },
};

SamplePlan *reset_sample_plan(void)
{
    sample = initial_sample;
    return &sample;
}
