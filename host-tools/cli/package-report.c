/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/package-report.h"

#include "compiler/report/report.h"
#include "host-tools/cli/options.h"
#include "util/error.h"
#include "util/terminal.h"

GOptionEntry *report_flags_build_entries(ReportFlags *flags)
{
    const GOptionEntry entries[] = {
        { "memory", 0, 0, G_OPTION_ARG_STRING, &flags->memory,
          "The report's memory timing (default soc)", MEMORY_CHOICES },
        { "json", 0, 0, G_OPTION_ARG_NONE, &flags->json, "Print JSON",
          nullptr },
        { "csv", 0, 0, G_OPTION_ARG_NONE, &flags->csv,
          "Print the report as CSV, a row for each operator", nullptr },
        G_OPTION_ENTRY_NULL,
    };

    return g_memdup2(entries, sizeof(entries));
}

bool report_flags_validate(const ReportFlags *flags, GError **error)
{
    if (flags->json && flags->csv) {
        return fail_invalid_input(error,
                                  "--json and --csv are mutually exclusive");
    }
    return options_check_choice("--memory", flags->memory, MEMORY_CHOICES,
                                error);
}

void report_flags_clear(ReportFlags *flags)
{
    g_free(flags->memory);
}

bool print_package_report(const Package *package, const ReportFlags *flags,
                          GError **error)
{
    g_autoptr(Report) report = report_new(package, flags->memory, error);
    g_autofree char *text = nullptr;

    if (!report) {
        return false;
    }
    text = flags->json  ? report_format_json(report)
           : flags->csv ? report_format_csv(report)
                        : report_format_table(report);
    fputs(text, stdout);
    return true;
}

void print_package_warnings(const Package *package)
{
    for (char **line = package->warnings; line && *line; line++) {
        text_print_warning("%s", *line);
    }
}
