/* SPDX-License-Identifier: MIT */
/* A testbench with an event log and extra controls, for tests and fuzzing. */
#ifndef TESTS_UNIT_NPU_FIXTURE_H
#define TESTS_UNIT_NPU_FIXTURE_H

#include "host-tools/replay/testbench.h"

/* The model's three execution paths, which must give the same result. */
typedef enum ExecPath {
    EXEC_PATH_FAST,
    EXEC_PATH_STEPWISE, /* every phase and burst is observed */
    EXEC_PATH_CHECKED,  /* memory windows are too small for the kernels */
    EXEC_PATH_COUNT
} ExecPath;

typedef struct Fixture {
    Testbench *bench;
    Npu *npu;
    ExecPath path;
    uint32_t guard_timeout;
    uint32_t yield_mask; /* bit mask of NpuEventKinds */
    uint64_t resolve_count, bytes_written;
    GArray *events; /* NpuEvent */
    GStringChunk *texts;
} Fixture;

Fixture *fixture_new(const Vector *vector, ExecPath path);
void fixture_free(Fixture *fixture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Fixture, fixture_free)

NpuObserver fixture_get_observer(Fixture *fixture);
/* Replace the NPU with a new one that has loaded its saved state. */
[[nodiscard]]
bool fixture_migrate(Fixture *fixture, GError **error);

uint32_t fixture_read(Fixture *fixture, uint32_t offset);
[[nodiscard]]
bool fixture_write(Fixture *fixture, uint32_t offset, uint32_t value);
/* Advance to `cycle`, over as many time slices as necessary. */
void fixture_advance_to(Fixture *fixture, uint64_t cycle);
void fixture_wait_cycles(Fixture *fixture, uint64_t cycles);
void fixture_pulse_input(Fixture *fixture, NpuInput input);
NpuView fixture_get_view(const Fixture *fixture);
uint64_t fixture_get_counter(const Fixture *fixture, NpuCounter counter);

/* Return the last event of `kind`, or nullptr if there is none. */
const NpuEvent *fixture_find_last_event(const Fixture *fixture,
                                        NpuEventKind kind);
unsigned fixture_count_events(const Fixture *fixture, NpuEventKind kind);

/*
 * Return the name of the first difference between `a` and `b`, or nullptr.
 * Their clocks are not compared.
 */
const char *fixture_find_difference(const Fixture *a, const Fixture *b);
bool has_same_memory(const GArray *a, const GArray *b);

/* Recompute the checksum of the saved `state` after a modification. */
void update_state_checksum(uint8_t *state, size_t size);

#endif
