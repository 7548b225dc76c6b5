/* SPDX-License-Identifier: MIT */
/* Load, store and quantise the elements of a graph's tensors. */
#ifndef HOST_TOOLS_IO_TENSOR_VALUES_H
#define HOST_TOOLS_IO_TENSOR_VALUES_H

#include "compiler/ir/graph.h"
#include "util/number-type.h"

constexpr int PIXEL_MAX = 255;

/* real = scale * (stored - zero_point) */
typedef struct Quantization {
    float scale;
    int32_t zero_point;
} Quantization;

constexpr Quantization QUANTIZATION_NONE = { .scale = 1 };

typedef struct RealRange {
    double low, high;
} RealRange;

NumberType get_number_type(GraphType type);

/*
 * Return the .npy header of an array of `sample_count` values of `tensor`. Its
 * length does not depend on `sample_count`.
 */
GBytes *tensor_build_npy_header(const GraphTensor *tensor,
                                uint64_t sample_count);

/* Return whether the type is int8, uint8 or float32, as required below. */
bool tensor_has_io_type(const GraphTensor *tensor);
/* Return QUANTIZATION_NONE if `tensor` is not quantised. */
Quantization tensor_get_quantization(const GraphTensor *tensor);
/* Return the minimum and maximum of the element type of `tensor`. */
RealRange tensor_get_stored_range(const GraphTensor *tensor);
/*
 * Return the range of real values that input `tensor` can represent. For
 * float32, this is the range of the tensor that `graph` quantises it to.
 */
RealRange tensor_get_real_range(const Graph *graph, const GraphTensor *tensor);

/* Return element `index` of `data`: the stored value, or dequantised. */
double tensor_load(const GraphTensor *tensor, const void *data, size_t index);
double tensor_load_real(const GraphTensor *tensor, const void *data,
                        size_t index);
/*
 * Quantise `values` into `data`, rounding as TensorFlow Lite does. No value may
 * be NaN. Return the number of values that saturated.
 */
size_t tensor_store(const GraphTensor *tensor, Quantization quantization,
                    const double *values, void *data);

#endif
