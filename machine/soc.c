/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The retroSoC Mini: its harts and blocks, and their connections. */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "system/address-spaces.h"
#include "hw/core/split-irq.h"
#include "hw/cpu/cluster.h"
#include "hw/misc/unimp.h"
#include "hw/core/qdev-clock.h"
#include "hw/core/qdev-properties-system.h"
#include "system/reset.h"
#include "system/system.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/fabric.h"
#include "hw/qemu/npu/apb4-npu.h"
#include "machine/cpu/hart.h"
#include "machine/npu-options.h"
#include "machine/soc.h"

/* Bits of LP's interrupt vector. Bits 0 and 1 are the CLINT's. */
constexpr int VECTOR_FIRST_EXTERNAL = 2;
constexpr int VECTOR_UART0 = 2;
constexpr int VECTOR_TIMER0 = 3;
constexpr int VECTOR_TIMER1 = 4;
constexpr int VECTOR_PSRAM = 5;
constexpr int VECTOR_MAILBOX = 25;
constexpr int VECTOR_UART1 = 26;
constexpr int VECTOR_RESOURCE_FAULT = 29;
constexpr int VECTOR_NPU = 33;

/* Sources of HP's PLIC. */
constexpr int SOURCE_UART1 = 1;
constexpr int SOURCE_MAILBOX = 2;
constexpr int SOURCE_NPU = 12;

typedef enum BlockId {
    HP_ACLINT,
    PLIC,
    UART0,
    TIMER0,
    TIMER1,
    PSRAM,
    SYSCTRL,
    SDRAM,
    UART1,
    MAILBOX,
    NPU,
    LP_CLINT,
    ARCHINFO,
    RESOURCES,
    MONITOR,
    MODELLED_BLOCK_COUNT
} BlockId;

#define UNIMPLEMENTED TYPE_UNIMPLEMENTED_DEVICE

typedef struct Block {
    const char *name;
    hwaddr base;
    const char *type;
    PortFlags flags;
} Block;

static const Block blocks[] = {
    [HP_ACLINT] = { "hp-aclint", 0x02000000, TYPE_RETROSOC_CLINT, 0 },
    [PLIC] = { "plic", 0x0c000000, TYPE_RETROSOC_PLIC, 0 },
    [UART0] = { "uart0", 0x10001000, TYPE_RETROSOC_UART, 0 },
    [TIMER0] = { "timer0", 0x10002000, TYPE_RETROSOC_TIMER, 0 },
    [TIMER1] = { "timer1", 0x10003000, TYPE_RETROSOC_TIMER, 0 },
    [PSRAM] = { "psram", 0x10004000, TYPE_RETROSOC_PSRAM, 0 },
    [SYSCTRL] = { "sysctrl", 0x1000b000, TYPE_RETROSOC_SYSCTRL,
                  PORT_HP_READ_ONLY | PORT_HAS_TEST_STATUS |
                      PORT_DETECT_POLLING },
    [SDRAM] = { "sdram", 0x1000d000, TYPE_RETROSOC_SDRAM, 0 },
    [UART1] = { "uart1", 0x10018000, TYPE_RETROSOC_UART, 0 },
    [MAILBOX] = { "mailbox", 0x10019000, TYPE_RETROSOC_MAILBOX,
                  PORT_DETECT_POLLING },
    [NPU] = { "npu", 0x1001b000, TYPE_APB4_NPU, 0 },
    [LP_CLINT] = { "lp-clint", 0x10020000, TYPE_RETROSOC_CLINT, 0 },
    [ARCHINFO] = { "archinfo", 0x20000000, TYPE_RETROSOC_ARCHINFO, 0 },
    [RESOURCES] = { "resources", 0x2000a000, TYPE_RETROSOC_RESOURCE,
                    PORT_HP_READ_ONLY | PORT_DETECT_POLLING },
    [MONITOR] = { "fabric-monitor", 0x2000b000, TYPE_RETROSOC_MONITOR, 0 },

    { "gpio", 0x10000000, UNIMPLEMENTED, 0 },
    { "spi-sd", 0x10005000, UNIMPLEMENTED, 0 },
    { "i2c0", 0x10006000, UNIMPLEMENTED, 0 },
    { "i2s", 0x10007000, UNIMPLEMENTED, 0 },
    { "ws2812", 0x10008000, UNIMPLEMENTED, 0 },
    { "xpi", 0x10009000, UNIMPLEMENTED, 0 },
    { "dma", 0x1000a000, UNIMPLEMENTED, 0 },
    { "crypto", 0x1000c000, UNIMPLEMENTED, 0 },
    { "dvp", 0x1000e000, UNIMPLEMENTED, 0 },
    { "sdio0", 0x1000f000, UNIMPLEMENTED, 0 },
    { "opi-psram", 0x10010000, UNIMPLEMENTED, 0 },
    { "i2c1", 0x10011000, UNIMPLEMENTED, 0 },
    { "ga2d", 0x10012000, UNIMPLEMENTED, 0 },
    { "apu", 0x10013000, UNIMPLEMENTED, PORT_APU_FILTER },
    { "gpio-admin", 0x10014000, UNIMPLEMENTED, PORT_HP_READ_ONLY },
    { "sdio1", 0x10015000, UNIMPLEMENTED, 0 },
    { "usb2", 0x10016000, UNIMPLEMENTED, 0 },
    { "sram", 0x10017000, UNIMPLEMENTED, 0 },
    { "jpeg", 0x1001a000, UNIMPLEMENTED, 0 },
    { "rng", 0x20001000, UNIMPLEMENTED, 0 },
    { "pwm", 0x20002000, UNIMPLEMENTED, 0 },
    { "ps2", 0x20003000, UNIMPLEMENTED, 0 },
    { "rtc", 0x20004000, UNIMPLEMENTED, 0 },
    { "watchdog", 0x20005000, UNIMPLEMENTED, PORT_HP_READ_ONLY },
    { "crc", 0x20006000, UNIMPLEMENTED, 0 },
    { "user-ip", 0x20007000, UNIMPLEMENTED, 0 },
    { "ext-l", 0x20008000, UNIMPLEMENTED, PORT_HP_READ_ONLY },
    { "ext-h", 0x20009000, UNIMPLEMENTED, PORT_HP_READ_ONLY },
};

typedef struct Soc {
    MachineState *machine;
    const SocConfig *config;
    DeviceState *block[ARRAY_SIZE(blocks)];
    DeviceState *hart[HART_COUNT];
    DeviceState *fabric;
    DeviceState *lifecycle;
    DeviceState *scheduler;
} Soc;

static DeviceState *create_child(void *parent, const char *name,
                                 const char *type)
{
    DeviceState *dev = qdev_new(type);

    object_property_add_child(parent, name, OBJECT(dev));
    return dev;
}

static void set_link(DeviceState *dev, const char *name, void *target)
{
    object_property_set_link(OBJECT(dev), name, target, &error_abort);
}

static void realize_device(DeviceState *dev)
{
    sysbus_realize_and_unref(SYS_BUS_DEVICE(dev), &error_fatal);
}

static void create_blocks(Soc *soc)
{
    if (!module_object_class_by_name(TYPE_APB4_NPU)) {
        error_report("cannot load the module that provides " TYPE_APB4_NPU);
        exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
        const Block *block = &blocks[i];

        soc->block[i] = create_child(soc->machine, block->name, block->type);
        if (i >= MODELLED_BLOCK_COUNT) {
            qdev_prop_set_string(soc->block[i], "name", block->name);
            qdev_prop_set_uint64(soc->block[i], "size", APB_WINDOW_SIZE);
        }
    }
    soc->fabric = create_child(soc->machine, "fabric", TYPE_RETROSOC_FABRIC);
    soc->scheduler =
        create_child(soc->machine, "turns", TYPE_RETROSOC_SCHEDULER);
    soc->lifecycle =
        create_child(soc->machine, "hp-lifecycle", TYPE_RETROSOC_LIFECYCLE);
}

static MemoryRegion *get_fabric_view(Soc *soc, FabricView view)
{
    return sysbus_mmio_get_region(SYS_BUS_DEVICE(soc->fabric), view);
}

static void configure_blocks(Soc *soc)
{
    static const BlockId pclk_blocks[] = { UART0, UART1, TIMER0, TIMER1 };
    bool boots_hp = soc->config->boot_hart == HART_HP;
    DeviceState **block = soc->block;

    set_link(soc->fabric, "sdram", soc->machine->ram);
    set_link(soc->fabric, "sysctrl", block[SYSCTRL]);
    set_link(soc->fabric, "monitor", block[MONITOR]);
    set_link(soc->fabric, "npu", block[NPU]);
    retrosoc_fabric_set_io_predicate(RETROSOC_FABRIC(soc->fabric),
                                     hart_can_do_io);
    set_link(block[SYSCTRL], "lifecycle", soc->lifecycle);
    set_link(block[MONITOR], "npu", block[NPU]);
    set_link(block[NPU], APB4_NPU_DMA, get_fabric_view(soc, FABRIC_VIEW_NPU));
    /* error_fatal exits on failure. */
    (void)npu_options_apply(OBJECT(soc->machine), block[NPU], &error_fatal);

    qdev_prop_set_uint32(soc->fabric, "sram-size", soc->config->sram_size);
    qdev_prop_set_uint32(block[ARCHINFO], "sram-size", soc->config->sram_size);
    qdev_prop_set_uint32(block[HP_ACLINT], "hart-id", HART_HP);
    qdev_prop_set_uint32(block[RESOURCES], "present", BIT(RESOURCE_NPU));

    qdev_prop_set_bit(soc->fabric, "hp-verdict", boots_hp);
    qdev_prop_set_bit(soc->lifecycle, "released", boots_hp);
    qdev_prop_set_uint32(block[RESOURCES], "hp-owned",
                         boots_hp << RESOURCE_NPU);
    qdev_prop_set_chr(block[boots_hp ? UART1 : UART0], "chardev", serial_hd(0));
    qdev_prop_set_chr(block[boots_hp ? UART0 : UART1], "chardev", serial_hd(1));

    for (size_t i = 0; i < ARRAY_SIZE(pclk_blocks); i++) {
        qdev_connect_clock_in(
            block[pclk_blocks[i]], RETROSOC_PCLK,
            qdev_get_clock_out(block[SYSCTRL], RETROSOC_PCLK));
    }
}

static void realize_blocks(Soc *soc)
{
    realize_device(soc->fabric);
    realize_device(soc->scheduler);
    realize_device(soc->lifecycle);
    for (size_t i = 0; i < ARRAY_SIZE(blocks); i++) {
        realize_device(soc->block[i]);
        retrosoc_fabric_attach_block(RETROSOC_FABRIC(soc->fabric),
                                     soc->block[i], blocks[i].base,
                                     blocks[i].flags);
    }
    sysbus_mmio_map(SYS_BUS_DEVICE(soc->fabric), FABRIC_VIEW_HARTS, 0);
}

/*
 * The harts' ISAs differ, so each has its own cluster. gdb attaches to cluster
 * 0, which is the boot hart's.
 */
static void create_hart(Soc *soc, HartId id)
{
    bool is_lp = id == HART_LP;
    bool is_boot_hart = id == soc->config->boot_hart;
    DeviceState *cluster =
        create_child(soc->machine, is_lp ? "lp" : "hp", TYPE_CPU_CLUSTER);
    DeviceState *hart =
        create_child(cluster, "cpu", is_lp ? TYPE_HAZARD3 : TYPE_VEXIIRISCV);

    qdev_prop_set_uint32(cluster, "cluster-id", !is_boot_hart);
    qdev_prop_set_bit(cluster, "run-unattached", true);
    qdev_realize_and_unref(cluster, nullptr, &error_fatal);

    set_link(hart, "turns", soc->scheduler);
    qdev_prop_set_uint64(hart, "resetvec", soc->config->reset_pc[id]);
    qdev_prop_set_bit(hart, "start-powered-off", !is_boot_hart);
    if (is_lp) {
        qdev_connect_clock_in(
            hart, HART_CLOCK,
            qdev_get_clock_out(soc->block[SYSCTRL], SYSCTRL_LP_CLOCK));
        qdev_prop_set_bit(hart, "trap-bus-errors",
                          soc->config->lp_traps_bus_errors);
    } else {
        hart_set_time_source(RETROSOC_HART(hart), retrosoc_clint_get_mtime,
                             soc->block[HP_ACLINT]);
    }
    qdev_realize_and_unref(hart, nullptr, &error_fatal);
    qemu_register_resettable(OBJECT(hart));
    soc->hart[id] = hart;
}

static qemu_irq get_input(DeviceState *dev, const char *name, int line)
{
    return qdev_get_gpio_in_named(dev, name, line);
}

static void connect_output(DeviceState *dev, const char *name, int line,
                           qemu_irq sink)
{
    qdev_connect_gpio_out_named(dev, name, line, sink);
}

static void connect_irq(DeviceState *dev, int line, qemu_irq sink)
{
    sysbus_connect_irq(SYS_BUS_DEVICE(dev), line, sink);
}

/* Return an input that drives both @first and @second. */
static qemu_irq split_irq(qemu_irq first, qemu_irq second)
{
    DeviceState *splitter = qdev_new(TYPE_SPLIT_IRQ);

    qdev_prop_set_uint16(splitter, "num-lines", 2);
    qdev_realize_and_unref(splitter, nullptr, &error_fatal);
    qdev_connect_gpio_out(splitter, 0, first);
    qdev_connect_gpio_out(splitter, 1, second);
    return qdev_get_gpio_in(splitter, 0);
}

static qemu_irq get_lp_irq(Soc *soc, int vector)
{
    return get_input(soc->hart[HART_LP], HAZARD3_IN_EXTERNAL,
                     vector - VECTOR_FIRST_EXTERNAL);
}

static qemu_irq get_plic_input(Soc *soc, int source)
{
    return qdev_get_gpio_in(soc->block[PLIC], source);
}

static void connect_clint(DeviceState *clint, DeviceState *hart)
{
    connect_irq(clint, CLINT_IRQ_SOFTWARE,
                get_input(hart, HART_IN_IRQ, IRQ_M_SOFT));
    connect_irq(clint, CLINT_IRQ_TIMER,
                get_input(hart, HART_IN_IRQ, IRQ_M_TIMER));
}

static void connect_interrupts(Soc *soc)
{
    DeviceState *hp = soc->hart[HART_HP];
    DeviceState **block = soc->block;

    connect_clint(block[LP_CLINT], soc->hart[HART_LP]);
    connect_clint(block[HP_ACLINT], hp);
    connect_irq(block[PLIC], PLIC_CONTEXT_MACHINE,
                get_input(hp, HART_IN_IRQ, IRQ_M_EXT));
    connect_irq(block[PLIC], PLIC_CONTEXT_SUPERVISOR,
                get_input(hp, HART_IN_IRQ, IRQ_S_EXT));

    connect_irq(block[UART0], 0, get_lp_irq(soc, VECTOR_UART0));
    connect_irq(block[UART1], 0,
                split_irq(get_lp_irq(soc, VECTOR_UART1),
                          get_plic_input(soc, SOURCE_UART1)));
    connect_irq(block[TIMER0], 0, get_lp_irq(soc, VECTOR_TIMER0));
    connect_irq(block[TIMER1], 0, get_lp_irq(soc, VECTOR_TIMER1));
    connect_irq(block[PSRAM], 0, get_lp_irq(soc, VECTOR_PSRAM));
    connect_irq(block[MAILBOX], HART_LP, get_lp_irq(soc, VECTOR_MAILBOX));
    connect_irq(block[MAILBOX], HART_HP, get_plic_input(soc, SOURCE_MAILBOX));
    connect_irq(block[RESOURCES], 0, get_lp_irq(soc, VECTOR_RESOURCE_FAULT));
    connect_output(block[RESOURCES], RESOURCE_OUT_LP_IRQ, RESOURCE_NPU,
                   get_lp_irq(soc, VECTOR_NPU));
    connect_output(block[RESOURCES], RESOURCE_OUT_HP_IRQ, RESOURCE_NPU,
                   get_plic_input(soc, SOURCE_NPU));
}

static void connect_npu(Soc *soc)
{
    DeviceState *npu = soc->block[NPU];
    DeviceState *resources = soc->block[RESOURCES];
    DeviceState *monitor = soc->block[MONITOR];
    DeviceState *observers[] = { resources, monitor, soc->block[SYSCTRL],
                                 soc->lifecycle };
    constexpr int index = RESOURCE_NPU;

    connect_output(resources, RESOURCE_OUT_OWNER, index,
                   get_input(npu, APB4_NPU_OWNER, 0));
    connect_output(resources, RESOURCE_OUT_LOCK, index,
                   get_input(npu, APB4_NPU_OWNER_LOCK, 0));
    connect_output(resources, RESOURCE_OUT_QUIESCE, index,
                   get_input(npu, APB4_NPU_QUIESCE, 0));
    connect_output(resources, RESOURCE_OUT_RESET, index,
                   get_input(npu, APB4_NPU_RESOURCE_RESET, 0));
    connect_output(soc->lifecycle, LIFECYCLE_OUT_PAUSE, 0,
                   get_input(npu, APB4_NPU_CLOCK_PAUSE, 0));
    connect_output(soc->lifecycle, LIFECYCLE_OUT_FLUSH, 0,
                   split_irq(get_input(npu, APB4_NPU_FLUSH, 0),
                             get_input(monitor, MONITOR_IN_FLUSH, 0)));
    for (size_t i = 0; i < ARRAY_SIZE(observers); i++) {
        connect_output(observers[i], RETROSOC_SYNC, 0,
                       get_input(npu, APB4_NPU_SYNC, 0));
    }

    connect_irq(npu, 0, get_input(resources, RESOURCE_IN_IRQ, index));
    connect_output(npu, APB4_NPU_IDLE, 0,
                   split_irq(get_input(resources, RESOURCE_IN_IDLE, index),
                             get_input(monitor, MONITOR_IN_IDLE, 0)));
    connect_output(npu, APB4_NPU_BLOCK_ACK, 0,
                   get_input(resources, RESOURCE_IN_BLOCK_ACK, index));
    connect_output(npu, APB4_NPU_PAUSE_ACK, 0,
                   get_input(soc->lifecycle, LIFECYCLE_IN_PAUSE_ACK, 0));
    connect_output(npu, APB4_NPU_DMA_REJECTED, 0,
                   get_input(soc->fabric, FABRIC_IN_NPU_REJECTED, 0));
    for (int target = 0; target < APB4_NPU_TARGETS; target++) {
        connect_output(
            npu, APB4_NPU_TARGET_ISOLATED, target,
            split_irq(get_input(soc->fabric, FABRIC_IN_ISOLATED, target),
                      get_input(monitor, MONITOR_IN_ISOLATED, target)));
    }
}

static void connect_control_lines(Soc *soc)
{
    DeviceState *resources = soc->block[RESOURCES];

    connect_output(soc->lifecycle, LIFECYCLE_OUT_HOLD, 0,
                   get_input(soc->hart[HART_HP], HART_IN_HOLD, 0));
    connect_output(
        soc->lifecycle, RETROSOC_CACHE_REQUEST, 0,
        split_irq(get_input(resources, RETROSOC_CACHE_REQUEST, 0),
                  get_input(soc->scheduler, SCHEDULER_IN_SHORT_SLICE, 0)));
    connect_output(resources, RETROSOC_CACHE_CLEAN, 0,
                   get_input(soc->lifecycle, RETROSOC_CACHE_CLEAN, 0));
    connect_output(soc->block[SYSCTRL], SYSCTRL_OUT_QPI_PADS, 0,
                   get_input(soc->fabric, FABRIC_IN_PADS, APB4_NPU_TARGET_QPI));
    connect_output(soc->block[SYSCTRL], SYSCTRL_OUT_OPI_PADS, 0,
                   get_input(soc->fabric, FABRIC_IN_PADS, APB4_NPU_TARGET_OPI));
    connect_output(soc->fabric, FABRIC_OUT_POLLING, 0,
                   get_input(soc->scheduler, SCHEDULER_IN_YIELD, 0));
}

void retrosoc_mini_create(MachineState *machine, const SocConfig *config)
{
    Soc soc = { .machine = machine, .config = config };

    create_blocks(&soc);
    configure_blocks(&soc);
    realize_blocks(&soc);
    create_hart(&soc, HART_LP);
    create_hart(&soc, HART_HP);
    connect_interrupts(&soc);
    connect_npu(&soc);
    connect_control_lines(&soc);
}
