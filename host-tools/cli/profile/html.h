/* SPDX-License-Identifier: MIT */
/* HTML and chart helpers for the profile. All text arguments are escaped. */
#ifndef HOST_TOOLS_CLI_PROFILE_HTML_H
#define HOST_TOOLS_CLI_PROFILE_HTML_H

#include "compiler/report/report.h"
#include "util/text.h"

constexpr int CHART_WIDTH = 960;
constexpr int CHART_MAX_SERIES = REPORT_PHASE_COUNT;

/* Append to `page`. `format` is markup; its arguments are escaped as text. */
void html_add(GString *page, const char *format, ...) G_GNUC_PRINTF(2, 3);

NumberText html_format_bytes(uint64_t bytes);    /* "1.2 MiB" */
NumberText html_format_percent(double fraction); /* "12.3%" */
NumberText html_format_latency(uint64_t cycles); /* "1.23 ms" */

typedef struct Series {
    const char *name;
    const char *colour; /* a class of the style sheet */
} Series;

typedef struct BarRow {
    char *label, *tooltip;
    char *total; /* printed after the bar */
    uint64_t values[CHART_MAX_SERIES];
    /* The value of a full-width bar; 0 selects the largest row sum. */
    uint64_t full_scale;
} BarRow;

/* Return an empty array of BarRow that owns the rows' strings. */
GArray *bar_rows_new(void);

/* Draw stacked horizontal bars with a legend. `unit` is the values' unit. */
void chart_draw_bars(GString *page, const char *title, const Series *series,
                     int series_count, const GArray *rows, const char *unit);

/* Draw each tensor's arena offset and size against execution order. */
void chart_draw_arena(GString *page, const Package *package);

#endif
