/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC Fabric Monitor. Of the traffic counters, only the NPU's bank counts:
 * the harts' traffic is not modelled, and the other masters are absent.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/npu/apb4-npu.h"

REG32(IP_ID, 0x00)
REG32(IP_VERSION, 0x04)
REG32(CAPABILITY, 0x08)
REG32(CONTROL, 0x0c)
FIELD(CONTROL, ENABLE, 0, 1)
FIELD(CONTROL, FREEZE, 1, 1)
FIELD(CONTROL, CLEAR, 2, 1)
FIELD(CONTROL, SNAPSHOT, 3, 1)
REG32(STATUS, 0x10)
FIELD(STATUS, IDLE, 0, 1)
FIELD(STATUS, FLUSH_BUSY, 2, 1)
REG32(FAULT, 0x14)
FIELD(FAULT, VALID, 0, 1)
FIELD(FAULT, WRITE, 1, 1)
FIELD(FAULT, MASTER_LOW, 2, 3)
FIELD(FAULT, TARGET, 5, 3)
FIELD(FAULT, REASON, 8, 4)
FIELD(FAULT, MASTER_HIGH, 12, 1)
REG32(FAULT_ADDRESS, 0x18)
REG32(FLUSH_COUNT, 0x1c)
REG32(FAULT_COUNT, 0x20)
REG32(MASTER_BANKS, 0x100)
REG32(TARGET_BANKS, 0x300)

/* Within a target's bank. */
REG32(TIMEOUTS, 0x14)
REG32(ISOLATED, 0x18)

constexpr int MASTER_COUNT = 10;
/* The last target is the error slave. */
constexpr int TARGET_COUNT = APB4_NPU_TARGETS + 1;
constexpr int BANK_SIZE = 0x20;
constexpr int MASTER_BANKS_END = A_MASTER_BANKS + MASTER_COUNT * BANK_SIZE;
constexpr int TARGET_BANKS_END = A_TARGET_BANKS + TARGET_COUNT * BANK_SIZE;
constexpr uint32_t IP_ID = 0x44504d4e;
constexpr uint32_t IP_VERSION = 0x00010001;
constexpr uint32_t CAPABILITY = TARGET_COUNT << 24 | MASTER_COUNT << 16 | 0x3;
constexpr int CONTROL_LEVELS = R_CONTROL_ENABLE_MASK | R_CONTROL_FREEZE_MASK;
constexpr int CONTROL_PULSES = R_CONTROL_CLEAR_MASK | R_CONTROL_SNAPSHOT_MASK;

/* The NPU properties that feed the first registers of its master bank. */
static const char *const traffic_properties[] = {
    APB4_NPU_READ_REQUESTS, APB4_NPU_WRITE_REQUESTS, APB4_NPU_READ_BEATS,
    APB4_NPU_WRITE_BEATS,   APB4_NPU_WAIT_CYCLES,
};
#define TRAFFIC_COUNTER_COUNT ARRAY_SIZE(traffic_properties)

/* The counters that software reads through a snapshot. */
typedef enum MonitorCounter {
    COUNTER_TRAFFIC,
    COUNTER_TIMEOUTS = COUNTER_TRAFFIC + TRAFFIC_COUNTER_COUNT,
    COUNTER_FLUSHES = COUNTER_TIMEOUTS + TARGET_COUNT,
    COUNTER_COUNT
} MonitorCounter;

OBJECT_DECLARE_SIMPLE_TYPE(FabmonState, RETROSOC_MONITOR)

struct FabmonState {
    ApbDevice parent_obj;

    DeviceState *npu;
    qemu_irq sync;

    uint32_t control;
    uint32_t fault;
    uint32_t fault_address;
    uint32_t fault_count;
    uint32_t isolated;
    bool flush;
    bool idle;
    uint64_t traffic_seen[TRAFFIC_COUNTER_COUNT];
    uint32_t live[COUNTER_COUNT];
    uint32_t snapshot[COUNTER_COUNT];
};

static bool is_collecting(FabmonState *s)
{
    return s->control == R_CONTROL_ENABLE_MASK;
}

/* Add @amount to *@counter with saturation, if counting is enabled. */
static void increment_counter(FabmonState *s, uint32_t *counter,
                              uint64_t amount)
{
    if (is_collecting(s)) {
        *counter += MIN(amount, UINT32_MAX - *counter);
    }
}

static void collect_traffic(FabmonState *s)
{
    qemu_irq_pulse(s->sync);
    for (size_t i = 0; s->npu && i < TRAFFIC_COUNTER_COUNT; i++) {
        uint64_t total = object_property_get_uint(
            OBJECT(s->npu), traffic_properties[i], &error_abort);

        increment_counter(s, &s->live[COUNTER_TRAFFIC + i],
                          total - s->traffic_seen[i]);
        s->traffic_seen[i] = total;
    }
}

void retrosoc_monitor_log_fault(DeviceState *dev, const BusFault *fault)
{
    FabmonState *s = RETROSOC_MONITOR(dev);
    uint32_t v = R_FAULT_VALID_MASK;

    increment_counter(s, &s->fault_count, 1);
    if (s->fault || !is_collecting(s)) {
        return;
    }
    v = FIELD_DP32(v, FAULT, WRITE, fault->write);
    v = FIELD_DP32(v, FAULT, MASTER_LOW, fault->master);
    v = FIELD_DP32(v, FAULT, MASTER_HIGH,
                   fault->master >> R_FAULT_MASTER_LOW_LENGTH);
    v = FIELD_DP32(v, FAULT, TARGET, fault->target);
    s->fault = FIELD_DP32(v, FAULT, REASON, fault->detail);
    s->fault_address = fault->address;
}

static void set_isolated(void *opaque, int target, int level)
{
    FabmonState *s = opaque;

    increment_counter(s, &s->live[COUNTER_TIMEOUTS + target],
                      level && !(s->isolated & BIT(target)));
    s->isolated = deposit32(s->isolated, target, 1, !!level);
}

static void set_flush(void *opaque, int, int level)
{
    FabmonState *s = opaque;

    increment_counter(s, &s->live[COUNTER_FLUSHES], level && !s->flush);
    s->flush = level;
}

static void set_idle(void *opaque, int, int level)
{
    RETROSOC_MONITOR(opaque)->idle = level;
}

static uint32_t read_master_bank(FabmonState *s, uint32_t offset)
{
    unsigned reg = offset % BANK_SIZE / 4;

    if (offset / BANK_SIZE != DATA_MASTER_NPU || reg >= TRAFFIC_COUNTER_COUNT) {
        return 0;
    }
    return s->snapshot[COUNTER_TRAFFIC + reg];
}

static uint32_t read_target_bank(FabmonState *s, uint32_t offset)
{
    switch (offset % BANK_SIZE) {
    case A_TIMEOUTS:
        return s->snapshot[COUNTER_TIMEOUTS + offset / BANK_SIZE];
    case A_ISOLATED:
        return extract32(s->isolated, offset / BANK_SIZE, 1);
    default:
        return 0;
    }
}

static uint32_t read_global_register(FabmonState *s, uint32_t offset)
{
    const uint32_t regs[] = {
        [R_IP_ID] = IP_ID,
        [R_IP_VERSION] = IP_VERSION,
        [R_CAPABILITY] = CAPABILITY,
        [R_CONTROL] = s->control,
        [R_STATUS] = (s->idle ? R_STATUS_IDLE_MASK : 0) |
                     (s->flush ? R_STATUS_FLUSH_BUSY_MASK : 0),
        [R_FAULT] = s->fault,
        [R_FAULT_ADDRESS] = s->fault_address,
        [R_FLUSH_COUNT] = s->snapshot[COUNTER_FLUSHES],
        [R_FAULT_COUNT] = s->fault_count,
    };

    return regs[offset / 4];
}

[[nodiscard]]
static ApbError fabmon_read(ApbDevice *dev, ApbAccess *access)
{
    FabmonState *s = RETROSOC_MONITOR(dev);

    if (!access->is_debug) {
        qemu_irq_pulse(s->sync);
    }
    switch (access->offset) {
    case A_IP_ID ... A_FAULT_COUNT:
        access->value = read_global_register(s, access->offset);
        return nullptr;
    case A_MASTER_BANKS ... MASTER_BANKS_END - 1:
        access->value = read_master_bank(s, access->offset - A_MASTER_BANKS);
        return nullptr;
    case A_TARGET_BANKS ... TARGET_BANKS_END - 1:
        access->value = read_target_bank(s, access->offset - A_TARGET_BANKS);
        return nullptr;
    default:
        return APB_NOT_READABLE;
    }
}

static void clear_statistics(FabmonState *s)
{
    s->fault = 0;
    s->fault_address = 0;
    s->fault_count = 0;
    memset(s->live, 0, sizeof(s->live));
    memset(s->snapshot, 0, sizeof(s->snapshot));
}

[[nodiscard]]
static ApbError fabmon_write(ApbDevice *dev, const ApbAccess *access)
{
    FabmonState *s = RETROSOC_MONITOR(dev);

    if (access->offset != A_CONTROL) {
        return APB_NOT_WRITABLE;
    }
    if (!apb_is_full_word(access)) {
        return APB_PARTIAL_WRITE;
    }
    if (access->value & ~(CONTROL_LEVELS | CONTROL_PULSES)) {
        return APB_RESERVED_BITS;
    }
    if ((access->value & CONTROL_PULSES) == CONTROL_PULSES) {
        return "CONTROL.CLEAR and CONTROL.SNAPSHOT are mutually exclusive";
    }
    collect_traffic(s);
    s->control = access->value & CONTROL_LEVELS;
    if (access->value & R_CONTROL_CLEAR_MASK) {
        clear_statistics(s);
    } else if (access->value & R_CONTROL_SNAPSHOT_MASK) {
        memcpy(s->snapshot, s->live, sizeof(s->snapshot));
    }
    return nullptr;
}

static void fabmon_reset_enter(Object *obj, ResetType)
{
    FabmonState *s = RETROSOC_MONITOR(obj);

    clear_statistics(s);
    memset(s->traffic_seen, 0, sizeof(s->traffic_seen));
    s->control = 0;
    s->isolated = 0;
    s->flush = false;
    s->idle = false;
}

static const VMStateDescription vmstate_fabmon = {
    .name = TYPE_RETROSOC_MONITOR,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT32(control, FabmonState),
            VMSTATE_UINT32(fault, FabmonState),
            VMSTATE_UINT32(fault_address, FabmonState),
            VMSTATE_UINT32(fault_count, FabmonState),
            VMSTATE_UINT32(isolated, FabmonState),
            VMSTATE_BOOL(flush, FabmonState),
            VMSTATE_BOOL(idle, FabmonState),
            VMSTATE_UINT64_ARRAY(traffic_seen, FabmonState,
                                 TRAFFIC_COUNTER_COUNT),
            VMSTATE_UINT32_ARRAY(live, FabmonState, COUNTER_COUNT),
            VMSTATE_UINT32_ARRAY(snapshot, FabmonState, COUNTER_COUNT),
            VMSTATE_END_OF_LIST(),
        },
};

static void fabmon_init(Object *obj)
{
    DeviceState *dev = DEVICE(obj);

    qdev_init_gpio_in_named(dev, set_flush, MONITOR_IN_FLUSH, 1);
    qdev_init_gpio_in_named(dev, set_idle, MONITOR_IN_IDLE, 1);
    qdev_init_gpio_in_named(dev, set_isolated, MONITOR_IN_ISOLATED,
                            APB4_NPU_TARGETS);
    qdev_init_gpio_out_named(dev, &RETROSOC_MONITOR(obj)->sync, RETROSOC_SYNC,
                             1);
}

static const Property fabmon_properties[] = {
    DEFINE_PROP_LINK("npu", FabmonState, npu, TYPE_APB4_NPU, DeviceState *),
};

static void fabmon_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_fabmon;
    device_class_set_props(dc, fabmon_properties);
    RESETTABLE_CLASS(oc)->phases.enter = fabmon_reset_enter;
    RETROSOC_APB_CLASS(oc)->read = fabmon_read;
    RETROSOC_APB_CLASS(oc)->write = fabmon_write;
}

static const TypeInfo fabmon_types[] = { {
    .name = TYPE_RETROSOC_MONITOR,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(FabmonState),
    .instance_init = fabmon_init,
    .class_init = fabmon_class_init,
} };

DEFINE_TYPES(fabmon_types)
