/* SPDX-License-Identifier: MIT */
/* Read files and directories of samples as one sequence. */
#ifndef HOST_TOOLS_IO_SAMPLE_STREAM_H
#define HOST_TOOLS_IO_SAMPLE_STREAM_H

#include "host-tools/io/input-file.h"

typedef struct SampleStream SampleStream;

/* The arguments are those of input_file_open(). */
SampleStream *sample_stream_new(const GraphTensor *tensor,
                                Conversion *conversion);
void sample_stream_free(SampleStream *stream);

/*
 * Append the file `path`, or the sample files below the directory `path` in
 * natural name order. Each file's size and header are validated now.
 */
[[nodiscard]]
bool sample_stream_add_path(SampleStream *stream, const char *path,
                            GError **error);

/* Return the number of samples, or -1 for a raw pipe. */
int64_t sample_stream_get_count(const SampleStream *stream);
/* Add a copy of each file's path to `paths`. */
void sample_stream_list_files(const SampleStream *stream, GPtrArray *paths);
/*
 * Return the path of the file that contains sample `index`. Set *count to that
 * file's sample count, which is -1 for a raw pipe.
 */
const char *sample_stream_get_path(const SampleStream *stream, uint64_t index,
                                   int64_t *count);

/*
 * Seek to sample `index`. Valid only before the first read, and not on a pipe.
 */
[[nodiscard]]
bool sample_stream_seek(SampleStream *stream, uint64_t index, GError **error);
/* As input_file_read(). */
[[nodiscard]]
ssize_t sample_stream_read(SampleStream *stream, uint8_t *samples,
                           size_t stride, size_t count, GError **error);

#endif
