/* SPDX-License-Identifier: MIT */
/* Register accesses, fences and bounded waits. */
#ifndef RETROSOC_CORE_MMIO_H
#define RETROSOC_CORE_MMIO_H

#include "retrosoc/core/status.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

#ifdef __riscv
static inline uint32_t rs_mmio_read(uint32_t address)
{
    return *(volatile uint32_t *)address;
}

static inline void rs_mmio_write(uint32_t address, uint32_t value)
{
    *(volatile uint32_t *)address = value;
}

/* Orders all memory and register accesses before it against all after it. */
static inline void rs_fence(void)
{
    __asm__ volatile("fence iorw, iorw" ::: "memory");
}
#else
/* On a host, the test bench supplies the bus. */
uint32_t rs_mmio_read(uint32_t address);
void rs_mmio_write(uint32_t address, uint32_t value);
void rs_fence(void);
#endif

/*
 * Poll `address` until the bits in `mask` equal `value`. Returns RS_ETIMEOUT
 * after `timeout` polls.
 */
static inline rs_status_t rs_mmio_wait(uint32_t address, uint32_t mask,
                                       uint32_t value, rs_timeout_t timeout)
{
    while ((rs_mmio_read(address) & mask) != value) {
        if (timeout-- <= 1) {
            return RS_ETIMEOUT;
        }
    }
    return RS_OK;
}

RS_END_DECLS

#endif
