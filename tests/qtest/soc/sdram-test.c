/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the SDRAM controller. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t COMMAND = SDRAM_CONTROLLER + 0x08;
constexpr uint32_t STATUS = SDRAM_CONTROLLER + 0x0c;
constexpr uint32_t TIMING0 = SDRAM_CONTROLLER + 0x14;
constexpr uint32_t INTR_STATE = SDRAM_CONTROLLER + 0x80;

DEFINE_BOARD_TEST(sdram, init_command_sets_interrupt_state, "")
{
    assert_read(STATUS, 0x8);
    assert_write_fails(STATUS, 0);
    board_write(TIMING0, 0x04030202);
    board_write(INTR_STATE, 1);
    board_migrate();
    assert_read(TIMING0, 0x04030202);
    assert_read(INTR_STATE, 0);
    board_write(COMMAND, 2);
    assert_read(INTR_STATE, 1);
    qtest_system_reset(qts);
    assert_read(TIMING0, 0x03020101);
}
