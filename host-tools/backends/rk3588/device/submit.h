/* SPDX-License-Identifier: MIT */
/*
 * Submits int8 tasks to a device, one per job, and retries lost jobs. The
 * program, A and C always use the same buffers, since silicon is reported to
 * return stale data after those buffers change.
 */
#ifndef HOST_TOOLS_BACKENDS_RK3588_DEVICE_SUBMIT_H
#define HOST_TOOLS_BACKENDS_RK3588_DEVICE_SUBMIT_H

#include "host-tools/backends/rk3588/device/device.h"

typedef struct RkSubmitter RkSubmitter;

/* One tile of a product. Its shape is inside the safe envelope. */
typedef struct RkTile {
    RkShape shape;   /* not padded */
    const int8_t *a; /* rows of shape.k elements, a_pitch apart */
    size_t a_pitch;
    const RkBuffer *b; /* holds packed weights at b_offset */
    size_t b_offset;
    int32_t *c; /* accumulates the product, modulo 2^32 */
    size_t c_pitch;
} RkTile;

/* `device` must outlive the submitter. */
[[nodiscard]]
RkSubmitter *rk_submitter_new(RkDevice *device, GError **error);
void rk_submitter_free(RkSubmitter *submitter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkSubmitter, rk_submitter_free)

RkDevice *rk_submitter_get_device(const RkSubmitter *submitter);
[[nodiscard]]
bool rk_submitter_run_tile(RkSubmitter *submitter, const RkTile *tile,
                           GError **error);

#endif
