/* SPDX-License-Identifier: MIT */
/* rsnpu inspect: disassemble a package or a raw dump of descriptors. */
#include "compiler/package/files.h"
#include "compiler/report/disassemble.h"
#include "compiler/tflite/identify.h"
#include "host-tools/cli/commands/commands.h"
#include "host-tools/cli/options.h"
#include "host-tools/cli/package-report.h"
#include "util/error.h"
#include "util/reader.h"
#include "util/terminal.h"

constexpr int MAX_DUMP_BYTES = 65536 * NPU_DESCRIPTOR_BYTES;

[[nodiscard]]
static bool check_dump(GBytes *dump, GError **error)
{
    size_t size = g_bytes_get_size(dump);

    if (tflite_check_format(dump, nullptr)) {
        return fail_invalid_input(error,
                                  "the file is a TFLite model; run 'rsnpu "
                                  "compile' to build a package from it");
    }
    return (size && size % NPU_DESCRIPTOR_BYTES == 0) ||
           fail_invalid_input(
               error,
               "the size, %zu bytes, is not a positive multiple of the "
               "%d-byte descriptor size",
               size, NPU_DESCRIPTOR_BYTES);
}

[[nodiscard]]
static bool inspect_dump(const char *path, bool as_json, GError **error)
{
    g_autoptr(GBytes) dump = reader_read_file(path, MAX_DUMP_BYTES, error);
    g_autofree char *file_name = g_path_get_basename(path);
    g_autofree uint32_t *words = nullptr;
    g_autofree char *listing = nullptr;
    size_t size;

    if (g_str_equal(file_name, PACKAGE_MANIFEST) && dump) {
        return fail_invalid_input(
            error, "%s: the file is a package manifest; give its directory",
            path);
    }
    if (!dump || !check_dump(dump, error)) {
        g_prefix_error(error, "%s: ", reader_get_display_name(path));
        return false;
    }
    if (g_str_equal(file_name, PACKAGE_DESCRIPTORS)) {
        text_print_warning(
            "a package's %s contains offsets, which the NPU would reject as "
            "addresses; inspect the directory to see them relocated",
            file_name);
    }
    words = g_bytes_unref_to_data(g_steal_pointer(&dump), &size);
    for (size_t i = 0; i < size / sizeof(*words); i++) {
        words[i] = GUINT32_FROM_LE(words[i]);
    }
    listing =
        disassemble_descriptors(words, size / NPU_DESCRIPTOR_BYTES, as_json);
    fputs(listing, stdout);
    return true;
}

bool command_inspect(int argc, char **argv, GError **error)
{
    g_auto(GStrv) operands = nullptr;
    g_autoptr(Package) package = nullptr;
    g_autofree char *listing = nullptr;
    g_auto(ReportFlags) flags = {};
    gboolean report = false;
    const GOptionEntry entries[] = {
        { "report", 0, 0, G_OPTION_ARG_NONE, &report,
          "Print the package's report instead", nullptr },
        G_OPTION_ENTRY_NULL,
    };
    g_autofree GOptionEntry *report_entries =
        report_flags_build_entries(&flags);
    const Usage usage = {
        .operands = "DIR|FILE",
        .summary = "Verify and disassemble a package, or disassemble a raw "
                   "dump of descriptors.",
        .min_operands = 1,
        .max_operands = 1,
        .tables = { entries, report_entries },
    };

    operands = options_parse(&usage, argc, argv, error);
    if (!operands || !report_flags_validate(&flags, error)) {
        return false;
    }
    report |= flags.csv || flags.memory;
    if (!g_file_test(operands[0], G_FILE_TEST_IS_DIR)) {
        return report ? fail_invalid_input(
                            error, "%s: a report needs a package directory",
                            operands[0])
                      : inspect_dump(operands[0], flags.json, error);
    }
    package = package_load(operands[0], error);
    if (!package) {
        return false;
    }
    print_package_warnings(package);
    if (report) {
        return print_package_report(package, &flags, error);
    }
    listing = disassemble_package(package, flags.json);
    fputs(listing, stdout);
    return true;
}
