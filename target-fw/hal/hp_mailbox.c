/* SPDX-License-Identifier: MIT */
/* The mailbox driver, for messages between LP and HP. */
#include "retrosoc/hal/hp_mailbox.h"

#include "retrosoc/core/irq.h"
#include "retrosoc/core/mmio.h"

enum {
    PEER = RS_HART == RS_HART_LP ? RS_HART_HP : RS_HART_LP,
    /* Each hart has four outbox registers and four interrupt registers. */
    OUTBOX = RS_SOC_MAILBOX_BASE + 0x10 + 0x10 * RS_HART,
    INBOX = RS_SOC_MAILBOX_BASE + 0x10 + 0x10 * PEER,
    COMMAND = 0x0,
    ARGUMENT = 0x4,
    SEQUENCE = 0x8,
    DOORBELL = 0xc,
    INTR_STATE = RS_SOC_MAILBOX_BASE + 0x30 + 0x10 * RS_HART,
    INTR_ENABLE = INTR_STATE + 0x4,
    DOORBELL_BIT = 0x1,
};

static volatile bool doorbell_pending;

/* A nonzero SEQUENCE tells the peer that this hart is listening. */
void rs_mailbox_open(void)
{
    uint32_t next = rs_mmio_read(OUTBOX + SEQUENCE) + 1;

    rs_mmio_write(OUTBOX + SEQUENCE, next ? next : 1);
}

bool rs_mailbox_peer_is_open(void)
{
    return rs_mmio_read(INBOX + SEQUENCE) != 0;
}

void rs_mailbox_send(uint32_t command, uint32_t argument)
{
    rs_mmio_write(OUTBOX + COMMAND, command);
    rs_mmio_write(OUTBOX + ARGUMENT, argument);
    rs_mailbox_open();
    rs_fence();
    rs_mmio_write(OUTBOX + DOORBELL, DOORBELL_BIT);
}

bool rs_mailbox_receive(rs_message_t *message)
{
    if (!(rs_mmio_read(INTR_STATE) & DOORBELL_BIT)) {
        return false;
    }
    rs_mmio_write(INTR_STATE, DOORBELL_BIT);
    message->command = rs_mmio_read(INBOX + COMMAND);
    message->argument = rs_mmio_read(INBOX + ARGUMENT);
    rs_fence();
    return true;
}

static void handle_doorbell(void)
{
    rs_mmio_write(INTR_ENABLE, 0);
    doorbell_pending = true;
}

rs_message_t rs_mailbox_wait(void)
{
    rs_message_t message;

    rs_irq_attach(RS_IRQ_MAILBOX, handle_doorbell);
    while (!rs_mailbox_receive(&message)) {
        rs_mmio_write(INTR_ENABLE, DOORBELL_BIT);
        rs_irq_sleep_until(&doorbell_pending);
    }
    return message;
}
