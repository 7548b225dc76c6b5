/* SPDX-License-Identifier: MIT */
/* A compiled model in memory: the contents of a version-1 package directory. */
#ifndef COMPILER_PACKAGE_PACKAGE_H
#define COMPILER_PACKAGE_PACKAGE_H

#include "compiler/ir/graph.h"
#include "hw/npu/abi/descriptor.h"
#include "retrosoc/npu_plan.h"

/* The SoC memory that contains a region. */
typedef enum PackageMemory : uint8_t {
    PACKAGE_MEMORY_SDRAM,
    PACKAGE_MEMORY_SRAM,
    PACKAGE_MEMORY_FLASH,
    PACKAGE_MEMORY_COUNT,
} PackageMemory;

/* The metadata of one descriptor. */
typedef struct PackageLayer {
    char *name;      /* for tables and traces; untrusted text */
    int op_index;    /* of the graph operator that it was lowered from */
    bool workaround; /* it exists only because of an erratum */
} PackageLayer;

/* The processing unit that executes an operator. */
typedef enum PackageUnit : uint8_t {
    PACKAGE_UNIT_NONE, /* no run-time work: a view, a constant, or folded */
    PACKAGE_UNIT_NPU,
    PACKAGE_UNIT_CPU,
} PackageUnit;

/* How one graph operator was lowered. */
typedef struct PackageOperator {
    PackageUnit unit;
    /* A description of its rewrites; nullptr if it maps directly. */
    char *rewrite;
    bool expanded; /* it requires --expand */
} PackageOperator;

/* The arena location and the lifetime of one graph tensor. */
typedef struct PackageTensor {
    int tensor_index; /* in the graph */
    int op_index;     /* its producer; -1 for an input of the model */
    uint32_t offset, bytes;
    /*
     * The lifetime in units: each descriptor and each CPU step is one unit, in
     * execution order. The data is valid from when `ready_after` units have run
     * (0 for an input) until `live_until` units have run.
     */
    uint32_t ready_after, live_until;
} PackageTensor;

/*
 * The steps are the CPU's conversions of inputs, then at most one job, then the
 * CPU's Softmax and conversions of outputs. A model with only CPU steps and
 * views has no job. A run may overwrite the inputs.
 */
typedef struct Package {
    Graph *graph;       /* the source model */
    rs_npu_plan_t plan; /* for the firmware; the package owns its arrays */
    /*
     * Each region starts at a 4 KiB boundary of its memory, as the predicted
     * cycles assume. Descriptors share the arena's memory.
     */
    PackageMemory placement[RS_NPU_REGION_COUNT];
    PackageLayer *layers; /* one for each descriptor */
    PackageTensor *tensors;
    uint32_t tensor_count;
    PackageOperator *operators; /* one for each operator of the graph */
    char **warnings;            /* for the user; nullptr-terminated */
} Package;

/* The names in npu.json, indexed by enum value and nullptr-terminated. */
extern const char *const package_region_names[];
extern const char *const package_step_names[];
extern const char *const package_unit_names[];

/* Load the package in `directory`, verifying its schema and hashes. */
[[nodiscard]]
Package *package_load(const char *directory, GError **error);
void package_free(Package *package);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Package, package_free)

/*
 * Check that the tables of `package` are consistent with each other and with
 * its model, and that its descriptors pass the NPU's validation. Every compiled
 * or loaded package has passed this check.
 */
[[nodiscard]]
bool package_validate(const Package *package, GError **error);

uint32_t package_get_region_bytes(const rs_npu_plan_t *plan, unsigned region);

/* Append `description` to `op->rewrite`. */
void package_add_rewrite(PackageOperator *op, const char *description);

/* Return the plan entry for model input or output `tensor`, with offset 0. */
rs_npu_tensor_t package_describe_io_tensor(const GraphTensor *tensor);

#endif
