/* SPDX-License-Identifier: MIT */
/* Random operator sequences, and mutations that make them malformed. */
#include "tests/unit/compiler/random-graph.h"

#include <math.h>

constexpr int MAX_LAYERS = 5;
constexpr int MAX_ELEMENTS = 12000;
constexpr int MAX_MACS = 400000;

#define PICK_VALUE(builder, ...)                           \
    ((const int32_t[]){ __VA_ARGS__ })[builder_get_random( \
        builder, 0, G_N_ELEMENTS(((const int32_t[]){ __VA_ARGS__ })) - 1)]

/* Return true with probability 1 / `n`. */
static bool draw_one_in(GraphBuilder *builder, int32_t n)
{
    return builder_get_random(builder, 1, n) == 1;
}

static int32_t pick_channels(GraphBuilder *builder, size_t limit)
{
    int32_t channels =
        draw_one_in(builder, 2) ? builder_get_random(builder, 1, 17)
        : draw_one_in(builder, 8)
            ? PICK_VALUE(builder, 127, 257, 513, 1025, 1054, 2049)
            : PICK_VALUE(builder, 24, 29, 30, 31, 32, 33, 34, 35, 36, 61, 62,
                         64, 67);

    return MIN((size_t)channels, MAX(limit, 1));
}

static int32_t pick_extent(GraphBuilder *builder, size_t limit)
{
    int32_t extent =
        draw_one_in(builder, 6)
            ? PICK_VALUE(builder, 255, 256, 257, 259, 263, 512, 514, 4096, 4099,
                         8200)
            : PICK_VALUE(builder, 1, 1, 2, 3, 4, 5, 7, 9, 12, 17, 19);

    return (size_t)extent <= limit ? extent : 1;
}

static Shape pick_image(GraphBuilder *builder)
{
    int32_t a = pick_extent(builder, MAX_ELEMENTS);
    int32_t b = pick_extent(builder, MAX_ELEMENTS / a);
    int32_t channels = pick_channels(builder, MAX_ELEMENTS / a / b);

    return draw_one_in(builder, 2) ? SHAPE(1, a, b, channels)
                                   : SHAPE(1, b, a, channels);
}

static Kernel pick_kernel(GraphBuilder *builder, const GraphTensor *in,
                          bool dilated)
{
    Kernel k = { .same = draw_one_in(builder, 2),
                 .per_tensor = draw_one_in(builder, 4),
                 .no_bias = draw_one_in(builder, 4),
                 .activation = PICK_VALUE(builder, 0, 0, 0, 1, 2, 3) };
    bool is_3x3 = draw_one_in(builder, 3);

    for (int i = 0; i < 2; i++) {
        k.size[i] = is_3x3    ? 3
                    : dilated ? builder_get_random(builder, 1, 4)
                              : PICK_VALUE(builder, 1, 1, 1, 2, 2, 3, 4, 5, 16);
        k.stride[i] = dilated ? 1 : PICK_VALUE(builder, 1, 1, 2);
        k.dilation[i] = dilated ? PICK_VALUE(builder, 1, 2, 2, 3, 5, 9) : 1;
        k.same |= (k.size[i] - 1) * k.dilation[i] >= in->shape[1 + i];
    }
    return k;
}

static int add_conv(GraphBuilder *builder, int in)
{
    const GraphTensor *t = builder_get_tensor(builder, in);
    GraphOpcode opcode =
        draw_one_in(builder, 2) ? GRAPH_OP_CONV_2D : GRAPH_OP_DEPTHWISE_CONV_2D;
    bool dilated = draw_one_in(builder, 4);
    Kernel k = pick_kernel(builder, t, dilated);
    size_t channels = t->shape[3];
    size_t limit = MIN(MAX_ELEMENTS * channels / t->elements,
                       MAX_MACS / t->elements / k.size[0] / k.size[1]);

    if (opcode == GRAPH_OP_CONV_2D) {
        k.filters = pick_channels(builder, MIN(limit, 4096));
    } else if (limit < channels) {
        return builder_add_window_op(builder, opcode, in,
                                     KERNEL(.size = { 3, 3 }, .same = true));
    } else {
        k.filters =
            limit >= 3 * channels ? PICK_VALUE(builder, 1, 1, 1, 2, 3) : 1;
    }
    return dilated && draw_one_in(builder, 2)
               ? builder_add_space_to_batch_conv(builder, opcode, in, k)
               : builder_add_window_op(builder, opcode, in, k);
}

static int add_pool(GraphBuilder *builder, int in)
{
    const GraphTensor *t = builder_get_tensor(builder, in);

    if (draw_one_in(builder, 4) && MAX(t->shape[1], t->shape[2]) <= 4096) {
        return builder_add_window_op(
            builder, GRAPH_OP_AVERAGE_POOL_2D, in,
            KERNEL(.size = { t->shape[1], t->shape[2] },
                   .stride = { t->shape[1], t->shape[2] }));
    }
    return builder_add_window_op(builder,
                                 draw_one_in(builder, 2)
                                     ? GRAPH_OP_MAX_POOL_2D
                                     : GRAPH_OP_AVERAGE_POOL_2D,
                                 in, pick_kernel(builder, t, false));
}

static int add_pad(GraphBuilder *builder, int in)
{
    Shape before = { { 0 } }, after = { { 0 } };

    for (int axis = 1; axis <= (draw_one_in(builder, 4) ? 3 : 2); axis++) {
        before.extent[axis] = PICK_VALUE(builder, 0, 0, 1, 1, 2, 4);
        after.extent[axis] = PICK_VALUE(builder, 0, 0, 1, 1, 2, 4);
    }
    return builder_add_pad(builder, in, before, after);
}

static int add_sum(GraphBuilder *builder, int in)
{
    Shape shape = tensor_get_shape(builder_get_tensor(builder, in));
    int other = in;

    if (draw_one_in(builder, 2)) {
        for (int axis = 1; axis < 4; axis++) {
            shape.extent[axis] =
                draw_one_in(builder, 2) ? shape.extent[axis] : 1;
        }
        other = builder_add_constant(builder, shape);
    } else if (draw_one_in(builder, 2)) {
        other = builder_add_input(builder, GRAPH_INT8, shape);
    }
    return draw_one_in(builder, 2) ? builder_add_sum(builder, in, other)
                                   : builder_add_sum(builder, other, in);
}

static int add_dense(GraphBuilder *builder, int in)
{
    const GraphTensor *t = builder_get_tensor(builder, in);
    int32_t rows =
        PICK_VALUE(builder, 1, t->shape[1], t->shape[1] * t->shape[2]);
    size_t limit = MIN(MAX_MACS / t->elements, MAX_ELEMENTS / (size_t)rows);

    return builder_add_dense(
        builder,
        builder_add_reshape(builder, in, SHAPE(1, 1, rows, t->elements / rows)),
        KERNEL(.filters = pick_channels(builder, limit),
               .per_tensor = draw_one_in(builder, 2),
               .no_bias = draw_one_in(builder, 4)));
}

static int add_mean(GraphBuilder *builder, int in)
{
    int first = PICK_VALUE(builder, 1, 1, 1, 2, 3);

    return builder_add_mean(builder, in, first,
                            first == 3 ? 1 : PICK_VALUE(builder, 1, 2, 2));
}

static int add_activation(GraphBuilder *builder, int in)
{
    int out = builder_add_unary_op(
        builder,
        PICK_VALUE(builder, GRAPH_OP_RELU, GRAPH_OP_RELU6,
                   GRAPH_OP_RELU_N1_TO_1, GRAPH_OP_QUANTIZE),
        in, GRAPH_INT8);

    if (draw_one_in(builder, 2)) {
        builder_copy_quantization(builder, out, in);
    }
    return out;
}

static int add_transposed_view(GraphBuilder *builder, int in)
{
    const int32_t *shape = builder_get_tensor(builder, in)->shape;

    return builder_add_reshape(builder, in,
                               SHAPE(1, shape[2], shape[1], shape[3]));
}

static int add_input(GraphBuilder *builder)
{
    GraphType type = PICK_VALUE(builder, GRAPH_INT8, GRAPH_INT8, GRAPH_INT8,
                                GRAPH_UINT8, GRAPH_FLOAT32);
    int in = builder_add_input(builder, type, pick_image(builder));
    int out =
        type == GRAPH_INT8
            ? in
            : builder_add_unary_op(builder, GRAPH_OP_QUANTIZE, in, GRAPH_INT8);

    if (type == GRAPH_UINT8 && draw_one_in(builder, 2)) {
        builder_copy_quantization(builder, out, in);
    }
    return out;
}

static void add_output_steps(GraphBuilder *builder, int last)
{
    bool softmax = draw_one_in(builder, 4);

    if (softmax) {
        last =
            builder_add_unary_op(builder, GRAPH_OP_SOFTMAX, last, GRAPH_INT8);
    }
    if (draw_one_in(builder, 5)) {
        builder_add_unary_op(builder, GRAPH_OP_DEQUANTIZE, last, GRAPH_FLOAT32);
    } else if (draw_one_in(builder, 4)) {
        int out =
            builder_add_unary_op(builder, GRAPH_OP_QUANTIZE, last, GRAPH_UINT8);

        if (softmax || draw_one_in(builder, 2)) {
            builder_copy_quantization(builder, out, last);
        }
    }
}

GraphBuilder build_random_graph(uint32_t seed)
{
    static int (*const layers[])(GraphBuilder *, int) = {
        add_conv,  add_conv, add_conv,       add_pool,
        add_pool,  add_pad,  add_pad,        add_sum,
        add_dense, add_mean, add_activation, add_transposed_view,
    };
    GraphBuilder builder = builder_new(seed);
    int last = add_input(&builder), previous = last;

    for (int n = builder_get_random(&builder, 1, MAX_LAYERS); n > 0; n--) {
        /* Branch occasionally, so that some tensors have several readers. */
        int in = draw_one_in(&builder, 5) ? previous : last;

        if (builder_get_tensor(&builder, in)->elements > 3 * MAX_ELEMENTS) {
            break;
        }
        previous = in;
        last =
            layers[builder_get_random(&builder, 0, G_N_ELEMENTS(layers) - 1)](
                &builder, in);
    }
    add_output_steps(&builder, last);
    return builder;
}

static int32_t pick_extreme_integer(GraphBuilder *builder)
{
    return draw_one_in(builder, 2) ? builder_get_random(builder, -2, 5)
                                   : PICK_VALUE(builder, 17, 255, 4097, 65536,
                                                INT32_MAX, INT32_MIN);
}

static void corrupt_quantization(GraphBuilder *builder, GraphTensor *tensor)
{
    static const float scales[] = { 0,      -1,    NAN,   INFINITY,
                                    1e-38f, 1e-9f, 1e-5f, 1e30f };

    if (draw_one_in(builder, 8)) {
        tensor->scale_count--;
    } else if (draw_one_in(builder, 3)) {
        tensor->zero_points[0] = pick_extreme_integer(builder);
    } else {
        tensor->scales[0] =
            scales[builder_get_random(builder, 0, G_N_ELEMENTS(scales) - 1)];
    }
}

static void corrupt_tensor(GraphBuilder *builder, GraphTensor *tensor)
{
    Shape shape = tensor_get_shape(tensor);
    int32_t *a =
        &shape.extent[builder_get_random(builder, 0, MAX(tensor->rank, 1) - 1)];
    int32_t *b =
        &shape.extent[builder_get_random(builder, 0, MAX(tensor->rank, 1) - 1)];
    int32_t first = *a;

    if (tensor->scale_count && draw_one_in(builder, 2)) {
        corrupt_quantization(builder, tensor);
    } else if (tensor->data && tensor->type == GRAPH_INT32) {
        ((int32_t *)tensor
             ->data)[builder_get_random(builder, 0, tensor->elements - 1)] =
            pick_extreme_integer(builder);
    } else if (tensor->data || draw_one_in(builder, 3)) {
        *a = *b;
        *b = first;
    } else if (draw_one_in(builder, 3)) {
        tensor->type = PICK_VALUE(builder, GRAPH_FLOAT32, GRAPH_INT32,
                                  GRAPH_UINT8, GRAPH_INT16, GRAPH_INT8);
    } else {
        /* An extent of 0 truncates the shape at this axis. */
        memset(a, 0,
               draw_one_in(builder, 3) ? (char *)(&shape + 1) - (char *)a : 0);
        *a = *a ? builder_get_random(builder, 1, 6) : 0;
    }
    tensor_set_shape(tensor, shape);
}

static void corrupt_op(GraphBuilder *builder, GraphOp *op)
{
    GraphOptions *o = &op->options;
    int32_t *const fields[] = {
        (int32_t *)&o->padding, (int32_t *)&o->activation,
        &o->stride_h,           &o->stride_w,
        &o->dilation_h,         &o->dilation_w,
        &o->filter_h,           &o->filter_w,
        &o->weights_format,
    };
    const Graph *graph = builder->graph;
    const GraphOp *earlier =
        &graph->ops[builder_get_random(builder, 0, op - graph->ops)];

    if (draw_one_in(builder, 2) || !op->input_count || !earlier->input_count) {
        *fields[builder_get_random(builder, 0, G_N_ELEMENTS(fields) - 1)] =
            pick_extreme_integer(builder);
    } else if (draw_one_in(builder, 2)) {
        op->opcode =
            graph->ops[builder_get_random(builder, 0, graph->op_count - 1)]
                .opcode;
    } else if (draw_one_in(builder, 4)) {
        op->input_count--;
    } else {
        op->inputs[builder_get_random(builder, 0, op->input_count - 1)] =
            earlier->inputs[builder_get_random(builder, 0,
                                               earlier->input_count - 1)];
    }
}

void corrupt_graph(GraphBuilder *builder)
{
    Graph *graph = builder->graph;

    if (draw_one_in(builder, 2)) {
        corrupt_op(
            builder,
            &graph->ops[builder_get_random(builder, 0, graph->op_count - 1)]);
    } else {
        corrupt_tensor(
            builder, builder_get_tensor(
                         builder, builder_get_random(builder, 0,
                                                     graph->tensor_count - 1)));
    }
}
