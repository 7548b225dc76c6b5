/* SPDX-License-Identifier: MIT */
/* Constant folding of the operators that compute shapes. */
#include "compiler/tflite/fold.h"

constexpr int SLICE_BEGIN_INPUT = 1;
constexpr int SLICE_STRIDE_INPUT = 3;

struct ConstantFolder {
    const Graph *graph;
    FoldedValues values[]; /* indexed by tensor */
};

static const FoldedValues unknown;

/*
 * Past GRAPH_MAX_RANK, drop `value` but increment `list->count`, so that the
 * size check fails.
 */
static void append_value(FoldedValues *list, int64_t value)
{
    if ((unsigned)list->count < GRAPH_MAX_RANK) {
        list->elements[list->count] = CLAMP(value, INT32_MIN, INT32_MAX);
    }
    list->count++;
}

static FoldedValues read_constant(const GraphTensor *t)
{
    FoldedValues list = unknown;

    if (!t->data || t->elements > GRAPH_MAX_RANK) {
        return unknown;
    }
    for (size_t i = 0; i < t->elements; i++) {
        if (t->type == GRAPH_INT32) {
            append_value(&list, ((const int32_t *)t->data)[i]);
        } else if (t->type == GRAPH_INT64) {
            append_value(&list, ((const int64_t *)t->data)[i]);
        }
    }
    return list;
}

ConstantFolder *constant_folder_new(const Graph *graph)
{
    ConstantFolder *constant_folder = g_malloc(
        sizeof(*constant_folder) + graph->tensor_count * sizeof(FoldedValues));

    constant_folder->graph = graph;
    for (int i = 0; i < graph->tensor_count; i++) {
        constant_folder->values[i] = read_constant(&graph->tensors[i]);
    }
    return constant_folder;
}

void constant_folder_free(ConstantFolder *constant_folder)
{
    g_free(constant_folder);
}

FoldedValues constant_folder_get_input(const ConstantFolder *constant_folder,
                                       const GraphOp *op, int index)
{
    return graph_get_op_input(constant_folder->graph, op, index)
               ? constant_folder->values[op->inputs[index]]
               : unknown;
}

int32_t multiply_folded_values(FoldedValues values)
{
    int64_t product = 1;

    for (int i = 0; i < values.count; i++) {
        product = CLAMP(product * values.elements[i], INT32_MIN, INT32_MAX);
    }
    return product;
}

/*
 * Append element `index` of `source`. A negative `index` counts from the end.
 */
static void append_element(FoldedValues *list, FoldedValues source,
                           int64_t index)
{
    if (index >= -source.count && index < source.count) {
        append_value(list,
                     source.elements[index < 0 ? index + source.count : index]);
    }
}

/* `count`, the declared size of the output, determines the end of the slice. */
static FoldedValues fold_strided_slice(const ConstantFolder *constant_folder,
                                       const GraphOp *op, size_t count)
{
    FoldedValues begin =
        constant_folder_get_input(constant_folder, op, SLICE_BEGIN_INPUT);
    FoldedValues stride =
        constant_folder_get_input(constant_folder, op, SLICE_STRIDE_INPUT);
    FoldedValues list = unknown;

    if (begin.count != 1 || stride.count != 1 || stride.elements[0] <= 0) {
        return unknown;
    }
    for (size_t i = 0; i < count; i++) {
        append_element(&list, constant_folder_get_input(constant_folder, op, 0),
                       begin.elements[0] + (int64_t)i * stride.elements[0]);
    }
    return list;
}

static FoldedValues fold_concatenation(const ConstantFolder *constant_folder,
                                       const GraphOp *op)
{
    FoldedValues list = unknown;

    for (int index = 0; index < op->input_count && list.count <= GRAPH_MAX_RANK;
         index++) {
        FoldedValues part =
            constant_folder_get_input(constant_folder, op, index);

        for (int i = 0; i < part.count; i++) {
            append_value(&list, part.elements[i]);
        }
    }
    return list;
}

static FoldedValues evaluate_operator(const ConstantFolder *constant_folder,
                                      const GraphOp *op, size_t count)
{
    const GraphTensor *in = graph_get_op_input(constant_folder->graph, op, 0);
    FoldedValues first = constant_folder_get_input(constant_folder, op, 0);
    FoldedValues second = constant_folder_get_input(constant_folder, op, 1);
    FoldedValues list = unknown;

    switch (op->opcode) {
    case GRAPH_OP_SHAPE:
        for (int axis = 0; axis < in->rank; axis++) {
            append_value(&list, in->shape[axis]);
        }
        return list;
    case GRAPH_OP_GATHER:
        for (int i = 0; i < second.count; i++) {
            append_element(&list, first, second.elements[i]);
        }
        return list;
    case GRAPH_OP_MUL:
        for (int i = 0; i < first.count && first.count == second.count; i++) {
            append_value(&list,
                         (int64_t)first.elements[i] * second.elements[i]);
        }
        return list;
    case GRAPH_OP_REDUCE_PROD:
        return first.count
                   ? (FoldedValues){ 1, { multiply_folded_values(first) } }
                   : unknown;
    case GRAPH_OP_STRIDED_SLICE:
        return fold_strided_slice(constant_folder, op, count);
    case GRAPH_OP_CONCATENATION:
    case GRAPH_OP_PACK:
        return fold_concatenation(constant_folder, op);
    case GRAPH_OP_EXPAND_DIMS:
    case GRAPH_OP_RESHAPE:
    case GRAPH_OP_SQUEEZE:
        return first;
    default:
        return unknown;
    }
}

void constant_folder_evaluate(ConstantFolder *constant_folder,
                              const GraphOp *op)
{
    size_t count = graph_get_op_output(constant_folder->graph, op, 0)->elements;

    if (count <= GRAPH_MAX_RANK) {
        FoldedValues list = evaluate_operator(constant_folder, op, count);

        constant_folder->values[op->outputs[0]] =
            (size_t)list.count == count ? list : unknown;
    }
}
