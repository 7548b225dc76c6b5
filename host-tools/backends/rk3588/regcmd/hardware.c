/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/regcmd/hardware.h"

constexpr int PRECISION_INT8 = 0;
constexpr int PRECISION_INT16 = 1;
constexpr int PRECISION_FP16 = 2;
constexpr int PRECISION_INT32 = 4;
constexpr int PRECISION_FP32 = 5;
constexpr int PRECISION_INT4 = 6;

const RkTypeInfo rk_types[RK_TYPE_COUNT] = {
    [RK_INT8] = { "int8", "int32", PRECISION_INT8, PRECISION_INT32, .bits = 8,
                  .result_bytes = 4, .n_tile = 32 },
    [RK_FP16] = { "fp16", "fp32", PRECISION_FP16, PRECISION_FP32, .bits = 16,
                  .result_bytes = 4, .n_tile = 16 },
    [RK_INT4] = { "int4", "int16", PRECISION_INT4, PRECISION_INT16, .bits = 4,
                  .result_bytes = 2, .n_tile = 64 },
};
