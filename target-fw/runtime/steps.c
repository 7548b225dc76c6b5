/* SPDX-License-Identifier: MIT */
/* The CPU steps of a plan. */
#include "retrosoc/npu_plan.h"

#define SIGN_BIT 0x80u
/* Any quotient beyond this saturates, whatever the zero point. */
#define QUOTIENT_LIMIT 256.0f

static int32_t round_half_away(float x)
{
    int32_t truncated;
    float fraction;

    if (__builtin_isnan(x)) {
        return 0;
    }
    if (x > QUOTIENT_LIMIT || x < -QUOTIENT_LIMIT) {
        x = x > 0 ? QUOTIENT_LIMIT : -QUOTIENT_LIMIT;
    }
    truncated = (int32_t)x;
    fraction = x - (float)truncated;
    return truncated + (fraction >= 0.5f) - (fraction <= -0.5f);
}

static void quantize_tensor(const rs_npu_step_t *step, const float *in,
                            int8_t *out)
{
    for (uint32_t i = 0; i < step->elements; i++) {
        int32_t q = round_half_away(in[i] / step->scale) + step->zero_point;

        out[i] = q < INT8_MIN ? INT8_MIN : q > INT8_MAX ? INT8_MAX : (int8_t)q;
    }
}

static void dequantize_tensor(const rs_npu_step_t *step, const int8_t *in,
                              float *out)
{
    for (uint32_t i = 0; i < step->elements; i++) {
        out[i] = step->scale * (float)(in[i] - step->zero_point);
    }
}

static void flip_sign_bits(uint32_t count, const uint8_t *in, uint8_t *out)
{
    for (uint32_t i = 0; i < count; i++) {
        out[i] = in[i] ^ SIGN_BIT;
    }
}

uint64_t rs_npu_step_input_bytes(const rs_npu_step_t *step)
{
    return (uint64_t)step->elements *
           (step->kind == RS_NPU_STEP_QUANTIZE ? sizeof(float) : 1);
}

uint64_t rs_npu_step_output_bytes(const rs_npu_step_t *step)
{
    return (uint64_t)step->elements *
           (step->kind == RS_NPU_STEP_DEQUANTIZE ? sizeof(float) : 1);
}

rs_status_t rs_npu_step_run_cpu(const rs_npu_step_t *step, void *arena)
{
    const void *in;
    void *out;

    if (!step || !arena) {
        return RS_EINVAL;
    }
    in = (uint8_t *)arena + step->input_offset;
    out = (uint8_t *)arena + step->output_offset;
    switch (step->kind) {
    case RS_NPU_STEP_SOFTMAX:
        rs_npu_softmax(step, in, out);
        return RS_OK;
    case RS_NPU_STEP_QUANTIZE:
        quantize_tensor(step, in, out);
        return RS_OK;
    case RS_NPU_STEP_DEQUANTIZE:
        dequantize_tensor(step, in, out);
        return RS_OK;
    case RS_NPU_STEP_FLIP_SIGN:
        flip_sign_bits(step->elements, in, out);
        return RS_OK;
    default:
        return RS_EINVAL;
    }
}
