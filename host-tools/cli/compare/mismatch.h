/* SPDX-License-Identifier: MIT */
/* Compare the tensors of two back ends exactly, and report mismatches. */
#ifndef HOST_TOOLS_CLI_COMPARE_MISMATCH_H
#define HOST_TOOLS_CLI_COMPARE_MISMATCH_H

#include "host-tools/cli/backends.h"
#include "host-tools/cli/compare/layer-outputs.h"

/* The index of each back end in a comparison. */
typedef enum ComparedBackend {
    COMPARED_ACTUAL,   /* --backend */
    COMPARED_EXPECTED, /* --against */
    COMPARED_COUNT,
} ComparedBackend;

/* The counts for one tensor, over all samples. */
typedef struct MismatchStats {
    int op_index; /* producer; -1 for an output of the full run */
    int tensor_index;
    uint64_t compared_count, different_count; /* elements */
} MismatchStats;

typedef struct Mismatch {
    const MismatchStats *stats; /* nullptr if there is no mismatch */
    uint64_t sample;
    size_t element;
    double values[COMPARED_COUNT];
    uint64_t different_count; /* elements, in this tensor and sample */
} Mismatch;

typedef struct MismatchReport {
    const Graph *graph;
    /* The operators' outputs in order, then the model's outputs. */
    MismatchStats *tensor_stats;
    size_t tensor_count;
    uint64_t sample_count, different_sample_count;
    Mismatch first;
} MismatchReport;

void mismatch_report_init(MismatchReport *report, const Graph *graph);
void mismatch_report_clear(MismatchReport *report);
void mismatch_report_add_sample(MismatchReport *report,
                                const LayerOutputs *actual,
                                const LayerOutputs *expected);

void mismatch_report_print_table(const MismatchReport *report, FILE *stream);
void mismatch_report_print_result(const MismatchReport *report,
                                  const BackendInfo info[COMPARED_COUNT],
                                  FILE *stream);
void mismatch_report_put_json(const MismatchReport *report, JsonBuilder *json);
/*
 * Return the location of the first mismatch, such as "operator 3 (CONV_2D)".
 * The caller frees it.
 */
char *mismatch_report_format_location(const MismatchReport *report);

#endif
