/* SPDX-License-Identifier: MIT */
/* Tests Xh3irq's windows, priorities and pre-emption through its force bits. */
#include "probe.h"

#define ENCODE_WINDOW(index, bits) ((uint32_t)(bits) << 16 | (index))
#define ENCODE_ORDINAL(ordinal) \
    ENCODE_WINDOW((ordinal) / 16, 1u << (ordinal) % 16)
#define NOIRQ 0x80000000u
#define CONTEXT_AT_RESET 0x8000u
#define MRETEIRQ 0x1u
#define CLEARTS 0x2u
#define MIE_MSIE 0x8u

/* The stack of pre-emption levels, as meicontext shows it. */
#define ENCODE_LEVELS(preempt, ppreempt, pppreempt) \
    ((preempt) << 16 | (ppreempt) << 24 | (uint32_t)(pppreempt) << 28)

/* The ordinals under test, named for their priorities. */
enum TestOrdinal {
    LOW = 5,
    SECOND_LOW = 6,
    MIDDLE = 31,
    HIGH = 61
};

static volatile uint32_t contexts[4], entry_count, exit_count, exit_order;

static void enable_irq(uint32_t ordinal, uint32_t priority)
{
    RS_CSR_SET(0xbe3, ENCODE_WINDOW(ordinal / 4, priority << ordinal % 4 * 4));
    RS_CSR_SET(0xbe0, ENCODE_ORDINAL(ordinal));
}

static void force_irq(uint32_t ordinal)
{
    RS_CSR_SET(0xbe2, ENCODE_ORDINAL(ordinal));
}

static void check_windows(void)
{
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe5), CONTEXT_AT_RESET);
    RS_CSR_WRITE(0xbe0, ENCODE_WINDOW(3, 0xffff));
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe0), 0);
    RS_CHECK_EQUAL(RS_CSR_CLEAR(0xbe0, ENCODE_WINDOW(3, 0xffff)),
                   ENCODE_WINDOW(0, 0x3fff));
    RS_CHECK_EQUAL(RS_CSR_SET(0xbe0, 3), 0);
    RS_CSR_WRITE(0xbe0, ENCODE_WINDOW(4, 0xffff));
    RS_CHECK_EQUAL(RS_CSR_SET(0xbe0, 4) | RS_CSR_READ(0xbe0), 0);

    RS_CSR_WRITE(0xbe3, ENCODE_WINDOW(15, 0xffff));
    RS_CHECK_EQUAL(RS_CSR_WRITE(0xbe3, 15), ENCODE_WINDOW(0, 0x00cc));
    RS_CSR_WRITE(0xbe1, ENCODE_WINDOW(1, 0xffff));
    force_irq(MIDDLE);
    RS_CHECK_EQUAL(RS_CSR_SET(0xbe1, 1), ENCODE_WINDOW(0, 0x8000));
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe4), NOIRQ);
    RS_CSR_CLEAR(0xbe2, ENCODE_ORDINAL(MIDDLE));
}

static void check_arbitration(void)
{
    force_irq(SECOND_LOW);
    force_irq(LOW);
    force_irq(HIGH);
    RS_CHECK_EQUAL(RS_CSR_READ(mip), RS_MIE_MEIE);
    RS_CHECK_EQUAL(RS_CSR_SET(0xbe4, 1), HIGH << 2);
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe5), ENCODE_LEVELS(16, 0, 0) | HIGH << 4);
    RS_CHECK_EQUAL(RS_CSR_READ(mip), 0);

    RS_CSR_WRITE(0xbe5, ENCODE_LEVELS(0, 4, 0));
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe4), NOIRQ);
    RS_CSR_WRITE(0xbe5, CONTEXT_AT_RESET);
    __asm__ volatile("csrw 0xbe4, zero"); /* no read: force bits stay set */
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe4), LOW << 2);
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe4), SECOND_LOW << 2);
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe4), NOIRQ);
}

static void check_clearts(void)
{
    uint32_t saved;

    RS_CSR_WRITE(mie, UINT32_MAX);
    RS_CHECK_EQUAL(RS_CSR_READ(mie), 0x888);
    saved = RS_CSR_SET(0xbe5, CLEARTS);
    RS_CHECK_EQUAL(saved, CONTEXT_AT_RESET | 0xc);
    RS_CHECK_EQUAL(RS_CSR_READ(mie), RS_MIE_MEIE);
    RS_CSR_WRITE(0xbe5, saved);
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe5), CONTEXT_AT_RESET);
    RS_CHECK_EQUAL(RS_CSR_CLEAR(mie, RS_MIE_MTIE | MIE_MSIE), 0x888);
}

/* An exception clears mreteirq, so that its mret pops nothing. */
static void check_exception(void)
{
    RS_CSR_WRITE(0xbe5, ENCODE_LEVELS(8, 4, 0) | MRETEIRQ);
    RS_CHECK_EQUAL(PROBE_CODE("ecall", 0), MACHINE_ECALL);
    RS_CHECK_EQUAL(RS_CSR_WRITE(0xbe5, CONTEXT_AT_RESET),
                   ENCODE_LEVELS(8, 4, 0));
}

/*
 * MIDDLE pre-empts LOW, and HIGH pre-empts MIDDLE. SECOND_LOW runs after LOW.
 */
__attribute__((interrupt, used)) static void handle_nested_irq(void)
{
    uint32_t context = RS_CSR_READ(0xbe5);
    uint32_t pc = RS_CSR_READ(mepc);
    uint32_t ordinal = RS_CSR_READ(0xbe4) >> 2;
    uint32_t status = RS_CSR_SET(mstatus, RS_MSTATUS_MIE);

    contexts[entry_count++] = context & ~CONTEXT_AT_RESET;
    if (ordinal == LOW) {
        force_irq(SECOND_LOW);
        force_irq(MIDDLE);
    } else if (ordinal == MIDDLE) {
        force_irq(HIGH);
    }
    RS_CSR_WRITE(mstatus, status);
    exit_order = exit_order << 8 | ordinal;
    exit_count++;
    RS_CSR_WRITE(mepc, pc);
    RS_CSR_WRITE(0xbe5, context);
}

__attribute__((naked, aligned(64))) static void vector_table(void)
{
    __asm__(".option push; .option norvc; .rept 11; unimp; .endr;"
            "j handle_nested_irq; .option pop");
}

static void check_nesting(void)
{
    uint32_t mtvec = RS_CSR_WRITE(mtvec, (uint32_t)vector_table | 3);

    RS_CHECK_EQUAL(RS_CSR_READ(mtvec), (uint32_t)vector_table | 1);
    force_irq(LOW);
    RS_CSR_SET(mstatus, RS_MSTATUS_MIE);
    RS_CSR_WRITE(mtvec, mtvec);
    RS_CHECK_EQUAL(exit_count, 4);
    RS_CHECK_EQUAL(exit_order,
                   HIGH << 24 | MIDDLE << 16 | LOW << 8 | SECOND_LOW);
    RS_CHECK_EQUAL(contexts[0], ENCODE_LEVELS(4, 0, 0) | MRETEIRQ);
    RS_CHECK_EQUAL(contexts[1], ENCODE_LEVELS(12, 4, 0) | MRETEIRQ);
    RS_CHECK_EQUAL(contexts[2], ENCODE_LEVELS(16, 12, 4) | MRETEIRQ);
    RS_CHECK_EQUAL(contexts[3], ENCODE_LEVELS(4, 0, 0) | MRETEIRQ);
    RS_CHECK_EQUAL(RS_CSR_READ(0xbe5), CONTEXT_AT_RESET);
}

int main(void)
{
    RS_CSR_CLEAR(mstatus, RS_MSTATUS_MIE);
    check_windows();
    enable_irq(LOW, 0);
    enable_irq(SECOND_LOW, 0);
    enable_irq(MIDDLE, 8);
    enable_irq(HIGH, 12);
    check_arbitration();
    check_clearts();
    check_exception();
    check_nesting();
    return 0;
}
