/* SPDX-License-Identifier: MIT */
/* Declarations shared by the validation steps. Private to hw/npu. */
#ifndef HW_NPU_ABI_VALIDATE_INTERNAL_H
#define HW_NPU_ABI_VALIDATE_INTERNAL_H

#include <glib.h>

#include "hw/npu/abi/validate.h"

typedef struct NpuValidator {
    const uint32_t *words;
    NpuDescriptor d;
    uint32_t job_base, job_count;
    NpuFaultCode code; /* reported if the current rule fails */
    NpuValidationError *error;
} NpuValidator;

/*
 * Return `condition`. If it is false, set `v->error` to name `word`, its value
 * and the violated `rule`, which is a printf format.
 */
[[nodiscard]]
bool G_GNUC_PRINTF(4, 5) npu_check_rule(const NpuValidator *v, bool condition,
                                        uint32_t word, const char *rule, ...);
[[nodiscard]]
bool npu_check_address(const NpuValidator *v, NpuWord base);

[[nodiscard]]
bool npu_check_sizes(NpuValidator *v);
[[nodiscard]]
bool npu_check_spans(NpuValidator *v);
[[nodiscard]]
bool npu_check_alignment(NpuValidator *v);
[[nodiscard]]
bool npu_check_overlap(NpuValidator *v);

#endif
