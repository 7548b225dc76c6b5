/* SPDX-License-Identifier: MIT */
#include "host-tools/replay/vector.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "host-tools/replay/image.h"
#include "util/error.h"

constexpr int FORMAT_VERSION = 1; /* the "version" member is optional */

static const NpuRegister compared_registers[] = {
    NPU_REG_STATUS,           NPU_REG_IRQ_STATE,
    NPU_REG_RESULT_CODE,      NPU_REG_COMPLETED_DESCRIPTORS,
    NPU_REG_FAULT_DESCRIPTOR, NPU_REG_FAULT_CODE,
    NPU_REG_FAULT_ADDRESS,    NPU_REG_FAULT_INFO,
};

/*
 * Return the index of string member `name` in the nullptr-terminated array
 * `choices`.
 */
static int read_choice(Fields *f, JsonObject *object, const char *name,
                       const char *const *choices)
{
    const char *value = fields_get_string(f, object, name);

    for (int i = 0; choices[i]; i++) {
        if (g_str_equal(value, choices[i])) {
            return i;
        }
    }
    g_autofree char *list = g_strjoinv(", ", (char **)choices);

    fields_set_error(f, "'%s' is '%.64s', but must be one of: %s", name, value,
                     list);
    return 0;
}

static void read_bus_errors(Fields *f, JsonNode *list, GArray *errors)
{
    static const char *const directions[] = { "read", "write", nullptr };

    for (guint i = 0; i < fields_get_length(f, list, "bus_errors"); i++) {
        JsonObject *object =
            fields_convert_object(f, fields_get_element(list, i), "bus_errors");
        NpuSpan span = image_read_span(f, object);
        NpuBusError error = { .address = span.base, .length = span.length };

        error.write = read_choice(f, object, "direction", directions);
        error.response = fields_get_number(f, object, "response", NPU_DECERR);
        if (!npu_bus_error_is_valid(&error)) {
            fields_set_error(
                f, "'length' and 'response' of bus error %u must not be 0", i);
        } else if (i == NPU_MAX_BUS_ERRORS) {
            fields_set_error(
                f, "'bus_errors' has %u elements, but the limit is %d",
                fields_get_length(f, list, "bus_errors"), NPU_MAX_BUS_ERRORS);
        }
        g_array_append_val(errors, error);
    }
}

static void read_staging_layout(Fields *f, JsonObject *object,
                                NpuStagingLayout *staging_layout)
{
    JsonNode *after_node = fields_find(object, "after_global_average");

    staging_layout->pass_limit =
        fields_get_number(f, object, "pass_limit", NPU_LANES);
    staging_layout->stride =
        fields_get_number(f, object, "stride", NPU_MAX_DIMENSION);
    staging_layout->out_c =
        fields_get_number(f, object, "out_c", NPU_MAX_DIMENSION);
    staging_layout->after_global_average =
        after_node && json_node_get_value_type(after_node) == G_TYPE_BOOLEAN
            ? (uint64_t)json_node_get_boolean(after_node)
            : fields_convert_number(f, after_node, "after_global_average", 1);
    if (!npu_staging_layout_is_valid(staging_layout)) {
        fields_set_error(f, "'pass_limit' is 0, but must be at least 1");
    }
}

static void read_stimulus(Fields *f, JsonObject *line, Vector *vector)
{
    vector->job_base = fields_get_number(f, line, "job_base", UINT32_MAX);
    vector->timeout_cycles =
        fields_get_number(f, line, "timeout_cycles", UINT32_MAX);
    if (vector->job_base % NPU_ALIGNMENT) {
        fields_set_error(f,
                         "'job_base' is 0x%08x, but must be a multiple of %d",
                         vector->job_base, NPU_ALIGNMENT);
    } else if (vector->timeout_cycles == 0) {
        fields_set_error(f, "'timeout_cycles' is 0, but must be at least 1");
    }
    vector->timing = image_read_timing(f, line);
    image_read(f, line, vector);
    read_bus_errors(f, fields_find(line, "bus_errors"), vector->bus_errors);
    if (fields_find(line, "carry")) {
        read_staging_layout(f, fields_get_object(f, line, "carry"),
                            &vector->staging_layout);
    }
    if (fields_find(line, "abort_at")) {
        vector->abort_at =
            fields_get_number(f, line, "abort_at", INT64_MAX >> 4);
    }
}

static void read_value(Fields *f, JsonObject *object, const char *name,
                       uint32_t id, GArray *values)
{
    if (fields_find(object, name)) {
        VectorValue value = { id,
                              fields_get_number(f, object, name, INT64_MAX) };

        g_array_append_val(values, value);
    }
}

static void read_registers(Fields *f, JsonObject *object, GArray *values)
{
    for (size_t i = 0; i < G_N_ELEMENTS(compared_registers); i++) {
        g_autofree char *name =
            g_ascii_strdown(npu_get_register_name(compared_registers[i]), -1);

        read_value(f, object, name, compared_registers[i], values);
    }
    if (values->len == 0) {
        fields_set_error(
            f, "no register has an expected value; at least 1 is required");
    }
}

static void read_outputs(Fields *f, JsonNode *list, GArray *outputs)
{
    for (guint i = 0; i < fields_get_length(f, list, "outputs"); i++) {
        JsonObject *object =
            fields_convert_object(f, fields_get_element(list, i), "outputs");
        const char *key = fields_find(object, "sha256_gaps_kept")
                              ? "sha256_gaps_kept"
                              : "sha256";
        VectorOutput output = { .span = image_read_span(f, object) };
        const char *hash = fields_get_string(f, object, key);

        if (g_strlcpy(output.sha256, hash, sizeof(output.sha256)) !=
                sizeof(output.sha256) - 1 ||
            hash[strspn(hash, "0123456789abcdef")]) {
            fields_set_error(
                f,
                "'%s' is '%.80s', but must be 64 lower-case hexadecimal digits",
                key, hash);
        }
        g_array_append_val(outputs, output);
    }
}

static void read_aborts(Fields *f, JsonNode *list, GArray *aborts)
{
    static const char *const results[] = { "aborted", "hangs", "done",
                                           nullptr };

    for (guint i = 0; i < fields_get_length(f, list, "abort"); i++) {
        JsonObject *object =
            fields_convert_object(f, fields_get_element(list, i), "abort");
        VectorAbortRange range;

        range.first = fields_get_number(f, object, "first", INT32_MAX);
        range.last = fields_get_number(f, object, "last", INT32_MAX);
        range.result = read_choice(f, object, "result", results);
        if (range.first < 1 || range.first > range.last) {
            fields_set_error(f, "'first' is %u, but must be 1 to 'last' (%u)",
                             range.first, range.last);
        }
        g_array_append_val(aborts, range);
    }
}

static void read_timing_results(Fields *f, JsonObject *line, Vector *vector)
{
    JsonNode *retired = fields_find(line, "retired_at");

    if (fields_find(line, "counters")) {
        JsonObject *counters = fields_get_object(f, line, "counters");

        for (NpuCounter counter = 0; counter < NPU_COUNTER_COUNT; counter++) {
            read_value(f, counters, npu_get_counter_name(counter), counter,
                       vector->counters);
        }
    }
    if (retired) {
        vector->retired_at = g_array_new(false, false, sizeof(uint64_t));
    }
    for (guint i = 0; i < fields_get_length(f, retired, "retired_at"); i++) {
        uint64_t cycle = fields_convert_number(
            f, fields_get_element(retired, i), "retired_at", INT64_MAX);

        g_array_append_val(vector->retired_at, cycle);
    }
}

/* Results follow the specification, but the watchdog follows the RTL. */
static bool has_applicable_spec_results(Fields *f, JsonObject *line)
{
    return fields_find(line, "spec") &&
           fields_get_number(f, fields_get_object(f, line, "registers"),
                             "fault_code", UINT32_MAX) != NPU_FAULT_NO_PROGRESS;
}

static void read_results(Fields *f, JsonObject *line, Vector *vector)
{
    if (fields_find(line, "disturbed")) {
        vector->unreplayable_reason =
            g_strdup(fields_get_string(f, line, "disturbed"));
    } else if (has_applicable_spec_results(f, line)) {
        JsonObject *spec = fields_get_object(f, line, "spec");

        vector->results_from_spec = true;
        read_registers(f, spec, vector->registers);
        read_outputs(f, fields_find(spec, "outputs"), vector->outputs);
    } else {
        read_registers(f, fields_get_object(f, line, "registers"),
                       vector->registers);
        read_timing_results(f, line, vector);
        read_outputs(f, fields_find(line, "outputs"), vector->outputs);
        read_aborts(f, fields_find(line, "abort"), vector->aborts);
    }
}

static void read_version(Fields *f, JsonObject *line)
{
    uint64_t version = fields_find(line, "version")
                           ? fields_get_number(f, line, "version", INT64_MAX)
                           : FORMAT_VERSION;

    if (version != FORMAT_VERSION) {
        fields_set_error(f,
                         "'version' is %" PRIu64
                         ", expected %d; a newer format needs a newer rsnpu",
                         version, FORMAT_VERSION);
    }
}

Vector *vector_new(const char *name)
{
    Vector *vector = g_new0(Vector, 1);

    vector->name = g_strdup(name);
    vector->staging_layout = NPU_STAGING_LAYOUT_AT_RESET;
    vector->regions = image_new();
    vector->bus_errors = g_array_new(false, false, sizeof(NpuBusError));
    vector->registers = g_array_new(false, false, sizeof(VectorValue));
    vector->counters = g_array_new(false, false, sizeof(VectorValue));
    vector->outputs = g_array_new(false, false, sizeof(VectorOutput));
    vector->aborts = g_array_new(false, false, sizeof(VectorAbortRange));
    return vector;
}

Vector *vector_parse(const char *line, GError **error)
{
    Fields f = {};
    g_autoptr(JsonObject) object = fields_parse(&f, line);

    read_version(&f, object);
    g_autoptr(Vector) vector =
        vector_new(fields_get_string(&f, object, "name"));

    read_stimulus(&f, object, vector);
    read_results(&f, object, vector);
    if (f.error) {
        g_propagate_error(error, f.error);
        return nullptr;
    }
    return g_steal_pointer(&vector);
}

void vector_free(Vector *vector)
{
    if (!vector) {
        return;
    }
    g_free(vector->name);
    g_free(vector->unreplayable_reason);
    g_array_unref(vector->regions);
    g_array_unref(vector->bus_errors);
    g_array_unref(vector->registers);
    g_array_unref(vector->counters);
    g_clear_pointer(&vector->retired_at, g_array_unref);
    g_array_unref(vector->outputs);
    g_array_unref(vector->aborts);
    g_free(vector);
}

[[nodiscard]]
static bool visit_lines(FILE *file, const char *path, VectorFn *visit,
                        void *opaque, GError **error)
{
    g_autofree char *line = nullptr;
    size_t capacity = 0;

    for (size_t line_number = 1; getline(&line, &capacity, file) >= 0;
         line_number++) {
        if (!*g_strchomp(line)) {
            continue;
        }
        g_autoptr(Vector) vector = vector_parse(line, error);

        if (!vector) {
            g_prefix_error(error, "%s:%zu: ", path, line_number);
            return false;
        }
        if (!visit(vector, opaque, error)) {
            return false;
        }
    }
    return feof(file) || fail_invalid_input(error, "cannot read %s: %s", path,
                                            g_strerror(errno));
}

bool vector_file_foreach(const char *path, VectorFn *visit, void *opaque,
                         GError **error)
{
    if (g_str_equal(path, "-")) {
        return visit_lines(stdin, "standard input", visit, opaque, error);
    }
    FILE *file = fopen(path, "re");

    if (!file) {
        return fail_invalid_input(error, "cannot open %s: %s", path,
                                  g_strerror(errno));
    }
    bool ok = visit_lines(file, path, visit, opaque, error);

    fclose(file);
    return ok;
}
