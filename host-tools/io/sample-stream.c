/* SPDX-License-Identifier: MIT */
#include "host-tools/io/sample-stream.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>

#include "util/error.h"
#include "util/reader.h"
#include "util/terminal.h"

constexpr int MAX_DIRECTORY_DEPTH = 8; /* also stops symlink loops */

typedef struct FileEntry {
    char *path;
    uint64_t first_sample;
    int64_t count;
    InputFile *file; /* open only while it is read, unless it is a pipe */
} FileEntry;

struct SampleStream {
    const GraphTensor *tensor;
    Conversion *conversion;
    GArray *entries;
    int64_t count;
    unsigned current_index;
};

/* The files in a directory that are not sample files. */
typedef struct SkippedFiles {
    unsigned count;
    char *first_path;
} SkippedFiles;

static void clear_entry(gpointer data)
{
    FileEntry *entry = data;

    input_file_free(entry->file);
    g_free(entry->path);
}

static FileEntry *get_entry(const SampleStream *stream, unsigned index)
{
    return &g_array_index(stream->entries, FileEntry, index);
}

SampleStream *sample_stream_new(const GraphTensor *tensor,
                                Conversion *conversion)
{
    SampleStream *stream = g_new0(SampleStream, 1);

    stream->tensor = tensor;
    stream->conversion = conversion;
    stream->entries = g_array_new(false, false, sizeof(FileEntry));
    g_array_set_clear_func(stream->entries, clear_entry);
    return stream;
}

void sample_stream_free(SampleStream *stream)
{
    g_array_unref(stream->entries);
    g_free(stream);
}

[[nodiscard]]
static bool add_file(SampleStream *stream, const char *path, GError **error)
{
    g_autoptr(InputFile) file =
        input_file_open(path, stream->tensor, stream->conversion, error);
    FileEntry entry = { .first_sample = stream->count };

    if (!file) {
        return false;
    }
    entry.count = input_file_get_sample_count(file);
    if (stream->entries->len && (entry.count < 0 || stream->count < 0)) {
        return fail_invalid_input(
            error,
            "%s: a pipe of raw samples cannot be combined with other files",
            reader_get_display_name(path));
    }
    entry.path = g_strdup(path);
    entry.file = input_file_can_reopen(file) ? nullptr : g_steal_pointer(&file);
    stream->count += entry.count;
    g_array_append_val(stream->entries, entry);
    return true;
}

[[nodiscard]]
static bool add_directory(SampleStream *stream, const char *directory,
                          int depth, SkippedFiles *skipped, GError **error);

[[nodiscard]]
static bool add_child(SampleStream *stream, const char *path, int depth,
                      SkippedFiles *skipped, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return add_directory(stream, path, depth + 1, skipped, error);
    }
    if (input_file_has_sample_suffix(path)) {
        return add_file(stream, path, error);
    }
    if (!skipped->count++) {
        skipped->first_path = text_make_printable(path);
    }
    return true;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Compare in natural order: digit runs by value, so 2 precedes 10 and 010. */
static int compare_names(const struct dirent **first,
                         const struct dirent **second)
{
    const char *a = (*first)->d_name, *b = (*second)->d_name;
    int order = 0;

    while (!order && (*a || *b)) {
        if (g_ascii_isdigit(*a) && g_ascii_isdigit(*b)) {
            uint64_t x = g_ascii_strtoull(a, (char **)&a, 10);
            uint64_t y = g_ascii_strtoull(b, (char **)&b, 10);

            order = (x > y) - (x < y);
        } else {
            order = (uint8_t)*a++ - (uint8_t)*b++;
        }
    }
    return order ? order : strcmp((*first)->d_name, (*second)->d_name);
}

[[nodiscard]]
static bool add_directory(SampleStream *stream, const char *directory,
                          int depth, SkippedFiles *skipped, GError **error)
{
    g_autofree struct dirent **children = nullptr;
    bool ok = true;
    int count;

    if (depth > MAX_DIRECTORY_DEPTH) {
        return fail_invalid_input(
            error, "%s: directories are nested deeper than the limit of %d",
            directory, MAX_DIRECTORY_DEPTH);
    }
    count = scandir(directory, &children, is_visible, compare_names);
    if (count < 0) {
        return fail_invalid_input(error, "%s: %s", directory,
                                  g_strerror(errno));
    }
    for (int i = 0; i < count; i++) {
        g_autofree char *path =
            g_build_filename(directory, children[i]->d_name, nullptr);

        ok = ok && add_child(stream, path, depth, skipped, error);
        free(children[i]);
    }
    return ok;
}

bool sample_stream_add_path(SampleStream *stream, const char *path,
                            GError **error)
{
    unsigned previous_file_count = stream->entries->len;
    SkippedFiles skipped = {};
    bool ok;

    if (g_str_equal(path, "-") || !g_file_test(path, G_FILE_TEST_IS_DIR)) {
        return add_file(stream, path, error);
    }
    ok = add_directory(stream, path, 0, &skipped, error);
    if (skipped.count) {
        g_ptr_array_add(
            stream->conversion->notes,
            g_strdup_printf("left out %u file%s of other kinds: %s%s",
                            skipped.count, get_plural_suffix(skipped.count),
                            skipped.first_path,
                            skipped.count > 1 ? ", ..." : ""));
        g_free(skipped.first_path);
    }
    if (ok && stream->entries->len == previous_file_count) {
        return fail_invalid_input(
            error,
            "%s: the directory contains no .bin, .raw, .dat, .npy, "
            ".png, .jpg or .bmp file",
            path);
    }
    return ok;
}

int64_t sample_stream_get_count(const SampleStream *stream)
{
    return stream->count;
}

void sample_stream_list_files(const SampleStream *stream, GPtrArray *paths)
{
    for (unsigned i = 0; i < stream->entries->len; i++) {
        g_ptr_array_add(paths, g_strdup(get_entry(stream, i)->path));
    }
}

static unsigned find_entry(const SampleStream *stream, uint64_t index)
{
    unsigned low = 0, high = stream->entries->len;

    while (high - low > 1) {
        unsigned middle = low + (high - low) / 2;

        if (get_entry(stream, middle)->first_sample <= index) {
            low = middle;
        } else {
            high = middle;
        }
    }
    return low;
}

const char *sample_stream_get_path(const SampleStream *stream, uint64_t index,
                                   int64_t *count)
{
    const FileEntry *entry = get_entry(stream, find_entry(stream, index));

    *count = entry->count;
    return entry->path;
}

[[nodiscard]]
static InputFile *open_current_file(SampleStream *stream, GError **error)
{
    FileEntry *entry = get_entry(stream, stream->current_index);

    if (!entry->file) {
        entry->file = input_file_open(entry->path, stream->tensor,
                                      stream->conversion, error);
    }
    if (entry->file &&
        input_file_get_sample_count(entry->file) != entry->count) {
        fail_invalid_input(error,
                           "%s: the sample count changed from %" PRId64
                           " to %" PRId64 " during the run",
                           entry->path, entry->count,
                           input_file_get_sample_count(entry->file));
        return nullptr;
    }
    return entry->file;
}

bool sample_stream_seek(SampleStream *stream, uint64_t index, GError **error)
{
    InputFile *file;

    stream->current_index = find_entry(stream, index);
    file = open_current_file(stream, error);
    return file &&
           input_file_skip(
               file,
               index - get_entry(stream, stream->current_index)->first_sample,
               error);
}

ssize_t sample_stream_read(SampleStream *stream, uint8_t *samples,
                           size_t stride, size_t count, GError **error)
{
    size_t total_read = 0;

    while (total_read < count && stream->current_index < stream->entries->len) {
        InputFile *file = open_current_file(stream, error);
        ssize_t read_count =
            file ? input_file_read(file, samples + total_read * stride, stride,
                                   count - total_read, error)
                 : -1;

        if (read_count < 0) {
            return -1;
        }
        total_read += read_count;
        if (total_read < count) {
            get_entry(stream, stream->current_index++)->file = nullptr;
            input_file_free(file);
        }
    }
    return total_read;
}
