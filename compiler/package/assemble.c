/* SPDX-License-Identifier: MIT */
#include "compiler/package/assemble.h"

#include "compiler/passes/lower.h"
#include "compiler/passes/tiling.h"
#include "hw/npu/abi/regs.h"

constexpr uint32_t REQUIRED_CAPABILITIES =
    NPU_CAPABILITY_PRESENT | NPU_CAPABILITY_EXECUTION_READY |
    NPU_CAPABILITY_PRIVATE_AXI64_DMA | NPU_CAPABILITY_DOUBLE_ROUNDING;

/* The number of preceding layers that are searched for a duplicate. */
constexpr int DUPLICATE_SEARCH_DEPTH = 8;

static const struct {
    LayerFlag flag;
    NpuErratum erratum; /* 0 if `flag` is not a workaround */
    const char *text;
} flag_descriptions[] = {
    { LAYER_SPLIT_FOR_SIZE, 0, "split to stay within 4096" },
    { LAYER_SUMS_CLEARED, NPU_ERRATUM_STALE_SUMS, "sums cleared first" },
    { LAYER_STORES_ALIGNED, NPU_ERRATUM_UNALIGNED_STORE,
      "channels padded, then closed up" },
    { LAYER_SPLIT_FOR_ERRATUM, NPU_ERRATUM_WIDE_OUTPUT, "output split" },
    { LAYER_LAYOUT_RESET, NPU_ERRATUM_STALE_LAYOUT, "layout reset first" },
};

static void describe_layer_flags(PackageOperator *op, unsigned flags)
{
    for (size_t i = 0; i < G_N_ELEMENTS(flag_descriptions); i++) {
        g_autofree char *text = nullptr;

        if (flags & flag_descriptions[i].flag) {
            text = flag_descriptions[i].erratum
                       ? g_strdup_printf(
                             "%s, for %s", flag_descriptions[i].text,
                             npu_get_erratum_id(flag_descriptions[i].erratum))
                       : g_strdup(flag_descriptions[i].text);
            package_add_rewrite(op, text);
        }
    }
}

static void build_layer_table(const Program *program, Package *package)
{
    const Graph *graph = package->graph;
    g_autofree unsigned *flags = g_new0(unsigned, graph->op_count);

    package->layers = g_new0(PackageLayer, program->layers->len);
    for (uint32_t i = 0; i < program->layers->len; i++) {
        const Layer *layer = program_get_layer(program, i);

        package->layers[i] = (PackageLayer){
            .name = g_strdup_printf(
                "%d %s%s%s", layer->op_index, graph->ops[layer->op_index].name,
                layer->role ? ": " : "", layer->role ? layer->role : ""),
            .op_index = layer->op_index,
            .workaround = layer->workaround,
        };
        flags[layer->op_index] |= layer->flags;
    }
    for (int i = 0; i < graph->op_count; i++) {
        describe_layer_flags(&package->operators[i], flags[i]);
    }
}

static void add_relocation(GArray *relocations, uint32_t index, NpuWord word,
                           unsigned region, uint32_t offset)
{
    rs_npu_relocation_t relocation = { index, word, region, offset };

    g_array_append_val(relocations, relocation);
}

static void relocate_operand(GArray *relocations, uint32_t index, NpuWord word,
                             const Buffer *buffer, NpuTensor *operand)
{
    operand->base += buffer->offset;
    add_relocation(relocations, index, word, buffer_get_region(buffer),
                   operand->base);
}

/*
 * Return the descriptor of layer `index` with region offsets in place of
 * addresses, and append its relocations to `relocations`.
 */
static NpuDescriptor make_template(const Program *program, uint32_t index,
                                   GArray *relocations)
{
    const Layer *layer = program_get_layer(program, index);
    NpuDescriptor d = layer->d;

    relocate_operand(relocations, index, NPU_WORD_INPUT0_BASE,
                     program_get_buffer(program, layer->input0), &d.input0);
    if (d.opcode == NPU_OP_ADD) {
        relocate_operand(relocations, index, NPU_WORD_INPUT1_BASE,
                         program_get_buffer(program, layer->input1), &d.input1);
    }
    relocate_operand(relocations, index, NPU_WORD_OUTPUT_BASE,
                     program_get_buffer(program, layer->output), &d.output);
    if (d.param_bytes) {
        add_relocation(relocations, index, NPU_WORD_PARAM_BASE,
                       RS_NPU_REGION_PARAMS, d.param_base);
    }
    if (d.weight_bytes) {
        add_relocation(relocations, index, NPU_WORD_WEIGHT_BASE,
                       RS_NPU_REGION_WEIGHTS, d.weight_base);
    }
    return d;
}

/*
 * Return the template of a recent layer that is identical to layer `index`, or
 * nullptr. Networks repeat their blocks, so reusing its tiling saves a search.
 * Pools and layers with several K slices are excluded: their tiling depends on
 * their addresses and on the preceding layers.
 */
static const uint32_t *find_duplicate_template(const Program *program,
                                               uint32_t index,
                                               const uint32_t *templates)
{
    NpuDescriptor d = cost_get_normalized_descriptor(
        program, program_get_layer(program, index));

    if (!d.weight_bytes || npu_get_reduction_length(&d) > NPU_MAX_K_SLICE) {
        return nullptr;
    }
    for (uint32_t i = index - MIN(index, DUPLICATE_SEARCH_DEPTH); i < index;
         i++) {
        NpuDescriptor other = cost_get_normalized_descriptor(
            program, program_get_layer(program, i));

        if (memcmp(&d, &other, sizeof(d)) == 0) {
            return templates + (size_t)i * NPU_DESCRIPTOR_WORDS;
        }
    }
    return nullptr;
}

static void tile_templates(const Program *program, const Layout *layout,
                           const Package *package, uint32_t *templates)
{
    CostContext context = { NPU_PROFILE_SOC, layout->descriptors,
                            NPU_STAGING_LAYOUT_AT_RESET };

    for (uint32_t i = 0; i < program->layers->len; i++) {
        uint32_t *template = templates + (size_t)i * NPU_DESCRIPTOR_WORDS;
        const uint32_t *tiled = find_duplicate_template(program, i, templates);
        uint32_t words[NPU_DESCRIPTOR_WORDS];
        NpuDescriptor d = layout_decode_descriptor(package, layout, i);

        if (!tiled) {
            tiling_choose(&d, &program->options, &context);
            npu_descriptor_encode(&d, words);
            tiled = words;
        }
        cost_context_advance(&context, &d);
        template[NPU_WORD_TILE_HW] = tiled[NPU_WORD_TILE_HW];
        template[NPU_WORD_K_SLICE] = tiled[NPU_WORD_K_SLICE];
    }
}

void assemble_descriptors(const Program *program, const Layout *layout,
                          Package *package)
{
    rs_npu_plan_t *plan = &package->plan;
    uint32_t count = program->layers->len;
    uint32_t *templates = g_malloc_n(count, NPU_DESCRIPTOR_BYTES);
    GArray *relocations = g_array_new(false, false, sizeof(*plan->relocations));

    for (uint32_t i = 0; i < count; i++) {
        NpuDescriptor d = make_template(program, i, relocations);

        npu_descriptor_encode(&d, templates + (size_t)i * NPU_DESCRIPTOR_WORDS);
        plan->required_opcodes |= 1u << d.opcode;
    }
    plan->required_capabilities = count ? REQUIRED_CAPABILITIES : 0;
    plan->descriptors = templates;
    plan->relocation_count = relocations->len;
    plan->relocations = (void *)g_array_free(relocations, false);
    tile_templates(program, layout, package, templates);
    build_layer_table(program, package);
}

static void add_cpu_steps(const Program *program, GArray *cpu_steps,
                          GArray *steps)
{
    for (uint32_t i = 0; i < cpu_steps->len; i++) {
        CpuStep cpu = g_array_index(cpu_steps, CpuStep, i);

        cpu.step.input_offset = program_get_buffer(program, cpu.input)->offset;
        cpu.step.output_offset =
            program_get_buffer(program, cpu.output)->offset;
        g_array_append_val(steps, cpu.step);
    }
}

static rs_npu_tensor_t *list_io_tensors(const Program *program,
                                        const int *buffers, const Graph *graph,
                                        const int *indices, int count)
{
    rs_npu_tensor_t *io_tensors = g_new(rs_npu_tensor_t, count);

    for (int i = 0; i < count; i++) {
        io_tensors[i] = package_describe_io_tensor(&graph->tensors[indices[i]]);
        io_tensors[i].offset =
            program_get_buffer(program, buffers[indices[i]])->offset;
    }
    return io_tensors;
}

static void add_tensor(const Program *program, const int *buffers, int index,
                       int op_index, Package *package)
{
    const Buffer *buffer = buffers[index] == LOWER_NO_BUFFER
                               ? nullptr
                               : program_get_buffer(program, buffers[index]);

    if (buffer && !buffer->constant) {
        package->tensors[package->tensor_count++] = (PackageTensor){
            .tensor_index = index,
            .op_index = op_index,
            .offset = buffer->offset,
            .bytes = package->graph->tensors[index].bytes,
            .ready_after = buffer->ready_after,
            .live_until = buffer->live_until,
        };
    }
}

void assemble_steps(const Program *program, const int *buffers,
                    Package *package)
{
    const Graph *graph = package->graph;
    rs_npu_plan_t *plan = &package->plan;
    GArray *steps = g_array_new(false, false, sizeof(*plan->steps));
    rs_npu_step_t job = { .kind = RS_NPU_STEP_JOB,
                          .descriptor_count = program->layers->len };

    add_cpu_steps(program, program->pre_job_steps, steps);
    if (job.descriptor_count) {
        g_array_append_val(steps, job);
    }
    add_cpu_steps(program, program->post_job_steps, steps);
    plan->step_count = steps->len;
    plan->steps = (void *)g_array_free(steps, false);

    plan->input_count = graph->input_count;
    plan->inputs = list_io_tensors(program, buffers, graph, graph->inputs,
                                   graph->input_count);
    plan->output_count = graph->output_count;
    plan->outputs = list_io_tensors(program, buffers, graph, graph->outputs,
                                    graph->output_count);

    package->tensors = g_new(PackageTensor, graph->tensor_count);
    for (int i = 0; i < graph->input_count; i++) {
        add_tensor(program, buffers, graph->inputs[i], -1, package);
    }
    for (int i = 0; i < graph->op_count; i++) {
        add_tensor(program, buffers, graph->ops[i].outputs[0], i, package);
    }
}
