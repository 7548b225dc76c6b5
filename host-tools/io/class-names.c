/* SPDX-License-Identifier: MIT */
#include "host-tools/io/class-names.h"

#include "host-tools/io/table.h"
#include "util/error.h"
#include "util/terminal.h"

[[nodiscard]]
static GPtrArray *read_rows(const char *source, GError **error)
{
    bool is_list =
        strchr(source, ',') && !g_file_test(source, G_FILE_TEST_EXISTS);
    g_autoptr(GBytes) list = g_bytes_new_static(source, strlen(source));
    g_autoptr(Reader) reader =
        is_list ? reader_new_from_bytes(list) : reader_open(source, error);

    return reader ? table_read(reader, false, error) : nullptr;
}

/*
 * Parse "3,cat", "3 cat" or "3: cat": set *index and return the name. Return
 * nullptr if `row` has no index.
 */
static const char *parse_indexed_name(const TableRow *row, int64_t *index)
{
    const char *cell = row->cell_count == 1 ? row->cells[0] : row->text;
    size_t digit_count = strspn(cell, "0123456789");
    size_t separator_length = strspn(cell + digit_count, ": \t");

    if (row->cell_count > 1 && table_parse_integer(row->cells[0], index)) {
        return row->cells[1];
    }
    if (row->cell_count > 1 && table_parse_integer(row->cells[1], index)) {
        return row->cells[0];
    }
    *index = g_ascii_strtoll(cell, nullptr, 10);
    return digit_count && separator_length &&
                   cell[digit_count + separator_length]
               ? cell + digit_count + separator_length
               : nullptr;
}

/* Return nullptr unless the last `count` rows have indices 0 to count - 1. */
static char **collect_indexed_names(const GPtrArray *rows, size_t count)
{
    g_autofree const char **names = g_new0(const char *, count + 1);
    size_t name_count = 0;

    for (unsigned i = 0; i < rows->len; i++) {
        int64_t index;
        const char *name = parse_indexed_name(rows->pdata[i], &index);

        if (!name && !name_count) {
            continue; /* a title or a header */
        }
        if (!name || index < 0 || (size_t)index >= count || names[index]) {
            return nullptr;
        }
        names[index] = name;
        name_count++;
    }
    return name_count == count ? g_strdupv((char **)names) : nullptr;
}

static bool is_header_row(const TableRow *row)
{
    return g_regex_match_simple(
        "^(#.*|(class|label|category|name)(es|s|[ _]?names?)?)$", row->cells[0],
        G_REGEX_CASELESS, 0);
}

static char **collect_ordered_names(const GPtrArray *rows, size_t count)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    unsigned first = 0;

    if (rows->len == 1 && count > 1) {
        return g_strdupv(((TableRow *)rows->pdata[0])->cells);
    }
    while (rows->len - first > count && is_header_row(rows->pdata[first])) {
        first++;
    }
    for (unsigned i = first; i < rows->len; i++) {
        const TableRow *row = rows->pdata[i];

        /* A name may contain commas, as in ImageNet. */
        g_strv_builder_add(names,
                           row->cell_count == 1 ? row->cells[0] : row->text);
    }
    return g_strv_builder_end(names);
}

[[nodiscard]]
static char **read_names(const char *source, size_t count, GError **error)
{
    g_autoptr(GPtrArray) rows = read_rows(source, error);
    g_auto(GStrv) names = rows ? collect_indexed_names(rows, count) : nullptr;
    unsigned name_count;

    if (!rows) {
        return nullptr;
    }
    names = names ? names : collect_ordered_names(rows, count);
    name_count = g_strv_length(names);
    if (name_count != count) {
        fail_invalid_input(error,
                           "%u name%s, but the model has %zu classes; expected "
                           "one name per line, with no title",
                           name_count, get_plural_suffix(name_count), count);
        return nullptr;
    }
    return g_steal_pointer(&names);
}

char **class_names_read(const char *source, size_t count, GError **error)
{
    char **names = read_names(source, count, error);

    if (!names) {
        g_prefix_error(error, "%s: ", reader_get_display_name(source));
    }
    for (char **name = names; name && *name; name++) {
        g_autofree char *raw = *name;

        *name = text_make_printable(raw);
    }
    return names;
}
