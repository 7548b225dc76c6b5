/* SPDX-License-Identifier: MIT */
/*
 * Both harts fill their registers with distinct values and wait for a byte on
 * LP's console. The test migrates the machine meanwhile. Then each hart checks
 * that no register changed.
 */
#include <retrosoc/core/csr.h>
#include <retrosoc/core/irq.h>
#include <retrosoc/core/soc.h>
#include <retrosoc/hal/hp_mailbox.h>
#include <retrosoc/hal/sysctrl.h>
#include <retrosoc/hal/uart.h>
#include <retrosoc/lib/printf.h>
#include <retrosoc/service/test.h>

typedef enum Phase {
    PHASE_HP_STARTING,
    PHASE_HP_READY,
    PHASE_MIGRATED,
} Phase;

static volatile Phase *const shared_phase = (Phase *)RS_SOC_SRAM_BASE;

/* X(csr, value). Each value reads back unchanged. */
#define COMMON_CSRS(X)            \
    X(mhpmcounter3, 0x87654321)   \
    X(mhpmcounter3h, 0x9abcdef0)  \
    X(mhpmcounter10, 0x00000011)  \
    X(mhpmcounter10h, 0x00000022) \
    X(mhpmevent4, 0x00000f0f)     \
    X(tselect, 1)                 \
    X(tdata2, 0xfedcba98)

#define WRITE_CSR(csr, value) RS_CSR_WRITE(csr, value);
#define CHECK_CSR(csr, value) RS_CHECK_EQUAL(RS_CSR_READ(csr), value);

static void wait_for_phase(Phase phase)
{
    while (*shared_phase != phase) {
    }
}

#if RS_HART == RS_HART_HP
#define LOAD_ACCESS_FAULT 5
#define PROTECTED_ADDRESS (RS_SOC_SRAM_BASE + 0x100)
#define PMP_LOCKED_WORD_NO_ACCESS 0x90u

#define HP_CSRS(X)                       \
    X(mscratch, 0x80c0ffee)              \
    X(sscratch, 0xa5a5f00d)              \
    X(stvec, 0x81234560)                 \
    X(sepc, 0x89abcdee)                  \
    X(scause, 0x80000009)                \
    X(stval, 0xdeadbeef)                 \
    X(satp, 0x80012345)                  \
    X(medeleg, 0x00000100)               \
    X(mcounteren, 0x00000005)            \
    X(senvcfg, 0x00000001)               \
    X(fcsr, 0x00000040)                  \
    X(pmpaddr15, PROTECTED_ADDRESS >> 2) \
    X(pmpcfg3, PMP_LOCKED_WORD_NO_ACCESS << 24)

static volatile uint32_t trap_cause;

static uint32_t skip_instruction(uint32_t cause, uint32_t pc, uint32_t address)
{
    (void)address;
    trap_cause = cause;
    return pc + sizeof(uint32_t);
}

/* This passes only if loading the stream rebuilt QEMU's decoded PMP rules. */
static void check_pmp_denies_load(void)
{
    rs_exception_attach(skip_instruction);
    __asm__ volatile("lw zero, (%0)" : : "r"(PROTECTED_ADDRESS) : "memory");
    RS_CHECK_EQUAL(trap_cause, LOAD_ACCESS_FAULT);
}

int main(void)
{
    static const double pi = 3.141592653589793;
    double restored;

    COMMON_CSRS(WRITE_CSR)
    HP_CSRS(WRITE_CSR)
    __asm__ volatile("fld fs11, %0" : : "m"(pi) : "fs11");
    *shared_phase = PHASE_HP_READY;

    wait_for_phase(PHASE_MIGRATED);
    __asm__ volatile("fsd fs11, %0" : "=m"(restored));
    COMMON_CSRS(CHECK_CSR)
    HP_CSRS(CHECK_CSR)
    RS_CHECK_EQUAL(restored == pi, 1);
    check_pmp_denies_load();
    return 0;
}
#else
int main(void)
{
    rs_message_t hp_exit;

    *shared_phase = PHASE_HP_STARTING;
    COMMON_CSRS(WRITE_CSR)
    RS_CHECK_OK(rs_hp_start());
    wait_for_phase(PHASE_HP_READY);
    rs_printf("ready\n");

    rs_console_read();
    COMMON_CSRS(CHECK_CSR)
    *shared_phase = PHASE_MIGRATED;
    hp_exit = rs_mailbox_wait();
    RS_CHECK_EQUAL(hp_exit.command, RS_MAILBOX_EXIT);
    RS_CHECK_EQUAL(hp_exit.argument, 0);
    rs_printf("registers are unchanged\n");
    return 0;
}
#endif
