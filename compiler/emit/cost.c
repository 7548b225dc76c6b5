/* SPDX-License-Identifier: MIT */
/* Measure and estimate the cycles of descriptors. */
#include "compiler/emit/cost.h"

#include "compiler/package/layout.h"
#include "compiler/passes/tiling.h"
#include "util/arithmetic.h"

constexpr int BEAT_BYTES = 8;
constexpr int BURST_BYTES = 64;
constexpr int MAX_MEASURED_BURSTS = 1 << 20;

void cost_measure(const NpuDescriptor *d, const CostContext *context,
                  NpuCost *cost)
{
    NpuTiming timings[NPU_OPERAND_COUNT];

    npu_get_operand_timings(d, context->descriptor_address, context->profile,
                            timings);
    npu_compute_descriptor_cost(d, timings, &context->staging_layout, cost);
}

uint64_t cost_get_cycles(const NpuDescriptor *d, const CostContext *context)
{
    NpuCost cost = {};

    cost_measure(d, context, &cost);
    return cost.counters[NPU_ACTIVE_CYCLES];
}

void cost_context_advance(CostContext *context, const NpuDescriptor *d)
{
    context->descriptor_address += NPU_DESCRIPTOR_BYTES;
    context->staging_layout =
        npu_get_next_staging_layout(&context->staging_layout, d);
}

bool cost_is_slow_to_measure(const NpuDescriptor *d)
{
    uint64_t position_count = (uint64_t)d->out_h * d->out_w;
    uint64_t group_count = divide_round_up(d->out_c, NPU_LANES);
    uint64_t term_count = npu_get_reduction_length(d);
    uint64_t bursts = term_count * group_count;

    if (d->opcode == NPU_OP_CONV2D || d->opcode == NPU_OP_FULLY_CONNECTED) {
        bursts = d->kernel_h * d->kernel_w *
                     divide_round_up(d->in_c, BURST_BYTES) *
                     (term_count > NPU_MAX_K_SLICE ? group_count : 1) +
                 d->weight_bytes / (BURST_BYTES * NPU_LANES) + group_count;
    }
    return position_count * bursts > MAX_MEASURED_BURSTS;
}

/*
 * Move *address to the start of the memory of `region`. Preserve its alignment
 * within a beat: timing depends mostly on the memory and the alignment.
 */
static void normalize_address(const Program *program, unsigned region,
                              uint32_t *address)
{
    *address = layout_get_memory(program->options.placement[region])->base +
               *address % BEAT_BYTES;
}

NpuDescriptor cost_get_normalized_descriptor(const Program *program,
                                             const Layer *layer)
{
    NpuDescriptor d = layer->d;

    normalize_address(
        program, buffer_get_region(program_get_buffer(program, layer->input0)),
        &d.input0.base);
    if (d.opcode == NPU_OP_ADD) {
        normalize_address(
            program,
            buffer_get_region(program_get_buffer(program, layer->input1)),
            &d.input1.base);
    }
    normalize_address(program, RS_NPU_REGION_ARENA, &d.output.base);
    normalize_address(program, RS_NPU_REGION_WEIGHTS, &d.weight_base);
    normalize_address(program, RS_NPU_REGION_PARAMS, &d.param_base);
    d.input0.zero = d.input1.zero = d.output.zero = d.act_min = d.act_max = 0;
    return d;
}

/* Estimate the cycles of `d`. Extrapolate a large output from its top left. */
static uint64_t extrapolate_cycles(const Program *program, NpuDescriptor d)
{
    double position_count = (double)d.out_h * d.out_w;
    CostContext context = { NPU_PROFILE_SOC, 0, NPU_STAGING_LAYOUT_AT_RESET };

    while (cost_is_slow_to_measure(&d) && MAX(d.out_h, d.out_w) > NPU_LANES) {
        uint32_t *extent = d.out_h > NPU_LANES ? &d.out_h : &d.out_w;

        *extent = round_up(*extent / 2, NPU_LANES);
    }
    d.output.row_bytes = d.out_w * d.out_c;
    normalize_address(program, RS_NPU_REGION_ARENA,
                      &context.descriptor_address);
    tiling_minimize_passes(&d, &program->options);
    return cost_get_cycles(&d, &context) *
           (position_count / (d.out_h * d.out_w));
}

uint64_t cost_estimate(Program *program, const Layer *layer)
{
    NpuDescriptor d = cost_get_normalized_descriptor(program, layer);
    g_autoptr(GBytes) key = g_bytes_new(&d, sizeof(d));
    uint64_t *cycles = g_hash_table_lookup(program->estimates, key);

    if (!cycles) {
        cycles = g_new(uint64_t, 1);
        *cycles = extrapolate_cycles(program, d);
        g_hash_table_insert(program->estimates, g_steal_pointer(&key), cycles);
    }
    return *cycles;
}

bool cost_has_corrupt_stores(const NpuDescriptor *d)
{
    NpuDescriptor prefix = *d;

    /* Store alignments repeat every BEAT_BYTES positions. */
    prefix.out_w = MIN((uint64_t)d->out_h * d->out_w, BEAT_BYTES);
    prefix.out_h = 1;
    prefix.output.row_bytes = prefix.out_w * prefix.out_c;
    return npu_detect_errata(&prefix, &NPU_STAGING_LAYOUT_AT_RESET) &
           NPU_ERRATUM_BIT(NPU_ERRATUM_UNALIGNED_STORE);
}
