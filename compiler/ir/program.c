/* SPDX-License-Identifier: MIT */
/* Construct a Program and its layers. */
#include "compiler/ir/program.h"

Program *program_new(const CompileOptions *options)
{
    Program *program = g_new0(Program, 1);

    program->options = *options;
    program->buffers = g_array_new(false, false, sizeof(Buffer));
    program->pre_job_steps = g_array_new(false, false, sizeof(CpuStep));
    program->post_job_steps = g_array_new(false, false, sizeof(CpuStep));
    program->layers = g_array_new(false, false, sizeof(Layer));
    program->allocations = g_ptr_array_new_with_free_func(g_free);
    program->estimates = g_hash_table_new_full(
        g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    return program;
}

void program_free(Program *program)
{
    g_array_unref(program->buffers);
    g_array_unref(program->pre_job_steps);
    g_array_unref(program->post_job_steps);
    g_array_unref(program->layers);
    g_ptr_array_unref(program->allocations);
    g_hash_table_unref(program->estimates);
    g_free(program);
}

uint32_t program_add_buffer(Program *program, uint32_t bytes)
{
    Buffer buffer = { .bytes = bytes };

    return g_array_append_val(program->buffers, buffer)->len - 1;
}

uint32_t program_add_constant(Program *program, const void *data,
                              uint32_t bytes)
{
    Buffer buffer = {
        .bytes = bytes,
        .constant = true,
        .data = data,
        .data_bytes = data ? bytes : 0,
    };

    return g_array_append_val(program->buffers, buffer)->len - 1;
}

Channel *program_new_channels(Program *program, uint32_t count)
{
    Channel *channels = g_new0(Channel, count);

    g_ptr_array_add(program->allocations, channels);
    return channels;
}

static void set_operand_size(NpuTensor *tensor, uint32_t height,
                             uint32_t row_length)
{
    /*
     * A single row needs no stride, and one above `row_length` would be a gap.
     */
    if (height == 1) {
        tensor->row_bytes = row_length;
    }
    tensor->bytes = (height - 1) * tensor->row_bytes + row_length;
}

void program_add_layer(Program *program, const Layer *layer)
{
    Layer copy = *layer;
    NpuDescriptor *d = &copy.d;

    if (program_is_full(program)) {
        return;
    }
    copy.op_index = program->op_index;
    set_operand_size(&d->input0, d->in_h, d->in_w * d->in_c);
    set_operand_size(&d->output, d->out_h, d->out_w * d->out_c);
    if (d->opcode == NPU_OP_ADD) {
        set_operand_size(&d->input1, d->in_h, d->in_w * d->in_c);
    } else {
        d->input1 = (NpuTensor){};
    }
    d->weight_bytes = MIN(filter_get_packed_bytes(d), UINT32_MAX);
    d->param_bytes = requant_get_packed_bytes(d);
    g_array_append_val(program->layers, copy);
}

Layer layer_new(NpuOpcode opcode, BufferRef input, BufferRef output)
{
    return (Layer){
        .d = {
            .opcode = opcode,
            .input0.base = input.offset,
            .output.base = output.offset,
            .kernel_h = 1,
            .kernel_w = 1,
            .stride_h = 1,
            .stride_w = 1,
            .tile_h = 1,
            .tile_w = 1,
            .act_min = INT8_MIN,
            .act_max = INT8_MAX,
        },
        .input0 = input.buffer,
        .output = output.buffer,
        .requant = requant_identity,
    };
}

void layer_set_shape(Layer *layer, uint32_t height, uint32_t width,
                     uint32_t in_c, uint32_t out_c)
{
    NpuDescriptor *d = &layer->d;

    d->in_h = d->out_h = height;
    d->in_w = d->out_w = width;
    d->in_c = in_c;
    d->out_c = out_c;
    layer_set_contiguous_strides(layer);
}

void layer_set_contiguous_strides(Layer *layer)
{
    NpuDescriptor *d = &layer->d;

    d->input0.row_bytes = d->input1.row_bytes = d->in_w * d->in_c;
    d->output.row_bytes = d->out_w * d->out_c;
}

void layer_advance(Layer *layer, uint32_t input_bytes, uint32_t output_bytes)
{
    layer->d.input0.base += input_bytes;
    layer->d.input1.base += input_bytes;
    layer->d.output.base += output_bytes;
}
