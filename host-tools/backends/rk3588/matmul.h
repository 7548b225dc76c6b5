/* SPDX-License-Identifier: MIT */
/* int8 x int8 -> int32 products of any size, with B kept on the device. */
#ifndef HOST_TOOLS_BACKENDS_RK3588_MATMUL_H
#define HOST_TOOLS_BACKENDS_RK3588_MATMUL_H

#include "host-tools/backends/rk3588/device/submit.h"

typedef struct RkMatmul RkMatmul;

/* `weights` is B transposed, [n][k]. `submitter` must outlive the matmul. */
[[nodiscard]]
RkMatmul *rk_matmul_new(RkSubmitter *submitter, int k, int n,
                        const int8_t *weights, GError **error);
void rk_matmul_free(RkMatmul *matmul);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkMatmul, rk_matmul_free)

/* Add a[m][k] x B, modulo 2^32, to the `m` rows of `c`, c_pitch apart. */
[[nodiscard]]
bool rk_matmul_accumulate(const RkMatmul *matmul, int m, const int8_t *a,
                          int32_t *c, size_t c_pitch, GError **error);

/* Compute a small product on the device, and compare it with the host's. */
[[nodiscard]]
bool rk_matmul_run_self_test(RkSubmitter *submitter, GError **error);

#endif
