/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * A TCG plugin that finds the cache, fence and ownership errors of NPU
 * firmware. QEMU has no caches, so these pass here and fail on the chip.
 * See docs/debugging.md.
 */
#include <stdio.h>

#include "host-tools/plugin/compat.h"
#include "host-tools/plugin/diagnostics.h"
#include "host-tools/plugin/jobs.h"
#include "host-tools/plugin/rules.h"

QEMU_PLUGIN_EXPORT int qemu_plugin_version = QEMU_PLUGIN_VERSION;

/* The MISC-MEM instructions. */
constexpr int OPCODE_MASK = 0x707f; /* with funct3 */
constexpr int OPCODE_FENCE = 0x000f;
constexpr int OPCODE_CBO = 0x200f;
constexpr int FENCE_SUCCESSORS_SHIFT = 20;
constexpr int FENCE_PREDECESSORS_SHIFT = 24;
constexpr int FENCE_W = 1 << 0;
constexpr int FENCE_R = 1 << 1;
constexpr int FENCE_O = 1 << 2;
constexpr int FENCE_I = 1 << 3;
constexpr int CBO_FUNCTION_SHIFT = 20;
constexpr int RS1_SHIFT = 15;
constexpr int GPR_COUNT = 32;

constexpr int HP_CTRL_RELEASE = 1 << 0;
constexpr int HP_STATUS_RUNNING = 1 << 5;

/* Indexed by a CBO instruction's function field. */
static const CacheOp cache_ops[] = { CACHE_INVALIDATE, CACHE_CLEAN,
                                     CACHE_FLUSH };

/* Translated code may be shared by the harts, so it has a Site for each. */
typedef struct Instruction {
    uint64_t key;
    uint32_t word;
    Site sites[HART_COUNT];
} Instruction;

/* With -accel tcg,thread=multi, each hart has a thread. */
static GMutex lock;
static GHashTable *instructions;
static struct qemu_plugin_register *hp_gprs[GPR_COUNT];
static bool fatal;

static const Site *begin_callback(const Instruction *insn, unsigned int vcpu)
{
    g_mutex_lock(&lock);
    return &insn->sites[vcpu == HART_HP];
}

static void end_callback(void)
{
    bool fail = fatal && diagnostics_has_violations();

    fatal &= !fail; /* only one thread may exit */
    g_mutex_unlock(&lock);
    if (fail) {
        exit(EXIT_FAILURE);
    }
}

static uint32_t translate_address(const Site *site, qemu_plugin_meminfo_t info,
                                  uint32_t virtual)
{
    struct qemu_plugin_hwaddr *hardware_address;

    if (site->hart == HART_LP) {
        return virtual;
    }
    hardware_address = qemu_plugin_get_hwaddr(info, virtual);
    if (hardware_address) {
        guest_record_mapping(virtual,
                             qemu_plugin_hwaddr_phys_addr(hardware_address));
    }
    return guest_get_physical_address(virtual);
}

/* HP's reset is complete once LP reads it as stopped, or releases it again. */
static void track_hp_stop(uint32_t address, uint32_t value, bool is_store)
{
    static bool stopping;
    bool is_command = is_store && address == GUEST_HP_CTRL;
    bool is_stopped =
        !is_store && address == GUEST_HP_STATUS && !(value & HP_STATUS_RUNNING);

    if (is_command && !(value & HP_CTRL_RELEASE)) {
        stopping = true;
    } else if (stopping && (is_command || is_stopped)) {
        stopping = false;
        rules_reset_hp();
    }
}

static void handle_register_access(const Site *site, qemu_plugin_meminfo_t info,
                                   uint32_t address)
{
    qemu_plugin_mem_value value = qemu_plugin_mem_get_value(info);

    if (value.type != QEMU_PLUGIN_MEM_VALUE_U32) {
        return;
    }
    if (site->hart == HART_LP) {
        track_hp_stop(address, value.data.u32, qemu_plugin_mem_is_store(info));
    }
    if (qemu_plugin_mem_is_store(info)) {
        jobs_handle_register_write(site, address, value.data.u32);
    } else {
        jobs_handle_register_read(site, address, value.data.u32);
    }
}

static void handle_memory_access(const Site *site, qemu_plugin_meminfo_t info,
                                 uint32_t address)
{
    unsigned bytes = 1u << qemu_plugin_mem_size_shift(info);
    bool is_store = qemu_plugin_mem_is_store(info);

    if (rules_can_conflict(address, is_store)) {
        jobs_check_irq_and_reset(site);
    }
    (is_store ? rules_check_store : rules_check_load)(site, address, bytes);
}

static void handle_access(unsigned int vcpu, qemu_plugin_meminfo_t info,
                          uint64_t virtual, void *insn)
{
    const Site *site = begin_callback(insn, vcpu);
    uint32_t address = translate_address(site, info, virtual);

    if (address < GUEST_RAM_START) {
        handle_register_access(site, info, address);
    } else {
        handle_memory_access(site, info, address);
    }
    end_callback();
}

/* Accept R and W in place of I and O, because the SDK uses "fence rw, rw". */
static void handle_fence(unsigned int vcpu, void *opaque)
{
    const Instruction *insn = opaque;
    const Site *site = begin_callback(insn, vcpu);
    uint32_t predecessors = insn->word >> FENCE_PREDECESSORS_SHIFT;
    uint32_t successors = insn->word >> FENCE_SUCCESSORS_SHIFT;

    jobs_check_irq_and_reset(site);
    if ((predecessors & FENCE_W) && (successors & (FENCE_W | FENCE_O))) {
        rules_fence_stores(site);
    }
    if ((predecessors & (FENCE_R | FENCE_I)) && (successors & FENCE_R)) {
        rules_fence_loads(site);
    }
    end_callback();
}

static uint32_t read_hp_gpr(unsigned index)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    if (!qemu_plugin_read_register(hp_gprs[index], bytes)) {
        g_error("npu-sanitize: cannot read register x%u of HP", index);
    }
    return GUINT32_FROM_LE(*(uint32_t *)bytes->data);
}

static void handle_cache_op(unsigned int vcpu, void *opaque)
{
    const Instruction *insn = opaque;
    const Site *site = begin_callback(insn, vcpu);

    /* LP has no such instruction, and is about to trap. */
    if (site->hart == HART_HP) {
        uint32_t address = guest_get_physical_address(
            read_hp_gpr((insn->word >> RS1_SHIFT) % GPR_COUNT));

        if (rules_can_conflict(address, false)) {
            jobs_check_irq_and_reset(site);
        }
        rules_apply_cache_op(site, address,
                             cache_ops[insn->word >> CBO_FUNCTION_SHIFT]);
    }
    end_callback();
}

/* Return the one Instruction for `source` across translations; never freed. */
static Instruction *intern_instruction(const struct qemu_plugin_insn *source)
{
    [[maybe_unused]]
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    uint32_t pc = qemu_plugin_insn_vaddr(source), word = 0;
    Instruction *insn;
    uint64_t key;

    qemu_plugin_insn_data(source, &word, sizeof(word));
    key = (uint64_t)word << 32 | pc;
    insn = g_hash_table_lookup(instructions, &key);
    if (!insn) {
        const char *symbol = qemu_plugin_insn_symbol(source);

        insn = g_new(Instruction, 1);
        *insn = (Instruction){
            .key = key,
            .word = GUINT32_FROM_LE(word),
            .sites = { { HART_LP, pc, symbol }, { HART_HP, pc, symbol } },
        };
        g_hash_table_insert(instructions, &insn->key, insn);
    }
    return insn;
}

static bool is_fence(uint32_t word)
{
    return (word & OPCODE_MASK) == OPCODE_FENCE;
}

static bool is_cache_op(uint32_t word)
{
    return (word & OPCODE_MASK) == OPCODE_CBO &&
           word >> CBO_FUNCTION_SHIFT < G_N_ELEMENTS(cache_ops);
}

static void instrument_block(struct qemu_plugin_tb *block, void *)
{
    for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
        struct qemu_plugin_insn *source = qemu_plugin_tb_get_insn(block, i);
        Instruction *insn = intern_instruction(source);

        if (is_fence(insn->word)) {
            qemu_plugin_register_vcpu_insn_exec_cb(
                source, handle_fence, QEMU_PLUGIN_CB_NO_REGS, insn);
        } else if (is_cache_op(insn->word)) {
            qemu_plugin_register_vcpu_insn_exec_cb(source, handle_cache_op,
                                                   QEMU_PLUGIN_CB_R_REGS, insn);
        } else {
            qemu_plugin_register_vcpu_mem_cb(source, handle_access,
                                             QEMU_PLUGIN_CB_NO_REGS,
                                             QEMU_PLUGIN_MEM_RW, insn);
        }
    }
}
DEFINE_TRANSLATE_ADAPTER(instrument_block)

/* The list starts with x0 to x31. */
static void handle_vcpu_init(unsigned int vcpu, void *)
{
    g_autoptr(GArray) list = qemu_plugin_get_registers();

    for (guint i = 0; vcpu == HART_HP && i < MIN(list->len, GPR_COUNT); i++) {
        hp_gprs[i] = g_array_index(list, qemu_plugin_reg_descriptor, i).handle;
    }
}
DEFINE_VCPU_INIT_ADAPTER(handle_vcpu_init)

[[nodiscard]]
static bool parse_argument(const char *argument)
{
    g_auto(GStrv) parts = g_strsplit(argument, "=", 2);

    return !g_strcmp0(parts[0], "fatal") &&
           qemu_plugin_bool_parse(parts[0], parts[1], &fatal);
}

QEMU_PLUGIN_EXPORT int qemu_plugin_install(qemu_plugin_id_t id,
                                           const qemu_info_t *info, int argc,
                                           char **argv)
{
    if (!info->system_emulation || strcmp(info->target_name, "riscv32") != 0) {
        fprintf(stderr,
                "npu-sanitize: expected riscv32 system emulation, got %s %s "
                "emulation\n",
                info->target_name, info->system_emulation ? "system" : "user");
        return -1;
    }
    for (int i = 0; i < argc; i++) {
        if (!parse_argument(argv[i])) {
            fprintf(stderr, "npu-sanitize: '%s' is not fatal=on or fatal=off\n",
                    argv[i]);
            return -1;
        }
    }
    instructions = g_hash_table_new(g_int64_hash, g_int64_equal);
    qemu_plugin_register_vcpu_init_cb(id, handle_vcpu_init, nullptr);
    qemu_plugin_register_vcpu_tb_trans_cb(id, instrument_block, nullptr);
    return 0;
}
