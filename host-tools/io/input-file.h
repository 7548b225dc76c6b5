/* SPDX-License-Identifier: MIT */
/* Read one file of samples: raw, .npy or an image. */
#ifndef HOST_TOOLS_IO_INPUT_FILE_H
#define HOST_TOOLS_IO_INPUT_FILE_H

#include "host-tools/io/convert.h"

typedef struct InputFile InputFile;

/* Return whether `path` has the extension of a supported sample format. */
bool input_file_has_sample_suffix(const char *path);

/*
 * Open `path`, which contains values of `tensor`. If `tensor` is nullptr, the
 * file must be raw, and each sample concatenates all inputs of the model.
 */
[[nodiscard]]
InputFile *input_file_open(const char *path, const GraphTensor *tensor,
                           Conversion *conversion, GError **error);
void input_file_free(InputFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(InputFile, input_file_free)

/* Return the number of samples, or -1 for a raw pipe. */
int64_t input_file_get_sample_count(const InputFile *file);
/* Return whether reopening the path would yield the same samples. */
bool input_file_can_reopen(const InputFile *file);

/* Skip `count` samples. At least that many must remain. */
[[nodiscard]]
bool input_file_skip(InputFile *file, uint64_t count, GError **error);
/*
 * Read up to `count` samples, `stride` bytes apart. Return the number read,
 * which is less than `count` only at end of file, or -1 on error.
 */
[[nodiscard]]
ssize_t input_file_read(InputFile *file, uint8_t *samples, size_t stride,
                        size_t count, GError **error);

#endif
