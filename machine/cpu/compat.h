/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The differences between QEMU 11.1 and 10.0 in the RISC-V CPU API. */
#ifndef MACHINE_CPU_COMPAT_H
#define MACHINE_CPU_COMPAT_H

#include "cpu.h"
#include "exec/gdbstub.h"
#include "tcg/insn-start-words.h"
#include "hw/qemu/compat.h"

constexpr hwaddr HART_NO_PAGE = UINT64_MAX;

#if QEMU_VERSION_MAJOR >= 11

#include "accel/tcg/cpu-loop.h"
#include "exec/target_page.h"
#include "target/riscv/tcg/csr.h"

/* QEMU's own "cpu" section is not version 10, which the harts migrate. */
#define HART_NEEDS_VMSTATE_V10

/* TypeInfo.class_data of the harts' base type. */
#define HART_CLASS_DATA                         \
    (&(const RISCVCPUDef){                      \
        .misa_mxl_max = MXL_RV32,               \
        .priv_spec = RISCV_PROFILE_ATTR_UNUSED, \
        .vext_spec = RISCV_PROFILE_ATTR_UNUSED, \
        .cfg.max_satp_mode = -1,                \
    })

/* Append the last parameter or argument of a CSR write function. */
#define CSR_RETADDR(...) __VA_OPT__(, __VA_ARGS__)

/* Defined in vmstate-v10.c. */
void hart_use_vmstate_v10(CPUClass *cc);

/*
 * HP has 16 PMP entries, so an access to the CSRs of the other 48 must trap.
 * QEMU treats a CSR with no predicate as unimplemented.
 */
static inline void hart_remove_extra_pmp_csrs(void)
{
    for (int csr = CSR_PMPCFG4; csr <= CSR_PMPCFG15; csr++) {
        csr_ops[csr].predicate = nullptr;
    }
    for (int csr = CSR_PMPADDR16; csr <= CSR_PMPADDR63; csr++) {
        csr_ops[csr].predicate = nullptr;
    }
}

static inline void hart_compat_class_init(ObjectClass *oc)
{
    hart_use_vmstate_v10(CPU_CLASS(oc));
}

static inline void hart_compat_instance_init(RISCVCPU *)
{
    hart_remove_extra_pmp_csrs();
}

/* Set the largest satp mode of @cpu to @mode, a VM_1_10_* value. */
static inline void hart_set_max_satp_mode(RISCVCPU *cpu, int mode)
{
    cpu->cfg.max_satp_mode = mode;
}

/* Return the physical page of @addr, or HART_NO_PAGE if it is not mapped. */
[[nodiscard]]
static inline hwaddr hart_get_physical_page(CPUState *cs, vaddr addr)
{
    TranslateForDebugResult result;

    return cpu_translate_for_debug(cs, addr, &result)
               ? result.physaddr & TARGET_PAGE_MASK
               : HART_NO_PAGE;
}

#else

#define HART_CLASS_DATA nullptr
#define CSR_RETADDR(...)
#define INSN_START_WORDS TARGET_INSN_START_WORDS
#define gdb_register_coprocessor(cpu, get_reg, set_reg, feature) \
    gdb_register_coprocessor(cpu, get_reg, set_reg, feature, 0)

static inline void hart_compat_class_init(ObjectClass *oc)
{
    RISCV_CPU_CLASS(oc)->misa_mxl_max = MXL_RV32;
    CPU_CLASS(oc)->gdb_core_xml_file = "riscv-32bit-cpu.xml";
}

static inline void hart_compat_instance_init(RISCVCPU *cpu)
{
    cpu->cfg.wfi_ends_block = true;
}

static inline void hart_set_max_satp_mode(RISCVCPU *cpu, int mode)
{
    cpu->cfg.satp_mode.supported = BIT(VM_1_10_MBARE) | BIT(mode);
}

[[nodiscard]]
static inline hwaddr hart_get_physical_page(CPUState *cs, vaddr addr)
{
    return cpu_get_phys_page_debug(cs, addr);
}

#endif

#endif
