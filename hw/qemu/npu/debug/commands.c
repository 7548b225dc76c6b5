/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The monitor commands "npu" and, for read-only subcommands, "info npu". */
#include "qemu/osdep.h"
#include "monitor/hmp.h"
#include "monitor/monitor.h"
#include "qapi/error.h"
#include "qemu/module.h"
#include "hw/qemu/npu/debug/commands.h"
#include "hw/qemu/npu/debug/status.h"

static NpuCommand show_help;

static void show_status(Apb4Npu *s, char **, GString *out, Error **)
{
    apb4_npu_write_status(s, &(StatusWriter){ .text = out });
}

static void show_fault(Apb4Npu *s, char **, GString *out, Error **)
{
    apb4_npu_write_fault(s, &(StatusWriter){ .text = out });
}

static void show_counters(Apb4Npu *s, char **, GString *out, Error **)
{
    apb4_npu_write_counters(s, &(StatusWriter){ .text = out });
}

static void inject_events(Apb4Npu *s, char **args, GString *, Error **errp)
{
    /* `errp` reports a failure. */
    (void)apb4_npu_queue_injections(s, args[0], errp);
}

typedef enum CommandKind {
    COMMAND_QUERY, /* read-only, so "info npu" accepts it */
    COMMAND_ACTION,
} CommandKind;

typedef struct Command {
    const char *name, *usage, *help;
    unsigned min_args, max_args; /* the last one takes the rest of the line */
    NpuCommand *handler;
    CommandKind kind;
} Command;

static const Command commands[] = {
    { "status", "", "registers and wires, decoded", 0, 0, show_status,
      COMMAND_QUERY },
    { "fault", "", "the last job's fault, explained", 0, 0, show_fault,
      COMMAND_QUERY },
    { "counters", "", "the ten counters, live", 0, 0, show_counters,
      COMMAND_QUERY },
    { "descriptors", "[FIRST [COUNT]]", "the job, with the current one marked",
      0, 2, apb4_npu_show_descriptors, COMMAND_QUERY },
    { "descriptor", "N", "every word of one, and its defect", 1, 1,
      apb4_npu_show_descriptor, COMMAND_QUERY },
    { "tensor", "N [OPERAND [FIRST [COUNT]]]", "shape and values", 1, 4,
      apb4_npu_show_tensor, COMMAND_QUERY },
    { "why", "", "which NPU breakpoint stopped the machine", 0, 0,
      apb4_npu_show_stop_reason, COMMAND_QUERY },
    { "save", "N OPERAND FILE", "write a tensor as .npy", 3, 3,
      apb4_npu_save_tensor, COMMAND_ACTION },
    { "break", "[N|fault]", "stop when N retires, or on any fault", 0, 1,
      apb4_npu_set_breakpoint, COMMAND_ACTION },
    { "delete", "[N|fault]", "remove that breakpoint, or all", 0, 1,
      apb4_npu_delete_breakpoint, COMMAND_ACTION },
    { "inject", "EVENT[@[JOB:]CYCLE]", "a fault or a lifecycle input", 1, 1,
      inject_events, COMMAND_ACTION },
    { "help", "", "this list", 0, 0, show_help, COMMAND_QUERY },
};

static void show_help(Apb4Npu *, char **, GString *out, Error **)
{
    for (const Command *c = commands; c < commands + ARRAY_SIZE(commands);
         c++) {
        g_autofree char *usage = g_strjoin(" ", c->name, c->usage, nullptr);

        g_string_append_printf(out, "npu %-35s %s\n", usage, c->help);
    }
    g_string_append(out, "N is a descriptor's index. OPERAND is input0, "
                         "input1, output, weights or params.\n");
}

[[nodiscard]]
static const Command *find_command(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
        if (g_str_equal(name, commands[i].name)) {
            return &commands[i];
        }
    }
    return nullptr;
}

static char **split_arguments(const char *line, unsigned max_tokens)
{
    g_autofree char *stripped = g_strstrip(g_strdup(line));
    g_autoptr(GRegex) spaces = g_regex_new("[ \t]+", G_REGEX_RAW, 0, nullptr);

    return g_regex_split_full(spaces, stripped, -1, 0, 0, max_tokens, nullptr);
}

static void execute_command(const char *line, bool allow_actions, GString *out,
                            Error **errp)
{
    Object *npu = object_resolve_path_type("", TYPE_APB4_NPU, nullptr);
    g_auto(GStrv) head = split_arguments(line, 2);
    const Command *c = find_command(head[0] ?: "status");
    g_auto(GStrv) args = nullptr;

    if (!npu || !APB4_NPU(npu)->npu) {
        error_setg(errp, "this machine has no NPU");
        return;
    }
    if (!c) {
        error_setg(errp, "'%s' is not a subcommand; try 'npu help'", head[0]);
        return;
    }
    if (c->kind == COMMAND_ACTION && !allow_actions) {
        error_setg(errp, "'info npu' is read-only; use 'npu %s'", c->name);
        return;
    }
    args = split_arguments(head[0] && head[1] ? head[1] : "", c->max_args);
    if (g_strv_length(args) < c->min_args || (args[0] && !c->max_args)) {
        error_setg(errp, "usage: npu %s %s", c->name, c->usage);
        return;
    }
    c->handler(APB4_NPU(npu), args, out, errp);
}

static void dispatch_command(Monitor *mon, const QDict *qdict,
                             bool allow_actions)
{
    g_autoptr(GString) out = g_string_new(nullptr);
    Error *err = nullptr;

    execute_command(qdict_get_try_str(qdict, "words") ?: "", allow_actions, out,
                    &err);
    if (!hmp_handle_error(mon, err)) {
        monitor_puts(mon, out->str);
    }
}

static void hmp_npu(Monitor *mon, const QDict *qdict)
{
    dispatch_command(mon, qdict, true);
}

static void hmp_info_npu(Monitor *mon, const QDict *qdict)
{
    dispatch_command(mon, qdict, false);
}

static void register_commands(void)
{
    monitor_register_hmp("npu", false, hmp_npu);
    monitor_register_hmp("npu", true, hmp_info_npu);
}

type_init(register_commands)
