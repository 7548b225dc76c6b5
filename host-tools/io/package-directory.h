/* SPDX-License-Identifier: MIT */
/* Write a package's files to a directory: all of them or none. */
#ifndef HOST_TOOLS_IO_PACKAGE_DIRECTORY_H
#define HOST_TOOLS_IO_PACKAGE_DIRECTORY_H

#include "compiler/package/files.h"

/*
 * `directory` must be absent, empty or an existing package. Files in it that do
 * not belong to the package are preserved.
 */
[[nodiscard]]
bool package_directory_save(const char *directory, GPtrArray *files,
                            GError **error);

#endif
