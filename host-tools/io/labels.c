/* SPDX-License-Identifier: MIT */
#include "host-tools/io/labels.h"

#include <inttypes.h>
#include <math.h>

#include "host-tools/io/file-labels.h"
#include "host-tools/io/table.h"
#include "util/error.h"
#include "util/npy.h"
#include "util/terminal.h"

#define LABEL_HEADER_PATTERN                                                \
    "^((true|expected)[ _]?)?(label|class|target|category|y(_true)?)([ _]?" \
    "(id|index))?$|^labels$"
#define FILE_HEADER_PATTERN "^((file|image|input)[ _]?)?(file|name|path|image)$"

constexpr int NO_COLUMN = -1;
constexpr int MLPERF_COLUMNS = 3; /* file, number of classes, label */

struct Labels {
    char *name;
    size_t class_count;
    char **class_names;
    unsigned header_line; /* last skipped header line; 0 if none */
    GArray *values;       /* of int, in the order of the samples */
};

/* The column index of each field; NO_COLUMN if it is absent. */
typedef struct Columns {
    int label, file, class_count, row_index;
} Columns;

[[nodiscard]]
static bool parse_label(const Labels *labels, const char *cell, int64_t *label)
{
    if (table_parse_integer(cell, label)) {
        return true;
    }
    for (int i = 0; labels->class_names && labels->class_names[i]; i++) {
        if (!g_ascii_strcasecmp(cell, labels->class_names[i])) {
            *label = i;
            return true;
        }
    }
    return false;
}

[[nodiscard]]
static bool add_label(Labels *labels, double label, GError **error)
{
    int value;

    if (!(label >= 0 && label < labels->class_count) || label != floor(label)) {
        return fail_invalid_input(error,
                                  "label %g is not a class index from 0 to %zu",
                                  label, labels->class_count - 1);
    }
    value = (int)label;
    g_array_append_val(labels->values, value);
    return true;
}

[[nodiscard]]
static bool add_cell(Labels *labels, const char *cell, GError **error)
{
    int64_t label;

    if (!parse_label(labels, cell, &label)) {
        return fail_invalid_input(
            error, "'%.40s' is not a class index%s", cell,
            labels->class_names ? " or one of the --classes"
                                : "; labels that are names need --classes");
    }
    return add_label(labels, label, error);
}

[[nodiscard]]
static bool read_array(Labels *labels, Reader *reader, GError **error)
{
    uint8_t number[NUMBER_MAX_BYTES];
    NpyHeader header;

    if (!npy_read_header(reader, &header, error)) {
        return false;
    }
    if (header.rank && header.shape[0] != header.element_count) {
        return fail_invalid_input(
            error,
            "expected one class index per sample, got %" PRIu64
            " values in %" PRIu64 " rows; take the argmax of one-hot labels",
            header.element_count, header.shape[0]);
    }
    for (uint64_t i = 0; i < header.element_count; i++) {
        if (!reader_read_exact(reader, number, header.type.bytes, error) ||
            !add_label(labels, number_decode(header.type, number), error)) {
            return false;
        }
    }
    return true;
}

static int find_header_column(const TableRow *row, const char *pattern)
{
    /*
     * Search from the right: in MLPerf's files, the label follows the class
     * count.
     */
    for (int i = row->cell_count - 1; i >= 0; i--) {
        if (g_regex_match_simple(pattern, row->cells[i], G_REGEX_CASELESS, 0)) {
            return i;
        }
    }
    return NO_COLUMN;
}

/* Infer the columns of a table without a header from one `row`. */
static Columns infer_columns(const TableRow *row)
{
    Columns columns = { 0, NO_COLUMN, NO_COLUMN, NO_COLUMN };
    int64_t number;
    int first = 0;

    if (row->cell_count == 1) {
        return columns;
    }
    if (!table_parse_integer(row->cells[0], &number)) {
        columns.file = 0;
    } else if (input_file_has_sample_suffix(row->cells[1])) {
        /* Column 0 is a label, or the row index that pandas writes. */
        columns.file = first = 1;
    } else {
        columns.row_index = 0;
    }
    if (row->cell_count - first >= MLPERF_COLUMNS) {
        columns.class_count = first + 1;
        columns.label = first + 2;
    } else if (row->cell_count - first > 1) {
        columns.label = first + 1;
    }
    return columns;
}

static bool is_comment(const TableRow *row)
{
    return row->text[0] == '#';
}

static const TableRow *find_last_row(const GPtrArray *rows)
{
    unsigned last = rows->len - 1;

    while (last && is_comment(rows->pdata[last])) {
        last--;
    }
    return rows->pdata[last];
}

/*
 * Return whether `row` has the layout of `last`, and so is not a title or a
 * header.
 */
static bool is_data_row(const Labels *labels, const TableRow *row,
                        const TableRow *last)
{
    Columns columns = infer_columns(row);
    int64_t label;

    return !is_comment(row) && row->cell_count >= last->cell_count &&
           columns.file == infer_columns(last).file &&
           (row->cell_count == 1 || last->cell_count > 1) &&
           parse_label(labels, row->cells[columns.label], &label);
}

/*
 * Set *columns and return the index of the first data row. A data row that is
 * mistaken for a title fails the count check later, so it cannot silently shift
 * the labels.
 */
static unsigned find_columns(const Labels *labels, const GPtrArray *rows,
                             Columns *columns)
{
    const TableRow *last = find_last_row(rows);

    for (unsigned i = 0; i < rows->len; i++) {
        const TableRow *row = rows->pdata[i];

        if (is_data_row(labels, row, last)) {
            *columns = infer_columns(row);
            return i;
        }
        *columns = (Columns){ find_header_column(row, LABEL_HEADER_PATTERN),
                              find_header_column(row, FILE_HEADER_PATTERN),
                              NO_COLUMN, NO_COLUMN };
        if (columns->label != NO_COLUMN &&
            row->cell_count == last->cell_count &&
            (columns->file != NO_COLUMN || row->cell_count == 1 ||
             !*row->cells[0])) {
            return i + 1;
        }
    }
    *columns = infer_columns(last);
    return 0;
}

static bool is_cell_equal(const TableRow *row, int column, int64_t expected)
{
    int64_t number;

    return table_parse_integer(row->cells[column], &number) &&
           number == expected;
}

[[nodiscard]]
static bool add_row(Labels *labels, const TableRow *row, const Columns *columns,
                    int64_t first_row_index, GError **error)
{
    if (row->cell_count <= MAX(columns->label, columns->file)) {
        return fail_invalid_input(error, "no label in column %d",
                                  columns->label + 1);
    }
    if (columns->class_count != NO_COLUMN &&
        !is_cell_equal(row, columns->class_count, labels->class_count)) {
        return fail_invalid_input(
            error,
            "expected a file, the model's number of classes "
            "(%zu) and a label, as in MLPerf's y_labels.csv",
            labels->class_count);
    }
    if (columns->row_index != NO_COLUMN &&
        !is_cell_equal(row, columns->row_index,
                       first_row_index + labels->values->len)) {
        return fail_invalid_input(
            error,
            "the first column is '%.40s'; expected a file name or "
            "the row index %" PRId64,
            row->cells[columns->row_index],
            first_row_index + labels->values->len);
    }
    if (!columns->label && columns->file == NO_COLUMN && row->cell_count > 1) {
        return fail_invalid_input(error, "expected one label, got %d columns",
                                  row->cell_count);
    }
    return add_cell(labels, row->cells[columns->label], error);
}

[[nodiscard]]
static bool read_rows(Labels *labels, const GPtrArray *rows,
                      const Samples *samples, GError **error)
{
    g_autoptr(FileLabels) by_file = file_labels_new();
    Columns columns;
    unsigned first = find_columns(labels, rows, &columns);
    int64_t first_row_index =
        first < rows->len && is_cell_equal(rows->pdata[first], 0, 1);

    labels->header_line =
        first ? ((TableRow *)rows->pdata[first - 1])->line : 0;
    for (unsigned i = first; i < rows->len; i++) {
        const TableRow *row = rows->pdata[i];

        if (is_comment(row)) {
            continue;
        }
        if (!add_row(labels, row, &columns, first_row_index, error)) {
            g_prefix_error(error, "line %u: ", row->line);
            return false;
        }
        if (columns.file != NO_COLUMN) {
            file_labels_add(by_file, row->cells[columns.file],
                            labels_get(labels, labels->values->len - 1));
        }
    }
    return columns.file == NO_COLUMN || !samples_get_path(samples, 0) ||
           file_labels_match(by_file, samples, labels->values, error);
}

/* Remove the brackets of a Python list literal. */
static void remove_brackets(TableRow *row)
{
    char *first = row->cells[0], *last = row->cells[row->cell_count - 1];

    if (g_str_has_prefix(first, "[") && g_str_has_suffix(last, "]")) {
        g_strstrip(g_strdelimit(first, "[]", ' '));
        g_strstrip(g_strdelimit(last, "[]", ' '));
    }
}

/* Return whether the file is a single line with one label per sample. */
static bool is_single_line_list(const Labels *labels, const GPtrArray *rows,
                                const Samples *samples)
{
    const TableRow *row = rows->pdata[0];
    int64_t label;

    return rows->len == 1 && samples->total != 1 &&
           parse_label(labels, row->cells[0], &label);
}

[[nodiscard]]
static bool read_text(Labels *labels, Reader *reader, const Samples *samples,
                      GError **error)
{
    bool names_have_spaces = false;
    g_autoptr(GPtrArray) rows = nullptr;

    for (char **name = labels->class_names; name && *name; name++) {
        names_have_spaces |= strchr(*name, ' ') != nullptr;
    }
    rows = table_read(reader, !names_have_spaces, error);
    if (!rows || !rows->len) {
        return rows;
    }
    if (rows->len == 1) {
        remove_brackets(rows->pdata[0]);
    }
    if (!is_single_line_list(labels, rows, samples)) {
        return read_rows(labels, rows, samples, error);
    }
    for (char **cell = ((TableRow *)rows->pdata[0])->cells; *cell; cell++) {
        if (!add_cell(labels, *cell, error)) {
            return false;
        }
    }
    return true;
}

Labels *labels_read(const char *path, const Samples *samples,
                    size_t class_count, char **class_names, GError **error)
{
    Labels *labels = g_new0(Labels, 1);
    g_autoptr(Reader) reader = reader_open(path, error);

    labels->name = g_strdup(reader_get_display_name(path));
    labels->class_count = class_count;
    labels->class_names = class_names;
    labels->values = g_array_new(false, false, sizeof(int));
    if (!reader ||
        !(reader_has_signature(reader, 0, NPY_MAGIC, strlen(NPY_MAGIC))
              ? read_array(labels, reader, error)
              : read_text(labels, reader, samples, error))) {
        g_prefix_error(error, "%s: ", labels->name);
    } else if (samples->total < 0 ||
               labels_check_count(labels, samples->total, error)) {
        return labels;
    }
    labels_free(labels);
    return nullptr;
}

void labels_free(Labels *labels)
{
    if (labels) {
        g_array_unref(labels->values);
        g_free(labels->name);
        g_free(labels);
    }
}

int labels_get(const Labels *labels, uint64_t index)
{
    return index < labels->values->len
               ? g_array_index(labels->values, int, index)
               : -1;
}

bool labels_check_count(const Labels *labels, uint64_t sample_count,
                        GError **error)
{
    unsigned count = labels->values->len;
    g_autofree char *hint =
        labels->header_line
            ? g_strdup_printf("; line %u was parsed as a header",
                              labels->header_line)
            : g_strdup("");

    return count == sample_count ||
           fail_invalid_input(
               error, "%s: %u label%s for %" PRIu64 " sample%s%s", labels->name,
               count, get_plural_suffix(count), sample_count,
               get_plural_suffix(sample_count), hint);
}
