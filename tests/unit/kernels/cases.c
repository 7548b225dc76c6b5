/* SPDX-License-Identifier: MIT */
/* Generate random layers and their operands for the kernel tests. */
#include "tests/unit/kernels/cases.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int32_t get_random_int(GRand *rand, int32_t low, int32_t high)
{
    return (int32_t)(low + g_rand_int(rand) % ((int64_t)high - low + 1));
}

static bool is_one_in(GRand *rand, int32_t n)
{
    return get_random_int(rand, 1, n) == 1;
}

#define CHOOSE_ELEMENT(rand, values) \
    ((values)[get_random_int(rand, 0, G_N_ELEMENTS(values) - 1)])

static int32_t get_random_int8(GRand *rand)
{
    static const int32_t special_values[] = { INT8_MIN, 0, INT8_MAX };

    return is_one_in(rand, 3) ? CHOOSE_ELEMENT(rand, special_values)
                              : get_random_int(rand, INT8_MIN, INT8_MAX);
}

/* Allocate `size` random bytes of at least `min`, adjacent to a guard page. */
static Buffer buffer_new(GRand *rand, size_t size, int min)
{
    size_t page_bytes = sysconf(_SC_PAGESIZE);
    size_t usable_bytes = (size + page_bytes - 1) / page_bytes * page_bytes;
    bool only_extremes = is_one_in(rand, 6);
    Buffer b = { .size = size, .mapping_size = usable_bytes + 2 * page_bytes };

    if (size == 0) {
        return (Buffer){};
    }
    b.mapping = mmap(nullptr, b.mapping_size, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    b.bytes = (int8_t *)b.mapping + page_bytes;
    if (b.mapping == MAP_FAILED ||
        mprotect(b.bytes, usable_bytes, PROT_READ | PROT_WRITE) != 0) {
        g_error("cannot map a test buffer of %zu bytes", size);
    }
    b.bytes += is_one_in(rand, 4) ? 0 : usable_bytes - size;
    for (size_t i = 0; i < size; i++) {
        int value = (int8_t)g_rand_int(rand);

        value = !only_extremes ? value : value < 0 ? INT8_MIN : INT8_MAX;
        b.bytes[i] = (int8_t)MAX(value, min);
    }
    return b;
}

static void buffer_free(const Buffer *b)
{
    if (b->mapping) {
        munmap(b->mapping, b->mapping_size);
    }
}

static uint32_t get_random_channel_count(GRand *rand)
{
    static const uint32_t boundary_counts[] = {
        1, 3, 4, 8, 15, 16, 17, 31, 32, 33, 48, 63, 64, 65, 128, 130
    };

    return is_one_in(rand, 2) ? CHOOSE_ELEMENT(rand, boundary_counts)
                              : (uint32_t)get_random_int(rand, 1, 100);
}

static void randomize_window(GRand *rand, Shape *s)
{
    int32_t max_kernel = is_one_in(rand, 8) ? NPU_MAX_KERNEL : 3;
    bool depthwise = s->opcode == NPU_OP_DEPTHWISE3X3;

    s->kernel_h = depthwise ? 3 : get_random_int(rand, 1, max_kernel);
    s->kernel_w = depthwise ? 3 : get_random_int(rand, 1, max_kernel);
    s->stride_h = get_random_int(rand, 1, NPU_MAX_STRIDE);
    s->stride_w = get_random_int(rand, 1, NPU_MAX_STRIDE);
    if (!is_one_in(rand, 4)) {
        s->pad_top = get_random_int(rand, 0, s->kernel_h - 1);
        s->pad_bottom = get_random_int(rand, 0, s->kernel_h - 1);
        s->pad_left = get_random_int(rand, 0, s->kernel_w - 1);
        s->pad_right = get_random_int(rand, 0, s->kernel_w - 1);
    }
    s->in_h =
        MAX((int)s->in_h, (int)(s->kernel_h - s->pad_top - s->pad_bottom));
    s->in_w =
        MAX((int)s->in_w, (int)(s->kernel_w - s->pad_left - s->pad_right));
    if (max_kernel == NPU_MAX_KERNEL && s->opcode == NPU_OP_CONV2D) {
        s->in_c = get_random_int(rand, 1, 3);
    }
}

Shape make_random_shape(GRand *rand, NpuOpcode opcode)
{
    Shape s = { .opcode = opcode, .in_h = 1, .in_w = 1 };

    s.in_c = get_random_channel_count(rand);
    s.out_c = get_random_channel_count(rand);
    if (opcode != NPU_OP_FULLY_CONNECTED) {
        s.in_h = get_random_int(rand, 1, 6);
        s.in_w = get_random_int(rand, 1, 11);
    }
    if (opcode == NPU_OP_CONV2D || opcode == NPU_OP_DEPTHWISE3X3 ||
        opcode == NPU_OP_MAX_POOL || opcode == NPU_OP_AVERAGE_POOL) {
        randomize_window(rand, &s);
    }
    return s;
}

static NpuDescriptor make_descriptor(const Shape *s)
{
    bool is_dense =
        s->opcode == NPU_OP_CONV2D || s->opcode == NPU_OP_FULLY_CONNECTED;
    NpuDescriptor d = {
        .opcode = s->opcode,
        .in_h = s->in_h,
        .in_w = s->in_w,
        .in_c = s->in_c,
        .out_h = 1,
        .out_w = 1,
        .out_c = is_dense ? s->out_c : s->in_c,
        .pad_top = s->pad_top,
        .pad_bottom = s->pad_bottom,
        .pad_left = s->pad_left,
        .pad_right = s->pad_right,
    };

    if (s->opcode != NPU_OP_GLOBAL_AVERAGE_POOL) {
        d.kernel_h = MAX(s->kernel_h, 1);
        d.kernel_w = MAX(s->kernel_w, 1);
        d.stride_h = MAX(s->stride_h, 1);
        d.stride_w = MAX(s->stride_w, 1);
        d.out_h +=
            (d.in_h + d.pad_top + d.pad_bottom - d.kernel_h) / d.stride_h;
        d.out_w +=
            (d.in_w + d.pad_left + d.pad_right - d.kernel_w) / d.stride_w;
    }
    return d;
}

static Buffer make_random_tensor(GRand *rand, NpuTensor *tensor, uint32_t rows,
                                 uint32_t row_elements)
{
    tensor->row_bytes =
        row_elements + (is_one_in(rand, 2) ? get_random_int(rand, 1, 70) : 0);
    tensor->bytes = (rows - 1) * tensor->row_bytes + row_elements;
    tensor->zero = get_random_int8(rand);
    return buffer_new(rand, tensor->bytes, INT8_MIN);
}

static void randomize_bounds(GRand *rand, NpuDescriptor *d)
{
    /* The lower bound of a ReLU, or one less, which exposes negative ties. */
    int32_t near_zero = d->output.zero - is_one_in(rand, 3);

    d->act_min = is_one_in(rand, 3) ? INT8_MIN : MAX(near_zero, INT8_MIN);
    d->act_max = INT8_MAX;
    if (is_one_in(rand, 4)) {
        d->act_min = get_random_int(rand, INT8_MIN, INT8_MAX);
        d->act_max = get_random_int(rand, d->act_min, INT8_MAX);
    }
}

/* A power of two makes ties common. */
static int32_t get_random_multiplier(GRand *rand)
{
    return is_one_in(rand, 4) ? 1 << 30
                              : get_random_int(rand, 1 << 30, INT32_MAX);
}

/* Small weights need small shifts, where double rounding matters most. */
static void randomize_convolution(GRand *rand, Case *c)
{
    NpuDescriptor *d = &c->d;
    uint32_t reduction = npu_get_reduction_length(d);
    int shrink_bits = is_one_in(rand, 3) ? 6 : 0;
    int32_t max_bias = (int32_t)(sqrt(reduction) * 8192) >> shrink_bits;

    d->weight_bytes =
        (d->out_c + NPU_LANES - 1) / NPU_LANES * reduction * NPU_LANES;
    d->param_bytes = d->out_c * NPU_CHANNEL_PARAM_BYTES;
    c->weights = buffer_new(rand, d->weight_bytes, -INT8_MAX);
    c->params = buffer_new(rand, d->param_bytes, INT8_MIN);
    for (size_t i = 0; shrink_bits && i < d->weight_bytes; i++) {
        c->weights.bytes[i] /= 1 << shrink_bits;
    }
    for (uint32_t channel = 0; channel < d->out_c; channel++) {
        NpuChannelParams p;

        p.bias = get_random_int(rand, -max_bias, max_bias);
        p.scale.multiplier = get_random_multiplier(rand);
        p.scale.shift =
            get_random_int(rand, 5, 7) - (int)g_bit_storage(max_bias);
        case_set_channel(c, channel, p);
    }
}

static void randomize_add(GRand *rand, Case *c)
{
    NpuDescriptor *d = &c->d;

    d->param_bytes = NPU_ADD_PARAM_BYTES;
    c->input1 =
        make_random_tensor(rand, &d->input1, d->in_h, d->in_w * d->in_c);
    c->params = buffer_new(rand, d->param_bytes, INT8_MIN);
    case_set_param(c, 0, NPU_ADD_LEFT_SHIFT);
    int32_t shrink_bits = is_one_in(rand, 3) ? 18 : 0;
    for (size_t word = 1; word <= 5; word += 2) {
        case_set_param(c, word, get_random_multiplier(rand));
        case_set_param(c, word + 1,
                       get_random_int(rand, -2, 0) -
                           (word == 5 ? 18 - shrink_bits : shrink_bits));
    }
    case_set_param(c, 7, 0);
}

Case *case_new(GRand *rand, Shape shape)
{
    Case *c = g_new0(Case, 1);
    NpuDescriptor *d = &c->d;

    *d = make_descriptor(&shape);
    c->input0 =
        make_random_tensor(rand, &d->input0, d->in_h, d->in_w * d->in_c);
    c->output =
        make_random_tensor(rand, &d->output, d->out_h, d->out_w * d->out_c);
    if (npu_opcode_has_weights(d->opcode)) {
        randomize_convolution(rand, c);
    } else if (d->opcode == NPU_OP_ADD) {
        randomize_add(rand, c);
    } else {
        d->output.zero = d->input0.zero;
    }
    randomize_bounds(rand, d);
    return c;
}

void case_free(Case *c)
{
    buffer_free(&c->input0);
    buffer_free(&c->input1);
    buffer_free(&c->output);
    buffer_free(&c->weights);
    buffer_free(&c->params);
    g_free(c);
}

static void set_extreme_scale(Case *c, GRand *rand, size_t word)
{
    static const int32_t multipliers[] = { 0, 1, 1 << 20, 1 << 30, INT32_MAX };
    static const int32_t shifts[] = { NPU_MIN_SHIFT, -30, -24, -1, 0, 1, 3, 9,
                                      NPU_MAX_SHIFT };

    case_set_param(c, word, CHOOSE_ELEMENT(rand, multipliers));
    case_set_param(c, word + 1, CHOOSE_ELEMENT(rand, shifts));
}

void case_make_extreme(Case *c, GRand *rand)
{
    if (c->d.opcode == NPU_OP_ADD) {
        set_extreme_scale(c, rand, 1 + 2 * get_random_int(rand, 0, 2));
        set_extreme_scale(c, rand, 1 + 2 * get_random_int(rand, 0, 2));
        return;
    }
    for (int i = 0; i < 2; i++) {
        size_t word = 4 * get_random_int(rand, 0, c->d.out_c - 1);
        int32_t large_bias =
            INT32_MAX -
            get_random_int(rand, 0, 1 << get_random_int(rand, 0, 30));

        set_extreme_scale(c, rand, word + 1);
        if (is_one_in(rand, 2)) {
            case_set_param(c, word,
                           is_one_in(rand, 2) ? large_bias : -large_bias - 1);
        }
    }
}

int32_t case_get_param(const Case *c, size_t word)
{
    int32_t value;

    memcpy(&value, c->params.bytes + word * sizeof(value), sizeof(value));
    return GINT32_FROM_LE(value);
}

void case_set_param(Case *c, size_t word, int32_t value)
{
    value = GINT32_TO_LE(value);
    memcpy(c->params.bytes + word * sizeof(value), &value, sizeof(value));
}

void case_set_channel(Case *c, uint32_t channel, NpuChannelParams params)
{
    case_set_param(c, 4 * channel, params.bias);
    case_set_param(c, 4 * channel + 1, params.scale.multiplier);
    case_set_param(c, 4 * channel + 2, params.scale.shift);
    case_set_param(c, 4 * channel + 3, 0);
}
