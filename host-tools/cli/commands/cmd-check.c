/* SPDX-License-Identifier: MIT */
/* rsnpu check: compare two back ends, layer by layer. */
#include <inttypes.h>

#include "compiler/package/audit.h"
#include "host-tools/cli/commands/commands.h"
#include "host-tools/cli/compare/comparison.h"
#include "host-tools/cli/options.h"
#include "host-tools/cli/run/summary.h"
#include "util/error.h"
#include "util/terminal.h"

/* An off-by-one weight can need tens of samples to change an output. */
#define DEFAULT_SAMPLE_COUNT "32"

typedef struct CheckCommand {
    char **operands;
    CompileOptions compile;
    SampleOptions sample_options;
    BackendFlags flags;
    char *against, *tensors_path;
    gboolean json;

    Comparison comparison;
} CheckCommand;

static void check_command_clear(CheckCommand *command)
{
    comparison_clear(&command->comparison);
    backend_flags_clear(&command->flags);
    sample_options_clear(&command->sample_options);
    g_free(command->against);
    g_free(command->tensors_path);
    g_strfreev(command->operands);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CheckCommand, check_command_clear)

[[nodiscard]]
static bool parse_arguments(CheckCommand *command, int argc, char **argv,
                            GError **error)
{
    const GOptionEntry check_entries[] = {
        { "against", 0, 0, G_OPTION_ARG_STRING, &command->against,
          "The other back end (default reference)", BACKEND_NAMES },
        { "tensors", 0, 0, G_OPTION_ARG_FILENAME, &command->tensors_path,
          "Compare with what 'rsnpu run --save-tensors' saved", "FILE" },
        { "json", 0, 0, G_OPTION_ARG_NONE, &command->json,
          "Print the comparison as JSON", nullptr },
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *samples =
        sample_options_build_entries(&command->sample_options);
    g_autofree GOptionEntry *backend =
        backend_flags_build_entries(&command->flags);
    const Usage usage = {
        .operands = "MODEL.tflite|DIR",
        .summary =
            "Run two back ends and compare every layer, at zero "
            "tolerance. Without --input\nit generates " DEFAULT_SAMPLE_COUNT
            " random samples. A mismatch gives exit status 1.",
        .details = "Examples:\n"
                   "  rsnpu check kws.tflite\n"
                   "  rsnpu check package/ -i features.npy --against rk3588\n"
                   "  rsnpu check kws.tflite --tensors board.tensors",
        .min_operands = 1,
        .max_operands = G_MAXINT,
        .tables = { check_entries, samples, backend },
        .group = compile_option_group_new(&command->compile),
    };

    command->operands = options_parse(&usage, argc, argv, error);
    return command->operands &&
           sample_options_add_paths(&command->sample_options,
                                    command->operands + 1, error);
}

/* The --tensors file replaces the back end that the user did not name. */
static ComparedBackend get_saved_index(const CheckCommand *command)
{
    return command->against ? COMPARED_ACTUAL : COMPARED_EXPECTED;
}

[[nodiscard]]
static bool select_saved_backend(CheckCommand *command, GError **error)
{
    if (command->against && command->flags.backend) {
        return fail_invalid_input(error,
                                  "--tensors replaces one back end; give "
                                  "--backend or --against, not both");
    }
    if (sample_options_has_any(&command->sample_options)) {
        return fail_invalid_input(error,
                                  "--tensors contains its own samples, so it "
                                  "cannot be combined with sample options");
    }
    command->comparison.kinds[get_saved_index(command)] = BACKEND_NONE;
    return true;
}

[[nodiscard]]
static bool select_backends(CheckCommand *command, GError **error)
{
    BackendKind *kinds = command->comparison.kinds;

    kinds[COMPARED_ACTUAL] = BACKEND_QEMU;
    kinds[COMPARED_EXPECTED] = BACKEND_REFERENCE;
    if (!backend_kind_parse("--backend", command->flags.backend,
                            &kinds[COMPARED_ACTUAL], error) ||
        !backend_kind_parse("--against", command->against,
                            &kinds[COMPARED_EXPECTED], error) ||
        (command->tensors_path && !select_saved_backend(command, error))) {
        return false;
    }
    if (kinds[COMPARED_ACTUAL] == kinds[COMPARED_EXPECTED]) {
        return fail_invalid_input(
            error,
            "cannot compare %s against itself; change "
            "--backend or --against",
            backend_kind_get_name(kinds[COMPARED_ACTUAL]));
    }
    return backend_flags_get_job_count(&command->flags,
                                       &command->comparison.job_count, error) &&
           backend_flags_resolve(&command->flags,
                                 kinds[COMPARED_ACTUAL] |
                                     kinds[COMPARED_EXPECTED],
                                 &command->comparison.options, error);
}

/*
 * Check the constants directly: many channels are dead, so a modified weight
 * may not affect any sample.
 */
static void audit_package(const Package *package)
{
    g_autofree char *difference = package_audit_constants(package);

    if (difference) {
        text_print_warning("%s", difference);
    }
}

[[nodiscard]]
static bool open_inputs(CheckCommand *command, GError **error)
{
    Comparison *comparison = &command->comparison;
    SampleOptions *options = &command->sample_options;
    unsigned kinds = comparison->kinds[COMPARED_ACTUAL] |
                     comparison->kinds[COMPARED_EXPECTED];

    comparison->model = model_open(command->operands[0], &command->compile,
                                   kinds & BACKEND_NPU, error);
    if (!comparison->model) {
        return false;
    }
    if (g_file_test(command->operands[0], G_FILE_TEST_IS_DIR)) {
        audit_package(comparison->model->package);
    }
    if (command->tensors_path) {
        comparison->saved = saved_tensors_reader_open(
            command->tensors_path, comparison->model->graph,
            &comparison->info[get_saved_index(command)], error);
        return comparison->saved;
    }
    if (!options->paths && !options->random) {
        options->random = g_strdup(DEFAULT_SAMPLE_COUNT);
    }
    comparison->samples =
        samples_open(comparison->model->graph, options, error);
    return comparison->samples;
}

static void print_text(const CheckCommand *command)
{
    static const char *const titles[COMPARED_COUNT] = { "Back end", "Against" };
    const Comparison *comparison = &command->comparison;
    g_autofree char *saved = comparison->saved
                                 ? text_make_printable(command->tensors_path)
                                 : nullptr;

    mismatch_report_print_table(&comparison->report, stdout);
    putchar('\n');
    text_print_field(stdout, "Model", "%s", comparison->model->name);
    for (int i = 0; i < COMPARED_COUNT; i++) {
        backend_info_print(&comparison->info[i], comparison->model->graph,
                           titles[i], stdout);
        if (!comparison->kinds[i]) {
            text_print_field(stdout, "", "as saved in %s", saved);
        }
    }
    if (comparison->samples) {
        summary_print_samples(comparison->samples, stdout);
    } else {
        text_print_field(stdout, "Samples", "%" PRIu64,
                         comparison->report.sample_count);
    }
    mismatch_report_print_result(&comparison->report, comparison->info, stdout);
}

static void print_json(const CheckCommand *command)
{
    static const char *const members[COMPARED_COUNT] = { "tested", "against" };
    const Comparison *comparison = &command->comparison;
    g_autoptr(JsonBuilder) json = json_start_results();

    json_put_string(json, "model", comparison->model->name);
    for (int i = 0; i < COMPARED_COUNT; i++) {
        json_open_object(json, members[i]);
        backend_info_put_json(&comparison->info[i], comparison->model->graph,
                              json);
        if (!comparison->kinds[i]) {
            json_put_string(json, "saved_in", command->tensors_path);
        }
        json_builder_end_object(json);
    }
    if (comparison->samples) {
        summary_put_samples_json(comparison->samples, json);
    } else {
        json_put_int(json, "samples", comparison->report.sample_count);
    }
    mismatch_report_put_json(&comparison->report, json);
    json_print_document(json, stdout);
}

[[nodiscard]]
static bool report_result(const CheckCommand *command, GError **error)
{
    const Comparison *comparison = &command->comparison;
    g_autofree char *location = nullptr;

    if (comparison->samples) {
        samples_print_warnings(comparison->samples);
    }
    (command->json ? print_json : print_text)(command);
    if (!comparison->report.first.stats) {
        return true;
    }
    location = mismatch_report_format_location(&comparison->report);
    return fail_execution(error,
                          "%s and %s differ, first in sample %" PRIu64 " at %s",
                          comparison->info[COMPARED_ACTUAL].name,
                          comparison->info[COMPARED_EXPECTED].name,
                          comparison->report.first.sample, location);
}

bool command_check(int argc, char **argv, GError **error)
{
    g_auto(CheckCommand) command = {};

    return parse_arguments(&command, argc, argv, error) &&
           select_backends(&command, error) && open_inputs(&command, error) &&
           comparison_run(&command.comparison, error) &&
           report_result(&command, error);
}
