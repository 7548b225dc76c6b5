/* SPDX-License-Identifier: MIT */
/* The memory that a job reads and writes. */
#ifndef HOST_TOOLS_PLUGIN_BUFFERS_H
#define HOST_TOOLS_PLUGIN_BUFFERS_H

#include "host-tools/plugin/guest.h"

typedef enum Operand {
    OPERAND_DESCRIPTOR,
    OPERAND_WEIGHTS,
    OPERAND_PARAMS,
    OPERAND_INPUT0,
    OPERAND_INPUT1,
    OPERAND_OUTPUT,
    OPERAND_COUNT,
} Operand;

/* The job, descriptor and operand that a buffer belongs to. */
typedef struct OperandUse {
    uint32_t job_id;
    uint32_t descriptor;
    Operand operand;
} OperandUse;

/* A strided buffer. The gaps between its rows are not part of it. */
typedef struct Buffer {
    OperandUse use;
    uint32_t base;
    uint32_t rows, row_bytes, stride;
} Buffer;

/*
 * Return the Buffers of the `count` descriptors at `base`, in order of use. The
 * array ends at the first descriptor that is unreadable or invalid.
 */
GArray *collect_job_buffers(Hart hart, uint32_t base, uint32_t count,
                            uint32_t job_id);

bool buffer_contains(const Buffer *buffer, uint32_t address);

#endif
