/* SPDX-License-Identifier: MIT */
/* Descriptor encoding and decoding. */
#include "hw/npu/abi/descriptor.h"

#include <string.h>

static uint32_t extract_byte(uint32_t word, unsigned index)
{
    return (word >> (8 * index)) & UINT8_MAX;
}

static int32_t extract_signed_byte(uint32_t word, unsigned index)
{
    return (int32_t)(extract_byte(word, index) ^ 0x80) - 0x80;
}

static uint32_t pack_bytes(uint32_t b0, uint32_t b1, uint32_t b2, uint32_t b3)
{
    return (b0 & UINT8_MAX) | (b1 & UINT8_MAX) << 8 | (b2 & UINT8_MAX) << 16 |
           b3 << 24;
}

static uint32_t pack_halfwords(uint32_t low, uint32_t high)
{
    return (low & UINT16_MAX) | high << 16;
}

typedef struct TensorWords {
    NpuWord base, bytes, row_bytes, zero;
} TensorWords;

static const TensorWords input0_words = {
    NPU_WORD_INPUT0_BASE,
    NPU_WORD_INPUT0_BYTES,
    NPU_WORD_INPUT0_ROW_BYTES,
    NPU_WORD_INPUT0_ZERO,
};
static const TensorWords input1_words = {
    NPU_WORD_INPUT1_BASE,
    NPU_WORD_INPUT1_BYTES,
    NPU_WORD_INPUT1_ROW_BYTES,
    NPU_WORD_INPUT1_ZERO,
};
static const TensorWords output_words = {
    NPU_WORD_OUTPUT_BASE,
    NPU_WORD_OUTPUT_BYTES,
    NPU_WORD_OUTPUT_ROW_BYTES,
    NPU_WORD_OUTPUT_ZERO,
};

static NpuTensor decode_tensor(const uint32_t *words,
                               const TensorWords *indices)
{
    return (NpuTensor){
        .base = words[indices->base],
        .bytes = words[indices->bytes],
        .row_bytes = words[indices->row_bytes],
        .zero = extract_signed_byte(words[indices->zero], 0),
    };
}

static void encode_tensor(const NpuTensor *tensor, const TensorWords *indices,
                          uint32_t *words)
{
    words[indices->base] = tensor->base;
    words[indices->bytes] = tensor->bytes;
    words[indices->row_bytes] = tensor->row_bytes;
    words[indices->zero] = pack_bytes(tensor->zero, 0, 0, 0);
}

void npu_descriptor_decode(const uint32_t words[NPU_DESCRIPTOR_WORDS],
                           NpuDescriptor *d)
{
    *d = (NpuDescriptor){
        .opcode = extract_byte(words[NPU_WORD_VERSION_OPCODE], 0),
        .input0 = decode_tensor(words, &input0_words),
        .input1 = decode_tensor(words, &input1_words),
        .output = decode_tensor(words, &output_words),
        .weight_base = words[NPU_WORD_WEIGHT_BASE],
        .weight_bytes = words[NPU_WORD_WEIGHT_BYTES],
        .param_base = words[NPU_WORD_PARAM_BASE],
        .param_bytes = words[NPU_WORD_PARAM_BYTES],
        .in_h = words[NPU_WORD_INPUT_HW] & UINT16_MAX,
        .in_w = words[NPU_WORD_INPUT_HW] >> 16,
        .in_c = words[NPU_WORD_CHANNELS] & UINT16_MAX,
        .out_h = words[NPU_WORD_OUTPUT_HW] & UINT16_MAX,
        .out_w = words[NPU_WORD_OUTPUT_HW] >> 16,
        .out_c = words[NPU_WORD_CHANNELS] >> 16,
        .kernel_h = extract_byte(words[NPU_WORD_KERNEL_STRIDE], 0),
        .kernel_w = extract_byte(words[NPU_WORD_KERNEL_STRIDE], 1),
        .stride_h = extract_byte(words[NPU_WORD_KERNEL_STRIDE], 2),
        .stride_w = extract_byte(words[NPU_WORD_KERNEL_STRIDE], 3),
        .pad_top = extract_byte(words[NPU_WORD_PADDING], 0),
        .pad_bottom = extract_byte(words[NPU_WORD_PADDING], 1),
        .pad_left = extract_byte(words[NPU_WORD_PADDING], 2),
        .pad_right = extract_byte(words[NPU_WORD_PADDING], 3),
        .tile_h = extract_byte(words[NPU_WORD_TILE_HW], 0),
        .tile_w = extract_byte(words[NPU_WORD_TILE_HW], 1),
        .k_slice = words[NPU_WORD_K_SLICE],
        .act_min = extract_signed_byte(words[NPU_WORD_ACTIVATION_BOUNDS], 0),
        .act_max = extract_signed_byte(words[NPU_WORD_ACTIVATION_BOUNDS], 1),
    };
}

void npu_descriptor_encode(const NpuDescriptor *d,
                           uint32_t words[NPU_DESCRIPTOR_WORDS])
{
    memset(words, 0, NPU_DESCRIPTOR_BYTES);
    words[NPU_WORD_VERSION_OPCODE] =
        pack_halfwords(d->opcode, NPU_DESCRIPTOR_VERSION);
    encode_tensor(&d->input0, &input0_words, words);
    encode_tensor(&d->input1, &input1_words, words);
    encode_tensor(&d->output, &output_words, words);
    words[NPU_WORD_WEIGHT_BASE] = d->weight_base;
    words[NPU_WORD_WEIGHT_BYTES] = d->weight_bytes;
    words[NPU_WORD_PARAM_BASE] = d->param_base;
    words[NPU_WORD_PARAM_BYTES] = d->param_bytes;
    words[NPU_WORD_INPUT_HW] = pack_halfwords(d->in_h, d->in_w);
    words[NPU_WORD_CHANNELS] = pack_halfwords(d->in_c, d->out_c);
    words[NPU_WORD_OUTPUT_HW] = pack_halfwords(d->out_h, d->out_w);
    words[NPU_WORD_KERNEL_STRIDE] =
        pack_bytes(d->kernel_h, d->kernel_w, d->stride_h, d->stride_w);
    words[NPU_WORD_PADDING] =
        pack_bytes(d->pad_top, d->pad_bottom, d->pad_left, d->pad_right);
    words[NPU_WORD_TILE_HW] = pack_bytes(d->tile_h, d->tile_w, 0, 0);
    words[NPU_WORD_K_SLICE] = d->k_slice;
    words[NPU_WORD_ACTIVATION_BOUNDS] =
        pack_bytes(d->act_min, d->act_max, 0, 0);
}

uint32_t npu_get_reduction_length(const NpuDescriptor *d)
{
    switch (d->opcode) {
    case NPU_OP_CONV2D:
    case NPU_OP_FULLY_CONNECTED:
        return d->kernel_h * d->kernel_w * d->in_c;
    case NPU_OP_GLOBAL_AVERAGE_POOL:
        return d->in_h * d->in_w;
    default:
        return d->kernel_h * d->kernel_w;
    }
}

const char *npu_get_opcode_name(uint32_t opcode)
{
    static const char *const names[] = {
        "UNKNOWN", "CONV2D",   "DEPTHWISE3X3", "FULLY_CONNECTED",
        "ADD",     "MAX_POOL", "AVERAGE_POOL", "GLOBAL_AVERAGE_POOL",
        "CLAMP",
    };

    return names[opcode <= NPU_OP_CLAMP ? opcode : 0];
}
