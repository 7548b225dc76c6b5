/* SPDX-License-Identifier: MIT */
/* Compare every kernel set of this host with the oracle. */
#include <malloc.h>
#include <string.h>

#include "tests/support/unit.h"
#include "tests/unit/kernels/cases.h"

constexpr int MAX_SETS = 8;
constexpr int ITERATIONS = 200; /* per opcode */
constexpr int FILL_BYTE = 0x5a;

/* Shared by all tests, to exercise cached layers and stale staging buffers. */
static NpuKernels *sets[MAX_SETS + 1];
static GRand *random_source;

[[nodiscard]]
static const NpuLayer *prepare_layer(NpuKernels *kernels, const Case *c)
{
    return npu_kernels_prepare(kernels, &c->d, c->weights.bytes,
                               (const uint8_t *)c->params.bytes);
}

static size_t get_output_offset(const NpuDescriptor *d, uint32_t position)
{
    return (size_t)(position / d->out_w) * d->output.row_bytes +
           position % d->out_w * d->out_c;
}

/* Return the oracle's output, or nullptr on overflow. */
[[nodiscard]]
static int8_t *compute_expected_output(const Case *c)
{
    const NpuDescriptor *d = &c->d;
    g_autofree int8_t *expected = g_malloc(c->output.size);
    bool overflow = false;

    memset(expected, FILL_BYTE, c->output.size);
    for (uint32_t position = 0; position < d->out_h * d->out_w; position++) {
        for (uint32_t channel = 0; channel < d->out_c; channel++) {
            Element element = oracle_compute_element(c, position, channel);

            overflow |= element.overflow;
            expected[get_output_offset(d, position) + channel] = element.value;
        }
    }
    return overflow ? nullptr : g_steal_pointer(&expected);
}

/* Check that exactly the positions in [first, end) are written. */
static void check_range(NpuKernels *kernels, const Case *c,
                        const int8_t *expected, uint32_t first, uint32_t end)
{
    const NpuDescriptor *d = &c->d;
    size_t low = get_output_offset(d, first), high = get_output_offset(d, end);
    int8_t *output = c->output.bytes;
    NpuLayerData data = { c->input0.bytes, c->input1.bytes, output + low };

    memset(output, FILL_BYTE, c->output.size);
    npu_kernels_compute(kernels, prepare_layer(kernels, c), &data, first,
                        end - first);
    for (size_t i = 0; i < c->output.size; i++) {
        int expected_byte = i >= low && i < high ? expected[i] : FILL_BYTE;

        if (output[i] != expected_byte) {
            fail_msg("%s: %s %ux%ux%u to %ux%ux%u, positions %u to %u: "
                     "byte %zu is %d, expected %d",
                     npu_kernels_get_name(kernels),
                     npu_get_opcode_name(d->opcode), d->in_h, d->in_w, d->in_c,
                     d->out_h, d->out_w, d->out_c, first, end, i, output[i],
                     expected_byte);
        }
    }
}

/* Returns whether the kernels accepted the layer. All sets must agree. */
static bool check_case(const Case *c)
{
    g_autofree int8_t *expected = compute_expected_output(c);
    int32_t position_count = c->d.out_h * c->d.out_w;
    int32_t first = g_rand_int_range(random_source, 0, position_count);
    int32_t end = g_rand_int_range(random_source, first, position_count + 1);
    bool accepted = prepare_layer(sets[0], c) != nullptr;

    for (NpuKernels **set = sets; *set; set++) {
        assert_int_equal(prepare_layer(*set, c) != nullptr, accepted);
        if (accepted && !expected) {
            fail_msg("%s: accepted an overflowing %s layer",
                     npu_kernels_get_name(*set),
                     npu_get_opcode_name(c->d.opcode));
        } else if (accepted) {
            check_range(*set, c, expected, 0, position_count);
            check_range(*set, c, expected, first, end);
        }
    }
    return accepted;
}

static Case *make_random_case(NpuOpcode opcode)
{
    return case_new(random_source, make_random_shape(random_source, opcode));
}

static void test_random_layers_match_oracle(void **)
{
    for (NpuOpcode opcode = NPU_OP_CONV2D; opcode <= NPU_OP_CLAMP; opcode++) {
        for (int i = 0; i < ITERATIONS; i++) {
            g_autoptr(Case) c = make_random_case(opcode);

            assert_true(check_case(c));
        }
    }
}

static void test_extreme_params_match_or_are_rejected(void **)
{
    for (NpuOpcode opcode = NPU_OP_CONV2D; opcode <= NPU_OP_ADD; opcode++) {
        int accepted = 0;

        for (int i = 0; i < ITERATIONS; i++) {
            g_autoptr(Case) c = make_random_case(opcode);

            case_make_extreme(c, random_source);
            accepted += check_case(c);
        }
        assert_in_range(accepted, ITERATIONS / 10,
                        ITERATIONS - ITERATIONS / 10);
    }
}

/* Layers of several patches, in height and in width, and oversize windows. */
static void test_large_layers_match_oracle(void **)
{
    static const Shape shapes[] = {
        { NPU_OP_CONV2D, 70, 45, 9, 5, 3, 3, 1, 1, 1, 1, 1, 1 },
        { NPU_OP_CONV2D, 3, 4096, 2, 3, 2, 3, 1, 2, 1, 0, 2, 1 },
        { NPU_OP_CONV2D, 4096, 1, 5, 2, 1, 1, 2, 1, 0, 0, 0, 0 },
        { NPU_OP_CONV2D, 2, 40, 1500, 3, 1, 1, 1, 1, 0, 0, 0, 0 },
        { NPU_OP_CONV2D, 3, 3, 4096, 1, 3, 4, 1, 1, 1, 0, 1, 1 },
        { NPU_OP_DEPTHWISE3X3, 60, 50, 12, 0, 3, 3, 1, 1, 1, 1, 1, 1 },
        { NPU_OP_DEPTHWISE3X3, 2, 3001, 3, 0, 3, 3, 2, 1, 1, 1, 2, 2 },
        { NPU_OP_DEPTHWISE3X3, 3, 120, 200, 0, 3, 3, 1, 2, 0, 1, 0, 1 },
        { NPU_OP_FULLY_CONNECTED, 1, 1, 4096, 70, 1, 1, 1, 1, 0, 0, 0, 0 },
        { NPU_OP_FULLY_CONNECTED, 1, 1, 7, 4096, 1, 1, 1, 1, 0, 0, 0, 0 },
        { NPU_OP_GLOBAL_AVERAGE_POOL, 90, 90, 17, 0, 0, 0, 0, 0, 0, 0, 0, 0 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        g_autoptr(Case) c = case_new(random_source, shapes[i]);

        assert_true(check_case(c));
    }
}

/* With every weight 127 and every `input` extreme, the sum equals its bound. */
static void check_bound(int32_t zero, int8_t input, int32_t shift)
{
    constexpr int TERM_COUNT = 37;
    Shape shape = { .opcode = NPU_OP_FULLY_CONNECTED, 1, 1, TERM_COUNT, 1 };
    g_autoptr(Case) c = case_new(random_source, shape);
    int32_t limit = (input < 0 ? INT32_MIN : INT32_MAX) >> MAX(shift, 0);
    NpuChannelParams p = { limit - (input - zero) * INT8_MAX * TERM_COUNT,
                           { shift < 0 ? INT32_MAX : 100, shift } };

    c->d.input0.zero = zero;
    c->d.output.zero = 0;
    c->d.act_min = INT8_MIN;
    c->d.act_max = INT8_MAX;
    memset(c->input0.bytes, input, c->input0.size);
    memset(c->weights.bytes, INT8_MAX, c->weights.size);
    case_set_channel(c, 0, p);
    assert_true(check_case(c));

    p.bias += input < 0 ? -1 : 1;
    case_set_channel(c, 0, p);
    assert_false(check_case(c));
    assert_true(oracle_compute_element(c, 0, 0).overflow);
}

static void test_overflow_bound_is_tight(void **)
{
    static const int32_t shifts[] = { NPU_MIN_SHIFT, -25, 0, 4 };

    for (size_t i = 0; i < G_N_ELEMENTS(shifts); i++) {
        check_bound(INT8_MIN, INT8_MAX, shifts[i]);
        check_bound(INT8_MAX, INT8_MIN, shifts[i]);
        check_bound(5, INT8_MAX, shifts[i]);
    }
}

static void test_changed_constants_invalidate_cache(void **)
{
    for (NpuOpcode opcode = NPU_OP_CONV2D; opcode <= NPU_OP_ADD; opcode++) {
        g_autoptr(Case) c = make_random_case(opcode);

        c->d.act_min = INT8_MIN;
        c->d.act_max = INT8_MAX;
        assert_true(check_case(c));
        for (size_t i = 0; i < c->weights.size; i++) {
            c->weights.bytes[i] = (int8_t)-c->weights.bytes[i];
        }
        assert_true(check_case(c));
        case_set_param(c, 1, case_get_param(c, 1) / 3);
        assert_true(check_case(c));
    }
}

static size_t get_heap_bytes(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

/* Without eviction, each layer would keep 3 MiB allocated. */
static void test_cache_size_is_bounded(void **)
{
    constexpr int LAYER_COUNT = 30;
    constexpr int MAX_HEAP_BYTES = 66 << 20;
    Shape shape = { .opcode = NPU_OP_FULLY_CONNECTED, 1, 1, 1024, 1024 };
    g_autoptr(Case) c = case_new(random_source, shape);
    g_autofree int8_t *expected = compute_expected_output(c);
    NpuKernels *kernels = npu_kernels_new("portable");
    size_t initial_bytes = get_heap_bytes();

    for (int i = 0; i < LAYER_COUNT; i++) {
        c->d.weight_base = i * NPU_ALIGNMENT;
        check_range(kernels, c, expected, 0, 1);
    }
    assert_true(get_heap_bytes() <= initial_bytes + MAX_HEAP_BYTES);
    npu_kernels_free(kernels);
}

static void assert_rejected(const Case *c)
{
    for (NpuKernels **set = sets; *set; set++) {
        assert_null(prepare_layer(*set, c));
    }
}

static void test_invalid_constants_are_rejected(void **)
{
    static const struct {
        NpuOpcode opcode;
        uint32_t word;
        int32_t value;
    } edits[] = {
        { NPU_OP_CONV2D, 1, -1 },
        { NPU_OP_DEPTHWISE3X3, 2, NPU_MIN_SHIFT - 1 },
        { NPU_OP_FULLY_CONNECTED, 2, NPU_MAX_SHIFT + 1 },
        { NPU_OP_FULLY_CONNECTED, 3, 1 },
        { NPU_OP_ADD, 0, NPU_ADD_LEFT_SHIFT - 1 },
        { NPU_OP_ADD, 3, -1 },
        { NPU_OP_ADD, 6, NPU_MIN_SHIFT - 1 },
        { NPU_OP_ADD, 7, 1 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(edits); i++) {
        g_autoptr(Case) c = make_random_case(edits[i].opcode);

        assert_true(check_case(c));
        case_set_param(c, edits[i].word, edits[i].value);
        assert_rejected(c);
    }

    g_autoptr(Case) c = make_random_case(NPU_OP_CONV2D);
    assert_true(check_case(c));
    c->weights.bytes[c->weights.size - 1] = INT8_MIN;
    assert_rejected(c);
}

static void assert_default_set(const char *name)
{
    NpuKernels *kernels = npu_kernels_new(nullptr);

    assert_string_equal(npu_kernels_get_name(kernels), name);
    npu_kernels_free(kernels);
}

static void test_environment_selects_kernel_set(void **)
{
    g_unsetenv(NPU_KERNELS_VARIABLE);
    assert_default_set(npu_kernels_get_set_name(0));
    g_setenv(NPU_KERNELS_VARIABLE, "", true);
    assert_default_set(npu_kernels_get_set_name(0));
    g_setenv(NPU_KERNELS_VARIABLE, "portable", true);
    assert_default_set("portable");

    g_setenv(NPU_KERNELS_VARIABLE, "mmx", true);
    assert_null(npu_kernels_new(nullptr));
    g_autofree char *message = npu_kernels_format_error(nullptr);
    assert_contains(message, NPU_KERNELS_VARIABLE);
    assert_contains(message, "'mmx'");
    assert_contains(message, "portable");
}

/* Reseed before each test, so that it gives the same result when run alone. */
static int reset_seed(void **)
{
    g_rand_set_seed(random_source, 1);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(test_random_layers_match_oracle, reset_seed),
        cmocka_unit_test_setup(test_extreme_params_match_or_are_rejected,
                               reset_seed),
        cmocka_unit_test_setup(test_large_layers_match_oracle, reset_seed),
        cmocka_unit_test_setup(test_overflow_bound_is_tight, reset_seed),
        cmocka_unit_test_setup(test_changed_constants_invalidate_cache,
                               reset_seed),
        cmocka_unit_test_setup(test_cache_size_is_bounded, reset_seed),
        cmocka_unit_test_setup(test_invalid_constants_are_rejected, reset_seed),
        cmocka_unit_test(test_environment_selects_kernel_set),
    };

    random_source = g_rand_new();
    for (unsigned i = 0; i < MAX_SETS && npu_kernels_get_set_name(i); i++) {
        sets[i] = npu_kernels_new(npu_kernels_get_set_name(i));
        print_message("# kernel set %s\n", npu_kernels_get_name(sets[i]));
    }
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
