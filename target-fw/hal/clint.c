/* SPDX-License-Identifier: MIT */
/* The machine timer: the current time, a one-shot alarm, and sleep. */
#include "retrosoc/hal/clint.h"

#include "../startup/trap.h"
#include "retrosoc/core/csr.h"
#include "retrosoc/core/mmio.h"

enum {
    CLINT =
        RS_HART == RS_HART_LP ? RS_SOC_LP_CLINT_BASE : RS_SOC_HP_ACLINT_BASE,
    MTIMECMP = CLINT + 0x4000 + 8 * RS_HART,
    MTIME = CLINT + 0xbff8,
    HIGH_WORD_OFFSET = 4,
};

static rs_irq_handler_t *alarm_handler;
static volatile bool alarm_expired;

uint64_t rs_time_us(void)
{
    uint32_t high, low;

    do {
        high = rs_mmio_read(MTIME + HIGH_WORD_OFFSET);
        low = rs_mmio_read(MTIME);
    } while (high != rs_mmio_read(MTIME + HIGH_WORD_OFFSET));
    return (uint64_t)high << 32 | low;
}

/*
 * Mask the timer interrupt and set mtimecmp to `time`. While it is masked, the
 * intermediate value between the two writes cannot raise it.
 */
static void mask_and_set_compare(uint64_t time)
{
    RS_CSR_CLEAR(mie, RS_MIE_MTIE);
    rs_mmio_write(MTIMECMP, (uint32_t)time);
    rs_mmio_write(MTIMECMP + HIGH_WORD_OFFSET, (uint32_t)(time >> 32));
}

void rs_alarm_set(uint32_t delay_us, rs_irq_handler_t *handler)
{
    mask_and_set_compare(rs_time_us() + delay_us);
    alarm_handler = handler;
    RS_CSR_SET(mie, RS_MIE_MTIE);
}

void rs_alarm_cancel(void)
{
    mask_and_set_compare(UINT64_MAX);
}

bool rs_alarm_dispatch(void)
{
    rs_alarm_cancel();
    if (!alarm_handler) {
        return false;
    }
    alarm_handler();
    return true;
}

static void set_alarm_expired(void)
{
    alarm_expired = true;
}

void rs_sleep_us(uint32_t delay_us)
{
    rs_alarm_set(delay_us, set_alarm_expired);
    rs_irq_sleep_until(&alarm_expired);
}
