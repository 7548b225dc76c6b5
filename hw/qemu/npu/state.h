/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Internal declarations of the apb4-npu module. Boards use apb4-npu.h. */
#ifndef HW_QEMU_NPU_STATE_H
#define HW_QEMU_NPU_STATE_H

#include "system/memory.h"
#include "hw/core/sysbus.h"
#include "qemu/bitmap.h"
#include "qemu/notify.h"
#include "qemu/timer.h"
#include "hw/npu/npu.h"
#include "hw/qemu/npu/apb4-npu.h"

OBJECT_DECLARE_SIMPLE_TYPE(Apb4Npu, APB4_NPU)

/* The limit of a cycle count: over a month, and too small to overflow. */
constexpr uint64_t APB4_NPU_MAX_CYCLES = UINT64_C(1) << 48;
/* A value in TimingSettings.targets that selects the profile's default. */
constexpr uint32_t APB4_NPU_FROM_PROFILE = UINT32_MAX;

constexpr int APB4_NPU_MAX_TIMING_RULES = 32;
constexpr int APB4_NPU_MAX_INJECTIONS = 64;

typedef struct InputLine {
    Apb4Npu *device;
    NpuInput input;
} InputLine;

typedef enum OutputLine {
    OUTPUT_IRQ,
    OUTPUT_IDLE,
    OUTPUT_PAUSE_ACK,
    OUTPUT_BLOCK_ACK,
    OUTPUT_ISOLATED, /* one for each target */
    OUTPUT_LINE_COUNT = OUTPUT_ISOLATED + NPU_TARGET_COUNT
} OutputLine;

typedef enum ErrataPolicy {
    ERRATA_WARN,
    ERRATA_OFF,
    ERRATA_FATAL,
    ERRATA_POLICY_COUNT
} ErrataPolicy;

typedef enum TargetParameter {
    TARGET_R_FIRST,
    TARGET_R_GAP,
    TARGET_W_GAP,
    TARGET_B_DELAY,
    TARGET_GUARD_TIMEOUT,
    TARGET_PARAMETER_COUNT
} TargetParameter;

/* The timing of a target or, with NPU_TARGET_NONE, of an address range. */
typedef struct TimingRule {
    uint32_t target;
    uint32_t address;
    uint64_t length;
    NpuTiming timing;
} TimingRule;

typedef struct TimingSettings {
    uint32_t profile;
    uint32_t targets[NPU_TARGET_COUNT][TARGET_PARAMETER_COUNT];
    uint32_t rule_count;
    TimingRule rules[APB4_NPU_MAX_TIMING_RULES];
} TimingSettings;

/* These values are in the migration stream. Do not renumber them. */
typedef enum InjectionAction : uint32_t {
    ACTION_ABORT,
    ACTION_SOFT_RESET,
    ACTION_PROTOCOL_ERROR,
    ACTION_LOCAL_STATE_ERROR,
    ACTION_STALL,
    ACTION_INPUT, /* ACTION_INPUT + n drives NpuInput n */
    ACTION_COUNT = ACTION_INPUT + NPU_INPUT_COUNT
} InjectionAction;

/* A pending injection. */
typedef struct Injection {
    InjectionAction action;
    uint32_t subject;  /* the NpuTarget of a stall, or the level of an input */
    uint64_t duration; /* cycles of a stall or pulse; NPU_NEVER if unlimited */
    uint64_t job;      /* the number of the START that it waits for, or 0 */
    uint64_t cycle;    /* relative to that job; absolute if `job` is 0 */
} Injection;

typedef struct InjectionState {
    uint32_t count;
    Injection queue[APB4_NPU_MAX_INJECTIONS];
    uint64_t stalled_until[NPU_TARGET_COUNT];
} InjectionState;

typedef struct Breakpoints {
    unsigned long *retirements; /* a bit for each descriptor, or nullptr */
    bool on_fault;
    char *reason; /* describes the hit; freed when the machine resumes */
} Breakpoints;

typedef struct Timeline Timeline;
typedef struct Capture Capture;

struct Apb4Npu {
    SysBusDevice parent_obj;

    MemoryRegion mmio;
    Npu *npu; /* nullptr until realize */
    InputLine inputs[NPU_INPUT_COUNT];
    qemu_irq outputs[OUTPUT_LINE_COUNT];
    uint32_t output_levels;   /* last driven; a bit for each OutputLine */
    uint32_t board_inputs;    /* a bit for each NpuInput */
    uint32_t injected_inputs; /* ORed with board_inputs for the model */
    ErrataPolicy errata_policy;
    uint64_t started_job_count; /* STARTs since reset */

    /* clock.c */
    uint32_t frequency;
    bool halted;       /* from a breakpoint hit until the machine resumes */
    int64_t origin_ns; /* the virtual time of the NPU's cycle 0 */
    int64_t last_access_ns;   /* the virtual time of the guest's last access */
    int64_t deadline_ns;      /* the virtual time of the next required sync */
    uint64_t poll_sync_cycle; /* polls before this cycle need no sync */
    QEMUTimer *timer;
    VMChangeStateEntry *run_state;

    /* dma.c */
    MemoryRegion *dma_root;
    AddressSpace dma;
    MemoryListener listener;
    GArray *ram_ranges; /* RamRange, in address order */
    qemu_irq dma_rejected;
    uint32_t rejected_address;
    bool rejected_write;
    bool rejection_pending;
    bool map_changed;

    TimingSettings timing;
    InjectionState injections;
    /* Property values that were set before realize, and are applied later. */
    char *deferred_bus_errors;
    char *deferred_injections;

    Breakpoints breakpoints;
    Timeline *timeline;
    bool timeline_bursts;
    Capture *capture;
    Notifier exit_notifier;

    /* layer-names.c */
    char *layer_names_path;
    GPtrArray *layer_names;
    int64_t layer_names_base; /* the first name's address; -1 for any job */
};

/* apb4-npu.c */

/* Pass the OR of the board's and the injected level of `input` to the model. */
void apb4_npu_update_input(Apb4Npu *s, NpuInput input);
/* Return a bit for each OutputLine that the model holds high. */
uint32_t apb4_npu_get_output_levels(const Apb4Npu *s);
void apb4_npu_drive_outputs(Apb4Npu *s);
/* Read the register at `offset` with no side effect; 0 if it is unreadable. */
uint32_t apb4_npu_peek_register(const Apb4Npu *s, uint32_t offset);

/*
 * clock.c. Call apb4_npu_sync_model() before each change to the model, and
 * apb4_npu_update_state() after it. Both do nothing before realize.
 */

void apb4_npu_clock_realize(Apb4Npu *s);
void apb4_npu_clock_unrealize(Apb4Npu *s);
/* Advance the model to the current virtual time. */
void apb4_npu_sync_model(Apb4Npu *s);
/* As apb4_npu_sync_model(), but first charge a guest access's time. */
void apb4_npu_begin_access(Apb4Npu *s);
/*
 * Synchronise and update for a hart's read of STATUS or IRQ_STATE. During a job
 * they change only at the model's next event, so most polls skip both steps.
 */
void apb4_npu_handle_poll(Apb4Npu *s);
/* Drive the outputs and arm the timer. */
void apb4_npu_update_state(Apb4Npu *s);
void apb4_npu_arm_timer(Apb4Npu *s);
/* Defer the update to the timer, where driving an output now is unsafe. */
void apb4_npu_schedule_update(Apb4Npu *s);

/* dma.c */

void apb4_npu_dma_class_init(ObjectClass *oc);
NpuMemory apb4_npu_get_memory(Apb4Npu *s);
void apb4_npu_dma_realize(Apb4Npu *s);
void apb4_npu_dma_unrealize(Apb4Npu *s);
NpuWindow apb4_npu_resolve_window(const Apb4Npu *s, uint32_t address,
                                  bool write);
/* Read DMA memory with no side effect. Return false if any byte is unmapped. */
[[nodiscard]]
bool apb4_npu_read_memory(const Apb4Npu *s, uint64_t address, void *buffer,
                          size_t length);
[[nodiscard]]
bool apb4_npu_read_descriptor(const Apb4Npu *s, uint32_t job_base,
                              uint32_t index,
                              uint32_t words[NPU_DESCRIPTOR_WORDS]);

/* timing.c */

void apb4_npu_timing_class_init(ObjectClass *oc);
void apb4_npu_timing_init(TimingSettings *t);
bool apb4_npu_timing_is_valid(const TimingSettings *t);
/*
 * Set the timing of `window`, which starts at `address`, and limit its length
 * to the range that has this timing.
 */
void apb4_npu_set_window_timing(const TimingSettings *t, uint32_t address,
                                NpuWindow *window);

/* bus-error.c */

void apb4_npu_bus_error_class_init(ObjectClass *oc);
void apb4_npu_bus_error_realize(Apb4Npu *s);

/* inject.c */

void apb4_npu_inject_class_init(ObjectClass *oc);
[[nodiscard]]
bool apb4_npu_queue_injections(Apb4Npu *s, const char *list, Error **errp);
bool apb4_npu_injection_state_is_valid(const InjectionState *injections);
/* Count a START in `start_cycle`, and schedule the injections of that job. */
void apb4_npu_schedule_injections(Apb4Npu *s, uint64_t start_cycle);
/* Return NPU_NEVER if no injection is scheduled. */
uint64_t apb4_npu_get_next_injection_cycle(const Apb4Npu *s);
void apb4_npu_apply_due_injections(Apb4Npu *s);

/* events.c */

void apb4_npu_events_class_init(ObjectClass *oc);
/* Call after a change to the timeline settings or the breakpoints. */
void apb4_npu_update_observer(Apb4Npu *s);
/* Pause all harts until the main loop handles a stop or shutdown request. */
void apb4_npu_pause_harts(void);
/* Request exit status 1, before the guest can report a pass. */
void apb4_npu_fail_run(void);

/* breakpoints.c */

void apb4_npu_check_breakpoints(Apb4Npu *s, const NpuEvent *event);

/* layer-names.c */

void apb4_npu_layer_names_class_init(ObjectClass *oc);
/* Return nullptr if descriptor `index` of the job at `job_base` has no name. */
const char *apb4_npu_get_layer_name(const Apb4Npu *s, uint32_t job_base,
                                    uint32_t index);

/* timeline.c */

void apb4_npu_timeline_class_init(ObjectClass *oc);
void apb4_npu_timeline_handle_event(Apb4Npu *s, const NpuEvent *event);
/* Open the spans that are in progress in a model that had no timeline. */
void apb4_npu_timeline_resume(Apb4Npu *s);
void apb4_npu_timeline_flush(Apb4Npu *s);
void apb4_npu_timeline_close(Apb4Npu *s);

/* capture.c */

void apb4_npu_capture_class_init(ObjectClass *oc);
void apb4_npu_capture_handle_event(Apb4Npu *s, const NpuEvent *event);
/* Flag the running job's line as not replayable. `reason` is static text. */
void apb4_npu_capture_mark_unreplayable(Apb4Npu *s, const char *reason);
/* Write the running job's line now, flagged with `reason`. */
void apb4_npu_capture_truncate_job(Apb4Npu *s, const char *reason);
void apb4_npu_capture_close(Apb4Npu *s);

/* migration.c */

extern const VMStateDescription vmstate_apb4_npu;

#endif
