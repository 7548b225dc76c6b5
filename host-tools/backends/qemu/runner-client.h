/* SPDX-License-Identifier: MIT */
/* Send requests to the runner firmware, in a dedicated QEMU process. */
#ifndef HOST_TOOLS_BACKENDS_QEMU_RUNNER_CLIENT_H
#define HOST_TOOLS_BACKENDS_QEMU_RUNNER_CLIENT_H

#include "host-tools/backends/qemu/process.h"
#include "host-tools/backends/qemu/sdram.h"

typedef struct Runner {
    const Package *package;
    Sdram *sdram;
    QemuCommand *command;
    QemuProcess *process;
    unsigned timeout_seconds;
    bool booted;
    bool exited; /* QEMU has exited, so further requests fail */
} Runner;

/* Start QEMU, and return without waiting for the firmware to boot. */
[[nodiscard]]
Runner *runner_start(const Package *package, const BackendOptions *options,
                     GError **error);
void runner_free(Runner *runner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Runner, runner_free)

/*
 * Send `request` and wait for its completion. QEMU's messages go to standard
 * error or, on failure, into *error. A failure terminates QEMU.
 */
[[nodiscard]]
bool runner_execute_request(Runner *runner, const RunnerRequest *request,
                            GError **error);
[[nodiscard]]
bool runner_exit(Runner *runner, GError **error);

#endif
