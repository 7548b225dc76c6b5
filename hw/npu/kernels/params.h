/* SPDX-License-Identifier: MIT */
/* The in-memory format of a layer's weights and parameters. */
#ifndef HW_NPU_KERNELS_PARAMS_H
#define HW_NPU_KERNELS_PARAMS_H

#include "hw/npu/abi/descriptor.h"
#include "hw/npu/abi/numerics.h"

typedef struct NpuChannelParams {
    int32_t bias;
    NpuScale scale;
} NpuChannelParams;

typedef struct NpuAddParams {
    NpuScale input0, input1, output;
} NpuAddParams;

/* Decode one entry of `params`. Returns false if its encoding is invalid. */
[[nodiscard]]
bool npu_decode_channel_params(const uint8_t *params, uint32_t channel,
                               NpuChannelParams *decoded);
[[nodiscard]]
bool npu_decode_add_params(const uint8_t *params, NpuAddParams *decoded);

/*
 * Return the first weight of `channel`. Its weights are NPU_LANES bytes apart.
 */
static inline const int8_t *npu_get_channel_weights(const int8_t *weights,
                                                    uint32_t reduction,
                                                    uint32_t channel)
{
    return weights + (uint64_t)(channel / NPU_LANES) * reduction * NPU_LANES +
           channel % NPU_LANES;
}

#endif
