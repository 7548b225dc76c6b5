/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Lazy synchronisation of the model with the virtual clock.
 *
 * The model advances in a guest access, in the timer callback and when the
 * machine stops. It never advances for a debugger, or in pre_save, when RAM has
 * already been sent.
 */
#include "qemu/osdep.h"
#include "hw/core/cpu.h"
#include "qemu/host-utils.h"
#include "exec/icount.h"
#include "system/qtest.h"
#include "system/replay.h"
#include "system/runstate.h"
#include "hw/qemu/npu/state.h"
#include "trace.h"

/* The duration of an access. Drivers count their timeouts in polls. */
constexpr int ACCESS_NS = 500;
/* How late the timer may be on the host's clock; re-arming is expensive. */
constexpr int TIMER_SLACK_NS = 100 * SCALE_US;
/* The maximum number of work slices in one sync on the host's clock. */
constexpr int MAX_SLICES = 2;
/* The slice length with a timeline, whose cost the model does not count. */
constexpr int TIMELINE_SLICE_CYCLES = 1 << 15;
/* The maximum lag of the model behind a hart that only polls it. */
constexpr int POLL_LAG_CYCLES = 1 << 11;

static int64_t get_virtual_ns(void)
{
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

/* Whether virtual time is independent of host time, so no timer is late. */
static bool is_clock_exact(void)
{
    return icount_enabled() || qtest_enabled();
}

static uint64_t convert_time_to_cycle(const Apb4Npu *s, int64_t ns)
{
    return muldiv64(MAX(ns - s->origin_ns, 0), s->frequency,
                    NANOSECONDS_PER_SECOND);
}

static int64_t convert_cycles_to_ns(const Apb4Npu *s, uint64_t cycles)
{
    return muldiv64_round_up(cycles, NANOSECONDS_PER_SECOND, s->frequency);
}

/* Move `origin_ns` so that the model's cycle is the current virtual time. */
static void resync_clock(Apb4Npu *s)
{
    int64_t now = get_virtual_ns();
    uint64_t cycle = npu_get_cycle(s->npu);

    trace_apb4_npu_slip(cycle, convert_time_to_cycle(s, now) - cycle);
    s->origin_ns = now - convert_cycles_to_ns(s, cycle);
}

static bool is_frozen(const Apb4Npu *s)
{
    return s->halted || runstate_check(RUN_STATE_INMIGRATE) ||
           runstate_check(RUN_STATE_RESTORE_VM);
}

static void advance_model(Apb4Npu *s, int64_t ns)
{
    uint64_t target_cycle = convert_time_to_cycle(s, ns);
    unsigned slice_count = 0;

    if (is_frozen(s)) {
        return;
    }
    apb4_npu_apply_due_injections(s);
    while (npu_get_cycle(s->npu) < target_cycle && !s->halted) {
        uint64_t stop_cycle =
            MIN(target_cycle, apb4_npu_get_next_injection_cycle(s));
        bool stopped_early = npu_advance(s->npu, stop_cycle) < stop_cycle;

        apb4_npu_apply_due_injections(s);
        if (stopped_early && ++slice_count == MAX_SLICES && !is_clock_exact()) {
            resync_clock(s);
            return;
        }
    }
}

void apb4_npu_sync_model(Apb4Npu *s)
{
    if (s->npu) {
        advance_model(s, get_virtual_ns());
    }
}

/* Charge ACCESS_NS if the NPU is busy. Return the access's virtual time. */
static int64_t charge_access(Apb4Npu *s)
{
    int64_t now = get_virtual_ns();

    if (now >= s->deadline_ns) {
        advance_model(s, now);
    }
    if (npu_is_busy(s->npu)) {
        if (icount_enabled() && current_cpu) {
            icount_stall(current_cpu, ACCESS_NS);
            now += ACCESS_NS;
        } else if (now - s->last_access_ns < ACCESS_NS) {
            /*
             * Move the NPU ahead of the virtual clock. The next job is timed
             * from its own START, so this offset does not shorten it.
             */
            s->origin_ns -= ACCESS_NS - MAX(now - s->last_access_ns, 0);
        }
    }
    s->last_access_ns = now;
    return now;
}

void apb4_npu_begin_access(Apb4Npu *s)
{
    advance_model(s, charge_access(s));
}

static uint64_t get_deadline_cycle(Apb4Npu *s)
{
    uint64_t cycle = npu_get_next_event_cycle(s->npu);

    if (s->timeline && cycle != NPU_NEVER) {
        cycle = MIN(cycle,
                    ROUND_UP(npu_get_cycle(s->npu) + 1, TIMELINE_SLICE_CYCLES));
    }
    return MIN(cycle, apb4_npu_get_next_injection_cycle(s));
}

void apb4_npu_arm_timer(Apb4Npu *s)
{
    uint64_t cycle = get_deadline_cycle(s);
    int64_t slack_ns = is_clock_exact() ? 0 : TIMER_SLACK_NS;
    int64_t expiry_ns = timer_expire_time_ns(s->timer);

    s->poll_sync_cycle = 0;
    if (cycle == NPU_NEVER || s->halted) {
        s->deadline_ns = INT64_MAX;
        if (expiry_ns >= 0) {
            timer_del(s->timer);
        }
        return;
    }
    cycle = MIN(cycle, npu_get_cycle(s->npu) + APB4_NPU_MAX_CYCLES);
    s->deadline_ns = s->origin_ns + convert_cycles_to_ns(s, cycle);
    if (expiry_ns < 0 || s->deadline_ns > expiry_ns ||
        s->deadline_ns + slack_ns < expiry_ns) {
        timer_mod_ns(s->timer, s->deadline_ns);
    }
}

void apb4_npu_update_state(Apb4Npu *s)
{
    if (s->npu) {
        apb4_npu_drive_outputs(s);
        apb4_npu_arm_timer(s);
    }
}

void apb4_npu_handle_poll(Apb4Npu *s)
{
    int64_t now = charge_access(s);

    if (convert_time_to_cycle(s, now) < s->poll_sync_cycle) {
        return;
    }
    advance_model(s, now);
    apb4_npu_update_state(s);
    if (apb4_npu_peek_register(s, NPU_REG_STATUS) == NPU_STATUS_BUSY) {
        s->poll_sync_cycle =
            MIN(get_deadline_cycle(s), npu_get_cycle(s->npu) + POLL_LAG_CYCLES);
    }
}

void apb4_npu_schedule_update(Apb4Npu *s)
{
    s->poll_sync_cycle = 0;
    s->deadline_ns = get_virtual_ns();
    timer_mod_ns(s->timer, s->deadline_ns);
}

static void handle_timer_expiry(void *opaque)
{
    Apb4Npu *s = opaque;

    apb4_npu_sync_model(s);
    trace_apb4_npu_timer(npu_get_cycle(s->npu));
    apb4_npu_update_state(s);
}

static void handle_machine_stop(Apb4Npu *s)
{
    /* Under record/replay a stop is not logged, so it must change no state. */
    if (replay_mode == REPLAY_MODE_NONE) {
        apb4_npu_sync_model(s);
        apb4_npu_update_state(s);
    }
    apb4_npu_timeline_flush(s);
}

static void handle_machine_resume(Apb4Npu *s)
{
    g_clear_pointer(&s->breakpoints.reason, g_free);
    if (s->halted) {
        s->halted = false;
        resync_clock(s);
        apb4_npu_update_state(s);
    }
}

static void handle_run_state_change(void *opaque, bool running, RunState)
{
    if (running) {
        handle_machine_resume(opaque);
    } else {
        handle_machine_stop(opaque);
    }
}

void apb4_npu_clock_realize(Apb4Npu *s)
{
    s->origin_ns = get_virtual_ns();
    s->deadline_ns = INT64_MAX;
    s->timer = timer_new_ns(QEMU_CLOCK_VIRTUAL, handle_timer_expiry, s);
    s->run_state = qemu_add_vm_change_state_handler(handle_run_state_change, s);
    icount_enable_prompt_warp();
}

void apb4_npu_clock_unrealize(Apb4Npu *s)
{
    qemu_del_vm_change_state_handler(s->run_state);
    timer_free(s->timer);
}
