/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The memory that a captured job uses, and its JSON keys. */
#ifndef HW_QEMU_NPU_DEBUG_CAPTURE_MEMORY_H
#define HW_QEMU_NPU_DEBUG_CAPTURE_MEMORY_H

#include "qobject/json-writer.h"
#include "hw/qemu/npu/state.h"

typedef struct JobMemory JobMemory;

JobMemory *job_memory_new(const Apb4Npu *s, uint32_t job_base);
void job_memory_free(JobMemory *m);

void job_memory_add_operands(JobMemory *m, const NpuDescriptor *d);
/* Record `burst` as an injected error: a replay has no flash or XPI window. */
void job_memory_add_rejection(JobMemory *m, const NpuBurstInfo *burst);

/* Call at START, to write "profile" and "timing", and then "memory". */
void job_memory_write_timing(const JobMemory *m, JSONWriter *w);
void job_memory_write_contents(JobMemory *m, JSONWriter *w);
/* Call when the job ends, to write "bus_errors" and "outputs". */
void job_memory_write_bus_errors(const JobMemory *m, JSONWriter *w);
void job_memory_write_outputs(const JobMemory *m, JSONWriter *w);

#endif
