/* SPDX-License-Identifier: MIT */
/* Generate random samples from a seed, identically on every host. */
#ifndef HOST_TOOLS_IO_RANDOM_SAMPLES_H
#define HOST_TOOLS_IO_RANDOM_SAMPLES_H

#include "compiler/ir/graph.h"

/*
 * Generate sample `index`. It depends on no other sample, so shards agree with
 * an unsharded run.
 */
void generate_random_sample(const Graph *graph, uint32_t seed, uint64_t index,
                            uint8_t *sample);

#endif
