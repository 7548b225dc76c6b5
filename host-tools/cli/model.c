/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/model.h"

#include "host-tools/backends/backend.h"
#include "host-tools/cli/package-report.h"
#include "util/terminal.h"

/*
 * Read a graph that the reference back end supports. That back end reports only
 * the first unsupported operator, whereas the compiler lists all of them with
 * fix hints, so prefer the compiler's error.
 */
[[nodiscard]]
static Graph *read_supported_graph(const char *path,
                                   const CompileOptions *options,
                                   GError **error)
{
    g_autoptr(Graph) graph = graph_read_file(path, error);
    g_autoptr(Backend) probe = nullptr;
    g_autoptr(Package) package = nullptr;
    g_autoptr(GError) reference_error = nullptr;

    if (!graph) {
        return nullptr;
    }
    probe = reference_backend_new(graph, &reference_error);
    if (probe) {
        return g_steal_pointer(&graph);
    }
    package = compile_graph(g_steal_pointer(&graph), options, error);
    if (package) {
        g_propagate_error(error, g_steal_pointer(&reference_error));
    }
    g_prefix_error(error, "%s: ", path);
    return nullptr;
}

Model *model_open(const char *path, const CompileOptions *options,
                  bool needs_package, GError **error)
{
    g_autoptr(Model) model = g_new0(Model, 1);

    model->name = text_make_printable(path);
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        model->package = package_load(path, error);
        if (model->package && !compile_options_are_default(options)) {
            text_print_warning(
                "%s is compiled already, so the compiler's options have "
                "no effect",
                model->name);
        }
    } else if (needs_package) {
        model->package = compile_file(path, options, error);
    } else {
        model->graph = read_supported_graph(path, options, error);
    }
    if (model->package) {
        model->graph = model->package->graph;
        print_package_warnings(model->package);
    }
    return model->graph ? g_steal_pointer(&model) : nullptr;
}

void model_free(Model *model)
{
    if (!model) {
        return;
    }
    if (model->package) {
        package_free(model->package);
    } else if (model->graph) {
        graph_free(model->graph);
    }
    g_free(model->name);
    g_free(model);
}
