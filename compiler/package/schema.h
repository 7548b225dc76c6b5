/* SPDX-License-Identifier: MIT */
/*
 * Field-by-field schemas of a package's tables. The manifest writer, the
 * manifest reader and the C generator all use them, so they stay consistent.
 */
#ifndef COMPILER_PACKAGE_SCHEMA_H
#define COMPILER_PACKAGE_SCHEMA_H

#include "compiler/package/package.h"
#include "util/json/json.h"

typedef enum FieldType {
    FIELD_UNSIGNED,
    FIELD_SIGNED,
    FIELD_FLOAT,
    FIELD_BOOL,
    FIELD_ENUM,
    FIELD_STRING,
    FIELD_NULLABLE_STRING,
} FieldType;

typedef struct Field {
    const char *name; /* in C and in JSON; nullptr terminates a field list */
    size_t offset, size;
    FieldType type;
    const char *const *enum_names; /* indexed by value; nullptr-terminated */
    const char *c_prefix; /* precedes the upper-case name in generated C */
} Field;

typedef struct PackageSchema {
    size_t size;
    const Field *fields;
} PackageSchema;

extern const PackageSchema step_schema, relocation_schema, io_tensor_schema,
    layer_schema, tensor_schema, operator_schema;
/* The plan's scalars, and the placement array. */
extern const PackageSchema plan_schema, placement_schema;
/* An NpuDescriptor, for listings. */
extern const PackageSchema descriptor_schema;

static inline void *field_get_address(const Field *field, const void *item)
{
    return (char *)item + field->offset;
}

/* Read an integer, boolean or enum `field` of `item`. */
int64_t field_get_value(const Field *field, const void *item);
/* Write `field` of `item`. Return false if `value` is out of its range. */
[[nodiscard]]
bool field_set_value(const Field *field, void *item, int64_t value);

/* Add the fields of `item` to the open JSON object. */
void schema_put_fields(JsonBuilder *json, const PackageSchema *schema,
                       const void *item);
/* Add the "name", "type" and "shape" of `tensor` to the open object. */
void schema_put_tensor_signature(JsonBuilder *json, const GraphTensor *tensor);
/* Add `count` items as the array of objects `name`. */
void schema_put_table(JsonBuilder *json, const char *name,
                      const PackageSchema *schema, const void *items,
                      size_t count);

#endif
