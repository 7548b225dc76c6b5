/* SPDX-License-Identifier: MIT */
/* Operand spans, staging layouts and cost-only simulation of a descriptor. */
#include "hw/npu/schedule/job.h"

static NpuSpan get_tensor_span(const NpuTensor *tensor, uint32_t height,
                               uint32_t dense_row_bytes)
{
    return (NpuSpan){ tensor->base, (uint64_t)(height - 1) * tensor->row_bytes +
                                        dense_row_bytes };
}

NpuSpan npu_get_operand_span(const NpuDescriptor *d, NpuOperand operand)
{
    switch (operand) {
    case NPU_OPERAND_INPUT0:
        return get_tensor_span(&d->input0, d->in_h, d->in_w * d->in_c);
    case NPU_OPERAND_INPUT1:
        return d->opcode == NPU_OP_ADD
                   ? get_tensor_span(&d->input1, d->in_h, d->in_w * d->in_c)
                   : (NpuSpan){};
    case NPU_OPERAND_WEIGHTS:
        return (NpuSpan){ d->weight_base, d->weight_bytes };
    case NPU_OPERAND_PARAMS:
        return (NpuSpan){ d->param_base, d->param_bytes };
    case NPU_OPERAND_OUTPUT:
        return get_tensor_span(&d->output, d->out_h, d->out_w * d->out_c);
    default:
        return (NpuSpan){};
    }
}

void npu_cost_add(NpuCost *sum, const NpuCost *addend)
{
    for (int i = 0; i < NPU_COUNTER_COUNT; i++) {
        sum->counters[i] += addend->counters[i];
    }
    for (NpuPhase phase = 0; phase < NPU_PHASE_COUNT; phase++) {
        sum->phase_cycles[phase] += addend->phase_cycles[phase];
    }
    sum->lane_slots += addend->lane_slots;
    npu_traffic_add(&sum->traffic, &addend->traffic);
}

void npu_traffic_add(NpuTraffic *sum, const NpuTraffic *addend)
{
    sum->read_bursts += addend->read_bursts;
    sum->write_bursts += addend->write_bursts;
    sum->read_beats += addend->read_beats;
    sum->write_beats += addend->write_beats;
    sum->wait_cycles += addend->wait_cycles;
}

bool npu_staging_layout_is_valid(const NpuStagingLayout *layout)
{
    return layout->pass_limit >= 1 && layout->pass_limit <= NPU_LANES &&
           layout->stride <= NPU_MAX_DIMENSION &&
           layout->out_c <= NPU_MAX_DIMENSION &&
           layout->after_global_average <= 1;
}

/*
 * The RTL computes the layout at the end of the parameter read. A layer with no
 * parameters reaches that state before its own descriptor is latched.
 */
NpuStagingLayout npu_get_next_staging_layout(const NpuStagingLayout *previous,
                                             const NpuDescriptor *d)
{
    NpuStagingLayout next = *previous;
    bool inherits = d->param_bytes == 0;

    if (!inherits || !previous->after_global_average) {
        uint32_t stride =
            npu_get_staging_stride(inherits ? previous->out_c : d->out_c);

        next.pass_limit = stride <= NPU_STAGING_BYTES / NPU_LANES
                              ? NPU_LANES
                              : NPU_STAGING_BYTES / stride;
        next.stride = npu_get_staging_stride(d->out_c);
    }
    next.out_c = d->out_c;
    next.after_global_average = d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL;
    return next;
}

void npu_get_operand_timings(const NpuDescriptor *d,
                             uint32_t descriptor_address, NpuProfile profile,
                             NpuTiming timings[NPU_OPERAND_COUNT])
{
    for (NpuOperand operand = 0; operand < NPU_OPERAND_COUNT; operand++) {
        uint32_t address = operand == NPU_OPERAND_DESCRIPTOR
                               ? descriptor_address
                               : npu_get_operand_span(d, operand).base;

        timings[operand] =
            npu_get_profile_timing(profile, npu_find_target(address));
    }
}

bool npu_measure_descriptor(const NpuDescriptor *d,
                            const NpuTiming timings[NPU_OPERAND_COUNT],
                            const NpuStagingLayout *previous,
                            int64_t work_budget, NpuMeasurement *measurement)
{
    NpuJob job = { .retained.layout = *previous };
    NpuExecContext ctx = { .job = &job, .work_budget = work_budget };

    for (NpuOperand operand = 0; operand < NPU_OPERAND_COUNT; operand++) {
        ctx.mappings[operand].window = (NpuWindow){
            .length = NPU_ADDRESS_SPACE,
            .timing = timings[operand],
        };
    }
    npu_job_start(&job, 0, 1, UINT32_MAX);
    job.retire_cycle = NPU_NEVER;
    npu_job_accept_descriptor(&ctx, d, 0);
    npu_job_run(&ctx, NPU_NEVER - 1);

    *measurement = (NpuMeasurement){ job.retired_cost, job.max_progress_gap,
                                     work_budget - ctx.work_budget };
    return job.state == NPU_JOB_FINISHED;
}

void npu_compute_descriptor_cost(const NpuDescriptor *d,
                                 const NpuTiming timings[NPU_OPERAND_COUNT],
                                 const NpuStagingLayout *previous,
                                 NpuCost *cost)
{
    NpuMeasurement measurement;

    /* An unbounded budget cannot run out. */
    (void)npu_measure_descriptor(d, timings, previous, NPU_UNBOUNDED_WORK,
                                 &measurement);
    *cost = measurement.cost;
}
