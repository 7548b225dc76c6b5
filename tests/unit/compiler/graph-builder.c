/* SPDX-License-Identifier: MIT */
/* Add tensors and operators to an in-memory graph. */
#include "tests/unit/compiler/graph-builder.h"

#include <math.h>

#include "compiler/tflite/schema.h"

constexpr int CAPACITY = 256; /* of the tensor and operator arrays */
constexpr int MAX_BIAS = 3000;
/* The approximate factor by which one weight scales a sum's deviation. */
constexpr int WEIGHT_GAIN = 100;

GraphBuilder builder_new(uint32_t seed)
{
    Graph *graph = g_new0(Graph, 1);

    graph->source = g_bytes_new(nullptr, 0);
    graph->tensors = g_new0(GraphTensor, CAPACITY);
    graph->ops = g_new0(GraphOp, CAPACITY);
    graph->inputs = g_new(int, CAPACITY);
    graph->outputs = g_new(int, CAPACITY);
    return (GraphBuilder){ graph, g_rand_new_with_seed(seed) };
}

Graph *builder_finish(GraphBuilder *builder)
{
    Graph *graph = builder->graph;
    bool is_read[CAPACITY] = { false };

    for (int i = graph->op_count - 1; i >= 0; i--) {
        const GraphOp *op = &graph->ops[i];

        if (!is_read[op->outputs[0]]) {
            graph->outputs[graph->output_count++] = op->outputs[0];
        }
        for (int n = 0; n < op->input_count; n++) {
            if (op->inputs[n] != GRAPH_NO_TENSOR) {
                is_read[op->inputs[n]] = true;
            }
        }
    }
    g_rand_free(builder->rand);
    return graph;
}

void tensor_set_shape(GraphTensor *tensor, Shape shape)
{
    memcpy(tensor->shape, shape.extent, sizeof(tensor->shape));
    tensor->elements = 1;
    for (tensor->rank = 0;
         tensor->rank < GRAPH_MAX_RANK && shape.extent[tensor->rank];
         tensor->rank++) {
        tensor->elements *= shape.extent[tensor->rank];
    }
    tensor->bytes = tensor->elements * graph_get_type_bytes(tensor->type);
}

Shape tensor_get_shape(const GraphTensor *tensor)
{
    Shape shape;

    memcpy(shape.extent, tensor->shape, sizeof(shape.extent));
    return shape;
}

static float randomize_scale(GraphBuilder *builder, double scale)
{
    return scale * g_rand_double_range(builder->rand, 0.7, 1.4);
}

static int add_tensor(GraphBuilder *builder, GraphType type, Shape shape,
                      int scales, double scale)
{
    int index = builder->graph->tensor_count++;
    GraphTensor *tensor = builder_get_tensor(builder, index);

    g_assert_cmpint(index, <, CAPACITY);
    tensor->name = g_strdup_printf("t%d", index);
    tensor->type = type;
    tensor_set_shape(tensor, shape);
    tensor->scale_count = scales;
    tensor->scales = g_new(float, scales);
    tensor->zero_points = g_new0(int32_t, scales);
    for (int i = 0; i < scales; i++) {
        tensor->scales[i] = randomize_scale(builder, scale);
    }
    return index;
}

static int add_activation(GraphBuilder *builder, GraphType type, Shape shape,
                          double scale)
{
    int index = add_tensor(builder, type, shape, type != GRAPH_FLOAT32, scale);

    if (type != GRAPH_FLOAT32) {
        builder_get_tensor(builder, index)->zero_points[0] =
            builder_get_random(builder, -40, 40) -
            (type == GRAPH_UINT8 ? INT8_MIN : 0);
    }
    return index;
}

static double get_scale(const GraphBuilder *builder, int index)
{
    const GraphTensor *tensor = builder_get_tensor(builder, index);

    return tensor->scale_count ? tensor->scales[0] : 1.0 / 64;
}

void builder_copy_quantization(GraphBuilder *builder, int destination,
                               int source)
{
    GraphTensor *a = builder_get_tensor(builder, destination),
                *b = builder_get_tensor(builder, source);

    a->scales[0] = b->scales[0];
    a->zero_points[0] =
        b->zero_points[0] +
        ((b->type == GRAPH_UINT8) - (a->type == GRAPH_UINT8)) * INT8_MIN;
}

/* Add a tensor of `shape` with the quantization of tensor `in`. */
static int add_tensor_like(GraphBuilder *builder, int in, Shape shape)
{
    int out = add_activation(builder, GRAPH_INT8, shape, 1);

    builder_copy_quantization(builder, out, in);
    return out;
}

static int fill_random_data(GraphBuilder *builder, int index)
{
    GraphTensor *tensor = builder_get_tensor(builder, index);

    tensor->data = g_malloc(tensor->bytes);
    for (size_t i = 0; i < tensor->elements; i++) {
        if (tensor->type == GRAPH_INT32) {
            ((int32_t *)tensor->data)[i] =
                builder_get_random(builder, -MAX_BIAS, MAX_BIAS);
        } else {
            ((int8_t *)tensor->data)[i] =
                builder_get_random(builder, -INT8_MAX, INT8_MAX);
        }
    }
    return index;
}

static int add_integers(GraphBuilder *builder, const int32_t *values, int count)
{
    int index = add_tensor(builder, GRAPH_INT32, SHAPE(count), 0, 0);

    builder_get_tensor(builder, index)->data =
        g_memdup2(values, count * sizeof(*values));
    return index;
}

static int add_op(GraphBuilder *builder, GraphOpcode opcode, const int *inputs,
                  int count, int output)
{
    builder->graph->ops[builder->graph->op_count++] = (GraphOp){
        .opcode = opcode,
        .name = g_strdup(tflite_get_operator_name(opcode)),
        .input_count = count,
        .inputs = g_memdup2(inputs, count * sizeof(int)),
        .output_count = 1,
        .outputs = g_memdup2(&output, sizeof(int)),
        .options = { .stride_h = 1,
                     .stride_w = 1,
                     .dilation_h = 1,
                     .dilation_w = 1,
                     .beta = 1 },
    };
    return output;
}

int builder_add_input(GraphBuilder *builder, GraphType type, Shape shape)
{
    return builder->graph->inputs[builder->graph->input_count++] =
               add_activation(builder, type, shape, 1.0 / 64);
}

GraphBuilder builder_new_with_input(Shape input)
{
    GraphBuilder builder = builder_new(1);

    builder_add_input(&builder, GRAPH_INT8, input);
    return builder;
}

int builder_add_constant(GraphBuilder *builder, Shape shape)
{
    return fill_random_data(
        builder, add_activation(builder, GRAPH_INT8, shape, 1.0 / 64));
}

/*
 * Add an operator with a bias and with `weights` whose output channels are
 * along `axis`.
 */
static int add_weighted_op(GraphBuilder *builder, GraphOpcode opcode, int in,
                           Kernel kernel, Shape weights, int axis, Shape out)
{
    int32_t channels = weights.extent[axis];
    int inputs[] = { in,
                     add_tensor(builder, GRAPH_INT8, weights,
                                kernel.per_tensor ? 1 : channels, 1),
                     GRAPH_NO_TENSOR };
    GraphTensor *w =
        builder_get_tensor(builder, fill_random_data(builder, inputs[1]));
    int output =
        add_activation(builder, GRAPH_INT8, out, get_scale(builder, in));

    w->quantized_dimension = axis;
    for (int i = 0; i < w->scale_count; i++) {
        w->scales[i] /= WEIGHT_GAIN * sqrt((double)w->elements / channels);
    }
    if (!kernel.no_bias) {
        inputs[2] = fill_random_data(
            builder, add_tensor(builder, GRAPH_INT32, SHAPE(channels), 0, 0));
    }
    return add_op(builder, opcode, inputs, G_N_ELEMENTS(inputs), output);
}

static Kernel apply_kernel_defaults(Kernel kernel)
{
    for (int i = 0; i < 2; i++) {
        kernel.size[i] = MAX(kernel.size[i], 1);
        kernel.stride[i] = MAX(kernel.stride[i], 1);
        kernel.dilation[i] = MAX(kernel.dilation[i], 1);
    }
    kernel.filters = MAX(kernel.filters, 1);
    return kernel;
}

int builder_add_window_op(GraphBuilder *builder, GraphOpcode opcode, int in,
                          Kernel kernel)
{
    Kernel k = apply_kernel_defaults(kernel);
    Shape out = tensor_get_shape(builder_get_tensor(builder, in));
    int32_t channels = out.extent[3];
    int output;

    for (int i = 0; i < 2; i++) {
        int32_t overlap = k.same ? 0 : (k.size[i] - 1) * k.dilation[i];

        out.extent[1 + i] = (out.extent[1 + i] - overlap - 1) / k.stride[i] + 1;
    }
    if (opcode == GRAPH_OP_CONV_2D) {
        out.extent[3] = k.filters;
        output = add_weighted_op(
            builder, opcode, in, k,
            SHAPE(out.extent[3], k.size[0], k.size[1], channels), 0, out);
    } else if (opcode == GRAPH_OP_DEPTHWISE_CONV_2D) {
        out.extent[3] = channels * k.filters;
        output = add_weighted_op(builder, opcode, in, k,
                                 SHAPE(1, k.size[0], k.size[1], out.extent[3]),
                                 3, out);
    } else {
        output =
            add_op(builder, opcode, &in, 1, add_tensor_like(builder, in, out));
    }
    builder_get_last_op(builder)->options = (GraphOptions){
        .padding = k.same ? GRAPH_PADDING_SAME : GRAPH_PADDING_VALID,
        .activation = k.activation,
        .stride_h = k.stride[0],
        .stride_w = k.stride[1],
        .dilation_h = k.dilation[0],
        .dilation_w = k.dilation[1],
        .filter_h = k.size[0],
        .filter_w = k.size[1],
    };
    return output;
}

int builder_add_conv(GraphBuilder *builder, int in, Kernel kernel)
{
    return builder_add_window_op(builder, GRAPH_OP_CONV_2D, in, kernel);
}

int builder_add_space_to_batch_conv(GraphBuilder *builder, GraphOpcode opcode,
                                    int in, Kernel kernel)
{
    Kernel k = apply_kernel_defaults(kernel);
    Shape batched = tensor_get_shape(builder_get_tensor(builder, in)),
          unbatched = batched;
    int32_t pads[2][2], crops[2][2] = { { 0 } };
    int inputs[] = { in, add_integers(builder, k.dilation, 2), 0 };

    for (int i = 0; i < 2; i++) {
        int32_t block = k.dilation[i], overlap = (k.size[i] - 1) * block;
        int32_t padded = batched.extent[1 + i] + (k.same ? overlap : 0);

        crops[i][1] = (block - padded % block) % block;
        pads[i][0] = k.same ? overlap / 2 : 0;
        pads[i][1] = padded - batched.extent[1 + i] - pads[i][0] + crops[i][1];
        batched.extent[0] *= block;
        batched.extent[1 + i] = (padded + crops[i][1]) / block;
        unbatched.extent[1 + i] = padded - overlap;
        k.dilation[i] = 1;
    }
    k.same = false;
    inputs[2] = add_integers(builder, pads[0], 4);
    inputs[0] = builder_add_window_op(
        builder, opcode,
        add_op(builder, GRAPH_OP_SPACE_TO_BATCH_ND, inputs, 3,
               add_tensor_like(builder, in, batched)),
        k);
    inputs[2] = add_integers(builder, crops[0], 4);
    unbatched.extent[3] = builder_get_tensor(builder, inputs[0])->shape[3];
    return add_op(builder, GRAPH_OP_BATCH_TO_SPACE_ND, inputs, 3,
                  add_tensor_like(builder, inputs[0], unbatched));
}

int builder_add_dense(GraphBuilder *builder, int in, Kernel kernel)
{
    Shape out = tensor_get_shape(builder_get_tensor(builder, in));
    int32_t *last = &out.extent[builder_get_tensor(builder, in)->rank - 1];
    Shape weights = SHAPE(kernel.filters, *last);

    *last = kernel.filters;
    return add_weighted_op(builder, GRAPH_OP_FULLY_CONNECTED, in, kernel,
                           weights, 0, out);
}

int builder_add_sum(GraphBuilder *builder, int a, int b)
{
    const GraphTensor *larger = builder_get_tensor(
        builder, builder_get_tensor(builder, a)->elements <
                         builder_get_tensor(builder, b)->elements
                     ? b
                     : a);

    return add_op(
        builder, GRAPH_OP_ADD, (int[]){ a, b }, 2,
        add_activation(builder, GRAPH_INT8, tensor_get_shape(larger),
                       hypot(get_scale(builder, a), get_scale(builder, b))));
}

int builder_add_mean(GraphBuilder *builder, int in, int first, int count)
{
    Shape out = tensor_get_shape(builder_get_tensor(builder, in));
    int32_t axes[GRAPH_MAX_RANK];

    for (int i = 0; i < count; i++) {
        axes[i] = first + i -
                  builder_get_random(builder, 0, 1) *
                      builder_get_tensor(builder, in)->rank;
        out.extent[first + i] = 1;
    }
    return add_op(
        builder, GRAPH_OP_MEAN,
        (int[]){ in, add_integers(builder, axes, count) }, 2,
        add_activation(builder, GRAPH_INT8, out, get_scale(builder, in) / 2));
}

int builder_add_pad(GraphBuilder *builder, int in, Shape before, Shape after)
{
    Shape out = tensor_get_shape(builder_get_tensor(builder, in));
    int rank = builder_get_tensor(builder, in)->rank;
    int32_t pairs[GRAPH_MAX_RANK][2];

    for (int axis = 0; axis < rank; axis++) {
        pairs[axis][0] = before.extent[axis];
        pairs[axis][1] = after.extent[axis];
        out.extent[axis] += before.extent[axis] + after.extent[axis];
    }
    return add_op(builder, GRAPH_OP_PAD,
                  (int[]){ in, add_integers(builder, pairs[0], 2 * rank) }, 2,
                  add_tensor_like(builder, in, out));
}

int builder_add_reshape(GraphBuilder *builder, int in, Shape shape)
{
    return add_op(builder, GRAPH_OP_RESHAPE, &in, 1,
                  add_tensor_like(builder, in, shape));
}

int builder_add_unary_op(GraphBuilder *builder, GraphOpcode opcode, int in,
                         GraphType type)
{
    int out = add_activation(builder, type,
                             tensor_get_shape(builder_get_tensor(builder, in)),
                             get_scale(builder, in));

    if (opcode == GRAPH_OP_SOFTMAX) {
        g_assert(type == GRAPH_INT8);
        builder_get_tensor(builder, out)->scales[0] = 1.0f / 256;
        builder_get_tensor(builder, out)->zero_points[0] = INT8_MIN;
    }
    return add_op(builder, opcode, &in, 1, out);
}
