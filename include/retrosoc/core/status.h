/* SPDX-License-Identifier: MIT */
/* Status codes and timeouts, with the same values as in retroSoC's SDK. */
#ifndef RETROSOC_CORE_STATUS_H
#define RETROSOC_CORE_STATUS_H

#include <stdint.h>

typedef enum rs_status {
    RS_OK = 0,
    RS_EINVAL = -1, /* an invalid argument, or the wrong state for this call */
    RS_ENOMEM = -2,
    RS_ENOSPC = -3, /* the caller's buffer is too small */
    RS_ETIMEOUT = -4,
    RS_EIO = -5,     /* a hardware fault, or a cancelled job */
    RS_ENOTSUP = -6, /* the hardware lacks a capability */
    RS_EFORMAT = -7, /* a malformed plan or descriptor */
} rs_status_t;

static inline const char *rs_status_name(rs_status_t status)
{
    static const char *const names[] = {
        "RS_OK",       "RS_EINVAL", "RS_ENOMEM",  "RS_ENOSPC",
        "RS_ETIMEOUT", "RS_EIO",    "RS_ENOTSUP", "RS_EFORMAT",
    };

    return status <= RS_OK && status >= RS_EFORMAT ? names[-status] : "unknown";
}

/* A number of polls, not a time. Zero polls once. */
typedef uint32_t rs_timeout_t;
#define RS_TIMEOUT_DEFAULT 1000000u

#endif
