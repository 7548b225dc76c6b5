/* SPDX-License-Identifier: MIT */
/* Lowering of PAD: deferred for consumers that fold it, else materialized. */
#include "compiler/ops/window.h"

void materialize_pending_pad(Lowering *l, Value *value)
{
    PendingPad *pending_pad = value->pending_pad;

    l->program->op_index = pending_pad->op_index;
    emit_pad(l->program, &pending_pad->padding,
             (BufferRef){ pending_pad->source, 0 },
             (BufferRef){ value->buffer, 0 });
    l->program->op_index = l->index;
    pending_pad->materialized = true;
    l->operators[pending_pad->op_index].unit = PACKAGE_UNIT_NPU;
    record_rewrite(l, pending_pad->op_index, "materialised");
}

bool padding_get_spatial_amounts(const Padding *padding,
                                 const GraphTensor *image, uint32_t before[2],
                                 uint32_t after[2])
{
    int axis = -1;

    before[0] = before[1] = after[0] = after[1] = 0;
    /* A view that only adds or removes axes of extent 1 preserves the rest. */
    for (int i = 0; i < padding->rank; i++) {
        uint32_t extent =
            padding->before[i] + padding->input_shape[i] + padding->after[i];

        if (extent == 1) {
            continue;
        }
        do {
            axis++;
        } while (axis < IMAGE_RANK && image->shape[axis] == 1);
        if (axis == IMAGE_RANK || (uint32_t)image->shape[axis] != extent) {
            return false;
        }
        if (axis == AXIS_HEIGHT || axis == AXIS_WIDTH) {
            before[axis - AXIS_HEIGHT] = padding->before[i];
            after[axis - AXIS_HEIGHT] = padding->after[i];
        } else if (extent != padding->input_shape[i]) {
            return false;
        }
    }
    return true;
}

[[nodiscard]]
static bool read_pad_amounts(Lowering *l, Padding *padding)
{
    int64_t pairs[GRAPH_MAX_RANK][2];

    padding->rank = l->in->rank;
    if (!read_integer_input(l, 1, 2 * padding->rank, pairs[0])) {
        return false;
    }
    for (int axis = 0; axis < padding->rank; axis++) {
        int64_t before = pairs[axis][0], after = pairs[axis][1];
        int64_t total_padding = l->out->shape[axis] - l->in->shape[axis];

        if (before < 0 || before > total_padding ||
            after != total_padding - before) {
            return false;
        }
        padding->input_shape[axis] = l->in->shape[axis];
        padding->before[axis] = before;
        padding->after[axis] = after;
    }
    return l->out->rank == l->in->rank;
}

[[nodiscard]]
static bool read_padding(Lowering *l, Padding *padding)
{
    const GraphTensor *value = graph_get_op_input(l->graph, l->op, 2);

    if (!read_pad_amounts(l, padding)) {
        return !l->diagnostics[l->index] &&
               reject_malformed(l, l->out,
                                "output shape does not match the input shape "
                                "plus the paddings");
    }
    if (value &&
        (!value->data || value->type != GRAPH_INT8 || value->elements != 1)) {
        return reject_unsupported(
            l, value, "pad with a constant",
            "the padding value must be a constant with one int8 element");
    }
    padding->value = value ? *(int8_t *)value->data : l->out->zero_points[0];
    return true;
}

bool lower_pad(Lowering *l)
{
    PendingPad *pending_pad = g_new0(PendingPad, 1);
    Value *input, *output;

    g_ptr_array_add(l->program->allocations, pending_pad);
    if (!check_int8_input_and_output(l) || !check_same_quantization(l) ||
        !read_padding(l, &pending_pad->padding)) {
        return false;
    }
    if (l->out->elements == l->in->elements) {
        return lower_view(l);
    }
    input = value_get(l, l->in);
    pending_pad->op_index = l->index;
    pending_pad->source = value_get_npu_input(l, input).buffer;
    pending_pad->source_min_value = input->min_value;
    output = value_define(l, l->out, STAGE_JOB);
    output->min_value = MIN(input->min_value, pending_pad->padding.value);
    output->pending_pad = pending_pad;
    return true;
}
