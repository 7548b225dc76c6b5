/* SPDX-License-Identifier: MIT */
/* One line of an RTL vector file or a capture. See docs/capture.md. */
#ifndef HOST_TOOLS_REPLAY_VECTOR_H
#define HOST_TOOLS_REPLAY_VECTOR_H

#include "hw/npu/npu.h"

/* 64 hexadecimal digits and a NUL. */
constexpr int VECTOR_SHA256_TEXT_SIZE = 65;

/* The expected `value` of a register or a counter. */
typedef struct VectorValue {
    uint32_t id; /* register offset or counter index */
    uint64_t value;
} VectorValue;

typedef struct VectorOutput {
    NpuSpan span;
    char sha256[VECTOR_SHA256_TEXT_SIZE];
} VectorOutput;

typedef enum VectorAbortResult {
    VECTOR_ABORTED,
    VECTOR_HANGS, /* on the RTL; the model aborts and reports the erratum */
    VECTOR_DONE,
} VectorAbortResult;

typedef struct VectorAbortRange {
    uint32_t first, last;
    VectorAbortResult result;
} VectorAbortRange;

typedef struct Vector {
    char *name;
    uint32_t job_base, job_count, timeout_cycles;
    NpuStagingLayout staging_layout;
    NpuTiming timing;   /* default for addresses without a region timing */
    GArray *regions;    /* NpuRegion: sorted; includes the descriptors */
    GArray *bus_errors; /* NpuBusError */
    uint64_t abort_at;  /* job cycle of an ABORT, or 0 for none */

    /*
     * The expected results. If the line has both the specification's and the
     * RTL's, these are the ones that the model follows.
     */
    bool results_from_spec;    /* false: the results are the recorded ones */
    char *unreplayable_reason; /* if not nullptr, nothing is compared */
    GArray *registers;         /* VectorValue */
    GArray *counters;          /* VectorValue */
    GArray *retired_at;        /* uint64_t; nullptr if not given */
    GArray *outputs;           /* VectorOutput */
    GArray *aborts; /* VectorAbortRange: one more run for each cycle */
} Vector;

/* Create a vector with no memory, no job and no expected results. */
Vector *vector_new(const char *name);
[[nodiscard]]
Vector *vector_parse(const char *line, GError **error);
void vector_free(Vector *vector);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vector, vector_free)

/* Return false to stop, with `error` set. The vector is freed afterwards. */
typedef bool VectorFn(const Vector *vector, void *opaque, GError **error);

/*
 * Call `visit` for each vector in the file `path`, or in standard input for
 * "-". Parse errors are prefixed with the file name and the line number.
 */
[[nodiscard]]
bool vector_file_foreach(const char *path, VectorFn *visit, void *opaque,
                         GError **error);

#endif
