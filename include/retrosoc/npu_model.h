/* SPDX-License-Identifier: MIT */
/* Run a compiled plan on the NPU, in memory that the caller owns. */
#ifndef RETROSOC_NPU_MODEL_H
#define RETROSOC_NPU_MODEL_H

#include <stdbool.h>

#include "retrosoc/hal/npu.h"
#include "retrosoc/npu_plan.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

typedef struct rs_npu_model {
    const rs_npu_plan_t *plan;
    uint8_t *arena;
    uint32_t *descriptors;
    uint32_t timeout_cycles; /* the watchdog's limit; may change between runs */
    uint32_t job_id;         /* of the latest job */
    bool job_active;         /* the NPU owns the arena: do not access it */
    bool started;            /* rs_npu_model_finish() is still required */
    uint32_t next_step;
} rs_npu_model_t;

/*
 * Validate `plan` and relocate it. `arena` and `descriptors` must be 64-byte
 * aligned, and `arena` must cover full cache lines. Models that never run
 * concurrently may share an arena.
 * RS_EFORMAT: a malformed plan. RS_ENOSPC: a buffer is too small.
 * RS_EINVAL: a buffer is misaligned, or overlaps the other or the constants.
 * RS_ENOTSUP: the NPU lacks a capability or opcode that the plan requires.
 */
rs_status_t rs_npu_model_init(rs_npu_model_t *model, const rs_npu_plan_t *plan,
                              void *arena, uint32_t arena_bytes,
                              uint32_t *descriptors, uint32_t descriptor_bytes);

/* Return NULL if `index` is out of range. A run may overwrite the inputs. */
void *rs_npu_model_input(const rs_npu_model_t *model, uint32_t index);
const void *rs_npu_model_output(const rs_npu_model_t *model, uint32_t index);

/* Start and finish one inference. */
rs_status_t rs_npu_model_run(rs_npu_model_t *model, rs_timeout_t timeout);

/*
 * Convert the inputs, flush the cache and submit the job. Afterwards
 * job_active tells whether an interrupt will come: a plan may have no job.
 */
rs_status_t rs_npu_model_start(rs_npu_model_t *model);

/*
 * Wait as rs_npu_wait() does, acknowledge the job, invalidate the cache and run
 * the remaining steps. After RS_ETIMEOUT, call it again or abort.
 */
rs_status_t rs_npu_model_finish(rs_npu_model_t *model, rs_timeout_t timeout);

/* Abort an inference. Returns RS_OK once the caller owns the arena again. */
rs_status_t rs_npu_model_abort(rs_npu_model_t *model, rs_timeout_t timeout);

RS_END_DECLS

#endif
