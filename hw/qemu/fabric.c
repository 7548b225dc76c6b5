/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The retroSoC Mini's interconnect: it decodes the memory windows, and reports
 * every rejected access to SYSCTRL's fault log.
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/range.h"
#include "qapi/error.h"
#include "hw/core/cpu.h"
#include "hw/core/irq.h"
#include "hw/core/qdev-properties.h"
#include "migration/vmstate.h"
#include "monitor/monitor.h"
#include "system/qtest.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/compat.h"
#include "hw/qemu/fabric-internal.h"
#include "hw/qemu/map.h"
#include "hw/qemu/npu/apb4-npu.h"
#include "trace.h"

constexpr int ERROR_TARGET = APB4_NPU_TARGETS;
constexpr unsigned long ALWAYS_CONNECTED_TARGETS = BIT(APB4_NPU_TARGET_SRAM) |
                                                   BIT(APB4_NPU_TARGET_SDRAM) |
                                                   BIT(APB4_NPU_TARGET_XPI);

typedef struct Window {
    const char *name;
    hwaddr base;
    uint64_t size; /* the decoded size; the memory may be smaller */
    Apb4NpuTarget target;
} Window;

static const Window windows[FABRIC_WINDOW_COUNT] = {
    { "flash", FLASH_BASE, FLASH_SIZE, APB4_NPU_TARGET_XPI },
    { "sram", SRAM_BASE, SRAM_MAX_SIZE, APB4_NPU_TARGET_SRAM },
    { "sdram", SDRAM_BASE, SDRAM_SIZE, APB4_NPU_TARGET_SDRAM },
    { "qpi-psram", QPI_BASE, QPI_SIZE, APB4_NPU_TARGET_QPI },
    { "opi-psram", OPI_BASE, OPI_SIZE, APB4_NPU_TARGET_OPI },
    { "xpi", XPI_BASE, XPI_SIZE, APB4_NPU_TARGET_XPI },
};

/* Any initiator other than the HP hart, such as qtest, counts as LP. */
bool fabric_is_from_hp(MemTxAttrs attrs)
{
    return !attrs.debug && current_cpu && current_cpu->cpu_index == HART_HP;
}

/* The monitor's x and xp commands do not set attrs.debug. */
bool fabric_is_from_debugger(MemTxAttrs attrs)
{
    return attrs.debug || (!current_cpu && (monitor_cur() || !qtest_driver()));
}

static void log_fault(FabricState *s, const BusFault *fault)
{
    trace_retrosoc_fabric_fault(fault->address, fault->write, fault->master,
                                fault->detail);
    retrosoc_sysctrl_log_fault(s->sysctrl, fault);
}

void fabric_log_control_fault(FabricState *s, hwaddr address, bool write,
                              MemTxAttrs attrs, BusFaultDetail detail)
{
    const BusFault fault = {
        .address = address,
        .write = write,
        .master =
            fabric_is_from_hp(attrs) ? CONTROL_MASTER_HP : CONTROL_MASTER_LP,
        .detail = detail,
    };

    if (!fabric_is_from_debugger(attrs)) {
        log_fault(s, &fault);
    }
}

[[nodiscard]]
static const Window *find_window(hwaddr address)
{
    for (size_t i = 0; i < ARRAY_SIZE(windows); i++) {
        if (range_covers_byte(windows[i].base, windows[i].size, address)) {
            return &windows[i];
        }
    }
    return nullptr;
}

static bool has_pads(FabricState *s, Apb4NpuTarget target)
{
    return (s->pads | ALWAYS_CONNECTED_TARGETS) & BIT(target);
}

static bool is_beyond_sram(FabricState *s, hwaddr address)
{
    return address >= SRAM_BASE + s->sram_size &&
           address < SRAM_BASE + SRAM_MAX_SIZE;
}

/* Return the crossbar's fault for an access to @address, or BUS_FAULT_NONE. */
[[nodiscard]]
static BusFaultDetail check_data_access(FabricState *s, hwaddr address,
                                        bool write)
{
    const Window *window = find_window(address);

    if (!window || is_beyond_sram(s, address)) {
        return BUS_FAULT_UNMAPPED;
    }
    if (!has_pads(s, window->target)) {
        return BUS_FAULT_DENIED;
    }
    if (write && window->target == APB4_NPU_TARGET_XPI) {
        return BUS_FAULT_SLAVE_ERROR;
    }
    return BUS_FAULT_NONE;
}

static void log_data_fault(FabricState *s, hwaddr address, bool write,
                           BusMaster master, BusFaultDetail detail)
{
    const BusFault fault = { address, write, master, detail, ERROR_TARGET };

    log_fault(s, &fault);
    retrosoc_monitor_log_fault(s->monitor, &fault);
}

static void handle_npu_rejection(void *opaque, int, int level)
{
    FabricState *s = opaque;
    Object *npu = OBJECT(s->npu);
    uint32_t address;
    bool write;

    if (!level) {
        return;
    }
    address =
        object_property_get_uint(npu, APB4_NPU_REJECTED_ADDRESS, &error_abort);
    write =
        object_property_get_bool(npu, APB4_NPU_REJECTED_WRITE, &error_abort);
    log_data_fault(s, address, write, DATA_MASTER_NPU,
                   check_data_access(s, address, write) ?: BUS_FAULT_UNMAPPED);
}

/* Fail a hart's access that reached no memory and no register block. */
[[nodiscard]]
static MemTxResult reject_access(FabricState *s, hwaddr address, bool write,
                                 MemTxAttrs attrs)
{
    static const char *const reasons[] = {
        [BUS_FAULT_NONE] = "no device responds, or the target is isolated",
        [BUS_FAULT_UNMAPPED] = "address is not mapped",
        [BUS_FAULT_DENIED] = "MEM_PAD_CTRL does not select this PSRAM",
        [BUS_FAULT_SLAVE_ERROR] = "flash is read-only",
    };
    BusFaultDetail detail = check_data_access(s, address, write);
    bool from_hp = fabric_is_from_hp(attrs);

    if (fabric_is_from_debugger(attrs)) {
        return MEMTX_DECODE_ERROR;
    }
    qemu_log_mask(LOG_GUEST_ERROR,
                  "fabric: invalid %s at 0x%08" HWADDR_PRIx ": %s\n",
                  write ? "write" : "read", address, reasons[detail]);
    if (detail == BUS_FAULT_NONE) {
        return MEMTX_ERROR;
    }
    /* HP routes the full SRAM_MAX_SIZE range to the data plane. */
    if (detail == BUS_FAULT_UNMAPPED &&
        !(from_hp && is_beyond_sram(s, address))) {
        fabric_log_control_fault(s, address, write, attrs, detail);
    } else {
        log_data_fault(s, address, write,
                       from_hp ? DATA_MASTER_HP : DATA_MASTER_LP, detail);
    }
    return MEMTX_DECODE_ERROR;
}

[[nodiscard]]
static MemTxResult error_slave_read(void *opaque, hwaddr address,
                                    uint64_t *value, unsigned, MemTxAttrs attrs)
{
    *value = 0;
    return reject_access(opaque, address & ~3, false, attrs);
}

/*
 * This also handles writes to flash. There @address is an offset into the
 * flash, so a write through the XPI window is logged without XPI_BASE.
 */
[[nodiscard]]
static MemTxResult error_slave_write(void *opaque, hwaddr address, uint64_t,
                                     unsigned, MemTxAttrs attrs)
{
    return reject_access(opaque, address & ~3, true, attrs);
}

static const MemoryRegionOps error_slave_ops = {
    .read_with_attrs = error_slave_read,
    .write_with_attrs = error_slave_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
};

/* Isolation affects only the harts' view: the NPU models it for itself. */
static void update_windows(FabricState *s)
{
    memory_region_transaction_begin();
    for (size_t i = 0; i < ARRAY_SIZE(windows); i++) {
        bool connected = has_pads(s, windows[i].target);

        memory_region_set_enabled(&s->aliases[FABRIC_VIEW_NPU][i], connected);
        memory_region_set_enabled(&s->aliases[FABRIC_VIEW_HARTS][i],
                                  connected &&
                                      !(s->isolated & BIT(windows[i].target)));
    }
    memory_region_transaction_commit();
}

static void set_pads(void *opaque, int target, int level)
{
    FabricState *s = opaque;

    s->pads = deposit32(s->pads, target, 1, !!level);
    update_windows(s);
}

static void set_isolated(void *opaque, int target, int level)
{
    FabricState *s = opaque;

    s->isolated = deposit32(s->isolated, target, 1, !!level);
    update_windows(s);
}

/* Images are loaded in the hold phase, so the windows must be reset by then. */
static void fabric_reset_enter(Object *obj, ResetType)
{
    FabricState *s = RETROSOC_FABRIC(obj);

    s->pads = BIT(APB4_NPU_TARGET_QPI);
    s->isolated = 0;
    s->reads = 0;
    update_windows(s);
}

static int fabric_post_load(void *opaque, int)
{
    update_windows(opaque);
    return 0;
}

static const VMStateDescription vmstate_fabric = {
    .name = TYPE_RETROSOC_FABRIC,
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = fabric_post_load,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT8(pads, FabricState),
            VMSTATE_UINT8(isolated, FabricState),
            VMSTATE_UINT8(reads, FabricState),
            VMSTATE_END_OF_LIST(),
        },
};

static void fabric_init(Object *obj)
{
    static const char *const names[FABRIC_VIEW_COUNT] = { "harts",
                                                          "npu-targets" };
    FabricState *s = RETROSOC_FABRIC(obj);
    DeviceState *dev = DEVICE(obj);

    for (int view = 0; view < FABRIC_VIEW_COUNT; view++) {
        memory_region_init(&s->views[view], obj, names[view], 4 * GiB);
        sysbus_init_mmio(SYS_BUS_DEVICE(obj), &s->views[view]);
    }
    qdev_init_gpio_in_named(dev, set_pads, FABRIC_IN_PADS, APB4_NPU_TARGETS);
    qdev_init_gpio_in_named(dev, set_isolated, FABRIC_IN_ISOLATED,
                            APB4_NPU_TARGETS);
    qdev_init_gpio_in_named(dev, handle_npu_rejection, FABRIC_IN_NPU_REJECTED,
                            1);
    qdev_init_gpio_out_named(dev, &s->polling, FABRIC_OUT_POLLING, 1);
}

[[nodiscard]]
static bool create_memories(FabricState *s, Error **errp)
{
    Object *obj = OBJECT(s);

    return memory_region_init_rom_device(&s->flash, obj, &error_slave_ops, s,
                                         "retrosoc.flash", FLASH_SIZE, errp) &&
           memory_region_init_ram(&s->sram, obj, "retrosoc.sram", s->sram_size,
                                  errp) &&
           memory_region_init_ram(&s->qpi, obj, "retrosoc.qpi-psram", QPI_SIZE,
                                  errp) &&
           memory_region_init_ram(&s->opi, obj, "retrosoc.opi-psram", OPI_SIZE,
                                  errp);
}

[[nodiscard]]
static bool check_link(const void *target, const char *name, Error **errp)
{
    if (!target) {
        error_setg(errp, "link property '%s' is not set", name);
        return false;
    }
    return true;
}

static void fabric_realize(DeviceState *dev, Error **errp)
{
    FabricState *s = RETROSOC_FABRIC(dev);
    MemoryRegion *memories[APB4_NPU_TARGETS] = {
        [APB4_NPU_TARGET_SRAM] = &s->sram, [APB4_NPU_TARGET_SDRAM] = s->sdram,
        [APB4_NPU_TARGET_QPI] = &s->qpi,   [APB4_NPU_TARGET_OPI] = &s->opi,
        [APB4_NPU_TARGET_XPI] = &s->flash,
    };

    if (!check_link(s->sdram, "sdram", errp) ||
        !check_link(s->sysctrl, "sysctrl", errp) ||
        !check_link(s->monitor, "monitor", errp)) {
        return;
    }
    if (!s->can_do_io) {
        error_setg(errp, "the fabric's I/O predicate is not set");
        return;
    }
    if (!create_memories(s, errp)) {
        return;
    }
    for (int view = 0; view < FABRIC_VIEW_COUNT; view++) {
        for (size_t i = 0; i < ARRAY_SIZE(windows); i++) {
            MemoryRegion *memory = memories[windows[i].target];

            memory_region_init_alias(&s->aliases[view][i], OBJECT(s),
                                     windows[i].name, memory, 0,
                                     memory_region_size(memory));
            memory_region_add_subregion(&s->views[view], windows[i].base,
                                        &s->aliases[view][i]);
        }
    }
    memory_region_init_io(&s->error_slave, OBJECT(s), &error_slave_ops, s,
                          "error-slave", 4 * GiB);
    memory_region_add_subregion_overlap(&s->views[FABRIC_VIEW_HARTS], 0,
                                        &s->error_slave, -1);
    fabric_reset_enter(OBJECT(s), RESET_TYPE_COLD);
}

static const Property fabric_properties[] = {
    DEFINE_PROP_LINK("sdram", FabricState, sdram, TYPE_MEMORY_REGION,
                     MemoryRegion *),
    DEFINE_PROP_LINK("sysctrl", FabricState, sysctrl, TYPE_RETROSOC_SYSCTRL,
                     DeviceState *),
    DEFINE_PROP_LINK("monitor", FabricState, monitor, TYPE_RETROSOC_MONITOR,
                     DeviceState *),
    DEFINE_PROP_LINK("npu", FabricState, npu, TYPE_APB4_NPU, DeviceState *),
    DEFINE_PROP_UINT32("sram-size", FabricState, sram_size, SRAM_DEFAULT_SIZE),
    DEFINE_PROP_BOOL("hp-verdict", FabricState, hp_can_write_test_status,
                     false),
};

static void fabric_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->realize = fabric_realize;
    dc->vmsd = &vmstate_fabric;
    device_class_set_props(dc, fabric_properties);
    RESETTABLE_CLASS(oc)->phases.enter = fabric_reset_enter;
}

static const TypeInfo fabric_types[] = { {
    .name = TYPE_RETROSOC_FABRIC,
    .parent = TYPE_SYS_BUS_DEVICE,
    .instance_size = sizeof(FabricState),
    .instance_init = fabric_init,
    .class_init = fabric_class_init,
} };

DEFINE_TYPES(fabric_types)
