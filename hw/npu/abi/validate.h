/* SPDX-License-Identifier: MIT */
/* Descriptor validation, in the same order as the reference RTL. */
#ifndef HW_NPU_ABI_VALIDATE_H
#define HW_NPU_ABI_VALIDATE_H

#include "hw/npu/abi/descriptor.h"
#include "hw/npu/abi/regs.h"

/* Buffer size for any message of the model. */
constexpr int NPU_TEXT_SIZE = 256;

typedef struct NpuValidationError {
    NpuFaultCode code;
    uint32_t word; /* index of the word that FAULT_ADDRESS points to */
    uint32_t step; /* 1 to 13; determines the cycle of the fault */
    /* The field, its value and the rule: "K_SLICE (word 15) is 1025, but..." */
    char text[NPU_TEXT_SIZE];
} NpuValidationError;

/*
 * Validate one descriptor of a job of `job_count` descriptors at `job_base`. If
 * `job_count` is 0, the descriptor array is excluded from the overlap check. On
 * the first violation, set `*error` and return false.
 */
[[nodiscard]]
bool npu_validate_descriptor(const uint32_t words[NPU_DESCRIPTOR_WORDS],
                             uint32_t job_base, uint32_t job_count,
                             NpuValidationError *error);

/* Return the specification's name for `word`, such as "K_SLICE". */
const char *npu_get_word_name(uint32_t word);

#endif
