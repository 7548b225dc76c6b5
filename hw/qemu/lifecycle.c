/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * retroSoC HP lifecycle controller. Stopping HP requests a cache clean from
 * software, pauses the data plane, flushes it, and only then resets the hart.
 */
#include "qemu/osdep.h"
#include "qemu/log.h"
#include "qemu/timer.h"
#include "hw/core/irq.h"
#include "hw/core/qdev-properties.h"
#include "hw/core/sysbus.h"
#include "migration/vmstate.h"
#include "exec/icount.h"
#include "system/cpus.h"
#include "system/tcg.h"
#include "hw/qemu/blocks.h"
#include "hw/qemu/compat.h"
#include "hw/qemu/map.h"
#include "trace.h"

/* Each step times out after 65,535 cycles of the always-on clock. */
constexpr int64_t STEP_TIMEOUT_NS = 65535 * NANOSECONDS_PER_SECOND / AON_HZ;
constexpr int PAUSE_POLL_NS = 1000;
constexpr int FLUSH_NS = 1000;

/*
 * Without -icount, virtual time passes while the host runs other programs. The
 * timeout of STEP_CACHE_REQUEST is then extended to this many timeout periods
 * and this much host CPU time, so that the harts get to run.
 */
constexpr int EXTENDED_TIMEOUT_PERIODS = 16;
constexpr int64_t EXTENDED_TIMEOUT_CPU_NS = 50 * SCALE_MS;

/* These values are in the migration stream. Do not renumber them. */
typedef enum LifecycleStep : uint8_t {
    STEP_HELD,
    STEP_RUNNING,
    STEP_CACHE_REQUEST,
    STEP_PAUSE,
    STEP_FLUSH,
    STEP_COUNT
} LifecycleStep;

static const char *const step_names[STEP_COUNT] = {
    "held", "running", "cache request", "pause", "flush",
};

OBJECT_DECLARE_SIMPLE_TYPE(LifecycleState, RETROSOC_LIFECYCLE)

struct LifecycleState {
    SysBusDevice parent_obj;

    bool released_at_reset;
    qemu_irq cache_request_out;
    qemu_irq pause_out;
    qemu_irq flush_out;
    qemu_irq hold_out;
    qemu_irq sync;
    QEMUTimer timer;

    uint8_t step;
    int64_t step_start_ns;
    bool release;
    bool forced_fault;
    bool cache_clean;
    bool pause_ack;

    /* Progress of the extended timeout. It is not migrated, and restarts. */
    unsigned elapsed_periods;
    int64_t step_start_cpu_ns;
};

static int64_t get_host_cpu_time_ns(void)
{
    struct timespec cpu_time = {};

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu_time);
    return cpu_time.tv_sec * NANOSECONDS_PER_SECOND + cpu_time.tv_nsec;
}

static bool is_timeout_extended(LifecycleState *s)
{
    return s->step == STEP_CACHE_REQUEST && tcg_enabled() && !icount_enabled();
}

static int64_t get_step_elapsed_ns(LifecycleState *s)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) - s->step_start_ns;
}

static bool has_step_timed_out(LifecycleState *s)
{
    if (!is_timeout_extended(s)) {
        return get_step_elapsed_ns(s) >= STEP_TIMEOUT_NS;
    }
    return s->elapsed_periods >= EXTENDED_TIMEOUT_PERIODS &&
           (get_host_cpu_time_ns() - s->step_start_cpu_ns >=
                EXTENDED_TIMEOUT_CPU_NS ||
            all_cpu_threads_idle());
}

static void restart_extended_timeout(LifecycleState *s)
{
    s->elapsed_periods = 0;
    s->step_start_cpu_ns = get_host_cpu_time_ns();
}

static void drive_outputs(LifecycleState *s)
{
    qemu_set_irq(s->cache_request_out, s->step == STEP_CACHE_REQUEST);
    qemu_set_irq(s->flush_out, s->step == STEP_FLUSH);
    qemu_set_irq(s->pause_out, s->step == STEP_PAUSE || s->step == STEP_FLUSH);
}

static void enter_step(LifecycleState *s, LifecycleStep step)
{
    s->step = step;
    s->step_start_ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
    restart_extended_timeout(s);
    timer_del(&s->timer);
    if (step == STEP_RUNNING) {
        s->forced_fault = false;
    }
    trace_retrosoc_lifecycle_step(step_names[step], s->forced_fault);
    if (step == STEP_HELD || step == STEP_RUNNING) {
        qemu_set_irq(s->hold_out, step == STEP_HELD);
    }
    drive_outputs(s);
}

/*
 * Return true if @acknowledged, or if the step has timed out, which sets
 * forced_fault. @event_name is for the log.
 */
static bool check_ack_or_timeout(LifecycleState *s, bool acknowledged,
                                 const char *event_name)
{
    if (acknowledged) {
        return true;
    }
    if (!has_step_timed_out(s)) {
        return false;
    }
    qemu_log_mask(LOG_GUEST_ERROR,
                  "hp-lifecycle: forcing HP to stop: timed out after %" PRId64
                  " ns waiting for %s\n",
                  get_step_elapsed_ns(s), event_name);
    s->forced_fault = true;
    return true;
}

static bool is_step_complete(LifecycleState *s)
{
    switch (s->step) {
    case STEP_HELD:
        return s->release;
    case STEP_RUNNING:
        return !s->release;
    case STEP_CACHE_REQUEST:
        return check_ack_or_timeout(s, s->cache_clean, "CACHE_CONTROL.CLEAN");
    case STEP_PAUSE:
        qemu_irq_pulse(s->sync);
        return check_ack_or_timeout(s, s->pause_ack, "the NPU to drain");
    default:
        return get_step_elapsed_ns(s) >= FLUSH_NS;
    }
}

/* Return the delay until the current step must be checked again. */
static int64_t get_poll_delay_ns(LifecycleState *s)
{
    int64_t elapsed = get_step_elapsed_ns(s);

    switch (s->step) {
    case STEP_CACHE_REQUEST:
        return STEP_TIMEOUT_NS;
    case STEP_PAUSE:
        /* The NPU updates pause_ack lazily, so poll it with back-off. */
        return MIN(MAX(PAUSE_POLL_NS, elapsed / 4), STEP_TIMEOUT_NS - elapsed);
    default:
        return FLUSH_NS - elapsed;
    }
}

static bool is_draining(LifecycleState *s)
{
    return s->step != STEP_HELD && s->step != STEP_RUNNING;
}

static void advance_steps(LifecycleState *s)
{
    while (is_step_complete(s)) {
        enter_step(s, (s->step + 1) % STEP_COUNT);
    }
    if (is_draining(s) && !timer_pending(&s->timer)) {
        timer_mod(&s->timer,
                  qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) + get_poll_delay_ns(s));
    }
}

static void handle_step_timer(void *opaque)
{
    LifecycleState *s = opaque;

    s->elapsed_periods++;
    advance_steps(s);
}

void retrosoc_lifecycle_set_release(DeviceState *dev, bool release)
{
    LifecycleState *s = RETROSOC_LIFECYCLE(dev);

    s->release = release;
    advance_steps(s);
}

HpStatus retrosoc_lifecycle_get_status(DeviceState *dev, bool is_debug)
{
    LifecycleState *s = RETROSOC_LIFECYCLE(dev);

    if (!is_debug) {
        /* Firmware counts polls, and a busy host runs timers late. */
        advance_steps(s);
    }
    return (HpStatus){
        .release = s->release,
        .running = s->step != STEP_HELD,
        .draining = is_draining(s),
        .forced_fault = s->forced_fault,
    };
}

static void set_cache_clean(void *opaque, int, int level)
{
    LifecycleState *s = opaque;

    s->cache_clean = level;
    if (level) {
        advance_steps(s);
    }
}

static void set_pause_ack(void *opaque, int, int level)
{
    RETROSOC_LIFECYCLE(opaque)->pause_ack = level;
}

static void lifecycle_reset_enter(Object *obj, ResetType)
{
    LifecycleState *s = RETROSOC_LIFECYCLE(obj);

    s->step = s->released_at_reset ? STEP_RUNNING : STEP_HELD;
    s->release = s->released_at_reset;
    s->forced_fault = false;
    s->cache_clean = false;
    s->pause_ack = false;
    timer_del(&s->timer);
}

static void lifecycle_reset_exit(Object *obj, ResetType)
{
    drive_outputs(RETROSOC_LIFECYCLE(obj));
}

[[nodiscard]]
static int lifecycle_post_load(void *opaque, int)
{
    LifecycleState *s = opaque;

    restart_extended_timeout(s);
    return s->step < STEP_COUNT && s->step_start_ns >= 0 ? 0 : -EINVAL;
}

static const VMStateDescription vmstate_lifecycle = {
    .name = TYPE_RETROSOC_LIFECYCLE,
    .version_id = 1,
    .minimum_version_id = 1,
    .post_load = lifecycle_post_load,
    .fields =
        (const VMStateField[]){
            VMSTATE_TIMER(timer, LifecycleState),
            VMSTATE_UINT8(step, LifecycleState),
            VMSTATE_INT64(step_start_ns, LifecycleState),
            VMSTATE_BOOL(release, LifecycleState),
            VMSTATE_BOOL(forced_fault, LifecycleState),
            VMSTATE_BOOL(cache_clean, LifecycleState),
            VMSTATE_BOOL(pause_ack, LifecycleState),
            VMSTATE_END_OF_LIST(),
        },
};

static void lifecycle_init(Object *obj)
{
    LifecycleState *s = RETROSOC_LIFECYCLE(obj);
    DeviceState *dev = DEVICE(obj);

    timer_init_ns(&s->timer, QEMU_CLOCK_VIRTUAL, handle_step_timer, s);
    qdev_init_gpio_in_named(dev, set_cache_clean, RETROSOC_CACHE_CLEAN, 1);
    qdev_init_gpio_in_named(dev, set_pause_ack, LIFECYCLE_IN_PAUSE_ACK, 1);
    qdev_init_gpio_out_named(dev, &s->cache_request_out, RETROSOC_CACHE_REQUEST,
                             1);
    qdev_init_gpio_out_named(dev, &s->pause_out, LIFECYCLE_OUT_PAUSE, 1);
    qdev_init_gpio_out_named(dev, &s->flush_out, LIFECYCLE_OUT_FLUSH, 1);
    qdev_init_gpio_out_named(dev, &s->hold_out, LIFECYCLE_OUT_HOLD, 1);
    qdev_init_gpio_out_named(dev, &s->sync, RETROSOC_SYNC, 1);
}

static const Property lifecycle_properties[] = {
    DEFINE_PROP_BOOL("released", LifecycleState, released_at_reset, false),
};

static void lifecycle_class_init(ObjectClass *oc, ClassData)
{
    DeviceClass *dc = DEVICE_CLASS(oc);

    dc->vmsd = &vmstate_lifecycle;
    device_class_set_props(dc, lifecycle_properties);
    RESETTABLE_CLASS(oc)->phases.enter = lifecycle_reset_enter;
    RESETTABLE_CLASS(oc)->phases.exit = lifecycle_reset_exit;
}

static const TypeInfo lifecycle_types[] = { {
    .name = TYPE_RETROSOC_LIFECYCLE,
    .parent = TYPE_SYS_BUS_DEVICE,
    .instance_size = sizeof(LifecycleState),
    .instance_init = lifecycle_init,
    .class_init = lifecycle_class_init,
} };

DEFINE_TYPES(lifecycle_types)
