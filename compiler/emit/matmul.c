/* SPDX-License-Identifier: MIT */
/*
 * Matrix products beyond FULLY_CONNECTED's single row of 4096 inputs. Several
 * rows become positions of a convolution; a longer row, a multi-cell window.
 */
#include "compiler/emit/emit.h"
#include "util/arithmetic.h"

/* A vector viewed as `height` x `width` cells of `channels` bytes. */
typedef struct VectorShape {
    uint32_t height, width, channels;
} VectorShape;

[[nodiscard]]
static bool arrange_cells(uint32_t cell_count, VectorShape *shape)
{
    for (uint32_t width = NPU_MAX_KERNEL; width > 0; width--) {
        if (cell_count % width == 0 && cell_count / width <= NPU_MAX_KERNEL) {
            shape->height = cell_count / width;
            shape->width = width;
            return true;
        }
    }
    return false;
}

/*
 * Return the shape with the minimum cell count that holds exactly `depth` bytes
 * or, if there is none, slightly more.
 */
static VectorShape reshape_vector(uint32_t depth)
{
    uint32_t min_cells = divide_round_up(depth, NPU_MAX_DIMENSION);
    VectorShape shape = {};

    for (uint32_t cell_count = min_cells;
         cell_count <= NPU_MAX_KERNEL * NPU_MAX_KERNEL; cell_count++) {
        if (depth % cell_count == 0 && arrange_cells(cell_count, &shape)) {
            shape.channels = depth / cell_count;
            return shape;
        }
    }
    while (!arrange_cells(min_cells, &shape)) {
        min_cells++;
    }
    shape.channels = round_up(divide_round_up(depth, min_cells), NPU_LANES);
    return shape;
}

uint32_t emit_get_padded_depth(uint32_t depth)
{
    VectorShape shape = reshape_vector(depth);

    return shape.height * shape.width * shape.channels;
}

/* Give `layer` one output position, whose window covers all of `shape`. */
static void set_window(Layer *layer, VectorShape shape)
{
    NpuDescriptor *d = &layer->d;

    d->in_h = d->kernel_h = shape.height;
    d->in_w = d->kernel_w = shape.width;
    d->in_c = shape.channels;
    d->out_h = d->out_w = 1;
    d->opcode = d->in_h * d->in_w == 1 ? NPU_OP_FULLY_CONNECTED : NPU_OP_CONV2D;
    layer_set_contiguous_strides(layer);
}

/*
 * Emit one row, in groups of NPU_MAX_DIMENSION output channels. Only a
 * filter_new_matrix() can exceed that limit.
 */
static void emit_row(Program *program, Layer layer)
{
    while (layer.d.out_c > NPU_MAX_DIMENSION) {
        Layer segment;

        layer.flags |= LAYER_SPLIT_FOR_SIZE;
        segment = layer;
        segment.d.out_c = segment.filter.output_count = NPU_MAX_DIMENSION;
        emit_layer(program, segment);

        layer.d.out_c = layer.filter.output_count -= NPU_MAX_DIMENSION;
        layer.filter.data += NPU_MAX_DIMENSION * layer.filter.output_step;
        layer.requant.channels += NPU_MAX_DIMENSION;
        layer.requant.count -= NPU_MAX_DIMENSION;
        layer_advance(&layer, 0, NPU_MAX_DIMENSION);
    }
    emit_layer(program, layer);
}

void emit_matmul(Program *program, Layer layer, uint32_t row_count,
                 uint32_t depth, uint32_t pitch)
{
    NpuDescriptor *d = &layer.d;

    set_window(&layer, reshape_vector(depth));
    if (row_count == 1 || d->in_h > 1 || d->input0.row_bytes > pitch ||
        d->out_c > NPU_MAX_DIMENSION) {
        for (uint32_t row = 0; row < row_count && !program_is_full(program);
             row++) {
            emit_row(program, layer);
            layer_advance(&layer, pitch, d->out_c);
        }
        return;
    }
    d->opcode = NPU_OP_CONV2D;
    d->in_h = d->out_h = row_count;
    d->input0.row_bytes = pitch;
    if (d->in_c == pitch) {
        emit_pointwise(program, layer);
    } else {
        emit_layer(program, layer);
    }
}
