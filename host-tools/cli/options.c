/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/options.h"

#include "host-tools/cli/help.h"
#include "util/error.h"
#include "util/output.h"

static void show_help(GOptionContext *context, GError **error)
{
    help_print(context);
    if (output_flush_stdout(error)) {
        g_set_error_literal(error, OPTIONS_HELP_SHOWN, 0, "help was shown");
    }
}

[[nodiscard]]
static bool check_operands(const Usage *usage, char **operands, GError **error)
{
    int count = g_strv_length(operands);

    if (count < usage->min_operands) {
        return fail_invalid_input(error, "expected %s", usage->operands);
    }
    if (count > usage->max_operands) {
        return fail_invalid_input(error, "unexpected argument '%s'",
                                  operands[usage->max_operands]);
    }
    return true;
}

static bool needs_value(const Usage *usage, char short_name)
{
    for (int i = 0; i < OPTIONS_MAX_TABLES && usage->tables[i]; i++) {
        for (const GOptionEntry *entry = usage->tables[i]; entry->long_name;
             entry++) {
            if (entry->short_name == short_name) {
                return entry->arg != G_OPTION_ARG_NONE;
            }
        }
    }
    return false;
}

/* Split "-j4" into "-j" and "4": GLib accepts only the second form. */
static char **split_attached_values(const Usage *usage, int argc, char **argv)
{
    g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
    bool options_ended = false;

    for (int i = 0; i < argc; i++) {
        const char *argument = argv[i];

        options_ended |= g_str_equal(argument, "--");
        if (!options_ended && argument[0] == '-' && strlen(argument) > 2 &&
            needs_value(usage, argument[1])) {
            g_strv_builder_add(arguments, (char[]){ '-', argument[1], '\0' });
            argument += 2;
        }
        g_strv_builder_add(arguments, argument);
    }
    return g_strv_builder_end(arguments);
}

char **options_parse(const Usage *usage, int argc, char **argv, GError **error)
{
    g_autoptr(GOptionContext) context = g_option_context_new(usage->operands);
    g_autofree char *program = g_strconcat("rsnpu ", argv[0], nullptr);
    g_autoptr(GError) parse_error = nullptr;
    g_auto(GStrv) arguments = split_attached_values(usage, argc, argv);
    g_auto(GStrv) operands = nullptr;
    gboolean help = FALSE;
    const GOptionEntry common[] = {
        { "help", 'h', 0, G_OPTION_ARG_NONE, &help, "Show this help", nullptr },
        { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &operands,
          nullptr, nullptr },
        G_OPTION_ENTRY_NULL,
    };

    g_set_prgname(program);
    g_option_context_set_help_enabled(context, FALSE);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->details);
    for (int i = 0; i < OPTIONS_MAX_TABLES && usage->tables[i]; i++) {
        g_option_context_add_main_entries(context, usage->tables[i], nullptr);
    }
    g_option_context_add_main_entries(context, common, nullptr);
    if (usage->group) {
        g_option_context_add_group(context, usage->group);
    }

    if (g_option_context_parse_strv(context, &arguments, &parse_error)) {
        if (help) {
            show_help(context, error);
            return nullptr;
        }
        operands = operands ? operands : g_new0(char *, 1);
        if (check_operands(usage, operands, &parse_error)) {
            return g_steal_pointer(&operands);
        }
    }
    fail_invalid_input(error, "%s; see '%s --help'", parse_error->message,
                       program);
    return nullptr;
}
