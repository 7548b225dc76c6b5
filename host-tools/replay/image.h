/* SPDX-License-Identifier: MIT */
/* Parses a vector's memory image: the contents of memory before the job. */
#ifndef HOST_TOOLS_REPLAY_IMAGE_H
#define HOST_TOOLS_REPLAY_IMAGE_H

#include "host-tools/replay/fields.h"
#include "host-tools/replay/vector.h"

/* Read the "timing" member of `parent`. */
NpuTiming image_read_timing(Fields *f, JsonObject *parent);
/* Read "address" and "length" from `object`. Their sum must not exceed 2^32. */
NpuSpan image_read_span(Fields *f, JsonObject *object);

/* Return an empty array of NpuRegion that owns each region's `host` buffer. */
GArray *image_new(void);
/* Set vector->regions and vector->job_count from "memory" and "descriptors". */
void image_read(Fields *f, JsonObject *line, Vector *vector);
GArray *image_copy(const GArray *regions);

#endif
