/* SPDX-License-Identifier: MIT */
/* Run samples layer by layer on the two back ends of a comparison. */
#ifndef HOST_TOOLS_CLI_COMPARE_COMPARISON_H
#define HOST_TOOLS_CLI_COMPARE_COMPARISON_H

#include "host-tools/cli/compare/mismatch.h"
#include "host-tools/cli/compare/saved-tensors.h"
#include "host-tools/cli/run/progress.h"
#include "host-tools/io/samples.h"

typedef struct Comparison {
    /* BACKEND_NONE for the one that is read from `saved`. */
    BackendKind kinds[COMPARED_COUNT];
    BackendOptions options;
    unsigned job_count;
    Model *model;
    Samples *samples;
    SavedTensorsReader *saved; /* replaces `samples` and one back end */

    Progress progress;
    BackendInfo info[COMPARED_COUNT];
    MismatchReport report;
} Comparison;

/* Fill `comparison->report`, and `info` for each back end that runs. */
[[nodiscard]]
bool comparison_run(Comparison *comparison, GError **error);
void comparison_clear(Comparison *comparison);

#endif
