/* SPDX-License-Identifier: MIT */
/*
 * Kernel set selection, the cache of prepared layers, and dispatch by opcode.
 */
#include "hw/npu/kernels/layer.h"
#include "hw/npu/kernels/window.h"

constexpr int MAX_CACHE_BYTES = 64 << 20;
constexpr int MAX_WEIGHT_BYTES = 16 << 20; /* the largest FULLY_CONNECTED */

struct NpuKernels {
    const NpuKernelSet *set;
    GHashTable *layers; /* maps &layer->d to the layer */
    size_t cached_bytes;
    /* has staging_bytes usable bytes after alignment */
    uint8_t *staging_buffer;
    size_t staging_bytes;
};

/* In order of preference. */
static const NpuKernelSet *const kernel_sets[] = {
#ifdef NPU_HAVE_X86_KERNELS
    &npu_avx512_vnni_kernels,  &npu_avx2_kernels,
#endif
#ifdef NPU_HAVE_NEON_KERNELS
    &npu_neon_dotprod_kernels, &npu_neon_kernels,
#endif
    &npu_portable_kernels,
};

[[nodiscard]]
static const NpuKernelSet *get_available_set(unsigned index)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kernel_sets); i++) {
        if ((!kernel_sets[i]->is_supported || kernel_sets[i]->is_supported()) &&
            index-- == 0) {
            return kernel_sets[i];
        }
    }
    return nullptr;
}

const char *npu_kernels_get_set_name(unsigned index)
{
    const NpuKernelSet *set = get_available_set(index);

    return set ? set->name : nullptr;
}

[[nodiscard]]
static const NpuKernelSet *select_set(const char *name)
{
    const NpuKernelSet *set = get_available_set(0);

    if (!name) {
        name = g_getenv(NPU_KERNELS_VARIABLE);
    }
    for (unsigned i = 1; set && name && *name && strcmp(set->name, name) != 0;
         i++) {
        set = get_available_set(i);
    }
    return set;
}

char *npu_kernels_format_error(const char *name)
{
    GString *text = g_string_new(name ? "" : NPU_KERNELS_VARIABLE ": ");

    g_string_append_printf(text,
                           "this host has no kernel set '%s'; choose one of",
                           name ? name : g_getenv(NPU_KERNELS_VARIABLE));
    for (unsigned i = 0; get_available_set(i); i++) {
        g_string_append_printf(text, "%s %s", i ? "," : ":",
                               npu_kernels_get_set_name(i));
    }
    return g_string_free(text, false);
}

static guint hash_descriptor(gconstpointer key)
{
    const NpuDescriptor *d = key;

    return ((d->weight_base * 31 + d->input0.base) * 31 + d->output.base) * 31 +
           d->out_h;
}

static gboolean is_same_descriptor(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(NpuDescriptor)) == 0;
}

static void free_layer(gpointer layer)
{
    npu_layer_free(layer);
}

NpuKernels *npu_kernels_new(const char *name)
{
    const NpuKernelSet *set = select_set(name);

    if (!set) {
        return nullptr;
    }
    NpuKernels *kernels = g_new0(NpuKernels, 1);
    kernels->set = set;
    kernels->layers = g_hash_table_new_full(hash_descriptor, is_same_descriptor,
                                            nullptr, free_layer);
    return kernels;
}

void npu_kernels_free(NpuKernels *kernels)
{
    if (kernels) {
        g_hash_table_unref(kernels->layers);
        g_free(kernels->staging_buffer);
        g_free(kernels);
    }
}

const char *npu_kernels_get_name(const NpuKernels *kernels)
{
    return kernels->set->name;
}

static bool has_same_bytes(const void *a, const void *b, size_t bytes)
{
    return bytes == 0 || memcmp(a, b, bytes) == 0;
}

/*
 * Evict layers until `bytes` more fit in MAX_CACHE_BYTES. A job's layers recur
 * cyclically, so the eviction order does not matter.
 */
static void evict_layers(NpuKernels *kernels, size_t bytes)
{
    GHashTableIter iterator;
    gpointer victim;

    g_hash_table_iter_init(&iterator, kernels->layers);
    while (kernels->cached_bytes + bytes > MAX_CACHE_BYTES &&
           g_hash_table_iter_next(&iterator, nullptr, &victim)) {
        kernels->cached_bytes -= ((NpuLayer *)victim)->footprint;
        g_hash_table_iter_remove(&iterator);
    }
}

static void reserve_staging_buffer(NpuKernels *kernels, size_t bytes)
{
    if (bytes > kernels->staging_bytes) {
        g_free(kernels->staging_buffer);
        kernels->staging_buffer = g_malloc0(bytes + NPU_VECTOR_BYTES);
        kernels->staging_bytes = bytes;
    }
}

[[nodiscard]]
static NpuLayer *add_layer(NpuKernels *kernels, const NpuDescriptor *d,
                           const int8_t *weights, const uint8_t *params)
{
    if (d->weight_bytes > MAX_WEIGHT_BYTES) {
        return nullptr;
    }
    NpuLayer *layer = npu_layer_new(kernels->set, d);

    evict_layers(kernels, layer->footprint);
    if (!npu_layer_pack(layer, weights, params)) {
        npu_layer_free(layer);
        return nullptr;
    }
    reserve_staging_buffer(kernels, layer->staging_bytes);
    kernels->cached_bytes += layer->footprint;
    g_hash_table_insert(kernels->layers, &layer->d, layer);
    return layer;
}

const NpuLayer *npu_kernels_prepare(NpuKernels *kernels, const NpuDescriptor *d,
                                    const int8_t *weights,
                                    const uint8_t *params)
{
    NpuLayer *layer = g_hash_table_lookup(kernels->layers, d);

    if (layer) {
        if (has_same_bytes(layer->source_params, params, d->param_bytes) &&
            has_same_bytes(layer->source_weights, weights, d->weight_bytes)) {
            return layer;
        }
        kernels->cached_bytes -= layer->footprint;
        g_hash_table_remove(kernels->layers, d);
    }
    return add_layer(kernels, d, weights, params);
}

static void compute_elementwise(const NpuLayer *layer, const NpuLayerData *data,
                                const NpuRectangle *area)
{
    const NpuDescriptor *d = &layer->d;
    size_t count = (size_t)area->width * d->out_c;
    uint32_t row_count = area->height;

    if (d->input0.row_bytes == count && d->output.row_bytes == count &&
        (d->opcode != NPU_OP_ADD || d->input1.row_bytes == count)) {
        count *= row_count;
        row_count = 1;
    }
    for (uint32_t y = area->y; y < area->y + row_count; y++) {
        NpuLayerData row = {
            .input0 = data->input0 +
                      npu_get_tensor_offset(&d->input0, d->in_c, y, area->x),
            .output = data->output + npu_get_output_offset(d, y - area->y, 0),
        };

        if (d->opcode == NPU_OP_ADD) {
            row.input1 = data->input1 +
                         npu_get_tensor_offset(&d->input1, d->in_c, y, area->x);
            layer->set->compute_add(layer, &row, count);
        } else {
            npu_clamp_bytes(d, &row, count);
        }
    }
}

static void compute_area(NpuKernels *kernels, const NpuLayer *layer,
                         const NpuLayerData *data, const NpuRectangle *area)
{
    uint32_t opcode = layer->d.opcode;

    if (npu_opcode_has_weights(opcode)) {
        npu_compute_convolution(layer, data, area,
                                npu_align_vector(kernels->staging_buffer));
    } else if (opcode == NPU_OP_ADD || opcode == NPU_OP_CLAMP) {
        compute_elementwise(layer, data, area);
    } else {
        npu_compute_pool(&layer->d, data, area);
    }
}

void npu_kernels_compute(NpuKernels *kernels, const NpuLayer *layer,
                         const NpuLayerData *data, uint32_t first,
                         uint32_t count)
{
    const NpuDescriptor *d = &layer->d;
    uint32_t width = d->out_w;
    size_t origin = npu_get_output_offset(d, first / width, first % width);
    NpuLayerData area_data = *data;

    while (count > 0) {
        NpuRectangle area = { .y = first / width, .x = first % width };

        area.width = MIN(width - area.x, count);
        area.height = area.width == width ? count / width : 1;
        area_data.output =
            data->output + (npu_get_output_offset(d, area.y, area.x) - origin);
        compute_area(kernels, layer, &area_data, &area);
        first += area.height * area.width;
        count -= area.height * area.width;
    }
}
