/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/qemu/runner-client.h"

#include <stdatomic.h>
#include <stdio.h>

#include "host-tools/backends/qemu/locate.h"
#include "hw/npu/abi/regs.h"
#include "util/cleanup.h"
#include "util/error.h"

constexpr int DEFAULT_TIMEOUT_SECONDS = 60;

Runner *runner_start(const Package *package, const BackendOptions *options,
                     GError **error)
{
    g_autoptr(Runner) runner = g_new0(Runner, 1);
    Layout layout;

    runner->package = package;
    runner->timeout_seconds =
        options->time_limit ? options->time_limit : DEFAULT_TIMEOUT_SECONDS;
    if (!layout_assign_addresses(package, &layout, error)) {
        return nullptr;
    }
    runner->sdram = sdram_new(package, &layout, options->poll, error);
    if (!runner->sdram) {
        return nullptr;
    }
    runner->command =
        qemu_command_new(package, &layout, options, runner->sdram->fd, error);
    if (!runner->command) {
        return nullptr;
    }
    runner->process = qemu_process_start(runner->command, error);
    return runner->process ? g_steal_pointer(&runner) : nullptr;
}

void runner_free(Runner *runner)
{
    g_clear_pointer(&runner->process, qemu_process_free);
    g_clear_pointer(&runner->command, qemu_command_free);
    g_clear_pointer(&runner->sdram, sdram_free);
    g_free(runner);
}

static uint32_t get_run_count(const Runner *runner)
{
    return g_atomic_int_get(&runner->sdram->control->reply.run_count);
}

/*
 * Return the next event, or QEMU_EVENT_TIMEOUT after `runner->timeout_seconds`
 * without progress. Counting one-second timeouts, instead of reading a clock,
 * excludes any time for which rsnpu was suspended.
 */
static QemuEvent wait_for_event(Runner *runner)
{
    uint32_t run_count = get_run_count(runner);
    QemuEvent event = QEMU_EVENT_TIMEOUT;

    for (unsigned idle_seconds = 0; event == QEMU_EVENT_TIMEOUT &&
                                    idle_seconds < runner->timeout_seconds;) {
        uint32_t previous_count = run_count;

        event = qemu_process_wait_for_event(runner->process);
        run_count = get_run_count(runner);
        idle_seconds = run_count == previous_count ? idle_seconds + 1 : 0;
    }
    atomic_thread_fence(memory_order_acquire);
    return event;
}

static bool set_timeout_error(Runner *runner, GError **error)
{
    bool on_hp = runner->command->on_hp;
    g_autofree char *location = locate_firmware(
        qemu_process_get_monitor_fd(runner->process),
        on_hp ? RS_HART_HP : RS_HART_LP, runner->command->runner_path);

    if (!location) {
        return fail_execution(error,
                              "no progress for %u s (--time-limit), and QEMU's "
                              "monitor does not respond",
                              runner->timeout_seconds);
    }
    return fail_execution(
        error,
        "no progress for %u s (--time-limit): the firmware on "
        "%s was %s",
        runner->timeout_seconds, on_hp ? "HP" : "LP", location);
}

static bool set_fault_error(const Runner *runner, const rs_npu_error_t *fault,
                            GError **error)
{
    const Package *package = runner->package;
    const RunnerRequest *request = &runner->sdram->control->request;
    uint64_t index = fault->descriptor_index;
    g_autofree char *location = nullptr;

    if (request->command == RUNNER_COMMAND_STEP) {
        index += request->step.first_descriptor;
    }
    if (index < package->plan.descriptor_count) {
        location = g_strdup_printf(" in descriptor %u (%s)", (unsigned)index,
                                   package->layers[index].name);
    }
    return fail_execution(error, "NPU fault %s%s, address 0x%08x, info 0x%04x",
                          npu_get_fault_name(fault->code),
                          location ? location : "", fault->address,
                          fault->info);
}

[[nodiscard]]
static bool check_reply(const Runner *runner, GError **error)
{
    RunnerReply reply = runner->sdram->control->reply;

    if (reply.status == RS_OK) {
        return true;
    }
    if (reply.error.code != RS_NPU_FAULT_NONE) {
        return set_fault_error(runner, &reply.error, error);
    }
    return fail_execution(error, "the firmware %s: %s",
                          runner->booted ? "could not run the job"
                                         : "rejected the plan",
                          rs_status_name(reply.status));
}

static const char *get_event_name(QemuEvent event)
{
    return event == QEMU_EVENT_REPLY ? "reply" : "exit";
}

[[nodiscard]]
static bool expect_event(Runner *runner, QemuEvent expected, GError **error)
{
    QemuEvent event = wait_for_event(runner);

    if (event == QEMU_EVENT_TIMEOUT) {
        return set_timeout_error(runner, error);
    }
    if (event == QEMU_EVENT_EXIT &&
        !qemu_process_stop(runner->process, error)) {
        return false;
    }
    if (event != expected) {
        return fail_execution(error,
                              "unexpected firmware event: expected %s, got %s",
                              get_event_name(expected), get_event_name(event));
    }
    return event == QEMU_EVENT_EXIT || check_reply(runner, error);
}

[[nodiscard]]
static bool send_and_wait(Runner *runner, const RunnerRequest *request,
                          GError **error)
{
    if (!runner->booted && !expect_event(runner, QEMU_EVENT_REPLY, error)) {
        return false;
    }
    runner->booted = true;
    runner->sdram->control->request = *request;
    atomic_thread_fence(memory_order_release);
    qemu_process_wake_runner(runner->process);
    return expect_event(runner,
                        request->command == RUNNER_COMMAND_EXIT
                            ? QEMU_EVENT_EXIT
                            : QEMU_EVENT_REPLY,
                        error);
}

bool runner_execute_request(Runner *runner, const RunnerRequest *request,
                            GError **error)
{
    g_autoptr(GError) local_error = nullptr;
    g_autofree char *messages = nullptr;

    if (runner->exited) {
        return fail_execution(error,
                              "cannot send a request: QEMU has already exited");
    }
    if (!send_and_wait(runner, request, &local_error)) {
        cleanup_block_if_signalled();
        /* Report the first error, not a later one from stopping QEMU. */
        (void)qemu_process_stop(runner->process, nullptr);
    }
    runner->exited = local_error || request->command == RUNNER_COMMAND_EXIT;
    messages = qemu_process_take_messages(runner->process);
    if (local_error) {
        return fail_execution(error, "%s%s%s", local_error->message,
                              *messages ? "\n" : "", g_strchomp(messages));
    }
    fputs(messages, stderr);
    return true;
}

bool runner_exit(Runner *runner, GError **error)
{
    return runner_execute_request(
        runner, &(RunnerRequest){ .command = RUNNER_COMMAND_EXIT }, error);
}
