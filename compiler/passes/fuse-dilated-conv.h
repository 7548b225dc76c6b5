/* SPDX-License-Identifier: MIT */
/*
 * Fusion of dilated convolutions. With a dynamic batch size, the converter
 * emits one as SPACE_TO_BATCH_ND, an undilated convolution and
 * BATCH_TO_SPACE_ND.
 */
#ifndef COMPILER_PASSES_FUSE_DILATED_CONV_H
#define COMPILER_PASSES_FUSE_DILATED_CONV_H

#include "compiler/ir/graph.h"

typedef struct FusedGraph {
    /* A shallow copy of the original graph, with added padding tensors. */
    Graph graph;
    /* Indexed by tensor: true if its contents differ from the original's. */
    bool *changed;
    GPtrArray *allocations;
} FusedGraph;

/*
 * Replace each such sequence with a PAD, a dilated convolution and a RESHAPE.
 */
FusedGraph *fuse_dilated_convs(const Graph *graph);
void fused_graph_free(FusedGraph *fused);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FusedGraph, fused_graph_free)

#endif
