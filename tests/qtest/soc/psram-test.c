/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the PSRAM controller. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t COMMAND = PSRAM + 0x04;
constexpr uint32_t STATUS = PSRAM + 0x08;
constexpr uint32_t CHIP_ENABLE = PSRAM + 0x0c;
constexpr uint32_t CHIP_READY = PSRAM + 0x14;
constexpr uint32_t INTR_ENABLE = PSRAM + 0x84;

DEFINE_BOARD_TEST(psram, init_command_readies_enabled_chips, "")
{
    assert_read(STATUS, 0);
    assert_write_fails(STATUS, 0);
    board_write(CHIP_ENABLE, 0x5);
    board_write(INTR_ENABLE, 1);
    board_write(COMMAND, 1);
    board_migrate();
    assert_read(STATUS, 0x20);
    assert_read(CHIP_READY, 0x5);
    assert_lp_vectors(BIT_ULL(5));
    qtest_system_reset(qts);
    assert_read(STATUS, 0);
    assert_read(CHIP_ENABLE, 0xf);
    assert_lp_vectors(0);
}
