/* SPDX-License-Identifier: MIT */
/* Format numbers, paragraphs and tables for a terminal. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <glib.h>
#include <stdint.h>

typedef struct NumberText {
    char text[32];
} NumberText;

/*
 * Format `count` with thousands separators, as in "1,255,460". The result's
 * `text` is valid until the end of the calling expression.
 */
NumberText text_format_count(uint64_t count);

static inline const char *get_plural_suffix(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/*
 * Append `prefix`, then `text` wrapped to 80 columns with a hanging indent of
 * the prefix's width.
 */
void text_append_paragraph(GString *out, const char *prefix, const char *text);

/* A table whose cells are added in row-major order. */
typedef struct TextTable TextTable;

/* `titles` are separated by '|'. A leading '<' left-aligns that column. */
TextTable *text_table_new(const char *titles);
void text_table_add_cell(TextTable *table, const char *format, ...)
    G_GNUC_PRINTF(2, 3);
/* Add a cell with `count`, or with "-" if it is 0. */
void text_table_add_count(TextTable *table, uint64_t count);
/* Append the formatted `table` to `out`, and free it. */
void text_table_finish(TextTable *table, GString *out);

#endif
