/* SPDX-License-Identifier: MIT */
/* On LP: stopping HP cancels LP's job, and the NPU accepts the next one. */
#include "pool-job.h"
#include "retrosoc/hal/resource.h"
#include "retrosoc/hal/sysctrl.h"

enum {
    LONG_JOB = 1,
    SHORT_JOB = 2,
    LONG_JOB_EXTENT = 248, /* the job would run for minutes */
};

int main(void)
{
    rs_npu_status_t status;
    rs_npu_error_t fault;

    RS_CHECK_OK(rs_hp_start());
    RS_CHECK_EQUAL(rs_hp_start(), RS_EINVAL);
    submit_pool_job(LONG_JOB, LONG_JOB_EXTENT);
    RS_CHECK_EQUAL(rs_npu_wait(LONG_JOB, 10, &status), RS_ETIMEOUT);
    RS_CHECK_EQUAL(rs_npu_set_owner(RS_HART_HP, 1), RS_EINVAL);

    RS_CHECK_OK(rs_hp_stop(UINT32_MAX));
    RS_CHECK_EQUAL(rs_npu_wait(LONG_JOB, RS_TIMEOUT_DEFAULT, &status), RS_EIO);
    RS_CHECK_EQUAL(status.result_code, RS_NPU_RESULT_RESET_CANCELLED);
    RS_CHECK_EQUAL(status.recovery_generation, 1);
    RS_CHECK_OK(rs_npu_get_error(&fault));
    RS_CHECK_EQUAL(fault.code, RS_NPU_FAULT_RESET_CANCELLED);

    RS_CHECK_OK(rs_npu_irq_ack(RS_NPU_IRQ_ALL));
    submit_pool_job(SHORT_JOB, 1);
    RS_CHECK_OK(rs_npu_wait(SHORT_JOB, RS_TIMEOUT_DEFAULT, &status));
    return 0;
}
