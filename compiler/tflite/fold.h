/* SPDX-License-Identifier: MIT */
/* Evaluate the integer arithmetic that converters emit to compute shapes. */
#ifndef COMPILER_TFLITE_FOLD_H
#define COMPILER_TFLITE_FOLD_H

#include "compiler/ir/graph.h"

/* The values of a small integer tensor. `count` is 0 if they are unknown. */
typedef struct FoldedValues {
    int count;
    int32_t elements[GRAPH_MAX_RANK];
} FoldedValues;

typedef struct ConstantFolder ConstantFolder;

ConstantFolder *constant_folder_new(const Graph *graph);
void constant_folder_free(ConstantFolder *constant_folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConstantFolder, constant_folder_free)

/*
 * Evaluate `op`, which must have a first input and exactly one output. Call
 * this in execution order.
 */
void constant_folder_evaluate(ConstantFolder *constant_folder,
                              const GraphOp *op);
FoldedValues constant_folder_get_input(const ConstantFolder *constant_folder,
                                       const GraphOp *op, int index);

/* Return the product of `values`, saturated to int32_t. */
int32_t multiply_folded_values(FoldedValues values);

#endif
