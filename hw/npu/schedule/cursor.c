/* SPDX-License-Identifier: MIT */
/* Stage transitions and bounds checks of the descriptor cursor. */
#include "hw/npu/schedule/cursor.h"

constexpr int SEGMENT_BEATS = 16;

/*
 * Add `step` to `*index` and return true. If that would reach `end`, reset
 * `*index` to 0 and return false.
 */
static bool advance_index(uint32_t *index, uint32_t step, uint32_t end)
{
    bool has_next = step < end - *index;

    *index = has_next ? *index + step : 0;
    return has_next;
}

static uint32_t get_window_bytes(const NpuCursor *cursor,
                                 const NpuDescriptor *d)
{
    return MIN(NPU_PARAM_WINDOW_BYTES,
               d->param_bytes - cursor->window * NPU_PARAM_WINDOW_BYTES);
}

NpuSpan npu_cursor_get_constants_span(const NpuCursor *cursor,
                                      const NpuShape *shape)
{
    const NpuDescriptor *d = &shape->d;

    switch (cursor->stage) {
    case NPU_STAGE_WEIGHTS:
        return (NpuSpan){
            d->weight_base + cursor->offset,
            MIN(NPU_WEIGHT_REQUEST_BYTES, d->weight_bytes - cursor->offset),
        };
    case NPU_STAGE_STREAM:
        return (NpuSpan){
            d->weight_base +
                (cursor->group * shape->reduction + cursor->slice) * NPU_LANES,
            npu_get_multiply_step_count(cursor, shape) * NPU_LANES,
        };
    default:
        return (NpuSpan){
            d->param_base + cursor->window * NPU_PARAM_WINDOW_BYTES +
                cursor->offset,
            MIN(NPU_GROUP_PARAM_BYTES,
                get_window_bytes(cursor, d) - cursor->offset),
        };
    }
}

/*
 * Return the span of the current position's store. For the last position of a
 * row it includes the row gap, which also takes bus cycles.
 */
static NpuSpan get_store_span(const NpuCursor *cursor, const NpuShape *shape)
{
    const NpuDescriptor *d = &shape->d;
    NpuPoint point = npu_get_output_point(cursor, shape, cursor->position);
    NpuSpan store = { npu_get_output_address(d, point), d->out_c };

    if (point.x + 1 == d->out_w && point.y + 1 < d->out_h) {
        store.length += d->output.row_bytes - d->out_w * d->out_c;
    }
    return store;
}

NpuSpan npu_cursor_get_segment(const NpuCursor *cursor, const NpuShape *shape)
{
    NpuSpan store = get_store_span(cursor, shape);
    NpuSpan segment = { store.base + cursor->offset,
                        store.length - cursor->offset };
    uint32_t max_bytes =
        SEGMENT_BEATS * NPU_BEAT_BYTES - segment.base % NPU_BEAT_BYTES;

    segment.length = segment.length > max_bytes
                         ? max_bytes
                         : MIN(segment.length,
                               NPU_PAGE_BYTES - segment.base % NPU_PAGE_BYTES);
    return segment;
}

static NpuStage get_stage_after_check(const NpuShape *shape)
{
    if (shape->d.weight_bytes && !npu_needs_weight_streaming(shape)) {
        return NPU_STAGE_WEIGHTS;
    }
    return shape->d.param_bytes ? NPU_STAGE_PARAMS : NPU_STAGE_SETUP;
}

static NpuStage get_stage_after_pack(const NpuShape *shape)
{
    return npu_needs_weight_streaming(shape) ? NPU_STAGE_STREAM
                                             : NPU_STAGE_PARAM_LOAD;
}

static NpuStage finish_entry(NpuCursor *cursor, const NpuShape *shape)
{
    if (npu_opcode_has_weights(shape->d.opcode) &&
        cursor->window != cursor->group / NPU_WINDOW_GROUPS) {
        cursor->window = cursor->group / NPU_WINDOW_GROUPS;
        return NPU_STAGE_REFILL;
    }
    return npu_can_reuse_input(shape) && cursor->group > 0
               ? get_stage_after_pack(shape)
               : NPU_STAGE_RUN;
}

static bool advance_position(NpuCursor *cursor, const NpuShape *shape)
{
    return advance_index(&cursor->position, 1,
                         npu_get_pass_position_count(cursor, shape));
}

static bool advance_slice(NpuCursor *cursor, const NpuShape *shape)
{
    return advance_index(&cursor->slice,
                         npu_get_slice_term_count(cursor, shape),
                         shape->reduction);
}

static bool advance_lane(NpuCursor *cursor, const NpuShape *shape)
{
    return advance_index(&cursor->lane, 1, npu_get_lane_count(cursor, shape));
}

static NpuStage advance_run(NpuCursor *cursor, const NpuShape *shape)
{
    uint32_t opcode = shape->d.opcode;

    if (advance_index(&cursor->term, npu_get_run_term_count(cursor, shape),
                      npu_get_slice_term_count(cursor, shape)) ||
        (!npu_opcode_is_local_pool(opcode) &&
         advance_position(cursor, shape))) {
        return NPU_STAGE_RUN;
    }
    return npu_opcode_has_weights(opcode) ? NPU_STAGE_PACK
                                          : NPU_STAGE_GATHER_END;
}

static NpuStage finish_gather(NpuCursor *cursor, const NpuShape *shape)
{
    switch (shape->d.opcode) {
    case NPU_OP_ADD:
        return advance_index(&cursor->input, 1, 2) ? NPU_STAGE_RUN
                                                   : NPU_STAGE_ADD;
    case NPU_OP_CLAMP:
        return NPU_STAGE_CLAMP;
    case NPU_OP_GLOBAL_AVERAGE_POOL:
        return NPU_STAGE_GLOBAL_SUM;
    default:
        return NPU_STAGE_POOL;
    }
}

/* Only local pools iterate over positions outside the loop over groups. */
static NpuStage advance_group(NpuCursor *cursor, const NpuShape *shape)
{
    bool has_next =
        advance_index(&cursor->group, 1, npu_get_group_count(&shape->d)) ||
        (npu_opcode_is_local_pool(shape->d.opcode) &&
         advance_position(cursor, shape));

    return has_next ? NPU_STAGE_ENTRY : NPU_STAGE_STORE;
}

static NpuStage finish_segment(NpuCursor *cursor, const NpuShape *shape)
{
    const NpuDescriptor *d = &shape->d;

    if (advance_index(&cursor->offset,
                      npu_cursor_get_segment(cursor, shape).length,
                      get_store_span(cursor, shape).length)) {
        return NPU_STAGE_SEGMENT;
    }
    if (advance_position(cursor, shape)) {
        return NPU_STAGE_STORE;
    }
    if (advance_index(&cursor->pass_first, shape->pass_limit,
                      npu_get_tile_position_count(cursor, shape)) ||
        advance_index(&cursor->tile.x, d->tile_w, d->out_w) ||
        advance_index(&cursor->tile.y, d->tile_h, d->out_h)) {
        return NPU_STAGE_ENTRY;
    }
    return NPU_STAGE_RETIRE;
}

static NpuStage finish_param_read(NpuCursor *cursor, const NpuShape *shape,
                                  NpuStage next)
{
    return advance_index(&cursor->offset, NPU_GROUP_PARAM_BYTES,
                         get_window_bytes(cursor, &shape->d))
               ? cursor->stage
               : next;
}

static NpuStage advance_stage(NpuCursor *cursor, const NpuShape *shape)
{
    bool dense = npu_opcode_is_dense(shape->d.opcode);

    switch (cursor->stage) {
    case NPU_STAGE_CHECK:
        return get_stage_after_check(shape);
    case NPU_STAGE_WEIGHTS:
        return advance_index(&cursor->offset, NPU_WEIGHT_REQUEST_BYTES,
                             shape->d.weight_bytes)
                   ? NPU_STAGE_WEIGHTS
                   : NPU_STAGE_PARAMS;
    case NPU_STAGE_PARAMS:
        return finish_param_read(cursor, shape, NPU_STAGE_SETUP);
    case NPU_STAGE_ENTRY:
        return finish_entry(cursor, shape);
    case NPU_STAGE_REFILL:
        return finish_param_read(cursor, shape, NPU_STAGE_ENTRY);
    case NPU_STAGE_RUN:
        return !dense && npu_get_lane_count(cursor, shape) < NPU_LANES
                   ? NPU_STAGE_CELL_TAIL
                   : advance_run(cursor, shape);
    case NPU_STAGE_CELL_TAIL:
        return advance_run(cursor, shape);
    case NPU_STAGE_GATHER_END:
        return finish_gather(cursor, shape);
    case NPU_STAGE_PACK:
        return npu_can_reuse_input(shape) && advance_slice(cursor, shape)
                   ? NPU_STAGE_RUN
                   : get_stage_after_pack(shape);
    case NPU_STAGE_PARAM_LOAD:
        return dense ? NPU_STAGE_MULTIPLY : NPU_STAGE_DEPTHWISE;
    case NPU_STAGE_MULTIPLY:
        return !npu_can_reuse_input(shape) && advance_slice(cursor, shape)
                   ? NPU_STAGE_RUN
                   : NPU_STAGE_DRAIN;
    case NPU_STAGE_DEPTHWISE:
        return advance_position(cursor, shape) ? cursor->stage
                                               : advance_group(cursor, shape);
    case NPU_STAGE_POOL:
    case NPU_STAGE_DIVIDE:
        return advance_lane(cursor, shape) ? cursor->stage
                                           : advance_group(cursor, shape);
    case NPU_STAGE_GLOBAL_SUM:
        if (advance_lane(cursor, shape)) {
            return cursor->stage;
        }
        return advance_slice(cursor, shape) ? NPU_STAGE_ENTRY
                                            : NPU_STAGE_DIVIDE;
    case NPU_STAGE_DRAIN:
    case NPU_STAGE_ADD:
    case NPU_STAGE_CLAMP:
        return advance_group(cursor, shape);
    case NPU_STAGE_SEGMENT:
        return finish_segment(cursor, shape);
    default:
        return cursor->stage + 1;
    }
}

void npu_cursor_advance(NpuCursor *cursor, const NpuShape *shape)
{
    cursor->stage = advance_stage(cursor, shape);
}

/* Return whether a layer of this `shape` ever executes `stage`. */
static bool has_stage(const NpuShape *shape, NpuStage stage)
{
    uint32_t opcode = shape->d.opcode;

    switch (stage) {
    case NPU_STAGE_WEIGHTS:
        return get_stage_after_check(shape) == NPU_STAGE_WEIGHTS;
    case NPU_STAGE_PARAMS:
        return shape->d.param_bytes > 0;
    case NPU_STAGE_STREAM:
        return npu_needs_weight_streaming(shape);
    case NPU_STAGE_REFILL:
    case NPU_STAGE_PACK:
    case NPU_STAGE_PARAM_LOAD:
        return npu_opcode_has_weights(opcode);
    case NPU_STAGE_GATHER_END:
        return !npu_opcode_has_weights(opcode);
    case NPU_STAGE_MULTIPLY:
    case NPU_STAGE_DRAIN:
        return npu_opcode_is_dense(opcode);
    case NPU_STAGE_DEPTHWISE:
        return opcode == NPU_OP_DEPTHWISE3X3;
    case NPU_STAGE_ADD:
        return opcode == NPU_OP_ADD;
    case NPU_STAGE_CLAMP:
        return opcode == NPU_OP_CLAMP;
    case NPU_STAGE_POOL:
        return npu_opcode_is_local_pool(opcode);
    case NPU_STAGE_GLOBAL_SUM:
    case NPU_STAGE_DIVIDE:
        return opcode == NPU_OP_GLOBAL_AVERAGE_POOL;
    default:
        return stage < NPU_STAGE_COUNT;
    }
}

static uint64_t get_offset_limit(const NpuCursor *cursor, const NpuShape *shape)
{
    switch (cursor->stage) {
    case NPU_STAGE_WEIGHTS:
        return shape->d.weight_bytes;
    case NPU_STAGE_PARAMS:
    case NPU_STAGE_REFILL:
        return get_window_bytes(cursor, &shape->d);
    case NPU_STAGE_SEGMENT:
        return get_store_span(cursor, shape).length;
    default:
        return 1;
    }
}

/* `cursor->slice` can be nonzero only for some layers and stages. */
static bool is_slice_valid(const NpuCursor *cursor, const NpuShape *shape)
{
    if (npu_can_reuse_input(shape)) {
        return cursor->slice == 0 || cursor->stage == NPU_STAGE_RUN ||
               cursor->stage == NPU_STAGE_PACK;
    }
    return cursor->slice == 0 || shape->reduction > NPU_MAX_K_SLICE;
}

bool npu_cursor_is_valid(const NpuCursor *cursor, const NpuShape *shape)
{
    const NpuDescriptor *d = &shape->d;
    bool gathering =
        cursor->stage == NPU_STAGE_RUN || cursor->stage == NPU_STAGE_CELL_TAIL;
    bool in_lanes =
        cursor->stage >= NPU_STAGE_POOL && cursor->stage <= NPU_STAGE_DIVIDE;
    bool past_setup = cursor->stage > NPU_STAGE_SETUP;

    return has_stage(shape, cursor->stage) && cursor->tile.y < d->out_h &&
           cursor->tile.x < d->out_w &&
           cursor->pass_first < npu_get_tile_position_count(cursor, shape) &&
           cursor->group < npu_get_group_count(d) &&
           (cursor->window == 0 ||
            (uint64_t)cursor->window * NPU_PARAM_WINDOW_BYTES <
                d->param_bytes) &&
           cursor->slice < shape->reduction && is_slice_valid(cursor, shape) &&
           cursor->input <= (d->opcode == NPU_OP_ADD) &&
           cursor->position <
               (past_setup ? npu_get_pass_position_count(cursor, shape) : 1) &&
           cursor->term <
               (gathering ? npu_get_slice_term_count(cursor, shape) : 1) &&
           cursor->lane < (in_lanes ? npu_get_lane_count(cursor, shape) : 1) &&
           cursor->offset < get_offset_limit(cursor, shape);
}
