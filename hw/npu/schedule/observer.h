/* SPDX-License-Identifier: MIT */
/* Events that the NPU sends to an observer. Observing changes no result. */
#ifndef HW_NPU_SCHEDULE_OBSERVER_H
#define HW_NPU_SCHEDULE_OBSERVER_H

#include "hw/npu/schedule/errata.h"

typedef enum NpuEventKind {
    NPU_EVENT_START,      /* START was accepted; no memory access yet */
    NPU_EVENT_DESCRIPTOR, /* first cycle of a descriptor */
    NPU_EVENT_RETIRE,     /* last cycle of a descriptor; output is stored */
    NPU_EVENT_FAULT,      /* `text`; npu_get_view() has the registers */
    NPU_EVENT_STOP,       /* the job's last active cycle; draining may follow */
    NPU_EVENT_END,        /* the result is published, or lost to a reset */
    NPU_EVENT_ERRATUM,    /* `erratum`, `text`; once per erratum and Npu */
    NPU_EVENT_ACCESS_ERROR, /* PSLVERR on a register access; `text` */
    NPU_EVENT_MEMORY_ERROR, /* `burst` failed without an injection */
    NPU_EVENT_IRQ,          /* `level` */
    NPU_EVENT_LIFECYCLE,    /* `text`: "abort", "paused", "recovered"... */
    NPU_EVENT_PHASE,        /* `phase`, `cycles`; sent when it ends */
    NPU_EVENT_BURST,        /* `burst`, `cycles`; sent when it ends */
} NpuEventKind;

typedef struct NpuBurstInfo {
    uint32_t address, bytes, beats;
    bool write;
    NpuOperand operand;
    NpuResponse response;
} NpuBurstInfo;

typedef struct NpuEvent {
    NpuEventKind kind;
    uint64_t cycle;      /* on the NPU's clock; for a span, its first cycle */
    uint64_t cycles;     /* the length of a span */
    uint64_t job_cycle;  /* `cycle` as ACTIVE_CYCLES counts it */
    uint32_t descriptor; /* index in the job, or NPU_NO_DESCRIPTOR */
    const char *text; /* no final full stop; valid only during the callback */
    NpuErratum erratum;
    NpuPhase phase;
    NpuBurstInfo burst;
    bool level;
} NpuEvent;

typedef struct NpuObserver {
    /*
     * The callback may call only npu_yield() and the functions that take a
     * const Npu.
     */
    void (*notify)(void *opaque, const NpuEvent *event);
    void *opaque;
    bool phases, bursts; /* send these events too; disables the fast path */
    /* Make npu_get_next_event_cycle() stop at each retirement. */
    bool each_retirement;
} NpuObserver;

#endif
