/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The LP hart: a Hazard3 in machine mode only, with Xh3irq. */
#include "qemu/osdep.h"
#include "qemu/main-loop.h"
#include "qapi/error.h"
#include "exec/gdbstub.h"
#include "gdbstub/helpers.h"
#include "hw/qemu/map.h"
#include "machine/cpu/hart.h"
#include "machine/cpu/xh3irq.h"

constexpr int HAZARD3_MARCHID = 27;
constexpr uint32_t MTVEC_MASK = 0xfffffffd;
constexpr uint32_t MCAUSE_EXTERNAL_INTERRUPT = BIT(31) | IRQ_M_EXT;

OBJECT_DECLARE_TYPE(Hazard3, Hazard3Class, HAZARD3)

struct Hazard3 {
    Hart parent_obj;

    Xh3irq xh3irq;
    GDBFeature gdb_arrays;
};

struct Hazard3Class {
    HartClass parent_class;

    DeviceRealize parent_realize;
};

/* QEMU's handlers of the standard CSRs that Hazard3 restricts. */
static riscv_csr_op_fn riscv_rmw_mie;
static riscv_csr_op_fn riscv_rmw_mip;
static riscv_csr_write_fn riscv_write_mtvec;

static void update_meip(Hazard3 *s)
{
    hart_set_irq(RETROSOC_HART(s), IRQ_M_EXT, xh3irq_has_request(&s->xh3irq));
}

static void set_external_irq(void *opaque, int ordinal, int level)
{
    Hazard3 *s = opaque;

    s->xh3irq.level = deposit64(s->xh3irq.level, ordinal, 1, !!level);
    update_meip(s);
}

static void hazard3_after_trap(Hart *hart)
{
    Hazard3 *s = HAZARD3(hart);

    BQL_LOCK_GUARD();
    xh3irq_handle_trap(&s->xh3irq,
                       cpu_env(CPU(s))->mcause == MCAUSE_EXTERNAL_INTERRUPT);
    update_meip(s);
}

static void hazard3_after_mret(RISCVCPU *cpu)
{
    Hazard3 *s = HAZARD3(cpu);

    BQL_LOCK_GUARD();
    xh3irq_handle_mret(&s->xh3irq);
    update_meip(s);
}

static void hazard3_reset(Hart *hart)
{
    xh3irq_reset(&HAZARD3(hart)->xh3irq);
    cpu_env(CPU(hart))->mip &= ~MIP_MEIP;
}

static bool is_hazard3(CPURISCVState *env)
{
    return env_cpu(env)->cpu_index == HART_LP;
}

[[nodiscard]]
static RISCVException check_xh3irq_access(CPURISCVState *env, int)
{
    return is_hazard3(env) ? RISCV_EXCP_NONE : RISCV_EXCP_ILLEGAL_INST;
}

static RISCVException rmw_xh3irq(CPURISCVState *env, int csr,
                                 target_ulong *old_value, target_ulong value,
                                 target_ulong mask)
{
    Hazard3 *s = HAZARD3(env_cpu(env));
    const CsrAccess access = { csr, value, mask, old_value && !env->debugger };
    uint32_t old;

    BQL_LOCK_GUARD();
    old = xh3irq_access_csr(&s->xh3irq, &access, &env->mie);
    if (old_value) {
        *old_value = old;
    }
    update_meip(s);
    return RISCV_EXCP_NONE;
}

static RISCVException rmw_mie(CPURISCVState *env, int csr,
                              target_ulong *old_value, target_ulong value,
                              target_ulong mask)
{
    return riscv_rmw_mie(env, csr, old_value, value,
                         is_hazard3(env) ? mask & M_MODE_INTERRUPTS : mask);
}

static RISCVException rmw_mip(CPURISCVState *env, int csr,
                              target_ulong *old_value, target_ulong value,
                              target_ulong mask)
{
    return riscv_rmw_mip(env, csr, old_value, value,
                         is_hazard3(env) ? 0 : mask);
}

static RISCVException
write_mtvec(CPURISCVState *env, int csr,
            target_ulong value CSR_RETADDR(uintptr_t retaddr))
{
    return riscv_write_mtvec(env, csr,
                             is_hazard3(env) ? value & MTVEC_MASK
                                             : value CSR_RETADDR(retaddr));
}

/* HP shares this table, so each handler checks which hart is calling. */
static void install_csrs(void)
{
    static const char *const names[] = {
        "meiea", "meipa", "meifa", "meipra", "meinext", "meicontext",
    };

    for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
        riscv_csr_operations ops = { .name = names[i],
                                     .predicate = check_xh3irq_access,
                                     .op = rmw_xh3irq };

        riscv_set_csr_ops(CSR_MEIEA + i, &ops);
    }
    riscv_rmw_mie = csr_ops[CSR_MIE].op;
    csr_ops[CSR_MIE].op = rmw_mie;
    riscv_rmw_mip = csr_ops[CSR_MIP].op;
    csr_ops[CSR_MIP].op = rmw_mip;
    riscv_write_mtvec = csr_ops[CSR_MTVEC].write;
    csr_ops[CSR_MTVEC].write = write_mtvec;
}

/* gdb reads only window 0 of an array CSR, so export the full arrays too. */
static const char *const gdb_array_names[] = {
    "meiea_all",    "meipa_all",    "meifa_all",    "meipra_0_15",
    "meipra_16_31", "meipra_32_47", "meipra_48_61",
};

static int gdb_read_array(CPUState *cs, GByteArray *buffer, int index)
{
    const Xh3irq *x = &HAZARD3(cs)->xh3irq;
    const uint64_t values[ARRAY_SIZE(gdb_array_names)] = {
        x->enabled,     xh3irq_get_pending(x), x->forced,      x->priority[0],
        x->priority[1], x->priority[2],        x->priority[3],
    };

    return gdb_get_reg64(buffer, values[index]);
}

static int gdb_ignore_write(CPUState *, uint8_t *, int)
{
    return sizeof(uint64_t);
}

static void register_gdb_arrays(Hazard3 *s)
{
    GDBFeatureBuilder builder;

    gdb_feature_builder_init(&builder, &s->gdb_arrays, "org.retrosoc.xh3irq",
                             "xh3irq.xml", CPU(s)->gdb_num_regs);
    for (size_t i = 0; i < ARRAY_SIZE(gdb_array_names); i++) {
        gdb_feature_builder_append_reg(&builder, gdb_array_names[i], 64, i,
                                       "uint64", "xh3irq");
    }
    gdb_feature_builder_end(&builder);
    gdb_register_coprocessor(CPU(s), gdb_read_array, gdb_ignore_write,
                             &s->gdb_arrays);
}

static void hazard3_realize(DeviceState *dev, Error **errp)
{
    ERRP_GUARD();

    install_csrs();
    HAZARD3_GET_CLASS(dev)->parent_realize(dev, errp);
    if (!*errp) {
        /* QEMU sets misa.X only for the custom extensions that it knows. */
        cpu_env(CPU(dev))->misa_ext |= RV('X');
        register_gdb_arrays(HAZARD3(dev));
    }
}

static const VMStateDescription vmstate_hazard3 = {
    .name = "retrosoc-hazard3",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_STRUCT(parent_obj, Hazard3, 1, vmstate_hart, Hart),
            VMSTATE_STRUCT(xh3irq, Hazard3, 1, vmstate_xh3irq, Xh3irq),
            VMSTATE_END_OF_LIST(),
        },
};

static void hazard3_init(Object *obj)
{
    RISCVCPU *cpu = RISCV_CPU(obj);

    riscv_cpu_set_misa_ext(&cpu->env, RVI | RVM | RVA | RVC);
    cpu->env.mhartid = HART_LP;
    cpu->cfg.ext_zba = true;
    cpu->cfg.ext_zbb = true;
    cpu->cfg.ext_zbc = true;
    cpu->cfg.ext_zbs = true;
    cpu->cfg.ext_zbkb = true;
    cpu->cfg.ext_zbkx = true;
    cpu->cfg.marchid = HAZARD3_MARCHID;
    cpu->cfg.pmu_mask = MAKE_64BIT_MASK(3, 29);
    hart_set_max_satp_mode(cpu, VM_1_10_MBARE);
    object_property_add_uint64_ptr(obj, "external-levels",
                                   &HAZARD3(obj)->xh3irq.level,
                                   OBJ_PROP_FLAG_READ);
    qdev_init_gpio_in_named(DEVICE(obj), set_external_irq, HAZARD3_IN_EXTERNAL,
                            XH3IRQ_ORDINAL_COUNT);
}

static void hazard3_class_init(ObjectClass *oc, ClassData)
{
    HartClass *hc = RETROSOC_HART_CLASS(oc);
    DeviceClass *dc = DEVICE_CLASS(oc);

    hc->name = "LP";
    hc->hz_at_reset = LP_HZ;
    hc->mcountinhibit_at_reset = COUNTEREN_CY | COUNTEREN_IR;
    hc->reset = hazard3_reset;
    hc->after_trap = hazard3_after_trap;
    RISCV_CPU_CLASS(oc)->after_mret = hazard3_after_mret;
    dc->vmsd = &vmstate_hazard3;
    device_class_set_parent_realize(dc, hazard3_realize,
                                    &HAZARD3_CLASS(oc)->parent_realize);
}

static const TypeInfo hazard3_types[] = { {
    .name = TYPE_HAZARD3,
    .parent = TYPE_RETROSOC_HART,
    .instance_size = sizeof(Hazard3),
    .instance_align = __alignof__(Hazard3),
    .instance_init = hazard3_init,
    .class_size = sizeof(Hazard3Class),
    .class_init = hazard3_class_init,
} };

DEFINE_TYPES(hazard3_types)
