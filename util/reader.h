/* SPDX-License-Identifier: MIT */
/*
 * Read a file or a pipe sequentially, with lookahead on its first bytes. Errors
 * do not include the file name: the caller adds it.
 */
#ifndef UTIL_READER_H
#define UTIL_READER_H

#include <glib.h>
#include <stdint.h>

constexpr int READER_PEEK_BYTES = 32;

typedef struct Reader Reader;

/* A `path` of "-" opens standard input. */
[[nodiscard]]
Reader *reader_open(const char *path, GError **error);
Reader *reader_new_from_bytes(GBytes *bytes);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)

/* Return the name of `path` for messages: "standard input" for "-". */
const char *reader_get_display_name(const char *path);

/*
 * Return whether the `count` bytes at `offset` equal `bytes`. Valid only before
 * the first read, and within the first READER_PEEK_BYTES.
 */
bool reader_has_signature(const Reader *reader, size_t offset,
                          const void *bytes, size_t count);
/* Return the number of unread bytes, or -1 for a pipe. */
int64_t reader_get_remaining_bytes(const Reader *reader);

/*
 * Return the number of bytes read, which is less than `bytes` only at the end
 * of the file, or -1 on error.
 */
[[nodiscard]]
ssize_t reader_read(Reader *reader, void *buffer, size_t bytes, GError **error);
/* Read exactly `bytes` bytes. A short read is an error. */
[[nodiscard]]
bool reader_read_exact(Reader *reader, void *buffer, size_t bytes,
                       GError **error);
/* `bytes` must not exceed reader_get_remaining_bytes(), so this excludes pipes.
 */
[[nodiscard]]
bool reader_skip(Reader *reader, uint64_t bytes, GError **error);
/* Read all remaining bytes. Fails if there are more than `limit`. */
[[nodiscard]]
GBytes *reader_read_to_end(Reader *reader, size_t limit, GError **error);
/* Close the file and continue reading from `bytes`, taking ownership of it. */
void reader_replace_source(Reader *reader, GBytes *bytes);

/* Read the entire file at `path`. Fails if it exceeds `limit` bytes. */
[[nodiscard]]
GBytes *reader_read_file(const char *path, size_t limit, GError **error);

#endif
