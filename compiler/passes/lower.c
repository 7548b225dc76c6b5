/* SPDX-License-Identifier: MIT */
/* Dispatch each operator to its lowering, and check the model's I/O tensors. */
#include "compiler/passes/lower.h"

#include "compiler/ops/lowering.h"
#include "compiler/package/layout.h"
#include "compiler/passes/fuse-dilated-conv.h"

static const struct {
    GraphOpcode opcode;
    LowerFn *lower;
} lowerings[] = {
    { GRAPH_OP_ADD, lower_add },
    { GRAPH_OP_AVERAGE_POOL_2D, lower_pool },
    { GRAPH_OP_CONV_2D, lower_conv },
    { GRAPH_OP_DEPTHWISE_CONV_2D, lower_conv },
    { GRAPH_OP_DEQUANTIZE, lower_dequantize },
    { GRAPH_OP_EXPAND_DIMS, lower_view },
    { GRAPH_OP_FULLY_CONNECTED, lower_fully_connected },
    { GRAPH_OP_MAX_POOL_2D, lower_pool },
    { GRAPH_OP_MEAN, lower_mean },
    { GRAPH_OP_PAD, lower_pad },
    { GRAPH_OP_PADV2, lower_pad },
    { GRAPH_OP_QUANTIZE, lower_quantize },
    { GRAPH_OP_RELU, lower_relu },
    { GRAPH_OP_RELU6, lower_relu },
    { GRAPH_OP_RELU_N1_TO_1, lower_relu },
    { GRAPH_OP_RESHAPE, lower_view },
    { GRAPH_OP_SOFTMAX, lower_softmax },
    { GRAPH_OP_SQUEEZE, lower_view },
};

bool lower_view(Lowering *l)
{
    if (l->in->type != l->out->type) {
        return reject_malformed(l, l->out,
                                "output type %s differs from input type %s",
                                graph_get_type_name(l->out->type),
                                graph_get_type_name(l->in->type));
    }
    if (!check_same_size(l)) {
        return false;
    }
    l->values[l->op->outputs[0]] = value_get(l, l->in);
    record_rewrite(l, l->index, "a view of the same bytes");
    return true;
}

static bool is_integer(const GraphTensor *tensor)
{
    return tensor->type == GRAPH_INT32 || tensor->type == GRAPH_INT64;
}

/*
 * Return true if the current operator only computes a shape. The file stores
 * every tensor's shape for a batch size of 1, so the value is not needed.
 */
static bool fold_shape_arithmetic(Lowering *l)
{
    const GraphOp *op = l->op;

    if (op->output_count != 1 || !is_integer(l->out) ||
        op->opcode == GRAPH_OP_CUSTOM) {
        return false;
    }
    for (int n = 0; op->opcode != GRAPH_OP_SHAPE && n < op->input_count; n++) {
        const GraphTensor *input = graph_get_op_input(l->graph, op, n);

        if (input && !input->data && !l->is_shape[op->inputs[n]]) {
            return false;
        }
    }
    l->is_shape[op->outputs[0]] = true;
    record_rewrite(l, l->index, "shape arithmetic folded for a batch of 1");
    return true;
}

/* This bound also keeps every size that lowering computes within 32 bits. */
[[nodiscard]]
static bool check_fits_sdram(Lowering *l, const GraphTensor *tensor)
{
    uint32_t max_bytes = layout_get_memory(PACKAGE_MEMORY_SDRAM)->bytes;

    return !tensor || tensor->bytes <= max_bytes ||
           reject_unsupported(
               l, tensor, "use a smaller input or fewer channels",
               "tensor size of %zu bytes exceeds the SDRAM size of %u bytes",
               tensor->bytes, max_bytes);
}

[[nodiscard]]
static bool lower_operator(Lowering *l)
{
    if (fold_shape_arithmetic(l)) {
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(lowerings); i++) {
        if (lowerings[i].opcode != l->op->opcode) {
            continue;
        }
        if (!l->in || l->op->output_count != 1 || !l->in->bytes ||
            !l->out->bytes) {
            return reject_malformed(l, l->out,
                                    "operator must have a non-empty input and "
                                    "exactly one non-empty output");
        }
        return check_fits_sdram(l, l->in) && check_fits_sdram(l, l->out) &&
               check_fits_sdram(l, graph_get_op_input(l->graph, l->op, 1)) &&
               lowerings[i].lower(l);
    }
    return reject_unknown_operator(l);
}

static void lower_operators(Lowering *l)
{
    const Graph *graph = l->graph;

    for (l->index = 0; l->index < graph->op_count; l->index++) {
        bool was_full = program_is_full(l->program);

        l->op = &graph->ops[l->index];
        l->in = graph_get_op_input(graph, l->op, 0);
        l->out = graph_get_op_output(graph, l->op, 0);
        l->program->op_index = l->index;
        if (!lower_operator(l)) {
            /*
             * Define placeholder outputs, so that later operators are checked
             * independently.
             */
            for (int n = 0; n < l->op->output_count; n++) {
                value_define(l, graph_get_op_output(graph, l->op, n),
                             STAGE_BEFORE_JOB);
            }
        } else if (!was_full && program_is_full(l->program)) {
            reject_unsupported(l, l->out, "use a smaller model or input",
                               "this operator makes the job exceed the limit "
                               "of %d descriptors",
                               PROGRAM_MAX_LAYERS);
        }
    }
}

[[nodiscard]]
static bool check_io_tensor(Lowering *l, const GraphTensor *tensor)
{
    switch (tensor->type) {
    case GRAPH_INT8:
    case GRAPH_UINT8:
        if (!check_quantization(l, tensor)) {
            return false;
        }
        break;
    case GRAPH_FLOAT32:
        break;
    default:
        return reject_unsupported(
            l, tensor,
            "set the converter's inference_input_type and "
            "inference_output_type to tf.int8",
            "inputs and outputs must be int8, uint8 or float32, "
            "not %s",
            graph_get_type_name(tensor->type));
    }
    return (tensor->bytes || reject_malformed(l, tensor, "tensor is empty")) &&
           check_fits_sdram(l, tensor);
}

static void finalize_io_tensors(Lowering *l)
{
    const Graph *graph = l->graph;
    bool was_full = program_is_full(l->program);

    for (int i = 0; i < graph->input_count; i++) {
        /* collect_diagnostics() reports any failure. */
        (void)check_io_tensor(l, &graph->tensors[graph->inputs[i]]);
    }
    for (int i = 0; i < graph->output_count; i++) {
        const GraphTensor *tensor = &graph->tensors[graph->outputs[i]];
        Buffer *buffer;

        if (!check_io_tensor(l, tensor)) {
            continue;
        }
        buffer = program_get_buffer(
            l->program, value_materialize(l, value_get(l, tensor)).buffer);
        buffer->model_output = true;
        if (buffer->constant) {
            reject_unsupported(l, tensor, "remove this output",
                               "an output must depend on an input");
        }
    }
    if (!was_full && program_is_full(l->program)) {
        reject_unsupported(l, nullptr, "use a smaller model or input",
                           "padding the outputs makes the job exceed the limit "
                           "of %d descriptors",
                           PROGRAM_MAX_LAYERS);
    }
}

static int *list_buffers(const Lowering *l, const bool *changed)
{
    int *buffers = g_new(int, l->graph->tensor_count);

    for (int i = 0; i < l->graph->tensor_count; i++) {
        const Value *value = l->values[i];

        buffers[i] =
            value && !changed[i] &&
                    (!value->pending_pad || value->pending_pad->materialized)
                ? (int)value->buffer
                : LOWER_NO_BUFFER;
    }
    return buffers;
}

int *lower_graph(Package *package, Program *program, GError **error)
{
    g_autoptr(FusedGraph) fused = fuse_dilated_convs(package->graph);
    const Graph *graph = &fused->graph;
    g_autofree Value **values = g_new0(Value *, graph->tensor_count);
    g_autofree bool *is_shape = g_new0(bool, graph->tensor_count);
    g_autofree GString **diagnostics = g_new0(GString *, graph->op_count + 1);
    g_autoptr(GHashTable) fix_hints = g_hash_table_new(g_str_hash, g_str_equal);
    Lowering l = {
        .graph = graph,
        .program = program,
        .values = values,
        .is_shape = is_shape,
        .operators = g_new0(PackageOperator, graph->op_count),
        .diagnostics = diagnostics,
        .fix_hints = fix_hints,
        .warnings = g_ptr_array_new(),
    };
    bool ok;

    for (int i = 0; i < graph->input_count; i++) {
        const Value *input = value_define(&l, &graph->tensors[graph->inputs[i]],
                                          STAGE_BEFORE_JOB);

        program_get_buffer(program, input->buffer)->model_input = true;
    }
    for (int i = 0; i < graph->op_count; i++) {
        if (graph->ops[i].opcode != package->graph->ops[i].opcode) {
            record_rewrite(&l, i, "rejoined into a dilated convolution");
        }
    }
    lower_operators(&l);
    finalize_io_tensors(&l);

    g_ptr_array_add(l.warnings, nullptr);
    package->warnings = (char **)g_ptr_array_free(l.warnings, false);
    package->operators = l.operators;
    ok = collect_diagnostics(&l, error);
    for (int i = 0; i <= graph->op_count; i++) {
        if (diagnostics[i]) {
            g_string_free(diagnostics[i], true);
        }
    }
    return ok ? list_buffers(&l, fused->changed) : nullptr;
}
