/* SPDX-License-Identifier: MIT */
/* Arena allocation: buffers with disjoint live ranges share memory. */
#ifndef COMPILER_PASSES_ARENA_H
#define COMPILER_PASSES_ARENA_H

#include "compiler/ir/program.h"

/*
 * Compute the size and live range of every buffer, and give each arena buffer
 * an offset such that no two live buffers share a cache line. An unused buffer
 * gets a size of 0. Return the arena size; the offsets are invalid if it
 * exceeds UINT32_MAX.
 */
uint64_t arena_allocate(Program *program);

#endif
