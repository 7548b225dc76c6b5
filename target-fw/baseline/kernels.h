/* SPDX-License-Identifier: MIT */
/* The NPU's eight operators in portable C, as a performance baseline. */
#ifndef TARGET_FW_BASELINE_KERNELS_H
#define TARGET_FW_BASELINE_KERNELS_H

#include <stdint.h>

typedef enum BaselineStyle {
    BASELINE_PLAIN,   /* one output at a time, as a reference kernel does */
    BASELINE_BLOCKED, /* eight channels at a time, with sums in registers */
    BASELINE_STYLE_COUNT,
} BaselineStyle;

/* Compute the relocated descriptor `words`, which must not fault on the NPU. */
void baseline_run_descriptor(const uint32_t *words, BaselineStyle style);

#endif
