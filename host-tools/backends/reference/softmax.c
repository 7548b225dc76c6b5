/* SPDX-License-Identifier: MIT */
/*
 * SOFTMAX with the roundings of TFLite's integer kernel. The constants are
 * computed here, where the firmware has them in a table. Qn has n fractional
 * bits.
 */
#include "host-tools/backends/reference/step.h"

constexpr int LOGIT_Q = 26;
constexpr int SUM_Q = 19;
constexpr int NEWTON_Q = 29;
constexpr int UNIT_Q = 31;
constexpr int OUTPUT_Q = 8;
/* exp(-x) is taken as 0 for real x above this. */
constexpr int MAX_DISTANCE = 31;
constexpr int QUARTER = 1 << (LOGIT_Q - 2);
constexpr int NEWTON_ITERATIONS = 3;
constexpr double OUTPUT_SCALE_TOLERANCE = 0.001;

/* Q31 exponentials, indexed by the row's maximum logit minus the logit. */
typedef struct ExpTable {
    int64_t values[UINT8_MAX + 1];
} ExpTable;

static int64_t convert_to_fixed(double real, int q)
{
    return llround(ldexp(real, q));
}

/* Q31 to Q31, for -1/4 <= x < 0: a Taylor series around -1/8. */
static int64_t compute_exp_near_zero(int64_t x)
{
    int64_t centre = convert_to_fixed(exp(-0.125), UNIT_Q);
    int64_t power[5] = { [1] = x + convert_to_fixed(0.125, UNIT_Q) };
    int64_t higher_terms;

    power[2] = fixed_multiply(power[1], power[1]);
    power[3] = fixed_multiply(power[2], power[1]);
    power[4] = fixed_multiply(power[2], power[2]);
    higher_terms = fixed_multiply(fixed_divide_by_pow2(power[4], 2) + power[3],
                                  convert_to_fixed(1.0 / 3, UNIT_Q));
    higher_terms = fixed_divide_by_pow2(higher_terms + power[2], 1);
    return centre + fixed_multiply(centre, power[1] + higher_terms);
}

/* Q26 to Q31, for x <= 0. */
static int64_t compute_exp(int64_t x)
{
    int64_t quarters, result;

    if (x == 0) {
        return INT32_MAX;
    }
    quarters = (-x - 1) / QUARTER;
    result = compute_exp_near_zero((x + quarters * QUARTER) *
                                   (1 << (UNIT_Q - LOGIT_Q)));
    for (int64_t bit = 1; bit <= quarters; bit *= 2) {
        if (quarters & bit) {
            result = fixed_multiply(result,
                                    convert_to_fixed(exp(-0.25 * bit), UNIT_Q));
        }
    }
    return result;
}

/* Q31 to Q31, for 1 <= x < 2: Newton's method on x / 2. */
static int64_t compute_reciprocal(int64_t x)
{
    int64_t estimate =
        convert_to_fixed(48.0 / 17, NEWTON_Q) +
        fixed_multiply(x / 2, convert_to_fixed(-32.0 / 17, NEWTON_Q));

    for (int iteration = 0; iteration < NEWTON_ITERATIONS; iteration++) {
        int64_t residual =
            convert_to_fixed(1, NEWTON_Q) - fixed_multiply(x / 2, estimate);

        estimate +=
            fixed_multiply(estimate, residual) * (1 << (UNIT_Q - NEWTON_Q));
    }
    return MIN(2 * estimate, INT32_MAX);
}

/* 64-bit arithmetic keeps sums of 512 or more defined, where TFLite aborts. */
static void evaluate_row(Step *step, size_t start, size_t depth)
{
    const ExpTable *table = step->params;
    const int8_t *logits = step->source[0] + start;
    int64_t sum = 0, inverse;
    int max_logit = INT8_MIN, magnitude;

    for (size_t i = 0; i < depth; i++) {
        max_logit = MAX(max_logit, logits[i]);
    }
    for (size_t i = 0; i < depth; i++) {
        sum += fixed_divide_by_pow2(table->values[max_logit - logits[i]],
                                    UNIT_Q - SUM_Q);
    }
    magnitude = (int)g_bit_storage(sum >> SUM_Q) - 1;
    inverse = compute_reciprocal(sum << (UNIT_Q - SUM_Q) >> magnitude);
    for (size_t i = 0; i < depth; i++) {
        int64_t probability =
            fixed_multiply(inverse, table->values[max_logit - logits[i]]);

        probability =
            fixed_divide_by_pow2(probability, UNIT_Q - OUTPUT_Q + magnitude);
        step->result[start + i] =
            step_clamp(step, probability + step->range.zero_point);
    }
}

[[nodiscard]]
static bool evaluate_softmax(Step *step, GError **)
{
    const GraphTensor *in = step->in[0];
    size_t depth = in->rank ? in->shape[in->rank - 1] : 1;

    for (size_t start = 0; start < in->elements; start += depth) {
        evaluate_row(step, start, depth);
    }
    return true;
}

static void fill_exp_table(ExpTable *table, FixedMultiplier multiplier)
{
    for (int64_t distance = 0; distance <= UINT8_MAX; distance++) {
        int64_t shifted = distance << multiplier.exponent;

        table->values[distance] =
            shifted > convert_to_fixed(MAX_DISTANCE, LOGIT_Q)
                ? 0
                : compute_exp(fixed_multiply(-shifted, multiplier.fraction));
    }
}

bool reference_prepare_softmax(Step *step, GError **error)
{
    double input_multiplier;

    if (!step_check_int8_io(step, error) ||
        !step_check_same_size(step, error)) {
        return false;
    }
    if (step->out->zero_points[0] != INT8_MIN ||
        fabs(ldexp(step->out->scales[0], OUTPUT_Q) - 1) >
            OUTPUT_SCALE_TOLERANCE) {
        return fail_invalid_input(
            error,
            "the output has scale %g and zero point %d, expected "
            "1/256 and -128",
            step->out->scales[0], step->out->zero_points[0]);
    }
    input_multiplier =
        ldexp((double)step->op->options.beta * step->in[0]->scales[0], LOGIT_Q);
    if (!(input_multiplier > 1)) {
        return fail_invalid_input(
            error, "beta times the input scale is %g, expected more than 2^-%d",
            ldexp(input_multiplier, -LOGIT_Q), LOGIT_Q);
    }
    step->params = g_new(ExpTable, 1);
    step->evaluate = evaluate_softmax;
    fill_exp_table(step->params,
                   fixed_quantize_multiplier(MIN(input_multiplier, INT32_MAX)));
    return step_set_range(step, GRAPH_ACTIVATION_NONE, error);
}
