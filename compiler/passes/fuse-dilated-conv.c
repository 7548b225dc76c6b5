/* SPDX-License-Identifier: MIT */
/* Match SPACE_TO_BATCH_ND, convolution, BATCH_TO_SPACE_ND, and fuse them. */
#include "compiler/passes/fuse-dilated-conv.h"

#include "compiler/ops/window.h"

constexpr int MAX_SPATIAL_RANK = 2;
constexpr int BLOCK_INPUT = 1;
constexpr int PADDINGS_INPUT = 2;
constexpr int NO_READER = -1;
constexpr int MANY_READERS = -2;

typedef struct DilationPattern {
    GraphOp *to_batch, *conv, *to_space;
    int spatial_rank; /* 1 or 2 */
    /* The convolution's axis for each spatial axis. */
    int axis[MAX_SPATIAL_RANK];
    int32_t block[MAX_SPATIAL_RANK];
    /* The padding minus the crops. */
    int32_t before[MAX_SPATIAL_RANK], after[MAX_SPATIAL_RANK];
} DilationPattern;

static bool is_view(const GraphOp *op)
{
    return op->opcode == GRAPH_OP_RESHAPE || op->opcode == GRAPH_OP_SQUEEZE ||
           op->opcode == GRAPH_OP_EXPAND_DIMS;
}

/*
 * Return the index of the only operator that reads each tensor's data, as its
 * first input; or NO_READER or MANY_READERS.
 */
static int *find_readers(const Graph *graph)
{
    int *readers = g_new(int, graph->tensor_count);

    for (int i = 0; i < graph->tensor_count; i++) {
        readers[i] = NO_READER;
    }
    for (int i = 0; i < graph->op_count; i++) {
        const GraphOp *op = &graph->ops[i];

        for (int n = 0; op->opcode != GRAPH_OP_SHAPE && n < op->input_count;
             n++) {
            int t = op->inputs[n];

            if (t != GRAPH_NO_TENSOR) {
                readers[t] = n || readers[t] != NO_READER ? MANY_READERS : i;
            }
        }
    }
    for (int i = 0; i < graph->output_count; i++) {
        readers[graph->outputs[i]] = MANY_READERS;
    }
    return readers;
}

/*
 * Return the next operator after `op` that is not a view. Return nullptr unless
 * each tensor in between has exactly one reader.
 */
[[nodiscard]]
static GraphOp *find_next_operator(Graph *graph, const int *readers,
                                   GraphOp *op)
{
    do {
        int next = op->output_count == 1 ? readers[op->outputs[0]] : NO_READER;

        /* An empty tensor may be read before it is written. */
        op = next > op - graph->ops ? &graph->ops[next] : nullptr;
    } while (op && is_view(op));
    return op && op->output_count == 1 ? op : nullptr;
}

[[nodiscard]]
static const int32_t *get_int32_input(const Graph *graph, const GraphOp *op,
                                      int n, size_t count)
{
    const GraphTensor *list = graph_get_op_input(graph, op, n);

    return list && list->type == GRAPH_INT32 && list->elements == count
               ? list->data
               : nullptr;
}

/*
 * Read the block sizes and padding into `pattern`. Return false unless both
 * operators have the same block sizes and the crops remove only padding.
 */
[[nodiscard]]
static bool read_block_sizes(const Graph *graph, DilationPattern *pattern)
{
    const int32_t *block = get_int32_input(graph, pattern->to_batch,
                                           BLOCK_INPUT, pattern->spatial_rank);
    const int32_t *output_block = get_int32_input(
        graph, pattern->to_space, BLOCK_INPUT, pattern->spatial_rank);
    const int32_t *pads = get_int32_input(
        graph, pattern->to_batch, PADDINGS_INPUT, 2 * pattern->spatial_rank);
    const int32_t *crops = get_int32_input(
        graph, pattern->to_space, PADDINGS_INPUT, 2 * pattern->spatial_rank);

    if (!block || !output_block || !pads || !crops) {
        return false;
    }
    for (int i = 0; i < 2 * pattern->spatial_rank; i++) {
        if (crops[i] < 0 || crops[i] > pads[i]) {
            return false;
        }
        (i % 2 ? pattern->after : pattern->before)[i / 2] = pads[i] - crops[i];
    }
    for (int i = 0; i < pattern->spatial_rank; i++) {
        const GraphTensor *in = graph_get_op_input(graph, pattern->to_batch, 0);
        const GraphTensor *batched =
            graph_get_op_input(graph, pattern->conv, 0);

        pattern->block[i] = block[i];
        if (block[i] < 1 || block[i] != output_block[i] ||
            (int64_t)batched->shape[pattern->axis[i]] * block[i] !=
                (int64_t)in->shape[1 + i] + pads[2 * i] + pads[2 * i + 1]) {
            return false;
        }
    }
    return true;
}

/*
 * Return true if `batched` and `image` have the same shape, ignoring axes of
 * extent 1.
 */
static bool has_matching_shape(const GraphTensor *batched,
                               const GraphTensor *image,
                               const DilationPattern *pattern)
{
    bool same = batched->rank == pattern->spatial_rank + 2 &&
                image->rank == IMAGE_RANK &&
                batched->shape[pattern->spatial_rank + 1] ==
                    image->shape[AXIS_CHANNEL] &&
                batched->elements == image->elements && batched->elements &&
                batched->shape[AXIS_BATCH] == image->shape[AXIS_BATCH];

    for (int i = 0; same && i < pattern->spatial_rank; i++) {
        same = batched->shape[1 + i] == image->shape[pattern->axis[i]];
    }
    return same;
}

[[nodiscard]]
static bool match_pattern(Graph *graph, const int *readers,
                          DilationPattern *pattern)
{
    const GraphTensor *in = graph_get_op_input(graph, pattern->to_batch, 0);
    const GraphTensor *batched, *out;
    const GraphOptions *options;

    pattern->conv = find_next_operator(graph, readers, pattern->to_batch);
    pattern->to_space = pattern->conv
                            ? find_next_operator(graph, readers, pattern->conv)
                            : nullptr;
    if (!in || !pattern->to_space ||
        pattern->to_space->opcode != GRAPH_OP_BATCH_TO_SPACE_ND ||
        (pattern->conv->opcode != GRAPH_OP_CONV_2D &&
         pattern->conv->opcode != GRAPH_OP_DEPTHWISE_CONV_2D)) {
        return false;
    }
    options = &pattern->conv->options;
    batched = graph_get_op_input(graph, pattern->conv, 0);
    out = graph_get_op_output(graph, pattern->to_space, 0);
    pattern->spatial_rank = in->rank - 2;
    pattern->axis[0] =
        pattern->spatial_rank == 1 && batched->shape[AXIS_HEIGHT] == 1
            ? AXIS_WIDTH
            : AXIS_HEIGHT;
    pattern->axis[1] = AXIS_WIDTH;
    return pattern->spatial_rank >= 1 &&
           pattern->spatial_rank <= MAX_SPATIAL_RANK && out->rank == in->rank &&
           in->shape[AXIS_BATCH] == 1 && out->shape[AXIS_BATCH] == 1 &&
           options->padding == GRAPH_PADDING_VALID && options->stride_h == 1 &&
           options->stride_w == 1 && options->dilation_h == 1 &&
           options->dilation_w == 1 &&
           has_matching_shape(graph_get_op_output(graph, pattern->to_batch, 0),
                              batched, pattern) &&
           has_matching_shape(graph_get_op_input(graph, pattern->to_space, 0),
                              graph_get_op_output(graph, pattern->conv, 0),
                              pattern) &&
           read_block_sizes(graph, pattern);
}

static void set_shape(FusedGraph *fused, int index, const int32_t *shape,
                      int rank)
{
    GraphTensor *tensor = &fused->graph.tensors[index];

    tensor->rank = rank;
    tensor->elements = 1;
    for (int axis = 0; axis < rank; axis++) {
        tensor->shape[axis] = shape[axis];
        /* Saturate: lowering rejects a tensor of this size. */
        tensor->elements =
            MIN(tensor->elements * shape[axis], GRAPH_MAX_TENSOR_BYTES);
    }
    tensor->bytes = tensor->elements * graph_get_type_bytes(tensor->type);
    fused->changed[index] = true;
}

/*
 * Give the extents of `unbatched` to the outputs of the operators from `op` up
 * to, but excluding, `end`.
 */
static void set_image_shapes(FusedGraph *fused, const int *readers,
                             const DilationPattern *pattern, const GraphOp *op,
                             const GraphOp *end, const GraphTensor *unbatched)
{
    int32_t image[IMAGE_RANK] = { 1, 1, 1,
                                  unbatched->shape[unbatched->rank - 1] };

    for (int i = 0; i < pattern->spatial_rank; i++) {
        image[pattern->axis[i]] = unbatched->shape[1 + i];
    }
    for (; op != end; op = &fused->graph.ops[readers[op->outputs[0]]]) {
        set_shape(fused, op->outputs[0], image, IMAGE_RANK);
    }
}

static void *track_allocation(FusedGraph *fused, void *memory)
{
    g_ptr_array_add(fused->allocations, memory);
    return memory;
}

static void convert_to_pad(FusedGraph *fused, const DilationPattern *pattern)
{
    const GraphTensor *in =
        graph_get_op_input(&fused->graph, pattern->to_batch, 0);
    int32_t *pairs = track_allocation(fused, g_new0(int32_t, 2 * in->rank));
    int *inputs = track_allocation(fused, g_new(int, 2));
    int32_t shape[GRAPH_MAX_RANK];

    memcpy(shape, in->shape, sizeof(shape));
    for (int i = 0; i < pattern->spatial_rank; i++) {
        pairs[2 * (1 + i)] = pattern->before[i];
        pairs[2 * (1 + i) + 1] = pattern->after[i];
        shape[1 + i] =
            MIN((int64_t)shape[1 + i] + pattern->before[i] + pattern->after[i],
                INT32_MAX);
    }
    set_shape(fused, pattern->to_batch->outputs[0], shape, in->rank);
    inputs[0] = pattern->to_batch->inputs[0];
    inputs[1] = fused->graph.tensor_count++;
    fused->graph.tensors[inputs[1]] = (GraphTensor){
        .name = "paddings",
        .type = GRAPH_INT32,
        .elements = 2 * in->rank,
        .data = pairs,
    };
    pattern->to_batch->opcode = GRAPH_OP_PAD;
    pattern->to_batch->inputs = inputs;
    pattern->to_batch->input_count = 2;
}

static void fuse_pattern(FusedGraph *fused, const int *readers,
                         const DilationPattern *pattern)
{
    Graph *graph = &fused->graph;

    convert_to_pad(fused, pattern);
    set_image_shapes(fused, readers, pattern,
                     &graph->ops[readers[pattern->to_batch->outputs[0]]],
                     pattern->conv,
                     graph_get_op_output(graph, pattern->to_batch, 0));
    set_image_shapes(fused, readers, pattern, pattern->conv, pattern->to_space,
                     graph_get_op_output(graph, pattern->to_space, 0));
    for (int i = 0; i < pattern->spatial_rank; i++) {
        *(pattern->axis[i] == AXIS_HEIGHT
              ? &pattern->conv->options.dilation_h
              : &pattern->conv->options.dilation_w) = pattern->block[i];
    }
    pattern->to_space->opcode = GRAPH_OP_RESHAPE;
}

FusedGraph *fuse_dilated_convs(const Graph *graph)
{
    FusedGraph *fused = g_new(FusedGraph, 1);
    size_t tensor_capacity = graph->tensor_count + graph->op_count;
    g_autofree int *readers = find_readers(graph);

    fused->allocations = g_ptr_array_new_with_free_func(g_free);
    fused->changed = track_allocation(fused, g_new0(bool, tensor_capacity));
    fused->graph = *graph;
    fused->graph.ops = track_allocation(
        fused, g_memdup2(graph->ops, graph->op_count * sizeof(GraphOp)));
    fused->graph.tensors =
        track_allocation(fused, g_new(GraphTensor, tensor_capacity));
    memcpy(fused->graph.tensors, graph->tensors,
           graph->tensor_count * sizeof(GraphTensor));
    for (int i = 0; i < graph->op_count; i++) {
        DilationPattern pattern = { .to_batch = &fused->graph.ops[i] };

        if (pattern.to_batch->opcode == GRAPH_OP_SPACE_TO_BATCH_ND &&
            match_pattern(&fused->graph, readers, &pattern)) {
            fuse_pattern(fused, readers, &pattern);
        }
    }
    return fused;
}

void fused_graph_free(FusedGraph *fused)
{
    g_ptr_array_unref(fused->allocations);
    g_free(fused);
}
