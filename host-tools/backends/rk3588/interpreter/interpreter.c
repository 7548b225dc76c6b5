/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/interpreter/interpreter.h"

#include <inttypes.h>

[[nodiscard]]
static const RkRegion *find_region(const RkMemory *memory, RkSpan span,
                                   const char *span_name,
                                   RkDiagnostics *diagnostics)
{
    for (size_t i = 0; i < memory->count; i++) {
        const RkRegion *region = &memory->regions[i];

        if (span.start >= region->address &&
            span.end - region->address <= (int64_t)region->bytes) {
            return region;
        }
    }
    rk_diagnostics_add(diagnostics, RK_HANGS,
                       "%s, %" PRId64
                       " bytes at 0x%08x, is not inside a buffer",
                       span_name, span.end - span.start, (uint32_t)span.start);
    return nullptr;
}

const RkRegion *rk_find_operand(const RkMemory *memory, const RkOperation *op,
                                RkOperand operand, RkDiagnostics *diagnostics)
{
    return find_region(memory, rk_operation_get_span(op, operand),
                       rk_get_operand_name(operand), diagnostics);
}

/*
 * Apply `entries` to `state`, up to the write of PC_OPERATION_ENABLE. Return
 * the index of that entry, or `count` if there is none.
 */
static size_t apply_writes(RkState *state, const RkEntry *entries, size_t count,
                           RkDiagnostics *diagnostics)
{
    bool reported = false;

    for (size_t i = 0; i < count; i++) {
        RkRegister reg = rk_entry_get_register(entries[i]);

        if (reg != RK_NO_REGISTER) {
            state->values[reg] = rk_entry_get_value(entries[i]);
            state->written[reg] = true;
            if (reg == PC_OPERATION_ENABLE) {
                return i;
            }
        } else if (entries[i] != RK_ENTRY_FILLER &&
                   entries[i] != RK_ENTRY_MARKER && !reported) {
            rk_diagnostics_add(
                diagnostics, RK_NOT_MODELLED,
                "entry %zu writes offset 0x%04x of block 0x%04x, "
                "which no matmul uses",
                i, rk_entry_get_offset(entries[i]),
                rk_entry_get_block(entries[i]));
            reported = true;
        }
    }
    return count;
}

[[nodiscard]]
static bool check_blocks(uint32_t blocks, RkDiagnostics *diagnostics)
{
    if ((blocks & ~RK_ENABLE_DPU_RDMA) == RK_ENABLE_MATMUL) {
        return true;
    }
    rk_diagnostics_add(
        diagnostics, RK_NOT_MODELLED,
        "PC_OPERATION_ENABLE is %#x, expected %#x or %#x for a matmul", blocks,
        RK_ENABLE_MATMUL, RK_ENABLE_MATMUL | RK_ENABLE_DPU_RDMA);
    return false;
}

static void check_trailer(const RkEntry *entries, size_t count,
                          size_t enable_index, RkDiagnostics *diagnostics)
{
    /* The PC fetches entries in pairs, so one may follow the enable entry. */
    size_t fetched_count = rk_round_up(enable_index + 1, 2);

    if (enable_index == 0 || entries[enable_index - 1] != RK_ENTRY_MARKER) {
        rk_diagnostics_add(
            diagnostics, RK_HANGS,
            "no marker (block 0x0041) precedes the enable entry");
    }
    if (count > fetched_count) {
        rk_diagnostics_add(
            diagnostics, RK_NOT_MODELLED,
            "%zu entries follow the enable entry in the same task",
            count - enable_index - 1);
    }
}

static RkLink read_link(const RkState *state, RkDiagnostics *diagnostics)
{
    size_t amount = rk_state_get(state, PC_REGISTER_AMOUNTS_PC_DATA_AMOUNT);
    uint32_t address = state->values[PC_BASE_ADDRESS];

    if (!state->written[PC_BASE_ADDRESS] || amount == 0) {
        return (RkLink){};
    }
    if (address % RK_ATOM_BYTES) {
        rk_diagnostics_add(
            diagnostics, RK_CORRUPTS,
            "the next program at 0x%08x is not aligned to %d bytes", address,
            RK_ATOM_BYTES);
    }
    return (RkLink){ address, 2 * (amount + 1) };
}

bool rk_load_task(RkState *state, const RkEntry *entries, size_t count,
                  RkLink *link, RkDiagnostics *diagnostics)
{
    size_t enable_index;

    state->written[PC_BASE_ADDRESS] = false;
    enable_index = apply_writes(state, entries, count, diagnostics);
    *link = read_link(state, diagnostics);
    if (enable_index == count) {
        rk_diagnostics_add(diagnostics, RK_HANGS,
                           "none of %zu entries writes PC_OPERATION_ENABLE",
                           count);
        return false;
    }
    check_trailer(entries, count, enable_index, diagnostics);
    return check_blocks(state->values[PC_OPERATION_ENABLE], diagnostics);
}

[[nodiscard]]
static RkEntry *fetch_entries(const RkMemory *memory, RkLink link,
                              RkDiagnostics *diagnostics)
{
    size_t bytes = link.entry_count * sizeof(RkEntry);
    RkSpan span = { link.address, link.address + (int64_t)bytes };
    const RkRegion *region;
    RkEntry *entries;

    if (link.entry_count == 0) {
        rk_diagnostics_add(
            diagnostics, RK_HANGS,
            "the driver waits for this task, but no chain link points to it");
        return nullptr;
    }
    if (link.address % RK_ATOM_BYTES) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "the program at 0x%08x is not aligned to %d bytes",
                           link.address, RK_ATOM_BYTES);
        return nullptr;
    }
    region = find_region(memory, span, "the program", diagnostics);
    if (!region) {
        return nullptr;
    }
    entries = g_memdup2(region->host + (link.address - region->address), bytes);
    for (size_t i = 0; i < link.entry_count; i++) {
        entries[i] = GUINT64_FROM_LE(entries[i]);
    }
    return entries;
}

/* Run the task at `*link`, and set `*link` to the next task of the chain. */
[[nodiscard]]
static bool run_task(const RkMemory *memory, RkState *state, RkLink *link,
                     RkDiagnostics *diagnostics)
{
    int initial_error_count = diagnostics->error_count;
    g_autofree RkEntry *entries = fetch_entries(memory, *link, diagnostics);
    uint8_t *host[RK_OPERAND_COUNT] = { nullptr };
    RkOperation op;

    if (!entries ||
        !rk_load_task(state, entries, link->entry_count, link, diagnostics) ||
        !rk_operation_decode(&op, state, diagnostics)) {
        return false;
    }
    for (RkOperand i = 0; i < RK_OPERAND_COUNT; i++) {
        const RkRegion *region = rk_find_operand(memory, &op, i, diagnostics);

        if (region) {
            host[i] = region->host + (op.base[i] - region->address);
        }
    }
    if (diagnostics->error_count > initial_error_count) {
        return false;
    }
    rk_operation_execute(&op, host[RK_A], host[RK_B], host[RK_C]);
    return true;
}

bool rk_interpret_program(const RkMemory *memory, uint32_t address,
                          size_t entry_count, int task_count,
                          RkDiagnostics *diagnostics)
{
    RkLink link = { address, entry_count };
    RkState state = {};

    diagnostics->task = 0;
    if (task_count < 1 || task_count > RK_MAX_CHAINED_TASKS) {
        rk_diagnostics_add(diagnostics, RK_NOT_MODELLED,
                           "task count %d is out of range 1 to %d", task_count,
                           RK_MAX_CHAINED_TASKS);
        return false;
    }
    for (; diagnostics->task < task_count; diagnostics->task++) {
        if (!run_task(memory, &state, &link, diagnostics)) {
            return false;
        }
    }
    return true;
}
