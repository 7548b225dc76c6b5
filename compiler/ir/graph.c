/* SPDX-License-Identifier: MIT */
/* Accessors, formatting and data-flow validation for a Graph. */
#include "compiler/ir/graph.h"

#include "util/error.h"

/* Indexed by TFLite's TensorType. */
static const struct {
    const char *name;
    size_t bytes;
} types[] = {
    { "float32", 4 },  { "float16", 2 },  { "int32", 4 },
    { "uint8", 1 },    { "int64", 8 },    { "string", 0 },
    { "bool", 1 },     { "int16", 2 },    { "complex64", 8 },
    { "int8", 1 },     { "float64", 8 },  { "complex128", 16 },
    { "uint64", 8 },   { "resource", 0 }, { "variant", 0 },
    { "uint32", 4 },   { "uint16", 2 },   { "int4", 0 },
    { "bfloat16", 2 },
};

const char *graph_get_type_name(GraphType type)
{
    return (size_t)type < G_N_ELEMENTS(types) ? types[type].name : "unknown";
}

size_t graph_get_type_bytes(GraphType type)
{
    return (size_t)type < G_N_ELEMENTS(types) ? types[type].bytes : 0;
}

char *graph_format_shape(const GraphTensor *tensor)
{
    GString *text = g_string_new(tensor->rank ? "" : "scalar");

    for (int axis = 0; axis < tensor->rank; axis++) {
        g_string_append_printf(text, "%s%d", axis ? "x" : "",
                               tensor->shape[axis]);
    }
    return g_string_free(text, false);
}

const GraphTensor *graph_get_op_input(const Graph *graph, const GraphOp *op,
                                      int index)
{
    return index < op->input_count && op->inputs[index] != GRAPH_NO_TENSOR
               ? &graph->tensors[op->inputs[index]]
               : nullptr;
}

const GraphTensor *graph_get_op_output(const Graph *graph, const GraphOp *op,
                                       int index)
{
    return index < op->output_count ? &graph->tensors[op->outputs[index]]
                                    : nullptr;
}

static size_t sum_tensor_bytes(const Graph *graph, const int *indices,
                               int count)
{
    size_t bytes = 0;

    for (int i = 0; i < count; i++) {
        bytes += graph->tensors[indices[i]].bytes;
    }
    return bytes;
}

size_t graph_get_sample_bytes(const Graph *graph)
{
    return sum_tensor_bytes(graph, graph->inputs, graph->input_count);
}

size_t graph_get_result_bytes(const Graph *graph)
{
    return sum_tensor_bytes(graph, graph->outputs, graph->output_count);
}

[[nodiscard]]
static bool check_writes(const Graph *graph, const int *indices, int count,
                         bool *written, GError **error)
{
    for (int i = 0; i < count; i++) {
        const GraphTensor *tensor = &graph->tensors[indices[i]];

        if (written[indices[i]] || tensor->data) {
            return fail_invalid_input(
                error,
                "malformed TFLite model: tensor %d (%s) has more "
                "than one producer",
                indices[i], tensor->name);
        }
        written[indices[i]] = true;
    }
    return true;
}

[[nodiscard]]
static bool check_reads(const Graph *graph, const int *indices, int count,
                        const bool *written, GError **error)
{
    for (int i = 0; i < count; i++) {
        int index = indices[i];

        /* An empty constant is stored without data. */
        if (index != GRAPH_NO_TENSOR && !written[index] &&
            !graph->tensors[index].data && graph->tensors[index].elements) {
            return fail_invalid_input(
                error,
                "malformed TFLite model: tensor %d (%s) is read "
                "before it is written",
                index, graph->tensors[index].name);
        }
    }
    return true;
}

bool graph_check_order(const Graph *graph, GError **error)
{
    g_autofree bool *written = g_new0(bool, graph->tensor_count + 1);

    if (!graph_get_sample_bytes(graph) || !graph_get_result_bytes(graph)) {
        return fail_invalid_input(error, "the model has no numeric %s",
                                  graph_get_sample_bytes(graph) ? "output"
                                                                : "input");
    }
    if (!check_writes(graph, graph->inputs, graph->input_count, written,
                      error)) {
        return false;
    }
    for (int i = 0; i < graph->op_count; i++) {
        const GraphOp *op = &graph->ops[i];

        if (!check_reads(graph, op->inputs, op->input_count, written, error) ||
            !check_writes(graph, op->outputs, op->output_count, written,
                          error)) {
            return false;
        }
    }
    return check_reads(graph, graph->outputs, graph->output_count, written,
                       error);
}

void graph_free(Graph *graph)
{
    if (!graph) {
        return;
    }
    for (int i = 0; i < graph->tensor_count; i++) {
        g_free(graph->tensors[i].name);
        g_free(graph->tensors[i].data);
        g_free(graph->tensors[i].scales);
        g_free(graph->tensors[i].zero_points);
    }
    for (int i = 0; i < graph->op_count; i++) {
        g_free(graph->ops[i].name);
        g_free(graph->ops[i].inputs);
        g_free(graph->ops[i].outputs);
    }
    g_free(graph->tensors);
    g_free(graph->ops);
    g_free(graph->inputs);
    g_free(graph->outputs);
    g_bytes_unref(graph->source);
    g_free(graph);
}

char *graph_format_tensor(const GraphTensor *tensor)
{
    g_autofree char *shape = graph_format_shape(tensor);

    return g_strdup_printf("%s %s", shape, graph_get_type_name(tensor->type));
}
