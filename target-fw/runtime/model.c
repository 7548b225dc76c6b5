/* SPDX-License-Identifier: MIT */
/* Run a plan's steps through the HAL, with the cache maintenance they need. */
#include <stddef.h>

#include "retrosoc/hal/cache.h"
#include "retrosoc/npu_model.h"

/* Shared by all models, so that job IDs are unique across them. */
static uint32_t last_job_id;

static uint32_t get_address(const void *pointer)
{
    return (uint32_t)(uintptr_t)pointer;
}

static uint64_t round_up_to_line(uint32_t bytes)
{
    return ((uint64_t)bytes + RS_CACHE_LINE_BYTES - 1) &
           ~(uint64_t)(RS_CACHE_LINE_BYTES - 1);
}

static bool has_overlap(const void *a, uint64_t a_bytes, const void *b,
                        uint64_t b_bytes)
{
    return a_bytes && b_bytes && get_address(a) < get_address(b) + b_bytes &&
           get_address(b) < get_address(a) + a_bytes;
}

static bool is_descriptor_buffer_valid(const rs_npu_plan_t *plan,
                                       const void *arena,
                                       const void *descriptors)
{
    uint32_t bytes = plan->descriptor_count * RS_NPU_DESCRIPTOR_BYTES;

    return get_address(descriptors) % RS_NPU_ALIGNMENT == 0 &&
           !has_overlap(descriptors, bytes, arena, plan->arena_bytes) &&
           !has_overlap(descriptors, bytes, plan->descriptors, bytes) &&
           !has_overlap(descriptors, bytes, plan->weights,
                        plan->weight_bytes) &&
           !has_overlap(descriptors, bytes, plan->params, plan->param_bytes);
}

static bool can_npu_run_plan(const rs_npu_plan_t *plan)
{
    rs_npu_capability_t capability;

    return rs_npu_get_capability(&capability) == RS_OK &&
           capability.numeric_profile == RS_NPU_NUMERIC_PROFILE_VALUE &&
           !(plan->required_capabilities & ~capability.flags) &&
           !(plan->required_opcodes & ~capability.op_mask);
}

static rs_status_t check_init_arguments(const rs_npu_plan_t *plan,
                                        const void *arena, uint32_t arena_bytes,
                                        const void *descriptors)
{
    rs_status_t status = rs_npu_plan_validate(plan);

    if (status != RS_OK) {
        return status;
    }
    if (!arena || !is_descriptor_buffer_valid(plan, arena, descriptors)) {
        return RS_EINVAL;
    }
    if (arena_bytes < round_up_to_line(plan->arena_bytes)) {
        return RS_ENOSPC;
    }
    return can_npu_run_plan(plan) ? RS_OK : RS_ENOTSUP;
}

rs_status_t rs_npu_model_init(rs_npu_model_t *model, const rs_npu_plan_t *plan,
                              void *arena, uint32_t arena_bytes,
                              uint32_t *descriptors, uint32_t descriptor_bytes)
{
    uint32_t bases[RS_NPU_REGION_COUNT];
    rs_status_t status;

    if (!model) {
        return RS_EINVAL;
    }
    *model = (rs_npu_model_t){ 0 };
    status = check_init_arguments(plan, arena, arena_bytes, descriptors);
    if (status != RS_OK) {
        return status;
    }
    bases[RS_NPU_REGION_ARENA] = get_address(arena);
    bases[RS_NPU_REGION_WEIGHTS] = get_address(plan->weights);
    bases[RS_NPU_REGION_PARAMS] = get_address(plan->params);
    status = rs_npu_plan_relocate(plan, bases, descriptors, descriptor_bytes);
    if (status != RS_OK) {
        return status;
    }
    rs_cache_clean(plan->weights, plan->weight_bytes);
    rs_cache_clean(plan->params, plan->param_bytes);
    rs_cache_clean(descriptors,
                   plan->descriptor_count * RS_NPU_DESCRIPTOR_BYTES);
    model->plan = plan;
    model->arena = arena;
    model->descriptors = descriptors;
    model->timeout_cycles = RS_NPU_TIMEOUT_CYCLES_DEFAULT;
    return RS_OK;
}

static bool is_initialised(const rs_npu_model_t *model)
{
    return model && model->plan;
}

void *rs_npu_model_input(const rs_npu_model_t *model, uint32_t index)
{
    if (!is_initialised(model) || index >= model->plan->input_count) {
        return NULL;
    }
    return model->arena + model->plan->inputs[index].offset;
}

const void *rs_npu_model_output(const rs_npu_model_t *model, uint32_t index)
{
    if (!is_initialised(model) || index >= model->plan->output_count) {
        return NULL;
    }
    return model->arena + model->plan->outputs[index].offset;
}

static rs_status_t submit_job(rs_npu_model_t *model, const rs_npu_step_t *step)
{
    rs_npu_job_t job = {
        .descriptor_address = get_address(model->descriptors) +
                              step->first_descriptor * RS_NPU_DESCRIPTOR_BYTES,
        .descriptor_count = step->descriptor_count,
        .job_id = ++last_job_id,
        .timeout_cycles = model->timeout_cycles,
    };
    rs_status_t status;

    /* Flush the full arena: an evicted dirty line would overwrite output. */
    rs_cache_flush(model->arena, model->plan->arena_bytes);
    model->job_id = job.job_id;
    status = rs_npu_submit(&job);
    model->job_active = status == RS_OK;
    return status;
}

/* Run steps until the plan ends or a job has been submitted. */
static rs_status_t run_steps(rs_npu_model_t *model)
{
    rs_status_t status = RS_OK;

    while (status == RS_OK && !model->job_active &&
           model->next_step < model->plan->step_count) {
        const rs_npu_step_t *step = &model->plan->steps[model->next_step++];

        status = step->kind == RS_NPU_STEP_JOB
                     ? submit_job(model, step)
                     : rs_npu_step_run_cpu(step, model->arena);
    }
    return status;
}

/* Reclaim the arena, unless `wait_status` shows that the job still runs. */
static rs_status_t complete_job(rs_npu_model_t *model, rs_status_t wait_status)
{
    if (wait_status == RS_ETIMEOUT) {
        return wait_status;
    }
    /* RS_EINVAL means an unknown job ID: pending events are another job's. */
    if (wait_status != RS_EINVAL) {
        rs_npu_irq_ack(RS_NPU_IRQ_ALL);
    }
    rs_cache_invalidate(model->arena,
                        round_up_to_line(model->plan->arena_bytes));
    model->job_active = false;
    return wait_status;
}

rs_status_t rs_npu_model_start(rs_npu_model_t *model)
{
    rs_status_t status;

    if (!is_initialised(model) || model->job_active) {
        return RS_EINVAL;
    }
    model->next_step = 0;
    status = run_steps(model);
    model->started = status == RS_OK;
    return status;
}

rs_status_t rs_npu_model_finish(rs_npu_model_t *model, rs_timeout_t timeout)
{
    rs_status_t status = RS_OK;
    rs_npu_status_t npu_status;

    if (!is_initialised(model) || !model->started) {
        return RS_EINVAL;
    }
    while (status == RS_OK && model->job_active) {
        status = complete_job(model,
                              rs_npu_wait(model->job_id, timeout, &npu_status));
        if (status == RS_OK) {
            status = run_steps(model);
        }
    }
    model->started = model->job_active;
    return status;
}

rs_status_t rs_npu_model_run(rs_npu_model_t *model, rs_timeout_t timeout)
{
    rs_status_t status = rs_npu_model_start(model);

    return status == RS_OK ? rs_npu_model_finish(model, timeout) : status;
}

rs_status_t rs_npu_model_abort(rs_npu_model_t *model, rs_timeout_t timeout)
{
    rs_npu_status_t npu_status;

    if (!is_initialised(model)) {
        return RS_EINVAL;
    }
    if (model->job_active) {
        /*
         * RS_ENOTSUP from the abort may mean a fault or a missing capability,
         * so only rs_npu_wait() determines whether the job has ended.
         */
        rs_npu_abort_wait(model->job_id, timeout, &npu_status);
        complete_job(model, rs_npu_wait(model->job_id, 0, &npu_status));
    }
    model->started = model->job_active;
    return model->job_active ? RS_ETIMEOUT : RS_OK;
}
