/* SPDX-License-Identifier: MIT */
/* The weights and params regions. Layers with equal constants share storage. */
#ifndef COMPILER_PASSES_CONSTANTS_H
#define COMPILER_PASSES_CONSTANTS_H

#include "compiler/ir/program.h"

/*
 * Assign offsets to the weights, parameters and constant buffers of `program`,
 * and set the region sizes of `plan`. A size saturates at UINT32_MAX.
 */
void constants_allocate(Program *program, rs_npu_plan_t *plan);

/* Allocate and fill both regions of `plan`. Their sizes must be valid. */
void constants_pack(const Program *program, rs_npu_plan_t *plan);

#endif
