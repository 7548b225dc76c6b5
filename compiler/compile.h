/* SPDX-License-Identifier: MIT */
/* Compile a TFLite graph into a package. See docs/compiler.md. */
#ifndef COMPILER_COMPILE_H
#define COMPILER_COMPILE_H

#include "compiler/package/package.h"

/* A zero-initialized CompileOptions selects the defaults. */
typedef struct CompileOptions {
    gboolean expand;         /* allow exact but costly rewrites */
    gboolean no_workarounds; /* ignore the reference RTL's errata */
    gboolean no_tuning;      /* keep the default tiles and K slices */
    PackageMemory placement[RS_NPU_REGION_COUNT];
} CompileOptions;

/*
 * Create the option group that parses --expand, --no-workarounds, --no-tuning,
 * --arena, --weights and --params into *options. Pass the group to
 * g_option_context_add_group(). *options must outlive the parsing.
 */
GOptionGroup *compile_option_group_new(CompileOptions *options);

/*
 * Return true if no flag changed `options`. The flags have no effect on a
 * stored package.
 */
bool compile_options_are_default(const CompileOptions *options);

/*
 * Compile `graph`. The package takes ownership of `graph`, which is freed on
 * failure. The error message has one paragraph for each unsupported operator.
 * Callers should print Package.warnings.
 */
[[nodiscard]]
Package *compile_graph(Graph *graph, const CompileOptions *options,
                       GError **error);
[[nodiscard]]
Package *compile_file(const char *path, const CompileOptions *options,
                      GError **error);

#endif
