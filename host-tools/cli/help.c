/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/help.h"

#include "util/terminal.h"

#define MAIN_HEADING "Application Options:"

constexpr int FLAG_COLUMNS = 27;

static void print_option(char *line)
{
    char *flag = g_strchug(line);
    char *description = strstr(flag, "  ");
    g_autofree char *flag_text = nullptr;

    if (description) {
        *description++ = '\0';
    }
    flag_text = g_strconcat(flag[1] == '-' ? "      " : "  ",
                            g_strdelimit(flag, "=", ' '), nullptr);
    text_print_columns(stdout, flag_text, FLAG_COLUMNS,
                       description ? g_strchug(description) : "");
}

static void print_paragraph(const char *paragraph)
{
    g_auto(GStrv) lines = g_strsplit(paragraph, "\n", -1);

    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line, "  -")) {
            print_option(*line);
        } else {
            puts(g_str_equal(*line, MAIN_HEADING) ? "Options:" : *line);
        }
    }
}

void help_print(GOptionContext *context)
{
    g_autofree char *help = g_option_context_get_help(context, FALSE, nullptr);
    g_autoptr(GString) text = g_string_new(g_strchomp(help));
    g_auto(GStrv) paragraphs = nullptr;

    g_string_replace(text, "…", "...", 0);
    paragraphs = g_strsplit(text->str, "\n\n", -1);
    for (char **next = paragraphs; *next; next++) {
        char *group = *next;

        if (next[1] && g_str_has_prefix(next[1], MAIN_HEADING) &&
            strstr(group, ":\n  -")) {
            next[0] = next[1];
            next[1] = group;
        }
        print_paragraph(*next);
        fputs(next[1] ? "\n" : "", stdout);
    }
}
