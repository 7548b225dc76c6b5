/* SPDX-License-Identifier: MIT */
/* The NPU's operators in portable C: the CPU baseline for the speed-up. */
#include "kernels.h"

#include <stdbool.h>

#include "retrosoc/hal/npu_regs.h"

#define GET_WORD(name) words[RS_NPU_WORD_##name]
#define INLINE static inline __attribute__((always_inline))

enum {
    LANES = 8, /* output channels per group of packed weights */
};

typedef struct Scale {
    int32_t multiplier, shift;
} Scale;

typedef struct ChannelParams {
    int32_t bias;
    Scale scale;
    uint32_t reserved;
} ChannelParams;

typedef struct AddParams {
    uint32_t left_shift;
    Scale input0, input1, output;
} AddParams;

typedef struct Layer {
    const uint32_t *words;
    uint32_t opcode;
    int in_h, in_w, in_c, out_c, kernel_h, kernel_w;
    int row_bytes, in_zero, out_zero, min, max;
} Layer;

/* One output position, and its window clipped to the input. */
typedef struct Window {
    const int8_t *input; /* the first input of the clipped window */
    int first_tap, rows, columns;
    int8_t *output;
} Window;

static int clamp_value(int value, int low, int high)
{
    return value < low ? low : value > high ? high : value;
}

INLINE int32_t rescale_value(int32_t x, Scale scale)
{
    int left = scale.shift > 0 ? scale.shift : 0;
    int right = left - scale.shift;
    int32_t high =
        (int32_t)(((int64_t)(x * (1 << left)) * scale.multiplier + (1 << 30)) >>
                  31);
    int32_t mask = (int32_t)((1u << right) - 1);

    return (high >> right) + ((high & mask) > (mask >> 1) + (high < 0));
}

INLINE int8_t requantize_sum(const Layer *layer, int32_t x, Scale scale)
{
    return (int8_t)clamp_value(rescale_value(x, scale) + layer->out_zero,
                               layer->min, layer->max);
}

/*
 * Compute `count` channels of a dense or depthwise convolution, from `first`.
 */
INLINE void convolve_block(const Layer *layer, const Window *window, int first,
                           int count, bool depthwise)
{
    const uint32_t *words = layer->words;
    int depth = depthwise ? 1 : layer->in_c;
    int step = depthwise ? layer->in_c : 1;
    int taps = layer->kernel_h * layer->kernel_w;
    const ChannelParams *params = (const ChannelParams *)GET_WORD(PARAM_BASE);
    const int8_t *filter =
        (const int8_t *)GET_WORD(WEIGHT_BASE) + first % LANES +
        (first / LANES * taps + window->first_tap) * depth * LANES;
    int32_t sums[LANES] = { 0 };

    for (int y = 0; y < window->rows; y++) {
        const int8_t *in =
            window->input + y * layer->row_bytes + depthwise * first;
        const int8_t *weight = filter + y * layer->kernel_w * depth * LANES;
        const int8_t *end = weight + window->columns * depth * LANES;

        for (; weight != end; weight += LANES, in += step) {
#pragma GCC unroll 8
            for (int i = 0; i < count; i++) {
                sums[i] += (in[depthwise * i] - layer->in_zero) * weight[i];
            }
        }
    }
#pragma GCC unroll 8
    for (int i = 0; i < count; i++) {
        const ChannelParams *p = &params[first + i];

        window->output[first + i] =
            requantize_sum(layer, sums[i] + p->bias, p->scale);
    }
}

INLINE void compute_convolution(Layer layer, Window window, BaselineStyle style,
                                bool depthwise)
{
    int c = 0;

    for (; style == BASELINE_BLOCKED && c + LANES <= layer.out_c; c += LANES) {
        convolve_block(&layer, &window, c, LANES, depthwise);
    }
    for (; c < layer.out_c; c++) {
        convolve_block(&layer, &window, c, 1, depthwise);
    }
}

/* Average or maximum pooling. CLAMP is the maximum of a 1x1 window. */
static void compute_pool(const Layer *layer, const Window *window, bool average)
{
    int count = window->rows * window->columns;

    for (int c = 0; c < layer->out_c; c++) {
        int32_t value = average ? 0 : INT8_MIN;

        for (int y = 0; y < window->rows; y++) {
            for (int x = 0; x < window->columns; x++) {
                int in =
                    window->input[y * layer->row_bytes + x * layer->in_c + c];

                value = average ? value + in : in > value ? in : value;
            }
        }
        if (average) {
            value = (value + (value < 0 ? -count : count) / 2) / count;
        }
        window->output[c] = (int8_t)clamp_value(value, layer->min, layer->max);
    }
}

static void compute_add(const Layer *layer, const Window *window, int y, int x)
{
    const uint32_t *words = layer->words;
    const AddParams *p = (const AddParams *)GET_WORD(PARAM_BASE);
    const int8_t *input1 = (const int8_t *)GET_WORD(INPUT1_BASE) +
                           y * GET_WORD(INPUT1_ROW_BYTES) + x * layer->in_c;
    int input1_zero = (int8_t)GET_WORD(INPUT1_ZERO);
    int32_t input_factor = 1 << p->left_shift;

    for (int c = 0; c < layer->out_c; c++) {
        int32_t sum =
            rescale_value((window->input[c] - layer->in_zero) * input_factor,
                          p->input0) +
            rescale_value((input1[c] - input1_zero) * input_factor, p->input1);

        window->output[c] = requantize_sum(layer, sum, p->output);
    }
}

static int extract_byte(uint32_t word, int index)
{
    return (uint8_t)(word >> 8 * index);
}

static Layer decode_layer(const uint32_t *words)
{
    Layer layer = {
        .words = words,
        .opcode = GET_WORD(VERSION_OPCODE) & RS_NPU_DESCRIPTOR_OPCODE_MASK,
        .in_h = (uint16_t)GET_WORD(INPUT_HW),
        .in_w = GET_WORD(INPUT_HW) >> 16,
        .in_c = (uint16_t)GET_WORD(CHANNELS),
        .out_c = GET_WORD(CHANNELS) >> 16,
        .kernel_h = extract_byte(GET_WORD(KERNEL_STRIDE), 0),
        .kernel_w = extract_byte(GET_WORD(KERNEL_STRIDE), 1),
        .row_bytes = GET_WORD(INPUT0_ROW_BYTES),
        .in_zero = (int8_t)GET_WORD(INPUT0_ZERO),
        .out_zero = (int8_t)GET_WORD(OUTPUT_ZERO),
        .min = (int8_t)extract_byte(GET_WORD(ACTIVATION_BOUNDS), 0),
        .max = (int8_t)extract_byte(GET_WORD(ACTIVATION_BOUNDS), 1),
    };

    if (layer.opcode == RS_NPU_OP_GLOBAL_AVERAGE_POOL) {
        layer.kernel_h = layer.in_h;
        layer.kernel_w = layer.in_w;
    }
    return layer;
}

static Window get_window(const Layer *layer, int y, int x)
{
    const uint32_t *words = layer->words;
    int top = y * extract_byte(GET_WORD(KERNEL_STRIDE), 2) -
              extract_byte(GET_WORD(PADDING), 0);
    int left = x * extract_byte(GET_WORD(KERNEL_STRIDE), 3) -
               extract_byte(GET_WORD(PADDING), 2);
    int y0 = clamp_value(top, 0, layer->in_h);
    int x0 = clamp_value(left, 0, layer->in_w);

    return (Window){
        .input = (const int8_t *)GET_WORD(INPUT0_BASE) + y0 * layer->row_bytes +
                 x0 * layer->in_c,
        .first_tap = (y0 - top) * layer->kernel_w + x0 - left,
        .rows = clamp_value(top + layer->kernel_h, 0, layer->in_h) - y0,
        .columns = clamp_value(left + layer->kernel_w, 0, layer->in_w) - x0,
        .output = (int8_t *)GET_WORD(OUTPUT_BASE) +
                  y * GET_WORD(OUTPUT_ROW_BYTES) + x * layer->out_c,
    };
}

static void compute_position(const Layer *layer, int y, int x,
                             BaselineStyle style)
{
    Window window = get_window(layer, y, x);

    switch (layer->opcode) {
    case RS_NPU_OP_CONV2D:
    case RS_NPU_OP_FULLY_CONNECTED:
        compute_convolution(*layer, window, style, false);
        break;
    case RS_NPU_OP_DEPTHWISE3X3:
        compute_convolution(*layer, window, style, true);
        break;
    case RS_NPU_OP_ADD:
        compute_add(layer, &window, y, x);
        break;
    case RS_NPU_OP_AVERAGE_POOL:
    case RS_NPU_OP_GLOBAL_AVERAGE_POOL:
        compute_pool(layer, &window, true);
        break;
    default:
        compute_pool(layer, &window, false);
    }
}

void baseline_run_descriptor(const uint32_t *words, BaselineStyle style)
{
    Layer layer = decode_layer(words);
    int out_h = (uint16_t)GET_WORD(OUTPUT_HW);
    int out_w = GET_WORD(OUTPUT_HW) >> 16;

    for (int y = 0; y < out_h; y++) {
        for (int x = 0; x < out_w; x++) {
            compute_position(&layer, y, x, style);
        }
    }
}
