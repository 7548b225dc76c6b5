/* SPDX-License-Identifier: MIT */
/* Choose the shape of pointwise and elementwise operations. */
#include "compiler/emit/emit.h"
#include "compiler/emit/workarounds.h"
#include "compiler/passes/tiling.h"

/* Maximum channel counts for elementwise operations. */
constexpr int MAX_CHANNELS = 1024;       /* more would shorten the passes */
constexpr int MAX_RESCALE_CHANNELS = 64; /* weights grow quadratically */
/* Multiples of NPU_LANES that are safe to store at any address. */
constexpr int SAFE_CHANNELS = 248;
constexpr int SAFE_RESCALE_CHANNELS = 56;

static uint64_t count_passes(const Program *program, NpuDescriptor d)
{
    return emit_needs_split(program, &d)
               ? UINT64_MAX
               : tiling_minimize_passes(&d, &program->options);
}

void emit_pointwise(Program *program, Layer layer)
{
    uint32_t position_count = layer.d.out_h * layer.d.out_w;
    uint64_t min_passes = count_passes(program, layer.d);
    Layer best = layer;

    if (min_passes == UINT64_MAX) {
        /* A single column is the cheapest shape to split. */
        layer_set_shape(&best, position_count, 1, layer.d.in_c, layer.d.out_c);
    } else if (program->options.no_tuning) {
        min_passes = 0;
    }
    for (uint32_t width = MIN(position_count, NPU_MAX_DIMENSION);
         width > 0 && min_passes > (position_count - 1) / NPU_LANES + 1;
         width--) {
        if (position_count % width == 0) {
            uint64_t passes;

            layer_set_shape(&layer, position_count / width, width, layer.d.in_c,
                            layer.d.out_c);
            passes = count_passes(program, layer.d);
            if (passes < min_passes) {
                min_passes = passes;
                best = layer;
            }
        }
    }
    emit_layer(program, best);
}

typedef struct ElementwiseTask {
    Layer layer;
    uint32_t bytes;
} ElementwiseTask;

typedef enum ElementwiseStrategy {
    STRATEGY_GIVEN_SHAPE,
    STRATEGY_FULL_PASSES,
    STRATEGY_MAX_CHANNELS,
    STRATEGY_WITH_TAIL,
    ELEMENTWISE_STRATEGY_COUNT,
} ElementwiseStrategy;

static bool is_rescale(const Layer *layer)
{
    return layer->d.opcode == NPU_OP_CONV2D;
}

[[nodiscard]]
static bool emit_if_safe(Program *program, Layer layer)
{
    if (workaround_has_unsafe_stores(program, &layer.d)) {
        return false;
    }
    if (is_rescale(&layer)) {
        layer.filter = filter_new_selection(1, layer.d.in_c, 0);
    }
    emit_pointwise(program, layer);
    return true;
}

[[nodiscard]]
static bool emit_column(Program *program, Layer layer, uint32_t position_count,
                        uint32_t channels)
{
    layer_set_shape(&layer, position_count, 1, channels, channels);
    return emit_if_safe(program, layer);
}

/*
 * Emit `task` with the largest safe channel count that divides `task->bytes`,
 * is a multiple of `multiple` and is at most `max_channels`.
 */
[[nodiscard]]
static bool emit_without_tail(Program *program, const ElementwiseTask *task,
                              uint32_t max_channels, uint32_t multiple)
{
    max_channels =
        MIN(max_channels,
            is_rescale(&task->layer) ? MAX_RESCALE_CHANNELS : MAX_CHANNELS);
    for (uint32_t channels = max_channels - max_channels % multiple;
         channels > 0; channels -= multiple) {
        if (task->bytes % channels == 0 &&
            emit_column(program, task->layer, task->bytes / channels,
                        channels)) {
            return true;
        }
    }
    return false;
}

static void emit_with_tail(Program *program, Layer layer, uint32_t bytes)
{
    uint32_t channels =
        is_rescale(&layer) ? SAFE_RESCALE_CHANNELS : SAFE_CHANNELS;
    uint32_t tail = bytes % channels;

    if (bytes > tail) {
        /* This channel count is always safe. */
        (void)emit_column(program, layer, bytes / channels, channels);
        layer_advance(&layer, bytes - tail, bytes - tail);
    }
    if (tail && !emit_column(program, layer, 1, tail)) {
        /* Splitting off NPU_LANES channels makes both segments safe. */
        (void)emit_column(program, layer, 1, NPU_LANES);
        layer_advance(&layer, NPU_LANES, NPU_LANES);
        (void)emit_column(program, layer, 1, tail - NPU_LANES);
    }
}

[[nodiscard]]
static bool emit_strategy(Program *program, const void *opaque,
                          unsigned strategy)
{
    const ElementwiseTask *task = opaque;
    uint32_t given_channels = task->layer.d.out_c;

    switch (strategy) {
    case STRATEGY_GIVEN_SHAPE:
        return given_channels > 0 && given_channels <= NPU_MAX_DIMENSION &&
               emit_if_safe(program, task->layer);
    case STRATEGY_FULL_PASSES:
        return emit_without_tail(program, task, task->bytes / NPU_LANES,
                                 NPU_LANES);
    case STRATEGY_MAX_CHANNELS:
        return emit_without_tail(program, task, task->bytes, 1);
    default:
        emit_with_tail(program, task->layer, task->bytes);
        return true;
    }
}

void emit_elementwise(Program *program, Layer layer, uint32_t bytes)
{
    ElementwiseTask task = { layer, bytes };

    if (!program->options.no_tuning ||
        !emit_strategy(program, &task, STRATEGY_GIVEN_SHAPE)) {
        /* STRATEGY_WITH_TAIL always applies. */
        (void)emit_fastest_strategy(program, emit_strategy, &task,
                                    ELEMENTWISE_STRATEGY_COUNT);
    }
}
