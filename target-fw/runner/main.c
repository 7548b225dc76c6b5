/* SPDX-License-Identifier: MIT */
/* The firmware for `rsnpu run`: it executes the plan that the host supplies. */
#include "protocol.h"
#include "retrosoc/core/csr.h"
#include "retrosoc/core/irq.h"
#include "retrosoc/hal/uart.h"
#include "retrosoc/lib/printf.h"
#include "retrosoc/lib/string.h"
#include "retrosoc/npu_model.h"
#include "retrosoc/service/test.h"

static RunnerControl *const control = (RunnerControl *)RUNNER_CONTROL_ADDRESS;
static rs_npu_plan_t plan;
static rs_npu_model_t model;
static volatile bool job_ended;

static void handle_npu_interrupt(void)
{
    rs_npu_irq_ack(RS_NPU_IRQ_ALL);
    job_ended = true;
}

static rs_status_t load_plan(const RunnerSetup *setup)
{
    const RunnerArray *arena = &setup->regions[RS_NPU_REGION_ARENA];
    const RunnerArray *weights = &setup->regions[RS_NPU_REGION_WEIGHTS];
    const RunnerArray *params = &setup->regions[RS_NPU_REGION_PARAMS];

    plan = (rs_npu_plan_t){
        .version = RS_NPU_PLAN_VERSION,
        .required_capabilities = setup->required_capabilities,
        .required_opcodes = setup->required_opcodes,
        .arena_bytes = arena->count,
        .descriptors = (const void *)setup->templates.address,
        .descriptor_count = setup->templates.count,
        .relocations = (const void *)setup->relocations.address,
        .relocation_count = setup->relocations.count,
        .weights = (const void *)weights->address,
        .weight_bytes = weights->count,
        .params = (const void *)params->address,
        .param_bytes = params->count,
        .steps = (const void *)setup->steps.address,
        .step_count = setup->steps.count,
        .inputs = (const void *)setup->inputs.address,
        .input_count = setup->inputs.count,
        .outputs = (const void *)setup->outputs.address,
        .output_count = setup->outputs.count,
    };
    if (!setup->poll) {
        rs_irq_attach(RS_IRQ_NPU, handle_npu_interrupt);
        rs_npu_irq_enable(RS_NPU_IRQ_ALL);
    }
    return rs_npu_model_init(&model, &plan, (void *)arena->address,
                             arena->count, (void *)setup->descriptors,
                             plan.descriptor_count * RS_NPU_DESCRIPTOR_BYTES);
}

/* The NPU's watchdog and the host's time limit bound this wait. */
static rs_status_t run_plan(void)
{
    rs_status_t status = rs_npu_model_start(&model);

    if (status != RS_OK) {
        return status;
    }
    do {
        if (model.job_active && !control->setup.poll) {
            rs_irq_sleep_until(&job_ended);
        }
        status = rs_npu_model_finish(
            &model, control->setup.poll ? RS_TIMEOUT_DEFAULT : 0);
    } while (status == RS_ETIMEOUT);
    control->reply.run_count += status == RS_OK;
    rs_cache_clean(&control->reply.run_count, sizeof(control->reply.run_count));
    return status;
}

static rs_status_t run_sample(const uint8_t *sample, uint8_t *result)
{
    rs_status_t status;

    for (uint32_t i = 0; i < plan.input_count; i++) {
        memcpy(rs_npu_model_input(&model, i), sample, plan.inputs[i].bytes);
        sample += plan.inputs[i].bytes;
    }
    status = run_plan();
    for (uint32_t i = 0; status == RS_OK && i < plan.output_count; i++) {
        memcpy(result, rs_npu_model_output(&model, i), plan.outputs[i].bytes);
        result += plan.outputs[i].bytes;
    }
    return status;
}

static rs_status_t run_batch(const RunnerSetup *setup, uint32_t count)
{
    const uint8_t *samples = (const void *)setup->samples;
    uint8_t *results = (void *)setup->results;
    rs_status_t status = RS_OK;

    rs_cache_invalidate(samples, count * setup->sample_stride);
    for (uint32_t i = 0; i < count && status == RS_OK; i++) {
        status = run_sample(samples + i * setup->sample_stride,
                            results + i * setup->result_stride);
    }
    rs_cache_clean(results, count * setup->result_stride);
    return status;
}

static rs_status_t run_step(const RunnerSetup *setup, const rs_npu_step_t *step)
{
    uint8_t *view = (void *)setup->arena_view;
    rs_npu_plan_t one_step = plan;
    rs_status_t status;

    one_step.steps = step;
    one_step.step_count = 1;
    rs_cache_invalidate(view, plan.arena_bytes);
    if (view != model.arena) {
        memcpy(model.arena, view, plan.arena_bytes);
    }
    model.plan = &one_step;
    status = run_plan();
    model.plan = &plan;
    if (view != model.arena) {
        memcpy(view, model.arena, plan.arena_bytes);
    }
    rs_cache_clean(view, plan.arena_bytes);
    return status;
}

static rs_status_t handle_request(const RunnerRequest *request,
                                  RunnerReply *reply)
{
    uint32_t previous_job_id = model.job_id;
    rs_status_t status = request->command == RUNNER_COMMAND_BATCH
                             ? run_batch(&control->setup, request->sample_count)
                             : run_step(&control->setup, &request->step);

    if (status != RS_OK) {
        rs_npu_get_error(&reply->error);
    } else if (model.job_id != previous_job_id) {
        status = rs_npu_snapshot_counters(RS_TIMEOUT_DEFAULT, &reply->counters);
    }
    return status;
}

static void send_reply(RunnerReply *reply, rs_status_t status)
{
    reply->status = status;
    rs_cache_clean(reply, sizeof(*reply));
    rs_console_write(RUNNER_ACK);
}

int main(void)
{
    const RunnerRequest *request = &control->request;

    if (control->setup.version != RUNNER_VERSION) {
        rs_printf("runner: protocol version is %lu, expected %d; "
                  "start this image with `rsnpu run`\n",
                  control->setup.version, RUNNER_VERSION);
        return RS_EXIT_FAILED;
    }
    /*
     * Take interrupts only while sleeping. Then the instruction count does not
     * depend on when the host's byte arrives, and timelines are reproducible.
     */
    RS_CSR_CLEAR(mstatus, RS_MSTATUS_MIE);
    send_reply(&control->reply, load_plan(&control->setup));
    for (;;) {
        rs_console_read();
        rs_cache_invalidate(request, sizeof(*request));
        if (request->command == RUNNER_COMMAND_EXIT) {
            return 0;
        }
        send_reply(&control->reply, handle_request(request, &control->reply));
    }
}
