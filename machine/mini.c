/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The retrosoc-mini machine: its options and images. See docs/machine.md. */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu/error-report.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "hw/core/boards.h"
#include "hw/core/cpu.h"
#include "system/tcg.h"
#include "hw/qemu/compat.h"
#include "machine/image.h"
#include "machine/npu-options.h"
#include "machine/soc.h"

#define TYPE_RETROSOC_MINI MACHINE_TYPE_NAME("retrosoc-mini")
OBJECT_DECLARE_SIMPLE_TYPE(MiniState, RETROSOC_MINI)

struct MiniState {
    MachineState parent_obj;

    SocConfig config;
    char *hp_image;
};

[[nodiscard]]
static bool check_options(MiniState *s, Error **errp)
{
    MachineState *machine = MACHINE(s);

    if (machine->ram_size != SDRAM_SIZE) {
        g_autofree char *size = size_to_str(machine->ram_size);

        error_setg(errp,
                   "invalid RAM size %s: retrosoc-mini has 64 MiB of SDRAM",
                   size);
    } else if (machine->cpu_type) {
        error_setg(errp, "the CPU types of retrosoc-mini are fixed: omit -cpu");
    } else if (machine->firmware && !g_str_equal(machine->firmware, "none")) {
        error_setg(errp, "retrosoc-mini has no BIOS: pass '%s' to -kernel",
                   machine->firmware);
    } else if (machine->smp.max_cpus != HART_COUNT) {
        error_setg(errp, "retrosoc-mini has %d harts, not %u: omit -smp",
                   HART_COUNT, machine->smp.max_cpus);
    } else if (s->hp_image && s->config.boot_hart == HART_HP) {
        error_setg(errp, "hp-image conflicts with boot-hart=hp: "
                         "pass HP's image to -kernel");
    } else {
        return true;
    }
    return false;
}

static void load_image(MiniState *s, const char *path, HartId hart)
{
    if (path) {
        /* error_fatal exits on failure. */
        (void)retrosoc_load_image(path, hart, s->config.sram_size,
                                  &s->config.reset_pc[hart], &error_fatal);
    }
}

static void mini_init(MachineState *machine)
{
    MiniState *s = RETROSOC_MINI(machine);

    (void)check_options(s, &error_fatal); /* exits on failure */
    /*
     * QEMU rejects record/replay for several CPUs, whose order it does not
     * record. cpu/scheduler.c makes that order deterministic, so the second
     * hart is declared only now, after that check.
     */
    machine->smp.cpus = HART_COUNT;
    load_image(s, machine->kernel_filename, s->config.boot_hart);
    load_image(s, s->hp_image, HART_HP);
    retrosoc_mini_create(machine, &s->config);
}

[[nodiscard]]
static bool check_not_initialized(Error **errp)
{
    if (phase_check(PHASE_MACHINE_INITIALIZED)) {
        error_setg(errp,
                   "this option cannot change after machine initialisation");
        return false;
    }
    return true;
}

/*
 * Set *@is_second to whether @value is @second. Fail unless it is @first or
 * @second.
 */
[[nodiscard]]
static bool parse_binary_option(const char *option, const char *value,
                                const char *first, const char *second,
                                bool *is_second, Error **errp)
{
    if (!g_str_equal(value, first) && !g_str_equal(value, second)) {
        error_setg(errp, "%s must be %s or %s, not '%s'", option, first, second,
                   value);
        return false;
    }
    if (!check_not_initialized(errp)) {
        return false;
    }
    *is_second = g_str_equal(value, second);
    return true;
}

static char *get_boot_hart(Object *obj, Error **)
{
    HartId hart = RETROSOC_MINI(obj)->config.boot_hart;

    return g_strdup(hart == HART_HP ? "hp" : "lp");
}

static void set_boot_hart(Object *obj, const char *value, Error **errp)
{
    bool is_hp;

    if (parse_binary_option("boot-hart", value, "lp", "hp", &is_hp, errp)) {
        RETROSOC_MINI(obj)->config.boot_hart = is_hp ? HART_HP : HART_LP;
    }
}

static char *get_lp_bus_error(Object *obj, Error **)
{
    bool traps = RETROSOC_MINI(obj)->config.lp_traps_bus_errors;

    return g_strdup(traps ? "trap" : "log");
}

static void set_lp_bus_error(Object *obj, const char *value, Error **errp)
{
    bool traps;

    if (parse_binary_option("lp-bus-error", value, "log", "trap", &traps,
                            errp)) {
        RETROSOC_MINI(obj)->config.lp_traps_bus_errors = traps;
    }
}

static char *get_hp_image(Object *obj, Error **)
{
    return g_strdup(RETROSOC_MINI(obj)->hp_image ?: "");
}

static void set_hp_image(Object *obj, const char *value, Error **errp)
{
    MiniState *s = RETROSOC_MINI(obj);

    if (check_not_initialized(errp)) {
        g_free(s->hp_image);
        s->hp_image = g_strdup(value);
    }
}

static void get_sram_size(Object *obj, Visitor *v, const char *name, void *,
                          Error **errp)
{
    uint64_t size = RETROSOC_MINI(obj)->config.sram_size;

    visit_type_size(v, name, &size, errp);
}

static void set_sram_size(Object *obj, Visitor *v, const char *name, void *,
                          Error **errp)
{
    uint64_t size;

    if (!check_not_initialized(errp) ||
        !visit_type_size(v, name, &size, errp)) {
        return;
    }
    if (size != 4 * KiB &&
        (size < 16 * KiB || size > SRAM_MAX_SIZE || !is_power_of_2(size))) {
        error_setg(errp,
                   "sram-size must be 4K, 16K, 32K, 64K or 128K, "
                   "not %" PRIu64 " bytes",
                   size);
        return;
    }
    RETROSOC_MINI(obj)->config.sram_size = size;
}

static void mini_instance_init(Object *obj)
{
    RETROSOC_MINI(obj)->config = (SocConfig){
        .boot_hart = HART_LP,
        .reset_pc = { LP_RESET_PC, HP_RESET_PC },
        .sram_size = SRAM_DEFAULT_SIZE,
    };
    MACHINE(obj)->smp.max_cpus = HART_COUNT;
    MACHINE(obj)->smp.cores = HART_COUNT;
}

static void mini_instance_finalize(Object *obj)
{
    g_free(RETROSOC_MINI(obj)->hp_image);
}

static void add_options(ObjectClass *oc)
{
    object_class_property_add_str(oc, "boot-hart", get_boot_hart,
                                  set_boot_hart);
    object_class_property_set_description(
        oc, "boot-hart", "Hart that runs -kernel: lp, or hp with the NPU");
    object_class_property_add_str(oc, "hp-image", get_hp_image, set_hp_image);
    object_class_property_set_description(
        oc, "hp-image", "Image that HP runs once LP releases it");
    object_class_property_add_str(oc, "lp-bus-error", get_lp_bus_error,
                                  set_lp_bus_error);
    object_class_property_set_description(
        oc, "lp-bus-error", "On a bus error on LP: log (as the RTL) or trap");
    object_class_property_add(oc, "sram-size", "size", get_sram_size,
                              set_sram_size, nullptr, nullptr);
    object_class_property_set_description(
        oc, "sram-size", "On-chip SRAM: 4K, 16K, 32K (default), 64K or 128K");
    npu_options_class_init(oc);
}

static void mini_class_init(ObjectClass *oc, ClassData)
{
    /* One host thread keeps the harts synchronised under any host load. */
    static GlobalProperty defaults[] = {
        { .driver = "tcg-accel", .property = "thread", .value = "single" },
    };
    MachineClass *mc = MACHINE_CLASS(oc);

    mc->desc = "retroSoC Mini with its NPU";
    mc->init = mini_init;
    mc->max_cpus = HART_COUNT;
    mc->default_ram_id = "retrosoc.sdram";
    mc->default_ram_size = SDRAM_SIZE;
    mc->no_cdrom = true;
    mc->no_floppy = true;
    mc->no_parallel = true;
    compat_props_add(mc->compat_props, defaults, ARRAY_SIZE(defaults));
    add_options(oc);
}

static const TypeInfo mini_types[] = { {
    .name = TYPE_RETROSOC_MINI,
    .parent = TYPE_MACHINE,
    .instance_size = sizeof(MiniState),
    .instance_init = mini_instance_init,
    .instance_finalize = mini_instance_finalize,
    .class_init = mini_class_init,
    .interfaces = RISCV32_MACHINE_INTERFACES,
} };

DEFINE_TYPES(mini_types)
