/* SPDX-License-Identifier: MIT */
/* Infer the extents of the axes that a file marks as dynamic. */
#ifndef COMPILER_TFLITE_SHAPES_H
#define COMPILER_TFLITE_SHAPES_H

#include "compiler/ir/graph.h"

/* Validate the shape of tensor `index`, and set its `elements` and `bytes`. */
[[nodiscard]]
bool tflite_compute_tensor_size(Graph *graph, int index, GError **error);

/*
 * A file stores each dynamic axis as 1, which is correct for the batch size but
 * not for the axes derived from it. Infer those from the stored batch size. An
 * axis that cannot be inferred stays 1, and its operator is then inconsistent.
 */
[[nodiscard]]
bool tflite_resolve_shapes(Graph *graph, GError **error);

#endif
