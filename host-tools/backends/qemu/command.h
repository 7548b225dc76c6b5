/* SPDX-License-Identifier: MIT */
/* Build QEMU's command line, with the file descriptors that it refers to. */
#ifndef HOST_TOOLS_BACKENDS_QEMU_COMMAND_H
#define HOST_TOOLS_BACKENDS_QEMU_COMMAND_H

#include "compiler/package/layout.h"
#include "host-tools/backends/backend.h"

typedef struct QemuCommand {
    GPtrArray *argv;
    GArray *fds; /* owned; QEMU inherits them under the same numbers */
    char *runner_path;
    bool on_hp;
} QemuCommand;

[[nodiscard]]
QemuCommand *qemu_command_new(const Package *package, const Layout *layout,
                              const BackendOptions *options, int sdram_fd,
                              GError **error);
void qemu_command_free(QemuCommand *command);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(QemuCommand, qemu_command_free)

/* Add a socket character device `id`. Return the host's end, or -1. */
[[nodiscard]]
int qemu_command_add_socket(QemuCommand *command, const char *id,
                            GError **error);

#endif
