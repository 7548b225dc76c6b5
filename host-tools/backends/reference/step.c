/* SPDX-License-Identifier: MIT */
/* The checks and parameters that several operators have in common. */
#include "host-tools/backends/reference/step.h"

/* Keeps all window arithmetic within an int. */
constexpr int MAX_WINDOW_PARAMETER = 1 << 14;

static int get_type_min(GraphType type)
{
    return type == GRAPH_UINT8 ? 0 : INT8_MIN;
}

bool step_check_quantized(const GraphTensor *tensor, const char *role,
                          GError **error)
{
    int min = get_type_min(tensor->type);

    if (tensor->type != GRAPH_INT8 && tensor->type != GRAPH_UINT8) {
        return fail_invalid_input(error, "the %s is %s, expected int8", role,
                                  graph_get_type_name(tensor->type));
    }
    if (tensor->scale_count != 1 || !isfinite(tensor->scales[0]) ||
        tensor->scales[0] <= 0) {
        return fail_invalid_input(
            error,
            "the %s must have exactly one scale, which is finite and positive",
            role);
    }
    if (tensor->zero_points[0] < min ||
        tensor->zero_points[0] > min + UINT8_MAX) {
        return fail_invalid_input(
            error, "the %s has zero point %d, expected %d to %d", role,
            tensor->zero_points[0], min, min + UINT8_MAX);
    }
    return true;
}

bool step_check_int8(const GraphTensor *tensor, const char *role,
                     GError **error)
{
    if (tensor->type == GRAPH_UINT8) {
        return fail_invalid_input(error, "the %s is uint8, expected int8",
                                  role);
    }
    return step_check_quantized(tensor, role, error);
}

bool step_check_int8_io(const Step *step, GError **error)
{
    return step_check_int8(step->in[0], "input", error) &&
           step_check_int8(step->out, "output", error);
}

bool step_check_nhwc_io(const Step *step, GError **error)
{
    const GraphTensor *in = step->in[0], *out = step->out;

    if (in->rank != IMAGE_RANK || out->rank != IMAGE_RANK) {
        return fail_invalid_input(
            error,
            "the input and output have ranks %d and %d, expected %d (NHWC)",
            in->rank, out->rank, IMAGE_RANK);
    }
    if (in->shape[AXIS_N] != out->shape[AXIS_N]) {
        return fail_invalid_input(
            error, "the output has batch size %d, expected the input's %d",
            out->shape[AXIS_N], in->shape[AXIS_N]);
    }
    return step_check_int8_io(step, error);
}

bool step_check_same_size(const Step *step, GError **error)
{
    if (step->in[0]->elements != step->out->elements) {
        return fail_invalid_input(
            error, "the output has %zu elements, expected the input's %zu",
            step->out->elements, step->in[0]->elements);
    }
    return true;
}

bool step_check_same_quantization(const Step *step, GError **error)
{
    if (!step_check_int8_io(step, error)) {
        return false;
    }
    if (step->in[0]->scales[0] != step->out->scales[0] ||
        step->in[0]->zero_points[0] != step->out->zero_points[0]) {
        return fail_invalid_input(
            error,
            "the output has scale %.9g and zero point %d, "
            "expected the input's %.9g and %d",
            step->out->scales[0], step->out->zero_points[0],
            step->in[0]->scales[0], step->in[0]->zero_points[0]);
    }
    return true;
}

bool step_read_integers(const Step *step, int n, size_t count, int32_t *values,
                        GError **error)
{
    const GraphTensor *tensor = graph_get_op_input(step->graph, step->op, n);

    if (!tensor || (count && !tensor->data) || tensor->elements != count ||
        (tensor->type != GRAPH_INT32 && tensor->type != GRAPH_INT64)) {
        return fail_invalid_input(
            error, "input %d must be %zu constant integers", n, count);
    }
    for (size_t i = 0; i < count; i++) {
        int64_t value = tensor->type == GRAPH_INT32
                            ? ((const int32_t *)tensor->data)[i]
                            : ((const int64_t *)tensor->data)[i];

        values[i] = CLAMP(value, INT32_MIN, INT32_MAX);
    }
    return true;
}

bool step_quantize_multiplier(double scale, FixedMultiplier *multiplier,
                              GError **error)
{
    bool is_valid = isfinite(scale) && scale >= 0;

    *multiplier = fixed_quantize_multiplier(is_valid ? scale : 0);
    if (!is_valid || multiplier->exponent > FIXED_MAX_EXPONENT) {
        return fail_invalid_input(
            error,
            "the effective scale is %g, expected a non-negative "
            "value below 2^%d",
            scale, FIXED_MAX_EXPONENT);
    }
    return true;
}

static int64_t quantize_bound(const Step *step, float bound)
{
    float q = step->range.zero_point + roundf(bound / step->out->scales[0]);

    return CLAMP(q, step->range.min, step->range.max);
}

bool step_set_range(Step *step, GraphActivation activation, GError **error)
{
    static const float bounds[][2] = {
        [GRAPH_ACTIVATION_NONE] = { -INFINITY, INFINITY },
        [GRAPH_ACTIVATION_RELU] = { 0, INFINITY },
        [GRAPH_ACTIVATION_RELU_N1_TO_1] = { -1, 1 },
        [GRAPH_ACTIVATION_RELU6] = { 0, 6 },
    };
    StepRange *range = &step->range;

    if ((size_t)activation >= G_N_ELEMENTS(bounds)) {
        return fail_invalid_input(
            error,
            "fused activation %d is unsupported: expected NONE, "
            "RELU, RELU_N1_TO_1 or RELU6",
            (int)activation);
    }
    range->zero_point = step->out->zero_points[0];
    range->min = get_type_min(step->out->type);
    range->max = range->min + UINT8_MAX;
    range->min = quantize_bound(step, bounds[activation][0]);
    range->max = quantize_bound(step, bounds[activation][1]);
    return true;
}

static bool is_valid_window_parameter(int value)
{
    return value >= 1 && value <= MAX_WINDOW_PARAMETER;
}

bool step_resolve_padding(const Step *step, ImageAxis axis, int kernel,
                          int *pad_before, GError **error)
{
    const GraphOptions *options = &step->op->options;
    int stride = axis == AXIS_H ? options->stride_h : options->stride_w;
    int dilation = axis == AXIS_H ? options->dilation_h : options->dilation_w;
    int in = step->in[0]->shape[axis];
    int out = step->out->shape[axis];
    int span, position_count, expected;

    if (!is_valid_window_parameter(kernel) ||
        !is_valid_window_parameter(stride) ||
        !is_valid_window_parameter(dilation)) {
        return fail_invalid_input(
            error,
            "axis %d: kernel %d, stride %d and dilation %d must "
            "each be 1 to %d",
            axis, kernel, stride, dilation, MAX_WINDOW_PARAMETER);
    }
    span = (kernel - 1) * dilation + 1;
    position_count =
        options->padding == GRAPH_PADDING_SAME ? in : in - span + 1;
    expected = (position_count + stride - 1) / stride;
    if (out != expected) {
        return fail_invalid_input(
            error,
            "axis %d: the output extent is %d, expected %d for "
            "the input, kernel, stride and padding",
            axis, out, expected);
    }
    *pad_before = MAX((out - 1) * stride + span - in, 0) / 2;
    return true;
}

size_t step_map_index(const GraphTensor *tensor, size_t index,
                      const size_t *strides)
{
    size_t mapped = 0;

    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        mapped += index % tensor->shape[axis] * strides[axis];
        index /= tensor->shape[axis];
    }
    return mapped;
}
