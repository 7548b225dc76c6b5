/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the PLIC. */
#include "qemu/osdep.h"
#include "board.h"

#define PRIORITY(source) (PLIC + 4 * (source))
#define ENABLE(context) (PLIC + 0x2000 + 0x80 * (context))
#define THRESHOLD(context) (PLIC + 0x200000 + 0x1000 * (context))
#define CLAIM(context) (THRESHOLD(context) + 4)

static void set_source(int source, bool level)
{
    qtest_set_irq_in(qts, "/machine/plic", nullptr, source, level);
}

static void raise_source(int source, uint32_t priority)
{
    board_write(PRIORITY(source), priority);
    set_source(source, true);
}

DEFINE_BOARD_TEST(plic, claims_in_priority_order, "")
{
    raise_source(20, 0);
    raise_source(21, 2);
    raise_source(22, 5);
    raise_source(23, 5);
    assert_mip("hp", 0);
    board_write(ENABLE(0), UINT32_MAX);
    board_write(THRESHOLD(0), 2);
    assert_mip("hp", MIP_MEIP);
    g_free(qtest_hmp(qts, "xp /wx 0x%x", CLAIM(0)));
    assert_read(CLAIM(0), 22);
    board_migrate();
    assert_read(CLAIM(0), 23);
    assert_mip("hp", 0);
    assert_read(CLAIM(0), 0);

    board_write(ENABLE(1), UINT32_MAX);
    assert_mip("hp", MIP_SEIP);
    assert_read(CLAIM(1), 21);
    assert_read(PLIC_PENDING, 1 << 20);
    board_write(CLAIM(1), 22);
    assert_mip("hp", MIP_MEIP | MIP_SEIP);

    qtest_system_reset(qts);
    assert_mip("hp", 0);
    assert_read(PLIC_PENDING, 0);
}

DEFINE_BOARD_TEST(plic, pending_bit_is_latched, "")
{
    raise_source(31, 1);
    set_source(31, false);
    board_write(ENABLE(0), 1u << 31);
    assert_read(CLAIM(0), 31);
    set_source(31, true);
    set_source(31, false);
    board_write(CLAIM(0), 31);
    assert_read(PLIC_PENDING, 0);
}

DEFINE_BOARD_TEST(plic, enforces_register_access, "")
{
    board_write(PRIORITY(12), 0xff);
    assert_read(PRIORITY(12 + 32 * 31), 7);
    board_write(THRESHOLD(1), 0xff);
    assert_read(THRESHOLD(1), 7);
    assert_write_fails(PLIC_PENDING, 0);
    assert_read_fails(ENABLE(0) + 4);
    assert_read_fails(CLAIM(2));
}
