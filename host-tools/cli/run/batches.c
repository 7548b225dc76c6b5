/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/run/batches.h"

#include "host-tools/cli/run/thread-pool.h"

/* Use several batches per job, to balance the load. */
constexpr int BATCHES_PER_JOB = 4;
/* The batch size limit when progress is shown; it updates once per batch. */
constexpr int MAX_INTERACTIVE_BATCH_SAMPLES = 32;

typedef struct Worker {
    const BatchConfig *config;
    size_t capacity;
    uint8_t *samples, *results;
    Batch batch;
} Worker;

static size_t choose_batch_size(const BatchConfig *config)
{
    const Graph *graph = config->model->graph;
    size_t bytes =
        MAX(graph_get_sample_bytes(graph), graph_get_result_bytes(graph));
    size_t count = BACKEND_BATCH_BYTES / bytes;
    int64_t total = config->samples->count;

    if (config->progress->enabled) {
        count = MIN(count, MAX_INTERACTIVE_BATCH_SAMPLES);
    }
    if (total >= 0) {
        count = MIN(count,
                    config->job_count == 1
                        ? (size_t)total
                        : (size_t)total / config->job_count / BATCHES_PER_JOB);
    }
    return MAX(count, 1);
}

static void copy_backend_info(const Worker *worker)
{
    const BatchConfig *config = worker->config;

    backend_info_capture(config->info, config->kind, worker->batch.backend,
                         config->model->graph);
}

[[nodiscard]]
static bool start_worker(void *opaque, void *shared, GError **error)
{
    Worker *worker = opaque;
    const BatchConfig *config = shared;
    const Graph *graph = config->model->graph;

    worker->config = config;
    worker->capacity = choose_batch_size(config);
    worker->samples =
        g_malloc_n(worker->capacity, graph_get_sample_bytes(graph));
    worker->results =
        g_malloc_n(worker->capacity, graph_get_result_bytes(graph));
    worker->batch = (Batch){
        .backend =
            backend_open(config->kind, config->model, config->options, error),
        .samples = worker->samples,
        .results = worker->results,
    };
    return worker->batch.backend;
}

[[nodiscard]]
static bool fetch_batch(void *opaque, GError **error)
{
    Worker *worker = opaque;
    Samples *samples = worker->config->samples;
    ssize_t count;

    worker->batch.first = samples->next;
    count = samples_read(samples, worker->samples, worker->capacity, error);
    worker->batch.count = MAX(count, 0);
    return count > 0;
}

[[nodiscard]]
static bool process_batch(void *opaque, GError **error)
{
    Worker *worker = opaque;
    const Batch *batch = &worker->batch;

    return batch->backend->run(batch->backend, batch->samples, batch->count,
                               worker->results, error);
}

[[nodiscard]]
static bool commit_batch(void *opaque, GError **error)
{
    const Worker *worker = opaque;
    const BatchConfig *config = worker->config;
    uint64_t previous_count = worker->batch.first - config->samples->first;

    if (!config->consume(config->opaque, &worker->batch, error)) {
        return false;
    }
    if (!previous_count) {
        copy_backend_info(worker);
    }
    progress_update(config->progress, previous_count + worker->batch.count);
    return true;
}

[[nodiscard]]
static bool finish_worker(void *opaque, GError **error)
{
    const Worker *worker = opaque;

    /* An empty shard has one worker, and no batch. */
    if (!worker->config->samples->count) {
        copy_backend_info(worker);
        worker->config->info->has_counters = false;
    }
    return backend_finish(worker->batch.backend, error);
}

static void clear_worker(void *opaque)
{
    Worker *worker = opaque;

    g_clear_pointer(&worker->batch.backend, backend_free);
    g_free(worker->samples);
    g_free(worker->results);
}

bool batches_run(BatchConfig *config, GError **error)
{
    static const WorkerClass class = {
        .instance_size = sizeof(Worker),
        .start = start_worker,
        .fetch = fetch_batch,
        .process = process_batch,
        .commit = commit_batch,
        .finish = finish_worker,
        .clear = clear_worker,
    };
    bool ok;

    progress_start(config->progress, config->samples->count);
    ok = thread_pool_run(
        &class, config,
        MIN(config->job_count, (uint64_t)config->samples->count), error);
    progress_erase(config->progress);
    return ok;
}
