/* SPDX-License-Identifier: MIT */
/* A testbench: an NPU after hard reset, with a copy of a vector's memory. */
#ifndef HOST_TOOLS_REPLAY_TESTBENCH_H
#define HOST_TOOLS_REPLAY_TESTBENCH_H

#include "host-tools/replay/vector.h"

typedef struct Testbench {
    const Vector *vector;
    GArray *regions; /* NpuRegion */
    NpuMemory memory;
    Npu *npu;
    GArray *retired_at;     /* uint64_t: job cycle of each retirement */
    GPtrArray *diagnostics; /* the messages of fault and erratum events */
} Testbench;

/* `vector` must outlive the testbench. */
[[nodiscard]]
Testbench *testbench_new(const Vector *vector, GError **error);
void testbench_free(Testbench *testbench);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Testbench, testbench_free)

/* Return the observer that appends to `retired_at` and `diagnostics`. */
NpuObserver testbench_get_observer(Testbench *testbench);

/* Write the job's registers and START. */
void testbench_start(Testbench *testbench);
/*
 * Advance the NPU, and write ABORT so that it reaches the core in job `cycle`.
 */
void testbench_abort_at(Testbench *testbench, uint64_t cycle);
/* Start the job, abort it at vector->abort_at if set, and run until idle. */
void testbench_run(Testbench *testbench);

/*
 * Add a message to `differences` for each result that differs from the vector.
 */
void testbench_compare(Testbench *testbench, GPtrArray *differences);
/*
 * Run the job on a new testbench for each cycle in vector->aborts, and add the
 * first mismatch of each range to `differences`.
 */
[[nodiscard]]
bool testbench_compare_aborts(const Vector *vector, GPtrArray *differences,
                              GError **error);

#endif
