/* SPDX-License-Identifier: MIT */
/* cmocka, test data paths and error checks, for every unit test. */
#ifndef TESTS_SUPPORT_UNIT_H
#define TESTS_SUPPORT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Return the path of `relative_path` under tests/data. */
char *get_test_data_path(const char *relative_path);

/*
 * Return the path of `relative_path` under $RSNPU_TEST_DATA/third-party.
 * Without that variable the test is skipped; with it, a missing file fails the
 * test. Both exit by longjmp, so call this before allocating anything.
 */
char *get_third_party_path(const char *relative_path);

/* Return the contents of `path`. The test fails if it cannot be read. */
GBytes *read_test_file(const char *path);

#define assert_no_error(error)                \
    do {                                      \
        if (error) {                          \
            fail_msg("%s", (error)->message); \
        }                                     \
    } while (0)

void assert_contains(const char *text, const char *substring);

#endif
