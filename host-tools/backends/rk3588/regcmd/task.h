/* SPDX-License-Identifier: MIT */
/* A task, the product of one program: limits, operand layouts and entries. */
#ifndef HOST_TOOLS_BACKENDS_RK3588_REGCMD_TASK_H
#define HOST_TOOLS_BACKENDS_RK3588_REGCMD_TASK_H

#include <glib.h>

#include "host-tools/backends/rk3588/regcmd/hardware.h"
#include "host-tools/backends/rk3588/regcmd/registers.h"

/* The safe envelope: well inside the limits reported to work on silicon. */
constexpr int RK_SAFE_M = 128;
constexpr int RK_SAFE_N = RK_MAX_N;
constexpr int RK_SAFE_K = 4096;
constexpr int RK_SAFE_DATA_BANKS = 8;
constexpr int RK_MAX_PROGRAM_ENTRIES = 126;
constexpr int RK_TRAILER_ENTRIES = 4;

typedef enum RkLayout {
    RK_LAYOUT_ROW_MAJOR, /* as the vendor runtime: A is [M][K], C is [M][N] */
    RK_LAYOUT_ROCKET,    /* int8 only: A is [K/16][M][16], C is [N/4][M][4] */
} RkLayout;

typedef struct RkShape {
    int m, k, n;
} RkShape;

typedef struct RkTask {
    RkType type;
    RkLayout layout;
    RkShape shape;    /* padded */
    uint32_t a, b, c; /* device addresses */
} RkTask;

typedef struct RkProgram {
    RkEntry entries[RK_MAX_PROGRAM_ENTRIES];
    int count; /* including the trailer */
} RkProgram;

/* Round `shape` up to the alignment that `type` and `layout` require. */
RkShape rk_shape_pad(RkType type, RkLayout layout, RkShape shape);

/* Return the largest tile of `shape` that is inside the safe envelope. */
RkShape rk_shape_get_max_tile(RkType type, RkLayout layout, RkShape shape);

/* Return the tile of `full` at `origin`: `max_tile`, clipped to `full`. */
RkShape rk_shape_get_tile(RkShape full, RkShape max_tile, RkShape origin);

/*
 * Advance `origin` to the next tile of `full`, with N varying fastest and M
 * slowest. Return false after the last tile.
 */
bool rk_shape_advance_origin(RkShape full, RkShape max_tile, RkShape *origin);

int64_t rk_task_get_a_bytes(const RkTask *task);
int64_t rk_task_get_b_bytes(const RkTask *task);
int64_t rk_task_get_c_bytes(const RkTask *task);

/*
 * Return the index of an element in its operand. Each aligned run of 16 bytes
 * of a row is contiguous, as is each aligned run of RK_K_TILE elements of B
 * along K. Of two int4 elements, the low nibble comes first.
 */
size_t rk_task_get_a_index(const RkTask *task, int m, int k);
size_t rk_task_get_b_index(const RkTask *task, int k, int n);
size_t rk_task_get_c_index(const RkTask *task, int m, int n);

/* Build the program for `task`. Fail if it is unpadded or overflows a field. */
[[nodiscard]]
bool rk_program_build(RkProgram *program, const RkTask *task, GError **error);

/* Chain `program` to the `next_count` entries at `next_address`. */
void rk_program_chain(RkProgram *program, uint32_t next_address,
                      int next_count);

#endif
