/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the mailbox. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t TO_HP = MAILBOX + 0x10;
constexpr uint32_t TO_LP = MAILBOX + 0x20;
constexpr int DOORBELL = 0xc;
constexpr uint32_t LP_INTR = MAILBOX + 0x30;
constexpr uint32_t HP_INTR = MAILBOX + 0x40;

DEFINE_BOARD_TEST(mailbox, doorbell_interrupts_other_hart, "")
{
    board_write(TO_HP + 4, 0x1234);
    board_write(TO_LP + 8, 0x5678);
    board_write(TO_HP + DOORBELL, 0);
    assert_read(HP_INTR, 1);
    assert_read(LP_INTR, 0);
    assert_read(PLIC_PENDING, 0);
    board_write(LP_INTR + 4, 1);
    board_migrate();
    board_write(HP_INTR + 4, 1);
    assert_read(PLIC_PENDING, 1 << 2);
    assert_lp_vectors(0);
    assert_read(TO_HP + 4, 0x1234);
    assert_read(TO_LP + 8, 0x5678);

    board_write(TO_LP + DOORBELL, 1);
    assert_lp_vectors(BIT_ULL(25));
    board_write(LP_INTR, 1);
    assert_lp_vectors(0);
    board_write(LP_INTR + 0xc, 1);
    assert_read(LP_INTR + 8, 1);

    qtest_system_reset(qts);
    assert_lp_vectors(0);
    assert_read(TO_HP + 4, 0);
}

DEFINE_BOARD_TEST(mailbox, enforces_register_access, "")
{
    board_write(MAILBOX, 0);
    board_write(LP_INTR + 8, 1);
    assert_read(MAILBOX, 0x00010000);
    assert_read(MAILBOX + 4, 7);
    assert_read_fails(TO_HP + DOORBELL);
    assert_read_fails(HP_INTR + 0xc);
    assert_read_fails(MAILBOX + 8);
    assert_write_fails(MAILBOX + 0x50, 0);
}
