/* SPDX-License-Identifier: MIT */
/*
 * Run samples in batches, with one back end per thread, and preserve their
 * order.
 */
#ifndef HOST_TOOLS_CLI_RUN_BATCHES_H
#define HOST_TOOLS_CLI_RUN_BATCHES_H

#include "host-tools/cli/backends.h"
#include "host-tools/cli/run/progress.h"
#include "host-tools/io/samples.h"

typedef struct Batch {
    Backend *backend; /* the back end that ran the batch; now idle */
    uint64_t first;
    size_t count;
    const uint8_t *samples, *results;
} Batch;

/* Called for one batch at a time, in order, on any thread. */
typedef bool BatchFn(void *opaque, const Batch *batch, GError **error);

typedef struct BatchConfig {
    BackendKind kind;
    const Model *model;
    const BackendOptions *options;
    Samples *samples;
    unsigned job_count;
    Progress *progress;
    BackendInfo *info; /* set by batches_run() */
    BatchFn *consume;
    void *opaque;
} BatchConfig;

[[nodiscard]]
bool batches_run(BatchConfig *config, GError **error);

#endif
