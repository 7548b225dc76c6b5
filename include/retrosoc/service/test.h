/* SPDX-License-Identifier: MIT */
/* Checks and exit codes. A run's exit code becomes QEMU's exit status. */
#ifndef RETROSOC_SERVICE_TEST_H
#define RETROSOC_SERVICE_TEST_H

#define RS_EXIT_FAILED 1
#define RS_EXIT_TRAP 2
#define RS_EXIT_START_UP 3 /* a failure before the console was ready */

#ifndef __ASSEMBLER__
#include "retrosoc/core/status.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

/*
 * Exit with `code`: 0 is success, and a value outside 0..255 becomes 1.
 * Returning from main() has the same effect.
 */
__attribute__((noreturn)) void rs_exit(int code);

/* If the check fails, print its location and values, and fail the run. */
#define RS_CHECK(condition) RS_CHECK_EQUAL(!!(condition), 1)
#define RS_CHECK_OK(call) rs_check_ok(call, #call, __FILE_NAME__, __LINE__)
#define RS_CHECK_EQUAL(actual, expected) \
    rs_check_equal(actual, expected, #actual, __FILE_NAME__, __LINE__)

void rs_check_ok(rs_status_t status, const char *text, const char *file,
                 int line);
void rs_check_equal(uint32_t actual, uint32_t expected, const char *text,
                    const char *file, int line);

RS_END_DECLS
#endif

#endif
