/* SPDX-License-Identifier: MIT */
/* Binding of a descriptor to the kernels, which access memory directly. */
#include "hw/npu/schedule/job.h"

/* Preparing a layer with more MACs per position would exceed a time slice. */
constexpr int MAX_BOUNDED_POSITION_MACS = 4 << 20;

[[nodiscard]]
static void *get_operand_pointer(NpuExecContext *ctx, const NpuDescriptor *d,
                                 NpuOperand operand)
{
    NpuSpan span = npu_get_operand_span(d, operand);

    return span.length ? npu_bus_get_host_pointer(ctx, operand, span) : nullptr;
}

static bool is_directly_mapped(NpuExecContext *ctx, const NpuDescriptor *d,
                               NpuOperand operand)
{
    NpuSpan span = npu_get_operand_span(d, operand);

    return !span.length || npu_bus_get_host_pointer(ctx, operand, span);
}

const NpuLayer *npu_bind_layer(NpuExecContext *ctx, const NpuDescriptor *d)
{
    NpuCaches *caches = ctx->caches;

    if ((ctx->bounded && (uint64_t)d->out_c * npu_get_reduction_length(d) >
                             MAX_BOUNDED_POSITION_MACS) ||
        !is_directly_mapped(ctx, d, NPU_OPERAND_INPUT0) ||
        !is_directly_mapped(ctx, d, NPU_OPERAND_INPUT1)) {
        return nullptr;
    }
    if (caches->bound && caches->bound_index == ctx->job->index) {
        return caches->layer;
    }
    if (!is_directly_mapped(ctx, d, NPU_OPERAND_WEIGHTS) ||
        !is_directly_mapped(ctx, d, NPU_OPERAND_PARAMS)) {
        return nullptr;
    }
    caches->bound = true;
    caches->bound_index = ctx->job->index;
    caches->layer = npu_kernels_prepare(
        caches->kernels, d, get_operand_pointer(ctx, d, NPU_OPERAND_WEIGHTS),
        get_operand_pointer(ctx, d, NPU_OPERAND_PARAMS));
    return caches->layer;
}

bool npu_is_predictable(NpuExecContext *ctx, const NpuDescriptor *d)
{
    NpuSpan stale = ctx->skipped_stores;

    if (!stale.length || !d->param_bytes) {
        return true;
    }
    return !npu_spans_overlap(stale,
                              npu_get_operand_span(d, NPU_OPERAND_WEIGHTS)) &&
           !npu_spans_overlap(stale,
                              npu_get_operand_span(d, NPU_OPERAND_PARAMS)) &&
           npu_bind_layer(ctx, d);
}

static void compute_positions(NpuExecContext *ctx, NpuPoint first,
                              uint32_t count, void *output)
{
    const NpuDescriptor *d = &ctx->job->shape.d;
    NpuLayerData data = {
        .input0 = get_operand_pointer(ctx, d, NPU_OPERAND_INPUT0),
        .input1 = get_operand_pointer(ctx, d, NPU_OPERAND_INPUT1),
        .output = output,
    };

    npu_kernels_compute(ctx->caches->kernels, ctx->caches->layer, &data,
                        first.y * d->out_w + first.x, count);
}

static void compute_pass(NpuExecContext *ctx)
{
    const NpuCursor *cursor = &ctx->job->cursor;
    const NpuShape *shape = &ctx->job->shape;
    uint32_t position_count = npu_get_pass_position_count(cursor, shape);
    uint32_t end_x = cursor->tile.x + npu_get_tile_width(cursor, shape);

    for (uint32_t p = 0; p < position_count;) {
        NpuPoint first = npu_get_output_point(cursor, shape, p);
        uint32_t count = MIN(position_count - p, end_x - first.x);

        compute_positions(ctx, first, count,
                          ctx->local->output + p * shape->d.out_c);
        p += count;
    }
}

void npu_begin_pass(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    const NpuDescriptor *d = &job->shape.d;

    job->pass_mode = NPU_PASS_READY;
    if (!ctx->memory) {
        return;
    }
    /* The errata detector needs the partial sums of a global average. */
    if (d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL || !npu_bind_layer(ctx, d)) {
        job->pass_mode = NPU_PASS_CHECKED;
        return;
    }
    ctx->work_budget -= npu_estimate_kernel_work(
        d, npu_get_pass_position_count(&job->cursor, &job->shape));
    if (!ctx->is_lookahead) {
        compute_pass(ctx);
    }
}

/* Retain the sums of a global average's last group, as the RTL does. */
static void retain_global_sums(NpuExecContext *ctx)
{
    NpuJob *job = ctx->job;
    const NpuDescriptor *d = &job->shape.d;
    uint32_t first = (npu_get_group_count(d) - 1) * NPU_LANES;
    const int8_t *input = get_operand_pointer(ctx, d, NPU_OPERAND_INPUT0);

    for (uint32_t lane = 0; lane < NPU_LANES; lane++) {
        uint32_t sum = first ? 0 : job->retained_at_start.sums[lane];

        for (uint32_t y = 0; y < d->in_h && first + lane < d->in_c; y++) {
            const int8_t *row = input + y * d->input0.row_bytes + first + lane;

            for (size_t x = 0; x < d->in_w; x++) {
                sum += row[x * d->in_c];
            }
        }
        job->retained.sums[lane] = sum;
    }
}

void npu_store_rows(NpuExecContext *ctx, uint32_t first_row)
{
    const NpuDescriptor *d = &ctx->job->shape.d;
    NpuSpan span = npu_get_operand_span(d, NPU_OPERAND_OUTPUT);
    uint32_t offset = first_row * d->output.row_bytes;

    span = (NpuSpan){ span.base + offset, span.length - offset };
    compute_positions(ctx, (NpuPoint){ first_row, 0 },
                      (d->out_h - first_row) * d->out_w,
                      npu_bus_get_host_pointer(ctx, NPU_OPERAND_OUTPUT, span));
    npu_bus_notify_write(ctx, span);
    if (d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL) {
        retain_global_sums(ctx);
    }
}
