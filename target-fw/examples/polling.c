/* SPDX-License-Identifier: MIT */
/* Run one inference, polling for its completion. */
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

#include "digit.h"

int main(void)
{
    rs_npu_counters_t counters;

    digit_init();
    digit_set_input();
    RS_CHECK_OK(rs_npu_model_run(&model, RS_TIMEOUT_DEFAULT));
    digit_check_output();

    RS_CHECK_OK(rs_npu_snapshot_counters(RS_TIMEOUT_DEFAULT, &counters));
    rs_printf("%llu NPU cycles\n", counters.active_cycles);
    return 0;
}
