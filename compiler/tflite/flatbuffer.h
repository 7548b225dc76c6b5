/* SPDX-License-Identifier: MIT */
/*
 * A bounds-checked FlatBuffers reader. A read outside the buffer returns zero
 * or an absent object, and sets `overrun`, so callers can check once at the
 * end.
 */
#ifndef COMPILER_TFLITE_FLATBUFFER_H
#define COMPILER_TFLITE_FLATBUFFER_H

#include <stddef.h>
#include <stdint.h>

typedef struct FlatBuffer {
    const uint8_t *bytes;
    size_t size;
    bool overrun;
} FlatBuffer;

/* An absent table has `position` 0, and all its fields have their defaults. */
typedef struct FlatTable {
    FlatBuffer *buffer;
    uint64_t position;
} FlatTable;

/* All `length` elements are inside the buffer. An absent vector is empty. */
typedef struct FlatVector {
    FlatBuffer *buffer;
    uint64_t position;
    uint32_t length;
    unsigned element_bytes;
} FlatVector;

FlatTable flat_get_root(FlatBuffer *buffer);

/*
 * Return the `length` bytes at `position`. If they are out of bounds, set
 * `overrun` and return nullptr.
 */
[[nodiscard]]
const uint8_t *flat_get_span(FlatBuffer *buffer, uint64_t position,
                             uint64_t length);

/*
 * Read a signed little-endian `field` of 1, 2, 4 or 8 `bytes`. Return
 * `default_value` if it is absent.
 */
int64_t flat_get_integer(FlatTable table, unsigned field, unsigned bytes,
                         int64_t default_value);
float flat_get_float(FlatTable table, unsigned field);
FlatTable flat_get_table(FlatTable table, unsigned field);
FlatVector flat_get_vector(FlatTable table, unsigned field,
                           unsigned element_bytes);
FlatVector flat_get_table_vector(FlatTable table, unsigned field);

int64_t flat_get_integer_at(FlatVector vector, uint32_t index);
float flat_get_float_at(FlatVector vector, uint32_t index);
FlatTable flat_get_table_at(FlatVector vector, uint32_t index);

#endif
