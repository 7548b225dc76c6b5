/* SPDX-License-Identifier: MIT */
/* Deserialise a package from its files, which are untrusted. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "compiler/package/files.h"
#include "compiler/package/manifest.h"
#include "util/error.h"

constexpr int MAX_MANIFEST_BYTES = 128 << 20;
/* Large enough for a C plan whose constants fill SDRAM. */
constexpr int MAX_FILE_BYTES = 1 << 30;
constexpr int MAX_FILE_COUNT = 64;

typedef struct Loader {
    PackageReadFn *read;
    void *opaque;
    JsonObject *manifest;
    GHashTable *files; /* maps file names to verified contents */
    Package *package;
    GError **error;
} Loader;

[[nodiscard]]
static bool check_version(Loader *loader, const char *name, int64_t expected)
{
    int64_t actual;

    return manifest_get_integer(loader->manifest, name, &actual,
                                loader->error) &&
           (actual == expected ||
            fail_invalid_input(loader->error,
                               "%s is %" PRId64 ", expected %" PRId64
                               "; compile the model again",
                               name, actual, expected));
}

/* Return whether `name` is printable and cannot refer outside the directory. */
static bool is_safe_file_name(const char *name)
{
    return *name && *name != '.' &&
           !name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.-")];
}

static bool has_hash(GBytes *contents, const char *expected)
{
    g_autofree char *hash =
        g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);

    return g_ascii_strcasecmp(hash, expected) == 0;
}

[[nodiscard]]
static bool verify_file(Loader *loader, JsonObject *file_entries,
                        const char *name)
{
    JsonObject *entry = manifest_get_object(file_entries, name, loader->error);
    const char *hash =
        entry ? manifest_get_string(entry, "sha256", loader->error) : nullptr;
    GBytes *contents;
    int64_t bytes;

    if (!hash || !manifest_get_integer(entry, "bytes", &bytes, loader->error)) {
        return false;
    }
    contents =
        loader->read(loader->opaque, name, MAX_FILE_BYTES, loader->error);
    if (!contents) {
        return false;
    }
    g_hash_table_insert(loader->files, (gpointer)name, contents);
    if (g_bytes_get_size(contents) != (uint64_t)bytes) {
        return fail_invalid_input(loader->error,
                                  "%s has %zu bytes, expected %" PRId64, name,
                                  g_bytes_get_size(contents), bytes);
    }
    return has_hash(contents, hash) ||
           fail_invalid_input(loader->error,
                              "%s does not match its SHA-256 hash", name);
}

[[nodiscard]]
static bool verify_files(Loader *loader)
{
    static const char *const required[] = { PACKAGE_MODEL, PACKAGE_DESCRIPTORS,
                                            PACKAGE_WEIGHTS, PACKAGE_PARAMS };
    JsonObject *file_entries =
        manifest_get_object(loader->manifest, "files", loader->error);
    g_autoptr(GList) names =
        file_entries ? json_object_get_members(file_entries) : nullptr;

    for (size_t i = 0; file_entries && i < G_N_ELEMENTS(required); i++) {
        if (!json_object_has_member(file_entries, required[i])) {
            return fail_invalid_input(
                loader->error, "\"files\" has no entry for %s", required[i]);
        }
    }
    if (file_entries && json_object_get_size(file_entries) > MAX_FILE_COUNT) {
        return fail_invalid_input(
            loader->error, "\"files\" has %u entries; the limit is %d",
            json_object_get_size(file_entries), MAX_FILE_COUNT);
    }
    for (GList *name = names; name; name = name->next) {
        if (!is_safe_file_name(name->data)) {
            g_autofree char *escaped = g_strescape(name->data, nullptr);

            return fail_invalid_input(
                loader->error,
                "\"files\" lists \"%s\": expected the name of a "
                "non-hidden file in the package directory, made "
                "of letters, digits, '_', '.' and '-'",
                escaped);
        }
        if (!verify_file(loader, file_entries, name->data)) {
            return false;
        }
    }
    return file_entries;
}

[[nodiscard]]
static bool read_model(Loader *loader)
{
    GBytes *source = g_hash_table_lookup(loader->files, PACKAGE_MODEL);
    const char *hash = manifest_get_string(
        loader->manifest, "source_model_sha256", loader->error);

    if (!hash) {
        return false;
    }
    if (!has_hash(source, hash)) {
        return fail_invalid_input(loader->error,
                                  PACKAGE_MODEL " does not match the source "
                                                "model's SHA-256 hash");
    }
    loader->package->graph = graph_read(source, loader->error);
    return loader->package->graph;
}

static void *copy_file(Loader *loader, const char *name, uint32_t *bytes)
{
    GBytes *contents = g_hash_table_lookup(loader->files, name);

    *bytes = g_bytes_get_size(contents);
    return g_memdup2(g_bytes_get_data(contents, nullptr), *bytes);
}

[[nodiscard]]
static bool read_regions(Loader *loader)
{
    rs_npu_plan_t *plan = &loader->package->plan;
    uint32_t bytes;
    uint32_t *words = copy_file(loader, PACKAGE_DESCRIPTORS, &bytes);

    for (size_t i = 0; i < bytes / sizeof(*words); i++) {
        words[i] = GUINT32_FROM_LE(words[i]);
    }
    plan->descriptors = words;
    plan->weights = copy_file(loader, PACKAGE_WEIGHTS, &plan->weight_bytes);
    plan->params = copy_file(loader, PACKAGE_PARAMS, &plan->param_bytes);
    return bytes == (uint64_t)plan->descriptor_count * NPU_DESCRIPTOR_BYTES ||
           fail_invalid_input(
               loader->error,
               PACKAGE_DESCRIPTORS " has %u bytes, expected %d for each "
                                   "of the %u entries of \"layers\"",
               bytes, NPU_DESCRIPTOR_BYTES, plan->descriptor_count);
}

/* Check the length first, because package_free() frees `op_count` entries. */
[[nodiscard]]
static bool read_operators(Loader *loader)
{
    JsonNode *node = json_object_get_member(loader->manifest, "operators");
    uint32_t count = loader->package->graph->op_count;

    if (node && JSON_NODE_HOLDS_ARRAY(node) &&
        json_array_get_length(json_node_get_array(node)) == count) {
        return manifest_read_table(
            loader->manifest, "operators", &operator_schema,
            (void **)&loader->package->operators, &count, loader->error);
    }
    return fail_invalid_input(
        loader->error,
        "\"operators\" must be an array of %u entries, one for "
        "each operator of the model",
        count);
}

[[nodiscard]]
static bool read_tables(Loader *loader)
{
    Package *package = loader->package;
    rs_npu_plan_t *plan = &package->plan;
    const struct {
        const char *name;
        const PackageSchema *schema;
        void *items;
        uint32_t *count;
    } tables[] = {
        { "inputs", &io_tensor_schema, &plan->inputs, &plan->input_count },
        { "outputs", &io_tensor_schema, &plan->outputs, &plan->output_count },
        { "steps", &step_schema, &plan->steps, &plan->step_count },
        { "relocations", &relocation_schema, &plan->relocations,
          &plan->relocation_count },
        { "layers", &layer_schema, &package->layers, &plan->descriptor_count },
        { "tensors", &tensor_schema, &package->tensors,
          &package->tensor_count },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        if (!manifest_read_table(loader->manifest, tables[i].name,
                                 tables[i].schema, tables[i].items,
                                 tables[i].count, loader->error)) {
            return false;
        }
    }
    package->warnings =
        manifest_get_strings(loader->manifest, "warnings", loader->error);
    return package->warnings && read_operators(loader);
}

[[nodiscard]]
static bool read_plan(Loader *loader)
{
    JsonObject *placement =
        manifest_get_object(loader->manifest, "placement", loader->error);

    loader->package->plan.version = RS_NPU_PLAN_VERSION;
    return placement &&
           manifest_read_struct(placement, &placement_schema,
                                loader->package->placement, loader->error) &&
           manifest_read_struct(loader->manifest, &plan_schema,
                                &loader->package->plan, loader->error) &&
           read_tables(loader) && read_regions(loader);
}

[[nodiscard]]
static JsonObject *read_manifest(PackageReadFn *read, void *opaque,
                                 GError **error)
{
    g_autoptr(GBytes) text =
        read(opaque, PACKAGE_MANIFEST, MAX_MANIFEST_BYTES, error);
    JsonObject *manifest = text ? manifest_parse(text, error) : nullptr;

    if (text && !manifest) {
        g_prefix_error(error, PACKAGE_MANIFEST ": ");
    }
    return manifest;
}

Package *package_deserialize(PackageReadFn *read, void *opaque, GError **error)
{
    g_autoptr(JsonObject) manifest = read_manifest(read, opaque, error);
    g_autoptr(Package) package = g_new0(Package, 1);
    g_autoptr(GHashTable) files = g_hash_table_new_full(
        g_str_hash, g_str_equal, nullptr, (GDestroyNotify)g_bytes_unref);
    Loader loader = { read, opaque, manifest, files, package, error };

    if (manifest && check_version(&loader, "schema", PACKAGE_SCHEMA) &&
        check_version(&loader, "numeric_profile", PACKAGE_NUMERIC_PROFILE) &&
        verify_files(&loader) && read_model(&loader) && read_plan(&loader) &&
        package_validate(package, error)) {
        return g_steal_pointer(&package);
    }
    return nullptr;
}

[[nodiscard]]
static GBytes *read_from_directory(void *directory, const char *name,
                                   size_t max_bytes, GError **error)
{
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    struct stat status;
    char *contents;
    size_t bytes;

    if (stat(path, &status)) {
        fail_invalid_input(error, "%s: %s", name, g_strerror(errno));
        return nullptr;
    }
    /* A pipe or a device might never reach end of file. */
    if (!S_ISREG(status.st_mode) || (uint64_t)status.st_size > max_bytes) {
        fail_invalid_input(error, "%s is not a regular file of at most %zu MiB",
                           name, max_bytes >> 20);
        return nullptr;
    }
    return g_file_get_contents(path, &contents, &bytes, error)
               ? g_bytes_new_take(contents, bytes)
               : nullptr;
}

Package *package_load(const char *directory, GError **error)
{
    g_autofree char *manifest =
        g_build_filename(directory, PACKAGE_MANIFEST, nullptr);
    Package *package;

    if (access(manifest, F_OK) != 0 && errno == ENOENT) {
        fail_invalid_input(
            error,
            "%s contains no " PACKAGE_MANIFEST
            ", so it is not a package; 'rsnpu compile' creates one from "
            "a .tflite file",
            directory);
        return nullptr;
    }
    package =
        package_deserialize(read_from_directory, (void *)directory, error);
    if (!package) {
        g_prefix_error(error, "%s is not a valid package: ", directory);
    }
    return package;
}

char **package_list_files(const char *directory)
{
    g_autoptr(JsonObject) manifest =
        read_manifest(read_from_directory, (void *)directory, nullptr);
    JsonObject *file_entries =
        manifest ? manifest_get_object(manifest, "files", nullptr) : nullptr;
    g_autoptr(GList) members =
        file_entries ? json_object_get_members(file_entries) : nullptr;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    if (!file_entries || !json_object_has_member(manifest, "schema") ||
        !json_object_has_member(file_entries, PACKAGE_DESCRIPTORS)) {
        return nullptr;
    }
    for (GList *name = members; name; name = name->next) {
        if (is_safe_file_name(name->data)) {
            g_strv_builder_add(names, name->data);
        }
    }
    g_strv_builder_add(names, PACKAGE_MANIFEST);
    return g_strv_builder_end(names);
}
