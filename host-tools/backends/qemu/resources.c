/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/qemu/resources.h"

#include "util/error.h"

[[nodiscard]]
static char *get_resource_directory(GError **error)
{
    const char *override = g_getenv(RESOURCE_DIR_VARIABLE);
    g_autofree char *executable = nullptr;

    if (override && *override) {
        return g_strdup(override);
    }
    executable = g_file_read_link("/proc/self/exe", error);
    return executable
               ? g_canonicalize_filename("../../libexec/rsnpu", executable)
               : nullptr;
}

char *find_resource(const char *name, GError **error)
{
    g_autofree char *directory = get_resource_directory(error);
    g_autofree char *path =
        directory ? g_build_filename(directory, name, nullptr) : nullptr;

    if (path && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        fail_invalid_input(
            error,
            "%s is missing: this rsnpu was built or installed without "
            "it. --backend engine needs no QEMU or firmware",
            path);
        return nullptr;
    }
    return g_steal_pointer(&path);
}
