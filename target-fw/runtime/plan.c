/* SPDX-License-Identifier: MIT */
/* Validate a plan, and relocate its descriptors. */
#include <stdbool.h>
#include <stddef.h>

#include "retrosoc/hal/npu_regs.h"
#include "retrosoc/npu_plan.h"

#define OPCODE_BIT(name) (1u << RS_NPU_OP_##name)
#define WEIGHTED_OPS                                 \
    (OPCODE_BIT(CONV2D) | OPCODE_BIT(DEPTHWISE3X3) | \
     OPCODE_BIT(FULLY_CONNECTED))
#define ALL_OPS ((OPCODE_BIT(CLAMP) << 1) - OPCODE_BIT(CONV2D))
#define ADDRESS_SPACE_BYTES (1ull << 32)
#define MAX_LEFT_SHIFT 31
#define MAX_DISTANCE 255 /* between two logits */

/* The address words, in the order of a plan's relocations. */
static const struct {
    uint8_t base_word, bytes_word;
    uint8_t alignment;
    uint16_t opcodes; /* mask of the opcodes that use this operand */
} operands[] = {
    { RS_NPU_WORD_INPUT0_BASE, RS_NPU_WORD_INPUT0_BYTES, 1, ALL_OPS },
    { RS_NPU_WORD_INPUT1_BASE, RS_NPU_WORD_INPUT1_BYTES, 1, OPCODE_BIT(ADD) },
    { RS_NPU_WORD_OUTPUT_BASE, RS_NPU_WORD_OUTPUT_BYTES, 1, ALL_OPS },
    { RS_NPU_WORD_PARAM_BASE, RS_NPU_WORD_PARAM_BYTES, RS_NPU_ALIGNMENT,
      WEIGHTED_OPS | OPCODE_BIT(ADD) },
    { RS_NPU_WORD_WEIGHT_BASE, RS_NPU_WORD_WEIGHT_BYTES, RS_NPU_ALIGNMENT,
      WEIGHTED_OPS },
};

static uint32_t get_region_bytes(const rs_npu_plan_t *plan, uint32_t region)
{
    switch (region) {
    case RS_NPU_REGION_ARENA:
        return plan->arena_bytes;
    case RS_NPU_REGION_WEIGHTS:
        return plan->weight_bytes;
    case RS_NPU_REGION_PARAMS:
        return plan->param_bytes;
    default:
        return 0;
    }
}

static bool is_in_bounds(uint32_t offset, uint64_t bytes, uint32_t limit)
{
    return bytes != 0 && offset + bytes <= limit;
}

static bool is_disjoint(uint32_t a, uint64_t a_bytes, uint32_t b,
                        uint64_t b_bytes)
{
    return !a_bytes || !b_bytes || a + a_bytes <= b || b + b_bytes <= a;
}

static bool has_all_arrays(const rs_npu_plan_t *plan)
{
    return (plan->descriptors || !plan->descriptor_count) &&
           (plan->relocations || !plan->relocation_count) &&
           (plan->weights || !plan->weight_bytes) &&
           (plan->params || !plan->param_bytes) &&
           (plan->steps || !plan->step_count) &&
           (plan->inputs || !plan->input_count) &&
           (plan->outputs || !plan->output_count);
}

/*
 * Check descriptor `index` and its relocations, which start at `*next`.
 * Advances `*next` past them.
 */
static bool is_descriptor_valid(const rs_npu_plan_t *plan, uint32_t index,
                                uint32_t *next)
{
    const uint32_t *words = plan->descriptors + index * RS_NPU_DESCRIPTOR_WORDS;
    uint32_t opcode =
        words[RS_NPU_WORD_VERSION_OPCODE] ^ RS_NPU_DESCRIPTOR_VERSION;

    if (opcode > RS_NPU_OP_CLAMP ||
        !(plan->required_opcodes & ALL_OPS & (1u << opcode))) {
        return false;
    }
    for (size_t i = 0; i < sizeof(operands) / sizeof(operands[0]); i++) {
        uint32_t word = operands[i].base_word;
        const rs_npu_relocation_t *r;

        if (!(operands[i].opcodes & (1u << opcode))) {
            continue;
        }
        if (*next == plan->relocation_count) {
            return false;
        }
        r = &plan->relocations[(*next)++];
        if (r->descriptor_index != index || r->word_index != word ||
            r->offset != words[word] || r->offset % operands[i].alignment ||
            !is_in_bounds(r->offset, words[operands[i].bytes_word],
                          get_region_bytes(plan, r->region)) ||
            (word == RS_NPU_WORD_OUTPUT_BASE &&
             r->region != RS_NPU_REGION_ARENA)) {
            return false;
        }
    }
    return true;
}

static bool is_softmax_valid(const rs_npu_step_t *step)
{
    int64_t max_distance =
        step->diff_min < -MAX_DISTANCE ? MAX_DISTANCE : -step->diff_min;

    return step->depth != 0 && step->elements % step->depth == 0 &&
           step->multiplier >= 0 && step->left_shift >= 0 &&
           step->left_shift <= MAX_LEFT_SHIFT && max_distance >= 0 &&
           max_distance << step->left_shift <= INT32_MAX;
}

static bool is_conversion_valid(const rs_npu_step_t *step,
                                uint32_t float_offset)
{
    return float_offset % sizeof(float) == 0 && step->scale > 0 &&
           step->scale <= __FLT_MAX__ && step->zero_point >= INT8_MIN &&
           step->zero_point <= INT8_MAX;
}

/* Only a step that keeps the element size can work in place. */
static bool has_valid_operands(const rs_npu_plan_t *plan,
                               const rs_npu_step_t *step)
{
    uint64_t input_bytes = rs_npu_step_input_bytes(step);
    uint64_t output_bytes = rs_npu_step_output_bytes(step);

    return is_in_bounds(step->input_offset, input_bytes, plan->arena_bytes) &&
           is_in_bounds(step->output_offset, output_bytes, plan->arena_bytes) &&
           (is_disjoint(step->input_offset, input_bytes, step->output_offset,
                        output_bytes) ||
            (step->input_offset == step->output_offset &&
             input_bytes == output_bytes));
}

static bool is_step_valid(const rs_npu_plan_t *plan, const rs_npu_step_t *step)
{
    switch (step->kind) {
    case RS_NPU_STEP_JOB:
        return is_in_bounds(step->first_descriptor, step->descriptor_count,
                            plan->descriptor_count);
    case RS_NPU_STEP_SOFTMAX:
        return has_valid_operands(plan, step) && is_softmax_valid(step);
    case RS_NPU_STEP_QUANTIZE:
        return has_valid_operands(plan, step) &&
               is_conversion_valid(step, step->input_offset);
    case RS_NPU_STEP_DEQUANTIZE:
        return has_valid_operands(plan, step) &&
               is_conversion_valid(step, step->output_offset);
    case RS_NPU_STEP_FLIP_SIGN:
        return has_valid_operands(plan, step);
    default:
        return false;
    }
}

static bool has_valid_tensors(const rs_npu_plan_t *plan,
                              const rs_npu_tensor_t *tensors, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const rs_npu_tensor_t *t = &tensors[i];

        if (!is_in_bounds(t->offset, t->bytes, plan->arena_bytes) ||
            t->type > RS_NPU_TYPE_FLOAT32 ||
            (t->type == RS_NPU_TYPE_FLOAT32 &&
             (t->offset | t->bytes) % sizeof(float))) {
            return false;
        }
    }
    return true;
}

rs_status_t rs_npu_plan_validate(const rs_npu_plan_t *plan)
{
    uint32_t next_relocation = 0;

    if (!plan) {
        return RS_EINVAL;
    }
    if (plan->version != RS_NPU_PLAN_VERSION || !has_all_arrays(plan) ||
        plan->descriptor_count > RS_NPU_JOB_COUNT_MAX ||
        !has_valid_tensors(plan, plan->inputs, plan->input_count) ||
        !has_valid_tensors(plan, plan->outputs, plan->output_count)) {
        return RS_EFORMAT;
    }
    for (uint32_t i = 0; i < plan->descriptor_count; i++) {
        if (!is_descriptor_valid(plan, i, &next_relocation)) {
            return RS_EFORMAT;
        }
    }
    for (uint32_t i = 0; i < plan->step_count; i++) {
        if (!is_step_valid(plan, &plan->steps[i])) {
            return RS_EFORMAT;
        }
    }
    return next_relocation == plan->relocation_count ? RS_OK : RS_EFORMAT;
}

static bool has_valid_bases(const rs_npu_plan_t *plan, const uint32_t *bases)
{
    for (uint32_t i = 0; i < RS_NPU_REGION_COUNT; i++) {
        uint64_t bytes = get_region_bytes(plan, i);

        if (bytes && (bases[i] % RS_NPU_ALIGNMENT ||
                      bases[i] + bytes > ADDRESS_SPACE_BYTES)) {
            return false;
        }
        for (uint32_t j = 0; j < i; j++) {
            if (!is_disjoint(bases[i], bytes, bases[j],
                             get_region_bytes(plan, j))) {
                return false;
            }
        }
    }
    return true;
}

rs_status_t rs_npu_plan_relocate(const rs_npu_plan_t *plan,
                                 const uint32_t bases[RS_NPU_REGION_COUNT],
                                 uint32_t *descriptors,
                                 uint32_t descriptor_bytes)
{
    rs_status_t status = rs_npu_plan_validate(plan);
    uint32_t word_count;

    if (status != RS_OK) {
        return status;
    }
    word_count = plan->descriptor_count * RS_NPU_DESCRIPTOR_WORDS;
    if (!bases || (word_count && !descriptors) ||
        !has_valid_bases(plan, bases)) {
        return RS_EINVAL;
    }
    if (descriptor_bytes / sizeof(uint32_t) < word_count) {
        return RS_ENOSPC;
    }
    for (uint32_t i = 0; i < word_count; i++) {
        descriptors[i] = plan->descriptors[i];
    }
    for (uint32_t i = 0; word_count && i < plan->relocation_count; i++) {
        const rs_npu_relocation_t *r = &plan->relocations[i];

        descriptors[r->descriptor_index * RS_NPU_DESCRIPTOR_WORDS +
                    r->word_index] = bases[r->region] + r->offset;
    }
    return RS_OK;
}
