/* SPDX-License-Identifier: MIT */
/* Detect constants in a stored package that differ from its model's. */
#ifndef COMPILER_PACKAGE_AUDIT_H
#define COMPILER_PACKAGE_AUDIT_H

#include "compiler/package/package.h"

/*
 * Recompile the model of `package`, and describe the first byte of the weights
 * or parameters that differs. Return nullptr if none differs, or if no options
 * reproduce the descriptors, as for a package from another compiler version.
 */
char *package_audit_constants(const Package *package);

#endif
