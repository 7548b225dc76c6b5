/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/matmul.h"

#include "util/error.h"

struct RkMatmul {
    RkSubmitter *submitter;
    RkLayout layout;
    int k, n;
    RkBuffer b; /* the packed tiles of B, ordered by K slice, then by N */
};

static RkShape pad_shape(const RkMatmul *matmul, RkShape shape)
{
    return rk_shape_pad(RK_INT8, matmul->layout, shape);
}

static size_t get_tile_offset(const RkMatmul *matmul, RkShape origin,
                              RkShape tile)
{
    size_t padded_n = rk_round_up(matmul->n, rk_types[RK_INT8].n_tile);

    return origin.k * padded_n + (size_t)origin.n * pad_shape(matmul, tile).k;
}

static void pack_tile(RkMatmul *matmul, const int8_t *weights, RkShape origin,
                      RkShape tile)
{
    const RkTask task = { .type = RK_INT8, .shape = pad_shape(matmul, tile) };
    uint8_t *packed = matmul->b.host + get_tile_offset(matmul, origin, tile);

    for (int n = 0; n < tile.n; n++) {
        const int8_t *kernel =
            weights + (size_t)(origin.n + n) * matmul->k + origin.k;

        for (int k = 0; k < tile.k; k += RK_K_TILE) {
            memcpy(packed + rk_task_get_b_index(&task, k, n), kernel + k,
                   MIN(RK_K_TILE, tile.k - k));
        }
    }
}

[[nodiscard]]
static bool upload_weights(RkMatmul *matmul, const int8_t *weights,
                           GError **error)
{
    RkDevice *device = rk_submitter_get_device(matmul->submitter);
    RkShape full = { 1, matmul->k, matmul->n }, origin = {};
    RkShape max_tile = rk_shape_get_max_tile(RK_INT8, matmul->layout, full);
    size_t bytes =
        (size_t)pad_shape(matmul, full).k * pad_shape(matmul, full).n;

    if (!device->ops->create(device, &matmul->b, bytes, error) ||
        !device->ops->acquire(device, &matmul->b, bytes, error)) {
        return false;
    }
    memset(matmul->b.host, 0, bytes);
    do {
        pack_tile(matmul, weights, origin,
                  rk_shape_get_tile(full, max_tile, origin));
    } while (rk_shape_advance_origin(full, max_tile, &origin));
    return device->ops->release(device, &matmul->b, bytes, error);
}

RkMatmul *rk_matmul_new(RkSubmitter *submitter, int k, int n,
                        const int8_t *weights, GError **error)
{
    g_autoptr(RkMatmul) matmul = g_new(RkMatmul, 1);

    *matmul = (RkMatmul){
        .submitter = submitter,
        .layout = rk_submitter_get_device(submitter)->ops->layout,
        .k = k,
        .n = n,
    };
    if (upload_weights(matmul, weights, error)) {
        return g_steal_pointer(&matmul);
    }
    /* No job is running, so a timeout here cannot be retried. */
    if (error && (*error)->domain == RK_JOB_LOST) {
        (*error)->domain = RSNPU_ERROR;
    }
    return nullptr;
}

void rk_matmul_free(RkMatmul *matmul)
{
    RkDevice *device = rk_submitter_get_device(matmul->submitter);

    device->ops->destroy(device, &matmul->b);
    g_free(matmul);
}

bool rk_matmul_accumulate(const RkMatmul *matmul, int m, const int8_t *a,
                          int32_t *c, size_t c_pitch, GError **error)
{
    RkShape full = { m, matmul->k, matmul->n }, origin = {};
    RkShape max_tile = rk_shape_get_max_tile(RK_INT8, matmul->layout, full);

    do {
        RkShape shape = rk_shape_get_tile(full, max_tile, origin);
        const RkTile tile = {
            .shape = shape,
            .a = a + (size_t)origin.m * matmul->k + origin.k,
            .a_pitch = matmul->k,
            .b = &matmul->b,
            .b_offset = get_tile_offset(matmul, origin, shape),
            .c = c + origin.m * c_pitch + origin.n,
            .c_pitch = c_pitch,
        };

        if (!rk_submitter_run_tile(matmul->submitter, &tile, error)) {
            return false;
        }
    } while (rk_shape_advance_origin(full, max_tile, &origin));
    return true;
}

/* Fill `values` randomly, since uniform data would hide a layout error. */
static void fill_random(int8_t *values, size_t count, uint32_t seed)
{
    GRand *random = g_rand_new_with_seed(seed);

    for (size_t i = 0; i < count; i++) {
        values[i] = g_rand_int_range(random, INT8_MIN, INT8_MAX + 1);
    }
    g_rand_free(random);
}

bool rk_matmul_run_self_test(RkSubmitter *submitter, GError **error)
{
    /* Two tiles along K and N, so that the result depends on every stride. */
    constexpr int M = 4;
    constexpr int K = 64;
    constexpr int N = 64;
    g_autoptr(RkMatmul) matmul = nullptr;
    int8_t a[M * K], weights[N * K];
    int32_t c[M * N] = {};

    fill_random(a, sizeof a, 1);
    fill_random(weights, sizeof weights, 2);
    matmul = rk_matmul_new(submitter, K, N, weights, error);
    if (!matmul || !rk_matmul_accumulate(matmul, M, a, c, N, error)) {
        return false;
    }
    for (int i = 0; i < M * N; i++) {
        int32_t expected = 0;

        for (int k = 0; k < K; k++) {
            expected += a[i / N * K + k] * weights[i % N * K + k];
        }
        if (c[i] != expected) {
            return fail_execution(
                error, "C[%d][%d] of a %dx%dx%d product is %d, expected %d",
                i / N, i % N, M, K, N, c[i], expected);
        }
    }
    return true;
}
