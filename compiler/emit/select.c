/* SPDX-License-Identifier: MIT */
/* Select a strategy: emit each one, estimate its cycles, and roll it back. */
#include "compiler/emit/cost.h"
#include "compiler/emit/emit.h"
#include "compiler/package/layout.h"

/* Above the cost of any feasible strategy, but below the initial UINT64_MAX. */
constexpr uint64_t COST_INFEASIBLE = UINT64_MAX - 1;

/*
 * Estimate the cycles of the layers from index `first` on. Stop early once the
 * sum reaches `cycle_limit`.
 */
static uint64_t estimate_cycles(Program *program, uint32_t first,
                                uint64_t cycle_limit)
{
    const LayoutMemory *weights =
        layout_get_memory(program->options.placement[RS_NPU_REGION_WEIGHTS]);
    uint64_t cycles = 0;

    if (program_is_full(program)) {
        return COST_INFEASIBLE;
    }
    for (uint32_t i = first; i < program->layers->len && cycles < cycle_limit;
         i++) {
        const Layer *layer = program_get_layer(program, i);

        if (layer->d.weight_bytes > weights->bytes - weights->reserved_bytes) {
            return COST_INFEASIBLE;
        }
        cycles += cost_estimate(program, layer);
    }
    return cycles;
}

int emit_fastest_strategy(Program *program, EmitStrategyFn *emit_strategy,
                          const void *task, unsigned strategy_count)
{
    uint32_t layer_count = program->layers->len;
    uint32_t buffer_count = program->buffers->len;
    uint64_t min_cycles = UINT64_MAX;
    int best = EMIT_NO_STRATEGY;

    for (unsigned strategy = 0; strategy < strategy_count; strategy++) {
        if (emit_strategy(program, task, strategy)) {
            uint64_t cycles = estimate_cycles(program, layer_count, min_cycles);

            if (cycles < min_cycles) {
                min_cycles = cycles;
                best = strategy;
            }
        }
        g_array_set_size(program->layers, layer_count);
        g_array_set_size(program->buffers, buffer_count);
    }
    if (best != EMIT_NO_STRATEGY) {
        /* `best` applied in the loop, so it applies again. */
        (void)emit_strategy(program, task, best);
    }
    return best;
}
