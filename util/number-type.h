/* SPDX-License-Identifier: MIT */
/* Element types of binary arrays, and decoding of their values. */
#ifndef UTIL_NUMBER_TYPE_H
#define UTIL_NUMBER_TYPE_H

#include <stddef.h>
#include <stdint.h>

constexpr int NUMBER_MAX_BYTES = 8;

/* The values are NumPy's type characters. */
typedef enum NumberKind : uint8_t {
    NUMBER_BOOL = 'b',
    NUMBER_SIGNED = 'i',
    NUMBER_UNSIGNED = 'u',
    NUMBER_FLOAT = 'f',
} NumberKind;

typedef struct NumberType {
    NumberKind kind;
    unsigned bytes; /* 1, 2, 4 or 8; at least 2 for NUMBER_FLOAT */
    bool big_endian;
} NumberType;

constexpr NumberType NUMBER_TYPE_UINT8 = { NUMBER_UNSIGNED, 1, false };
constexpr NumberType NUMBER_TYPE_FLOAT32 = { NUMBER_FLOAT, 4, false };

/* Byte order is ignored for 1-byte types. */
bool number_type_is_equal(NumberType a, NumberType b);
/* Return a name such as "float64". The caller frees it. */
char *number_type_format_name(NumberType type);

/* Decode the element of `type` at `bytes`, which need not be aligned. */
double number_decode(NumberType type, const uint8_t *bytes);
/* Decode `count` consecutive elements into `values`. */
void number_decode_array(NumberType type, const uint8_t *bytes, double *values,
                         size_t count);

#endif
