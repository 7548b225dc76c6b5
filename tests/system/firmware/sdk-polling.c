/* SPDX-License-Identifier: MIT */
/*
 * Poll as retroSoC's SDK does: each call reads the nine identity registers, and
 * then reads STATUS at most a million times.
 */
#include "deployed.h"
#include "model_plan.h"
#include "retrosoc/core/mmio.h"
#include "retrosoc/core/soc.h"

#define READ_REG(offset) rs_mmio_read(RS_SOC_NPU_BASE + (offset))

EMBED_GOLDEN(model);

static uint8_t arena[MODEL_ARENA_BYTES] RS_CACHE_ALIGNED;
static uint32_t descriptors[MODEL_DESCRIPTOR_BYTES / 4] RS_CACHE_ALIGNED;

static bool poll_for_result(uint32_t polls)
{
    rs_npu_capability_t capability;

    RS_CHECK_OK(rs_npu_get_capability(&capability));
    while (polls--) {
        if (READ_REG(RS_NPU_REG_STATUS) & RS_NPU_STATUS_RESULT_VALID) {
            return true;
        }
    }
    return false;
}

/* Run one inference within a million polls, in calls of `polls_per_call`. */
static void run_inference(rs_npu_model_t *model, uint32_t polls_per_call)
{
    set_inputs(model, model_sample);
    RS_CHECK_OK(rs_npu_model_start(model));
    for (uint32_t polls = polls_per_call; !poll_for_result(polls_per_call);
         polls += polls_per_call) {
        RS_CHECK(polls < RS_TIMEOUT_DEFAULT);
    }
    RS_CHECK_OK(rs_npu_model_finish(model, 0));
    check_outputs(model, model_result);
}

int main(void)
{
    rs_npu_model_t model;

    RS_CHECK_OK(rs_npu_model_init(&model, &model_plan, arena, sizeof(arena),
                                  descriptors, sizeof(descriptors)));
    run_inference(&model, RS_TIMEOUT_DEFAULT);
    run_inference(&model, 1);
    return 0;
}
