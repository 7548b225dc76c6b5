/* SPDX-License-Identifier: MIT */
/* The qemu back end: the runner firmware on QEMU's retrosoc-mini machine. */
#include <string.h>

#include "host-tools/backends/qemu/runner-client.h"

typedef struct QemuBackend {
    Backend backend;
    const Package *package;
    Runner *runner;
    size_t sample_bytes, result_bytes;
} QemuBackend;

typedef struct Visitor {
    BackendTensorFn *visit;
    void *opaque;
} Visitor;

static uint8_t *get_arena_view(const QemuBackend *self)
{
    const Sdram *sdram = self->runner->sdram;

    return sdram_get_host_pointer(sdram, sdram->setup.arena_view);
}

static void write_inputs(const QemuBackend *self, const uint8_t *sample)
{
    const rs_npu_plan_t *plan = &self->package->plan;

    for (uint32_t i = 0; i < plan->input_count; i++) {
        memcpy(get_arena_view(self) + plan->inputs[i].offset, sample,
               plan->inputs[i].bytes);
        sample += plan->inputs[i].bytes;
    }
}

static void read_outputs(const QemuBackend *self, uint8_t *result)
{
    const rs_npu_plan_t *plan = &self->package->plan;

    for (uint32_t i = 0; i < plan->output_count; i++) {
        memcpy(result, get_arena_view(self) + plan->outputs[i].offset,
               plan->outputs[i].bytes);
        result += plan->outputs[i].bytes;
    }
}

static void read_counters(QemuBackend *self)
{
    const rs_npu_counters_t *counters =
        &self->runner->sdram->control->reply.counters;

    self->backend.counters = (BackendCounters){ {
        counters->active_cycles,
        counters->clock_pause_cycles,
        counters->useful_macs,
        counters->pack_cycles,
        counters->local_bank_stall_cycles,
        counters->dma_read_bytes,
        counters->dma_write_bytes,
        counters->dma_stall_cycles,
        counters->requant_stall_cycles,
        counters->retired_descriptors,
    } };
}

[[nodiscard]]
static bool run_step(QemuBackend *self, const rs_npu_step_t *step,
                     GError **error)
{
    RunnerRequest request = { .command = RUNNER_COMMAND_STEP, .step = *step };

    return runner_execute_request(self->runner, &request, error);
}

/* Run one sample directly in the arena, when SDRAM cannot also fit a batch. */
[[nodiscard]]
static bool run_in_place(QemuBackend *self, const uint8_t *sample,
                         uint8_t *result, GError **error)
{
    const rs_npu_plan_t *plan = &self->package->plan;

    write_inputs(self, sample);
    for (uint32_t i = 0; i < plan->step_count; i++) {
        if (!run_step(self, &plan->steps[i], error)) {
            return false;
        }
    }
    read_outputs(self, result);
    return true;
}

[[nodiscard]]
static bool run_batch(QemuBackend *self, const uint8_t *samples, size_t count,
                      uint8_t *results, GError **error)
{
    const Sdram *sdram = self->runner->sdram;
    const RunnerSetup *setup = &sdram->setup;
    RunnerRequest request = { .command = RUNNER_COMMAND_BATCH,
                              .sample_count = count };

    for (size_t i = 0; i < count; i++) {
        uint32_t address = setup->samples + i * setup->sample_stride;

        memcpy(sdram_get_host_pointer(sdram, address),
               samples + i * self->sample_bytes, self->sample_bytes);
    }
    if (!runner_execute_request(self->runner, &request, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t address = setup->results + i * setup->result_stride;

        memcpy(results + i * self->result_bytes,
               sdram_get_host_pointer(sdram, address), self->result_bytes);
    }
    return true;
}

[[nodiscard]]
static bool qemu_run(Backend *backend, const uint8_t *samples, size_t count,
                     uint8_t *results, GError **error)
{
    QemuBackend *self = (QemuBackend *)backend;
    size_t capacity = self->runner->sdram->batch_capacity;

    while (count) {
        size_t batch_size = CLAMP(capacity, 1, count);

        if (capacity ? !run_batch(self, samples, batch_size, results, error)
                     : !run_in_place(self, samples, results, error)) {
            return false;
        }
        read_counters(self);
        samples += batch_size * self->sample_bytes;
        results += batch_size * self->result_bytes;
        count -= batch_size;
    }
    return true;
}

static void visit_ready_tensors(const QemuBackend *self,
                                uint32_t completed_units,
                                const Visitor *visitor)
{
    for (uint32_t i = 0; i < self->package->tensor_count; i++) {
        const PackageTensor *tensor = &self->package->tensors[i];

        if (tensor->ready_after == completed_units) {
            visitor->visit(visitor->opaque, tensor->tensor_index,
                           get_arena_view(self) + tensor->offset,
                           tensor->bytes);
        }
    }
}

/* Run one descriptor per job, because layers overwrite earlier outputs. */
[[nodiscard]]
static bool qemu_run_layers(Backend *backend, const uint8_t *sample,
                            BackendTensorFn *visit, void *opaque,
                            GError **error)
{
    QemuBackend *self = (QemuBackend *)backend;
    const rs_npu_plan_t *plan = &self->package->plan;
    Visitor visitor = { visit, opaque };
    uint32_t completed_units = 0;

    write_inputs(self, sample);
    visit_ready_tensors(self, completed_units, &visitor);
    for (uint32_t i = 0; i < plan->step_count; i++) {
        rs_npu_step_t unit = plan->steps[i];
        bool is_job = unit.kind == RS_NPU_STEP_JOB;
        uint32_t unit_count = is_job ? unit.descriptor_count : 1;

        unit.descriptor_count = is_job;
        for (; unit_count; unit_count--, unit.first_descriptor++) {
            if (!run_step(self, &unit, error)) {
                return false;
            }
            visit_ready_tensors(self, ++completed_units, &visitor);
        }
    }
    return true;
}

[[nodiscard]]
static bool qemu_finish(Backend *backend, GError **error)
{
    return runner_exit(((QemuBackend *)backend)->runner, error);
}

static void qemu_free(Backend *backend)
{
    runner_free(((QemuBackend *)backend)->runner);
    g_free((char *)backend->description);
    g_free(backend);
}

Backend *qemu_backend_new(const Package *package, const BackendOptions *options,
                          GError **error)
{
    Runner *runner = runner_start(package, options, error);
    QemuBackend *self;

    if (!runner) {
        return nullptr;
    }
    self = g_new0(QemuBackend, 1);
    self->package = package;
    self->runner = runner;
    self->sample_bytes = graph_get_sample_bytes(package->graph);
    self->result_bytes = graph_get_result_bytes(package->graph);
    self->backend = (Backend){
        .run = qemu_run,
        .run_layers = qemu_run_layers,
        .finish = qemu_finish,
        .free = qemu_free,
        .description = g_strdup_printf(
            "firmware on the %s hart of QEMU's retrosoc-mini, %s the NPU",
            runner->command->on_hp ? "HP" : "LP",
            options->poll ? "polling" : "woken by"),
        .has_counters = true,
    };
    return &self->backend;
}
