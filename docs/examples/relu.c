/* SPDX-License-Identifier: MIT */
/* A ReLU on the NPU, with the two bugs that docs/debugging.md finds. */
#include <retrosoc/hal/cache.h>
#include <retrosoc/hal/npu.h>
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

#define WORD(name) [RS_NPU_WORD_##name]

enum {
    SIZE = 64,
    JOB_ID = 1,
};

static int8_t input[SIZE] RS_CACHE_ALIGNED;
static int8_t output[SIZE] RS_CACHE_ALIGNED;

static uint32_t descriptor[RS_NPU_DESCRIPTOR_WORDS] RS_CACHE_ALIGNED = {
    WORD(VERSION_OPCODE) = RS_NPU_DESCRIPTOR_VERSION | RS_NPU_OP_CLAMP,
    WORD(INPUT0_BASE) = (uint32_t)input,
    WORD(OUTPUT_BASE) = (uint32_t)output,
    WORD(INPUT_HW) = 1 << 16 | 1,
    WORD(CHANNELS) = SIZE << 16 | SIZE,
    WORD(OUTPUT_HW) = 1 << 16 | 1,
    WORD(INPUT0_ROW_BYTES) = SIZE,
    WORD(OUTPUT_ROW_BYTES) = SIZE,
    WORD(KERNEL_STRIDE) = 0x01010101,
    WORD(TILE_HW) = 1 << 8 | 1,
    WORD(K_SLICE) = 0,
    WORD(INPUT0_BYTES) = SIZE,
    WORD(OUTPUT_BYTES) = SIZE,
    WORD(ACTIVATION_BOUNDS) = INT8_MAX << 8,
};

__attribute__((noinline)) static void fill_input(void)
{
    for (int i = 0; i < SIZE; i++) {
        input[i] = (int8_t)(i - SIZE / 2);
    }
}

int main(void)
{
    const rs_npu_job_t job = { (uint32_t)descriptor, 1, JOB_ID,
                               RS_NPU_TIMEOUT_CYCLES_DEFAULT };
    rs_npu_status_t status;

    rs_cache_flush(input, sizeof(input));
    rs_cache_flush(output, sizeof(output));
    rs_cache_clean(descriptor, sizeof(descriptor));
    fill_input();

    RS_CHECK_OK(rs_npu_submit(&job));
    RS_CHECK_OK(rs_npu_wait(JOB_ID, RS_TIMEOUT_DEFAULT, &status));

    rs_cache_invalidate(output, sizeof(output));
    rs_printf("relu(%d) = %d, relu(%d) = %d\n", input[0], output[0],
              input[SIZE - 1], output[SIZE - 1]);
    return 0;
}
