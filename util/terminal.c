/* SPDX-License-Identifier: MIT */
#include "util/terminal.h"

#include <unistd.h>

constexpr int TITLE_COLUMNS = 10;

char *text_make_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *printable = g_string_new("");

    for (const char *cursor = valid; *cursor;
         cursor = g_utf8_next_char(cursor)) {
        gunichar character = g_utf8_get_char(cursor);

        g_string_append_unichar(printable,
                                g_unichar_iscntrl(character) ? '?' : character);
    }
    return g_string_free(printable, false);
}

bool text_has_suffix(const char *path, const char *suffixes)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *suffix = g_ascii_strdown(dot ? dot : "", -1);
    g_auto(GStrv) suffix_list = g_strsplit(suffixes, " ", -1);

    return g_strv_contains((const char *const *)suffix_list, suffix);
}

void text_print_columns(FILE *stream, const char *left, int indent,
                        const char *right)
{
    g_autoptr(GString) text = g_string_new("");
    g_autofree char *prefix = nullptr;

    if (strlen(left) + 2 > (size_t)indent) {
        g_string_printf(text, "%s\n", left);
        left = "";
    }
    prefix = g_strdup_printf("%-*s", indent, left);
    text_append_paragraph(text, prefix, right);
    fputs(text->str, stream);
}

void text_print_field(FILE *stream, const char *title, const char *format, ...)
{
    g_autofree char *value = nullptr;
    va_list arguments;

    va_start(arguments, format);
    value = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (isatty(fileno(stream))) {
        text_print_columns(stream, title, TITLE_COLUMNS, value);
    } else {
        fprintf(stream, "%-*s%s\n", TITLE_COLUMNS, title, value);
    }
}

void text_print_message(const char *message)
{
    g_auto(GStrv) lines = g_strsplit(message, "\n", -1);

    for (char **line = lines; *line; line++) {
        g_autofree char *printable = text_make_printable(*line);

        fprintf(stderr, "%s%s\n", line == lines ? "rsnpu: " : "", printable);
    }
}

void text_print_warning(const char *format, ...)
{
    g_autoptr(GString) message = g_string_new("warning: ");
    va_list arguments;

    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    text_print_message(message->str);
}
