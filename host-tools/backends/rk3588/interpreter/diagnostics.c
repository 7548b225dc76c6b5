/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/interpreter/diagnostics.h"

static void clear_diagnostic(void *diagnostic)
{
    g_free(((RkDiagnostic *)diagnostic)->message);
}

void rk_diagnostics_add(RkDiagnostics *diagnostics, RkSeverity severity,
                        const char *format, ...)
{
    RkDiagnostic diagnostic = { .task = diagnostics->task,
                                .severity = severity };
    va_list args;

    va_start(args, format);
    diagnostic.message = g_strdup_vprintf(format, args);
    va_end(args);
    if (!diagnostics->list) {
        diagnostics->list = g_array_new(FALSE, FALSE, sizeof diagnostic);
        g_array_set_clear_func(diagnostics->list, clear_diagnostic);
    }
    g_array_append_val(diagnostics->list, diagnostic);
    diagnostics->error_count += severity != RK_DOUBTFUL;
}

void rk_diagnostics_clear(RkDiagnostics *diagnostics)
{
    if (diagnostics->list) {
        g_array_unref(diagnostics->list);
    }
    *diagnostics = (RkDiagnostics){};
}

const char *rk_get_severity_name(RkSeverity severity)
{
    static const char *const names[] = {
        [RK_HANGS] = "hangs",
        [RK_CORRUPTS] = "corrupts",
        [RK_NOT_MODELLED] = "not modelled",
        [RK_DOUBTFUL] = "doubtful",
    };

    return names[severity];
}

char *rk_diagnostics_format(const RkDiagnostics *diagnostics)
{
    GString *text = g_string_new(nullptr);

    for (unsigned i = 0; i < rk_diagnostics_get_count(diagnostics); i++) {
        const RkDiagnostic *diagnostic = rk_diagnostics_get(diagnostics, i);

        g_string_append_printf(
            text, "%stask %d: %s: %s", i ? "\n" : "", diagnostic->task,
            rk_get_severity_name(diagnostic->severity), diagnostic->message);
    }
    return g_string_free(text, FALSE);
}
