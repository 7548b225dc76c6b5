/* SPDX-License-Identifier: MIT */
/*
 * Write and read the files of `rsnpu run --save-tensors`: a header, tagged
 * records and a SHA-256 of both. docs/rsnpu.md specifies the format.
 */
#ifndef HOST_TOOLS_CLI_COMPARE_SAVED_TENSORS_H
#define HOST_TOOLS_CLI_COMPARE_SAVED_TENSORS_H

#include "host-tools/cli/backends.h"
#include "host-tools/cli/compare/layer-outputs.h"
#include "util/output.h"

typedef struct SavedTensorsWriter SavedTensorsWriter;

/* The caller commits `output` after saved_tensors_write_trailer(). */
SavedTensorsWriter *saved_tensors_writer_new(Output *output,
                                             const Graph *graph);
[[nodiscard]]
bool saved_tensors_write_sample(SavedTensorsWriter *writer,
                                const LayerOutputs *layers, GError **error);
[[nodiscard]]
bool saved_tensors_write_trailer(SavedTensorsWriter *writer,
                                 const BackendInfo *info, GError **error);
void saved_tensors_writer_free(SavedTensorsWriter *writer);

typedef struct SavedTensorsReader SavedTensorsReader;

/*
 * Fail unless the file is intact and was saved from the model of `graph`. Set
 * the name and description of *info.
 */
[[nodiscard]]
SavedTensorsReader *
saved_tensors_reader_open(const char *path, const Graph *graph,
                          BackendInfo *info, GError **error);
uint64_t saved_tensors_get_sample_count(const SavedTensorsReader *reader);
/* Return the next sample, or nullptr after the last. */
LayerOutputs *saved_tensors_read_sample(SavedTensorsReader *reader);
void saved_tensors_reader_free(SavedTensorsReader *reader);

#endif
