/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC system controller: the bus fault log, the test result, HP's release,
 * clocks and memory pads. This is the build without a PLL. Clock and pad
 * commands complete at once, so none ever fails as busy.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/core/qdev-clock.h"
#include "system/runstate.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/map.h"
#include "hw/qemu/sysctrl-regs.h"

constexpr int REGISTER_COUNT = R_MEM_PAD_FAULT + 1;
constexpr int OFFSET_MASK = 0xff; /* the registers repeat across the window */
constexpr int MAX_LP_DIVIDER = 2;
constexpr int MAX_PCLK_SHIFT = 4;
constexpr int PLL_ABSENT_ERROR =
    R_PLL_STATUS_ERROR_MASK | R_PLL_STATUS_NO_PLL_MASK;

/* CLK_LP_CFG.MODE */
typedef enum LpClockMode : uint32_t {
    LP_SAFE,
    LP_AUTO,
    LP_MANUAL,
} LpClockMode;

/* MEM_PAD_CTRL.MODE */
typedef enum PadMode : uint32_t {
    PADS_GPIO,
    PADS_QPI,
    PADS_OPI,
} PadMode;

OBJECT_DECLARE_SIMPLE_TYPE(SysctrlState, RETROSOC_SYSCTRL)

struct SysctrlState {
    ApbDevice parent_obj;

    DeviceState *lifecycle;
    Clock *lp_clock;
    Clock *pclk;
    qemu_irq qpi_pads;
    qemu_irq opi_pads;
    qemu_irq sync;
    uint32_t regs[REGISTER_COUNT];
    uint32_t last_read;
};

void retrosoc_sysctrl_log_fault(DeviceState *dev, const BusFault *fault)
{
    static const uint8_t reasons[] = {
        [BUS_FAULT_UNMAPPED] = 1,
        [BUS_FAULT_DENIED] = 3,
        [BUS_FAULT_SLAVE_ERROR] = 4,
    };
    uint32_t *regs = RETROSOC_SYSCTRL(dev)->regs;

    regs[R_FAULT_COUNT] += regs[R_FAULT_COUNT] < UINT32_MAX;
    if (ARRAY_FIELD_EX32(regs, FAULT_STATUS, PENDING)) {
        return;
    }
    regs[R_FAULT_STATUS] = R_FAULT_STATUS_PENDING_MASK;
    ARRAY_FIELD_DP32(regs, FAULT_STATUS, WRITE, fault->write);
    ARRAY_FIELD_DP32(regs, FAULT_STATUS, REASON, reasons[fault->detail]);
    regs[R_FAULT_ADDR] = fault->address;
    regs[R_FAULT_MASTER] = fault->master;
    regs[R_FAULT_DETAIL] = fault->detail;
}

static bool is_fault_log_register(uint32_t offset)
{
    return (offset >= A_FAULT_STATUS && offset <= A_FAULT_COUNT) ||
           offset == A_FAULT_MASTER || offset == A_FAULT_DETAIL;
}

static bool is_readable(uint32_t offset)
{
    return offset != A_PLL_CMD && offset <= A_MEM_PAD_FAULT &&
           (offset <= A_FAULT_DETAIL || offset >= A_PERF_CTRL);
}

static uint32_t read_hp_status(SysctrlState *s, bool is_debug)
{
    HpStatus hp = retrosoc_lifecycle_get_status(s->lifecycle, is_debug);
    uint32_t v = R_HP_STATUS_PRESENT_MASK;

    v |= hp.release ? R_HP_STATUS_RELEASED_MASK : R_HP_STATUS_HELD_MASK;
    v = FIELD_DP32(v, HP_STATUS, DRAINING, hp.draining);
    v = FIELD_DP32(v, HP_STATUS, FORCED_FAULT, hp.forced_fault);
    return FIELD_DP32(v, HP_STATUS, RUNNING, hp.running);
}

static uint32_t read_register(SysctrlState *s, uint32_t offset, bool is_debug)
{
    const uint32_t *regs = s->regs;
    uint32_t v = 0;

    switch (offset) {
    case A_HP_CTRL:
        return retrosoc_lifecycle_get_status(s->lifecycle, true).release;
    case A_HP_STATUS:
        return read_hp_status(s, is_debug);
    case A_CLK_HP_REQ:
        return regs[R_PLL_CFG];
    case A_CLK_HP_CURRENT:
        v = FIELD_DP32(v, CLK_HP_CURRENT, LP, regs[R_CLK_LP_CFG]);
        v = FIELD_DP32(v, CLK_HP_CURRENT, PCLK, regs[R_CLK_PCLK_CFG]);
        return FIELD_DP32(v, CLK_HP_CURRENT, GATES, regs[R_CLK_GATE]);
    case A_CLK_FAULT:
        return regs[R_CLK_STATUS] & R_CLK_STATUS_REJECTED_MASK;
    case A_MEM_PAD_STATUS:
        v = ARRAY_FIELD_EX32(regs, MEM_PAD_CTRL, MODE);
        v = FIELD_DP32(v, MEM_PAD_STATUS, LOCK,
                       ARRAY_FIELD_EX32(regs, MEM_PAD_CTRL, LOCK));
        v = FIELD_DP32(v, MEM_PAD_STATUS, FAULT, regs[R_MEM_PAD_FAULT]);
        return v | R_MEM_PAD_STATUS_PRESENT_MASK;
    default:
        return is_readable(offset) ? regs[offset / 4] : s->last_read;
    }
}

[[nodiscard]]
static ApbError sysctrl_read(ApbDevice *dev, ApbAccess *access)
{
    SysctrlState *s = RETROSOC_SYSCTRL(dev);
    uint32_t offset = access->offset & OFFSET_MASK;

    if (!access->is_debug && is_fault_log_register(offset)) {
        qemu_irq_pulse(s->sync);
    }
    access->value = read_register(s, offset, access->is_debug);
    if (!access->is_debug) {
        s->last_read = access->value;
    }
    return nullptr;
}

/* Except in LP_SAFE mode, LP's clock is derived from HP's. */
static unsigned get_lp_hz(SysctrlState *s)
{
    switch (ARRAY_FIELD_EX32(s->regs, CLK_LP_CFG, MODE)) {
    case LP_AUTO:
        return HP_HZ;
    case LP_MANUAL:
        return HP_HZ >> ARRAY_FIELD_EX32(s->regs, CLK_LP_CFG, DIVIDER);
    default:
        return LP_HZ;
    }
}

static void drive_outputs(SysctrlState *s)
{
    PadMode mode = ARRAY_FIELD_EX32(s->regs, MEM_PAD_CTRL, MODE);

    clock_update_hz(s->lp_clock, get_lp_hz(s));
    clock_update_hz(s->pclk, get_lp_hz(s) >> ARRAY_FIELD_EX32(
                                                 s->regs, CLK_PCLK_CFG, SHIFT));
    qemu_set_irq(s->qpi_pads, mode == PADS_QPI);
    qemu_set_irq(s->opi_pads, mode == PADS_OPI);
}

static void finish_command(SysctrlState *s, bool accepted)
{
    s->regs[R_CLK_STATUS] =
        accepted ? 0 : R_CLK_STATUS_REJECTED_MASK | R_CLK_STATUS_ERROR_MASK;
    drive_outputs(s);
}

/* Set register @reg to @value if @legal, and complete the command. */
static void apply_command(SysctrlState *s, unsigned reg, uint32_t value,
                          bool legal)
{
    if (legal) {
        s->regs[reg] = value;
    }
    finish_command(s, legal);
}

static void set_pads(SysctrlState *s, uint32_t value)
{
    bool legal = !ARRAY_FIELD_EX32(s->regs, MEM_PAD_CTRL, LOCK) &&
                 FIELD_EX32(value, MEM_PAD_CTRL, MODE) <= PADS_OPI;

    s->regs[R_MEM_PAD_FAULT] |= !legal;
    apply_command(s, R_MEM_PAD_CTRL,
                  value & (R_MEM_PAD_CTRL_MODE_MASK | R_MEM_PAD_CTRL_LOCK_MASK),
                  legal);
}

/* Clock and pad commands ignore byte strobes. */
static void write_command(SysctrlState *s, uint32_t offset, uint32_t value)
{
    switch (offset) {
    case A_CLK_HP_REQ:
        if (value & R_CLK_HP_REQ_FORCE_SAFE_MASK) {
            ARRAY_FIELD_DP32(s->regs, CLK_LP_CFG, MODE, LP_SAFE);
            apply_command(s, R_CLK_PCLK_CFG, 0, true);
        }
        break;
    case A_CLK_LP_CFG:
        value &= R_CLK_LP_CFG_MODE_MASK | R_CLK_LP_CFG_DIVIDER_MASK;
        apply_command(s, R_CLK_LP_CFG, value,
                      FIELD_EX32(value, CLK_LP_CFG, MODE) <= LP_MANUAL &&
                          FIELD_EX32(value, CLK_LP_CFG, DIVIDER) <=
                              MAX_LP_DIVIDER);
        break;
    case A_CLK_PCLK_CFG:
        value &= R_CLK_PCLK_CFG_SHIFT_MASK;
        apply_command(s, R_CLK_PCLK_CFG, value, value <= MAX_PCLK_SHIFT);
        break;
    case A_CLK_FAULT:
        if (value & R_CLK_FAULT_PLL_MASK) {
            finish_command(s, true);
        }
        break;
    case A_CLK_TIMEOUT:
        /* The register stores even the invalid value 0. */
        s->regs[R_CLK_TIMEOUT] = (uint16_t)value;
        finish_command(s, s->regs[R_CLK_TIMEOUT] != 0);
        break;
    case A_CLK_GATE:
        apply_command(s, R_CLK_GATE, (uint8_t)value, true);
        break;
    case A_MEM_PAD_CTRL:
        set_pads(s, value);
        break;
    case A_MEM_PAD_FAULT:
        if (value & R_MEM_PAD_FAULT_FAULT_MASK) {
            apply_command(s, R_MEM_PAD_FAULT, 0, true);
        }
        break;
    default:
        break;
    }
}

static void write_low_byte(SysctrlState *s, uint32_t offset, uint32_t value)
{
    switch (offset) {
    case A_PLL_CFG:
    case A_CLK_HP_REQ:
        s->regs[R_PLL_CFG] = value & R_PLL_CFG_SELECTOR_MASK;
        if (offset == A_CLK_HP_REQ && (value & R_CLK_HP_REQ_APPLY_MASK)) {
            s->regs[R_PLL_STATUS] |= PLL_ABSENT_ERROR;
        }
        break;
    case A_PLL_CMD:
        if (value & R_PLL_CMD_APPLY_MASK) {
            s->regs[R_PLL_STATUS] |= PLL_ABSENT_ERROR;
        } else if (value & R_PLL_CMD_CLEAR_ERROR_MASK) {
            s->regs[R_PLL_STATUS] &= ~PLL_ABSENT_ERROR;
        }
        break;
    case A_FAULT_STATUS:
        qemu_irq_pulse(s->sync);
        s->regs[R_FAULT_STATUS] &= ~(value & R_FAULT_STATUS_PENDING_MASK);
        break;
    case A_PERF_CTRL:
        s->regs[R_PERF_CTRL] = value & R_PERF_CTRL_ENABLE_MASK;
        break;
    case A_HP_CTRL:
        retrosoc_lifecycle_set_release(s->lifecycle,
                                       FIELD_EX32(value, HP_CTRL, RELEASE));
        break;
    case A_DEBUG_SELECT:
        if (!retrosoc_lifecycle_get_status(s->lifecycle, true).release) {
            s->regs[R_DEBUG_SELECT] = value & R_DEBUG_SELECT_HP_MASK;
        }
        break;
    default:
        break;
    }
}

static void write_test_status(SysctrlState *s, uint32_t value)
{
    int failure_code = MAX(FIELD_EX32(value, TEST_STATUS, CODE), 1);

    if (!FIELD_EX32(value, TEST_STATUS, VALID) || s->regs[R_TEST_STATUS]) {
        return;
    }
    s->regs[R_TEST_STATUS] =
        value & (R_TEST_STATUS_VALID_MASK | R_TEST_STATUS_CODE_MASK |
                 R_TEST_STATUS_PASS_MASK);
    qemu_system_shutdown_request_with_code(
        SHUTDOWN_CAUSE_GUEST_SHUTDOWN,
        FIELD_EX32(value, TEST_STATUS, PASS) ? EXIT_SUCCESS : failure_code);
}

[[nodiscard]]
static ApbError sysctrl_write(ApbDevice *dev, const ApbAccess *access)
{
    SysctrlState *s = RETROSOC_SYSCTRL(dev);
    uint32_t offset = access->offset & OFFSET_MASK;

    switch (offset) {
    case A_CORESEL:
    case A_IPSEL:
    case A_USER_CORE_RESET:
    case A_USER_CORE_STATUS:
        s->regs[R_USER_CORE_STATUS] |= R_USER_CORE_STATUS_CONFIG_ERROR_MASK;
        return "user core selection is not supported by this product";
    case A_TEST_STATUS:
        if (apb_is_full_word(access)) {
            write_test_status(s, access->value);
        }
        return nullptr;
    default:
        if (apb_has_low_byte(access)) {
            write_low_byte(s, offset, access->value);
        }
        write_command(s, offset, access->value);
        return nullptr;
    }
}

static void sysctrl_reset_enter(Object *obj, ResetType)
{
    SysctrlState *s = RETROSOC_SYSCTRL(obj);

    memset(s->regs, 0, sizeof(s->regs));
    s->regs[R_PLL_STATUS] = R_PLL_STATUS_SAFE_CLOCK_MASK;
    s->regs[R_USER_CORE_RESET] = UINT32_MAX;
    s->regs[R_USER_CORE_STATUS] = R_USER_CORE_STATUS_IDLE_MASK;
    s->regs[R_MEM_PAD_CTRL] = PADS_QPI;
    s->last_read = 0;
}

static void sysctrl_reset_exit(Object *obj, ResetType)
{
    drive_outputs(RETROSOC_SYSCTRL(obj));
}

static int sysctrl_post_load(void *opaque, int)
{
    SysctrlState *s = opaque;

    clock_set_hz(s->lp_clock, get_lp_hz(s));
    return 0;
}

static const VMStateDescription vmstate_sysctrl = {
    .name = TYPE_RETROSOC_SYSCTRL,
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = sysctrl_post_load,
    .fields =
        (const VMStateField[]){
            VMSTATE_CLOCK(pclk, SysctrlState),
            VMSTATE_UINT32_ARRAY(regs, SysctrlState, REGISTER_COUNT),
            VMSTATE_UINT32(last_read, SysctrlState),
            VMSTATE_END_OF_LIST(),
        },
};

static void sysctrl_init(Object *obj)
{
    SysctrlState *s = RETROSOC_SYSCTRL(obj);
    DeviceState *dev = DEVICE(obj);

    s->lp_clock = qdev_init_clock_out(dev, SYSCTRL_LP_CLOCK);
    s->pclk = qdev_init_clock_out(dev, RETROSOC_PCLK);
    qdev_init_gpio_out_named(dev, &s->qpi_pads, SYSCTRL_OUT_QPI_PADS, 1);
    qdev_init_gpio_out_named(dev, &s->opi_pads, SYSCTRL_OUT_OPI_PADS, 1);
    qdev_init_gpio_out_named(dev, &s->sync, RETROSOC_SYNC, 1);
}

static void sysctrl_realize(DeviceState *dev, Error **errp)
{
    if (!RETROSOC_SYSCTRL(dev)->lifecycle) {
        error_setg(errp, "link property 'lifecycle' is not set");
    }
}

static const Property sysctrl_properties[] = {
    DEFINE_PROP_LINK("lifecycle", SysctrlState, lifecycle,
                     TYPE_RETROSOC_LIFECYCLE, DeviceState *),
};

static void sysctrl_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = sysctrl_realize;
    dc->vmsd = &vmstate_sysctrl;
    device_class_set_props(dc, sysctrl_properties);
    RESETTABLE_CLASS(oc)->phases.enter = sysctrl_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = sysctrl_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = sysctrl_read;
    RETROSOC_APB_CLASS(oc)->write = sysctrl_write;
}

static const TypeInfo sysctrl_types[] = { {
    .name = TYPE_RETROSOC_SYSCTRL,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(SysctrlState),
    .instance_init = sysctrl_init,
    .class_init = sysctrl_class_init,
} };

DEFINE_TYPES(sysctrl_types)
