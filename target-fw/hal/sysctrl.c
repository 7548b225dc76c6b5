/* SPDX-License-Identifier: MIT */
/* The SYSCTRL driver: start and stop HP. */
#include "retrosoc/hal/sysctrl.h"

#include "retrosoc/core/mmio.h"
#include "retrosoc/hal/hp_mailbox.h"
#include "retrosoc/hal/resource.h"

#define HP_CTRL (RS_SOC_SYSCTRL_BASE + RS_SYSCTRL_REG_HP_CTRL)
#define HP_STATUS (RS_SOC_SYSCTRL_BASE + RS_SYSCTRL_REG_HP_STATUS)
#define CACHE_CONTROL (RS_SOC_RESOURCE_BASE + RS_RESOURCE_REG_CACHE_CONTROL)

extern const char __text_start[]; /* from the link script */

rs_status_t rs_hp_start(void)
{
    uint32_t state = rs_mmio_read(HP_STATUS);

    if (!(state & RS_SYSCTRL_HP_PRESENT)) {
        return RS_ENOTSUP;
    }
    if (RS_HART != RS_HART_LP || (uintptr_t)__text_start == RS_SOC_SDRAM_BASE ||
        (state & (RS_SYSCTRL_HP_RELEASED | RS_SYSCTRL_HP_DRAINING))) {
        return RS_EINVAL;
    }
    rs_mailbox_open();
    rs_fence();
    rs_mmio_write(HP_CTRL, RS_SYSCTRL_HP_CTRL_RELEASE);
    return rs_mmio_read(HP_STATUS) & RS_SYSCTRL_HP_RELEASED ? RS_OK : RS_EIO;
}

rs_status_t rs_hp_stop(rs_timeout_t timeout)
{
    uint32_t state;

    if (RS_HART != RS_HART_LP) {
        return RS_EINVAL;
    }
    rs_mmio_write(HP_CTRL, 0);
    while ((state = rs_mmio_read(HP_STATUS)) & RS_SYSCTRL_HP_DRAINING) {
        if (rs_mmio_read(CACHE_CONTROL) == RS_RESOURCE_CACHE_REQUEST) {
            rs_mmio_write(CACHE_CONTROL, RS_RESOURCE_CACHE_CLEAN);
        }
        if (timeout-- <= 1) {
            return RS_ETIMEOUT;
        }
    }
    return state & RS_SYSCTRL_HP_FORCED_FAULT ? RS_EIO : RS_OK;
}
