/* SPDX-License-Identifier: MIT */
/* Tensor size checks, and shape inference for dynamic axes. */
#include "compiler/tflite/shapes.h"

#include "compiler/tflite/fold.h"
#include "util/error.h"

#define FIXED_SHAPE_HINT "Convert the model with a fixed input shape"

constexpr int BATCH_AXIS = 0;

bool tflite_compute_tensor_size(Graph *graph, int index, GError **error)
{
    GraphTensor *t = &graph->tensors[index];
    /* Bounds the product of any subset of the extents, even if another is 0. */
    uint64_t byte_bound = MAX(graph_get_type_bytes(t->type), 1);

    t->elements = 1;
    for (int axis = 0; axis < t->rank; axis++) {
        if (t->shape[axis] < 0) {
            return fail_invalid_input(
                error,
                "tensor %d (%s) has a dynamic shape (extent %d on "
                "axis %d). " FIXED_SHAPE_HINT,
                index, t->name, t->shape[axis], axis);
        }
        byte_bound *= MAX(t->shape[axis], 1);
        if (byte_bound > GRAPH_MAX_TENSOR_BYTES) {
            return fail_invalid_input(
                error,
                "size of tensor %d (%s) exceeds the limit of %d "
                "MiB at axis %d (extent %d)",
                index, t->name, GRAPH_MAX_TENSOR_BYTES >> 20, axis,
                t->shape[axis]);
        }
        t->elements *= t->shape[axis];
    }
    t->bytes = t->elements * graph_get_type_bytes(t->type);
    return true;
}

static bool is_dynamic(const GraphTensor *t, int axis)
{
    return axis < t->rank && (t->dynamic_axes >> axis & 1);
}

static void set_dynamic_extent(GraphTensor *t, int axis, int64_t extent)
{
    if (is_dynamic(t, axis) && extent > 0) {
        t->shape[axis] = MIN(extent, INT32_MAX);
    }
}

/*
 * Resize the first dynamic axis of `t` that is still 1, so that `t` has
 * `elements` elements.
 */
static void resize_to_element_count(GraphTensor *t, uint64_t elements)
{
    uint64_t product = 1;
    int free_axis = t->rank;

    g_assert(t->rank >= 0 && t->rank <= GRAPH_MAX_RANK);
    for (int axis = t->rank - 1; axis >= 0 && product <= elements; axis--) {
        product *= t->shape[axis];
        free_axis =
            is_dynamic(t, axis) && t->shape[axis] == 1 ? axis : free_axis;
    }
    if (product && elements % product == 0) {
        set_dynamic_extent(t, free_axis, elements / product);
    }
}

static void resolve_reshape(GraphTensor *out, const GraphTensor *in,
                            FoldedValues target)
{
    for (int axis = 0; axis < target.count; axis++) {
        set_dynamic_extent(out, axis, target.elements[axis]);
        if (target.elements[axis] > 0) {
            out->dynamic_axes &= ~(1u << axis);
        }
    }
    resize_to_element_count(out, in->elements);
}

/* Most operators preserve the extents of `in`, or at least its batch size. */
static void copy_extents(GraphTensor *out, const GraphTensor *in)
{
    int axis_count = in->rank == out->rank ? in->rank : MIN(in->rank, 1);

    for (int axis = 0; axis < axis_count; axis++) {
        set_dynamic_extent(out, axis, MAX(in->shape[axis], out->shape[axis]));
    }
}

static void resolve_fully_connected(GraphTensor *out, const GraphTensor *in,
                                    const GraphTensor *weights)
{
    if (in->rank == out->rank && out->rank > 2) {
        copy_extents(out, in);
    } else if (weights && weights->rank == 2 && weights->elements) {
        resize_to_element_count(out, in->elements / weights->shape[1] *
                                         weights->shape[0]);
    }
}

static void resolve_output(Graph *graph, const GraphOp *op,
                           const ConstantFolder *constant_folder)
{
    const GraphTensor *in = graph_get_op_input(graph, op, 0);
    const GraphTensor *second = graph_get_op_input(graph, op, 1);
    GraphTensor *out = &graph->tensors[op->outputs[0]];
    FoldedValues operand = constant_folder_get_input(constant_folder, op, 1);
    int64_t batch = in->shape[BATCH_AXIS];

    switch (op->opcode) {
    case GRAPH_OP_RESHAPE:
        resolve_reshape(out, in, operand);
        break;
    case GRAPH_OP_EXPAND_DIMS:
    case GRAPH_OP_SQUEEZE:
        resize_to_element_count(out, in->elements);
        break;
    case GRAPH_OP_FULLY_CONNECTED:
        resolve_fully_connected(out, in, second);
        break;
    case GRAPH_OP_SPACE_TO_BATCH_ND:
        set_dynamic_extent(out, BATCH_AXIS,
                           batch * multiply_folded_values(operand));
        break;
    case GRAPH_OP_BATCH_TO_SPACE_ND:
        set_dynamic_extent(out, BATCH_AXIS,
                           batch / MAX(multiply_folded_values(operand), 1));
        break;
    case GRAPH_OP_ADD:
        if (second && second->rank == out->rank) {
            copy_extents(out, second);
        }
        if (in->rank == out->rank) {
            copy_extents(out, in);
        }
        break;
    default:
        copy_extents(out, in);
        break;
    }
}

[[nodiscard]]
static bool check_inputs_are_fixed(const Graph *graph, GError **error)
{
    for (int i = 0; i < graph->input_count; i++) {
        const GraphTensor *input = &graph->tensors[graph->inputs[i]];

        for (int axis = BATCH_AXIS + 1; axis < input->rank; axis++) {
            if (is_dynamic(input, axis) && input->shape[axis] == 1) {
                return fail_invalid_input(
                    error,
                    "input %d (%s) has a dynamic size along axis "
                    "%d; only the batch may be dynamic. " FIXED_SHAPE_HINT,
                    i, input->name, axis);
            }
        }
    }
    return true;
}

bool tflite_resolve_shapes(Graph *graph, GError **error)
{
    g_autoptr(ConstantFolder) constant_folder = constant_folder_new(graph);

    if (!check_inputs_are_fixed(graph, error)) {
        return false;
    }
    for (int i = 0; i < graph->op_count; i++) {
        const GraphOp *op = &graph->ops[i];

        if (op->output_count != 1 || !graph_get_op_input(graph, op, 0)) {
            continue;
        }
        resolve_output(graph, op, constant_folder);
        if (!tflite_compute_tensor_size(graph, op->outputs[0], error)) {
            return false;
        }
        constant_folder_evaluate(constant_folder, op);
    }
    return true;
}
