/* SPDX-License-Identifier: MIT */
#include "tests/support/unit.h"

char *get_test_data_path(const char *relative_path)
{
    const char *source = g_getenv("RSNPU_SOURCE_DIR");

    return g_build_filename(source ? source : ".", "tests/data", relative_path,
                            nullptr);
}

char *get_third_party_path(const char *relative_path)
{
    const char *data = g_getenv("RSNPU_TEST_DATA");
    char *path;

    if (!data || !*data) {
        skip();
    }
    path = g_build_filename(data, "third-party", relative_path, nullptr);
    if (!g_file_test(path, G_FILE_TEST_EXISTS)) {
        fail_msg("RSNPU_TEST_DATA is set, but %s is missing", path);
    }
    return path;
}

GBytes *read_test_file(const char *path)
{
    g_autoptr(GError) error = nullptr;
    char *contents = nullptr;
    size_t length = 0;

    g_file_get_contents(path, &contents, &length, &error);
    assert_no_error(error);
    return g_bytes_new_take(contents, length);
}

void assert_contains(const char *text, const char *substring)
{
    if (!text || !strstr(text, substring)) {
        fail_msg("\"%s\" is not in \"%s\"", substring, text ? text : "(null)");
    }
}
