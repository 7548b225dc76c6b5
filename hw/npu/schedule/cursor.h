/* SPDX-License-Identifier: MIT */
/*
 * The loop nest of a descriptor as a resumable iterator. It defines only the
 * order of the stages, independent of cycles, memory and data.
 */
#ifndef HW_NPU_SCHEDULE_CURSOR_H
#define HW_NPU_SCHEDULE_CURSOR_H

#include <glib.h>

#include "hw/npu/schedule/cost.h"

constexpr int NPU_BEAT_BYTES = 8;
constexpr int NPU_BURST_BYTES = 8 * NPU_BEAT_BYTES;
constexpr int NPU_WORD_BYTES = 4; /* of the local store */
constexpr int NPU_PAGE_BYTES = 4096;
constexpr int NPU_INPUT_BYTES = NPU_LANES * NPU_MAX_K_SLICE;
constexpr int NPU_STAGING_BYTES = 8192;
/* Larger weights are streamed for each group. */
constexpr int NPU_RESIDENT_WEIGHT_BYTES = 16384;
constexpr int NPU_WEIGHT_REQUEST_BYTES = 8192;
constexpr int NPU_PARAM_WINDOW_BYTES = 8192;
constexpr int NPU_GROUP_PARAM_BYTES = NPU_LANES * NPU_CHANNEL_PARAM_BYTES;
constexpr int NPU_WINDOW_GROUPS =
    NPU_PARAM_WINDOW_BYTES / NPU_GROUP_PARAM_BYTES;
constexpr int NPU_DEPTHWISE_TAPS = 9;

/* A stage is one local operation, one read request or one store segment. */
typedef enum NpuStage : uint32_t {
    NPU_STAGE_FETCH,
    NPU_STAGE_CHECK,
    NPU_STAGE_WEIGHTS,
    NPU_STAGE_PARAMS,
    NPU_STAGE_SETUP,
    NPU_STAGE_ENTRY,
    NPU_STAGE_REFILL,    /* loads a later parameter window */
    NPU_STAGE_RUN,       /* gathers one contiguous run of input bytes */
    NPU_STAGE_CELL_TAIL, /* fills a cell's unused lanes */
    NPU_STAGE_GATHER_END,
    NPU_STAGE_PACK,
    NPU_STAGE_STREAM,
    NPU_STAGE_PARAM_LOAD,
    NPU_STAGE_MULTIPLY,
    NPU_STAGE_DRAIN,
    NPU_STAGE_DEPTHWISE,
    NPU_STAGE_ADD,
    NPU_STAGE_CLAMP,
    NPU_STAGE_POOL,
    NPU_STAGE_GLOBAL_SUM,
    NPU_STAGE_DIVIDE,
    NPU_STAGE_STORE,
    NPU_STAGE_SEGMENT,
    NPU_STAGE_RETIRE,
    NPU_STAGE_COUNT
} NpuStage;

/* A validated descriptor and its loop bounds. */
typedef struct NpuShape {
    NpuDescriptor d;
    uint32_t reduction;
    uint32_t pass_limit;
} NpuShape;

static inline NpuShape npu_make_shape(const NpuDescriptor *d,
                                      const NpuStagingLayout *layout)
{
    return (NpuShape){ *d, npu_get_reduction_length(d), layout->pass_limit };
}

typedef struct NpuPoint {
    uint32_t y, x;
} NpuPoint;

/* Loop indices, outermost first. All zero is the start of a descriptor. */
typedef struct NpuCursor {
    NpuStage stage;
    NpuPoint tile;       /* first output position of the tile */
    uint32_t pass_first; /* index in the tile of the pass's first position */
    uint32_t group;
    uint32_t window;   /* index of the loaded parameter window */
    uint32_t slice;    /* index in the reduction of the slice's first term */
    uint32_t input;    /* input index: 0, or 1 for ADD's second input */
    uint32_t position; /* index within the pass */
    uint32_t term;     /* index within the slice */
    uint32_t lane;
    uint32_t offset; /* byte offset in the constants or in a position's store */
} NpuCursor;

/* Advance `cursor` to the next stage. It must not be at NPU_STAGE_RETIRE. */
void npu_cursor_advance(NpuCursor *cursor, const NpuShape *shape);

/* Return whether an untrusted `cursor` is within the bounds of `shape`. */
bool npu_cursor_is_valid(const NpuCursor *cursor, const NpuShape *shape);

/* Return the span of the read request or store segment at `cursor`. */
NpuSpan npu_cursor_get_constants_span(const NpuCursor *cursor,
                                      const NpuShape *shape);
NpuSpan npu_cursor_get_segment(const NpuCursor *cursor, const NpuShape *shape);

static inline uint32_t npu_get_staging_stride(uint32_t channels)
{
    return (channels + NPU_WORD_BYTES - 1) / NPU_WORD_BYTES * NPU_WORD_BYTES;
}

static inline uint32_t npu_get_output_address(const NpuDescriptor *d,
                                              NpuPoint point)
{
    return d->output.base + point.y * d->output.row_bytes + point.x * d->out_c;
}

static inline bool npu_needs_weight_streaming(const NpuShape *shape)
{
    return shape->d.weight_bytes > NPU_RESIDENT_WEIGHT_BYTES;
}

/* Return whether `shape` is a dense layer that packs its input only once. */
static inline bool npu_can_reuse_input(const NpuShape *shape)
{
    return npu_opcode_is_dense(shape->d.opcode) &&
           shape->reduction <= NPU_MAX_K_SLICE;
}

static inline uint32_t npu_get_tile_width(const NpuCursor *cursor,
                                          const NpuShape *shape)
{
    return MIN(shape->d.tile_w, shape->d.out_w - cursor->tile.x);
}

static inline uint32_t npu_get_tile_position_count(const NpuCursor *cursor,
                                                   const NpuShape *shape)
{
    return MIN(shape->d.tile_h, shape->d.out_h - cursor->tile.y) *
           npu_get_tile_width(cursor, shape);
}

/* Return P, the number of output positions in the current pass. */
static inline uint32_t npu_get_pass_position_count(const NpuCursor *cursor,
                                                   const NpuShape *shape)
{
    return MIN(shape->pass_limit,
               npu_get_tile_position_count(cursor, shape) - cursor->pass_first);
}

static inline NpuPoint npu_get_output_point(const NpuCursor *cursor,
                                            const NpuShape *shape,
                                            uint32_t position)
{
    uint32_t tile_width = npu_get_tile_width(cursor, shape);
    uint32_t index = cursor->pass_first + position;

    return (NpuPoint){ cursor->tile.y + index / tile_width,
                       cursor->tile.x + index % tile_width };
}

/* Return C, the number of channels in the current group. */
static inline uint32_t npu_get_lane_count(const NpuCursor *cursor,
                                          const NpuShape *shape)
{
    return MIN(NPU_LANES, shape->d.out_c - cursor->group * NPU_LANES);
}

/* Return L, the number of terms per position in the current slice. */
static inline uint32_t npu_get_slice_term_count(const NpuCursor *cursor,
                                                const NpuShape *shape)
{
    uint32_t max_terms = npu_opcode_is_dense(shape->d.opcode) ? shape->d.k_slice
                                                              : NPU_MAX_K_SLICE;

    return MIN(max_terms, shape->reduction - cursor->slice);
}

/* Return the number of steps in a multiply. Each uses one row of weights. */
static inline uint32_t npu_get_multiply_step_count(const NpuCursor *cursor,
                                                   const NpuShape *shape)
{
    return npu_can_reuse_input(shape) ? shape->reduction
                                      : npu_get_slice_term_count(cursor, shape);
}

/*
 * Return the number of terms in the current run. For a dense layer, a run
 * extends to the end of its tap or of the slice.
 */
static inline uint32_t npu_get_run_term_count(const NpuCursor *cursor,
                                              const NpuShape *shape)
{
    uint32_t in_c = shape->d.in_c;

    if (!npu_opcode_is_dense(shape->d.opcode)) {
        return 1;
    }
    return MIN(in_c - (cursor->slice + cursor->term) % in_c,
               npu_get_slice_term_count(cursor, shape) - cursor->term);
}

/*
 * Set `*input` to the input coordinates of `tap` for the position `output`.
 * Return false if they are in the padding.
 */
[[nodiscard]]
static inline bool npu_map_tap_to_input(const NpuDescriptor *d, NpuPoint output,
                                        uint32_t tap, NpuPoint *input)
{
    uint32_t width =
        d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL ? d->in_w : d->kernel_w;

    input->y = output.y * d->stride_h + tap / width - d->pad_top;
    input->x = output.x * d->stride_w + tap % width - d->pad_left;
    return input->y < d->in_h && input->x < d->in_w;
}

#endif
