/* SPDX-License-Identifier: MIT */
/* Materialize a padded tensor, one axis at a time. */
#include "compiler/emit/emit.h"

/*
 * Padding along one axis: each of `row_count` runs of `length` bytes gains
 * `before` leading and `after` trailing bytes.
 */
typedef struct PadPass {
    BufferRef input, output;
    uint32_t row_count, before, length, after;
    int32_t value;
    bool in_place; /* a single run that is already in the output */
    /* A fill is a CLAMP with equal bounds, which needs an input to read. */
    BufferRef fill_input;
    uint32_t fill_input_bytes;
} PadPass;

typedef enum PadStrategy {
    STRATEGY_COPIES,
    STRATEGY_CONVOLUTION,
    PAD_STRATEGY_COUNT,
} PadStrategy;

static void emit_fill(Program *program, const PadPass *pass, uint32_t offset,
                      uint32_t bytes)
{
    Layer layer = layer_new(NPU_OP_CLAMP, pass->fill_input, pass->output);

    layer.role = "fill";
    layer.d.act_min = layer.d.act_max = pass->value;
    layer_advance(&layer, 0, offset);
    while (bytes && !program_is_full(program)) {
        uint32_t chunk_bytes = MIN(bytes, pass->fill_input_bytes);

        emit_elementwise(program, layer, chunk_bytes);
        layer_advance(&layer, 0, chunk_bytes);
        bytes -= chunk_bytes;
    }
}

static void emit_copies(Program *program, const PadPass *pass)
{
    uint32_t pitch = pass->before + pass->length + pass->after;
    Layer copy = layer_new(NPU_OP_CLAMP, pass->input, pass->output);

    layer_advance(&copy, 0, pass->before);
    emit_fill(program, pass, 0, pass->before);
    for (uint32_t row = 1; row <= pass->row_count && !program_is_full(program);
         row++) {
        if (!pass->in_place) {
            emit_elementwise(program, copy, pass->length);
            layer_advance(&copy, pass->length, pitch);
        }
        emit_fill(program, pass, row * pitch - pass->after,
                  pass->after + (row < pass->row_count ? pass->before : 0));
    }
}

/*
 * With `pass->value` as both zero points, a channel whose weights are all 0
 * produces that value.
 */
[[nodiscard]]
static bool emit_convolution(Program *program, const PadPass *pass)
{
    uint32_t pitch = pass->before + pass->length + pass->after;
    Layer layer = layer_new(NPU_OP_CONV2D, pass->input, pass->output);

    if (pass->in_place || pitch > NPU_MAX_DIMENSION) {
        return false;
    }
    layer_set_shape(&layer, pass->row_count, 1, pass->length, pitch);
    layer.d.input0.zero = layer.d.output.zero = pass->value;
    layer.filter = filter_new_selection(1, pass->length, 0);
    layer.filter.first_output = pass->before;
    emit_pointwise(program, layer);
    return true;
}

[[nodiscard]]
static bool emit_strategy(Program *program, const void *task, unsigned strategy)
{
    const PadPass *pass = task;

    if (strategy == STRATEGY_CONVOLUTION) {
        return emit_convolution(program, pass);
    }
    if (pass->row_count > PROGRAM_MAX_LAYERS &&
        pass->before + pass->length + pass->after <= NPU_MAX_DIMENSION) {
        return false;
    }
    emit_copies(program, pass);
    return true;
}

/*
 * Add one entry to `passes` for each padded axis, innermost first. Return the
 * number of passes.
 */
static int plan_passes(const Padding *padding, PadPass *passes)
{
    uint32_t row_count = 1, cell_bytes = 1;
    int count = 0;

    g_assert(padding->rank >= 0 && padding->rank <= GRAPH_MAX_RANK);
    for (int axis = 0; axis < padding->rank; axis++) {
        row_count *= padding->input_shape[axis];
    }
    for (int axis = padding->rank - 1; axis >= 0; axis--) {
        PadPass pass = {
            .row_count = row_count /= padding->input_shape[axis],
            .before = padding->before[axis] * cell_bytes,
            .length = padding->input_shape[axis] * cell_bytes,
            .after = padding->after[axis] * cell_bytes,
            .value = padding->value,
        };

        cell_bytes = pass.before + pass.length + pass.after;
        if (cell_bytes > pass.length) {
            passes[count++] = pass;
        }
    }
    return count;
}

void emit_pad(Program *program, const Padding *padding, BufferRef input,
              BufferRef output)
{
    PadPass passes[GRAPH_MAX_RANK];
    int count = plan_passes(padding, passes);

    /*
     * Assign buffers in reverse order: if a pass has a single run, the previous
     * pass can write directly to its output.
     */
    for (int i = count - 1; i >= 0; i--) {
        PadPass *pass = &passes[i];

        pass->fill_input = input;
        pass->fill_input_bytes = passes[0].row_count * passes[0].length;
        pass->in_place = i > 0 && pass->row_count == 1;
        pass->output = output;
        if (pass->in_place) {
            output.offset += pass->before;
        } else {
            output =
                i ? (BufferRef){ program_add_buffer(program, 0), 0 } : input;
        }
        pass->input = output;
    }
    for (int i = 0; i < count; i++) {
        /* One of the two strategies always applies. */
        (void)emit_fastest_strategy(program, emit_strategy, &passes[i],
                                    PAD_STRATEGY_COUNT);
    }
}
