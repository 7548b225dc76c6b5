/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the UART. */
#include "qemu/osdep.h"
#include "board.h"

constexpr uint32_t BAUD_INT = UART0 + 0x00;
constexpr uint32_t LINE_CTRL = UART0 + 0x08;
constexpr uint32_t CTRL = UART0 + 0x0c;
constexpr uint32_t TXDATA = UART0 + 0x10;
constexpr uint32_t RXDATA = UART0 + 0x14;
constexpr uint32_t STATUS = UART0 + 0x18;
constexpr uint32_t FIFO_LEVEL = UART0 + 0x1c;
constexpr uint32_t FIFO_CTRL = UART0 + 0x20;
constexpr uint32_t RX_WATERMARK = UART0 + 0x28;
constexpr uint32_t ERROR_STATUS = UART0 + 0x30;
constexpr uint32_t INTR_STATE = UART0 + 0x34;
constexpr uint32_t INTR_ENABLE = UART0 + 0x38;
constexpr uint32_t FLOW_CTRL = UART0 + 0x48;
constexpr uint32_t RTS_WATERMARK = UART0 + 0x4c;

constexpr int TX = 1;
constexpr int RX = 2;
constexpr int LOOPBACK = 4;
constexpr int BREAK = 8;
constexpr int OVERRUN = 0x01;
constexpr int CONFIG_ERROR = 0x20;
constexpr int COMMAND_ERROR = 0x40;
constexpr int INTR_RX_WATERMARK = 1;
constexpr int INTR_RX_TIMEOUT = 2;
constexpr int STATUS_AT_RESET = 0x1050;
constexpr int RTS = 0x2000;
constexpr int FIFO_DEPTH = 64;

/* Set a bit time of 1 us, then write @ctrl to CTRL. */
static void enable_uart(uint32_t ctrl)
{
    board_write(BAUD_INT, 24);
    board_write(CTRL, ctrl);
}

static void send_bytes(unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        board_write(TXDATA, i);
    }
}

static void assert_and_clear_errors(uint32_t bits)
{
    assert_read(ERROR_STATUS, bits);
    board_write(ERROR_STATUS, bits);
}

DEFINE_BOARD_TEST(uart, invalid_accesses_fail, "")
{
    assert_read(UART0 + 0xf8, 0x00030000);
    assert_read(UART0 + 0xfc, 0x03ff4040);
    assert_read(STATUS, STATUS_AT_RESET);
    assert_write_fails(CTRL, TX);
    assert_write_fails(BAUD_INT, 15);
    assert_write_fails(LINE_CTRL, 0x18);
    assert_write_fails(RTS_WATERMARK, 0x00100010);
    assert_and_clear_errors(CONFIG_ERROR);
    assert_read_fails(RXDATA);
    assert_write_fails(TXDATA, 0x100);
    assert_byte_write_fails(TXDATA + 1, 0);
    assert_write_fails(FIFO_CTRL, 0);
    assert_write_fails(RX_WATERMARK, 0);
    assert_write_fails(RX_WATERMARK, FIFO_DEPTH + 1);
    assert_and_clear_errors(COMMAND_ERROR);
    assert_read_fails(TXDATA);
    assert_write_fails(STATUS, 0);
    assert_read_fails(UART0 + 0x50);
    assert_and_clear_errors(0);

    enable_uart(TX | RX);
    assert_read(STATUS, STATUS_AT_RESET | 0x100 | TX | RX);
    assert_write_fails(BAUD_INT, 100);
    assert_write_fails(FIFO_CTRL, RX);
    assert_and_clear_errors(CONFIG_ERROR | COMMAND_ERROR);
}

DEFINE_BOARD_TEST(uart, fifos_track_level_and_overrun, "")
{
    send_bytes(FIFO_DEPTH);
    assert_write_fails(TXDATA, 0);
    assert_and_clear_errors(COMMAND_ERROR);
    assert_read(FIFO_LEVEL, FIFO_DEPTH);
    board_write(FLOW_CTRL, 2);
    enable_uart(TX | RX | LOOPBACK);
    board_write(TXDATA, 0xff);
    assert_and_clear_errors(OVERRUN);
    board_migrate();
    assert_read(FIFO_LEVEL, FIFO_DEPTH << 16);
    for (unsigned i = 0; i < FIFO_DEPTH; i++) {
        g_assert_cmpint(!!(board_read(STATUS) & RTS), ==, FIFO_DEPTH - i <= 32);
        assert_read(RXDATA, i);
    }
    board_write(CTRL, TX | RX | LOOPBACK | BREAK);
    assert_read(RXDATA, 0x600);

    send_bytes(3);
    qtest_system_reset(qts);
    assert_read(STATUS, STATUS_AT_RESET);
}

DEFINE_BOARD_TEST(uart, watermark_and_timeout_raise_irq, "")
{
    board_write(RX_WATERMARK, 2);
    board_write(INTR_ENABLE, INTR_RX_WATERMARK | INTR_RX_TIMEOUT);
    enable_uart(TX | RX | LOOPBACK);
    send_bytes(1);
    board_step_ns(31 * US);
    assert_lp_vectors(0);
    board_step_ns(1 * US);
    assert_lp_vectors(BIT_ULL(2));
    board_write(INTR_STATE, INTR_RX_TIMEOUT);
    assert_lp_vectors(0);

    send_bytes(1);
    board_write(INTR_STATE, INTR_RX_WATERMARK);
    assert_lp_vectors(BIT_ULL(2));
    g_free(qtest_hmp(qts, "xp /8wx 0x%x", UART0));
    assert_read(FIFO_LEVEL, 2 << 16);
    assert_read(RXDATA, 0);
    board_write(INTR_STATE, INTR_RX_WATERMARK);
    assert_lp_vectors(0);

    board_write(UART1 + 0x38, 0x40);
    board_write(UART1 + 0x40, 0x40);
    assert_lp_vectors(BIT_ULL(26));
    assert_read(PLIC_PENDING, 1 << 1);
}

/* More input than the FIFO holds, sent before the receiver is enabled. */
DEFINE_BOARD_TEST(uart, chardev_transfers_without_loss, "")
{
    uint8_t bytes[3 * FIFO_DEPTH];
    int host_fd;

    for (size_t i = 0; i < sizeof(bytes); i++) {
        bytes[i] = i;
    }
    qtest_quit(qts);
    qts = qtest_init_with_serial("-M retrosoc-mini", &host_fd);
    g_assert_cmpint(write(host_fd, bytes, sizeof(bytes)), ==, sizeof(bytes));
    enable_uart(TX | RX);
    for (size_t i = 0; i < sizeof(bytes); i++) {
        while (!board_read(FIFO_LEVEL)) {
            g_usleep(100);
        }
        assert_read(RXDATA, i);
    }
    board_write_byte(TXDATA, 'A');
    g_assert_cmpint(read(host_fd, bytes, sizeof(bytes)), ==, 1);
    g_assert_cmpint(bytes[0], ==, 'A');
    close(host_fd);
}
