/* SPDX-License-Identifier: MIT */
/* The UART driver for the hart's console. */
#include "retrosoc/hal/uart.h"

#include "retrosoc/core/irq.h"
#include "retrosoc/core/mmio.h"

enum {
    UART = RS_HART == RS_HART_LP ? RS_SOC_UART0_BASE : RS_SOC_UART1_BASE,
    BAUD_INT = UART + 0x00,
    BAUD_FRAC = UART + 0x04,
    LINE_CTRL = UART + 0x08,
    CTRL = UART + 0x0c,
    TXDATA = UART + 0x10,
    RXDATA = UART + 0x14,
    STATUS = UART + 0x18,
    RX_WATERMARK = UART + 0x28,
    RX_TIMEOUT_BITS = UART + 0x2c,
    INTR_STATE = UART + 0x34,
    INTR_ENABLE = UART + 0x38,
};

enum {
    BAUD = 921600,
    BAUD_FRAC_SCALE = 256,
    LINE_8N1 = 0x3,
    CTRL_TX_RX = 0x3,
    STATUS_TX_BUSY = 0x04,
    STATUS_RX_ACTIVE = 0x08,
    STATUS_TX_EMPTY = 0x10,
    STATUS_TX_FULL = 0x20,
    STATUS_RX_EMPTY = 0x40,
    INTR_RX_LEVEL = 0x1,
};

static volatile bool received;

void rs_console_init(void)
{
    rs_mmio_write(CTRL, 0);
    rs_mmio_wait(STATUS, STATUS_TX_BUSY | STATUS_RX_ACTIVE, 0,
                 RS_TIMEOUT_DEFAULT);
    rs_mmio_write(BAUD_INT, RS_PCLK_HZ / BAUD);
    rs_mmio_write(BAUD_FRAC, RS_PCLK_HZ % BAUD * BAUD_FRAC_SCALE / BAUD);
    rs_mmio_write(LINE_CTRL, LINE_8N1);
    rs_mmio_write(RX_WATERMARK, 1);
    rs_mmio_write(RX_TIMEOUT_BITS, 0);
    rs_mmio_write(CTRL, CTRL_TX_RX);
}

void rs_console_write(uint8_t byte)
{
    if (rs_mmio_wait(STATUS, STATUS_TX_FULL, 0, RS_TIMEOUT_DEFAULT) == RS_OK) {
        rs_mmio_write(TXDATA, byte);
    }
}

void rs_console_drain(void)
{
    rs_mmio_wait(STATUS, STATUS_TX_BUSY | STATUS_TX_EMPTY, STATUS_TX_EMPTY,
                 RS_TIMEOUT_DEFAULT);
}

static void handle_receive_interrupt(void)
{
    rs_mmio_write(INTR_ENABLE, 0);
    received = true;
}

uint8_t rs_console_read(void)
{
    rs_irq_attach(RS_IRQ_CONSOLE, handle_receive_interrupt);
    do {
        /* The event is raised again immediately if the RX FIFO is not empty. */
        rs_mmio_write(INTR_STATE, INTR_RX_LEVEL);
        rs_mmio_write(INTR_ENABLE, INTR_RX_LEVEL);
        rs_irq_sleep_until(&received);
    } while (rs_mmio_read(STATUS) & STATUS_RX_EMPTY);
    return (uint8_t)rs_mmio_read(RXDATA);
}
