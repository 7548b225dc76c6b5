/* SPDX-License-Identifier: MIT */
#include "host-tools/plugin/diagnostics.h"

#include <stdio.h>

#define PREFIX "npu-sanitize: "

static const struct {
    const char *name, *problem, *fix_hint;
} rules[] = {
    [RULE_MISSING_CLEAN] = {
        "missing-clean",
        "HP wrote what the NPU reads, and did not clean it",
        "cbo.clean these lines after the last store, fence, then START",
    },
    [RULE_DISCARDED_WRITE] = {
        "discarded-write",
        "HP invalidated what it wrote for the NPU to read",
        "use cbo.clean or cbo.flush here: cbo.inval drops the new bytes",
    },
    [RULE_DIRTY_OUTPUT] = {
        "dirty-output",
        "HP left a dirty line over the output",
        "cbo.flush the output before START, or an eviction will overwrite it",
    },
    [RULE_STALE_OUTPUT] = {
        "stale-output",
        "HP read output through a line that may be stale",
        "cbo.inval the output after the job has ended, fence, then read",
    },
    [RULE_SHARED_LINE] = {
        "shared-line",
        "HP wrote other data in a line of the output",
        "align the output to 64 bytes, and round its size up to 64",
    },
    [RULE_FENCE_BEFORE_START] = {
        "fence-before-start",
        "no fence orders the job's memory before START",
        "fence after the last store and cache operation, then START",
    },
    [RULE_FENCE_AFTER_END] = {
        "fence-after-end",
        "no fence orders the job's end before this read",
        "fence after seeing the job end, and on HP after cbo.inval",
    },
    [RULE_LIVE_WRITE] = {
        "live-write",
        "a CPU wrote memory that a job still owns",
        "wait for the job's result first; after a timeout, rs_npu_abort_wait()",
    },
    [RULE_EARLY_READ] = {
        "early-read",
        "a CPU read output before it saw the job end",
        "wait for the job's result first; after a timeout, rs_npu_abort_wait()",
    },
    [RULE_NOT_OWNER] = {
        "not-owner",
        "a hart wrote START while the other owns the NPU",
        "have LP hand resource 9 over in the Resource Controller first",
    },
};

static const char *const operand_names[OPERAND_COUNT] = {
    [OPERAND_DESCRIPTOR] = "the words",  [OPERAND_WEIGHTS] = "the weights",
    [OPERAND_PARAMS] = "the parameters", [OPERAND_INPUT0] = "input 0",
    [OPERAND_INPUT1] = "input 1",        [OPERAND_OUTPUT] = "the output",
};

/* Deduplicates reports: one bug affects many instructions and cache lines. */
typedef struct ViolationKey {
    const char *symbol;
    uint32_t pc; /* only where there is no symbol */
    uint16_t rule;
    uint8_t hart, operand;
} ViolationKey;

static GHashTable *reported_keys;

/* Record the violation, and return whether it is the first with its key. */
static bool record_violation(Rule rule, const Site *site, Operand operand)
{
    ViolationKey key = { site->symbol, site->symbol ? 0 : site->pc, rule,
                         site->hart, operand };

    if (!reported_keys) {
        reported_keys =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                  (GDestroyNotify)g_bytes_unref, nullptr);
    }
    return g_hash_table_add(reported_keys, g_bytes_new(&key, sizeof(key)));
}

void diagnostics_report_violation(Rule rule, const Site *site, uint32_t address,
                                  OperandUse use)
{
    g_autofree char *symbol = nullptr;

    if (!record_violation(rule, site, use.operand)) {
        return;
    }
    symbol = g_strescape(site->symbol ? site->symbol : "no symbol", nullptr);
    fprintf(stderr,
            PREFIX "%s: %s\n"
                   "  hart:    %s, pc 0x%08x (%s)\n"
                   "  address: 0x%08x, %s %s of descriptor %u (job %u)\n"
                   "  fix:     %s\n",
            rules[rule].name, rules[rule].problem,
            site->hart == HART_HP ? "HP" : "LP", site->pc, symbol, address,
            rule == RULE_SHARED_LINE ? "beside" : "in",
            operand_names[use.operand], use.descriptor, use.job_id,
            rules[rule].fix_hint);
}

void diagnostics_warn_unchecked(uint32_t job_id, uint32_t first_descriptor,
                                int line_limit)
{
    static bool warned;

    if (!warned) {
        fprintf(stderr,
                PREFIX "job %u exceeds the limit of %d cache lines; "
                       "descriptors from %u on are not checked\n",
                job_id, line_limit, first_descriptor);
    }
    warned = true;
}

bool diagnostics_has_violations(void)
{
    return reported_keys;
}
