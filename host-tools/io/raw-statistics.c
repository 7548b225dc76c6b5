/* SPDX-License-Identifier: MIT */
#include "host-tools/io/raw-statistics.h"

#include <math.h>

#include "host-tools/io/image.h"

constexpr float MIN_PLAUSIBLE_FLOAT = 1e-12f;
constexpr float MAX_PLAUSIBLE_FLOAT = 1e6f;

constexpr int MAX_ANALYZED_BYTES = 64 << 10;
constexpr int MAX_PIXEL_DELTA = 32;
/* Minimum count of evidence for a type, and its ratio to contrary evidence. */
constexpr int MIN_EVIDENCE_COUNT = 32;
constexpr int MIN_EVIDENCE_RATIO = 8;

/*
 * Adjacent pixels of a photograph differ little when read as the correct type.
 */
static void count_midpoint_crossings(RawStatistics *statistics,
                                     const uint8_t *sample, size_t bytes,
                                     size_t channels)
{
    for (size_t i = channels; i < bytes; i++) {
        int low = MIN(sample[i - channels], sample[i]);
        int high = MAX(sample[i - channels], sample[i]);

        /*
         * Exclude 127 and 128: as int8 they are white and black, which can be
         * adjacent.
         */
        statistics->unsigned_crossings +=
            high - low <= MAX_PIXEL_DELTA && low < INT8_MAX && high > -INT8_MIN;
        statistics->signed_crossings +=
            (uint8_t)(low - high) <= MAX_PIXEL_DELTA && low != high;
    }
}

static void count_implausible_floats(RawStatistics *statistics,
                                     const uint8_t *sample, size_t bytes)
{
    for (size_t i = 0; i + sizeof(float) <= bytes; i++) {
        size_t alignment = (statistics->bytes + i) % sizeof(float);
        float value;

        memcpy(&value, sample + i, sizeof(value));
        value = fabsf(value);
        statistics->implausible_floats[alignment] +=
            value != 0 &&
            !(value >= MIN_PLAUSIBLE_FLOAT && value <= MAX_PLAUSIBLE_FLOAT);
    }
}

void raw_statistics_add_sample(RawStatistics *statistics,
                               const GraphTensor *tensor, const uint8_t *sample)
{
    ImageShape shape;

    if (statistics->bytes >= MAX_ANALYZED_BYTES ||
        tensor->type == GRAPH_FLOAT32) {
        return;
    }
    if (tensor->type == GRAPH_INT8 && image_get_tensor_shape(tensor, &shape)) {
        count_midpoint_crossings(statistics, sample, tensor->bytes,
                                 shape.channels);
    }
    count_implausible_floats(statistics, sample, tensor->bytes);
    statistics->bytes += tensor->bytes;
}

const char *raw_statistics_infer_type(const RawStatistics *statistics)
{
    const size_t *implausible = statistics->implausible_floats;

    if (!implausible[0] &&
        MIN(implausible[1], MIN(implausible[2], implausible[3])) >=
            MIN_EVIDENCE_COUNT) {
        return "float32";
    }
    if (statistics->unsigned_crossings >=
        MAX(MIN_EVIDENCE_COUNT,
            statistics->signed_crossings * MIN_EVIDENCE_RATIO)) {
        return "uint8";
    }
    return nullptr;
}
