/* SPDX-License-Identifier: MIT */
/* Serialise a package to the files of its directory: see docs/package.md. */
#ifndef COMPILER_PACKAGE_FILES_H
#define COMPILER_PACKAGE_FILES_H

#include "compiler/package/package.h"

#define PACKAGE_MANIFEST "npu.json"
#define PACKAGE_MODEL "model.tflite"
#define PACKAGE_DESCRIPTORS "descriptors.bin"
#define PACKAGE_WEIGHTS "weights.bin"
#define PACKAGE_PARAMS "params.bin"
#define PACKAGE_DEFAULT_PREFIX "model"

constexpr int PACKAGE_SCHEMA = 1;
constexpr int PACKAGE_NUMERIC_PROFILE = 1;

typedef struct PackageFile {
    char *name;
    GBytes *contents;
} PackageFile;

/* Check that `prefix` is valid for the C plan's file names and symbols. */
[[nodiscard]]
bool package_check_prefix(const char *prefix, GError **error);

/*
 * Return an array of PackageFile, with the manifest last. `package` must
 * outlive it.
 */
GPtrArray *package_serialize(const Package *package, const char *prefix);

/* Return the contents of file `name`. Fail if it exceeds `max_bytes`. */
typedef GBytes *PackageReadFn(void *opaque, const char *name, size_t max_bytes,
                              GError **error);

/* Verifies the schema and every hash, then calls package_validate(). */
[[nodiscard]]
Package *package_deserialize(PackageReadFn *read, void *opaque, GError **error);

/*
 * Return the names of the files that the manifest in `directory` lists, and of
 * the manifest itself; free them with g_strfreev(). Return nullptr if
 * `directory` contains no package manifest.
 */
[[nodiscard]]
char **package_list_files(const char *directory);

/* Return the contents of PREFIX_plan.h and of PREFIX_plan.c. */
char *package_generate_c_header(const Package *package, const char *prefix);
char *package_generate_c_source(const Package *package, const char *prefix);

#endif
