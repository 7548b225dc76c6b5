/* SPDX-License-Identifier: MIT */
/*
 * The reference back end: plain loops over the TFLite graph. It shares no
 * kernel, arithmetic or lowering with the NPU model or the compiler, because it
 * checks both.
 */
#ifndef HOST_TOOLS_REFERENCE_H
#define HOST_TOOLS_REFERENCE_H

#include "host-tools/backends/backend.h"

/*
 * A validated CONV_2D, DEPTHWISE_CONV_2D or FULLY_CONNECTED, with its padding
 * resolved. FULLY_CONNECTED is a 1x1 convolution with `in_w` 1 and its row
 * count as `in_h`.
 */
typedef struct ReferenceConv {
    int op_index;
    bool depthwise; /* output channel c reads channel c / (out_c / in_c) */
    int in_h, in_w, in_c;
    int out_h, out_w, out_c;
    int kernel_h, kernel_w;
    int stride_h, stride_w;
    int dilation_h, dilation_w;
    int pad_top, pad_left;
    int32_t input_zero;
    /*
     * Indexed as [out_c][kernel_h][kernel_w][in_c], or as
     * [kernel_h][kernel_w][out_c] if `depthwise`.
     */
    const int8_t *weights;
} ReferenceConv;

/*
 * Fill sums[out_h][out_w][out_c] with the sum of (input - input_zero) * weight
 * over the taps inside the image, without the bias, modulo 2^32.
 */
typedef bool ReferenceSumFn(void *opaque, const ReferenceConv *conv,
                            const int8_t *input, int32_t *sums, GError **error);

/* Create a reference back end whose convolution sums are computed by `sum`. */
[[nodiscard]]
Backend *reference_backend_new_with_sums(const Graph *graph,
                                         ReferenceSumFn *sum, void *opaque,
                                         GError **error);

#endif
