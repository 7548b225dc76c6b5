/* SPDX-License-Identifier: MIT */
/* Read the expected class of each sample. docs/rsnpu.md lists the formats. */
#ifndef HOST_TOOLS_IO_LABELS_H
#define HOST_TOOLS_IO_LABELS_H

#include "host-tools/io/samples.h"

typedef struct Labels Labels;

/*
 * `class_names` may be nullptr. On success every sample has a label, unless the
 * samples come from a pipe.
 */
[[nodiscard]]
Labels *labels_read(const char *path, const Samples *samples,
                    size_t class_count, char **class_names, GError **error);
void labels_free(Labels *labels);

/*
 * Return the label of sample `index`, or -1 if a pipe has supplied more samples
 * than there are labels.
 */
int labels_get(const Labels *labels, uint64_t index);

/* Fail unless there are exactly `sample_count` labels. */
[[nodiscard]]
bool labels_check_count(const Labels *labels, uint64_t sample_count,
                        GError **error);

#endif
