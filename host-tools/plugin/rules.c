/* SPDX-License-Identifier: MIT */
#include "host-tools/plugin/rules.h"

#include "host-tools/plugin/diagnostics.h"
#include "host-tools/plugin/shadow.h"

/* Each fence begins a new epoch of its hart. Epoch 0 is "never". */
static uint32_t store_epoch[HART_COUNT] = { 1, 1 };
static uint32_t load_epoch[HART_COUNT] = { 1, 1 };
static uint32_t last_start_epoch[HART_COUNT] = { 1, 1 };

static GArray *live_buffers;
static const Site *start_site;

static const Buffer *get_live_buffer(guint index)
{
    return &g_array_index(live_buffers, Buffer, index);
}

static void visit_live_buffers(SegmentVisitor *visit)
{
    for (guint i = 0; i < live_buffers->len; i++) {
        shadow_visit_buffer(get_live_buffer(i), visit,
                            &get_live_buffer(i)->use);
    }
}

/* Return the live job's first use of `address`. */
static OperandUse find_live_use(uint32_t address)
{
    guint i = 0;

    while (i < live_buffers->len - 1 &&
           !buffer_contains(get_live_buffer(i), address)) {
        i++;
    }
    return get_live_buffer(i)->use;
}

static void check_load(Segment segment, const void *opaque)
{
    const Site *site = opaque;
    const Line *line = segment.line;
    ByteMask output = segment.bytes & (line->pending | line->produced);
    Rule rule;

    if (output & line->pending) {
        rule = RULE_EARLY_READ;
    } else if (site->hart == HART_HP && (output & line->stale)) {
        rule = RULE_STALE_OUTPUT;
    } else if (output &&
               line->visible_epoch[site->hart] == load_epoch[site->hart]) {
        rule = RULE_FENCE_AFTER_END;
    } else {
        return;
    }
    diagnostics_report_violation(
        rule, site, segment_get_address(segment, output), line->producer);
}

void rules_check_load(const Site *site, uint32_t address, unsigned bytes)
{
    shadow_visit_range(address, bytes, check_load, site);
}

static void check_store(Segment segment, const void *opaque)
{
    const Site *site = opaque;
    Line *line = segment.line;

    if (segment.bytes & line->live) {
        uint32_t address =
            segment_get_address(segment, segment.bytes & line->live);

        diagnostics_report_violation(RULE_LIVE_WRITE, site, address,
                                     find_live_use(address));
    } else if (site->hart == HART_HP && line->pending) {
        diagnostics_report_violation(
            RULE_SHARED_LINE, site, segment_get_address(segment, segment.bytes),
            line->producer);
    }
    if (site->hart == HART_HP) {
        line->dirty |= segment.bytes;
        line->stale &= ~segment.bytes;
        line->writer = site;
    }
    line->discarded &= ~segment.bytes;
    line->lost &= ~segment.bytes;
    line->produced &= ~segment.bytes;
    line->write_epoch[site->hart] = store_epoch[site->hart];
}

void rules_check_store(const Site *site, uint32_t address, unsigned bytes)
{
    shadow_visit_range(address, bytes, check_store, site);
}

static void clean_line(Line *line)
{
    if (line->dirty) {
        line->dirty = 0;
        line->write_epoch[HART_HP] = store_epoch[HART_HP];
    }
}

static void invalidate_line(Line *line, const Site *site)
{
    if (line->dirty) {
        line->discarded |= line->dirty;
        line->dirty = 0;
        line->writer = site;
    }
    if (line->stale) {
        line->stale = 0;
        line->visible_epoch[HART_HP] = load_epoch[HART_HP];
    }
}

void rules_apply_cache_op(const Site *site, uint32_t address, CacheOp op)
{
    Line *line = shadow_get_line(address);

    if (line && (op & CACHE_CLEAN)) {
        clean_line(line);
    }
    if (line && (op & CACHE_INVALIDATE)) {
        invalidate_line(line, site);
    }
}

void rules_fence_stores(const Site *site)
{
    store_epoch[site->hart]++;
}

void rules_fence_loads(const Site *site)
{
    load_epoch[site->hart]++;
}

/* Check an operand that the NPU reads, except earlier descriptors' output. */
static void check_input(Segment segment, OperandUse use)
{
    const Line *line = segment.line;
    ByteMask from_cpu = segment.bytes & ~line->pending;
    ByteMask unclean = from_cpu & (line->dirty | line->lost);

    if (unclean) {
        diagnostics_report_violation(RULE_MISSING_CLEAN, line->writer,
                                     segment_get_address(segment, unclean),
                                     use);
    } else if (from_cpu & line->discarded) {
        diagnostics_report_violation(
            RULE_DISCARDED_WRITE, line->writer,
            segment_get_address(segment, from_cpu & line->discarded), use);
    }
}

/*
 * Check an output. An eviction writes back the full line, so any dirty byte
 * counts, except those of inputs, which check_input() has reported.
 */
static void check_output(Segment segment, OperandUse use)
{
    Line *line = segment.line;
    ByteMask dirty = line->dirty & ~line->live;

    if (dirty) {
        diagnostics_report_violation(
            RULE_DIRTY_OUTPUT, line->writer,
            segment_get_address(segment, segment.bytes), use);
    }
    line->pending |= segment.bytes;
    line->producer = use;
}

static void acquire_segment(Segment segment, const void *opaque)
{
    const OperandUse *use = opaque;
    Hart hart = start_site->hart;

    if (use->operand == OPERAND_OUTPUT) {
        check_output(segment, *use);
    } else {
        check_input(segment, *use);
    }
    /* With no fence since the last START, rules_begin_job() has reported it. */
    if (segment.line->write_epoch[hart] == store_epoch[hart] &&
        last_start_epoch[hart] != store_epoch[hart]) {
        diagnostics_report_violation(
            RULE_FENCE_BEFORE_START, start_site,
            segment_get_address(segment, segment.bytes), *use);
        last_start_epoch[hart] = store_epoch[hart];
    }
    segment.line->live |= segment.bytes;
}

void rules_begin_job(const Site *start, GArray *buffers)
{
    live_buffers = buffers;
    start_site = start;
    if (last_start_epoch[start->hart] == store_epoch[start->hart]) {
        diagnostics_report_violation(RULE_FENCE_BEFORE_START, start,
                                     get_live_buffer(0)->base,
                                     get_live_buffer(0)->use);
    }
    visit_live_buffers(acquire_segment);
    last_start_epoch[start->hart] = store_epoch[start->hart];
}

/* A job that failed may have written any part of its output. */
static void release_segment(Segment segment, const void *)
{
    Line *line = segment.line;

    if (line->pending) {
        line->produced |= line->pending;
        line->stale |= line->pending;
        line->discarded &= ~line->pending;
        line->lost &= ~line->pending;
        memcpy(line->visible_epoch, load_epoch, sizeof(load_epoch));
    }
    line->live = line->pending = 0;
}

void rules_end_job(void)
{
    visit_live_buffers(release_segment);
    g_clear_pointer(&live_buffers, g_array_unref);
}

bool rules_has_live_job(void)
{
    return live_buffers;
}

bool rules_can_conflict(uint32_t address, bool is_store)
{
    const Line *line = live_buffers ? shadow_get_line(address) : nullptr;

    return line && (line->pending || (is_store && line->live));
}

static void drop_line(Line *line)
{
    line->lost |= line->dirty;
    line->dirty = line->stale = 0;
}

void rules_reset_hp(void)
{
    shadow_visit_lines(drop_line);
}

void rules_reset_state(void)
{
    g_clear_pointer(&live_buffers, g_array_unref);
    shadow_clear();
}
