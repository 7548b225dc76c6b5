/* SPDX-License-Identifier: MIT */
/*
 * The NPU's HAL, version 1. One hart at a time, the NPU's owner, calls it.
 *
 * Every function returns RS_EINVAL for an invalid argument or state, and
 * RS_ENOTSUP if the hardware is absent or lacks a required capability.
 */
#ifndef RETROSOC_HAL_NPU_H
#define RETROSOC_HAL_NPU_H

#include "retrosoc/core/status.h"
#include "retrosoc/hal/npu_regs.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

typedef struct rs_npu_job {
    uint32_t descriptor_address; /* physical, 64-byte aligned */
    uint32_t descriptor_count;   /* 1 to 65535 */
    uint32_t job_id;             /* any value */
    uint32_t timeout_cycles;     /* the watchdog's limit; nonzero */
} rs_npu_job_t;

typedef struct rs_npu_capability {
    uint32_t ip_id;
    uint32_t ip_version;
    uint32_t flags; /* RS_NPU_CAPABILITY_* */
    uint32_t numeric_profile;
    uint32_t local_bytes;
    uint32_t dense_macs;
    uint32_t depthwise_macs;
    uint32_t max_k_slice;
    uint32_t max_dimension;
    uint32_t op_mask; /* bit n for opcode n */
} rs_npu_capability_t;

/* `job_id` is that of the last result, even while another job runs. */
typedef struct rs_npu_status {
    uint32_t flags; /* RS_NPU_STATUS_* */
    uint32_t job_id;
    uint32_t result_code; /* RS_NPU_RESULT_* */
    uint32_t completed_descriptors;
    uint32_t recovery_generation;
} rs_npu_status_t;

typedef struct rs_npu_error {
    uint32_t code; /* RS_NPU_FAULT_* */
    uint32_t address;
    uint32_t descriptor_index; /* or RS_NPU_NO_DESCRIPTOR */
    uint32_t info;
} rs_npu_error_t;

typedef struct rs_npu_counters {
    uint32_t job_id;
    uint32_t recovery_generation;
    uint64_t active_cycles;
    uint64_t clock_pause_cycles;
    uint64_t useful_macs;
    uint64_t pack_cycles;
    uint64_t local_bank_stall_cycles;
    uint64_t dma_read_bytes;
    uint64_t dma_write_bytes;
    uint64_t dma_stall_cycles;
    uint64_t requant_stall_cycles;
    uint64_t retired_descriptors;
} rs_npu_counters_t;

rs_status_t rs_npu_get_capability(rs_npu_capability_t *capability);

/*
 * Fence, and start `job`. This hart must own the NPU, and the NPU must be
 * READY, which requires that the previous job's events are acknowledged. On HP,
 * flush the job's memory from the cache first.
 */
rs_status_t rs_npu_submit(const rs_npu_job_t *job);

/*
 * Poll until the active or retained job `job_id` has ended, and fence.
 * RS_OK: the job succeeded. On HP, invalidate its output before reading it.
 * RS_EFORMAT: a DESCRIPTOR or RANGE fault. RS_ENOTSUP: an UNSUPPORTED fault.
 * RS_EIO: any other fault, or the job was cancelled.
 * RS_ETIMEOUT: the job is still running, and the NPU still owns its memory.
 */
rs_status_t rs_npu_wait(uint32_t job_id, rs_timeout_t timeout,
                        rs_npu_status_t *status);

/*
 * Cancel the job, and wait as rs_npu_wait() does. So RS_EIO is the usual
 * result, and RS_OK means that the job finished first.
 */
rs_status_t rs_npu_abort_wait(uint32_t job_id, rs_timeout_t timeout,
                              rs_npu_status_t *status);

/* Clear the result, the events and the interrupt mask of an idle NPU. */
rs_status_t rs_npu_reset(rs_timeout_t timeout);

rs_status_t rs_npu_get_status(rs_npu_status_t *status);
rs_status_t rs_npu_get_error(rs_npu_error_t *error);

/*
 * Read the counters of the running job, or else of the last one. Returns RS_EIO
 * if a reset invalidates the snapshot.
 */
rs_status_t rs_npu_snapshot_counters(rs_timeout_t timeout,
                                     rs_npu_counters_t *counters);

/* `events` is a mask of RS_NPU_IRQ_*. rs_npu_irq_enable() replaces the mask. */
rs_status_t rs_npu_irq_enable(uint32_t events);
rs_status_t rs_npu_irq_pending(uint32_t *events);
rs_status_t rs_npu_irq_ack(uint32_t events);

RS_END_DECLS

#endif
