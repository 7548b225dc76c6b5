/* SPDX-License-Identifier: MIT */
/* A compiled model as constant data, and the runtime that executes it. */
#ifndef RETROSOC_NPU_PLAN_H
#define RETROSOC_NPU_PLAN_H

#include <stdint.h>

#include "retrosoc/core/status.h"
#include "retrosoc/core/linkage.h"

RS_BEGIN_DECLS

#define RS_NPU_PLAN_VERSION 1u

enum {
    RS_NPU_REGION_ARENA,
    RS_NPU_REGION_WEIGHTS,
    RS_NPU_REGION_PARAMS,
    RS_NPU_REGION_COUNT,
};

enum {
    RS_NPU_TYPE_INT8,
    RS_NPU_TYPE_UINT8,
    RS_NPU_TYPE_FLOAT32,
};

enum {
    RS_NPU_STEP_JOB,
    RS_NPU_STEP_SOFTMAX,
    RS_NPU_STEP_QUANTIZE,   /* float32 to int8 */
    RS_NPU_STEP_DEQUANTIZE, /* int8 to float32 */
    RS_NPU_STEP_FLIP_SIGN,  /* uint8 to int8, or back */
};

/*
 * Word `word_index` of a descriptor becomes its region's base + offset. A plan
 * has one for each address that an opcode uses, by descriptor, then by word.
 */
typedef struct rs_npu_relocation {
    uint16_t descriptor_index;
    uint8_t word_index;
    uint8_t region;
    uint32_t offset;
} rs_npu_relocation_t;

/* An input or output of the model, in the arena. */
typedef struct rs_npu_tensor {
    uint32_t offset;
    uint32_t bytes;
    uint32_t type;
    float scale; /* 0 for float32 */
    int32_t zero_point;
} rs_npu_tensor_t;

/* One NPU job or one CPU operation. Unused fields are 0. */
typedef struct rs_npu_step {
    uint32_t kind;
    /* A job. */
    uint32_t first_descriptor;
    uint32_t descriptor_count;
    /* A CPU operation. Both offsets are in the arena. */
    uint32_t input_offset;
    uint32_t output_offset;
    uint32_t elements;
    /* Softmax, over rows of `depth` elements. */
    uint32_t depth;
    int32_t multiplier;
    int32_t left_shift;
    int32_t diff_min;
    /* The int8 operand's quantisation, for a conversion from or to float32. */
    float scale;
    int32_t zero_point;
} rs_npu_step_t;

typedef struct rs_npu_plan {
    uint32_t version;
    uint32_t required_capabilities;
    uint32_t required_opcodes;
    uint32_t arena_bytes;
    /* Templates of 32 words each, with region offsets in the address words. */
    const uint32_t *descriptors;
    uint32_t descriptor_count;
    const rs_npu_relocation_t *relocations;
    uint32_t relocation_count;
    const uint8_t *weights;
    uint32_t weight_bytes;
    const uint8_t *params;
    uint32_t param_bytes;
    const rs_npu_step_t *steps;
    uint32_t step_count;
    const rs_npu_tensor_t *inputs;
    uint32_t input_count;
    const rs_npu_tensor_t *outputs;
    uint32_t output_count;
} rs_npu_plan_t;

/*
 * The functions below access no hardware, and build for a host too.
 * retrosoc/npu_model.h runs a full plan on the NPU.
 */

/*
 * Return RS_EFORMAT unless every step, tensor and operand is inside its region.
 * The NPU checks a descriptor's geometry itself.
 */
rs_status_t rs_npu_plan_validate(const rs_npu_plan_t *plan);

/*
 * Validate the plan, and write its descriptors with the regions at the physical
 * addresses in `bases`. Nothing is written on failure:
 * RS_ENOSPC: `descriptor_bytes` is less than 128 for each descriptor.
 * RS_EINVAL: a region is not 64-byte aligned, ends beyond 4 GiB or overlaps
 * another. The base of an empty region is ignored.
 */
rs_status_t rs_npu_plan_relocate(const rs_npu_plan_t *plan,
                                 const uint32_t bases[RS_NPU_REGION_COUNT],
                                 uint32_t *descriptors,
                                 uint32_t descriptor_bytes);

/*
 * Run a CPU step of a validated plan. Returns RS_EINVAL if `step` is a job.
 * Quantisation saturates, and treats NaN as 0.
 */
rs_status_t rs_npu_step_run_cpu(const rs_npu_step_t *step, void *arena);

/* The number of bytes that a CPU step reads, and the number that it writes. */
uint64_t rs_npu_step_input_bytes(const rs_npu_step_t *step);
uint64_t rs_npu_step_output_bytes(const rs_npu_step_t *step);

/*
 * TensorFlow Lite's integer Softmax, with the parameters of a validated `step`.
 * If a row's exponentials sum to 512 or more, TensorFlow Lite's result is
 * undefined; here every output is -128, since no probability exceeds 1/512.
 */
void rs_npu_softmax(const rs_npu_step_t *step, const int8_t *input,
                    int8_t *output);

RS_END_DECLS

#endif
