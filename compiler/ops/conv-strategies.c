/* SPDX-License-Identifier: MIT */
/*
 * Bit-exact lowering strategies for dense, depthwise and dilated convolutions.
 */
#include "compiler/ops/conv.h"
#include "compiler/package/layout.h"
#include "util/arithmetic.h"

typedef enum ConvStrategy {
    STRATEGY_DEPTHWISE,
    STRATEGY_DENSE,
    STRATEGY_PLANES,
    CONV_STRATEGY_COUNT,
} ConvStrategy;

static const char *const strategy_names[CONV_STRATEGY_COUNT] = {
    [STRATEGY_DEPTHWISE] = "DEPTHWISE3X3 with zero weights",
    [STRATEGY_DENSE] = "dense CONV2D with zero weights",
    [STRATEGY_PLANES] =
        "dense CONV2D on a shifted copy of the input for each tap",
};

static int64_t get_max_span(const Window *window)
{
    return MAX(window_get_span(&window->rows),
               window_get_span(&window->columns));
}

static int64_t get_padded_extent(const WindowAxis *axis)
{
    return axis->before + axis->in + MAX(window_get_trailing_padding(axis), 0);
}

static bool can_use_depthwise(const Conv *conv)
{
    return conv->depthwise && conv->group_count == conv->layer.d.out_c &&
           get_max_span(&conv->window) <= DEPTHWISE_KERNEL_SIZE;
}

bool conv_can_use_dense(const Conv *conv)
{
    return get_max_span(&conv->window) <= NPU_MAX_KERNEL;
}

bool conv_can_use_planes(const Conv *conv)
{
    const Window *w = &conv->window;

    return window_is_dilated(w) && w->rows.stride * w->columns.stride == 1 &&
           w->rows.tap_count * w->columns.tap_count <= NPU_MAX_KERNEL &&
           (double)get_padded_extent(&w->rows) *
                   get_padded_extent(&w->columns) * w->channels <=
               layout_get_memory(PACKAGE_MEMORY_SDRAM)->bytes;
}

/*
 * Return the weights of `conv` as a filter whose taps are `row_cells` kernel
 * cells apart vertically, and `column_cells` horizontally.
 */
static Filter build_sparse_filter(const Conv *conv, NpuOpcode opcode,
                                  uint32_t row_cells, uint32_t column_cells)
{
    const Window *w = &conv->window;
    bool dense = opcode == NPU_OP_CONV2D;
    uint32_t output_count = conv->layer.d.out_c;
    uint32_t group_inputs = w->channels / conv->group_count;
    uint32_t cell_terms = dense ? w->channels : 1;
    uint32_t tap_bytes = conv->depthwise ? output_count : group_inputs;
    uint32_t row_bytes = w->columns.tap_count * tap_bytes;

    return (Filter){
        .data = conv->weights->data,
        .output_count = output_count,
        .output_step =
            conv->depthwise ? 1 : conv->weights->elements / output_count,
        .group_size = output_count / conv->group_count,
        .group_step = dense ? group_inputs : 0,
        .axes = {
            { w->rows.tap_count, row_cells * cell_terms, row_bytes },
            { w->columns.tap_count, column_cells * cell_terms, tap_bytes },
            { group_inputs, 1, 1 },
        },
    };
}

static bool is_pointwise(const Window *w)
{
    return w->rows.tap_count * w->columns.tap_count == 1 &&
           w->rows.stride * w->columns.stride == 1 &&
           w->rows.in == w->rows.out && w->columns.in == w->columns.out;
}

static void emit_window(Program *program, const Conv *conv, NpuOpcode opcode)
{
    Window window = conv->window;
    Layer layer = conv->layer;

    if (opcode == NPU_OP_DEPTHWISE3X3) {
        /* Extend a smaller kernel with zero taps at the bottom and right. */
        window.rows.tap_count = window.columns.tap_count =
            DEPTHWISE_KERNEL_SIZE;
        window.rows.dilation = window.columns.dilation = 1;
    }
    layer.d.opcode = opcode;
    window_apply(&window, &layer);
    layer.filter = build_sparse_filter(
        conv, opcode, conv->window.rows.dilation * layer.d.kernel_w,
        conv->window.columns.dilation);
    if (is_pointwise(&window)) {
        emit_pointwise(program, layer);
    } else {
        emit_layer(program, layer);
    }
}

static BufferRef emit_padded_input(Program *program, const Conv *conv)
{
    const WindowAxis *rows = &conv->window.rows;
    const WindowAxis *columns = &conv->window.columns;
    BufferRef input = { conv->window.input, 0 }, padded;
    const Padding padding = {
        .rank = 3,
        .input_shape = { rows->in, columns->in, conv->window.channels },
        .before = { rows->before, columns->before },
        .after = { MAX(window_get_trailing_padding(rows), 0),
                   MAX(window_get_trailing_padding(columns), 0) },
        .value = conv->layer.d.input0.zero,
    };

    if (get_padded_extent(rows) == rows->in &&
        get_padded_extent(columns) == columns->in) {
        return input;
    }
    padded = (BufferRef){ program_add_buffer(program, 0), 0 };
    emit_pad(program, &padding, input, padded);
    return padded;
}

/*
 * Copy the input of each tap to one row of a scratch buffer, then convolve that
 * buffer with a single-column kernel.
 */
static void emit_planes(Program *program, const Conv *conv)
{
    const Window *w = &conv->window;
    uint32_t tap_count = w->rows.tap_count * w->columns.tap_count;
    uint32_t position_count = w->rows.out * w->columns.out;
    uint32_t plane_bytes =
        round_up((uint64_t)position_count * w->channels, NPU_LANES);
    BufferRef input = emit_padded_input(program, conv);
    BufferRef planes = { program_add_buffer(program, 0), 0 };
    Layer copy = layer_new(NPU_OP_CLAMP, input, planes), layer = conv->layer;

    copy.role = "shift";
    layer_set_shape(&copy, w->rows.out, w->columns.out, w->channels,
                    w->channels);
    copy.d.input0.row_bytes = get_padded_extent(&w->columns) * w->channels;
    for (uint32_t tap = 0; tap < tap_count; tap++) {
        copy.d.input0.base =
            tap / w->columns.tap_count * w->rows.dilation *
                copy.d.input0.row_bytes +
            tap % w->columns.tap_count * w->columns.dilation * w->channels;
        copy.d.output.base = tap * plane_bytes;
        if (w->rows.out == 1) {
            emit_elementwise(program, copy, position_count * w->channels);
        } else {
            emit_layer(program, copy);
        }
    }
    layer.input0 = planes.buffer;
    layer_set_shape(&layer, 1, position_count, w->channels, layer.d.out_c);
    layer.d.in_h = layer.d.kernel_h = tap_count;
    layer.d.input0.row_bytes = plane_bytes;
    layer.filter =
        build_sparse_filter(conv, NPU_OP_CONV2D, w->columns.tap_count, 1);
    emit_layer(program, layer);
}

[[nodiscard]]
static bool emit_strategy(Program *program, const void *conv, unsigned strategy)
{
    if (strategy == STRATEGY_DEPTHWISE && can_use_depthwise(conv)) {
        emit_window(program, conv, NPU_OP_DEPTHWISE3X3);
    } else if (strategy == STRATEGY_DENSE && conv_can_use_dense(conv)) {
        emit_window(program, conv, NPU_OP_CONV2D);
    } else if (strategy == STRATEGY_PLANES && conv_can_use_planes(conv)) {
        emit_planes(program, conv);
    } else {
        return false;
    }
    return true;
}

void conv_emit(Lowering *l, const Conv *conv)
{
    const Window *w = &conv->window;

    if (l->operators[l->index].expanded) {
        int strategy = emit_fastest_strategy(l->program, emit_strategy, conv,
                                             CONV_STRATEGY_COUNT);

        record_rewrite(l, l->index, "%s", strategy_names[strategy]);
    } else if (can_use_depthwise(conv) &&
               w->rows.tap_count == DEPTHWISE_KERNEL_SIZE &&
               w->columns.tap_count == DEPTHWISE_KERNEL_SIZE) {
        emit_window(l->program, conv, NPU_OP_DEPTHWISE3X3);
    } else {
        emit_window(l->program, conv, NPU_OP_CONV2D);
        if (conv->depthwise) {
            record_rewrite(l, l->index, "one input channel: CONV2D");
        }
    }
}
