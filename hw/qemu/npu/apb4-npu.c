/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The retroSoC Mini NPU as a SysBus device: registers, GPIO lines and reset.
 *
 * All behaviour is in the model, hw/npu. This module connects it to QEMU's
 * clock and memory, and adds the debug features. See docs/device.md.
 */
#include "qemu/osdep.h"
#include "hw/core/cpu.h"
#include "hw/core/irq.h"
#include "hw/core/qdev-properties.h"
#include "monitor/monitor.h"
#include "qapi/error.h"
#include "qemu/module.h"
#include "system/qtest.h"
#include "system/system.h"
#include "hw/qemu/compat.h"
#include "hw/qemu/npu/debug/status.h"
#include "hw/qemu/npu/state.h"
#include "trace.h"

constexpr int MIN_FREQUENCY = 1000000;
constexpr int MAX_FREQUENCY = 1000000000;
constexpr int DEFAULT_FREQUENCY = 72000000;

QEMU_BUILD_BUG_ON((int)APB4_NPU_TARGETS != (int)NPU_TARGET_COUNT);

uint32_t apb4_npu_peek_register(const Apb4Npu *s, uint32_t offset)
{
    uint32_t value;

    return npu_peek(s->npu, offset, &value) ? value : 0;
}

/* True for a hart or a qtest client; false for gdb and the monitor. */
static bool is_guest_access(MemTxAttrs attrs)
{
    return !attrs.debug && (current_cpu || (qtest_enabled() && !monitor_cur()));
}

static const char *get_register_name(uint32_t offset)
{
    return npu_get_register_name(offset) ?: "(none)";
}

static bool is_status_poll(uint32_t offset)
{
    return current_cpu &&
           (offset == NPU_REG_STATUS || offset == NPU_REG_IRQ_STATE);
}

[[nodiscard]]
static bool handle_guest_read(Apb4Npu *s, uint32_t offset, uint32_t *value)
{
    bool ok = true;

    if (is_status_poll(offset)) {
        apb4_npu_handle_poll(s);
        *value = apb4_npu_peek_register(s, offset);
    } else {
        apb4_npu_begin_access(s);
        ok = npu_read(s->npu, offset, value);
        apb4_npu_update_state(s);
    }
    trace_apb4_npu_read(npu_get_cycle(s->npu), offset,
                        get_register_name(offset), *value, ok);
    return ok;
}

static MemTxResult apb4_npu_read(void *opaque, hwaddr addr, uint64_t *data,
                                 unsigned size, MemTxAttrs attrs)
{
    Apb4Npu *s = opaque;
    uint32_t offset = ROUND_DOWN(addr, sizeof(uint32_t));
    uint32_t value = 0;
    bool ok = true;

    if (is_guest_access(attrs)) {
        ok = handle_guest_read(s, offset, &value);
    } else {
        value = apb4_npu_peek_register(s, offset);
    }
    *data =
        extract32(value, BITS_PER_BYTE * (addr - offset), BITS_PER_BYTE * size);
    return ok ? MEMTX_OK : MEMTX_ERROR;
}

static MemTxResult apb4_npu_write(void *opaque, hwaddr addr, uint64_t data,
                                  unsigned size, MemTxAttrs attrs)
{
    Apb4Npu *s = opaque;
    uint32_t offset = ROUND_DOWN(addr, sizeof(uint32_t));
    uint32_t value = data << BITS_PER_BYTE * (addr - offset);
    uint32_t strobe = MAKE_64BIT_MASK(addr - offset, size);
    bool ok;

    if (is_guest_access(attrs)) {
        apb4_npu_begin_access(s);
    } else {
        apb4_npu_sync_model(s);
    }
    ok = npu_write(s->npu, offset, value, strobe);
    trace_apb4_npu_write(npu_get_cycle(s->npu), offset,
                         get_register_name(offset), value, strobe, ok);
    apb4_npu_update_state(s);
    return ok ? MEMTX_OK : MEMTX_ERROR;
}

static const MemoryRegionOps apb4_npu_ops = {
    .read_with_attrs = apb4_npu_read,
    .write_with_attrs = apb4_npu_write,
    .endianness = DEVICE_LITTLE_ENDIAN,
};

void apb4_npu_update_input(Apb4Npu *s, NpuInput input)
{
    bool level = (s->board_inputs | s->injected_inputs) & BIT(input);

    if (level != npu_get_input(s->npu, input)) {
        trace_apb4_npu_input(npu_get_cycle(s->npu), npu_get_input_name(input),
                             level);
        npu_set_input(s->npu, input, level);
    }
}

static void handle_input_level(void *opaque, int, int level)
{
    const InputLine *input_line = opaque;
    Apb4Npu *s = input_line->device;

    if (s->npu && !!level != extract32(s->board_inputs, input_line->input, 1)) {
        apb4_npu_sync_model(s);
        s->board_inputs =
            deposit32(s->board_inputs, input_line->input, 1, !!level);
        apb4_npu_update_input(s, input_line->input);
        apb4_npu_update_state(s);
    }
}

static void handle_sync_pulse(void *opaque, int, int level)
{
    if (level) {
        apb4_npu_sync_model(opaque);
        apb4_npu_update_state(opaque);
    }
}

uint32_t apb4_npu_get_output_levels(const Apb4Npu *s)
{
    NpuOutputs outputs = npu_get_outputs(s->npu);

    return outputs.irq << OUTPUT_IRQ | outputs.idle << OUTPUT_IDLE |
           outputs.pause_ack << OUTPUT_PAUSE_ACK |
           outputs.block_ack << OUTPUT_BLOCK_ACK |
           outputs.isolated << OUTPUT_ISOLATED;
}

/* A handler may drive an input, so read the levels again after each line. */
void apb4_npu_drive_outputs(Apb4Npu *s)
{
    uint32_t changed;

    if (s->rejection_pending) {
        s->rejection_pending = false;
        qemu_irq_pulse(s->dma_rejected);
    }
    while ((changed = apb4_npu_get_output_levels(s) ^ s->output_levels)) {
        OutputLine line = ctz32(changed);

        s->output_levels ^= BIT(line);
        qemu_set_irq(s->outputs[line], extract32(s->output_levels, line, 1));
    }
}

static void apb4_npu_reset_enter(Object *obj, ResetType)
{
    Apb4Npu *s = APB4_NPU(obj);

    /* Complete the stores that the job made before the reset. */
    apb4_npu_sync_model(s);
    npu_reset(s->npu);
    s->board_inputs = 0;
    s->injected_inputs = 0;
    s->started_job_count = 0;
    s->injections = (InjectionState){};
    s->rejection_pending = false;
}

static void apb4_npu_reset_exit(Object *obj, ResetType)
{
    Apb4Npu *s = APB4_NPU(obj);
    g_autofree char *injection_list = g_steal_pointer(&s->deferred_injections);

    s->output_levels =
        ~apb4_npu_get_output_levels(s) & MAKE_64BIT_MASK(0, OUTPUT_LINE_COUNT);
    apb4_npu_update_state(s);
    if (injection_list) {
        /* On failure, error_fatal exits. */
        (void)apb4_npu_queue_injections(s, injection_list, &error_fatal);
    }
}

static void close_files(Notifier *notifier, void *)
{
    Apb4Npu *s = container_of(notifier, Apb4Npu, exit_notifier);

    apb4_npu_timeline_close(s);
    apb4_npu_capture_close(s);
}

static void apb4_npu_realize(DeviceState *dev, Error **errp)
{
    Apb4Npu *s = APB4_NPU(dev);
    NpuMemory memory = apb4_npu_get_memory(s);
    g_autoptr(GError) error = nullptr;

    if (!s->dma_root) {
        error_setg(errp, "link property '%s' is not set", APB4_NPU_DMA);
        return;
    }
    if (s->frequency < MIN_FREQUENCY || s->frequency > MAX_FREQUENCY) {
        error_setg(errp, "%s must be from %d to %d, got %u",
                   APB4_NPU_CLOCK_FREQUENCY, MIN_FREQUENCY, MAX_FREQUENCY,
                   s->frequency);
        return;
    }
    s->npu = npu_new(&memory, nullptr, &error);
    if (!s->npu) {
        error_setg(errp, "%s", error->message);
        return;
    }
    apb4_npu_clock_realize(s);
    apb4_npu_dma_realize(s);
    apb4_npu_update_observer(s);
    apb4_npu_bus_error_realize(s);
    s->exit_notifier.notify = close_files;
    qemu_add_exit_notifier(&s->exit_notifier);
}

static void apb4_npu_unrealize(DeviceState *dev)
{
    Apb4Npu *s = APB4_NPU(dev);

    qemu_remove_exit_notifier(&s->exit_notifier);
    close_files(&s->exit_notifier, nullptr);
    apb4_npu_dma_unrealize(s);
    apb4_npu_clock_unrealize(s);
    g_clear_pointer(&s->npu, npu_free);
}

static void init_gpio_lines(Apb4Npu *s)
{
    DeviceState *dev = DEVICE(s);

    for (NpuInput input = 0; input < NPU_INPUT_COUNT; input++) {
        s->inputs[input] = (InputLine){ .device = s, .input = input };
        qdev_init_gpio_in_named_with_opaque(dev, handle_input_level,
                                            &s->inputs[input],
                                            npu_get_input_name(input), 1);
    }
    qdev_init_gpio_in_named(dev, handle_sync_pulse, APB4_NPU_SYNC, 1);

    sysbus_init_irq(SYS_BUS_DEVICE(s), &s->outputs[OUTPUT_IRQ]);
    qdev_init_gpio_out_named(dev, &s->outputs[OUTPUT_IDLE], APB4_NPU_IDLE, 1);
    qdev_init_gpio_out_named(dev, &s->outputs[OUTPUT_PAUSE_ACK],
                             APB4_NPU_PAUSE_ACK, 1);
    qdev_init_gpio_out_named(dev, &s->outputs[OUTPUT_BLOCK_ACK],
                             APB4_NPU_BLOCK_ACK, 1);
    qdev_init_gpio_out_named(dev, &s->outputs[OUTPUT_ISOLATED],
                             APB4_NPU_TARGET_ISOLATED, NPU_TARGET_COUNT);
    qdev_init_gpio_out_named(dev, &s->dma_rejected, APB4_NPU_DMA_REJECTED, 1);
}

static void apb4_npu_init(Object *obj)
{
    Apb4Npu *s = APB4_NPU(obj);

    memory_region_init_io(&s->mmio, obj, &apb4_npu_ops, s, TYPE_APB4_NPU,
                          APB4_NPU_MMIO_SIZE);
    sysbus_init_mmio(SYS_BUS_DEVICE(s), &s->mmio);
    init_gpio_lines(s);
    apb4_npu_timing_init(&s->timing);
}

static void apb4_npu_finalize(Object *obj)
{
    Apb4Npu *s = APB4_NPU(obj);

    close_files(&s->exit_notifier, nullptr);
    g_free(s->deferred_bus_errors);
    g_free(s->deferred_injections);
    g_free(s->breakpoints.retirements);
    g_free(s->breakpoints.reason);
    g_free(s->layer_names_path);
    g_clear_pointer(&s->layer_names, g_ptr_array_unref);
}

static const Property apb4_npu_properties[] = {
    DEFINE_PROP_LINK(APB4_NPU_DMA, Apb4Npu, dma_root, TYPE_MEMORY_REGION,
                     MemoryRegion *),
    DEFINE_PROP_UINT32(APB4_NPU_CLOCK_FREQUENCY, Apb4Npu, frequency,
                       DEFAULT_FREQUENCY),
};

static void apb4_npu_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);
    ResettableClass *rc = RESETTABLE_CLASS(oc);

    dc->desc = "retroSoC Mini neural processing unit";
    dc->realize = apb4_npu_realize;
    dc->unrealize = apb4_npu_unrealize;
    dc->vmsd = &vmstate_apb4_npu;
    rc->phases.enter = apb4_npu_reset_enter;
    rc->phases.exit = apb4_npu_reset_exit;

    device_class_set_props(dc, apb4_npu_properties);
    apb4_npu_dma_class_init(oc);
    apb4_npu_timing_class_init(oc);
    apb4_npu_bus_error_class_init(oc);
    apb4_npu_inject_class_init(oc);
    apb4_npu_events_class_init(oc);
    apb4_npu_layer_names_class_init(oc);
    apb4_npu_timeline_class_init(oc);
    apb4_npu_capture_class_init(oc);
    apb4_npu_status_class_init(oc);
}

static const TypeInfo apb4_npu_types[] = { {
    .name = TYPE_APB4_NPU,
    .parent = TYPE_SYS_BUS_DEVICE,
    .instance_size = sizeof(Apb4Npu),
    .instance_init = apb4_npu_init,
    .instance_finalize = apb4_npu_finalize,
    .class_init = apb4_npu_class_init,
} };

DEFINE_TYPES(apb4_npu_types)
module_obj(TYPE_APB4_NPU);
