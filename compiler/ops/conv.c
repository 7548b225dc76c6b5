/* SPDX-License-Identifier: MIT */
/* Lowering of CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED. */
#include <inttypes.h>

#include "compiler/ops/conv.h"

#define EXPAND_HINT                                                         \
    "compile with --expand, which runs it exactly as a dense convolution; " \
    "the report gives the cost"

[[nodiscard]]
static bool check_groups(Lowering *l, Conv *conv)
{
    const int32_t *shape = conv->weights->shape;
    uint32_t group_inputs = shape[conv->depthwise ? AXIS_BATCH : AXIS_CHANNEL];

    conv->group_count = conv->window.channels / group_inputs;
    if ((conv->depthwise && group_inputs != 1) ||
        conv->window.channels % group_inputs ||
        conv->layer.d.out_c % conv->group_count) {
        return reject_malformed(
            l, conv->weights,
            "weight shape is incompatible with %u input and %u output channels",
            conv->window.channels, conv->layer.d.out_c);
    }
    return true;
}

/*
 * Handle a feature, described by `format`, that needs --expand. With the
 * option, record the rewrite. Without it, reject the operator for violating
 * `rule`.
 */
[[nodiscard, gnu::format(printf, 4, 5)]]
static bool require_expand(Lowering *l, const Conv *conv, const char *rule,
                           const char *format, ...)
{
    g_autofree char *feature = nullptr;
    va_list arguments;

    va_start(arguments, format);
    feature = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!l->program->options.expand) {
        return reject_unsupported(l, conv->weights, EXPAND_HINT,
                                  "%s is unsupported: %s", feature, rule);
    }
    l->operators[l->index].expanded = true;
    record_rewrite(l, l->index, "%s expanded", feature);
    return true;
}

[[nodiscard]]
static bool check_dilation(Lowering *l, const Conv *conv)
{
    const WindowAxis *rows = &conv->window.rows;
    const WindowAxis *columns = &conv->window.columns;

    if (!window_is_dilated(&conv->window)) {
        return true;
    }
    if (!conv_can_use_dense(conv) && !conv_can_use_planes(conv)) {
        return reject_unsupported(
            l, conv->weights,
            "use a smaller dilation rate, or a kernel of at most 16 "
            "taps and a stride of 1; then compile with --expand",
            "dilated kernel size %" PRId64 "x%" PRId64
            " exceeds the NPU's limit of %dx%d",
            window_get_span(rows), window_get_span(columns), NPU_MAX_KERNEL,
            NPU_MAX_KERNEL);
    }
    return require_expand(l, conv, "the NPU's dilation is 1x1",
                          "dilation %" PRId64 "x%" PRId64, rows->dilation,
                          columns->dilation);
}

[[nodiscard]]
static bool check_group_support(Lowering *l, const Conv *conv)
{
    int64_t height = conv->window.rows.tap_count,
            width = conv->window.columns.tap_count;
    uint32_t multiplier = conv->layer.d.out_c / conv->group_count;
    bool ok = true;

    if (conv->group_count == 1) {
        return true;
    }
    if (!conv->depthwise) {
        return reject_unsupported(
            l, conv->weights,
            "use groups=1, or DepthwiseConv2D and a 1x1 convolution",
            "convolution has %u groups, but the NPU supports only 1",
            conv->group_count);
    }
    if (height != DEPTHWISE_KERNEL_SIZE || width != DEPTHWISE_KERNEL_SIZE) {
        ok &= require_expand(l, conv, "the NPU's depthwise kernel is 3x3",
                             "a %" PRId64 "x%" PRId64 " kernel", height, width);
    }
    if (multiplier > 1) {
        ok &= require_expand(l, conv, "the NPU's depth multiplier is 1",
                             "depth multiplier %u", multiplier);
    }
    return ok;
}

bool lower_conv(Lowering *l)
{
    Conv conv = {
        .weights = graph_get_op_input(l->graph, l->op, 1),
        .depthwise = l->op->opcode == GRAPH_OP_DEPTHWISE_CONV_2D,
        .layer = layer_new(NPU_OP_CONV2D, (BufferRef){}, (BufferRef){}),
    };
    bool ok;

    if (!check_weights(l, IMAGE_RANK, conv.depthwise ? AXIS_CHANNEL : 0,
                       &conv.layer) ||
        !window_resolve(l, conv.weights->shape[AXIS_HEIGHT],
                        conv.weights->shape[AXIS_WIDTH], &conv.window) ||
        !check_groups(l, &conv)) {
        return false;
    }
    ok = window_check_limits(l, &conv.window, "kernel size");
    ok &= window_check_channels(l, l->in) && window_check_channels(l, l->out);
    ok &= check_dilation(l, &conv);
    ok &= check_group_support(l, &conv);
    if (ok) {
        const PendingPad *pending_pad = value_get(l, l->in)->pending_pad;

        window_select_input(l, &conv.window,
                            pending_pad && pending_pad->padding.value ==
                                               l->in->zero_points[0]);
        conv.layer.output =
            value_define_npu_output(l, conv.layer.d.act_min).buffer;
        conv_emit(l, &conv);
    }
    return ok;
}

bool lower_fully_connected(Lowering *l)
{
    const GraphTensor *weights = graph_get_op_input(l->graph, l->op, 1);
    Layer layer =
        layer_new(NPU_OP_FULLY_CONNECTED, (BufferRef){}, (BufferRef){});
    uint32_t row_count, depth;

    if (!check_weights(l, 2, 0, &layer)) {
        return false;
    }
    depth = weights->shape[1];
    row_count = l->out->elements / layer.d.out_c;
    if (l->op->options.weights_format ||
        l->in->elements != (uint64_t)row_count * depth) {
        return reject_malformed(
            l, weights,
            "weights must be a row-major matrix (format 0, got %d) that maps "
            "%zu input elements to %zu output elements",
            l->op->options.weights_format, l->in->elements, l->out->elements);
    }
    if (depth > EMIT_MAX_DEPTH) {
        return reject_unsupported(
            l, l->in, "pool before flattening",
            "input depth %u exceeds the NPU's maximum reduction length of %d",
            depth, EMIT_MAX_DEPTH);
    }
    if (row_count > 1) {
        record_rewrite(l, l->index, "%u rows as positions", row_count);
    }
    if (depth > NPU_MAX_DIMENSION) {
        record_rewrite(l, l->index, "%u inputs as a CONV2D window", depth);
    }
    layer.input0 = value_get_npu_input(l, value_get(l, l->in)).buffer;
    layer.output = value_define_npu_output(l, layer.d.act_min).buffer;
    layer.filter = filter_new_matrix(weights->data, layer.d.out_c, depth);
    emit_matmul(l->program, layer, row_count, depth, depth);
    return true;
}
