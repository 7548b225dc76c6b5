/* SPDX-License-Identifier: MIT */
/* Scalar arithmetic of numerical profile 1. Every kernel must match it. */
#ifndef HW_NPU_ABI_NUMERICS_H
#define HW_NPU_ABI_NUMERICS_H

#include <stdckdint.h>
#include <stdint.h>

constexpr int NPU_MIN_SHIFT = -31;
constexpr int NPU_MAX_SHIFT = 30;
constexpr int NPU_ADD_LEFT_SHIFT = 20;

/* The real number multiplier * 2^(shift - 31). The multiplier is >= 0. */
typedef struct NpuScale {
    int32_t multiplier;
    int32_t shift;
} NpuScale;

/* Return x * multiplier / 2^31, with ties rounded up. */
static inline int32_t npu_multiply_high(int32_t x, int32_t multiplier)
{
    return (int32_t)(((int64_t)x * multiplier + (1 << 30)) >> 31);
}

/* Return x / 2^shift, with ties rounded away from zero. */
static inline int32_t npu_shift_right_rounded(int32_t x, int32_t shift)
{
    int64_t half = ((int64_t)1 << shift) >> 1;

    return (int32_t)((x + half - (x < 0 && shift > 0)) >> shift);
}

/*
 * Compute the specification's QM(). Return false if the left shift overflows.
 */
[[nodiscard]]
static inline bool npu_rescale(int32_t x, NpuScale scale, int32_t *result)
{
    if (scale.shift > 0 && ckd_mul(&x, x, 1 << scale.shift)) {
        return false;
    }
    *result = npu_shift_right_rounded(npu_multiply_high(x, scale.multiplier),
                                      scale.shift < 0 ? -scale.shift : 0);
    return true;
}

/* Return sum / count, with ties rounded away from zero. */
static inline int32_t npu_divide_rounded(int64_t sum, int64_t count)
{
    return (int32_t)((sum + (sum < 0 ? -(count / 2) : count / 2)) / count);
}

static inline int8_t npu_clamp_activation(int64_t x, int32_t min, int32_t max)
{
    return (int8_t)(x < min ? min : x > max ? max : x);
}

#endif
