/* SPDX-License-Identifier: MIT */
/* Tests products at each tiling limit, and random layers, in both layouts. */
#include "host-tools/backends/rk3588/lowering.h"
#include "host-tools/backends/rk3588/matmul.h"
#include "tests/unit/rk3588/support.h"

constexpr int RANDOM_LAYER_COUNT = 150;

/* The interpreter device, with ops that set the layout and count the jobs. */
static struct {
    RkDevice *device;
    RkSubmitter *submitter;
    const RkDeviceOps *original_ops;
    RkDeviceOps ops;
    int job_count;
} fixture;

[[nodiscard]]
static bool count_job(RkDevice *device, const RkJob *job, GError **error)
{
    fixture.job_count++;
    return fixture.original_ops->submit(device, job, error);
}

static int set_up_fixture(RkLayout layout)
{
    fixture.device = rk_device_open("interpreter", nullptr);
    fixture.original_ops = fixture.device->ops;
    fixture.ops = *fixture.original_ops;
    fixture.ops.layout = layout;
    fixture.ops.submit = count_job;
    fixture.device->ops = &fixture.ops;
    fixture.submitter = rk_submitter_new(fixture.device, nullptr);
    return !rk_matmul_run_self_test(fixture.submitter, nullptr);
}

static int set_up_row_major(void **)
{
    return set_up_fixture(RK_LAYOUT_ROW_MAJOR);
}

static int set_up_rocket(void **)
{
    return set_up_fixture(RK_LAYOUT_ROCKET);
}

static int tear_down_fixture(void **)
{
    rk_submitter_free(fixture.submitter);
    rk_device_free(fixture.device);
    return 0;
}

/* Assert that `a` x `weights` is exact, and return the number of jobs run. */
static int assert_product(RkShape s, const int8_t *a, const int8_t *weights)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(RkMatmul) matmul =
        rk_matmul_new(fixture.submitter, s.k, s.n, weights, &error);
    g_autofree int32_t *c = g_new0(int32_t, s.m *s.n);

    fixture.job_count = 0;
    bool ok = rk_matmul_accumulate(matmul, s.m, a, c, s.n, &error);

    assert_no_error(error);
    assert_true(ok);
    for (size_t i = 0; i < (size_t)s.m * s.n; i++) {
        assert_int_equal(c[i],
                         compute_dot_product(a + i / s.n * s.k,
                                             weights + i % s.n * s.k, s.k));
    }
    return fixture.job_count;
}

static int assert_random_product(RkShape s)
{
    g_autofree int8_t *a = generate_random_bytes((size_t)s.m * s.k, s.m + s.k);
    g_autofree int8_t *weights = generate_random_bytes((size_t)s.n * s.k, s.n);

    return assert_product(s, a, weights);
}

static void test_each_tiling_limit_adds_one_job(void **)
{
    /* `shape` takes `job_count` jobs; adding `axis` to it takes one more. */
    static const struct {
        RkShape shape, axis;
        int job_count;
    } limits[] = {
        { { 128, 40, 33 }, { .m = 1 }, 1 },
        { { 256, 7, 3 }, { .m = 1 }, 2 },
        { { 128, 2048, 5 }, { .m = 1 }, 1 },
        { { 128, 2048, 5 }, { .k = 1 }, 1 },
        { { 64, 4096, 5 }, { .m = 1 }, 1 },
        { { 3, 4096, 33 }, { .k = 1 }, 1 },
        { { 1, 8192, 2 }, { .k = 1 }, 2 },
        { { 3, 33, 8192 }, { .n = 1 }, 1 },
        { { 1, 5, 16384 }, { .n = 1 }, 2 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        for (int step = -1; step <= 1; step++) {
            RkShape shape = limits[i].shape;

            shape.m += step * limits[i].axis.m;
            shape.k += step * limits[i].axis.k;
            shape.n += step * limits[i].axis.n;
            assert_int_equal(assert_random_product(shape),
                             limits[i].job_count + (step > 0));
        }
    }
}

static void test_two_tiling_limits_give_four_jobs(void **)
{
    assert_int_equal(assert_random_product((RkShape){ 129, 3, 8193 }), 4);
    assert_int_equal(assert_random_product((RkShape){ 65, 4129, 40 }), 4);
    assert_int_equal(assert_random_product((RkShape){ 1, 4129, 8225 }), 4);
}

static void test_padded_products_are_exact(void **)
{
    static const int sizes[] = { 1, 3, 4, 5, 15, 16, 17, 31, 32, 33, 64, 65 };

    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(sizes); j++) {
            assert_random_product((RkShape){ sizes[i], sizes[j], sizes[i] });
        }
    }
}

static void test_largest_sums_are_exact(void **)
{
    const RkShape shape = { 1, 3 * RK_SAFE_K, 1 };
    g_autofree int8_t *min_values =
        memset(g_malloc(shape.k), INT8_MIN, shape.k);

    assert_product(shape, min_values, min_values);
}

static int32_t compute_reference_sum(const ReferenceConv *c,
                                     const int8_t *input, int pixel, int out)
{
    int taps = c->kernel_h * c->kernel_w;
    int32_t sum = 0;

    for (int i = 0; i < taps * c->in_c; i++) {
        int tap = i / c->in_c, in = i % c->in_c;
        int y = pixel / c->out_w * c->stride_h - c->pad_top +
                tap / c->kernel_w * c->dilation_h;
        int x = pixel % c->out_w * c->stride_w - c->pad_left +
                tap % c->kernel_w * c->dilation_w;

        if (y >= 0 && y < c->in_h && x >= 0 && x < c->in_w &&
            (!c->depthwise || in == out / (c->out_c / c->in_c))) {
            sum += (input[(y * c->in_w + x) * c->in_c + in] - c->input_zero) *
                   c->weights[c->depthwise ? tap * c->out_c + out
                                           : out * taps * c->in_c + i];
        }
    }
    return sum;
}

static void assert_layer_sums(ReferenceConv c, uint32_t seed)
{
    int count = c.out_h * c.out_w * c.out_c;
    g_autofree int8_t *input =
        generate_random_bytes(c.in_h * c.in_w * c.in_c, seed);
    g_autofree int8_t *weights = generate_random_bytes(
        c.kernel_h * c.kernel_w * c.in_c * c.out_c, ~seed);
    g_autofree int32_t *sums = g_new(int32_t, count);
    g_autoptr(RkLayer) layer = nullptr;

    c.weights = weights;
    layer = rk_layer_new(fixture.submitter, &c, nullptr);
    assert_true(rk_layer_run(layer, input, sums, nullptr));
    for (int i = 0; i < count; i++) {
        assert_int_equal(sums[i], compute_reference_sum(&c, input, i / c.out_c,
                                                        i % c.out_c));
    }
}

static void test_random_layers_match_reference(void **)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int i = 0; i < RANDOM_LAYER_COUNT; i++) {
        ReferenceConv c = { .depthwise = i % 2 };
        int *small_params[] = { &c.in_h,      &c.in_w,     &c.out_h,
                                &c.out_w,     &c.kernel_h, &c.kernel_w,
                                &c.stride_h,  &c.stride_w, &c.dilation_h,
                                &c.dilation_w };

        for (size_t j = 0; j < G_N_ELEMENTS(small_params); j++) {
            *small_params[j] = g_rand_int_range(random, 1, 5);
        }
        c.pad_top = g_rand_int_range(random, 0, 4);
        c.pad_left = g_rand_int_range(random, 0, 4);
        c.input_zero = g_rand_int_range(random, INT8_MIN, INT8_MAX + 1);
        c.in_c = g_rand_int_range(random, 1, 40);
        c.out_c = c.depthwise ? c.in_c * g_rand_int_range(random, 1, 4)
                              : g_rand_int_range(random, 1, 70);
        assert_layer_sums(c, i);
    }
}

/* The windows of this layer exceed the 4 MiB im2col buffer. */
static void test_large_layer_runs_in_batches(void **)
{
    assert_layer_sums((ReferenceConv){ .in_h = 34,
                                       .in_w = 33,
                                       .in_c = 64,
                                       .out_h = 34,
                                       .out_w = 33,
                                       .out_c = 1,
                                       .kernel_h = 8,
                                       .kernel_w = 8,
                                       .stride_h = 1,
                                       .stride_w = 1,
                                       .dilation_h = 1,
                                       .dilation_w = 1,
                                       .input_zero = INT8_MIN },
                      1);
}

#define TEST_BOTH_LAYOUTS(test)                                            \
    { #test " (row-major)", test, set_up_row_major, tear_down_fixture,     \
      nullptr },                                                           \
    {                                                                      \
        #test " (rocket)", test, set_up_rocket, tear_down_fixture, nullptr \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST_BOTH_LAYOUTS(test_each_tiling_limit_adds_one_job),
        TEST_BOTH_LAYOUTS(test_two_tiling_limits_give_four_jobs),
        TEST_BOTH_LAYOUTS(test_padded_products_are_exact),
        TEST_BOTH_LAYOUTS(test_largest_sums_are_exact),
        TEST_BOTH_LAYOUTS(test_random_layers_match_reference),
        TEST_BOTH_LAYOUTS(test_large_layer_runs_in_batches),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
