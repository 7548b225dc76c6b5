/* SPDX-License-Identifier: MIT */
/* rsnpu regcmd: build or read an RK3588 program, then list and check it. */
#include "host-tools/cli/commands/commands.h"
#include "host-tools/cli/options.h"
#include "host-tools/cli/regcmd/print-program.h"
#include "util/error.h"
#include "util/output.h"
#include "util/terminal.h"

#define TYPES "int8|fp16|int4"
#define DRIVERS "rknpu|rocket"
#define FORMATS "binary|tsv"

constexpr int DEFAULT_BASE = 0x10000000;
constexpr int MAX_DIMENSION = 1 << 20;

typedef struct Arguments {
    char *shape, *type, *driver, *base, *output, *format;
    char **buffers, **files;
    gboolean one_task, summary, json;
} Arguments;

static void arguments_clear(Arguments *args)
{
    g_free(args->shape);
    g_free(args->type);
    g_free(args->driver);
    g_free(args->base);
    g_free(args->output);
    g_free(args->format);
    g_strfreev(args->buffers);
    g_strfreev(args->files);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

[[nodiscard]]
static bool check_arguments(const Arguments *args, GError **error)
{
    if (!args->shape == !args->files[0]) {
        return fail_invalid_input(error,
                                  "expected either a FILE or --shape; see "
                                  "'rsnpu regcmd --help'");
    }
    if (!args->shape &&
        (args->type || args->driver || args->base || args->one_task)) {
        return fail_invalid_input(
            error, "--type, --driver, --base and --one-task require --shape");
    }
    if (args->format && !args->output) {
        return fail_invalid_input(error,
                                  "--format requires --output; '-o -' is "
                                  "standard output");
    }
    return options_check_choice("--type", args->type, TYPES, error) &&
           options_check_choice("--driver", args->driver, DRIVERS, error) &&
           options_check_choice("--format", args->format, FORMATS, error);
}

[[nodiscard]]
static bool parse_arguments(Arguments *args, int argc, char **argv,
                            GError **error)
{
    const GOptionEntry entries[] = {
        { "shape", 's', 0, G_OPTION_ARG_STRING, &args->shape,
          "Build C[M][N] = A[M][K] x B[K][N]", "MxKxN" },
        { "type", 0, 0, G_OPTION_ARG_STRING, &args->type,
          "Type of A and B (default: int8)", TYPES },
        { "driver", 0, 0, G_OPTION_ARG_STRING, &args->driver,
          "Target driver (default: rknpu)", DRIVERS },
        { "base", 0, 0, G_OPTION_ARG_STRING, &args->base,
          "Program address; A, B and C follow it", "ADDRESS" },
        { "one-task", 0, 0, G_OPTION_ARG_NONE, &args->one_task,
          "Do not split to stay in the safe envelope", nullptr },
        { "buffer", 0, 0, G_OPTION_ARG_STRING_ARRAY, &args->buffers,
          "Operands must lie in one; repeat for each", "ADDRESS+BYTES" },
        { "output", 'o', 0, G_OPTION_ARG_FILENAME, &args->output,
          "Save the program instead of listing it", "FILE" },
        { "format", 0, 0, G_OPTION_ARG_STRING, &args->format,
          "File format (default: tsv for *.tsv and -)", FORMATS },
        { "summary", 0, 0, G_OPTION_ARG_NONE, &args->summary,
          "Leave out the listing", nullptr },
        { "json", 0, 0, G_OPTION_ARG_NONE, &args->json, "Report as JSON",
          nullptr },
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "FILE | --shape MxKxN",
        .summary = "Build an RK3588 matmul program, or read one (binary or "
                   "TSV). List its\nregisters and fields, and report what "
                   "would hang or corrupt.",
        .details = "The checks are the interpreter's: nothing is run on "
                   "silicon. int4 is assumed\nto put the low nibble first. "
                   "The exit status is 1 if the program is rejected.",
        .max_operands = 1,
        .tables = { entries },
    };

    args->files = options_parse(&usage, argc, argv, error);
    return args->files && check_arguments(args, error);
}

/*
 * Parse `text`, decimal or hexadecimal after 0x, in the range `min` to `max`.
 */
[[nodiscard]]
static bool parse_number(const char *text, uint64_t min, uint64_t max,
                         guint64 *value)
{
    bool hex = g_ascii_strncasecmp(text, "0x", 2) == 0;

    return g_ascii_string_to_unsigned(hex ? text + 2 : text, hex ? 16 : 10, min,
                                      max, value, nullptr);
}

[[nodiscard]]
static bool parse_shape(const char *text, RkShape *shape, GError **error)
{
    g_auto(GStrv) tokens = g_strsplit_set(text, "xX,", -1);
    int *dimensions[] = { &shape->m, &shape->k, &shape->n };
    bool valid = g_strv_length(tokens) == G_N_ELEMENTS(dimensions);

    for (size_t i = 0; valid && i < G_N_ELEMENTS(dimensions); i++) {
        guint64 dimension = 0;

        valid = parse_number(tokens[i], 1, MAX_DIMENSION, &dimension);
        *dimensions[i] = dimension;
    }
    return valid ||
           fail_invalid_input(error,
                              "invalid --shape '%s': expected MxKxN, each from "
                              "1 to %d, such as 4x32x32",
                              text, MAX_DIMENSION);
}

[[nodiscard]]
static bool parse_base(const char *text, uint32_t *base, GError **error)
{
    guint64 value = DEFAULT_BASE;

    if (text &&
        (!parse_number(text, 0, UINT32_MAX, &value) || value % RK_ATOM_BYTES)) {
        return fail_invalid_input(
            error, "invalid --base '%s': expected a 32-bit multiple of %d",
            text, RK_ATOM_BYTES);
    }
    *base = value;
    return true;
}

[[nodiscard]]
static bool parse_buffers(char **texts, GArray *regions, GError **error)
{
    for (; texts && *texts; texts++) {
        g_auto(GStrv) tokens = g_strsplit(*texts, "+", -1);
        guint64 address, bytes;

        if (g_strv_length(tokens) != 2 ||
            !parse_number(tokens[0], 0, UINT32_MAX, &address) ||
            !parse_number(tokens[1], 1, RK_ADDRESS_SPACE - address, &bytes)) {
            return fail_invalid_input(
                error,
                "invalid --buffer '%s': expected ADDRESS+BYTES within the "
                "32-bit address space, such as 0x10000000+4096",
                *texts);
        }
        g_array_append_vals(regions, &(RkRegion){ address, bytes, nullptr }, 1);
    }
    return true;
}

/* Return the type called `name`, or the default, int8, if `name` is nullptr. */
static RkType parse_type(const char *name)
{
    for (RkType type = 0; type < RK_TYPE_COUNT; type++) {
        if (g_strcmp0(name, rk_types[type].name) == 0) {
            return type;
        }
    }
    return RK_INT8;
}

[[nodiscard]]
static GArray *build_program(const Arguments *args, GError **error)
{
    RkRequest request = {
        .type = parse_type(args->type),
        .layout = g_strcmp0(args->driver, "rocket") == 0 ? RK_LAYOUT_ROCKET
                                                         : RK_LAYOUT_ROW_MAJOR,
        .tiled = !args->one_task,
    };
    RkShape requested_shape;
    GArray *entries;

    if (!parse_shape(args->shape, &requested_shape, error) ||
        !parse_base(args->base, &request.base, error)) {
        return nullptr;
    }
    request.shape = rk_shape_pad(request.type, request.layout, requested_shape);
    entries = rk_listing_build(&request, error);
    if (entries &&
        memcmp(&requested_shape, &request.shape, sizeof requested_shape) != 0) {
        g_printerr("rsnpu: padded to %dx%dx%d; fill the padding with zeros\n",
                   request.shape.m, request.shape.k, request.shape.n);
    }
    return entries;
}

/*
 * Write `entries` to args->output. If that is standard output, set
 * `*report_stream` to stderr, to keep the report out of the program.
 */
[[nodiscard]]
static bool save_program(const Arguments *args, const GArray *entries,
                         FILE **report_stream, GError **error)
{
    bool tsv = args->format ? g_str_equal(args->format, "tsv")
                            : text_has_suffix(args->output, ".tsv") ||
                                  g_str_equal(args->output, "-");
    g_autoptr(GString) bytes = tsv ? rk_listing_format_tsv(entries)
                                   : rk_listing_format_binary(entries);
    g_autoptr(Output) output = output_open(args->output, error);

    if (output && output_is_stdout(output)) {
        *report_stream = stderr;
    }
    return output && output_write(output, bytes->str, bytes->len, error) &&
           output_commit(output, error);
}

[[nodiscard]]
static bool check_program(const Arguments *args, const GArray *entries,
                          const GArray *regions, FILE *report_stream,
                          GError **error)
{
    const RkMemory memory = { (const RkRegion *)regions->data, regions->len };
    g_auto(RkDiagnostics) diagnostics = {};
    g_autoptr(GArray) tasks = rk_listing_check(
        entries, memory.count ? &memory : nullptr, &diagnostics);

    if (args->json) {
        rk_print_program_json(entries, tasks, &diagnostics, report_stream);
    } else {
        if (!args->output && !args->summary) {
            g_autoptr(GString) listing = rk_listing_disassemble(entries);

            fprintf(report_stream, "%s\n", listing->str);
        }
        rk_print_program_text(tasks, &diagnostics, report_stream);
    }
    return !diagnostics.error_count ||
           fail_execution(error, "the program is rejected: %d error%s",
                          diagnostics.error_count,
                          get_plural_suffix(diagnostics.error_count));
}

bool command_regcmd(int argc, char **argv, GError **error)
{
    g_auto(Arguments) args = {};
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(RkRegion));
    g_autoptr(GArray) entries = nullptr;
    FILE *report_stream = stdout;

    if (!parse_arguments(&args, argc, argv, error) ||
        !parse_buffers(args.buffers, regions, error)) {
        return false;
    }
    entries = args.shape ? build_program(&args, error)
                         : rk_listing_read(args.files[0], error);
    return entries &&
           (!args.output ||
            save_program(&args, entries, &report_stream, error)) &&
           check_program(&args, entries, regions, report_stream, error);
}
