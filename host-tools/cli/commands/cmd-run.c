/* SPDX-License-Identifier: MIT */
/* rsnpu run: run a model on samples, and print or save the results. */
#include "compiler/package/files.h"
#include "host-tools/cli/commands/commands.h"
#include "host-tools/cli/options.h"
#include "host-tools/cli/profile/profile.h"
#include "host-tools/cli/run/run-files.h"
#include "host-tools/cli/run/summary.h"
#include "util/error.h"

typedef struct RunCommand {
    char **operands;
    CompileOptions compile;
    SampleOptions sample_options;
    BackendFlags flags;
    char *labels, *classes;
    gboolean json, all;

    BatchConfig config;
    BackendOptions options;
    Model *model;
    Predictions *predictions;
    RunFiles files;
    Summary summary;
    Progress progress;
    BackendInfo info;
} RunCommand;

static void run_command_clear(RunCommand *command)
{
    backend_info_clear(&command->info);
    summary_clear(&command->summary);
    run_files_clear(&command->files);
    predictions_free(command->predictions);
    samples_free(command->config.samples);
    model_free(command->model);
    backend_flags_clear(&command->flags);
    sample_options_clear(&command->sample_options);
    g_free(command->labels);
    g_free(command->classes);
    g_strfreev(command->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunCommand, run_command_clear)

[[nodiscard]]
static bool parse_arguments(RunCommand *command, int argc, char **argv,
                            GError **error)
{
    char **paths = command->files.paths;
    const GOptionEntry results[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &paths[RUN_FILE_RESULTS],
          "Save the results: raw, .npy by its name, or -", "FILE" },
        { "labels", 0, 0, G_OPTION_ARG_FILENAME, &command->labels,
          "The expected classes, to print the accuracy", "FILE" },
        { "classes", 0, 0, G_OPTION_ARG_FILENAME, &command->classes,
          "The class names, one per line, or as no,yes", "FILE" },
        { "all", 0, 0, G_OPTION_ARG_NONE, &command->all,
          "Print every prediction, not only the first ten", nullptr },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json,
          "Print the predictions and metrics as JSON", nullptr },
        { "report", 0, 0, G_OPTION_ARG_FILENAME, &paths[RUN_FILE_REPORT],
          "Write a profile as one HTML page", "FILE" },
        { "trace", 0, 0, G_OPTION_ARG_FILENAME, &paths[RUN_FILE_TRACE],
          "qemu: write a timeline that Perfetto opens", "FILE" },
        { "save-tensors", 0, 0, G_OPTION_ARG_FILENAME, &paths[RUN_FILE_TENSORS],
          "Save every layer, for 'rsnpu check --tensors'", "FILE" },
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *samples =
        sample_options_build_entries(&command->sample_options);
    g_autofree GOptionEntry *backend =
        backend_flags_build_entries(&command->flags);
    const Usage usage = {
        .operands = "MODEL.tflite|DIR --input FILE...",
        .summary = "Run a model or a compiled package on samples. Prints the "
                   "predictions, the\nNPU's cycles and the latency at 72 MHz.",
        .details = "Examples:\n"
                   "  rsnpu run kws.tflite -i features.npy --labels y.txt\n"
                   "  rsnpu run vww.tflite -i photos/ --classes empty,person\n"
                   "  rsnpu run model.tflite --random 1 --report profile.html",
        .min_operands = 1,
        .max_operands = G_MAXINT,
        .tables = { samples, results, backend },
        .group = compile_option_group_new(&command->compile),
    };

    command->operands = options_parse(&usage, argc, argv, error);
    return command->operands &&
           sample_options_add_paths(&command->sample_options,
                                    command->operands + 1, error);
}

[[nodiscard]]
static bool select_backend(RunCommand *command, GError **error)
{
    BatchConfig *config = &command->config;
    bool has_trace = command->files.paths[RUN_FILE_TRACE];

    config->kind = BACKEND_QEMU;
    if (!backend_kind_parse("--backend", command->flags.backend, &config->kind,
                            error) ||
        !backend_flags_get_job_count(&command->flags, &config->job_count,
                                     error) ||
        !backend_flags_resolve(&command->flags, config->kind, &command->options,
                               error)) {
        return false;
    }
    if (has_trace && config->kind != BACKEND_QEMU) {
        return fail_invalid_input(error, "--trace needs the qemu back end");
    }
    if (has_trace && config->job_count != 1) {
        return fail_invalid_input(
            error, "--trace records one machine, so it needs --jobs 1, not %u",
            config->job_count);
    }
    if (command->files.paths[RUN_FILE_REPORT] &&
        !(config->kind & BACKEND_NPU)) {
        return fail_invalid_input(error,
                                  "--report needs the qemu or engine back end");
    }
    return true;
}

[[nodiscard]]
static bool check_inputs_not_overwritten(const RunCommand *command,
                                         GError **error)
{
    const char *model = command->operands[0];
    g_autoptr(GPtrArray) paths = samples_list_files(command->config.samples);
    g_auto(GStrv) package_files = package_list_files(model);

    for (char **name = package_files; name && *name; name++) {
        g_ptr_array_add(paths, g_build_filename(model, *name, nullptr));
    }
    for (unsigned i = 0; i < paths->len; i++) {
        if (!run_files_check_input(&command->files, paths->pdata[i], error)) {
            return false;
        }
    }
    return run_files_check_input(&command->files, model, error) &&
           run_files_check_input(&command->files, command->labels, error) &&
           run_files_check_input(&command->files, command->classes, error);
}

[[nodiscard]]
static bool open_inputs(RunCommand *command, GError **error)
{
    command->model = model_open(command->operands[0], &command->compile,
                                command->config.kind & BACKEND_NPU, error);
    if (command->model) {
        command->config.samples = samples_open(command->model->graph,
                                               &command->sample_options, error);
    }
    if (command->config.samples) {
        command->predictions = predictions_new(
            command->config.samples, command->classes, command->labels, error);
    }
    return command->predictions;
}

[[nodiscard]]
static bool open_outputs(RunCommand *command, GError **error)
{
    if (!run_files_open(&command->files, command->config.samples, error)) {
        return false;
    }
    if (command->files.outputs[RUN_FILE_TRACE]) {
        command->options.trace_path =
            output_get_working_path(command->files.outputs[RUN_FILE_TRACE]);
    }
    command->summary = (Summary){
        .model = command->model,
        .predictions = command->predictions,
        .info = &command->info,
        .memory = command->options.memory,
        .progress = &command->progress,
        .stream = run_files_has_stdout(&command->files) ? stderr : stdout,
        .json = command->json,
        .all = command->all,
    };
    return summary_begin(&command->summary, error);
}

[[nodiscard]]
static bool consume_batch(void *opaque, const Batch *batch, GError **error)
{
    RunCommand *command = opaque;
    size_t result_bytes = graph_get_result_bytes(command->model->graph);

    for (size_t i = 0; i < batch->count; i++) {
        const uint8_t *result = batch->results + i * result_bytes;

        predictions_add_result(command->predictions, batch->first + i, result);
        summary_add_result(&command->summary, batch->first + i, result);
    }
    return summary_flush(&command->summary, error) &&
           run_files_write_batch(&command->files, batch, error);
}

[[nodiscard]]
static bool run_samples(RunCommand *command, GError **error)
{
    command->config.model = command->model;
    command->config.options = &command->options;
    command->config.progress = &command->progress;
    command->config.consume = consume_batch;
    command->config.opaque = command;
    command->config.info = &command->info;
    if (batches_run(&command->config, error)) {
        samples_print_warnings(command->config.samples);
        return predictions_finish(command->predictions, error);
    }
    run_files_handle_failure(&command->files, error);
    return false;
}

[[nodiscard]]
static bool write_report(const RunCommand *command, GError **error)
{
    Output *output = command->files.outputs[RUN_FILE_REPORT];
    g_autofree char *page = nullptr;

    if (!output) {
        return true;
    }
    page = profile_render_page(command->model, command->options.memory,
                               &command->info, error);
    return page && output_write(output, page, strlen(page), error);
}

bool command_run(int argc, char **argv, GError **error)
{
    g_auto(RunCommand) command = {};

    return parse_arguments(&command, argc, argv, error) &&
           select_backend(&command, error) && open_inputs(&command, error) &&
           check_inputs_not_overwritten(&command, error) &&
           open_outputs(&command, error) && run_samples(&command, error) &&
           write_report(&command, error) &&
           run_files_finish(&command.files, &command.info, error) &&
           summary_end(&command.summary, error) &&
           run_files_commit(&command.files, error);
}
