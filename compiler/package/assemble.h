/* SPDX-License-Identifier: MIT */
/* Build a package's tables from a program whose buffers have been allocated. */
#ifndef COMPILER_PACKAGE_ASSEMBLE_H
#define COMPILER_PACKAGE_ASSEMBLE_H

#include "compiler/ir/program.h"
#include "compiler/package/layout.h"

/*
 * Fill in the descriptor templates, relocations and layers of `package`. Tile
 * sizes are chosen for the addresses of `layout`.
 */
void assemble_descriptors(const Program *program, const Layout *layout,
                          Package *package);

/*
 * Fill in the steps, inputs, outputs and tensors of `package`. `buffers` maps
 * tensor indices to buffer indices, as lower_graph() produces it.
 */
void assemble_steps(const Program *program, const int *buffers,
                    Package *package);

#endif
