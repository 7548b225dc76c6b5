/* SPDX-License-Identifier: MIT */
/* Recover from a job's fault: read its cause, reset the NPU and run again. */
#include <retrosoc/core/soc.h>
#include <retrosoc/hal/cache.h>
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

#include "digit.h"

/* Provoke an AXI read fault: the NPU cannot read a peripheral. */
static void corrupt_first_descriptor(void)
{
    model.descriptors[RS_NPU_WORD_INPUT0_BASE] = RS_SOC_UART0_BASE;
    rs_cache_clean(model.descriptors, RS_NPU_DESCRIPTOR_BYTES);
}

int main(void)
{
    rs_npu_error_t fault;
    rs_status_t status;

    digit_init();
    corrupt_first_descriptor();
    digit_set_input();
    status = rs_npu_model_run(&model, RS_TIMEOUT_DEFAULT);
    RS_CHECK_EQUAL(status, RS_EIO);

    /* The job has drained. Read the fault before the reset clears it. */
    RS_CHECK_OK(rs_npu_get_error(&fault));
    rs_printf("%s: fault %lu in descriptor %lu, address 0x%08lx\n",
              rs_status_name(status), fault.code, fault.descriptor_index,
              fault.address);
    RS_CHECK_OK(rs_npu_reset(RS_TIMEOUT_DEFAULT));

    digit_init();
    digit_set_input();
    RS_CHECK_OK(rs_npu_model_run(&model, RS_TIMEOUT_DEFAULT));
    digit_check_output();
    return 0;
}
