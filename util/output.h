/* SPDX-License-Identifier: MIT */
/*
 * Atomic output files: a file is either complete or not written, however the
 * program terminates. For a symbolic link, the target is replaced. Paths that
 * cannot be replaced are written in place: "-", /dev/stdout, other devices and
 * pipes.
 */
#ifndef UTIL_OUTPUT_H
#define UTIL_OUTPUT_H

#include <glib.h>

typedef struct Output Output;

[[nodiscard]]
Output *output_open(const char *path, GError **error);
[[nodiscard]]
bool output_write(Output *output, const void *data, size_t bytes,
                  GError **error);
/* Overwrite the first `bytes` bytes of the file. Fails on a pipe. */
[[nodiscard]]
bool output_overwrite_header(Output *output, const void *data, size_t bytes,
                             GError **error);
/*
 * Rename the temporary file to its target. Freeing `output` before this
 * discards the file.
 */
[[nodiscard]]
bool output_commit(Output *output, GError **error);
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/*
 * Return whether `output` is standard output, in which case other results must
 * be printed elsewhere.
 */
bool output_is_stdout(const Output *output);

/* Return the path that another program can write to before the commit. */
const char *output_get_working_path(const Output *output);

/* Flush stdout, and fail if any write to it failed. Call it in long loops. */
[[nodiscard]]
bool output_flush_stdout(GError **error);

#endif
