/* SPDX-License-Identifier: MIT */
/* A progress line on standard error, shown only on a terminal. */
#ifndef HOST_TOOLS_CLI_RUN_PROGRESS_H
#define HOST_TOOLS_CLI_RUN_PROGRESS_H

#include <stdint.h>

typedef struct Progress {
    bool enabled, visible;
    int64_t total;
    int64_t start_time, next_update_time; /* monotonic microseconds */
} Progress;

/* `total` is -1 if unknown. Nothing is printed in the first 0.5 s. */
void progress_start(Progress *progress, int64_t total);
void progress_update(Progress *progress, uint64_t completed_count);
/* Erase the line. Call before printing other output, and at the end. */
void progress_erase(Progress *progress);

#endif
