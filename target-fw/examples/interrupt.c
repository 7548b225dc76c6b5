/* SPDX-License-Identifier: MIT */
/* Run one inference, sleeping in WFI until the NPU's interrupt. */
#include <retrosoc/core/irq.h>
#include <retrosoc/service/test.h>

#include "digit.h"

static volatile bool job_ended;

static void npu_irq_handler(void)
{
    uint32_t events;

    RS_CHECK_OK(rs_npu_irq_pending(&events));
    RS_CHECK_OK(rs_npu_irq_ack(events));
    job_ended = true;
}

int main(void)
{
    digit_init();
    RS_CHECK_OK(rs_irq_attach(RS_IRQ_NPU, npu_irq_handler));
    RS_CHECK_OK(rs_npu_irq_enable(RS_NPU_IRQ_ALL));

    digit_set_input();
    RS_CHECK_OK(rs_npu_model_start(&model));
    rs_irq_sleep_until(&job_ended);
    /* The interrupt only signals the end. One poll reads the result. */
    RS_CHECK_OK(rs_npu_model_finish(&model, 0));
    digit_check_output();
    return 0;
}
