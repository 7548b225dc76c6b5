/* SPDX-License-Identifier: MIT */
/*
 * The engine back end: the NPU model in this process. It runs the firmware's
 * plan runtime at the firmware's addresses, so its bytes and counters are those
 * of the qemu back end.
 */
#include <string.h>

#include "compiler/package/layout.h"
#include "host-tools/backends/backend.h"
#include "hw/npu/abi/regs.h"
#include "hw/npu/kernels/kernels.h"
#include "rsnpu/rsnpu.h"
#include "util/error.h"

typedef struct Engine {
    Backend backend;
    const Package *package;
    Layout layout;
    rsnpu_t *npu;
    uint8_t *arena;
    uint32_t *descriptors;
    bool errata_are_fatal;
    char *fatal_erratum;
    char *description;
} Engine;

static void handle_erratum(void *opaque, const rsnpu_event_t *event)
{
    Engine *engine = opaque;

    if (!engine->errata_are_fatal) {
        g_printerr("rsnpu: warning: %s\n", event->text);
    } else if (!engine->fatal_erratum) {
        engine->fatal_erratum = g_strdup(event->text);
    }
}

static bool set_fault_error(const Engine *engine, uint32_t first_descriptor,
                            const rsnpu_result_t *result, GError **error)
{
    const Package *package = engine->package;
    const char *fault = npu_get_fault_name(result->fault_code);
    uint64_t index = (uint64_t)first_descriptor + result->fault_descriptor;

    if (index >= package->plan.descriptor_count) {
        return fail_execution(error, "NPU fault %s: %s", fault,
                              result->fault_text);
    }
    return fail_execution(error, "NPU fault %s in operator %s: %s", fault,
                          package->layers[index].name, result->fault_text);
}

[[nodiscard]]
static bool run_job(Engine *engine, uint32_t first_descriptor, uint32_t count,
                    rsnpu_result_t *result, GError **error)
{
    uint32_t base =
        engine->layout.descriptors + first_descriptor * NPU_DESCRIPTOR_BYTES;

    if (rsnpu_run_job(engine->npu, base, count, result) != RSNPU_OK) {
        return fail_execution(error, "%s", rsnpu_error(engine->npu));
    }
    if (engine->fatal_erratum) {
        return fail_execution(error, "%s", engine->fatal_erratum);
    }
    return result->code == RSNPU_RESULT_DONE ||
           set_fault_error(engine, first_descriptor, result, error);
}

static void load_sample(Engine *engine, const uint8_t **sample)
{
    const rs_npu_plan_t *plan = &engine->package->plan;

    for (uint32_t i = 0; i < plan->input_count; i++) {
        memcpy(engine->arena + plan->inputs[i].offset, *sample,
               plan->inputs[i].bytes);
        *sample += plan->inputs[i].bytes;
    }
}

static void store_result(const Engine *engine, uint8_t **result)
{
    const rs_npu_plan_t *plan = &engine->package->plan;

    for (uint32_t i = 0; i < plan->output_count; i++) {
        memcpy(*result, engine->arena + plan->outputs[i].offset,
               plan->outputs[i].bytes);
        *result += plan->outputs[i].bytes;
    }
}

[[nodiscard]]
static bool run_inference(Engine *engine, GError **error)
{
    const rs_npu_plan_t *plan = &engine->package->plan;
    rsnpu_result_t result;

    for (uint32_t i = 0; i < plan->step_count; i++) {
        const rs_npu_step_t *step = &plan->steps[i];

        if (step->kind != RS_NPU_STEP_JOB) {
            rs_npu_step_run_cpu(step, engine->arena);
        } else if (run_job(engine, step->first_descriptor,
                           step->descriptor_count, &result, error)) {
            memcpy(engine->backend.counters.value, result.counters,
                   sizeof(result.counters));
        } else {
            return false;
        }
    }
    return true;
}

[[nodiscard]]
static bool engine_run(Backend *backend, const uint8_t *samples, size_t count,
                       uint8_t *results, GError **error)
{
    Engine *engine = (Engine *)backend;

    for (size_t i = 0; i < count; i++) {
        load_sample(engine, &samples);
        if (!run_inference(engine, error)) {
            return false;
        }
        store_result(engine, &results);
    }
    return true;
}

static void visit_ready_tensors(const Engine *engine, uint32_t completed_units,
                                BackendTensorFn *visit, void *opaque)
{
    const Package *package = engine->package;

    for (uint32_t i = 0; i < package->tensor_count; i++) {
        const PackageTensor *tensor = &package->tensors[i];

        if (tensor->ready_after == completed_units) {
            visit(opaque, tensor->tensor_index, engine->arena + tensor->offset,
                  tensor->bytes);
        }
    }
}

[[nodiscard]]
static bool engine_run_layers(Backend *backend, const uint8_t *sample,
                              BackendTensorFn *visit, void *opaque,
                              GError **error)
{
    Engine *engine = (Engine *)backend;
    const rs_npu_plan_t *plan = &engine->package->plan;
    rsnpu_result_t result;
    uint32_t completed_units = 0;

    load_sample(engine, &sample);
    visit_ready_tensors(engine, completed_units, visit, opaque);
    for (uint32_t i = 0; i < plan->step_count; i++) {
        const rs_npu_step_t *step = &plan->steps[i];

        if (step->kind != RS_NPU_STEP_JOB) {
            rs_npu_step_run_cpu(step, engine->arena);
            visit_ready_tensors(engine, ++completed_units, visit, opaque);
            continue;
        }
        for (uint32_t n = 0; n < step->descriptor_count; n++) {
            if (!run_job(engine, step->first_descriptor + n, 1, &result,
                         error)) {
                return false;
            }
            visit_ready_tensors(engine, ++completed_units, visit, opaque);
        }
    }
    return true;
}

static void engine_free(Backend *backend)
{
    Engine *engine = (Engine *)backend;

    rsnpu_destroy(engine->npu);
    g_aligned_free(engine->arena);
    g_free(engine->descriptors);
    g_free(engine->fatal_erratum);
    g_free(engine->description);
    g_free(engine);
}

[[nodiscard]]
static bool load_plan(Engine *engine, GError **error)
{
    const rs_npu_plan_t *plan = &engine->package->plan;
    uint32_t bytes = plan->descriptor_count * NPU_DESCRIPTOR_BYTES;

    if (!layout_assign_addresses(engine->package, &engine->layout, error)) {
        return false;
    }
    engine->arena = g_aligned_alloc0(plan->arena_bytes / NPU_ALIGNMENT + 1,
                                     NPU_ALIGNMENT, NPU_ALIGNMENT);
    engine->descriptors = g_malloc0(bytes + NPU_DESCRIPTOR_BYTES);
    if (rs_npu_plan_relocate(plan, engine->layout.base, engine->descriptors,
                             bytes) != RS_OK) {
        return fail_invalid_input(error, "the package's plan is malformed");
    }
    for (size_t i = 0; i < bytes / sizeof(uint32_t); i++) {
        engine->descriptors[i] = GUINT32_TO_LE(engine->descriptors[i]);
    }
    return true;
}

[[nodiscard]]
static bool map_memory(Engine *engine, const char *profile, GError **error)
{
    const rs_npu_plan_t *plan = &engine->package->plan;
    const uint32_t *base = engine->layout.base;
    const struct {
        uint32_t base, size;
        const void *bytes;
    } mappings[] = {
        { base[RS_NPU_REGION_ARENA], plan->arena_bytes, engine->arena },
        { base[RS_NPU_REGION_WEIGHTS], plan->weight_bytes, plan->weights },
        { base[RS_NPU_REGION_PARAMS], plan->param_bytes, plan->params },
        { engine->layout.descriptors,
          plan->descriptor_count * NPU_DESCRIPTOR_BYTES, engine->descriptors },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(mappings); i++) {
        rsnpu_status_t status = RSNPU_OK;
        rsnpu_timing_t timing;

        if (rsnpu_profile(profile, mappings[i].base, &timing) != RSNPU_OK) {
            return fail_invalid_input(
                error,
                "unknown memory timing '%s': expected soc, ideal, "
                "sram or sdram",
                profile);
        }
        if (mappings[i].size && mappings[i].bytes == engine->arena) {
            status = rsnpu_map_ram(engine->npu, mappings[i].base, engine->arena,
                                   mappings[i].size, &timing);
        } else if (mappings[i].size) {
            status =
                rsnpu_map_rom(engine->npu, mappings[i].base, mappings[i].bytes,
                              mappings[i].size, &timing);
        }
        if (status != RSNPU_OK) {
            return fail_invalid_input(error, "%s", rsnpu_error(engine->npu));
        }
    }
    return true;
}

[[nodiscard]]
static bool create_npu(Engine *engine, const char *errata, GError **error)
{
    if (rsnpu_create(&engine->npu, nullptr) != RSNPU_OK) {
        g_autofree char *reason = npu_kernels_format_error(nullptr);

        return fail_invalid_input(error, "%s", reason);
    }
    engine->description =
        g_strdup_printf("the NPU model in this process, with %s kernels",
                        rsnpu_kernels(engine->npu));
    engine->errata_are_fatal = g_str_equal(errata, "fatal");
    if (engine->errata_are_fatal || g_str_equal(errata, "warn")) {
        rsnpu_listen(engine->npu, RSNPU_EVENT_ERRATUM, handle_erratum, engine);
    } else if (!g_str_equal(errata, "off")) {
        return fail_invalid_input(
            error, "unknown errata setting '%s': expected off, warn or fatal",
            errata);
    }
    return true;
}

Backend *engine_backend_new(const Package *package,
                            const BackendOptions *options, GError **error)
{
    Engine *engine = g_new0(Engine, 1);
    g_autoptr(Backend) backend = &engine->backend;

    *backend = (Backend){
        .run = engine_run,
        .run_layers = engine_run_layers,
        .free = engine_free,
        .has_counters = true,
    };
    engine->package = package;
    if (!create_npu(engine, options->errata ?: "warn", error) ||
        !load_plan(engine, error) ||
        !map_memory(engine, options->memory ?: "soc", error)) {
        return nullptr;
    }
    backend->description = engine->description;
    return g_steal_pointer(&backend);
}
