/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the CLINT and the ACLINT. */
#include "qemu/osdep.h"
#include "board.h"

constexpr int MTIMECMP = 0x4000;
constexpr int MTIME = 0xbff8;

static void set_compare(uint32_t address, uint32_t ticks)
{
    board_write(address, ticks);
    board_write(address + 4, 0);
}

DEFINE_BOARD_TEST(clint, timers_are_independent, "")
{
    assert_read(LP_CLINT + MTIMECMP + 4, UINT32_MAX);
    board_step_ns(5 * US);
    board_write(HP_ACLINT + MTIME, 1000);
    set_compare(LP_CLINT + MTIMECMP, 10);
    set_compare(HP_ACLINT + MTIMECMP + 8, 1010);
    board_migrate();
    board_step_ns(4 * US);
    assert_read(LP_CLINT + MTIME, 9);
    assert_read(HP_ACLINT + MTIME, 1004);
    assert_mip("lp", 0);
    board_step_ns(1 * US);
    assert_mip("lp", MIP_MTIP);
    assert_mip("hp", 0);
    board_step_ns(5 * US);
    assert_mip("hp", MIP_MTIP);
    board_write_byte(HP_ACLINT + MTIMECMP + 8 + 1, 0xff);
    assert_mip("hp", 0);

    qtest_system_reset(qts);
    assert_read(LP_CLINT + MTIME, 0);
    assert_mip("lp", 0);
}

DEFINE_BOARD_TEST(clint, mtime_wrap_clears_mtip, "")
{
    board_write(LP_CLINT + MTIME + 4, UINT32_MAX);
    board_write(LP_CLINT + MTIME, UINT32_MAX - 1);
    set_compare(LP_CLINT + MTIMECMP, 100);
    assert_mip("lp", MIP_MTIP);
    board_step_ns(2 * US);
    assert_mip("lp", 0);
}

DEFINE_BOARD_TEST(clint, only_own_slot_drives_irqs, "")
{
    board_write(HP_ACLINT, 1);
    set_compare(HP_ACLINT + MTIMECMP, 0);
    assert_mip("lp", 0);
    assert_mip("hp", 0);
    board_write(HP_ACLINT + 4, 1);
    assert_mip("hp", MIP_MSIP);
    board_write(LP_CLINT, UINT32_MAX);
    assert_read(LP_CLINT, 1);
    assert_mip("lp", MIP_MSIP);
    assert_read_fails(LP_CLINT + 4);
    assert_write_fails(LP_CLINT + MTIMECMP + 8, 0);
    assert_read_fails(HP_ACLINT + 8);
}
