/* SPDX-License-Identifier: MIT */
/* A QEMU child process that cannot outlive its parent, and its streams. */
#ifndef HOST_TOOLS_BACKENDS_QEMU_PROCESS_H
#define HOST_TOOLS_BACKENDS_QEMU_PROCESS_H

#include "host-tools/backends/qemu/command.h"

typedef struct QemuProcess QemuProcess;

typedef enum QemuEvent {
    QEMU_EVENT_REPLY, /* the runner has completed a request */
    QEMU_EVENT_EXIT,
    QEMU_EVENT_TIMEOUT, /* no other event for one second */
} QemuEvent;

/* QEMU is killed when the calling thread ends. */
[[nodiscard]]
QemuProcess *qemu_process_start(QemuCommand *command, GError **error);
void qemu_process_free(QemuProcess *process);

void qemu_process_wake_runner(QemuProcess *process);
QemuEvent qemu_process_wait_for_event(QemuProcess *process);

/*
 * Terminate QEMU, with a grace period to close its files. Fails if it had
 * already exited with an error or been killed.
 */
[[nodiscard]]
bool qemu_process_stop(QemuProcess *process, GError **error);

/* Return the lines that QEMU and the firmware printed since the last call. */
char *qemu_process_take_messages(QemuProcess *process);

/* Return the connected QMP socket, before capability negotiation. */
int qemu_process_get_monitor_fd(const QemuProcess *process);

#endif
