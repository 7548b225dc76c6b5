/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qapi/visitor.h"
#include "qobject/qnum.h"
#include "hw/qemu/npu/debug/status.h"

G_GNUC_PRINTF(3, 4)
static void print_field(StatusWriter *writer, const char *name,
                        const char *format, ...)
{
    va_list args;

    if (writer->text) {
        g_string_append_printf(writer->text, "%-24s ", name);
        va_start(args, format);
        g_string_append_vprintf(writer->text, format, args);
        va_end(args);
        g_string_append_c(writer->text, '\n');
    }
}

void status_write_number(StatusWriter *writer, const char *name, uint64_t value)
{
    print_field(writer, name, "%" PRIu64, value);
    if (writer->dict) {
        qdict_put(writer->dict, name, qnum_from_uint(value));
    }
}

void status_write_hex(StatusWriter *writer, const char *name, uint32_t value)
{
    print_field(writer, name, "0x%08x", value);
    if (writer->dict) {
        qdict_put_int(writer->dict, name, value);
    }
}

void status_write_string(StatusWriter *writer, const char *name,
                         const char *value)
{
    print_field(writer, name, "%s", *value ? value : "-");
    if (writer->dict) {
        qdict_put_str(writer->dict, name, value);
    }
}

void status_write_flag(StatusWriter *writer, const char *name, bool value)
{
    print_field(writer, name, "%s", value ? "yes" : "no");
    if (writer->dict) {
        qdict_put_bool(writer->dict, name, value);
    }
}

typedef const char *BitNameFn(unsigned bit);

static void status_write_bits(StatusWriter *writer, const char *name,
                              uint32_t bits, BitNameFn *get_bit_name)
{
    g_autoptr(GString) names = g_string_new(nullptr);

    for (; bits; bits &= bits - 1) {
        g_string_append_printf(names, "%s%s", names->len ? " " : "",
                               get_bit_name(ctz32(bits)));
    }
    status_write_string(writer, name, names->str);
}

static const char *get_status_bit_name(unsigned bit)
{
    static const char *const names[] = {
        "READY",        "BUSY",       "DRAINING",
        "CLOCK_PAUSED", "RECOVERING", "RESULT_VALID",
    };

    return bit < ARRAY_SIZE(names) ? names[bit] : "RESERVED";
}

/* Each interrupt bit has the name of the result that raises it. */
static const char *get_irq_bit_name(unsigned bit)
{
    return npu_get_result_name(NPU_RESULT_DONE + bit);
}

static const char *get_target_bit_name(unsigned bit)
{
    return npu_get_target_info(bit)->name;
}

static void write_job_fields(const Apb4Npu *s, StatusWriter *writer)
{
    NpuView view;

    npu_get_view(s->npu, &view);
    status_write_number(writer, "jobs-started", s->started_job_count);
    status_write_hex(writer, "job-id",
                     apb4_npu_peek_register(s, NPU_REG_JOB_ID));
    status_write_hex(writer, "job-base",
                     apb4_npu_peek_register(s, NPU_REG_JOB_BASE));
    status_write_number(writer, "job-count",
                        apb4_npu_peek_register(s, NPU_REG_JOB_COUNT));
    status_write_number(writer, "timeout-cycles",
                        apb4_npu_peek_register(s, NPU_REG_TIMEOUT_CYCLES));
    if (view.active && view.descriptor < view.job_count) {
        status_write_number(writer, "descriptor", view.descriptor);
        status_write_string(writer, "phase", npu_get_phase_name(view.phase));
    }
    if (apb4_npu_peek_register(s, NPU_REG_STATUS) & NPU_STATUS_RESULT_VALID) {
        status_write_string(writer, "result",
                            npu_get_result_name(apb4_npu_peek_register(
                                s, NPU_REG_RESULT_CODE)));
        status_write_hex(writer, "result-job-id",
                         apb4_npu_peek_register(s, NPU_REG_RESULT_JOB_ID));
        status_write_number(
            writer, "completed-descriptors",
            apb4_npu_peek_register(s, NPU_REG_COMPLETED_DESCRIPTORS));
    }
    status_write_bits(writer, "errata", view.errata, npu_get_erratum_id);
}

void apb4_npu_write_status(const Apb4Npu *s, StatusWriter *writer)
{
    NpuOutputs outputs = npu_get_outputs(s->npu);
    uint32_t inputs = s->board_inputs | s->injected_inputs;

    status_write_bits(writer, "status",
                      apb4_npu_peek_register(s, NPU_REG_STATUS),
                      get_status_bit_name);
    write_job_fields(s, writer);
    status_write_bits(writer, "irq-state",
                      apb4_npu_peek_register(s, NPU_REG_IRQ_STATE),
                      get_irq_bit_name);
    status_write_bits(writer, "irq-enable",
                      apb4_npu_peek_register(s, NPU_REG_IRQ_ENABLE),
                      get_irq_bit_name);
    status_write_string(writer, "owner",
                        inputs & BIT(NPU_INPUT_OWNER) ? "HP" : "LP");
    status_write_bits(writer, "inputs", inputs & ~BIT(NPU_INPUT_OWNER),
                      npu_get_input_name);
    status_write_flag(writer, "irq", outputs.irq);
    status_write_flag(writer, APB4_NPU_IDLE, outputs.idle);
    status_write_flag(writer, APB4_NPU_PAUSE_ACK, outputs.pause_ack);
    status_write_flag(writer, APB4_NPU_BLOCK_ACK, outputs.block_ack);
    status_write_bits(writer, "isolated-targets", outputs.isolated,
                      get_target_bit_name);
    status_write_number(writer, "recovery-generation",
                        apb4_npu_peek_register(s, NPU_REG_RECOVERY_GENERATION));
    status_write_string(writer, "memory",
                        npu_get_profile_name(s->timing.profile));
    status_write_number(writer, "cycle", npu_get_cycle(s->npu));
}

void apb4_npu_write_fault(const Apb4Npu *s, StatusWriter *writer)
{
    NpuView view;
    const NpuFault *fault = &view.fault;

    npu_get_view(s->npu, &view);
    status_write_string(writer, "fault", npu_get_fault_name(fault->code));
    if (fault->code == NPU_FAULT_NONE) {
        return;
    }
    status_write_hex(writer, "job-id", view.job_id);
    if (fault->descriptor != NPU_NO_DESCRIPTOR) {
        status_write_number(writer, "descriptor", fault->descriptor);
    }
    status_write_hex(writer, "address", fault->address);
    status_write_hex(writer, "info", fault->info);
    if (fault->info & (NPU_INFO_READ | NPU_INFO_WRITE)) {
        status_write_string(writer, "direction",
                            fault->info & NPU_INFO_READ ? "read" : "write");
        status_write_string(
            writer, "response",
            npu_get_response_name(fault->info & NPU_INFO_RESPONSE_MASK));
    }
    if (fault->code == NPU_FAULT_ARITHMETIC) {
        status_write_number(writer, "lane", fault->info >> NPU_INFO_LANE_SHIFT);
    }
    status_write_string(writer, "why", fault->text);
}

/* Write the live counters, without changing the guest's PERF snapshot. */
void apb4_npu_write_counters(const Apb4Npu *s, StatusWriter *writer)
{
    NpuView view;

    npu_get_view(s->npu, &view);
    for (NpuCounter c = 0; c < NPU_COUNTER_COUNT; c++) {
        g_autofree char *name = g_strdup(npu_get_counter_name(c));

        status_write_number(writer, g_strdelimit(name, "_", '-'),
                            view.cost.counters[c]);
    }
}

typedef struct StatusProperty {
    const char *name;
    /* nullptr for "descriptors", which is a list. */
    void (*write_fields)(const Apb4Npu *s, StatusWriter *writer);
} StatusProperty;

static QObject *build_property_value(const Apb4Npu *s,
                                     const StatusProperty *property)
{
    StatusWriter writer = {};

    if (!s->npu) {
        return QOBJECT(qdict_new());
    }
    if (!property->write_fields) {
        return apb4_npu_list_descriptors(s);
    }
    writer.dict = qdict_new();
    property->write_fields(s, &writer);
    return QOBJECT(writer.dict);
}

static void get_status_property(Object *obj, Visitor *v, const char *name,
                                void *opaque, Error **errp)
{
    QObject *value = build_property_value(APB4_NPU(obj), opaque);

    visit_type_any(v, name, &value, errp);
    qobject_unref(value);
}

void apb4_npu_status_class_init(ObjectClass *oc)
{
    static StatusProperty properties[] = {
        { "status", apb4_npu_write_status },
        { "fault", apb4_npu_write_fault },
        { "counters", apb4_npu_write_counters },
        { "descriptors", nullptr },
    };

    for (size_t i = 0; i < ARRAY_SIZE(properties); i++) {
        object_class_property_add(oc, properties[i].name, "any",
                                  get_status_property, nullptr, nullptr,
                                  &properties[i]);
    }
}
