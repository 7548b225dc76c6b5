/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC SDRAM controller, ABI 2: the subset that initialisation uses.
 *
 * The SDRAM initialises itself, and here that takes no time. Timing settings
 * are only stored, and the memory works regardless of their values.
 */
#include "qemu/osdep.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"

REG32(CLKDIV, 0x00)
REG32(CTRL, 0x04)
REG32(COMMAND, 0x08)
FIELD(COMMAND, INIT_OR_REINIT, 0, 2)
REG32(STATUS, 0x0c)
FIELD(STATUS, READY, 3, 1)
REG32(MODE, 0x10)
REG32(TIMING0, 0x14)
REG32(TIMING1, 0x18)
REG32(TIMING2, 0x1c)
REG32(REFRESH, 0x20)
REG32(POWERUP, 0x24)
REG32(LAST_ERROR_ADDR, 0x2c)
REG32(INTR, 0x80)
FIELD(INTR, INIT_DONE, 0, 1)
REG32(PERF_CTRL, 0x90)
REG32(PERF_BANK_CONFLICT, 0xa8)
REG32(IP_VERSION, 0xf8)
REG32(CAPABILITY, 0xfc)

constexpr uint32_t IP_VERSION = 0x00020000;
constexpr uint32_t CAPABILITY = 0x401010ef;
constexpr int REGISTER_COUNT = R_LAST_ERROR_ADDR + 1;
constexpr int INTR_MASK = 0x3;

OBJECT_DECLARE_SIMPLE_TYPE(SdramState, RETROSOC_SDRAM)

struct SdramState {
    ApbDevice parent_obj;

    ApbInterrupt intr; /* its line is not connected in the SoC */
    uint32_t regs[REGISTER_COUNT];
};

static const ApbSetting settings[REGISTER_COUNT] = {
    [R_CLKDIV] = { 0x3, 0 },
    [R_CTRL] = { 0xf, 0x7 },
    [R_STATUS] = { 0, R_STATUS_READY_MASK },
    [R_MODE] = { 0x1f, 0x12 },
    [R_TIMING0] = { UINT32_MAX, 0x03020101 },
    [R_TIMING1] = { UINT32_MAX, 0x02020301 },
    [R_TIMING2] = { 0xffffff, 0x00030201 },
    [R_REFRESH] = { 0xfffff, 7 << 16 | 281 },
    [R_POWERUP] = { UINT16_MAX, 3600 },
};

[[nodiscard]]
static ApbError sdram_read(ApbDevice *dev, ApbAccess *access)
{
    SdramState *s = RETROSOC_SDRAM(dev);

    switch (access->offset) {
    case A_CLKDIV ... A_LAST_ERROR_ADDR:
        access->value = s->regs[access->offset / 4];
        return nullptr;
    case A_PERF_CTRL ... A_PERF_BANK_CONFLICT:
        return apb_log_unimplemented(dev, access);
    case A_IP_VERSION:
        access->value = IP_VERSION;
        return nullptr;
    case A_CAPABILITY:
        access->value = CAPABILITY;
        return nullptr;
    default:
        return apb_interrupt_read(&s->intr, access->offset - A_INTR, access);
    }
}

[[nodiscard]]
static ApbError sdram_write(ApbDevice *dev, const ApbAccess *access)
{
    SdramState *s = RETROSOC_SDRAM(dev);

    if (apb_settings_write(s->regs, settings, REGISTER_COUNT, access)) {
        return nullptr;
    }
    switch (access->offset) {
    case A_COMMAND:
        if (access->value & R_COMMAND_INIT_OR_REINIT_MASK) {
            s->intr.state |= R_INTR_INIT_DONE_MASK;
        }
        return nullptr;
    case A_PERF_CTRL:
        return apb_log_unimplemented(dev, access);
    default:
        return apb_interrupt_write(&s->intr, access->offset - A_INTR, access,
                                   INTR_MASK);
    }
}

static void sdram_reset_enter(Object *obj, ResetType)
{
    SdramState *s = RETROSOC_SDRAM(obj);

    apb_settings_reset(s->regs, settings, REGISTER_COUNT);
    apb_interrupt_reset(&s->intr);
    s->intr.state = R_INTR_INIT_DONE_MASK;
}

static const VMStateDescription vmstate_sdram = {
    .name = TYPE_RETROSOC_SDRAM,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_APB_INTERRUPT(intr, SdramState),
            VMSTATE_UINT32_ARRAY(regs, SdramState, REGISTER_COUNT),
            VMSTATE_END_OF_LIST(),
        },
};

static void sdram_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_sdram;
    RESETTABLE_CLASS(oc)->phases.enter = sdram_reset_enter;
    RETROSOC_APB_CLASS(oc)->read = sdram_read;
    RETROSOC_APB_CLASS(oc)->write = sdram_write;
}

static const TypeInfo sdram_types[] = { {
    .name = TYPE_RETROSOC_SDRAM,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(SdramState),
    .class_init = sdram_class_init,
} };

DEFINE_TYPES(sdram_types)
