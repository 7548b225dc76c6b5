/* SPDX-License-Identifier: MIT */
/* rsnpu compile: write a package and print its report. */
#include "compiler/compile.h"
#include "host-tools/cli/commands/commands.h"
#include "host-tools/cli/options.h"
#include "host-tools/cli/package-report.h"
#include "host-tools/io/package-directory.h"
#include "util/error.h"

[[nodiscard]]
static bool save_package(const Package *package, const char *output_directory,
                         const char *prefix, GError **error)
{
    g_autoptr(GPtrArray) files =
        package_serialize(package, prefix ? prefix : PACKAGE_DEFAULT_PREFIX);

    return package_directory_save(output_directory, files, error);
}

bool command_compile(int argc, char **argv, GError **error)
{
    g_autofree char *output_directory = nullptr;
    g_autofree char *prefix = nullptr;
    g_auto(GStrv) operands = nullptr;
    g_autoptr(Package) package = nullptr;
    g_auto(ReportFlags) flags = {};
    CompileOptions options = {};
    gboolean quiet = false, dry_run = false;
    const GOptionEntry entries[] = {
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &output_directory,
          "The package directory", "DIR" },
        { "dry-run", 'n', 0, G_OPTION_ARG_NONE, &dry_run,
          "Report only, and write no package", nullptr },
        { "prefix", 0, 0, G_OPTION_ARG_STRING, &prefix,
          "Name the C plan NAME_plan (default model)", "NAME" },
        { "quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, "Print no report",
          nullptr },
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *report_entries =
        report_flags_build_entries(&flags);
    const Usage usage = {
        .operands = "MODEL.tflite -o DIR",
        .summary = "Compile a model into a package, and report where its time "
                   "and memory go.",
        .details = "Examples:\n"
                   "  rsnpu compile model.tflite -o package\n"
                   "  rsnpu compile model.tflite -o kws --prefix kws --arena "
                   "sram --weights flash",
        .min_operands = 1,
        .max_operands = 1,
        .tables = { entries, report_entries },
        .group = compile_option_group_new(&options),
    };

    operands = options_parse(&usage, argc, argv, error);
    if (!operands || !report_flags_validate(&flags, error) ||
        (prefix && !package_check_prefix(prefix, error))) {
        return false;
    }
    if (!output_directory && !dry_run) {
        return fail_invalid_input(error, "no output directory: give -o DIR, or "
                                         "--dry-run to print only the report");
    }
    package = compile_file(operands[0], &options, error);
    if (!package ||
        (!dry_run && !save_package(package, output_directory, prefix, error))) {
        return false;
    }
    print_package_warnings(package);
    return quiet || print_package_report(package, &flags, error);
}
