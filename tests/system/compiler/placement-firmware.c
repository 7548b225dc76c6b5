/* SPDX-License-Identifier: MIT */
/* Run one inference on an all-zero input, and print its cycles and output. */
#include <retrosoc/hal/cache.h>
#include <retrosoc/lib/printf.h>
#include <retrosoc/lib/string.h>
#include <retrosoc/npu_model.h>
#include <retrosoc/service/test.h>

#include "model_plan.h"

static uint8_t arena[MODEL_ARENA_BYTES] RS_CACHE_ALIGNED MODEL_IN_ARENA_MEMORY;
static uint32_t descriptors[MODEL_DESCRIPTOR_BYTES / 4] RS_CACHE_ALIGNED
    MODEL_IN_ARENA_MEMORY;

int main(void)
{
    rs_npu_model_t model;
    rs_npu_counters_t counters;
    const uint8_t *output;

    RS_CHECK_OK(rs_npu_model_init(&model, &model_plan, arena, sizeof(arena),
                                  descriptors, sizeof(descriptors)));
    memset(rs_npu_model_input(&model, 0), 0, MODEL_INPUT0_BYTES);
    RS_CHECK_OK(rs_npu_model_run(&model, RS_TIMEOUT_DEFAULT));
    RS_CHECK_OK(rs_npu_snapshot_counters(RS_TIMEOUT_DEFAULT, &counters));

    rs_printf("%llu", counters.active_cycles);
    output = rs_npu_model_output(&model, 0);
    for (uint32_t i = 0; i < MODEL_OUTPUT0_BYTES; i++) {
        rs_printf(" %d", output[i]);
    }
    rs_printf("\n");
    return 0;
}
