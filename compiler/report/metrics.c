/* SPDX-License-Identifier: MIT */
/* Compute the report's metrics. */
#include "compiler/report/report.h"

#include "compiler/emit/cost.h"
#include "compiler/report/tuning-hints.h"
#include "util/arithmetic.h"
#include "util/error.h"

static ReportPhase get_report_phase(NpuPhase phase)
{
    switch (phase) {
    case NPU_PHASE_FETCH:
    case NPU_PHASE_SETUP:
    case NPU_PHASE_ENTRY:
    case NPU_PHASE_RETIRE:
        return REPORT_PHASE_CONTROL;
    case NPU_PHASE_WEIGHTS:
        return REPORT_PHASE_WEIGHTS;
    case NPU_PHASE_PARAMS:
    case NPU_PHASE_PARAM_LOAD:
        return REPORT_PHASE_PARAMS;
    case NPU_PHASE_GATHER:
        return REPORT_PHASE_GATHER;
    case NPU_PHASE_PACK:
        return REPORT_PHASE_PACK;
    case NPU_PHASE_DRAIN:
        return REPORT_PHASE_DRAIN;
    case NPU_PHASE_STORE:
        return REPORT_PHASE_STORE;
    default:
        return REPORT_PHASE_COMPUTE;
    }
}

static ReportCost summarise_cost(const NpuDescriptor *d, const NpuCost *exact)
{
    ReportCost cost = {
        .cycles = exact->counters[NPU_ACTIVE_CYCLES],
        .macs = exact->counters[NPU_USEFUL_MACS],
        .pack_cycles = exact->counters[NPU_PACK_CYCLES],
        .read_bytes = exact->counters[NPU_DMA_READ_BYTES],
        .write_bytes = exact->counters[NPU_DMA_WRITE_BYTES],
        .stall_cycles = exact->counters[NPU_DMA_STALL_CYCLES],
        .input_bytes = (uint64_t)d->in_h * d->in_w * d->in_c *
                       (d->opcode == NPU_OP_ADD ? 2 : 1),
        .weight_bytes = d->weight_bytes,
        .param_bytes = d->param_bytes,
        .lane_slots = exact->lane_slots,
        .descriptor_count = 1,
    };
    uint64_t single_read_bytes = NPU_DESCRIPTOR_BYTES + cost.input_bytes +
                                 cost.weight_bytes + cost.param_bytes;

    cost.reload_bytes =
        MAX(cost.read_bytes, single_read_bytes) - single_read_bytes;
    for (NpuPhase phase = 0; phase < NPU_PHASE_COUNT; phase++) {
        cost.phase_cycles[get_report_phase(phase)] +=
            exact->phase_cycles[phase];
    }
    return cost;
}

void report_cost_add(ReportCost *sum, const ReportCost *addend)
{
    sum->cycles += addend->cycles;
    for (int phase = 0; phase < REPORT_PHASE_COUNT; phase++) {
        sum->phase_cycles[phase] += addend->phase_cycles[phase];
    }
    sum->macs += addend->macs;
    sum->pack_cycles += addend->pack_cycles;
    sum->read_bytes += addend->read_bytes;
    sum->write_bytes += addend->write_bytes;
    sum->stall_cycles += addend->stall_cycles;
    sum->input_bytes += addend->input_bytes;
    sum->weight_bytes += addend->weight_bytes;
    sum->param_bytes += addend->param_bytes;
    sum->reload_bytes += addend->reload_bytes;
    sum->lane_slots += addend->lane_slots;
    sum->descriptor_count += addend->descriptor_count;
}

static void measure_layers(Report *report, NpuProfile profile)
{
    const Package *package = report->package;
    CostContext context = { profile, report->layout.descriptors,
                            NPU_STAGING_LAYOUT_AT_RESET };

    for (uint32_t i = 0; i < package->plan.descriptor_count; i++) {
        ReportLayer *layer = &report->layers[i];
        const NpuDescriptor *d = &layer->descriptor;
        NpuCost cost = {};

        layer->layer = &package->layers[i];
        layer->descriptor =
            layout_decode_descriptor(package, &report->layout, i);
        cost_measure(d, &context, &cost);
        cost_context_advance(&context, d);
        layer->reduction_length = npu_get_reduction_length(d);
        layer->slice_count =
            divide_round_up(layer->reduction_length, d->k_slice);
        layer->cost = summarise_cost(d, &cost);
        for (int n = 0; n < NPU_COUNTER_COUNT; n++) {
            report->counters[n] += cost.counters[n];
        }
    }
}

/*
 * Return whether `a` represents its operator better than `b`: a layer that is
 * not a workaround is preferred, then the one with more cycles.
 */
static bool is_preferred_layer(const ReportLayer *a, const ReportLayer *b)
{
    if (a->layer->workaround != b->layer->workaround) {
        return b->layer->workaround;
    }
    return a->cost.cycles > b->cost.cycles;
}

/*
 * Set *bytes to 0 if `address` is in `seen`, so that constants shared by
 * several descriptors are counted once.
 */
static void deduplicate_constant_bytes(GHashTable *seen, uint32_t address,
                                       uint64_t *bytes)
{
    if (*bytes && !g_hash_table_add(seen, GUINT_TO_POINTER(address))) {
        *bytes = 0;
    }
}

static void sum_operators(Report *report)
{
    const Package *package = report->package;
    g_autoptr(GHashTable) seen = g_hash_table_new(nullptr, nullptr);

    for (int i = 0; i < package->graph->op_count; i++) {
        report->operators[i].op = &package->graph->ops[i];
        report->operators[i].placement = &package->operators[i];
    }
    for (uint32_t i = 0; i < package->tensor_count; i++) {
        const PackageTensor *tensor = &package->tensors[i];

        if (tensor->op_index >= 0) {
            report->operators[tensor->op_index].output = tensor;
        }
    }
    for (uint32_t i = 0; i < package->plan.descriptor_count; i++) {
        ReportLayer *layer = &report->layers[i];
        ReportOperator *op = &report->operators[layer->layer->op_index];

        deduplicate_constant_bytes(seen, layer->descriptor.weight_base,
                                   &layer->cost.weight_bytes);
        deduplicate_constant_bytes(seen, layer->descriptor.param_base,
                                   &layer->cost.param_bytes);
        report_cost_add(&op->cost, &layer->cost);
        report_cost_add(&report->total, &layer->cost);
        if (!op->main_layer || is_preferred_layer(layer, op->main_layer)) {
            op->main_layer = layer;
        }
    }
}

Report *report_measure(const Package *package, const char *memory,
                       GError **error)
{
    g_autoptr(Report) report = g_new0(Report, 1);
    NpuProfile profile = NPU_PROFILE_SOC;

    if (memory && !npu_profile_parse(memory, &profile)) {
        fail_invalid_input(
            error,
            "unknown memory timing '%s': expected soc, ideal, sram or sdram",
            memory);
        return nullptr;
    }
    if (!layout_assign_addresses(package, &report->layout, error)) {
        return nullptr;
    }
    report->package = package;
    report->memory_profile = g_strdup(npu_get_profile_name(profile));
    report->layers = g_new0(ReportLayer, package->plan.descriptor_count);
    report->operators = g_new0(ReportOperator, package->graph->op_count);
    measure_layers(report, profile);
    sum_operators(report);
    return g_steal_pointer(&report);
}

Report *report_new(const Package *package, const char *memory, GError **error)
{
    Report *report = report_measure(package, memory, error);

    if (report) {
        report->tuning_hints = generate_tuning_hints(report);
    }
    return report;
}

void report_free(Report *report)
{
    g_free(report->memory_profile);
    g_free(report->layers);
    g_free(report->operators);
    g_strfreev(report->tuning_hints);
    g_free(report);
}

const char *report_get_phase_name(ReportPhase phase)
{
    static const char *const names[REPORT_PHASE_COUNT] = {
        "control", "weights", "params", "gather",
        "pack",    "compute", "drain",  "store",
    };

    return names[phase];
}

const char *report_get_unit_name(PackageUnit unit)
{
    return package_unit_names[unit];
}

static double get_ratio(uint64_t numerator, uint64_t denominator)
{
    return denominator ? (double)numerator / denominator : 0;
}

double report_get_cycle_fraction(const Report *report, const ReportCost *cost)
{
    return get_ratio(cost->cycles, report->total.cycles);
}

double report_get_lane_utilization(const ReportCost *cost)
{
    return get_ratio(cost->macs, cost->lane_slots);
}

double report_get_mac_utilization(const ReportCost *cost)
{
    return get_ratio(cost->macs, cost->cycles) / (NPU_LANES * NPU_LANES);
}

double report_get_latency_ms(uint64_t cycles)
{
    return 1000 * get_ratio(cycles, REPORT_CLOCK_HZ);
}

void report_get_regions(const Report *report,
                        ReportRegion regions[REPORT_REGION_COUNT])
{
    const Package *package = report->package;
    const rs_npu_plan_t *plan = &package->plan;

    for (unsigned i = 0; i < RS_NPU_REGION_COUNT; i++) {
        regions[i] =
            (ReportRegion){ layout_get_region_name(i),
                            layout_get_memory(package->placement[i])->name,
                            report->layout.base[i],
                            package_get_region_bytes(plan, i) };
    }
    regions[RS_NPU_REGION_COUNT] = (ReportRegion){
        "descriptors",
        regions[RS_NPU_REGION_ARENA].memory,
        report->layout.descriptors,
        plan->descriptor_count * NPU_DESCRIPTOR_BYTES,
    };
}
