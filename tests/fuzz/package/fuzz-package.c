/* SPDX-License-Identifier: MIT */
/*
 * Fuzz the package loader. The input is a manifest for the sample package,
 * optionally followed by a NUL and byte pairs that patch descriptors.bin, whose
 * hash is then updated. A package that loads is reported, disassembled,
 * serialised and run.
 */
#include "compiler/report/disassemble.h"
#include "compiler/report/report.h"
#include "host-tools/backends/backend.h"
#include "tests/unit/compiler/memory-directory.h"

constexpr int MAX_ARENA_BYTES = 1 << 16; /* limits the run time */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                               unsigned seed);

/* Replace the first value after a random offset with a number. */
static void mutate_number(GString *input, GRand *rand)
{
    static const char *const extremes[] = {
        "-1",         "64",         "4096", "65535",
        "2147483647", "4294967295", "1e39", "1e-46",
    };
    const char *colon =
        strstr(input->str + g_rand_int_range(rand, 0, input->len + 1), ": ");
    g_autofree char *small =
        g_strdup_printf("%d", g_rand_int_range(rand, 0, 12));

    if (colon) {
        size_t offset = colon + strlen(": ") - input->str;

        g_string_erase(input, offset,
                       strspn(input->str + offset, "+-.e0123456789"));
        g_string_insert(
            input, offset,
            g_rand_boolean(rand)
                ? small
                : extremes[g_rand_int(rand) % G_N_ELEMENTS(extremes)]);
    }
}

/*
 * Random byte mutations rarely leave valid JSON, so two of three mutations are
 * structure-aware.
 */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                               unsigned seed)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    g_autoptr(GString) input = g_string_new_len((const char *)data, size);

    switch (g_rand_int_range(rand, 0, 3)) {
    case 0:
        return LLVMFuzzerMutate(data, size, max_size);
    case 1:
        mutate_number(input, rand);
        break;
    default:
        if (strlen(input->str) == size) {
            g_string_append_c(input, 0);
        }
        g_string_append_c(input, g_rand_int(rand));
        g_string_append_c(input, 1 << g_rand_int_range(rand, 0, 9));
        break;
    }
    memcpy(data, input->str, MIN(input->len, max_size));
    return MIN(input->len, max_size);
}

static const char *get_sample_directory(void)
{
    static char *directory;

    if (!directory) {
        directory = g_build_filename(g_getenv("RSNPU_SOURCE_DIR"),
                                     "tests/data/packages/version-1", nullptr);
    }
    return directory;
}

static void free_file(gpointer opaque)
{
    g_bytes_unref(((PackageFile *)opaque)->contents);
    g_free(opaque);
}

static GPtrArray *map_sample_files(void)
{
    static char **names;
    GPtrArray *files = g_ptr_array_new_with_free_func(free_file);

    names = names ? names : package_list_files(get_sample_directory());
    g_assert(names);
    for (char **name = names; *name; name++) {
        g_autofree char *path =
            g_build_filename(get_sample_directory(), *name, nullptr);
        g_autoptr(GMappedFile) mapped = g_mapped_file_new(path, false, nullptr);
        PackageFile file = { *name, g_mapped_file_get_bytes(mapped) };

        g_ptr_array_add(files, g_memdup2(&file, sizeof(file)));
    }
    return files;
}

/* Each of `pairs` is an offset increment and the byte to store there. */
static void patch_descriptors(GPtrArray *files, const uint8_t *pairs,
                              size_t length)
{
    size_t size, offset = 0;
    uint8_t *bytes = g_bytes_unref_to_data(
        g_bytes_ref(
            memory_directory_find_file(files, PACKAGE_DESCRIPTORS)->contents),
        &size);

    for (size_t i = 0; i + 1 < length; i += 2) {
        offset = (offset + pairs[i]) % size;
        bytes[offset] = pairs[i + 1];
    }
    memory_directory_replace_file(files, PACKAGE_DESCRIPTORS,
                                  g_bytes_new_take(bytes, size), true);
}

static void run_package(const Package *package)
{
    g_autoptr(Backend) engine = engine_backend_new(
        package, &(BackendOptions){ .errata = "off" }, nullptr);
    g_autofree uint8_t *sample =
        g_malloc0(graph_get_sample_bytes(package->graph));
    g_autofree uint8_t *result =
        g_malloc(graph_get_result_bytes(package->graph));

    g_assert(engine);
    /* An NPU fault is a valid result for patched descriptors. */
    (void)engine->run(engine, sample, 1, result, nullptr);
}

static void exercise_package(const Package *package)
{
    g_autoptr(Report) report = report_new(package, nullptr, nullptr);
    g_autoptr(GPtrArray) files = package_serialize(package, "fuzz");
    g_autoptr(Package) reloaded = memory_directory_load_package(files, nullptr);

    g_assert(reloaded);
    g_free(report_format_table(report));
    g_free(report_format_json(report));
    g_free(report_format_csv(report));
    g_free(disassemble_package(package, false));
    g_free(disassemble_package(package, true));
    run_package(package);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) files = map_sample_files();
    size_t length = size ? strnlen((const char *)data, size) : 0;
    g_autoptr(GError) error = nullptr;
    g_autoptr(Package) package = nullptr;

    memory_directory_replace_file(files, PACKAGE_MANIFEST,
                                  g_bytes_new(data, length), false);
    if (length < size) {
        patch_descriptors(files, data + length + 1, size - length - 1);
    }
    package = memory_directory_load_package(files, &error);
    g_assert(!package != !error);
    if (package && package->plan.arena_bytes <= MAX_ARENA_BYTES) {
        exercise_package(package);
    }
    return 0;
}
