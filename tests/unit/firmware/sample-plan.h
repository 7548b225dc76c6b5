/* SPDX-License-Identifier: MIT */
/* A small valid plan in writable memory, for tests to run or to corrupt. */
#ifndef TESTS_UNIT_FIRMWARE_SAMPLE_PLAN_H
#define TESTS_UNIT_FIRMWARE_SAMPLE_PLAN_H

#include "retrosoc/hal/cache.h"
#include "retrosoc/hal/npu_regs.h"
#include "retrosoc/npu_plan.h"

constexpr int SAMPLE_CHANNELS = 8;
constexpr int SAMPLE_ARENA_BYTES = 256;
constexpr int SAMPLE_DESCRIPTOR_COUNT = 2;

typedef enum SampleStep {
    SAMPLE_QUANTIZE,
    SAMPLE_JOB, /* FULLY_CONNECTED and CLAMP */
    SAMPLE_SOFTMAX,
    SAMPLE_STEP_COUNT,
} SampleStep;

typedef struct SamplePlan {
    rs_npu_plan_t plan;
    uint32_t descriptors[SAMPLE_DESCRIPTOR_COUNT][RS_NPU_DESCRIPTOR_WORDS];
    rs_npu_relocation_t relocations[7]; /* the last is unused */
    rs_npu_step_t steps[SAMPLE_STEP_COUNT];
    rs_npu_tensor_t input, output;
    uint8_t weights[64] RS_CACHE_ALIGNED;
    uint8_t params[128] RS_CACHE_ALIGNED;
} SamplePlan;

/* Reset the single instance to its initial contents, and return it. */
SamplePlan *reset_sample_plan(void);

#endif
