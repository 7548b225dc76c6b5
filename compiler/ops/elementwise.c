/* SPDX-License-Identifier: MIT */
/* Lowering of ADD and of the standalone activations. */
#include <math.h>

#include "compiler/ops/lowering.h"
#include "util/arithmetic.h"

constexpr int ADD_SCALE_COUNT = 3;
/* Minimum size of a repeated constant, to amortize the descriptor overhead. */
constexpr int MIN_REPEATED_BYTES = 4096;

/* Return the extent of axis `n`, counted from the last; 1 beyond the rank. */
static uint32_t get_extent_from_end(const GraphTensor *tensor, int n)
{
    return n < tensor->rank ? tensor->shape[tensor->rank - 1 - n] : 1;
}

static void emit_with_output_shape(Lowering *l, Layer layer)
{
    uint32_t channels = get_extent_from_end(l->out, 0);
    uint32_t width = get_extent_from_end(l->out, 1);

    layer_set_shape(&layer, l->out->elements / width / channels, width,
                    channels, channels);
    emit_elementwise(l->program, layer, l->out->elements);
}

/*
 * Check that `input` has the output's shape. If `may_broadcast`, which is for
 * constants only, any of its extents may also be 1.
 */
[[nodiscard]]
static bool check_operand_shape(Lowering *l, const GraphTensor *input,
                                bool may_broadcast)
{
    g_autofree char *shape = graph_format_shape(l->out);

    for (int n = 0; n < GRAPH_MAX_RANK; n++) {
        uint32_t extent = get_extent_from_end(input, n);

        if (extent != get_extent_from_end(l->out, n) &&
            (extent > 1 || !may_broadcast)) {
            return reject_unsupported(
                l, input,
                "give both operands one shape; only a constant may be smaller",
                "operand shape differs from output shape %s, and the NPU's ADD "
                "does not broadcast",
                shape);
        }
    }
    return true;
}

/* Return the number of elements of `out` after which `constant` repeats. */
static uint32_t get_broadcast_period(const GraphTensor *constant,
                                     const GraphTensor *out)
{
    uint32_t period = 1, block_elements = 1;

    for (int n = 0; n < GRAPH_MAX_RANK; n++) {
        block_elements *= get_extent_from_end(out, n);
        if (get_extent_from_end(constant, n) > 1) {
            period = block_elements;
        }
    }
    return period;
}

/*
 * Add a constant buffer with the first `bytes` elements of `constant` broadcast
 * to the output's shape. Return its index.
 */
static uint32_t repeat_constant(Lowering *l, const GraphTensor *constant,
                                uint32_t bytes)
{
    int8_t *repeated = g_malloc(bytes);

    for (uint32_t i = 0; i < bytes; i++) {
        uint32_t remaining_index = i, source_index = 0, step = 1;

        for (int n = 0; n < constant->rank; n++) {
            uint32_t extent = get_extent_from_end(constant, n);

            source_index += remaining_index % extent * step;
            step *= extent;
            remaining_index /= get_extent_from_end(l->out, n);
        }
        repeated[i] = ((const int8_t *)constant->data)[source_index];
    }
    g_ptr_array_add(l->program->allocations, repeated);
    return program_add_constant(l->program, repeated, bytes);
}

/* Add `constant` in chunks, which all read the same repeated buffer. */
static void emit_broadcast(Lowering *l, Layer layer,
                           const GraphTensor *constant)
{
    uint32_t total_bytes = l->out->elements;
    uint32_t period = get_broadcast_period(constant, l->out);
    uint64_t aligned_period = period % NPU_LANES ? period * NPU_LANES : period;
    uint32_t chunk_bytes =
        MIN(round_up(MIN_REPEATED_BYTES, aligned_period), total_bytes);

    layer.input1 = repeat_constant(l, constant, chunk_bytes);
    for (uint32_t offset = 0;
         offset < total_bytes && !program_is_full(l->program);
         offset += chunk_bytes) {
        layer.d.input0.base = layer.d.output.base = offset;
        emit_elementwise(l->program, layer,
                         MIN(chunk_bytes, total_bytes - offset));
    }
    record_rewrite(l, l->index, "its constant repeated to %u bytes",
                   chunk_bytes);
}

/*
 * Rescale `a` and `b` to twice the larger of their scales, with
 * NPU_ADD_LEFT_SHIFT extra bits of precision.
 */
[[nodiscard]]
static bool compute_add_scales(Lowering *l, const GraphTensor *a,
                               const GraphTensor *b, Requant *requant)
{
    Channel *channels = program_new_channels(l->program, ADD_SCALE_COUNT);
    double common_scale = 2.0 * MAX(a->scales[0], b->scales[0]);
    double output =
        ldexp(common_scale, -NPU_ADD_LEFT_SHIFT) / l->out->scales[0];

    *requant = (Requant){ channels, ADD_SCALE_COUNT };
    if (!check_multiplier(l, a->scales[0] / common_scale, &channels[0].scale) ||
        !check_multiplier(l, b->scales[0] / common_scale, &channels[1].scale) ||
        !check_multiplier(l, output, &channels[2].scale)) {
        return false;
    }
    warn_if_overflow(l, UINT8_MAX << NPU_ADD_LEFT_SHIFT, channels[2].scale);
    return true;
}

bool lower_add(Lowering *l)
{
    const GraphTensor *other = graph_get_op_input(l->graph, l->op, 1);
    /* ADD is commutative, so make a constant the second operand. */
    const GraphTensor *a = l->in->data ? other : l->in;
    const GraphTensor *b = l->in->data ? l->in : other;
    Layer layer = layer_new(NPU_OP_ADD, (BufferRef){}, (BufferRef){});

    if (!check_int8_input_and_output(l) || !check_int8(l, other) ||
        !check_operand_shape(l, a, false) ||
        !check_operand_shape(l, b, b->data) ||
        !check_activation(l, l->op->options.activation, &layer.d) ||
        !compute_add_scales(l, a, b, &layer.requant)) {
        return false;
    }
    layer.d.input0.zero = a->zero_points[0];
    layer.d.input1.zero = b->zero_points[0];
    layer.d.output.zero = l->out->zero_points[0];
    layer.input0 = value_get_npu_input(l, value_get(l, a)).buffer;
    layer.input1 = value_get_npu_input(l, value_get(l, b)).buffer;
    layer.output = value_define_npu_output(l, layer.d.act_min).buffer;
    if (b->elements < l->out->elements) {
        emit_broadcast(l, layer, b);
    } else {
        emit_with_output_shape(l, layer);
    }
    return true;
}

bool emit_rescale(Lowering *l, Layer layer, double real_multiplier)
{
    if (real_multiplier == 1 && layer.d.input0.zero == layer.d.output.zero) {
        layer.d.opcode = NPU_OP_CLAMP;
    } else {
        Channel *channel = program_new_channels(l->program, 1);

        if (!check_multiplier(l, real_multiplier, &channel->scale)) {
            return false;
        }
        warn_if_overflow(l, UINT8_MAX, channel->scale);
        record_rewrite(l, l->index, "rescaled by an identity CONV2D");
        layer.d.opcode = NPU_OP_CONV2D;
        layer.requant = (Requant){ channel, 1 };
    }
    emit_with_output_shape(l, layer);
    return true;
}

bool lower_relu(Lowering *l)
{
    GraphOpcode opcode = l->op->opcode;
    GraphActivation activation = opcode == GRAPH_OP_RELU ? GRAPH_ACTIVATION_RELU
                                 : opcode == GRAPH_OP_RELU6
                                     ? GRAPH_ACTIVATION_RELU6
                                     : GRAPH_ACTIVATION_RELU_N1_TO_1;
    Layer layer = layer_new(NPU_OP_CLAMP, (BufferRef){}, (BufferRef){});

    if (!check_int8_input_and_output(l) || !check_same_size(l) ||
        !check_activation(l, activation, &layer.d)) {
        return false;
    }
    layer.d.input0.zero = l->in->zero_points[0];
    layer.d.output.zero = l->out->zero_points[0];
    layer.input0 = value_get_npu_input(l, value_get(l, l->in)).buffer;
    layer.output = value_define_npu_output(l, layer.d.act_min).buffer;
    /* TFLite divides these scales in single precision. */
    return emit_rescale(l, layer, l->in->scales[0] / l->out->scales[0]);
}
