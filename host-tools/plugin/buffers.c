/* SPDX-License-Identifier: MIT */
#include "host-tools/plugin/buffers.h"

#include "host-tools/plugin/diagnostics.h"
#include "host-tools/plugin/shadow.h"
#include "hw/npu/abi/validate.h"

/* The maximum number of cache lines checked at one START. */
constexpr int MAX_JOB_LINES = 1 << 24;

typedef struct BufferList {
    GArray *buffers;
    OperandUse use;
    uint64_t line_count;
} BufferList;

static void add_rows(BufferList *list, Operand operand, Buffer buffer)
{
    if (!buffer.row_bytes) {
        return;
    }
    if (buffer.stride == buffer.row_bytes) {
        buffer.stride = buffer.row_bytes *= buffer.rows;
        buffer.rows = 1;
    }
    buffer.use = list->use;
    buffer.use.operand = operand;
    g_array_append_val(list->buffers, buffer);
    list->line_count +=
        (uint64_t)buffer.rows * (buffer.row_bytes / LINE_BYTES + 1);
}

static void add_block(BufferList *list, Operand operand, uint32_t base,
                      uint32_t bytes)
{
    add_rows(
        list, operand,
        (Buffer){
            .base = base, .rows = 1, .row_bytes = bytes, .stride = bytes });
}

static void add_tensor(BufferList *list, Operand operand, NpuTensor tensor,
                       uint32_t rows, uint32_t row_bytes)
{
    add_rows(list, operand,
             (Buffer){ .base = tensor.base,
                       .rows = rows,
                       .row_bytes = row_bytes,
                       .stride = tensor.row_bytes });
}

static void add_operands(BufferList *list, const uint32_t *words)
{
    NpuDescriptor d;

    npu_descriptor_decode(words, &d);
    add_block(list, OPERAND_WEIGHTS, d.weight_base, d.weight_bytes);
    add_block(list, OPERAND_PARAMS, d.param_base, d.param_bytes);
    add_tensor(list, OPERAND_INPUT0, d.input0, d.in_h, d.in_w * d.in_c);
    if (d.opcode == NPU_OP_ADD) {
        add_tensor(list, OPERAND_INPUT1, d.input1, d.in_h, d.in_w * d.in_c);
    }
    add_tensor(list, OPERAND_OUTPUT, d.output, d.out_h, d.out_w * d.out_c);
}

GArray *collect_job_buffers(Hart hart, uint32_t base, uint32_t count,
                            uint32_t job_id)
{
    BufferList list = { .buffers = g_array_new(false, false, sizeof(Buffer)) };

    for (uint32_t i = 0; i < count; i++) {
        uint32_t address = base + i * NPU_DESCRIPTOR_BYTES;
        uint32_t words[NPU_DESCRIPTOR_WORDS];
        NpuValidationError validation_error;

        if (list.line_count > MAX_JOB_LINES) {
            diagnostics_warn_unchecked(job_id, i, MAX_JOB_LINES);
            break;
        }
        list.use = (OperandUse){ .job_id = job_id, .descriptor = i };
        add_block(&list, OPERAND_DESCRIPTOR, address, NPU_DESCRIPTOR_BYTES);
        if (!guest_read_words(hart, address, words, NPU_DESCRIPTOR_WORDS) ||
            !npu_validate_descriptor(words, base, count, &validation_error)) {
            break;
        }
        add_operands(&list, words);
    }
    return list.buffers;
}

bool buffer_contains(const Buffer *buffer, uint32_t address)
{
    uint32_t offset = address - buffer->base;

    return address >= buffer->base && offset / buffer->stride < buffer->rows &&
           offset % buffer->stride < buffer->row_bytes;
}
