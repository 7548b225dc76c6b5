/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The base class of the retroSoC's APB4 register blocks. */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "hw/qemu/apb.h"
#include "trace.h"

static const char *get_block_name(ApbDevice *dev)
{
    return object_get_canonical_path_component(OBJECT(dev));
}

[[nodiscard]]
static MemTxResult apb_read(void *opaque, hwaddr offset, uint64_t *value,
                            unsigned size, MemTxAttrs attrs)
{
    ApbDevice *dev = opaque;
    ApbAccess access = { .offset = offset & ~3, .is_debug = attrs.debug };
    ApbError error = RETROSOC_APB_GET_CLASS(dev)->read(dev, &access);

    *value = extract32(access.value, 8 * (offset & 3), 8 * size);
    if (access.is_debug) {
        /* Ignore errors, so that a debugger can dump a range with gaps. */
        return MEMTX_OK;
    }
    trace_retrosoc_apb_read(get_block_name(dev), access.offset, access.value,
                            !error);
    if (error) {
        qemu_log_mask(LOG_GUEST_ERROR, "%s: invalid read at offset 0x%x: %s\n",
                      get_block_name(dev), access.offset, error);
        return MEMTX_ERROR;
    }
    return MEMTX_OK;
}

[[nodiscard]]
static MemTxResult apb_write(void *opaque, hwaddr offset, uint64_t value,
                             unsigned size, MemTxAttrs)
{
    ApbDevice *dev = opaque;
    unsigned shift = 8 * (offset & 3);
    const ApbAccess access = {
        .offset = offset & ~3,
        .value = value << shift,
        .lanes = MAKE_64BIT_MASK(shift, 8 * size),
    };
    ApbError error = RETROSOC_APB_GET_CLASS(dev)->write(dev, &access);

    trace_retrosoc_apb_write(get_block_name(dev), access.offset, access.value,
                             access.lanes, !error);
    if (error) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: invalid write of 0x%x at offset 0x%x: %s\n",
                      get_block_name(dev), access.value, access.offset, error);
        return MEMTX_ERROR;
    }
    return MEMTX_OK;
}

static const MemoryRegionOps apb_ops = {
    .read_with_attrs = apb_read,
    .write_with_attrs = apb_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
};

ApbError apb_log_unimplemented(ApbDevice *dev, const ApbAccess *access)
{
    if (!access->is_debug) {
        qemu_log_mask(LOG_UNIMP, "%s: register 0x%x is not implemented\n",
                      get_block_name(dev), access->offset);
    }
    return nullptr;
}

void apb_settings_reset(uint32_t *regs, const ApbSetting *settings,
                        size_t count)
{
    for (size_t reg = 0; reg < count; reg++) {
        regs[reg] = settings[reg].reset_value;
    }
}

bool apb_settings_write(uint32_t *regs, const ApbSetting *settings,
                        size_t count, const ApbAccess *access)
{
    size_t reg = access->offset / 4;

    if (reg >= count || !settings[reg].write_mask) {
        return false;
    }
    regs[reg] = apb_merge_write(access, regs[reg]) & settings[reg].write_mask;
    return true;
}

ApbError apb_interrupt_read(const ApbInterrupt *intr, uint32_t reg,
                            ApbAccess *access)
{
    switch (reg) {
    case APB_INTR_STATE:
        access->value = intr->state;
        return nullptr;
    case APB_INTR_ENABLE:
        access->value = intr->enable;
        return nullptr;
    case APB_INTR_STATUS:
        access->value = intr->state & intr->enable;
        return nullptr;
    default:
        return APB_NOT_READABLE;
    }
}

ApbError apb_interrupt_write(ApbInterrupt *intr, uint32_t reg,
                             const ApbAccess *access, uint32_t valid_mask)
{
    switch (reg) {
    case APB_INTR_STATE:
        intr->state &= ~access->value;
        return nullptr;
    case APB_INTR_ENABLE:
        intr->enable = apb_merge_write(access, intr->enable) & valid_mask;
        return nullptr;
    case APB_INTR_TEST:
        intr->state |= access->value & valid_mask;
        return nullptr;
    default:
        return APB_NOT_WRITABLE;
    }
}

void apb_interrupt_reset(ApbInterrupt *intr)
{
    intr->state = 0;
    intr->enable = 0;
}

void apb_interrupt_update(const ApbInterrupt *intr)
{
    qemu_set_irq(intr->line, !!(intr->state & intr->enable));
}

const VMStateDescription vmstate_apb_interrupt = {
    .name = "retrosoc-apb-interrupt",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32(state, ApbInterrupt),
            VMSTATE_UINT32(enable, ApbInterrupt),
            VMSTATE_END_OF_LIST(),
        },
};

/* The region size comes from the subclass, which instance_init cannot see. */
static void apb_post_init(Object *obj)
{
    ApbDevice *dev = RETROSOC_APB(obj);

    memory_region_init_io(&dev->mmio, obj, &apb_ops, dev,
                          object_get_typename(obj),
                          RETROSOC_APB_GET_CLASS(dev)->size);
    sysbus_init_mmio(SYS_BUS_DEVICE(dev), &dev->mmio);
}

static void apb_class_init(ObjectClass *oc, ClassData)
{
    RETROSOC_APB_CLASS(oc)->size = APB_WINDOW_SIZE;
}

static const TypeInfo apb_types[] = { {
    .name = TYPE_RETROSOC_APB,
    .parent = TYPE_SYS_BUS_DEVICE,
    .abstract = true,
    .instance_size = sizeof(ApbDevice),
    .instance_post_init = apb_post_init,
    .class_size = sizeof(ApbDeviceClass),
    .class_init = apb_class_init,
} };

DEFINE_TYPES(apb_types)
