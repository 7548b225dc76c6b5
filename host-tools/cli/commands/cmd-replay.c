/* SPDX-License-Identifier: MIT */
/* rsnpu replay: run captured jobs or RTL vectors, and compare the results. */
#include <inttypes.h>

#include "compiler/report/report.h"
#include "host-tools/cli/commands/commands.h"
#include "host-tools/cli/options.h"
#include "host-tools/replay/testbench.h"
#include "util/error.h"
#include "util/output.h"
#include "util/terminal.h"

typedef enum ReplayStatus {
    REPLAY_MATCHED,
    REPLAY_DIFFERED,
    REPLAY_NOT_COMPARED,
    REPLAY_STATUS_COUNT,
} ReplayStatus;

typedef struct Replay {
    char *name_pattern; /* --only: a glob of job names, or nullptr */
    gboolean quiet;
    JsonBuilder *json; /* nullptr for text */
    uint64_t counts[REPLAY_STATUS_COUNT];
} Replay;

typedef struct JobResult {
    const Testbench *testbench;
    NpuView view;
    GPtrArray *differences;
    ReplayStatus status;
} JobResult;

static const char *const status_names[REPLAY_STATUS_COUNT] = {
    [REPLAY_MATCHED] = "match",
    [REPLAY_DIFFERED] = "differ",
    [REPLAY_NOT_COMPARED] = "not compared",
};

static void print_lines(const char *prefix, const GPtrArray *lines)
{
    for (guint i = 0; i < lines->len; i++) {
        printf("  %s%s\n", prefix, (const char *)lines->pdata[i]);
    }
}

static void print_job_result(const JobResult *result)
{
    const Vector *vector = result->testbench->vector;
    const NpuView *view = &result->view;
    g_autofree char *name = text_make_printable(vector->name);

    printf("%s: %s", name, npu_get_result_name(view->result));
    if (view->fault.code != NPU_FAULT_NONE) {
        printf(" (%s)", npu_get_fault_name(view->fault.code));
    }
    printf(" after %" PRIu64 " cycles, ",
           view->cost.counters[NPU_ACTIVE_CYCLES]);
    if (vector->unreplayable_reason) {
        g_autofree char *reason =
            text_make_printable(vector->unreplayable_reason);

        printf("not compared: %s\n", reason);
    } else {
        printf("%sas %s\n", result->status == REPLAY_MATCHED ? "" : "NOT ",
               vector->results_from_spec ? "specified" : "recorded");
    }
    print_lines("", result->testbench->diagnostics);
    print_lines("mismatch: ", result->differences);
}

static void put_job_result(JsonBuilder *json, const JobResult *result)
{
    const NpuView *view = &result->view;
    const GPtrArray *diagnostics = result->testbench->diagnostics;

    json_open_object(json, nullptr);
    json_put_string(json, "name", result->testbench->vector->name);
    json_put_string(json, "verdict", status_names[result->status]);
    json_put_string(json, "result", npu_get_result_name(view->result));
    json_put_string(json, "fault", npu_get_fault_name(view->fault.code));
    json_put_counters(json, view->cost.counters);
    json_put_strings(json, "notes", (char **)diagnostics->pdata,
                     diagnostics->len);
    json_put_strings(json, "differences", (char **)result->differences->pdata,
                     result->differences->len);
    json_builder_end_object(json);
}

[[nodiscard]]
static bool replay_vector(const Vector *vector, void *opaque, GError **error)
{
    Replay *replay = opaque;

    if (replay->name_pattern &&
        !g_pattern_match_simple(replay->name_pattern, vector->name)) {
        return true;
    }
    g_autoptr(GPtrArray) differences = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Testbench) testbench = testbench_new(vector, error);
    JobResult result = { .testbench = testbench, .differences = differences };

    if (!testbench) {
        return false;
    }
    testbench_run(testbench);
    npu_get_view(testbench->npu, &result.view);
    testbench_compare(testbench, differences);
    if (!testbench_compare_aborts(vector, differences, error)) {
        return false;
    }
    result.status = vector->unreplayable_reason ? REPLAY_NOT_COMPARED
                    : differences->len          ? REPLAY_DIFFERED
                                                : REPLAY_MATCHED;
    replay->counts[result.status]++;
    if (replay->quiet && result.status == REPLAY_MATCHED) {
        return true;
    }
    if (replay->json) {
        put_job_result(replay->json, &result);
    } else {
        print_job_result(&result);
    }
    return output_flush_stdout(error);
}

[[nodiscard]]
static bool print_summary(const Replay *replay, GError **error)
{
    const uint64_t *counts = replay->counts;
    uint64_t job_count = counts[REPLAY_MATCHED] + counts[REPLAY_DIFFERED] +
                         counts[REPLAY_NOT_COMPARED];

    if (job_count == 0) {
        return replay->name_pattern
                   ? fail_invalid_input(error, "no job name matches '%s'",
                                        replay->name_pattern)
                   : fail_invalid_input(error, "the input contains no job");
    }
    if (replay->json) {
        json_builder_end_array(replay->json);
        json_put_int(replay->json, "matched", counts[REPLAY_MATCHED]);
        json_put_int(replay->json, "differed", counts[REPLAY_DIFFERED]);
        json_put_int(replay->json, "not_compared", counts[REPLAY_NOT_COMPARED]);
        json_print_document(replay->json, stdout);
    } else {
        printf("%" PRIu64 " matched, %" PRIu64 " differed, %" PRIu64
               " not compared\n",
               counts[REPLAY_MATCHED], counts[REPLAY_DIFFERED],
               counts[REPLAY_NOT_COMPARED]);
    }
    return counts[REPLAY_DIFFERED] == 0 ||
           fail_execution(error,
                          "%" PRIu64 " of %" PRIu64
                          " jobs differ from the expected results",
                          counts[REPLAY_DIFFERED], job_count);
}

bool command_replay(int argc, char **argv, GError **error)
{
    Replay replay = {};
    gboolean as_json = false;
    const GOptionEntry entries[] = {
        { "only", 0, 0, G_OPTION_ARG_STRING, &replay.name_pattern,
          "Replay the jobs whose names match; * and ? are wild", "PATTERN" },
        { "quiet", 'q', 0, G_OPTION_ARG_NONE, &replay.quiet,
          "Leave out the jobs that match", nullptr },
        { "json", 0, 0, G_OPTION_ARG_NONE, &as_json,
          "Print the results as JSON", nullptr },
        G_OPTION_ENTRY_NULL,
    };
    const Usage usage = {
        .operands = "FILE.jsonl...",
        .summary = "Run captured jobs or RTL vectors on the NPU model, and "
                   "compare the registers,\ncounters and output bytes with "
                   "those recorded.",
        .details = "The machine option npu-capture=FILE writes such a file. A "
                   "job that faults as\nrecorded is a match. FILE may be - for "
                   "standard input.",
        .min_operands = 1,
        .max_operands = INT_MAX,
        .tables = { entries },
    };
    g_auto(GStrv) files = options_parse(&usage, argc, argv, error);
    g_autoptr(JsonBuilder) json = as_json ? json_start_results() : nullptr;
    bool ok = files != nullptr;

    if (json) {
        replay.json = json;
        json_open_array(json, "jobs");
    }
    for (char **file = files; ok && *file; file++) {
        ok = vector_file_foreach(*file, replay_vector, &replay, error);
    }
    ok = ok && print_summary(&replay, error);
    g_free(replay.name_pattern);
    return ok;
}
