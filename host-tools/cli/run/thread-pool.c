/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/run/thread-pool.h"

#include <stdint.h>

typedef struct ThreadPool {
    const WorkerClass *class;
    void *shared;

    GMutex fetch_mutex;
    bool exhausted;
    uint64_t next_fetch_sequence; /* assigned to the next fetched item */

    GMutex commit_mutex;
    GCond commit_cond;
    uint64_t next_commit_sequence; /* the item to commit next */
    GError *error;
} ThreadPool;

/*
 * Fetch a work item and set *sequence_number. Return false if there is neither
 * an item nor an error to commit.
 */
[[nodiscard]]
static bool fetch_work_item(ThreadPool *pool, void *worker,
                            uint64_t *sequence_number, GError **error)
{
    [[maybe_unused]]
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&pool->fetch_mutex);

    if (pool->exhausted) {
        return false;
    }
    pool->exhausted = !pool->class->fetch(worker, error);
    *sequence_number = pool->next_fetch_sequence++;
    return !pool->exhausted || *error;
}

/* Move *error to `pool` if it is the first. The caller holds `commit_mutex`. */
static void publish_error(ThreadPool *pool, GError **error)
{
    if (!pool->error) {
        pool->error = g_steal_pointer(error);
    }
    g_clear_error(error);
    g_cond_broadcast(&pool->commit_cond);
}

[[nodiscard]]
static bool commit_in_order(ThreadPool *pool, void *worker,
                            uint64_t sequence_number, GError **error)
{
    [[maybe_unused]]
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&pool->commit_mutex);

    while (pool->next_commit_sequence != sequence_number && !pool->error) {
        g_cond_wait(&pool->commit_cond, &pool->commit_mutex);
    }
    if (!pool->error && !*error) {
        pool->class->commit(worker, error);
    }
    pool->next_commit_sequence++;
    publish_error(pool, error);
    return !pool->error;
}

[[nodiscard]]
static bool process_work_items(ThreadPool *pool, void *worker, GError **error)
{
    uint64_t sequence_number;

    while (fetch_work_item(pool, worker, &sequence_number, error)) {
        if (!*error) {
            pool->class->process(worker, error);
        }
        if (!commit_in_order(pool, worker, sequence_number, error)) {
            return false;
        }
    }
    return true;
}

static gpointer run_worker(gpointer opaque)
{
    ThreadPool *pool = opaque;
    g_autofree void *worker = g_malloc0(pool->class->instance_size);
    GError *error = nullptr;

    if (pool->class->start(worker, pool->shared, &error) &&
        process_work_items(pool, worker, &error)) {
        pool->class->finish(worker, &error);
    }
    g_mutex_lock(&pool->commit_mutex);
    publish_error(pool, &error);
    g_mutex_unlock(&pool->commit_mutex);
    pool->class->clear(worker);
    return nullptr;
}

bool thread_pool_run(const WorkerClass *class, void *shared,
                     unsigned worker_count, GError **error)
{
    ThreadPool pool = { .class = class, .shared = shared };
    g_autoptr(GPtrArray) threads = g_ptr_array_new();

    for (unsigned i = 1; i < worker_count; i++) {
        GThread *thread = g_thread_try_new("job", run_worker, &pool, nullptr);

        /* Ignore a failure: fewer workers give the same results. */
        if (thread) {
            g_ptr_array_add(threads, thread);
        }
    }
    run_worker(&pool);
    for (unsigned i = 0; i < threads->len; i++) {
        g_thread_join(threads->pdata[i]);
    }
    g_cond_clear(&pool.commit_cond);
    g_mutex_clear(&pool.fetch_mutex);
    g_mutex_clear(&pool.commit_mutex);
    if (pool.error) {
        g_propagate_error(error, pool.error);
    }
    return !pool.error;
}
