/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the Fabric Monitor. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t CONTROL = MONITOR + 0x0c;
constexpr uint32_t FAULT = MONITOR + 0x14;
constexpr uint32_t FLUSH_COUNT = MONITOR + 0x1c;
constexpr uint32_t MONITOR_FAULT_COUNT = MONITOR + 0x20;
constexpr uint32_t NPU_BANK = MONITOR + 0x220;
constexpr uint32_t SDRAM_BANK = MONITOR + 0x320;

constexpr int ENABLE = 1;
constexpr int FREEZE = 2;
constexpr int CLEAR = 4;
constexpr int SNAPSHOT = 8;

static void run_job_to_completion(void)
{
    write_npu_register(qts, IRQ_STATE, NPU_IRQ_ALL);
    load_job(qts);
    start_job(qts);
    step_until_idle(qts);
}

DEFINE_BOARD_TEST(fabric_monitor, counts_npu_traffic_while_enabled, "")
{
    static const char *const counter_properties[] = {
        "read-requests", "write-requests", "read-beats",
        "write-beats",   "wait-cycles",
    };

    run_job_to_completion();
    board_write(CONTROL, ENABLE);
    run_job_to_completion();
    assert_read(NPU_BANK, 0);
    board_write(CONTROL, ENABLE | FREEZE);
    board_migrate();
    run_job_to_completion();
    board_write(CONTROL, SNAPSHOT);
    for (size_t i = 0; i < ARRAY_SIZE(counter_properties); i++) {
        assert_read(NPU_BANK + 4 * i,
                    board_get_property("npu", counter_properties[i]) / 3);
    }
    assert_read(NPU_BANK + 12, 2 * TENSOR_BYTES / 8);
    board_write(CONTROL, CLEAR);
    assert_read(NPU_BANK, 0);
}

DEFINE_BOARD_TEST(fabric_monitor, counts_faults_and_flushes, "")
{
    assert_read(MONITOR, 0x44504d4e);
    assert_write_fails(CONTROL, CLEAR | SNAPSHOT);
    assert_byte_write_fails(CONTROL, ENABLE);
    board_write(CONTROL, ENABLE);
    assert_write_fails(OPI_BASE + 8, 0);
    assert_write_fails(FLASH_BASE, 0);
    assert_read(FAULT, 2 << 8 | 5 << 5 | 5 << 2 | 3);
    assert_read(MONITOR + 0x18, OPI_BASE + 8);
    assert_read(MONITOR_FAULT_COUNT, 2);

    board_write(HP_CTRL, 1);
    board_write(HP_CTRL, 0);
    board_step_ns(3 * MS);
    board_write(CONTROL, ENABLE | SNAPSHOT);
    assert_read(FLUSH_COUNT, 1);
    qtest_system_reset(qts);
    assert_read(FAULT, 0);
    assert_read(FLUSH_COUNT, 0);
}

DEFINE_BOARD_TEST(fabric_monitor, guard_timeout_isolates_until_reset, "")
{
    board_write(CONTROL, ENABLE);
    load_job(qts);
    start_job(qts);
    set_property(qts, "inject", "stall:sdram");
    step_until_idle(qts);
    assert_register(qts, FAULT_CODE, NPU_FAULT_AXI_READ);
    board_write(CONTROL, ENABLE | SNAPSHOT);
    assert_read(SDRAM_BANK + 0x14, 1);
    assert_read(SDRAM_BANK + 0x18, 1);
    g_assert_cmphex(qtest_readl(qts, JOB_BASE), ==, 0);
    qtest_system_reset(qts);
    assert_read(SDRAM_BANK + 0x18, 0);
    g_assert_cmphex(board_read(JOB_BASE), !=, 0);
}
