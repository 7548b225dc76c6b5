/* SPDX-License-Identifier: MIT */
/* The output files of `rsnpu run`. All are opened before any sample runs. */
#ifndef HOST_TOOLS_CLI_RUN_RUN_FILES_H
#define HOST_TOOLS_CLI_RUN_RUN_FILES_H

#include "host-tools/cli/compare/saved-tensors.h"
#include "host-tools/cli/run/batches.h"

typedef enum RunFile {
    RUN_FILE_RESULTS,
    RUN_FILE_TENSORS,
    RUN_FILE_REPORT,
    RUN_FILE_TRACE,
    RUN_FILE_COUNT,
} RunFile;

typedef struct RunFiles {
    char *paths[RUN_FILE_COUNT]; /* nullptr if not requested */
    Output *outputs[RUN_FILE_COUNT];
    const Samples *samples;
    const GraphTensor *npy_tensor; /* the model output, if --output is .npy */
    SavedTensorsWriter *tensors_writer;
} RunFiles;

/*
 * Fail if an output file would replace the input file `path`, which may be
 * nullptr.
 */
[[nodiscard]]
bool run_files_check_input(const RunFiles *files, const char *path,
                           GError **error);

[[nodiscard]]
bool run_files_open(RunFiles *files, const Samples *samples, GError **error);
bool run_files_has_stdout(const RunFiles *files);
[[nodiscard]]
bool run_files_write_batch(RunFiles *files, const Batch *batch, GError **error);
/* Write the final .npy sample count, and the trailer of the saved tensors. */
[[nodiscard]]
bool run_files_finish(RunFiles *files, const BackendInfo *info, GError **error);
[[nodiscard]]
bool run_files_commit(RunFiles *files, GError **error);
/*
 * Call after the run has failed with *error. Commit the trace, unless writing
 * the trace caused the failure; then replace *error with a write error.
 */
void run_files_handle_failure(RunFiles *files, GError **error);
void run_files_clear(RunFiles *files);

#endif
