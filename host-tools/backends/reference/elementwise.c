/* SPDX-License-Identifier: MIT */
/* ADD, the ReLUs, QUANTIZE and DEQUANTIZE. */
#include "host-tools/backends/reference/step.h"

/* TFLite shifts both inputs left by 20 bits before it rescales them. */
constexpr int ADD_INPUT_MULTIPLIER = 1 << 20;

typedef struct AddParams {
    FixedMultiplier in[STEP_MAX_OPERANDS], out;
    /* Each operand's stride, in elements, along each output axis. */
    size_t stride[STEP_MAX_OPERANDS][GRAPH_MAX_RANK];
} AddParams;

/* Return element `i` of operand `n` minus its zero point. */
static int64_t get_centred_value(const Step *step, int n, size_t i)
{
    int8_t byte = step->source[n][i];

    return (step->in[n]->type == GRAPH_UINT8 ? (uint8_t)byte : byte) -
           step->in[n]->zero_points[0];
}

[[nodiscard]]
static bool evaluate_add(Step *step, GError **)
{
    const AddParams *add = step->params;

    for (size_t i = 0; i < step->out->elements; i++) {
        int64_t sum = 0;

        for (int n = 0; n < STEP_MAX_OPERANDS; n++) {
            size_t index = step->in[n]->elements == step->out->elements
                               ? i
                               : step_map_index(step->out, i, add->stride[n]);

            sum += fixed_apply_multiplier(get_centred_value(step, n, index) *
                                              ADD_INPUT_MULTIPLIER,
                                          add->in[n], &step->overflow);
        }
        step->result[i] = step_requantize(step, sum, add->out);
    }
    return true;
}

/*
 * Compute the `strides` that broadcast `in` to `out`: shapes are aligned at
 * their last axis, and an extent of 1 repeats.
 */
[[nodiscard]]
static bool compute_broadcast_strides(const GraphTensor *in,
                                      const GraphTensor *out, size_t *strides,
                                      GError **error)
{
    int rank_offset = out->rank - in->rank;
    size_t stride = 1;

    for (int axis = in->rank - 1; axis >= 0; axis--) {
        if (in->shape[axis] == 1) {
            continue;
        }
        if (axis + rank_offset < 0 ||
            in->shape[axis] != out->shape[axis + rank_offset]) {
            return fail_invalid_input(
                error,
                "input axis %d with extent %d does not broadcast "
                "to the output shape",
                axis, in->shape[axis]);
        }
        strides[axis + rank_offset] = stride;
        stride *= in->shape[axis];
    }
    return true;
}

bool reference_prepare_add(Step *step, GError **error)
{
    AddParams *add = g_new0(AddParams, 1);
    double common_scale;

    step->params = add;
    step->evaluate = evaluate_add;
    if (!step_check_int8_io(step, error) ||
        !step_check_int8(step->in[1], "second input", error)) {
        return false;
    }
    common_scale = 2.0 * MAX(step->in[0]->scales[0], step->in[1]->scales[0]);
    for (int n = 0; n < STEP_MAX_OPERANDS; n++) {
        add->in[n] =
            fixed_quantize_multiplier(step->in[n]->scales[0] / common_scale);
        if (!compute_broadcast_strides(step->in[n], step->out, add->stride[n],
                                       error)) {
            return false;
        }
    }
    return step_quantize_multiplier(common_scale / ADD_INPUT_MULTIPLIER /
                                        step->out->scales[0],
                                    &add->out, error) &&
           step_set_range(step, step->op->options.activation, error);
}

[[nodiscard]]
static bool evaluate_rescale(Step *step, GError **)
{
    const FixedMultiplier *multiplier = step->params;

    for (size_t i = 0; i < step->out->elements; i++) {
        step->result[i] =
            step_requantize(step, get_centred_value(step, 0, i), *multiplier);
    }
    return true;
}

[[nodiscard]]
static bool prepare_rescale(Step *step, double scale, GError **error)
{
    step->params = g_new(FixedMultiplier, 1);
    step->evaluate = evaluate_rescale;
    return step_quantize_multiplier(scale, step->params, error);
}

bool reference_prepare_relu(Step *step, GError **error)
{
    GraphOpcode opcode = step->op->opcode;
    GraphActivation activation = opcode == GRAPH_OP_RELU ? GRAPH_ACTIVATION_RELU
                                 : opcode == GRAPH_OP_RELU6
                                     ? GRAPH_ACTIVATION_RELU6
                                     : GRAPH_ACTIVATION_RELU_N1_TO_1;

    /* TFLite divides these scales in single precision. */
    return step_check_int8_io(step, error) &&
           step_check_same_size(step, error) &&
           step_set_range(step, activation, error) &&
           prepare_rescale(step, step->in[0]->scales[0] / step->out->scales[0],
                           error);
}

[[nodiscard]]
static bool evaluate_quantize(Step *step, GError **)
{
    const float *input = (const float *)step->source[0];

    for (size_t i = 0; i < step->out->elements; i++) {
        float q = roundf(input[i] / step->out->scales[0]);

        /* TFLite leaves NaN undefined. */
        q = isnan(q) ? 0 : CLAMP(q, INT16_MIN, INT16_MAX);
        step->result[i] = step_clamp(step, (int64_t)q + step->range.zero_point);
    }
    return true;
}

bool reference_prepare_quantize(Step *step, GError **error)
{
    const GraphTensor *in = step->in[0];

    if (!step_check_quantized(step->out, "output", error) ||
        !step_check_same_size(step, error) ||
        !step_set_range(step, GRAPH_ACTIVATION_NONE, error)) {
        return false;
    }
    if (in->type == GRAPH_FLOAT32) {
        step->evaluate = evaluate_quantize;
        return true;
    }
    return step_check_quantized(in, "input", error) &&
           prepare_rescale(step, (double)in->scales[0] / step->out->scales[0],
                           error);
}

[[nodiscard]]
static bool evaluate_dequantize(Step *step, GError **)
{
    float *output = (float *)step->result;

    for (size_t i = 0; i < step->out->elements; i++) {
        output[i] =
            step->in[0]->scales[0] * (float)get_centred_value(step, 0, i);
    }
    return true;
}

bool reference_prepare_dequantize(Step *step, GError **error)
{
    step->evaluate = evaluate_dequantize;
    if (step->out->type != GRAPH_FLOAT32) {
        return fail_invalid_input(error, "the output is %s, expected float32",
                                  graph_get_type_name(step->out->type));
    }
    return step_check_quantized(step->in[0], "input", error) &&
           step_check_same_size(step, error);
}
