/* SPDX-License-Identifier: MIT */
/* Workarounds for unaligned stores, stale sums and stale staging layouts. */
#include "compiler/emit/workarounds.h"

#include "compiler/emit/cost.h"
#include "compiler/emit/emit.h"
#include "util/arithmetic.h"

/* The first channel group absorbs the stale sums; the second leaves zeros. */
constexpr int CLEARING_CHANNELS = 2 * NPU_LANES;
/* Merging one to four positions always gives a safe channel count. */
constexpr int COMPACTION_STRATEGY_COUNT = 4;

bool workaround_has_unsafe_stores(const Program *program,
                                  const NpuDescriptor *d)
{
    return !program->options.no_workarounds && cost_has_corrupt_stores(d);
}

static Layer workaround_layer_new(NpuOpcode opcode, BufferRef input,
                                  BufferRef output, const char *role)
{
    Layer layer = layer_new(opcode, input, output);

    layer.role = role;
    layer.workaround = true;
    return layer;
}

/*
 * A copy of `position_count` runs of `channels` bytes, which start `pitch`
 * bytes apart, to a contiguous output.
 */
typedef struct Compaction {
    BufferRef input, output;
    uint32_t position_count, channels, pitch;
    bool is_full_tensor; /* the positions cover the full tensor */
} Compaction;

static Layer compaction_layer_new(NpuOpcode opcode, const Compaction *task)
{
    Layer layer = workaround_layer_new(opcode, task->input, task->output,
                                       "close up channels");

    layer.padded_channels = task->is_full_tensor ? task->channels : 0;
    return layer;
}

/* Copy each position as one row, in equal segments that are safe to store. */
static void compact_by_copy(Program *program, const Compaction *task)
{
    Layer copy = compaction_layer_new(NPU_OP_CLAMP, task);
    uint32_t segment_bytes = MIN(task->channels, NPU_MAX_K_SLICE) + 1;

    do {
        segment_bytes--;
        layer_set_shape(&copy, task->position_count,
                        task->channels / segment_bytes, segment_bytes,
                        segment_bytes);
    } while (task->channels % segment_bytes ||
             workaround_has_unsafe_stores(program, &copy.d));
    copy.d.input0.row_bytes = task->pitch;
    emit_layer(program, copy);
}

/*
 * Merge every `run_count` positions into one with a convolution. A copy would
 * handle a prime channel count one byte at a time.
 */
[[nodiscard]]
static bool compact_by_convolution(Program *program, Compaction task,
                                   uint32_t run_count)
{
    Layer merge = compaction_layer_new(NPU_OP_CONV2D, &task);
    uint32_t merged_positions =
        task.position_count - task.position_count % run_count;

    layer_set_shape(&merge, merged_positions / run_count, 1,
                    run_count * task.pitch, run_count * task.channels);
    if (!merged_positions || merge.d.in_c > NPU_MAX_DIMENSION ||
        workaround_has_unsafe_stores(program, &merge.d)) {
        return false;
    }
    merge.filter = filter_new_selection(run_count, task.channels, task.pitch);
    emit_layer(program, merge);

    task.input.offset += merged_positions * task.pitch;
    task.output.offset += merged_positions * task.channels;
    task.position_count -= merged_positions;
    if (task.position_count) {
        compact_by_copy(program, &task);
    }
    return true;
}

[[nodiscard]]
static bool emit_compaction(Program *program, const void *task,
                            unsigned strategy)
{
    if (strategy > 0) {
        return compact_by_convolution(program, *(const Compaction *)task,
                                      strategy + 1);
    }
    compact_by_copy(program, task);
    return true;
}

/*
 * If the previous layer compacted the input of `layer`, read its padded input,
 * of `channels` channels, instead. Return true if so.
 */
static bool reuse_padded_input(const Program *program, Layer *layer,
                               uint32_t channels)
{
    uint32_t count = program->layers->len;
    const Layer *last = count ? program_get_layer(program, count - 1) : nullptr;
    NpuDescriptor *d = &layer->d;

    if (!last || last->output != layer->input0 ||
        last->padded_channels != d->in_c || d->input0.base ||
        d->input0.row_bytes % d->in_c) {
        return false;
    }
    layer->input0 = last->input0;
    d->input0.row_bytes = d->input0.row_bytes / d->in_c * channels;
    d->in_c = channels;
    return true;
}

/*
 * Pad the input of `layer` to `channels` channels. Depthwise layers and pools
 * need equal input and output channel counts.
 */
static void widen_input(Program *program, Layer *layer, uint32_t channels)
{
    NpuDescriptor *d = &layer->d;
    BufferRef wide = { program_add_buffer(program, 0), 0 };
    Layer widen = workaround_layer_new(
        NPU_OP_CONV2D, (BufferRef){ layer->input0, d->input0.base }, wide,
        "widen channels");

    layer_set_shape(&widen, d->in_h, d->in_w, d->in_c, channels);
    widen.filter = filter_new_selection(1, d->in_c, 0);
    if (widen.d.input0.row_bytes == d->input0.row_bytes) {
        emit_pointwise(program, widen);
    } else {
        widen.d.input0.row_bytes = d->input0.row_bytes;
        emit_layer(program, widen);
    }
    layer->input0 = wide.buffer;
    d->input0.base = 0;
    d->input0.row_bytes = d->in_w * channels;
    d->in_c = channels;
}

void workaround_align_stores(Program *program, Layer layer)
{
    NpuDescriptor *d = &layer.d;
    Compaction compaction = {
        .input.buffer = program_add_buffer(program, 0),
        .output = { layer.output, d->output.base },
        .position_count = d->out_h * d->out_w,
        .channels = d->out_c,
        .pitch = round_up(d->out_c, NPU_LANES),
    };

    compaction.is_full_tensor =
        compaction.position_count * compaction.channels ==
        program_get_buffer(program, layer.output)->bytes;
    if (d->opcode != NPU_OP_CONV2D && d->opcode != NPU_OP_FULLY_CONNECTED &&
        !reuse_padded_input(program, &layer, compaction.pitch)) {
        widen_input(program, &layer, compaction.pitch);
    }
    layer.flags |= LAYER_STORES_ALIGNED;
    layer.output = compaction.input.buffer;
    d->output.base = 0;
    d->out_c = compaction.pitch;
    d->output.row_bytes = d->out_w * compaction.pitch;
    emit_layer(program, layer);
    /* Strategy 0, the copy, always applies. */
    (void)emit_fastest_strategy(program, emit_compaction, &compaction,
                                COMPACTION_STRATEGY_COUNT);
}

/* Return a layer that reads zeros and whose output is never read. */
static Layer dummy_layer_new(Program *program, NpuOpcode opcode,
                             uint32_t channels, const char *role)
{
    BufferRef zeros = { program_add_constant(program, nullptr, channels), 0 };
    BufferRef scratch = { program_add_buffer(program, channels), 0 };
    Layer layer = workaround_layer_new(opcode, zeros, scratch, role);

    layer_set_shape(&layer, 1, 1, channels, channels);
    layer.input1 = zeros.buffer;
    return layer;
}

/*
 * Pools and CLAMP inherit the staging layout, which may be too narrow after a
 * global average or after the previous job.
 */
static bool needs_layout_reset(const Program *program, const NpuDescriptor *d)
{
    uint32_t count = program->layers->len;

    if (npu_opcode_has_weights(d->opcode) || d->opcode == NPU_OP_ADD) {
        return false;
    }
    return !count || (d->out_h * d->out_w > 1 &&
                      program_get_layer(program, count - 1)->d.opcode ==
                          NPU_OP_GLOBAL_AVERAGE_POOL);
}

unsigned workaround_prepare_state(Program *program, const NpuDescriptor *d)
{
    unsigned flags = 0;

    if (needs_layout_reset(program, d)) {
        Layer add = dummy_layer_new(program, NPU_OP_ADD, 1, "reset layout");

        program_add_layer(program, &add);
        flags |= LAYER_LAYOUT_RESET;
    }
    if (d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL) {
        Layer clear = dummy_layer_new(program, d->opcode, CLEARING_CHANNELS,
                                      "clear sums");

        clear.d.kernel_h = clear.d.kernel_w = 0;
        clear.d.stride_h = clear.d.stride_w = 0;
        program_add_layer(program, &clear);
        flags |= LAYER_SUMS_CLEARED;
    }
    return flags;
}
