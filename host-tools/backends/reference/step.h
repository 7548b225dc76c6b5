/* SPDX-License-Identifier: MIT */
/* A step: one graph operator, validated once and evaluated for each sample. */
#ifndef HOST_TOOLS_REFERENCE_STEP_H
#define HOST_TOOLS_REFERENCE_STEP_H

#include "host-tools/backends/reference/fixed.h"
#include "host-tools/backends/reference/reference.h"
#include "util/error.h"

constexpr int STEP_MAX_OPERANDS = 2;
constexpr int IMAGE_RANK = 4;

/* The axes of an NHWC tensor. */
typedef enum ImageAxis {
    AXIS_N,
    AXIS_H,
    AXIS_W,
    AXIS_C,
} ImageAxis;

/* The output's zero point, and the limits that results are clamped to. */
typedef struct StepRange {
    int64_t zero_point, min, max;
} StepRange;

typedef struct Step Step;

struct Step {
    const Graph *graph;
    const GraphOp *op;
    int index;
    /* The first inputs are the operands; the others must be constants. */
    const GraphTensor *in[STEP_MAX_OPERANDS], *out;
    const int8_t *source[STEP_MAX_OPERANDS];
    int8_t *result;
    ReferenceSumFn *sum; /* nullptr for the built-in loops */
    void *sum_opaque;

    /* Set by the operator's StepPrepareFn. */
    bool (*evaluate)(Step *step, GError **error);
    StepRange range;
    void *params; /* a single allocation, freed with the step */

    bool overflow;
};

/* Validate the operands of `step`, and prepare it for evaluation. */
typedef bool StepPrepareFn(Step *step, GError **error);

[[nodiscard]]
StepPrepareFn reference_prepare_conv,
    reference_prepare_fully_connected, reference_prepare_pool,
    reference_prepare_mean, reference_prepare_add, reference_prepare_relu,
    reference_prepare_quantize, reference_prepare_dequantize,
    reference_prepare_softmax, reference_prepare_reshape, reference_prepare_pad,
    reference_prepare_space_to_batch, reference_prepare_batch_to_space;

/* Validate `tensor`. `role` names it in the error message. */
[[nodiscard]]
bool step_check_quantized(const GraphTensor *tensor, const char *role,
                          GError **error);
[[nodiscard]]
bool step_check_int8(const GraphTensor *tensor, const char *role,
                     GError **error);
/* Validate the first input and the output of `step`. */
[[nodiscard]]
bool step_check_int8_io(const Step *step, GError **error);
[[nodiscard]]
bool step_check_nhwc_io(const Step *step, GError **error);
[[nodiscard]]
bool step_check_same_size(const Step *step, GError **error);
[[nodiscard]]
bool step_check_same_quantization(const Step *step, GError **error);

/*
 * Read input `n`, which must be a constant of `count` integers, into `values`.
 */
[[nodiscard]]
bool step_read_integers(const Step *step, int n, size_t count, int32_t *values,
                        GError **error);
[[nodiscard]]
bool step_quantize_multiplier(double scale, FixedMultiplier *multiplier,
                              GError **error);
[[nodiscard]]
bool step_set_range(Step *step, GraphActivation activation, GError **error);
/* Check the output extent along `axis`, and compute *pad_before. */
[[nodiscard]]
bool step_resolve_padding(const Step *step, ImageAxis axis, int kernel,
                          int *pad_before, GError **error);

/*
 * Return the dot product of `strides` and the coordinates of element `index` of
 * `tensor`.
 */
size_t step_map_index(const GraphTensor *tensor, size_t index,
                      const size_t *strides);

static inline int8_t step_clamp(const Step *step, int64_t value)
{
    return CLAMP(value, step->range.min, step->range.max);
}

static inline int8_t step_requantize(Step *step, int64_t x,
                                     FixedMultiplier multiplier)
{
    return step_clamp(step,
                      fixed_apply_multiplier(x, multiplier, &step->overflow) +
                          step->range.zero_point);
}

#endif
