/* SPDX-License-Identifier: MIT */
#include "compiler/package/package.h"

void package_free(Package *package)
{
    rs_npu_plan_t *plan = &package->plan;

    for (uint32_t i = 0; package->layers && i < plan->descriptor_count; i++) {
        g_free(package->layers[i].name);
    }
    for (int i = 0; package->operators && i < package->graph->op_count; i++) {
        g_free(package->operators[i].rewrite);
    }
    g_free((void *)plan->descriptors);
    g_free((void *)plan->relocations);
    g_free((void *)plan->weights);
    g_free((void *)plan->params);
    g_free((void *)plan->steps);
    g_free((void *)plan->inputs);
    g_free((void *)plan->outputs);
    g_free(package->layers);
    g_free(package->tensors);
    g_free(package->operators);
    g_strfreev(package->warnings);
    graph_free(package->graph);
    g_free(package);
}

uint32_t package_get_region_bytes(const rs_npu_plan_t *plan, unsigned region)
{
    const uint32_t bytes[RS_NPU_REGION_COUNT] = {
        [RS_NPU_REGION_ARENA] = plan->arena_bytes,
        [RS_NPU_REGION_WEIGHTS] = plan->weight_bytes,
        [RS_NPU_REGION_PARAMS] = plan->param_bytes,
    };

    return bytes[region];
}

void package_add_rewrite(PackageOperator *op, const char *description)
{
    g_autofree char *previous = op->rewrite;

    op->rewrite = previous ? g_strconcat(previous, "; ", description, nullptr)
                           : g_strdup(description);
}

rs_npu_tensor_t package_describe_io_tensor(const GraphTensor *tensor)
{
    rs_npu_tensor_t io_tensor = { .bytes = tensor->bytes };

    if (tensor->type == GRAPH_FLOAT32) {
        io_tensor.type = RS_NPU_TYPE_FLOAT32;
    } else if (tensor->scale_count) {
        io_tensor.type =
            tensor->type == GRAPH_UINT8 ? RS_NPU_TYPE_UINT8 : RS_NPU_TYPE_INT8;
        io_tensor.scale = tensor->scales[0];
        io_tensor.zero_point = tensor->zero_points[0];
    }
    return io_tensor;
}
