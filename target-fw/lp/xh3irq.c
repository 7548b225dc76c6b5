/* SPDX-License-Identifier: MIT */
/* LP's interrupt controller: Hazard3's Xh3irq, a set of CSRs. */
#include "../startup/trap.h"
#include "retrosoc/core/csr.h"

#define MEIEA 0xbe0
#define MEINEXT 0xbe4

/*
 * An operand for an array CSR holds the window index in its low half, and that
 * window's bits in its high half.
 */
#define WINDOW_BITS 16u
#define MEINEXT_UPDATE 0x1u
#define MEINEXT_ORDINAL_SHIFT 2u
#define MEINEXT_NOIRQ 0x80000000u

void rs_irq_controller_enable(uint32_t source, bool enable)
{
    uint32_t operand =
        1u << (WINDOW_BITS + source % WINDOW_BITS) | source / WINDOW_BITS;

    if (enable) {
        RS_CSR_SET(MEIEA, operand);
    } else {
        RS_CSR_CLEAR(MEIEA, operand);
    }
}

uint32_t rs_irq_controller_claim(void)
{
    uint32_t next = RS_CSR_SET(MEINEXT, MEINEXT_UPDATE);

    return next & MEINEXT_NOIRQ ? RS_IRQ_NONE : next >> MEINEXT_ORDINAL_SHIFT;
}

/* mret restores the pre-emption level. */
void rs_irq_controller_complete(uint32_t source)
{
    (void)source;
}
