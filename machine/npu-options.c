/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The machine's npu-* options. Each is an alias of the NPU property of the same
 * name without the prefix, so the device alone parses and checks the values.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qemu/option.h"
#include "system/system.h"
#include "machine/npu-options.h"

#define OPTION_PREFIX "npu-"
#define NPU_LINK "npu"

typedef struct NpuOption {
    const char *name;
    const char *help;
    bool is_list;  /* items are joined with ';', and the key may repeat */
    char *pending; /* the value, until the NPU exists */
} NpuOption;

/* Applied in this order: npu-timing refines npu-memory. */
static NpuOption options[] = {
    { .name = "npu-memory",
      .help = "Memory timing of the NPU: soc, ideal, sram or sdram" },
    { .name = "npu-timing",
      .help = "Timing of one region: "
              "TARGET|ADDRESS+LENGTH:R_FIRST:R_GAP:W_GAP:B_DELAY",
      .is_list = true },
    { .name = "npu-bus-error",
      .help = "Fail the NPU's accesses: read|write:ADDRESS+LENGTH:RESPONSE",
      .is_list = true },
    { .name = "npu-inject",
      .help = "Inject a fault or drive a lifecycle input: "
              "EVENT[@[JOB:]CYCLE]",
      .is_list = true },
    { .name = "npu-errata",
      .help = "On a job that triggers an RTL erratum: off, warn or fatal" },
    { .name = "npu-layer-names",
      .help = "File that names the descriptors, one per line" },
    { .name = "npu-timeline",
      .help = "Write a timeline of the NPU to this Chrome JSON file" },
    { .name = "npu-timeline-bursts",
      .help = "Include DMA bursts in the timeline: on or off" },
    { .name = "npu-capture",
      .help = "Save each NPU job to this JSON Lines file" },
};

static const char *get_property_name(const NpuOption *option)
{
    return option->name + strlen(OPTION_PREFIX);
}

static void get_option(Object *machine, Visitor *v, const char *name,
                       void *opaque, Error **errp)
{
    NpuOption *option = opaque;
    Object *npu = object_resolve_path_component(machine, NPU_LINK);
    g_autofree char *value =
        npu ? object_property_print(npu, get_property_name(option), false, errp)
            : g_strdup(option->pending ?: "");

    if (value) {
        visit_type_str(v, name, &value, errp);
    }
}

static void set_option(Object *machine, Visitor *v, const char *name,
                       void *opaque, Error **errp)
{
    NpuOption *option = opaque;
    Object *npu = object_resolve_path_component(machine, NPU_LINK);
    g_autofree char *value = nullptr;

    if (!visit_type_str(v, name, &value, errp)) {
        return;
    }
    if (npu) {
        object_property_parse(npu, get_property_name(option), value, errp);
    } else {
        g_free(option->pending);
        option->pending = g_steal_pointer(&value);
    }
}

void npu_options_class_init(ObjectClass *oc)
{
    for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
        object_class_property_add(oc, options[i].name, "string", get_option,
                                  set_option, nullptr, &options[i]);
        object_class_property_set_description(oc, options[i].name,
                                              options[i].help);
    }
}

/*
 * QEMU passes a machine only the last value of a repeated key. Collect all the
 * values of @option from the command line with the QemuOpts parser, which keeps
 * repeated keys.
 */
static void collect_repeated_values(NpuOption *option)
{
    static QemuOptsList opts_list = {
        .name = "npu-machine-arguments",
        .implied_opt_name = "type",
        .head = QTAILQ_HEAD_INITIALIZER(opts_list.head),
        .desc = { { /* accept every key */ } },
    };
    g_autoptr(GString) list = g_string_new(nullptr);
    const char *value;
    bool overridden = true;

    for (GSList *arg = qemu_machine_args; arg; arg = arg->next) {
        QemuOpts *opts = qemu_opts_parse(&opts_list, arg->data, true, nullptr);
        QemuOptsIter iter;

        if (!opts) {
            continue;
        }
        qemu_opt_iter_init(&iter, opts, option->name);
        while ((value = qemu_opt_iter_next(&iter))) {
            g_string_append_printf(list, "%s%s", list->len ? ";" : "", value);
            overridden = !g_str_equal(value, option->pending);
        }
        qemu_opts_del(opts);
    }
    /* A value from qom-set, under --preconfig, replaces the command line's. */
    if (!overridden) {
        g_free(option->pending);
        option->pending = g_strdup(list->str);
    }
}

bool npu_options_apply(Object *machine, DeviceState *npu, Error **errp)
{
    ERRP_GUARD();

    if (OBJECT(npu)->parent != machine) {
        object_property_add_const_link(machine, NPU_LINK, OBJECT(npu));
    }
    for (NpuOption *o = options; o < options + ARRAY_SIZE(options); o++) {
        if (!o->pending) {
            continue;
        }
        if (o->is_list) {
            collect_repeated_values(o);
        }
        if (!object_property_parse(OBJECT(npu), get_property_name(o),
                                   o->pending, errp)) {
            error_prepend(errp, "%s: ", o->name);
            return false;
        }
    }
    return true;
}
