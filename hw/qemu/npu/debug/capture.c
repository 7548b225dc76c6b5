/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The "capture" property: each job, with its memory at START and its results,
 * as one line of JSON. docs/capture.md has the format.
 */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "hw/qemu/npu/debug/capture-memory.h"
#include "hw/qemu/npu/debug/record-writer.h"

constexpr int CAPTURE_VERSION = 1;

struct Capture {
    RecordWriter *writer;
    uint64_t line_count;
    /* The running job's partial line, or nullptr, and the data to add to it. */
    JSONWriter *line;
    JobMemory *memory;
    GArray *retired_at;
    const char *unreplayable_reason; /* or nullptr */
};

void apb4_npu_capture_mark_unreplayable(Apb4Npu *s, const char *reason)
{
    if (s->capture && !s->capture->unreplayable_reason) {
        s->capture->unreplayable_reason = reason;
    }
}

/* Also collect the operands of each descriptor before the first invalid one. */
static void write_descriptors(Apb4Npu *s, const NpuView *job)
{
    Capture *capture = s->capture;
    bool reachable = true;

    json_writer_start_array(capture->line, "descriptors");
    for (uint32_t i = 0; i < job->job_count; i++) {
        uint32_t words[NPU_DESCRIPTOR_WORDS] = {};
        NpuValidationError validation_error;

        reachable &= apb4_npu_read_descriptor(s, job->job_base, i, words);
        reachable &= npu_validate_descriptor(words, job->job_base,
                                             job->job_count, &validation_error);
        if (reachable) {
            NpuDescriptor d;

            npu_descriptor_decode(words, &d);
            job_memory_add_operands(capture->memory, &d);
        }
        json_writer_start_array(capture->line, nullptr);
        for (unsigned w = 0; w < NPU_DESCRIPTOR_WORDS; w++) {
            json_writer_uint64(capture->line, nullptr, words[w]);
        }
        json_writer_end_array(capture->line);
    }
    json_writer_end_array(capture->line);
}

static void write_staging_layout(JSONWriter *w, const NpuStagingLayout *layout)
{
    if (layout->out_c) {
        json_writer_start_object(w, "carry");
        json_writer_uint64(w, "pass_limit", layout->pass_limit);
        json_writer_uint64(w, "stride", layout->stride);
        json_writer_uint64(w, "out_c", layout->out_c);
        json_writer_uint64(w, "after_global_average",
                           layout->after_global_average);
        json_writer_end_object(w);
    }
}

static bool has_stalled_target(const Apb4Npu *s)
{
    bool stalled = npu_get_outputs(s->npu).isolated;

    for (NpuTarget target = 0; target < NPU_TARGET_COUNT; target++) {
        stalled |= s->injections.stalled_until[target] > npu_get_cycle(s->npu);
    }
    return stalled;
}

static void begin_job(Apb4Npu *s)
{
    Capture *capture = s->capture;
    g_autofree char *name =
        g_strdup_printf("job_%" PRIu64, ++capture->line_count);
    NpuView job;

    npu_get_view(s->npu, &job);
    capture->line = json_writer_new(false);
    capture->memory = job_memory_new(s, job.job_base);
    capture->unreplayable_reason =
        has_stalled_target(s) ? "a target was stalled" : nullptr;
    g_array_set_size(capture->retired_at, 0);

    json_writer_start_object(capture->line, nullptr);
    json_writer_str(capture->line, "name", name);
    json_writer_uint64(capture->line, "version", CAPTURE_VERSION);
    job_memory_write_timing(capture->memory, capture->line);
    json_writer_uint64(capture->line, "job_id", job.job_id);
    json_writer_uint64(capture->line, "job_base", job.job_base);
    json_writer_uint64(capture->line, "timeout_cycles", job.timeout_cycles);
    write_staging_layout(capture->line, &job.staging_layout);
    write_descriptors(s, &job);
    job_memory_write_contents(capture->memory, capture->line);
}

static void write_registers(const Apb4Npu *s, JSONWriter *w)
{
    static const NpuRegister offsets[] = {
        NPU_REG_STATUS,           NPU_REG_IRQ_STATE,
        NPU_REG_RESULT_CODE,      NPU_REG_COMPLETED_DESCRIPTORS,
        NPU_REG_FAULT_DESCRIPTOR, NPU_REG_FAULT_CODE,
        NPU_REG_FAULT_ADDRESS,    NPU_REG_FAULT_INFO,
    };

    json_writer_start_object(w, "registers");
    for (size_t i = 0; i < ARRAY_SIZE(offsets); i++) {
        g_autofree char *name =
            g_ascii_strdown(npu_get_register_name(offsets[i]), -1);

        json_writer_uint64(w, name, apb4_npu_peek_register(s, offsets[i]));
    }
    json_writer_end_object(w);
}

static void write_progress(const Capture *capture, const NpuView *job)
{
    json_writer_start_object(capture->line, "counters");
    for (NpuCounter i = 0; i < NPU_COUNTER_COUNT; i++) {
        json_writer_uint64(capture->line, npu_get_counter_name(i),
                           job->cost.counters[i]);
    }
    json_writer_end_object(capture->line);

    json_writer_start_array(capture->line, "retired_at");
    for (unsigned i = 0; i < capture->retired_at->len; i++) {
        json_writer_uint64(capture->line, nullptr,
                           g_array_index(capture->retired_at, uint64_t, i));
    }
    json_writer_end_array(capture->line);
}

static void write_errata(JSONWriter *w, uint32_t errata)
{
    if (errata) {
        json_writer_start_array(w, "errata");
        for (; errata; errata &= errata - 1) {
            json_writer_str(w, nullptr, npu_get_erratum_id(ctz32(errata)));
        }
        json_writer_end_array(w);
    }
}

/* Return why a replay of the line would give another result, or nullptr. */
static const char *get_unreplayable_reason(const Apb4Npu *s, const NpuView *job)
{
    if (s->capture->unreplayable_reason) {
        return s->capture->unreplayable_reason;
    }
    if (job->result == NPU_RESULT_NONE ||
        job->result == NPU_RESULT_RESET_CANCELLED ||
        !(apb4_npu_peek_register(s, NPU_REG_STATUS) &
          NPU_STATUS_RESULT_VALID)) {
        return "a reset or a flush cancelled it";
    }
    if (job->fault.code == NPU_FAULT_AXI_PROTOCOL ||
        job->fault.code == NPU_FAULT_LOCAL_STATE) {
        return "its fault was injected";
    }
    return job->cost.counters[NPU_CLOCK_PAUSE_CYCLES] ? "its clock was paused"
                                                      : nullptr;
}

static void end_job(Apb4Npu *s)
{
    Capture *capture = s->capture;
    g_autoptr(GString) text = nullptr;
    const char *unreplayable_reason;
    NpuView job;

    npu_get_view(s->npu, &job);
    unreplayable_reason = get_unreplayable_reason(s, &job);
    job_memory_write_bus_errors(capture->memory, capture->line);
    if (job.result == NPU_RESULT_ABORTED) {
        json_writer_uint64(capture->line, "abort_at",
                           job.cost.counters[NPU_ACTIVE_CYCLES]);
    }
    if (unreplayable_reason) {
        json_writer_str(capture->line, "disturbed", unreplayable_reason);
    }
    write_errata(capture->line, job.errata);
    write_registers(s, capture->line);
    write_progress(capture, &job);
    job_memory_write_outputs(capture->memory, capture->line);
    json_writer_end_object(capture->line);

    text = json_writer_get_and_free(g_steal_pointer(&capture->line));
    record_writer_append(capture->writer, g_string_append_c(text, '\n')->str,
                         "");
    g_clear_pointer(&capture->memory, job_memory_free);
}

void apb4_npu_capture_handle_event(Apb4Npu *s, const NpuEvent *event)
{
    Capture *capture = s->capture;

    if (capture && event->kind == NPU_EVENT_START) {
        begin_job(s);
    } else if (!capture || !capture->line) {
        return;
    } else if (event->kind == NPU_EVENT_RETIRE) {
        g_array_append_val(capture->retired_at, event->job_cycle);
    } else if (event->kind == NPU_EVENT_MEMORY_ERROR) {
        job_memory_add_rejection(capture->memory, &event->burst);
    } else if (event->kind == NPU_EVENT_END) {
        end_job(s);
    }
}

void apb4_npu_capture_truncate_job(Apb4Npu *s, const char *reason)
{
    if (s->capture && s->capture->line) {
        apb4_npu_capture_mark_unreplayable(s, reason);
        end_job(s);
    }
}

void apb4_npu_capture_close(Apb4Npu *s)
{
    Capture *capture = s->capture;

    if (capture) {
        apb4_npu_capture_truncate_job(s,
                                      "the capture ended before the job did");
        record_writer_close(capture->writer);
        g_array_unref(capture->retired_at);
        g_clear_pointer(&s->capture, g_free);
    }
}

static void set_capture(Object *obj, const char *path, Error **errp)
{
    Apb4Npu *s = APB4_NPU(obj);
    RecordWriter *writer;

    apb4_npu_capture_close(s);
    writer = *path ? record_writer_open(path, "", errp) : nullptr;
    if (writer) {
        s->capture = g_new0(Capture, 1);
        s->capture->writer = writer;
        s->capture->retired_at = g_array_new(false, false, sizeof(uint64_t));
    }
}

static char *get_capture(Object *obj, Error **)
{
    const Capture *capture = APB4_NPU(obj)->capture;

    return g_strdup(capture ? record_writer_get_path(capture->writer) : "");
}

void apb4_npu_capture_class_init(ObjectClass *oc)
{
    object_class_property_add_str(oc, "capture", get_capture, set_capture);
}
