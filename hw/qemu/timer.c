/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC general-purpose timer, version 2.
 *
 * The counter is updated lazily, on each access. A host timer runs only for an
 * event that would raise the interrupt line.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "hw/core/qdev-clock.h"
#include "hw/qemu/apb.h"
#include "hw/qemu/blocks.h"

REG32(CTRL, 0x00)
FIELD(CTRL, ENABLE, 0, 1)
FIELD(CTRL, MODE, 1, 2)
FIELD(CTRL, DOWN, 3, 1)
FIELD(CTRL, COMPARE, 5, 2)
REG32(LOAD, 0x04)
REG32(VALUE, 0x08)
REG32(BGLOAD, 0x0c)
REG32(PRESCALE, 0x10)
REG32(COMPARE0, 0x14)
REG32(COMPARE1, 0x18)
REG32(STATUS, 0x1c)
REG32(INTR, 0x20)
FIELD(INTR, TIMEOUT, 0, 1)
FIELD(INTR, COMPARE, 1, 2)
REG32(IP_VERSION, 0xf8)
REG32(CAPABILITY, 0xfc)

constexpr uint32_t IP_VERSION = 0x00020000;
constexpr uint32_t CAPABILITY = 0x00f21020;
constexpr int CTRL_MASK = 0x7f;
constexpr int INTR_MASK = R_INTR_TIMEOUT_MASK | R_INTR_COMPARE_MASK;
constexpr int COMPARATOR_COUNT = 2;
constexpr uint64_t NO_EVENT = UINT64_MAX;

/* CTRL.MODE */
typedef enum TimerMode : uint32_t {
    MODE_FREE_RUNNING,
    MODE_PERIODIC,
    MODE_ONE_SHOT,
    MODE_ILLEGAL,
} TimerMode;

OBJECT_DECLARE_SIMPLE_TYPE(TimState, RETROSOC_TIMER)

struct TimState {
    ApbDevice parent_obj;

    Clock *pclk;
    QEMUTimer timer;
    ApbInterrupt intr;
    uint32_t ctrl;
    uint32_t load;
    uint32_t value;
    uint32_t compare[COMPARATOR_COUNT];
    uint16_t prescale;
    int64_t epoch_ns; /* when the prescaler last restarted */
    uint64_t ticks;   /* ticks since epoch_ns that @value already includes */
};

static bool is_enabled(TimState *s)
{
    return FIELD_EX32(s->ctrl, CTRL, ENABLE);
}

static bool is_counting_down(TimState *s)
{
    return FIELD_EX32(s->ctrl, CTRL, DOWN);
}

static TimerMode get_mode(TimState *s)
{
    return FIELD_EX32(s->ctrl, CTRL, MODE);
}

static uint32_t get_max_value(TimState *s)
{
    return get_mode(s) == MODE_FREE_RUNNING ? UINT32_MAX : s->load;
}

static uint32_t get_reload_value(TimState *s)
{
    return is_counting_down(s) ? get_max_value(s) : 0;
}

/* Return the ticks from counter value @from to the timeout, inclusive. */
static uint64_t get_ticks_to_timeout(TimState *s, uint32_t from)
{
    return (uint64_t)(is_counting_down(s)
                          ? from
                          : get_max_value(s) - MIN(from, get_max_value(s))) +
           1;
}

/*
 * Return the 1-based tick after counter value @from that raises interrupt @bit,
 * or NO_EVENT if the timeout comes first.
 */
static uint64_t get_event_tick(TimState *s, uint32_t from, unsigned bit)
{
    unsigned comparator = bit - R_INTR_COMPARE_SHIFT;
    uint32_t distance;

    if (bit == R_INTR_TIMEOUT_SHIFT) {
        return get_ticks_to_timeout(s, from);
    }
    if (!(FIELD_EX32(s->ctrl, CTRL, COMPARE) & BIT(comparator))) {
        return NO_EVENT;
    }
    distance = is_counting_down(s) ? from - s->compare[comparator]
                                   : s->compare[comparator] - from;
    return distance < get_ticks_to_timeout(s, from) ? (uint64_t)distance + 1
                                                    : NO_EVENT;
}

static uint64_t get_next_event_tick(TimState *s, unsigned bit)
{
    uint64_t tick = get_event_tick(s, s->value, bit);

    if (tick != NO_EVENT || get_mode(s) == MODE_ONE_SHOT) {
        return tick;
    }
    tick = get_event_tick(s, get_reload_value(s), bit);
    return tick == NO_EVENT ? NO_EVENT
                            : get_ticks_to_timeout(s, s->value) + tick;
}

static void advance_counter(TimState *s, uint64_t ticks)
{
    uint64_t ticks_to_timeout = get_ticks_to_timeout(s, s->value);

    for (unsigned bit = 0; BIT(bit) & INTR_MASK; bit++) {
        if (get_next_event_tick(s, bit) <= ticks) {
            s->intr.state |= BIT(bit);
        }
    }
    if (ticks >= ticks_to_timeout && get_mode(s) == MODE_ONE_SHOT) {
        s->ctrl &= ~R_CTRL_ENABLE_MASK;
        ticks = ticks_to_timeout - 1;
    } else if (ticks >= ticks_to_timeout) {
        s->value = get_reload_value(s);
        ticks = (ticks - ticks_to_timeout) % get_ticks_to_timeout(s, s->value);
    }
    s->value += is_counting_down(s) ? -ticks : ticks;
}

static void sync_counter(TimState *s)
{
    uint64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    uint64_t ticks = muldiv64(now - s->epoch_ns, clock_get_hz(s->pclk),
                              NANOSECONDS_PER_SECOND) /
                     (s->prescale + 1);

    if (is_enabled(s)) {
        advance_counter(s, ticks - s->ticks);
        s->ticks = ticks;
    }
}

static void restart_prescaler(TimState *s)
{
    s->epoch_ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    s->ticks = 0;
}

static void tim_update(TimState *s)
{
    uint32_t armed_mask = s->intr.enable & ~s->intr.state;
    unsigned hz = clock_get_hz(s->pclk);
    uint64_t next = NO_EVENT;

    for (unsigned bit = 0; BIT(bit) & INTR_MASK; bit++) {
        if (is_enabled(s) && (armed_mask & BIT(bit))) {
            next = MIN(next, get_next_event_tick(s, bit));
        }
    }
    if (next == NO_EVENT || !hz) {
        timer_del(&s->timer);
    } else {
        uint64_t cycles = (s->ticks + next) * (s->prescale + 1);

        timer_mod(&s->timer,
                  s->epoch_ns +
                      muldiv64_round_up(cycles, NANOSECONDS_PER_SECOND, hz));
    }
    apb_interrupt_update(&s->intr);
}

static void handle_deadline(void *opaque)
{
    sync_counter(opaque);
    tim_update(opaque);
}

static void handle_pclk_change(void *opaque, ClockEvent event)
{
    if (event == ClockPreUpdate) {
        sync_counter(opaque);
    } else {
        restart_prescaler(opaque);
        tim_update(opaque);
    }
}

[[nodiscard]]
static ApbError tim_read(ApbDevice *dev, ApbAccess *access)
{
    TimState *s = RETROSOC_TIMER(dev);

    sync_counter(s);
    apb_interrupt_update(&s->intr);
    switch (access->offset) {
    case A_CTRL:
        access->value = s->ctrl;
        return nullptr;
    case A_LOAD:
    case A_BGLOAD:
        access->value = s->load;
        return nullptr;
    case A_VALUE:
        access->value = s->value;
        return nullptr;
    case A_PRESCALE:
        access->value = s->prescale;
        return nullptr;
    case A_COMPARE0:
    case A_COMPARE1:
        access->value = s->compare[access->offset == A_COMPARE1];
        return nullptr;
    case A_STATUS:
        access->value = is_enabled(s);
        return nullptr;
    case A_IP_VERSION:
        access->value = IP_VERSION;
        return nullptr;
    case A_CAPABILITY:
        access->value = CAPABILITY;
        return nullptr;
    default:
        return apb_interrupt_read(&s->intr, access->offset - A_INTR, access);
    }
}

[[nodiscard]]
static ApbError write_ctrl(TimState *s, uint32_t ctrl)
{
    if (FIELD_EX32(ctrl, CTRL, MODE) == MODE_ILLEGAL) {
        return "CTRL.MODE is 3, expected 0 to 2";
    }
    if (!is_enabled(s)) {
        restart_prescaler(s);
    } else if ((ctrl ^ s->ctrl) & (R_CTRL_MODE_MASK | R_CTRL_DOWN_MASK)) {
        return "mode and direction cannot change while the timer is enabled";
    }
    s->ctrl = ctrl;
    return nullptr;
}

[[nodiscard]]
static ApbError write_register(TimState *s, const ApbAccess *access)
{
    uint32_t *compare = &s->compare[access->offset == A_COMPARE1];

    switch (access->offset) {
    case A_CTRL:
        return write_ctrl(s, apb_merge_write(access, s->ctrl) & CTRL_MASK);
    case A_LOAD:
        s->load = apb_merge_write(access, s->load);
        s->value = is_counting_down(s) ? s->load : 0;
        restart_prescaler(s);
        return nullptr;
    case A_BGLOAD:
        s->load = apb_merge_write(access, s->load);
        return nullptr;
    case A_PRESCALE:
        if (is_enabled(s)) {
            return "PRESCALE cannot change while the timer is enabled";
        }
        s->prescale = apb_merge_write(access, s->prescale);
        return nullptr;
    case A_COMPARE0:
    case A_COMPARE1:
        *compare = apb_merge_write(access, *compare);
        return nullptr;
    default:
        return apb_interrupt_write(&s->intr, access->offset - A_INTR, access,
                                   INTR_MASK);
    }
}

[[nodiscard]]
static ApbError tim_write(ApbDevice *dev, const ApbAccess *access)
{
    TimState *s = RETROSOC_TIMER(dev);
    ApbError error;

    sync_counter(s);
    error = write_register(s, access);
    tim_update(s);
    return error;
}

static void tim_reset_enter(Object *obj, ResetType)
{
    TimState *s = RETROSOC_TIMER(obj);

    apb_interrupt_reset(&s->intr);
    s->ctrl = 0;
    s->load = 0;
    s->value = 0;
    s->prescale = 0;
    memset(s->compare, 0, sizeof(s->compare));
}

static void tim_reset_exit(Object *obj, ResetType)
{
    tim_update(RETROSOC_TIMER(obj));
}

static const VMStateDescription vmstate_tim = {
    .name = TYPE_RETROSOC_TIMER,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_CLOCK(pclk, TimState),
            VMSTATE_TIMER(timer, TimState),
            VMSTATE_APB_INTERRUPT(intr, TimState),
            VMSTATE_UINT32(ctrl, TimState),
            VMSTATE_UINT32(load, TimState),
            VMSTATE_UINT32(value, TimState),
            VMSTATE_UINT32_ARRAY(compare, TimState, COMPARATOR_COUNT),
            VMSTATE_UINT16(prescale, TimState),
            VMSTATE_INT64(epoch_ns, TimState),
            VMSTATE_UINT64(ticks, TimState),
            VMSTATE_END_OF_LIST(),
        },
};

static void tim_init(Object *obj)
{
    TimState *s = RETROSOC_TIMER(obj);

    sysbus_init_irq(SYS_BUS_DEVICE(obj), &s->intr.line);
    timer_init_ns(&s->timer, QEMU_CLOCK_VIRTUAL, handle_deadline, s);
    s->pclk = qdev_init_clock_in(DEVICE(obj), RETROSOC_PCLK, handle_pclk_change,
                                 s, ClockPreUpdate | ClockUpdate);
}

static void tim_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_tim;
    RESETTABLE_CLASS(oc)->phases.enter = tim_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = tim_reset_exit;
    RETROSOC_APB_CLASS(oc)->read = tim_read;
    RETROSOC_APB_CLASS(oc)->write = tim_write;
}

static const TypeInfo tim_types[] = { {
    .name = TYPE_RETROSOC_TIMER,
    .parent = TYPE_RETROSOC_APB,
    .instance_size = sizeof(TimState),
    .instance_init = tim_init,
    .class_init = tim_class_init,
} };

DEFINE_TYPES(tim_types)
