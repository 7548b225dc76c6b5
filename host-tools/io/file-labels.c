/* SPDX-License-Identifier: MIT */
#include "host-tools/io/file-labels.h"

#include "util/error.h"

typedef struct LabelRow {
    int label;
    const char *matched_path; /* nullptr until a file matches */
} LabelRow;

struct FileLabels {
    GPtrArray *rows;
    /*
     * Path suffix to LabelRow; to nullptr if rows with different labels share
     * it.
     */
    GHashTable *rows_by_suffix;
};

FileLabels *file_labels_new(void)
{
    FileLabels *labels = g_new(FileLabels, 1);

    labels->rows = g_ptr_array_new_with_free_func(g_free);
    labels->rows_by_suffix =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    return labels;
}

void file_labels_free(FileLabels *labels)
{
    g_hash_table_unref(labels->rows_by_suffix);
    g_ptr_array_unref(labels->rows);
    g_free(labels);
}

/* Return `path` without its first component, or nullptr if it has only one. */
static const char *skip_first_component(const char *path)
{
    const char *slash = strchr(path, '/');

    return slash ? slash + 1 : nullptr;
}

void file_labels_add(FileLabels *labels, const char *path, int label)
{
    g_autofree char *key = g_strdelimit(g_strdup(path), "\\", '/');
    LabelRow *row = g_memdup2(&(LabelRow){ .label = label }, sizeof(LabelRow));

    g_ptr_array_add(labels->rows, row);
    for (const char *suffix = key; suffix;
         suffix = skip_first_component(suffix)) {
        const LabelRow *existing =
            g_hash_table_lookup(labels->rows_by_suffix, suffix);

        if (!g_hash_table_contains(labels->rows_by_suffix, suffix)) {
            g_hash_table_insert(labels->rows_by_suffix, g_strdup(suffix), row);
        } else if (existing && existing->label != label) {
            g_hash_table_insert(labels->rows_by_suffix, g_strdup(suffix),
                                nullptr);
        }
    }
}

[[nodiscard]]
static bool find_row(const FileLabels *labels, const char *path, LabelRow **row)
{
    for (const char *suffix = path; suffix;
         suffix = skip_first_component(suffix)) {
        if (g_hash_table_lookup_extended(labels->rows_by_suffix, suffix,
                                         nullptr, (gpointer *)row)) {
            return true;
        }
    }
    return false;
}

[[nodiscard]]
static bool claim_row(FileLabels *labels, const char *path, int *label,
                      GError **error)
{
    const char *dot = strrchr(path, '.');
    g_autofree char *stem = g_strndup(path, dot ? dot - path : 0);
    LabelRow *row;

    if (!find_row(labels, path, &row) && !find_row(labels, stem, &row)) {
        return fail_invalid_input(error, "no label for %s", path);
    }
    if (!row) {
        return fail_invalid_input(error, "conflicting labels for %s", path);
    }
    if (row->matched_path && !g_str_equal(row->matched_path, path)) {
        return fail_invalid_input(
            error,
            "one row matches both %s and %s; give each file a row "
            "with a unique path suffix",
            row->matched_path, path);
    }
    row->matched_path = path;
    *label = row->label;
    return true;
}

bool file_labels_match(FileLabels *labels, const Samples *samples,
                       GArray *values, GError **error)
{
    g_array_set_size(values, samples->total);
    for (int64_t i = 0; i < samples->total; i++) {
        if (!claim_row(labels, samples_get_path(samples, i),
                       &g_array_index(values, int, i), error)) {
            return false;
        }
    }
    return true;
}
