/* SPDX-License-Identifier: MIT */
/*
 * TFLite's fixed-point arithmetic, written from its definition with 64-bit
 * values, so that the caller can detect a 32-bit overflow.
 */
#ifndef HOST_TOOLS_REFERENCE_FIXED_H
#define HOST_TOOLS_REFERENCE_FIXED_H

#include <math.h>
#include <stdint.h>

constexpr int64_t FIXED_ONE = (int64_t)1 << 31;
constexpr int FIXED_MIN_EXPONENT = -31;
constexpr int FIXED_MAX_EXPONENT = 30;

/* The real number fraction / 2^31 * 2^exponent. */
typedef struct FixedMultiplier {
    int64_t fraction;
    int exponent;
} FixedMultiplier;

static inline FixedMultiplier fixed_quantize_multiplier(double real)
{
    FixedMultiplier multiplier;

    multiplier.fraction =
        llround(frexp(real, &multiplier.exponent) * FIXED_ONE);
    if (multiplier.fraction == FIXED_ONE) {
        multiplier.fraction /= 2;
        multiplier.exponent++;
    }
    return multiplier.exponent < FIXED_MIN_EXPONENT ? (FixedMultiplier){}
                                                    : multiplier;
}

static inline bool fixed_is_int32(int64_t x)
{
    return x >= INT32_MIN && x <= INT32_MAX;
}

static inline int64_t fixed_multiply(int64_t a, int64_t b)
{
    int64_t product = a * b;
    int64_t rounding_offset = product >= 0 ? FIXED_ONE / 2 : 1 - FIXED_ONE / 2;

    return (product + rounding_offset) / FIXED_ONE;
}

/* Return x / 2^bits, rounded to nearest with ties away from zero. */
static inline int64_t fixed_divide_by_pow2(int64_t x, int bits)
{
    int64_t mask = ((int64_t)1 << bits) - 1;

    return (x >> bits) + ((x & mask) > (mask >> 1) + (x < 0));
}

/*
 * Return `x` times `multiplier`, with double rounding. Set *overflow if `x`
 * does not fit in 32 bits, before or after the left shift.
 */
static inline int64_t
fixed_apply_multiplier(int64_t x, FixedMultiplier multiplier, bool *overflow)
{
    if (fixed_is_int32(x) && multiplier.exponent > 0) {
        x *= (int64_t)1 << multiplier.exponent;
    }
    if (!fixed_is_int32(x)) {
        *overflow = true;
        return 0;
    }
    return fixed_divide_by_pow2(fixed_multiply(x, multiplier.fraction),
                                multiplier.exponent < 0 ? -multiplier.exponent
                                                        : 0);
}

#endif
