/* SPDX-License-Identifier: MIT */
/* Print the output of `rsnpu run`: each prediction, then the run's metrics. */
#ifndef HOST_TOOLS_CLI_RUN_SUMMARY_H
#define HOST_TOOLS_CLI_RUN_SUMMARY_H

#include "host-tools/cli/backends.h"
#include "host-tools/cli/run/predictions.h"
#include "host-tools/cli/run/progress.h"

typedef struct Summary {
    const Model *model;
    const Predictions *predictions;
    const BackendInfo *info;
    const char *memory;
    Progress *progress;
    FILE *stream;
    bool json;
    bool all; /* print every prediction, not only the first few */

    uint64_t result_count;
    FILE *spool; /* buffers the JSON, so that a failed run prints none */
} Summary;

[[nodiscard]]
bool summary_begin(Summary *summary, GError **error);
void summary_add_result(Summary *summary, uint64_t index,
                        const uint8_t *result);
/* Fail if any added result could not be written. */
[[nodiscard]]
bool summary_flush(Summary *summary, GError **error);
[[nodiscard]]
bool summary_end(Summary *summary, GError **error);
void summary_clear(Summary *summary);

/* Print the "Samples" lines, or add the equivalent JSON members. */
void summary_print_samples(const Samples *samples, FILE *stream);
void summary_put_samples_json(const Samples *samples, JsonBuilder *json);

#endif
