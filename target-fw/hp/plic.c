/* SPDX-License-Identifier: MIT */
/* HP's interrupt controller: the PLIC's machine-mode context. */
#include "../startup/trap.h"
#include "retrosoc/core/mmio.h"

enum {
    PRIORITY = RS_SOC_HP_PLIC_BASE,
    ENABLE = RS_SOC_HP_PLIC_BASE + 0x2000,
    CLAIM = RS_SOC_HP_PLIC_BASE + 0x200004,
    LOWEST_PRIORITY = 1,
};

void rs_irq_controller_enable(uint32_t source, bool enable)
{
    uint32_t other_sources = rs_mmio_read(ENABLE) & ~(1u << source);

    rs_mmio_write(PRIORITY + source * sizeof(uint32_t), LOWEST_PRIORITY);
    rs_mmio_write(ENABLE, other_sources | (uint32_t)enable << source);
}

uint32_t rs_irq_controller_claim(void)
{
    uint32_t source = rs_mmio_read(CLAIM);

    return source ? source : RS_IRQ_NONE;
}

void rs_irq_controller_complete(uint32_t source)
{
    rs_mmio_write(CLAIM, source);
}
