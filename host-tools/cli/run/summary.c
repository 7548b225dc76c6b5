/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/run/summary.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "compiler/package/schema.h"
#include "compiler/report/report.h"
#include "hw/npu/abi/regs.h"
#include "util/cleanup.h"
#include "util/error.h"
#include "util/output.h"
#include "util/terminal.h"

constexpr int MAX_PRINTED_PREDICTIONS = 10;
constexpr int COPY_BYTES = 1 << 14;

static bool set_spool_error(GError **error)
{
    return fail_invalid_input(
        error, "cannot buffer the results in %s (see TMPDIR): %s",
        g_get_tmp_dir(), g_strerror(errno));
}

bool summary_begin(Summary *summary, GError **error)
{
    g_autofree char *path =
        g_build_filename(g_get_tmp_dir(), "rsnpu-XXXXXX", nullptr);
    int fd;

    if (!summary->json) {
        return true;
    }
    cleanup_defer_signals();
    fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0) {
        unlink(path);
        summary->spool = fdopen(fd, "w+");
    }
    cleanup_resume_signals();
    return summary->spool || set_spool_error(error);
}

void summary_clear(Summary *summary)
{
    g_clear_pointer(&summary->spool, fclose);
}

void summary_add_result(Summary *summary, uint64_t index, const uint8_t *result)
{
    if (summary->json) {
        fputs(summary->result_count ? ",\n    " : "\n    ", summary->spool);
        predictions_print_json(summary->predictions, index, result,
                               summary->spool);
    } else if (summary->all ||
               summary->result_count < MAX_PRINTED_PREDICTIONS) {
        progress_erase(summary->progress);
        predictions_print(summary->predictions, index, result, summary->stream);
    }
    summary->result_count++;
}

bool summary_flush(Summary *summary, GError **error)
{
    if (summary->json && (fflush(summary->spool) || ferror(summary->spool))) {
        return set_spool_error(error);
    }
    return output_flush_stdout(error);
}

static double get_latency_ms(const Summary *summary)
{
    return report_get_latency_ms(
        summary->info->counters.value[NPU_ACTIVE_CYCLES]);
}

void summary_print_samples(const Samples *samples, FILE *stream)
{
    const GPtrArray *notes = samples->conversion.notes;
    uint64_t count = samples->next - samples->first;

    if (samples->count == samples->total) {
        text_print_field(stream, "Samples", "%" PRIu64, count);
    } else {
        text_print_field(stream, "Samples",
                         "%" PRIu64 " of %" PRId64 ", from sample %" PRIu64,
                         count, samples->total, samples->first);
    }
    for (unsigned i = 0; i < notes->len; i++) {
        text_print_field(stream, "", "%s", (char *)notes->pdata[i]);
    }
}

void summary_put_samples_json(const Samples *samples, JsonBuilder *json)
{
    const GPtrArray *notes = samples->conversion.notes;

    json_put_int(json, "samples", samples->next - samples->first);
    json_put_int(json, "first_sample", samples->first);
    json_put_strings(json, "input_notes", (char **)notes->pdata, notes->len);
}

static void print_text(const Summary *summary)
{
    const Predictions *predictions = summary->predictions;
    const BackendInfo *info = summary->info;
    FILE *stream = summary->stream;

    if (!summary->all && summary->result_count > MAX_PRINTED_PREDICTIONS) {
        fprintf(stream, "... and %" PRIu64 " more, which --all prints\n",
                summary->result_count - MAX_PRINTED_PREDICTIONS);
    }
    fputs(summary->result_count ? "\n" : "", stream);
    text_print_field(stream, "Model", "%s", summary->model->name);
    backend_info_print(info, summary->model->graph, "Back end", stream);
    summary_print_samples(predictions->samples, stream);
    if (predictions->labels && predictions->count) {
        text_print_field(
            stream, "Accuracy", "%" PRIu64 "/%" PRIu64 " (%.1f%%) top-1",
            predictions->correct_count, predictions->count,
            100.0 * predictions->correct_count / predictions->count);
    }
    if (info->has_counters) {
        text_print_field(stream, "Cycles",
                         "%" PRIu64 " NPU cycles per inference, for %" PRIu64
                         " MACs",
                         info->counters.value[NPU_ACTIVE_CYCLES],
                         info->counters.value[NPU_USEFUL_MACS]);
        text_print_field(
            stream, "Latency",
            "%.3f ms at %d MHz with the %s memory timing (CPU time is "
            "not modelled)",
            get_latency_ms(summary), REPORT_CLOCK_HZ / 1000000,
            summary->memory);
    } else if (summary->result_count) {
        text_print_field(stream, "Cycles", "not counted by this back end");
    }
}

static void put_tensors(JsonBuilder *json, const char *name, const Graph *graph,
                        const int *indices, int count)
{
    json_open_array(json, name);
    for (int i = 0; i < count; i++) {
        const GraphTensor *tensor = &graph->tensors[indices[i]];

        json_open_object(json, nullptr);
        schema_put_tensor_signature(json, tensor);
        json_put_double(json, "scale", tensor_get_quantization(tensor).scale);
        json_put_int(json, "zero_point",
                     tensor_get_quantization(tensor).zero_point);
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

static void put_timing(JsonBuilder *json, const Summary *summary)
{
    const uint64_t *counters = summary->info->counters.value;

    json_put_string(json, "memory", summary->memory);
    json_put_int(json, "clock_hz", REPORT_CLOCK_HZ);
    json_put_int(json, "cycles", counters[NPU_ACTIVE_CYCLES]);
    json_put_double(json, "latency_ms", get_latency_ms(summary));
    json_put_counters(json, counters);
}

static char *format_metrics_json(const Summary *summary)
{
    const Graph *graph = summary->model->graph;
    const Predictions *predictions = summary->predictions;
    g_autoptr(JsonBuilder) json = json_start_results();

    json_put_string(json, "model", summary->model->name);
    backend_info_put_json(summary->info, graph, json);
    put_tensors(json, "inputs", graph, graph->inputs, graph->input_count);
    put_tensors(json, "outputs", graph, graph->outputs, graph->output_count);
    summary_put_samples_json(predictions->samples, json);
    if (predictions->labels) {
        json_put_int(json, "correct", predictions->correct_count);
        json_put_double(json, "accuracy",
                        (double)predictions->correct_count /
                            predictions->count);
    }
    if (summary->info->has_counters) {
        put_timing(json, summary);
    }
    return json_finish_document(json);
}

/* The spooled results become the object's last member. */
[[nodiscard]]
static bool print_json(const Summary *summary, GError **error)
{
    g_autofree char *metrics = format_metrics_json(summary);
    char buffer[COPY_BYTES];
    size_t bytes;

    if (fseek(summary->spool, 0, SEEK_SET) != 0) {
        return set_spool_error(error);
    }
    *strrchr(metrics, '}') = '\0';
    fprintf(summary->stream, "%s,\n  \"results\" : [", g_strchomp(metrics));
    while ((bytes = fread(buffer, 1, sizeof(buffer), summary->spool))) {
        fwrite(buffer, 1, bytes, summary->stream);
    }
    fputs("\n  ]\n}\n", summary->stream);
    return !ferror(summary->spool) || set_spool_error(error);
}

bool summary_end(Summary *summary, GError **error)
{
    if (!summary->json) {
        print_text(summary);
    } else if (!print_json(summary, error)) {
        return false;
    }
    return output_flush_stdout(error);
}
