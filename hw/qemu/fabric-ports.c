/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The fabric's control plane. Each register block sits behind a port, which
 * filters HP's writes and logs the block's access errors.
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "hw/core/cpu.h"
#include "hw/core/irq.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/fabric-internal.h"

/* This many consecutive reads with no write count as polling. */
constexpr int POLLING_READ_COUNT = 8;

/* The connection of one register block to the control plane. */
typedef struct Port {
    MemoryRegion mmio;
    FabricState *fabric;
    MemoryRegion *block;
    hwaddr base;
    PortFlags flags;
} Port;

static bool can_hp_write(const Port *port, hwaddr offset)
{
    if (port->flags & PORT_APU_FILTER) {
        return !(offset >= 0x40 && offset <= 0x4c) &&
               !(offset >= 0x80 && offset <= 0x88) &&
               !(offset >= 0x200 && offset <= 0x208);
    }
    if ((port->flags & PORT_HAS_TEST_STATUS) && offset == SYSCTRL_TEST_STATUS) {
        return port->fabric->hp_can_write_test_status;
    }
    return !(port->flags & PORT_HP_READ_ONLY);
}

/* Log a failed @result from the block, and return the bus response. */
[[nodiscard]]
static MemTxResult complete_access(const Port *port, hwaddr offset, bool write,
                                   MemTxAttrs attrs, MemTxResult result)
{
    if (result == MEMTX_OK) {
        return MEMTX_OK;
    }
    fabric_log_control_fault(port->fabric, port->base + (offset & ~3), write,
                             attrs, BUS_FAULT_SLAVE_ERROR);
    return MEMTX_ERROR;
}

/*
 * TCG enables I/O for a hart's own loads from a device, but not for the reads
 * of a page-table walk. Under -icount, a block that read the virtual clock
 * during such a walk would terminate QEMU.
 */
static bool is_page_walk_without_io(FabricState *s, MemTxAttrs attrs)
{
    return fabric_is_from_hp(attrs) && !s->can_do_io(current_cpu);
}

/* A narrow read reaches the block as a read of the full 32-bit word. */
[[nodiscard]]
static MemTxResult port_read(void *opaque, hwaddr offset, uint64_t *value,
                             unsigned size, MemTxAttrs attrs)
{
    const Port *port = opaque;
    FabricState *s = port->fabric;
    MemTxResult result;

    if (is_page_walk_without_io(s, attrs)) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: invalid read at offset 0x%" HWADDR_PRIx
                      ": a page table must be in memory\n",
                      memory_region_name(&port->mmio), offset);
        *value = 0;
        return MEMTX_ACCESS_ERROR;
    }
    attrs.debug = fabric_is_from_debugger(attrs);
    result = memory_region_dispatch_read(port->block, offset & ~3, value,
                                         MO_LEUL, attrs);
    *value = extract32(*value, 8 * (offset & 3), 8 * size);
    if ((port->flags & PORT_DETECT_POLLING) && !attrs.debug &&
        ++s->reads >= POLLING_READ_COUNT) {
        s->reads = 0;
        qemu_irq_pulse(s->polling);
    }
    return complete_access(port, offset, false, attrs, result);
}

[[nodiscard]]
static MemTxResult port_write(void *opaque, hwaddr offset, uint64_t value,
                              unsigned size, MemTxAttrs attrs)
{
    const Port *port = opaque;
    MemTxResult result;

    if (fabric_is_from_hp(attrs) && !can_hp_write(port, offset & ~3)) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: invalid write at offset 0x%" HWADDR_PRIx
                      ": the register is read-only for HP\n",
                      memory_region_name(&port->mmio), offset);
        fabric_log_control_fault(port->fabric, port->base + (offset & ~3), true,
                                 attrs, BUS_FAULT_DENIED);
        return MEMTX_ERROR;
    }
    if (port->flags & PORT_DETECT_POLLING) {
        port->fabric->reads = 0;
    }
    result = memory_region_dispatch_write(port->block, offset, value,
                                          size_memop(size) | MO_LE, attrs);
    return complete_access(port, offset, true, attrs, result);
}

static const MemoryRegionOps port_ops = {
    .read_with_attrs = port_read,
    .write_with_attrs = port_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
    .valid.max_access_size = 8,
    .impl.max_access_size = 4,
};

void retrosoc_fabric_set_io_predicate(FabricState *s,
                                      FabricIoPredicate can_do_io)
{
    s->can_do_io = can_do_io;
}

void retrosoc_fabric_attach_block(FabricState *s, DeviceState *block,
                                  hwaddr base, PortFlags flags)
{
    Port *port = g_new0(Port, 1);

    port->fabric = s;
    port->block = sysbus_mmio_get_region(SYS_BUS_DEVICE(block), 0);
    port->base = base;
    port->flags = flags;
    memory_region_init_io(&port->mmio, OBJECT(s), &port_ops, port,
                          object_get_canonical_path_component(OBJECT(block)),
                          memory_region_size(port->block));
    memory_region_add_subregion(&s->views[FABRIC_VIEW_HARTS], base,
                                &port->mmio);
}
