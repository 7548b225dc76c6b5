/* SPDX-License-Identifier: MIT */
#include "host-tools/io/random-samples.h"

#include <math.h>

#include "host-tools/io/tensor-values.h"

/*
 * Full-range noise alone saturates many models, which would hide a wrong
 * weight, so consecutive samples cycle through these patterns.
 */
typedef enum Pattern {
    PATTERN_NOISE,
    PATTERN_LOW_AMPLITUDE,
    PATTERN_RANDOM_WALK,
    PATTERN_EXTREMES,
    PATTERN_COUNT,
} Pattern;

/* Values are generated as levels: 0 to 255 across the input's range. */
constexpr int MAX_LEVEL = UINT8_MAX;
constexpr int MIDDLE_LEVEL = -INT8_MIN;
constexpr int LOW_AMPLITUDE_DIVISOR = 4;
constexpr int RANDOM_WALK_DIVISOR = 8;

static void fill_noise(GRand *random, uint8_t *levels, size_t count)
{
    for (size_t i = 0; i < count; i += sizeof(uint32_t)) {
        uint32_t bits = GUINT32_TO_LE(g_rand_int(random));

        memcpy(levels + i, &bits, MIN(sizeof(bits), count - i));
    }
}

/* Transform the noise in `levels`. `zero_level` represents the real value 0. */
static void apply_pattern(Pattern pattern, int zero_level, uint8_t *levels,
                          size_t count)
{
    int walk_level = MIDDLE_LEVEL;

    for (size_t i = 0; i < count && pattern != PATTERN_NOISE; i++) {
        if (pattern == PATTERN_LOW_AMPLITUDE) {
            levels[i] =
                zero_level + (levels[i] - zero_level) / LOW_AMPLITUDE_DIVISOR;
        } else if (pattern == PATTERN_RANDOM_WALK) {
            walk_level += (levels[i] - MIDDLE_LEVEL) / RANDOM_WALK_DIVISOR;
            levels[i] = walk_level = CLAMP(walk_level, 0, MAX_LEVEL);
        } else {
            levels[i] = levels[i] / MIDDLE_LEVEL * MAX_LEVEL;
        }
    }
}

static void fill_tensor(const Graph *graph, const GraphTensor *tensor,
                        Pattern pattern, GRand *random, uint8_t *data)
{
    RealRange range = tensor_get_real_range(graph, tensor);
    double step = (range.high - range.low) / MAX_LEVEL;
    size_t count = tensor->elements;
    g_autofree uint8_t *levels = g_malloc(count);

    fill_noise(random, levels, count);
    apply_pattern(pattern, lround(CLAMP(-range.low / step, 0, MAX_LEVEL)),
                  levels, count);
    if (tensor->type == GRAPH_FLOAT32) {
        for (size_t i = 0; i < count; i++) {
            float value = (float)(range.low + levels[i] * step);

            memcpy(data + i * sizeof(value), &value, sizeof(value));
        }
    } else {
        int min_value = (int)tensor_get_stored_range(tensor).low;

        for (size_t i = 0; i < count; i++) {
            data[i] = levels[i] + min_value;
        }
    }
}

void generate_random_sample(const Graph *graph, uint32_t seed, uint64_t index,
                            uint8_t *sample)
{
    const guint32 seeds[] = { seed, index, index >> 32 };
    g_autoptr(GRand) random =
        g_rand_new_with_seed_array(seeds, G_N_ELEMENTS(seeds));

    for (int input = 0; input < graph->input_count; input++) {
        const GraphTensor *tensor = &graph->tensors[graph->inputs[input]];

        if (tensor_has_io_type(tensor)) {
            fill_tensor(graph, tensor, index % PATTERN_COUNT, random, sample);
        } else {
            memset(sample, 0, tensor->bytes);
        }
        sample += tensor->bytes;
    }
}
