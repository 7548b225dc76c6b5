/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/regcmd/print-program.h"

#include <inttypes.h>

#include "util/json/json.h"

#define CHECKED_BY "the interpreter's rules; nothing was run on silicon"
#define INT4_ASSUMPTION "int4 is assumed to put the low nibble first"

static const char *get_layout_name(const RkOperation *op)
{
    if (op->width > 1) {
        return "native, wide";
    }
    return op->a_surface == RK_ATOM_BYTES && op->c_surface == RK_ATOM_BYTES
               ? "row-major"
               : "native, tall";
}

static bool has_int4_task(const GArray *tasks)
{
    for (unsigned i = 0; i < tasks->len; i++) {
        const RkTaskSummary *task = &g_array_index(tasks, RkTaskSummary, i);

        if (task->decoded && task->op.type == RK_INT4) {
            return true;
        }
    }
    return false;
}

static void print_task(unsigned index, const RkTaskSummary *task, FILE *stream)
{
    const RkOperation *op = &task->op;

    fprintf(stream, "task %u: %zu entries", index, task->entry_count);
    if (task->decoded) {
        fprintf(stream, ", %s -> %s, M %d, K %d, N %d, %s",
                rk_types[op->type].name, rk_types[op->type].result_name,
                op->width * op->height, op->k, op->n, get_layout_name(op));
    }
    fputc('\n', stream);
    for (RkOperand i = 0; task->decoded && i < RK_OPERAND_COUNT; i++) {
        RkSpan span = rk_operation_get_span(op, i);

        fprintf(stream, "  %s at 0x%08x spans %" PRId64 " bytes\n",
                rk_get_operand_name(i), op->base[i], span.end - span.start);
    }
    if (task->link.entry_count) {
        fprintf(stream, "  chained to %zu entries at 0x%08x\n",
                task->link.entry_count, task->link.address);
    }
}

void rk_print_program_text(const GArray *tasks,
                           const RkDiagnostics *diagnostics, FILE *stream)
{
    g_autofree char *text = rk_diagnostics_format(diagnostics);

    for (unsigned i = 0; i < tasks->len; i++) {
        print_task(i, &g_array_index(tasks, RkTaskSummary, i), stream);
    }
    if (has_int4_task(tasks)) {
        fputs(INT4_ASSUMPTION ".\n", stream);
    }
    if (*text) {
        fprintf(stream, "%s\n", text);
    }
    fprintf(stream, "%s by " CHECKED_BY ".\n",
            diagnostics->error_count ? "Rejected" : "Accepted");
}

static void put_entry(JsonBuilder *json, RkEntry entry)
{
    RkRegister reg = rk_entry_get_register(entry);

    json_open_object(json, nullptr);
    json_put_int(json, "block", rk_entry_get_block(entry));
    json_put_int(json, "offset", rk_entry_get_offset(entry));
    json_put_int(json, "value", rk_entry_get_value(entry));
    json_put_string(json, "register",
                    reg == RK_NO_REGISTER ? nullptr : rk_registers[reg].name);
    json_open_object(json, "fields");
    for (RkField field = 0; field < RK_FIELD_COUNT; field++) {
        if (rk_fields[field].reg == reg) {
            json_put_int(json, rk_fields[field].name,
                         rk_field_get(field, rk_entry_get_value(entry)));
        }
    }
    json_builder_end_object(json);
    json_builder_end_object(json);
}

static void put_operation(JsonBuilder *json, const RkOperation *op)
{
    json_put_string(json, "type", rk_types[op->type].name);
    json_put_string(json, "result_type", rk_types[op->type].result_name);
    json_put_string(json, "layout", get_layout_name(op));
    json_put_int(json, "m", op->width * op->height);
    json_put_int(json, "k", op->k);
    json_put_int(json, "n", op->n);
    json_open_object(json, "operands");
    for (RkOperand i = 0; i < RK_OPERAND_COUNT; i++) {
        RkSpan span = rk_operation_get_span(op, i);

        json_open_object(json, rk_get_operand_name(i));
        json_put_int(json, "address", op->base[i]);
        json_put_int(json, "span_bytes", span.end - span.start);
        json_builder_end_object(json);
    }
    json_builder_end_object(json);
}

static void put_task(JsonBuilder *json, const RkTaskSummary *task)
{
    json_open_object(json, nullptr);
    json_put_int(json, "entries", task->entry_count);
    if (task->decoded) {
        put_operation(json, &task->op);
    }
    if (task->link.entry_count) {
        json_put_int(json, "next_address", task->link.address);
        json_put_int(json, "next_entries", task->link.entry_count);
    }
    json_builder_end_object(json);
}

static void put_diagnostic(JsonBuilder *json, const RkDiagnostic *diagnostic)
{
    json_open_object(json, nullptr);
    json_put_int(json, "task", diagnostic->task);
    json_put_string(json, "outcome",
                    rk_get_severity_name(diagnostic->severity));
    json_put_string(json, "message", diagnostic->message);
    json_builder_end_object(json);
}

void rk_print_program_json(const GArray *entries, const GArray *tasks,
                           const RkDiagnostics *diagnostics, FILE *stream)
{
    g_autoptr(JsonBuilder) json = json_start_results();

    json_put_bool(json, "accepted", diagnostics->error_count == 0);
    json_put_string(json, "checked_by", CHECKED_BY);
    if (has_int4_task(tasks)) {
        json_put_string(json, "assumption", INT4_ASSUMPTION);
    }
    json_open_array(json, "findings");
    for (unsigned i = 0; i < rk_diagnostics_get_count(diagnostics); i++) {
        put_diagnostic(json, rk_diagnostics_get(diagnostics, i));
    }
    json_builder_end_array(json);
    json_open_array(json, "tasks");
    for (unsigned i = 0; i < tasks->len; i++) {
        put_task(json, &g_array_index(tasks, RkTaskSummary, i));
    }
    json_builder_end_array(json);
    json_open_array(json, "entries");
    for (unsigned i = 0; i < entries->len; i++) {
        put_entry(json, g_array_index(entries, RkEntry, i));
    }
    json_builder_end_array(json);
    json_print_document(json, stream);
}
