/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the general-purpose timers. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t CTRL = TIMER0 + 0x00;
constexpr uint32_t LOAD = TIMER0 + 0x04;
constexpr uint32_t VALUE = TIMER0 + 0x08;
constexpr uint32_t BGLOAD = TIMER0 + 0x0c;
constexpr uint32_t PRESCALE = TIMER0 + 0x10;
constexpr uint32_t COMPARE0 = TIMER0 + 0x14;
constexpr uint32_t COMPARE1 = TIMER0 + 0x18;
constexpr uint32_t INTR_STATE = TIMER0 + 0x20;
constexpr uint32_t INTR_ENABLE = TIMER0 + 0x24;

constexpr int ENABLE = 0x01;
constexpr int PERIODIC = 0x02;
constexpr int ONE_SHOT = 0x04;
constexpr int DOWN = 0x08;
constexpr int BOTH_COMPARES = 0x60;
constexpr int TIMEOUT = 1;
constexpr int PRESCALE_1_MHZ = 23;

/*
 * A reference model of the timer from its manual, stepped one tick at a time.
 */
typedef struct ReferenceTimer {
    uint32_t ctrl, load, value, compare[2], events;
} ReferenceTimer;

static void step_reference(ReferenceTimer *r)
{
    bool reloads = r->ctrl & (PERIODIC | ONE_SHOT);
    bool down = r->ctrl & DOWN;
    bool times_out =
        down ? !r->value : r->value >= (reloads ? r->load : UINT32_MAX);

    if (!(r->ctrl & ENABLE)) {
        return;
    }
    r->events |= times_out | (r->value == r->compare[0]) << 1 |
                 (r->value == r->compare[1]) << 2;
    if (times_out && (r->ctrl & ONE_SHOT)) {
        r->ctrl &= ~ENABLE;
    } else if (times_out && reloads) {
        r->value = down ? r->load : 0;
    } else {
        r->value += down ? -1 : 1;
    }
}

static void compare_with_reference(GRand *random, uint32_t mode)
{
    uint32_t enabled_irq = 1 << g_rand_int_range(random, 0, 3);
    ReferenceTimer r = {
        .ctrl = mode | BOTH_COMPARES | ENABLE,
        .load = g_rand_int_range(random, 0, 12),
        .compare[0] = g_rand_int_range(random, 0, 14),
        .compare[1] = g_rand_int_range(random, -3, 3),
    };

    r.value = mode & DOWN ? r.load : 0;
    board_write(CTRL, board_read(CTRL) & ~ENABLE);
    board_write(CTRL, mode);
    board_write(LOAD, r.load);
    board_write(COMPARE0, r.compare[0]);
    board_write(COMPARE1, r.compare[1]);
    board_write(INTR_ENABLE, enabled_irq);
    board_write(CTRL, r.ctrl);
    for (int sample = 0; sample < 4; sample++) {
        int ticks = g_rand_int_range(random, 1, sample == 2 ? 40 : 8);

        board_write(INTR_STATE, 7);
        r.events = 0;
        r.load = g_rand_int_range(random, 0, 12);
        board_write(BGLOAD, r.load);
        board_step_ns(ticks * US);
        while (ticks--) {
            step_reference(&r);
        }
        assert_lp_vectors(r.events & enabled_irq ? BIT_ULL(3) : 0);
        assert_read(INTR_STATE, r.events);
        assert_read(VALUE, r.value);
        assert_read(CTRL, r.ctrl);
    }
}

DEFINE_BOARD_TEST(timer, every_mode_matches_reference, "")
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    board_write(PRESCALE, PRESCALE_1_MHZ);
    for (int iteration = 0; iteration < 60; iteration++) {
        compare_with_reference(random,
                               iteration % 3 * 2 | (iteration & 1) * DOWN);
    }
}

DEFINE_BOARD_TEST(timer, count_rate_tracks_pclk, "")
{
    board_write(PRESCALE, PRESCALE_1_MHZ);
    board_write(LOAD, 99);
    board_write(INTR_ENABLE, TIMEOUT);
    board_write(CTRL, PERIODIC | ENABLE);
    board_step_ns(50 * US);
    board_write(CLK_PCLK_CFG, 2);
    board_migrate();
    board_step_ns(199 * US);
    assert_read(VALUE, 99);
    assert_lp_vectors(0);
    board_step_ns(1 * US);
    assert_lp_vectors(BIT_ULL(3));

    board_write(CLK_LP_CFG, 1); /* 72 MHz */
    board_migrate();
    board_step_ns(40 * US);
    assert_read(VALUE, 30);
    board_write(CLK_LP_CFG, 0);
    board_step_ns(40 * US);
    assert_read(VALUE, 40);

    qtest_system_reset(qts);
    assert_lp_vectors(0);
    assert_read(CTRL, 0);
}

DEFINE_BOARD_TEST(timer, enforces_register_access, "")
{
    assert_read(TIMER1 + 0xf8, 0x00020000);
    assert_read(TIMER1 + 0xfc, 0x00f21020);
    board_write(TIMER1 + 0x24, TIMEOUT);
    board_write(TIMER1 + 0x2c, TIMEOUT);
    assert_lp_vectors(BIT_ULL(4));
    assert_read_fails(TIMER1 + 0x2c);

    board_write_byte(LOAD + 2, 0x12);
    assert_read(BGLOAD, 0x120000);
    assert_write_fails(VALUE, 1);
    assert_write_fails(CTRL, PERIODIC | ONE_SHOT);
    board_write(CTRL, ENABLE);
    assert_write_fails(CTRL, ENABLE | DOWN);
    assert_write_fails(PRESCALE, 1);
    assert_read_fails(TIMER0 + 0x30);
}
