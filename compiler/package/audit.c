/* SPDX-License-Identifier: MIT */
#include "compiler/package/audit.h"

#include "compiler/compile.h"
#include "compiler/package/files.h"

static bool has_same_descriptors(const rs_npu_plan_t *a, const rs_npu_plan_t *b)
{
    return a->weight_bytes == b->weight_bytes &&
           a->param_bytes == b->param_bytes &&
           a->descriptor_count == b->descriptor_count &&
           memcmp(a->descriptors, b->descriptors,
                  (size_t)a->descriptor_count * NPU_DESCRIPTOR_BYTES) == 0;
}

/* Return nullptr unless these options reproduce the package's descriptors. */
[[nodiscard]]
static Package *recompile_package(const Package *package, bool no_workarounds,
                                  bool no_tuning)
{
    CompileOptions options = { .no_workarounds = no_workarounds,
                               .no_tuning = no_tuning };
    Graph *graph = graph_read(package->graph->source, nullptr);
    g_autoptr(Package) recompiled = nullptr;

    memcpy(options.placement, package->placement, sizeof(options.placement));
    for (int i = 0; i < package->graph->op_count; i++) {
        options.expand |= package->operators[i].expanded;
    }
    recompiled = graph ? compile_graph(graph, &options, nullptr) : nullptr;
    return recompiled && has_same_descriptors(&package->plan, &recompiled->plan)
               ? g_steal_pointer(&recompiled)
               : nullptr;
}

/*
 * Return the index of the operator whose operand in `region` is the last to
 * start at or before `offset`.
 */
static int find_owning_operator(const Package *package, unsigned region,
                                uint32_t offset)
{
    const rs_npu_relocation_t *owner = nullptr;

    for (uint32_t i = 0; i < package->plan.relocation_count; i++) {
        const rs_npu_relocation_t *entry = &package->plan.relocations[i];

        if (entry->region == region && entry->offset <= offset &&
            (!owner || entry->offset > owner->offset)) {
            owner = entry;
        }
    }
    return package->layers[owner ? owner->descriptor_index : 0].op_index;
}

static char *describe_first_mismatch(const Package *package,
                                     const Package *recompiled, unsigned region)
{
    bool is_weights = region == RS_NPU_REGION_WEIGHTS;
    const rs_npu_plan_t *plan = &package->plan;
    const uint8_t *actual = is_weights ? plan->weights : plan->params;
    const uint8_t *expected =
        is_weights ? recompiled->plan.weights : recompiled->plan.params;
    uint32_t bytes = is_weights ? plan->weight_bytes : plan->param_bytes;

    for (uint32_t offset = 0; offset < bytes; offset++) {
        if (actual[offset] != expected[offset]) {
            int op_index = find_owning_operator(recompiled, region, offset);

            return g_strdup_printf(
                "%s differs from the result of compiling " PACKAGE_MODEL
                ": byte %u, of operator %d (%s), is 0x%02x instead of 0x%02x",
                is_weights ? PACKAGE_WEIGHTS : PACKAGE_PARAMS, offset, op_index,
                package->graph->ops[op_index].name, actual[offset],
                expected[offset]);
        }
    }
    return nullptr;
}

char *package_audit_constants(const Package *package)
{
    g_autoptr(Package) recompiled = nullptr;
    char *mismatch;

    if (!package->plan.descriptor_count) {
        return nullptr;
    }
    /* The manifest does not record these two options. */
    for (int no_tuning = 0; no_tuning <= 1 && !recompiled; no_tuning++) {
        recompiled = recompile_package(package, false, no_tuning);
        recompiled = recompiled ? recompiled
                                : recompile_package(package, true, no_tuning);
    }
    if (!recompiled) {
        return nullptr;
    }
    mismatch =
        describe_first_mismatch(package, recompiled, RS_NPU_REGION_WEIGHTS);
    return mismatch ? mismatch
                    : describe_first_mismatch(package, recompiled,
                                              RS_NPU_REGION_PARAMS);
}
