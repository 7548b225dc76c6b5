/* SPDX-License-Identifier: MIT */
/*
 * Labels keyed by file path. The paths may come from another machine, so a file
 * matches the row that shares its longest path suffix.
 */
#ifndef HOST_TOOLS_IO_FILE_LABELS_H
#define HOST_TOOLS_IO_FILE_LABELS_H

#include "host-tools/io/samples.h"

typedef struct FileLabels FileLabels;

FileLabels *file_labels_new(void);
void file_labels_free(FileLabels *labels);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileLabels, file_labels_free)

/* `path` may use backslashes, and may omit the file extension. */
void file_labels_add(FileLabels *labels, const char *path, int label);

/*
 * Fill `values` with one int label per sample. Fail if a file matches no row,
 * or if two files match the same row.
 */
[[nodiscard]]
bool file_labels_match(FileLabels *labels, const Samples *samples,
                       GArray *values, GError **error);

#endif
