/* SPDX-License-Identifier: MIT */
/* Read the values of npu.json, which is untrusted. */
#ifndef COMPILER_PACKAGE_MANIFEST_H
#define COMPILER_PACKAGE_MANIFEST_H

#include <json-glib/json-glib.h>

#include "compiler/package/schema.h"

/* Return the root object of `text`. Release it with json_object_unref(). */
[[nodiscard]]
JsonObject *manifest_parse(GBytes *text, GError **error);

/* The getters fail if `object` has no member `name` of the expected type. */
[[nodiscard]]
JsonObject *manifest_get_object(JsonObject *object, const char *name,
                                GError **error);
[[nodiscard]]
bool manifest_get_integer(JsonObject *object, const char *name, int64_t *value,
                          GError **error);
/* These also fail on invalid UTF-8 or non-printable characters. */
[[nodiscard]]
const char *manifest_get_string(JsonObject *object, const char *name,
                                GError **error);
[[nodiscard]]
char **manifest_get_strings(JsonObject *object, const char *name,
                            GError **error);

/* Read each field of `schema` from `object` into `item`. */
[[nodiscard]]
bool manifest_read_struct(JsonObject *object, const PackageSchema *schema,
                          void *item, GError **error);

/*
 * Read the array member `name` into *items and *count. The caller frees *items
 * and their strings, even after a failure.
 */
[[nodiscard]]
bool manifest_read_table(JsonObject *object, const char *name,
                         const PackageSchema *schema, void **items,
                         uint32_t *count, GError **error);

#endif
