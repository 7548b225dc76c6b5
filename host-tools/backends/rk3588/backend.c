/* SPDX-License-Identifier: MIT */
/*
 * The rk3588 back end. It works from the TFLite graph, not from a package's
 * descriptors, so that it checks the compiler too. The device computes the
 * sums of products, and the reference back end does the other steps.
 */
#include "host-tools/backends/rk3588/lowering.h"
#include "host-tools/backends/rk3588/matmul.h"

typedef struct Rk3588Backend {
    Backend backend;
    const Graph *graph;
    Backend *host;
    RkDevice *device;
    RkSubmitter *submitter;
    RkLayer **layers; /* by operator index; each is created on first use */
    char **placement;
} Rk3588Backend;

[[nodiscard]]
static bool compute_sums(void *opaque, const ReferenceConv *conv,
                         const int8_t *input, int32_t *sums, GError **error)
{
    Rk3588Backend *rk = opaque;
    RkLayer **layer = &rk->layers[conv->op_index];

    if (!*layer) {
        *layer = rk_layer_new(rk->submitter, conv, error);
    }
    return *layer && rk_layer_run(*layer, input, sums, error);
}

[[nodiscard]]
static bool rk3588_run(Backend *backend, const uint8_t *samples, size_t count,
                       uint8_t *results, GError **error)
{
    Backend *host = ((Rk3588Backend *)backend)->host;

    return host->run(host, samples, count, results, error);
}

[[nodiscard]]
static bool rk3588_run_layers(Backend *backend, const uint8_t *sample,
                              BackendTensorFn *visit, void *opaque,
                              GError **error)
{
    Backend *host = ((Rk3588Backend *)backend)->host;

    return host->run_layers(host, sample, visit, opaque, error);
}

static void rk3588_free(Backend *backend)
{
    Rk3588Backend *rk = (Rk3588Backend *)backend;

    for (int i = 0; i < rk->graph->op_count; i++) {
        g_clear_pointer(&rk->layers[i], rk_layer_free);
    }
    g_clear_pointer(&rk->submitter, rk_submitter_free);
    g_clear_pointer(&rk->device, rk_device_free);
    g_clear_pointer(&rk->host, backend_free);
    g_strfreev(rk->placement);
    g_free(rk->layers);
    g_free(rk);
}

static char *describe_placement(const GraphOp *op, const char *device)
{
    switch (op->opcode) {
    case GRAPH_OP_CONV_2D:
    case GRAPH_OP_DEPTHWISE_CONV_2D:
    case GRAPH_OP_FULLY_CONNECTED:
        return g_strdup_printf("%s (matmul), host (requantisation)", device);
    default:
        return g_strdup("host");
    }
}

[[nodiscard]]
static bool open_and_test_device(Rk3588Backend *rk, const char *name,
                                 GError **error)
{
    rk->device = rk_device_open(name, error);
    rk->submitter = rk->device ? rk_submitter_new(rk->device, error) : nullptr;
    if (!rk->submitter) {
        return false;
    }
    if (!rk_matmul_run_self_test(rk->submitter, error)) {
        g_prefix_error(error,
                       "%s failed its self-test: ", rk->device->ops->name);
        return false;
    }
    return true;
}

Backend *rk3588_backend_new(const Graph *graph, const BackendOptions *options,
                            GError **error)
{
    Rk3588Backend *rk = g_new0(Rk3588Backend, 1);
    g_autoptr(Backend) backend = &rk->backend;

    backend->run = rk3588_run;
    backend->run_layers = rk3588_run_layers;
    backend->free = rk3588_free;
    rk->graph = graph;
    rk->layers = g_new0(RkLayer *, graph->op_count);
    rk->host = reference_backend_new_with_sums(graph, compute_sums, rk, error);
    if (!rk->host || !open_and_test_device(rk, options->rk3588, error)) {
        return nullptr;
    }
    rk->placement = g_new0(char *, graph->op_count + 1);
    for (int i = 0; i < graph->op_count; i++) {
        rk->placement[i] =
            describe_placement(&graph->ops[i], rk->device->ops->name);
    }
    backend->description = rk->device->description;
    backend->op_placement = (const char *const *)rk->placement;
    return g_steal_pointer(&backend);
}
