/* SPDX-License-Identifier: MIT */
/*
 * A package's cycles, DMA traffic and memory use, predicted with the NPU
 * model's schedule at the addresses of layout.h. CPU time is not modelled.
 */
#ifndef COMPILER_REPORT_REPORT_H
#define COMPILER_REPORT_REPORT_H

#include "compiler/package/layout.h"
#include "hw/npu/abi/regs.h"
#include "util/json/json.h"

/* The plan's regions, plus one for the descriptors. */
constexpr int REPORT_REGION_COUNT = RS_NPU_REGION_COUNT + 1;
constexpr int REPORT_CLOCK_HZ = 72000000;

typedef enum ReportPhase {
    REPORT_PHASE_CONTROL, /* descriptor fetch, set-up, entries, retirement */
    REPORT_PHASE_WEIGHTS,
    REPORT_PHASE_PARAMS,
    REPORT_PHASE_GATHER,
    REPORT_PHASE_PACK,
    REPORT_PHASE_COMPUTE,
    REPORT_PHASE_DRAIN,
    REPORT_PHASE_STORE,
    REPORT_PHASE_COUNT,
} ReportPhase;

/* The cost of a set of descriptors. Every field is additive. */
typedef struct ReportCost {
    uint64_t cycles;
    uint64_t phase_cycles[REPORT_PHASE_COUNT]; /* their sum is `cycles` */
    uint64_t macs;
    uint64_t pack_cycles;
    uint64_t read_bytes, write_bytes;
    uint64_t stall_cycles;
    uint64_t input_bytes;  /* of the inputs, counted once */
    uint64_t weight_bytes; /* packed; counted for the first user only */
    uint64_t param_bytes;
    uint64_t reload_bytes; /* in excess of one read of each operand */
    uint64_t lane_slots;   /* MAC capacity of the multiply steps */
    uint32_t descriptor_count;
} ReportCost;

/* One descriptor. */
typedef struct ReportLayer {
    const PackageLayer *layer;
    NpuDescriptor descriptor; /* relocated */
    uint32_t reduction_length, slice_count;
    ReportCost cost;
} ReportLayer;

/* One operator of the graph. */
typedef struct ReportOperator {
    const GraphOp *op;
    const PackageOperator *placement;
    const PackageTensor *output;   /* nullptr if not in the arena */
    const ReportLayer *main_layer; /* the costliest; nullptr if none */
    ReportCost cost;               /* including workarounds */
} ReportOperator;

typedef struct Report {
    const Package *package;
    char *memory_profile; /* the name of the memory timing */
    Layout layout;
    ReportLayer *layers;       /* one for each descriptor */
    ReportOperator *operators; /* one for each operator of the graph */
    ReportCost total;
    uint64_t counters[NPU_COUNTER_COUNT]; /* of one inference, in PERF order */
    char **tuning_hints;                  /* nullptr-terminated */
} Report;

/*
 * `memory` is soc (also if nullptr), ideal, sram or sdram. `package` must
 * outlive the report.
 */
[[nodiscard]]
Report *report_new(const Package *package, const char *memory, GError **error);
/* Like report_new(), without the tuning hints, which cost extra simulation. */
[[nodiscard]]
Report *report_measure(const Package *package, const char *memory,
                       GError **error);
void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)

const char *report_get_phase_name(ReportPhase phase);
const char *report_get_unit_name(PackageUnit unit); /* "npu", "cpu" or "none" */

typedef struct ReportRegion {
    const char *name, *memory;
    uint32_t address, bytes;
} ReportRegion;

void report_get_regions(const Report *report,
                        ReportRegion regions[REPORT_REGION_COUNT]);
void report_cost_add(ReportCost *sum, const ReportCost *addend);
double report_get_latency_ms(uint64_t cycles);

/* Return the cycles of `cost` as a fraction of the total of `report`. */
double report_get_cycle_fraction(const Report *report, const ReportCost *cost);
/* Return the useful MACs as a fraction of `cost->lane_slots`. */
double report_get_lane_utilization(const ReportCost *cost);
/* Return the useful MACs as a fraction of the peak of 64 per cycle. */
double report_get_mac_utilization(const ReportCost *cost);

/* Add the object "counters" from `values`, which is in PERF bank order. */
void json_put_counters(JsonBuilder *json, const uint64_t *values);

/* Return `report` as newline-terminated text. */
char *report_format_table(const Report *report);
char *report_format_json(const Report *report);
char *report_format_csv(const Report *report);

#endif
