/* SPDX-License-Identifier: MIT */
/* The address ranges of an operation, and checks of the hardware's limits. */
#include "host-tools/backends/rk3588/interpreter/operation.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr int AXIS_COUNT = 4;

/* An operand's atoms are at base + i0 * stride0 + i1 * stride1 + ... */
typedef struct Axis {
    int64_t count, stride;
} Axis;

typedef struct AccessPattern {
    Axis axes[AXIS_COUNT];
} AccessPattern;

static AccessPattern get_access_pattern(const RkOperation *op,
                                        RkOperand operand)
{
    int64_t k_atoms =
        rk_divide_up(rk_get_operand_bytes(op->type, op->k), RK_ATOM_BYTES);
    int64_t tile_atoms = rk_count_tile_atoms(op->type);
    int64_t n_tiles = rk_divide_up(op->n, rk_types[op->type].n_tile);

    switch (operand) {
    case RK_A:
        return (AccessPattern){ { { op->width, RK_ATOM_BYTES },
                                  { op->height, op->a_line },
                                  { k_atoms, op->a_surface } } };
    case RK_B:
        return (AccessPattern){ { { k_atoms * op->n, RK_ATOM_BYTES } } };
    default:
        return (AccessPattern){ { { op->width, RK_ATOM_BYTES },
                                  { op->height, op->c_line },
                                  { tile_atoms, op->c_surface },
                                  { n_tiles, op->c_tile } } };
    }
}

/* Return the signed byte offset of the last element along `axis`. */
static int64_t get_last_offset(Axis axis)
{
    return MAX(axis.count - 1, 0) * axis.stride;
}

RkSpan rk_operation_get_span(const RkOperation *op, RkOperand operand)
{
    AccessPattern pattern = get_access_pattern(op, operand);
    int64_t base = op->base[operand];
    RkSpan span = { base, base + RK_ATOM_BYTES };

    for (int i = 0; i < AXIS_COUNT; i++) {
        span.start += MIN(get_last_offset(pattern.axes[i]), 0);
        span.end += MAX(get_last_offset(pattern.axes[i]), 0);
    }
    return span;
}

static int compare_strides(const void *left, const void *right)
{
    int64_t a = llabs(((const Axis *)left)->stride);
    int64_t b = llabs(((const Axis *)right)->stride);

    return (a > b) - (a < b);
}

/*
 * Return whether each stride of `operand` is at least the extent of the axes
 * with smaller strides, so that no two of its atoms overlap.
 */
static bool has_nested_strides(const RkOperation *op, RkOperand operand)
{
    AccessPattern pattern = get_access_pattern(op, operand);
    int64_t extent = RK_ATOM_BYTES;

    qsort(pattern.axes, AXIS_COUNT, sizeof(Axis), compare_strides);
    for (const Axis *axis = pattern.axes; axis < pattern.axes + AXIS_COUNT;
         axis++) {
        if (axis->count > 1 && llabs(axis->stride) < extent) {
            return false;
        }
        extent += llabs(get_last_offset(*axis));
    }
    return true;
}

static void check_shape(const RkOperation *op, RkDiagnostics *diagnostics)
{
    int n_tile = rk_types[op->type].n_tile;

    if (op->k > RK_MAX_K) {
        rk_diagnostics_add(diagnostics, RK_HANGS,
                           "K is %d, above the limit of %d", op->k, RK_MAX_K);
    }
    if (op->n > RK_MAX_N) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "N is %d, above the limit of %d", op->n, RK_MAX_N);
    }
    if (op->k % RK_K_TILE) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "K is %d, not a multiple of %d", op->k, RK_K_TILE);
    }
    if (op->n % n_tile) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "N is %d, not a multiple of %d", op->n, n_tile);
    }
    if (op->type == RK_INT4 && op->width * op->height > 1) {
        rk_diagnostics_add(
            diagnostics, RK_NOT_MODELLED,
            "int4 with %d rows; only 1 row per task is known to work",
            op->width * op->height);
    }
}

static void check_placement(const RkOperation *op, RkOperand operand,
                            RkDiagnostics *diagnostics)
{
    const char *name = rk_get_operand_name(operand);
    RkSpan span = rk_operation_get_span(op, operand);
    RkSpan c = rk_operation_get_span(op, RK_C);

    if (op->base[operand] % RK_ATOM_BYTES) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "%s at 0x%08x is not aligned to %d bytes", name,
                           op->base[operand], RK_ATOM_BYTES);
    }
    if (span.start < 0 || span.end > RK_ADDRESS_SPACE) {
        rk_diagnostics_add(
            diagnostics, RK_CORRUPTS,
            "%s at 0x%08x extends outside the 32-bit address space", name,
            op->base[operand]);
    }
    if (operand != RK_C && span.start < c.end && c.start < span.end) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "C overlaps %s: C is at 0x%08x and %s at 0x%08x",
                           name, op->base[RK_C], name, op->base[operand]);
    }
}

void rk_operation_check(const RkOperation *op, RkDiagnostics *diagnostics)
{
    check_shape(op, diagnostics);
    for (RkOperand operand = 0; operand < RK_OPERAND_COUNT; operand++) {
        check_placement(op, operand, diagnostics);
    }
    if (!has_nested_strides(op, RK_A)) {
        rk_diagnostics_add(diagnostics, RK_DOUBTFUL,
                           "A overlaps itself: line stride %" PRId64
                           ", surface stride %" PRId64 " (bytes)",
                           op->a_line, op->a_surface);
    }
    if (!has_nested_strides(op, RK_C)) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "C overwrites itself: line stride %" PRId64
                           " (set by the notch), surface stride %" PRId64
                           ", kernel tile stride %" PRId64 " (bytes)",
                           op->c_line, op->c_surface, op->c_tile);
    }
}
