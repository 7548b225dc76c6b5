/* SPDX-License-Identifier: MIT */
#include "compiler/report/tuning-hints.h"

#include <inttypes.h>

#include "util/text.h"

/* Fractions of the total cycles at or above which a hint is given. */
constexpr double HIGH_THRESHOLD = 0.25;
constexpr double LOW_THRESHOLD = 0.05;

/* Weights above this size are reloaded in every pass. */
constexpr int RESIDENT_WEIGHT_BYTES = 16384;

typedef struct HintBuilder {
    const Report *report;
    GStrvBuilder *hints;
} HintBuilder;

G_GNUC_PRINTF(2, 3)
static void add_hint(HintBuilder *builder, const char *format, ...)
{
    g_autofree char *text = nullptr;
    va_list arguments;

    va_start(arguments, format);
    text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_strv_builder_add(builder->hints, text);
}

static double get_cycle_fraction(const HintBuilder *builder, uint64_t cycles)
{
    return (double)cycles / builder->report->total.cycles;
}

typedef bool LayerPredicate(const ReportLayer *layer);

static ReportCost sum_layer_costs(const Report *report,
                                  LayerPredicate *predicate)
{
    ReportCost sum = {};

    for (uint32_t i = 0; i < report->total.descriptor_count; i++) {
        if (predicate(&report->layers[i])) {
            report_cost_add(&sum, &report->layers[i].cost);
        }
    }
    return sum;
}

static bool is_depthwise(const ReportLayer *layer)
{
    return layer->descriptor.opcode == NPU_OP_DEPTHWISE3X3;
}

static bool is_workaround(const ReportLayer *layer)
{
    return layer->layer->workaround;
}

static bool has_streamed_weights(const ReportLayer *layer)
{
    const NpuDescriptor *d = &layer->descriptor;

    return d->weight_bytes > RESIDENT_WEIGHT_BYTES &&
           d->out_h * d->out_w > d->tile_h * d->tile_w;
}

static bool needs_repeated_gather(const ReportLayer *layer)
{
    return npu_opcode_has_weights(layer->descriptor.opcode) &&
           layer->reduction_length > NPU_MAX_K_SLICE &&
           layer->descriptor.out_c > NPU_LANES;
}

static bool has_unaligned_input_channels(const ReportLayer *layer)
{
    return layer->descriptor.opcode == NPU_OP_CONV2D &&
           layer->descriptor.in_c % NPU_LANES;
}

static uint64_t get_gather_pack_cycles(const ReportCost *cost)
{
    return cost->phase_cycles[REPORT_PHASE_GATHER] +
           cost->phase_cycles[REPORT_PHASE_PACK];
}

static void add_costliest_operator_hint(HintBuilder *builder)
{
    const Report *report = builder->report;
    const ReportOperator *costliest = report->operators;
    ReportPhase phase = 0;

    for (int i = 0; i < report->package->graph->op_count; i++) {
        if (report->operators[i].cost.cycles > costliest->cost.cycles) {
            costliest = &report->operators[i];
        }
    }
    for (int i = 0; i < REPORT_PHASE_COUNT; i++) {
        if (costliest->cost.phase_cycles[i] >
            costliest->cost.phase_cycles[phase]) {
            phase = i;
        }
    }
    add_hint(
        builder,
        "Operator %td (%s) is the costliest, with %.0f%% of the cycles; its "
        "longest phase is %s (%.0f%% of it).",
        costliest - report->operators, costliest->op->name,
        100 * report_get_cycle_fraction(report, &costliest->cost),
        report_get_phase_name(phase),
        100.0 * costliest->cost.phase_cycles[phase] / costliest->cost.cycles);
}

static void add_depthwise_hint(HintBuilder *builder)
{
    ReportCost cost = sum_layer_costs(builder->report, is_depthwise);

    if (get_cycle_fraction(builder, cost.cycles) >= HIGH_THRESHOLD) {
        add_hint(builder,
                 "Depthwise layers take %.0f%% of the cycles for %.0f%% of the "
                 "MACs, and %.0f%% of their time is gathering and packing. On "
                 "this NPU, fewer or narrower depthwise layers save more than "
                 "fewer MACs do.",
                 100 * get_cycle_fraction(builder, cost.cycles),
                 100.0 * cost.macs / builder->report->total.macs,
                 100.0 * get_gather_pack_cycles(&cost) / cost.cycles);
    }
}

static void add_shape_hints(HintBuilder *builder)
{
    ReportCost streaming =
        sum_layer_costs(builder->report, has_streamed_weights);
    ReportCost repeated_gather =
        sum_layer_costs(builder->report, needs_repeated_gather);
    ReportCost unaligned =
        sum_layer_costs(builder->report, has_unaligned_input_channels);
    double weight_fraction = get_cycle_fraction(
        builder, streaming.phase_cycles[REPORT_PHASE_WEIGHTS]);
    double repeated_gather_fraction =
        get_cycle_fraction(builder, get_gather_pack_cycles(&repeated_gather));
    double unaligned_fraction = get_cycle_fraction(
        builder, unaligned.phase_cycles[REPORT_PHASE_GATHER]);

    if (weight_fraction >= LOW_THRESHOLD) {
        add_hint(builder,
                 "Layers with over 16 KiB of weights read them again in every "
                 "pass, which takes %.0f%% of the cycles. Fewer channels there "
                 "would keep the weights on chip.",
                 100 * weight_fraction);
    }
    if (repeated_gather_fraction >= LOW_THRESHOLD) {
        add_hint(
            builder,
            "Layers with K above 1024 gather and pack their input again for "
            "every 8 output channels, which takes %.0f%% of the cycles. "
            "Keep kernel height x width x input channels within 1024.",
            100 * repeated_gather_fraction);
    }
    if (unaligned_fraction >= HIGH_THRESHOLD) {
        add_hint(
            builder,
            "Convolutions whose input channels are no multiple of 8 read "
            "memory in small pieces, which takes %.0f%% of the cycles. Use "
            "multiples of 8, and a small kernel or a stride of 2 on the "
            "model's input.",
            100 * unaligned_fraction);
    }
}

static void add_workaround_hint(HintBuilder *builder)
{
    ReportCost cost = sum_layer_costs(builder->report, is_workaround);

    if (get_cycle_fraction(builder, cost.cycles) >= LOW_THRESHOLD) {
        add_hint(
            builder,
            "Descriptors that avoid errata of the reference RTL take %.0f%% "
            "of the cycles; the rewrites say where. Channel counts that are "
            "multiples of 8 need few, and --no-workarounds leaves them all "
            "out, for an RTL that has been fixed.",
            100 * get_cycle_fraction(builder, cost.cycles));
    }
}

static void add_expansion_hint(HintBuilder *builder, int index)
{
    const Graph *graph = builder->report->package->graph;
    const ReportOperator *op = &builder->report->operators[index];
    const GraphTensor *weights = graph_get_op_input(graph, op->op, 1);
    const GraphTensor *out = graph_get_op_output(graph, op->op, 0);

    if (!op->placement->expanded || !weights || !out || !out->rank ||
        !out->elements) {
        return;
    }
    add_hint(builder,
             "The price of --expand for operator %d (%s): %s MACs instead of "
             "%s, %s bytes of weights instead of %s, and %s cycles (%.0f%%).",
             index, op->op->name, text_format_count(op->cost.macs).text,
             text_format_count(out->elements / out->shape[out->rank - 1] *
                               weights->elements)
                 .text,
             text_format_count(op->cost.weight_bytes).text,
             text_format_count(weights->bytes).text,
             text_format_count(op->cost.cycles).text,
             100 * report_get_cycle_fraction(builder->report, &op->cost));
}

/*
 * Move each region of `trial` that fits into SRAM, most accessed first. Return
 * the equivalent command-line options.
 */
static char *move_regions_to_sram(Package *trial)
{
    GString *flags = g_string_new(nullptr);

    for (unsigned region = 0; region < RS_NPU_REGION_COUNT; region++) {
        PackageMemory original = trial->placement[region];
        Layout layout;

        trial->placement[region] = PACKAGE_MEMORY_SRAM;
        if (!package_get_region_bytes(&trial->plan, region) ||
            !layout_assign_addresses(trial, &layout, nullptr)) {
            trial->placement[region] = original;
        } else if (original != PACKAGE_MEMORY_SRAM) {
            g_string_append_printf(flags, " --%s sram",
                                   layout_get_region_name(region));
        }
    }
    return g_string_free(flags, false);
}

static void add_placement_hint(HintBuilder *builder)
{
    Package trial = *builder->report->package;
    g_autofree char *flags = move_regions_to_sram(&trial);
    g_autoptr(Report) trial_report =
        *flags ? report_measure(&trial, nullptr, nullptr) : nullptr;
    double ratio = trial_report
                       ? get_cycle_fraction(builder, trial_report->total.cycles)
                       : 1;

    if (ratio <= 1 - LOW_THRESHOLD) {
        add_hint(builder,
                 "With%s it would take about %s cycles, %.0f%% fewer, if the "
                 "firmware can spare the SRAM.",
                 flags, text_format_count(trial_report->total.cycles).text,
                 100 * (1 - ratio));
    } else if (trial.placement[RS_NPU_REGION_ARENA] != PACKAGE_MEMORY_SRAM) {
        add_hint(builder,
                 "The arena (%s bytes) and its descriptors do not fit in the "
                 "%u KiB of SRAM; a smaller input or narrower early layers "
                 "might.",
                 text_format_count(trial.plan.arena_bytes).text,
                 layout_get_memory(PACKAGE_MEMORY_SRAM)->bytes >> 10);
    }
}

static void add_memory_hints(HintBuilder *builder)
{
    const Report *report = builder->report;
    bool is_soc_profile = g_str_equal(report->memory_profile, "soc");
    const char *name =
        is_soc_profile ? layout_get_memory(report->package->placement[0])->name
                       : report->memory_profile;
    g_autofree char *upper_name = g_ascii_strup(name, -1);
    g_autoptr(Report) ideal = nullptr;

    if (get_cycle_fraction(builder, report->total.stall_cycles) <
        HIGH_THRESHOLD) {
        return;
    }
    ideal = report_measure(report->package, "ideal", nullptr);
    add_hint(
        builder,
        "Waiting for memory takes %.0f%% of the cycles: with its arena in "
        "%s the model takes %.1f times the %s cycles of memory without wait "
        "states.",
        100 * get_cycle_fraction(builder, report->total.stall_cycles),
        upper_name, 1 / get_cycle_fraction(builder, ideal->total.cycles),
        text_format_count(ideal->total.cycles).text);
    if (is_soc_profile) {
        add_placement_hint(builder);
    }
}

char **generate_tuning_hints(const Report *report)
{
    g_autoptr(GStrvBuilder) hints = g_strv_builder_new();
    HintBuilder builder = { report, hints };

    if (!report->total.cycles) {
        add_hint(&builder, "The model has no work for the NPU.");
        return g_strv_builder_end(hints);
    }
    add_costliest_operator_hint(&builder);
    for (int i = 0; i < report->package->graph->op_count; i++) {
        add_expansion_hint(&builder, i);
    }
    add_depthwise_hint(&builder);
    add_shape_hints(&builder);
    add_workaround_hint(&builder);
    add_memory_hints(&builder);
    return g_strv_builder_end(hints);
}
