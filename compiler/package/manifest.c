/* SPDX-License-Identifier: MIT */
#include "compiler/package/manifest.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "compiler/ir/graph.h"
#include "util/error.h"

constexpr int MAX_NESTING_DEPTH = 32;

static bool set_member_type_error(GError **error, const char *name,
                                  const char *expected_type)
{
    return fail_invalid_input(error, "\"%s\" must be %s", name, expected_type);
}

/*
 * Return whether the brackets of `text` balance within MAX_NESTING_DEPTH,
 * because JSON-GLib recurses without a limit. It also accepts comments and
 * single quotes, which could hide brackets from this count, so reject those
 * too.
 */
static bool has_valid_nesting(const char *text, size_t length)
{
    bool in_string = false;
    int depth = 0;

    for (size_t i = 0; i < length; i++) {
        if (in_string) {
            in_string = text[i] != '"';
            i += text[i] == '\\';
        } else if (text[i] == '[' || text[i] == '{') {
            depth++;
        } else if (text[i] == ']' || text[i] == '}') {
            depth--;
        } else if (strchr("'/#", text[i])) {
            return false;
        } else {
            in_string = text[i] == '"';
        }
        if (depth < 0 || depth > MAX_NESTING_DEPTH) {
            return false;
        }
    }
    return !in_string && !depth;
}

JsonObject *manifest_parse(GBytes *text, GError **error)
{
    g_autoptr(JsonParser) parser = json_parser_new_immutable();
    size_t length;
    const char *data = g_bytes_get_data(text, &length);
    JsonNode *root = nullptr;

    if (length && has_valid_nesting(data, length) &&
        json_parser_load_from_data(parser, data, length, nullptr)) {
        root = json_parser_get_root(parser);
    }
    if (!root || !JSON_NODE_HOLDS_OBJECT(root)) {
        fail_invalid_input(
            error,
            "expected a well-formed JSON object with at most %d levels "
            "of nesting",
            MAX_NESTING_DEPTH);
        return nullptr;
    }
    return json_node_dup_object(root);
}

static bool has_type(JsonNode *node, GType type)
{
    return node && json_node_get_value_type(node) == type;
}

[[nodiscard]]
static JsonNode *get_typed_member(JsonObject *object, const char *name,
                                  GType type, const char *type_name,
                                  GError **error)
{
    JsonNode *node = json_object_get_member(object, name);

    return has_type(node, type) || set_member_type_error(error, name, type_name)
               ? node
               : nullptr;
}

JsonObject *manifest_get_object(JsonObject *object, const char *name,
                                GError **error)
{
    JsonNode *node =
        get_typed_member(object, name, JSON_TYPE_OBJECT, "an object", error);

    return node ? json_node_get_object(node) : nullptr;
}

[[nodiscard]]
static JsonArray *get_array_member(JsonObject *object, const char *name,
                                   GError **error)
{
    JsonNode *node =
        get_typed_member(object, name, JSON_TYPE_ARRAY, "an array", error);

    return node ? json_node_get_array(node) : nullptr;
}

bool manifest_get_integer(JsonObject *object, const char *name, int64_t *value,
                          GError **error)
{
    JsonNode *node =
        get_typed_member(object, name, G_TYPE_INT64, "an integer", error);

    *value = node ? json_node_get_int(node) : 0;
    return node;
}

[[nodiscard]]
static const char *get_printable_string(JsonNode *node, const char *name,
                                        GError **error)
{
    const char *text =
        has_type(node, G_TYPE_STRING) ? json_node_get_string(node) : nullptr;
    bool is_valid = text && g_utf8_validate(text, -1, nullptr);

    for (const char *cursor = text; is_valid && *cursor;
         cursor = g_utf8_next_char(cursor)) {
        is_valid = graph_is_valid_name_char(g_utf8_get_char(cursor));
    }
    return is_valid || set_member_type_error(error, name, "printable text")
               ? text
               : nullptr;
}

const char *manifest_get_string(JsonObject *object, const char *name,
                                GError **error)
{
    return get_printable_string(json_object_get_member(object, name), name,
                                error);
}

char **manifest_get_strings(JsonObject *object, const char *name,
                            GError **error)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    JsonArray *array = get_array_member(object, name, error);

    for (guint i = 0; array && i < json_array_get_length(array); i++) {
        const char *text =
            get_printable_string(json_array_get_element(array, i), name, error);

        if (!text) {
            return nullptr;
        }
        g_strv_builder_add(strings, text);
    }
    return array ? g_strv_builder_end(strings) : nullptr;
}

[[nodiscard]]
static bool read_float(JsonNode *node, const char *name, float *value,
                       GError **error)
{
    if ((!has_type(node, G_TYPE_DOUBLE) && !has_type(node, G_TYPE_INT64)) ||
        !(fabs(json_node_get_double(node)) <= FLT_MAX)) {
        return set_member_type_error(error, name,
                                     "a number in the float32 range");
    }
    *value = json_node_get_double(node);
    return true;
}

[[nodiscard]]
static bool read_enum(JsonNode *node, const Field *field, void *item,
                      GError **error)
{
    const char *name = get_printable_string(node, field->name, error);
    g_autofree char *choices = nullptr;

    if (!name) {
        return false;
    }
    for (int i = 0; field->enum_names[i]; i++) {
        if (g_str_equal(name, field->enum_names[i])) {
            return field_set_value(field, item, i);
        }
    }
    choices = g_strjoinv(", ", (char **)field->enum_names);
    return fail_invalid_input(error,
                              "\"%s\" cannot be \"%s\": expected one of %s",
                              field->name, name, choices);
}

[[nodiscard]]
static bool read_field(JsonObject *object, const Field *field, void *item,
                       GError **error)
{
    JsonNode *node = json_object_get_member(object, field->name);
    int64_t value;

    switch (field->type) {
    case FIELD_FLOAT:
        return read_float(node, field->name, field_get_address(field, item),
                          error);
    case FIELD_BOOL:
        return get_typed_member(object, field->name, G_TYPE_BOOLEAN,
                                "true or false", error) &&
               field_set_value(field, item, json_node_get_boolean(node));
    case FIELD_ENUM:
        return read_enum(node, field, item, error);
    case FIELD_STRING:
    case FIELD_NULLABLE_STRING:
        if (field->type == FIELD_NULLABLE_STRING && node &&
            JSON_NODE_HOLDS_NULL(node)) {
            return true;
        }
        *(char **)field_get_address(field, item) =
            g_strdup(get_printable_string(node, field->name, error));
        return *(char **)field_get_address(field, item);
    default:
        return manifest_get_integer(object, field->name, &value, error) &&
               (field_set_value(field, item, value) ||
                fail_invalid_input(
                    error,
                    "\"%s\" is %" PRId64
                    ", which is out of range for %s %zu-bit integer",
                    field->name, value,
                    field->type == FIELD_SIGNED ? "a signed" : "an unsigned",
                    field->size * CHAR_BIT));
    }
}

bool manifest_read_struct(JsonObject *object, const PackageSchema *schema,
                          void *item, GError **error)
{
    for (const Field *field = schema->fields; field->name; field++) {
        if (!read_field(object, field, item, error)) {
            return false;
        }
    }
    return true;
}

bool manifest_read_table(JsonObject *object, const char *name,
                         const PackageSchema *schema, void **items,
                         uint32_t *count, GError **error)
{
    JsonArray *array = get_array_member(object, name, error);

    *count = array ? json_array_get_length(array) : 0;
    *items = g_malloc0_n(*count, schema->size);
    for (uint32_t i = 0; i < *count; i++) {
        JsonNode *node = json_array_get_element(array, i);

        if (!JSON_NODE_HOLDS_OBJECT(node)) {
            return set_member_type_error(error, name, "an array of objects");
        }
        if (!manifest_read_struct(json_node_get_object(node), schema,
                                  (char *)*items + i * schema->size, error)) {
            g_prefix_error(error, "%s[%u]: ", name, i);
            return false;
        }
    }
    return array;
}
