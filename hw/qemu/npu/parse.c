/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/cutils.h"
#include "hw/qemu/npu/parse.h"

bool npu_parse_list(const char *list, ItemParser *parse, void *opaque,
                    Error **errp)
{
    ERRP_GUARD();
    g_auto(GStrv) items = g_strsplit(list, ";", -1);

    for (char **item = items; *item; item++) {
        if (*g_strstrip(*item) && !parse(*item, opaque, errp)) {
            error_prepend(errp, "'%s': ", *item);
            return false;
        }
    }
    return true;
}

void npu_begin_list_item(GString *list)
{
    if (list->len) {
        g_string_append_c(list, ';');
    }
}

bool npu_parse_number(const char *text, const char *name, uint64_t min,
                      uint64_t max, uint64_t *value, Error **errp)
{
    int base = g_ascii_strncasecmp(text, "0x", 2) ? 10 : 16;

    if (parse_uint_full(text, base, value) || *value < min || *value > max) {
        error_setg(errp,
                   "%s must be a number from %" PRIu64 " to %" PRIu64
                   ", got '%s'",
                   name, min, max, text);
        return false;
    }
    return true;
}

bool npu_parse_range(const char *text, uint32_t *address, uint64_t *length,
                     Error **errp)
{
    g_auto(GStrv) parts = g_strsplit(text, "+", -1);
    uint64_t start;

    if (g_strv_length(parts) != 2) {
        error_setg(errp, "expected ADDRESS+LENGTH, got '%s'", text);
        return false;
    }
    if (!npu_parse_number(parts[0], "the address", 0, UINT32_MAX, &start,
                          errp)) {
        return false;
    }
    *address = start;
    return npu_parse_number(parts[1], "the length", 1,
                            NPU_ADDRESS_SPACE - start, length, errp);
}

bool npu_parse_target(const char *text, uint32_t *target, Error **errp)
{
    for (NpuTarget candidate = 0; candidate < NPU_TARGET_COUNT; candidate++) {
        if (g_str_equal(text, npu_get_target_info(candidate)->name)) {
            *target = candidate;
            return true;
        }
    }
    error_setg(errp,
               "the target must be sram, sdram, qpi, opi or xpi, got '%s'",
               text);
    return false;
}
