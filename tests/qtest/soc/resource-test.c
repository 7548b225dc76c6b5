/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the Resource Controller. */
#include "qemu/osdep.h"
#include "board.h"

constexpr int NPU = 9;
#define OWNER(index) (RESOURCES + 0x100 + 0x20 * (index))
#define CONTROL(index) (OWNER(index) + 0x4)
#define STATUS(index) (OWNER(index) + 0x8)
#define FAULT(index) (OWNER(index) + 0xc)
#define HANDOFF_COUNT(index) (OWNER(index) + 0x10)

typedef enum Owner {
    LP,
    HP
} Owner;

constexpr int LOCK = 0x100;
constexpr int QUIESCE = 1;
constexpr int RESET = 2;
constexpr int IDLE = 0x10;
constexpr int RAW_IRQ = 0x40;
constexpr int BLOCK_ACK = 0x80;
constexpr int NPU_SOURCE = 12;

static void transfer_ownership(int resource, uint32_t owner)
{
    board_write(CONTROL(resource), QUIESCE);
    board_step_ns(100 * US);
    board_write(OWNER(resource), owner);
    board_write(CONTROL(resource), 0);
    board_step_ns(10 * US);
}

/* The PLIC latches, so complete a claim to sample the current level. */
static bool is_hp_irq_raised(void)
{
    board_write(PLIC + 4 * NPU_SOURCE, 1);
    board_write(PLIC + 0x2000, 1 << NPU_SOURCE);
    board_write(PLIC + 0x200004, board_read(PLIC + 0x200004));
    return board_read(PLIC_PENDING) == 1 << NPU_SOURCE;
}

DEFINE_BOARD_TEST(resource, every_bank_supports_handoff, "")
{
    assert_read(RESOURCES, 0x52534354);
    assert_read(RESOURCES + 4, 0x00010002);
    assert_read(RESOURCES + 8, 0x00000a01);
    for (int index = 0; index <= NPU; index++) {
        assert_read(STATUS(index), IDLE);
        assert_write_fails(OWNER(index), HP);
        assert_read(RESOURCES + 0xc, 0x80 << index);
        assert_lp_vectors(BIT_ULL(29));
        board_write(FAULT(index), 1);
        assert_lp_vectors(0);
        transfer_ownership(index, HP);
        transfer_ownership(index, HP);
        assert_read(STATUS(index), IDLE | HP);
        assert_read(HANDOFF_COUNT(index), 1);
    }
    assert_read_fails(OWNER(NPU + 1));
}

DEFINE_BOARD_TEST(resource, invalid_accesses_fail, "")
{
    board_write(CONTROL(0), QUIESCE);
    assert_read(STATUS(0), BLOCK_ACK | IDLE | QUIESCE << 2);
    assert_write_fails(CONTROL(0), 4);
    assert_byte_write_fails(CONTROL(0), 0);
    assert_write_fails(STATUS(0), 0);
    assert_write_fails(CACHE_CONTROL, 1);
    assert_read(FAULT(0), 0);
    assert_write_fails(OWNER(0), 2);
    assert_byte_write_fails(OWNER(0), HP);
    assert_read(FAULT(0), 1);
    assert_read(RESOURCES + 4, 0x00010002);
    g_assert_cmphex(qtest_readl(qts, RESOURCES + 0x14), ==, 0x00010002);
}

DEFINE_BOARD_TEST(resource, lock_holds_until_reset, "")
{
    transfer_ownership(NPU, HP | LOCK);
    board_migrate();
    g_assert_cmphex(read_npu_register(qts, OWNER_STATUS), ==, HP | LOCK);
    board_write(CONTROL(NPU), QUIESCE);
    board_step_ns(10 * US);
    assert_read(STATUS(NPU), BLOCK_ACK | IDLE | QUIESCE << 2 | HP);
    assert_write_fails(OWNER(NPU), LP);
    qtest_system_reset(qts);
    assert_read(OWNER(NPU), LP);
    assert_lp_vectors(0);
    g_assert_cmphex(read_npu_register(qts, OWNER_STATUS), ==, LP);
}

DEFINE_BOARD_TEST(resource, interrupt_is_routed_to_owner, "")
{
    write_npu_register(qts, IRQ_ENABLE, NPU_IRQ_ALL);
    write_npu_register(qts, IRQ_TEST, 1);
    assert_read(STATUS(NPU), RAW_IRQ | IDLE);
    assert_lp_vectors(BIT_ULL(33));
    assert_read(PLIC_PENDING, 0);
    transfer_ownership(NPU, HP);
    assert_lp_vectors(0);
    g_assert_true(is_hp_irq_raised());
    transfer_ownership(NPU, LP);
    assert_lp_vectors(BIT_ULL(33));
    g_assert_false(is_hp_irq_raised());
    board_write(CONTROL(NPU), RESET);
    assert_lp_vectors(0);
    g_assert_false(is_hp_irq_raised());
}

DEFINE_BOARD_TEST(resource, handoff_fails_until_job_drains, "")
{
    load_job(qts);
    start_job(qts);
    step_cycles(qts, MID_JOB_CYCLE);
    assert_read(STATUS(NPU), 0);
    board_write(CONTROL(NPU), QUIESCE);
    assert_write_fails(OWNER(NPU), HP);
    step_until_idle(qts);
    board_write(OWNER(NPU), HP);
}

DEFINE_BOARD_TEST(resource, hp_boot_assigns_npu_to_hp, ",boot-hart=hp")
{
    assert_read(STATUS(NPU), IDLE | HP);
    assert_read(STATUS(0), IDLE | LP);
    assert_read(SYSCTRL + 0xa8, 0x23);
    g_assert_cmphex(read_npu_register(qts, OWNER_STATUS), ==, HP);
}
