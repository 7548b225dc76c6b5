/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The "timeline" property: a trace in Chrome's JSON format. Its unit of time
 * is the HP cycle, which viewers label as a microsecond.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qobject/json-writer.h"
#include "qemu/units.h"
#include "hw/qemu/npu/debug/record-writer.h"
#include "hw/qemu/npu/state.h"

constexpr size_t FLUSH_BYTES = 256 * KiB;

typedef enum Track {
    TRACK_JOB = 1,
    TRACK_DESCRIPTOR,
    TRACK_PHASE,
    TRACK_BURST,
    TRACK_IRQ,
    TRACK_LIFECYCLE,
    TRACK_COUNT
} Track;

static const struct {
    const char *category, *title;
} tracks[TRACK_COUNT] = {
    [TRACK_JOB] = { "job", "Jobs" },
    [TRACK_DESCRIPTOR] = { "descriptor", "Descriptors" },
    [TRACK_PHASE] = { "phase", "Phases" },
    [TRACK_BURST] = { "burst", "DMA bursts" },
    [TRACK_IRQ] = { "irq", "Interrupt" },
    [TRACK_LIFECYCLE] = { "lifecycle", "Lifecycle" },
};

/* A span is written when it ends. Until then its start is kept here. */
struct Timeline {
    RecordWriter *writer;
    GString *pending;
    uint64_t job_start, descriptor_start, irq_start; /* or NPU_NEVER */
    uint32_t job_base, descriptor, opcode;
};

static JSONWriter *begin_event(const char *name, const char *type, Track track)
{
    JSONWriter *w = json_writer_new(false);

    json_writer_start_object(w, nullptr);
    json_writer_str(w, "name", name);
    json_writer_str(w, "ph", type);
    json_writer_uint64(w, "pid", 1);
    json_writer_uint64(w, "tid", track);
    return w;
}

/* Begin a span, or an instant if `cycles` is 0. The caller adds the "args". */
static JSONWriter *begin_span(Track track, const char *name, uint64_t cycle,
                              uint64_t cycles)
{
    JSONWriter *w = begin_event(name, cycles ? "X" : "i", track);

    json_writer_str(w, "cat", tracks[track].category);
    json_writer_uint64(w, "ts", cycle);
    if (cycles) {
        json_writer_uint64(w, "dur", cycles);
    }
    json_writer_start_object(w, "args");
    return w;
}

static void end_event(JSONWriter *w, GString *out)
{
    json_writer_end_object(w);
    json_writer_end_object(w);
    g_string_append(out, ",\n");
    g_string_append(out, json_writer_get(w));
    json_writer_free(w);
}

static void write_address(JSONWriter *w, const char *name, uint32_t address)
{
    char text[sizeof("0x12345678")];

    snprintf(text, sizeof(text), "0x%08x", address);
    json_writer_str(w, name, text);
}

static void write_job(const Apb4Npu *s, uint64_t end_cycle, GString *out)
{
    uint64_t start_cycle = s->timeline->job_start;
    g_autofree char *name = nullptr;
    NpuView view;
    JSONWriter *w;

    if (start_cycle == NPU_NEVER) {
        return;
    }
    npu_get_view(s->npu, &view);
    name = g_strdup_printf("job 0x%x", view.job_id);
    w = begin_span(TRACK_JOB, name, start_cycle, end_cycle - start_cycle);
    json_writer_uint64(w, "job_id", view.job_id);
    write_address(w, "job_base", view.job_base);
    json_writer_uint64(w, "job_count", view.job_count);
    json_writer_str(w, "result", npu_get_result_name(view.result));
    json_writer_str(w, "fault", npu_get_fault_name(view.fault.code));
    for (NpuCounter c = 0; c < NPU_COUNTER_COUNT; c++) {
        json_writer_uint64(w, npu_get_counter_name(c), view.cost.counters[c]);
    }
    end_event(w, out);
}

static void write_descriptor(const Apb4Npu *s, uint64_t end_cycle, bool retired,
                             GString *out)
{
    const Timeline *t = s->timeline;
    const char *opcode = npu_get_opcode_name(t->opcode);
    JSONWriter *w;

    if (t->descriptor_start == NPU_NEVER) {
        return;
    }
    w = begin_span(TRACK_DESCRIPTOR,
                   apb4_npu_get_layer_name(s, t->job_base, t->descriptor)
                       ?: opcode,
                   t->descriptor_start, end_cycle - t->descriptor_start);
    json_writer_uint64(w, "index", t->descriptor);
    json_writer_str(w, "opcode", opcode);
    json_writer_bool(w, "retired", retired);
    end_event(w, out);
}

static void write_irq(const Timeline *t, uint64_t end_cycle, GString *out)
{
    if (t->irq_start != NPU_NEVER) {
        end_event(begin_span(TRACK_IRQ, "irq", t->irq_start,
                             end_cycle - t->irq_start),
                  out);
    }
}

static void write_burst(const NpuEvent *event, GString *out)
{
    const NpuBurstInfo *burst = &event->burst;
    JSONWriter *w = begin_span(TRACK_BURST, burst->write ? "write" : "read",
                               event->cycle, event->cycles);

    json_writer_str(w, "operand", npu_get_operand_name(burst->operand));
    write_address(w, "address", burst->address);
    json_writer_uint64(w, "bytes", burst->bytes);
    json_writer_uint64(w, "beats", burst->beats);
    json_writer_str(w, "response", npu_get_response_name(burst->response));
    end_event(w, out);
}

static void write_instant(const NpuEvent *event, const char *name, GString *out)
{
    JSONWriter *w = begin_span(TRACK_LIFECYCLE, name, event->cycle, 0);

    if (name != event->text) {
        json_writer_str(w, "why", event->text);
    }
    end_event(w, out);
}

static void write_open_spans(const Apb4Npu *s, GString *out)
{
    if (s->npu) {
        uint64_t end_cycle = npu_get_cycle(s->npu) + 1;

        write_job(s, end_cycle, out);
        write_descriptor(s, end_cycle, false, out);
        write_irq(s->timeline, end_cycle, out);
    }
}

void apb4_npu_timeline_flush(Apb4Npu *s)
{
    Timeline *t = s->timeline;

    if (t) {
        g_autoptr(GString) open_spans = g_string_new(nullptr);

        write_open_spans(s, open_spans);
        record_writer_append(t->writer, t->pending->str, open_spans->str);
        g_string_truncate(t->pending, 0);
    }
}

static void begin_descriptor(Apb4Npu *s, uint32_t index, uint64_t cycle)
{
    Timeline *t = s->timeline;
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    NpuDescriptor d = {};
    NpuView view;

    npu_get_view(s->npu, &view);
    if (apb4_npu_read_descriptor(s, view.job_base, index, words)) {
        npu_descriptor_decode(words, &d);
    }
    t->descriptor_start = cycle;
    t->job_base = view.job_base;
    t->descriptor = index;
    t->opcode = d.opcode;
}

static void end_descriptor(Apb4Npu *s, const NpuEvent *event)
{
    write_descriptor(s, event->cycle + 1, event->kind == NPU_EVENT_RETIRE,
                     s->timeline->pending);
    s->timeline->descriptor_start = NPU_NEVER;
}

static void flush_if_due(Apb4Npu *s, const NpuEvent *event)
{
    bool full = s->timeline->pending->len >= FLUSH_BYTES;

    if (full || event->kind == NPU_EVENT_END ||
        event->kind == NPU_EVENT_FAULT) {
        apb4_npu_timeline_flush(s);
    }
    if (full) {
        npu_yield(s->npu); /* the flush counts as a full work slice */
    }
}

void apb4_npu_timeline_handle_event(Apb4Npu *s, const NpuEvent *event)
{
    Timeline *t = s->timeline;

    if (!t) {
        return;
    }
    switch (event->kind) {
    case NPU_EVENT_START:
        t->job_start = event->cycle;
        break;
    case NPU_EVENT_END:
        end_descriptor(s, event);
        write_job(s, event->cycle, t->pending);
        t->job_start = NPU_NEVER;
        break;
    case NPU_EVENT_DESCRIPTOR:
        begin_descriptor(s, event->descriptor, event->cycle);
        break;
    case NPU_EVENT_RETIRE:
    case NPU_EVENT_STOP:
        end_descriptor(s, event);
        break;
    case NPU_EVENT_PHASE:
        end_event(begin_span(TRACK_PHASE, npu_get_phase_name(event->phase),
                             event->cycle, event->cycles),
                  t->pending);
        break;
    case NPU_EVENT_BURST:
        write_burst(event, t->pending);
        break;
    case NPU_EVENT_IRQ:
        write_irq(t, event->cycle, t->pending);
        t->irq_start = event->level ? event->cycle : NPU_NEVER;
        break;
    case NPU_EVENT_LIFECYCLE:
        write_instant(event, event->text, t->pending);
        break;
    case NPU_EVENT_FAULT:
        write_instant(event, "fault", t->pending);
        break;
    case NPU_EVENT_ACCESS_ERROR:
        write_instant(event, "refused access", t->pending);
        break;
    case NPU_EVENT_ERRATUM:
        write_instant(event, npu_get_erratum_id(event->erratum), t->pending);
        break;
    default:
        break;
    }
    flush_if_due(s, event);
}

void apb4_npu_timeline_resume(Apb4Npu *s)
{
    Timeline *t = s->timeline;
    NpuView view;

    if (!t || !s->npu) {
        return;
    }
    npu_get_view(s->npu, &view);
    t->job_start = view.active ? view.start_cycle : NPU_NEVER;
    t->irq_start =
        npu_get_outputs(s->npu).irq ? npu_get_cycle(s->npu) : NPU_NEVER;
    t->descriptor_start = NPU_NEVER;
    if (view.active && view.result == NPU_RESULT_NONE &&
        view.cost.counters[NPU_ACTIVE_CYCLES]) {
        begin_descriptor(s, view.descriptor, npu_get_cycle(s->npu));
    }
}

void apb4_npu_timeline_close(Apb4Npu *s)
{
    Timeline *t = s->timeline;

    if (t) {
        write_open_spans(s, t->pending);
        record_writer_append(t->writer, t->pending->str, "");
        record_writer_close(t->writer);
        g_string_free(t->pending, true);
        g_clear_pointer(&s->timeline, g_free);
    }
}

static Timeline *timeline_new(RecordWriter *writer)
{
    Timeline *t = g_new0(Timeline, 1);

    t->writer = writer;
    t->job_start = NPU_NEVER;
    t->descriptor_start = NPU_NEVER;
    t->irq_start = NPU_NEVER;
    t->pending = g_string_new(
        "{\"otherData\":{\"format\":\"rsnpu-timeline\",\"version\":1,"
        "\"unit\":\"HP cycle\"},\"traceEvents\":[\n"
        "{\"name\":\"process_name\",\"ph\":\"M\",\"pid\":1,"
        "\"args\":{\"name\":\"NPU (1 us shown = 1 HP cycle)\"}}");
    for (Track track = TRACK_JOB; track < TRACK_COUNT; track++) {
        JSONWriter *w = begin_event("thread_name", "M", track);

        json_writer_start_object(w, "args");
        json_writer_str(w, "name", tracks[track].title);
        end_event(w, t->pending);
    }
    return t;
}

static void set_timeline(Object *obj, const char *path, Error **errp)
{
    Apb4Npu *s = APB4_NPU(obj);
    RecordWriter *writer;

    apb4_npu_timeline_close(s);
    writer = *path ? record_writer_open(path, "\n]}\n", errp) : nullptr;
    if (writer) {
        s->timeline = timeline_new(writer);
        apb4_npu_timeline_resume(s);
        apb4_npu_timeline_flush(s);
    }
    apb4_npu_update_observer(s);
}

static char *get_timeline(Object *obj, Error **)
{
    const Timeline *t = APB4_NPU(obj)->timeline;

    return g_strdup(t ? record_writer_get_path(t->writer) : "");
}

static void set_bursts(Object *obj, bool value, Error **)
{
    APB4_NPU(obj)->timeline_bursts = value;
    apb4_npu_update_observer(APB4_NPU(obj));
}

static bool get_bursts(Object *obj, Error **)
{
    return APB4_NPU(obj)->timeline_bursts;
}

void apb4_npu_timeline_class_init(ObjectClass *oc)
{
    object_class_property_add_str(oc, "timeline", get_timeline, set_timeline);
    object_class_property_add_bool(oc, "timeline-bursts", get_bursts,
                                   set_bursts);
}
