/* SPDX-License-Identifier: MIT */
/*
 * Listings: sequences of tasks on the host, each ending with its enable entry.
 * In memory, a listing is a GArray of RkEntry.
 */
#ifndef HOST_TOOLS_BACKENDS_RK3588_REGCMD_LISTING_H
#define HOST_TOOLS_BACKENDS_RK3588_REGCMD_LISTING_H

#include "host-tools/backends/rk3588/interpreter/interpreter.h"
#include "host-tools/backends/rk3588/regcmd/task.h"

/*
 * Parse little-endian entries, or text with a block, an offset and a value on
 * each line. The format is detected from the contents.
 */
[[nodiscard]]
GArray *rk_listing_parse(const char *data, size_t bytes, GError **error);
[[nodiscard]]
GArray *rk_listing_read(const char *path, GError **error);

GString *rk_listing_format_binary(const GArray *entries);
GString *rk_listing_format_tsv(const GArray *entries);
GString *rk_listing_disassemble(const GArray *entries);

/* Return the register's name, or "(filler)", "(marker)" or "(unknown)". */
const char *rk_entry_get_name(RkEntry entry);

typedef struct RkRequest {
    RkType type;
    RkLayout layout;
    RkShape shape; /* padded */
    bool tiled;    /* split `shape` to stay inside the safe envelope */
    uint32_t base; /* program address; A, B and C follow, page-aligned */
} RkRequest;

/* Build the tasks for `request`. Each tile of A, B and C is contiguous. */
[[nodiscard]]
GArray *rk_listing_build(const RkRequest *request, GError **error);

typedef struct RkTaskSummary {
    size_t entry_count;
    RkLink link;
    bool decoded; /* whether `op` was filled in */
    RkOperation op;
} RkTaskSummary;

/*
 * Run the interpreter's checks on `entries` without executing them. Unless
 * `memory` is nullptr, each operand must lie in one of its regions. Return an
 * array of RkTaskSummary.
 */
GArray *rk_listing_check(const GArray *entries, const RkMemory *memory,
                         RkDiagnostics *diagnostics);

#endif
