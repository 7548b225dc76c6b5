/* SPDX-License-Identifier: MIT */
/*
 * Numerical profile 1 on the local store. Every update is checked, and every
 * fault is raised in the same cycle as on the RTL. Layers that the kernels do
 * not support run here.
 */
#include <stdckdint.h>

#include "hw/npu/abi/numerics.h"
#include "hw/npu/schedule/job.h"

constexpr int MAX_PRODUCT = 255 * 128;
constexpr int ADD_INPUT_BYTES = NPU_LANES * NPU_LANES;
constexpr int PARAM_WORDS = NPU_CHANNEL_PARAM_BYTES / sizeof(int32_t);

typedef enum ParamKind {
    PARAM_BIAS,
    PARAM_MULTIPLIER,
    PARAM_SHIFT,
    PARAM_LEFT_SHIFT,
    PARAM_RESERVED,
} ParamKind;

static const ParamKind channel_schema[] = { PARAM_BIAS, PARAM_MULTIPLIER,
                                            PARAM_SHIFT, PARAM_RESERVED };
static const ParamKind add_schema[] = {
    PARAM_LEFT_SHIFT, PARAM_MULTIPLIER, PARAM_SHIFT, PARAM_MULTIPLIER,
    PARAM_SHIFT,      PARAM_MULTIPLIER, PARAM_SHIFT, PARAM_RESERVED,
};

/* Return parameter `word` of the cursor's group, or of an ADD. */
static int32_t get_param(const NpuExecContext *ctx, uint32_t word)
{
    const NpuJob *job = ctx->job;
    uint32_t group = job->shape.d.opcode == NPU_OP_ADD
                         ? 0
                         : job->cursor.group % NPU_WINDOW_GROUPS;
    int32_t value;

    memcpy(&value,
           ctx->local->params + group * NPU_GROUP_PARAM_BYTES +
               word * sizeof(value),
           sizeof(value));
    return GINT32_FROM_LE(value);
}

/*
 * Return the scale at `word`, clamped because a loaded state may hold any
 * bytes. Valid parameters are unchanged.
 */
static NpuScale get_scale(const NpuExecContext *ctx, uint32_t word)
{
    int32_t multiplier = get_param(ctx, word);
    int32_t shift = get_param(ctx, word + 1);

    return (NpuScale){ MAX(multiplier, 0),
                       CLAMP(shift, NPU_MIN_SHIFT, NPU_MAX_SHIFT) };
}

/* Return the rule that `value` violates for its `kind`, or nullptr. */
static const char *find_violated_rule(ParamKind kind, int32_t value)
{
    switch (kind) {
    case PARAM_MULTIPLIER:
        return value >= 0 ? nullptr : "a multiplier must not be negative";
    case PARAM_SHIFT:
        return value >= NPU_MIN_SHIFT && value <= NPU_MAX_SHIFT
                   ? nullptr
                   : "a shift must be -31 to 30";
    case PARAM_LEFT_SHIFT:
        return value == NPU_ADD_LEFT_SHIFT ? nullptr
                                           : "the left shift must be 20";
    case PARAM_RESERVED:
        return value == 0 ? nullptr : "a reserved word must be 0";
    default:
        return nullptr;
    }
}

void npu_datapath_check_add_params(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;

    for (uint32_t word = 0; word < G_N_ELEMENTS(add_schema); word++) {
        const char *rule =
            find_violated_rule(add_schema[word], get_param(ctx, word));

        if (rule) {
            npu_job_raise_fault(
                job, job->step.start + 2 * word + 3, NPU_FAULT_DESCRIPTOR, 0,
                NPU_INFO_NO_LANE,
                "word %u of the parameters at 0x%08x is %d, but %s", word,
                job->shape.d.param_base, get_param(ctx, word), rule);
        }
    }
}

static uint32_t get_channel(const NpuJob *job, uint32_t lane)
{
    return job->cursor.group * NPU_LANES + lane;
}

static void load_params(NpuExecContext *ctx, uint32_t lane_count)
{
    NpuJob *job = ctx->job;

    for (uint32_t word = 0; word < lane_count * PARAM_WORDS; word++) {
        const char *rule = find_violated_rule(
            channel_schema[word % PARAM_WORDS], get_param(ctx, word));
        uint32_t channel = get_channel(job, word / PARAM_WORDS);

        if (rule) {
            npu_job_raise_fault(
                job, job->step.start + 2 * word + 2, NPU_FAULT_DESCRIPTOR, 0,
                NPU_INFO_NO_LANE,
                "word %u of channel %u's parameters at 0x%08x is %d, but %s",
                word % PARAM_WORDS, channel,
                job->shape.d.param_base + channel * NPU_CHANNEL_PARAM_BYTES,
                get_param(ctx, word), rule);
        }
    }
    if (job->cursor.slice > 0) {
        return;
    }
    for (uint32_t p = 0; p < NPU_LANES; p++) {
        for (uint32_t c = 0; c < NPU_LANES; c++) {
            ctx->local->sums[p][c] =
                c < lane_count ? get_param(ctx, c * PARAM_WORDS) : 0;
        }
    }
}

void npu_datapath_check_weights(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    NpuSpan request = npu_cursor_get_constants_span(&job->cursor, &job->shape);
    const int8_t *weights = ctx->local->weights + job->cursor.offset;
    const int8_t *invalid = memchr(weights, INT8_MIN, request.length);

    if (invalid) {
        npu_job_raise_fault(
            job, job->step.end, NPU_FAULT_DESCRIPTOR, job->shape.d.weight_base,
            NPU_INFO_NO_LANE,
            "the weight at 0x%08x is -128, but must be -127 to 127",
            (uint32_t)(request.base + (invalid - weights)));
    }
}

uint32_t npu_datapath_get_input_offset(const NpuJob *job)
{
    const NpuCursor *cursor = &job->cursor;

    switch (job->shape.d.opcode) {
    case NPU_OP_CONV2D:
    case NPU_OP_FULLY_CONNECTED:
        return cursor->position * NPU_MAX_K_SLICE + cursor->term +
               (npu_can_reuse_input(&job->shape) ? cursor->slice : 0);
    case NPU_OP_DEPTHWISE3X3:
        return (cursor->position * NPU_DEPTHWISE_TAPS + cursor->term) *
               NPU_LANES;
    case NPU_OP_ADD:
    case NPU_OP_CLAMP:
        return cursor->input * ADD_INPUT_BYTES + cursor->position * NPU_LANES;
    default:
        return cursor->term * NPU_LANES;
    }
}

static const int8_t *get_group_weights(const NpuExecContext *ctx)
{
    const NpuJob *job = ctx->job;
    uint32_t row = job->cursor.group * job->shape.reduction + job->cursor.slice;

    return ctx->local->weights +
           (npu_needs_weight_streaming(&job->shape) ? 0 : row * NPU_LANES);
}

/*
 * Raise an overflow of `quantity` at position `p` and channel `c`, `delay`
 * cycles into the step. `lane` is reported in FAULT_INFO.
 */
static void raise_overflow(NpuJob *job, uint32_t delay, uint32_t lane,
                           uint32_t p, uint32_t c, const char *quantity)
{
    NpuPoint point = npu_get_output_point(&job->cursor, &job->shape, p);

    npu_job_raise_fault(job, job->step.start + delay, NPU_FAULT_ARITHMETIC, 0,
                        lane << NPU_INFO_LANE_SHIFT,
                        "%s for output row %u, column %u, channel %u overflows "
                        "int32",
                        quantity, point.y, point.x, get_channel(job, c));
}

static void stage_output(NpuExecContext *ctx, uint32_t p, uint32_t c,
                         int64_t value)
{
    const NpuDescriptor *d = &ctx->job->shape.d;

    ctx->local->output[p * d->out_c + get_channel(ctx->job, c)] =
        npu_clamp_activation(value, d->act_min, d->act_max);
}

/* Return false if the left shift overflows. */
[[nodiscard]]
static bool requantize_sum(NpuExecContext *ctx, uint32_t p, uint32_t c,
                           int32_t sum, NpuScale scale)
{
    int32_t scaled;

    if (!npu_rescale(sum, scale, &scaled)) {
        return false;
    }
    stage_output(ctx, p, c, (int64_t)scaled + ctx->job->shape.d.output.zero);
    return true;
}

[[nodiscard]]
static bool requantize_channel(NpuExecContext *ctx, uint32_t p, uint32_t c)
{
    return requantize_sum(ctx, p, c, ctx->local->sums[p][c],
                          get_scale(ctx, c * PARAM_WORDS + 1));
}

[[nodiscard]]
static bool accumulate_product(int32_t *sum, int32_t centred, int8_t weight)
{
    return !ckd_add(sum, *sum, centred * weight);
}

/*
 * Accumulate `step_count` products into each of `sums` without overflow checks.
 * Return false, and change nothing, if any sum could overflow.
 */
[[nodiscard]]
static bool multiply_unchecked(int32_t *sums, const int8_t *input, int32_t zero,
                               const int8_t *weights, uint32_t step_count)
{
    int32_t max_magnitude = INT32_MAX - step_count * MAX_PRODUCT;
    int32_t local[NPU_LANES];

    for (uint32_t c = 0; c < NPU_LANES; c++) {
        if (sums[c] > max_magnitude || sums[c] < -max_magnitude) {
            return false;
        }
    }
    memcpy(local, sums, sizeof(local));
    for (uint32_t i = 0; i < step_count; i++, weights += NPU_LANES) {
        int16_t centred = input[i] - zero;

        for (uint32_t c = 0; c < NPU_LANES; c++) {
            local[c] += (int16_t)(centred * weights[c]);
        }
    }
    memcpy(sums, local, sizeof(local));
    return true;
}

/* The MAC array executes two more steps before it detects an overflow. */
static void multiply_position(NpuExecContext *ctx, uint32_t p,
                              uint32_t lane_count)
{
    NpuJob *job = ctx->job;
    uint32_t step_count =
        npu_get_multiply_step_count(&job->cursor, &job->shape);
    const int8_t *input = ctx->local->input + p * NPU_MAX_K_SLICE;
    const int8_t *weights = get_group_weights(ctx);
    int32_t zero = job->shape.d.input0.zero;
    int32_t *sums = ctx->local->sums[p];

    ctx->work_budget -= step_count * NPU_LANES;
    if (multiply_unchecked(sums, input, zero, weights, step_count)) {
        return;
    }
    for (uint32_t i = 0; i < step_count; i++) {
        for (uint32_t c = 0; c < lane_count; c++) {
            if (!accumulate_product(&sums[c], input[i] - zero,
                                    weights[i * NPU_LANES + c])) {
                raise_overflow(job, i + 6, p * NPU_LANES + c, p, c, "the sum");
                job->step.mac_steps = MIN(job->step.mac_steps, i + 3);
                return;
            }
        }
    }
}

static void drain_position(NpuExecContext *ctx, uint32_t p, uint32_t lane_count)
{
    for (uint32_t c = 0; c < lane_count; c++) {
        uint32_t lane = p * NPU_LANES + c;

        if (!requantize_channel(ctx, p, c)) {
            raise_overflow(ctx->job, lane + 8, lane, p, c,
                           "the left-shifted sum");
        }
    }
}

static void run_depthwise(NpuExecContext *ctx, uint32_t lane_count)
{
    NpuJob *job = ctx->job;
    uint32_t p = job->cursor.position;
    const int8_t *input =
        ctx->local->input + p * NPU_DEPTHWISE_TAPS * NPU_LANES;
    const int8_t *weights = get_group_weights(ctx);

    for (uint32_t tap = 0; tap < NPU_DEPTHWISE_TAPS; tap++) {
        for (uint32_t c = 0; c < lane_count; c++) {
            uint32_t i = tap * NPU_LANES + c;

            if (!accumulate_product(&ctx->local->sums[p][c],
                                    input[i] - job->shape.d.input0.zero,
                                    weights[i])) {
                raise_overflow(job, tap + 4, p * NPU_LANES + c, p, c,
                               "the sum");
                job->step.mac_steps = tap + 1;
                return;
            }
        }
    }
    for (uint32_t c = 0; c < lane_count; c++) {
        if (!requantize_channel(ctx, p, c)) {
            raise_overflow(job, c + 19, c, p, c, "the left-shifted sum");
        }
    }
}

[[nodiscard]]
static bool scale_addend(const NpuExecContext *ctx, uint32_t input,
                         uint32_t lane, int32_t *scaled)
{
    const NpuDescriptor *d = &ctx->job->shape.d;
    int32_t centred = ctx->local->input[input * ADD_INPUT_BYTES + lane] -
                      (input ? d->input1.zero : d->input0.zero);

    return npu_rescale(centred * (1 << NPU_ADD_LEFT_SHIFT),
                       get_scale(ctx, 1 + 2 * input), scaled);
}

static void add_position(NpuExecContext *ctx, uint32_t p, uint32_t lane_count)
{
    for (uint32_t c = 0; c < lane_count; c++) {
        uint32_t lane = p * NPU_LANES + c;
        uint32_t delay = 4 * (p * lane_count + c);
        int32_t a, b, sum;

        if (!scale_addend(ctx, 0, lane, &a)) {
            raise_overflow(ctx->job, delay + 5, lane, p, c,
                           "the scaled input 0");
        } else if (!scale_addend(ctx, 1, lane, &b)) {
            raise_overflow(ctx->job, delay + 7, lane, p, c,
                           "the scaled input 1");
        } else if (ckd_add(&sum, a, b)) {
            raise_overflow(ctx->job, delay + 7, lane, p, c, "the sum");
        } else if (!requantize_sum(ctx, p, c, sum, get_scale(ctx, 5))) {
            raise_overflow(ctx->job, delay + 12, lane, p, c,
                           "the left-shifted sum");
        }
    }
}

static void clamp_position(NpuExecContext *ctx, uint32_t p, uint32_t lane_count)
{
    for (uint32_t c = 0; c < lane_count; c++) {
        stage_output(ctx, p, c, ctx->local->input[p * NPU_LANES + c]);
    }
}

static void pool_channel(NpuExecContext *ctx)
{
    const NpuCursor *cursor = &ctx->job->cursor;
    const NpuShape *shape = &ctx->job->shape;
    NpuPoint output = npu_get_output_point(cursor, shape, cursor->position);
    int32_t max_value = INT8_MIN, sum = 0, tap_count = 0;
    NpuPoint point;

    for (uint32_t tap = 0; tap < shape->reduction; tap++) {
        int8_t value = ctx->local->input[tap * NPU_LANES + cursor->lane];

        if (npu_map_tap_to_input(&shape->d, output, tap, &point)) {
            max_value = MAX(max_value, value);
            sum += value;
            tap_count++;
        }
    }
    stage_output(ctx, cursor->position, cursor->lane,
                 shape->d.opcode == NPU_OP_MAX_POOL
                     ? max_value
                     : npu_divide_rounded(sum, MAX(tap_count, 1)));
}

/* At most 2^24 bytes are summed, so this cannot overflow. */
static void accumulate_global_sum(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    const NpuCursor *cursor = &job->cursor;
    int32_t *total = &ctx->local->sums[0][cursor->lane];
    uint32_t term_count = npu_get_slice_term_count(cursor, &job->shape);
    uint32_t sum = 0;

    for (uint32_t i = 0; i < term_count; i++) {
        sum += ctx->local->input[i * NPU_LANES + cursor->lane];
    }
    *total = sum + (cursor->slice ? *total : 0);

    /* The RTL clears its sums between groups, but not before the first. */
    if (cursor->group > 0 && cursor->slice == 0 && cursor->lane == 0) {
        memset(job->retained.sums, 0, sizeof(job->retained.sums));
    }
    job->retained.sums[cursor->lane] += sum;
}

static void for_each_position(NpuExecContext *ctx, uint32_t lane_count,
                              void (*process)(NpuExecContext *, uint32_t,
                                              uint32_t))
{
    uint32_t position_count =
        npu_get_pass_position_count(&ctx->job->cursor, &ctx->job->shape);

    ctx->work_budget -= 8 * position_count * lane_count;
    for (uint32_t p = 0; p < position_count; p++) {
        process(ctx, p, lane_count);
    }
}

void npu_datapath_run_step(NpuExecContext *ctx)
{
    const NpuJob *job = ctx->job;
    uint32_t lane_count = npu_get_lane_count(&job->cursor, &job->shape);
    uint32_t lane = job->cursor.lane;

    ctx->work_budget -= 4 * NPU_STEP_WORK;
    switch (job->cursor.stage) {
    case NPU_STAGE_PARAM_LOAD:
        load_params(ctx, lane_count);
        break;
    case NPU_STAGE_MULTIPLY:
        for_each_position(ctx, lane_count, multiply_position);
        break;
    case NPU_STAGE_DRAIN:
        for_each_position(ctx, lane_count, drain_position);
        break;
    case NPU_STAGE_DEPTHWISE:
        run_depthwise(ctx, lane_count);
        break;
    case NPU_STAGE_ADD:
        for_each_position(ctx, lane_count, add_position);
        break;
    case NPU_STAGE_CLAMP:
        for_each_position(ctx, lane_count, clamp_position);
        break;
    case NPU_STAGE_POOL:
        pool_channel(ctx);
        break;
    case NPU_STAGE_GLOBAL_SUM:
        accumulate_global_sum(ctx);
        break;
    case NPU_STAGE_DIVIDE:
        stage_output(ctx, 0, lane,
                     npu_divide_rounded(ctx->local->sums[0][lane],
                                        job->shape.reduction));
        break;
    default:
        break;
    }
}
