/* SPDX-License-Identifier: MIT */
/* The APB register file and its access errors. */
#include "hw/npu/shell/shell.h"

void npu_registers_reset(NpuRegisters *regs)
{
    *regs = (NpuRegisters){
        .timeout_cycles = NPU_DEFAULT_TIMEOUT,
        .fault_descriptor = NPU_NO_DESCRIPTOR,
    };
}

static uint32_t select_mask(bool set, uint32_t mask)
{
    return set ? mask : 0;
}

/* Return the reason why a snapshot cannot start, or nullptr. */
static const char *get_snapshot_block_reason(const NpuShell *shell)
{
    if (npu_input_is_high(shell, NPU_INPUT_QUIESCE)) {
        return "the resource controller has quiesced the NPU";
    }
    if (npu_input_is_high(shell, NPU_INPUT_RESOURCE_RESET)) {
        return "the resource reset is asserted";
    }
    if (shell->recovering) {
        return "the NPU is RECOVERING from a reset or a flush";
    }
    return npu_snapshot_is_pending(shell) ? "a snapshot is pending" : nullptr;
}

/* Return the reason why READY is low, or nullptr. */
static const char *get_start_block_reason(const NpuShell *shell)
{
    if (shell->launch.active) {
        return "the NPU is BUSY";
    }
    if (shell->regs.irq_state) {
        return "an event in IRQ_STATE must be acknowledged first";
    }
    if (npu_input_is_high(shell, NPU_INPUT_CLOCK_PAUSE)) {
        return "the fabric has paused the NPU";
    }
    return get_snapshot_block_reason(shell);
}

static uint32_t get_status(const NpuState *s)
{
    const NpuShell *shell = &s->shell;

    return select_mask(!get_start_block_reason(shell), NPU_STATUS_READY) |
           select_mask(shell->launch.active, NPU_STATUS_BUSY) |
           select_mask(s->job.state == NPU_JOB_DRAINING ||
                           s->job.state == NPU_JOB_HUNG,
                       NPU_STATUS_DRAINING) |
           select_mask(shell->paused, NPU_STATUS_CLOCK_PAUSED) |
           select_mask(shell->recovering, NPU_STATUS_RECOVERING) |
           select_mask(shell->regs.result_valid, NPU_STATUS_RESULT_VALID);
}

static uint32_t get_owner_status(const Npu *npu)
{
    return select_mask(npu_get_input(npu, NPU_INPUT_OWNER), NPU_OWNER_HP) |
           select_mask(npu_get_input(npu, NPU_INPUT_OWNER_LOCK),
                       NPU_OWNER_LOCK) |
           select_mask(npu_get_input(npu, NPU_INPUT_QUIESCE),
                       NPU_OWNER_QUIESCE) |
           select_mask(npu_get_input(npu, NPU_INPUT_RESOURCE_RESET),
                       NPU_OWNER_RESET);
}

static bool is_write_only(uint32_t offset)
{
    return offset == NPU_REG_CONTROL || offset == NPU_REG_IRQ_TEST ||
           offset == NPU_REG_PERF_CONTROL;
}

static uint32_t get_constant_or_counter(const NpuPerfBank *bank,
                                        uint32_t offset)
{
    static const uint32_t constants[NPU_REG_PERF_BANK / 4] = {
        [NPU_REG_IP_ID / 4] = NPU_IP_ID,
        [NPU_REG_IP_VERSION / 4] = NPU_IP_VERSION,
        [NPU_REG_CAPABILITY / 4] = NPU_CAPABILITY,
        [NPU_REG_NUMERIC_PROFILE / 4] = NPU_NUMERIC_PROFILE,
        [NPU_REG_LOCAL_BYTES / 4] = NPU_LOCAL_BYTES,
        [NPU_REG_MAC_CONFIG / 4] = NPU_MAC_CONFIG,
        [NPU_REG_MAX_K_SLICE / 4] = NPU_MAX_K_SLICE,
        [NPU_REG_MAX_DIMENSION / 4] = NPU_MAX_DIMENSION,
        [NPU_REG_OP_CAPABILITY / 4] = NPU_OP_CAPABILITY,
        [NPU_REG_DESCRIPTOR_BYTES / 4] = NPU_DESCRIPTOR_BYTES,
    };

    if (offset < NPU_REG_PERF_BANK) {
        return constants[offset / 4];
    }
    return bank->counters[(offset - NPU_REG_PERF_BANK) / 8] >> (offset % 8 * 8);
}

static uint32_t get_register_value(const Npu *npu, uint32_t offset)
{
    const NpuShell *shell = &npu->s.shell;
    const NpuRegisters *regs = &shell->regs;

    switch (offset) {
    case NPU_REG_STATUS:
        return get_status(&npu->s);
    case NPU_REG_IRQ_STATE:
        return regs->irq_state;
    case NPU_REG_IRQ_ENABLE:
        return regs->irq_enable;
    case NPU_REG_JOB_BASE:
        return regs->job_base;
    case NPU_REG_JOB_COUNT:
        return regs->job_count;
    case NPU_REG_JOB_ID:
        return regs->job_id;
    case NPU_REG_TIMEOUT_CYCLES:
        return regs->timeout_cycles;
    case NPU_REG_RESULT_JOB_ID:
        return regs->result_job_id;
    case NPU_REG_RESULT_CODE:
        return regs->result_code;
    case NPU_REG_COMPLETED_DESCRIPTORS:
        return regs->completed_descriptors;
    case NPU_REG_FAULT_DESCRIPTOR:
        return regs->fault_descriptor;
    case NPU_REG_FAULT_CODE:
        return regs->fault_code;
    case NPU_REG_FAULT_ADDRESS:
        return regs->fault_address;
    case NPU_REG_FAULT_INFO:
        return regs->fault_info;
    case NPU_REG_OWNER_STATUS:
        return get_owner_status(npu);
    case NPU_REG_RECOVERY_GENERATION:
        return shell->generation;
    case NPU_REG_PERF_STATUS:
        return select_mask(npu_snapshot_is_pending(shell), NPU_PERF_SNAP_BUSY) |
               select_mask(regs->snapshot_valid, NPU_PERF_SNAP_VALID);
    case NPU_REG_PERF_JOB_ID:
        return regs->bank.job_id;
    case NPU_REG_PERF_GENERATION:
        return regs->bank.generation;
    default:
        return get_constant_or_counter(&regs->bank, offset);
    }
}

[[nodiscard]]
static bool check_offset(uint32_t offset, GError **error)
{
    if (offset % sizeof(uint32_t)) {
        return npu_set_error(error, "the offset must be a multiple of 4");
    }
    if (offset >= NPU_REG_END) {
        return npu_set_error(error, "the offset must be below 0x%03x",
                             NPU_REG_END);
    }
    return true;
}

[[nodiscard]]
static bool read_register(const Npu *npu, uint32_t offset, uint32_t *value,
                          GError **error)
{
    *value = 0;
    if (!check_offset(offset, error)) {
        return false;
    }
    if (is_write_only(offset)) {
        return npu_set_error(error, "the register is write-only");
    }
    *value = get_register_value(npu, offset);
    return true;
}

static void report_access_error(Npu *npu, const char *access, uint32_t offset,
                                const GError *error)
{
    const char *name = npu_get_register_name(offset);
    g_autofree char *target =
        name ? g_strdup(name) : g_strdup_printf("offset 0x%03x", offset);
    g_autofree char *text = g_strdup_printf("%s %s failed with PSLVERR: %s",
                                            access, target, error->message);

    npu_emit_shell_event(
        npu, &(NpuEvent){ .kind = NPU_EVENT_ACCESS_ERROR, .text = text });
}

bool npu_peek(const Npu *npu, uint32_t offset, uint32_t *value)
{
    return read_register(npu, offset, value, nullptr);
}

bool npu_read(Npu *npu, uint32_t offset, uint32_t *value)
{
    g_autoptr(GError) error = nullptr;

    if (!read_register(npu, offset, value, &error)) {
        report_access_error(npu, "read of", offset, error);
        return false;
    }
    return true;
}

[[nodiscard]]
static bool start_job(Npu *npu, GError **error)
{
    const NpuRegisters *regs = &npu->s.shell.regs;
    const char *reason = get_start_block_reason(&npu->s.shell);

    if (reason) {
        return npu_set_error(error, "%s", reason);
    }
    if (regs->job_base % NPU_ALIGNMENT) {
        return npu_set_error(
            error, "JOB_BASE is 0x%08x, but START requires a multiple of %d",
            regs->job_base, NPU_ALIGNMENT);
    }
    if (regs->job_count == 0) {
        return npu_set_error(error,
                             "JOB_COUNT is 0, but START requires 1 to %d",
                             NPU_MAX_JOB_COUNT);
    }
    npu_launch_job(npu);
    return true;
}

[[nodiscard]]
static bool write_control(Npu *npu, uint32_t value, GError **error)
{
    switch (value) {
    case NPU_CONTROL_START:
        return start_job(npu, error);
    case NPU_CONTROL_ABORT:
        npu_abort_job(npu);
        return true;
    case NPU_CONTROL_SOFT_RESET:
        if (npu->s.shell.launch.active) {
            return npu_set_error(
                error, "SOFT_RESET is not allowed while the NPU is BUSY");
        }
        npu_soft_reset(npu);
        return true;
    default:
        return npu_set_error(error, "exactly one of START (1), ABORT (2) and "
                                    "SOFT_RESET (4) must be set");
    }
}

[[nodiscard]]
static bool write_irq(NpuRegisters *regs, uint32_t offset, uint32_t value,
                      GError **error)
{
    if (value & ~NPU_IRQ_ALL) {
        return npu_set_error(error, "bits 31:3 are reserved and must be 0");
    }
    if (offset == NPU_REG_IRQ_STATE) {
        regs->irq_state &= ~value;
    } else if (offset == NPU_REG_IRQ_TEST) {
        regs->irq_state |= value;
    } else {
        regs->irq_enable = value;
    }
    return true;
}

[[nodiscard]]
static bool write_setting(const NpuShell *shell, uint32_t *setting,
                          uint32_t value, GError **error)
{
    if (shell->launch.active) {
        return npu_set_error(
            error, "job settings cannot change while the NPU is BUSY");
    }
    *setting = value;
    return true;
}

[[nodiscard]]
static bool write_perf_control(Npu *npu, uint32_t value, GError **error)
{
    const char *reason = get_snapshot_block_reason(&npu->s.shell);

    if (value != NPU_PERF_SNAPSHOT) {
        return npu_set_error(error, "the value must be SNAPSHOT (1)");
    }
    if (reason) {
        return npu_set_error(error, "%s", reason);
    }
    npu_request_snapshot(npu);
    return true;
}

[[nodiscard]]
static bool write_register(Npu *npu, uint32_t offset, uint32_t value,
                           uint32_t strobe, GError **error)
{
    NpuShell *shell = &npu->s.shell;
    NpuRegisters *regs = &shell->regs;

    if (!check_offset(offset, error)) {
        return false;
    }
    if (strobe != NPU_FULL_STROBE) {
        return npu_set_error(error,
                             "the strobe is 0x%x, but must be 0x%x (32 bits)",
                             strobe, NPU_FULL_STROBE);
    }
    if (npu_get_input(npu, NPU_INPUT_PCLK_RESET)) {
        return npu_set_error(error, "the PCLK reset is asserted");
    }
    switch (offset) {
    case NPU_REG_CONTROL:
        return write_control(npu, value, error);
    case NPU_REG_IRQ_STATE:
    case NPU_REG_IRQ_ENABLE:
    case NPU_REG_IRQ_TEST:
        return write_irq(regs, offset, value, error);
    case NPU_REG_JOB_BASE:
        return write_setting(shell, &regs->job_base, value, error);
    case NPU_REG_JOB_COUNT:
        if (value > NPU_MAX_JOB_COUNT) {
            return npu_set_error(error, "the count must be at most %d",
                                 NPU_MAX_JOB_COUNT);
        }
        return write_setting(shell, &regs->job_count, value, error);
    case NPU_REG_JOB_ID:
        return write_setting(shell, &regs->job_id, value, error);
    case NPU_REG_TIMEOUT_CYCLES:
        if (value == 0) {
            return npu_set_error(error, "the timeout must be at least 1");
        }
        return write_setting(shell, &regs->timeout_cycles, value, error);
    case NPU_REG_PERF_CONTROL:
        return write_perf_control(npu, value, error);
    default:
        return npu_set_error(error, "the register is read-only");
    }
}

bool npu_write(Npu *npu, uint32_t offset, uint32_t value, uint32_t strobe)
{
    g_autoptr(GError) error = nullptr;

    if (!write_register(npu, offset, value, strobe, &error)) {
        g_autofree char *access = g_strdup_printf("write of 0x%x to", value);

        report_access_error(npu, access, offset, error);
        return false;
    }
    npu_update_shell(npu);
    return true;
}
