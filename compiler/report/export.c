/* SPDX-License-Identifier: MIT */
/* Export the report as JSON and as CSV, with the same column names. */
#include <inttypes.h>

#include "compiler/report/report.h"
#include "util/json/json.h"

void json_put_counters(JsonBuilder *json, const uint64_t *values)
{
    json_open_object(json, "counters");
    for (NpuCounter counter = 0; counter < NPU_COUNTER_COUNT; counter++) {
        json_put_int(json, npu_get_counter_name(counter), values[counter]);
    }
    json_builder_end_object(json);
}

/*
 * Writes the cells of one row. A nullptr string or a negative integer is a
 * missing value.
 */
typedef struct RowWriter RowWriter;
struct RowWriter {
    void (*put_string)(RowWriter *writer, const char *name, const char *value);
    void (*put_integer)(RowWriter *writer, const char *name, int64_t value);
    void (*put_double)(RowWriter *writer, const char *name, double value);
    JsonBuilder *json;
    GString *titles, *cells;
};

constexpr int MISSING_VALUE = -1;

static void put_cost(RowWriter *writer, const Report *report,
                     const ReportCost *cost)
{
    writer->put_integer(writer, "descriptors", cost->descriptor_count);
    writer->put_integer(writer, "weight_bytes", cost->weight_bytes);
    writer->put_integer(writer, "param_bytes", cost->param_bytes);
    writer->put_integer(writer, "dma_read_bytes", cost->read_bytes);
    writer->put_integer(writer, "reload_bytes", cost->reload_bytes);
    writer->put_integer(writer, "dma_write_bytes", cost->write_bytes);
    writer->put_integer(writer, "useful_macs", cost->macs);
    writer->put_double(writer, "lane_use", report_get_lane_utilization(cost));
    writer->put_double(writer, "mac_use", report_get_mac_utilization(cost));
    writer->put_integer(writer, "pack_cycles", cost->pack_cycles);
    writer->put_integer(writer, "dma_stall_cycles", cost->stall_cycles);
    for (int phase = 0; phase < REPORT_PHASE_COUNT; phase++) {
        g_autofree char *name =
            g_strconcat("phase_", report_get_phase_name(phase), nullptr);

        writer->put_integer(writer, name, cost->phase_cycles[phase]);
    }
    writer->put_integer(writer, "cycles", cost->cycles);
    writer->put_double(writer, "share",
                       report_get_cycle_fraction(report, cost));
}

static void put_geometry(RowWriter *writer, const ReportLayer *layer)
{
    const NpuDescriptor *d = layer ? &layer->descriptor : nullptr;

    writer->put_string(writer, "opcode",
                       d ? npu_get_opcode_name(d->opcode) : nullptr);
    writer->put_integer(writer, "tile_h",
                        d ? (int64_t)d->tile_h : MISSING_VALUE);
    writer->put_integer(writer, "tile_w",
                        d ? (int64_t)d->tile_w : MISSING_VALUE);
    writer->put_integer(writer, "k",
                        d ? (int64_t)layer->reduction_length : MISSING_VALUE);
    writer->put_integer(writer, "k_slice",
                        d ? (int64_t)d->k_slice : MISSING_VALUE);
    writer->put_integer(writer, "slices",
                        d ? (int64_t)layer->slice_count : MISSING_VALUE);
}

static void put_operator(RowWriter *writer, const Report *report,
                         const ReportOperator *op, int index)
{
    const GraphTensor *tensor =
        graph_get_op_output(report->package->graph, op->op, 0);
    const PackageTensor *output = op->output;
    g_autofree char *shape = tensor ? graph_format_shape(tensor) : nullptr;

    writer->put_integer(writer, "index", index);
    writer->put_string(writer, "operator", op->op->name);
    writer->put_string(writer, "tensor", tensor ? tensor->name : nullptr);
    writer->put_string(writer, "shape", shape);
    writer->put_string(writer, "placement",
                       report_get_unit_name(op->placement->unit));
    writer->put_string(writer, "rewrite", op->placement->rewrite);
    put_geometry(writer, op->main_layer);
    writer->put_integer(writer, "arena_offset",
                        output ? (int64_t)output->offset : MISSING_VALUE);
    writer->put_integer(writer, "arena_bytes",
                        output ? (int64_t)output->bytes : MISSING_VALUE);
    writer->put_integer(writer, "ready_after",
                        output ? (int64_t)output->ready_after : MISSING_VALUE);
    writer->put_integer(writer, "live_until",
                        output ? (int64_t)output->live_until : MISSING_VALUE);
    put_cost(writer, report, &op->cost);
}

static void put_json_string(RowWriter *writer, const char *name,
                            const char *value)
{
    json_put_string(writer->json, name, value);
}

static void put_json_integer(RowWriter *writer, const char *name, int64_t value)
{
    if (value < 0) {
        json_put_string(writer->json, name, nullptr);
    } else {
        json_put_int(writer->json, name, value);
    }
}

static void put_json_double(RowWriter *writer, const char *name, double value)
{
    json_put_double(writer->json, name, value);
}

static void put_regions(JsonBuilder *json, const Report *report)
{
    ReportRegion regions[REPORT_REGION_COUNT];

    report_get_regions(report, regions);
    json_open_object(json, "regions");
    for (int i = 0; i < REPORT_REGION_COUNT; i++) {
        json_open_object(json, regions[i].name);
        json_put_int(json, "bytes", regions[i].bytes);
        json_put_string(json, "memory", regions[i].memory);
        json_put_int(json, "address", regions[i].address);
        json_builder_end_object(json);
    }
    json_builder_end_object(json);
}

static void put_rows(RowWriter *writer, const Report *report)
{
    JsonBuilder *json = writer->json;

    json_open_array(json, "operators");
    for (int i = 0; i < report->package->graph->op_count; i++) {
        json_open_object(json, nullptr);
        put_operator(writer, report, &report->operators[i], i);
        json_put_bool(json, "expanded",
                      report->operators[i].placement->expanded);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
    json_open_array(json, "layers");
    for (uint32_t i = 0; i < report->total.descriptor_count; i++) {
        const ReportLayer *layer = &report->layers[i];

        json_open_object(json, nullptr);
        json_put_string(json, "name", layer->layer->name);
        json_put_int(json, "op_index", layer->layer->op_index);
        json_put_bool(json, "workaround", layer->layer->workaround);
        put_geometry(writer, layer);
        put_cost(writer, report, &layer->cost);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

char *report_format_json(const Report *report)
{
    g_autoptr(JsonBuilder) json = json_start_results();
    RowWriter writer = { put_json_string, put_json_integer, put_json_double,
                         .json = json };

    json_put_string(json, "memory", report->memory_profile);
    json_put_int(json, "clock_hz", REPORT_CLOCK_HZ);
    json_put_double(json, "latency_ms",
                    report_get_latency_ms(report->total.cycles));
    json_put_counters(json, report->counters);
    put_regions(json, report);
    json_open_object(json, "total");
    put_cost(&writer, report, &report->total);
    json_builder_end_object(json);
    put_rows(&writer, report);
    json_put_strings(json, "warnings", report->package->warnings,
                     g_strv_length(report->package->warnings));
    json_put_strings(json, "advice", report->tuning_hints,
                     g_strv_length(report->tuning_hints));
    return json_finish_document(json);
}

static GString *start_csv_cell(RowWriter *writer, const char *name)
{
    const char *comma = writer->titles->len ? "," : "";

    g_string_append_printf(writer->titles, "%s%s", comma, name);
    return g_string_append(writer->cells, comma);
}

/* Prefix an apostrophe if a spreadsheet would evaluate `value` as a formula. */
static void put_csv_string(RowWriter *writer, const char *name,
                           const char *value)
{
    GString *out = start_csv_cell(writer, name);
    g_autoptr(GString) text = g_string_new(value);
    char first = text->str[strspn(text->str, " ")];

    if (first && strchr("=+-@", first)) {
        g_string_prepend_c(text, '\'');
    }
    if (strpbrk(text->str, "\",;")) {
        g_string_replace(text, "\"", "\"\"", 0);
        g_string_append_printf(out, "\"%s\"", text->str);
    } else {
        g_string_append(out, text->str);
    }
}

static void put_csv_integer(RowWriter *writer, const char *name, int64_t value)
{
    GString *out = start_csv_cell(writer, name);

    if (value >= 0) {
        g_string_append_printf(out, "%" PRId64, value);
    }
}

static void put_csv_double(RowWriter *writer, const char *name, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];

    g_string_append(start_csv_cell(writer, name),
                    g_ascii_formatd(text, sizeof(text), "%.6f", value));
}

char *report_format_csv(const Report *report)
{
    static const GraphOp no_op = { .name = "" };
    static const PackageOperator no_placement;
    g_autoptr(GString) titles = g_string_new(nullptr);
    GString *out = g_string_new(nullptr);
    RowWriter writer = { put_csv_string, put_csv_integer, put_csv_double,
                         .titles = titles, .cells = out };

    /* A dummy row yields the titles, even for a model without operators. */
    put_operator(&writer, report,
                 &(ReportOperator){ .op = &no_op, .placement = &no_placement },
                 0);
    g_string_printf(out, "%s\n", titles->str);
    for (int i = 0; i < report->package->graph->op_count; i++) {
        g_string_truncate(titles, 0);
        put_operator(&writer, report, &report->operators[i], i);
        g_string_append_c(out, '\n');
    }
    return g_string_free(out, false);
}
