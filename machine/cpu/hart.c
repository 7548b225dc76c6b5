/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The base class of the retroSoC Mini's harts, on QEMU's RISC-V CPU. */
#include "qemu/osdep.h"
#include "qemu/error-report.h"
#include "qemu/log.h"
#include "qemu/main-loop.h"
#include "qapi/error.h"
#include "accel/tcg/cpu-ops.h"
#include "exec/cpu-common.h"
#include "exec/cputlb.h"
#include "exec/page-protection.h"
#include "hw/core/qdev-clock.h"
#include "hw/core/qdev-properties.h"
#include "system/replay.h"
#include "machine/cpu/hart.h"

/* The accelerator's operations, and a copy that wraps some of them. */
static const TCGCPUOps *riscv_ops;
static TCGCPUOps hart_ops;

static const char *const access_descriptions[] = {
    [MMU_DATA_LOAD] = "loading from",
    [MMU_DATA_STORE] = "storing to",
    [MMU_INST_FETCH] = "fetching from",
};

void hart_set_irq(Hart *hart, int irq, bool level)
{
    CPUState *cs = CPU(hart);
    CPURISCVState *env = cpu_env(cs);
    bool was_idle = cs->halted && !cpu_has_work(cs);

    /* QEMU's own interrupt inputs do not set mip under qtest. */
    if (irq == IRQ_S_EXT) {
        env->external_seip = level;
        level |= env->software_seip;
    }
    riscv_cpu_update_mip(env, BIT(irq), level ? BIT(irq) : 0);
    if (was_idle && cpu_has_work(cs)) {
        scheduler_switch_to_hart(hart->scheduler, cs);
    }
}

bool hart_can_do_io(const CPUState *cs)
{
    return cs->neg.can_do_io;
}

static void set_irq(void *opaque, int irq, int level)
{
    hart_set_irq(opaque, irq, level);
}

/* A held hart is halted with mie clear, so that nothing wakes it. */
static void restart_hart(CPUState *cs, run_on_cpu_data hold)
{
    cpu_reset(cs);
    cs->halted = hold.host_int;
    if (!cs->halted) {
        scheduler_switch_to_hart(RETROSOC_HART(cs)->scheduler, cs);
    }
}

static void set_hold(void *opaque, int, int level)
{
    async_run_on_cpu(CPU(opaque), restart_hart,
                     RUN_ON_CPU_HOST_INT(level != 0));
}

static void exec_enter(CPUState *cs)
{
    hart_counters_enter(RETROSOC_HART(cs));
    scheduler_enter_hart(RETROSOC_HART(cs)->scheduler, cs);
}

static void exec_exit(CPUState *cs)
{
    hart_counters_exit(RETROSOC_HART(cs));
    scheduler_exit_hart(RETROSOC_HART(cs)->scheduler, cs);
}

static bool exec_halt(CPUState *cs)
{
    return riscv_ops->cpu_exec_halt(cs) &&
           scheduler_try_acquire_slice(RETROSOC_HART(cs)->scheduler, cs);
}

/*
 * Report a trap that has no working handler. The firmware then restarts or
 * loops, and cannot report it itself.
 */
static void report_unhandled_trap(CPURISCVState *env, const char *hart_name)
{
    bool is_interrupt = env->mcause > INT32_MAX;
    const char *cause =
        riscv_cpu_get_trap_name(env->mcause & INT32_MAX, is_interrupt);

    if (env->priv != PRV_M) {
        return;
    }
    if (!is_interrupt && env->mepc == env->pc &&
        get_field(env->mstatus, MSTATUS_MPP) == PRV_M) {
        warn_report_once("%s is stuck: the first instruction of its trap "
                         "handler, at 0x%08x, raises %s",
                         hart_name, (uint32_t)env->pc, cause);
    } else if (!env->mtvec) {
        qemu_log_mask(LOG_GUEST_ERROR,
                      "%s: %s at pc 0x%08x, and mtvec is still 0\n", hart_name,
                      cause, (uint32_t)env->mepc);
    }
}

static void run_trap_hooks(CPUState *cs)
{
    HartClass *hc = RETROSOC_HART_GET_CLASS(cs);

    report_unhandled_trap(cpu_env(cs), hc->name);
    if (hc->after_trap) {
        hc->after_trap(RETROSOC_HART(cs));
    }
}

static bool exec_interrupt(CPUState *cs, int request)
{
    if (!scheduler_try_acquire_slice(RETROSOC_HART(cs)->scheduler, cs) ||
        !riscv_ops->cpu_exec_interrupt(cs, request)) {
        return false;
    }
    run_trap_hooks(cs);
    return true;
}

static void do_interrupt(CPUState *cs)
{
    riscv_ops->do_interrupt(cs);
    run_trap_hooks(cs);
}

/*
 * Pause the other hart immediately. QEMU stops it only in its main loop, and by
 * then a handshake with the hart at the breakpoint may have timed out.
 */
static void debug_excp_handler(CPUState *cs)
{
    CPUState *other;

    riscv_ops->debug_excp_handler(cs); /* returns only for gdb's own stops */
    if (!replay_running_debug()) {
        BQL_LOCK_GUARD();

        CPU_FOREACH(other) {
            if (other != cs) {
                cpu_pause(other);
            }
        }
    }
}

/* Return the PC of the current instruction, without changing CPU state. */
static uint32_t get_current_pc(CPUState *cs, uintptr_t retaddr)
{
    uint32_t pc = cpu_env(cs)->pc;
    uint64_t data[INSN_START_WORDS];

    /* Translated code is position independent: data[0] is a page offset. */
    if (retaddr && cpu_unwind_state_data(cs, retaddr, data)) {
        return ROUND_DOWN(pc, TARGET_PAGE_SIZE) | data[0];
    }
    return pc;
}

static void do_transaction_failed(CPUState *cs, hwaddr physaddr, vaddr addr,
                                  unsigned size, MMUAccessType type,
                                  int mmu_idx, MemTxAttrs attrs,
                                  MemTxResult response, uintptr_t retaddr)
{
    bool traps = RETROSOC_HART(cs)->trap_bus_errors || type == MMU_INST_FETCH;

    qemu_log_mask(
        LOG_GUEST_ERROR, "%s: %s %s 0x%08" HWADDR_PRIx " at pc 0x%08x; %s\n",
        RETROSOC_HART_GET_CLASS(cs)->name,
        response & MEMTX_DECODE_ERROR ? "DECERR" : "SLVERR",
        access_descriptions[type], physaddr, get_current_pc(cs, retaddr),
        traps ? "trapping" : "continuing");
    if (traps) {
        riscv_ops->do_transaction_failed(cs, physaddr, addr, size, type,
                                         mmu_idx, attrs, response, retaddr);
    }
}

static void raise_pma_fault(CPUState *cs, vaddr addr, int size,
                            MMUAccessType type, int mmu_idx, uintptr_t retaddr)
{
    qemu_log_mask(LOG_GUEST_ERROR,
                  "%s: PMA violation %s 0x%08" VADDR_PRIx
                  " at pc 0x%08x; trapping\n",
                  RETROSOC_HART_GET_CLASS(cs)->name, access_descriptions[type],
                  addr, get_current_pc(cs, retaddr));
    riscv_ops->do_transaction_failed(cs, addr, addr, size, type, mmu_idx,
                                     MEMTXATTRS_UNSPECIFIED, MEMTX_ACCESS_ERROR,
                                     retaddr);
}

/* Apply the hart's physical memory attributes on top of its MMU and PMP. */
[[nodiscard]]
static bool tlb_fill(CPUState *cs, vaddr addr, int size, MMUAccessType type,
                     int mmu_idx, bool probe, uintptr_t retaddr)
{
    static const int required_prot[] = {
        [MMU_DATA_LOAD] = PAGE_READ,
        [MMU_DATA_STORE] = PAGE_WRITE,
        [MMU_INST_FETCH] = PAGE_EXEC,
    };
    HartClass *hc = RETROSOC_HART_GET_CLASS(cs);
    hwaddr page;
    int allowed_prot;

    if (!riscv_ops->tlb_fill(cs, addr, size, type, mmu_idx, probe, retaddr)) {
        return false;
    }
    page = hc->get_page_prot ? hart_get_physical_page(cs, addr) : HART_NO_PAGE;
    allowed_prot = page == HART_NO_PAGE ? PAGE_RWX : hc->get_page_prot(page);
    if (!(allowed_prot & required_prot[type])) {
        /*
         * A TLB entry smaller than a page is valid for one access only, which
         * lets a cache-block instruction's probe succeed.
         */
        tlb_set_page(cs, addr, page, required_prot[type], mmu_idx, 1);
        if (!probe) {
            raise_pma_fault(cs, addr, size, type, mmu_idx, retaddr);
        }
    } else if (!(allowed_prot & PAGE_READ)) {
        tlb_set_page(cs, addr, page, required_prot[type], mmu_idx,
                     TARGET_PAGE_SIZE);
    }
    return true;
}

/* The accelerator sets these after class_init, and qtest sets none. */
static void wrap_tcg_ops(CPUClass *cc)
{
    if (!cc->tcg_ops || cc->tcg_ops == &hart_ops) {
        return;
    }
    riscv_ops = cc->tcg_ops;
    hart_ops = *riscv_ops;
    hart_ops.cpu_exec_enter = exec_enter;
    hart_ops.cpu_exec_exit = exec_exit;
    hart_ops.cpu_exec_halt = exec_halt;
    hart_ops.cpu_exec_interrupt = exec_interrupt;
    hart_ops.debug_excp_handler = debug_excp_handler;
    hart_ops.tlb_fill = tlb_fill;
    hart_ops.do_interrupt = do_interrupt;
    hart_ops.do_transaction_failed = do_transaction_failed;
    cc->tcg_ops = &hart_ops;
}

/* Zero the state that is undefined at reset, which QEMU would preserve. */
static void clear_registers(CPURISCVState *env)
{
    memset(env->gpr, 0, sizeof(env->gpr));
    memset(env->fpr, 0, sizeof(env->fpr));
    memset(&env->pmp_state, 0, sizeof(env->pmp_state));
    env->mstatus = set_field(0, MSTATUS_MPP, PRV_M);
    env->mie = 0;
    env->mtvec = 0;
    env->mepc = 0;
    env->mtval = 0;
    env->mscratch = 0;
    env->mideleg = 0;
    env->medeleg = 0;
    env->mcounteren = 0;
    env->scounteren = 0;
    env->menvcfg = 0;
    env->senvcfg = 0;
    env->stvec = 0;
    env->sepc = 0;
    env->scause = 0;
    env->stval = 0;
    env->sscratch = 0;
    env->satp = 0;
    env->software_seip = false;
    env->mip &= MIP_MSIP | MIP_MTIP | MIP_MEIP;
    env->mip |= env->external_seip ? MIP_SEIP : 0;
}

static void hart_reset_hold(Object *obj, ResetType type)
{
    Hart *hart = RETROSOC_HART(obj);
    HartClass *hc = RETROSOC_HART_GET_CLASS(obj);
    CPURISCVState *env = cpu_env(CPU(obj));

    hc->parent_phases.hold(obj, type);
    clear_registers(env);
    hart_counters_reset(hart);
    if (hc->reset) {
        hc->reset(hart);
    }
    /* External interrupt lines may still be high. */
    riscv_cpu_interrupt(env);
}

static void hart_realize(DeviceState *dev, Error **errp)
{
    Hart *hart = RETROSOC_HART(dev);

    if (!hart->scheduler) {
        error_setg(errp, "this CPU works only in the retrosoc-mini machine");
        return;
    }
    if (!clock_has_source(hart->clock)) {
        clock_set_hz(hart->clock, RETROSOC_HART_GET_CLASS(dev)->hz_at_reset);
    }
    wrap_tcg_ops(CPU_GET_CLASS(dev));
    hart_counters_install();
    RETROSOC_HART_GET_CLASS(dev)->parent_realize(dev, errp);
}

static bool has_clock_changed(void *opaque)
{
    Hart *hart = opaque;

    return clock_get_hz(hart->clock) !=
           RETROSOC_HART_GET_CLASS(hart)->hz_at_reset;
}

static const VMStateDescription vmstate_hart_clock = {
    .name = "retrosoc-hart/clock",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = has_clock_changed,
    .fields =
        (const VMStateField[]){
            VMSTATE_CLOCK(clock, Hart),
            VMSTATE_END_OF_LIST(),
        },
};

static const VMStateDescription *const hart_subsections[] = {
    &vmstate_hart_clock,
    nullptr,
};

const VMStateDescription vmstate_hart = {
    .name = "retrosoc-hart",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_STRUCT(parent_obj.parent_obj, Hart, 0, vmstate_cpu_common,
                           CPUState),
            VMSTATE_BOOL(parent_obj.env.external_seip, Hart),
            VMSTATE_BOOL(parent_obj.env.software_seip, Hart),
            VMSTATE_UINT64_ARRAY(counter_base, Hart, HART_COUNTER_COUNT),
            VMSTATE_UINT64(retired, Hart),
            VMSTATE_END_OF_LIST(),
        },
    .subsections = hart_subsections,
};

static void hart_init(Object *obj)
{
    RISCVCPU *cpu = RISCV_CPU(obj);

    cpu->env.priv_ver = PRIV_VERSION_1_12_0;
    cpu->cfg.ext_zicsr = true;
    cpu->cfg.ext_zifencei = true;
    cpu->cfg.trap_misaligned = true;
    hart_compat_instance_init(cpu);
    RETROSOC_HART(obj)->clock = qdev_init_clock_in(
        DEVICE(obj), HART_CLOCK, hart_counters_handle_clock_event, obj,
        ClockPreUpdate | ClockUpdate);
    object_property_add_uint64_ptr(obj, "mip", &cpu->env.mip,
                                   OBJ_PROP_FLAG_READ);
    qdev_init_gpio_in_named(DEVICE(obj), set_irq, HART_IN_IRQ, IRQ_M_EXT + 1);
    qdev_init_gpio_in_named(DEVICE(obj), set_hold, HART_IN_HOLD, 1);
}

static const Property hart_properties[] = {
    DEFINE_PROP_BOOL("trap-bus-errors", Hart, trap_bus_errors, true),
    DEFINE_PROP_LINK("turns", Hart, scheduler, TYPE_RETROSOC_SCHEDULER,
                     SchedulerState *),
};

static void hart_class_init(ObjectClass *oc, ClassData)
{
    HartClass *hc = RETROSOC_HART_CLASS(oc);
    DeviceClass *dc = DEVICE_CLASS(oc);

    hart_compat_class_init(oc);
    dc->vmsd = &vmstate_hart;
    device_class_set_props(dc, hart_properties);
    device_class_set_parent_realize(dc, hart_realize, &hc->parent_realize);
    resettable_class_set_parent_phases(RESETTABLE_CLASS(oc), nullptr,
                                       hart_reset_hold, nullptr,
                                       &hc->parent_phases);
}

static const TypeInfo hart_types[] = { {
    .name = TYPE_RETROSOC_HART,
    .parent = TYPE_RISCV_VENDOR_CPU,
    .abstract = true,
    .instance_size = sizeof(Hart),
    .instance_align = __alignof__(Hart),
    .instance_init = hart_init,
    .class_size = sizeof(HartClass),
    .class_init = hart_class_init,
    .class_data = HART_CLASS_DATA,
} };

DEFINE_TYPES(hart_types)
