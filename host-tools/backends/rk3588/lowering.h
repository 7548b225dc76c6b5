/* SPDX-License-Identifier: MIT */
/* Convolution, depthwise and fully connected layers as matmuls. */
#ifndef HOST_TOOLS_BACKENDS_RK3588_LOWERING_H
#define HOST_TOOLS_BACKENDS_RK3588_LOWERING_H

#include "host-tools/backends/reference/reference.h"
#include "host-tools/backends/rk3588/device/submit.h"

typedef struct RkLayer RkLayer;

/* Upload the weights of `conv`. `submitter` must outlive the layer. */
[[nodiscard]]
RkLayer *rk_layer_new(RkSubmitter *submitter, const ReferenceConv *conv,
                      GError **error);
void rk_layer_free(RkLayer *layer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkLayer, rk_layer_free)

/* Compute `sums` from `input`, as specified for ReferenceSumFn. */
[[nodiscard]]
bool rk_layer_run(RkLayer *layer, const int8_t *input, int32_t *sums,
                  GError **error);

#endif
