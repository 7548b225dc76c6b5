/* SPDX-License-Identifier: MIT */
/* Building and checking a sequence of tasks. */
#include "host-tools/backends/rk3588/regcmd/listing.h"

#include <inttypes.h>

#include "util/error.h"

/*
 * Set the addresses of A, B and C in `full`, after `program_bytes` of programs.
 * Each of the `slice_count` slices of K has its own C.
 */
[[nodiscard]]
static bool assign_operand_addresses(RkTask *full, const RkRequest *request,
                                     int64_t program_bytes, int slice_count,
                                     GError **error)
{
    int64_t a = rk_round_up(request->base + program_bytes, RK_PAGE_BYTES);
    int64_t b = rk_round_up(a + rk_task_get_a_bytes(full), RK_PAGE_BYTES);
    int64_t c = rk_round_up(b + rk_task_get_b_bytes(full), RK_PAGE_BYTES);
    int64_t end = c + slice_count * rk_task_get_c_bytes(full);

    if (end > RK_ADDRESS_SPACE) {
        return fail_invalid_input(error,
                                  "the operands would end at %#" PRIx64
                                  ", outside the 32-bit address space",
                                  end);
    }
    full->a = a;
    full->b = b;
    full->c = c;
    return true;
}

/*
 * Return the task for the tile of `full` at `origin`, with its result at
 * address `c`. Tiles are stored in the order of rk_shape_advance_origin().
 */
static RkTask get_tile_task(const RkTask *full, RkShape max_tile,
                            RkShape origin, uint32_t c)
{
    RkShape tile = rk_shape_get_tile(full->shape, max_tile, origin);
    int64_t a = (int64_t)origin.m * full->shape.k + (int64_t)origin.k * tile.m;
    int64_t b = (int64_t)origin.k * full->shape.n + (int64_t)origin.n * tile.k;

    return (RkTask){
        .type = full->type,
        .layout = full->layout,
        .shape = tile,
        .a = full->a + rk_get_operand_bytes(full->type, a),
        .b = full->b + rk_get_operand_bytes(full->type, b),
        .c = c,
    };
}

[[nodiscard]]
static bool append_tasks(GArray *entries, const RkTask *full, RkShape max_tile,
                         uint32_t base, GError **error)
{
    RkShape origin = {};
    uint32_t c = full->c;

    for (bool has_next = true; has_next;) {
        RkTask task = get_tile_task(full, max_tile, origin, c);
        RkProgram program;

        if (!rk_program_build(&program, &task, error)) {
            return false;
        }
        has_next = rk_shape_advance_origin(full->shape, max_tile, &origin);
        /* rocket starts each task itself. */
        if (has_next && task.layout != RK_LAYOUT_ROCKET) {
            rk_program_chain(&program,
                             base + (entries->len + program.count) *
                                        sizeof(RkEntry),
                             program.count);
        }
        g_array_append_vals(entries, program.entries, program.count);
        c += rk_task_get_c_bytes(&task);
    }
    return true;
}

[[nodiscard]]
static bool build_tasks(GArray *entries, const RkRequest *request,
                        GError **error)
{
    RkShape shape = request->shape;
    RkShape max_tile =
        request->tiled
            ? rk_shape_get_max_tile(request->type, request->layout, shape)
            : shape;
    int64_t slice_count = rk_divide_up(shape.k, max_tile.k);
    int64_t task_count = slice_count * rk_divide_up(shape.m, max_tile.m) *
                         rk_divide_up(shape.n, max_tile.n);
    RkTask full = { .type = request->type,
                    .layout = request->layout,
                    .shape = shape };

    if (task_count > RK_MAX_CHAINED_TASKS) {
        return fail_invalid_input(
            error,
            "%dx%dx%d needs %" PRId64 " tasks, but a chain holds at most %d",
            shape.m, shape.k, shape.n, task_count, RK_MAX_CHAINED_TASKS);
    }
    return assign_operand_addresses(&full, request,
                                    task_count * RK_MAX_PROGRAM_ENTRIES *
                                        sizeof(RkEntry),
                                    slice_count, error) &&
           append_tasks(entries, &full, max_tile, request->base, error);
}

GArray *rk_listing_build(const RkRequest *request, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(RkEntry));

    return build_tasks(entries, request, error) ? g_steal_pointer(&entries)
                                                : nullptr;
}

static size_t count_task_entries(const GArray *entries, size_t first)
{
    for (size_t i = first; i < entries->len; i++) {
        if (rk_entry_get_register(g_array_index(entries, RkEntry, i)) ==
            PC_OPERATION_ENABLE) {
            return i + 1 - first;
        }
    }
    return entries->len - first;
}

/* Skip the zero entries that a buffer dump has between and after its tasks. */
static size_t skip_filler(const GArray *entries, size_t index)
{
    while (index < entries->len &&
           g_array_index(entries, RkEntry, index) == RK_ENTRY_FILLER) {
        index++;
    }
    return index;
}

static void check_link(RkLink link, size_t entry_count,
                       RkDiagnostics *diagnostics)
{
    if (link.entry_count &&
        link.entry_count != (size_t)rk_round_up(entry_count, 2)) {
        rk_diagnostics_add(diagnostics,
                           link.entry_count < entry_count ? RK_HANGS
                                                          : RK_NOT_MODELLED,
                           "the previous task makes the PC fetch %zu entries, "
                           "but this task has %zu",
                           link.entry_count, entry_count);
    }
}

GArray *rk_listing_check(const GArray *entries, const RkMemory *memory,
                         RkDiagnostics *diagnostics)
{
    GArray *tasks = g_array_new(FALSE, FALSE, sizeof(RkTaskSummary));
    size_t first = skip_filler(entries, 0);
    RkTaskSummary task = {};
    RkState state = {};

    for (; first < entries->len;
         first = skip_filler(entries, first + task.entry_count)) {
        diagnostics->task = tasks->len;
        task.entry_count = count_task_entries(entries, first);
        check_link(task.link, task.entry_count, diagnostics);
        task.decoded =
            rk_load_task(&state, &g_array_index(entries, RkEntry, first),
                         task.entry_count, &task.link, diagnostics) &&
            rk_operation_decode(&task.op, &state, diagnostics);
        for (RkOperand i = 0; memory && task.decoded && i < RK_OPERAND_COUNT;
             i++) {
            /* Only the diagnostic is needed, not the region. */
            (void)rk_find_operand(memory, &task.op, i, diagnostics);
        }
        g_array_append_val(tasks, task);
    }
    return tasks;
}
