/* SPDX-License-Identifier: MIT */
/* Lower the operators of a graph to the layers and CPU steps of a program. */
#ifndef COMPILER_PASSES_LOWER_H
#define COMPILER_PASSES_LOWER_H

#include "compiler/ir/program.h"

constexpr int LOWER_NO_BUFFER = -1;

/*
 * Lower the graph of `package` into `program`, and set the package's operators
 * and warnings. Return the buffer index of each tensor, or LOWER_NO_BUFFER;
 * free the array with g_free(). On failure, return nullptr and list every
 * unsupported operator in `error`.
 */
[[nodiscard]]
int *lower_graph(Package *package, Program *program, GError **error);

#endif
