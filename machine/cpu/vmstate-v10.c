/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Version 10 of the RISC-V "cpu" migration section, which released streams
 * hold. Later versions of QEMU widened most fields to 64 bits and reject it, so
 * the harts describe it themselves. This layout is fixed: new CPU state belongs
 * in a subsection of vmstate_hart.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "hw/core/sysemu-cpu-ops.h"
#include "migration/qemu-file-types.h"
#include "migration/vmstate.h"
#include "machine/cpu/compat.h"

#ifdef HART_NEEDS_VMSTATE_V10

constexpr int WORD_BITS = 32;
constexpr int PMP_ENTRY_COUNT = 16;

/* QEMU's own description, whose post_load hooks rebuild derived state. */
static const VMStateDescription *upstream_vmsd;

static bool load_word(QEMUFile *f, void *field, size_t size,
                      const VMStateField *, Error **)
{
    stn_he_p(field, size, qemu_get_be32(f));
    return true;
}

static bool save_word(QEMUFile *f, void *field, size_t size,
                      const VMStateField *, JSONWriter *, Error **)
{
    qemu_put_be32(f, ldn_he_p(field, size));
    return true;
}

static bool load_high_word(QEMUFile *f, void *field, size_t,
                           const VMStateField *, Error **)
{
    uint64_t *value = field;

    *value = deposit64(*value, WORD_BITS, WORD_BITS, qemu_get_be32(f));
    return true;
}

static bool save_high_word(QEMUFile *f, void *field, size_t,
                           const VMStateField *, JSONWriter *, Error **)
{
    qemu_put_be32(f, *(const uint64_t *)field >> WORD_BITS);
    return true;
}

/* 32 bits in the stream, zero-extended or truncated to the field's width. */
static const VMStateInfo vmstate_info_word = {
    .name = "uint32",
    .load = load_word,
    .save = save_word,
};

/* Bits 63:32 of a uint64_t. It must follow the word that holds bits 31:0. */
static const VMStateInfo vmstate_info_high_word = {
    .name = "uint32",
    .load = load_high_word,
    .save = save_high_word,
};

#define VMSTATE_WORD(field, state)                     \
    VMSTATE_SINGLE(field, state, 0, vmstate_info_word, \
                   typeof_field(state, field))
#define VMSTATE_HIGH_WORD(field, state) \
    VMSTATE_SINGLE(field, state, 0, vmstate_info_high_word, uint64_t)
#define VMSTATE_TRIGGER_WORDS(field)                            \
    VMSTATE_VARRAY_UINT32(field, RISCVCPU, env.num_triggers, 0, \
                          vmstate_info_word, uint64_t)

static const VMStateDescription *find_upstream_subsection(const char *name)
{
    const VMStateDescription *const *subsection = upstream_vmsd->subsections;

    while (strcmp((*subsection)->name, name) != 0) {
        subsection++;
        assert(*subsection);
    }
    return *subsection;
}

static bool has_pmp(void *opaque)
{
    return RISCV_CPU(opaque)->cfg.pmp;
}

static int pmp_post_load(void *opaque, int version_id)
{
    return find_upstream_subsection("cpu/pmp")->post_load(opaque, version_id);
}

static bool has_triggers(void *opaque)
{
    return RISCV_CPU(opaque)->cfg.debug;
}

[[nodiscard]]
static int debug_post_load(void *opaque, int version_id)
{
    const CPURISCVState *env = &RISCV_CPU(opaque)->env;

    if (env->trigger_cur >= env->num_triggers) {
        return -EINVAL;
    }
    return find_upstream_subsection("cpu/debug")->post_load(opaque, version_id);
}

/* Both harts implement version 1.12 of the privileged architecture. */
static bool has_envcfg(void *)
{
    return true;
}

static int cpu_post_load(void *opaque, int version_id)
{
    return upstream_vmsd->post_load(opaque, version_id);
}

/* clang-format off */
static const VMStateDescription vmstate_pmp_entry = {
    .name = "cpu/pmp/entry",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields = (const VMStateField[]) {
        VMSTATE_WORD(addr_reg, pmp_entry_t),
        VMSTATE_UINT8(cfg_reg, pmp_entry_t),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_pmp = {
    .name = "cpu/pmp",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = has_pmp,
    .post_load = pmp_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_STRUCT_SUB_ARRAY(env.pmp_state.pmp, RISCVCPU, 0,
                                 PMP_ENTRY_COUNT, 0, vmstate_pmp_entry,
                                 pmp_entry_t),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_envcfg = {
    .name = "cpu/envcfg",
    .version_id = 1,
    .minimum_version_id = 1,
    .needed = has_envcfg,
    .fields = (const VMStateField[]) {
        VMSTATE_UINT64(env.menvcfg, RISCVCPU),
        VMSTATE_WORD(env.senvcfg, RISCVCPU),
        VMSTATE_UINT64(env.henvcfg, RISCVCPU),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_debug = {
    .name = "cpu/debug",
    .version_id = 2,
    .minimum_version_id = 2,
    .needed = has_triggers,
    .post_load = debug_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_WORD(env.trigger_cur, RISCVCPU),
        VMSTATE_TRIGGER_WORDS(env.tdata1),
        VMSTATE_TRIGGER_WORDS(env.tdata2),
        VMSTATE_TRIGGER_WORDS(env.tdata3),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_pmu_counter = {
    .name = "cpu/pmu",
    .version_id = 2,
    .minimum_version_id = 2,
    .fields = (const VMStateField[]) {
        VMSTATE_WORD(mhpmcounter_val, PMUCTRState),
        VMSTATE_HIGH_WORD(mhpmcounter_val, PMUCTRState),
        VMSTATE_WORD(mhpmcounter_prev, PMUCTRState),
        VMSTATE_HIGH_WORD(mhpmcounter_prev, PMUCTRState),
        VMSTATE_END_OF_LIST()
    },
};

static const VMStateDescription vmstate_cpu_v10 = {
    .name = "cpu",
    .version_id = 10,
    .minimum_version_id = 10,
    .post_load = cpu_post_load,
    .fields = (const VMStateField[]) {
        VMSTATE_ARRAY(env.gpr, RISCVCPU, 32, 0, vmstate_info_word, uint64_t),
        VMSTATE_UINT64_ARRAY(env.fpr, RISCVCPU, 32),
        VMSTATE_UINT8_ARRAY(env.miprio, RISCVCPU, 64),
        VMSTATE_UINT8_ARRAY(env.siprio, RISCVCPU, 64),
        VMSTATE_WORD(env.pc, RISCVCPU),
        VMSTATE_WORD(env.load_res, RISCVCPU),
        VMSTATE_WORD(env.load_val, RISCVCPU),
        VMSTATE_WORD(env.frm, RISCVCPU),
        VMSTATE_WORD(env.badaddr, RISCVCPU),
        VMSTATE_WORD(env.guest_phys_fault_addr, RISCVCPU),
        VMSTATE_WORD(env.priv_ver, RISCVCPU),
        VMSTATE_WORD(env.vext_ver, RISCVCPU),
        VMSTATE_UINT32(env.misa_mxl, RISCVCPU),
        VMSTATE_UINT32(env.misa_ext, RISCVCPU),
        VMSTATE_UNUSED(4),
        VMSTATE_UINT32(env.misa_ext_mask, RISCVCPU),
        VMSTATE_WORD(env.priv, RISCVCPU),
        VMSTATE_BOOL(env.virt_enabled, RISCVCPU),
        VMSTATE_UINT64(env.resetvec, RISCVCPU),
        VMSTATE_WORD(env.mhartid, RISCVCPU),
        VMSTATE_UINT64(env.mstatus, RISCVCPU),
        VMSTATE_UINT64(env.mip, RISCVCPU),
        VMSTATE_UINT64(env.miclaim, RISCVCPU),
        VMSTATE_UINT64(env.mie, RISCVCPU),
        VMSTATE_UINT64(env.mvien, RISCVCPU),
        VMSTATE_UINT64(env.mvip, RISCVCPU),
        VMSTATE_UINT64(env.sie, RISCVCPU),
        VMSTATE_UINT64(env.mideleg, RISCVCPU),
        VMSTATE_WORD(env.satp, RISCVCPU),
        VMSTATE_WORD(env.stval, RISCVCPU),
        VMSTATE_WORD(env.medeleg, RISCVCPU),
        VMSTATE_WORD(env.stvec, RISCVCPU),
        VMSTATE_WORD(env.sepc, RISCVCPU),
        VMSTATE_WORD(env.scause, RISCVCPU),
        VMSTATE_WORD(env.mtvec, RISCVCPU),
        VMSTATE_WORD(env.mepc, RISCVCPU),
        VMSTATE_WORD(env.mcause, RISCVCPU),
        VMSTATE_WORD(env.mtval, RISCVCPU),
        VMSTATE_WORD(env.miselect, RISCVCPU),
        VMSTATE_WORD(env.siselect, RISCVCPU),
        VMSTATE_UINT32(env.scounteren, RISCVCPU),
        VMSTATE_UINT32(env.mcounteren, RISCVCPU),
        VMSTATE_UINT32(env.scountinhibit, RISCVCPU),
        VMSTATE_UINT32(env.mcountinhibit, RISCVCPU),
        VMSTATE_STRUCT_ARRAY(env.pmu_ctrs, RISCVCPU, 32, 0,
                             vmstate_pmu_counter, PMUCTRState),
        VMSTATE_ARRAY(env.mhpmevent_val, RISCVCPU, 32, 0,
                      vmstate_info_word, uint64_t),
        VMSTATE_ARRAY(env.mhpmevent_val, RISCVCPU, 32, 0,
                      vmstate_info_high_word, uint64_t),
        VMSTATE_WORD(env.sscratch, RISCVCPU),
        VMSTATE_WORD(env.mscratch, RISCVCPU),
        VMSTATE_UINT64(env.stimecmp, RISCVCPU),
        VMSTATE_END_OF_LIST()
    },
    .subsections = (const VMStateDescription * const []) {
        &vmstate_pmp,
        &vmstate_envcfg,
        &vmstate_debug,
        nullptr
    },
};
/* clang-format on */

void hart_use_vmstate_v10(CPUClass *cc)
{
    static SysemuCPUOps ops;

    upstream_vmsd = cc->sysemu_ops->legacy_vmsd;
    ops = *cc->sysemu_ops;
    ops.legacy_vmsd = &vmstate_cpu_v10;
    cc->sysemu_ops = &ops;
}

#endif
