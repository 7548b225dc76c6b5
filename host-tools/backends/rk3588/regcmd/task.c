/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/regcmd/task.h"

static int get_row_alignment(RkLayout layout)
{
    return layout == RK_LAYOUT_ROCKET ? 4 : 1;
}

RkShape rk_shape_pad(RkType type, RkLayout layout, RkShape shape)
{
    return (RkShape){
        .m = rk_round_up(shape.m, get_row_alignment(layout)),
        .k = rk_round_up(shape.k, RK_K_TILE),
        .n = rk_round_up(shape.n, rk_types[type].n_tile),
    };
}

static int get_max_safe_rows(RkType type, RkLayout layout, int k)
{
    int rows = RK_SAFE_DATA_BANKS * RK_CBUF_BANK_ENTRIES /
               rk_count_pixel_entries(type, rk_round_up(k, RK_K_TILE));

    if (type == RK_INT4) {
        return 1; /* the vendor's runtime also uses one task per row */
    }
    return MIN(RK_SAFE_M, rows - rows % get_row_alignment(layout));
}

RkShape rk_shape_get_max_tile(RkType type, RkLayout layout, RkShape shape)
{
    /* The weight banks must hold a kernel tile, so K's limit is in bytes. */
    int k = MIN(shape.k, type == RK_FP16 ? RK_SAFE_K / 2 : RK_SAFE_K);

    return (RkShape){
        .m = MIN(shape.m, get_max_safe_rows(type, layout, k)),
        .k = k,
        .n = MIN(shape.n, RK_SAFE_N),
    };
}

RkShape rk_shape_get_tile(RkShape full, RkShape max_tile, RkShape origin)
{
    return (RkShape){
        .m = MIN(max_tile.m, full.m - origin.m),
        .k = MIN(max_tile.k, full.k - origin.k),
        .n = MIN(max_tile.n, full.n - origin.n),
    };
}

static bool advance_position(int *position, int step, int end)
{
    *position = end - *position > step ? *position + step : 0;
    return *position != 0;
}

bool rk_shape_advance_origin(RkShape full, RkShape max_tile, RkShape *origin)
{
    return advance_position(&origin->n, max_tile.n, full.n) ||
           advance_position(&origin->k, max_tile.k, full.k) ||
           advance_position(&origin->m, max_tile.m, full.m);
}

int64_t rk_task_get_a_bytes(const RkTask *task)
{
    return rk_get_operand_bytes(task->type,
                                (int64_t)task->shape.m * task->shape.k);
}

int64_t rk_task_get_b_bytes(const RkTask *task)
{
    return rk_get_operand_bytes(task->type,
                                (int64_t)task->shape.k * task->shape.n);
}

int64_t rk_task_get_c_bytes(const RkTask *task)
{
    return (int64_t)task->shape.m * task->shape.n *
           rk_types[task->type].result_bytes;
}

/* The native layout is [columns / per_atom][rows][per_atom]. */
static size_t get_native_index(size_t rows, size_t per_atom, size_t row,
                               size_t column)
{
    return (column / per_atom * rows + row) * per_atom + column % per_atom;
}

size_t rk_task_get_a_index(const RkTask *task, int m, int k)
{
    if (task->layout == RK_LAYOUT_ROCKET) {
        return get_native_index(task->shape.m, RK_ATOM_BYTES, m, k);
    }
    return (size_t)m * task->shape.k + k;
}

/* B is stored as [N / n_tile][K / 32][n_tile][32]. */
size_t rk_task_get_b_index(const RkTask *task, int k, int n)
{
    size_t n_tile = rk_types[task->type].n_tile;

    return n / n_tile * n_tile * task->shape.k +
           get_native_index(n_tile, RK_K_TILE, n % n_tile, k);
}

size_t rk_task_get_c_index(const RkTask *task, int m, int n)
{
    if (task->layout == RK_LAYOUT_ROCKET) {
        return get_native_index(task->shape.m, RK_ATOM_BYTES / sizeof(int32_t),
                                m, n);
    }
    return (size_t)m * task->shape.n + n;
}
