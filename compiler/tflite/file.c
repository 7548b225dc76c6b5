/* SPDX-License-Identifier: MIT */
/* Read a model from a file, with memory use bounded by GRAPH_MAX_FILE_BYTES. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "compiler/ir/graph.h"
#include "util/error.h"

constexpr int CHUNK_BYTES = 1 << 16;

static bool set_file_size_error(uint64_t min_bytes, GError **error)
{
    return fail_invalid_input(error,
                              "file size (at least %" PRIu64
                              " bytes) exceeds the limit of %d MiB",
                              min_bytes, GRAPH_MAX_FILE_BYTES >> 20);
}

/* fstat() gives no size for a pipe, so the loop checks the limit again. */
[[nodiscard]]
static bool read_stream(FILE *stream, GByteArray *contents, GError **error)
{
    struct stat status;

    if (!fstat(fileno(stream), &status) &&
        status.st_size > GRAPH_MAX_FILE_BYTES) {
        return set_file_size_error(status.st_size, error);
    }
    while (!feof(stream)) {
        size_t bytes_read = contents->len;

        g_byte_array_set_size(contents, bytes_read + CHUNK_BYTES);
        bytes_read +=
            fread(contents->data + bytes_read, 1, CHUNK_BYTES, stream);
        if (ferror(stream)) {
            return fail_invalid_input(error, "%s",
                                      errno == EISDIR
                                          ? "a directory, not a TFLite model"
                                          : g_strerror(errno));
        }
        if (bytes_read > GRAPH_MAX_FILE_BYTES) {
            return set_file_size_error(bytes_read, error);
        }
        g_byte_array_set_size(contents, bytes_read);
    }
    return true;
}

[[nodiscard]]
static bool read_path(const char *path, GByteArray *contents, GError **error)
{
    FILE *stream = fopen(path, "rbe");
    bool ok;

    if (!stream) {
        return fail_with_errno(error);
    }
    ok = read_stream(stream, contents, error);
    fclose(stream);
    return ok;
}

Graph *graph_read_file(const char *path, GError **error)
{
    GByteArray *contents = g_byte_array_new();
    bool ok = read_path(path, contents, error);
    g_autoptr(GBytes) source = g_byte_array_free_to_bytes(contents);
    Graph *graph = ok ? graph_read(source, error) : nullptr;

    if (!graph) {
        g_prefix_error(error, "%s: ", path);
    }
    return graph;
}
