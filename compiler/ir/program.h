/* SPDX-License-Identifier: MIT */
/*
 * The intermediate representation between lowering and packaging: layers and
 * CPU steps that operate on buffers without addresses.
 */
#ifndef COMPILER_IR_PROGRAM_H
#define COMPILER_IR_PROGRAM_H

#include "compiler/compile.h"
#include "compiler/ir/filter.h"

constexpr int PROGRAM_MAX_LAYERS = 65535; /* the maximum of JOB_COUNT */

typedef struct Buffer {
    uint32_t bytes; /* grows to cover every access by a layer */
    bool constant;  /* in the weights region rather than the arena */
    /* Constant contents; zero-extended beyond data_bytes. */
    const void *data;
    uint32_t data_bytes;
    bool model_input, model_output;
    /* Live range, set by arena_allocate(), in the units of PackageTensor. */
    uint32_t first_unit, ready_after, live_until;
    uint32_t offset; /* in its region */
} Buffer;

typedef struct BufferRef {
    uint32_t buffer, offset;
} BufferRef;

/* The transformations applied to a layer, for the report. */
typedef enum LayerFlag {
    LAYER_SPLIT_FOR_SIZE = 1 << 0,
    LAYER_SUMS_CLEARED = 1 << 1,
    LAYER_STORES_ALIGNED = 1 << 2,
    LAYER_SPLIT_FOR_ERRATUM = 1 << 3,
    LAYER_LAYOUT_RESET = 1 << 4,
} LayerFlag;

/* A descriptor whose base addresses are offsets into its buffers. */
typedef struct Layer {
    NpuDescriptor d;
    uint32_t input0, input1, output; /* buffer indices */
    Filter filter;
    Requant requant;
    int op_index;
    const char *role; /* nullptr for the operator's main layers */
    bool workaround;
    unsigned flags;
    /*
     * If nonzero, this is the channel count of the output, and input0 holds the
     * full output tensor with padded channels.
     */
    uint32_t padded_channels;
} Layer;

typedef struct CpuStep {
    rs_npu_step_t step;
    uint32_t input, output; /* buffer indices */
} CpuStep;

typedef struct Program {
    CompileOptions options;
    GArray *buffers;                        /* Buffer */
    GArray *pre_job_steps, *post_job_steps; /* CpuStep */
    GArray *layers;                         /* Layer */
    GPtrArray *allocations; /* allocations that layers point to */
    GHashTable *estimates;  /* cache of cost_estimate() */
    int op_index;           /* assigned to each added layer */
} Program;

Program *program_new(const CompileOptions *options);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

/* Add a buffer of `bytes` bytes, and return its index. */
uint32_t program_add_buffer(Program *program, uint32_t bytes);
uint32_t program_add_constant(Program *program, const void *data,
                              uint32_t bytes);

/* Allocate `count` zero-initialized channels, which `program` owns. */
Channel *program_new_channels(Program *program, uint32_t count);

/*
 * Append a copy of `layer` and compute its operand sizes. `layer` must be
 * within the descriptor's limits.
 */
void program_add_layer(Program *program, const Layer *layer);

/*
 * Return true if `program` exceeds PROGRAM_MAX_LAYERS. program_add_layer() then
 * drops further layers.
 */
static inline bool program_is_full(const Program *program)
{
    return program->layers->len > PROGRAM_MAX_LAYERS;
}

static inline Buffer *program_get_buffer(const Program *program, uint32_t index)
{
    return &g_array_index(program->buffers, Buffer, index);
}

static inline Layer *program_get_layer(const Program *program, uint32_t index)
{
    return &g_array_index(program->layers, Layer, index);
}

static inline unsigned buffer_get_region(const Buffer *buffer)
{
    return buffer->constant ? RS_NPU_REGION_WEIGHTS : RS_NPU_REGION_ARENA;
}

/*
 * Return a layer from `input` to `output` with a 1x1 window, the full int8
 * activation range and no shape.
 */
Layer layer_new(NpuOpcode opcode, BufferRef input, BufferRef output);

/*
 * Give all operands of `layer` the same `height` and `width`, and no row gaps.
 */
void layer_set_shape(Layer *layer, uint32_t height, uint32_t width,
                     uint32_t in_c, uint32_t out_c);

/*
 * Set the row strides of `layer` to width * channels, for contiguous operands.
 */
void layer_set_contiguous_strides(Layer *layer);

/*
 * Add `input_bytes` to both input bases and `output_bytes` to the output base.
 */
void layer_advance(Layer *layer, uint32_t input_bytes, uint32_t output_bytes);

#endif
