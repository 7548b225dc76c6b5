/* SPDX-License-Identifier: MIT */
/*
 * Lowering of MEAN. It rescales the full sum once, so only a convolution with
 * weights of 0 and 1 is bit-exact; the average pools round differently. The
 * strategies differ in the number of zero weights that the NPU multiplies.
 */
#include <inttypes.h>

#include "compiler/ir/quantize.h"
#include "compiler/ops/lowering.h"

/* The input viewed as `row_count` x `count` x `channels`, averaged over
 * `count`. */
typedef struct Mean {
    uint32_t row_count, count, channels;
    Layer layer;
} Mean;

typedef enum MeanStrategy {
    STRATEGY_COLUMNS,
    STRATEGY_REGROUPED,
    STRATEGY_DIAGONAL,
    MEAN_STRATEGY_COUNT,
} MeanStrategy;

static const char *const strategy_names[MEAN_STRATEGY_COUNT] = {
    [STRATEGY_COLUMNS] = "CONV2D down columns of 8 channels",
    [STRATEGY_REGROUPED] =
        "channels regrouped in eights, then summed by CONV2D",
    [STRATEGY_DIAGONAL] = "one sum with diagonal weights",
};

static void sum_columns(Program *program, const Mean *mean, Layer layer,
                        uint32_t columns, uint32_t width)
{
    layer_set_shape(&layer, 1, columns, width, width);
    layer.d.in_h = layer.d.kernel_h = mean->count;
    layer.d.input0.row_bytes = mean->channels;
    layer.filter = filter_new_sum(width, mean->count);
    emit_layer(program, layer);
}

/*
 * View the input as an image with one row for each position and one column for
 * each group of NPU_LANES channels.
 */
static void emit_columns(Program *program, const Mean *mean, Layer layer)
{
    uint32_t tail = mean->channels % NPU_LANES, aligned = mean->channels - tail;

    if (aligned) {
        sum_columns(program, mean, layer, aligned / NPU_LANES, NPU_LANES);
        layer_advance(&layer, aligned, aligned);
    }
    if (tail) {
        sum_columns(program, mean, layer, 1, tail);
    }
}

/*
 * Copy each of `group_count` groups of `width` channels to one row of a scratch
 * buffer, then sum each row.
 */
static void sum_groups(Program *program, const Mean *mean, Layer layer,
                       uint32_t group_count, uint32_t width)
{
    uint32_t depth = mean->count * width, pitch = emit_get_padded_depth(depth);
    BufferRef scratch = { program_add_buffer(program, 0), 0 };
    Layer copy =
        layer_new(NPU_OP_CLAMP,
                  (BufferRef){ layer.input0, layer.d.input0.base }, scratch);

    copy.role = "regroup";
    layer_set_shape(&copy, mean->count, 1, width, width);
    copy.d.input0.row_bytes = mean->channels;
    for (uint32_t i = 0; i < group_count; i++) {
        emit_layer(program, copy);
        layer_advance(&copy, width, pitch);
    }
    layer.input0 = scratch.buffer;
    layer.d.input0.base = 0;
    layer.d.out_c = width;
    layer.filter = filter_new_sum(width, mean->count);
    emit_matmul(program, layer, group_count, depth, pitch);
}

static uint32_t get_group_width(const Mean *mean)
{
    return MIN(EMIT_MAX_DEPTH / mean->count, NPU_LANES);
}

static void emit_regrouped(Program *program, const Mean *mean, Layer layer)
{
    uint32_t remaining = mean->channels;

    while (remaining && !program_is_full(program)) {
        uint32_t width = MIN(get_group_width(mean), remaining);
        uint32_t group_count = MIN(remaining / width, NPU_LANES);

        sum_groups(program, mean, layer, group_count, width);
        layer_advance(&layer, group_count * width, group_count * width);
        remaining -= group_count * width;
    }
}

[[nodiscard]]
static bool emit_diagonal(Program *program, const Mean *mean)
{
    uint32_t depth = mean->count * mean->channels;
    Layer layer = mean->layer;

    if (depth > EMIT_MAX_DEPTH || mean->channels > NPU_MAX_DIMENSION) {
        return false;
    }
    layer.d.out_c = mean->channels;
    layer.filter = filter_new_sum(mean->channels, mean->count);
    emit_matmul(program, layer, mean->row_count, depth, depth);
    return true;
}

[[nodiscard]]
static bool emit_strategy(Program *program, const void *task, unsigned strategy)
{
    const Mean *mean = task;
    Layer layer = mean->layer;

    if (strategy == STRATEGY_DIAGONAL) {
        return emit_diagonal(program, mean);
    }
    if (strategy == STRATEGY_COLUMNS
            ? mean->count > NPU_MAX_KERNEL
            : mean->channels <= get_group_width(mean)) {
        return false;
    }
    for (uint32_t row = 0; row < mean->row_count && !program_is_full(program);
         row++) {
        if (strategy == STRATEGY_COLUMNS) {
            emit_columns(program, mean, layer);
        } else {
            emit_regrouped(program, mean, layer);
        }
        layer_advance(&layer, mean->count * mean->channels, mean->channels);
    }
    return true;
}

[[nodiscard]]
static bool read_axes(Lowering *l, bool reduced[GRAPH_MAX_RANK])
{
    const GraphTensor *list = graph_get_op_input(l->graph, l->op, 1);
    size_t count = list ? MIN(list->elements, GRAPH_MAX_RANK) : 1;
    int64_t axes[GRAPH_MAX_RANK];
    int rank = l->in->rank;

    if (!read_integer_input(l, 1, count, axes)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (axes[i] < -rank || axes[i] >= rank) {
            return reject_malformed(
                l, l->in, "axis %" PRId64 " is out of range for input rank %d",
                axes[i], rank);
        }
        reduced[axes[i] < 0 ? axes[i] + rank : axes[i]] = true;
    }
    return true;
}

[[nodiscard]]
static bool compute_extents(Lowering *l, Mean *mean)
{
    bool reduced[GRAPH_MAX_RANK] = { false };

    if (!read_axes(l, reduced)) {
        return false;
    }
    mean->row_count = mean->count = mean->channels = 1;
    for (int axis = 0; axis < l->in->rank; axis++) {
        uint32_t extent = l->in->shape[axis];

        if (!reduced[axis] || extent == 1) {
            mean->channels *= extent;
        } else if (mean->count == 1) {
            mean->row_count = mean->channels;
            mean->count = extent;
            mean->channels = 1;
        } else if (mean->channels == 1) {
            mean->count *= extent;
        } else {
            return reject_unsupported(
                l, l->in, "average one axis at a time",
                "reduced axes must be adjacent, but axis %d is not", axis);
        }
    }
    if (l->out->elements != (uint64_t)mean->row_count * mean->channels) {
        return reject_malformed(
            l, l->out,
            "output has %zu elements, expected %u for the reduced axes",
            l->out->elements, mean->row_count * mean->channels);
    }
    return mean->count <= EMIT_MAX_DEPTH ||
           reject_unsupported(l, l->in, "pool the image first",
                              "element count %u exceeds the NPU's maximum "
                              "reduction length of %d",
                              mean->count, EMIT_MAX_DEPTH);
}

bool lower_mean(Lowering *l)
{
    Channel *channel = program_new_channels(l->program, 1);
    Mean mean;
    BufferRef input;
    int strategy;

    if (!check_int8_input_and_output(l) || !compute_extents(l, &mean) ||
        !check_multiplier(l, (double)l->in->scales[0] / l->out->scales[0],
                          &channel->scale)) {
        return false;
    }
    channel->scale = quantize_divide_multiplier(channel->scale, mean.count);
    warn_if_overflow(l, (int64_t)mean.count * UINT8_MAX, channel->scale);

    input = value_get_npu_input(l, value_get(l, l->in));
    mean.layer =
        layer_new(NPU_OP_CONV2D, input, value_define_npu_output(l, INT8_MIN));
    mean.layer.requant = (Requant){ channel, 1 };
    mean.layer.d.input0.zero = l->in->zero_points[0];
    mean.layer.d.output.zero = l->out->zero_points[0];
    /*
     * One always applies: if STRATEGY_DIAGONAL does not, STRATEGY_REGROUPED
     * does.
     */
    strategy = emit_fastest_strategy(l->program, emit_strategy, &mean,
                                     MEAN_STRATEGY_COUNT);
    record_rewrite(l, l->index, "%s", strategy_names[strategy]);
    return true;
}
