/* SPDX-License-Identifier: MIT */
/* The errors and warnings that the interpreter reports for a program. */
#ifndef HOST_TOOLS_BACKENDS_RK3588_INTERPRETER_DIAGNOSTICS_H
#define HOST_TOOLS_BACKENDS_RK3588_INTERPRETER_DIAGNOSTICS_H

#include <glib.h>

typedef enum RkSeverity {
    RK_HANGS,
    RK_CORRUPTS,
    RK_NOT_MODELLED,
    RK_DOUBTFUL, /* a warning: the task still runs. The others are errors. */
} RkSeverity;

typedef struct RkDiagnostic {
    int task;
    RkSeverity severity;
    char *message;
} RkDiagnostic;

typedef struct RkDiagnostics {
    GArray *list;    /* of RkDiagnostic; nullptr while empty */
    int task;        /* index of the task that new diagnostics refer to */
    int error_count; /* diagnostics other than RK_DOUBTFUL */
} RkDiagnostics;

void rk_diagnostics_add(RkDiagnostics *diagnostics, RkSeverity severity,
                        const char *format, ...) G_GNUC_PRINTF(3, 4);
void rk_diagnostics_clear(RkDiagnostics *diagnostics);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RkDiagnostics, rk_diagnostics_clear)

static inline unsigned
rk_diagnostics_get_count(const RkDiagnostics *diagnostics)
{
    return diagnostics->list ? diagnostics->list->len : 0;
}

static inline const RkDiagnostic *
rk_diagnostics_get(const RkDiagnostics *diagnostics, unsigned index)
{
    return &g_array_index(diagnostics->list, RkDiagnostic, index);
}

const char *rk_get_severity_name(RkSeverity severity);

/*
 * Format one line per diagnostic, such as "task 0: hangs: ...", with no
 * trailing newline. The caller frees the string.
 */
char *rk_diagnostics_format(const RkDiagnostics *diagnostics);

#endif
