/* SPDX-License-Identifier: MIT */
#include "util/number-type.h"

#include <glib.h>
#include <math.h>

constexpr int HALF_FRACTION_BITS = 10;
constexpr int HALF_EXPONENT_MAX = 31;
constexpr int HALF_EXPONENT_BIAS = 15;
constexpr int HALF_SIGN = 0x8000;

bool number_type_is_equal(NumberType a, NumberType b)
{
    return a.kind == b.kind && a.bytes == b.bytes &&
           (a.bytes == 1 || a.big_endian == b.big_endian);
}

char *number_type_format_name(NumberType type)
{
    const char *stem = type.kind == NUMBER_FLOAT    ? "float"
                       : type.kind == NUMBER_SIGNED ? "int"
                                                    : "uint";

    return type.kind == NUMBER_BOOL
               ? g_strdup("bool")
               : g_strdup_printf("%s%u", stem, type.bytes * CHAR_BIT);
}

static double decode_half(uint16_t bits)
{
    int fraction = bits & ((1 << HALF_FRACTION_BITS) - 1);
    int exponent = (bits >> HALF_FRACTION_BITS) & HALF_EXPONENT_MAX;
    int leading_one = exponent ? 1 << HALF_FRACTION_BITS : 0;
    double magnitude =
        ldexp(leading_one + fraction,
              MAX(exponent, 1) - HALF_EXPONENT_BIAS - HALF_FRACTION_BITS);

    if (exponent == HALF_EXPONENT_MAX) {
        magnitude = fraction ? NAN : INFINITY;
    }
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static double decode_float(uint64_t bits, unsigned bytes)
{
    union {
        uint32_t bits;
        float value;
    } single = { .bits = bits };
    union {
        uint64_t bits;
        double value;
    } wide = { .bits = bits };

    if (bytes == sizeof(single)) {
        return single.value;
    }
    return bytes == sizeof(wide) ? wide.value : decode_half(bits);
}

double number_decode(NumberType type, const uint8_t *bytes)
{
    int8_t high_byte = (int8_t)bytes[type.big_endian ? 0 : type.bytes - 1];
    uint64_t bits =
        type.kind == NUMBER_SIGNED && high_byte < 0 ? UINT64_MAX : 0;

    for (unsigned i = 0; i < type.bytes; i++) {
        bits =
            bits << CHAR_BIT | bytes[type.big_endian ? i : type.bytes - 1 - i];
    }
    if (type.kind == NUMBER_FLOAT) {
        return decode_float(bits, type.bytes);
    }
    return type.kind == NUMBER_SIGNED ? (double)(int64_t)bits : (double)bits;
}

void number_decode_array(NumberType type, const uint8_t *bytes, double *values,
                         size_t count)
{
    /* Fast paths: most corpora are uint8 or float32. */
    if (number_type_is_equal(type, NUMBER_TYPE_UINT8)) {
        for (size_t i = 0; i < count; i++) {
            values[i] = bytes[i];
        }
    } else if (number_type_is_equal(type, NUMBER_TYPE_FLOAT32)) {
        for (size_t i = 0; i < count; i++) {
            float value;

            memcpy(&value, bytes + i * sizeof(value), sizeof(value));
            values[i] = value;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            values[i] = number_decode(type, bytes + i * type.bytes);
        }
    }
}
