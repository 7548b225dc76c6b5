/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Xh3irq, Hazard3's interrupt controller. */
#include "qemu/osdep.h"
#include "qemu/bitops.h"
#include "hw/core/registerfields.h"
#include "cpu.h"
#include "machine/cpu/xh3irq.h"

FIELD(MEINEXT, UPDATE, 0, 1)
FIELD(MEINEXT, ORDINAL, 2, 9)
FIELD(MEINEXT, NOIRQ, 31, 1)

FIELD(MEICONTEXT, MRETEIRQ, 0, 1)
FIELD(MEICONTEXT, CLEARTS, 1, 1)
FIELD(MEICONTEXT, MSIESAVE, 2, 1)
FIELD(MEICONTEXT, MTIESAVE, 3, 1)
FIELD(MEICONTEXT, ORDINAL, 4, 9)
FIELD(MEICONTEXT, NOIRQ, 15, 1)
FIELD(MEICONTEXT, PREEMPT, 16, 5)
FIELD(MEICONTEXT, PPREEMPT, 24, 4)
FIELD(MEICONTEXT, PPPREEMPT, 28, 4)

/*
 * The low two bits of each level are not implemented, and bits 3:1 are not
 * stored.
 */
constexpr uint32_t MEICONTEXT_MASK = 0xcc1c9ff1;
constexpr uint64_t ORDINAL_MASK = MAKE_64BIT_MASK(0, XH3IRQ_ORDINAL_COUNT);
constexpr int NO_ORDINAL = -1;

constexpr int PRIORITY_WIDTH = 4;
constexpr int PRIORITIES_PER_WORD = 16;
constexpr uint64_t PRIORITY_MASK = 0xccccccccccccccccULL;
constexpr int PRIORITY_STEP = 4;
constexpr int MAX_PREEMPT_LEVEL = 16;

constexpr int WINDOW_WIDTH = 16;
constexpr int WINDOWS_PER_WORD = 4;
constexpr int BIT_ARRAY_INDEX_MASK = 0x1f;
constexpr int MEIPRA_INDEX_MASK = 0x7f;

void xh3irq_reset(Xh3irq *x)
{
    *x = (Xh3irq){ .level = x->level, .context = R_MEICONTEXT_NOIRQ_MASK };
}

uint64_t xh3irq_get_pending(const Xh3irq *x)
{
    return x->level | x->forced;
}

static unsigned get_priority(const Xh3irq *x, unsigned ordinal)
{
    return extract64(x->priority[ordinal / PRIORITIES_PER_WORD],
                     ordinal % PRIORITIES_PER_WORD * PRIORITY_WIDTH,
                     PRIORITY_WIDTH);
}

/*
 * Return the pending, enabled ordinal with the highest priority that is at
 * least @min_priority, or NO_ORDINAL.
 */
[[nodiscard]]
static int select_ordinal(const Xh3irq *x, unsigned min_priority)
{
    int best = NO_ORDINAL;

    for (uint64_t candidates = xh3irq_get_pending(x) & x->enabled; candidates;
         candidates &= candidates - 1) {
        unsigned ordinal = ctz64(candidates);

        if (get_priority(x, ordinal) >= min_priority) {
            best = ordinal;
            min_priority = get_priority(x, ordinal) + 1;
        }
    }
    return best;
}

bool xh3irq_has_request(const Xh3irq *x)
{
    return select_ordinal(x, FIELD_EX32(x->context, MEICONTEXT, PREEMPT)) !=
           NO_ORDINAL;
}

[[nodiscard]]
static int get_next_ordinal(const Xh3irq *x)
{
    return select_ordinal(x, FIELD_EX32(x->context, MEICONTEXT, PPREEMPT));
}

static unsigned get_preempt_level(const Xh3irq *x, int ordinal)
{
    return ordinal == NO_ORDINAL ? MAX_PREEMPT_LEVEL
                                 : get_priority(x, ordinal) + PRIORITY_STEP;
}

static void set_levels(Xh3irq *x, unsigned preempt, unsigned ppreempt,
                       unsigned pppreempt)
{
    x->context = FIELD_DP32(x->context, MEICONTEXT, PREEMPT, preempt);
    x->context = FIELD_DP32(x->context, MEICONTEXT, PPREEMPT, ppreempt);
    x->context = FIELD_DP32(x->context, MEICONTEXT, PPPREEMPT, pppreempt);
}

void xh3irq_handle_trap(Xh3irq *x, bool is_external_interrupt)
{
    if (is_external_interrupt) {
        set_levels(x, get_preempt_level(x, get_next_ordinal(x)),
                   FIELD_EX32(x->context, MEICONTEXT, PREEMPT),
                   FIELD_EX32(x->context, MEICONTEXT, PPREEMPT));
    }
    x->context =
        FIELD_DP32(x->context, MEICONTEXT, MRETEIRQ, is_external_interrupt);
}

void xh3irq_handle_mret(Xh3irq *x)
{
    if (x->context & R_MEICONTEXT_MRETEIRQ_MASK) {
        set_levels(x, FIELD_EX32(x->context, MEICONTEXT, PPREEMPT),
                   FIELD_EX32(x->context, MEICONTEXT, PPPREEMPT), 0);
    }
    x->context &= ~R_MEICONTEXT_MRETEIRQ_MASK;
}

static uint32_t merge_write(const CsrAccess *access, uint32_t old)
{
    return (old & ~access->mask) | (access->value & access->mask);
}

/* QEMU passes the operand of a set or a clear as the mask. */
static uint32_t get_source_operand(const CsrAccess *access)
{
    return access->mask == UINT32_MAX ? access->value : access->mask;
}

static uint32_t access_window(uint64_t *word, unsigned window,
                              uint64_t valid_mask, const CsrAccess *access)
{
    unsigned start = window * WINDOW_WIDTH;
    uint32_t old = extract64(*word, start, WINDOW_WIDTH) << WINDOW_WIDTH;

    *word = valid_mask & deposit64(*word, start, WINDOW_WIDTH,
                                   merge_write(access, old) >> WINDOW_WIDTH);
    return old;
}

static uint32_t access_bit_array(uint64_t *array, const CsrAccess *access)
{
    unsigned window = get_source_operand(access) & BIT_ARRAY_INDEX_MASK;

    if (window >= WINDOWS_PER_WORD) {
        return 0;
    }
    return access_window(array, window, ORDINAL_MASK, access);
}

static uint32_t access_meipra(Xh3irq *x, const CsrAccess *access)
{
    unsigned window = get_source_operand(access) & MEIPRA_INDEX_MASK;
    unsigned word = window / WINDOWS_PER_WORD;
    unsigned ordinal_count;

    if (word >= XH3IRQ_PRIORITY_WORD_COUNT) {
        return 0;
    }
    ordinal_count = MIN(XH3IRQ_ORDINAL_COUNT - word * PRIORITIES_PER_WORD,
                        PRIORITIES_PER_WORD);
    return access_window(&x->priority[word], window % WINDOWS_PER_WORD,
                         PRIORITY_MASK &
                             MAKE_64BIT_MASK(0, ordinal_count * PRIORITY_WIDTH),
                         access);
}

static uint32_t access_meinext(Xh3irq *x, const CsrAccess *access)
{
    int ordinal = get_next_ordinal(x);
    bool noirq = ordinal == NO_ORDINAL;

    if (merge_write(access, 0) & R_MEINEXT_UPDATE_MASK) {
        x->context = FIELD_DP32(x->context, MEICONTEXT, PREEMPT,
                                get_preempt_level(x, ordinal));
        x->context = FIELD_DP32(x->context, MEICONTEXT, NOIRQ, noirq);
        x->context =
            FIELD_DP32(x->context, MEICONTEXT, ORDINAL, noirq ? 0 : ordinal);
    }
    if (noirq) {
        return R_MEINEXT_NOIRQ_MASK;
    }
    if (access->is_guest_read) {
        x->forced &= ~BIT_ULL(ordinal);
    }
    return ordinal << R_MEINEXT_ORDINAL_SHIFT;
}

static uint32_t access_meicontext(Xh3irq *x, const CsrAccess *access,
                                  uint64_t *mie)
{
    uint32_t old = x->context;
    uint32_t written = merge_write(access, old);

    x->context = written & MEICONTEXT_MASK;
    if (written & R_MEICONTEXT_CLEARTS_MASK) {
        old = FIELD_DP32(old, MEICONTEXT, MTIESAVE, !!(*mie & MIP_MTIP));
        old = FIELD_DP32(old, MEICONTEXT, MSIESAVE, !!(*mie & MIP_MSIP));
        *mie &= ~(MIP_MTIP | MIP_MSIP);
    } else {
        *mie |= written & R_MEICONTEXT_MTIESAVE_MASK ? MIP_MTIP : 0;
        *mie |= written & R_MEICONTEXT_MSIESAVE_MASK ? MIP_MSIP : 0;
    }
    return old;
}

uint32_t xh3irq_access_csr(Xh3irq *x, const CsrAccess *access, uint64_t *mie)
{
    uint64_t pending = xh3irq_get_pending(x);

    switch (access->csr) {
    case CSR_MEIEA:
        return access_bit_array(&x->enabled, access);
    case CSR_MEIPA:
        return access_bit_array(&pending, access);
    case CSR_MEIFA:
        return access_bit_array(&x->forced, access);
    case CSR_MEIPRA:
        return access_meipra(x, access);
    case CSR_MEINEXT:
        return access_meinext(x, access);
    default:
        return access_meicontext(x, access, mie);
    }
}

const VMStateDescription vmstate_xh3irq = {
    .name = "xh3irq",
    .version_id = 1,
    .minimum_version_id = 1,
    .fields =
        (const VMStateField[]){
            VMSTATE_UINT64(level, Xh3irq),
            VMSTATE_UINT64(enabled, Xh3irq),
            VMSTATE_UINT64(forced, Xh3irq),
            VMSTATE_UINT64_ARRAY(priority, Xh3irq, XH3IRQ_PRIORITY_WORD_COUNT),
            VMSTATE_UINT32(context, Xh3irq),
            VMSTATE_END_OF_LIST(),
        },
};
