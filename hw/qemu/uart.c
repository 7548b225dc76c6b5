/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC UART, version 3.
 *
 * Transmission takes no time, so the transmit FIFO fills only while the
 * transmitter is disabled. CTS is always asserted.
 */
#include "qemu/osdep.h"
#include "qemu/fifo32.h"
#include "qemu/log.h"
#include "qemu/timer.h"
#include "chardev/char-fe.h"
#include "hw/core/qdev-clock.h"
#include "hw/core/qdev-properties-system.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/uart-regs.h"

constexpr uint32_t IP_VERSION = 0x00030000;
constexpr uint32_t CAPABILITY = 0x03ff4040;
constexpr int REGISTER_COUNT = R_RTS_WATERMARK + 1;
constexpr int FIFO_DEPTH = 64;
constexpr int MIN_BAUD_INT = 16;
constexpr int PARITY_ILLEGAL = 3;
/* The implemented bits of ERROR_STATUS and the interrupt registers. */
constexpr int EVENT_MASK = 0x7f;
/* CTRL, FIFO_CTRL and DMA_CTRL all have TX in bit 0 and RX in bit 1. */
constexpr int TX_RX_MASK = R_CTRL_TX_MASK | R_CTRL_RX_MASK;
constexpr int BREAK_CHARACTER = R_RXDATA_FRAME_MASK | R_RXDATA_BREAK_MASK;

OBJECT_DECLARE_SIMPLE_TYPE(UartState, RETROSOC_UART)

struct UartState {
    ApbDevice parent_obj;

    CharFrontend chr;
    Clock *pclk;
    QEMUTimer rx_timeout;
    ApbInterrupt intr;
    Fifo8 tx;
    Fifo32 rx;
    uint32_t regs[REGISTER_COUNT];
    bool rts_withheld; /* the RX level has reached RTS_WATERMARK.DEASSERT */
};

static const ApbSetting settings[REGISTER_COUNT] = {
    [R_BAUD_INT] = { 0xffffff, 0 },
    [R_BAUD_FRAC] = { 0xff, 0 },
    [R_LINE_CTRL] = { 0x1f, 3 },
    [R_CTRL] = { 0xf, 0 },
    [R_TX_WATERMARK] = { FIFO_DEPTH - 1, 16 },
    [R_RX_WATERMARK] = { 0x7f, 32 },
    [R_RX_TIMEOUT_BITS] = { 0xffff, 32 },
    [R_DMA_CTRL] = { TX_RX_MASK, 0 },
    [R_FLOW_CTRL] = { 0x3, 0 },
    [R_RTS_WATERMARK] = { 0x007f007f, 0x00300020 },
};

static bool is_setting(uint32_t offset)
{
    return offset / 4 < REGISTER_COUNT && settings[offset / 4].write_mask;
}

/* Configuration registers are writable only while TX and RX are disabled. */
static bool is_config_register(unsigned reg)
{
    return reg <= R_LINE_CTRL || reg >= R_FLOW_CTRL;
}

static bool is_config_valid(UartState *s)
{
    return s->regs[R_BAUD_INT] >= MIN_BAUD_INT;
}

static bool is_rts_asserted(UartState *s)
{
    return ARRAY_FIELD_EX32(s->regs, FLOW_CTRL, AUTO_RTS) &&
           ARRAY_FIELD_EX32(s->regs, CTRL, RX) && !s->rts_withheld;
}

static uint8_t get_data_mask(UartState *s)
{
    return MAKE_64BIT_MASK(0,
                           5 + ARRAY_FIELD_EX32(s->regs, LINE_CTRL, DATA_BITS));
}

static void restart_rx_timeout(UartState *s)
{
    uint64_t divisor_q8 = (uint64_t)s->regs[R_BAUD_INT] << 8;
    uint64_t cycles =
        (divisor_q8 + s->regs[R_BAUD_FRAC]) * s->regs[R_RX_TIMEOUT_BITS] >> 8;

    if (!cycles || fifo32_is_empty(&s->rx)) {
        timer_del(&s->rx_timeout);
        return;
    }
    timer_mod(&s->rx_timeout, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) +
                                  clock_ticks_to_ns(s->pclk, cycles));
}

static void receive_character(UartState *s, uint32_t character)
{
    if (!ARRAY_FIELD_EX32(s->regs, CTRL, RX)) {
        return;
    }
    if (fifo32_is_full(&s->rx)) {
        s->regs[R_ERROR_STATUS] |= R_ERROR_STATUS_OVERRUN_MASK;
        s->intr.state |= R_INTR_RX_ERROR_MASK;
        return;
    }
    if (character == BREAK_CHARACTER) {
        s->regs[R_ERROR_STATUS] |=
            R_ERROR_STATUS_FRAME_MASK | R_ERROR_STATUS_BREAK_MASK;
        s->intr.state |= R_INTR_RX_ERROR_MASK | R_INTR_BREAK_MASK;
    }
    fifo32_push(&s->rx, character);
    restart_rx_timeout(s);
}

static void drain_tx_fifo(UartState *s)
{
    while (ARRAY_FIELD_EX32(s->regs, CTRL, TX) &&
           !ARRAY_FIELD_EX32(s->regs, CTRL, BREAK) && !fifo8_is_empty(&s->tx)) {
        uint8_t character = fifo8_pop(&s->tx) & get_data_mask(s);

        if (ARRAY_FIELD_EX32(s->regs, CTRL, LOOPBACK)) {
            receive_character(s, character);
        } else {
            qemu_chr_fe_write_all(&s->chr, &character, 1);
        }
        s->intr.state |= R_INTR_TX_DONE_MASK;
    }
}

static void uart_update(UartState *s)
{
    uint32_t level = fifo32_num_used(&s->rx);

    if (ARRAY_FIELD_EX32(s->regs, CTRL, RX) &&
        level >= s->regs[R_RX_WATERMARK]) {
        s->intr.state |= R_INTR_RX_WATERMARK_MASK;
    }
    if (ARRAY_FIELD_EX32(s->regs, CTRL, TX) &&
        fifo8_num_used(&s->tx) <= s->regs[R_TX_WATERMARK]) {
        s->intr.state |= R_INTR_TX_WATERMARK_MASK;
    }
    if (level >= ARRAY_FIELD_EX32(s->regs, RTS_WATERMARK, DEASSERT)) {
        s->rts_withheld = true;
    } else if (level <= ARRAY_FIELD_EX32(s->regs, RTS_WATERMARK, ASSERT)) {
        s->rts_withheld = false;
    }
    apb_interrupt_update(&s->intr);
}

static void handle_rx_timeout(void *opaque)
{
    UartState *s = opaque;

    s->intr.state |= R_INTR_RX_TIMEOUT_MASK;
    uart_update(s);
}

/* The chardev holds input until the RX FIFO has capacity, so none is lost. */
static int uart_can_receive(void *opaque)
{
    UartState *s = opaque;

    if (!ARRAY_FIELD_EX32(s->regs, CTRL, RX) ||
        ARRAY_FIELD_EX32(s->regs, CTRL, LOOPBACK)) {
        return 0;
    }
    return fifo32_num_free(&s->rx);
}

static void uart_receive(void *opaque, const uint8_t *bytes, int count)
{
    UartState *s = opaque;

    for (int i = 0; i < count; i++) {
        receive_character(s, bytes[i] & get_data_mask(s));
    }
    uart_update(s);
}

static void uart_event(void *opaque, QEMUChrEvent event)
{
    if (event == CHR_EVENT_BREAK) {
        receive_character(opaque, BREAK_CHARACTER);
        uart_update(opaque);
    }
}

static uint32_t read_status(UartState *s)
{
    uint32_t enabled = s->regs[R_CTRL] & TX_RX_MASK;
    uint32_t ready = (fifo8_is_full(&s->tx) ? 0 : R_CTRL_TX_MASK) |
                     (fifo32_is_empty(&s->rx) ? 0 : R_CTRL_RX_MASK);
    uint32_t v = enabled | R_STATUS_CTS_MASK;

    v = FIELD_DP32(v, STATUS, TX_EMPTY, fifo8_is_empty(&s->tx));
    v = FIELD_DP32(v, STATUS, TX_FULL, fifo8_is_full(&s->tx));
    v = FIELD_DP32(v, STATUS, RX_EMPTY, fifo32_is_empty(&s->rx));
    v = FIELD_DP32(v, STATUS, RX_FULL, fifo32_is_full(&s->rx));
    v = FIELD_DP32(v, STATUS, CONFIG_VALID, is_config_valid(s));
    v = FIELD_DP32(v, STATUS, BREAK, ARRAY_FIELD_EX32(s->regs, CTRL, BREAK));
    v = FIELD_DP32(v, STATUS, DMA_REQUESTS,
                   s->regs[R_DMA_CTRL] & enabled & ready);
    return FIELD_DP32(v, STATUS, RTS, is_rts_asserted(s));
}

[[nodiscard]]
static ApbError read_rxdata(UartState *s, ApbAccess *access)
{
    uint8_t head[sizeof(uint32_t)] = {};

    if (access->is_debug) {
        if (!fifo32_is_empty(&s->rx)) {
            fifo8_peek_buf(&s->rx.fifo, head, sizeof(head));
        }
        access->value = ldl_le_p(head);
        return nullptr;
    }
    if (fifo32_is_empty(&s->rx)) {
        s->regs[R_ERROR_STATUS] |= R_ERROR_STATUS_COMMAND_MASK;
        return "the receive FIFO is empty";
    }
    access->value = fifo32_pop(&s->rx);
    restart_rx_timeout(s);
    uart_update(s);
    qemu_chr_fe_accept_input(&s->chr);
    return nullptr;
}

[[nodiscard]]
static ApbError uart_read(ApbDevice *dev, ApbAccess *access)
{
    UartState *s = RETROSOC_UART(dev);

    switch (access->offset) {
    case A_RXDATA:
        return read_rxdata(s, access);
    case A_STATUS:
        access->value = read_status(s);
        return nullptr;
    case A_FIFO_LEVEL:
        access->value = fifo32_num_used(&s->rx) << 16 | fifo8_num_used(&s->tx);
        return nullptr;
    case A_INTR ... A_INTR + APB_INTR_TEST:
        return apb_interrupt_read(&s->intr, access->offset - A_INTR, access);
    case A_IP_VERSION:
        access->value = IP_VERSION;
        return nullptr;
    case A_CAPABILITY:
        access->value = CAPABILITY;
        return nullptr;
    default:
        if (access->offset != A_ERROR_STATUS && !is_setting(access->offset)) {
            return APB_NOT_READABLE;
        }
        access->value = s->regs[access->offset / 4];
        return nullptr;
    }
}

[[nodiscard]]
static ApbError check_setting(UartState *s, unsigned reg, uint32_t value)
{
    uint32_t deassert = FIELD_EX32(value, RTS_WATERMARK, DEASSERT);

    if (value & ~settings[reg].write_mask) {
        return APB_RESERVED_BITS;
    }
    if (is_config_register(reg) && (s->regs[R_CTRL] & TX_RX_MASK)) {
        return "TX and RX must be disabled first";
    }
    if (reg == R_BAUD_INT && value < MIN_BAUD_INT) {
        return "BAUD_INT must be at least 16";
    }
    if (reg == R_LINE_CTRL &&
        FIELD_EX32(value, LINE_CTRL, PARITY) == PARITY_ILLEGAL) {
        return "LINE_CTRL.PARITY is 3, expected 0 to 2";
    }
    if (reg == R_CTRL && (value & TX_RX_MASK) && !is_config_valid(s)) {
        return "BAUD_INT must be set before TX or RX is enabled";
    }
    if (reg == R_RX_WATERMARK && (value == 0 || value > FIFO_DEPTH)) {
        return "RX_WATERMARK must be 1 to 64";
    }
    if (reg == R_RTS_WATERMARK &&
        (FIELD_EX32(value, RTS_WATERMARK, ASSERT) >= deassert ||
         deassert > FIFO_DEPTH)) {
        return "RTS_WATERMARK must satisfy ASSERT < DEASSERT <= 64";
    }
    return nullptr;
}

[[nodiscard]]
static ApbError write_setting(UartState *s, const ApbAccess *access)
{
    const uint32_t loopback_break_mask =
        R_CTRL_LOOPBACK_MASK | R_CTRL_BREAK_MASK;
    unsigned reg = access->offset / 4;
    uint32_t old = s->regs[reg];
    uint32_t value = apb_merge_write(access, old);
    ApbError error = check_setting(s, reg, value);

    if (error) {
        s->regs[R_ERROR_STATUS] |= is_config_register(reg) || reg == R_CTRL
                                       ? R_ERROR_STATUS_CONFIG_MASK
                                       : R_ERROR_STATUS_COMMAND_MASK;
        return error;
    }
    s->regs[reg] = value;
    if (reg == R_RX_TIMEOUT_BITS) {
        restart_rx_timeout(s);
    } else if (reg == R_CTRL) {
        if (!(~value & loopback_break_mask) && (~old & loopback_break_mask)) {
            receive_character(s, BREAK_CHARACTER);
        }
        drain_tx_fifo(s);
        qemu_chr_fe_accept_input(&s->chr);
    }
    return nullptr;
}

[[nodiscard]]
static ApbError check_command(const ApbAccess *access, uint32_t valid_mask)
{
    if (!apb_has_low_byte(access)) {
        return "the write must include the low byte";
    }
    return access->value & ~valid_mask ? APB_RESERVED_BITS : nullptr;
}

[[nodiscard]]
static ApbError write_txdata(UartState *s, const ApbAccess *access)
{
    ApbError error = check_command(access, UINT8_MAX);

    if (error) {
        return error;
    }
    if (fifo8_is_full(&s->tx)) {
        return "the transmit FIFO is full and cannot drain";
    }
    if (fifo8_is_empty(&s->tx) && !ARRAY_FIELD_EX32(s->regs, CTRL, TX)) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: TXDATA is queued until CTRL.TX is set\n",
                      object_get_canonical_path_component(OBJECT(s)));
    }
    fifo8_push(&s->tx, access->value);
    drain_tx_fifo(s);
    return nullptr;
}

[[nodiscard]]
static ApbError write_fifo_ctrl(UartState *s, const ApbAccess *access)
{
    ApbError error = check_command(access, TX_RX_MASK);

    if (error) {
        return error;
    }
    if (!access->value || (access->value & s->regs[R_CTRL])) {
        return "FIFO_CTRL must select TX or RX, which CTRL must have disabled";
    }
    if (access->value & R_CTRL_TX_MASK) {
        fifo8_reset(&s->tx);
    }
    if (access->value & R_CTRL_RX_MASK) {
        fifo32_reset(&s->rx);
        restart_rx_timeout(s);
    }
    return nullptr;
}

[[nodiscard]]
static ApbError uart_write(ApbDevice *dev, const ApbAccess *access)
{
    UartState *s = RETROSOC_UART(dev);
    ApbError error;

    switch (access->offset) {
    case A_TXDATA:
    case A_FIFO_CTRL:
        error = access->offset == A_TXDATA ? write_txdata(s, access)
                                           : write_fifo_ctrl(s, access);
        if (error) {
            s->regs[R_ERROR_STATUS] |= R_ERROR_STATUS_COMMAND_MASK;
        }
        break;
    case A_ERROR_STATUS:
        error = check_command(access, EVENT_MASK);
        if (!error) {
            s->regs[R_ERROR_STATUS] &= ~access->value;
        }
        break;
    case A_INTR ... A_INTR + APB_INTR_TEST:
        error = check_command(access, EVENT_MASK);
        if (!error) {
            error = apb_interrupt_write(&s->intr, access->offset - A_INTR,
                                        access, EVENT_MASK);
        }
        break;
    default:
        error = is_setting(access->offset) ? write_setting(s, access)
                                           : APB_NOT_WRITABLE;
    }
    uart_update(s);
    return error;
}

static void uart_reset_enter(Object *obj, ResetType)
{
    UartState *s = RETROSOC_UART(obj);

    apb_settings_reset(s->regs, settings, REGISTER_COUNT);
    apb_interrupt_reset(&s->intr);
    fifo8_reset(&s->tx);
    fifo32_reset(&s->rx);
    timer_del(&s->rx_timeout);
}

static void uart_reset_exit(Object *obj, ResetType)
{
    uart_update(RETROSOC_UART(obj));
}

static bool is_fifo_valid(const Fifo8 *fifo, unsigned entry_size)
{
    return fifo->head < fifo->capacity && fifo->num <= fifo->capacity &&
           fifo->num % entry_size == 0;
}

static bool has_valid_fifos(void *opaque, int)
{
    UartState *s = opaque;

    return is_fifo_valid(&s->tx, 1) &&
           is_fifo_valid(&s->rx.fifo, sizeof(uint32_t));
}

static const VMStateDescription vmstate_uart = {
    .name = TYPE_RETROSOC_UART,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_CLOCK(pclk, UartState),
            VMSTATE_TIMER(rx_timeout, UartState),
            VMSTATE_APB_INTERRUPT(intr, UartState),
            VMSTATE_FIFO8(tx, UartState),
            VMSTATE_FIFO32(rx, UartState),
            VMSTATE_VALIDATE("FIFO positions", has_valid_fifos),
            VMSTATE_UINT32_ARRAY(regs, UartState, REGISTER_COUNT),
            VMSTATE_BOOL(rts_withheld, UartState),
            VMSTATE_END_OF_LIST(),
        },
};

static void uart_init(Object *obj)
{
    UartState *s = RETROSOC_UART(obj);

    sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->intr.line);
    s->pclk =
        qdev_init_clock_in(DEVICE(obj), RETROSOC_PCLK, nullptr, nullptr, 0);
}

static void uart_realize(DeviceState *dev, Error **)
{
    UartState *s = RETROSOC_UART(dev);

    fifo8_create(&s->tx, FIFO_DEPTH);
    fifo32_create(&s->rx, FIFO_DEPTH);
    timer_init_ns(&s->rx_timeout, QEMU_CLOCK_VIRTUAL, handle_rx_timeout, s);
    qemu_chr_fe_set_handlers(&s->chr, uart_can_receive, uart_receive,
                             uart_event, nullptr, s, nullptr, true);
}

static const Property uart_properties[] = {
    DEFINE_PROP_CHR("chardev", UartState, chr),
};

static void uart_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = uart_realize;
    dc->vmsd = &vmstate_uart;
    device_class_set_props(dc, uart_properties);
    RESETTABLE_CLASS(oc)->phases.enter = uart_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = uart_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = uart_read;
    RETROSOC_APB_CLASS(oc)->write = uart_write;
}

static const TypeInfo uart_types[] = { {
    .name = TYPE_RETROSOC_UART,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(UartState),
    .instance_init = uart_init,
    .class_init = uart_class_init,
} };

DEFINE_TYPES(uart_types)
