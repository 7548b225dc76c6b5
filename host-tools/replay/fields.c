/* SPDX-License-Identifier: MIT */
#include "host-tools/replay/fields.h"

#include <inttypes.h>

#include "util/error.h"

constexpr int MAX_DEPTH = 32;

void fields_set_error(Fields *f, const char *format, ...)
{
    va_list args;
    g_autofree char *message = nullptr;

    va_start(args, format);
    message = g_strdup_vprintf(format, args);
    va_end(args);
    if (!f->error) {
        f->error = g_error_new_literal(RSNPU_ERROR, RSNPU_ERROR_INVALID_INPUT,
                                       message);
    }
}

/*
 * Return whether `text` is a single object, nested at most MAX_DEPTH deep.
 * JSON-GLib recurses without a limit and keeps only one of several objects. It
 * also accepts comments and single quotes, which could bypass this scan.
 */
static bool is_single_shallow_object(const char *text)
{
    int depth = 0;
    bool in_string = false;

    for (; *text && depth <= MAX_DEPTH; text++) {
        if (in_string && *text == '\\' && text[1]) {
            text++;
        } else if (in_string || *text == '"') {
            in_string ^= *text == '"';
        } else if (*text == '[' || *text == '{') {
            depth++;
        } else if (strchr("'/#", *text)) {
            return false;
        } else if ((*text == ']' || *text == '}') && --depth <= 0) {
            return text[1] == '\0';
        }
    }
    return false;
}

JsonObject *fields_parse(Fields *f, const char *line)
{
    g_autoptr(JsonParser) parser = json_parser_new_immutable();
    JsonNode *root = nullptr;

    if (is_single_shallow_object(line) &&
        json_parser_load_from_data(parser, line, -1, nullptr)) {
        root = json_parser_get_root(parser);
    }
    if (!root || !JSON_NODE_HOLDS_OBJECT(root)) {
        fields_set_error(
            f,
            "expected exactly one complete JSON object, nested at most %d deep",
            MAX_DEPTH);
        return nullptr;
    }
    return json_node_dup_object(root);
}

JsonNode *fields_find(JsonObject *object, const char *name)
{
    return object ? json_object_get_member(object, name) : nullptr;
}

[[nodiscard]]
static bool check_node_type(Fields *f, JsonNode *node, const char *name,
                            GType type, const char *type_name)
{
    if (!node) {
        fields_set_error(f, "'%s' is missing", name);
    } else if (json_node_get_value_type(node) != type) {
        fields_set_error(f, "'%s' must be %s", name, type_name);
    }
    return !f->error;
}

uint64_t fields_convert_number(Fields *f, JsonNode *node, const char *name,
                               uint64_t max)
{
    if (!check_node_type(f, node, name, G_TYPE_INT64, "an integer")) {
        return 0;
    }
    int64_t value = json_node_get_int(node);

    if (value < 0 || (uint64_t)value > max) {
        fields_set_error(f, "'%s' is %" PRId64 ", but must be 0 to %" PRIu64,
                         name, value, max);
        return 0;
    }
    return value;
}

JsonObject *fields_convert_object(Fields *f, JsonNode *node, const char *name)
{
    return check_node_type(f, node, name, JSON_TYPE_OBJECT, "an object")
               ? json_node_get_object(node)
               : nullptr;
}

uint64_t fields_get_number(Fields *f, JsonObject *object, const char *name,
                           uint64_t max)
{
    return fields_convert_number(f, fields_find(object, name), name, max);
}

const char *fields_get_string(Fields *f, JsonObject *object, const char *name)
{
    JsonNode *node = fields_find(object, name);

    return check_node_type(f, node, name, G_TYPE_STRING, "a string")
               ? json_node_get_string(node)
               : "";
}

JsonObject *fields_get_object(Fields *f, JsonObject *object, const char *name)
{
    return fields_convert_object(f, fields_find(object, name), name);
}

guint fields_get_length(Fields *f, JsonNode *array, const char *name)
{
    return array && check_node_type(f, array, name, JSON_TYPE_ARRAY, "an array")
               ? json_array_get_length(json_node_get_array(array))
               : 0;
}

JsonNode *fields_get_element(JsonNode *array, guint index)
{
    return json_array_get_element(json_node_get_array(array), index);
}
