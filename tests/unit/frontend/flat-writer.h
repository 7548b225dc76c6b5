/* SPDX-License-Identifier: MIT */
/* Write FlatBuffers front to back, so that tests can build any TFLite file. */
#ifndef TESTS_UNIT_FRONTEND_FLAT_WRITER_H
#define TESTS_UNIT_FRONTEND_FLAT_WRITER_H

#include <glib.h>
#include <stdint.h>

/* The file offset of a field, or of an element of a vector of tables. */
typedef size_t Slot;

constexpr int ROOT_SLOT = 0;
constexpr int TABLE_SLOT_BYTES = 4;

GByteArray *writer_new(const char *identifier);
/* Append a table or vector, and point `parent` at it. */
size_t writer_add_table(GByteArray *file, Slot parent);
Slot writer_add_vector(GByteArray *file, Slot parent, const void *elements,
                       uint32_t count, size_t element_bytes);
/* Mark `field` of `table` as present, and return its slot. */
Slot writer_add_field(GByteArray *file, size_t table, unsigned field);
void writer_set_field(GByteArray *file, size_t table, unsigned field,
                      int64_t value);

#endif
