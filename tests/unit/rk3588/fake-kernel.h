/* SPDX-License-Identifier: MIT */
/*
 * The rknpu and rocket drivers, faked below libdrm by replacing ioctl().
 * Requests are read by the byte offsets of the published ABIs, and jobs run on
 * the interpreter. The CPU and the NPU have a copy of each buffer, so that a
 * missing cache sync gives wrong results. The nodes are memfd files.
 */
#ifndef TESTS_UNIT_RK3588_FAKE_KERNEL_H
#define TESTS_UNIT_RK3588_FAKE_KERNEL_H

#include "tests/unit/rk3588/support.h"

typedef enum JobFault {
    JOB_NO_FAULT,
    JOB_TIMES_OUT,
    JOB_WRITES_NOTHING,
    JOB_STOPS_EARLY,
    JOB_CORRUPTS_RESULT,
} JobFault;

typedef struct FakeKernel {
    /* Set by the test. Calls and jobs count from 1. */
    int failing_call, failing_errno;
    int first_faulty_job, faulty_job_count;
    JobFault fault;
    int64_t address_bias, offset_bias; /* added to a new buffer's values */

    /* Read by the test. */
    int call_count, job_count, reset_count;
    /* The failing call was a clean-up, or was on another driver's node. */
    bool failure_was_harmless;
} FakeKernel;

extern FakeKernel fake;

/*
 * Create a node of an unrelated driver, followed by a node of `driver`. If
 * `driver` is nullptr, both nodes belong to the unrelated driver.
 */
void fake_kernel_start(const char *driver);

/* Fail the test if the ABI was misused, or anything is left open or mapped. */
void fake_kernel_stop(void);

/* The remaining declarations are for the two fake drivers. */

typedef struct FakeBuffer {
    uint32_t handle, flags, address;
    size_t bytes, offset;
    uint8_t *cpu, *npu;
} FakeBuffer;

/* Handle `request`. Return the ioctl's result, or -errno on failure. */
[[nodiscard]]
int fake_rknpu_ioctl(unsigned long request, uint8_t *argument);
[[nodiscard]]
int fake_rocket_ioctl(unsigned long request, uint8_t *argument);
void fake_rknpu_start(void);
void fake_rocket_start(void);

/* Access the field of `size` bytes at `offset` in the ABI structure `data`. */
uint64_t fake_read_field(const uint8_t *data, int offset, int size);
void fake_write_field(uint8_t *data, int offset, int size, uint64_t value);

/* Record an ABI violation if `condition` is false. Return `condition`. */
#define fake_require(condition) fake_check_condition(condition, #condition)
bool fake_check_condition(bool condition, const char *text);

/* Allocate a buffer. Device addresses are consecutive from `first_address`. */
FakeBuffer *fake_buffer_new(size_t bytes, uint32_t first_address);
/* Return the buffer of `handle`, or record a violation and return nullptr. */
[[nodiscard]]
FakeBuffer *fake_buffer_find(uint64_t handle);
[[nodiscard]]
int fake_buffer_destroy(FakeBuffer *buffer);
/*
 * Return the NPU's copy of the byte at `address`, or nullptr if it is unmapped.
 */
[[nodiscard]]
const uint8_t *fake_resolve_address(uint32_t address);

/*
 * Run the program at `address`, with fake.fault injected if this job is one of
 * the faulty ones. `stale` corrupts the result. Return false on a timeout.
 */
[[nodiscard]]
bool fake_run_job(uint32_t address, size_t entry_count, bool stale);

#endif
