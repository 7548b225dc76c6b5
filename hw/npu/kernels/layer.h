/* SPDX-License-Identifier: MIT */
/*
 * Prepared layers and the kernel set interface. Private to this directory.
 *
 * A convolution is computed one patch at a time. The patch's input is first
 * copied to the staging buffer, padded and converted to the set's number
 * format, so no kernel handles borders and a vector load may read past a
 * window. Weights are repacked so that one vector holds the next few terms of
 * 16 channels.
 */
#ifndef HW_NPU_KERNELS_LAYER_H
#define HW_NPU_KERNELS_LAYER_H

#include <glib.h>
#include <string.h>

#include "hw/npu/kernels/kernels.h"
#include "hw/npu/kernels/params.h"

/* For helpers whose loop bounds become constant after inlining. */
#define NPU_INLINE inline __attribute__((always_inline))
#define NPU_UNROLL _Pragma("GCC unroll 16")
/* QEMU's compiler flags would zero arrays that should stay in registers. */
#if __has_attribute(uninitialized)
#define NPU_REGISTERS __attribute__((uninitialized))
#else
#define NPU_REGISTERS
#endif

/* Channels that are packed and rescaled together. */
constexpr int NPU_BLOCK_LANES = 16;
/* Taps in a depthwise window. */
constexpr int NPU_TAP_COUNT = 9;
constexpr int NPU_VECTOR_BYTES = 64;
/* Bytes that a kernel may read past the end of a staged patch. */
constexpr int NPU_STAGING_PADDING = 4 * NPU_VECTOR_BYTES;

/* The biases and scales of one block of channels. */
typedef struct NpuScaleBlock {
    int32_t bias[NPU_BLOCK_LANES]; /* includes the staged zero point's term */
    int32_t multiplier[NPU_BLOCK_LANES];
    /*
     * For a rectified layer, both roundings in one step:
     * (sum * multiplier + fused_half) >> 32 >> fused_shift.
     * fused_half[0] holds the even channels, and fused_half[1] the odd ones.
     */
    int64_t fused_half[2][NPU_BLOCK_LANES / 2];
    int32_t fused_shift[NPU_BLOCK_LANES];
    /* The general two-step rescaling. */
    int32_t left_shift[NPU_BLOCK_LANES];
    int32_t right_shift[NPU_BLOCK_LANES];
    int32_t half[NPU_BLOCK_LANES]; /* 2^right_shift / 2 */
} NpuScaleBlock;

/* Indices into the `scales` of an ADD. All lanes of each block are equal. */
typedef enum NpuAddScale {
    NPU_ADD_INPUT0,
    NPU_ADD_INPUT1,
    NPU_ADD_OUTPUT,
    NPU_ADD_SCALE_COUNT,
} NpuAddScale;

/* The offsets of a patch position in the staging buffer and the output. */
typedef struct NpuPositionOffsets {
    uint32_t source, target; /* in bytes */
} NpuPositionOffsets;

typedef struct NpuKernelSet NpuKernelSet;

struct NpuLayer {
    NpuDescriptor d;
    const NpuKernelSet *set;

    /*
     * All scales shift right and negative results are clamped, as by a ReLU, so
     * the rounding direction of negative ties does not matter.
     */
    bool rectified;
    /* The output's zero point and bounds, each replicated to fill 32 bits. */
    int32_t zero_int16x2, min_int8x4, max_int8x4;
    uint32_t block_count;
    NpuScaleBlock *scales;

    /*
     * [block_count][run_count][step_count][NPU_BLOCK_LANES][set->depth], padded
     * with zeros. A run is one kernel row, or all nine taps of a depthwise
     * window.
     */
    void *weights;
    uint32_t run_count, step_count;
    size_t block_bytes;

    uint32_t patch_h, patch_w; /* the maximum, in output positions */
    size_t staging_row_bytes, staging_bytes;
    bool packed;                 /* dense: a patch's output has no gaps */
    NpuPositionOffsets *offsets; /* dense: [patch_h][patch_w] */
    /* Depthwise: the number of adjacent positions that share one vector. */
    uint32_t group_size;

    /* Copies of the constants that the fields above were derived from. */
    uint8_t *source_weights, *source_params;
    void *allocation;
    size_t footprint;
};

/* A staged dense patch. It uses the first `position_count` layer->offsets. */
typedef struct NpuPatch {
    const uint8_t *staging_buffer;
    int8_t *output;
    uint32_t position_count;
} NpuPatch;

/*
 * The part of a depthwise patch that one vector of channels covers. Along each
 * row, the vector advances by layer->group_size positions.
 */
typedef struct NpuStrip {
    const uint8_t *source;
    int8_t *target;
    size_t source_step, target_step; /* in bytes */
    size_t source_row_bytes, target_row_bytes;
    size_t row_count;
    size_t length;              /* bytes from `target` to the end of its row */
    size_t lanes;               /* lanes in use, limited by `length` */
    uint32_t block;             /* the first block of the vector */
    size_t taps[NPU_TAP_COUNT]; /* byte offsets within a window */
} NpuStrip;

/* The input rows to copy to the staging buffer. */
typedef struct NpuStagingArgs {
    const int8_t *input;
    uint8_t *staging_buffer;
    size_t input_row_bytes, staging_row_bytes;
    size_t row_count;
    size_t element_count; /* per row */
    int32_t zero;
} NpuStagingArgs;

typedef enum NpuFormat {
    NPU_FORMAT_CENTRED,  /* int16 input - zero point, int16 weights */
    NPU_FORMAT_UNSIGNED, /* uint8 input + 128, int8 weights */
    NPU_FORMAT_SIGNED,   /* unmodified int8 input, int8 weights */
} NpuFormat;

struct NpuKernelSet {
    const char *name;
    /* nullptr if every host of this architecture supports the set. */
    bool (*is_supported)(void);

    NpuFormat format;
    uint32_t depth; /* consecutive terms of one channel in a vector */
    /* Channels in one depthwise vector: a multiple of NPU_BLOCK_LANES. */
    uint32_t depthwise_lanes;
    /*
     * Return the channel whose sum is in `lane`. nullptr for the identity
     * mapping.
     */
    uint32_t (*get_depthwise_channel)(uint32_t lane);

    void (*stage_input)(const NpuStagingArgs *staging);
    void (*compute_dense)(const NpuLayer *layer, const NpuPatch *patch);
    void (*compute_depthwise)(const NpuLayer *layer, const NpuStrip *strip);
    void (*compute_add)(const NpuLayer *layer, const NpuLayerData *data,
                        size_t count);
};

extern const NpuKernelSet npu_portable_kernels;
#if defined(__x86_64__)
#define NPU_HAVE_X86_KERNELS
extern const NpuKernelSet npu_avx2_kernels, npu_avx512_vnni_kernels;
#elif defined(__aarch64__) && !defined(__ARM_BIG_ENDIAN)
#define NPU_HAVE_NEON_KERNELS
extern const NpuKernelSet npu_neon_kernels, npu_neon_dotprod_kernels;
#endif

static inline uint8_t *npu_align_vector(uint8_t *memory)
{
    return memory + -(uintptr_t)memory % NPU_VECTOR_BYTES;
}

static inline size_t npu_get_element_bytes(NpuFormat format)
{
    return format == NPU_FORMAT_CENTRED ? sizeof(int16_t) : sizeof(int8_t);
}

/* Return the staged value of the input zero point `zero`. */
static inline int32_t npu_get_staged_zero(NpuFormat format, int32_t zero)
{
    return format == NPU_FORMAT_CENTRED    ? 0
           : format == NPU_FORMAT_UNSIGNED ? zero - INT8_MIN
                                           : zero;
}

static inline const void *npu_get_block_weights(const NpuLayer *layer,
                                                uint32_t block)
{
    return (const uint8_t *)layer->weights + block * layer->block_bytes;
}

/* bounds.c: true if the constants are valid and no input can overflow. */
bool npu_layer_is_safe(const NpuDescriptor *d, const int8_t *weights,
                       const uint8_t *params);

/* layer.c: compute the layout and `footprint` of a layer for `d`. */
NpuLayer *npu_layer_new(const NpuKernelSet *set, const NpuDescriptor *d);
/* Allocate and fill the layer's arrays. Fails unless npu_layer_is_safe(). */
[[nodiscard]]
bool npu_layer_pack(NpuLayer *layer, const int8_t *weights,
                    const uint8_t *params);
void npu_layer_free(NpuLayer *layer);

/*
 * A rectangle of output positions: full rows, or part of one row. The output
 * pointer passed with it is the address of its first position.
 */
typedef struct NpuRectangle {
    uint32_t y, x, height, width;
} NpuRectangle;

/* convolve.c: `staging_buffer` holds layer->staging_bytes bytes. */
void npu_compute_convolution(const NpuLayer *layer, const NpuLayerData *data,
                             const NpuRectangle *area, uint8_t *staging_buffer);

/* pool.c: the three pooling opcodes, and CLAMP. */
void npu_compute_pool(const NpuDescriptor *d, const NpuLayerData *data,
                      const NpuRectangle *area);
void npu_clamp_bytes(const NpuDescriptor *d, const NpuLayerData *data,
                     size_t count);

/* portable.c: staging in NPU_FORMAT_CENTRED, for any set. */
void npu_stage_centred(const NpuStagingArgs *staging);

#endif
