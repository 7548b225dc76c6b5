/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Xh3irq, Hazard3's interrupt controller: its register logic, without a CPU.
 * Priorities and pre-emption levels are stored as software reads them: 0, 4, 8
 * or 12, and 16 for a level that nothing pre-empts.
 */
#ifndef MACHINE_CPU_XH3IRQ_H
#define MACHINE_CPU_XH3IRQ_H

#include "migration/vmstate.h"

constexpr int XH3IRQ_ORDINAL_COUNT = 62;

typedef enum Xh3irqCsr {
    CSR_MEIEA = 0xbe0,
    CSR_MEIPA,
    CSR_MEIFA,
    CSR_MEIPRA,
    CSR_MEINEXT,
    CSR_MEICONTEXT,
} Xh3irqCsr;

/* meipra, as 64-bit words of sixteen priorities. */
constexpr int XH3IRQ_PRIORITY_WORD_COUNT = 4;

typedef struct Xh3irq {
    uint64_t level;
    uint64_t enabled;
    uint64_t forced;
    uint64_t priority[XH3IRQ_PRIORITY_WORD_COUNT];
    uint32_t context;
} Xh3irq;

/* A CSR instruction: it replaces the bits of @mask with those of @value. */
typedef struct CsrAccess {
    int csr;
    uint32_t value;
    uint32_t mask;
    bool is_guest_read; /* a read of meinext then clears a force bit */
} CsrAccess;

void xh3irq_reset(Xh3irq *x);
uint64_t xh3irq_get_pending(const Xh3irq *x);
/* Return the level of mip.MEIP. */
bool xh3irq_has_request(const Xh3irq *x);

/*
 * Apply @access and return the CSR's old value. meicontext also reads and
 * changes *@mie.
 */
uint32_t xh3irq_access_csr(Xh3irq *x, const CsrAccess *access, uint64_t *mie);
void xh3irq_handle_trap(Xh3irq *x, bool is_external_interrupt);
void xh3irq_handle_mret(Xh3irq *x);

extern const VMStateDescription vmstate_xh3irq;

#endif
