/* SPDX-License-Identifier: MIT */
/* Recover from a timeout: abort the job to reclaim its memory, and rerun. */
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

#include "digit.h"

enum {
    SHORT_TIMEOUT_POLLS = 3,
};

int main(void)
{
    digit_init();
    digit_set_input();
    if (rs_npu_model_run(&model, SHORT_TIMEOUT_POLLS) == RS_ETIMEOUT) {
        /*
         * The job is still running and owns the arena. On the reference RTL an
         * abort can also hang; then only a fabric flush, rs_hp_stop(), ends it.
         */
        rs_printf("timed out; aborting\n");
        RS_CHECK_OK(rs_npu_model_abort(&model, RS_TIMEOUT_DEFAULT));

        digit_set_input();
        RS_CHECK_OK(rs_npu_model_run(&model, RS_TIMEOUT_DEFAULT));
    } else {
        rs_printf("the job ended within %d polls; try -icount shift=5\n",
                  SHORT_TIMEOUT_POLLS);
    }
    digit_check_output();
    return 0;
}
