/* SPDX-License-Identifier: MIT */
/* Bounds-checked access to FlatBuffers tables and vectors. */
#include "compiler/tflite/flatbuffer.h"

#include <stdckdint.h>
#include <string.h>

constexpr int OFFSET_BYTES = 4;
constexpr int SLOT_BYTES = 2;
/* A vtable starts with its own size and the size of its table. */
constexpr int VTABLE_HEADER_BYTES = 2 * SLOT_BYTES;

const uint8_t *flat_get_span(FlatBuffer *buffer, uint64_t position,
                             uint64_t length)
{
    uint64_t end;

    if (ckd_add(&end, position, length) || end > buffer->size) {
        buffer->overrun = true;
        return nullptr;
    }
    return buffer->bytes + position;
}

static uint64_t load_unsigned(FlatBuffer *buffer, uint64_t position,
                              unsigned bytes)
{
    const uint8_t *data = flat_get_span(buffer, position, bytes);
    uint64_t value = 0;

    for (unsigned i = 0; data && i < bytes; i++) {
        value |= (uint64_t)data[i] << (8 * i);
    }
    return value;
}

static int64_t load_signed(FlatBuffer *buffer, uint64_t position,
                           unsigned bytes)
{
    unsigned unused_bits = 64 - 8 * bytes;

    return (int64_t)(load_unsigned(buffer, position, bytes) << unused_bits) >>
           unused_bits;
}

static float convert_bits_to_float(uint32_t bits)
{
    float value;

    memcpy(&value, &bits, sizeof(value));
    return value;
}

static uint64_t follow_offset(FlatBuffer *buffer, uint64_t position)
{
    return position + load_unsigned(buffer, position, OFFSET_BYTES);
}

/* Return the position of `field` in the buffer, or 0 if it is absent. */
static uint64_t get_field_position(FlatTable table, unsigned field)
{
    uint64_t slot = VTABLE_HEADER_BYTES + SLOT_BYTES * field;
    uint64_t vtable, offset;

    if (!table.position) {
        return 0;
    }
    vtable = table.position -
             load_signed(table.buffer, table.position, OFFSET_BYTES);
    if (slot + SLOT_BYTES > load_unsigned(table.buffer, vtable, SLOT_BYTES)) {
        return 0;
    }
    offset = load_unsigned(table.buffer, vtable + slot, SLOT_BYTES);
    return offset ? table.position + offset : 0;
}

FlatTable flat_get_root(FlatBuffer *buffer)
{
    return (FlatTable){ buffer, follow_offset(buffer, 0) };
}

int64_t flat_get_integer(FlatTable table, unsigned field, unsigned bytes,
                         int64_t default_value)
{
    uint64_t position = get_field_position(table, field);

    return position ? load_signed(table.buffer, position, bytes)
                    : default_value;
}

float flat_get_float(FlatTable table, unsigned field)
{
    return convert_bits_to_float(
        flat_get_integer(table, field, sizeof(float), 0));
}

FlatTable flat_get_table(FlatTable table, unsigned field)
{
    uint64_t position = get_field_position(table, field);

    table.position = position ? follow_offset(table.buffer, position) : 0;
    return table;
}

FlatVector flat_get_vector(FlatTable table, unsigned field,
                           unsigned element_bytes)
{
    FlatVector vector = { table.buffer, 0, 0, element_bytes };
    uint64_t start = flat_get_table(table, field).position;
    uint64_t length =
        start ? load_unsigned(table.buffer, start, OFFSET_BYTES) : 0;

    if (length && flat_get_span(table.buffer, start + OFFSET_BYTES,
                                length * element_bytes)) {
        vector.position = start + OFFSET_BYTES;
        vector.length = length;
    }
    return vector;
}

FlatVector flat_get_table_vector(FlatTable table, unsigned field)
{
    return flat_get_vector(table, field, OFFSET_BYTES);
}

static uint64_t get_element_position(FlatVector vector, uint32_t index)
{
    return vector.position + (uint64_t)index * vector.element_bytes;
}

int64_t flat_get_integer_at(FlatVector vector, uint32_t index)
{
    if (index >= vector.length) {
        return 0;
    }
    return load_signed(vector.buffer, get_element_position(vector, index),
                       vector.element_bytes);
}

float flat_get_float_at(FlatVector vector, uint32_t index)
{
    return convert_bits_to_float(flat_get_integer_at(vector, index));
}

FlatTable flat_get_table_at(FlatVector vector, uint32_t index)
{
    FlatTable table = { vector.buffer, 0 };

    if (index < vector.length) {
        table.position =
            follow_offset(vector.buffer, get_element_position(vector, index));
    }
    return table;
}
