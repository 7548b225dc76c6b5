/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC core-local interruptor: LP's CLINT and HP's ACLINT.
 *
 * QEMU's own ACLINT is tied to CPU state and ignores byte strobes and invalid
 * offsets, both of which this block must handle.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "qapi/error.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/map.h"

REG32(MSIP, 0x0000)
REG64(MTIMECMP, 0x4000)
REG64(MTIME, 0xbff8)

constexpr int CLINT_SIZE = 0x10000;
constexpr int TICK_NS = 1000;
/* No timer is armed for a deadline this many ticks (a century) away or more. */
constexpr int64_t MAX_DEADLINE_TICKS = INT64_MAX / TICK_NS / 3;

OBJECT_DECLARE_SIMPLE_TYPE(ClintState, RETROSOC_CLINT)

struct ClintState {
    ApbDevice parent_obj;

    uint32_t hart_id;
    qemu_irq software_irq;
    qemu_irq timer_irq;
    QEMUTimer timer;
    uint64_t mtime_offset;
    uint64_t mtimecmp[HART_COUNT];
    bool msip[HART_COUNT];
};

static uint64_t get_current_ticks(void)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) / TICK_NS;
}

uint64_t retrosoc_clint_get_mtime(void *clint)
{
    return get_current_ticks() + RETROSOC_CLINT(clint)->mtime_offset;
}

static void clint_update(void *opaque)
{
    ClintState *s = opaque;
    uint64_t now = get_current_ticks();
    uint64_t mtime = now + s->mtime_offset;
    uint64_t mtimecmp = s->mtimecmp[s->hart_id];
    bool expired = mtime >= mtimecmp;
    /* Once mtime has reached mtimecmp, MTIP falls only when mtime wraps. */
    uint64_t ticks_to_edge = (expired ? 0 : mtimecmp) - mtime;

    if (ticks_to_edge && ticks_to_edge < MAX_DEADLINE_TICKS) {
        timer_mod(&s->timer, (now + ticks_to_edge) * TICK_NS);
    } else {
        timer_del(&s->timer);
    }
    qemu_set_irq(s->timer_irq, expired);
    qemu_set_irq(s->software_irq, s->msip[s->hart_id]);
}

[[nodiscard]]
static bool *find_msip(ClintState *s, uint32_t offset)
{
    uint32_t slot = (offset - A_MSIP) / sizeof(uint32_t);

    return slot <= s->hart_id ? &s->msip[slot] : nullptr;
}

[[nodiscard]]
static uint64_t *find_mtimecmp(ClintState *s, uint32_t offset)
{
    uint32_t slot = (offset - A_MTIMECMP) / sizeof(uint64_t);

    return slot <= s->hart_id ? &s->mtimecmp[slot] : nullptr;
}

static bool is_mtime(uint32_t offset)
{
    return (offset & ~4) == A_MTIME;
}

static uint32_t read_half(uint64_t reg, const ApbAccess *access)
{
    return extract64(reg, access->offset & 4 ? 32 : 0, 32);
}

static uint64_t write_half(uint64_t reg, const ApbAccess *access)
{
    return deposit64(reg, access->offset & 4 ? 32 : 0, 32,
                     apb_merge_write(access, read_half(reg, access)));
}

[[nodiscard]]
static ApbError clint_read(ApbDevice *dev, ApbAccess *access)
{
    ClintState *s = RETROSOC_CLINT(dev);
    bool *msip = find_msip(s, access->offset);
    uint64_t *mtimecmp = find_mtimecmp(s, access->offset);

    if (msip) {
        access->value = *msip;
    } else if (mtimecmp) {
        access->value = read_half(*mtimecmp, access);
    } else if (is_mtime(access->offset)) {
        access->value = read_half(retrosoc_clint_get_mtime(s), access);
        /* A busy host runs timers late: keep MTIP consistent with mtime. */
        if (!access->is_debug &&
            timer_expired(&s->timer, qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL))) {
            clint_update(s);
        }
    } else {
        return APB_NOT_READABLE;
    }
    return nullptr;
}

[[nodiscard]]
static ApbError clint_write(ApbDevice *dev, const ApbAccess *access)
{
    ClintState *s = RETROSOC_CLINT(dev);
    bool *msip = find_msip(s, access->offset);
    uint64_t *mtimecmp = find_mtimecmp(s, access->offset);

    if (msip) {
        *msip = apb_merge_write(access, *msip) & 1;
    } else if (mtimecmp) {
        *mtimecmp = write_half(*mtimecmp, access);
    } else if (is_mtime(access->offset)) {
        uint64_t now = get_current_ticks();

        s->mtime_offset = write_half(now + s->mtime_offset, access) - now;
    } else {
        return APB_NOT_WRITABLE;
    }
    clint_update(s);
    return nullptr;
}

static void clint_reset_enter(Object *obj, ResetType)
{
    ClintState *s = RETROSOC_CLINT(obj);

    s->mtime_offset = -get_current_ticks();
    for (int slot = 0; slot < HART_COUNT; slot++) {
        s->mtimecmp[slot] = UINT64_MAX;
        s->msip[slot] = false;
    }
}

static void clint_reset_exit(Object *obj, ResetType)
{
    clint_update(obj);
}

static const VMStateDescription vmstate_clint = {
    .name = TYPE_RETROSOC_CLINT,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_TIMER(timer, ClintState),
            VMSTATE_UINT64(mtime_offset, ClintState),
            VMSTATE_UINT64_ARRAY(mtimecmp, ClintState, HART_COUNT),
            VMSTATE_BOOL_ARRAY(msip, ClintState, HART_COUNT),
            VMSTATE_END_OF_LIST(),
        },
};

static void clint_init(Object *obj)
{
    ClintState *s = RETROSOC_CLINT(obj);

    sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->software_irq);
    sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->timer_irq);
}

static void clint_realize(DeviceState *dev, Error **errp)
{
    ClintState *s = RETROSOC_CLINT(dev);

    if (s->hart_id >= HART_COUNT) {
        error_setg(errp, "hart-id %u is out of range 0 to %d", s->hart_id,
                   HART_COUNT - 1);
        return;
    }
    timer_init_ns(&s->timer, QEMU_CLOCK_VIRTUAL, clint_update, s);
}

static const Property clint_properties[] = {
    DEFINE_PROP_UINT32("hart-id", ClintState, hart_id, HART_LP),
};

static void clint_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = clint_realize;
    dc->vmsd = &vmstate_clint;
    device_class_set_props(dc, clint_properties);
    RESETTABLE_CLASS(oc)->phases.enter = clint_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = clint_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = clint_read;
    RETROSOC_APB_CLASS(oc)->write = clint_write;
    RETROSOC_APB_CLASS(oc)->size = CLINT_SIZE;
}

static const TypeInfo clint_types[] = { {
    .name = TYPE_RETROSOC_CLINT,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(ClintState),
    .instance_init = clint_init,
    .class_init = clint_class_init,
} };

DEFINE_TYPES(clint_types)
