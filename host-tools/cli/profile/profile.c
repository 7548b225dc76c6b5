/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/profile/profile.h"

#include "host-tools/cli/profile/html.h"
#include "hw/npu/abi/regs.h"
#include "hw/npu/schedule/memory.h"

constexpr int MACS_PER_CYCLE = 64;

static const char profile_style[] = {
#embed "style.css" suffix(, 0)
};

static const Series phases[REPORT_PHASE_COUNT] = {
    [REPORT_PHASE_CONTROL] = { "control", "grey" },
    [REPORT_PHASE_WEIGHTS] = { "load weights", "violet" },
    [REPORT_PHASE_PARAMS] = { "load parameters", "pink" },
    [REPORT_PHASE_GATHER] = { "gather", "blue" },
    [REPORT_PHASE_PACK] = { "pack", "sky" },
    [REPORT_PHASE_COMPUTE] = { "multiply", "green" },
    [REPORT_PHASE_DRAIN] = { "drain", "orange" },
    [REPORT_PHASE_STORE] = { "store", "red" },
};

/* Set the values and total of `row`. Return false to omit the operator. */
typedef bool RowFn(const Report *report, const ReportCost *cost, BarRow *row);

typedef struct LayerChart {
    const char *title, *explanation, *unit;
    const Series *series;
    int series_count;
    RowFn *fill;
} LayerChart;

static bool fill_cycles(const Report *report, const ReportCost *cost,
                        BarRow *row)
{
    memcpy(row->values, cost->phase_cycles, sizeof(cost->phase_cycles));
    row->total = g_strdup_printf(
        "%s · %s", text_format_count(cost->cycles).text,
        html_format_percent(report_get_cycle_fraction(report, cost)).text);
    return true;
}

static const Series lanes[] = {
    { "useful", "green" },
    { "empty lanes while multiplying", "orange" },
};

static bool fill_macs(const Report *, const ReportCost *cost, BarRow *row)
{
    if (!cost->macs) {
        return false;
    }
    row->values[0] = cost->macs;
    row->values[1] = cost->lane_slots - MIN(cost->macs, cost->lane_slots);
    row->full_scale = cost->cycles * MACS_PER_CYCLE;
    row->total = g_strdup_printf(
        "%s · lanes %s",
        html_format_percent(report_get_mac_utilization(cost)).text,
        html_format_percent(report_get_lane_utilization(cost)).text);
    return true;
}

static const Series transfers[] = {
    { "read once", "blue" },
    { "read again", "sky" },
    { "written", "red" },
};

static bool fill_traffic(const Report *, const ReportCost *cost, BarRow *row)
{
    row->values[0] = cost->read_bytes - cost->reload_bytes;
    row->values[1] = cost->reload_bytes;
    row->values[2] = cost->write_bytes;
    row->total =
        g_strdup(html_format_bytes(cost->read_bytes + cost->write_bytes).text);
    return true;
}

static const LayerChart layer_charts[] = {
    { "Cycles per layer",
      "Phases never overlap. Multiply stands for a pool's or an addition's "
      "arithmetic too.",
      "cycles", phases, REPORT_PHASE_COUNT, fill_cycles },
    { "MAC use",
      "A full row would be 64 multiply-accumulates in every cycle of the "
      "layer.",
      "MACs", lanes, G_N_ELEMENTS(lanes), fill_macs },
    { "Traffic",
      "Bytes that the NPU's DMA moves. Overlapping windows and tiles read some "
      "of them again.",
      "bytes", transfers, G_N_ELEMENTS(transfers), fill_traffic },
};

static void add_heading(GString *page, const char *title,
                        const char *explanation)
{
    html_add(page, "<h2>%s</h2>\n<p>%s</p>\n", title, explanation);
}

static void add_layer_chart(GString *page, const Report *report,
                            const LayerChart *chart)
{
    const Graph *graph = report->package->graph;
    g_autoptr(GArray) rows = bar_rows_new();

    for (int i = 0; i < graph->op_count; i++) {
        const ReportOperator *item = &report->operators[i];
        BarRow row = {};

        if (item->cost.cycles && chart->fill(report, &item->cost, &row)) {
            row.label = g_strdup_printf("%d %s", i, item->op->name);
            row.tooltip =
                g_strdup(graph_get_op_output(graph, item->op, 0)->name);
            g_array_append_val(rows, row);
        }
    }
    if (rows->len) {
        add_heading(page, chart->title, chart->explanation);
        chart_draw_bars(page, chart->title, chart->series, chart->series_count,
                        rows, chart->unit);
    }
}

[[nodiscard]]
static bool add_memory_chart(GString *page, const Report *report,
                             GError **error)
{
    static const char *const tooltips[NPU_PROFILE_COUNT] = {
        [NPU_PROFILE_SOC] = "each memory with a timing of its own",
        [NPU_PROFILE_IDEAL] = "memory that never makes the NPU wait",
        [NPU_PROFILE_SRAM] = "SRAM's timing everywhere",
        [NPU_PROFILE_SDRAM] = "SDRAM's timing everywhere",
    };
    const char *title = "Under each memory timing";
    g_autoptr(GArray) rows = bar_rows_new();

    for (NpuProfile profile = 0; profile < NPU_PROFILE_COUNT; profile++) {
        const char *name = npu_get_profile_name(profile);
        g_autoptr(Report) other = report_new(report->package, name, error);
        BarRow row = {};

        if (!other) {
            return false;
        }
        memcpy(row.values, other->total.phase_cycles, sizeof(row.values));
        row.label = g_strconcat(
            name,
            g_str_equal(name, report->memory_profile) ? " (this run)" : "",
            nullptr);
        row.tooltip = g_strdup(tooltips[profile]);
        row.total = g_strdup_printf(
            "%s · %s", text_format_count(other->total.cycles).text,
            html_format_latency(other->total.cycles).text);
        g_array_append_val(rows, row);
    }
    add_heading(page, title,
                "The same package, with the same tiles and addresses.");
    chart_draw_bars(page, title, phases, REPORT_PHASE_COUNT, rows, "cycles");
    return true;
}

static void add_tile(GString *page, const char *name, NumberText value,
                     const char *detail_prefix, const char *detail_suffix)
{
    html_add(page, "<div><dt>%s</dt><dd>%s<small>%s %s</small></dd></div>\n",
             name, value.text, detail_prefix, detail_suffix);
}

static void add_tiles(GString *page, const Report *report)
{
    const Package *package = report->package;
    const ReportCost *total = &report->total;

    html_add(page, "<dl>\n");
    add_tile(page, "Latency at 72 MHz", html_format_latency(total->cycles),
             report->memory_profile, "memory timing");
    add_tile(page, "NPU cycles", text_format_count(total->cycles), "per",
             "inference");
    add_tile(page, "MAC use",
             html_format_percent(report_get_mac_utilization(total)),
             text_format_count(total->macs).text, "MACs");
    add_tile(page, "Traffic",
             html_format_bytes(total->read_bytes + total->write_bytes),
             html_format_bytes(total->reload_bytes).text, "read again");
    add_tile(page, "Arena", html_format_bytes(package->plan.arena_bytes), "in",
             layout_get_memory(package->placement[RS_NPU_REGION_ARENA])->name);
    html_add(page, "</dl>\n");
}

static void add_list(GString *page, const char *title, char **items)
{
    if (!items || !*items) {
        return;
    }
    html_add(page, "<h2>%s</h2>\n<ul>\n", title);
    for (; *items; items++) {
        html_add(page, "<li>%s</li>\n", *items);
    }
    html_add(page, "</ul>\n");
}

static void add_cost_cells(GString *page, const Report *report,
                           const ReportCost *cost)
{
    const NumberText cells[] = {
        text_format_count(cost->macs),
        text_format_count(cost->weight_bytes),
        text_format_count(cost->read_bytes),
        text_format_count(cost->write_bytes),
        text_format_count(cost->cycles),
        html_format_percent(report_get_cycle_fraction(report, cost)),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        html_add(page, "<td>%s</td>", cost->cycles ? cells[i].text : "");
    }
    html_add(page, "</tr>\n");
}

static void add_table(GString *page, const Report *report)
{
    const Graph *graph = report->package->graph;

    add_heading(page, "Operators",
                "Every operator of the model, with the descriptors that the "
                "compiler added for it.");
    html_add(page,
             "<div class='scroll'><table>\n<thead><tr><th>Op</th>"
             "<th class='words'>Operator</th><th class='words'>Output</th>"
             "<th class='words'>Runs on</th><th>MACs</th><th>Weight bytes</th>"
             "<th>Read</th><th>Written</th><th>Cycles</th><th>Share</th>"
             "</tr></thead>\n<tbody>\n");
    for (int i = 0; i < graph->op_count; i++) {
        const ReportOperator *item = &report->operators[i];
        const GraphTensor *output = graph_get_op_output(graph, item->op, 0);
        g_autofree char *shape = graph_format_shape(output);
        const char *rewrite = item->placement->rewrite;

        html_add(page,
                 "<tr><td>%d</td><td class='words' title='%s'>%s<small>%s"
                 "</small></td><td class='words'>%s</td>"
                 "<td class='words'>%s</td>",
                 i, output->name, item->op->name, rewrite ? rewrite : "", shape,
                 report_get_unit_name(item->placement->unit));
        add_cost_cells(page, report, &item->cost);
    }
    html_add(page, "</tbody>\n<tfoot><tr><td></td>"
                   "<td class='words' colspan='3'>Total</td>");
    add_cost_cells(page, report, &report->total);
    html_add(page, "</tfoot>\n</table></div>\n");
}

static void add_head(GString *page, const Model *model)
{
    g_autofree char *name = g_path_get_basename(model->name);

    html_add(page,
             "<!DOCTYPE html>\n<html lang='en'>\n<head>\n"
             "<meta charset='utf-8'>\n"
             "<meta name='viewport' content='width=device-width'>\n"
             "<meta http-equiv='Content-Security-Policy' content=\""
             "default-src 'none'; style-src 'unsafe-inline'\">\n"
             "<title>%s: NPU profile</title>\n",
             name);
    g_string_append_printf(page, "<style>\n%s</style>\n", profile_style);
    html_add(page,
             "</head>\n<body>\n<h1>%s</h1>\n"
             "<p>Where one inference goes on the retroSoC Mini NPU</p>\n",
             name);
}

static void add_footer(GString *page, const Report *report,
                       const BackendInfo *info)
{
    html_add(page, "<footer><p>Ran on %s: %s. ", info->name, info->description);
    if (info->has_counters) {
        bool counters_match = memcmp(info->counters.value, report->counters,
                                     sizeof(report->counters)) == 0;

        html_add(
            page, "The run took %s cycles, and its ten counters %s. ",
            text_format_count(info->counters.value[NPU_ACTIVE_CYCLES]).text,
            counters_match ? "equal this page's prediction"
                           : "DIFFER from this page's prediction");
    }
    html_add(page,
             "NPU cycles are exact for the stated memory timing. The timings "
             "are chosen, not measured on the SoC, and CPU time is not "
             "modelled. Made by rsnpu %s.</p></footer>\n</body>\n</html>\n",
             RSNPU_VERSION);
}

char *profile_render_page(const Model *model, const char *memory,
                          const BackendInfo *info, GError **error)
{
    g_autoptr(Report) report = report_new(model->package, memory, error);
    g_autoptr(GString) page = g_string_new("");

    if (!report) {
        return nullptr;
    }
    add_head(page, model);
    add_tiles(page, report);
    add_list(page, "Warnings", model->package->warnings);
    for (size_t i = 0; i < G_N_ELEMENTS(layer_charts); i++) {
        add_layer_chart(page, report, &layer_charts[i]);
    }
    add_heading(page, "The arena over time",
                "Each box is a tensor: where it lies, and from which operator "
                "to which it is needed.");
    chart_draw_arena(page, model->package);
    if (!add_memory_chart(page, report, error)) {
        return nullptr;
    }
    add_list(page, "Advice", report->tuning_hints);
    add_table(page, report);
    add_footer(page, report, info);
    return g_string_free(g_steal_pointer(&page), false);
}
