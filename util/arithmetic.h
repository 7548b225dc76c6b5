/* SPDX-License-Identifier: MIT */
/* Integer division and alignment, rounding up. */
#ifndef UTIL_ARITHMETIC_H
#define UTIL_ARITHMETIC_H

#include <stdint.h>

static inline uint64_t divide_round_up(uint64_t value, uint64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return divide_round_up(value, multiple) * multiple;
}

#endif
