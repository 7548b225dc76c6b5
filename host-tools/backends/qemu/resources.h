/* SPDX-License-Identifier: MIT */
/* Find QEMU, its plugin and the runner relative to the executable. */
#ifndef HOST_TOOLS_BACKENDS_QEMU_RESOURCES_H
#define HOST_TOOLS_BACKENDS_QEMU_RESOURCES_H

#include <glib.h>

#define RESOURCE_DIR_VARIABLE "RSNPU_LIBEXEC"

/* Return the path of `name` in libexec/rsnpu. Fails if it does not exist. */
[[nodiscard]]
char *find_resource(const char *name, GError **error);

#endif
