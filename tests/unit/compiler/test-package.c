/* SPDX-License-Identifier: MIT */
/* Test the round trip of packages through files, and corruption detection. */
#include "tests/unit/compiler/memory-directory.h"
#include "tests/unit/compiler/verify.h"

static Package *compile_zoo_model(const char *name)
{
    g_autofree char *relative =
        g_strconcat("zoo/", name, "/model.tflite", nullptr);
    g_autofree char *path = get_test_data_path(relative);

    return compile_path(path, DEFAULTS);
}

static void assert_same_files(const Package *a, const Package *b)
{
    g_autoptr(GPtrArray) first = package_serialize(a, "m");
    g_autoptr(GPtrArray) second = package_serialize(b, "m");

    assert_int_equal(first->len, 7);
    for (guint i = 0; i < first->len; i++) {
        const PackageFile *file = g_ptr_array_index(first, i);

        assert_true(g_bytes_equal(
            file->contents,
            memory_directory_find_file(second, file->name)->contents));
    }
}

static void test_reload_and_recompile_give_identical_files(void **)
{
    static const char *const names[] = { "float_io", "uint8_io", "two_outputs",
                                         "max_pool", "mean_mobilenet" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Package) package = compile_zoo_model(names[i]);
        g_autoptr(Package) recompiled = compile_zoo_model(names[i]);
        g_autoptr(GPtrArray) files = package_serialize(package, "m");
        g_autoptr(GError) error = nullptr;
        g_autoptr(Package) loaded =
            memory_directory_load_package(files, &error);

        assert_no_error(error);
        assert_same_files(package, recompiled);
        assert_same_files(package, loaded);
    }
}

static void test_version_1_package_loads_and_runs(void **)
{
    g_autofree char *path = get_test_data_path("packages/version-1");
    g_autoptr(GError) error = nullptr;
    g_autoptr(Package) package = package_load(path, &error);

    assert_no_error(error);
    assert_int_equal(package->plan.step_count, 4);
    assert_null(find_fault(package, "fatal"));
}

static void assert_rejected(GPtrArray *files, const char *reason)
{
    g_autoptr(GError) error = nullptr;

    assert_null(memory_directory_load_package(files, &error));
    assert_contains(error->message, reason);
}

static void flip_byte(GPtrArray *files, const char *name, size_t offset,
                      bool rehash)
{
    size_t size;
    uint8_t *bytes = g_bytes_unref_to_data(
        g_bytes_ref(memory_directory_find_file(files, name)->contents), &size);

    bytes[offset] ^= 0x40;
    memory_directory_replace_file(files, name, g_bytes_new_take(bytes, size),
                                  rehash);
}

static void test_corrupt_or_missing_file_is_rejected(void **)
{
    g_autoptr(Package) package = compile_zoo_model("float_io");

    for (guint i = 0; i < 6; i++) {
        g_autoptr(GPtrArray) files = package_serialize(package, "m");
        g_autofree char *name =
            g_strdup(((PackageFile *)g_ptr_array_index(files, i))->name);

        flip_byte(files, name, 9, false);
        assert_rejected(files, "does not match its SHA-256");
        assert_rejected(files, name);
        memory_directory_replace_file(files, name, g_bytes_new("x", 1), false);
        assert_rejected(files, "has 1 bytes, expected");
        g_ptr_array_remove_index(files, i);
        assert_rejected(files, "is missing");
    }
}

static void test_invalid_descriptor_with_valid_hash_is_rejected(void **)
{
    static const struct {
        NpuWord word;
        const char *reason;
    } cases[] = {
        { NPU_WORD_OUTPUT_BASE, "are inconsistent" },
        { NPU_WORD_TILE_HW, "descriptor 0: " },
    };
    g_autoptr(Package) package = compile_zoo_model("float_io");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) files = package_serialize(package, "m");

        flip_byte(files, PACKAGE_DESCRIPTORS, 4 * cases[i].word, true);
        assert_rejected(files, cases[i].reason);
    }
}

static void test_invalid_manifest_is_rejected(void **)
{
    static const struct {
        const char *old_text, *new_text, *reason;
    } cases[] = {
        { "\"schema\" : 1", "\"schema\" : 2", "schema is 2, expected 1" },
        { "\"schema\" : 1", "\"schema\" : \"1\"", "must be an integer" },
        { "\"numeric_profile\" : 1", "\"numeric_profile\" : 0",
          "profile is 0" },
        { "{", "[", "well-formed JSON" },
        { "{",
          "{\"a\":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]"
          "]]]]]]]]],",
          "well-formed JSON" },
        { "\"m_plan.h\"", "\"../m_plan.h\"", "in the package directory" },
        { "\"weights.bin\"", "\"other.bin\"", "no entry for weights.bin" },
        { "\"source_model_sha256\" : \"", "\"source_model_sha256\" : \"0",
          "source model's SHA-256" },
        { "\"arena_bytes\" : ", "\"arena_bytes\" : -", "out of range" },
        { "\"arena_bytes\" : ", "\"arena_bytes\" : 64, \"x\" : ",
          "are inconsistent" },
        { "\"required_opcodes\" : ", "\"required_opcodes\" : 100",
          "this NPU supports only" },
        { "\"required_capabilities\" : ", "\"required_capabilities\" : 100",
          "this NPU supports only" },
        { "\"arena\" : \"sdram\"", "\"arena\" : \"flash\"",
          "cannot be in flash" },
        { "\"softmax\"", "\"hardmax\"", "steps[2]: \"kind\" cannot be" },
        { "\"descriptor_count\" : 3", "\"descriptor_count\" : 2",
          "descriptor_count is 2, expected 3" },
        { "\"bytes\" : 576", "\"bytes\" : 4", "do not match the model's" },
        { "\"1 CONV_2D\"", "\"\\u001b[2J\"", "printable text" },
        { "\"op_index\" : 1", "\"op_index\" : 99",
          "op_index 99 is out of range" },
        { "\"ready_after\" : 0", "\"ready_after\" : 99",
          "tensors[0]: invalid" },
        { "\"operators\" : [", "\"operators\" : [{},", "array of 7 entries" },
    };
    g_autoptr(Package) package = compile_zoo_model("float_io");

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) files = package_serialize(package, "m");

        assert_true(memory_directory_edit_manifest(files, cases[i].old_text,
                                                   cases[i].new_text));
        assert_rejected(files, cases[i].reason);
    }
}

static void test_invalid_prefix_is_rejected(void **)
{
    static const char *const invalid_prefixes[] = {
        "", "9a", "_a", "a-b", "a/b", "rs_npu", "RetroSoC", "\xc3\xa9"
    };

    assert_true(package_check_prefix("Wake_word2", nullptr));
    for (size_t i = 0; i < G_N_ELEMENTS(invalid_prefixes); i++) {
        assert_false(package_check_prefix(invalid_prefixes[i], nullptr));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reload_and_recompile_give_identical_files),
        cmocka_unit_test(test_version_1_package_loads_and_runs),
        cmocka_unit_test(test_corrupt_or_missing_file_is_rejected),
        cmocka_unit_test(test_invalid_descriptor_with_valid_hash_is_rejected),
        cmocka_unit_test(test_invalid_manifest_is_rejected),
        cmocka_unit_test(test_invalid_prefix_is_rejected),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
