/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/compare/layer-outputs.h"

LayerOutputs *layer_outputs_new(const Graph *graph, uint64_t index)
{
    LayerOutputs *layers = g_new0(LayerOutputs, 1);

    layers->graph = graph;
    layers->index = index;
    layers->tensors = g_new0(GBytes *, graph->tensor_count);
    return layers;
}

void layer_outputs_free(LayerOutputs *layers)
{
    if (!layers) {
        return;
    }
    for (int i = 0; i < layers->graph->tensor_count; i++) {
        g_bytes_unref(layers->tensors[i]);
    }
    g_bytes_unref(layers->sample);
    g_bytes_unref(layers->result);
    g_free(layers->tensors);
    g_free(layers);
}

static void store_tensor(void *opaque, int index, const void *data,
                         size_t bytes)
{
    LayerOutputs *layers = opaque;

    g_assert(bytes == layers->graph->tensors[index].bytes);
    g_bytes_unref(layers->tensors[index]);
    layers->tensors[index] = g_bytes_new(data, bytes);
}

LayerOutputs *layer_outputs_compute(Backend *backend, const Graph *graph,
                                    uint64_t index, const uint8_t *sample,
                                    const uint8_t *result, GError **error)
{
    g_autoptr(LayerOutputs) layers = layer_outputs_new(graph, index);
    size_t result_bytes = graph_get_result_bytes(graph);
    uint8_t *result_data =
        result ? g_memdup2(result, result_bytes) : g_malloc(result_bytes);

    layers->sample = g_bytes_new(sample, graph_get_sample_bytes(graph));
    layers->result = g_bytes_new_take(result_data, result_bytes);
    if (!backend->run_layers(backend, sample, store_tensor, layers, error) ||
        (!result && !backend->run(backend, sample, 1, result_data, error))) {
        return nullptr;
    }
    return g_steal_pointer(&layers);
}
