/* SPDX-License-Identifier: GPL-2.0-or-later */
/* retroSoC mailbox between the LP and HP harts, version 1. */
#include "qemu/osdep.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/map.h"

REG32(IP_VERSION, 0x00)
REG32(CAPABILITY, 0x04)
REG32(MESSAGE, 0x10) /* one bank for each sender */
REG32(INTR, 0x30)    /* one bank for each receiver */

constexpr uint32_t IP_VERSION = 0x00010000;
constexpr uint32_t CAPABILITY = 0x7;
constexpr int BANK_SIZE = 0x10;
constexpr int BANKS_SIZE = HART_COUNT * BANK_SIZE;
/* Command, argument and sequence number. The doorbell register follows. */
constexpr int MESSAGE_WORD_COUNT = 3;
constexpr int INTR_DOORBELL = 1;

OBJECT_DECLARE_SIMPLE_TYPE(MailboxState, RETROSOC_MAILBOX)

struct MailboxState {
    ApbDevice parent_obj;

    uint32_t message[HART_COUNT][MESSAGE_WORD_COUNT];
    ApbInterrupt intr[HART_COUNT];
};

static void mailbox_update(MailboxState *s)
{
    for (int hart = 0; hart < HART_COUNT; hart++) {
        apb_interrupt_update(&s->intr[hart]);
    }
}

static HartId get_bank_hart(const ApbAccess *access)
{
    return (access->offset - A_MESSAGE) / BANK_SIZE % HART_COUNT;
}

[[nodiscard]]
static ApbError mailbox_read(ApbDevice *dev, ApbAccess *access)
{
    MailboxState *s = RETROSOC_MAILBOX(dev);
    uint32_t reg = access->offset % BANK_SIZE;

    switch (access->offset) {
    case A_IP_VERSION:
        access->value = IP_VERSION;
        return nullptr;
    case A_CAPABILITY:
        access->value = CAPABILITY;
        return nullptr;
    case A_MESSAGE ... A_MESSAGE + BANKS_SIZE - 1:
        if (reg / 4 == MESSAGE_WORD_COUNT) {
            return "the doorbell register is write-only";
        }
        access->value = s->message[get_bank_hart(access)][reg / 4];
        return nullptr;
    case A_INTR ... A_INTR + BANKS_SIZE - 1:
        return apb_interrupt_read(&s->intr[get_bank_hart(access)], reg, access);
    default:
        return APB_NOT_READABLE;
    }
}

[[nodiscard]]
static ApbError mailbox_write(ApbDevice *dev, const ApbAccess *access)
{
    MailboxState *s = RETROSOC_MAILBOX(dev);
    uint32_t reg = access->offset % BANK_SIZE;
    HartId hart = get_bank_hart(access);

    /* This block ignores writes to its read-only registers. */
    switch (access->offset) {
    case A_IP_VERSION:
    case A_CAPABILITY:
        break;
    case A_MESSAGE ... A_MESSAGE + BANKS_SIZE - 1:
        if (reg / 4 == MESSAGE_WORD_COUNT) {
            s->intr[hart == HART_LP ? HART_HP : HART_LP].state = INTR_DOORBELL;
        } else {
            s->message[hart][reg / 4] =
                apb_merge_write(access, s->message[hart][reg / 4]);
        }
        break;
    case A_INTR ... A_INTR + BANKS_SIZE - 1:
        /* The only error is a write to the read-only status register. */
        (void)apb_interrupt_write(&s->intr[hart], reg, access, INTR_DOORBELL);
        break;
    default:
        return APB_NOT_WRITABLE;
    }
    mailbox_update(s);
    return nullptr;
}

static void mailbox_reset_enter(Object *obj, ResetType)
{
    MailboxState *s = RETROSOC_MAILBOX(obj);

    memset(s->message, 0, sizeof(s->message));
    for (int hart = 0; hart < HART_COUNT; hart++) {
        apb_interrupt_reset(&s->intr[hart]);
    }
}

static void mailbox_reset_exit(Object *obj, ResetType)
{
    mailbox_update(RETROSOC_MAILBOX(obj));
}

static const VMStateDescription vmstate_mailbox = {
    .name = TYPE_RETROSOC_MAILBOX,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32_2DARRAY(message, MailboxState, HART_COUNT,
                                   MESSAGE_WORD_COUNT),
            VMSTATE_APB_INTERRUPT(intr[HART_LP], MailboxState),
            VMSTATE_APB_INTERRUPT(intr[HART_HP], MailboxState),
            VMSTATE_END_OF_LIST(),
        },
};

static void mailbox_init(Object *obj)
{
    MailboxState *s = RETROSOC_MAILBOX(obj);

    for (int hart = 0; hart < HART_COUNT; hart++) {
        sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->intr[hart].line);
    }
}

static void mailbox_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_mailbox;
    RESETTABLE_CLASS(oc)->phases.enter = mailbox_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = mailbox_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = mailbox_read;
    RETROSOC_APB_CLASS(oc)->write = mailbox_write;
}

static const TypeInfo mailbox_types[] = { {
    .name = TYPE_RETROSOC_MAILBOX,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(MailboxState),
    .instance_init = mailbox_init,
    .class_init = mailbox_class_init,
} };

DEFINE_TYPES(mailbox_types)
