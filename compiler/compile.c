/* SPDX-License-Identifier: MIT */
/* The compiler's driver: runs the passes in order and checks the result. */
#include "compiler/compile.h"

#include "compiler/emit/cost.h"
#include "compiler/package/assemble.h"
#include "compiler/passes/arena.h"
#include "compiler/passes/constants.h"
#include "compiler/passes/lower.h"

/*
 * Return the errata mask of `d`, which is descriptor `index` of `package`.
 * NPU_ERRATUM_STALE_SUMS depends on run-time state, so it is set for every
 * global average that does not directly follow one that clears the sums.
 */
static uint32_t get_descriptor_errata(const Package *package, uint32_t index,
                                      const NpuDescriptor *d,
                                      const NpuStagingLayout *staging_layout)
{
    const PackageLayer *layers = package->layers;
    uint32_t errata = npu_detect_errata(d, staging_layout);

    if (d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL && !layers[index].workaround &&
        !(index && layers[index - 1].workaround &&
          staging_layout->after_global_average)) {
        errata |= NPU_ERRATUM_BIT(NPU_ERRATUM_STALE_SUMS);
    }
    return errata;
}

/*
 * Run the errata detectors on the final descriptors, independently of the
 * workarounds, and add one warning for each operator and erratum.
 */
static void add_errata_warnings(Package *package, const Layout *layout)
{
    g_autoptr(GStrvBuilder) warnings = g_strv_builder_new();
    g_autofree uint32_t *reported_errata =
        g_new0(uint32_t, package->graph->op_count);
    NpuStagingLayout staging_layout = NPU_STAGING_LAYOUT_AT_RESET;

    g_strv_builder_addv(warnings, (const char **)package->warnings);
    for (uint32_t i = 0; i < package->plan.descriptor_count; i++) {
        NpuDescriptor d = layout_decode_descriptor(package, layout, i);
        int op_index = package->layers[i].op_index;
        uint32_t new_errata =
            get_descriptor_errata(package, i, &d, &staging_layout) &
            ~reported_errata[op_index];

        for (int n = -1; (n = g_bit_nth_lsf(new_errata, n)) >= 0;) {
            g_autofree char *text = g_strdup_printf(
                "operator %d (%s) triggers erratum %s of the reference RTL: %s",
                op_index, package->graph->ops[op_index].name,
                npu_get_erratum_id(n), npu_get_erratum_effect(n));

            g_strv_builder_add(warnings, text);
        }
        reported_errata[op_index] |= new_errata;
        staging_layout = npu_get_next_staging_layout(&staging_layout, &d);
    }
    g_strfreev(package->warnings);
    package->warnings = g_strv_builder_end(warnings);
}

Package *compile_graph(Graph *graph, const CompileOptions *options,
                       GError **error)
{
    g_autoptr(Package) package = g_new0(Package, 1);
    g_autoptr(Program) program = program_new(options);
    g_autofree int *buffers = nullptr;
    rs_npu_plan_t *plan = &package->plan;
    uint64_t arena_bytes;
    Layout layout;

    package->graph = graph;
    memcpy(package->placement, options->placement, sizeof(package->placement));
    buffers = lower_graph(package, program, error);
    if (!buffers) {
        return nullptr;
    }
    arena_bytes = arena_allocate(program);
    plan->version = RS_NPU_PLAN_VERSION;
    plan->arena_bytes = MIN(arena_bytes, UINT32_MAX);
    plan->descriptor_count = program->layers->len;
    constants_allocate(program, plan);
    if (!layout_assign_addresses(package, &layout, error)) {
        return nullptr;
    }
    constants_pack(program, plan);
    assemble_descriptors(program, &layout, package);
    assemble_steps(program, buffers, package);
    add_errata_warnings(package, &layout);
    if (!package_validate(package, error)) {
        g_prefix_error(error, "internal compiler error: ");
        return nullptr;
    }
    return g_steal_pointer(&package);
}

Package *compile_file(const char *path, const CompileOptions *options,
                      GError **error)
{
    Graph *graph = graph_read_file(path, error);
    Package *package = graph ? compile_graph(graph, options, error) : nullptr;

    if (graph && !package) {
        g_prefix_error(error, "%s: ", path);
    }
    return package;
}
