/* SPDX-License-Identifier: MIT */
/* Serialise a package to its files, deterministically. */
#include "compiler/package/files.h"
#include "compiler/package/schema.h"
#include "util/json/json.h"

/* Include each tensor's metadata, so that a reader needs no TFLite parser. */
static void put_tensors(JsonBuilder *json, const Package *package)
{
    json_open_array(json, "tensors");
    for (uint32_t i = 0; i < package->tensor_count; i++) {
        const PackageTensor *entry = &package->tensors[i];
        const GraphTensor *tensor =
            &package->graph->tensors[entry->tensor_index];

        json_open_object(json, nullptr);
        schema_put_fields(json, &tensor_schema, entry);
        schema_put_tensor_signature(json, tensor);
        json_put_double(json, "scale",
                        tensor->scale_count ? tensor->scales[0] : 0);
        json_put_int(json, "zero_point",
                     tensor->scale_count ? tensor->zero_points[0] : 0);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void put_hash(JsonBuilder *json, const char *name, GBytes *contents)
{
    g_autofree char *hash =
        g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);

    json_put_string(json, name, hash);
}

static void put_files(JsonBuilder *json, GPtrArray *files)
{
    json_open_object(json, "files");
    for (uint32_t i = 0; i < files->len; i++) {
        const PackageFile *file = g_ptr_array_index(files, i);

        json_open_object(json, file->name);
        json_put_int(json, "bytes", g_bytes_get_size(file->contents));
        put_hash(json, "sha256", file->contents);
        json_builder_end_object(json);
    }
    json_builder_end_object(json);
}

static char *write_manifest(const Package *package, GPtrArray *files)
{
    const rs_npu_plan_t *plan = &package->plan;
    g_autoptr(JsonBuilder) json = json_start_document();

    json_put_int(json, "schema", PACKAGE_SCHEMA);
    json_put_string(json, "compiler_revision", "rsnpu " RSNPU_VERSION);
    json_put_int(json, "numeric_profile", PACKAGE_NUMERIC_PROFILE);
    put_hash(json, "source_model_sha256", package->graph->source);
    schema_put_fields(json, &plan_schema, plan);
    json_open_object(json, "placement");
    schema_put_fields(json, &placement_schema, package->placement);
    json_builder_end_object(json);
    put_files(json, files);
    schema_put_table(json, "inputs", &io_tensor_schema, plan->inputs,
                     plan->input_count);
    schema_put_table(json, "outputs", &io_tensor_schema, plan->outputs,
                     plan->output_count);
    schema_put_table(json, "steps", &step_schema, plan->steps,
                     plan->step_count);
    schema_put_table(json, "relocations", &relocation_schema, plan->relocations,
                     plan->relocation_count);
    schema_put_table(json, "layers", &layer_schema, package->layers,
                     plan->descriptor_count);
    schema_put_table(json, "operators", &operator_schema, package->operators,
                     package->graph->op_count);
    put_tensors(json, package);
    json_put_strings(json, "warnings", package->warnings,
                     g_strv_length(package->warnings));
    return json_finish_document(json);
}

static GBytes *serialize_descriptors(const rs_npu_plan_t *plan)
{
    size_t count = (size_t)plan->descriptor_count * NPU_DESCRIPTOR_WORDS;
    uint32_t *words = g_new(uint32_t, count);

    for (size_t i = 0; i < count; i++) {
        words[i] = GUINT32_TO_LE(plan->descriptors[i]);
    }
    return g_bytes_new_take(words, count * sizeof(*words));
}

static void free_file(gpointer opaque)
{
    PackageFile *file = opaque;

    g_free(file->name);
    g_bytes_unref(file->contents);
    g_free(file);
}

static void add_file(GPtrArray *files, const char *name, GBytes *contents)
{
    PackageFile *file = g_new(PackageFile, 1);

    *file = (PackageFile){ g_strdup(name), contents };
    g_ptr_array_add(files, file);
}

static void add_text_file(GPtrArray *files, const char *name, char *text)
{
    add_file(files, name, g_bytes_new_take(text, strlen(text)));
}

GPtrArray *package_serialize(const Package *package, const char *prefix)
{
    const rs_npu_plan_t *plan = &package->plan;
    GPtrArray *files = g_ptr_array_new_with_free_func(free_file);
    g_autofree char *header = g_strconcat(prefix, "_plan.h", nullptr);
    g_autofree char *source = g_strconcat(prefix, "_plan.c", nullptr);

    add_file(files, PACKAGE_MODEL, g_bytes_ref(package->graph->source));
    add_file(files, PACKAGE_DESCRIPTORS, serialize_descriptors(plan));
    add_file(files, PACKAGE_WEIGHTS,
             g_bytes_new_static(plan->weights, plan->weight_bytes));
    add_file(files, PACKAGE_PARAMS,
             g_bytes_new_static(plan->params, plan->param_bytes));
    add_text_file(files, header, package_generate_c_header(package, prefix));
    add_text_file(files, source, package_generate_c_source(package, prefix));
    add_text_file(files, PACKAGE_MANIFEST, write_manifest(package, files));
    return files;
}
