/* SPDX-License-Identifier: MIT */
/* Parse the untrusted contents of a .tflite file into a Graph. */
#include <inttypes.h>

#include "compiler/tflite/identify.h"
#include "compiler/tflite/schema.h"
#include "compiler/tflite/shapes.h"
#include "util/error.h"

#define set_malformed_error(r, ...) \
    fail_invalid_input((r)->error, "malformed TFLite model: " __VA_ARGS__)

constexpr int MAX_NAME_BYTES = 1024;
/*
 * Limit on the decoded size. Tables may share vectors, so a small file can
 * describe a very large graph. Converters share only a few constants.
 */
constexpr int MAX_EXPANSION_RATIO = 8;
constexpr int BASE_DECODED_BYTES = 32 << 20;
/* A buffer offset of 0 or 1 means that the data is inline. */
constexpr int FIRST_EXTERNAL_OFFSET = 2;

typedef struct Reader {
    FlatBuffer file;
    FlatVector codes, buffers;
    size_t decoded_bytes, max_decoded_bytes;
    Graph *graph;
    GError **error;
} Reader;

[[nodiscard]]
static bool reserve_decoded_bytes(Reader *r, size_t bytes)
{
    if (bytes > r->max_decoded_bytes - r->decoded_bytes) {
        return set_malformed_error(
            r, "decoded size exceeds the limit of %zu bytes",
            r->max_decoded_bytes);
    }
    r->decoded_bytes += bytes;
    return true;
}

static char *read_name(FlatTable table, unsigned field)
{
    FlatVector text = flat_get_vector(table, field, 1);
    g_autofree char *valid =
        g_utf8_make_valid((const char *)text.buffer->bytes + text.position,
                          MIN(text.length, MAX_NAME_BYTES));
    GString *name = g_string_new(nullptr);

    for (const char *cursor = valid; *cursor;
         cursor = g_utf8_next_char(cursor)) {
        gunichar c = g_utf8_get_char(cursor);

        g_string_append_unichar(name, graph_is_valid_name_char(c) ? c : '?');
    }
    return g_string_free(name, false);
}

[[nodiscard]]
static bool read_shape(Reader *r, FlatTable table, int index, GraphTensor *t)
{
    FlatVector shape = flat_get_vector(table, TENSOR_SHAPE, sizeof(int32_t));
    FlatVector signature =
        flat_get_vector(table, TENSOR_SIGNATURE, sizeof(int32_t));

    if (shape.length > GRAPH_MAX_RANK) {
        return fail_invalid_input(
            r->error, "tensor %d (%s) has %u dimensions; the limit is %d",
            index, t->name, shape.length, GRAPH_MAX_RANK);
    }
    t->rank = shape.length;
    for (int axis = 0; axis < t->rank; axis++) {
        t->shape[axis] = flat_get_integer_at(shape, axis);
        t->dynamic_axes |= (flat_get_integer_at(signature, axis) < 0) << axis;
    }
    return tflite_compute_tensor_size(r->graph, index, r->error);
}

[[nodiscard]]
static bool read_quantization(Reader *r, FlatTable table, GraphTensor *t)
{
    FlatVector scales =
        flat_get_vector(table, QUANTIZATION_SCALE, sizeof(float));
    FlatVector zero_points =
        flat_get_vector(table, QUANTIZATION_ZERO_POINT, sizeof(int64_t));

    if (!reserve_decoded_bytes(r, scales.length *
                                      (sizeof(float) + sizeof(int32_t)))) {
        return false;
    }
    t->scale_count = scales.length;
    t->scales = g_new(float, scales.length);
    t->zero_points = g_new(int32_t, scales.length);
    for (uint32_t i = 0; i < scales.length; i++) {
        int64_t zero_point =
            flat_get_integer_at(zero_points, zero_points.length == 1 ? 0 : i);

        t->scales[i] = flat_get_float_at(scales, i);
        t->zero_points[i] = CLAMP(zero_point, INT32_MIN, INT32_MAX);
    }
    /*
     * Old converters give a depthwise bias the quantized axis of its weights.
     */
    if (t->rank > 1) {
        t->quantized_dimension =
            flat_get_integer(table, QUANTIZATION_DIMENSION, 4, 0);
    }
    return true;
}

[[nodiscard]]
static const uint8_t *get_buffer_contents(Reader *r, FlatTable buffer,
                                          uint64_t *size)
{
    FlatVector inline_data = flat_get_vector(buffer, BUFFER_DATA, 1);
    uint64_t offset = flat_get_integer(buffer, BUFFER_OFFSET, 8, 0);

    if (offset < FIRST_EXTERNAL_OFFSET) {
        *size = inline_data.length;
        return r->file.bytes + inline_data.position;
    }
    *size = flat_get_integer(buffer, BUFFER_SIZE, 8, 0);
    return flat_get_span(&r->file, offset, *size);
}

[[nodiscard]]
static bool read_constant(Reader *r, FlatTable table, int index, GraphTensor *t)
{
    uint32_t buffer = flat_get_integer(table, TENSOR_BUFFER, 4, 0);
    uint64_t size;
    const uint8_t *contents =
        get_buffer_contents(r, flat_get_table_at(r->buffers, buffer), &size);

    if (!contents || (buffer && buffer >= r->buffers.length)) {
        return set_malformed_error(
            r, "tensor %d (%s) has invalid buffer index %u (buffer count %u)",
            index, t->name, buffer, r->buffers.length);
    }
    if (flat_get_table(table, TENSOR_SPARSITY).position) {
        return fail_invalid_input(
            r->error,
            "tensor %d (%s) is sparse. Convert the model without "
            "the EXPERIMENTAL_SPARSITY optimisation",
            index, t->name);
    }
    if (!size) {
        return true;
    }
    if (!graph_get_type_bytes(t->type)) {
        t->bytes = size;
    }
    if (size < t->bytes) {
        return set_malformed_error(
            r, "tensor %d (%s) has %" PRIu64 " bytes of data, expected %zu",
            index, t->name, size, t->bytes);
    }
    if (!reserve_decoded_bytes(r, t->bytes)) {
        return false;
    }
    t->data = g_memdup2(contents, MAX(t->bytes, 1));
    return true;
}

/*
 * Read a variable as a zero-filled constant. Only recurrent operators use
 * variables, and none is supported, but this lets lowering report them by name.
 */
[[nodiscard]]
static bool read_variable(Reader *r, FlatTable table, GraphTensor *t)
{
    if (t->data || !flat_get_integer(table, TENSOR_IS_VARIABLE, 1, 0)) {
        return true;
    }
    if (!reserve_decoded_bytes(r, t->bytes)) {
        return false;
    }
    t->data = g_malloc0(MAX(t->bytes, 1));
    return true;
}

[[nodiscard]]
static bool read_tensor(Reader *r, FlatTable table, int index)
{
    GraphTensor *t = &r->graph->tensors[index];

    t->name = read_name(table, TENSOR_NAME);
    t->type = flat_get_integer(table, TENSOR_TYPE, 1, 0);
    return read_shape(r, table, index, t) &&
           read_quantization(r, flat_get_table(table, TENSOR_QUANTIZATION),
                             t) &&
           read_constant(r, table, index, t) && read_variable(r, table, t);
}

/*
 * `min_index` is GRAPH_NO_TENSOR if a tensor may be omitted, and otherwise 0.
 */
[[nodiscard]]
static bool read_indices(Reader *r, FlatTable table, unsigned field,
                         int min_index, int **indices, int *count)
{
    FlatVector list = flat_get_vector(table, field, sizeof(int32_t));

    if (!reserve_decoded_bytes(r, list.length * sizeof(int))) {
        return false;
    }
    *count = list.length;
    *indices = g_new(int, list.length);
    for (int i = 0; i < *count; i++) {
        int index = flat_get_integer_at(list, i);

        if (index < min_index || index >= r->graph->tensor_count) {
            return set_malformed_error(
                r, "tensor index %d is out of range for %d tensors", index,
                r->graph->tensor_count);
        }
        (*indices)[i] = index;
    }
    return true;
}

static void read_opcode(FlatTable code, GraphOp *op)
{
    /* The deprecated field is one byte wide. Newer files set both fields. */
    int32_t deprecated_code =
        flat_get_integer(code, CODE_DEPRECATED_BUILTIN, 1, 0);
    int32_t builtin_code = flat_get_integer(code, CODE_BUILTIN, 4, 0);
    int32_t opcode = MAX(deprecated_code, builtin_code);
    const char *name = tflite_get_operator_name(opcode);

    op->opcode = opcode;
    if (opcode == GRAPH_OP_CUSTOM) {
        g_autofree char *custom = read_name(code, CODE_CUSTOM);

        op->name = g_strdup_printf("CUSTOM(%s)", custom);
    } else {
        op->name =
            name ? g_strdup(name) : g_strdup_printf("BUILTIN_%d", opcode);
    }
}

[[nodiscard]]
static bool read_operator(Reader *r, FlatTable table, int index)
{
    GraphOp *op = &r->graph->ops[index];
    uint32_t code = flat_get_integer(table, OPERATOR_CODE_INDEX, 4, 0);

    if (code >= r->codes.length) {
        return set_malformed_error(
            r,
            "operator %d has code index %u, out of range for %u operator codes",
            index, code, r->codes.length);
    }
    read_opcode(flat_get_table_at(r->codes, code), op);
    op->options = tflite_read_operator_options(table);
    return read_indices(r, table, OPERATOR_INPUTS, GRAPH_NO_TENSOR, &op->inputs,
                        &op->input_count) &&
           read_indices(r, table, OPERATOR_OUTPUTS, 0, &op->outputs,
                        &op->output_count);
}

[[nodiscard]]
static bool read_subgraph(Reader *r, FlatTable subgraph)
{
    FlatVector tensors = flat_get_table_vector(subgraph, SUBGRAPH_TENSORS);
    FlatVector ops = flat_get_table_vector(subgraph, SUBGRAPH_OPERATORS);
    Graph *graph = r->graph;
    bool ok = true;

    if (ops.length > GRAPH_MAX_OPERATORS ||
        tensors.length > GRAPH_MAX_TENSORS) {
        return fail_invalid_input(
            r->error,
            "the model has %u operators and %u tensors; the "
            "limits are %d and %d",
            ops.length, tensors.length, GRAPH_MAX_OPERATORS, GRAPH_MAX_TENSORS);
    }
    graph->tensor_count = tensors.length;
    graph->tensors = g_new0(GraphTensor, tensors.length);
    graph->op_count = ops.length;
    graph->ops = g_new0(GraphOp, ops.length);
    for (int i = 0; ok && i < graph->tensor_count; i++) {
        ok = read_tensor(r, flat_get_table_at(tensors, i), i);
    }
    for (int i = 0; ok && i < graph->op_count; i++) {
        ok = read_operator(r, flat_get_table_at(ops, i), i);
    }
    return ok &&
           read_indices(r, subgraph, SUBGRAPH_INPUTS, 0, &graph->inputs,
                        &graph->input_count) &&
           read_indices(r, subgraph, SUBGRAPH_OUTPUTS, 0, &graph->outputs,
                        &graph->output_count);
}

[[nodiscard]]
static bool read_model(Reader *r)
{
    FlatTable model = flat_get_root(&r->file);
    FlatVector subgraphs = flat_get_table_vector(model, MODEL_SUBGRAPHS);
    int version = flat_get_integer(model, MODEL_VERSION, 4, 0);

    if (version != TFLITE_SCHEMA_VERSION) {
        return fail_invalid_input(
            r->error, "unsupported TFLite schema version %d, expected %d",
            version, TFLITE_SCHEMA_VERSION);
    }
    if (!subgraphs.length) {
        return set_malformed_error(r, "the subgraph list is empty");
    }
    r->codes = flat_get_table_vector(model, MODEL_OPERATOR_CODES);
    r->buffers = flat_get_table_vector(model, MODEL_BUFFERS);
    return read_subgraph(r, flat_get_table_at(subgraphs, 0)) &&
           graph_check_order(r->graph, r->error) &&
           tflite_resolve_shapes(r->graph, r->error);
}

Graph *graph_read(GBytes *source, GError **error)
{
    g_autoptr(Graph) graph = g_new0(Graph, 1);
    Reader r = { .graph = graph, .error = error };
    bool ok;

    graph->source = g_bytes_ref(source);
    if (!tflite_check_format(source, error)) {
        return nullptr;
    }
    r.file.bytes = g_bytes_get_data(source, &r.file.size);
    r.max_decoded_bytes =
        BASE_DECODED_BYTES + r.file.size * MAX_EXPANSION_RATIO;
    ok = read_model(&r);
    if (r.file.overrun) {
        /* Replace any other error, which the missing bytes may have caused. */
        g_clear_error(error);
        ok = fail_invalid_input(
            error,
            "truncated or malformed TFLite model: an offset exceeds "
            "the file size of %zu bytes",
            r.file.size);
    }
    return ok ? g_steal_pointer(&graph) : nullptr;
}
