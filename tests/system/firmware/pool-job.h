/* SPDX-License-Identifier: MIT */
/* A job of adjustable duration that needs no compiler: one 16x16 max pool. */
#ifndef TESTS_SYSTEM_FIRMWARE_POOL_JOB_H
#define TESTS_SYSTEM_FIRMWARE_POOL_JOB_H

#include "retrosoc/core/soc.h"
#include "retrosoc/hal/cache.h"
#include "retrosoc/hal/npu.h"
#include "retrosoc/service/test.h"

/*
 * The output has `extent` rows, columns and channels. The operands are in
 * SDRAM, above HP's image.
 */
static inline void submit_pool_job(uint32_t job_id, uint32_t extent)
{
    static uint32_t words[RS_NPU_DESCRIPTOR_WORDS] RS_CACHE_ALIGNED;
    const uint32_t input_extent = extent + 15;
    const rs_npu_job_t job = { (uint32_t)words, 1, job_id,
                               RS_NPU_TIMEOUT_CYCLES_DEFAULT };

    words[RS_NPU_WORD_VERSION_OPCODE] =
        RS_NPU_DESCRIPTOR_VERSION | RS_NPU_OP_MAX_POOL;
    words[RS_NPU_WORD_INPUT0_BASE] = RS_SOC_SDRAM_BASE + (8 << 20);
    words[RS_NPU_WORD_OUTPUT_BASE] = RS_SOC_SDRAM_BASE + (32 << 20);
    words[RS_NPU_WORD_INPUT_HW] = input_extent << 16 | input_extent;
    words[RS_NPU_WORD_CHANNELS] = extent << 16 | extent;
    words[RS_NPU_WORD_OUTPUT_HW] = extent << 16 | extent;
    words[RS_NPU_WORD_INPUT0_ROW_BYTES] = input_extent * extent;
    words[RS_NPU_WORD_OUTPUT_ROW_BYTES] = extent * extent;
    words[RS_NPU_WORD_KERNEL_STRIDE] = 0x01011010;
    words[RS_NPU_WORD_TILE_HW] = 0x0101;
    words[RS_NPU_WORD_K_SLICE] = 1;
    words[RS_NPU_WORD_INPUT0_BYTES] = input_extent * input_extent * extent;
    words[RS_NPU_WORD_OUTPUT_BYTES] = extent * extent * extent;
    words[RS_NPU_WORD_ACTIVATION_BOUNDS] = 0x7f80;
    rs_cache_clean(words, sizeof(words));
    RS_CHECK_OK(rs_npu_submit(&job));
}

#endif
