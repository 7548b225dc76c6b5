/* SPDX-License-Identifier: MIT */
#include "util/text.h"

#include <inttypes.h>

constexpr int LINE_COLUMNS = 80;
constexpr int DIGITS_PER_GROUP = 3;

NumberText text_format_count(uint64_t count)
{
    NumberText digits, grouped = { "" };
    int length =
        g_snprintf(digits.text, sizeof(digits.text), "%" PRIu64, count);
    char *cursor = grouped.text;

    for (int i = 0; i < length; i++) {
        if (i && (length - i) % DIGITS_PER_GROUP == 0) {
            *cursor++ = ',';
        }
        *cursor++ = digits.text[i];
    }
    return grouped;
}

void text_append_paragraph(GString *out, const char *prefix, const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    int indent = strlen(prefix), column = indent;

    g_string_append(out, prefix);
    for (char **word = words; *word; word++) {
        int length = g_utf8_strlen(*word, -1);

        if (word != words && column + 1 + length > LINE_COLUMNS) {
            g_string_append_printf(out, "\n%*s", indent, "");
            column = indent;
        } else if (word != words) {
            g_string_append_c(out, ' ');
            column++;
        }
        g_string_append(out, *word);
        column += length;
    }
    g_string_append_c(out, '\n');
}

struct TextTable {
    char **titles;
    GPtrArray *cells; /* row-major, starting with the title row */
};

TextTable *text_table_new(const char *titles)
{
    TextTable *table = g_new(TextTable, 1);

    table->titles = g_strsplit(titles, "|", -1);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    for (char **title = table->titles; *title; title++) {
        text_table_add_cell(table, "%s", *title + (**title == '<'));
    }
    return table;
}

void text_table_add_cell(TextTable *table, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_ptr_array_add(table->cells, g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void text_table_add_count(TextTable *table, uint64_t count)
{
    text_table_add_cell(table, "%s",
                        count ? text_format_count(count).text : "-");
}

/*
 * Fill `widths`, and return the gap between columns: 2, or 1 if the table would
 * exceed LINE_COLUMNS.
 */
static int measure_columns(const TextTable *table, guint column_count,
                           int *widths)
{
    guint total_width = 0;

    for (guint i = 0; i < table->cells->len; i++) {
        int width = strlen(g_ptr_array_index(table->cells, i));

        widths[i % column_count] = MAX(widths[i % column_count], width);
    }
    for (guint column = 0; column < column_count; column++) {
        total_width += widths[column];
    }
    return total_width + 2 * (column_count - 1) <= LINE_COLUMNS ? 2 : 1;
}

void text_table_finish(TextTable *table, GString *out)
{
    guint column_count = g_strv_length(table->titles);
    g_autofree int *widths = g_new0(int, column_count);
    int gap = measure_columns(table, column_count, widths);

    for (guint i = 0; i < table->cells->len; i++) {
        guint column = i % column_count;
        bool is_left_aligned = *table->titles[column] == '<';

        g_string_append_printf(out, "%*s%*s", column ? gap : 0, "",
                               is_left_aligned ? -widths[column]
                                               : widths[column],
                               (char *)g_ptr_array_index(table->cells, i));
        if (column == column_count - 1) {
            while (out->str[out->len - 1] == ' ') {
                g_string_truncate(out, out->len - 1);
            }
            g_string_append_c(out, '\n');
        }
    }
    g_strfreev(table->titles);
    g_ptr_array_unref(table->cells);
    g_free(table);
}
