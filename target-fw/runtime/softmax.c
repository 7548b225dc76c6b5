/* SPDX-License-Identifier: MIT */
/*
 * Fixed-point Softmax, bit-exact with TensorFlow Lite's reference kernel, so
 * every rounding step matters. Qn denotes n fractional bits.
 */
#include "retrosoc/npu_plan.h"

enum {
    LOGIT_BITS = 26, /* logits are scaled to Q26 */
    SUM_BITS = 19,   /* and their exponentials summed in Q19 */
    OUTPUT_BITS = 8,
    SUM_LIMIT = 512 << SUM_BITS, /* at or above it, probabilities round to 0 */
    QUARTER_BIT = LOGIT_BITS - 2,
    NEWTON_ITERATIONS = 3,
    DISTANCE_COUNT = 256,
};

#define Q31_EIGHTH (1 << 28)
#define Q31_THIRD 715827883
#define Q31_EXP_MINUS_EIGHTH 1895147668
#define Q29_ONE (1 << 29)
#define Q29_48_OVER_17 1515870810
#define Q29_MINUS_32_OVER_17 (-1010580540)

/* exp(-1/4), exp(-1/2), exp(-1), ... exp(-16), in Q31. */
static const int32_t exp_of_bit[] = {
    1672461947, 1302514674, 790015084, 290630308, 39332535, 720401, 242,
};

/* Exponentials, indexed by a logit's distance below its row's maximum. */
typedef struct ExpCache {
    uint32_t valid_bits[DISTANCE_COUNT / 32];
    int32_t value[DISTANCE_COUNT];
} ExpCache;

/* a * b / 2^31, with ties rounded up. */
static int32_t multiply_q31(int32_t a, int32_t b)
{
    return (int32_t)(((int64_t)a * b + (1 << 30)) >> 31);
}

/* x / 2^bits for x >= 0 and bits >= 1, with ties rounded up. */
static int32_t shift_right_rounded(int32_t x, int bits)
{
    return (int32_t)(((uint32_t)x + (1u << (bits - 1))) >> bits);
}

/* exp(x) for x in [-1/4, 0), both in Q31: four Taylor terms around -1/8. */
static int32_t compute_exp_fraction(int32_t x)
{
    int32_t t = x + Q31_EIGHTH;
    int32_t t2 = multiply_q31(t, t);
    int32_t t3 = multiply_q31(t2, t);
    int32_t t4 = multiply_q31(t2, t2);
    int32_t tail = shift_right_rounded(
        multiply_q31(shift_right_rounded(t4, 2) + t3, Q31_THIRD) + t2, 1);

    return Q31_EXP_MINUS_EIGHTH + multiply_q31(Q31_EXP_MINUS_EIGHTH, t + tail);
}

/* exp(x) in Q31, for x <= 0 in Q26. */
static int32_t compute_exp_negative(int32_t x)
{
    int32_t fraction = (x & ((1 << QUARTER_BIT) - 1)) - (1 << QUARTER_BIT);
    int32_t result;

    if (x == 0) {
        return INT32_MAX;
    }
    result = compute_exp_fraction(fraction * (1 << (31 - LOGIT_BITS)));
    for (uint32_t quarters = (uint32_t)(fraction - x) >> QUARTER_BIT, bit = 0;
         quarters; quarters >>= 1, bit++) {
        if (quarters & 1) {
            result = multiply_q31(result, exp_of_bit[bit]);
        }
    }
    return result;
}

static int32_t get_cached_exp(ExpCache *cache, const rs_npu_step_t *step,
                              uint32_t distance)
{
    uint32_t bit = 1u << (distance % 32);

    if (-(int32_t)distance < step->diff_min) {
        return 0;
    }
    if (!(cache->valid_bits[distance / 32] & bit)) {
        int32_t shifted = -(int32_t)(distance << step->left_shift);

        cache->value[distance] =
            compute_exp_negative(multiply_q31(shifted, step->multiplier));
        cache->valid_bits[distance / 32] |= bit;
    }
    return cache->value[distance];
}

/* 1 / x in Q31, for x in [1, 2) as an unsigned Q31, by Newton's method. */
static int32_t compute_reciprocal(uint32_t x)
{
    int32_t half = (int32_t)(x >> 1);
    int32_t estimate =
        Q29_48_OVER_17 + multiply_q31(half, Q29_MINUS_32_OVER_17);

    for (int i = 0; i < NEWTON_ITERATIONS; i++) {
        estimate +=
            4 * multiply_q31(estimate, Q29_ONE - multiply_q31(half, estimate));
    }
    return estimate > INT32_MAX / 2 ? INT32_MAX : 2 * estimate;
}

static void compute_softmax_row(ExpCache *cache, const rs_npu_step_t *step,
                                const int8_t *in, int8_t *out)
{
    uint32_t depth = step->depth;
    int32_t max_logit = INT8_MIN;
    int32_t sum = 0;
    int32_t inverse = 0;
    int integer_bits = 0;

    for (uint32_t i = 0; i < depth; i++) {
        max_logit = in[i] > max_logit ? in[i] : max_logit;
    }
    for (uint32_t i = 0; i < depth && sum < SUM_LIMIT; i++) {
        sum += shift_right_rounded(
            get_cached_exp(cache, step, (uint32_t)(max_logit - in[i])),
            31 - SUM_BITS);
    }
    if (sum < SUM_LIMIT) {
        while (sum >> (SUM_BITS + integer_bits + 1)) {
            integer_bits++;
        }
        inverse =
            compute_reciprocal((uint32_t)sum << (31 - SUM_BITS - integer_bits));
    }
    for (uint32_t i = 0; i < depth; i++) {
        int32_t probability = multiply_q31(
            inverse,
            get_cached_exp(cache, step, (uint32_t)(max_logit - in[i])));
        int32_t q =
            shift_right_rounded(probability, 31 - OUTPUT_BITS + integer_bits) +
            INT8_MIN;

        out[i] = q > INT8_MAX ? INT8_MAX : (int8_t)q;
    }
}

void rs_npu_softmax(const rs_npu_step_t *step, const int8_t *input,
                    int8_t *output)
{
    ExpCache cache;

    for (int i = 0; i < DISTANCE_COUNT / 32; i++) {
        cache.valid_bits[i] = 0;
    }
    for (uint32_t offset = 0; offset < step->elements; offset += step->depth) {
        compute_softmax_row(&cache, step, input + offset, output + offset);
    }
}
