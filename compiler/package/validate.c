/* SPDX-License-Identifier: MIT */
/* Check the package invariants that the back ends and the report rely on. */
#include "compiler/package/layout.h"
#include "hw/npu/abi/regs.h"
#include "hw/npu/abi/validate.h"
#include "util/error.h"

[[nodiscard]]
static bool check_descriptors(const Package *package, GError **error)
{
    uint32_t count = package->plan.descriptor_count;
    Layout layout;

    if (!layout_assign_addresses(package, &layout, error)) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t words[NPU_DESCRIPTOR_WORDS];
        int op_index = package->layers[i].op_index;
        NpuValidationError validation_error;

        layout_relocate_descriptor(package, &layout, i, words);
        if (!npu_validate_descriptor(words, layout.descriptors, count,
                                     &validation_error)) {
            return fail_invalid_input(error, "descriptor %u: %s", i,
                                      validation_error.text);
        }
        if (op_index < 0 || op_index >= package->graph->op_count) {
            return fail_invalid_input(
                error,
                "descriptor %u: op_index %d is out of range for a "
                "model with %d operators",
                i, op_index, package->graph->op_count);
        }
    }
    return true;
}

/*
 * Also set *unit_count to the number of descriptors and CPU steps, in which
 * tensor lifetimes are measured.
 */
[[nodiscard]]
static bool check_steps(const rs_npu_plan_t *plan, uint32_t *unit_count,
                        GError **error)
{
    uint32_t job_count = 0;

    for (uint32_t i = 0; i < plan->step_count; i++) {
        const rs_npu_step_t *step = &plan->steps[i];

        if (step->kind == RS_NPU_STEP_JOB) {
            job_count++;
            if (step->descriptor_count != plan->descriptor_count) {
                return fail_invalid_input(
                    error, "steps[%u]: descriptor_count is %u, expected %u", i,
                    step->descriptor_count, plan->descriptor_count);
            }
        }
    }
    *unit_count = plan->step_count - job_count + plan->descriptor_count;
    return job_count == (plan->descriptor_count > 0) ||
           fail_invalid_input(error, "the plan has %u job steps, expected %d",
                              job_count, plan->descriptor_count > 0);
}

static bool has_matching_io_tensors(const Graph *graph, const int *indices,
                                    int count,
                                    const rs_npu_tensor_t *io_tensors,
                                    uint32_t io_tensor_count)
{
    for (int i = 0; io_tensor_count == (uint32_t)count && i < count; i++) {
        const GraphTensor *tensor = &graph->tensors[indices[i]];
        rs_npu_tensor_t expected = package_describe_io_tensor(tensor);

        if ((tensor->type != GRAPH_FLOAT32 && tensor->type != GRAPH_INT8 &&
             tensor->type != GRAPH_UINT8) ||
            io_tensors[i].bytes != expected.bytes ||
            io_tensors[i].type != expected.type ||
            io_tensors[i].scale != expected.scale ||
            io_tensors[i].zero_point != expected.zero_point) {
            return false;
        }
    }
    return io_tensor_count == (uint32_t)count;
}

static bool is_valid_tensor(const Package *package, const PackageTensor *entry,
                            uint32_t unit_count)
{
    const Graph *graph = package->graph;

    return entry->tensor_index >= 0 &&
           entry->tensor_index < graph->tensor_count && entry->op_index >= -1 &&
           entry->op_index < graph->op_count &&
           entry->bytes == graph->tensors[entry->tensor_index].bytes &&
           (uint64_t)entry->offset + entry->bytes <=
               package->plan.arena_bytes &&
           entry->ready_after <= entry->live_until &&
           entry->live_until <= unit_count;
}

bool package_validate(const Package *package, GError **error)
{
    const rs_npu_plan_t *plan = &package->plan;
    const Graph *graph = package->graph;
    uint32_t unit_count;

    if ((plan->required_capabilities & ~NPU_CAPABILITY) ||
        (plan->required_opcodes & ~NPU_OP_CAPABILITY)) {
        return fail_invalid_input(
            error,
            "the plan requires capabilities 0x%x and opcodes "
            "0x%x, but this NPU supports only 0x%x and 0x%x",
            plan->required_capabilities, plan->required_opcodes, NPU_CAPABILITY,
            NPU_OP_CAPABILITY);
    }
    if (rs_npu_plan_validate(plan) != RS_OK) {
        return fail_invalid_input(
            error,
            "the steps, relocations, descriptors and regions are inconsistent");
    }
    if (plan->arena_bytes % NPU_ALIGNMENT) {
        return fail_invalid_input(
            error, "arena_bytes is %u, expected a multiple of %d",
            plan->arena_bytes, NPU_ALIGNMENT);
    }
    if (!check_descriptors(package, error) ||
        !check_steps(plan, &unit_count, error)) {
        return false;
    }
    if (!has_matching_io_tensors(graph, graph->inputs, graph->input_count,
                                 plan->inputs, plan->input_count) ||
        !has_matching_io_tensors(graph, graph->outputs, graph->output_count,
                                 plan->outputs, plan->output_count)) {
        return fail_invalid_input(
            error, "\"inputs\" or \"outputs\" do not match the "
                   "model's in count, size, type or quantisation");
    }
    for (uint32_t i = 0; i < package->tensor_count; i++) {
        if (!is_valid_tensor(package, &package->tensors[i], unit_count)) {
            return fail_invalid_input(
                error, "tensors[%u]: invalid index, size, offset or lifetime",
                i);
        }
    }
    return true;
}
