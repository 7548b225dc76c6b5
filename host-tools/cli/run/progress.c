/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/run/progress.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define ERASE_TO_END "\033[K"

constexpr int FIRST_UPDATE_US = 500000;
constexpr int UPDATE_US = 100000;

void progress_start(Progress *progress, int64_t total)
{
    int64_t now = g_get_monotonic_time();

    *progress = (Progress){
        .enabled =
            isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0,
        .total = total,
        .start_time = now,
        .next_update_time = now + FIRST_UPDATE_US,
    };
}

void progress_update(Progress *progress, uint64_t completed_count)
{
    int64_t now = g_get_monotonic_time();
    double seconds = (double)(now - progress->start_time) / G_USEC_PER_SEC;

    if (!progress->enabled || !completed_count ||
        now < progress->next_update_time) {
        return;
    }
    if (progress->total < 0) {
        fprintf(stderr, "%" PRIu64 " samples" ERASE_TO_END "\r",
                completed_count);
    } else {
        fprintf(stderr,
                "%" PRIu64 " of %" PRId64 " samples (%" PRIu64 "%%), "
                "%.0f s left" ERASE_TO_END "\r",
                completed_count, progress->total,
                100 * completed_count / progress->total,
                seconds / completed_count *
                    (progress->total - completed_count));
    }
    progress->visible = true;
    progress->next_update_time = now + UPDATE_US;
}

void progress_erase(Progress *progress)
{
    if (progress->visible) {
        fputs(ERASE_TO_END, stderr);
        progress->visible = false;
    }
}
