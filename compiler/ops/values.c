/* SPDX-License-Identifier: MIT */
/* Track the buffer of each tensor and the stage that produces it. */
#include "compiler/ops/lowering.h"

static Value *value_new(Lowering *l, const GraphTensor *tensor, uint32_t buffer,
                        Stage stage)
{
    Value *value = g_new(Value, 1);

    *value = (Value){
        .buffer = buffer,
        .stage = stage,
        .producer = l->index,
        .min_value = INT8_MIN,
    };
    g_ptr_array_add(l->program->allocations, value);
    l->values[tensor - l->graph->tensors] = value;
    return value;
}

Value *value_define(Lowering *l, const GraphTensor *tensor, Stage stage)
{
    return value_new(l, tensor, program_add_buffer(l->program, tensor->bytes),
                     stage);
}

Value *value_get(Lowering *l, const GraphTensor *tensor)
{
    Value *value = l->values[tensor - l->graph->tensors];

    if (value) {
        return value;
    }
    return value_new(
        l, tensor,
        program_add_constant(l->program, tensor->data, tensor->bytes),
        STAGE_BEFORE_JOB);
}

BufferRef value_materialize(Lowering *l, Value *value)
{
    if (value->pending_pad && !value->pending_pad->materialized) {
        materialize_pending_pad(l, value);
    }
    return (BufferRef){ value->buffer, 0 };
}

BufferRef value_get_npu_input(Lowering *l, Value *value)
{
    if (value->stage == STAGE_AFTER_JOB && !l->diagnostics[value->producer]) {
        Lowering producer_state = *l;

        producer_state.index = value->producer;
        producer_state.op = &l->graph->ops[producer_state.index];
        reject_unsupported(
            &producer_state,
            graph_get_op_output(l->graph, producer_state.op, 0),
            "move it to the end of the model, or split the model in two here",
            "this operator runs on the CPU after the NPU job, but operator %d "
            "(%s) needs its result on the NPU",
            l->index, l->op->name);
    }
    return value_materialize(l, value);
}

BufferRef value_define_npu_output(Lowering *l, int32_t min_value)
{
    Value *value = value_define(l, l->out, STAGE_JOB);

    value->min_value = min_value;
    l->operators[l->index].unit = PACKAGE_UNIT_NPU;
    return (BufferRef){ value->buffer, 0 };
}

void record_rewrite(Lowering *l, int op_index, const char *format, ...)
{
    g_autofree char *text = nullptr;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    package_add_rewrite(&l->operators[op_index], text);
}
