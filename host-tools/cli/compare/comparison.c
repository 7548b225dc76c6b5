/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/compare/comparison.h"

#include <inttypes.h>

#include "host-tools/cli/run/thread-pool.h"
#include "util/error.h"

typedef struct Worker {
    Comparison *comparison;
    Backend *backends[COMPARED_COUNT];
    LayerOutputs *input; /* the sample; also its tensors, if saved */
    LayerOutputs *outputs[COMPARED_COUNT];
} Worker;

[[nodiscard]]
static bool start_worker(void *opaque, void *shared, GError **error)
{
    Worker *worker = opaque;
    Comparison *comparison = shared;

    worker->comparison = comparison;
    for (int i = 0; i < COMPARED_COUNT; i++) {
        if (comparison->kinds[i]) {
            worker->backends[i] =
                backend_open(comparison->kinds[i], comparison->model,
                             &comparison->options, error);
            if (!worker->backends[i]) {
                return false;
            }
        }
    }
    return true;
}

[[nodiscard]]
static LayerOutputs *read_sample(Samples *samples, GError **error)
{
    size_t bytes = graph_get_sample_bytes(samples->graph);
    g_autofree uint8_t *sample = g_malloc(bytes);
    LayerOutputs *layers;

    if (samples_read(samples, sample, 1, error) != 1) {
        return nullptr;
    }
    layers = layer_outputs_new(samples->graph, samples->next - 1);
    layers->sample = g_bytes_new_take(g_steal_pointer(&sample), bytes);
    return layers;
}

[[nodiscard]]
static bool fetch_sample(void *opaque, GError **error)
{
    Worker *worker = opaque;
    const Comparison *comparison = worker->comparison;

    layer_outputs_free(worker->input);
    worker->input = comparison->saved
                        ? saved_tensors_read_sample(comparison->saved)
                        : read_sample(comparison->samples, error);
    return worker->input;
}

[[nodiscard]]
static bool process_sample(void *opaque, GError **error)
{
    Worker *worker = opaque;
    const LayerOutputs *input = worker->input;

    for (int i = 0; i < COMPARED_COUNT; i++) {
        if (!worker->backends[i]) {
            continue;
        }
        layer_outputs_free(worker->outputs[i]);
        worker->outputs[i] = layer_outputs_compute(
            worker->backends[i], input->graph, input->index,
            g_bytes_get_data(input->sample, nullptr), nullptr, error);
        if (!worker->outputs[i]) {
            g_prefix_error(error, "sample %" PRIu64 ": ", input->index);
            return false;
        }
    }
    return true;
}

[[nodiscard]]
static bool compare_sample(void *opaque, GError **)
{
    Worker *worker = opaque;
    Comparison *comparison = worker->comparison;
    const LayerOutputs *compared[COMPARED_COUNT];

    for (int i = 0; i < COMPARED_COUNT; i++) {
        compared[i] = worker->outputs[i] ? worker->outputs[i] : worker->input;
        if (worker->backends[i] && !comparison->report.sample_count) {
            backend_info_capture(&comparison->info[i], comparison->kinds[i],
                                 worker->backends[i], comparison->model->graph);
        }
    }
    mismatch_report_add_sample(&comparison->report, compared[COMPARED_ACTUAL],
                               compared[COMPARED_EXPECTED]);
    progress_update(&comparison->progress, comparison->report.sample_count);
    return true;
}

[[nodiscard]]
static bool finish_worker(void *opaque, GError **error)
{
    Worker *worker = opaque;

    for (int i = 0; i < COMPARED_COUNT; i++) {
        if (worker->backends[i] &&
            !backend_finish(worker->backends[i], error)) {
            return false;
        }
    }
    return true;
}

static void clear_worker(void *opaque)
{
    Worker *worker = opaque;

    for (int i = 0; i < COMPARED_COUNT; i++) {
        g_clear_pointer(&worker->backends[i], backend_free);
        layer_outputs_free(worker->outputs[i]);
    }
    layer_outputs_free(worker->input);
}

bool comparison_run(Comparison *comparison, GError **error)
{
    static const WorkerClass class = {
        .instance_size = sizeof(Worker),
        .start = start_worker,
        .fetch = fetch_sample,
        .process = process_sample,
        .commit = compare_sample,
        .finish = finish_worker,
        .clear = clear_worker,
    };
    int64_t count =
        comparison->saved
            ? (int64_t)saved_tensors_get_sample_count(comparison->saved)
            : comparison->samples->count;
    bool ok;

    if (!count) {
        return fail_invalid_input(error, "no samples to compare");
    }
    mismatch_report_init(&comparison->report, comparison->model->graph);
    progress_start(&comparison->progress, count);
    ok = thread_pool_run(&class, comparison,
                         MIN(comparison->job_count, (uint64_t)count), error);
    progress_erase(&comparison->progress);
    return ok;
}

void comparison_clear(Comparison *comparison)
{
    mismatch_report_clear(&comparison->report);
    for (int i = 0; i < COMPARED_COUNT; i++) {
        backend_info_clear(&comparison->info[i]);
    }
    saved_tensors_reader_free(comparison->saved);
    samples_free(comparison->samples);
    model_free(comparison->model);
}
