/* SPDX-License-Identifier: MIT */
/*
 * Run one inference on the NPU and on the CPU, check that the outputs are
 * identical, and estimate the speed-up. Without -icount, minstret does not
 * count instructions.
 */
#include "kernels.h"
#include "retrosoc/core/csr.h"
#include "retrosoc/core/irq.h"
#include "retrosoc/hal/cache.h"
#include "retrosoc/lib/printf.h"
#include "retrosoc/lib/string.h"
#include "retrosoc/npu_model.h"
#include "retrosoc/service/test.h"

#include "model_plan.h"

enum {
    ISSUE_WIDTH = 2,
    TARGET_PERCENT = 200,
    LCG_MULTIPLIER = 1664525,
    LCG_INCREMENT = 1013904223,
};

static uint8_t arena[MODEL_ARENA_BYTES] RS_CACHE_ALIGNED;
static uint8_t npu_arena[MODEL_ARENA_BYTES] RS_CACHE_ALIGNED;
static uint32_t descriptors[MODEL_DESCRIPTOR_BYTES / 4] RS_CACHE_ALIGNED;
static rs_npu_model_t model;
static volatile bool job_ended;

/* The instruction count barely depends on the data, so use random bytes. */
static void fill_arena(void)
{
    uint32_t state = 1;

    for (uint32_t i = 0; i < sizeof(arena); i++) {
        state = state * LCG_MULTIPLIER + LCG_INCREMENT;
        arena[i] = (uint8_t)(state >> 24);
    }
}

static void handle_npu_interrupt(void)
{
    rs_npu_irq_ack(RS_NPU_IRQ_ALL);
    job_ended = true;
}

/* Returns the NPU's cycles, plus one cycle per CPU instruction. */
static uint64_t run_on_npu(void)
{
    rs_npu_counters_t counters;
    uint64_t instructions;

    rs_irq_attach(RS_IRQ_NPU, handle_npu_interrupt);
    rs_npu_irq_enable(RS_NPU_IRQ_ALL);
    fill_arena();
    instructions = RS_CSR_READ64(minstret);
    RS_CHECK_OK(rs_npu_model_start(&model));
    if (model.job_active) {
        rs_irq_sleep_until(&job_ended);
    }
    RS_CHECK_OK(rs_npu_model_finish(&model, 0));
    instructions = RS_CSR_READ64(minstret) - instructions;

    RS_CHECK_OK(rs_npu_snapshot_counters(RS_TIMEOUT_DEFAULT, &counters));
    memcpy(npu_arena, arena, sizeof(arena));
    rs_printf("NPU:       %9llu cycles, and %llu instructions on HP\n",
              counters.active_cycles, instructions);
    return counters.active_cycles + instructions;
}

static void run_step_on_cpu(const rs_npu_step_t *step, BaselineStyle style)
{
    if (step->kind != RS_NPU_STEP_JOB) {
        RS_CHECK_OK(rs_npu_step_run_cpu(step, arena));
    }
    for (uint32_t i = 0; i < step->descriptor_count; i++) {
        baseline_run_descriptor(descriptors + (step->first_descriptor + i) *
                                                  RS_NPU_DESCRIPTOR_WORDS,
                                style);
    }
}

/* Returns the number of instructions retired. */
static uint64_t run_on_cpu(BaselineStyle style)
{
    uint64_t instructions;

    fill_arena();
    instructions = RS_CSR_READ64(minstret);
    for (uint32_t i = 0; i < model_plan.step_count; i++) {
        run_step_on_cpu(&model_plan.steps[i], style);
    }
    instructions = RS_CSR_READ64(minstret) - instructions;
    RS_CHECK_EQUAL(memcmp(arena, npu_arena, sizeof(arena)), 0);
    return instructions;
}

int main(void)
{
    static const char *const names[] = { "plain C:  ", "blocked C:" };
    uint64_t npu_cycles;

    RS_CHECK_OK(rs_npu_model_init(&model, &model_plan, arena, sizeof(arena),
                                  descriptors, sizeof(descriptors)));
    npu_cycles = run_on_npu();
    for (BaselineStyle style = 0; style < BASELINE_STYLE_COUNT; style++) {
        uint64_t instructions = run_on_cpu(style);
        uint64_t percent = 100 * (instructions / ISSUE_WIDTH) / npu_cycles;

        rs_printf("%s %9llu instructions, same bytes; speed-up at least "
                  "%llu.%02llux, %s 2x\n",
                  names[style], instructions, percent / 100, percent % 100,
                  percent >= TARGET_PERCENT ? "which shows"
                                            : "too low to show");
    }
    return 0;
}
