/* SPDX-License-Identifier: MIT */
/* Descriptor validation: operand sizes, address ranges and alignment. */
#include <inttypes.h>

#include "hw/npu/abi/validate-internal.h"
#include "hw/npu/schedule/cost.h"

[[nodiscard]]
static bool check_constants(const NpuValidator *v, NpuWord base, NpuWord bytes,
                            uint64_t expected_bytes)
{
    return npu_check_address(v, base) &&
           npu_check_rule(v, v->words[bytes] == expected_bytes, bytes,
                          "this layer requires exactly %" PRIu64 " bytes",
                          expected_bytes);
}

bool npu_check_sizes(NpuValidator *v)
{
    const NpuDescriptor *d = &v->d;
    uint64_t reduction = npu_get_reduction_length(d);

    if (!npu_check_rule(v, d->k_slice <= reduction, NPU_WORD_K_SLICE,
                        "must not exceed the reduction length, %" PRIu64,
                        reduction)) {
        return false;
    }
    v->code = NPU_FAULT_RANGE;
    if (!npu_check_rule(v, d->tile_h <= d->out_h && d->tile_w <= d->out_w,
                        NPU_WORD_TILE_HW,
                        "a %ux%u tile exceeds the %ux%u output", d->tile_h,
                        d->tile_w, d->out_h, d->out_w)) {
        return false;
    }
    v->code = NPU_FAULT_DESCRIPTOR;
    if (d->opcode == NPU_OP_ADD) {
        return check_constants(v, NPU_WORD_PARAM_BASE, NPU_WORD_PARAM_BYTES,
                               NPU_ADD_PARAM_BYTES);
    }
    return !npu_opcode_has_weights(d->opcode) ||
           (check_constants(v, NPU_WORD_WEIGHT_BASE, NPU_WORD_WEIGHT_BYTES,
                            npu_get_group_count(d) * reduction * NPU_LANES) &&
            check_constants(v, NPU_WORD_PARAM_BASE, NPU_WORD_PARAM_BYTES,
                            d->out_c * NPU_CHANNEL_PARAM_BYTES));
}

[[nodiscard]]
static bool check_row_stride(const NpuValidator *v, NpuWord stride,
                             uint32_t row_bytes)
{
    return npu_check_rule(v, v->words[stride] >= row_bytes, stride,
                          "must be at least the row size, %u bytes", row_bytes);
}

[[nodiscard]]
static bool check_no_wrap(const NpuValidator *v, NpuWord base, NpuWord bytes)
{
    return npu_check_rule(
        v, (uint64_t)v->words[base] + v->words[bytes] <= NPU_ADDRESS_SPACE,
        base, "the %u-byte allocation would end beyond 2^32", v->words[bytes]);
}

[[nodiscard]]
static bool check_allocation(const NpuValidator *v, NpuOperand operand,
                             NpuWord base, NpuWord bytes)
{
    uint64_t used_bytes = npu_get_operand_span(&v->d, operand).length;

    return npu_check_rule(v, used_bytes <= v->words[bytes], bytes,
                          "the tensor spans %" PRIu64 " bytes", used_bytes) &&
           check_no_wrap(v, base, bytes);
}

bool npu_check_spans(NpuValidator *v)
{
    const NpuDescriptor *d = &v->d;
    uint32_t input_row_bytes = d->in_w * d->in_c;

    return check_row_stride(v, NPU_WORD_INPUT0_ROW_BYTES, input_row_bytes) &&
           check_row_stride(v, NPU_WORD_OUTPUT_ROW_BYTES,
                            d->out_w * d->out_c) &&
           check_row_stride(v, NPU_WORD_INPUT1_ROW_BYTES,
                            d->opcode == NPU_OP_ADD ? input_row_bytes : 0) &&
           check_allocation(v, NPU_OPERAND_INPUT0, NPU_WORD_INPUT0_BASE,
                            NPU_WORD_INPUT0_BYTES) &&
           check_allocation(v, NPU_OPERAND_INPUT1, NPU_WORD_INPUT1_BASE,
                            NPU_WORD_INPUT1_BYTES) &&
           check_allocation(v, NPU_OPERAND_OUTPUT, NPU_WORD_OUTPUT_BASE,
                            NPU_WORD_OUTPUT_BYTES) &&
           check_no_wrap(v, NPU_WORD_WEIGHT_BASE, NPU_WORD_WEIGHT_BYTES) &&
           check_no_wrap(v, NPU_WORD_PARAM_BASE, NPU_WORD_PARAM_BYTES);
}

[[nodiscard]]
static bool check_base_alignment(const NpuValidator *v, NpuWord base)
{
    return npu_check_rule(v, v->words[base] % NPU_ALIGNMENT == 0, base,
                          "must be a multiple of %d", NPU_ALIGNMENT);
}

bool npu_check_alignment(NpuValidator *v)
{
    return check_base_alignment(v, NPU_WORD_PARAM_BASE) &&
           check_base_alignment(v, NPU_WORD_WEIGHT_BASE);
}

static char *format_allocation(NpuOperand operand, NpuSpan span)
{
    static const char *const fields[NPU_OPERAND_COUNT] = {
        "JOB_BASE",    "INPUT0_BASE", "INPUT1_BASE",
        "WEIGHT_BASE", "PARAM_BASE",  "OUTPUT_BASE",
    };

    return g_strdup_printf("the %" PRIu64 " bytes at %s 0x%08x", span.length,
                           fields[operand], span.base);
}

/* These rules involve several words, so the RTL reports word 0. */
bool npu_check_overlap(NpuValidator *v)
{
    const NpuDescriptor *d = &v->d;
    const NpuSpan spans[NPU_OPERAND_COUNT] = {
        { v->job_base, (uint64_t)v->job_count * NPU_DESCRIPTOR_BYTES },
        { d->input0.base, d->input0.bytes },
        { d->input1.base, d->input1.bytes },
        { d->weight_base, d->weight_bytes },
        { d->param_base, d->param_bytes },
        { d->output.base, d->output.bytes },
    };
    NpuValidationError *error = v->error;

    error->code = v->code;
    error->word = NPU_WORD_VERSION_OPCODE;
    if (npu_span_get_end(spans[NPU_OPERAND_DESCRIPTOR]) > NPU_ADDRESS_SPACE) {
        g_snprintf(error->text, sizeof(error->text),
                   "JOB_BASE is 0x%08x, but its %u descriptors would end "
                   "beyond 2^32",
                   v->job_base, v->job_count);
        return false;
    }
    for (NpuOperand a = 1; a < NPU_OPERAND_COUNT; a++) {
        for (NpuOperand b = 0; b < a; b++) {
            if (npu_spans_overlap(spans[a], spans[b]) &&
                !(a == NPU_OPERAND_INPUT1 && b == NPU_OPERAND_INPUT0)) {
                g_autofree char *first = format_allocation(a, spans[a]);
                g_autofree char *second = format_allocation(b, spans[b]);

                g_snprintf(error->text, sizeof(error->text),
                           "%s overlap %s, but allocations must be disjoint",
                           first, second);
                return false;
            }
        }
    }
    return true;
}
