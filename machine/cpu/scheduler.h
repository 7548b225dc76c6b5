/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Decides which of the two harts runs, when they share one host thread. */
#ifndef MACHINE_CPU_SCHEDULER_H
#define MACHINE_CPU_SCHEDULER_H

#include "hw/core/cpu.h"

/* This string names a migration section, so it must not change. */
#define TYPE_RETROSOC_SCHEDULER "retrosoc-turns"
OBJECT_DECLARE_SIMPLE_TYPE(SchedulerState, RETROSOC_SCHEDULER)

/*
 * GPIO inputs: a pulse that ends the time slice, and a level that selects short
 * slices.
 */
#define SCHEDULER_IN_YIELD "yield"
#define SCHEDULER_IN_SHORT_SLICE "hurry"

/*
 * Give the time slice to @hart and return true, unless the other hart holds it
 * and is runnable.
 */
[[nodiscard]]
bool scheduler_try_acquire_slice(SchedulerState *s, CPUState *hart);
/* Pre-empt the other hart and give the time slice to @hart. */
void scheduler_switch_to_hart(SchedulerState *s, CPUState *hart);

/* Call when @hart starts and stops executing translated code. */
void scheduler_enter_hart(SchedulerState *s, CPUState *hart);
void scheduler_exit_hart(SchedulerState *s, CPUState *hart);

#endif
