/* SPDX-License-Identifier: MIT */
/*
 * The reference back end, with one buffer per tensor and one step per operator.
 */
#include "host-tools/backends/reference/step.h"

constexpr int MAX_BUFFER_BYTES = 1 << 30;

typedef struct Reference {
    Backend backend;
    const Graph *graph;
    int8_t **buffers; /* by tensor index; nullptr for constants and shapes */
    size_t buffer_bytes;
    Step *steps;
} Reference;

typedef struct Operator {
    GraphOpcode opcode;
    int operand_count;
    StepPrepareFn *prepare;
} Operator;

static const Operator operators[] = {
    { GRAPH_OP_ADD, 2, reference_prepare_add },
    { GRAPH_OP_AVERAGE_POOL_2D, 1, reference_prepare_pool },
    { GRAPH_OP_BATCH_TO_SPACE_ND, 1, reference_prepare_batch_to_space },
    { GRAPH_OP_CONV_2D, 1, reference_prepare_conv },
    { GRAPH_OP_DEPTHWISE_CONV_2D, 1, reference_prepare_conv },
    { GRAPH_OP_DEQUANTIZE, 1, reference_prepare_dequantize },
    { GRAPH_OP_EXPAND_DIMS, 1, reference_prepare_reshape },
    { GRAPH_OP_FULLY_CONNECTED, 1, reference_prepare_fully_connected },
    { GRAPH_OP_MAX_POOL_2D, 1, reference_prepare_pool },
    { GRAPH_OP_MEAN, 1, reference_prepare_mean },
    { GRAPH_OP_PAD, 1, reference_prepare_pad },
    { GRAPH_OP_PADV2, 1, reference_prepare_pad },
    { GRAPH_OP_QUANTIZE, 1, reference_prepare_quantize },
    { GRAPH_OP_RELU, 1, reference_prepare_relu },
    { GRAPH_OP_RELU6, 1, reference_prepare_relu },
    { GRAPH_OP_RELU_N1_TO_1, 1, reference_prepare_relu },
    { GRAPH_OP_RESHAPE, 1, reference_prepare_reshape },
    { GRAPH_OP_SOFTMAX, 1, reference_prepare_softmax },
    { GRAPH_OP_SPACE_TO_BATCH_ND, 1, reference_prepare_space_to_batch },
    { GRAPH_OP_SQUEEZE, 1, reference_prepare_reshape },
};

static const Operator *find_operator(GraphOpcode opcode)
{
    for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
        if (operators[i].opcode == opcode) {
            return &operators[i];
        }
    }
    return nullptr;
}

/* The TFLite reader has resolved every shape, so these steps are skipped. */
static bool is_shape_computation(const Step *step)
{
    return step->out->type == GRAPH_INT32 || step->out->type == GRAPH_INT64;
}

static const int8_t *get_tensor_data(const Reference *ref, int tensor)
{
    return ref->buffers[tensor] ? ref->buffers[tensor]
                                : ref->graph->tensors[tensor].data;
}

[[nodiscard]]
static bool allocate_tensor(Reference *ref, int index, GError **error)
{
    const GraphTensor *tensor = &ref->graph->tensors[index];

    if (!tensor->bytes) {
        return fail_invalid_input(error, "tensor %d (%s) is empty", index,
                                  tensor->name);
    }
    ref->buffer_bytes += tensor->bytes;
    if (ref->buffer_bytes > MAX_BUFFER_BYTES) {
        return fail_invalid_input(
            error, "the model's tensors exceed the limit of %d MiB",
            MAX_BUFFER_BYTES >> 20);
    }
    ref->buffers[index] = g_malloc(tensor->bytes);
    return true;
}

[[nodiscard]]
static bool prepare_step(Reference *ref, Step *step, GError **error)
{
    const Operator *entry = find_operator(step->op->opcode);

    if (step->out && is_shape_computation(step)) {
        return true;
    }
    if (!entry || !step->out || step->op->output_count != 1) {
        return fail_invalid_input(error, "unsupported operator");
    }
    for (int n = 0; n < entry->operand_count; n++) {
        step->in[n] = graph_get_op_input(ref->graph, step->op, n);
        if (!step->in[n] || !step->in[n]->bytes ||
            !get_tensor_data(ref, step->op->inputs[n])) {
            return fail_invalid_input(error,
                                      "input %d is missing or has no data", n);
        }
        step->source[n] = get_tensor_data(ref, step->op->inputs[n]);
    }
    if (!allocate_tensor(ref, step->op->outputs[0], error)) {
        return false;
    }
    step->result = ref->buffers[step->op->outputs[0]];
    return entry->prepare(step, error);
}

static bool prefix_operator_error(const Step *step, GError **error)
{
    g_prefix_error(error, "operator %d (%s): ", step->index, step->op->name);
    return false;
}

[[nodiscard]]
static bool prepare_graph(Reference *ref, GError **error)
{
    const Graph *graph = ref->graph;

    for (int i = 0; i < graph->input_count; i++) {
        if (!allocate_tensor(ref, graph->inputs[i], error)) {
            return false;
        }
    }
    for (int i = 0; i < graph->op_count; i++) {
        if (!prepare_step(ref, &ref->steps[i], error)) {
            return prefix_operator_error(&ref->steps[i], error);
        }
    }
    for (int i = 0; i < graph->output_count; i++) {
        const GraphTensor *output = &graph->tensors[graph->outputs[i]];

        if (!get_tensor_data(ref, graph->outputs[i])) {
            return fail_invalid_input(
                error, "output %d (%s) is %s, which is not supported", i,
                output->name, graph_get_type_name(output->type));
        }
    }
    return true;
}

[[nodiscard]]
static bool evaluate_step(Step *step, GError **error)
{
    step->overflow = false;
    if (!step->evaluate(step, error)) {
        return false;
    }
    return !step->overflow ||
           fail_execution(error, "32-bit arithmetic overflows on this input");
}

[[nodiscard]]
static bool reference_run_layers(Backend *backend, const uint8_t *sample,
                                 BackendTensorFn *visit, void *opaque,
                                 GError **error)
{
    Reference *ref = (Reference *)backend;
    const Graph *graph = ref->graph;

    for (int i = 0; i < graph->input_count; i++) {
        size_t bytes = graph->tensors[graph->inputs[i]].bytes;

        memcpy(ref->buffers[graph->inputs[i]], sample, bytes);
        sample += bytes;
    }
    for (Step *step = ref->steps; step < ref->steps + graph->op_count; step++) {
        if (!step->evaluate) {
            continue;
        }
        if (!evaluate_step(step, error)) {
            return prefix_operator_error(step, error);
        }
        if (visit) {
            visit(opaque, step->op->outputs[0], step->result, step->out->bytes);
        }
    }
    return true;
}

[[nodiscard]]
static bool reference_run(Backend *backend, const uint8_t *samples,
                          size_t count, uint8_t *results, GError **error)
{
    const Reference *ref = (Reference *)backend;
    const Graph *graph = ref->graph;

    for (; count; count--, samples += graph_get_sample_bytes(graph)) {
        if (!reference_run_layers(backend, samples, nullptr, nullptr, error)) {
            return false;
        }
        for (int i = 0; i < graph->output_count; i++) {
            results = mempcpy(results, get_tensor_data(ref, graph->outputs[i]),
                              graph->tensors[graph->outputs[i]].bytes);
        }
    }
    return true;
}

static void reference_free(Backend *backend)
{
    Reference *ref = (Reference *)backend;

    for (int i = 0; i < ref->graph->tensor_count; i++) {
        g_free(ref->buffers[i]);
    }
    for (int i = 0; i < ref->graph->op_count; i++) {
        g_free(ref->steps[i].params);
    }
    g_free(ref->buffers);
    g_free(ref->steps);
    g_free(ref);
}

Backend *reference_backend_new_with_sums(const Graph *graph,
                                         ReferenceSumFn *sum, void *opaque,
                                         GError **error)
{
    Reference *ref = g_new0(Reference, 1);
    g_autoptr(Backend) backend = &ref->backend;

    *backend = (Backend){
        .run = reference_run,
        .run_layers = reference_run_layers,
        .free = reference_free,
        .description = "plain loops over the TFLite graph, on the host",
    };
    ref->graph = graph;
    ref->buffers = g_new0(int8_t *, graph->tensor_count);
    ref->steps = g_new(Step, graph->op_count + 1);
    for (int i = 0; i < graph->op_count; i++) {
        ref->steps[i] = (Step){
            .graph = graph,
            .op = &graph->ops[i],
            .index = i,
            .out = graph_get_op_output(graph, &graph->ops[i], 0),
            .sum = sum,
            .sum_opaque = opaque,
        };
    }
    return prepare_graph(ref, error) ? g_steal_pointer(&backend) : nullptr;
}

Backend *reference_backend_new(const Graph *graph, GError **error)
{
    return reference_backend_new_with_sums(graph, nullptr, nullptr, error);
}
