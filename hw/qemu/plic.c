/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC PLIC, for the HP hart.
 *
 * Unlike QEMU's SiFive PLIC, it returns an error for invalid offsets, and
 * completing a source that is still high makes it pending again.
 */
#include "qemu/osdep.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"

REG32(PENDING, 0x1000)
REG32(ENABLE, 0x2000)
REG32(THRESHOLD, 0x200000)
REG32(CLAIM, 0x200004)

constexpr int PLIC_SIZE = 0x4000000;
constexpr int ENABLE_STRIDE = 0x80;
constexpr int CONTEXT_STRIDE = 0x1000;
constexpr int SOURCE_COUNT = 32;
constexpr uint32_t SOURCE_MASK = 0xfffffffe; /* there is no source 0 */
constexpr int PRIORITY_MASK = 0x7;

OBJECT_DECLARE_SIMPLE_TYPE(PlicState, RETROSOC_PLIC)

struct PlicState {
    ApbDevice parent_obj;

    qemu_irq irq[PLIC_CONTEXT_COUNT];
    uint32_t level;
    uint32_t pending;
    uint32_t claimed;
    uint32_t priority[SOURCE_COUNT];
    uint32_t enable[PLIC_CONTEXT_COUNT];
    uint32_t threshold[PLIC_CONTEXT_COUNT];
};

/*
 * Return the pending, enabled source with the highest priority above the
 * threshold of @context, or 0.
 */
static unsigned select_source(PlicState *s, unsigned context)
{
    uint32_t priority = s->threshold[context];
    unsigned best = 0;

    for (uint32_t candidates = s->pending & s->enable[context]; candidates;
         candidates &= candidates - 1) {
        unsigned source = ctz32(candidates);

        if (s->priority[source] > priority) {
            priority = s->priority[source];
            best = source;
        }
    }
    return best;
}

static void plic_update(PlicState *s)
{
    s->pending |= s->level & ~s->claimed & SOURCE_MASK;
    for (unsigned context = 0; context < PLIC_CONTEXT_COUNT; context++) {
        qemu_set_irq(s->irq[context], select_source(s, context) != 0);
    }
}

static void set_source(void *opaque, int source, int level)
{
    PlicState *s = opaque;

    s->level = deposit32(s->level, source, 1, !!level);
    plic_update(s);
}

static unsigned claim_source(PlicState *s, unsigned context, bool is_debug)
{
    unsigned source = select_source(s, context);

    if (source && !is_debug) {
        s->pending &= ~BIT(source);
        s->claimed |= BIT(source);
        plic_update(s);
    }
    return source;
}

/*
 * Return the read/write register at @offset and set *@valid_mask to its
 * implemented bits, or return nullptr.
 */
[[nodiscard]]
static uint32_t *find_setting(PlicState *s, uint32_t offset,
                              uint32_t *valid_mask)
{
    if (offset < A_PENDING) {
        unsigned source = offset / 4 % SOURCE_COUNT;

        *valid_mask = source ? PRIORITY_MASK : 0;
        return &s->priority[source];
    }
    for (unsigned context = 0; context < PLIC_CONTEXT_COUNT; context++) {
        if (offset == A_ENABLE + ENABLE_STRIDE * context) {
            *valid_mask = SOURCE_MASK;
            return &s->enable[context];
        }
        if (offset == A_THRESHOLD + CONTEXT_STRIDE * context) {
            *valid_mask = PRIORITY_MASK;
            return &s->threshold[context];
        }
    }
    return nullptr;
}

static bool is_claim_register(uint32_t offset)
{
    return offset == A_CLAIM || offset == A_CLAIM + CONTEXT_STRIDE;
}

[[nodiscard]]
static ApbError plic_read(ApbDevice *dev, ApbAccess *access)
{
    PlicState *s = RETROSOC_PLIC(dev);
    uint32_t valid_mask;
    uint32_t *setting = find_setting(s, access->offset, &valid_mask);

    if (setting) {
        access->value = *setting;
    } else if (access->offset == A_PENDING) {
        access->value = s->pending;
    } else if (is_claim_register(access->offset)) {
        access->value = claim_source(
            s, (access->offset - A_CLAIM) / CONTEXT_STRIDE, access->is_debug);
    } else {
        return APB_NOT_READABLE;
    }
    return nullptr;
}

[[nodiscard]]
static ApbError plic_write(ApbDevice *dev, const ApbAccess *access)
{
    PlicState *s = RETROSOC_PLIC(dev);
    uint32_t valid_mask;
    uint32_t *setting = find_setting(s, access->offset, &valid_mask);

    if (setting) {
        *setting = apb_merge_write(access, *setting) & valid_mask;
    } else if (is_claim_register(access->offset)) {
        s->claimed &= ~BIT(access->value % SOURCE_COUNT);
    } else {
        return APB_NOT_WRITABLE;
    }
    plic_update(s);
    return nullptr;
}

static void plic_reset_enter(Object *obj, ResetType)
{
    PlicState *s = RETROSOC_PLIC(obj);

    s->level = 0;
    s->pending = 0;
    s->claimed = 0;
    memset(s->priority, 0, sizeof(s->priority));
    memset(s->enable, 0, sizeof(s->enable));
    memset(s->threshold, 0, sizeof(s->threshold));
}

static void plic_reset_exit(Object *obj, ResetType)
{
    plic_update(RETROSOC_PLIC(obj));
}

static const VMStateDescription vmstate_plic = {
    .name = TYPE_RETROSOC_PLIC,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32(level, PlicState),
            VMSTATE_UINT32(pending, PlicState),
            VMSTATE_UINT32(claimed, PlicState),
            VMSTATE_UINT32_ARRAY(priority, PlicState, SOURCE_COUNT),
            VMSTATE_UINT32_ARRAY(enable, PlicState, PLIC_CONTEXT_COUNT),
            VMSTATE_UINT32_ARRAY(threshold, PlicState, PLIC_CONTEXT_COUNT),
            VMSTATE_END_OF_LIST(),
        },
};

static void plic_init(Object *obj)
{
    PlicState *s = RETROSOC_PLIC(obj);

    qdev_init_gpio_in(DEVICE(obj), set_source, SOURCE_COUNT);
    for (unsigned context = 0; context < PLIC_CONTEXT_COUNT; context++) {
        sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->irq[context]);
    }
}

static void plic_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_plic;
    RESETTABLE_CLASS(oc)->phases.enter = plic_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = plic_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = plic_read;
    RETROSOC_APB_CLASS(oc)->write = plic_write;
    RETROSOC_APB_CLASS(oc)->size = PLIC_SIZE;
}

static const TypeInfo plic_types[] = { {
    .name = TYPE_RETROSOC_PLIC,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(PlicState),
    .instance_init = plic_init,
    .class_init = plic_class_init,
} };

DEFINE_TYPES(plic_types)
