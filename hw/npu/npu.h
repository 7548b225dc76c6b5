/* SPDX-License-Identifier: MIT */
/*
 * The retroSoC Mini NPU model: registers, jobs and lifecycle.
 *
 * Its clock counts HP cycles, and only npu_advance() and npu_run() advance it.
 * Every other function acts in the current cycle, so a host first advances to
 * its own time, then acts, then reads npu_get_outputs() and
 * npu_get_next_event_cycle().
 */
#ifndef HW_NPU_NPU_H
#define HW_NPU_NPU_H

#include <glib.h>

#include "hw/npu/abi/validate.h"
#include "hw/npu/schedule/observer.h"

constexpr uint64_t NPU_NEVER = UINT64_MAX;

/* Latency from START to the job's cycle 0, and from ABORT to the core. */
constexpr int NPU_COMMAND_CYCLES = 2;
/* Latency from the core's last cycle to the result and its interrupt. */
constexpr int NPU_RESULT_CYCLES = 11;
/* Latency from the end of a reset or flush to READY. */
constexpr int NPU_RECOVERY_CYCLES = 24;

#define NPU_ERROR g_quark_from_static_string("npu-error")

typedef struct Npu Npu;

/*
 * Create an NPU in its hard reset state, at cycle 0. `kernel_set` names a
 * kernel set, or is nullptr for the default. Fails only if that set is
 * unusable.
 */
[[nodiscard]]
Npu *npu_new(const NpuMemory *memory, const char *kernel_set, GError **error);
void npu_free(Npu *npu);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Npu, npu_free)

const char *npu_get_kernel_set_name(const Npu *npu);

/* Install a copy of `observer`, or remove the observer if it is nullptr. */
void npu_set_observer(Npu *npu, const NpuObserver *observer);

/*
 * Hard reset: discard any job, deassert the inputs, and clear stalls and armed
 * faults. The clock and the injected bus errors are preserved.
 */
void npu_reset(Npu *npu);

/* Call after the memory map or its timing changes; not needed for contents. */
void npu_invalidate_memory_map(Npu *npu);

/*
 * Set the staging layout that the next job inherits, to replay a job without
 * its predecessor. Return false if `npu` is busy or `layout` is invalid.
 */
[[nodiscard]]
bool npu_set_staging_layout(Npu *npu, const NpuStagingLayout *layout);

/*
 * Register access. A false result is PSLVERR, and an NPU_EVENT_ACCESS_ERROR
 * gives the reason. A failed read sets `*value` to 0.
 */

[[nodiscard]]
bool npu_read(Npu *npu, uint32_t offset, uint32_t *value);
[[nodiscard]]
bool npu_write(Npu *npu, uint32_t offset, uint32_t value, uint32_t strobe);
/* Like npu_read(), but emits no event. */
[[nodiscard]]
bool npu_peek(const Npu *npu, uint32_t offset, uint32_t *value);

/* Time */

uint64_t npu_get_cycle(const Npu *npu);

/*
 * Run up to and including `cycle`, and return npu_get_cycle(). The result is
 * less than `cycle` if the work budget of one time slice (a few milliseconds)
 * ran out, or after npu_yield().
 */
uint64_t npu_advance(Npu *npu, uint64_t cycle);

/* For observers: end the current npu_advance() or npu_run() at this event. */
void npu_yield(Npu *npu);

/*
 * Return the cycle by which to call npu_advance() again: the next output change
 * or fault, or the end of a time slice. Return NPU_NEVER if no event is
 * pending. The result depends only on the state and memory of `npu`, and is
 * cached.
 */
uint64_t npu_get_next_event_cycle(Npu *npu);

/* Run with an unlimited work budget until no event is pending. */
void npu_run(Npu *npu);

/* Return whether a job, a snapshot or a recovery is in progress. */
bool npu_is_busy(const Npu *npu);

/* Input and output signals */

typedef enum NpuInput {
    NPU_INPUT_OWNER, /* high for HP */
    NPU_INPUT_OWNER_LOCK,
    NPU_INPUT_QUIESCE,
    NPU_INPUT_RESOURCE_RESET,
    NPU_INPUT_CLOCK_PAUSE,
    NPU_INPUT_FLUSH,
    NPU_INPUT_PCLK_RESET,
    NPU_INPUT_HP_RESET,
    NPU_INPUT_COUNT
} NpuInput;

/* Inputs are level-sensitive. A zero-length pulse has its full effect. */
void npu_set_input(Npu *npu, NpuInput input, bool level);
bool npu_get_input(const Npu *npu, NpuInput input);
/* Return a name such as "owner-lock" or "resource-reset". */
const char *npu_get_input_name(NpuInput input);

typedef struct NpuOutputs {
    bool irq;
    bool idle;         /* no job and no outstanding transaction */
    bool pause_ack;    /* paused, with no outstanding burst */
    bool block_ack;    /* a quiesce or resource reset has drained */
    uint32_t isolated; /* bit mask of NpuTargets whose guard has timed out */
} NpuOutputs;

NpuOutputs npu_get_outputs(const Npu *npu);

/* Fault injection. A burst that is already in progress is not affected. */

constexpr int NPU_MAX_BUS_ERRORS = 64;

typedef struct NpuBusError {
    bool write;
    uint32_t address;
    uint64_t length;
    NpuResponse response;
} NpuBusError;

/*
 * Replace the injected bus errors with the `count` entries of `errors`. Return
 * false, and change nothing, if `count` exceeds NPU_MAX_BUS_ERRORS or an entry
 * is empty, ends beyond 2^32 or has the response OKAY.
 */
[[nodiscard]]
bool npu_set_bus_errors(Npu *npu, const NpuBusError *errors, size_t count);
const NpuBusError *npu_get_bus_errors(const Npu *npu, size_t *count);
bool npu_bus_error_is_valid(const NpuBusError *error);

/* Give the next burst a wrong ID. Only a flush or HP reset ends that job. */
void npu_inject_protocol_error(Npu *npu);
/* Fail the running job now, or else the next job in its first cycle. */
void npu_inject_local_state_error(Npu *npu);
/*
 * Stall `target` for the next `cycles` cycles. NPU_NEVER stalls it
 * indefinitely, and 0 ends a stall.
 */
void npu_inject_stall(Npu *npu, NpuTarget target, uint64_t cycles);

/* Inspection */

typedef struct NpuFault {
    NpuFaultCode code;
    uint32_t descriptor, address, info;
    char text[NPU_TEXT_SIZE]; /* "descriptor 2: K_SLICE (word 15) is..." */
} NpuFault;

/* Status of the running job, or else of the last; all zero before the first. */
typedef struct NpuView {
    bool active; /* from START until NPU_EVENT_END */
    uint32_t job_base, job_count, job_id, timeout_cycles;
    uint64_t start_cycle; /* the cycle of START */
    uint32_t descriptor;  /* current index; job_count once all have retired */
    NpuPhase phase;
    NpuResultCode result; /* NONE until the core has finished */
    NpuFault fault;
    uint32_t errata; /* NPU_ERRATUM_BITs that this job has triggered */
    NpuStagingLayout staging_layout; /* staging layout at START */
    NpuCost cost;                    /* accumulated up to the current cycle */
} NpuView;

void npu_get_view(const Npu *npu, NpuView *view);
/* Return the traffic of all bursts completed since hard reset. */
NpuTraffic npu_get_traffic(const Npu *npu);

/* Migration: all state, clock and injections included, in a versioned blob. */

constexpr int NPU_MAX_STATE_BYTES = 128 * 1024;

GBytes *npu_save_state(const Npu *npu);
/* Emits no event. If `data` is malformed, fails and leaves `npu` unchanged. */
[[nodiscard]]
bool npu_load_state(Npu *npu, const void *data, size_t size, GError **error);

#endif
