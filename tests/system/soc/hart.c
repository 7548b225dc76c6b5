/* SPDX-License-Identifier: MIT */
/* Tests each hart's ISA, traps and counters. Requires -icount. */
#include "probe.h"
#include "retrosoc/hal/clint.h"
#include "retrosoc/hal/npu_regs.h"

#define UNMAPPED 0x1001c000u
#define UART_STATUS 0x18u
#define INHIBIT_BOTH 0x5u

static uint64_t aligned[2];
static const uint32_t *const misaligned = (uint32_t *)((char *)aligned + 2);

static void check_alignment(void)
{
    RS_CHECK_EQUAL(PROBE_LOAD(misaligned), MISALIGNED_LOAD);
    RS_CHECK_EQUAL(probe_address, (uint32_t)misaligned);
    RS_CHECK_EQUAL(PROBE_STORE(misaligned), MISALIGNED_STORE);
    RS_CHECK_EQUAL(PROBE_CODE("lh t0, (%1)", misaligned), NO_TRAP);
    RS_CHECK_EQUAL(PROBE_CODE("sh zero, 1(%1)", misaligned), MISALIGNED_STORE);
}

static void check_cycle_rate(uint32_t hz)
{
    uint32_t cycles = RS_CSR_READ(cycle);

    rs_sleep_us(1000);
    cycles = RS_CSR_READ(cycle) - cycles;
    RS_CHECK(cycles >= hz / 1000 && cycles < hz / 950);
}

static void check_counters(void)
{
    uint32_t retired = RS_CSR_READ(instret);

    check_cycle_rate(RS_CPU_CLOCK_HZ);
    RS_CHECK(RS_CSR_READ(instret) - retired < 1000);

    __asm__ volatile("rdinstret t0; nop; nop; rdinstret %0; sub %0, %0, t0"
                     : "=r"(retired)::"t0");
    RS_CHECK_EQUAL(retired, 3);

    RS_CSR_SET(mcountinhibit, INHIBIT_BOTH);
    RS_CSR_WRITE(mcycle, UINT32_MAX);
    rs_sleep_us(10);
    RS_CHECK_EQUAL(RS_CSR_READ(mcycle), UINT32_MAX);
    RS_CSR_CLEAR(mcountinhibit, INHIBIT_BOTH);
    rs_sleep_us(10);
    RS_CHECK_EQUAL(RS_CSR_READ(mcycleh), 1);
}

static void check_fault_log(uint32_t address, uint32_t master, uint32_t detail)
{
    RS_CHECK_EQUAL(rs_mmio_read(SYSCTRL(FAULT_ADDR)), address);
    RS_CHECK_EQUAL(rs_mmio_read(SYSCTRL(FAULT_MASTER)), master);
    RS_CHECK_EQUAL(rs_mmio_read(SYSCTRL(FAULT_DETAIL)), detail);
}

#if RS_HART == RS_HART_LP
#define CLK_LP_CFG 0xb8u
#define ENABLE_EXTENSION(extension, code) \
    ".option push; .option arch, +" extension "; " code "; .option pop"

static void check_clock_switch(uint32_t config, uint32_t hz)
{
    uint32_t cycles = RS_CSR_READ(cycle);

    rs_mmio_write(RS_SOC_SYSCTRL_BASE + CLK_LP_CFG, config);
    RS_CHECK(RS_CSR_READ(cycle) - cycles < 100);
    check_cycle_rate(hz);
}

static void check_hart_features(void)
{
    check_clock_switch(0x1, 72000000);
    check_clock_switch(0xa, 18000000);
    RS_CHECK_EQUAL(RS_CSR_READ(misa), 0x40801105);
    RS_CHECK_EQUAL(PROBE_CODE(ENABLE_EXTENSION("zba", "sh1add t0, t0, t0"), 0),
                   NO_TRAP);
    RS_CHECK_EQUAL(PROBE_CODE(ENABLE_EXTENSION("zbb", "clz t0, t0"), 0),
                   NO_TRAP);
    RS_CHECK_EQUAL(PROBE_CODE(ENABLE_EXTENSION("zbc", "clmulr t0, t0, t0"), 0),
                   NO_TRAP);
    RS_CHECK_EQUAL(PROBE_CODE(ENABLE_EXTENSION("zbs", "bset t0, t0, t0"), 0),
                   NO_TRAP);
    RS_CHECK_EQUAL(PROBE_CODE(ENABLE_EXTENSION("zbkb", "zip t0, t0"), 0),
                   NO_TRAP);
    RS_CHECK_EQUAL(PROBE_CODE(ENABLE_EXTENSION("zbkx", "xperm8 t0, t0, t0"), 0),
                   NO_TRAP);
    RS_CHECK_EQUAL(
        PROBE_CODE(ENABLE_EXTENSION("zicbom", "cbo.clean (%1)"), aligned),
        ILLEGAL_INSTRUCTION);
    RS_CHECK_EQUAL(PROBE_CODE("rdtime t0", 0), ILLEGAL_INSTRUCTION);
    RS_CHECK_EQUAL(PROBE_CODE("csrr t0, pmpcfg0", 0), ILLEGAL_INSTRUCTION);
    RS_CSR_WRITE(mip, UINT32_MAX);
    RS_CHECK_EQUAL(RS_CSR_READ(mip), 0);

    /* Whether these trap depends on the machine's options. */
    rs_printf("causes %lu", PROBE_LOAD(UNMAPPED));
    check_fault_log(UNMAPPED, 0, 1);
    rs_printf(" %lu", PROBE_STORE(RS_SOC_UART0_BASE + UART_STATUS));
    rs_printf(" %lu\n", PROBE_STORE(RS_SOC_FLASH_BASE + 4));
    RS_CHECK_EQUAL(rs_mmio_read(SYSCTRL(FAULT_COUNT)), 3);
    RS_CHECK_EQUAL(PROBE_JUMP(UNMAPPED), FETCH_FAULT);
}
#else
#define APU 0x10013000u
#define MIP_SEIP 0x200u
#define MSTATUS_MPP_SUPERVISOR 0x800u
#define MSTATUS_MPRV 0x20000u
#define PAGE_SHIFT 12
#define PMP_ALLOW_NAPOT 0x1fu
#define SATP_SV32 0x80000000u
#define TIMER0 0x10002000u

static void check_write_filter(void)
{
    static const uint32_t denied[] = {
        SYSCTRL(HP_CTRL), 0x20005000, 0x10014000, 0x20008000,  0x20009000,
        0x2000a224,       APU + 0x4c, APU + 0x80, APU + 0x208,
    };
    static const uint32_t allowed[] = {
        APU + 0x50,
        APU + 0x20c,
        RS_SOC_LP_CLINT_BASE,
        0x2000b00c,
    };

    for (unsigned i = 0; i < sizeof(denied) / sizeof(denied[0]); i++) {
        RS_CHECK_EQUAL(PROBE_STORE(denied[i]), STORE_FAULT);
        RS_CHECK_EQUAL(PROBE_LOAD(denied[i]), NO_TRAP);
    }
    for (unsigned i = 0; i < sizeof(allowed) / sizeof(allowed[0]); i++) {
        RS_CHECK_EQUAL(PROBE_STORE(allowed[i]), NO_TRAP);
    }
    check_fault_log(denied[0], 6, 2);
    RS_CHECK_EQUAL(rs_mmio_read(SYSCTRL(HP_STATUS)), 0x23);
}

static void check_attributes(void)
{
    RS_CHECK_EQUAL(PROBE_LOAD(UNMAPPED), LOAD_FAULT);
    RS_CHECK_EQUAL(PROBE_LOAD(RS_SOC_XPI_BASE), LOAD_FAULT);
    RS_CHECK_EQUAL(PROBE_JUMP(RS_SOC_NPU_BASE), FETCH_FAULT);
    /* A fetch from blank flash succeeds, and yields an illegal instruction. */
    RS_CHECK_EQUAL(PROBE_JUMP(RS_SOC_FLASH_BASE), ILLEGAL_INSTRUCTION);
    RS_CHECK_EQUAL(PROBE_CODE("cbo.clean (%1)", RS_SOC_FLASH_BASE), NO_TRAP);
    RS_CHECK_EQUAL(PROBE_LOAD(RS_SOC_FLASH_BASE), LOAD_FAULT);
}

/* Deliver the NPU's interrupt to S-mode through the PLIC's second context. */
static void check_supervisor(void)
{
    const uint32_t plic = RS_SOC_HP_PLIC_BASE;

    RS_CSR_WRITE(pmpaddr0, UINT32_MAX);
    RS_CSR_WRITE(pmpcfg0, PMP_ALLOW_NAPOT);
    rs_mmio_write(plic + 4 * RS_IRQ_NPU, 1);
    rs_mmio_write(plic + 0x2080, 1u << RS_IRQ_NPU);
    rs_mmio_write(RS_SOC_NPU_BASE + RS_NPU_REG_IRQ_ENABLE, 1);
    rs_mmio_write(RS_SOC_NPU_BASE + RS_NPU_REG_IRQ_TEST, 1);
    RS_CSR_WRITE(mideleg, MIP_SEIP);
    RS_CSR_SET(sie, MIP_SEIP);
    RS_CSR_CLEAR(mstatus, MSTATUS_MPP);
    RS_CSR_SET(mstatus, MSTATUS_MPP_SUPERVISOR);
    RS_CHECK_EQUAL(
        PROBE_CODE("la t0, 3f; csrw stvec, t0; la t0, 2f; csrw mepc, t0;"
                   "mret; 2: csrsi sstatus, 2; unimp;"
                   ".balign 4; 3: ecall",
                   0),
        SUPERVISOR_ECALL);
    RS_CHECK_EQUAL(RS_CSR_READ(scause), 0x80000009);
    RS_CHECK_EQUAL(rs_mmio_read(plic + 0x201004), RS_IRQ_NPU);
}

/* Load as S-mode, with the root page table in the registers at `block_base`. */
static void check_page_table_in_mmio(uint32_t block_base)
{
    RS_CSR_WRITE(satp, SATP_SV32 | block_base >> PAGE_SHIFT);
    /* The trap handler cannot run with MPRV set, so install a local one. */
    __asm__ volatile(
        "la t0, 1f; csrrw t1, mtvec, t0;"
        "csrc mstatus, %0; csrs mstatus, %1; lw t0, (zero); unimp;"
        ".balign 4; 1: csrc mstatus, %1; csrw mtvec, t1" ::"r"(MSTATUS_MPP),
        "r"(MSTATUS_MPRV | MSTATUS_MPP_SUPERVISOR)
        : "t0", "t1", "memory");
    RS_CSR_WRITE(satp, 0);
    /* QEMU 10.0.2 makes any failed walk a page fault. */
    RS_CHECK(RS_CSR_READ(mcause) == LOAD_FAULT ||
             RS_CSR_READ(mcause) == LOAD_PAGE_FAULT);
}

static void check_hart_features(void)
{
    RS_CHECK_EQUAL(RS_CSR_READ(misa), 0x4014112d);
    RS_CHECK_EQUAL(PROBE_CODE("csrr t0, 0xbe0", 0), ILLEGAL_INSTRUCTION);
    RS_CHECK_EQUAL(PROBE_CODE("csrr t0, pmpaddr15", 0), NO_TRAP);
    /* pmpaddr16 and pmpcfg4 */
    RS_CHECK_EQUAL(PROBE_CODE("csrr t0, 0x3c0", 0), ILLEGAL_INSTRUCTION);
    RS_CHECK_EQUAL(PROBE_CODE("csrr t0, 0x3a4", 0), ILLEGAL_INSTRUCTION);
    RS_CHECK_EQUAL(PROBE_CODE("fld ft0, 4(%1)", aligned), MISALIGNED_LOAD);
    RS_CHECK_EQUAL(PROBE_CODE("fsw ft0, (%1)", misaligned), MISALIGNED_STORE);
    rs_mmio_write(RS_SOC_HP_ACLINT_BASE + 0xbffc, 7);
    RS_CHECK_EQUAL(RS_CSR_READ(timeh), 7);
    check_write_filter();
    check_attributes();
    check_supervisor();
    check_page_table_in_mmio(RS_SOC_NPU_BASE);
    check_page_table_in_mmio(TIMER0);
}
#endif

int main(void)
{
    RS_CHECK_EQUAL(RS_CSR_READ(mhartid), RS_HART);
    check_alignment();
    check_counters();
    check_hart_features();
    return 0;
}
