/* SPDX-License-Identifier: MIT */
/* Print a package's report and warnings, and parse the report options. */
#ifndef HOST_TOOLS_CLI_PACKAGE_REPORT_H
#define HOST_TOOLS_CLI_PACKAGE_REPORT_H

#include "compiler/package/package.h"

/* The values of --json, --csv and --memory. */
typedef struct ReportFlags {
    gboolean json, csv;
    char *memory;
} ReportFlags;

/* Return the option table that fills *flags. The caller frees it. */
GOptionEntry *report_flags_build_entries(ReportFlags *flags);
[[nodiscard]]
bool report_flags_validate(const ReportFlags *flags, GError **error);
void report_flags_clear(ReportFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportFlags, report_flags_clear)

/* Print the report on standard output, in the format that `flags` selects. */
[[nodiscard]]
bool print_package_report(const Package *package, const ReportFlags *flags,
                          GError **error);
void print_package_warnings(const Package *package);

#endif
