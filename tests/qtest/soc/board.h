/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The fixture of the SoC's block tests. Each test gets a new machine. */
#ifndef TESTS_QTEST_SOC_BOARD_H
#define TESTS_QTEST_SOC_BOARD_H

#include "qemu/bitops.h"
#include "../npu/fixture.h"

constexpr uint32_t HP_ACLINT = 0x02000000;
constexpr uint32_t PLIC = 0x0c000000;
constexpr uint32_t UART0 = 0x10001000;
constexpr uint32_t TIMER0 = 0x10002000;
constexpr uint32_t TIMER1 = 0x10003000;
constexpr uint32_t PSRAM = 0x10004000;
constexpr uint32_t SYSCTRL = 0x1000b000;
constexpr uint32_t SDRAM_CONTROLLER = 0x1000d000;
constexpr uint32_t UART1 = 0x10018000;
constexpr uint32_t MAILBOX = 0x10019000;
constexpr uint32_t LP_CLINT = 0x10020000;
constexpr uint32_t ARCHINFO = 0x20000000;
constexpr uint32_t RESOURCES = 0x2000a000;
constexpr uint32_t MONITOR = 0x2000b000;

/* Registers that the tests of several blocks use. */
constexpr uint32_t FAULT_STATUS = SYSCTRL + 0x10;
constexpr uint32_t FAULT_COUNT = SYSCTRL + 0x18;
constexpr uint32_t HP_CTRL = SYSCTRL + 0xa4;
constexpr uint32_t CLK_LP_CFG = SYSCTRL + 0xb8;
constexpr uint32_t CLK_PCLK_CFG = SYSCTRL + 0xbc;
constexpr uint32_t MEM_PAD_CTRL = SYSCTRL + 0xd0;
constexpr uint32_t CACHE_CONTROL = RESOURCES + 0x10;
constexpr uint32_t PLIC_PENDING = PLIC + 0x1000;

constexpr int MIP_MSIP = 0x008;
constexpr int MIP_MTIP = 0x080;
constexpr int MIP_SEIP = 0x200;
constexpr int MIP_MEIP = 0x800;

constexpr int64_t US = 1000LL;
constexpr int64_t MS = 1000000LL;

extern QTestState *qts;

typedef struct BoardTest {
    const char *path;
    const char *args; /* appended to "-M retrosoc-mini" */
    void (*run)(void);
} BoardTest;

void board_add_test(const BoardTest *test);

#define DEFINE_BOARD_TEST(block, name, args)                                \
    static void name(void);                                                 \
    static void __attribute__((constructor)) add_##name(void)               \
    {                                                                       \
        static const BoardTest test = { "/" #block "/" #name, args, name }; \
        board_add_test(&test);                                              \
    }                                                                       \
    static void name(void)

/*
 * These return false on a bus error. qtest does not report one, so they compare
 * SYSCTRL's FAULT_COUNT before and after the access.
 */
[[nodiscard]]
bool board_try_read(uint32_t address, uint32_t *value);
[[nodiscard]]
bool board_try_write(uint32_t address, uint32_t value, unsigned size);
/* Read the word at @address. A bus error fails the test. */
uint32_t board_read(uint32_t address);

#define assert_read(address, value) \
    g_assert_cmphex(board_read(address), ==, value)
#define board_write(address, value) \
    g_assert_true(board_try_write(address, value, 4))
#define board_write_byte(address, value) \
    g_assert_true(board_try_write(address, value, 1))
#define assert_read_fails(address) \
    g_assert_false(board_try_read(address, nullptr))
#define assert_write_fails(address, value) \
    g_assert_false(board_try_write(address, value, 4))
#define assert_byte_write_fails(address, value) \
    g_assert_false(board_try_write(address, value, 1))

/* Assert the values in SYSCTRL's fault log, then clear the pending fault. */
void assert_and_clear_fault(uint32_t address, uint32_t status, uint32_t master,
                            uint32_t detail);

uint64_t board_get_property(const char *path, const char *name);

/* Bit N of @mask is the expected level of LP's interrupt vector N. */
#define assert_lp_vectors(mask)                                               \
    g_assert_cmphex(board_get_property("lp/cpu", "external-levels") << 2, ==, \
                    mask)
#define assert_mip(hart, mask) \
    g_assert_cmphex(board_get_property(hart "/cpu", "mip"), ==, mask)

void board_step_ns(int64_t ns);
/* Migrate the machine to a new QEMU process, which replaces @qts. */
void board_migrate(void);

#endif
