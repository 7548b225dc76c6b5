/* SPDX-License-Identifier: MIT */
/*
 * Convert real scales to the integers of numerical profile 1, as TFLite does.
 */
#ifndef COMPILER_IR_QUANTIZE_H
#define COMPILER_IR_QUANTIZE_H

#include "compiler/ir/graph.h"
#include "hw/npu/abi/numerics.h"
#include "retrosoc/npu_plan.h"

/*
 * Convert `real_multiplier` to *scale. Return false if it is negative, NaN, or
 * at least 2^30.
 */
[[nodiscard]]
bool quantize_multiplier(double real_multiplier, NpuScale *scale);

/* Return `scale` / `count`, truncated as in TFLite's MEAN. */
NpuScale quantize_divide_multiplier(NpuScale scale, uint32_t count);

/*
 * Set *min and *max to the range of `activation` in the quantization of
 * `output`. Return false if `activation` is unknown.
 */
[[nodiscard]]
bool quantize_activation(GraphActivation activation, const GraphTensor *output,
                         int32_t *min, int32_t *max);

/*
 * Set the Softmax parameters of `step`. Return false unless `beta` * `scale`
 * exceeds 2^-26.
 */
[[nodiscard]]
bool quantize_softmax(float beta, float scale, rs_npu_step_t *step);

#endif
