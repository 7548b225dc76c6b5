/* SPDX-License-Identifier: MIT */
/* Access to tests/data/rtl-vectors, and assertions on a fixture. */
#ifndef TESTS_UNIT_NPU_GOLDENS_H
#define TESTS_UNIT_NPU_GOLDENS_H

#include "tests/support/unit.h"
#include "tests/unit/npu/fixture.h"

/* Return the lines of `file`, such as "sweeps.jsonl". */
char **read_golden_lines(const char *file);
/* Return the Vectors of `file`, which are cached until the program exits. */
const GPtrArray *get_golden_vectors(const char *file);
/* Return the job `name` from the sweeps, faults, findings or models file. */
const Vector *find_golden(const char *name);
/* Decode descriptor `index` of `vector`. */
NpuDescriptor get_golden_descriptor(const Vector *vector, uint32_t index);

/* Create a fixture for the job `name`, and start the job. */
Fixture *start_golden_job(const char *name);
/* Advance to the first cycle of `phase`, and return that job cycle. */
uint64_t run_until_phase(Fixture *fixture, NpuPhase phase);

void assert_matches_vector(Fixture *fixture);
/* Assert that the NPU becomes READY and that a rerun matches the vector. */
void assert_rerun_matches(Fixture *fixture);
/* Assert that `a` and `b` agree. `variation` names how their runs differ. */
void assert_same_result(const Fixture *a, const Fixture *b,
                        const char *variation);
/* Check STATUS, RESULT_CODE, FAULT_CODE and IRQ_STATE of a finished job. */
void assert_job_ended(Fixture *fixture, NpuResultCode result,
                      NpuFaultCode fault);

#endif
