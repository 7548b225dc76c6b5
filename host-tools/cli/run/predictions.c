/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/run/predictions.h"

#include <inttypes.h>
#include <math.h>

#include "host-tools/io/class-names.h"
#include "util/error.h"
#include "util/json/json.h"
#include "util/reader.h"
#include "util/terminal.h"

constexpr int MAX_PRINTED_VALUES = 5;

static bool is_vector(const GraphTensor *tensor)
{
    return tensor_has_io_type(tensor) && tensor->elements > 1 &&
           (size_t)tensor->shape[tensor->rank - 1] == tensor->elements;
}

static bool is_softmax_output(const Graph *graph, const GraphTensor *tensor)
{
    for (int i = graph->op_count - 1; i >= 0; i--) {
        const GraphOp *op = &graph->ops[i];

        if (graph_get_op_output(graph, op, 0) != tensor) {
            continue;
        }
        if (op->opcode != GRAPH_OP_QUANTIZE &&
            op->opcode != GRAPH_OP_DEQUANTIZE &&
            op->opcode != GRAPH_OP_RESHAPE && op->opcode != GRAPH_OP_SQUEEZE) {
            return op->opcode == GRAPH_OP_SOFTMAX;
        }
        tensor = graph_get_op_input(graph, op, 0);
    }
    return false;
}

/* Select the first Softmax vector output, or else the first vector output. */
static void find_scores(Predictions *predictions, const Graph *graph)
{
    size_t offset = 0;

    for (int i = 0; i < graph->output_count && !predictions->is_classifier;
         i++) {
        const GraphTensor *output = &graph->tensors[graph->outputs[i]];

        predictions->is_classifier =
            is_vector(output) && is_softmax_output(graph, output);
        if (predictions->is_classifier ||
            (is_vector(output) && !predictions->scores)) {
            predictions->scores = output;
            predictions->scores_offset = offset;
        }
        offset += output->bytes;
    }
}

Predictions *predictions_new(const Samples *samples, const char *classes_path,
                             const char *labels_path, GError **error)
{
    g_autoptr(Predictions) predictions = g_new0(Predictions, 1);

    predictions->samples = samples;
    find_scores(predictions, samples->graph);
    predictions->is_classifier |= classes_path || labels_path;
    if (predictions->is_classifier && !predictions->scores) {
        fail_invalid_input(error, "--labels and --classes need a model with an "
                                  "output that scores two or more classes");
        return nullptr;
    }
    if (classes_path) {
        predictions->class_names = class_names_read(
            classes_path, predictions->scores->elements, error);
        if (!predictions->class_names) {
            return nullptr;
        }
    }
    if (labels_path) {
        predictions->labels =
            labels_read(labels_path, samples, predictions->scores->elements,
                        predictions->class_names, error);
        if (!predictions->labels) {
            return nullptr;
        }
    }
    return g_steal_pointer(&predictions);
}

void predictions_free(Predictions *predictions)
{
    if (predictions) {
        labels_free(predictions->labels);
        g_strfreev(predictions->class_names);
        g_free(predictions);
    }
}

/* Return the class with the highest score; the lowest index on a tie. */
static int find_top_class(const Predictions *predictions, const uint8_t *result)
{
    const uint8_t *scores = result + predictions->scores_offset;
    double best_score = -INFINITY;
    int best = 0;

    for (size_t i = 0; i < predictions->scores->elements; i++) {
        double score = tensor_load(predictions->scores, scores, i);

        if (score > best_score) {
            best_score = score;
            best = i;
        }
    }
    return best;
}

static double get_score(const Predictions *predictions, const uint8_t *result,
                        int class)
{
    return tensor_load_real(predictions->scores,
                            result + predictions->scores_offset, class);
}

static int get_label(const Predictions *predictions, uint64_t index)
{
    return predictions->labels ? labels_get(predictions->labels, index) : -1;
}

void predictions_add_result(Predictions *predictions, uint64_t index,
                            const uint8_t *result)
{
    predictions->count++;
    predictions->correct_count +=
        predictions->labels &&
        get_label(predictions, index) == find_top_class(predictions, result);
}

bool predictions_finish(const Predictions *predictions, GError **error)
{
    return !predictions->labels || predictions->samples->total >= 0 ||
           labels_check_count(predictions->labels, predictions->count, error);
}

static void print_class(const Predictions *predictions, int class, FILE *stream)
{
    fprintf(stream, "%d", class);
    if (predictions->class_names) {
        fprintf(stream, " (%s)", predictions->class_names[class]);
    }
}

static void print_classification(const Predictions *predictions, uint64_t index,
                                 const uint8_t *result, FILE *stream)
{
    int class = find_top_class(predictions, result),
        label = get_label(predictions, index);

    fputs(" class ", stream);
    print_class(predictions, class, stream);
    fprintf(stream, ", score %.3f", get_score(predictions, result, class));
    if (label == class) {
        fputs(", right", stream);
    } else if (label >= 0) {
        fputs(", wrong: labelled ", stream);
        print_class(predictions, label, stream);
    }
}

static void print_values(const GraphTensor *tensor, const uint8_t *data,
                         FILE *stream)
{
    size_t max_printed = tensor_has_io_type(tensor) ? MAX_PRINTED_VALUES : 0;

    fputs(" [", stream);
    for (size_t i = 0; i < MIN(tensor->elements, max_printed); i++) {
        fprintf(stream, "%s%.4g", i ? " " : "",
                tensor_load_real(tensor, data, i));
    }
    if (tensor->elements > max_printed) {
        fprintf(stream, " ... %zu values", tensor->elements);
    }
    fputc(']', stream);
}

void predictions_print(const Predictions *predictions, uint64_t index,
                       const uint8_t *result, FILE *stream)
{
    const Graph *graph = predictions->samples->graph;
    const char *path = samples_get_path(predictions->samples, index);
    g_autofree char *name =
        path && predictions->samples->total != 1
            ? text_make_printable(reader_get_display_name(path))
            : nullptr;
    const uint8_t *data = result;

    fprintf(stream, "sample %" PRIu64, index);
    fprintf(stream, name ? " (%s):" : ":", name);
    for (int i = 0; i < graph->output_count; i++) {
        const GraphTensor *output = &graph->tensors[graph->outputs[i]];

        fputs(i ? ";" : "", stream);
        if (output == predictions->scores && predictions->is_classifier) {
            print_classification(predictions, index, result, stream);
        } else {
            print_values(output, data, stream);
        }
        if (output == predictions->scores && !predictions->is_classifier) {
            fprintf(stream, ", largest at %d",
                    find_top_class(predictions, result));
        }
        data += output->bytes;
    }
    fputc('\n', stream);
}

/*
 * Print JSON directly: JSON-GLib allocates a node per value, which is too slow
 * for tensors.
 */
static void print_json_string(const char *key, const char *text, FILE *stream)
{
    g_autofree char *quoted = json_quote_string(text);

    fprintf(stream, ", \"%s\": %s", key, quoted);
}

static void print_json_number(double value, FILE *stream)
{
    if (isfinite(value)) {
        fprintf(stream, "%.9g", value);
    } else {
        fputs("null", stream);
    }
}

static void print_json_outputs(const Graph *graph, const uint8_t *data,
                               FILE *stream)
{
    fputs(", \"outputs\": [", stream);
    for (int i = 0; i < graph->output_count; i++) {
        const GraphTensor *output = &graph->tensors[graph->outputs[i]];

        fputs(i ? ", [" : "[", stream);
        for (size_t j = 0; j < output->elements; j++) {
            fputs(j ? ", " : "", stream);
            print_json_number(tensor_load(output, data, j), stream);
        }
        fputc(']', stream);
        data += output->bytes;
    }
    fputc(']', stream);
}

void predictions_print_json(const Predictions *predictions, uint64_t index,
                            const uint8_t *result, FILE *stream)
{
    const char *path = samples_get_path(predictions->samples, index);

    fprintf(stream, "{\"sample\": %" PRIu64, index);
    if (path) {
        print_json_string("file", path, stream);
    }
    if (predictions->scores) {
        int class = find_top_class(predictions, result);

        fprintf(stream, ", \"class\": %d, \"score\": ", class);
        print_json_number(get_score(predictions, result, class), stream);
        if (predictions->class_names) {
            print_json_string("class_name", predictions->class_names[class],
                              stream);
        }
    }
    if (predictions->labels) {
        fprintf(stream, ", \"label\": %d", get_label(predictions, index));
    }
    print_json_outputs(predictions->samples->graph, result, stream);
    fputc('}', stream);
}
