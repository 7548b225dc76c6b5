/* SPDX-License-Identifier: MIT */
/* Load the operand of run and check: a .tflite file or a package directory. */
#ifndef HOST_TOOLS_CLI_MODEL_H
#define HOST_TOOLS_CLI_MODEL_H

#include "compiler/compile.h"

typedef struct Model {
    char *name; /* the path, made printable */
    Graph *graph;
    Package *package; /* owns `graph`; nullptr if not compiled */
} Model;

/* A .tflite file is compiled only if `needs_package`. Prints any warnings. */
[[nodiscard]]
Model *model_open(const char *path, const CompileOptions *options,
                  bool needs_package, GError **error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

#endif
