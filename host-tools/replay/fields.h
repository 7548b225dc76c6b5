/* SPDX-License-Identifier: MIT */
/*
 * Typed accessors for JSON members. Fields.error keeps the first error, and
 * later calls return 0, "" or nullptr, so a parser checks it once, at the end.
 */
#ifndef HOST_TOOLS_REPLAY_FIELDS_H
#define HOST_TOOLS_REPLAY_FIELDS_H

#include <json-glib/json-glib.h>
#include <stdint.h>

typedef struct Fields {
    GError *error;
} Fields;

/* Set f->error, unless it is already set. */
void G_GNUC_PRINTF(2, 3) fields_set_error(Fields *f, const char *format, ...);

/* Parse `line` as one JSON object. Return a new reference, or nullptr. */
[[nodiscard]]
JsonObject *fields_parse(Fields *f, const char *line);

/* Return member `name`, or nullptr if it is absent or `object` is nullptr. */
[[nodiscard]]
JsonNode *fields_find(JsonObject *object, const char *name);

/*
 * Convert `node`, a member or an array element. Errors refer to it as `name`.
 */
uint64_t fields_convert_number(Fields *f, JsonNode *node, const char *name,
                               uint64_t max);
[[nodiscard]]
JsonObject *fields_convert_object(Fields *f, JsonNode *node, const char *name);

/* Return the required member `name` of `object`. */
uint64_t fields_get_number(Fields *f, JsonObject *object, const char *name,
                           uint64_t max);
const char *fields_get_string(Fields *f, JsonObject *object, const char *name);
[[nodiscard]]
JsonObject *fields_get_object(Fields *f, JsonObject *object, const char *name);

/* Return the length of `array`, or 0 if `array` is nullptr. */
guint fields_get_length(Fields *f, JsonNode *array, const char *name);
JsonNode *fields_get_element(JsonNode *array, guint index);

#endif
