/* SPDX-License-Identifier: MIT */
/*
 * Consistency checks on a loaded state. They guarantee that the job stays
 * within its buffers and that time is monotonic.
 */
#include <inttypes.h>

#include "hw/npu/shell/shell.h"

static bool is_shell_valid(const NpuState *s)
{
    const NpuShell *shell = &s->shell;
    const NpuRegisters *regs = &shell->regs;

    for (NpuDeadline deadline = 0; deadline < NPU_DEADLINE_COUNT; deadline++) {
        uint64_t cycle = shell->deadlines[deadline];

        if (cycle != NPU_NEVER &&
            (cycle <= s->now || cycle > s->now + NPU_RECOVERY_CYCLES)) {
            return false;
        }
    }
    if (shell->deadlines[NPU_DEADLINE_RESULT] != NPU_NEVER &&
        (!shell->launch.active || s->job.state != NPU_JOB_FINISHED)) {
        return false;
    }
    return s->now <= NPU_LAST_CYCLE && regs->timeout_cycles > 0 &&
           shell->irq == !!(regs->irq_state & regs->irq_enable) &&
           shell->paused == (npu_input_is_high(shell, NPU_INPUT_CLOCK_PAUSE) &&
                             !npu_job_has_open_burst(&s->job)) &&
           (shell->launch.active ? s->job.count > 0
                                 : s->job.state == NPU_JOB_FINISHED);
}

static bool has_valid_timestamps(const NpuState *s)
{
    const NpuJob *job = &s->job;
    uint64_t current_cycle = s->shell.launch.origin + job->clock;

    if (current_cycle < s->now || current_cycle > s->now + NPU_COMMAND_CYCLES ||
        job->descriptor_origin > job->clock || job->timeout == 0) {
        return false;
    }
    if (job->state == NPU_JOB_DRAINING) {
        return job->faulted || job->fault_cycle == NPU_NEVER;
    }
    return !job->faulted && job->cancel_cycle > job->clock &&
           job->fault_cycle >= job->clock &&
           job->reported_cycle <= job->clock &&
           (job->progress_cycle + job->timeout >= job->clock);
}

/*
 * Derive `job->shape`, which is not saved, from the descriptor words. Return
 * false if the cursor is invalid for that descriptor.
 */
[[nodiscard]]
static bool restore_shape(NpuJob *job)
{
    static const NpuCursor at_fetch = { .stage = NPU_STAGE_FETCH };
    static const NpuCursor at_check = { .stage = NPU_STAGE_CHECK };
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    NpuDescriptor d;
    NpuValidationError error;

    npu_load_descriptor_words(job->descriptor_words, words);
    if (npu_validate_descriptor(words, job->base, job->count, &error)) {
        npu_descriptor_decode(words, &d);
        NpuStagingLayout layout =
            npu_get_next_staging_layout(&job->retained_at_start.layout, &d);

        job->shape = npu_make_shape(&d, &layout);
        if (job->cursor.stage > NPU_STAGE_CHECK) {
            return npu_cursor_is_valid(&job->cursor, &job->shape);
        }
    } else if (job->cursor.stage == NPU_STAGE_CHECK && job->step.scheduled &&
               job->fault_cycle == NPU_NEVER) {
        return false;
    }
    return memcmp(&job->cursor, &at_fetch, sizeof(at_fetch)) == 0 ||
           memcmp(&job->cursor, &at_check, sizeof(at_check)) == 0;
}

/* Return the size of the buffer that `stage` uses for `operand`, or 0. */
static size_t get_buffer_size(NpuStage stage, NpuOperand operand)
{
    switch (stage) {
    case NPU_STAGE_FETCH:
        return operand == NPU_OPERAND_DESCRIPTOR ? NPU_DESCRIPTOR_BYTES : 0;
    case NPU_STAGE_WEIGHTS:
    case NPU_STAGE_STREAM:
        return operand == NPU_OPERAND_WEIGHTS ? NPU_RESIDENT_WEIGHT_BYTES : 0;
    case NPU_STAGE_PARAMS:
    case NPU_STAGE_REFILL:
        return operand == NPU_OPERAND_PARAMS ? NPU_PARAM_WINDOW_BYTES : 0;
    case NPU_STAGE_RUN:
        return operand == NPU_OPERAND_INPUT0 || operand == NPU_OPERAND_INPUT1
                   ? NPU_INPUT_BYTES
                   : 0;
    case NPU_STAGE_SEGMENT:
        return operand == NPU_OPERAND_OUTPUT ? NPU_STAGING_BYTES : 0;
    default:
        return 0;
    }
}

static bool is_transfer_valid(const NpuJob *job)
{
    const NpuTransfer *transfer = &job->transfer;
    const NpuBurst *burst = &job->step.burst;
    uint64_t unread_bytes = transfer->remaining;

    if (!transfer->remaining && !burst->beats) {
        return job->state == NPU_JOB_RUNNING;
    }
    if (burst->beats && burst->first_beat_cycle == NPU_NEVER) {
        unread_bytes += burst->bytes;
    }
    size_t size = get_buffer_size(job->cursor.stage, transfer->operand);

    return size > 0 && transfer->local_offset + unread_bytes <= size &&
           (uint64_t)transfer->address + transfer->remaining <=
               NPU_ADDRESS_SPACE &&
           (burst->beats || !job->step.scheduled);
}

static bool is_step_valid(const NpuJob *job)
{
    const NpuStep *step = &job->step;
    const NpuBurst *burst = &step->burst;
    bool stalled = burst->beats && burst->first_beat_cycle == NPU_NEVER;

    if (!step->scheduled) {
        return true;
    }
    if (step->start > job->clock + 1 ||
        (!stalled && (step->end <= job->clock || step->end == NPU_NEVER))) {
        return false;
    }
    if (!burst->beats) {
        return true;
    }
    return burst->bytes > 0 &&
           (uint64_t)burst->address + burst->bytes <= NPU_ADDRESS_SPACE &&
           (stalled ? burst->finish_cycle == NPU_NEVER
                    : burst->period > 0 &&
                          burst->issue_cycle < burst->first_beat_cycle &&
                          burst->first_beat_cycle <= burst->finish_cycle &&
                          burst->finish_cycle <= step->end);
}

bool npu_finish_state_load(NpuState *s, GError **error)
{
    NpuJob *job = &s->job;

    if (!is_shell_valid(s)) {
        return npu_set_error(error, "the registers are inconsistent with the "
                                    "lifecycle state");
    }
    if (!npu_job_is_executing(job)) {
        return true;
    }
    if (job->index >= job->count) {
        return npu_set_error(
            error, "descriptor index %u is out of range for job count %u",
            job->index, job->count);
    }
    if (!has_valid_timestamps(s)) {
        return npu_set_error(error,
                             "the job's timestamps are inconsistent with "
                             "job cycle %" PRIu64 " and NPU cycle %" PRIu64,
                             job->clock, s->now);
    }
    if (!restore_shape(job)) {
        return npu_set_error(error, "the cursor is invalid for descriptor %u",
                             job->index);
    }
    if (!is_transfer_valid(job) || !is_step_valid(job)) {
        return npu_set_error(error,
                             "the current step or bus transfer of "
                             "descriptor %u is invalid",
                             job->index);
    }
    return true;
}
