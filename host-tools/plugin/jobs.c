/* SPDX-License-Identifier: MIT */
#include "host-tools/plugin/jobs.h"

#include "host-tools/plugin/diagnostics.h"
#include "host-tools/plugin/rules.h"
#include "hw/npu/abi/regs.h"

constexpr int STATUS_ACTIVE_MASK = NPU_STATUS_BUSY | NPU_STATUS_DRAINING;

/* The value of IRQ_STATE when the NPU was last observed idle. */
static uint32_t idle_irq_state;

static uint32_t peek_register(const Site *site, NpuRegister offset)
{
    uint32_t value = 0;

    /* On failure, the register reads as 0. */
    (void)guest_read_words(site->hart, GUEST_NPU + offset, &value, 1);
    return value;
}

static bool is_in_block(uint32_t address, uint32_t block)
{
    return address - block < GUEST_PAGE_BYTES;
}

static void handle_status(const Site *site, uint32_t status)
{
    if (status & STATUS_ACTIVE_MASK) {
        return;
    }
    idle_irq_state = peek_register(site, NPU_REG_IRQ_STATE);
    if (rules_has_live_job()) {
        rules_end_job();
    }
}

/* A short job may have ended already; it has then set a bit in IRQ_STATE. */
static bool is_start_accepted(const Site *site)
{
    return !rules_has_live_job() &&
           ((peek_register(site, NPU_REG_STATUS) & NPU_STATUS_BUSY) ||
            (peek_register(site, NPU_REG_IRQ_STATE) && !idle_irq_state));
}

static void handle_start(const Site *site)
{
    Hart owner = peek_register(site, NPU_REG_OWNER_STATUS) & NPU_OWNER_HP;
    uint32_t base = peek_register(site, NPU_REG_JOB_BASE);
    uint32_t count = peek_register(site, NPU_REG_JOB_COUNT);
    OperandUse first_descriptor = { .job_id =
                                        peek_register(site, NPU_REG_JOB_ID) };

    if (site->hart != owner) {
        diagnostics_report_violation(RULE_NOT_OWNER, site, base,
                                     first_descriptor);
    }
    if (count && is_start_accepted(site)) {
        rules_begin_job(site, collect_job_buffers(site->hart, base, count,
                                                  first_descriptor.job_id));
    }
}

void jobs_handle_register_read(const Site *site, uint32_t address,
                               uint32_t value)
{
    if (!rules_has_live_job()) {
        return;
    }
    if (address == GUEST_NPU + NPU_REG_STATUS) {
        handle_status(site, value);
    } else if (is_in_block(address, GUEST_NPU) ||
               is_in_block(address, GUEST_RESOURCE_CONTROLLER)) {
        handle_status(site, peek_register(site, NPU_REG_STATUS));
    }
}

void jobs_handle_register_write(const Site *site, uint32_t address,
                                uint32_t value)
{
    if (address == GUEST_NPU + NPU_REG_CONTROL && value == NPU_CONTROL_START) {
        handle_start(site);
    } else if (is_in_block(address, GUEST_NPU)) {
        handle_status(site, peek_register(site, NPU_REG_STATUS));
    }
}

void jobs_check_irq_and_reset(const Site *site)
{
    uint32_t status;

    if (!rules_has_live_job()) {
        return;
    }
    status = peek_register(site, NPU_REG_STATUS);
    if (!(status & (STATUS_ACTIVE_MASK | NPU_STATUS_RESULT_VALID))) {
        rules_reset_state();
    } else if (peek_register(site, NPU_REG_IRQ_ENABLE) &
               peek_register(site, NPU_REG_IRQ_STATE)) {
        handle_status(site, status);
    }
}
