/* SPDX-License-Identifier: MIT */
/* A validated convolution, and the choice of its lowering strategy. */
#ifndef COMPILER_OPS_CONV_H
#define COMPILER_OPS_CONV_H

#include "compiler/ops/window.h"

constexpr int DEPTHWISE_KERNEL_SIZE = 3;

/*
 * A dense or depthwise convolution. Each of the `group_count` groups reads
 * its own input channels.
 */
typedef struct Conv {
    const GraphTensor *weights;
    bool depthwise;
    uint32_t group_count;
    Window window;
    Layer layer; /* input, geometry and filter are not set */
} Conv;

/*
 * Return true if the kernel, with zeros between its taps, fits NPU_MAX_KERNEL.
 */
bool conv_can_use_dense(const Conv *conv);
/* Return true if each tap can read its own shifted copy of the input. */
bool conv_can_use_planes(const Conv *conv);

void conv_emit(Lowering *l, const Conv *conv);

#endif
