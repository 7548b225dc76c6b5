/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/run/run-files.h"

#include <sys/stat.h>

#include "host-tools/io/tensor-values.h"
#include "util/error.h"
#include "util/reader.h"
#include "util/terminal.h"

static const char *const option_names[RUN_FILE_COUNT] = {
    [RUN_FILE_RESULTS] = "--output",
    [RUN_FILE_TENSORS] = "--save-tensors",
    [RUN_FILE_REPORT] = "--report",
    [RUN_FILE_TRACE] = "--trace",
};

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;

    return stat(a, &first) == 0 && stat(b, &second) == 0 &&
           S_ISREG(first.st_mode) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool run_files_check_input(const RunFiles *files, const char *path,
                           GError **error)
{
    for (int i = 0; path && i < RUN_FILE_COUNT; i++) {
        if (files->paths[i] &&
            is_same_file(files->paths[i],
                         g_str_equal(path, "-") ? "/dev/stdin" : path)) {
            return fail_invalid_input(
                error, "%s would replace %s, which this run reads",
                option_names[i], reader_get_display_name(path));
        }
    }
    return true;
}

static bool is_same_destination(const RunFiles *files, int a, int b)
{
    g_autofree char *first = g_canonicalize_filename(files->paths[a], nullptr);
    g_autofree char *second = g_canonicalize_filename(files->paths[b], nullptr);

    return (g_str_equal(first, second) && !g_str_equal(first, "/dev/null")) ||
           is_same_file(first, second) ||
           (output_is_stdout(files->outputs[a]) &&
            output_is_stdout(files->outputs[b]));
}

[[nodiscard]]
static bool open_output(RunFiles *files, int file, GError **error)
{
    files->outputs[file] = output_open(files->paths[file], error);
    if (!files->outputs[file]) {
        return false;
    }
    if (file == RUN_FILE_TRACE && output_is_stdout(files->outputs[file])) {
        return fail_invalid_input(error,
                                  "--trace needs a file, not standard output");
    }
    for (int other = 0; other < file; other++) {
        if (files->paths[other] && is_same_destination(files, file, other)) {
            return fail_invalid_input(error, "%s and %s name the same file",
                                      option_names[other], option_names[file]);
        }
    }
    return true;
}

[[nodiscard]]
static bool write_npy_header(RunFiles *files, uint64_t count, bool overwrite,
                             GError **error)
{
    g_autoptr(GBytes) header =
        tensor_build_npy_header(files->npy_tensor, count);

    return (overwrite ? output_overwrite_header : output_write)(
        files->outputs[RUN_FILE_RESULTS], g_bytes_get_data(header, nullptr),
        g_bytes_get_size(header), error);
}

[[nodiscard]]
static bool start_npy(RunFiles *files, GError **error)
{
    const Graph *graph = files->samples->graph;

    if (graph->output_count != 1) {
        return fail_invalid_input(
            error,
            "a .npy file contains one array, but the model has %d "
            "outputs; write a raw file, or use --json",
            graph->output_count);
    }
    files->npy_tensor = &graph->tensors[graph->outputs[0]];
    return write_npy_header(files, MAX(files->samples->count, 0), false, error);
}

bool run_files_open(RunFiles *files, const Samples *samples, GError **error)
{
    const char *results = files->paths[RUN_FILE_RESULTS];

    files->samples = samples;
    for (int i = 0; i < RUN_FILE_COUNT; i++) {
        if (files->paths[i] && !open_output(files, i, error)) {
            return false;
        }
    }
    if (files->outputs[RUN_FILE_TENSORS]) {
        files->tensors_writer = saved_tensors_writer_new(
            files->outputs[RUN_FILE_TENSORS], samples->graph);
    }
    if (results && text_has_suffix(results, ".csv .json .npz .tsv")) {
        text_print_warning(
            "%s will contain raw bytes, despite its extension; see also "
            "--json, or "
            "name a .npy file",
            results);
    }
    return !results || !text_has_suffix(results, ".npy") ||
           start_npy(files, error);
}

bool run_files_has_stdout(const RunFiles *files)
{
    for (int i = 0; i < RUN_FILE_COUNT; i++) {
        if (files->outputs[i] && output_is_stdout(files->outputs[i])) {
            return true;
        }
    }
    return false;
}

bool run_files_write_batch(RunFiles *files, const Batch *batch, GError **error)
{
    const Graph *graph = files->samples->graph;
    size_t result_bytes = graph_get_result_bytes(graph);

    for (size_t i = 0; files->tensors_writer && i < batch->count; i++) {
        g_autoptr(LayerOutputs) layers = layer_outputs_compute(
            batch->backend, graph, batch->first + i,
            batch->samples + i * graph_get_sample_bytes(graph),
            batch->results + i * result_bytes, error);

        if (!layers ||
            !saved_tensors_write_sample(files->tensors_writer, layers, error)) {
            return false;
        }
    }
    return !files->outputs[RUN_FILE_RESULTS] ||
           output_write(files->outputs[RUN_FILE_RESULTS], batch->results,
                        batch->count * result_bytes, error);
}

bool run_files_finish(RunFiles *files, const BackendInfo *info, GError **error)
{
    return (!files->npy_tensor || files->samples->count >= 0 ||
            write_npy_header(files, files->samples->next, true, error)) &&
           (!files->tensors_writer ||
            saved_tensors_write_trailer(files->tensors_writer, info, error));
}

bool run_files_commit(RunFiles *files, GError **error)
{
    for (int i = 0; i < RUN_FILE_COUNT; i++) {
        if (files->outputs[i] && !output_commit(files->outputs[i], error)) {
            return false;
        }
    }
    return true;
}

void run_files_handle_failure(RunFiles *files, GError **error)
{
    Output *trace = files->outputs[RUN_FILE_TRACE];
    g_autofree char *path_prefix = nullptr;
    g_autofree char *reason = nullptr;
    const char *match;

    if (!trace || !g_error_matches(*error, RSNPU_ERROR, RSNPU_ERROR_FAILED)) {
        return;
    }
    /*
     * QEMU exits with the same status for a trace write error and a guest
     * failure, so search the message for the trace's path.
     */
    path_prefix = g_strdup_printf("'%s': ", output_get_working_path(trace));
    match = strstr((*error)->message, path_prefix);
    if (!match) {
        /* *error already describes the run's failure, which takes priority. */
        (void)output_commit(trace, nullptr);
        return;
    }
    match += strlen(path_prefix);
    reason = g_strndup(match, strcspn(match, "\n"));
    g_clear_error(error);
    fail_invalid_input(error, "cannot write %s: %s",
                       files->paths[RUN_FILE_TRACE], reason);
}

void run_files_clear(RunFiles *files)
{
    saved_tensors_writer_free(files->tensors_writer);
    for (int i = 0; i < RUN_FILE_COUNT; i++) {
        output_free(files->outputs[i]);
        g_free(files->paths[i]);
    }
}
