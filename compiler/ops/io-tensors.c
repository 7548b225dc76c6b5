/* SPDX-License-Identifier: MIT */
/* CPU steps at a model's inputs and outputs: conversions and final Softmax. */
#include <math.h>

#include "compiler/ir/quantize.h"
#include "compiler/ops/lowering.h"

constexpr float SOFTMAX_SCALE = 1.0f / 256;
constexpr float SOFTMAX_SCALE_TOLERANCE = 0.001f * SOFTMAX_SCALE;

[[nodiscard]]
static bool check_not_constant(Lowering *l, const Value *input)
{
    return !program_get_buffer(l->program, input->buffer)->constant ||
           reject_unsupported(l, l->in, "fold constants before converting",
                              "the input of a CPU step must not be a constant");
}

static void add_step(Lowering *l, rs_npu_step_t step, Stage stage,
                     uint32_t input, uint32_t output)
{
    CpuStep cpu_step = { step, input, output };

    cpu_step.step.elements = l->in->elements;
    g_array_append_val(stage == STAGE_BEFORE_JOB ? l->program->pre_job_steps
                                                 : l->program->post_job_steps,
                       cpu_step);
}

/*
 * Add `step` as a CPU step. It runs before the job only if it converts a model
 * input to int8.
 */
[[nodiscard]]
static bool lower_step(Lowering *l, rs_npu_step_t step, const char *description)
{
    Value *input = value_get(l, l->in);
    Stage stage = input->stage == STAGE_BEFORE_JOB && l->in->type != GRAPH_INT8
                      ? STAGE_BEFORE_JOB
                      : STAGE_AFTER_JOB;
    uint32_t input_buffer;

    if (!check_not_constant(l, input)) {
        return false;
    }
    input_buffer = value_materialize(l, input).buffer;
    add_step(l, step, stage, input_buffer,
             value_define(l, l->out, stage)->buffer);
    l->operators[l->index].unit = PACKAGE_UNIT_CPU;
    record_rewrite(l, l->index, "%s on the CPU", description);
    return true;
}

static rs_npu_step_t make_float_step(uint32_t kind,
                                     const GraphTensor *quantised)
{
    return (rs_npu_step_t){
        .kind = kind,
        .scale = quantised->scales[0],
        .zero_point = quantised->zero_points[0],
    };
}

/*
 * Return the zero point of `tensor` as int8. Flipping the top bit converts
 * uint8 to int8.
 */
static int32_t get_signed_zero_point(const GraphTensor *tensor)
{
    return tensor->zero_points[0] +
           (tensor->type == GRAPH_UINT8 ? INT8_MIN : 0);
}

/* The NPU rescales; the CPU flips the top bit of a uint8 input or output. */
[[nodiscard]]
static bool lower_requantize(Lowering *l)
{
    static const rs_npu_step_t flip = { .kind = RS_NPU_STEP_FLIP_SIGN };
    Value *input = value_get(l, l->in);
    BufferRef source = value_get_npu_input(l, input);
    Layer layer =
        layer_new(NPU_OP_CONV2D, source, value_define_npu_output(l, INT8_MIN));

    if (l->in->type == GRAPH_UINT8) {
        if (!check_not_constant(l, input)) {
            return false;
        }
        layer.input0 = program_add_buffer(l->program, l->in->bytes);
        add_step(l, flip, STAGE_BEFORE_JOB, source.buffer, layer.input0);
        record_rewrite(l, l->index, "uint8 to int8 on the CPU");
    }
    if (l->out->type == GRAPH_UINT8) {
        add_step(l, flip, STAGE_AFTER_JOB, layer.output,
                 value_define(l, l->out, STAGE_AFTER_JOB)->buffer);
        record_rewrite(l, l->index, "int8 to uint8 on the CPU");
    }
    layer.d.input0.zero = get_signed_zero_point(l->in);
    layer.d.output.zero = get_signed_zero_point(l->out);
    return emit_rescale(l, layer, (double)l->in->scales[0] / l->out->scales[0]);
}

[[nodiscard]]
static bool check_int8_or_uint8(Lowering *l, const GraphTensor *tensor)
{
    return tensor->type == GRAPH_UINT8 ? check_quantization(l, tensor)
                                       : check_int8(l, tensor);
}

bool lower_quantize(Lowering *l)
{
    if (!check_same_size(l)) {
        return false;
    }
    if (l->in->type == GRAPH_FLOAT32) {
        return check_int8(l, l->out) &&
               lower_step(l, make_float_step(RS_NPU_STEP_QUANTIZE, l->out),
                          "float32 to int8");
    }
    if (!check_int8_or_uint8(l, l->in) || !check_int8_or_uint8(l, l->out)) {
        return false;
    }
    if (l->in->scales[0] != l->out->scales[0] ||
        get_signed_zero_point(l->in) != get_signed_zero_point(l->out)) {
        return lower_requantize(l);
    }
    if (l->in->type == l->out->type) {
        return lower_view(l);
    }
    return lower_step(l, (rs_npu_step_t){ .kind = RS_NPU_STEP_FLIP_SIGN },
                      l->in->type == GRAPH_UINT8 ? "uint8 to int8"
                                                 : "int8 to uint8");
}

bool lower_dequantize(Lowering *l)
{
    if (!check_int8(l, l->in) || !check_same_size(l)) {
        return false;
    }
    if (l->out->type != GRAPH_FLOAT32) {
        return reject_malformed(l, l->out,
                                "output type is %s, expected float32",
                                graph_get_type_name(l->out->type));
    }
    return lower_step(l, make_float_step(RS_NPU_STEP_DEQUANTIZE, l->in),
                      "int8 to float32");
}

bool lower_softmax(Lowering *l)
{
    rs_npu_step_t step = { .kind = RS_NPU_STEP_SOFTMAX };

    if (!check_int8_input_and_output(l) || !check_same_size(l)) {
        return false;
    }
    if (fabsf(l->out->scales[0] - SOFTMAX_SCALE) > SOFTMAX_SCALE_TOLERANCE ||
        l->out->zero_points[0] != INT8_MIN) {
        return reject_malformed(
            l, l->out,
            "output has scale %g and zero point %d, expected 1/256 and -128",
            l->out->scales[0], l->out->zero_points[0]);
    }
    if (!quantize_softmax(l->op->options.beta, l->in->scales[0], &step)) {
        return reject_unsupported(
            l, l->in, "calibrate with data on which the logits are not all 0",
            "integer Softmax needs beta x scale above 2^-26, got %g",
            (double)l->op->options.beta * l->in->scales[0]);
    }
    step.depth = l->in->rank ? l->in->shape[l->in->rank - 1] : 1;
    return lower_step(l, step, "integer Softmax");
}
