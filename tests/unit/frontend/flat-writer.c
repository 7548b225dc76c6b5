/* SPDX-License-Identifier: MIT */
/* A minimal FlatBuffers writer. */
#include "tests/unit/frontend/flat-writer.h"

/* Every table has capacity for FIELD_COUNT fields of the widest type. */
constexpr int FIELD_COUNT = 8;
constexpr int FIELD_BYTES = 8;
constexpr int VTABLE_ENTRY_BYTES = 2;
constexpr int VTABLE_BYTES = (2 + FIELD_COUNT) * VTABLE_ENTRY_BYTES;
constexpr int OFFSET_BYTES = 4;

static void write_integer(GByteArray *file, size_t position, uint64_t value,
                          size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        file->data[position + i] = value >> (8 * i);
    }
}

static size_t append_zeros(GByteArray *file, size_t bytes)
{
    size_t start = file->len;

    g_byte_array_set_size(file, start + bytes);
    memset(file->data + start, 0, bytes);
    return start;
}

GByteArray *writer_new(const char *identifier)
{
    GByteArray *file = g_byte_array_new();

    append_zeros(file, OFFSET_BYTES);
    return g_byte_array_append(file, (const uint8_t *)identifier,
                               strlen(identifier));
}

size_t writer_add_table(GByteArray *file, Slot parent)
{
    size_t vtable = append_zeros(file, VTABLE_BYTES);
    size_t table = append_zeros(file, OFFSET_BYTES + FIELD_COUNT * FIELD_BYTES);

    write_integer(file, vtable, VTABLE_BYTES, VTABLE_ENTRY_BYTES);
    write_integer(file, table, VTABLE_BYTES, OFFSET_BYTES);
    write_integer(file, parent, table - parent, OFFSET_BYTES);
    return table;
}

Slot writer_add_vector(GByteArray *file, Slot parent, const void *elements,
                       uint32_t count, size_t element_bytes)
{
    size_t start = append_zeros(file, OFFSET_BYTES + count * element_bytes);

    write_integer(file, start, count, OFFSET_BYTES);
    write_integer(file, parent, start - parent, OFFSET_BYTES);
    if (elements) {
        memcpy(file->data + start + OFFSET_BYTES, elements,
               count * element_bytes);
    }
    return start + OFFSET_BYTES;
}

Slot writer_add_field(GByteArray *file, size_t table, unsigned field)
{
    size_t offset = OFFSET_BYTES + field * FIELD_BYTES;

    write_integer(file, table - (FIELD_COUNT - field) * VTABLE_ENTRY_BYTES,
                  offset, VTABLE_ENTRY_BYTES);
    return table + offset;
}

void writer_set_field(GByteArray *file, size_t table, unsigned field,
                      int64_t value)
{
    write_integer(file, writer_add_field(file, table, field), value,
                  FIELD_BYTES);
}
