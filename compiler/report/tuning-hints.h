/* SPDX-License-Identifier: MIT */
/* Derive tuning hints from a report's metrics. */
#ifndef COMPILER_REPORT_TUNING_HINTS_H
#define COMPILER_REPORT_TUNING_HINTS_H

#include "compiler/report/report.h"

/* Return a nullptr-terminated array of hints. Free it with g_strfreev(). */
char **generate_tuning_hints(const Report *report);

#endif
