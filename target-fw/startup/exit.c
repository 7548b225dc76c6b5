/* SPDX-License-Identifier: MIT */
/* rs_exit(), and the functions that the RS_CHECK macros call. */
#include "retrosoc/core/csr.h"
#include "retrosoc/hal/hp_mailbox.h"
#include "retrosoc/hal/sysctrl.h"
#include "retrosoc/hal/uart.h"
#include "retrosoc/lib/printf.h"
#include "retrosoc/service/test.h"

/* In start.S. */
__attribute__((noreturn)) void rs_write_test_status(uint32_t test_status);
__attribute__((noreturn)) void rs_halt(void);

void rs_exit(int code)
{
    uint32_t exit_code = (unsigned)code > UINT8_MAX ? RS_EXIT_FAILED : code;

    RS_CSR_CLEAR(mstatus, RS_MSTATUS_MIE);
    rs_console_drain();
    if (RS_HART == RS_HART_HP && rs_mailbox_peer_is_open()) {
        rs_mailbox_send(RS_MAILBOX_EXIT, exit_code);
        rs_halt();
    }
    rs_write_test_status(RS_SYSCTRL_TEST_VALID |
                         exit_code << RS_SYSCTRL_TEST_CODE_SHIFT |
                         (exit_code ? 0 : RS_SYSCTRL_TEST_PASS));
}

void rs_check_ok(rs_status_t status, const char *text, const char *file,
                 int line)
{
    if (status != RS_OK) {
        rs_printf("%s:%d: %s returned %s\n", file, line, text,
                  rs_status_name(status));
        rs_exit(RS_EXIT_FAILED);
    }
}

void rs_check_equal(uint32_t actual, uint32_t expected, const char *text,
                    const char *file, int line)
{
    if (actual != expected) {
        rs_printf("%s:%d: %s is %ld (0x%lx), expected %ld (0x%lx)\n", file,
                  line, text, (int32_t)actual, actual, (int32_t)expected,
                  expected);
        rs_exit(RS_EXIT_FAILED);
    }
}
