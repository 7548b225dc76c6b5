/* SPDX-License-Identifier: MIT */
/* Format the report as human-readable tables. */
#include "compiler/report/report.h"
#include "util/text.h"

static void put_percent(TextTable *table, uint64_t denominator, double fraction)
{
    if (denominator) {
        text_table_add_cell(table, "%.1f%%", 100 * fraction);
    } else {
        text_table_add_cell(table, "-");
    }
}

static void put_cycle_cells(TextTable *table, const Report *report,
                            const ReportLayer *layer, const ReportCost *cost)
{
    if (layer) {
        text_table_add_cell(table, "%ux%u", layer->descriptor.tile_h,
                            layer->descriptor.tile_w);
    } else {
        text_table_add_cell(table, "-");
    }
    text_table_add_count(table, layer ? layer->reduction_length : 0);
    text_table_add_count(table, layer ? layer->slice_count : 0);
    put_percent(table, cost->lane_slots, report_get_lane_utilization(cost));
    text_table_add_count(table, cost->pack_cycles);
    text_table_add_count(table, cost->cycles);
    put_percent(table, cost->cycles, report_get_cycle_fraction(report, cost));
}

static void append_cycle_table(GString *out, const Report *report)
{
    TextTable *table = text_table_new(
        "Op|<Operator|<On|Tile|K|Slices|Lanes|Packing|Cycles|Share");

    for (int i = 0; i < report->package->graph->op_count; i++) {
        const ReportOperator *op = &report->operators[i];
        PackageUnit unit = op->placement->unit;

        text_table_add_cell(table, "%d", i);
        text_table_add_cell(table, "%s", op->op->name);
        text_table_add_cell(
            table, "%s",
            unit == PACKAGE_UNIT_NONE ? "-" : report_get_unit_name(unit));
        put_cycle_cells(table, report, op->main_layer, &op->cost);
    }
    text_table_add_cell(table, "%s", "");
    text_table_add_cell(table, "Total");
    text_table_add_cell(table, "%s", "");
    put_cycle_cells(table, report, nullptr, &report->total);
    text_table_finish(table, out);
}

static void put_byte_cells(TextTable *table, const PackageTensor *output,
                           const ReportCost *cost)
{
    if (output) {
        text_table_add_cell(table, "%u-%u", output->ready_after,
                            output->live_until);
    } else {
        text_table_add_cell(table, "-");
    }
    text_table_add_count(table, cost->weight_bytes);
    text_table_add_count(table, cost->param_bytes);
    text_table_add_count(table, cost->read_bytes);
    text_table_add_count(table, cost->reload_bytes);
    text_table_add_count(table, cost->write_bytes);
}

static void append_byte_table(GString *out, const Report *report)
{
    const Graph *graph = report->package->graph;
    TextTable *table = text_table_new(
        "Op|<Output|Lifetime|Weights|Params|DMA read|Reloaded|DMA write");

    for (int i = 0; i < graph->op_count; i++) {
        const ReportOperator *op = &report->operators[i];
        const GraphTensor *output = graph_get_op_output(graph, op->op, 0);
        g_autofree char *shape = output ? graph_format_shape(output) : nullptr;

        text_table_add_cell(table, "%d", i);
        text_table_add_cell(table, "%s", shape ? shape : "-");
        put_byte_cells(table, op->output, &op->cost);
    }
    text_table_add_cell(table, "%s", "");
    text_table_add_cell(table, "Total bytes");
    put_byte_cells(table, nullptr, &report->total);
    text_table_finish(table, out);
}

static void append_rewrites(GString *out, const Report *report)
{
    const char *heading = "\nRewrites\n";

    for (int i = 0; i < report->package->graph->op_count; i++) {
        const ReportOperator *op = &report->operators[i];
        g_autofree char *prefix = g_strdup_printf("%3d %s: ", i, op->op->name);

        if (op->placement->rewrite) {
            g_string_append(out, heading);
            text_append_paragraph(out, prefix, op->placement->rewrite);
            heading = "";
        }
    }
}

static void append_regions(GString *out, const Report *report)
{
    TextTable *table = text_table_new("<Region|Bytes|<Memory|Address");
    ReportRegion regions[REPORT_REGION_COUNT];

    report_get_regions(report, regions);
    for (int i = 0; i < REPORT_REGION_COUNT; i++) {
        text_table_add_cell(table, "%s", regions[i].name);
        text_table_add_count(table, regions[i].bytes);
        text_table_add_cell(table, "%s", regions[i].memory);
        text_table_add_cell(table, "0x%08x", regions[i].address);
    }
    text_table_finish(table, out);
}

static void append_totals(GString *out, const Report *report)
{
    const ReportCost *total = &report->total;
    g_autofree char *text = g_strdup_printf(
        "One inference takes %s NPU cycles in %s descriptor%s: %.2f ms at "
        "72 MHz, with %s MACs (%.1f%% of the array's peak). This is exact for "
        "the '%s' memory timing, which is chosen, not measured. CPU time is "
        "not modelled.",
        text_format_count(total->cycles).text,
        text_format_count(total->descriptor_count).text,
        get_plural_suffix(total->descriptor_count),
        report_get_latency_ms(total->cycles),
        text_format_count(total->macs).text,
        100 * report_get_mac_utilization(total), report->memory_profile);

    text_append_paragraph(out, "", text);
}

char *report_format_table(const Report *report)
{
    GString *out = g_string_new(nullptr);

    append_cycle_table(out, report);
    g_string_append_c(out, '\n');
    append_byte_table(out, report);
    append_rewrites(out, report);
    g_string_append_c(out, '\n');
    append_regions(out, report);
    g_string_append_c(out, '\n');
    append_totals(out, report);
    g_string_append(out, "\nAdvice\n");
    for (char **hint = report->tuning_hints; *hint; hint++) {
        text_append_paragraph(out, "- ", *hint);
    }
    return g_string_free(out, false);
}
