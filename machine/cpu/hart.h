/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The retroSoC Mini's two harts.
 *
 * QEMU interface of both:
 *  + named GPIO input HART_IN_IRQ: the bits of mip, such as IRQ_M_TIMER
 *  + named GPIO input HART_IN_HOLD: holds the hart in reset
 *  + property "start-powered-off": the hart is held at system reset
 *  + clock input HART_CLOCK, which drives mcycle
 *  + property "trap-bus-errors", and link "turns" to the SchedulerState
 */
#ifndef MACHINE_CPU_HART_H
#define MACHINE_CPU_HART_H

#include "hw/core/clock.h"
#include "migration/vmstate.h"
#include "machine/cpu/compat.h"
#include "machine/cpu/scheduler.h"

#define TYPE_RETROSOC_HART RISCV_CPU_TYPE_NAME("retrosoc")
#define TYPE_HAZARD3 RISCV_CPU_TYPE_NAME("retrosoc-lp")
#define TYPE_VEXIIRISCV RISCV_CPU_TYPE_NAME("retrosoc-hp")
OBJECT_DECLARE_TYPE(Hart, HartClass, RETROSOC_HART)

#define HART_CLOCK "clock"
#define HART_IN_IRQ "irq"
#define HART_IN_HOLD "hold"
/* LP only: the external interrupts, by ordinal. */
#define HAZARD3_IN_EXTERNAL "external"

typedef enum HartCounter {
    COUNTER_CYCLE,
    COUNTER_INSTRET,
    HART_COUNTER_COUNT
} HartCounter;

struct Hart {
    RISCVCPU parent_obj;

    Clock *clock;
    SchedulerState *scheduler;
    bool trap_bus_errors;

    /* A counter's value if it is inhibited, else its offset from its source. */
    uint64_t counter_base[HART_COUNTER_COUNT];
    /* Under -icount: the number of instructions that this hart retired. */
    uint64_t retired;
    int64_t icount_at_entry;
    bool executing;
};

struct HartClass {
    RISCVCPUClass parent_class;

    DeviceRealize parent_realize;
    ResettablePhases parent_phases;

    const char *name; /* in messages */
    uint32_t hz_at_reset;
    uint32_t mcountinhibit_at_reset;
    /* The following hooks are optional. */
    void (*reset)(Hart *hart);
    void (*after_trap)(Hart *hart);
    /* Return the PAGE_* permissions of the hart for physical @page. */
    int (*get_page_prot)(hwaddr page);
};

static inline Hart *env_get_hart(CPURISCVState *env)
{
    return RETROSOC_HART(env_cpu(env));
}

/* Return whether TCG allows @cs to access a device at this point. */
bool hart_can_do_io(const CPUState *cs);

/* Set bit @irq of mip to @level. Call with the BQL held. */
void hart_set_irq(Hart *hart, int irq, bool level);

/* Give @hart a time CSR, whose value is @read_time(@opaque). */
void hart_set_time_source(Hart *hart, uint64_t (*read_time)(void *),
                          void *opaque);

extern const VMStateDescription vmstate_hart;

/* hart-counters.c */
void hart_counters_install(void);
void hart_counters_reset(Hart *hart);
void hart_counters_handle_clock_event(void *opaque, ClockEvent event);
void hart_counters_enter(Hart *hart);
void hart_counters_exit(Hart *hart);

#endif
