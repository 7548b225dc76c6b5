/* SPDX-License-Identifier: MIT */
/*
 * Detect a wrong element type in raw files. A file of float32 values or uint8
 * pixels also has a valid size for an int8 input, so only its byte statistics
 * distinguish it.
 */
#ifndef HOST_TOOLS_IO_RAW_STATISTICS_H
#define HOST_TOOLS_IO_RAW_STATISTICS_H

#include "compiler/ir/graph.h"

/* Zero-initialise before use. */
typedef struct RawStatistics {
    size_t bytes;
    /*
     * Small differences between adjacent pixels that cross the midpoint of the
     * int8 and of the uint8 range.
     */
    size_t signed_crossings, unsigned_crossings;
    /* Counts of implausible float32 values, by byte offset modulo 4. */
    size_t implausible_floats[sizeof(float)];
} RawStatistics;

/* Accumulate `sample`. Samples after the first 64 KiB are ignored. */
void raw_statistics_add_sample(RawStatistics *statistics,
                               const GraphTensor *tensor,
                               const uint8_t *sample);

/* Return the --raw-type that the samples appear to need, or nullptr. */
const char *raw_statistics_infer_type(const RawStatistics *statistics);

#endif
