/* SPDX-License-Identifier: MIT */
/* An in-memory package directory that tests can edit and load. */
#ifndef TESTS_UNIT_COMPILER_MEMORY_DIRECTORY_H
#define TESTS_UNIT_COMPILER_MEMORY_DIRECTORY_H

#include "compiler/package/files.h"

/* Return file `name`, or nullptr. `files` comes from package_serialize(). */
[[nodiscard]]
PackageFile *memory_directory_find_file(GPtrArray *files, const char *name);

/*
 * Replace file `name`, taking ownership of `contents`. If `rehash`, also update
 * its hash in the manifest.
 */
void memory_directory_replace_file(GPtrArray *files, const char *name,
                                   GBytes *contents, bool rehash);

/*
 * Replace the first `old_text` in the manifest. Return false if it is absent.
 */
[[nodiscard]]
bool memory_directory_edit_manifest(GPtrArray *files, const char *old_text,
                                    const char *new_text);

[[nodiscard]]
Package *memory_directory_load_package(GPtrArray *files, GError **error);

#endif
