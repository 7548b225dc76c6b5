/* SPDX-License-Identifier: MIT */
/* Fixed-point multipliers, activation ranges and Softmax parameters. */
#include "compiler/ir/quantize.h"

#include <math.h>

constexpr int FRACTION_BITS = 31;
constexpr int SOFTMAX_FRACTION_BITS = 26;
constexpr int SOFTMAX_MAX_DIFFERENCE = 31;
constexpr int RELU6_LIMIT = 6;

static NpuScale convert_to_fixed_point(double real_multiplier)
{
    int shift;
    int64_t multiplier =
        llround(ldexp(frexp(real_multiplier, &shift), FRACTION_BITS));

    if (multiplier > INT32_MAX) {
        multiplier /= 2;
        shift++;
    }
    return shift < NPU_MIN_SHIFT ? (NpuScale){}
                                 : (NpuScale){ multiplier, shift };
}

bool quantize_multiplier(double real_multiplier, NpuScale *scale)
{
    if (!isfinite(real_multiplier) || real_multiplier < 0) {
        return false;
    }
    *scale = convert_to_fixed_point(real_multiplier);
    return scale->shift <= NPU_MAX_SHIFT;
}

NpuScale quantize_divide_multiplier(NpuScale scale, uint32_t count)
{
    int bits = MIN((int)g_bit_storage(count) - 1, scale.shift - NPU_MIN_SHIFT);

    return (NpuScale){
        .multiplier = ((int64_t)scale.multiplier << bits) / count,
        .shift = scale.shift - bits,
    };
}

/* TFLite divides and rounds in single precision here. */
static int32_t quantize_bound(float real, const GraphTensor *tensor)
{
    float value = roundf(real / tensor->scales[0]) + tensor->zero_points[0];

    return CLAMP(value, INT8_MIN, INT8_MAX);
}

bool quantize_activation(GraphActivation activation, const GraphTensor *output,
                         int32_t *min, int32_t *max)
{
    static const struct {
        float min, max;
    } bounds[] = {
        [GRAPH_ACTIVATION_NONE] = { -INFINITY, INFINITY },
        [GRAPH_ACTIVATION_RELU] = { 0, INFINITY },
        [GRAPH_ACTIVATION_RELU_N1_TO_1] = { -1, 1 },
        [GRAPH_ACTIVATION_RELU6] = { 0, RELU6_LIMIT },
    };

    if ((size_t)activation >= G_N_ELEMENTS(bounds)) {
        return false;
    }
    *min = quantize_bound(bounds[activation].min, output);
    *max = quantize_bound(bounds[activation].max, output);
    return true;
}

bool quantize_softmax(float beta, float scale, rs_npu_step_t *step)
{
    double real_multiplier = ldexp((double)beta * scale, SOFTMAX_FRACTION_BITS);
    NpuScale fixed;

    if (!(real_multiplier > 1)) {
        return false;
    }
    fixed = convert_to_fixed_point(MIN(real_multiplier, INT32_MAX));
    step->multiplier = fixed.multiplier;
    step->left_shift = fixed.shift;
    step->diff_min = -floor(
        ldexp(SOFTMAX_MAX_DIFFERENCE, SOFTMAX_FRACTION_BITS - fixed.shift));
    return true;
}
