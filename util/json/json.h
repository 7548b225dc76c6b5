/* SPDX-License-Identifier: MIT */
/*
 * Wrappers for JSON-GLib's builder. `name` is the member name in the open
 * object, or nullptr to append to the open array.
 */
#ifndef UTIL_JSON_JSON_H
#define UTIL_JSON_JSON_H

#include <json-glib/json-glib.h>
#include <stdint.h>
#include <stdio.h>

/* Return a new builder with its root object open. */
JsonBuilder *json_start_document(void);
/* Start a document for --json output, whose first member is "version". */
JsonBuilder *json_start_results(void);
/* Close the root object and return the text, which ends with a newline. */
char *json_finish_document(JsonBuilder *json);
/* Close the root object and write the text to `stream`. */
void json_print_document(JsonBuilder *json, FILE *stream);

/* Close these with json_builder_end_object() and json_builder_end_array(). */
void json_open_object(JsonBuilder *json, const char *name);
void json_open_array(JsonBuilder *json, const char *name);

void json_put_bool(JsonBuilder *json, const char *name, bool value);
void json_put_int(JsonBuilder *json, const char *name, int64_t value);
/* NaN and infinity, which JSON cannot represent, become null. */
void json_put_double(JsonBuilder *json, const char *name, double value);
/* A nullptr `value` becomes null, and invalid UTF-8 becomes U+FFFD. */
void json_put_string(JsonBuilder *json, const char *name, const char *value);
/* Add an array of `count` strings, each converted as by json_put_string(). */
void json_put_strings(JsonBuilder *json, const char *name, char *const *values,
                      size_t count);

/* Return `text` as a JSON string literal, for output without a builder. */
char *json_quote_string(const char *text);

#endif
