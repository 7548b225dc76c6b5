/* SPDX-License-Identifier: MIT */
/*
 * Tests the interpreter's products. The layouts are reimplemented here from
 * their descriptions, independently of the interpreter's index formulas.
 */
#include <math.h>
#include <stdio.h>

#include "tests/unit/rk3588/support.h"

constexpr int FILL_BYTE = 0x5a;

typedef struct Operands {
    void *a, *b, *c;
    size_t a_bytes, b_bytes, c_bytes;
    size_t start_offset; /* of the program's addresses in `a` and `c` */
} Operands;

static Operands operands_new(size_t a_bytes, size_t b_bytes, size_t c_bytes)
{
    return (Operands){
        .a = generate_random_bytes(a_bytes, 1),
        .b = generate_random_bytes(b_bytes, 2),
        .c = memset(g_malloc(c_bytes), FILL_BYTE, c_bytes),
        .a_bytes = a_bytes,
        .b_bytes = b_bytes,
        .c_bytes = c_bytes,
    };
}

static void operands_clear(Operands *operands)
{
    g_free(operands->a);
    g_free(operands->b);
    g_free(operands->c);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Operands, operands_clear)

/*
 * Run `task_count` tasks, the first with `first_entry_count` entries. The
 * buffers of `data` are mapped at the first task's addresses, unpadded.
 */
static void run_program(const GArray *entries, size_t first_entry_count,
                        int task_count, const Operands *data)
{
    g_autoptr(GString) program = rk_listing_format_binary(entries);
    const GArray first = { entries->data, first_entry_count };
    const RkRegion regions[] = {
        { ADDRESS_PROGRAM, program->len, (uint8_t *)program->str },
        { get_register_value(&first, OFFSET_A) - data->start_offset,
          data->a_bytes, data->a },
        { get_register_value(&first, OFFSET_B), data->b_bytes, data->b },
        { get_register_value(&first, OFFSET_C) - data->start_offset,
          data->c_bytes, data->c },
    };
    const RkMemory memory = { regions, G_N_ELEMENTS(regions) };
    g_auto(RkDiagnostics) diagnostics = {};
    bool ran = rk_interpret_program(&memory, ADDRESS_PROGRAM, first_entry_count,
                                    task_count, &diagnostics);
    g_autofree char *text = rk_diagnostics_format(&diagnostics);

    assert_string_equal(text, "");
    assert_true(ran);
}

/* Return the index of B[k][n] in the layout [N / tile][K / 32][tile][32]. */
static size_t get_b_index(RkShape shape, size_t tile, size_t k, size_t n)
{
    return ((n / tile * (shape.k / 32) + k / 32) * tile + n % tile) * 32 +
           k % 32;
}

/* With `native_rows`, A is [K / 16][rows][16] and C is [N / 4][rows][4]. */
static void assert_int8_row(const Operands *data, RkShape shape, size_t m,
                            size_t native_rows, const int8_t *kernels)
{
    g_autofree int8_t *row = g_malloc(shape.k);
    const int8_t *a = data->a;
    const int32_t *c = data->c;

    for (int k = 0; k < shape.k; k++) {
        row[k] = native_rows ? a[(k / 16 * native_rows + m) * 16 + k % 16]
                             : a[m * shape.k + k];
    }
    for (size_t n = 0; n < (size_t)shape.n; n++) {
        int32_t sum = native_rows ? c[(n / 4 * native_rows + m) * 4 + n % 4]
                                  : c[m * shape.n + n];

        assert_int_equal(
            sum, compute_dot_product(row, kernels + n * shape.k, shape.k));
    }
}

static void assert_int8_product(const Operands *data, RkShape shape,
                                size_t native_rows)
{
    g_autofree int8_t *kernels = g_malloc(data->b_bytes);
    size_t first_row = data->start_offset / 16;

    for (size_t n = 0; n < (size_t)shape.n; n++) {
        for (int k = 0; k < shape.k; k += 32) {
            memcpy(kernels + n * shape.k + k,
                   (int8_t *)data->b + get_b_index(shape, 32, k, n), 32);
        }
    }
    for (int m = 0; m < shape.m; m++) {
        assert_int8_row(data, shape, first_row + m, native_rows, kernels);
    }
}

static Operands make_int8_operands(size_t rows, RkShape shape)
{
    return operands_new(rows * shape.k, (size_t)shape.k * shape.n,
                        rows * shape.n * sizeof(int32_t));
}

/* A row tile must not modify the other rows of the tensor. */
static void assert_other_rows_unmodified(const Operands *data, size_t rows,
                                         size_t tile_rows)
{
    for (size_t byte = 0; byte < data->c_bytes; byte++) {
        if (byte / 16 % rows - data->start_offset / 16 >= tile_rows) {
            assert_int_equal(((uint8_t *)data->c)[byte], FILL_BYTE);
        }
    }
}

/* Return the number after `prefix` in `file`, or 0 if `prefix` is absent. */
static int parse_dimension(const char *file, const char *prefix)
{
    const char *match = strstr(file, prefix);

    return match ? g_ascii_strtoll(match + strlen(prefix), nullptr, 10) : 0;
}

/*
 * Run the capture `file`, named int8_mM[ofROWS]_kK_nN. The shape and the layout
 * come from the name, never from the registers.
 */
static void check_capture(const char *directory, const char *file)
{
    g_autofree char *name =
        g_strdup_printf("%s/%.*s", directory, (int)strcspn(file, "."), file);
    g_autoptr(GArray) entries = read_capture(name);
    bool native = !g_str_equal(name, "vendor/int8_m4_k32_n32");
    g_auto(Operands) data = {};
    RkShape shape = { parse_dimension(file, "_m"), parse_dimension(file, "_k"),
                      parse_dimension(file, "_n") };
    int rows = MAX(shape.m, parse_dimension(file, "of"));

    assert_true(shape.m > 0 && shape.k > 0 && shape.n > 0);
    data = make_int8_operands(rows, shape);
    if (rows > shape.m) {
        data.start_offset =
            get_register_value(entries, OFFSET_A) % RK_PAGE_BYTES;
    }
    run_program(entries, entries->len, 1, &data);
    assert_int8_product(&data, shape, native ? rows : 0);
    if (rows > shape.m) {
        assert_other_rows_unmodified(&data, rows, shape.m);
    }
}

static void test_int8_captures_compute_product(void **)
{
    static const char *const directories[] = { "vendor", "mtx512",
                                               "rocket-userspace" };
    g_autofree char *root = get_third_party_path("rk3588-captures");
    int count = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(directories); i++) {
        g_autofree char *path = g_build_filename(root, directories[i], nullptr);
        g_autoptr(GDir) listing = g_dir_open(path, 0, nullptr);
        const char *file;

        assert_non_null(listing);
        while ((file = g_dir_read_name(listing))) {
            if (g_str_has_prefix(file, "int8_")) {
                check_capture(directories[i], file);
                count++;
            }
        }
    }
    assert_true(count >= 19);
}

static void test_int8_layouts_compute_product(void **)
{
    const RkShape shape = { 12, 96, 64 };

    for (RkLayout layout = RK_LAYOUT_ROW_MAJOR; layout <= RK_LAYOUT_ROCKET;
         layout++) {
        g_autoptr(GArray) entries = build_task(RK_INT8, layout, shape);
        g_auto(Operands) data = make_int8_operands(shape.m, shape);

        run_program(entries, entries->len, 1, &data);
        assert_int8_product(&data, shape,
                            layout == RK_LAYOUT_ROCKET ? shape.m : 0);
    }
}

static GArray *build_chain(RkType type, RkShape shape)
{
    const RkRequest request = { type, RK_LAYOUT_ROW_MAJOR, shape, true,
                                ADDRESS_PROGRAM };

    return rk_listing_build(&request, nullptr);
}

static void test_chained_tasks_compute_product(void **)
{
    const RkShape shape = { 2 * 128 + 5, 64, 32 };
    g_autoptr(GArray) entries = build_chain(RK_INT8, shape);
    g_auto(Operands) data = make_int8_operands(shape.m, shape);

    run_program(entries, entries->len / 3, 3, &data);
    assert_int8_product(&data, shape, 0);
}

static void test_later_tasks_inherit_registers(void **)
{
    const RkShape half = { 3, 32, 32 }, shape = { 6, 32, 32 };
    g_autoptr(GArray) entries = build_task(RK_INT8, RK_LAYOUT_ROW_MAJOR, half);
    g_auto(Operands) data = make_int8_operands(shape.m, shape);
    size_t first = entries->len;
    const RkEntry second[] = {
        rk_entry_pack(0x0201, OFFSET_A, ADDRESS_A + data.a_bytes / 2),
        rk_entry_pack(0x1001, OFFSET_C, ADDRESS_C + data.c_bytes / 2),
        RK_ENTRY_MARKER,
        rk_entry_pack(0x0081, 0x0008, 0xd),
    };

    g_array_index(entries, RkEntry, first - 4) = rk_entry_pack(
        0x0101, OFFSET_NEXT_ADDRESS, ADDRESS_PROGRAM + first * sizeof(RkEntry));
    patch_register(entries, OFFSET_NEXT_AMOUNT, 1);
    g_array_append_vals(entries, second, G_N_ELEMENTS(second));
    run_program(entries, first, 2, &data);
    assert_int8_product(&data, shape, 0);
}

/* Sums of products of the first six values are exact, in any order. */
static const struct {
    uint16_t bits;
    float value;
} fp16_values[] = {
    { 0x0000, 0 },        { 0x3c00, 1 },           { 0xc100, -2.5F },
    { 0x3400, 0.25F },    { 0x4700, 7 },           { 0xba00, -0.75F },
    { 0x0001, 0x1p-24F }, { 0x83ff, -0x3ffp-24F }, { 0x0400, 0x1p-14F },
    { 0x7bff, 65504 },    { 0xfc00, -INFINITY },
};

static float *map_to_exact_fp16(uint16_t *elements, size_t count)
{
    float *values = g_new(float, count);

    for (size_t i = 0; i < count; i++) {
        values[i] = fp16_values[elements[i] % 6].value;
        elements[i] = fp16_values[elements[i] % 6].bits;
    }
    return values;
}

static void test_fp16_product_is_exact(void **)
{
    const RkShape s = { 5, 96, 48 };
    g_autoptr(GArray) entries = build_task(RK_FP16, RK_LAYOUT_ROW_MAJOR, s);
    g_auto(Operands) data =
        operands_new(2 * s.m * s.k, 2 * s.k * s.n, 4 * s.m * s.n);
    g_autofree float *a = map_to_exact_fp16(data.a, s.m * s.k);
    g_autofree float *b = map_to_exact_fp16(data.b, s.k * s.n);

    run_program(entries, entries->len, 1, &data);
    for (int i = 0; i < s.m * s.n; i++) {
        float sum = 0;

        for (int k = 0; k < s.k; k++) {
            sum += a[i / s.n * s.k + k] * b[get_b_index(s, 16, k, i % s.n)];
        }
        assert_true(((float *)data.c)[i] == sum);
    }
}

static void test_fp16_extreme_values_are_preserved(void **)
{
    const RkShape s = { 1, 32, 16 };
    g_autoptr(GArray) entries = build_task(RK_FP16, RK_LAYOUT_ROW_MAJOR, s);
    g_auto(Operands) data = operands_new(2 * s.k, 2 * s.k * s.n, 4 * s.n);
    uint16_t *a = memset(data.a, 0, data.a_bytes);
    uint16_t *b = memset(data.b, 0, data.b_bytes);

    a[0] = fp16_values[1].bits;
    for (size_t n = 0; n < G_N_ELEMENTS(fp16_values); n++) {
        b[get_b_index(s, 16, 0, n)] = fp16_values[n].bits;
    }
    run_program(entries, entries->len, 1, &data);
    for (size_t n = 0; n < G_N_ELEMENTS(fp16_values); n++) {
        assert_true(((float *)data.c)[n] == fp16_values[n].value);
    }
}

static int get_int4_element(const uint8_t *bytes, size_t index)
{
    int bits = bytes[index / 2] >> (index % 2 * 4) & 0xf;

    return bits < 8 ? bits : bits - 16;
}

static void test_int4_uses_one_task_per_row(void **)
{
    const RkShape s = { 3, 160, 128 };
    g_autoptr(GArray) entries = build_chain(RK_INT4, s);
    g_auto(Operands) data =
        operands_new(s.m * s.k / 2, s.k * s.n / 2, 2 * s.m * s.n);

    run_program(entries, entries->len / s.m, s.m, &data);
    for (int i = 0; i < s.m * s.n; i++) {
        int sum = 0;

        for (int k = 0; k < s.k; k++) {
            sum += get_int4_element(data.a, i / s.n * s.k + k) *
                   get_int4_element(data.b, get_b_index(s, 64, k, i % s.n));
        }
        assert_int_equal(((int16_t *)data.c)[i], sum);
    }
}

static void test_int4_sums_saturate(void **)
{
    const RkShape s = { 1, 1024, 128 };
    g_autoptr(GArray) entries = build_task(RK_INT4, RK_LAYOUT_ROW_MAJOR, s);
    g_auto(Operands) data = operands_new(s.k / 2, s.k * s.n / 2, 2 * s.n);

    memset(data.a, 0x88, data.a_bytes);
    memset(data.b, 0x77, data.b_bytes);
    memset(data.b, 0x88, data.b_bytes / 2);
    run_program(entries, entries->len, 1, &data);
    assert_int_equal(((int16_t *)data.c)[0], INT16_MAX);
    assert_int_equal(((int16_t *)data.c)[s.n - 1], INT16_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_int8_captures_compute_product),
        cmocka_unit_test(test_int8_layouts_compute_product),
        cmocka_unit_test(test_chained_tasks_compute_product),
        cmocka_unit_test(test_later_tasks_inherit_registers),
        cmocka_unit_test(test_fp16_product_is_exact),
        cmocka_unit_test(test_fp16_extreme_values_are_preserved),
        cmocka_unit_test(test_int4_uses_one_task_per_row),
        cmocka_unit_test(test_int4_sums_saturate),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
