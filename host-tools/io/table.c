/* SPDX-License-Identifier: MIT */
#include "host-tools/io/table.h"

#include <math.h>

#include "util/error.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DOS_END_OF_FILE "\x1a"
/* In order of priority. The comma is last: it may be a decimal separator. */
#define SEPARATORS "\t;|,"

constexpr int MAX_FILE_BYTES = 256 << 20;

static const char *detect_encoding(const char *bytes, size_t size)
{
    if (size >= 2 &&
        (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1]))) {
        return "UTF-16LE";
    }
    if (size >= 2 &&
        (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1]))) {
        return "UTF-16BE";
    }
    return g_utf8_validate_len(bytes, size, nullptr) ? "UTF-8" : "WINDOWS-1252";
}

[[nodiscard]]
static GString *decode_text(GBytes *file, GError **error)
{
    static const char *const replacements[][2] = {
        { BYTE_ORDER_MARK, "" }, { DOS_END_OF_FILE, "" }, { "\u200b", "" },
        { "\u00a0", " " },       { "\r\n", "\n" },        { "\r", "\n" },
    };
    size_t size, length;
    const char *bytes = g_bytes_get_data(file, &size);
    g_autofree char *text =
        g_convert(size ? bytes : "", size, "UTF-8",
                  size ? detect_encoding(bytes, size) : "UTF-8", nullptr,
                  &length, nullptr);
    GString *normalized;

    if (!text || strlen(text) != length) {
        fail_invalid_input(error,
                           "not a text file; save it as CSV or plain text");
        return nullptr;
    }
    normalized = g_string_new(text);
    for (size_t i = 0; i < G_N_ELEMENTS(replacements); i++) {
        /* g_string_replace() would take quadratic time. */
        g_auto(GStrv) parts =
            g_strsplit(normalized->str, replacements[i][0], -1);
        g_autofree char *joined = g_strjoinv(replacements[i][1], parts);

        g_string_assign(normalized, joined);
    }
    return normalized;
}

static char **split_cells(const char *line, char separator)
{
    g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
    g_autoptr(GString) cell = g_string_new("");
    bool quoted = false;

    for (const char *cursor = line;; cursor++) {
        if (!*cursor || (*cursor == separator && !quoted)) {
            if (*g_strstrip(cell->str) || separator != ' ') {
                g_strv_builder_add(cells, cell->str);
            }
            if (!*cursor) {
                return g_strv_builder_end(cells);
            }
            g_string_truncate(cell, 0);
        } else if (quoted && cursor[0] == '"' && cursor[1] == '"') {
            g_string_append_c(cell, *cursor++);
        } else if (*cursor == '"' &&
                   (quoted || strspn(cell->str, " ") == cell->len)) {
            quoted = !quoted;
        } else {
            g_string_append_c(cell, *cursor);
        }
    }
}

/*
 * Return the first of SEPARATORS that occurs in over half of the non-empty
 * lines.
 */
static char choose_separator(char **lines, bool split_at_spaces)
{
    for (const char *separator = SEPARATORS; *separator; separator++) {
        size_t nonempty_count = 0, match_count = 0;

        for (char **line = lines; *line; line++) {
            nonempty_count += **line != '\0';
            match_count += strchr(*line, *separator) != nullptr;
        }
        if (2 * match_count > nonempty_count) {
            return *separator;
        }
    }
    return split_at_spaces ? ' ' : '\n';
}

static void free_row(gpointer data)
{
    TableRow *row = data;

    g_strfreev(row->cells);
    g_free(row->text);
    g_free(row);
}

static void add_row(GPtrArray *rows, const char *line, unsigned line_number,
                    char separator)
{
    TableRow row = { .line = line_number,
                     .cells = split_cells(line, separator) };

    row.cell_count = g_strv_length(row.cells);
    while (row.cell_count && !*row.cells[row.cell_count - 1]) {
        g_clear_pointer(&row.cells[--row.cell_count], g_free);
    }
    row.text = g_strstrip(g_strdup(line));
    g_ptr_array_add(rows, g_memdup2(&row, sizeof(row)));
    /* Drop empty rows, Excel's "sep=;" line and Markdown code fences. */
    if (!row.cell_count || g_str_has_prefix(row.text, "sep=") ||
        g_str_has_prefix(row.text, "```") ||
        !row.text[strspn(row.text, SEPARATORS)]) {
        g_ptr_array_remove_index(rows, rows->len - 1);
    }
}

static void drop_empty_columns(GPtrArray *rows)
{
    g_autoptr(GHashTable) nonempty_columns = g_hash_table_new(nullptr, nullptr);

    for (unsigned i = 0; i < rows->len; i++) {
        const TableRow *row = rows->pdata[i];

        for (int column = 0; column < row->cell_count; column++) {
            if (*row->cells[column]) {
                g_hash_table_add(nonempty_columns, GINT_TO_POINTER(column));
            }
        }
    }
    for (unsigned i = 0; i < rows->len; i++) {
        TableRow *row = rows->pdata[i];
        int kept_count = 0;

        for (int column = 0; column < row->cell_count; column++) {
            g_autofree char *cell = g_steal_pointer(&row->cells[column]);

            if (g_hash_table_contains(nonempty_columns,
                                      GINT_TO_POINTER(column))) {
                row->cells[kept_count++] = g_steal_pointer(&cell);
            }
        }
        row->cell_count = kept_count;
    }
}

GPtrArray *table_read(Reader *reader, bool split_at_spaces, GError **error)
{
    g_autoptr(GBytes) file = reader_read_to_end(reader, MAX_FILE_BYTES, error);
    g_autoptr(GString) text = file ? decode_text(file, error) : nullptr;
    g_auto(GStrv) lines = nullptr;
    GPtrArray *rows;
    char separator;

    if (!text) {
        return nullptr;
    }
    lines = g_strsplit(text->str, "\n", -1);
    separator = choose_separator(lines, split_at_spaces);
    rows = g_ptr_array_new_with_free_func(free_row);
    for (unsigned i = 0; lines[i]; i++) {
        add_row(rows, lines[i], i + 1, separator);
    }
    drop_empty_columns(rows);
    return rows;
}

bool table_parse_integer(const char *cell, int64_t *value)
{
    g_autofree char *text = g_strdelimit(g_strdup(cell), ",", '.');
    char *end;
    double number = g_ascii_strtod(text, &end);

    if (end == text || *end || strpbrk(text, "xX") ||
        !(fabs(number) <= INT32_MAX) || number != floor(number)) {
        return false;
    }
    *value = (int64_t)number;
    return true;
}
