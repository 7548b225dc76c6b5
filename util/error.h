/* SPDX-License-Identifier: MIT */
/* The GError domain and helpers of the compiler and the host tools. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include <errno.h>
#include <glib.h>

#define RSNPU_ERROR g_quark_from_static_string("rsnpu-error")

/* Each code is rsnpu's exit status. Errors of other domains exit with 2. */
typedef enum RsnpuErrorCode {
    /* A mismatch, an NPU fault or a firmware failure. */
    RSNPU_ERROR_FAILED = 1,
    /* Invalid usage, a malformed file or an unsupported model. */
    RSNPU_ERROR_INVALID_INPUT = 2,
} RsnpuErrorCode;

/*
 * Set *error from a printf format and evaluate to false, for use in a return
 * statement. The value may be discarded. These are macros because static
 * analysers do not follow calls to variadic functions.
 */
#define fail_with_code(error, code, ...)                    \
    ({                                                      \
        g_set_error(error, RSNPU_ERROR, code, __VA_ARGS__); \
        false;                                              \
    })
#define fail_invalid_input(error, ...) \
    fail_with_code(error, RSNPU_ERROR_INVALID_INPUT, __VA_ARGS__)
#define fail_execution(error, ...) \
    fail_with_code(error, RSNPU_ERROR_FAILED, __VA_ARGS__)

/* Set *error from errno and return false. The caller adds the file name. */
static inline bool fail_with_errno(GError **error)
{
    return fail_invalid_input(error, "%s", g_strerror(errno));
}

#endif
