/* SPDX-License-Identifier: MIT */
/* Generate and corrupt seeded random graphs. */
#ifndef TESTS_UNIT_COMPILER_RANDOM_GRAPH_H
#define TESTS_UNIT_COMPILER_RANDOM_GRAPH_H

#include "tests/unit/compiler/graph-builder.h"

/* Build a few operators that --expand accepts, shaped near the NPU's limits. */
GraphBuilder build_random_graph(uint32_t seed);

/* Corrupt one property that the TFLite reader does not validate. */
void corrupt_graph(GraphBuilder *builder);

#endif
