/* SPDX-License-Identifier: MIT */
#include "util/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/error.h"

constexpr int CHUNK_BYTES = 1 << 16;

struct Reader {
    GBytes *buffered; /* consumed before reading from `fd` */
    size_t buffered_offset;
    int fd;                 /* -1 if `buffered` is the only source */
    int64_t file_remaining; /* unread bytes of `fd`; -1 for a pipe */
};

static size_t count_buffered_bytes(const Reader *reader)
{
    return g_bytes_get_size(reader->buffered) - reader->buffered_offset;
}

Reader *reader_new_from_bytes(GBytes *bytes)
{
    Reader *reader = g_new0(Reader, 1);

    reader->buffered = bytes ? g_bytes_ref(bytes) : g_bytes_new(nullptr, 0);
    reader->fd = -1;
    return reader;
}

Reader *reader_open(const char *path, GError **error)
{
    g_autoptr(Reader) reader = reader_new_from_bytes(nullptr);
    uint8_t lookahead[READER_PEEK_BYTES];
    struct stat status;
    ssize_t count;

    reader->fd = g_str_equal(path, "-")
                     ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                     : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (reader->fd < 0 || fstat(reader->fd, &status) != 0) {
        fail_with_errno(error);
        return nullptr;
    }
    reader->file_remaining =
        S_ISREG(status.st_mode)
            ? status.st_size - lseek(reader->fd, 0, SEEK_CUR)
            : -1;
    count = reader_read(reader, lookahead, sizeof(lookahead), error);
    if (count < 0) {
        return nullptr;
    }
    g_bytes_unref(reader->buffered);
    reader->buffered = g_bytes_new(lookahead, count);
    return g_steal_pointer(&reader);
}

void reader_replace_source(Reader *reader, GBytes *bytes)
{
    if (reader->fd >= 0) {
        close(reader->fd);
    }
    g_bytes_unref(reader->buffered);
    *reader = (Reader){ .buffered = bytes, .fd = -1 };
}

void reader_free(Reader *reader)
{
    if (reader) {
        reader_replace_source(reader, nullptr);
        g_free(reader);
    }
}

const char *reader_get_display_name(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}

bool reader_has_signature(const Reader *reader, size_t offset,
                          const void *bytes, size_t count)
{
    const void *buffered =
        g_bytes_get_region(reader->buffered, 1, offset, count);

    return buffered && memcmp(buffered, bytes, count) == 0;
}

int64_t reader_get_remaining_bytes(const Reader *reader)
{
    return reader->file_remaining < 0
               ? -1
               : reader->file_remaining + (int64_t)count_buffered_bytes(reader);
}

ssize_t reader_read(Reader *reader, void *buffer, size_t bytes, GError **error)
{
    const uint8_t *buffered = g_bytes_get_data(reader->buffered, nullptr);
    size_t offset = MIN(bytes, count_buffered_bytes(reader));

    if (offset) {
        memcpy(buffer, buffered + reader->buffered_offset, offset);
        reader->buffered_offset += offset;
    }
    while (offset < bytes && reader->fd >= 0) {
        ssize_t count =
            read(reader->fd, (char *)buffer + offset, bytes - offset);

        if (count == 0) {
            break;
        }
        if (count < 0 && errno != EINTR) {
            fail_with_errno(error);
            return -1;
        }
        count = MAX(count, 0);
        offset += count;
        if (reader->file_remaining > 0) {
            reader->file_remaining -= MIN(count, reader->file_remaining);
        }
    }
    return offset;
}

bool reader_read_exact(Reader *reader, void *buffer, size_t bytes,
                       GError **error)
{
    ssize_t count = reader_read(reader, buffer, bytes, error);

    if (count >= 0 && (size_t)count < bytes) {
        return fail_invalid_input(
            error, "the file is truncated: a read of %zu bytes returned %zd",
            bytes, count);
    }
    return count >= 0;
}

bool reader_skip(Reader *reader, uint64_t bytes, GError **error)
{
    size_t from_buffer = MIN(bytes, count_buffered_bytes(reader));

    reader->buffered_offset += from_buffer;
    bytes -= from_buffer;
    reader->file_remaining -= bytes;
    return !bytes || lseek(reader->fd, bytes, SEEK_CUR) >= 0 ||
           fail_with_errno(error);
}

GBytes *reader_read_to_end(Reader *reader, size_t limit, GError **error)
{
    g_autoptr(GByteArray) contents = g_byte_array_new();
    ssize_t count = CHUNK_BYTES;

    while (count == CHUNK_BYTES) {
        size_t offset = contents->len;

        g_byte_array_set_size(contents, offset + CHUNK_BYTES);
        count =
            reader_read(reader, contents->data + offset, CHUNK_BYTES, error);
        if (count < 0) {
            return nullptr;
        }
        g_byte_array_set_size(contents, offset + count);
        if (contents->len + (size_t)MAX(reader_get_remaining_bytes(reader), 0) >
            limit) {
            fail_invalid_input(error, "the file is above the limit of %zu MiB",
                               limit >> 20);
            return nullptr;
        }
    }
    return g_byte_array_free_to_bytes(g_steal_pointer(&contents));
}

GBytes *reader_read_file(const char *path, size_t limit, GError **error)
{
    g_autoptr(Reader) reader = reader_open(path, error);

    return reader ? reader_read_to_end(reader, limit, error) : nullptr;
}
