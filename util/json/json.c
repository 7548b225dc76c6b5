/* SPDX-License-Identifier: MIT */
#include "util/json/json.h"

#include <math.h>

constexpr int RESULTS_VERSION = 1;

static JsonBuilder *set_member_name(JsonBuilder *json, const char *name)
{
    return name ? json_builder_set_member_name(json, name) : json;
}

/* JSON-GLib 1.6 escapes every control character except U+001F. */
static char *serialize_node(JsonNode *node, bool pretty)
{
    GString *text = g_string_new(nullptr);
    g_autoptr(JsonGenerator) generator = json_generator_new();

    json_generator_set_pretty(generator, pretty);
    json_generator_set_root(generator, node);
    json_generator_to_gstring(generator, text);
    g_string_replace(text, "\x1f", "\\u001f", 0);
    return g_string_free(text, false);
}

char *json_quote_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(JsonNode) node = json_node_init_string(json_node_alloc(), valid);

    return serialize_node(node, false);
}

JsonBuilder *json_start_document(void)
{
    return json_builder_begin_object(json_builder_new());
}

JsonBuilder *json_start_results(void)
{
    JsonBuilder *json = json_start_document();

    json_put_int(json, "version", RESULTS_VERSION);
    return json;
}

char *json_finish_document(JsonBuilder *json)
{
    g_autoptr(JsonNode) root =
        json_builder_get_root(json_builder_end_object(json));
    g_autofree char *text = serialize_node(root, true);

    return g_strconcat(text, "\n", nullptr);
}

void json_print_document(JsonBuilder *json, FILE *stream)
{
    g_autofree char *text = json_finish_document(json);

    fputs(text, stream);
}

void json_open_object(JsonBuilder *json, const char *name)
{
    json_builder_begin_object(set_member_name(json, name));
}

void json_open_array(JsonBuilder *json, const char *name)
{
    json_builder_begin_array(set_member_name(json, name));
}

void json_put_bool(JsonBuilder *json, const char *name, bool value)
{
    json_builder_add_boolean_value(set_member_name(json, name), value);
}

void json_put_int(JsonBuilder *json, const char *name, int64_t value)
{
    json_builder_add_int_value(set_member_name(json, name), value);
}

void json_put_double(JsonBuilder *json, const char *name, double value)
{
    if (isfinite(value)) {
        json_builder_add_double_value(set_member_name(json, name), value);
    } else {
        json_builder_add_null_value(set_member_name(json, name));
    }
}

void json_put_string(JsonBuilder *json, const char *name, const char *value)
{
    g_autofree char *valid = value ? g_utf8_make_valid(value, -1) : nullptr;

    if (valid) {
        json_builder_add_string_value(set_member_name(json, name), valid);
    } else {
        json_builder_add_null_value(set_member_name(json, name));
    }
}

void json_put_strings(JsonBuilder *json, const char *name, char *const *values,
                      size_t count)
{
    json_open_array(json, name);
    for (size_t i = 0; i < count; i++) {
        json_put_string(json, nullptr, values[i]);
    }
    json_builder_end_array(json);
}
