/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the fabric's address decoding and fault reports. */
#include "qemu/osdep.h"
#include "qemu/units.h"
#include "board.h"

/* FAULT_STATUS: pending, write, and the reason. */
#define ENCODE_READ_FAULT(reason) ((reason) << 2 | 1)
#define ENCODE_WRITE_FAULT(reason) ((reason) << 2 | 3)

static void assert_ram_range(uint32_t base, uint32_t size)
{
    board_write(base, base);
    board_write(base + size - 4, size);
    assert_read(base, base);
    assert_read(base + size - 4, size);
}

DEFINE_BOARD_TEST(fabric, decodes_memory_map, "")
{
    static const uint32_t unmapped_addresses[] = {
        16 * MiB,
        0x02010000,
        0x1001c000,
        0x10030000,
        0x2000c000,
        SRAM_END,
        SDRAM_BASE + 64 * MiB,
        QPI_BASE + 32 * MiB,
        0x60000000,
        0xfffffffc,
    };

    assert_ram_range(SRAM_BASE, 32 * KiB);
    assert_ram_range(SDRAM_BASE, 64 * MiB);
    assert_ram_range(QPI_BASE, 32 * MiB);
    for (size_t i = 0; i < ARRAY_SIZE(unmapped_addresses); i++) {
        assert_read_fails(unmapped_addresses[i]);
        assert_and_clear_fault(unmapped_addresses[i], ENCODE_READ_FAULT(1), 0,
                               1);
    }
    /* Blocks that are not modelled are still mapped. */
    for (uint32_t block = 0; block < 28; block++) {
        /* A slave error is acceptable; the fault reason is checked next. */
        (void)board_try_read(0x10000000 + block * 0x1000 + 4, nullptr);
        g_assert_cmpuint(board_read(FAULT_STATUS), !=, ENCODE_READ_FAULT(1));
        board_write(FAULT_STATUS, 1);
    }
}

DEFINE_BOARD_TEST(fabric, sram_size_option_resizes_sram, ",sram-size=128K")
{
    assert_ram_range(SRAM_BASE, 128 * KiB);
    assert_read_fails(SRAM_BASE + 128 * KiB);
    assert_read(ARCHINFO + 0x24, 128 * KiB);
}

DEFINE_BOARD_TEST(fabric, flash_is_read_only, "")
{
    g_autofree char *image = nullptr;
    int fd = g_file_open_tmp("retrosoc-XXXXXX", &image, nullptr);

    g_assert_cmpint(pwrite(fd, "\x34\x12", 2, 0x100), ==, 2);
    close(fd);
    qtest_quit(qts);
    qts = qtest_initf("-M retrosoc-mini -kernel %s", image);
    unlink(image);
    assert_read(FLASH_BASE + 0x100, 0x1234);
    assert_read(XPI_BASE + 0x100, 0x1234);
    assert_write_fails(FLASH_BASE + 0x100, 0);
    assert_and_clear_fault(FLASH_BASE + 0x100, ENCODE_WRITE_FAULT(4), 5, 3);
    assert_write_fails(XPI_BASE + 0x100, 0);
    assert_read(FLASH_BASE + 0x100, 0x1234);
}

DEFINE_BOARD_TEST(fabric, pad_mode_selects_psram, "")
{
    board_write(QPI_BASE, 1);
    assert_write_fails(OPI_BASE, 2);
    assert_and_clear_fault(OPI_BASE, ENCODE_WRITE_FAULT(3), 5, 2);
    board_write(MEM_PAD_CTRL, 2);
    board_migrate();
    assert_ram_range(OPI_BASE, 128 * MiB);
    assert_read_fails(QPI_BASE);
    qtest_system_reset(qts);
    assert_read(QPI_BASE, 1);
}

DEFINE_BOARD_TEST(fabric, narrow_reads_extract_from_word, "")
{
    g_assert_cmphex(qtest_readb(qts, ARCHINFO + 3), ==, 'A');
    g_assert_cmphex(qtest_readw(qts, NPU_BASE + 2), ==,
                    board_read(NPU_BASE) >> 16);
    assert_read(FAULT_COUNT, 0);
}

DEFINE_BOARD_TEST(fabric, debugger_logs_no_fault, "")
{
    g_free(qtest_hmp(qts, "xp /wx 0x60000000"));
    g_free(qtest_hmp(qts, "xp /64wx 0x%x", UART0));
    assert_read(FAULT_COUNT, 0);
    assert_read(UART0 + 0x30, 0);
}

DEFINE_BOARD_TEST(fabric, logs_npu_faults, "")
{
    write_npu_register(qts, CONTROL, NPU_CONTROL_START);
    assert_and_clear_fault(NPU_BASE + NPU_REG_CONTROL, ENCODE_WRITE_FAULT(4), 0,
                           3);
    load_job(qts);
    patch_descriptor(qts, 1, NPU_WORD_OUTPUT_BASE, 0x1000);
    start_job(qts);
    step_until_idle(qts);
    assert_and_clear_fault(0x1000, ENCODE_WRITE_FAULT(4), 9, 3);
}
