/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The "layer-names" property: a text file with one line for each descriptor.
 * A first line of @ADDRESS binds the names to the descriptors at that address.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/qemu/npu/parse.h"
#include "hw/qemu/npu/state.h"

const char *apb4_npu_get_layer_name(const Apb4Npu *s, uint32_t job_base,
                                    uint32_t index)
{
    int64_t line = index;
    const char *name;

    if (s->layer_names_base >= 0) {
        line += (job_base - s->layer_names_base) / NPU_DESCRIPTOR_BYTES;
    }
    if (!s->layer_names || line < 0 || line >= s->layer_names->len) {
        return nullptr;
    }
    name = s->layer_names->pdata[line];
    return *name ? name : nullptr;
}

/*
 * Return a copy of `line` with '?' for control characters. Names come from
 * model files, and must not send escape sequences to a terminal.
 */
static char *sanitize_name(const char *line)
{
    char *name = g_strchomp(g_utf8_make_valid(line, -1));

    for (char *c = name; *c; c = g_utf8_next_char(c)) {
        if (g_unichar_iscntrl(g_utf8_get_char(c))) {
            memset(c, '?', g_utf8_next_char(c) - c);
        }
    }
    return name;
}

static void set_layer_names(Object *obj, const char *path, Error **errp)
{
    Apb4Npu *s = APB4_NPU(obj);
    g_autoptr(GError) error = nullptr;
    g_autofree char *text = nullptr;
    g_auto(GStrv) lines = nullptr;
    uint64_t base = 0;
    bool has_base;

    if (*path && !g_file_get_contents(path, &text, nullptr, &error)) {
        error_setg(errp, "%s", error->message);
        return;
    }
    lines = g_strsplit(text ?: "", "\n", -1);
    has_base = lines[0] && g_str_has_prefix(lines[0], "@0x");
    if (has_base && !npu_parse_number(g_strchomp(lines[0]) + 1,
                                      "the address on the first line", 0,
                                      UINT32_MAX, &base, errp)) {
        return;
    }

    g_free(s->layer_names_path);
    g_clear_pointer(&s->layer_names, g_ptr_array_unref);
    s->layer_names_path = g_strdup(path);
    s->layer_names_base = has_base ? (int64_t)base : -1;
    s->layer_names = g_ptr_array_new_with_free_func(g_free);
    for (char **line = lines + has_base; *line; line++) {
        g_ptr_array_add(s->layer_names, sanitize_name(*line));
    }
}

static char *get_layer_names(Object *obj, Error **)
{
    return g_strdup(APB4_NPU(obj)->layer_names_path ?: "");
}

void apb4_npu_layer_names_class_init(ObjectClass *oc)
{
    object_class_property_add_str(oc, "layer-names", get_layer_names,
                                  set_layer_names);
}
