/* SPDX-License-Identifier: MIT */
/* Fuzz the TFLite reader and the consumers of its graph. */
#include "compiler/compile.h"
#include "host-tools/backends/backend.h"

/* Larger graphs are legal, but would only make the fuzzer slow. */
constexpr int MAX_TENSOR_BYTES = 1 << 14;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool has_only_small_tensors(const Graph *graph)
{
    for (int i = 0; i < graph->tensor_count; i++) {
        if (graph->tensors[i].bytes > MAX_TENSOR_BYTES) {
            return false;
        }
    }
    return true;
}

static void run_reference(const Graph *graph)
{
    g_autoptr(Backend) backend = reference_backend_new(graph, nullptr);
    g_autofree uint8_t *sample = g_malloc0(graph_get_sample_bytes(graph));
    g_autofree uint8_t *result = g_malloc(graph_get_result_bytes(graph));

    if (backend) {
        /* An overflow error is a valid result for a fuzzed graph. */
        (void)backend->run(backend, sample, 1, result, nullptr);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const CompileOptions options = { .expand = size % 2, .no_tuning = true };
    g_autoptr(GBytes) source = g_bytes_new_static(data, size);
    g_autoptr(GError) error = nullptr;
    g_autoptr(Graph) graph = graph_read(source, &error);
    g_autoptr(Package) package = nullptr;

    if (graph && !has_only_small_tensors(graph)) {
        return 0;
    }
    if (graph) {
        run_reference(graph);
        package = compile_graph(g_steal_pointer(&graph), &options, &error);
    }
    /* Exactly one of `package` and `error` must be set. */
    g_assert(!package != !error);
    return 0;
}
