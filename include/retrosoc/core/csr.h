/* SPDX-License-Identifier: MIT */
/* Control and status registers. `csr` is a name or a literal number. */
#ifndef RETROSOC_CORE_CSR_H
#define RETROSOC_CORE_CSR_H

#include <stdint.h>

#define RS_MSTATUS_MIE 0x8u
#define RS_MIE_MTIE 0x80u
#define RS_MIE_MEIE 0x800u

/* Each evaluates to the previous value of `csr`. */
#define RS_CSR_READ(csr) RS_CSR_ACCESS("csrrs", csr, 0)
#define RS_CSR_WRITE(csr, value) RS_CSR_ACCESS("csrrw", csr, value)
#define RS_CSR_SET(csr, bits) RS_CSR_ACCESS("csrrs", csr, bits)
#define RS_CSR_CLEAR(csr, bits) RS_CSR_ACCESS("csrrc", csr, bits)

#define RS_CSR_ACCESS(instruction, csr, operand)          \
    __extension__({                                       \
        uint32_t rs_csr_old;                              \
        __asm__ volatile(instruction " %0, " #csr ", %z1" \
                         : "=r"(rs_csr_old)               \
                         : "rJ"(operand)                  \
                         : "memory");                     \
        rs_csr_old;                                       \
    })

/* Read all 64 bits of mcycle or minstret. */
#define RS_CSR_READ64(csr)                            \
    __extension__({                                   \
        uint32_t rs_csr_high, rs_csr_low;             \
        do {                                          \
            rs_csr_high = RS_CSR_READ(csr##h);        \
            rs_csr_low = RS_CSR_READ(csr);            \
        } while (rs_csr_high != RS_CSR_READ(csr##h)); \
        (uint64_t)rs_csr_high << 32 | rs_csr_low;     \
    })

#endif
