/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The time-slice scheduler of the two harts.
 *
 * By default, QEMU lets a polling hart keep the host thread for 50 ms, and
 * switches harts whenever the host interrupts it. Handshakes would then time
 * out, and no run with two harts would be deterministic or replayable.
 *
 * Here only the hart that holds the time slice executes. The slice ends when
 * that hart halts or polls, when the other wakes, and at fixed virtual times
 * while both are runnable. Under -icount none of these depends on the host.
 */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"
#include "hw/core/qdev.h"
#include "hw/core/sysbus.h"
#include "migration/vmstate.h"
#include "exec/icount.h"
#include "system/cpus.h"
#include "system/tcg.h"
#include "hw/qemu/compat.h"
#include "hw/qemu/map.h"
#include "machine/cpu/scheduler.h"

constexpr int TIME_SLICE_NS = 250000;
constexpr int SHORT_SLICE_NS = 10000;

struct SchedulerState {
    SysBusDevice parent_obj;

    QEMUTimer timer;
    uint8_t holder; /* the HartId that holds the time slice */
    bool hurry;     /* the level of SCHEDULER_IN_SHORT_SLICE */
};

/* With -accel tcg,thread=multi each hart has its own thread. */
static bool is_thread_shared(void)
{
    return tcg_enabled() && !qemu_tcg_mttcg_enabled();
}

static CPUState *get_other_hart(CPUState *hart)
{
    return qemu_get_cpu(hart->cpu_index == HART_LP ? HART_HP : HART_LP);
}

static bool is_runnable(CPUState *hart)
{
    return cpu_can_run(hart) && (!hart->halted || cpu_has_work(hart));
}

bool scheduler_try_acquire_slice(SchedulerState *s, CPUState *hart)
{
    BQL_LOCK_GUARD();

    if (s->holder != hart->cpu_index && is_thread_shared() &&
        is_runnable(get_other_hart(hart))) {
        return false;
    }
    s->holder = hart->cpu_index;
    return true;
}

void scheduler_switch_to_hart(SchedulerState *s, CPUState *hart)
{
    if (s->holder != hart->cpu_index && is_thread_shared()) {
        s->holder = hart->cpu_index;
        cpu_exit(get_other_hart(hart));
    }
}

static void end_time_slice(void *opaque)
{
    SchedulerState *s = opaque;
    CPUState *waiting = get_other_hart(qemu_get_cpu(s->holder));

    if (is_runnable(waiting)) {
        scheduler_switch_to_hart(s, waiting);
    }
}

/*
 * Slices end at multiples of their length, so the deadline does not depend on
 * when in the slice this is called.
 */
static void arm_slice_timer(SchedulerState *s)
{
    int64_t slice_ns =
        s->hurry && icount_enabled() ? SHORT_SLICE_NS : TIME_SLICE_NS;
    int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);

    timer_mod_anticipate(&s->timer, QEMU_ALIGN_DOWN(now, slice_ns) + slice_ns);
}

void scheduler_enter_hart(SchedulerState *s, CPUState *hart)
{
    BQL_LOCK_GUARD();

    if (!scheduler_try_acquire_slice(s, hart)) {
        cpu_exit(hart);
    } else if (is_thread_shared() && is_runnable(get_other_hart(hart))) {
        arm_slice_timer(s);
    }
}

void scheduler_exit_hart(SchedulerState *s, CPUState *hart)
{
    if (hart->halted) {
        BQL_LOCK_GUARD();

        s->holder = get_other_hart(hart)->cpu_index;
    }
}

static void set_yield(void *opaque, int, int level)
{
    if (level) {
        end_time_slice(opaque);
    }
}

static void set_short_slice(void *opaque, int, int level)
{
    SchedulerState *s = opaque;

    s->hurry = level;
    if (level && is_thread_shared()) {
        arm_slice_timer(s);
    }
}

static void scheduler_reset_enter(Object *obj, ResetType)
{
    SchedulerState *s = RETROSOC_SCHEDULER(obj);

    s->holder = HART_LP;
    s->hurry = false;
    timer_del(&s->timer);
}

static bool is_holder_valid(void *opaque, int)
{
    return RETROSOC_SCHEDULER(opaque)->holder < HART_COUNT;
}

static const VMStateDescription vmstate_scheduler = {
    .name = TYPE_RETROSOC_SCHEDULER,
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_TIMER(timer, SchedulerState),
            VMSTATE_UINT8(holder, SchedulerState),
            VMSTATE_VALIDATE("holder", is_holder_valid),
            VMSTATE_BOOL(hurry, SchedulerState),
            VMSTATE_END_OF_LIST(),
        },
};

static void scheduler_init(Object *obj)
{
    SchedulerState *s = RETROSOC_SCHEDULER(obj);

    timer_init_ns(&s->timer, QEMU_CLOCK_VIRTUAL, end_time_slice, s);
    qdev_init_gpio_in_named(DEVICE(obj), set_yield, SCHEDULER_IN_YIELD, 1);
    qdev_init_gpio_in_named(DEVICE(obj), set_short_slice,
                            SCHEDULER_IN_SHORT_SLICE, 1);
}

static void scheduler_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_scheduler;
    RESETTABLE_CLASS(oc)->phases.enter = scheduler_reset_enter;
}

static const TypeInfo scheduler_types[] = { {
    .name = TYPE_RETROSOC_SCHEDULER,
    .parent = TYPE_SYS_BUS_DEVICE,
    .instance_size = sizeof(SchedulerState),
    .instance_init = scheduler_init,
    .class_init = scheduler_class_init,
} };

DEFINE_TYPES(scheduler_types)
