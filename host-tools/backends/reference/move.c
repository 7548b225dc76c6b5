/* SPDX-License-Identifier: MIT */
/* Operators that only move bytes: reshapes, padding and batch shuffles. */
#include "host-tools/backends/reference/step.h"

constexpr int PADV2_VALUE_INPUT = 2;

/* Convert the `coordinates` of an output element to those of its source. */
typedef void CoordinateMapFn(const Step *step, int64_t *coordinates);

typedef struct MoveParams {
    CoordinateMapFn *map_coordinates;
    int8_t fill; /* for source coordinates outside the input */
    int32_t block[GRAPH_MAX_RANK];
    int32_t padding[GRAPH_MAX_RANK][2]; /* padding or crop: before, after */
} MoveParams;

[[nodiscard]]
static bool evaluate_copy(Step *step, GError **)
{
    memcpy(step->result, step->source[0], step->out->bytes);
    return true;
}

bool reference_prepare_reshape(Step *step, GError **error)
{
    step->evaluate = evaluate_copy;
    if (step->in[0]->type != step->out->type) {
        return fail_invalid_input(
            error, "the output is %s, expected the input's type %s",
            graph_get_type_name(step->out->type),
            graph_get_type_name(step->in[0]->type));
    }
    return step_check_same_size(step, error);
}

static int8_t get_input_element(const Step *step, const int64_t *coordinates,
                                int8_t fill)
{
    const GraphTensor *in = step->in[0];
    size_t index = 0;

    for (int axis = 0; axis < in->rank; axis++) {
        if (coordinates[axis] < 0 || coordinates[axis] >= in->shape[axis]) {
            return fill;
        }
        index = index * in->shape[axis] + coordinates[axis];
    }
    return step->source[0][index];
}

[[nodiscard]]
static bool evaluate_move(Step *step, GError **)
{
    const GraphTensor *out = step->out;
    const MoveParams *move = step->params;

    for (size_t i = 0; i < out->elements; i++) {
        int64_t coordinates[GRAPH_MAX_RANK] = {};
        size_t remainder = i;

        for (int axis = out->rank - 1; axis >= 0; axis--) {
            coordinates[axis] = remainder % out->shape[axis];
            remainder /= out->shape[axis];
        }
        move->map_coordinates(step, coordinates);
        step->result[i] = get_input_element(step, coordinates, move->fill);
    }
    return true;
}

[[nodiscard]]
static bool prepare_move(Step *step, CoordinateMapFn *map_coordinates,
                         GError **error)
{
    MoveParams *move = g_new0(MoveParams, 1);

    step->params = move;
    step->evaluate = evaluate_move;
    if (!step_check_same_quantization(step, error)) {
        return false;
    }
    move->map_coordinates = map_coordinates;
    move->fill = step->out->zero_points[0];
    for (int axis = 0; axis < GRAPH_MAX_RANK; axis++) {
        move->block[axis] = 1;
    }
    return step->in[0]->rank == step->out->rank ||
           fail_invalid_input(
               error, "the output has rank %d, expected the input's rank %d",
               step->out->rank, step->in[0]->rank);
}

/*
 * Check that, along each axis from `first_axis`, the padded extent of
 * `unpadded` equals the extent of `blocked` times the block size.
 */
[[nodiscard]]
static bool check_padding(const MoveParams *move, const GraphTensor *unpadded,
                          const GraphTensor *blocked, int first_axis,
                          GError **error)
{
    for (int axis = first_axis; axis < unpadded->rank; axis++) {
        int64_t before = move->padding[axis][0], after = move->padding[axis][1];

        if (before < 0 || after < 0 ||
            before + unpadded->shape[axis] + after !=
                (int64_t)blocked->shape[axis] * move->block[axis]) {
            return fail_invalid_input(
                error,
                "axis %d: extent %d with padding %d and %d does "
                "not match extent %d with block size %d",
                axis, unpadded->shape[axis], move->padding[axis][0],
                move->padding[axis][1], blocked->shape[axis],
                move->block[axis]);
        }
    }
    return true;
}

[[nodiscard]]
static bool read_padding(Step *step, int input, int first_axis, int axis_count,
                         GError **error)
{
    MoveParams *move = step->params;
    int32_t values[2 * GRAPH_MAX_RANK];

    if (!step_read_integers(step, input, 2 * axis_count, values, error)) {
        return false;
    }
    memcpy(move->padding + first_axis, values,
           axis_count * sizeof(move->padding[0]));
    return true;
}

static void map_pad_coordinates(const Step *step, int64_t *coordinates)
{
    const MoveParams *move = step->params;

    for (int axis = 0; axis < step->out->rank; axis++) {
        coordinates[axis] -= move->padding[axis][0];
    }
}

[[nodiscard]]
static bool read_fill_value(Step *step, GError **error)
{
    const GraphTensor *value =
        graph_get_op_input(step->graph, step->op, PADV2_VALUE_INPUT);
    MoveParams *move = step->params;

    if (!value) {
        return true;
    }
    if (!value->data || value->type != GRAPH_INT8 || value->elements != 1) {
        return fail_invalid_input(
            error, "the padding value must be one int8 constant");
    }
    move->fill = *(const int8_t *)value->data;
    return true;
}

bool reference_prepare_pad(Step *step, GError **error)
{
    return prepare_move(step, map_pad_coordinates, error) &&
           read_fill_value(step, error) &&
           read_padding(step, 1, 0, step->out->rank, error) &&
           check_padding(step->params, step->in[0], step->out, 0, error);
}

/* The spatial axes are all but the first and the last. */
[[nodiscard]]
static bool read_blocks(Step *step, const GraphTensor *unpadded,
                        const GraphTensor *blocked, GError **error)
{
    MoveParams *move = step->params;
    int spatial_rank = unpadded->rank - 2;
    int64_t batch_size = unpadded->shape[AXIS_N];

    if (spatial_rank < 1) {
        return fail_invalid_input(error,
                                  "the input has rank %d, expected at least 3",
                                  unpadded->rank);
    }
    if (!step_read_integers(step, 1, spatial_rank, move->block + AXIS_H,
                            error) ||
        !read_padding(step, 2, AXIS_H, spatial_rank, error) ||
        !check_padding(move, unpadded, blocked, AXIS_H, error)) {
        return false;
    }
    for (int axis = AXIS_H; axis <= spatial_rank && fixed_is_int32(batch_size);
         axis++) {
        batch_size *= move->block[axis];
    }
    return batch_size == blocked->shape[AXIS_N] ||
           fail_invalid_input(
               error,
               "batch size %d is not batch size %d times the number of blocks",
               blocked->shape[AXIS_N], unpadded->shape[AXIS_N]);
}

static void map_space_to_batch_coordinates(const Step *step,
                                           int64_t *coordinates)
{
    const MoveParams *move = step->params;
    int batch_size = step->in[0]->shape[AXIS_N];
    int64_t block_index = coordinates[AXIS_N] / batch_size;

    coordinates[AXIS_N] %= batch_size;
    for (int axis = step->out->rank - 1; axis >= AXIS_H; axis--) {
        int block = move->block[axis];

        coordinates[axis] = coordinates[axis] * block + block_index % block -
                            move->padding[axis][0];
        block_index /= block;
    }
}

bool reference_prepare_space_to_batch(Step *step, GError **error)
{
    return prepare_move(step, map_space_to_batch_coordinates, error) &&
           read_blocks(step, step->in[0], step->out, error);
}

static void map_batch_to_space_coordinates(const Step *step,
                                           int64_t *coordinates)
{
    const MoveParams *move = step->params;
    int64_t block_index = 0;

    for (int axis = AXIS_H; axis < step->out->rank; axis++) {
        int64_t uncropped = coordinates[axis] + move->padding[axis][0];

        block_index =
            block_index * move->block[axis] + uncropped % move->block[axis];
        coordinates[axis] = uncropped / move->block[axis];
    }
    coordinates[AXIS_N] += block_index * step->out->shape[AXIS_N];
}

bool reference_prepare_batch_to_space(Step *step, GError **error)
{
    return prepare_move(step, map_batch_to_space_coordinates, error) &&
           read_blocks(step, step->out, step->in[0], error);
}
