/* SPDX-License-Identifier: MIT */
/*
 * Firmware that executes a script of step names, which the test loads at SCRIPT
 * for each hart. Each step is a function, so that the plugin's reports name it.
 */
#include "retrosoc/core/csr.h"
#include "retrosoc/core/irq.h"
#include "retrosoc/core/mmio.h"
#include "retrosoc/hal/cache.h"
#include "retrosoc/hal/hp_mailbox.h"
#include "retrosoc/hal/npu.h"
#include "retrosoc/hal/resource.h"
#include "retrosoc/hal/sysctrl.h"
#include "retrosoc/service/test.h"

#define SCRIPT ((const char *)0x38800000 + 0x1000 * RS_HART)
#define physical (*(Memory *)0x38400000)
#define NPU(name) (RS_SOC_NPU_BASE + RS_NPU_REG_##name)
#define WORD(name) [RS_NPU_WORD_##name]

enum {
    DEPTH = 8,
    DESCRIPTOR_COUNT = 2,
    JOB_ID = 7,
    MAX_POLLS = 1000000,
    DELAY_LOOPS = 100000,
};

/* FULLY_CONNECTED from `input` to `intermediate`, then CLAMP to `output`. */
typedef struct Memory {
    uint32_t descriptors[DESCRIPTOR_COUNT][RS_NPU_DESCRIPTOR_WORDS];
    int8_t weights[DEPTH * DEPTH];
    int32_t params[DEPTH][4];
    RS_CACHE_ALIGNED int8_t input[DEPTH];
    RS_CACHE_ALIGNED int8_t intermediate[DEPTH];
    RS_CACHE_ALIGNED int8_t output[DEPTH];
    int8_t adjacent_byte;
} Memory;

static volatile Memory *memory = &physical;
static volatile bool interrupted;

static void write_descriptor(int index, uint32_t opcode, const int8_t *in,
                             const int8_t *out)
{
    static const uint32_t common[RS_NPU_DESCRIPTOR_WORDS] = {
        WORD(INPUT_HW) = 0x00010001,      WORD(CHANNELS) = DEPTH << 16 | DEPTH,
        WORD(OUTPUT_HW) = 0x00010001,     WORD(INPUT0_ROW_BYTES) = DEPTH,
        WORD(OUTPUT_ROW_BYTES) = DEPTH,   WORD(KERNEL_STRIDE) = 0x01010101,
        WORD(TILE_HW) = 0x0101,           WORD(K_SLICE) = 1,
        WORD(INPUT0_BYTES) = DEPTH,       WORD(OUTPUT_BYTES) = DEPTH,
        WORD(ACTIVATION_BOUNDS) = 0x7f80,
    };
    volatile uint32_t *words = memory->descriptors[index];

    for (unsigned i = 0; i < RS_NPU_DESCRIPTOR_WORDS; i++) {
        words[i] = common[i];
    }
    words[RS_NPU_WORD_VERSION_OPCODE] = RS_NPU_DESCRIPTOR_VERSION | opcode;
    words[RS_NPU_WORD_INPUT0_BASE] = (uint32_t)in;
    words[RS_NPU_WORD_OUTPUT_BASE] = (uint32_t)out;
}

static void write_descriptors(void)
{
    volatile uint32_t *dense = memory->descriptors[0];

    write_descriptor(0, RS_NPU_OP_FULLY_CONNECTED, physical.input,
                     physical.intermediate);
    write_descriptor(1, RS_NPU_OP_CLAMP, physical.intermediate,
                     physical.output);
    dense[RS_NPU_WORD_WEIGHT_BASE] = (uint32_t)physical.weights;
    dense[RS_NPU_WORD_WEIGHT_BYTES] = sizeof(physical.weights);
    dense[RS_NPU_WORD_PARAM_BASE] = (uint32_t)physical.params;
    dense[RS_NPU_WORD_PARAM_BYTES] = sizeof(physical.params);
}

static void rewrite_descriptor(void)
{
    memory->descriptors[1][RS_NPU_WORD_K_SLICE] = 1;
}

static void write_weights(void)
{
    memory->weights[1] = 1;
}

static void write_params(void)
{
    memory->params[0][0] = 1;
}

static void write_input(void)
{
    memory->input[2] = 1;
}

static void write_output(void)
{
    memory->output[0] = 1;
}

static void write_adjacent_byte(void)
{
    memory->adjacent_byte = 1;
}

static void read_input(void)
{
    (void)memory->input[0];
}

static void read_output(void)
{
    (void)memory->output[3];
}

/* The HAL's cache calls fence as well, which would hide a missing fence. */
#if RS_HART == RS_HART_HP
#define APPLY_TO_EACH_LINE(instruction)                                       \
    for (unsigned offset = 0; offset < sizeof(Memory);                        \
         offset += RS_CACHE_LINE_BYTES) {                                     \
        __asm__ volatile(instruction " (%0)" ::"r"((uint32_t)memory + offset) \
                         : "memory");                                         \
    }
#else
#define APPLY_TO_EACH_LINE(instruction) __asm__ volatile("nop");
#endif

static void clean_cache(void)
{
    APPLY_TO_EACH_LINE("cbo.clean")
}

static void flush_cache(void)
{
    APPLY_TO_EACH_LINE("cbo.flush")
}

static void invalidate_cache(void)
{
    APPLY_TO_EACH_LINE("cbo.inval")
}

static void fence_all(void)
{
    rs_fence();
}

static void fence_stores(void)
{
    __asm__ volatile("fence w, o");
}

static void fence_loads(void)
{
    __asm__ volatile("fence i, r");
}

static void fence_instructions(void)
{
    __asm__ volatile("fence.i");
}

static void start_job(void)
{
    rs_mmio_write(NPU(JOB_BASE), (uint32_t)physical.descriptors);
    rs_mmio_write(NPU(JOB_COUNT), DESCRIPTOR_COUNT);
    rs_mmio_write(NPU(JOB_ID), JOB_ID);
    rs_mmio_write(NPU(CONTROL), RS_NPU_CONTROL_START);
}

static void wait_until_idle(void)
{
    RS_CHECK_OK(rs_mmio_wait(NPU(STATUS), RS_NPU_STATUS_BUSY, 0, MAX_POLLS));
}

static void clear_irq(void)
{
    RS_CHECK_EQUAL(rs_mmio_read(NPU(RESULT_CODE)), RS_NPU_RESULT_DONE);
    rs_mmio_write(NPU(IRQ_STATE), RS_NPU_IRQ_ALL);
}

static void expire_wait(void)
{
    rs_npu_status_t status;

    RS_CHECK_EQUAL(rs_npu_wait(JOB_ID, 0, &status), RS_ETIMEOUT);
}

static void abort_job(void)
{
    rs_npu_status_t status;

    RS_CHECK_EQUAL(rs_npu_abort_wait(JOB_ID, MAX_POLLS, &status), RS_EIO);
}

static void run_delay_loop(void)
{
    for (volatile int i = 0; i < DELAY_LOOPS; i++) {
    }
}

/* This accesses no NPU register, so only the interrupt signals the end. */
static void handle_interrupt(void)
{
    rs_irq_attach(RS_IRQ_NPU, NULL);
    interrupted = true;
}

static void enable_irq(void)
{
    RS_CHECK_OK(rs_irq_attach(RS_IRQ_NPU, handle_interrupt));
    RS_CHECK_OK(rs_npu_irq_enable(RS_NPU_IRQ_ALL));
}

static void wait_for_irq(void)
{
    rs_irq_sleep_until(&interrupted);
}

static void set_owner_to_hp(void)
{
    RS_CHECK_OK(rs_npu_set_owner(RS_HART_HP, MAX_POLLS));
}

static void run_and_stop_hp(void)
{
    RS_CHECK_OK(rs_hp_start());
    RS_CHECK_EQUAL(rs_mailbox_wait().argument, 0);
    RS_CHECK_OK(rs_hp_stop(MAX_POLLS));
}

/* Enable Sv32 for data accesses, with an alias of all memory at +ALIAS. */
static void enable_paging(void)
{
    enum {
        PAGE_SHIFT = 12,
        MEGAPAGE_SHIFT = 22,
        ENTRY_COUNT = 1024,
        ALIAS = 1 << 30,
        PPN_SHIFT = 20,
        LEAF = 0xcf,
        PMP_ALL = 0x1f,
        SV32_SHIFT = 31,
        MSTATUS_MPP = 0x1800,
        MSTATUS_MPRV_AS_S = 0x20800,
    };
    static uint32_t table[ENTRY_COUNT]
        __attribute__((aligned(1 << PAGE_SHIFT)));

    for (uint32_t i = 0; i < ENTRY_COUNT; i++) {
        table[i] = i % (ALIAS >> MEGAPAGE_SHIFT) << PPN_SHIFT | LEAF;
    }
    RS_CSR_WRITE(pmpaddr0, UINT32_MAX);
    RS_CSR_WRITE(pmpcfg0, PMP_ALL);
    RS_CSR_WRITE(satp, 1u << SV32_SHIFT | (uint32_t)table >> PAGE_SHIFT);
    RS_CSR_CLEAR(mstatus, MSTATUS_MPP);
    RS_CSR_SET(mstatus, MSTATUS_MPRV_AS_S);
    memory = (Memory *)((uint32_t)&physical + ALIAS);
}

#define STEP(function) { #function, function }

static const struct {
    const char *name;
    void (*run)(void);
} steps[] = {
    STEP(write_descriptors),   STEP(rewrite_descriptor), STEP(write_weights),
    STEP(write_params),        STEP(write_input),        STEP(write_output),
    STEP(write_adjacent_byte), STEP(read_input),         STEP(read_output),
    STEP(clean_cache),         STEP(flush_cache),        STEP(invalidate_cache),
    STEP(fence_all),           STEP(fence_instructions), STEP(start_job),
    STEP(wait_until_idle),     STEP(clear_irq),          STEP(expire_wait),
    STEP(abort_job),           STEP(run_delay_loop),     STEP(enable_irq),
    STEP(wait_for_irq),        STEP(set_owner_to_hp),    STEP(enable_paging),
    STEP(fence_stores),        STEP(fence_loads),        STEP(run_and_stop_hp),
};

/* Return `text` after the prefix `name` and a space, or NULL if it differs. */
static const char *skip_step_name(const char *text, const char *name)
{
    while (*name && *text == *name) {
        text++;
        name++;
    }
    return !*name && *text == ' ' ? text + 1 : NULL;
}

static const char *run_step(const char *text)
{
    for (unsigned i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
        const char *rest = skip_step_name(text, steps[i].name);

        if (rest) {
            steps[i].run();
            return rest;
        }
    }
    rs_exit(RS_EXIT_FAILED);
}

int main(void)
{
    for (const char *text = SCRIPT; *text;) {
        text = run_step(text);
    }
    return 0;
}
