/* SPDX-License-Identifier: MIT */
/* Decode and validate the quantisation parameters of a layer. */
#include "hw/npu/kernels/params.h"

#include <glib.h>
#include <string.h>

static int32_t read_param_word(const uint8_t *entry, size_t index)
{
    int32_t word;

    memcpy(&word, entry + index * sizeof(word), sizeof(word));
    return GINT32_FROM_LE(word);
}

[[nodiscard]]
static bool decode_scale(const uint8_t *entry, size_t index, NpuScale *scale)
{
    scale->multiplier = read_param_word(entry, index);
    scale->shift = read_param_word(entry, index + 1);
    return scale->multiplier >= 0 && scale->shift >= NPU_MIN_SHIFT &&
           scale->shift <= NPU_MAX_SHIFT;
}

bool npu_decode_channel_params(const uint8_t *params, uint32_t channel,
                               NpuChannelParams *decoded)
{
    const uint8_t *entry = params + (size_t)channel * NPU_CHANNEL_PARAM_BYTES;

    decoded->bias = read_param_word(entry, 0);
    return decode_scale(entry, 1, &decoded->scale) &&
           read_param_word(entry, 3) == 0;
}

bool npu_decode_add_params(const uint8_t *params, NpuAddParams *decoded)
{
    return decode_scale(params, 1, &decoded->input0) &&
           decode_scale(params, 3, &decoded->input1) &&
           decode_scale(params, 5, &decoded->output) &&
           read_param_word(params, 0) == NPU_ADD_LEFT_SHIFT &&
           read_param_word(params, 7) == 0;
}
