/* SPDX-License-Identifier: MIT */
/* Descriptor ABI 1.0: the 128-byte structure that describes one layer. */
#ifndef HW_NPU_ABI_DESCRIPTOR_H
#define HW_NPU_ABI_DESCRIPTOR_H

#include <stdint.h>

constexpr int NPU_DESCRIPTOR_WORDS = 32;
constexpr int NPU_DESCRIPTOR_BYTES = 128;
constexpr int NPU_DESCRIPTOR_VERSION = 0x0100;
/* Alignment of descriptor arrays, weights and parameters, in bytes. */
constexpr int NPU_ALIGNMENT = 64;
constexpr int NPU_LANES = 8; /* channels per group; max positions per tile */
constexpr int NPU_MAX_DIMENSION = 4096;
constexpr int NPU_MAX_KERNEL = 16;
constexpr int NPU_MAX_STRIDE = 2;
constexpr int NPU_MAX_K_SLICE = 1024;
constexpr int NPU_CHANNEL_PARAM_BYTES = 16;
constexpr int NPU_ADD_PARAM_BYTES = 32;

typedef enum NpuOpcode : uint32_t {
    NPU_OP_CONV2D = 1,
    NPU_OP_DEPTHWISE3X3 = 2,
    NPU_OP_FULLY_CONNECTED = 3,
    NPU_OP_ADD = 4,
    NPU_OP_MAX_POOL = 5,
    NPU_OP_AVERAGE_POOL = 6,
    NPU_OP_GLOBAL_AVERAGE_POOL = 7,
    NPU_OP_CLAMP = 8,
} NpuOpcode;

typedef enum NpuWord {
    NPU_WORD_VERSION_OPCODE = 0,
    NPU_WORD_RESERVED = 1,
    NPU_WORD_INPUT0_BASE = 2,
    NPU_WORD_INPUT1_BASE = 3,
    NPU_WORD_OUTPUT_BASE = 4,
    NPU_WORD_PARAM_BASE = 5,
    NPU_WORD_INPUT_HW = 6,
    NPU_WORD_CHANNELS = 7,
    NPU_WORD_OUTPUT_HW = 8,
    NPU_WORD_INPUT0_ROW_BYTES = 9,
    NPU_WORD_OUTPUT_ROW_BYTES = 10,
    NPU_WORD_INPUT1_ROW_BYTES = 11,
    NPU_WORD_KERNEL_STRIDE = 12,
    NPU_WORD_PADDING = 13,
    NPU_WORD_TILE_HW = 14,
    NPU_WORD_K_SLICE = 15,
    NPU_WORD_INPUT0_BYTES = 16,
    NPU_WORD_INPUT1_BYTES = 17,
    NPU_WORD_OUTPUT_BYTES = 18,
    NPU_WORD_PARAM_BYTES = 19,
    NPU_WORD_INPUT0_ZERO = 20,
    NPU_WORD_INPUT1_ZERO = 21,
    NPU_WORD_OUTPUT_ZERO = 22,
    NPU_WORD_ACTIVATION_BOUNDS = 23,
    NPU_WORD_WEIGHT_BASE = 24,
    NPU_WORD_WEIGHT_BYTES = 25,
    NPU_WORD_RESERVED_TAIL = 26, /* up to the last word */
} NpuWord;

/* An activation tensor in memory: NHWC, with rows row_bytes apart. */
typedef struct NpuTensor {
    uint32_t base;
    uint32_t bytes; /* size of the allocation */
    uint32_t row_bytes;
    int32_t zero;
} NpuTensor;

/* A decoded descriptor. It has no padding, so memcmp() can compare two. */
typedef struct NpuDescriptor {
    uint32_t opcode;
    NpuTensor input0, input1, output;
    uint32_t weight_base, weight_bytes;
    uint32_t param_base, param_bytes;
    uint32_t in_h, in_w, in_c;
    uint32_t out_h, out_w, out_c;
    uint32_t kernel_h, kernel_w, stride_h, stride_w;
    uint32_t pad_top, pad_bottom, pad_left, pad_right;
    uint32_t tile_h, tile_w, k_slice;
    int32_t act_min, act_max;
} NpuDescriptor;

/* `words` is in host byte order. Decoding ignores reserved bits. */
void npu_descriptor_decode(const uint32_t words[NPU_DESCRIPTOR_WORDS],
                           NpuDescriptor *d);
void npu_descriptor_encode(const NpuDescriptor *d,
                           uint32_t words[NPU_DESCRIPTOR_WORDS]);

/* Return K, the number of terms that are reduced to one output element. */
uint32_t npu_get_reduction_length(const NpuDescriptor *d);

static inline bool npu_opcode_has_weights(uint32_t opcode)
{
    return opcode >= NPU_OP_CONV2D && opcode <= NPU_OP_FULLY_CONNECTED;
}

/* Return whether `opcode` is Conv or FC, which run on the MAC array. */
static inline bool npu_opcode_is_dense(uint32_t opcode)
{
    return opcode == NPU_OP_CONV2D || opcode == NPU_OP_FULLY_CONNECTED;
}

static inline bool npu_opcode_is_local_pool(uint32_t opcode)
{
    return opcode == NPU_OP_MAX_POOL || opcode == NPU_OP_AVERAGE_POOL;
}

/* Return the number of groups of up to NPU_LANES output channels. */
static inline uint32_t npu_get_group_count(const NpuDescriptor *d)
{
    return (d->out_c + NPU_LANES - 1) / NPU_LANES;
}

/* Return the specification's name for `opcode`, or "UNKNOWN". */
const char *npu_get_opcode_name(uint32_t opcode);

#endif
