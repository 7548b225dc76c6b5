/* SPDX-License-Identifier: MIT */
/* Two generated plans in one image, which run alternately in one arena. */
#include "deployed.h"
#include "digits_plan.h"
#include "model_plan.h"

EMBED_GOLDEN(digits);
EMBED_GOLDEN(model);

static union {
    uint8_t first[DIGITS_ARENA_BYTES];
    uint8_t second[MODEL_ARENA_BYTES];
} arena RS_CACHE_ALIGNED;
static uint32_t first_descriptors[DIGITS_DESCRIPTOR_BYTES / 4] RS_CACHE_ALIGNED;
static uint32_t second_descriptors[MODEL_DESCRIPTOR_BYTES / 4] RS_CACHE_ALIGNED;
static rs_npu_model_t first, second;

static rs_status_t init_first_model(const rs_npu_plan_t *plan)
{
    return rs_npu_model_init(&first, plan, &arena, sizeof(arena),
                             first_descriptors, sizeof(first_descriptors));
}

static void run_and_check(rs_npu_model_t *model, const uint8_t *sample,
                          const uint8_t *result)
{
    set_inputs(model, sample);
    RS_CHECK_OK(rs_npu_model_run(model, RS_TIMEOUT_DEFAULT));
    check_outputs(model, result);
}

static void check_malformed_plans(void)
{
    rs_npu_plan_t malformed = digits_plan;

    malformed.relocation_count--;
    RS_CHECK_EQUAL(init_first_model(&malformed), RS_EFORMAT);
    malformed = digits_plan;
    malformed.weight_bytes /= 2;
    RS_CHECK_EQUAL(init_first_model(&malformed), RS_EFORMAT);

    /* The NPU validates geometry, and its fault maps to the same status. */
    RS_CHECK_OK(init_first_model(&digits_plan));
    first_descriptors[RS_NPU_WORD_K_SLICE] = 0;
    rs_cache_clean(first_descriptors, sizeof(first_descriptors));
    RS_CHECK_EQUAL(rs_npu_model_run(&first, RS_TIMEOUT_DEFAULT), RS_EFORMAT);
}

int main(void)
{
    check_malformed_plans();
    RS_CHECK_OK(init_first_model(&digits_plan));
    RS_CHECK_OK(rs_npu_model_init(&second, &model_plan, &arena, sizeof(arena),
                                  second_descriptors,
                                  sizeof(second_descriptors)));
    for (int iteration = 0; iteration < 2; iteration++) {
        run_and_check(&first, digits_sample, digits_result);
        run_and_check(&second, model_sample, model_result);
    }
    return 0;
}
