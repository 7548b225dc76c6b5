/* SPDX-License-Identifier: GPL-2.0-or-later */
/* retroSoC ARCHINFO, ABI 2: read-only registers that identify the SoC build. */
#include "qemu/osdep.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/map.h"

REG32(COMPONENT_ID, 0x00)
REG32(VENDOR_ID, 0x04)
REG32(SOC_ID, 0x08)
REG32(SOC_REVISION, 0x0c)
REG32(BUILD_ID_LO, 0x10)
REG32(BUILD_ID_HI, 0x14)
REG32(CONFIG_ID, 0x18)
REG32(BUILD_STATUS, 0x1c)
FIELD(BUILD_STATUS, SOURCE_KNOWN, 3, 1)
REG32(REFERENCE_CLOCK, 0x20)
REG32(SRAM_BYTES, 0x24)
REG32(TOPOLOGY, 0x28)
REG32(FEATURES0, 0x2c)
REG32(TECHNOLOGY, 0x30)
REG32(DEVICE_ID_STATUS, 0x34)
REG32(IP_VERSION, 0xf8)
REG32(CAPABILITY, 0xfc)

OBJECT_DECLARE_SIMPLE_TYPE(ArchinfoState, RETROSOC_ARCHINFO)

struct ArchinfoState {
    ApbDevice parent_obj;

    uint64_t build_id;
    uint32_t config_id;
    uint32_t sram_size;
};

[[nodiscard]]
static ApbError archinfo_read(ApbDevice *dev, ApbAccess *access)
{
    ArchinfoState *s = RETROSOC_ARCHINFO(dev);
    const uint32_t regs[] = {
        [R_COMPONENT_ID] = 0x41524348, /* "ARCH" */
        [R_SOC_ID] = 0x4d494e49,       /* "MINI" */
        [R_SOC_REVISION] = 0x00010000,
        [R_BUILD_ID_LO] = s->build_id,
        [R_BUILD_ID_HI] = s->build_id >> 32,
        [R_CONFIG_ID] = s->config_id,
        [R_BUILD_STATUS] = s->build_id ? R_BUILD_STATUS_SOURCE_KNOWN_MASK : 0,
        [R_REFERENCE_CLOCK] = HP_HZ,
        [R_SRAM_BYTES] = s->sram_size,
        [R_TOPOLOGY] = 0x40200001,
        [R_FEATURES0] = 0x0002fffe,
        [R_TECHNOLOGY] = 0x02010082,
        [R_DEVICE_ID_STATUS] = 0x00001000,
        [R_IP_VERSION] = 0x00020000,
        [R_CAPABILITY] = 0x023f1014,
    };

    switch (access->offset) {
    case A_COMPONENT_ID ... A_DEVICE_ID_STATUS:
    case A_IP_VERSION ... A_CAPABILITY:
        access->value = regs[access->offset / 4];
        return nullptr;
    default:
        return APB_NOT_READABLE;
    }
}

[[nodiscard]]
static ApbError archinfo_write(ApbDevice *, const ApbAccess *)
{
    return APB_NOT_WRITABLE;
}

static const Property archinfo_properties[] = {
    DEFINE_PROP_UINT64("build-id", ArchinfoState, build_id, 0),
    DEFINE_PROP_UINT32("config-id", ArchinfoState, config_id, 0),
    DEFINE_PROP_UINT32("sram-size", ArchinfoState, sram_size,
                       SRAM_DEFAULT_SIZE),
};

static void archinfo_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    device_class_set_props(dc, archinfo_properties);
    RETROSOC_APB_CLASS(oc)->read = archinfo_read;
    RETROSOC_APB_CLASS(oc)->write = archinfo_write;
}

static const TypeInfo archinfo_types[] = { {
    .name = TYPE_RETROSOC_ARCHINFO,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(ArchinfoState),
    .class_init = archinfo_class_init,
} };

DEFINE_TYPES(archinfo_types)
