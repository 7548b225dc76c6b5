/* SPDX-License-Identifier: MIT */
/*
 * The HTML page of `rsnpu run --report`. It has no scripts and no external
 * resources.
 */
#ifndef HOST_TOOLS_CLI_PROFILE_PROFILE_H
#define HOST_TOOLS_CLI_PROFILE_PROFILE_H

#include "host-tools/cli/backends.h"

/*
 * Return the page; the caller frees it. `model->package` must be set. `info`
 * describes the back end that ran.
 */
[[nodiscard]]
char *profile_render_page(const Model *model, const char *memory,
                          const BackendInfo *info, GError **error);

#endif
