/* SPDX-License-Identifier: MIT */
/* Commands, lifecycle inputs, and the publication of a job's result. */
#include "hw/npu/shell/shell.h"

static void clear_fault(NpuRegisters *regs)
{
    regs->fault_descriptor = NPU_NO_DESCRIPTOR;
    regs->fault_code = regs->fault_address = regs->fault_info = 0;
}

void npu_launch_job(Npu *npu)
{
    NpuShell *shell = &npu->s.shell;
    NpuRegisters *regs = &shell->regs;

    shell->traffic = npu_get_traffic(npu);
    shell->launch = (NpuLaunch){
        .active = true,
        .id = regs->job_id,
        .start_cycle = npu->s.now,
        .layout = npu->s.job.retained.layout,
        .origin = npu->s.now + NPU_COMMAND_CYCLES,
    };
    regs->result_valid = false;
    clear_fault(regs);
    npu_job_start(&npu->s.job, regs->job_base, regs->job_count,
                  regs->timeout_cycles);
    npu->caches.bound = false;
    npu->lookahead.cycle = 0;
    npu_emit_shell_event(npu, &(NpuEvent){ .kind = NPU_EVENT_START });
}

/* Request that the core stop and drain. */
static void cancel_job(Npu *npu)
{
    NpuJob *job = &npu->s.job;
    uint64_t arrival_cycle = npu->s.now + NPU_COMMAND_CYCLES;
    uint64_t cycle =
        arrival_cycle - MIN(arrival_cycle, npu->s.shell.launch.origin);

    if (job->state == NPU_JOB_RUNNING) {
        job->cancel_cycle = MIN(job->cancel_cycle, MAX(cycle, job->clock + 1));
        npu->lookahead.cycle = 0;
    }
}

void npu_abort_job(Npu *npu)
{
    if (npu->s.shell.launch.active) {
        npu_emit_lifecycle_event(npu, "abort");
        cancel_job(npu);
    }
}

/* Take down the link between shell and core until they agree on a new epoch. */
static void begin_recovery(NpuShell *shell)
{
    shell->recovering = true;
    shell->regs.snapshot_valid = false;
    shell->deadlines[NPU_DEADLINE_CAPTURE] = NPU_NEVER;
    shell->deadlines[NPU_DEADLINE_SNAPSHOT] = NPU_NEVER;
    shell->deadlines[NPU_DEADLINE_RECOVERY] = NPU_NEVER;
    shell->launch.reset |= shell->launch.active;
}

static void reset_shell(NpuShell *shell)
{
    npu_registers_reset(&shell->regs);
    shell->generation = 0;
    shell->restarts_generation = true;
    begin_recovery(shell);
}

void npu_soft_reset(Npu *npu)
{
    npu_emit_lifecycle_event(npu, "soft reset");
    reset_shell(&npu->s.shell);
}

static void capture_counters(Npu *npu)
{
    NpuShell *shell = &npu->s.shell;
    NpuView view;

    shell->captured = (NpuPerfBank){ .generation = shell->generation };
    if (!shell->launch.counters_lost) {
        npu_get_view(npu, &view);
        memcpy(shell->captured.counters, view.cost.counters,
               sizeof(view.cost.counters));
        shell->captured.job_id = view.job_id;
    }
}

static void publish_snapshot(NpuShell *shell)
{
    shell->regs.bank = shell->captured;
    shell->regs.snapshot_valid = true;
}

void npu_request_snapshot(Npu *npu)
{
    NpuShell *shell = &npu->s.shell;
    uint64_t *deadlines = shell->deadlines;

    if (!shell->launch.active) {
        capture_counters(npu);
        publish_snapshot(shell);
        return;
    }
    shell->regs.snapshot_valid = false;
    deadlines[NPU_DEADLINE_CAPTURE] = npu->s.now + NPU_COMMAND_CYCLES;
    deadlines[NPU_DEADLINE_SNAPSHOT] =
        deadlines[NPU_DEADLINE_CAPTURE] + NPU_RESULT_CYCLES;
}

static void publish_fault(NpuRegisters *regs, const NpuFault *fault)
{
    regs->fault_descriptor = fault->descriptor;
    regs->fault_code = fault->code;
    regs->fault_address = fault->address;
    regs->fault_info = fault->info;
}

static void publish_result(Npu *npu)
{
    static const uint32_t irq_bits[NPU_RESULT_CODE_COUNT] = {
        [NPU_RESULT_DONE] = NPU_IRQ_DONE,
        [NPU_RESULT_ERROR] = NPU_IRQ_ERROR,
        [NPU_RESULT_ABORTED] = NPU_IRQ_ABORTED,
        [NPU_RESULT_RESET_CANCELLED] = NPU_IRQ_ERROR,
    };
    NpuLaunch *launch = &npu->s.shell.launch;
    NpuRegisters *regs = &npu->s.shell.regs;
    NpuResultCode result = npu_get_job_result(&npu->s);

    launch->active = false;
    if (!launch->orphaned) {
        regs->result_valid = true;
        regs->result_job_id = launch->id;
        regs->result_code = result;
        regs->completed_descriptors = npu->s.job.index;
        regs->irq_state |= irq_bits[result];
        if (result == NPU_RESULT_RESET_CANCELLED) {
            regs->fault_code = NPU_FAULT_RESET_CANCELLED;
        }
    }
    npu_emit_shell_event(npu, &(NpuEvent){ .kind = NPU_EVENT_END });
}

void npu_expire_deadline(Npu *npu, NpuDeadline deadline)
{
    NpuShell *shell = &npu->s.shell;

    shell->deadlines[deadline] = NPU_NEVER;
    switch (deadline) {
    case NPU_DEADLINE_CAPTURE:
        capture_counters(npu);
        break;
    case NPU_DEADLINE_SNAPSHOT:
        publish_snapshot(shell);
        break;
    case NPU_DEADLINE_RESULT:
        /* Defer the result until an earlier snapshot has completed. */
        if (npu_snapshot_is_pending(shell)) {
            shell->deadlines[deadline] =
                shell->deadlines[NPU_DEADLINE_SNAPSHOT];
        } else {
            publish_result(npu);
        }
        break;
    default:
        shell->generation += !shell->restarts_generation;
        shell->recovering = shell->restarts_generation = false;
        npu_emit_lifecycle_event(npu, "recovered");
        break;
    }
}

static void update_core(Npu *npu)
{
    NpuShell *shell = &npu->s.shell;
    NpuJob *job = &npu->s.job;
    bool paused = npu_get_input(npu, NPU_INPUT_CLOCK_PAUSE) &&
                  !npu_job_has_open_burst(job);

    if (shell->local_state_armed && job->state == NPU_JOB_RUNNING) {
        shell->local_state_armed = false;
        npu_job_raise_fault(job, job->clock, NPU_FAULT_LOCAL_STATE, 0,
                            NPU_INFO_NO_LANE,
                            "a local-state error was injected");
        npu->lookahead.cycle = 0;
    }
    if (paused != shell->paused) {
        shell->paused = paused;
        npu_emit_phase_event(npu_get_exec_context(npu), job->clock);
        npu_emit_lifecycle_event(npu, paused ? "paused" : "resumed");
    }
    if (paused && job->state == NPU_JOB_RUNNING &&
        job->cancel_cycle != NPU_NEVER) {
        npu_job_cancel_paused(npu_get_exec_context(npu));
    }
    if (shell->launch.active && job->faulted && !shell->launch.orphaned) {
        publish_fault(&shell->regs, &job->fault);
    }
}

/* Set `deadline` to expire in `delay` cycles, unless it is already armed. */
static void arm_deadline(Npu *npu, NpuDeadline deadline, uint32_t delay)
{
    uint64_t *cycle = &npu->s.shell.deadlines[deadline];

    if (*cycle == NPU_NEVER) {
        *cycle = npu->s.now + delay;
    }
}

void npu_update_shell(Npu *npu)
{
    NpuShell *shell = &npu->s.shell;

    update_core(npu);
    if (npu->s.job.state == NPU_JOB_FINISHED &&
        !npu_get_input(npu, NPU_INPUT_FLUSH) &&
        !npu_get_input(npu, NPU_INPUT_HP_RESET)) {
        if (shell->launch.active) {
            arm_deadline(npu, NPU_DEADLINE_RESULT,
                         shell->recovering ? NPU_RECOVERY_CYCLES
                                           : NPU_RESULT_CYCLES);
        }
        if (shell->recovering &&
            !npu_get_input(npu, NPU_INPUT_RESOURCE_RESET) &&
            !npu_get_input(npu, NPU_INPUT_PCLK_RESET)) {
            arm_deadline(npu, NPU_DEADLINE_RECOVERY, NPU_RECOVERY_CYCLES);
        }
    }
    bool irq = shell->regs.irq_state & shell->regs.irq_enable;

    if (irq != shell->irq) {
        shell->irq = irq;
        npu_emit_shell_event(
            npu, &(NpuEvent){ .kind = NPU_EVENT_IRQ, .level = irq });
    }
}

/* The fabric discards all transactions, so no drain is needed. */
static void flush_core(Npu *npu)
{
    begin_recovery(&npu->s.shell);
    npu->s.shell.deadlines[NPU_DEADLINE_RESULT] = NPU_NEVER;
    npu_job_discard(npu_get_exec_context(npu));
}

static void assert_input(Npu *npu, NpuInput input)
{
    NpuState *s = &npu->s;

    switch (input) {
    case NPU_INPUT_QUIESCE:
        cancel_job(npu);
        break;
    case NPU_INPUT_RESOURCE_RESET:
        begin_recovery(&s->shell);
        cancel_job(npu);
        break;
    case NPU_INPUT_PCLK_RESET:
        reset_shell(&s->shell);
        s->shell.launch.orphaned = true;
        cancel_job(npu);
        break;
    case NPU_INPUT_FLUSH:
        flush_core(npu);
        break;
    case NPU_INPUT_HP_RESET:
        flush_core(npu);
        s->shell.launch.counters_lost = true;
        s->job.retained =
            (NpuRetainedState){ .layout = NPU_STAGING_LAYOUT_AT_RESET };
        s->bus.isolated = 0;
        break;
    default:
        break;
    }
}

void npu_set_input(Npu *npu, NpuInput input, bool level)
{
    if (input >= NPU_INPUT_COUNT || level == npu_get_input(npu, input)) {
        return;
    }
    g_autofree char *text = g_strdup_printf("%s %s", npu_get_input_name(input),
                                            level ? "on" : "off");

    npu->s.shell.inputs ^= 1u << input;
    npu->lookahead.cycle = 0;
    npu_emit_lifecycle_event(npu, text);
    if (level) {
        assert_input(npu, input);
    }
    npu_update_shell(npu);
}

bool npu_get_input(const Npu *npu, NpuInput input)
{
    return npu_input_is_high(&npu->s.shell, input);
}

NpuOutputs npu_get_outputs(const Npu *npu)
{
    const NpuShell *shell = &npu->s.shell;
    bool idle = !shell->launch.active;

    return (NpuOutputs){
        .irq = shell->irq,
        .idle = idle,
        .pause_ack = shell->paused,
        .block_ack = idle && (npu_get_input(npu, NPU_INPUT_QUIESCE) ||
                              npu_get_input(npu, NPU_INPUT_RESOURCE_RESET)),
        .isolated = npu->s.bus.isolated,
    };
}

bool npu_is_busy(const Npu *npu)
{
    return npu->s.shell.launch.active || npu->s.shell.recovering;
}
