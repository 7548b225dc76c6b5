/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/compare/mismatch.h"

#include <inttypes.h>

#include "host-tools/io/tensor-values.h"
#include "util/terminal.h"
#include "util/text.h"

constexpr int FULL_RUN = -1;
constexpr int NHWC_RANK = 4;

void mismatch_report_init(MismatchReport *report, const Graph *graph)
{
    GArray *tensor_stats = g_array_new(false, false, sizeof(MismatchStats));

    for (int op = 0; op < graph->op_count; op++) {
        for (int i = 0; i < graph->ops[op].output_count; i++) {
            MismatchStats stats = { op, graph->ops[op].outputs[i], 0, 0 };

            g_array_append_val(tensor_stats, stats);
        }
    }
    for (int i = 0; i < graph->output_count; i++) {
        MismatchStats stats = { FULL_RUN, graph->outputs[i], 0, 0 };

        g_array_append_val(tensor_stats, stats);
    }
    *report =
        (MismatchReport){ .graph = graph, .tensor_count = tensor_stats->len };
    report->tensor_stats = (MismatchStats *)g_array_free(tensor_stats, false);
}

void mismatch_report_clear(MismatchReport *report)
{
    g_free(report->tensor_stats);
}

static const GraphTensor *get_tensor(const MismatchReport *report,
                                     const MismatchStats *stats)
{
    return &report->graph->tensors[stats->tensor_index];
}

static const char *get_producer_name(const MismatchReport *report,
                                     const MismatchStats *stats)
{
    return stats->op_index == FULL_RUN
               ? "output of a whole run"
               : report->graph->ops[stats->op_index].name;
}

/*
 * Return whether the tensors are bitwise equal: a NaN equals itself, and -0
 * differs from 0.
 */
static bool compare_tensor(MismatchReport *report, MismatchStats *stats,
                           uint64_t sample, const uint8_t *actual,
                           const uint8_t *expected)
{
    const GraphTensor *tensor = get_tensor(report, stats);
    size_t element_bytes = graph_get_type_bytes(tensor->type);
    Mismatch mismatch = { .stats = stats, .sample = sample };

    stats->compared_count += tensor->elements;
    if (memcmp(actual, expected, tensor->bytes) == 0) {
        return true;
    }
    for (size_t i = 0; i < tensor->elements; i++) {
        if (memcmp(actual + i * element_bytes, expected + i * element_bytes,
                   element_bytes) != 0 &&
            !mismatch.different_count++) {
            mismatch.element = i;
            mismatch.values[COMPARED_ACTUAL] = tensor_load(tensor, actual, i);
            mismatch.values[COMPARED_EXPECTED] =
                tensor_load(tensor, expected, i);
        }
    }
    stats->different_count += mismatch.different_count;
    if (!report->first.stats) {
        report->first = mismatch;
    }
    return false;
}

static const uint8_t *get_tensor_data(const LayerOutputs *layers,
                                      const MismatchStats *stats,
                                      size_t result_offset)
{
    GBytes *tensor = layers->tensors[stats->tensor_index];

    if (stats->op_index == FULL_RUN) {
        return (const uint8_t *)g_bytes_get_data(layers->result, nullptr) +
               result_offset;
    }
    return tensor ? g_bytes_get_data(tensor, nullptr) : nullptr;
}

void mismatch_report_add_sample(MismatchReport *report,
                                const LayerOutputs *actual,
                                const LayerOutputs *expected)
{
    size_t result_offset = 0;
    bool equal = true;

    for (size_t i = 0; i < report->tensor_count; i++) {
        MismatchStats *stats = &report->tensor_stats[i];
        const uint8_t *actual_data =
            get_tensor_data(actual, stats, result_offset);
        const uint8_t *expected_data =
            get_tensor_data(expected, stats, result_offset);

        if (actual_data && expected_data) {
            equal &= compare_tensor(report, stats, actual->index, actual_data,
                                    expected_data);
        }
        if (stats->op_index == FULL_RUN) {
            result_offset += get_tensor(report, stats)->bytes;
        }
    }
    report->sample_count++;
    report->different_sample_count += !equal;
}

void mismatch_report_print_table(const MismatchReport *report, FILE *stream)
{
    TextTable *table = text_table_new("Op|<Operator|<Shape|Values|<Result");
    g_autoptr(GString) text = g_string_new("");

    for (size_t i = 0; i < report->tensor_count; i++) {
        const MismatchStats *stats = &report->tensor_stats[i];
        g_autofree char *shape = graph_format_shape(get_tensor(report, stats));

        text_table_add_cell(table, stats->op_index == FULL_RUN ? "-" : "%d",
                            stats->op_index);
        text_table_add_cell(table, "%s", get_producer_name(report, stats));
        text_table_add_cell(table, "%s", shape);
        text_table_add_count(table, stats->compared_count);
        if (stats->different_count) {
            text_table_add_cell(table, "%s DIFFER",
                                text_format_count(stats->different_count).text);
        } else {
            text_table_add_cell(table, stats->compared_count ? "equal"
                                                             : "folded away");
        }
    }
    text_table_finish(table, text);
    fputs(text->str, stream);
}

static void compute_coordinate(const GraphTensor *tensor, size_t element,
                               size_t coordinate[GRAPH_MAX_RANK])
{
    for (int axis = tensor->rank - 1; axis >= 0; axis--) {
        coordinate[axis] = element % tensor->shape[axis];
        element /= tensor->shape[axis];
    }
}

static char *format_coordinate(const GraphTensor *tensor, size_t element)
{
    GString *text = g_string_new("[");
    size_t coordinate[GRAPH_MAX_RANK];

    compute_coordinate(tensor, element, coordinate);
    for (int axis = 0; axis < tensor->rank; axis++) {
        g_string_append_printf(text, "%s%zu", axis ? ", " : "",
                               coordinate[axis]);
    }
    g_string_append(text, tensor->rank == NHWC_RANK ? "] (NHWC)" : "]");
    return g_string_free(text, false);
}

char *mismatch_report_format_location(const MismatchReport *report)
{
    const MismatchStats *stats = report->first.stats;

    return stats->op_index == FULL_RUN
               ? g_strdup("the output of a whole run")
               : g_strdup_printf("operator %d (%s)", stats->op_index,
                                 get_producer_name(report, stats));
}

static void print_mismatch(const MismatchReport *report,
                           const BackendInfo info[COMPARED_COUNT], FILE *stream)
{
    const Mismatch *first = &report->first;
    const GraphTensor *tensor = get_tensor(report, first->stats);
    g_autofree char *location = mismatch_report_format_location(report);
    g_autofree char *coordinate = format_coordinate(tensor, first->element);

    text_print_field(stream, "Result",
                     "MISMATCH in %" PRIu64 " of %" PRIu64 " sample%s",
                     report->different_sample_count, report->sample_count,
                     get_plural_suffix(report->sample_count));
    text_print_field(stream, "First", "sample %" PRIu64 ", %s, at %s",
                     first->sample, location, coordinate);
    text_print_field(stream, "", "%s has %.9g, %s has %.9g",
                     info[COMPARED_ACTUAL].name, first->values[COMPARED_ACTUAL],
                     info[COMPARED_EXPECTED].name,
                     first->values[COMPARED_EXPECTED]);
    text_print_field(stream, "",
                     "%" PRIu64 " of %zu values differ in tensor %d, '%s'",
                     first->different_count, tensor->elements,
                     first->stats->tensor_index, tensor->name);
}

void mismatch_report_print_result(const MismatchReport *report,
                                  const BackendInfo info[COMPARED_COUNT],
                                  FILE *stream)
{
    unsigned layer_count = 0, compared_count = 0;

    if (report->first.stats) {
        print_mismatch(report, info, stream);
        return;
    }
    for (size_t i = 0; i < report->tensor_count; i++) {
        const MismatchStats *stats = &report->tensor_stats[i];

        layer_count += stats->op_index != FULL_RUN;
        compared_count += stats->op_index != FULL_RUN && stats->compared_count;
    }
    text_print_field(
        stream, "Result", "identical in %u layer%s and the output%s%s",
        compared_count, get_plural_suffix(compared_count),
        get_plural_suffix(report->graph->output_count),
        compared_count < layer_count ? "; the rest were folded away" : "");
}

static void put_tensor_identity(const MismatchReport *report,
                                const MismatchStats *stats, JsonBuilder *json)
{
    if (stats->op_index != FULL_RUN) {
        json_put_int(json, "operator", stats->op_index);
        json_put_string(json, "name", get_producer_name(report, stats));
    }
    json_put_int(json, "tensor", stats->tensor_index);
    json_put_string(json, "tensor_name", get_tensor(report, stats)->name);
}

static void put_tensor_stats(const MismatchReport *report, bool is_full_run,
                             JsonBuilder *json)
{
    json_open_array(json, is_full_run ? "outputs" : "layers");
    for (size_t i = 0; i < report->tensor_count; i++) {
        const MismatchStats *stats = &report->tensor_stats[i];

        if ((stats->op_index == FULL_RUN) == is_full_run) {
            json_open_object(json, nullptr);
            put_tensor_identity(report, stats, json);
            json_put_int(json, "compared", stats->compared_count);
            json_put_int(json, "different", stats->different_count);
            json_builder_end_object(json);
        }
    }
    json_builder_end_array(json);
}

static void put_value(const GraphTensor *tensor, const char *name, double value,
                      JsonBuilder *json)
{
    if (get_number_type(tensor->type).kind == NUMBER_FLOAT) {
        json_put_double(json, name, value);
    } else {
        json_put_int(json, name, (int64_t)value);
    }
}

static void put_mismatch(const MismatchReport *report, JsonBuilder *json)
{
    const Mismatch *first = &report->first;
    const GraphTensor *tensor = get_tensor(report, first->stats);
    size_t coordinate[GRAPH_MAX_RANK];

    compute_coordinate(tensor, first->element, coordinate);
    json_open_object(json, "mismatch");
    json_put_int(json, "sample", first->sample);
    put_tensor_identity(report, first->stats, json);
    json_open_array(json, "coordinate");
    for (int axis = 0; axis < tensor->rank; axis++) {
        json_put_int(json, nullptr, coordinate[axis]);
    }
    json_builder_end_array(json);
    put_value(tensor, "value", first->values[COMPARED_ACTUAL], json);
    put_value(tensor, "expected", first->values[COMPARED_EXPECTED], json);
    json_put_int(json, "different", first->different_count);
    json_builder_end_object(json);
}

void mismatch_report_put_json(const MismatchReport *report, JsonBuilder *json)
{
    json_put_bool(json, "match", !report->first.stats);
    json_put_int(json, "different_samples", report->different_sample_count);
    if (report->first.stats) {
        put_mismatch(report, json);
    } else {
        json_put_string(json, "mismatch", nullptr);
    }
    put_tensor_stats(report, false, json);
    put_tensor_stats(report, true, json);
}
