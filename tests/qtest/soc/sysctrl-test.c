/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the system controller. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t PLL_CMD = SYSCTRL + 0x0c;
constexpr uint32_t PLL_STATUS = SYSCTRL + 0x1c;
constexpr uint32_t TEST_STATUS = SYSCTRL + 0x84;
constexpr uint32_t CLK_HP_REQ = SYSCTRL + 0xb0;
constexpr uint32_t CLK_HP_CURRENT = SYSCTRL + 0xb4;
constexpr uint32_t CLK_STATUS = SYSCTRL + 0xc0;
constexpr uint32_t CLK_FAULT = SYSCTRL + 0xc4;
constexpr uint32_t CLK_GATE = SYSCTRL + 0xcc;
constexpr uint32_t MEM_PAD_STATUS = SYSCTRL + 0xd4;
constexpr uint32_t MEM_PAD_FAULT = SYSCTRL + 0xd8;

DEFINE_BOARD_TEST(sysctrl, latches_first_fault, "")
{
    assert_write_fails(SYSCTRL, 1);
    assert_read_fails(0x60000000);
    board_migrate();
    assert_read(SYSCTRL + 0x24, 0xa00);
    assert_read(FAULT_COUNT, 2);
    assert_and_clear_fault(SYSCTRL, 0x13, 0, 3);
    qtest_system_reset(qts);
    assert_read(FAULT_COUNT, 0);
    assert_read(SYSCTRL + 0x24, 0x200);
}

DEFINE_BOARD_TEST(sysctrl, unknown_offset_returns_last_read, "")
{
    g_assert_cmphex(qtest_readl(qts, SYSCTRL + 0x20), ==, UINT32_MAX);
    g_assert_cmphex(qtest_readl(qts, SYSCTRL + 0x30), ==, UINT32_MAX);
    board_write(PLL_STATUS, 0);
    assert_read(PLL_STATUS, 0x100);
    assert_read(FAULT_COUNT, 0);
}

DEFINE_BOARD_TEST(sysctrl, latches_first_test_status, " -no-shutdown")
{
    board_write(TEST_STATUS, 1);
    board_write_byte(TEST_STATUS + 3, 0x80);
    assert_read(TEST_STATUS, 0);
    board_write(TEST_STATUS, 0x80ff2a00);
    qtest_qmp_eventwait(qts, "SHUTDOWN");
    board_write(TEST_STATUS, 0x80000001);
    assert_read(TEST_STATUS, 0x80002a00);
    qtest_set_expected_status(qts, 0x2a);
}

DEFINE_BOARD_TEST(sysctrl, clock_commands_update_status, "")
{
    board_write(PLL_CMD, 1);
    assert_read(PLL_STATUS, 0x160);
    board_write(PLL_CMD, 2);
    assert_read(PLL_STATUS, 0x100);

    board_write(CLK_LP_CFG, 0x6);
    board_write(CLK_PCLK_CFG, 4);
    board_write(CLK_GATE, 0x81);
    board_write(CLK_PCLK_CFG, 5);
    assert_read(CLK_HP_CURRENT, 0x81 << 11 | 0x460);
    assert_read(CLK_STATUS, 0xa);
    assert_read(CLK_FAULT, 0x2);
    board_write(CLK_HP_REQ, 1 << 30);
    assert_read(CLK_STATUS, 0);
    assert_read(CLK_HP_CURRENT, 0x81 << 11 | 0x040);
}

DEFINE_BOARD_TEST(sysctrl, pad_commands_check_mode_and_lock, "")
{
    assert_read(MEM_PAD_STATUS, 0x9);
    board_write(MEM_PAD_CTRL, 3);
    assert_read(MEM_PAD_STATUS, 0x19);
    board_write(MEM_PAD_FAULT, 1);
    board_write(MEM_PAD_CTRL, 0x102);
    assert_read(MEM_PAD_STATUS, 0xe);
    board_write(MEM_PAD_CTRL, 1);
    assert_read(MEM_PAD_CTRL, 0x102);
    assert_read(MEM_PAD_FAULT, 1);
}
