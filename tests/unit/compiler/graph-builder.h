/* SPDX-License-Identifier: MIT */
/*
 * Build graphs in memory, with seeded weights and with scales that spread the
 * results over the int8 range. Tensors are identified by index, and each
 * builder_add_*() function returns the index of its output.
 */
#ifndef TESTS_UNIT_COMPILER_GRAPH_BUILDER_H
#define TESTS_UNIT_COMPILER_GRAPH_BUILDER_H

#include "compiler/ir/graph.h"

typedef struct GraphBuilder {
    Graph *graph;
    GRand *rand;
} GraphBuilder;

/* The extents, terminated by the first 0. */
typedef struct Shape {
    int32_t extent[GRAPH_MAX_RANK];
} Shape;
#define SHAPE(...) ((Shape){ { __VA_ARGS__ } })

/* Each pair is height, then width. 0 is treated as 1. */
typedef struct Kernel {
    int32_t size[2], stride[2], dilation[2];
    int32_t filters; /* the depth multiplier, if depthwise */
    bool same, per_tensor, no_bias;
    GraphActivation activation;
} Kernel;
#define KERNEL(...) ((Kernel){ __VA_ARGS__ })

GraphBuilder builder_new(uint32_t seed);
/* Return a builder whose tensor 0 is an int8 input of shape `input`. */
GraphBuilder builder_new_with_input(Shape input);
/* Return the graph. Every operator result that is never read is an output. */
Graph *builder_finish(GraphBuilder *builder);

static inline GraphTensor *builder_get_tensor(const GraphBuilder *builder,
                                              int index)
{
    return &builder->graph->tensors[index];
}

static inline GraphOp *builder_get_last_op(const GraphBuilder *builder)
{
    return &builder->graph->ops[builder->graph->op_count - 1];
}

/* Return a random integer in [min, max]. */
static inline int32_t builder_get_random(GraphBuilder *builder, int32_t min,
                                         int32_t max)
{
    return g_rand_int_range(builder->rand, min, max + 1);
}

void tensor_set_shape(GraphTensor *tensor, Shape shape);
Shape tensor_get_shape(const GraphTensor *tensor);

int builder_add_input(GraphBuilder *builder, GraphType type, Shape shape);
int builder_add_constant(GraphBuilder *builder, Shape shape);

/* Add a CONV_2D, DEPTHWISE_CONV_2D, MAX_POOL_2D or AVERAGE_POOL_2D. */
int builder_add_window_op(GraphBuilder *builder, GraphOpcode opcode, int in,
                          Kernel kernel);
int builder_add_conv(GraphBuilder *builder, int in, Kernel kernel);
/*
 * Add a stride-1 convolution between SPACE_TO_BATCH_ND and BATCH_TO_SPACE_ND,
 * as the converter does for a dynamic batch size.
 */
int builder_add_space_to_batch_conv(GraphBuilder *builder, GraphOpcode opcode,
                                    int in, Kernel kernel);
/* Add a FULLY_CONNECTED over the last axis of `in`. */
int builder_add_dense(GraphBuilder *builder, int in, Kernel kernel);
int builder_add_sum(GraphBuilder *builder, int a, int b);
/* Add a MEAN over `count` axes from `first`, which keep an extent of 1. */
int builder_add_mean(GraphBuilder *builder, int in, int first, int count);
int builder_add_pad(GraphBuilder *builder, int in, Shape before, Shape after);
int builder_add_reshape(GraphBuilder *builder, int in, Shape shape);
/* Add an operator whose output has the shape of `in` and a new scale. */
int builder_add_unary_op(GraphBuilder *builder, GraphOpcode opcode, int in,
                         GraphType type);
/*
 * Copy the quantization of tensor `source` to tensor `destination`, converting
 * the zero point between int8 and uint8.
 */
void builder_copy_quantization(GraphBuilder *builder, int destination,
                               int source);

#endif
