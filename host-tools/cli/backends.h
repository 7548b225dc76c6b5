/* SPDX-License-Identifier: MIT */
/* Select a back end from the command line, and describe the one that ran. */
#ifndef HOST_TOOLS_CLI_BACKENDS_H
#define HOST_TOOLS_CLI_BACKENDS_H

#include "host-tools/backends/backend.h"
#include "host-tools/cli/model.h"
#include "util/json/json.h"

#define BACKEND_NAMES "qemu|engine|reference|rk3588"

/* Bit flags, so that a set of kinds is a mask. */
typedef enum BackendKind {
    BACKEND_NONE = 0,
    BACKEND_QEMU = 1 << 0,
    BACKEND_ENGINE = 1 << 1,
    BACKEND_REFERENCE = 1 << 2,
    BACKEND_RK3588 = 1 << 3,
    /* The back ends that model the retroSoC NPU. They need a package. */
    BACKEND_NPU = BACKEND_QEMU | BACKEND_ENGINE,
} BackendKind;

typedef struct BackendFlags {
    char *backend, *hart, *memory, *errata, *time_limit, *rk3588, *jobs;
    gboolean poll, sanitize;
} BackendFlags;

/* Return the option table that fills *flags. The caller frees it. */
GOptionEntry *backend_flags_build_entries(BackendFlags *flags);
void backend_flags_clear(BackendFlags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BackendFlags, backend_flags_clear)

/* Set *kind from the value of `option`, if it was given. */
[[nodiscard]]
bool backend_kind_parse(const char *option, const char *value,
                        BackendKind *kind, GError **error);
const char *backend_kind_get_name(BackendKind kind);

/*
 * Validate `flags` for the mask `kinds`, and fill *options, which borrows the
 * strings of `flags`.
 */
[[nodiscard]]
bool backend_flags_resolve(const BackendFlags *flags, unsigned kinds,
                           BackendOptions *options, GError **error);

/* Set *job_count to the number of back ends to run in parallel. */
[[nodiscard]]
bool backend_flags_get_job_count(const BackendFlags *flags, unsigned *job_count,
                                 GError **error);

[[nodiscard]]
Backend *backend_open(BackendKind kind, const Model *model,
                      const BackendOptions *options, GError **error);
[[nodiscard]]
bool backend_finish(Backend *backend, GError **error);

/* A copy of a back end's description and counters, which outlives it. */
typedef struct BackendInfo {
    char *name;
    char *description;
    char **op_placement; /* may be nullptr */
    bool has_counters;
    BackendCounters counters;
} BackendInfo;

void backend_info_capture(BackendInfo *info, BackendKind kind,
                          const Backend *backend, const Graph *graph);
void backend_info_clear(BackendInfo *info);

/* Print a `title` line, then one line for each operator placement. */
void backend_info_print(const BackendInfo *info, const Graph *graph,
                        const char *title, FILE *stream);
/* Add "backend", "description" and "placement" to an open object. */
void backend_info_put_json(const BackendInfo *info, const Graph *graph,
                           JsonBuilder *json);

#endif
