/* SPDX-License-Identifier: MIT */
/* Random job generator. */
#include "tests/unit/npu/generate.h"

#include "hw/npu/abi/numerics.h"

constexpr int CONSTANTS_BASE = 0x30000000;
/* Limits the run time of a layer on the checked path. */
constexpr int MAX_ELEMENT_STEPS = 40000;

/* A bump allocator for one memory region. */
typedef struct Heap {
    uint32_t base;
    GByteArray *bytes;
} Heap;

typedef struct Generator {
    RandomSource *source;
    uint32_t lcg_state;
    Heap tensors, constants;
    NpuTensor last_output;
    bool inject_faults;
} Generator;

uint32_t get_random(RandomSource *source, uint32_t count)
{
    uint32_t value = 0;

    if (source->rand) {
        return g_rand_int(source->rand) % count;
    }
    for (uint32_t remaining_range = count - 1; remaining_range && source->size;
         remaining_range >>= 8) {
        value = value << 8 | *source->bytes++;
        source->size--;
    }
    return value % count;
}

uint32_t get_random_word(RandomSource *source)
{
    uint32_t high = get_random(source, 1 << 16);

    return high << 16 | get_random(source, 1 << 16);
}

bool get_random_chance(RandomSource *source, uint32_t count)
{
    return get_random(source, count) == count - 1;
}

static uint32_t get_random_range(Generator *g, uint32_t min, uint32_t max)
{
    return min + get_random(g->source, max - min + 1);
}

/* Return pseudo-random bulk data without consuming the fuzzer's input. */
static uint32_t get_noise(Generator *g)
{
    g->lcg_state = g->lcg_state * 1664525 + 1013904223;
    return g->lcg_state >> 8;
}

static uint32_t allocate_bytes(Generator *g, Heap *heap, uint32_t size,
                               uint32_t alignment)
{
    uint32_t old_size = heap->bytes->len;
    uint32_t start = old_size + get_random(g->source, NPU_LANES);

    if (get_random_chance(g->source, 8)) {
        start = (old_size | 0xfff) + 0x1000 - get_random(g->source, 200);
    }
    start = (start + alignment - 1) / alignment * alignment;
    g_byte_array_set_size(heap->bytes, start + size);
    for (uint32_t i = old_size; i < heap->bytes->len; i++) {
        heap->bytes->data[i] = get_noise(g) >> 8;
    }
    return heap->base + start;
}

static void *get_host_pointer(const Heap *heap, uint32_t address)
{
    return heap->bytes->data + (address - heap->base);
}

static NpuTensor allocate_tensor(Generator *g, uint32_t height,
                                 uint32_t dense_row_bytes)
{
    NpuTensor tensor = { .zero = (int8_t)get_random(g->source, 256) };

    tensor.row_bytes =
        dense_row_bytes +
        (get_random_chance(g->source, 4) ? get_random_range(g, 1, 150) : 0);
    tensor.bytes = (height - 1) * tensor.row_bytes + dense_row_bytes;
    tensor.base = allocate_bytes(g, &g->tensors, tensor.bytes, 1);
    return tensor;
}

static void choose_axis(Generator *g, uint32_t kernel, uint32_t *size,
                        uint32_t *stride, uint32_t *pad_before,
                        uint32_t *pad_after, uint32_t *out)
{
    *stride = get_random_range(g, 1, NPU_MAX_STRIDE);
    *pad_before = get_random(g->source, kernel);
    *pad_after = get_random(g->source, kernel);
    *size = MAX(*size + *pad_before + *pad_after, kernel) - *pad_before -
            *pad_after;
    *out = (*size + *pad_before + *pad_after - kernel) / *stride + 1;
}

static void choose_window(Generator *g, NpuDescriptor *d)
{
    bool depthwise = d->opcode == NPU_OP_DEPTHWISE3X3;

    d->kernel_h = depthwise ? 3 : get_random_range(g, 1, 4);
    d->kernel_w = depthwise ? 3 : get_random_range(g, 1, 4);
    choose_axis(g, d->kernel_h, &d->in_h, &d->stride_h, &d->pad_top,
                &d->pad_bottom, &d->out_h);
    choose_axis(g, d->kernel_w, &d->in_w, &d->stride_w, &d->pad_left,
                &d->pad_right, &d->out_w);
}

static uint32_t choose_channels(Generator *g)
{
    return get_random_range(g, 1, get_random_chance(g->source, 10) ? 2100 : 20);
}

static void choose_geometry(Generator *g, NpuDescriptor *d)
{
    *d = (NpuDescriptor){
        .kernel_h = 1, .kernel_w = 1, .stride_h = 1, .stride_w = 1
    };
    d->opcode = get_random_range(g, NPU_OP_CONV2D, NPU_OP_CLAMP);
    d->in_c = choose_channels(g);
    d->out_c = npu_opcode_is_dense(d->opcode) ? choose_channels(g) : d->in_c;
    d->in_h = d->out_h = get_random_range(g, 1, 5);
    d->in_w = d->out_w = get_random_range(g, 1, 9);
    if (d->opcode == NPU_OP_FULLY_CONNECTED) {
        d->in_h = d->in_w = d->out_h = d->out_w = 1;
    } else if (d->opcode == NPU_OP_GLOBAL_AVERAGE_POOL) {
        d->in_w *= get_random_chance(g->source, 8) ? 60 : 1;
        d->out_h = d->out_w = 1;
        d->kernel_h = d->kernel_w = d->stride_h = d->stride_w = 0;
    } else if (d->opcode != NPU_OP_ADD && d->opcode != NPU_OP_CLAMP) {
        choose_window(g, d);
    }
}

static void choose_layer(Generator *g, NpuDescriptor *d)
{
    do {
        choose_geometry(g, d);
    } while ((uint64_t)d->out_h * d->out_w * npu_get_group_count(d) *
                 npu_get_reduction_length(d) >
             MAX_ELEMENT_STEPS);

    uint32_t max_slice = MIN(npu_get_reduction_length(d), NPU_MAX_K_SLICE);

    d->tile_w = get_random_range(g, 1, MIN(d->out_w, NPU_LANES));
    d->tile_h = get_random_range(g, 1, MIN(d->out_h, NPU_LANES / d->tile_w));
    d->k_slice = get_random_chance(g->source, 3)
                     ? get_random_range(g, 1, max_slice)
                     : max_slice;
    d->act_min = INT8_MIN + (int)get_random(g->source, 64);
    d->act_max = INT8_MAX - (int)get_random(g->source, 64);
}

static void allocate_tensors(Generator *g, NpuDescriptor *d)
{
    d->input0 = allocate_tensor(g, d->in_h, d->in_w * d->in_c);
    if (d->opcode == NPU_OP_ADD) {
        d->input1 = allocate_tensor(g, d->in_h, d->in_w * d->in_c);
    } else if (g->last_output.base && get_random_chance(g->source, 2)) {
        d->input0.base = g->last_output.base;
    }
    d->output = allocate_tensor(g, d->out_h, d->out_w * d->out_c);
    if (d->opcode > NPU_OP_ADD) {
        d->output.zero = d->input0.zero;
    }
}

static void write_param(Generator *g, const NpuDescriptor *d, uint32_t word,
                        int32_t value)
{
    value = GINT32_TO_LE(value);
    memcpy(
        get_host_pointer(&g->constants, d->param_base + word * sizeof(value)),
        &value, sizeof(value));
}

static void write_scale(Generator *g, const NpuDescriptor *d, uint32_t word,
                        int32_t shift)
{
    write_param(g, d, word, (1 << 30) + get_noise(g) * 64);
    write_param(g, d, word + 1, shift);
}

static void allocate_weights(Generator *g, NpuDescriptor *d)
{
    d->weight_bytes =
        npu_get_group_count(d) * npu_get_reduction_length(d) * NPU_LANES;
    d->weight_base =
        allocate_bytes(g, &g->constants, d->weight_bytes, NPU_ALIGNMENT);

    int8_t *weights = get_host_pointer(&g->constants, d->weight_base);

    for (uint32_t i = 0; i < d->weight_bytes; i++) {
        weights[i] += weights[i] == INT8_MIN;
    }
    if (g->inject_faults && get_random_chance(g->source, 12)) {
        weights[get_random(g->source, d->weight_bytes)] = INT8_MIN;
    }
    /* A lookahead cannot validate weights that the job itself writes. */
    if (g->inject_faults &&
        g->last_output.bytes > d->weight_bytes + NPU_ALIGNMENT &&
        d->input0.base != g->last_output.base) {
        d->weight_base = (g->last_output.base | (NPU_ALIGNMENT - 1)) + 1;
    }
}

static void allocate_params(Generator *g, NpuDescriptor *d)
{
    bool add = d->opcode == NPU_OP_ADD;

    d->param_bytes =
        add ? NPU_ADD_PARAM_BYTES : d->out_c * NPU_CHANNEL_PARAM_BYTES;
    d->param_base =
        allocate_bytes(g, &g->constants, d->param_bytes, NPU_ALIGNMENT);
    memset(get_host_pointer(&g->constants, d->param_base), 0, d->param_bytes);
    for (uint32_t c = 0; c < d->out_c && !add; c++) {
        write_param(g, d, 4 * c, (int16_t)get_noise(g));
        write_scale(g, d, 4 * c + 1, -6 - (int)(get_noise(g) % 5));
    }
    if (add) {
        write_param(g, d, 0, NPU_ADD_LEFT_SHIFT);
        write_scale(g, d, 1, 0);
        write_scale(g, d, 3, -1);
        write_scale(g, d, 5, -NPU_ADD_LEFT_SHIFT);
    }
    /* Each value is near a limit of a bias, a shift or a reserved word. */
    if (g->inject_faults && get_random_chance(g->source, 2)) {
        static const int32_t boundary_values[] = {
            4, 5, 16, 31, INT32_MAX - 20000, INT32_MIN + 20000
        };
        uint32_t word =
            2 * get_random(g->source, d->param_bytes / sizeof(int64_t));

        word += get_random_chance(g->source, 8);
        write_param(g, d, word,
                    boundary_values[get_random(g->source,
                                               G_N_ELEMENTS(boundary_values))]);
    }
}

static void add_layer(Generator *g, uint32_t index)
{
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    NpuDescriptor d;

    choose_layer(g, &d);
    allocate_tensors(g, &d);
    if (npu_opcode_has_weights(d.opcode)) {
        allocate_weights(g, &d);
    }
    if (d.opcode <= NPU_OP_ADD) {
        allocate_params(g, &d);
    }
    g->last_output = d.output;
    npu_descriptor_encode(&d, words);
    if (g->inject_faults && get_random_chance(g->source, 8)) {
        uint32_t *word = &words[get_random(g->source, NPU_DESCRIPTOR_WORDS)];

        *word ^= get_random_chance(g->source, 4)
                     ? get_random_word(g->source)
                     : 1u << get_random(g->source, 32);
    }
    for (int i = 0; i < NPU_DESCRIPTOR_WORDS; i++) {
        words[i] = GUINT32_TO_LE(words[i]);
    }
    memcpy(g->tensors.bytes->data + index * sizeof(words), words,
           sizeof(words));
}

static NpuTiming choose_timing(Generator *g)
{
    NpuTiming timing;

    timing.r_first =
        get_random_range(g, 1, get_random_chance(g->source, 4) ? 60 : 3);
    timing.r_gap = get_random(g->source, 4);
    timing.w_gap = get_random(g->source, 4);
    timing.b_delay =
        get_random_range(g, 1, get_random_chance(g->source, 4) ? 60 : 3);
    return timing;
}

static void add_region(Generator *g, Vector *vector, Heap *heap)
{
    NpuRegion region = {
        .base = heap->base,
        .size = heap->bytes->len,
        .timing = choose_timing(g),
    };

    region.host = g_byte_array_free(heap->bytes, false);
    g_array_append_val(vector->regions, region);
}

static void add_bus_error(Generator *g, Vector *vector)
{
    NpuBusError error = { .write = get_random_chance(g->source, 2) };

    error.address =
        GENERATED_BASE + get_random(g->source, g->tensors.bytes->len);
    error.length = get_random_range(g, 1, 64);
    error.response = get_random_range(g, NPU_EXOKAY, NPU_DECERR);
    g_array_append_val(vector->bus_errors, error);
}

Vector *generate_job(RandomSource *source)
{
    Vector *vector = vector_new("generated");
    Generator g = {
        .source = source,
        .tensors = { GENERATED_BASE, g_byte_array_new() },
        .constants = { CONSTANTS_BASE, g_byte_array_new() },
    };

    g.lcg_state = get_random(source, 256);
    g.inject_faults = !get_random_chance(source, 3);
    vector->job_base = GENERATED_BASE;
    vector->job_count = get_random_range(&g, 1, GENERATED_MAX_DESCRIPTORS);
    vector->timeout_cycles = g.inject_faults && get_random_chance(source, 5)
                                 ? get_random_range(&g, 1, 400)
                                 : NPU_DEFAULT_TIMEOUT;
    vector->timing = choose_timing(&g);
    allocate_bytes(&g, &g.tensors, vector->job_count * NPU_DESCRIPTOR_BYTES, 1);
    allocate_bytes(&g, &g.constants, 1, 1);
    for (uint32_t i = 0; i < vector->job_count; i++) {
        add_layer(&g, i);
    }
    if (g.inject_faults && get_random_chance(source, 4)) {
        add_bus_error(&g, vector);
    }
    add_region(&g, vector, &g.constants);
    add_region(&g, vector, &g.tensors);
    return vector;
}
