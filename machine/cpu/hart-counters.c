/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The harts' mcycle and minstret. QEMU's own counters count host ticks or
 * nanoseconds, and under -icount each hart would count the other's instructions
 * too.
 */
#include "qemu/osdep.h"
#include "qemu/timer.h"
#include "exec/icount.h"
#include "machine/cpu/hart.h"

constexpr int CSR_HIGH_HALF = CSR_MCYCLEH - CSR_MCYCLE;

static const uint32_t inhibit_bits[HART_COUNTER_COUNT] = {
    [COUNTER_CYCLE] = COUNTEREN_CY,
    [COUNTER_INSTRET] = COUNTEREN_IR,
};

static riscv_csr_write_fn riscv_write_mcountinhibit;
static riscv_csr_predicate_fn riscv_time_predicate;

void hart_counters_enter(Hart *hart)
{
    if (icount_enabled()) {
        hart->icount_at_entry = icount_get_raw();
        hart->executing = true;
    }
}

static uint64_t get_retired_count(Hart *hart)
{
    return hart->retired +
           (hart->executing ? icount_get_raw() - hart->icount_at_entry : 0);
}

void hart_counters_exit(Hart *hart)
{
    hart->retired = get_retired_count(hart);
    hart->executing = false;
}

/*
 * Return the free-running value that drives @counter, or 0 if it is inhibited.
 * Without -icount, instructions are not counted, so assume one per cycle.
 */
static uint64_t read_source(Hart *hart, HartCounter counter)
{
    if (cpu_env(CPU(hart))->mcountinhibit & inhibit_bits[counter]) {
        return 0;
    }
    if (counter == COUNTER_INSTRET && icount_enabled()) {
        return get_retired_count(hart);
    }
    return muldiv64(qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL),
                    clock_get_hz(hart->clock), NANOSECONDS_PER_SECOND);
}

static uint64_t get_counter(Hart *hart, HartCounter counter)
{
    return hart->counter_base[counter] + read_source(hart, counter);
}

static void set_counter(Hart *hart, HartCounter counter, uint64_t value)
{
    hart->counter_base[counter] = value - read_source(hart, counter);
}

void hart_counters_reset(Hart *hart)
{
    cpu_env(CPU(hart))->mcountinhibit =
        RETROSOC_HART_GET_CLASS(hart)->mcountinhibit_at_reset;
    set_counter(hart, COUNTER_CYCLE, 0);
    set_counter(hart, COUNTER_INSTRET, 0);
}

/*
 * Preserve the counters' values when a frequency change rescales their sources.
 */
void hart_counters_handle_clock_event(void *opaque, ClockEvent event)
{
    Hart *hart = opaque;

    for (HartCounter c = 0; c < HART_COUNTER_COUNT; c++) {
        hart->counter_base[c] += event == ClockPreUpdate
                                     ? read_source(hart, c)
                                     : -read_source(hart, c);
    }
}

static HartCounter get_csr_counter(int csr)
{
    return csr & (CSR_MINSTRET - CSR_MCYCLE) ? COUNTER_INSTRET : COUNTER_CYCLE;
}

static int get_csr_shift(int csr)
{
    return csr & CSR_HIGH_HALF ? 32 : 0;
}

static RISCVException read_counter(CPURISCVState *env, int csr,
                                   target_ulong *value)
{
    *value = get_counter(env_get_hart(env), get_csr_counter(csr)) >>
             get_csr_shift(csr);
    return RISCV_EXCP_NONE;
}

static RISCVException write_counter(CPURISCVState *env, int csr,
                                    target_ulong value CSR_RETADDR(uintptr_t))
{
    Hart *hart = env_get_hart(env);
    uint64_t old = get_counter(hart, get_csr_counter(csr));

    set_counter(hart, get_csr_counter(csr),
                deposit64(old, get_csr_shift(csr), 32, value));
    return RISCV_EXCP_NONE;
}

static RISCVException
write_mcountinhibit(CPURISCVState *env, int csr,
                    target_ulong value CSR_RETADDR(uintptr_t retaddr))
{
    Hart *hart = env_get_hart(env);
    uint64_t cycle = get_counter(hart, COUNTER_CYCLE);
    uint64_t instret = get_counter(hart, COUNTER_INSTRET);
    RISCVException result =
        riscv_write_mcountinhibit(env, csr, value CSR_RETADDR(retaddr));

    set_counter(hart, COUNTER_CYCLE, cycle);
    set_counter(hart, COUNTER_INSTRET, instret);
    return result;
}

void hart_set_time_source(Hart *hart, uint64_t (*read_time)(void *),
                          void *opaque)
{
    CPURISCVState *env = cpu_env(CPU(hart));

    env->rdtime_fn = read_time;
    env->rdtime_fn_arg = opaque;
}

/* LP has no time CSR. Failing the predicate also hides it from gdb. */
[[nodiscard]]
static RISCVException check_time_access(CPURISCVState *env, int csr)
{
    return env->rdtime_fn ? riscv_time_predicate(env, csr)
                          : RISCV_EXCP_ILLEGAL_INST;
}

/* The CSR table is global, but this machine has no other CPU types. */
void hart_counters_install(void)
{
    static const int counters[] = { CSR_MCYCLE, CSR_MINSTRET, CSR_CYCLE,
                                    CSR_INSTRET };

    if (riscv_write_mcountinhibit) {
        return;
    }
    riscv_write_mcountinhibit = csr_ops[CSR_MCOUNTINHIBIT].write;
    csr_ops[CSR_MCOUNTINHIBIT].write = write_mcountinhibit;
    riscv_time_predicate = csr_ops[CSR_TIME].predicate;
    csr_ops[CSR_TIME].predicate = check_time_access;
    csr_ops[CSR_TIMEH].predicate = check_time_access;
    for (size_t i = 0; i < ARRAY_SIZE(counters); i++) {
        riscv_csr_operations *low = &csr_ops[counters[i]];
        riscv_csr_operations *high = low + CSR_HIGH_HALF;

        low->read = high->read = read_counter;
        low->write = high->write = write_counter;
    }
}
