/* SPDX-License-Identifier: MIT */
/*
 * librsnpu: the retroSoC Mini NPU as a golden model for test benches.
 *
 * Map memory into an instance, then either run complete jobs or drive its
 * registers and clock. Instances share no state; use each from one thread at a
 * time. Time is in cycles of the NPU's clock, and advances only on request.
 */
#ifndef RSNPU_RSNPU_H
#define RSNPU_RSNPU_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RSNPU_API __attribute__((visibility("default")))

typedef struct rsnpu rsnpu_t;

/* After a call on an instance has failed, rsnpu_error() has the details. */
typedef enum rsnpu_status {
    RSNPU_OK = 0,
    RSNPU_EINVAL = -1,   /* an invalid argument */
    RSNPU_EREFUSED = -2, /* the NPU responded with PSLVERR */
    RSNPU_EKERNELS = -3, /* this host has no such kernel set */
} rsnpu_status_t;

RSNPU_API const char *rsnpu_version(void);
RSNPU_API const char *rsnpu_status_text(rsnpu_status_t status);

/* Instances */

/*
 * Return the name of kernel set `index` among those that this host supports, in
 * order of preference, or NULL if `index` is out of range.
 */
RSNPU_API const char *rsnpu_available_kernels(unsigned index);

/*
 * Create an NPU in its hard reset state, with no memory. `kernels` names a
 * kernel set; NULL selects $RSNPU_KERNELS, or else the preferred set. On
 * failure, *npu is NULL.
 */
RSNPU_API rsnpu_status_t rsnpu_create(rsnpu_t **npu, const char *kernels);
RSNPU_API void rsnpu_destroy(rsnpu_t *npu);

/* Return the name of the kernel set that `npu` uses. */
RSNPU_API const char *rsnpu_kernels(const rsnpu_t *npu);

/* Hard reset. Mappings, bus errors, listener and cycle count are preserved. */
RSNPU_API void rsnpu_reset(rsnpu_t *npu);

/*
 * The error message of the last failed call. Valid until the next call on
 * `npu`.
 */
RSNPU_API const char *rsnpu_error(const rsnpu_t *npu);

/* Memory */

/* In cycles, up to 1,000,000. r_first and b_delay are at least 1. */
typedef struct rsnpu_timing {
    uint32_t r_first; /* from a read address to its first beat */
    uint32_t r_gap;   /* idle between read beats */
    uint32_t w_gap;   /* idle between write beats */
    uint32_t b_delay; /* from the last write beat to its response */
} rsnpu_timing_t;

/*
 * Get the timing of profile `name` ("soc", "ideal", "sram" or "sdram") at
 * `address`.
 */
RSNPU_API rsnpu_status_t rsnpu_profile(const char *name, uint32_t address,
                                       rsnpu_timing_t *timing);

/*
 * Map the caller's `size` bytes at bus address `base`, until rsnpu_unmap(). A
 * NULL `timing` selects "ideal". Mappings must not overlap. Accesses to
 * unmapped addresses, and writes to a ROM, get DECERR.
 */
RSNPU_API rsnpu_status_t rsnpu_map_ram(rsnpu_t *npu, uint32_t base, void *bytes,
                                       uint32_t size,
                                       const rsnpu_timing_t *timing);
RSNPU_API rsnpu_status_t rsnpu_map_rom(rsnpu_t *npu, uint32_t base,
                                       const void *bytes, uint32_t size,
                                       const rsnpu_timing_t *timing);
RSNPU_API rsnpu_status_t rsnpu_unmap(rsnpu_t *npu, uint32_t base);

typedef enum rsnpu_direction {
    RSNPU_READ,
    RSNPU_WRITE,
} rsnpu_direction_t;

/*
 * Fail accesses to the `length` bytes at `address` with the AXI `response`, 1
 * to 3. An instance holds at most 64 bus errors.
 */
RSNPU_API rsnpu_status_t rsnpu_add_bus_error(rsnpu_t *npu,
                                             rsnpu_direction_t direction,
                                             uint32_t address, uint32_t length,
                                             uint32_t response);
RSNPU_API void rsnpu_clear_bus_errors(rsnpu_t *npu);

/* Jobs */

/* The values of the RESULT_CODE register. */
enum {
    RSNPU_RESULT_NONE,
    RSNPU_RESULT_DONE,
    RSNPU_RESULT_ERROR,
    RSNPU_RESULT_ABORTED,
    RSNPU_RESULT_RESET_CANCELLED,
};

/* In the order of the PERF bank. */
typedef enum rsnpu_counter {
    RSNPU_ACTIVE_CYCLES,
    RSNPU_CLOCK_PAUSE_CYCLES,
    RSNPU_USEFUL_MACS,
    RSNPU_PACK_CYCLES,
    RSNPU_LOCAL_BANK_STALL_CYCLES,
    RSNPU_DMA_READ_BYTES,
    RSNPU_DMA_WRITE_BYTES,
    RSNPU_DMA_STALL_CYCLES,
    RSNPU_REQUANT_STALL_CYCLES,
    RSNPU_RETIRED_DESCRIPTORS,
    RSNPU_COUNTERS
} rsnpu_counter_t;

/*
 * Return a name such as "active_cycles", or NULL if `counter` is out of range.
 */
RSNPU_API const char *rsnpu_counter_name(unsigned counter);

typedef struct rsnpu_result {
    uint64_t counters[RSNPU_COUNTERS];
    uint32_t code; /* RSNPU_RESULT_NONE while the job runs */
    /* The values of the FAULT_* registers. */
    uint32_t fault_code, fault_descriptor, fault_address, fault_info;
    uint32_t errata;      /* bit n: the reference RTL triggers erratum NPU-En */
    char fault_text[256]; /* a description of the fault, or empty */
} rsnpu_result_t;

/*
 * Start `count` descriptors at bus address `base`, run until no event is
 * pending, and acknowledge the interrupt. Returns RSNPU_OK for a job that
 * faults too: the fault is in `result`.
 */
RSNPU_API rsnpu_status_t rsnpu_run_job(rsnpu_t *npu, uint32_t base,
                                       uint32_t count, rsnpu_result_t *result);

/*
 * Get the state of the running job at the current cycle, or else the result of
 * the last job. This has no side effects.
 */
RSNPU_API void rsnpu_get_result(const rsnpu_t *npu, rsnpu_result_t *result);

/* Registers, clock and wires */

/* One APB access, which takes no cycles. On PSLVERR, a read stores 0. */
RSNPU_API rsnpu_status_t rsnpu_read(rsnpu_t *npu, uint32_t offset,
                                    uint32_t *value);
RSNPU_API rsnpu_status_t rsnpu_write(rsnpu_t *npu, uint32_t offset,
                                     uint32_t value);
RSNPU_API rsnpu_status_t rsnpu_write_strobed(rsnpu_t *npu, uint32_t offset,
                                             uint32_t value, uint32_t strobe);

/* Output bytes reach memory in the cycle in which the hardware stores them. */
RSNPU_API rsnpu_status_t rsnpu_advance(rsnpu_t *npu, uint64_t cycles);
RSNPU_API uint64_t rsnpu_cycle(const rsnpu_t *npu);

typedef enum rsnpu_input {
    RSNPU_IN_OWNER_HP,
    RSNPU_IN_OWNER_LOCK,
    RSNPU_IN_QUIESCE,
    RSNPU_IN_RESOURCE_RESET,
    RSNPU_IN_CLOCK_PAUSE,
    RSNPU_IN_FLUSH,
    RSNPU_IN_PCLK_RESET,
    RSNPU_IN_HP_RESET,
} rsnpu_input_t;

enum {
    RSNPU_OUT_IRQ = 1 << 0,
    RSNPU_OUT_IDLE = 1 << 1,
    RSNPU_OUT_PAUSE_ACK = 1 << 2,
    RSNPU_OUT_BLOCK_ACK = 1 << 3, /* a quiesce or resource reset has drained */
};

/* All wires are levels, asserted when not 0. */
RSNPU_API rsnpu_status_t rsnpu_set_input(rsnpu_t *npu, rsnpu_input_t input,
                                         int level);
RSNPU_API uint32_t rsnpu_outputs(const rsnpu_t *npu);

/* Events */

enum {
    RSNPU_EVENT_RETIRE = 1 << 0,  /* a descriptor's output is complete */
    RSNPU_EVENT_ERRATUM = 1 << 1, /* once per erratum and instance */
    RSNPU_EVENT_BURST = 1 << 2, /* a burst has ended; slows the model greatly */
};

/* Later versions may add fields at the end. */
typedef struct rsnpu_event {
    uint32_t kind;
    uint32_t descriptor; /* its index in the job */
    uint64_t cycle;      /* as rsnpu_cycle(); for a burst, its first cycle */
    const char *text;    /* of an erratum; valid during the call */
    /* A burst. */
    rsnpu_direction_t direction;
    uint32_t address, bytes, beats, response;
    uint64_t cycles;
} rsnpu_event_t;

/*
 * A listener may read mapped memory and call functions that take a const `npu`.
 */
typedef void rsnpu_listener_t(void *opaque, const rsnpu_event_t *event);

/* Replace the listener. `events` is the mask of RSNPU_EVENT_* that it gets. */
RSNPU_API void rsnpu_listen(rsnpu_t *npu, uint32_t events,
                            rsnpu_listener_t *listener, void *opaque);

#ifdef __cplusplus
}
#endif

#endif
