/* SPDX-License-Identifier: MIT */
/* Parse delimited text files, as editors and spreadsheets save them. */
#ifndef HOST_TOOLS_IO_TABLE_H
#define HOST_TOOLS_IO_TABLE_H

#include "util/reader.h"

typedef struct TableRow {
    unsigned line;
    char *text;   /* the line itself, trimmed */
    char **cells; /* unquoted and trimmed; trailing empty cells are dropped */
    int cell_count;
} TableRow;

/*
 * Return the non-empty rows, as TableRow. Accepts UTF-8, UTF-16 and
 * Windows-1252, any line ending, and comma, semicolon, tab or '|' separators.
 * With `split_at_spaces`, a file with none of those is split at spaces. Columns
 * that are empty in every row are dropped.
 */
[[nodiscard]]
GPtrArray *table_read(Reader *reader, bool split_at_spaces, GError **error);

/* Parse an integer, which may be written as "7.0", "7,0" or "7.000e+00". */
[[nodiscard]]
bool table_parse_integer(const char *cell, int64_t *value);

#endif
