/* SPDX-License-Identifier: MIT */
/*
 * LP transfers ownership of the NPU to HP and back. HP needs no special code:
 * its image can be any of the other examples.
 */
#include <retrosoc/hal/hp_mailbox.h>
#include <retrosoc/hal/resource.h>
#include <retrosoc/hal/sysctrl.h>
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

#include "digit.h"

int main(void)
{
    rs_message_t message;

    RS_CHECK_OK(rs_npu_set_owner(RS_HART_HP, RS_TIMEOUT_DEFAULT));
    RS_CHECK_OK(rs_hp_start());
    message = rs_mailbox_wait();
    RS_CHECK_EQUAL(message.command, RS_MAILBOX_EXIT);
    rs_printf("LP: HP ended with code %lu\n", message.argument);

    /* Stop HP first: stopping it later would cancel LP's job. */
    RS_CHECK_OK(rs_hp_stop(RS_TIMEOUT_DEFAULT));
    RS_CHECK_OK(rs_npu_set_owner(RS_HART_LP, RS_TIMEOUT_DEFAULT));

    digit_init();
    digit_set_input();
    RS_CHECK_OK(rs_npu_model_run(&model, RS_TIMEOUT_DEFAULT));
    digit_check_output();
    return (int)message.argument;
}
