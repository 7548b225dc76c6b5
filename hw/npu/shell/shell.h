/* SPDX-License-Identifier: MIT */
/* State of the NPU's shell: registers and lifecycle. Private to hw/npu. */
#ifndef HW_NPU_SHELL_SHELL_H
#define HW_NPU_SHELL_SHELL_H

#include "hw/npu/schedule/job.h"

/* Upper bound of the clock, low enough that no sum of cycles wraps. */
constexpr uint64_t NPU_LAST_CYCLE = UINT64_C(1) << 60;

typedef struct NpuPerfBank {
    uint64_t counters[NPU_COUNTER_COUNT];
    uint32_t job_id, generation;
} NpuPerfBank;

/* The registers that a PCLK or soft reset clears. */
typedef struct NpuRegisters {
    uint32_t irq_state, irq_enable;
    uint32_t job_base, job_count, job_id, timeout_cycles;
    bool result_valid;
    uint32_t result_job_id, result_code, completed_descriptors;
    uint32_t fault_descriptor, fault_code, fault_address, fault_info;
    bool snapshot_valid;
    NpuPerfBank bank;
} NpuRegisters;

/* Deferred actions of the shell. Those due in one cycle run in this order. */
typedef enum NpuDeadline {
    NPU_DEADLINE_CAPTURE,
    NPU_DEADLINE_SNAPSHOT,
    NPU_DEADLINE_RESULT,
    NPU_DEADLINE_RECOVERY,
    NPU_DEADLINE_COUNT
} NpuDeadline;

/* The launch slot: the shell's state for the current job. */
typedef struct NpuLaunch {
    bool active;
    bool reset;         /* cancelled by a reset or flush */
    bool orphaned;      /* a PCLK reset has discarded its result */
    bool counters_lost; /* an HP reset has cleared its counters */
    uint32_t id;
    uint64_t start_cycle;
    uint64_t origin; /* the job's cycle 0; incremented by each paused cycle */
    uint64_t paused_cycles;
    NpuStagingLayout layout;
} NpuLaunch;

/* All migrated state that a hard reset clears, except for the job. */
typedef struct NpuShell {
    NpuRegisters regs;
    NpuLaunch launch;
    uint32_t inputs; /* bit mask of NpuInputs */
    bool irq, paused;
    bool recovering;
    bool restarts_generation; /* this recovery follows a reset of the shell */
    uint32_t generation;
    bool local_state_armed;
    NpuPerfBank captured; /* snapshot not yet published to the PERF bank */
    uint64_t deadlines[NPU_DEADLINE_COUNT];
    NpuTraffic traffic; /* of earlier jobs */
} NpuShell;

typedef struct NpuState {
    uint64_t now;
    uint32_t errata_reported;
    NpuShell shell;
    NpuJob job;
    NpuBus bus;
    NpuLocalStore local;
} NpuState;

/* The cached result of a lookahead. */
typedef struct NpuLookahead {
    uint64_t cycle; /* job cycle at which it ended; 0 if invalid */
    bool finishes;  /* the job ends cleanly; its result is the next event */
} NpuLookahead;

struct Npu {
    NpuState s;
    NpuMemory memory;
    NpuObserver observer;
    NpuCaches caches;
    NpuExecContext ctx;
    NpuLookahead lookahead;
    NpuLocalStore *scratch; /* local store of a lookahead */
};

static inline bool npu_input_is_high(const NpuShell *shell, NpuInput input)
{
    return shell->inputs & 1u << input;
}

static inline bool npu_snapshot_is_pending(const NpuShell *shell)
{
    return shell->deadlines[NPU_DEADLINE_SNAPSHOT] != NPU_NEVER;
}

/* npu.c */

/* Set `*error` from the printf `format`, and return false. */
bool G_GNUC_PRINTF(2, 3) npu_set_error(GError **error, const char *format, ...);
/* Send a shell `event` in the current cycle. */
void npu_emit_shell_event(Npu *npu, NpuEvent *event);
void npu_emit_lifecycle_event(Npu *npu, const char *text);
/* Return the context of the real job, refreshed for the current call. */
NpuExecContext *npu_get_exec_context(Npu *npu);
/* Invalidate the cached lookahead result and predicted retirement of `npu`. */
void npu_invalidate_lookahead(Npu *npu);
NpuResultCode npu_get_job_result(const NpuState *s);

/* validate-state.c */

/* Validate the loaded state `s`, and restore its derived fields. */
[[nodiscard]]
bool npu_finish_state_load(NpuState *s, GError **error);

/* registers.c */

void npu_registers_reset(NpuRegisters *regs);

/* lifecycle.c */

void npu_launch_job(Npu *npu);
void npu_abort_job(Npu *npu);
void npu_soft_reset(Npu *npu);
void npu_request_snapshot(Npu *npu);
/* Update the deadlines and output lines of `npu`, and emit events. */
void npu_update_shell(Npu *npu);
void npu_expire_deadline(Npu *npu, NpuDeadline deadline);

#endif
