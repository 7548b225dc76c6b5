/* SPDX-License-Identifier: MIT */
/* The interface of a back end, which runs a model on samples. */
#ifndef HOST_TOOLS_BACKEND_H
#define HOST_TOOLS_BACKEND_H

#include "compiler/package/package.h"
#include "hw/npu/abi/regs.h"

/* The target size of the samples, or of the results, in one run() call. */
constexpr int BACKEND_BATCH_BYTES = 1 << 20;

/* nullptr, 0 and false select the default. */
typedef struct BackendOptions {
    const char *memory;     /* soc, ideal, sram or sdram */
    const char *errata;     /* off, warn or fatal */
    const char *hart;       /* qemu: lp or hp */
    const char *trace_path; /* qemu: write a timeline */
    bool sanitize;          /* qemu: load the sanitizer plugin */
    bool poll;              /* qemu: the firmware polls instead of sleeping */
    unsigned time_limit;    /* qemu: progress timeout, in host seconds */
    const char *rk3588;     /* auto, interpreter, rknpu or rocket */
} BackendOptions;

/* The NPU's counters for one inference, in the PERF bank's order. */
typedef struct BackendCounters {
    uint64_t value[NPU_COUNTER_COUNT];
} BackendCounters;

/* Receives the tensors of the graph, by index, as they are produced. */
typedef void BackendTensorFn(void *opaque, int tensor_index, const void *data,
                             size_t bytes);

typedef struct Backend Backend;

/* The base type: the first member of each back end's own structure. */
struct Backend {
    /* Run `count` samples. May be called repeatedly, once for each batch. */
    bool (*run)(Backend *backend, const uint8_t *samples, size_t count,
                uint8_t *results, GError **error);
    /* Run `sample`, calling `visit` for each tensor that is materialised. */
    bool (*run_layers)(Backend *backend, const uint8_t *sample,
                       BackendTensorFn *visit, void *opaque, GError **error);
    /* Shut down; some failures are only detected here. May be nullptr. */
    bool (*finish)(Backend *backend, GError **error);
    /* Free the back end, whether or not finish() was called. */
    void (*free)(Backend *backend);

    /* A one-line description for the user. Owned by the back end. */
    const char *description;
    /* For each operator, the name of the unit that runs it. May be nullptr. */
    const char *const *op_placement;
    /* The retroSoC NPU's counters for the last inference of run(), if any. */
    bool has_counters;
    BackendCounters counters;
};

static inline void backend_free(Backend *backend)
{
    backend->free(backend);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Backend, backend_free)

/* The package or graph must outlive the back end. */
[[nodiscard]]
Backend *qemu_backend_new(const Package *package, const BackendOptions *options,
                          GError **error);
[[nodiscard]]
Backend *engine_backend_new(const Package *package,
                            const BackendOptions *options, GError **error);
[[nodiscard]]
Backend *reference_backend_new(const Graph *graph, GError **error);
[[nodiscard]]
Backend *rk3588_backend_new(const Graph *graph, const BackendOptions *options,
                            GError **error);

#endif
