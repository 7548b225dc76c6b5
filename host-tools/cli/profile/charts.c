/* SPDX-License-Identifier: MIT */
/* Charts as inline SVG. Their colours come from the style sheet. */
#include "host-tools/cli/profile/html.h"

constexpr int BAR_LEFT = 200;
constexpr int BAR_WIDTH = CHART_WIDTH - BAR_LEFT - 190;
constexpr int BAR_HEIGHT = 16;
constexpr int ROW_HEIGHT = 22;
constexpr int BASELINE = 13; /* of a line of text, from its top */
constexpr int GAP = 8;

constexpr int ARENA_LEFT = 80;
constexpr int ARENA_TOP = 10;
constexpr int ARENA_WIDTH = CHART_WIDTH - ARENA_LEFT - GAP;
constexpr int ARENA_HEIGHT = 240;
constexpr int ARENA_MIN_BOX = 4; /* keeps small tensors visible */
constexpr int ARENA_GRID_LINES = 4;
constexpr int ARENA_LABEL_WIDTH = 34;

static void clear_row(gpointer data)
{
    BarRow *row = data;

    g_free(row->label);
    g_free(row->tooltip);
    g_free(row->total);
}

GArray *bar_rows_new(void)
{
    GArray *rows = g_array_new(false, false, sizeof(BarRow));

    g_array_set_clear_func(rows, clear_row);
    return rows;
}

static void open_chart(GString *page, const char *title, const Series *series,
                       int series_count, int height)
{
    html_add(page, "<ul class='legend'>");
    for (int i = 0; i < series_count; i++) {
        html_add(page, "<li><i class='%s'></i>%s</li>", series[i].colour,
                 series[i].name);
    }
    html_add(page,
             "</ul>\n<div class='scroll'><svg role='img' aria-label='%s' "
             "viewBox='0 0 %d %d'>\n",
             title, CHART_WIDTH, height);
}

static void close_chart(GString *page)
{
    html_add(page, "</svg></div>\n");
}

static uint64_t find_max_row_sum(const GArray *rows)
{
    uint64_t max_sum = 1;

    for (unsigned i = 0; i < rows->len; i++) {
        uint64_t sum = 0;

        for (int j = 0; j < CHART_MAX_SERIES; j++) {
            sum += g_array_index(rows, BarRow, i).values[j];
        }
        max_sum = MAX(max_sum, sum);
    }
    return max_sum;
}

void chart_draw_bars(GString *page, const char *title, const Series *series,
                     int series_count, const GArray *rows, const char *unit)
{
    uint64_t max_sum = find_max_row_sum(rows);

    open_chart(page, title, series, series_count, rows->len * ROW_HEIGHT);
    for (unsigned i = 0; i < rows->len; i++) {
        const BarRow *row = &g_array_index(rows, BarRow, i);
        double x = BAR_LEFT,
               full_scale = row->full_scale ? row->full_scale : max_sum;

        html_add(page,
                 "<g transform='translate(0 %u)'>"
                 "<text x='0' y='%d'>%s<title>%s</title></text>",
                 i * ROW_HEIGHT, BASELINE, row->label, row->tooltip);
        if (row->full_scale) {
            html_add(page,
                     "<rect class='track' x='%d' width='%d' height='%d'/>",
                     BAR_LEFT, BAR_WIDTH, BAR_HEIGHT);
        }
        for (int j = 0; j < series_count; j++) {
            double width = BAR_WIDTH * (row->values[j] / full_scale);

            if (row->values[j]) {
                html_add(page,
                         "<rect class='%s' x='%.2f' width='%.2f' height='%d'>"
                         "<title>%s: %s %s</title></rect>",
                         series[j].colour, x, width, BAR_HEIGHT, series[j].name,
                         text_format_count(row->values[j]).text, unit);
            }
            x += width;
        }
        html_add(page, "<text class='soft' x='%.2f' y='%d'>%s</text></g>\n",
                 (row->full_scale ? BAR_LEFT + BAR_WIDTH : x) + GAP, BASELINE,
                 row->total);
    }
    close_chart(page);
}

typedef enum TensorRole {
    ROLE_INPUT,
    ROLE_LAYER,
    ROLE_OUTPUT,
    ROLE_COUNT,
} TensorRole;

static const Series roles[ROLE_COUNT] = {
    [ROLE_INPUT] = { "input", "orange" },
    [ROLE_LAYER] = { "between layers", "blue" },
    [ROLE_OUTPUT] = { "output", "green" },
};

static TensorRole get_tensor_role(const Graph *graph,
                                  const PackageTensor *tensor)
{
    for (int i = 0; i < graph->output_count; i++) {
        if (graph->outputs[i] == tensor->tensor_index) {
            return ROLE_OUTPUT;
        }
    }
    return tensor->op_index < 0 ? ROLE_INPUT : ROLE_LAYER;
}

static double get_arena_y(const Package *package, double offset)
{
    return ARENA_TOP +
           ARENA_HEIGHT * (1 - offset / MAX(package->plan.arena_bytes, 1));
}

static void draw_arena_grid(GString *page, const Package *package)
{
    for (int i = 0; i <= ARENA_GRID_LINES; i++) {
        uint64_t offset =
            (uint64_t)package->plan.arena_bytes * i / ARENA_GRID_LINES;
        double y = get_arena_y(package, offset);

        html_add(
            page,
            "<line x1='%d' x2='%d' y1='%.1f' y2='%.1f'/><text class='soft' "
            "x='%d' y='%.1f' dy='4' text-anchor='end'>%s</text>\n",
            ARENA_LEFT, ARENA_LEFT + ARENA_WIDTH, y, y, ARENA_LEFT - GAP, y,
            html_format_bytes(offset).text);
    }
}

/* A tensor is live from the start of the unit that completes it. */
static uint32_t get_first_unit(const PackageTensor *tensor)
{
    return tensor->ready_after - (tensor->ready_after > 0);
}

static uint32_t get_end_unit(const PackageTensor *tensor)
{
    return MAX(tensor->live_until, get_first_unit(tensor) + 1);
}

static void draw_tensor(GString *page, const Package *package,
                        const PackageTensor *tensor, double unit_width)
{
    double bottom = get_arena_y(package, tensor->offset);
    double height =
        MAX(bottom - get_arena_y(package, tensor->offset + tensor->bytes),
            ARENA_MIN_BOX);

    html_add(page,
             "<rect class='tensor %s' x='%.2f' y='%.2f' width='%.2f' "
             "height='%.2f'><title>%s: %s bytes at offset %s</title></rect>\n",
             roles[get_tensor_role(package->graph, tensor)].colour,
             ARENA_LEFT + get_first_unit(tensor) * unit_width, bottom - height,
             (get_end_unit(tensor) - get_first_unit(tensor)) * unit_width,
             height, package->graph->tensors[tensor->tensor_index].name,
             text_format_count(tensor->bytes).text,
             text_format_count(tensor->offset).text);
}

/*
 * Label each unit with the operator that it completes, skipping labels that
 * would overlap.
 */
static void draw_arena_axis(GString *page, const Package *package,
                            double unit_width)
{
    double next_label_x = 0;

    html_add(page,
             "<g transform='translate(0 %d)' text-anchor='middle'><text "
             "class='soft' x='%d' text-anchor='end'>operator</text>",
             ARENA_TOP + ARENA_HEIGHT + ROW_HEIGHT, ARENA_LEFT - GAP);
    for (uint32_t i = 0; i < package->tensor_count; i++) {
        const PackageTensor *tensor = &package->tensors[i];
        double x = ARENA_LEFT + (get_first_unit(tensor) + 0.5) * unit_width;

        if (tensor->ready_after && x >= next_label_x) {
            html_add(page, "<text class='soft' x='%.1f'>%d</text>", x,
                     tensor->op_index);
            next_label_x = x + ARENA_LABEL_WIDTH;
        }
    }
    html_add(page, "</g>\n");
}

void chart_draw_arena(GString *page, const Package *package)
{
    uint32_t unit_count = 1;

    for (uint32_t i = 0; i < package->tensor_count; i++) {
        unit_count = MAX(unit_count, get_end_unit(&package->tensors[i]));
    }
    open_chart(page, "The arena over time", roles, ROLE_COUNT,
               ARENA_TOP + ARENA_HEIGHT + ROW_HEIGHT + GAP);
    draw_arena_grid(page, package);
    for (uint32_t i = 0; i < package->tensor_count; i++) {
        draw_tensor(page, package, &package->tensors[i],
                    (double)ARENA_WIDTH / unit_count);
    }
    draw_arena_axis(page, package, (double)ARENA_WIDTH / unit_count);
    close_chart(page);
}
