/* SPDX-License-Identifier: MIT */
/*
 * Runs regcmd programs in software. Its only inputs are the program's entries
 * and the memory regions that the caller provides.
 */
#ifndef HOST_TOOLS_BACKENDS_RK3588_INTERPRETER_INTERPRETER_H
#define HOST_TOOLS_BACKENDS_RK3588_INTERPRETER_INTERPRETER_H

#include "host-tools/backends/rk3588/interpreter/operation.h"

typedef struct RkRegion {
    uint32_t address;
    size_t bytes;
    uint8_t *host;
} RkRegion;

/* The device's 32-bit address space. Nothing is mapped between regions. */
typedef struct RkMemory {
    const RkRegion *regions;
    size_t count;
} RkMemory;

/*
 * Start the PC as a driver does: run the `entry_count` entries at `address`,
 * then follow the chain until `task_count` tasks have run. Return false at the
 * first task with an error; that task writes nothing.
 */
[[nodiscard]]
bool rk_interpret_program(const RkMemory *memory, uint32_t address,
                          size_t entry_count, int task_count,
                          RkDiagnostics *diagnostics);

/* The steps of rk_interpret_program(), to check a program without a run. */

/* The location of the next task, from a task's trailer. */
typedef struct RkLink {
    uint32_t address;
    size_t entry_count; /* 0 if the task is not chained */
} RkLink;

/*
 * Apply the `count` entries of one task to `state`, and set `*link` from its
 * trailer. Return whether the entries start a matmul.
 */
[[nodiscard]]
bool rk_load_task(RkState *state, const RkEntry *entries, size_t count,
                  RkLink *link, RkDiagnostics *diagnostics);

/*
 * Return the region of `memory` that contains `operand`. If there is none, add
 * a diagnostic and return nullptr.
 */
[[nodiscard]]
const RkRegion *rk_find_operand(const RkMemory *memory, const RkOperation *op,
                                RkOperand operand, RkDiagnostics *diagnostics);

#endif
