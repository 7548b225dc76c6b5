/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC Resource Controller, ABI 1.2: selects the hart that owns each bus
 * master and receives its interrupt.
 */
#include "qemu/osdep.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/map.h"
#include "trace.h"

REG32(IP_ID, 0x000)
REG32(IP_VERSION, 0x004)
REG32(CAPABILITY, 0x008)
REG32(GLOBAL_STATUS, 0x00c)
FIELD(GLOBAL_STATUS, FAULTS, 7, RESOURCE_COUNT)
REG32(CACHE_CONTROL, 0x010)
FIELD(CACHE_CONTROL, CLEAN, 0, 1)
FIELD(CACHE_CONTROL, REQUEST, 1, 1)
REG32(BANKS, 0x100)

/* Within a bank. */
REG32(OWNER, 0x00)
FIELD(OWNER, OWNER, 0, 1) /* bit 1 is reserved: there are only two harts */
FIELD(OWNER, LOCK, 8, 1)
REG32(CONTROL, 0x04)
FIELD(CONTROL, QUIESCE, 0, 1)
FIELD(CONTROL, RESET, 1, 1)
REG32(STATUS, 0x08)
FIELD(STATUS, CONTROL, 2, 2)
FIELD(STATUS, IDLE, 4, 1)
FIELD(STATUS, FAULT, 5, 1)
FIELD(STATUS, IRQ, 6, 1)
FIELD(STATUS, BLOCK_ACK, 7, 1)
REG32(FAULT, 0x0c)
FIELD(FAULT, PENDING, 0, 1)
REG32(HANDOFF_COUNT, 0x10)

constexpr uint32_t IP_ID = 0x52534354;
constexpr uint32_t IP_VERSION = 0x00010002;
constexpr uint32_t CAPABILITY = RESOURCE_COUNT << 8 | 1;
constexpr int BANK_SIZE = 0x20;
constexpr int BANKS_END = A_BANKS + RESOURCE_COUNT * BANK_SIZE;

OBJECT_DECLARE_SIMPLE_TYPE(ResourceState, RETROSOC_RESOURCE)

/* Each uint32_t except last_read is a mask with one bit per resource. */
struct ResourceState {
    ApbDevice parent_obj;

    uint32_t present;
    uint32_t hp_owned_at_reset;

    qemu_irq fault_irq;
    qemu_irq sync;
    qemu_irq cache_clean_out;
    qemu_irq lp_irq_out[RESOURCE_COUNT];
    qemu_irq hp_irq_out[RESOURCE_COUNT];
    qemu_irq owner_out[RESOURCE_COUNT];
    qemu_irq lock_out[RESOURCE_COUNT];
    qemu_irq quiesce_out[RESOURCE_COUNT];
    qemu_irq reset_out[RESOURCE_COUNT];

    uint32_t irq;
    uint32_t idle;
    uint32_t block_ack;
    uint32_t fault;
    uint16_t owner[RESOURCE_COUNT];
    uint16_t control[RESOURCE_COUNT];
    uint16_t handoffs[RESOURCE_COUNT];
    bool cache_request;
    bool cache_clean;
    uint32_t last_read;
};

static HartId get_owner(ResourceState *s, unsigned index)
{
    return FIELD_EX32(s->owner[index], OWNER, OWNER);
}

static bool is_idle(ResourceState *s, unsigned index)
{
    return (s->idle | ~s->present) & BIT(index);
}

static bool is_blocked(ResourceState *s, unsigned index)
{
    return s->control[index] && ((s->block_ack | ~s->present) & BIT(index));
}

static void route_irq(ResourceState *s, unsigned index)
{
    bool raised =
        (s->irq & BIT(index)) && !(s->control[index] & R_CONTROL_RESET_MASK);
    bool to_hp = get_owner(s, index) == HART_HP;

    /* Lower the other hart's line first, so that both are never high. */
    qemu_irq_lower(to_hp ? s->lp_irq_out[index] : s->hp_irq_out[index]);
    qemu_set_irq(to_hp ? s->hp_irq_out[index] : s->lp_irq_out[index], raised);
}

static void update_bank(ResourceState *s, unsigned index)
{
    route_irq(s, index);
    qemu_set_irq(s->owner_out[index], get_owner(s, index));
    qemu_set_irq(s->lock_out[index], FIELD_EX32(s->owner[index], OWNER, LOCK));
    qemu_set_irq(s->quiesce_out[index],
                 FIELD_EX32(s->control[index], CONTROL, QUIESCE));
    qemu_set_irq(s->reset_out[index],
                 FIELD_EX32(s->control[index], CONTROL, RESET));
    qemu_set_irq(s->fault_irq, s->fault != 0);
}

static void set_irq(void *opaque, int index, int level)
{
    ResourceState *s = opaque;

    s->irq = deposit32(s->irq, index, 1, !!level);
    route_irq(s, index);
}

static void set_idle(void *opaque, int index, int level)
{
    ResourceState *s = opaque;

    s->idle = deposit32(s->idle, index, 1, !!level);
}

static void set_block_ack(void *opaque, int index, int level)
{
    ResourceState *s = opaque;

    s->block_ack = deposit32(s->block_ack, index, 1, !!level);
}

static void set_cache_request(void *opaque, int, int level)
{
    ResourceState *s = opaque;

    s->cache_request = level;
    if (!level) {
        s->cache_clean = false;
        qemu_irq_lower(s->cache_clean_out);
    }
}

static uint32_t read_status(ResourceState *s, unsigned index, bool is_debug)
{
    uint32_t v = get_owner(s, index);

    if (!is_debug) {
        qemu_irq_pulse(s->sync);
    }
    v = FIELD_DP32(v, STATUS, CONTROL, s->control[index]);
    v = FIELD_DP32(v, STATUS, IDLE, is_idle(s, index));
    v = FIELD_DP32(v, STATUS, FAULT, extract32(s->fault, index, 1));
    v = FIELD_DP32(v, STATUS, IRQ, extract32(s->irq, index, 1));
    return FIELD_DP32(v, STATUS, BLOCK_ACK, is_blocked(s, index));
}

[[nodiscard]]
static ApbError read_bank(ResourceState *s, ApbAccess *access)
{
    unsigned index = (access->offset - A_BANKS) / BANK_SIZE;

    switch (access->offset % BANK_SIZE) {
    case A_OWNER:
        access->value = s->owner[index];
        return nullptr;
    case A_CONTROL:
        access->value = s->control[index];
        return nullptr;
    case A_STATUS:
        access->value = read_status(s, index, access->is_debug);
        return nullptr;
    case A_FAULT:
        access->value = extract32(s->fault, index, 1);
        return nullptr;
    case A_HANDOFF_COUNT:
        access->value = s->handoffs[index];
        return nullptr;
    default:
        return APB_NOT_READABLE;
    }
}

[[nodiscard]]
static ApbError read_register(ResourceState *s, ApbAccess *access)
{
    uint32_t cache =
        FIELD_DP32(s->cache_clean, CACHE_CONTROL, REQUEST, s->cache_request);

    switch (access->offset) {
    case A_IP_ID:
        access->value = IP_ID;
        return nullptr;
    case A_IP_VERSION:
        access->value = IP_VERSION;
        return nullptr;
    case A_CAPABILITY:
        access->value = CAPABILITY;
        return nullptr;
    case A_GLOBAL_STATUS:
        access->value = FIELD_DP32(cache, GLOBAL_STATUS, FAULTS, s->fault);
        return nullptr;
    case A_CACHE_CONTROL:
        access->value = cache;
        return nullptr;
    case A_BANKS ... BANKS_END - 1:
        return read_bank(s, access);
    default:
        return APB_NOT_READABLE;
    }
}

[[nodiscard]]
static ApbError resource_read(ApbDevice *dev, ApbAccess *access)
{
    ResourceState *s = RETROSOC_RESOURCE(dev);
    ApbError error = read_register(s, access);

    if (error) {
        access->value = s->last_read;
    } else if (!access->is_debug) {
        s->last_read = access->value;
    }
    return error;
}

[[nodiscard]]
static ApbError check_word_write(const ApbAccess *access, uint32_t valid_mask)
{
    if (!apb_is_full_word(access)) {
        return APB_PARTIAL_WRITE;
    }
    return access->value & ~valid_mask ? APB_RESERVED_BITS : nullptr;
}

[[nodiscard]]
static ApbError check_handoff(ResourceState *s, unsigned index,
                              const ApbAccess *access)
{
    if (s->owner[index] & R_OWNER_LOCK_MASK) {
        return "OWNER.LOCK is set, and only reset clears it";
    }
    if (!(s->control[index] & R_CONTROL_QUIESCE_MASK)) {
        return "a hand-off requires CONTROL.QUIESCE";
    }
    if (!is_idle(s, index) || !is_blocked(s, index)) {
        return "the resource has not drained yet";
    }
    return check_word_write(access, R_OWNER_OWNER_MASK | R_OWNER_LOCK_MASK);
}

[[nodiscard]]
static ApbError write_owner(ResourceState *s, unsigned index,
                            const ApbAccess *access)
{
    ApbError error = check_handoff(s, index, access);
    HartId old_owner = get_owner(s, index);

    if (error) {
        s->fault |= BIT(index);
        return error;
    }
    s->owner[index] = access->value;
    if (get_owner(s, index) != old_owner) {
        s->handoffs[index] += s->handoffs[index] < UINT16_MAX;
        trace_retrosoc_resource_handoff(index, get_owner(s, index));
    }
    return nullptr;
}

[[nodiscard]]
static ApbError write_bank(ResourceState *s, const ApbAccess *access)
{
    unsigned index = (access->offset - A_BANKS) / BANK_SIZE;
    ApbError error = APB_NOT_WRITABLE;

    qemu_irq_pulse(s->sync);
    switch (access->offset % BANK_SIZE) {
    case A_OWNER:
        error = write_owner(s, index, access);
        break;
    case A_CONTROL:
        error = check_word_write(access,
                                 R_CONTROL_QUIESCE_MASK | R_CONTROL_RESET_MASK);
        if (!error) {
            s->control[index] = access->value;
        }
        break;
    case A_FAULT:
        error = check_word_write(access, R_FAULT_PENDING_MASK);
        if (!error) {
            s->fault &= ~(access->value << index);
        }
        break;
    default:
        break;
    }
    update_bank(s, index);
    return error;
}

[[nodiscard]]
static ApbError write_cache_control(ResourceState *s, const ApbAccess *access)
{
    ApbError error = check_word_write(access, R_CACHE_CONTROL_CLEAN_MASK);

    if (error) {
        return error;
    }
    if (access->value && !s->cache_request) {
        return "CACHE_CONTROL.CLEAN requires a pending cache request";
    }
    s->cache_clean = access->value;
    qemu_set_irq(s->cache_clean_out, s->cache_clean);
    return nullptr;
}

[[nodiscard]]
static ApbError resource_write(ApbDevice *dev, const ApbAccess *access)
{
    ResourceState *s = RETROSOC_RESOURCE(dev);

    switch (access->offset) {
    case A_CACHE_CONTROL:
        return write_cache_control(s, access);
    case A_BANKS ... BANKS_END - 1:
        return write_bank(s, access);
    default:
        return APB_NOT_WRITABLE;
    }
}

static void resource_reset_enter(Object *obj, ResetType)
{
    ResourceState *s = RETROSOC_RESOURCE(obj);

    s->irq = 0;
    s->idle = 0;
    s->block_ack = 0;
    s->fault = 0;
    s->cache_request = false;
    s->cache_clean = false;
    s->last_read = 0;
    for (unsigned index = 0; index < RESOURCE_COUNT; index++) {
        s->owner[index] = s->hp_owned_at_reset & BIT(index) ? HART_HP : HART_LP;
        s->control[index] = 0;
        s->handoffs[index] = 0;
    }
}

static void resource_reset_exit(Object *obj, ResetType)
{
    for (unsigned index = 0; index < RESOURCE_COUNT; index++) {
        update_bank(RETROSOC_RESOURCE(obj), index);
    }
}

static const VMStateDescription vmstate_resource = {
    .name = TYPE_RETROSOC_RESOURCE,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32(irq, ResourceState),
            VMSTATE_UINT32(idle, ResourceState),
            VMSTATE_UINT32(block_ack, ResourceState),
            VMSTATE_UINT32(fault, ResourceState),
            VMSTATE_UINT16_ARRAY(owner, ResourceState, RESOURCE_COUNT),
            VMSTATE_UINT16_ARRAY(control, ResourceState, RESOURCE_COUNT),
            VMSTATE_UINT16_ARRAY(handoffs, ResourceState, RESOURCE_COUNT),
            VMSTATE_BOOL(cache_request, ResourceState),
            VMSTATE_BOOL(cache_clean, ResourceState),
            VMSTATE_UINT32(last_read, ResourceState),
            VMSTATE_END_OF_LIST(),
        },
};

static void resource_init(Object *obj)
{
    ResourceState *s = RETROSOC_RESOURCE(obj);
    DeviceState *dev = DEVICE(obj);
    constexpr int count = RESOURCE_COUNT;

    sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->fault_irq);
    qdev_init_gpio_in_named(dev, set_irq, RESOURCE_IN_IRQ, count);
    qdev_init_gpio_in_named(dev, set_idle, RESOURCE_IN_IDLE, count);
    qdev_init_gpio_in_named(dev, set_block_ack, RESOURCE_IN_BLOCK_ACK, count);
    qdev_init_gpio_in_named(dev, set_cache_request, RETROSOC_CACHE_REQUEST, 1);
    qdev_init_gpio_out_named(dev, s->lp_irq_out, RESOURCE_OUT_LP_IRQ, count);
    qdev_init_gpio_out_named(dev, s->hp_irq_out, RESOURCE_OUT_HP_IRQ, count);
    qdev_init_gpio_out_named(dev, s->owner_out, RESOURCE_OUT_OWNER, count);
    qdev_init_gpio_out_named(dev, s->lock_out, RESOURCE_OUT_LOCK, count);
    qdev_init_gpio_out_named(dev, s->quiesce_out, RESOURCE_OUT_QUIESCE, count);
    qdev_init_gpio_out_named(dev, s->reset_out, RESOURCE_OUT_RESET, count);
    qdev_init_gpio_out_named(dev, &s->cache_clean_out, RETROSOC_CACHE_CLEAN, 1);
    qdev_init_gpio_out_named(dev, &s->sync, RETROSOC_SYNC, 1);
}

static const Property resource_properties[] = {
    DEFINE_PROP_UINT32("present", ResourceState, present, 0),
    DEFINE_PROP_UINT32("hp-owned", ResourceState, hp_owned_at_reset, 0),
};

static void resource_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_resource;
    device_class_set_props(dc, resource_properties);
    RESETTABLE_CLASS(oc)->phases.enter = resource_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = resource_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = resource_read;
    RETROSOC_APB_CLASS(oc)->write = resource_write;
}

static const TypeInfo resource_types[] = { {
    .name = TYPE_RETROSOC_RESOURCE,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(ResourceState),
    .instance_init = resource_init,
    .class_init = resource_class_init,
} };

DEFINE_TYPES(resource_types)
