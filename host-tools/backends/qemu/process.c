/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/qemu/process.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target-fw/runner/protocol.h"
#include "util/cleanup.h"
#include "util/error.h"

constexpr int EVENT_TIMEOUT_MS = 1000;
/* The number of event timeouts between SIGTERM and SIGKILL. */
constexpr int MAX_STOP_TIMEOUTS = 3;
constexpr int READ_BYTES = 4096;
constexpr int MAX_MESSAGE_BYTES = 16 << 10; /* buffered between two replies */

#define QEMU_PREFIX "qemu-system-riscv32: "

/* QEMU prints these when the runner waits for the host, and on SIGTERM. */
static const char *const ignored_messages[] = {
    "warning: icount sleep disabled and no active timers",
    "terminating on signal",
};

struct QemuProcess {
    GPid pid; /* 0 once it has been reaped */
    int wait_status;
    int console_fd, monitor_fd, log_fd;
    bool console_closed, log_closed;
    bool replied;
    GString *console_text, *log_text;
};

/*
 * Runs in the child. In its own process group, QEMU does not receive the
 * terminal's signals, which rsnpu may be ignoring. It is killed when
 * `parent_pid` exits.
 */
static void set_up_child(gpointer parent_pid)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != GPOINTER_TO_INT(parent_pid)) {
        _exit(EXIT_FAILURE);
    }
}

[[nodiscard]]
static bool spawn_qemu(QemuProcess *process, QemuCommand *command,
                       GError **error)
{
    const int *fds = (const int *)command->fds->data;
    bool started;

    cleanup_defer_signals();
    /* NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): bit flags */
    started = g_spawn_async_with_pipes_and_fds(
        nullptr, (const char *const *)command->argv->pdata, nullptr,
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CLOEXEC_PIPES |
            G_SPAWN_STDOUT_TO_DEV_NULL,
        set_up_child, GINT_TO_POINTER(getpid()), -1, -1, -1, fds, fds,
        command->fds->len, &process->pid, nullptr, nullptr, &process->log_fd,
        error);
    /* NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange) */
    if (started) {
        cleanup_register_process(process->pid);
    }
    cleanup_resume_signals();
    g_array_set_size(command->fds, 0);
    return started;
}

QemuProcess *qemu_process_start(QemuCommand *command, GError **error)
{
    QemuProcess *process = g_new0(QemuProcess, 1);

    process->console_text = g_string_new(nullptr);
    process->log_text = g_string_new(nullptr);
    process->log_fd = process->monitor_fd = -1;
    process->console_fd = qemu_command_add_socket(command, "console", error);
    if (process->console_fd >= 0) {
        process->monitor_fd =
            qemu_command_add_socket(command, "monitor", error);
    }
    if (process->monitor_fd < 0 || !spawn_qemu(process, command, error)) {
        qemu_process_free(process);
        return nullptr;
    }
    return process;
}

int qemu_process_get_monitor_fd(const QemuProcess *process)
{
    return process->monitor_fd;
}

/* Errors are ignored: if QEMU has exited, the next event reports it. */
void qemu_process_wake_runner(QemuProcess *process)
{
    send(process->console_fd, "\n", 1, MSG_NOSIGNAL);
}

/*
 * Append the available bytes of `fd` to `text`. If `replied` is not nullptr,
 * RUNNER_ACK sets it instead. Return false at the end of the stream.
 */
[[nodiscard]]
static bool read_stream(int fd, GString *text, bool *replied)
{
    char buffer[READ_BYTES];
    ssize_t count = read(fd, buffer, sizeof(buffer));

    for (ssize_t i = 0; i < count; i++) {
        if (replied && buffer[i] == RUNNER_ACK) {
            *replied = true;
        } else if (buffer[i] && buffer[i] != '\r' &&
                   text->len < MAX_MESSAGE_BYTES) {
            g_string_append_c(text, buffer[i]);
        }
    }
    return count > 0 || (count < 0 && errno == EINTR);
}

/* Read the console and the log. Return false if `timeout_ms` expires first. */
[[nodiscard]]
static bool poll_streams(QemuProcess *process, int timeout_ms)
{
    struct pollfd poll_fds[] = {
        { process->console_closed ? -1 : process->console_fd, POLLIN, 0 },
        { process->log_closed ? -1 : process->log_fd, POLLIN, 0 },
    };
    int ready_count = poll(poll_fds, G_N_ELEMENTS(poll_fds), timeout_ms);

    if (ready_count > 0 && poll_fds[0].revents) {
        process->console_closed = !read_stream(
            process->console_fd, process->console_text, &process->replied);
    }
    if (ready_count > 0 && poll_fds[1].revents) {
        process->log_closed =
            !read_stream(process->log_fd, process->log_text, nullptr);
    }
    return ready_count > 0 || (ready_count < 0 && errno == EINTR);
}

static void reap_child(QemuProcess *process)
{
    cleanup_unregister_process(process->pid);
    while (waitpid(process->pid, &process->wait_status, 0) < 0 &&
           errno == EINTR) {
    }
    process->pid = 0;
}

static int64_t get_monotonic_ms(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

QemuEvent qemu_process_wait_for_event(QemuProcess *process)
{
    int64_t deadline_ms = get_monotonic_ms() + EVENT_TIMEOUT_MS;

    while (!process->replied) {
        int64_t remaining_ms = deadline_ms - get_monotonic_ms();

        if (process->console_closed && process->log_closed) {
            if (process->pid) {
                reap_child(process);
            }
            return QEMU_EVENT_EXIT;
        }
        /* Continuous output does not extend the deadline. */
        if (remaining_ms <= 0 || !poll_streams(process, (int)remaining_ms)) {
            return QEMU_EVENT_TIMEOUT;
        }
    }
    process->replied = false;
    return QEMU_EVENT_REPLY;
}

static void kill_child(QemuProcess *process)
{
    if (process->pid) {
        kill(process->pid, SIGKILL);
        reap_child(process);
    }
}

bool qemu_process_stop(QemuProcess *process, GError **error)
{
    int status = process->wait_status;

    if (process->pid) {
        kill(process->pid, SIGTERM);
        for (int timeout_count = 0;
             process->pid && timeout_count < MAX_STOP_TIMEOUTS;) {
            timeout_count +=
                qemu_process_wait_for_event(process) == QEMU_EVENT_TIMEOUT;
        }
        kill_child(process);
        return true;
    }
    if (WIFSIGNALED(status)) {
        return fail_execution(error, "QEMU was killed by signal %d (%s)",
                              WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    }
    return WEXITSTATUS(status) == 0 ||
           fail_execution(error, "QEMU exited with status %d",
                          WEXITSTATUS(status));
}

static bool is_ignored_message(const char *line)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_messages); i++) {
        if (g_str_has_prefix(line, ignored_messages[i])) {
            return true;
        }
    }
    return !*line;
}

static void move_lines(GString *pending, const char *label, GString *messages)
{
    g_auto(GStrv) lines = g_strsplit(pending->str, "\n", 0);

    for (char **line = lines; *line; line++) {
        const char *text =
            *line +
            (g_str_has_prefix(*line, QEMU_PREFIX) ? strlen(QEMU_PREFIX) : 0);

        if (!is_ignored_message(text)) {
            g_string_append_printf(messages, "%s: %s\n", label, text);
        }
    }
    g_string_truncate(pending, 0);
}

char *qemu_process_take_messages(QemuProcess *process)
{
    GString *messages = g_string_new(nullptr);

    while (process->log_text->len &&
           process->log_text->len < MAX_MESSAGE_BYTES &&
           poll_streams(process, 0)) {
    }
    move_lines(process->log_text, "qemu", messages);
    move_lines(process->console_text, "firmware", messages);
    return g_string_free(messages, false);
}

void qemu_process_free(QemuProcess *process)
{
    const int fds[] = { process->console_fd, process->monitor_fd,
                        process->log_fd };

    if (process->pid) {
        /* Stopping a running process cannot fail. */
        (void)qemu_process_stop(process, nullptr);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fds); i++) {
        if (fds[i] >= 0) {
            close(fds[i]);
        }
    }
    g_string_free(process->console_text, true);
    g_string_free(process->log_text, true);
    g_free(process);
}
