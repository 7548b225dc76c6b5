/* SPDX-License-Identifier: MIT */
/* The NPU's HAL without the rest of the kit, built once for both harts. */
#include "retrosoc/hal/npu.h"

enum {
    ZEROED_MEMORY = 0x38100000,
    JOB_ID = 5,
};

/* Returns 1 if a zeroed descriptor is submitted and faults with RS_EFORMAT. */
__attribute__((used)) static uint32_t run_test(void)
{
    static const rs_npu_job_t job = { ZEROED_MEMORY, 1, JOB_ID,
                                      RS_NPU_TIMEOUT_CYCLES_DEFAULT };
    rs_npu_status_t status;

    return rs_npu_submit(&job) == RS_OK &&
           rs_npu_wait(JOB_ID, RS_TIMEOUT_DEFAULT, &status) == RS_EFORMAT;
}

__asm__(".global _start\n"
        "_start: li sp, 0x30008000\n"
        "        call run_test\n"
        "        li t0, 0x80000000\n" /* valid */
        "        or a0, a0, t0\n"
        "        li t0, 0x1000b084\n" /* TEST_STATUS */
        "        sw a0, (t0)\n"
        "1:      j 1b\n");
