/* SPDX-License-Identifier: MIT */
/*
 * The protocol between rsnpu and the runner. They share SDRAM, which holds a
 * RunnerControl. To send a request, the host fills in `request` and writes any
 * byte to the console. The runner replies once to `setup` and then to each
 * request: it fills in `reply` and writes RUNNER_ACK to the console.
 */
#ifndef TARGET_FW_RUNNER_PROTOCOL_H
#define TARGET_FW_RUNNER_PROTOCOL_H

#include "retrosoc/core/soc.h"
#include "retrosoc/hal/cache.h"
#include "retrosoc/hal/npu.h"
#include "retrosoc/npu_plan.h"

enum {
    RUNNER_VERSION = 1,
    /* HP's image and stack are at lower addresses. */
    RUNNER_CONTROL_ADDRESS = RS_SOC_SDRAM_BASE + (128 << 10),
    RUNNER_ACK = 0x06,   /* ASCII ACK; all other output is diagnostic text */
    RUNNER_ALIGNMENT = 4 /* of each sample and each result in a batch */
};

enum {
    RUNNER_COMMAND_BATCH, /* run the full plan on each sample */
    RUNNER_COMMAND_STEP,  /* run one step on the arena's contents */
    RUNNER_COMMAND_EXIT,
};

typedef struct RunnerArray {
    uint32_t address;
    uint32_t count;
} RunnerArray;

/* A plan with guest addresses in place of pointers, and its buffers. */
typedef struct RunnerSetup {
    uint32_t version;
    uint32_t poll; /* nonzero: poll instead of sleeping in WFI */
    uint32_t required_capabilities;
    uint32_t required_opcodes;
    RunnerArray regions[RS_NPU_REGION_COUNT];
    RunnerArray templates, relocations, steps, inputs, outputs;
    uint32_t descriptors;
    /* For single steps: the arena, or a copy if the host cannot access it. */
    uint32_t arena_view;
    uint32_t samples, sample_stride;
    uint32_t results, result_stride;
} RunnerSetup;

typedef struct RunnerRequest {
    uint32_t command;
    uint32_t sample_count;
    rs_npu_step_t step;
} RunnerRequest;

typedef struct RunnerReply {
    uint32_t run_count;         /* samples and steps completed since boot */
    int32_t status;             /* an rs_status_t */
    rs_npu_error_t error;       /* valid after a failure */
    rs_npu_counters_t counters; /* of the last job */
} RunnerReply;

typedef struct RunnerControl {
    RunnerSetup setup RS_CACHE_ALIGNED;
    RunnerRequest request RS_CACHE_ALIGNED;
    RunnerReply reply RS_CACHE_ALIGNED;
} RunnerControl;

#endif
