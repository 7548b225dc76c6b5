/* SPDX-License-Identifier: MIT */
/*
 * Prints the result of `rsnpu regcmd` for a checked program, as text or JSON.
 */
#ifndef HOST_TOOLS_CLI_REGCMD_PRINT_PROGRAM_H
#define HOST_TOOLS_CLI_REGCMD_PRINT_PROGRAM_H

#include <stdio.h>

#include "host-tools/backends/rk3588/regcmd/listing.h"

/* `tasks` and `diagnostics` come from rk_listing_check(). */
void rk_print_program_text(const GArray *tasks,
                           const RkDiagnostics *diagnostics, FILE *stream);
void rk_print_program_json(const GArray *entries, const GArray *tasks,
                           const RkDiagnostics *diagnostics, FILE *stream);

#endif
