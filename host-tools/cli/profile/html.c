/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/profile/html.h"

#include <inttypes.h>

constexpr int KIB = 1 << 10;
constexpr int MIB = 1 << 20;

void html_add(GString *page, const char *format, ...)
{
    g_autofree char *markup = nullptr;
    va_list arguments;

    va_start(arguments, format);
    markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(page, markup);
}

static NumberText G_GNUC_PRINTF(1, 2) format_metric(const char *format, ...)
{
    va_list arguments;
    NumberText result;

    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof(result.text), format, arguments);
    va_end(arguments);
    return result;
}

NumberText html_format_bytes(uint64_t bytes)
{
    if (bytes < KIB) {
        return format_metric("%" PRIu64 " B", bytes);
    }
    return bytes < MIB ? format_metric("%.1f KiB", (double)bytes / KIB)
                       : format_metric("%.2f MiB", (double)bytes / MIB);
}

NumberText html_format_percent(double fraction)
{
    return format_metric("%.1f%%", 100 * fraction);
}

NumberText html_format_latency(uint64_t cycles)
{
    double milliseconds = report_get_latency_ms(cycles);

    return format_metric("%.*f ms", milliseconds < 1 ? 3 : 2, milliseconds);
}
