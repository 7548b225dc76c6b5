/* SPDX-License-Identifier: MIT */
/* Verify the compiler's output by running it. */
#ifndef TESTS_UNIT_COMPILER_VERIFY_H
#define TESTS_UNIT_COMPILER_VERIFY_H

#include "compiler/compile.h"
#include "tests/support/unit.h"
#include "tests/unit/compiler/graph-builder.h"

#define OPTIONS(...) (&(CompileOptions){ __VA_ARGS__ })
#define DEFAULTS OPTIONS(0)

/* These fail the test if compilation fails. */
Package *compile_built_graph(GraphBuilder *builder,
                             const CompileOptions *options);
Package *compile_path(const char *path, const CompileOptions *options);

/*
 * Run `package` on the engine and reference back ends: two inferences, then one
 * layer by layer. Return nullptr on success. Otherwise return a message, for
 * g_free(), about a tensor mismatch, a counter that differs from the report or,
 * if `errata` is "fatal", an erratum.
 */
[[nodiscard]]
char *find_fault(const Package *package, const char *errata);

/*
 * Compile the graph of `builder`, and assert that find_fault() finds nothing.
 */
Package *assert_exact(GraphBuilder *builder, const CompileOptions *options);

/* Assert that compilation fails, and return the message, for g_free(). */
char *assert_compile_fails(GraphBuilder *builder,
                           const CompileOptions *options);

/* Assert that the rewrite text of operator `op_index` contains `phrase`. */
void assert_rewrite_contains(const Package *package, int op_index,
                             const char *phrase);

NpuDescriptor get_descriptor(const Package *package, uint32_t index);
uint64_t get_predicted_cycles(const Package *package, const char *memory);

#endif
