/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC QPI PSRAM controller, ABI 1: the subset that initialisation uses.
 *
 * All four chips initialise immediately and never fail. Timing settings are
 * only stored, and the memory itself works whether or not it has been
 * initialised.
 */
#include "qemu/osdep.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"

REG32(CTRL, 0x00)
FIELD(CTRL, ENABLES, 0, 2)
FIELD(CTRL, AUTO_INIT, 2, 1)
FIELD(CTRL, WRAP32, 3, 1)
REG32(COMMAND, 0x04)
FIELD(COMMAND, INIT, 0, 1)
FIELD(COMMAND, RECOVER, 1, 1)
FIELD(COMMAND, CHIP, 8, 2)
REG32(STATUS, 0x08)
FIELD(STATUS, READY, 5, 1)
REG32(CHIP_ENABLE, 0x0c)
REG32(CHIP_PRESENT, 0x10)
REG32(CHIP_READY, 0x14)
REG32(CHIP_MODE, 0x18)
FIELD(CHIP_MODE, WRAP32, 4, 4)
REG32(CHIP_ERROR, 0x1c)
REG32(CLK_CONFIG, 0x20)
FIELD(CLK_CONFIG, HALF_PERIOD, 0, 16)
FIELD(CLK_CONFIG, FAST, 16, 1)
REG32(POWERUP_CYCLES, 0x24)
REG32(CS_SETUP_CYCLES, 0x28)
REG32(CS_HIGH_CYCLES, 0x2c)
REG32(CS_HOLD_CYCLES, 0x30)
REG32(CS_MAX_LOW_CYCLES, 0x34)
REG32(ACCESS_TIMEOUT_CYCLES, 0x38)
REG32(TIMING_STATUS, 0x3c)
FIELD(TIMING_STATUS, VALID, 16, 1)
FIELD(TIMING_STATUS, FAST, 17, 1)
REG32(INDIRECT_CTRL, 0x40)
REG32(INDIRECT_WDATA_HI, 0x4c)
REG32(INTR, 0x80)
FIELD(INTR, INIT_DONE, 0, 1)
REG32(PERF_CTRL, 0x90)
REG32(PERF_ERROR_COUNT, 0xa8)
REG32(IP_VERSION, 0xf8)
REG32(CAPABILITY, 0xfc)

constexpr uint32_t IP_VERSION = 0x00010000;
constexpr uint32_t CAPABILITY = 0x20102043;
constexpr int REGISTER_COUNT = R_TIMING_STATUS + 1;
constexpr int ALL_CHIPS_MASK = 0xf;
constexpr int INTR_MASK = 0xf;

OBJECT_DECLARE_SIMPLE_TYPE(PsramState, RETROSOC_PSRAM)

struct PsramState {
    ApbDevice parent_obj;

    ApbInterrupt intr;
    uint32_t regs[REGISTER_COUNT];
};

static const ApbSetting settings[REGISTER_COUNT] = {
    [R_CTRL] = { 0xf, R_CTRL_ENABLES_MASK },
    [R_CHIP_ENABLE] = { ALL_CHIPS_MASK, ALL_CHIPS_MASK },
    [R_CLK_CONFIG] = { 0x1ffff, 1 },
    [R_POWERUP_CYCLES] = { UINT32_MAX, 10800 },
    [R_CS_SETUP_CYCLES] = { UINT16_MAX, 1 },
    [R_CS_HIGH_CYCLES] = { UINT16_MAX, 4 },
    [R_CS_HOLD_CYCLES] = { UINT16_MAX, 3 },
    [R_CS_MAX_LOW_CYCLES] = { UINT32_MAX, 576 },
    [R_ACCESS_TIMEOUT_CYCLES] = { UINT32_MAX, 100000 },
};

static void init_chips(PsramState *s, uint32_t chip_mask)
{
    uint32_t ready =
        (s->regs[R_CHIP_READY] | chip_mask) & s->regs[R_CHIP_ENABLE];

    s->regs[R_CHIP_PRESENT] = ready;
    s->regs[R_CHIP_READY] = ready;
    s->regs[R_CHIP_MODE] = ready;
    if (ARRAY_FIELD_EX32(s->regs, CTRL, WRAP32)) {
        ARRAY_FIELD_DP32(s->regs, CHIP_MODE, WRAP32, ready);
    }
    s->intr.state |= R_INTR_INIT_DONE_MASK;
}

static bool is_ready(PsramState *s)
{
    return s->regs[R_CHIP_READY] && !(~s->regs[R_CTRL] & R_CTRL_ENABLES_MASK);
}

static uint32_t read_timing_status(PsramState *s)
{
    uint32_t v = ARRAY_FIELD_EX32(s->regs, CLK_CONFIG, HALF_PERIOD);

    v = FIELD_DP32(v, TIMING_STATUS, VALID, v != 0);
    return FIELD_DP32(v, TIMING_STATUS, FAST,
                      ARRAY_FIELD_EX32(s->regs, CLK_CONFIG, FAST));
}

[[nodiscard]]
static ApbError psram_read(ApbDevice *dev, ApbAccess *access)
{
    PsramState *s = RETROSOC_PSRAM(dev);

    switch (access->offset) {
    case A_STATUS:
        access->value = is_ready(s) ? R_STATUS_READY_MASK : 0;
        return nullptr;
    case A_TIMING_STATUS:
        access->value = read_timing_status(s);
        return nullptr;
    case A_CTRL:
    case A_CHIP_ENABLE ... A_ACCESS_TIMEOUT_CYCLES:
        access->value = s->regs[access->offset / 4];
        return nullptr;
    case A_INDIRECT_CTRL ... A_INTR - 1:
    case A_PERF_CTRL ... A_PERF_ERROR_COUNT:
        return apb_log_unimplemented(&s->parent_obj, access);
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
static ApbError write_register(PsramState *s, const ApbAccess *access)
{
    if (apb_settings_write(s->regs, settings, REGISTER_COUNT, access)) {
        if (ARRAY_FIELD_EX32(s->regs, CTRL, AUTO_INIT) &&
            !s->regs[R_CHIP_READY]) {
            init_chips(s, ALL_CHIPS_MASK);
        }
        return nullptr;
    }
    switch (access->offset) {
    case A_COMMAND:
        if (access->value & R_COMMAND_INIT_MASK) {
            init_chips(s, ALL_CHIPS_MASK);
        } else if (access->value & R_COMMAND_RECOVER_MASK) {
            init_chips(s, BIT(FIELD_EX32(access->value, COMMAND, CHIP)));
        }
        return nullptr;
    case A_CHIP_ERROR:
        return nullptr; /* no chip ever fails, so there is nothing to clear */
    case A_INDIRECT_CTRL ... A_INDIRECT_WDATA_HI:
    case A_PERF_CTRL:
        return apb_log_unimplemented(&s->parent_obj, access);
    default:
        return apb_interrupt_write(&s->intr, access->offset - A_INTR, access,
                                   INTR_MASK);
    }
}

[[nodiscard]]
static ApbError psram_write(ApbDevice *dev, const ApbAccess *access)
{
    PsramState *s = RETROSOC_PSRAM(dev);
    ApbError error = write_register(s, access);

    apb_interrupt_update(&s->intr);
    return error;
}

static void psram_reset_enter(Object *obj, ResetType)
{
    PsramState *s = RETROSOC_PSRAM(obj);

    apb_settings_reset(s->regs, settings, REGISTER_COUNT);
    apb_interrupt_reset(&s->intr);
}

static void psram_reset_exit(Object *obj, ResetType)
{
    apb_interrupt_update(&RETROSOC_PSRAM(obj)->intr);
}

static const VMStateDescription vmstate_psram = {
    .name = TYPE_RETROSOC_PSRAM,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_APB_INTERRUPT(intr, PsramState),
            VMSTATE_UINT32_ARRAY(regs, PsramState, REGISTER_COUNT),
            VMSTATE_END_OF_LIST(),
        },
};

static void psram_init(Object *obj)
{
    sysbus_init_irq(SYS_BUS_DEVICE(obj), &RETROSOC_PSRAM(obj)->intr.line);
}

static void psram_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_psram;
    RESETTABLE_CLASS(oc)->phases.enter = psram_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = psram_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = psram_read;
    RETROSOC_APB_CLASS(oc)->write = psram_write;
}

static const TypeInfo psram_types[] = { {
    .name = TYPE_RETROSOC_PSRAM,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(PsramState),
    .instance_init = psram_init,
    .class_init = psram_class_init,
} };

DEFINE_TYPES(psram_types)
