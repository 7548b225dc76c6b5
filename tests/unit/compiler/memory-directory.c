/* SPDX-License-Identifier: MIT */
/* Find, edit and load the in-memory files of a package. */
#include "tests/unit/compiler/memory-directory.h"

#include "util/error.h"

PackageFile *memory_directory_find_file(GPtrArray *files, const char *name)
{
    for (guint i = 0; i < files->len; i++) {
        PackageFile *file = g_ptr_array_index(files, i);

        if (g_str_equal(file->name, name)) {
            return file;
        }
    }
    return nullptr;
}

void memory_directory_replace_file(GPtrArray *files, const char *name,
                                   GBytes *contents, bool rehash)
{
    PackageFile *file = memory_directory_find_file(files, name);

    if (rehash) {
        g_autofree char *old_hash =
            g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, file->contents);
        g_autofree char *new_hash =
            g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);

        /* The manifest does not list its own hash. */
        (void)memory_directory_edit_manifest(files, old_hash, new_hash);
    }
    g_bytes_unref(file->contents);
    file->contents = contents;
}

bool memory_directory_edit_manifest(GPtrArray *files, const char *old_text,
                                    const char *new_text)
{
    size_t length;
    const char *data = g_bytes_get_data(
        memory_directory_find_file(files, PACKAGE_MANIFEST)->contents, &length);
    GString *text = g_string_new_len(data, length);
    bool found = g_string_replace(text, old_text, new_text, 1);

    memory_directory_replace_file(files, PACKAGE_MANIFEST,
                                  g_string_free_to_bytes(text), false);
    return found;
}

[[nodiscard]]
static GBytes *read_file(void *files, const char *name, size_t, GError **error)
{
    const PackageFile *file = memory_directory_find_file(files, name);

    return file || fail_invalid_input(error, "%s is missing", name)
               ? g_bytes_ref(file->contents)
               : nullptr;
}

Package *memory_directory_load_package(GPtrArray *files, GError **error)
{
    return package_deserialize(read_file, files, error);
}
