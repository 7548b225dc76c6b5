/* SPDX-License-Identifier: MIT */
/*
 * Test interrupt routing. Both harts keep their NPU handler enabled while LP
 * transfers the NPU between them and prints both interrupt counts.
 */
#include "pool-job.h"
#include "retrosoc/core/irq.h"
#include "retrosoc/core/mmio.h"
#include "retrosoc/hal/hp_mailbox.h"
#include "retrosoc/hal/resource.h"
#include "retrosoc/hal/sysctrl.h"
#include "retrosoc/lib/printf.h"

#define HANDOFF_COUNT \
    (RS_SOC_RESOURCE_BASE + RS_RESOURCE_REG_HANDOFF_COUNT(RS_RESOURCE_NPU))

/* LP's requests to HP, which replies with its interrupt count. */
enum {
    REQUEST_COUNT,
    REQUEST_JOB,
    REQUEST_EVENT,
    REQUEST_NON_OWNER_CALLS,
};

static volatile uint32_t interrupt_count;
static volatile bool interrupted;

static void handle_npu_interrupt(void)
{
    uint32_t events;

    RS_CHECK_OK(rs_npu_irq_pending(&events));
    RS_CHECK_EQUAL(events, RS_NPU_IRQ_DONE);
    RS_CHECK_OK(rs_npu_irq_ack(events));
    interrupt_count++;
    interrupted = true;
}

static void run_job(void)
{
    rs_npu_status_t status;

    submit_pool_job(RS_HART, 1);
    rs_irq_sleep_until(&interrupted);
    RS_CHECK_OK(rs_npu_wait(RS_HART, 0, &status));
}

static void handle_request(uint32_t request)
{
    const rs_npu_job_t job = { RS_SOC_SDRAM_BASE, 1, 0, 1 };

    if (request == REQUEST_JOB) {
        run_job();
    } else if (request == REQUEST_EVENT) {
        rs_irq_sleep_until(&interrupted);
    } else if (request == REQUEST_NON_OWNER_CALLS) {
        RS_CHECK_EQUAL(rs_npu_submit(&job), RS_EINVAL);
        RS_CHECK_EQUAL(rs_npu_set_owner(RS_HART_HP, 1), RS_EINVAL);
    }
    rs_mailbox_send(request, interrupt_count);
}

static void report_counts(const char *stage, uint32_t request)
{
    rs_message_t reply;

    rs_mailbox_send(request, 0);
    reply = rs_mailbox_wait();
    RS_CHECK_EQUAL(reply.command, request);
    rs_printf("%s: LP %lu, HP %lu\n", stage, interrupt_count, reply.argument);
}

static void run_lp_sequence(void)
{
    RS_CHECK_OK(rs_npu_irq_enable(RS_NPU_IRQ_ALL));
    RS_CHECK_OK(rs_hp_start());
    report_counts("start", REQUEST_NON_OWNER_CALLS);
    run_job();
    report_counts("job on LP", REQUEST_COUNT);

    RS_CHECK_OK(rs_npu_set_owner(RS_HART_HP, RS_TIMEOUT_DEFAULT));
    report_counts("job on HP", REQUEST_JOB);

    RS_CHECK_OK(rs_npu_set_owner(RS_HART_LP, RS_TIMEOUT_DEFAULT));
    run_job();
    report_counts("back on LP", REQUEST_COUNT);

    /* An event that is left pending goes to the next owner. */
    RS_CHECK_OK(rs_npu_irq_enable(0));
    rs_mmio_write(RS_SOC_NPU_BASE + RS_NPU_REG_IRQ_TEST, RS_NPU_IRQ_DONE);
    RS_CHECK_OK(
        rs_resource_set_owner(RS_RESOURCE_NPU, RS_HART_HP, RS_TIMEOUT_DEFAULT));
    RS_CHECK_OK(rs_npu_irq_enable(RS_NPU_IRQ_ALL));
    report_counts("sticky event", REQUEST_EVENT);
    RS_CHECK_EQUAL(rs_mmio_read(HANDOFF_COUNT), 3);
}

int main(void)
{
    RS_CHECK_OK(rs_irq_attach(RS_IRQ_NPU, handle_npu_interrupt));
    while (RS_HART == RS_HART_HP) {
        handle_request(rs_mailbox_wait().command);
    }
    run_lp_sequence();
    return 0;
}
