/* SPDX-License-Identifier: MIT */
/* Buffers, input and output check for the demo's digit classifier. */
#include "digit.h"

#include <retrosoc/core/soc.h>
#include <retrosoc/hal/cache.h>
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

#include "digits_plan.h" /* from rsnpu compile --prefix digits */

enum {
    EXPECTED_DIGIT = 3,
};

/* clang-format off */
static const char image[] = "..####.."
                            ".....#.."
                            "....##.."
                            "...##..."
                            "....##.."
                            ".....##."
                            ".....##."
                            "..####..";
/* clang-format on */

rs_npu_model_t model;
static uint8_t arena[DIGITS_ARENA_BYTES] RS_CACHE_ALIGNED;
static uint32_t descriptors[DIGITS_DESCRIPTOR_BYTES / 4] RS_CACHE_ALIGNED;

void digit_init(void)
{
    RS_CHECK_OK(rs_npu_model_init(&model, &digits_plan, arena, sizeof(arena),
                                  descriptors, sizeof(descriptors)));
}

void digit_set_input(void)
{
    int8_t *pixels = rs_npu_model_input(&model, 0);

    for (uint32_t i = 0; image[i]; i++) {
        pixels[i] = image[i] == '#' ? INT8_MAX : INT8_MIN;
    }
}

void digit_check_output(void)
{
    const int8_t *scores = rs_npu_model_output(&model, 0);
    uint32_t best_class = 0;

    for (uint32_t i = 1; i < digits_plan.outputs[0].bytes; i++) {
        best_class = scores[i] > scores[best_class] ? i : best_class;
    }
    rs_printf(RS_HART_NAME ": the digit is %lu\n", best_class);
    RS_CHECK_EQUAL(best_class, EXPECTED_DIGIT);
}
