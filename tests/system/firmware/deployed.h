/* SPDX-License-Identifier: MIT */
/* Helpers to run a generated plan on a sample and check its golden result. */
#ifndef TESTS_SYSTEM_FIRMWARE_DEPLOYED_H
#define TESTS_SYSTEM_FIRMWARE_DEPLOYED_H

#include "retrosoc/hal/cache.h"
#include "retrosoc/lib/string.h"
#include "retrosoc/npu_model.h"
#include "retrosoc/service/test.h"

/* Embed the sample and result that the test copied to the directory `name`. */
#define EMBED_GOLDEN(name)                                             \
    extern const uint8_t name##_sample[], name##_result[];             \
    __asm__(".pushsection .rodata\n" #name "_sample: .incbin \"" #name \
            "/sample.bin\"\n" #name "_result: .incbin \"" #name        \
            "/result.bin\"\n"                                          \
            ".popsection")

static inline void set_inputs(rs_npu_model_t *model, const uint8_t *sample)
{
    for (uint32_t i = 0; i < model->plan->input_count; i++) {
        uint32_t bytes = model->plan->inputs[i].bytes;

        memcpy(rs_npu_model_input(model, i), sample, bytes);
        sample += bytes;
    }
}

static inline void check_outputs(rs_npu_model_t *model, const uint8_t *result)
{
    for (uint32_t i = 0; i < model->plan->output_count; i++) {
        uint32_t bytes = model->plan->outputs[i].bytes;

        RS_CHECK_EQUAL(memcmp(rs_npu_model_output(model, i), result, bytes), 0);
        result += bytes;
    }
}

#endif
