/* SPDX-License-Identifier: MIT */
/* Prints each rule violation to standard error, once. */
#ifndef HOST_TOOLS_PLUGIN_DIAGNOSTICS_H
#define HOST_TOOLS_PLUGIN_DIAGNOSTICS_H

#include "host-tools/plugin/buffers.h"

typedef enum Rule {
    RULE_MISSING_CLEAN,
    RULE_DISCARDED_WRITE,
    RULE_DIRTY_OUTPUT,
    RULE_STALE_OUTPUT,
    RULE_SHARED_LINE,
    RULE_FENCE_BEFORE_START,
    RULE_FENCE_AFTER_END,
    RULE_LIVE_WRITE,
    RULE_EARLY_READ,
    RULE_NOT_OWNER,
} Rule;

/* Report that `site` violated `rule` at `address`, in the operand `use`. */
void diagnostics_report_violation(Rule rule, const Site *site, uint32_t address,
                                  OperandUse use);
void diagnostics_warn_unchecked(uint32_t job_id, uint32_t first_descriptor,
                                int line_limit);
bool diagnostics_has_violations(void);

#endif
