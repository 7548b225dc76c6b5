/* SPDX-License-Identifier: MIT */
/* Process work items on several threads, and commit them in fetch order. */
#ifndef HOST_TOOLS_CLI_RUN_THREAD_POOL_H
#define HOST_TOOLS_CLI_RUN_THREAD_POOL_H

#include <glib.h>

/*
 * The callbacks of a worker. All run on the worker's own thread, because a QEMU
 * child is killed when the thread that spawned it exits. Calls to fetch() are
 * serialised across workers, and so are calls to commit().
 */
typedef struct WorkerClass {
    size_t instance_size; /* the instance is zero-initialised */
    bool (*start)(void *worker, void *shared, GError **error);
    /* Return false without setting *error if no work item remains. */
    bool (*fetch)(void *worker, GError **error);
    bool (*process)(void *worker, GError **error);
    bool (*commit)(void *worker, GError **error);
    bool (*finish)(void *worker, GError **error);
    /* Always called, even if start() failed. */
    void (*clear)(void *worker);
} WorkerClass;

/*
 * Run `worker_count` workers, or one if that is 0. On failure, *error is the
 * error that a single worker would have hit first.
 */
[[nodiscard]]
bool thread_pool_run(const WorkerClass *class, void *shared,
                     unsigned worker_count, GError **error);

#endif
