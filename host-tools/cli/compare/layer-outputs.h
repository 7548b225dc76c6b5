/* SPDX-License-Identifier: MIT */
/* One sample, with the output of each layer that a back end computed for it. */
#ifndef HOST_TOOLS_CLI_COMPARE_LAYER_OUTPUTS_H
#define HOST_TOOLS_CLI_COMPARE_LAYER_OUTPUTS_H

#include "host-tools/backends/backend.h"

typedef struct LayerOutputs {
    const Graph *graph;
    uint64_t index;
    GBytes *sample;
    GBytes *result;   /* from a full run, not the layer-by-layer one */
    GBytes **tensors; /* by tensor index; nullptr if not exposed */
} LayerOutputs;

LayerOutputs *layer_outputs_new(const Graph *graph, uint64_t index);
void layer_outputs_free(LayerOutputs *layers);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LayerOutputs, layer_outputs_free)

/*
 * Run `sample` layer by layer. `result` is the output of a full run; if it is
 * nullptr, perform that run too.
 */
[[nodiscard]]
LayerOutputs *layer_outputs_compute(Backend *backend, const Graph *graph,
                                    uint64_t index, const uint8_t *sample,
                                    const uint8_t *result, GError **error);

#endif
