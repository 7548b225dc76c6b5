/* SPDX-License-Identifier: MIT */
#include "compiler/report/disassemble.h"

#include "compiler/package/layout.h"
#include "compiler/package/schema.h"
#include "hw/npu/abi/validate.h"
#include "hw/npu/schedule/errata.h"
#include "util/json/json.h"

/* Exactly one of `text` and `json` is set. */
typedef struct Listing {
    GString *text;
    JsonBuilder *json;
    const Package *package; /* nullptr for raw descriptors */
    Layout layout;
    NpuStagingLayout staging_layout;
} Listing;

typedef struct ListingEntry {
    uint32_t index;
    const uint32_t *words;
    NpuDescriptor d;
    bool valid;
    NpuValidationError validation_error;
    uint32_t errata;
} ListingEntry;

/* Append `address`, as region+offset if it is in a region of the package. */
static void append_address(const Listing *listing, uint32_t address)
{
    const rs_npu_plan_t *plan =
        listing->package ? &listing->package->plan : nullptr;

    for (unsigned i = 0; plan && i < RS_NPU_REGION_COUNT; i++) {
        uint32_t offset = address - listing->layout.base[i];

        if (offset < package_get_region_bytes(plan, i)) {
            g_string_append_printf(listing->text, "%s+0x%x",
                                   layout_get_region_name(i), offset);
            return;
        }
    }
    g_string_append_printf(listing->text, "0x%08x", address);
}

static void append_tensor(const Listing *listing, const char *name,
                          const NpuTensor *tensor, uint32_t height,
                          uint32_t width, uint32_t channels)
{
    g_string_append_printf(listing->text, "  %-9s%ux%ux%u at ", name, height,
                           width, channels);
    append_address(listing, tensor->base);
    g_string_append_printf(listing->text,
                           ", %u bytes, row stride %u, zero %d\n",
                           tensor->bytes, tensor->row_bytes, tensor->zero);
}

static void append_constants(const Listing *listing, const char *name,
                             uint32_t base, uint32_t bytes)
{
    if (base || bytes) {
        g_string_append_printf(listing->text, "  %-9sat ", name);
        append_address(listing, base);
        g_string_append_printf(listing->text, ", %u bytes\n", bytes);
    }
}

static void append_operands(const Listing *listing, const NpuDescriptor *d)
{
    append_tensor(listing, "input", &d->input0, d->in_h, d->in_w, d->in_c);
    if (d->opcode == NPU_OP_ADD || d->input1.base) {
        append_tensor(listing, "input 1", &d->input1, d->in_h, d->in_w,
                      d->in_c);
    }
    append_tensor(listing, "output", &d->output, d->out_h, d->out_w, d->out_c);
    append_constants(listing, "weights", d->weight_base, d->weight_bytes);
    append_constants(listing, "params", d->param_base, d->param_bytes);
}

static void append_entry(const Listing *listing, const ListingEntry *entry)
{
    const NpuDescriptor *d = &entry->d;

    g_string_append_printf(listing->text, "%sdescriptor %u: %s",
                           listing->text->len ? "\n" : "", entry->index,
                           npu_get_opcode_name(d->opcode));
    if (listing->package) {
        g_string_append_printf(listing->text, " (operator %s)",
                               listing->package->layers[entry->index].name);
    }
    g_string_append_c(listing->text, '\n');
    append_operands(listing, d);
    g_string_append_printf(
        listing->text,
        "  window   kernel %ux%u, stride %ux%u, pad top %u bottom %u left %u "
        "right %u\n  tiling   tile %ux%u, K slice %u\n  clamp    %d to %d\n",
        d->kernel_h, d->kernel_w, d->stride_h, d->stride_w, d->pad_top,
        d->pad_bottom, d->pad_left, d->pad_right, d->tile_h, d->tile_w,
        d->k_slice, d->act_min, d->act_max);
    if (!entry->valid) {
        g_string_append_printf(listing->text, "  fault    %s in word %u: %s\n",
                               npu_get_fault_name(entry->validation_error.code),
                               entry->validation_error.word,
                               entry->validation_error.text);
    }
    for (int erratum = -1;
         (erratum = g_bit_nth_lsf(entry->errata, erratum)) >= 0;) {
        g_string_append_printf(listing->text, "  erratum  %s: %s\n",
                               npu_get_erratum_id(erratum),
                               npu_get_erratum_effect(erratum));
    }
}

static void put_entry(const Listing *listing, const ListingEntry *entry)
{
    JsonBuilder *json = listing->json;

    json_open_object(json, nullptr);
    json_put_string(json, "opcode", npu_get_opcode_name(entry->d.opcode));
    json_put_string(json, "name",
                    listing->package
                        ? listing->package->layers[entry->index].name
                        : nullptr);
    json_open_array(json, "words");
    for (int i = 0; i < NPU_DESCRIPTOR_WORDS; i++) {
        json_put_int(json, nullptr, entry->words[i]);
    }
    json_builder_end_array(json);
    json_open_object(json, "fields");
    schema_put_fields(json, &descriptor_schema, &entry->d);
    json_builder_end_object(json);
    json_put_string(json, "fault",
                    entry->valid
                        ? nullptr
                        : npu_get_fault_name(entry->validation_error.code));
    json_put_string(json, "defect",
                    entry->valid ? nullptr : entry->validation_error.text);
    json_open_array(json, "errata");
    for (int erratum = -1;
         (erratum = g_bit_nth_lsf(entry->errata, erratum)) >= 0;) {
        json_put_string(json, nullptr, npu_get_erratum_id(erratum));
    }
    json_builder_end_array(json);
    json_builder_end_object(json);
}

static void list_descriptor(Listing *listing, uint32_t index,
                            const uint32_t *words)
{
    ListingEntry entry = { .index = index, .words = words };

    npu_descriptor_decode(words, &entry.d);
    entry.valid = npu_validate_descriptor(words, 0, 0, &entry.validation_error);
    if (entry.valid) {
        entry.errata = npu_detect_errata(&entry.d, &listing->staging_layout);
        listing->staging_layout =
            npu_get_next_staging_layout(&listing->staging_layout, &entry.d);
    }
    if (listing->text) {
        append_entry(listing, &entry);
    } else {
        put_entry(listing, &entry);
    }
}

static void append_io_tensors(const Listing *listing, const char *kind,
                              const int *indices,
                              const rs_npu_tensor_t *io_tensors, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const GraphTensor *tensor =
            &listing->package->graph->tensors[indices[i]];
        g_autofree char *shape = graph_format_shape(tensor);

        g_string_append_printf(listing->text,
                               "%s %u: \"%s\", %s %s at arena+0x%x", kind, i,
                               tensor->name, graph_get_type_name(tensor->type),
                               shape, io_tensors[i].offset);
        if (io_tensors[i].type != RS_NPU_TYPE_FLOAT32) {
            g_string_append_printf(listing->text, ", scale %.9g, zero %d",
                                   io_tensors[i].scale,
                                   io_tensors[i].zero_point);
        }
        g_string_append_c(listing->text, '\n');
    }
}

static void append_step(GString *out, uint32_t index, const rs_npu_step_t *step)
{
    g_string_append_printf(out, "step %u: ", index);
    if (step->kind == RS_NPU_STEP_JOB) {
        g_string_append_printf(
            out, "NPU job, descriptors %u to %u\n", step->first_descriptor,
            step->first_descriptor + step->descriptor_count - 1);
    } else {
        g_string_append_printf(
            out, "CPU %s, %u elements from arena+0x%x to arena+0x%x\n",
            package_step_names[step->kind], step->elements, step->input_offset,
            step->output_offset);
    }
}

static void describe_package(const Listing *listing)
{
    const Package *package = listing->package;
    const rs_npu_plan_t *plan = &package->plan;

    if (listing->json) {
        schema_put_table(listing->json, "inputs", &io_tensor_schema,
                         plan->inputs, plan->input_count);
        schema_put_table(listing->json, "outputs", &io_tensor_schema,
                         plan->outputs, plan->output_count);
        schema_put_table(listing->json, "steps", &step_schema, plan->steps,
                         plan->step_count);
        return;
    }
    for (unsigned i = 0; i < RS_NPU_REGION_COUNT; i++) {
        g_string_append_printf(listing->text, "%s: %u bytes in %s, at 0x%08x\n",
                               layout_get_region_name(i),
                               package_get_region_bytes(plan, i),
                               layout_get_memory(package->placement[i])->name,
                               listing->layout.base[i]);
    }
    append_io_tensors(listing, "input", package->graph->inputs, plan->inputs,
                      plan->input_count);
    append_io_tensors(listing, "output", package->graph->outputs, plan->outputs,
                      plan->output_count);
    for (uint32_t i = 0; i < plan->step_count; i++) {
        append_step(listing->text, i, &plan->steps[i]);
    }
}

static char *format_listing(const Package *package, const uint32_t *words,
                            uint32_t count, bool as_json)
{
    g_autoptr(JsonBuilder) json = as_json ? json_start_results() : nullptr;
    Listing listing = { as_json ? nullptr : g_string_new(nullptr), json,
                        package,
                        .staging_layout = NPU_STAGING_LAYOUT_AT_RESET };

    if (package) {
        /* This cannot fail, because the package has been validated. */
        (void)layout_assign_addresses(package, &listing.layout, nullptr);
        describe_package(&listing);
    }
    if (json) {
        json_open_array(json, "descriptors");
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t relocated[NPU_DESCRIPTOR_WORDS];

        if (package) {
            layout_relocate_descriptor(package, &listing.layout, i, relocated);
        }
        list_descriptor(&listing, i,
                        package ? relocated
                                : words + (size_t)i * NPU_DESCRIPTOR_WORDS);
    }
    return json ? json_finish_document(json_builder_end_array(json))
                : g_string_free(listing.text, false);
}

char *disassemble_package(const Package *package, bool as_json)
{
    return format_listing(package, nullptr, package->plan.descriptor_count,
                          as_json);
}

char *disassemble_descriptors(const uint32_t *words, uint32_t count,
                              bool as_json)
{
    return format_listing(nullptr, words, count, as_json);
}
