/* SPDX-License-Identifier: MIT */
/* Runs a job as the test's RunConfig specifies, and prints the results. */
#include <retrosoc/core/csr.h>
#include <retrosoc/core/irq.h>
#include <retrosoc/core/mmio.h>
#include <retrosoc/hal/npu.h>
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

/* The test loads this, and the job's memory, into SDRAM. */
#define CONFIG ((const RunConfig *)(RS_SOC_SDRAM_BASE + 0x3fff000))

typedef struct RunConfig {
    rs_npu_job_t job;
    uint32_t run_count;
    uint32_t print_interval;
    uint32_t use_polling;
    uint32_t abort_after_polls; /* or 0 */
    const uint8_t *output;
    uint32_t output_bytes;
} RunConfig;

static volatile bool job_ended;

static void handle_npu_irq(void)
{
    RS_CHECK_OK(rs_npu_irq_enable(0));
    job_ended = true;
}

static uint32_t poll_until_idle(void)
{
    uint32_t poll_count = 1;

    while (rs_mmio_read(RS_SOC_NPU_BASE + RS_NPU_REG_STATUS) &
           RS_NPU_STATUS_BUSY) {
        if (poll_count++ == CONFIG->abort_after_polls) {
            rs_mmio_write(RS_SOC_NPU_BASE + RS_NPU_REG_CONTROL,
                          RS_NPU_CONTROL_ABORT);
        }
    }
    return poll_count;
}

static void print_result(uint32_t poll_count)
{
    uint32_t time = RS_CSR_READ(mcycle), sum = 0;
    rs_npu_counters_t counters;
    rs_npu_status_t status;

    RS_CHECK_OK(rs_npu_get_status(&status));
    RS_CHECK_OK(rs_npu_snapshot_counters(RS_TIMEOUT_DEFAULT, &counters));
    for (uint32_t i = 0; i < CONFIG->output_bytes; i++) {
        sum = sum * 31 + CONFIG->output[i];
    }
    rs_printf("result=%u cycles=%u sum=%u polls=%u mcycle=%u\n",
              (unsigned)status.result_code, (unsigned)counters.active_cycles,
              (unsigned)sum, (unsigned)poll_count, (unsigned)time);
}

int main(void)
{
    RS_CHECK_OK(rs_irq_attach(RS_IRQ_NPU, handle_npu_irq));
    for (uint32_t run = 1; run <= CONFIG->run_count; run++) {
        uint32_t poll_count = 0;

        RS_CHECK_OK(
            rs_npu_irq_enable(CONFIG->use_polling ? 0 : RS_NPU_IRQ_ALL));
        RS_CHECK_OK(rs_npu_submit(&CONFIG->job));
        if (CONFIG->use_polling) {
            poll_count = poll_until_idle();
        } else {
            rs_irq_sleep_until(&job_ended);
        }
        if (run % CONFIG->print_interval == 0) {
            print_result(poll_count);
        }
        RS_CHECK_OK(rs_npu_irq_ack(RS_NPU_IRQ_ALL));
    }
    return 0;
}
