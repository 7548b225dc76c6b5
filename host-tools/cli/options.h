/* SPDX-License-Identifier: MIT */
/* Parse a command's arguments, with uniform help and error messages. */
#ifndef HOST_TOOLS_CLI_OPTIONS_H
#define HOST_TOOLS_CLI_OPTIONS_H

#include <glib.h>

#include "util/option-values.h"

/*
 * The error domain for --help. Propagate it like an error; main() then exits
 * with status 0.
 */
#define OPTIONS_HELP_SHOWN g_quark_from_static_string("rsnpu-help-shown")

/* The values of --memory, which several commands take. */
#define MEMORY_CHOICES "soc|ideal|sram|sdram"

constexpr int OPTIONS_MAX_TABLES = 4;

typedef struct Usage {
    const char *operands; /* such as "MODEL.tflite -o DIR" */
    const char *summary;  /* above the options */
    const char *details;  /* below them; may be nullptr */
    int min_operands, max_operands;
    /* Use G_OPTION_ARG_FILENAME for paths: they need not be UTF-8. */
    const GOptionEntry *tables[OPTIONS_MAX_TABLES];
    GOptionGroup *group; /* optional; options_parse() takes ownership */
} Usage;

/*
 * Return the operands, to be freed with g_strfreev(), or nullptr after an error
 * or --help. The caller frees the strings stored through `usage->tables`.
 */
[[nodiscard]]
char **options_parse(const Usage *usage, int argc, char **argv, GError **error);

#endif
