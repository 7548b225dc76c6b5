/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the HP lifecycle controller. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t HP_STATUS = SYSCTRL + 0xa8;
constexpr uint32_t DEBUG_SELECT = SYSCTRL + 0xac;
constexpr int64_t STEP_TIMEOUT_NS = 2730625;

constexpr int HELD = 0x05;
constexpr int RUNNING = 0x23;
constexpr int DRAINING = 0x2d;
constexpr int FORCED = 0x10;
constexpr int CLEAN = 1;
constexpr int REQUEST = 2;

static void request_stop(void)
{
    board_write(HP_CTRL, 1);
    assert_read(HP_STATUS, RUNNING);
    board_write(HP_CTRL, 0);
    assert_read(HP_STATUS, DRAINING);
    assert_read(CACHE_CONTROL, REQUEST);
}

DEFINE_BOARD_TEST(lifecycle, hp_ctrl_starts_and_stops_hp, "")
{
    assert_read(HP_STATUS, HELD);
    board_write(MAILBOX + 0x10, 7);
    request_stop();
    board_step_ns(STEP_TIMEOUT_NS - 1);
    board_write(CACHE_CONTROL, CLEAN);
    assert_read(CACHE_CONTROL, 0);
    board_step_ns(10 * US);
    assert_read(HP_STATUS, HELD);
    assert_read(MAILBOX + 0x10, 7);

    board_write(HP_CTRL, 1);
    board_write(DEBUG_SELECT, 1);
    assert_read(DEBUG_SELECT, 0);
    qtest_system_reset(qts);
    assert_read(HP_STATUS, HELD);
    board_write(DEBUG_SELECT, 1);
    assert_read(DEBUG_SELECT, 1);
}

DEFINE_BOARD_TEST(lifecycle, cache_clean_timeout_forces_stop, "")
{
    request_stop();
    board_step_ns(1 * MS);
    board_migrate();
    board_step_ns(STEP_TIMEOUT_NS - 1 * MS - 2);
    assert_read(HP_STATUS, DRAINING);
    board_step_ns(1);
    assert_read(HP_STATUS, DRAINING | FORCED);
    board_step_ns(10 * US);
    assert_read(HP_STATUS, HELD | FORCED);
    board_write(HP_CTRL, 1);
    assert_read(HP_STATUS, RUNNING);
}

DEFINE_BOARD_TEST(lifecycle, release_is_deferred_during_stop, "")
{
    request_stop();
    board_write(HP_CTRL, 1);
    assert_read(CACHE_CONTROL, REQUEST);
    board_write(CACHE_CONTROL, CLEAN);
    board_step_ns(10 * US);
    assert_read(HP_STATUS, RUNNING);
}

DEFINE_BOARD_TEST(lifecycle, stop_cancels_lp_job, "")
{
    load_job(qts);
    start_job(qts);
    request_stop();
    step_cycles(qts, MID_JOB_CYCLE);
    assert_register(qts, RESULT_CODE, NPU_RESULT_NONE);
    board_write(CACHE_CONTROL, CLEAN);
    board_step_ns(100 * US);
    assert_lp_vectors(BIT_ULL(33));
    assert_read(HP_STATUS, HELD);
    assert_register(qts, FAULT_CODE, NPU_FAULT_RESET_CANCELLED);
}

DEFINE_BOARD_TEST(lifecycle, pause_timeout_forces_stop,
                  " -global apb4-npu.sdram-guard-timeout=0")
{
    load_job(qts);
    start_job(qts);
    set_property(qts, "inject", "stall:sdram");
    board_step_ns(100 * US);
    request_stop();
    board_write(CACHE_CONTROL, CLEAN);
    board_step_ns(STEP_TIMEOUT_NS - 1);
    assert_read(HP_STATUS, DRAINING);
    board_step_ns(100 * US);
    assert_read(HP_STATUS, HELD | FORCED);
    assert_register(qts, FAULT_CODE, NPU_FAULT_RESET_CANCELLED);
}
