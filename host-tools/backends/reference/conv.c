/* SPDX-License-Identifier: MIT */
/* CONV_2D, DEPTHWISE_CONV_2D and FULLY_CONNECTED. */
#include "host-tools/backends/reference/step.h"

constexpr int WEIGHTS_INPUT = 1;
constexpr int BIAS_INPUT = 2;

typedef struct Channel {
    int32_t bias;
    FixedMultiplier multiplier;
} Channel;

typedef struct Layer {
    ReferenceConv conv;
    int batch_size;
    Channel channels[];
} Layer;

/*
 * `sums` is unsigned so that it wraps modulo 2^32, as ReferenceSumFn requires.
 */
static void add_dense_tap(const ReferenceConv *conv, const int8_t *pixel,
                          int tap, uint32_t *sums)
{
    size_t filter_size = (size_t)conv->kernel_h * conv->kernel_w * conv->in_c;
    const int8_t *weights = conv->weights + (size_t)tap * conv->in_c;

    for (int out = 0; out < conv->out_c; out++, weights += filter_size) {
        uint32_t sum = 0;

        for (int in = 0; in < conv->in_c; in++) {
            sum += (int16_t)(pixel[in] - conv->input_zero) * weights[in];
        }
        sums[out] += sum;
    }
}

static void add_depthwise_tap(const ReferenceConv *conv, const int8_t *pixel,
                              int tap, uint32_t *sums)
{
    const int8_t *weights = conv->weights + (size_t)tap * conv->out_c;
    int depth_multiplier = conv->out_c / conv->in_c;

    for (int copy = 0; copy < depth_multiplier; copy++) {
        for (int in = 0; in < conv->in_c; in++) {
            int out = in * depth_multiplier + copy;

            sums[out] += (pixel[in] - conv->input_zero) * weights[out];
        }
    }
}

static void sum_window(const ReferenceConv *conv, const int8_t *input, int top,
                       int left, uint32_t *sums)
{
    for (int ky = 0; ky < conv->kernel_h; ky++) {
        for (int kx = 0; kx < conv->kernel_w; kx++) {
            int y = top + ky * conv->dilation_h;
            int x = left + kx * conv->dilation_w;

            if (y >= 0 && y < conv->in_h && x >= 0 && x < conv->in_w) {
                (conv->depthwise ? add_depthwise_tap : add_dense_tap)(
                    conv, input + (y * conv->in_w + x) * conv->in_c,
                    ky * conv->kernel_w + kx, sums);
            }
        }
    }
}

[[nodiscard]]
static bool sum_products(void *, const ReferenceConv *conv, const int8_t *input,
                         int32_t *sums, GError **)
{
    for (int y = 0; y < conv->out_h; y++) {
        for (int x = 0; x < conv->out_w; x++, sums += conv->out_c) {
            memset(sums, 0, conv->out_c * sizeof(*sums));
            sum_window(conv, input, y * conv->stride_h - conv->pad_top,
                       x * conv->stride_w - conv->pad_left, (uint32_t *)sums);
        }
    }
    return true;
}

[[nodiscard]]
static bool evaluate_layer(Step *step, GError **error)
{
    const Layer *layer = step->params;
    ReferenceSumFn *sum = step->sum ? step->sum : sum_products;
    size_t in_size = step->in[0]->elements / layer->batch_size;
    size_t out_size = step->out->elements / layer->batch_size;
    size_t depth = layer->conv.out_c;
    g_autofree int32_t *sums = g_new0(int32_t, out_size);

    for (int image = 0; image < layer->batch_size; image++) {
        int8_t *result = step->result + image * out_size;

        if (!sum(step->sum_opaque, &layer->conv,
                 step->source[0] + image * in_size, sums, error)) {
            return false;
        }
        for (size_t offset = 0; offset < out_size; offset += depth) {
            for (size_t c = 0; c < depth; c++) {
                const Channel *channel = &layer->channels[c];

                result[offset + c] = step_requantize(
                    step, (int64_t)sums[offset + c] + channel->bias,
                    channel->multiplier);
            }
        }
    }
    return true;
}

[[nodiscard]]
static const GraphTensor *find_weights(const Step *step, int rank,
                                       int channel_axis, GError **error)
{
    const GraphTensor *weights =
        graph_get_op_input(step->graph, step->op, WEIGHTS_INPUT);
    bool is_valid = weights && weights->data && weights->elements &&
                    weights->type == GRAPH_INT8 && weights->rank == rank &&
                    (weights->scale_count == 1 ||
                     (weights->scale_count == weights->shape[channel_axis] &&
                      weights->quantized_dimension == channel_axis));

    for (int i = 0; is_valid && i < weights->scale_count; i++) {
        is_valid = weights->zero_points[i] == 0;
    }
    if (!is_valid) {
        fail_invalid_input(
            error,
            "the weights must be a %d-D symmetric int8 constant, "
            "quantised per tensor or per output channel",
            rank);
    }
    return is_valid ? weights : nullptr;
}

static double get_effective_scale(const Step *step, const GraphTensor *weights,
                                  int channel)
{
    float in = step->in[0]->scales[0];
    float weight = weights->scales[weights->scale_count > 1 ? channel : 0];
    /* TFLite rounds the product to single precision only in this case. */
    bool is_single_precision = step->op->opcode == GRAPH_OP_FULLY_CONNECTED &&
                               weights->scale_count == 1;

    return (is_single_precision ? in * weight : (double)in * weight) /
           step->out->scales[0];
}

[[nodiscard]]
static bool prepare_layer(Step *step, ReferenceConv conv, int batch_size,
                          const GraphTensor *weights, GError **error)
{
    const GraphTensor *bias =
        graph_get_op_input(step->graph, step->op, BIAS_INPUT);
    Layer *layer;

    if (bias && (!bias->data || bias->type != GRAPH_INT32 ||
                 bias->elements != (size_t)conv.out_c)) {
        return fail_invalid_input(
            error, "the bias must be %d constant int32 values", conv.out_c);
    }
    layer = g_malloc(sizeof(*layer) + conv.out_c * sizeof(Channel));
    step->params = layer;
    step->evaluate = evaluate_layer;
    layer->batch_size = batch_size;
    layer->conv = conv;
    layer->conv.op_index = step->index;
    layer->conv.input_zero = step->in[0]->zero_points[0];
    layer->conv.weights = weights->data;
    for (int c = 0; c < conv.out_c; c++) {
        layer->channels[c].bias = bias ? ((const int32_t *)bias->data)[c] : 0;
        if (!step_quantize_multiplier(get_effective_scale(step, weights, c),
                                      &layer->channels[c].multiplier, error)) {
            return false;
        }
    }
    return step_set_range(step, step->op->options.activation, error);
}

static bool has_matching_channels(const ReferenceConv *conv,
                                  const int32_t *weight_shape)
{
    if (conv->depthwise) {
        return weight_shape[AXIS_N] == 1 &&
               weight_shape[AXIS_C] == conv->out_c &&
               conv->out_c % conv->in_c == 0;
    }
    return weight_shape[AXIS_N] == conv->out_c &&
           weight_shape[AXIS_C] == conv->in_c;
}

bool reference_prepare_conv(Step *step, GError **error)
{
    const GraphOptions *options = &step->op->options;
    const int32_t *in = step->in[0]->shape, *out = step->out->shape;
    ReferenceConv conv = {
        .depthwise = step->op->opcode == GRAPH_OP_DEPTHWISE_CONV_2D,
        .in_h = in[AXIS_H],
        .in_w = in[AXIS_W],
        .in_c = in[AXIS_C],
        .out_h = out[AXIS_H],
        .out_w = out[AXIS_W],
        .out_c = out[AXIS_C],
        .stride_h = options->stride_h,
        .stride_w = options->stride_w,
        .dilation_h = options->dilation_h,
        .dilation_w = options->dilation_w,
    };
    const GraphTensor *weights;

    if (!step_check_nhwc_io(step, error)) {
        return false;
    }
    weights =
        find_weights(step, IMAGE_RANK, conv.depthwise ? AXIS_C : 0, error);
    if (!weights) {
        return false;
    }
    if (!has_matching_channels(&conv, weights->shape)) {
        return fail_invalid_input(
            error,
            "weights of shape %dx%dx%dx%d do not map %d input "
            "channels to %d output channels",
            weights->shape[AXIS_N], weights->shape[AXIS_H],
            weights->shape[AXIS_W], weights->shape[AXIS_C], conv.in_c,
            conv.out_c);
    }
    conv.kernel_h = weights->shape[AXIS_H];
    conv.kernel_w = weights->shape[AXIS_W];
    return step_resolve_padding(step, AXIS_H, conv.kernel_h, &conv.pad_top,
                                error) &&
           step_resolve_padding(step, AXIS_W, conv.kernel_w, &conv.pad_left,
                                error) &&
           prepare_layer(step, conv, in[AXIS_N], weights, error);
}

bool reference_prepare_fully_connected(Step *step, GError **error)
{
    ReferenceConv conv = {
        .in_w = 1,
        .out_w = 1,
        .kernel_h = 1,
        .kernel_w = 1,
        .stride_h = 1,
        .stride_w = 1,
        .dilation_h = 1,
        .dilation_w = 1,
    };
    const GraphTensor *weights;

    if (!step_check_int8_io(step, error)) {
        return false;
    }
    weights = find_weights(step, 2, 0, error);
    if (!weights) {
        return false;
    }
    if (step->op->options.weights_format) {
        return fail_invalid_input(error,
                                  "weights_format is %d (shuffled), expected 0",
                                  step->op->options.weights_format);
    }
    conv.out_c = weights->shape[0];
    conv.in_c = weights->shape[1];
    conv.in_h = conv.out_h = step->in[0]->elements / conv.in_c;
    if (step->in[0]->elements % conv.in_c ||
        step->out->elements != (size_t)conv.out_h * conv.out_c) {
        return fail_invalid_input(
            error,
            "weights of shape %dx%d do not map %zu input elements "
            "to %zu output elements",
            conv.out_c, conv.in_c, step->in[0]->elements, step->out->elements);
    }
    return prepare_layer(step, conv, 1, weights, error);
}
