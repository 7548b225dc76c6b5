/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The "bus-error" property: address ranges that respond with an error. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/qemu/npu/parse.h"
#include "hw/qemu/npu/state.h"

typedef struct BusErrors {
    size_t count;
    NpuBusError list[NPU_MAX_BUS_ERRORS];
} BusErrors;

[[nodiscard]]
static bool parse_response(const char *text, NpuResponse *response,
                           Error **errp)
{
    for (NpuResponse r = NPU_EXOKAY; r <= NPU_DECERR; r++) {
        const char digit[] = { '0' + r, '\0' };

        if (g_str_equal(text, digit) ||
            !g_ascii_strcasecmp(text, npu_get_response_name(r))) {
            *response = r;
            return true;
        }
    }
    error_setg(errp,
               "the response must be 1 (exokay), 2 (slverr) or "
               "3 (decerr), got '%s'",
               text);
    return false;
}

[[nodiscard]]
static bool parse_bus_error(const char *item, void *opaque, Error **errp)
{
    BusErrors *errors = opaque;
    g_auto(GStrv) fields = g_strsplit(item, ":", -1);
    NpuBusError bus_error = { .write = g_str_equal(fields[0], "write") };

    if (g_strv_length(fields) != 3 ||
        (!bus_error.write && !g_str_equal(fields[0], "read"))) {
        error_setg(errp, "expected read|write:ADDRESS+LENGTH:RESPONSE");
        return false;
    }
    if (!npu_parse_range(fields[1], &bus_error.address, &bus_error.length,
                         errp) ||
        !parse_response(fields[2], &bus_error.response, errp)) {
        return false;
    }
    if (errors->count == NPU_MAX_BUS_ERRORS) {
        error_setg(errp, "bus error list is full (%d entries)",
                   NPU_MAX_BUS_ERRORS);
        return false;
    }
    errors->list[errors->count++] = bus_error;
    return true;
}

static void set_bus_errors(Object *obj, const char *list, Error **errp)
{
    Apb4Npu *s = APB4_NPU(obj);
    BusErrors errors = {};

    if (!npu_parse_list(list, parse_bus_error, &errors, errp)) {
        return;
    }
    if (!s->npu) {
        g_free(s->deferred_bus_errors);
        s->deferred_bus_errors = g_strdup(list);
        return;
    }
    apb4_npu_sync_model(s);
    apb4_npu_capture_mark_unreplayable(s, "the bus errors changed");
    /* This cannot fail: parse_bus_error() has validated each entry. */
    (void)npu_set_bus_errors(s->npu, errors.list, errors.count);
    apb4_npu_update_state(s);
}

static char *get_bus_errors(Object *obj, Error **)
{
    Apb4Npu *s = APB4_NPU(obj);
    GString *list = g_string_new(s->deferred_bus_errors);
    size_t count = 0;
    const NpuBusError *errors =
        s->npu ? npu_get_bus_errors(s->npu, &count) : nullptr;

    for (size_t i = 0; i < count; i++) {
        npu_begin_list_item(list);
        g_string_append_printf(
            list, "%s:0x%x+%" PRIu64 ":%d", errors[i].write ? "write" : "read",
            errors[i].address, errors[i].length, errors[i].response);
    }
    return g_string_free(list, false);
}

void apb4_npu_bus_error_realize(Apb4Npu *s)
{
    g_autofree char *list = g_steal_pointer(&s->deferred_bus_errors);

    if (list) {
        set_bus_errors(OBJECT(s), list, &error_abort);
    }
}

void apb4_npu_bus_error_class_init(ObjectClass *oc)
{
    object_class_property_add_str(oc, "bus-error", get_bus_errors,
                                  set_bus_errors);
}
