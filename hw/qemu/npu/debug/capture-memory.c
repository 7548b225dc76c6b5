/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"
#include "qemu/cutils.h"
#include "qemu/units.h"
#include "hw/qemu/npu/debug/capture-memory.h"

/*
 * Unmapped memory is recorded as zeros, to preserve its timing. The NPU faults
 * at its first access to it, so the recorded length is limited.
 */
constexpr uint64_t MAX_UNMAPPED_BYTES = 1 * MiB;

typedef struct Span {
    uint64_t start, end;
} Span;

struct JobMemory {
    const Apb4Npu *device;
    NpuTiming timing; /* at the job's base; the default for regions */
    GArray *operands; /* Span */
    GArray *outputs;  /* Span */
    GArray *errors;   /* NpuBusError */
};

JobMemory *job_memory_new(const Apb4Npu *s, uint32_t job_base)
{
    JobMemory *m = g_new(JobMemory, 1);
    size_t count;
    const NpuBusError *injected = npu_get_bus_errors(s->npu, &count);

    *m = (JobMemory){
        .device = s,
        .timing = apb4_npu_resolve_window(s, job_base, false).timing,
        .operands = g_array_new(false, false, sizeof(Span)),
        .outputs = g_array_new(false, false, sizeof(Span)),
        .errors = g_array_new(false, false, sizeof(NpuBusError)),
    };
    g_array_append_vals(m->errors, injected, count);
    return m;
}

void job_memory_free(JobMemory *m)
{
    g_array_unref(m->operands);
    g_array_unref(m->outputs);
    g_array_unref(m->errors);
    g_free(m);
}

static void add_span(GArray *spans, uint32_t base, uint32_t bytes)
{
    Span span = { base, (uint64_t)base + bytes };

    if (bytes) {
        g_array_append_val(spans, span);
    }
}

void job_memory_add_operands(JobMemory *m, const NpuDescriptor *d)
{
    add_span(m->operands, d->input0.base, d->input0.bytes);
    add_span(m->operands, d->input1.base, d->input1.bytes);
    add_span(m->operands, d->weight_base, d->weight_bytes);
    add_span(m->operands, d->param_base, d->param_bytes);
    add_span(m->operands, d->output.base, d->output.bytes);
    add_span(m->outputs, d->output.base, d->output.bytes);
}

/* Return the window at `span.start`, truncated at `span.end`. */
static NpuWindow get_first_window(const JobMemory *m, Span span, bool write)
{
    NpuWindow window = apb4_npu_resolve_window(m->device, span.start, write);

    window.length = MIN(window.length, span.end - span.start);
    return window;
}

void job_memory_add_rejection(JobMemory *m, const NpuBurstInfo *burst)
{
    Span span = { burst->address, (uint64_t)burst->address + burst->bytes };

    while (span.start < span.end) {
        NpuWindow window = get_first_window(m, span, burst->write);
        NpuBusError error = { burst->write, span.start, window.length,
                              window.response };

        if (!window.host) {
            g_array_append_val(m->errors, error);
        }
        span.start += window.length;
    }
}

static bool is_same_timing(NpuTiming a, NpuTiming b)
{
    return !memcmp(&a, &b, sizeof(a));
}

static const char *get_profile_name(NpuTiming timing)
{
    for (NpuProfile p = NPU_PROFILE_IDEAL; p < NPU_PROFILE_COUNT; p++) {
        if (is_same_timing(timing,
                           npu_get_profile_timing(p, NPU_TARGET_NONE))) {
            return npu_get_profile_name(p);
        }
    }
    return "custom";
}

static void write_timing(JSONWriter *w, NpuTiming timing)
{
    json_writer_str(w, "profile", get_profile_name(timing));
    json_writer_start_object(w, "timing");
    json_writer_uint64(w, "r_first", timing.r_first);
    json_writer_uint64(w, "r_gap", timing.r_gap);
    json_writer_uint64(w, "w_gap", timing.w_gap);
    json_writer_uint64(w, "b_delay", timing.b_delay);
    json_writer_end_object(w);
}

void job_memory_write_timing(const JobMemory *m, JSONWriter *w)
{
    write_timing(w, m->timing);
}

static void begin_range(JSONWriter *w, uint64_t address, uint64_t length)
{
    json_writer_start_object(w, nullptr);
    json_writer_uint64(w, "address", address);
    json_writer_uint64(w, "length", length);
}

static void write_region(const JobMemory *m, uint32_t address,
                         const NpuWindow *window, JSONWriter *w)
{
    const uint8_t *bytes = window->host;
    size_t length =
        bytes ? window->length : MIN(window->length, MAX_UNMAPPED_BYTES);

    begin_range(w, address, length);
    if (!bytes || !memcmp(bytes, bytes + 1, length - 1)) {
        json_writer_uint64(w, "fill", bytes ? *bytes : 0);
    } else {
        g_autofree char *hex = g_malloc0(2 * length + 1);

        qemu_hexdump_to_buffer(hex, 2 * length + 1, bytes, length);
        json_writer_str(w, "hex", hex);
    }
    if (!is_same_timing(window->timing, m->timing)) {
        write_timing(w, window->timing);
    }
    json_writer_end_object(w);
}

static int compare_spans(const void *left, const void *right)
{
    const Span *a = left, *b = right;

    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    return (a->end > b->end) - (a->end < b->end);
}

/* Operands overlap in an arena, but the written regions must be disjoint. */
void job_memory_write_contents(JobMemory *m, JSONWriter *w)
{
    uint64_t written_end = 0;

    g_array_sort(m->operands, compare_spans);
    json_writer_start_array(w, "memory");
    for (unsigned i = 0; i < m->operands->len; i++) {
        Span span = g_array_index(m->operands, Span, i);

        for (span.start = MAX(span.start, written_end);
             span.start < span.end;) {
            NpuWindow window = get_first_window(m, span, false);

            write_region(m, span.start, &window, w);
            span.start += window.length;
            written_end = span.start;
        }
    }
    json_writer_end_array(w);
}

void job_memory_write_bus_errors(const JobMemory *m, JSONWriter *w)
{
    if (!m->errors->len) {
        return;
    }
    json_writer_start_array(w, "bus_errors");
    for (unsigned i = 0; i < m->errors->len; i++) {
        const NpuBusError *e = &g_array_index(m->errors, NpuBusError, i);

        begin_range(w, e->address, e->length);
        json_writer_str(w, "direction", e->write ? "write" : "read");
        json_writer_uint64(w, "response", e->response);
        json_writer_end_object(w);
    }
    json_writer_end_array(w);
}

/* Write the SHA-256 of `span`, up to its first unmapped byte. */
static void write_output(const JobMemory *m, Span span, JSONWriter *w)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint64_t address = span.start;

    while (span.start < span.end) {
        NpuWindow window = get_first_window(m, span, false);

        if (!window.host) {
            break;
        }
        g_checksum_update(checksum, window.host, window.length);
        span.start += window.length;
    }
    if (span.start > address) {
        begin_range(w, address, span.start - address);
        json_writer_str(w, "sha256", g_checksum_get_string(checksum));
        json_writer_end_object(w);
    }
}

void job_memory_write_outputs(const JobMemory *m, JSONWriter *w)
{
    g_array_sort(m->outputs, compare_spans);
    json_writer_start_array(w, "outputs");
    for (unsigned i = 0; i < m->outputs->len; i++) {
        const Span *span = &g_array_index(m->outputs, Span, i);

        if (!i || compare_spans(span - 1, span)) {
            write_output(m, *span, w);
        }
    }
    json_writer_end_array(w);
}
