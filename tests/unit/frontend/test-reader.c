/* SPDX-License-Identifier: MIT */
/* Test the TFLite reader on valid and malformed files. */
#include "compiler/tflite/schema.h"
#include "tests/support/unit.h"
#include "tests/unit/frontend/flat-writer.h"
#include "util/error.h"

typedef enum TensorIndex {
    INPUT,
    CONSTANT,
    OUTPUT,
    TENSOR_COUNT,
} TensorIndex;

constexpr int GELU = 150;
/* The value of the deprecated field for a code that does not fit in it. */
constexpr int PLACEHOLDER = 127;

static const uint8_t constant[] = { 1, 2, 3, 4 };

/* A single-operator model, and the offsets of the tables that tests modify. */
typedef struct Model {
    GByteArray *file;
    size_t root, code, subgraph, op, buffer, tensors[TENSOR_COUNT];
} Model;

static void set_integers(Model *m, size_t table, unsigned field,
                         const int32_t *values, uint32_t count)
{
    writer_add_vector(m->file, writer_add_field(m->file, table, field), values,
                      count, sizeof(*values));
}

#define SET_INTEGERS(m, table, field, ...)                    \
    set_integers(m, table, field, (int32_t[]){ __VA_ARGS__ }, \
                 G_N_ELEMENTS(((int32_t[]){ __VA_ARGS__ })))

static void set_bytes(Model *m, size_t table, unsigned field, const void *bytes,
                      uint32_t count)
{
    writer_add_vector(m->file, writer_add_field(m->file, table, field), bytes,
                      count, 1);
}

/* Add `count` tables, and store the offsets of the last `saved_count`. */
static void add_tables(Model *m, size_t table, unsigned field, uint32_t count,
                       size_t *tables, uint32_t saved_count)
{
    Slot slot =
        writer_add_vector(m->file, writer_add_field(m->file, table, field),
                          nullptr, count, TABLE_SLOT_BYTES);

    for (uint32_t i = 0; i < count; i++, slot += TABLE_SLOT_BYTES) {
        size_t added = writer_add_table(m->file, slot);

        if (i >= count - saved_count) {
            *tables++ = added;
        }
    }
}

static int make_model(void **state)
{
    Model *m = g_new0(Model, 1);

    m->file = writer_new(TFLITE_IDENTIFIER);
    m->root = writer_add_table(m->file, ROOT_SLOT);
    writer_set_field(m->file, m->root, MODEL_VERSION, TFLITE_SCHEMA_VERSION);
    add_tables(m, m->root, MODEL_OPERATOR_CODES, 1, &m->code, 1);
    add_tables(m, m->root, MODEL_BUFFERS, 2, &m->buffer, 1);
    add_tables(m, m->root, MODEL_SUBGRAPHS, 1, &m->subgraph, 1);
    add_tables(m, m->subgraph, SUBGRAPH_TENSORS, TENSOR_COUNT, m->tensors,
               TENSOR_COUNT);
    add_tables(m, m->subgraph, SUBGRAPH_OPERATORS, 1, &m->op, 1);
    for (int i = 0; i < TENSOR_COUNT; i++) {
        writer_set_field(m->file, m->tensors[i], TENSOR_TYPE, GRAPH_INT8);
        SET_INTEGERS(m, m->tensors[i], TENSOR_SHAPE, sizeof(constant));
    }
    writer_set_field(m->file, m->tensors[CONSTANT], TENSOR_BUFFER, 1);
    set_bytes(m, m->buffer, BUFFER_DATA, constant, sizeof(constant));
    SET_INTEGERS(m, m->subgraph, SUBGRAPH_INPUTS, INPUT);
    SET_INTEGERS(m, m->subgraph, SUBGRAPH_OUTPUTS, OUTPUT);
    SET_INTEGERS(m, m->op, OPERATOR_INPUTS, INPUT, CONSTANT);
    SET_INTEGERS(m, m->op, OPERATOR_OUTPUTS, OUTPUT);
    *state = m;
    return 0;
}

static int free_model(void **state)
{
    Model *m = *state;

    g_byte_array_unref(m->file);
    g_free(m);
    return 0;
}

static Graph *read_model(const Model *m)
{
    g_autoptr(GBytes) bytes = g_bytes_new(m->file->data, m->file->len);
    g_autoptr(GError) error = nullptr;
    Graph *graph = graph_read(bytes, &error);

    assert_no_error(error);
    return graph;
}

static void assert_bytes_rejected(const void *data, size_t size,
                                  const char *expected_message)
{
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    g_autoptr(GError) error = nullptr;

    assert_null(graph_read(bytes, &error));
    assert_int_equal(error->code, RSNPU_ERROR_INVALID_INPUT);
    assert_contains(error->message, expected_message);
}

static void assert_model_rejected(const Model *m, const char *expected_message)
{
    assert_bytes_rejected(m->file->data, m->file->len, expected_message);
}

static void assert_operator_name(Model *m, int deprecated_code,
                                 int builtin_code, const char *name)
{
    g_autoptr(Graph) graph = nullptr;

    writer_set_field(m->file, m->code, CODE_DEPRECATED_BUILTIN,
                     deprecated_code);
    writer_set_field(m->file, m->code, CODE_BUILTIN, builtin_code);
    graph = read_model(m);
    assert_string_equal(graph->ops[0].name, name);
}

static void test_operator_codes_map_to_names(void **state)
{
    Model *m = *state;

    assert_operator_name(m, GRAPH_OP_MEAN, 0, "MEAN");
    assert_operator_name(m, 0, GRAPH_OP_PAD, "PAD");
    assert_operator_name(m, PLACEHOLDER, GELU, "GELU");
    assert_operator_name(m, PLACEHOLDER, 9999, "BUILTIN_9999");
    set_bytes(m, m->code, CODE_CUSTOM, "ethos-u", strlen("ethos-u"));
    assert_operator_name(m, GRAPH_OP_CUSTOM, 0, "CUSTOM(ethos-u)");
}

static void test_external_buffer_is_read(void **state)
{
    static const uint8_t external_data[] = { 5, 6, 7, 8 };
    Model *m = *state;
    g_autoptr(Graph) graph = nullptr;

    writer_set_field(m->file, m->buffer, BUFFER_OFFSET, m->file->len);
    writer_set_field(m->file, m->buffer, BUFFER_SIZE, sizeof(external_data));
    assert_model_rejected(m, "truncated");
    g_byte_array_append(m->file, external_data, sizeof(external_data));
    graph = read_model(m);
    assert_memory_equal(graph->tensors[CONSTANT].data, external_data,
                        sizeof(external_data));
}

static void test_omitted_input_is_null(void **state)
{
    Model *m = *state;
    g_autoptr(Graph) graph = nullptr;

    SET_INTEGERS(m, m->op, OPERATOR_INPUTS, INPUT, GRAPH_NO_TENSOR, CONSTANT);
    graph = read_model(m);
    assert_null(graph_get_op_input(graph, graph->ops, 1));
    assert_non_null(graph_get_op_input(graph, graph->ops, 2));
    assert_null(graph_get_op_input(graph, graph->ops, 3));
}

static void test_vector_quantized_dimension_is_zero(void **state)
{
    Model *m = *state;
    size_t quantization = writer_add_table(
        m->file,
        writer_add_field(m->file, m->tensors[CONSTANT], TENSOR_QUANTIZATION));
    g_autoptr(Graph) graph = nullptr;

    writer_set_field(m->file, quantization, QUANTIZATION_DIMENSION, 3);
    graph = read_model(m);
    assert_int_equal(graph->tensors[CONSTANT].quantized_dimension, 0);
}

static void test_names_are_printable_utf8(void **state)
{
    static const char unprintable_name[] = "a\0b\n\x1b[0m\xff caf\xc3\xa9";
    Model *m = *state;
    g_autoptr(Graph) graph = nullptr;

    set_bytes(m, m->tensors[INPUT], TENSOR_NAME, unprintable_name,
              sizeof(unprintable_name) - 1);
    graph = read_model(m);
    assert_string_equal(graph->tensors[INPUT].name,
                        "a\uFFFDb??[0m\uFFFD caf\u00e9");
}

static void test_dynamic_axes_are_resolved(void **state)
{
    Model *m = *state;
    g_autoptr(Graph) graph = nullptr;

    writer_set_field(m->file, m->code, CODE_BUILTIN, GRAPH_OP_RESHAPE);
    SET_INTEGERS(m, m->tensors[INPUT], TENSOR_SHAPE, 1, 3, 4);
    SET_INTEGERS(m, m->tensors[INPUT], TENSOR_SIGNATURE, -1, 3, 4);
    SET_INTEGERS(m, m->tensors[OUTPUT], TENSOR_SHAPE, 1, 2);
    SET_INTEGERS(m, m->tensors[OUTPUT], TENSOR_SIGNATURE, -1, 2);
    graph = read_model(m);
    assert_int_equal(graph->tensors[OUTPUT].shape[0], 6);
    assert_int_equal(graph_get_result_bytes(graph), 12);
}

static void test_dynamic_non_batch_axis_is_rejected(void **state)
{
    Model *m = *state;

    SET_INTEGERS(m, m->tensors[INPUT], TENSOR_SHAPE, 1, 1, 4);
    SET_INTEGERS(m, m->tensors[INPUT], TENSOR_SIGNATURE, -1, -1, 4);
    assert_model_rejected(m, "dynamic size along axis 1");
}

static void test_invalid_shapes_are_rejected(void **state)
{
    Model *m = *state;

    SET_INTEGERS(m, m->tensors[CONSTANT], TENSOR_SHAPE, 5);
    assert_model_rejected(m, "has 4 bytes of data, expected 5");
    SET_INTEGERS(m, m->tensors[INPUT], TENSOR_SHAPE, -1, 4);
    assert_model_rejected(m, "dynamic shape");
    SET_INTEGERS(m, m->tensors[INPUT], TENSOR_SHAPE, 1 << 30, 1 << 30, 0);
    assert_model_rejected(m, "exceeds the limit of 256 MiB");
    SET_INTEGERS(m, m->tensors[INPUT], TENSOR_SHAPE, 1, 1, 1, 1, 1, 1, 1, 1, 1);
    assert_model_rejected(m, "has 9 dimensions");
}

static void test_invalid_operands_and_codes_are_rejected(void **state)
{
    Model *m = *state;

    SET_INTEGERS(m, m->op, OPERATOR_OUTPUTS, CONSTANT);
    assert_model_rejected(m, "more than one producer");
    SET_INTEGERS(m, m->op, OPERATOR_INPUTS, OUTPUT);
    assert_model_rejected(m, "read before it is written");
    SET_INTEGERS(m, m->op, OPERATOR_INPUTS, TENSOR_COUNT);
    assert_model_rejected(m, "tensor index 3 is out of range for 3 tensors");
    writer_set_field(m->file, m->op, OPERATOR_CODE_INDEX, 1);
    assert_model_rejected(m, "code index 1, out of range for 1 operator codes");
}

static void test_operator_count_over_limit_is_rejected(void **state)
{
    Model *m = *state;

    add_tables(m, m->subgraph, SUBGRAPH_OPERATORS, GRAPH_MAX_OPERATORS + 1,
               nullptr, 0);
    assert_model_rejected(m, "4097 operators");
}

static void test_every_truncation_is_rejected(void **state)
{
    const Model *m = *state;

    for (size_t size = 1; size < m->file->len; size++) {
        assert_bytes_rejected(m->file->data, size, "truncated");
    }
}

static void test_other_formats_are_identified(void **)
{
    static const char *const cases[][2] = {
        { "", "empty" },
        { "{ \"schema\" : 1 }", "pass the package directory" },
        { "\x93NUMPY\1.....", "after --input" },
        { "\x08\x07\x12\x07pytorch", "an ONNX model" },
        { "\x08\x01\x12\x07whatever", "SavedModel" },
        { "\x89HDF\r\n\x1a\n", "Keras model (.h5)" },
        { "PK\3\4....config.json", "Keras model (.keras)" },
        { "PK\3\4....archive/data.pkl", "PyTorch" },
        { "version https://git-lfs", "Git LFS pointer" },
        { "just some text", "not a TFLite model" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_bytes_rejected(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    }
}

static void test_unreadable_paths_are_rejected(void **)
{
    static const char *const cases[][2] = {
        { "/", "/: a directory" },
        { "/nonexistent", "/nonexistent: No such file" },
        { "/dev/zero", "exceeds the limit of 256 MiB" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;

        assert_null(graph_read_file(cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

#define DEFINE_MODEL_TEST(test) \
    cmocka_unit_test_setup_teardown(test, make_model, free_model)

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEFINE_MODEL_TEST(test_operator_codes_map_to_names),
        DEFINE_MODEL_TEST(test_external_buffer_is_read),
        DEFINE_MODEL_TEST(test_omitted_input_is_null),
        DEFINE_MODEL_TEST(test_vector_quantized_dimension_is_zero),
        DEFINE_MODEL_TEST(test_names_are_printable_utf8),
        DEFINE_MODEL_TEST(test_dynamic_axes_are_resolved),
        DEFINE_MODEL_TEST(test_dynamic_non_batch_axis_is_rejected),
        DEFINE_MODEL_TEST(test_invalid_shapes_are_rejected),
        DEFINE_MODEL_TEST(test_invalid_operands_and_codes_are_rejected),
        DEFINE_MODEL_TEST(test_operator_count_over_limit_is_rejected),
        DEFINE_MODEL_TEST(test_every_truncation_is_rejected),
        cmocka_unit_test(test_other_formats_are_identified),
        cmocka_unit_test(test_unreadable_paths_are_rejected),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
