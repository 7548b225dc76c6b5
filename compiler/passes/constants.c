/* SPDX-License-Identifier: MIT */
/* Deduplicate, allocate and pack weights and parameters. */
#include "compiler/passes/constants.h"

#include <stdckdint.h>
#include <string.h>

#include "util/arithmetic.h"

static uint32_t reserve_bytes(uint32_t *region_bytes, uint32_t bytes)
{
    uint64_t offset = round_up(*region_bytes, NPU_ALIGNMENT);

    if (ckd_add(region_bytes, offset, bytes)) {
        *region_bytes = UINT32_MAX;
    }
    return offset;
}

static guint hash_weights(gconstpointer key)
{
    const Layer *layer = key;

    return g_direct_hash(layer->filter.data) ^ layer->d.weight_bytes;
}

static gboolean has_same_weights(gconstpointer key_a, gconstpointer key_b)
{
    const Layer *a = key_a, *b = key_b;

    return filter_is_equal(&a->filter, &b->filter) &&
           a->d.weight_bytes == b->d.weight_bytes &&
           npu_get_reduction_length(&a->d) == npu_get_reduction_length(&b->d);
}

static guint hash_params(gconstpointer key)
{
    const Layer *layer = key;

    return g_direct_hash(layer->requant.channels) ^ layer->d.param_bytes;
}

static gboolean has_same_params(gconstpointer key_a, gconstpointer key_b)
{
    const Layer *a = key_a, *b = key_b;

    return a->requant.channels == b->requant.channels &&
           a->d.param_bytes == b->d.param_bytes &&
           (a->d.opcode == NPU_OP_ADD) == (b->d.opcode == NPU_OP_ADD);
}

/*
 * Return the layer in `table` that equals `layer`. If there is none, add
 * `layer` and return nullptr.
 */
static const Layer *find_duplicate_or_add(GHashTable *table, Layer *layer)
{
    const Layer *duplicate = g_hash_table_lookup(table, layer);

    if (!duplicate) {
        g_hash_table_add(table, layer);
    }
    return duplicate;
}

void constants_allocate(Program *program, rs_npu_plan_t *plan)
{
    g_autoptr(GHashTable) weights =
        g_hash_table_new(hash_weights, has_same_weights);
    g_autoptr(GHashTable) params =
        g_hash_table_new(hash_params, has_same_params);

    for (uint32_t i = 0; i < program->layers->len; i++) {
        Layer *layer = program_get_layer(program, i);
        NpuDescriptor *d = &layer->d;

        if (d->weight_bytes) {
            const Layer *duplicate = find_duplicate_or_add(weights, layer);

            d->weight_base =
                duplicate ? duplicate->d.weight_base
                          : reserve_bytes(&plan->weight_bytes, d->weight_bytes);
        }
        if (d->param_bytes) {
            const Layer *duplicate = find_duplicate_or_add(params, layer);

            d->param_base =
                duplicate ? duplicate->d.param_base
                          : reserve_bytes(&plan->param_bytes, d->param_bytes);
        }
    }
    for (uint32_t i = 0; i < program->buffers->len; i++) {
        Buffer *buffer = program_get_buffer(program, i);

        if (buffer->constant && buffer->bytes) {
            buffer->offset = reserve_bytes(&plan->weight_bytes, buffer->bytes);
        }
    }
}

void constants_pack(const Program *program, rs_npu_plan_t *plan)
{
    uint8_t *weights = g_malloc0(plan->weight_bytes);
    uint8_t *params = g_malloc0(plan->param_bytes);
    /* Offsets increase, so a base below these belongs to a packed duplicate. */
    uint32_t packed_weight_bytes = 0, packed_param_bytes = 0;

    for (uint32_t i = 0; i < program->layers->len; i++) {
        const Layer *layer = program_get_layer(program, i);
        const NpuDescriptor *d = &layer->d;

        if (d->weight_bytes && d->weight_base >= packed_weight_bytes) {
            filter_pack(&layer->filter, d, weights + d->weight_base);
            packed_weight_bytes = d->weight_base + d->weight_bytes;
        }
        if (d->param_bytes && d->param_base >= packed_param_bytes) {
            requant_pack(&layer->requant, d, params + d->param_base);
            packed_param_bytes = d->param_base + d->param_bytes;
        }
    }
    for (uint32_t i = 0; i < program->buffers->len; i++) {
        const Buffer *buffer = program_get_buffer(program, i);

        if (buffer->data && buffer->bytes) {
            memcpy(weights + buffer->offset, buffer->data, buffer->data_bytes);
        }
    }
    plan->weights = weights;
    plan->params = params;
}
