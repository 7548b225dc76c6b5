/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The HP hart: an RV32 VexiiRiscv with an MMU and cache-block instructions. */
#include "qemu/osdep.h"
#include "qemu/range.h"
#include "exec/page-protection.h"
#include "hw/qemu/map.h"
#include "machine/cpu/hart.h"

constexpr int VEXIIRISCV_MARCHID = 46;
constexpr int CACHE_BLOCK_SIZE = 64;
constexpr int EVENT_COUNTER_COUNT = 8;

static int vexiiriscv_get_page_prot(hwaddr page)
{
    static const struct {
        hwaddr base;
        uint64_t size;
        int prot;
    } regions[] = {
        /* Flash is uncached, and an uncached load goes to the MMIO port. */
        { FLASH_BASE, FLASH_SIZE, PAGE_EXEC | PAGE_WRITE },
        { MMIO_BASE, SRAM_BASE - MMIO_BASE, PAGE_READ | PAGE_WRITE },
        { SRAM_BASE, SRAM_MAX_SIZE, PAGE_RWX },
        { SDRAM_BASE, SDRAM_SIZE, PAGE_RWX },
        { QPI_BASE, QPI_SIZE, PAGE_RWX },
        { OPI_BASE, OPI_SIZE, PAGE_RWX },
    };

    for (size_t i = 0; i < ARRAY_SIZE(regions); i++) {
        if (range_covers_byte(regions[i].base, regions[i].size, page)) {
            return regions[i].prot;
        }
    }
    return 0;
}

static void vexiiriscv_init(Object *obj)
{
    RISCVCPU *cpu = RISCV_CPU(obj);

    riscv_cpu_set_misa_ext(&cpu->env,
                           RVI | RVM | RVA | RVF | RVD | RVC | RVS | RVU);
    cpu->env.mhartid = HART_HP;
    cpu->cfg.mmu = true;
    cpu->cfg.pmp = true;
    cpu->cfg.ext_zicbom = true;
    cpu->cfg.cbom_blocksize = CACHE_BLOCK_SIZE;
    cpu->cfg.marchid = VEXIIRISCV_MARCHID;
    cpu->cfg.pmu_mask = MAKE_64BIT_MASK(3, EVENT_COUNTER_COUNT);
    hart_set_max_satp_mode(cpu, VM_1_10_SV32);
}

static void vexiiriscv_class_init(ObjectClass *oc, ClassData)
{
    HartClass *hc = RETROSOC_HART_CLASS(oc);

    hc->name = "HP";
    hc->hz_at_reset = HP_HZ;
    hc->get_page_prot = vexiiriscv_get_page_prot;
}

static const TypeInfo vexiiriscv_types[] = { {
    .name = TYPE_VEXIIRISCV,
    .parent = TYPE_RETROSOC_HART,
    .instance_init = vexiiriscv_init,
    .class_init = vexiiriscv_class_init,
} };

DEFINE_TYPES(vexiiriscv_types)
