/* SPDX-License-Identifier: MIT */
/* Descriptor validation: the order of the checks; format and geometry rules. */
#include "hw/npu/abi/validate-internal.h"

/* KERNEL_STRIDE of a 1x1 kernel with stride 1x1. */
constexpr uint32_t UNIT_KERNEL = 0x01010101;

/* Format the value of `word` for a message. The caller frees the result. */
static char *format_word(const NpuValidator *v, uint32_t word)
{
    const NpuDescriptor *d = &v->d;

    switch (word) {
    case NPU_WORD_INPUT_HW:
        return g_strdup_printf("%ux%u", d->in_h, d->in_w);
    case NPU_WORD_OUTPUT_HW:
        return g_strdup_printf("%ux%u", d->out_h, d->out_w);
    case NPU_WORD_CHANNELS:
        return g_strdup_printf("%u in and %u out", d->in_c, d->out_c);
    case NPU_WORD_KERNEL_STRIDE:
        return g_strdup_printf("%ux%u with stride %ux%u", d->kernel_h,
                               d->kernel_w, d->stride_h, d->stride_w);
    case NPU_WORD_PADDING:
        return g_strdup_printf("top %u, bottom %u, left %u, right %u",
                               d->pad_top, d->pad_bottom, d->pad_left,
                               d->pad_right);
    case NPU_WORD_INPUT0_ROW_BYTES ... NPU_WORD_INPUT1_ROW_BYTES:
    case NPU_WORD_K_SLICE ... NPU_WORD_PARAM_BYTES:
    case NPU_WORD_WEIGHT_BYTES:
        return g_strdup_printf("%u", v->words[word]);
    default:
        return g_strdup_printf("0x%08x", v->words[word]);
    }
}

bool npu_check_rule(const NpuValidator *v, bool condition, uint32_t word,
                    const char *rule, ...)
{
    va_list args;

    if (condition) {
        return true;
    }
    va_start(args, rule);
    g_autofree char *rule_text = g_strdup_vprintf(rule, args);
    va_end(args);
    g_autofree char *value = format_word(v, word);

    v->error->code = v->code;
    v->error->word = word;
    g_snprintf(v->error->text, sizeof(v->error->text),
               "%s (word %u) is %s, but %s", npu_get_word_name(word), word,
               value, rule_text);
    return false;
}

static const char *get_operator_name(const NpuValidator *v)
{
    return npu_get_opcode_name(v->d.opcode);
}

static bool is_in_range(uint32_t value, uint32_t max)
{
    return value >= 1 && value <= max;
}

[[nodiscard]]
static bool check_reserved_word(const NpuValidator *v, uint32_t word)
{
    return npu_check_rule(v, v->words[word] == 0, word, "must be 0");
}

[[nodiscard]]
static bool check_reserved_bits(const NpuValidator *v, NpuWord word,
                                unsigned used_bits)
{
    return npu_check_rule(v, v->words[word] >> used_bits == 0, word,
                          "bits 31:%u are reserved and must be 0", used_bits);
}

[[nodiscard]]
static bool check_header(NpuValidator *v)
{
    uint32_t header = v->words[NPU_WORD_VERSION_OPCODE];

    return npu_check_rule(v, header >> 16 == NPU_DESCRIPTOR_VERSION,
                          NPU_WORD_VERSION_OPCODE,
                          "bits 31:16 must be 0x0100 (version 1.0)") &&
           npu_check_rule(v, (header & 0xff00) == 0, NPU_WORD_VERSION_OPCODE,
                          "bits 15:8 are reserved and must be 0") &&
           check_reserved_word(v, NPU_WORD_RESERVED);
}

[[nodiscard]]
static bool check_reserved_tail(NpuValidator *v)
{
    for (uint32_t word = NPU_WORD_RESERVED_TAIL; word < NPU_DESCRIPTOR_WORDS;
         word++) {
        if (!check_reserved_word(v, word)) {
            return false;
        }
    }
    return true;
}

[[nodiscard]]
static bool check_fields(NpuValidator *v)
{
    return check_reserved_bits(v, NPU_WORD_TILE_HW, 16) &&
           check_reserved_bits(v, NPU_WORD_INPUT0_ZERO, 8) &&
           check_reserved_bits(v, NPU_WORD_OUTPUT_ZERO, 8) &&
           check_reserved_bits(v, NPU_WORD_ACTIVATION_BOUNDS, 16) &&
           npu_check_rule(v, v->d.act_min <= v->d.act_max,
                          NPU_WORD_ACTIVATION_BOUNDS,
                          "ACT_MIN (%d) must not exceed ACT_MAX (%d)",
                          v->d.act_min, v->d.act_max);
}

[[nodiscard]]
static bool check_tiling(NpuValidator *v)
{
    const NpuDescriptor *d = &v->d;

    return npu_check_rule(v, is_in_range(d->tile_h * d->tile_w, NPU_LANES),
                          NPU_WORD_TILE_HW,
                          "a tile must have 1 to %d positions, not %ux%u",
                          NPU_LANES, d->tile_h, d->tile_w) &&
           npu_check_rule(v, is_in_range(d->k_slice, NPU_MAX_K_SLICE),
                          NPU_WORD_K_SLICE, "must be 1 to %d", NPU_MAX_K_SLICE);
}

[[nodiscard]]
static bool check_opcode(NpuValidator *v)
{
    return npu_check_rule(
        v, is_in_range(v->d.opcode, NPU_OP_CLAMP), NPU_WORD_VERSION_OPCODE,
        "the opcode must be 1 to %d, not %u", NPU_OP_CLAMP, v->d.opcode);
}

[[nodiscard]]
static bool check_unused_words(NpuValidator *v)
{
    bool is_add = v->d.opcode == NPU_OP_ADD;
    bool has_weights = npu_opcode_has_weights(v->d.opcode);
    bool has_window = v->d.opcode != NPU_OP_GLOBAL_AVERAGE_POOL;
    const struct {
        NpuWord word;
        bool used;
    } optional[] = {
        { NPU_WORD_INPUT1_BASE, is_add },
        { NPU_WORD_INPUT1_ROW_BYTES, is_add },
        { NPU_WORD_INPUT1_BYTES, is_add },
        { NPU_WORD_INPUT1_ZERO, is_add },
        { NPU_WORD_WEIGHT_BASE, has_weights },
        { NPU_WORD_WEIGHT_BYTES, has_weights },
        { NPU_WORD_PARAM_BASE, has_weights || is_add },
        { NPU_WORD_PARAM_BYTES, has_weights || is_add },
        { NPU_WORD_KERNEL_STRIDE, has_window },
        { NPU_WORD_PADDING, has_window },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(optional); i++) {
        NpuWord word = optional[i].word;

        if (!npu_check_rule(v, optional[i].used || v->words[word] == 0, word,
                            "it is unused by %s and must be 0",
                            get_operator_name(v))) {
            return false;
        }
    }
    return true;
}

[[nodiscard]]
static bool check_dimension_pair(const NpuValidator *v, NpuWord word)
{
    return npu_check_rule(
        v,
        is_in_range(v->words[word] & UINT16_MAX, NPU_MAX_DIMENSION) &&
            is_in_range(v->words[word] >> 16, NPU_MAX_DIMENSION),
        word, "each dimension must be 1 to %d", NPU_MAX_DIMENSION);
}

[[nodiscard]]
static bool check_dimensions(NpuValidator *v)
{
    return check_dimension_pair(v, NPU_WORD_INPUT_HW) &&
           check_dimension_pair(v, NPU_WORD_CHANNELS) &&
           check_dimension_pair(v, NPU_WORD_OUTPUT_HW);
}

[[nodiscard]]
static bool check_window(NpuValidator *v)
{
    const NpuDescriptor *d = &v->d;
    uint32_t height = d->in_h + d->pad_top + d->pad_bottom;
    uint32_t width = d->in_w + d->pad_left + d->pad_right;

    if (d->opcode != NPU_OP_CONV2D && d->opcode != NPU_OP_DEPTHWISE3X3 &&
        !npu_opcode_is_local_pool(d->opcode)) {
        return true;
    }
    if (!d->kernel_h || !d->kernel_w || !d->stride_h || !d->stride_w) {
        return npu_check_rule(
            v, false, NPU_WORD_KERNEL_STRIDE,
            "each kernel extent and stride must be at least 1");
    }
    uint32_t out_h = (height - d->kernel_h) / d->stride_h + 1;
    uint32_t out_w = (width - d->kernel_w) / d->stride_w + 1;

    return npu_check_rule(
               v,
               MAX(d->pad_top, d->pad_bottom) < d->kernel_h &&
                   MAX(d->pad_left, d->pad_right) < d->kernel_w,
               NPU_WORD_PADDING,
               "padding must be smaller than the %ux%u kernel on each axis",
               d->kernel_h, d->kernel_w) &&
           npu_check_rule(v, d->kernel_h <= height && d->kernel_w <= width,
                          NPU_WORD_OUTPUT_HW,
                          "the %ux%u kernel exceeds the %ux%u padded input",
                          d->kernel_h, d->kernel_w, height, width) &&
           npu_check_rule(v, d->out_h == out_h && d->out_w == out_w,
                          NPU_WORD_OUTPUT_HW,
                          "the input, kernel, stride and padding give %ux%u",
                          out_h, out_w);
}

[[nodiscard]]
static bool check_kernel_limits(const NpuValidator *v)
{
    return npu_check_rule(
               v, MAX(v->d.kernel_h, v->d.kernel_w) <= NPU_MAX_KERNEL,
               NPU_WORD_KERNEL_STRIDE, "each kernel extent must be at most %d",
               NPU_MAX_KERNEL) &&
           npu_check_rule(v,
                          MAX(v->d.stride_h, v->d.stride_w) <= NPU_MAX_STRIDE,
                          NPU_WORD_KERNEL_STRIDE,
                          "each stride must be at most %d", NPU_MAX_STRIDE);
}

[[nodiscard]]
static bool check_unit_kernel(const NpuValidator *v)
{
    return npu_check_rule(v, v->words[NPU_WORD_KERNEL_STRIDE] == UNIT_KERNEL,
                          NPU_WORD_KERNEL_STRIDE,
                          "%s requires 1x1 with stride 1x1",
                          get_operator_name(v)) &&
           npu_check_rule(v, v->words[NPU_WORD_PADDING] == 0, NPU_WORD_PADDING,
                          "%s requires zero padding", get_operator_name(v));
}

[[nodiscard]]
static bool check_single_position(const NpuValidator *v, NpuWord word)
{
    return npu_check_rule(v, v->words[word] == (1 << 16 | 1), word,
                          "%s requires 1x1", get_operator_name(v));
}

[[nodiscard]]
static bool check_same_size(const NpuValidator *v)
{
    return npu_check_rule(v, v->d.out_h == v->d.in_h && v->d.out_w == v->d.in_w,
                          NPU_WORD_OUTPUT_HW,
                          "%s requires the input size, %ux%u",
                          get_operator_name(v), v->d.in_h, v->d.in_w);
}

[[nodiscard]]
static bool check_same_channels(const NpuValidator *v)
{
    return npu_check_rule(v, v->d.out_c == v->d.in_c, NPU_WORD_CHANNELS,
                          "%s requires equal channel counts",
                          get_operator_name(v));
}

[[nodiscard]]
static bool check_same_zero_point(const NpuValidator *v)
{
    return npu_check_rule(v, v->d.output.zero == v->d.input0.zero,
                          NPU_WORD_OUTPUT_ZERO,
                          "%s requires the value of INPUT0_ZERO, 0x%02x",
                          get_operator_name(v), v->words[NPU_WORD_INPUT0_ZERO]);
}

bool npu_check_address(const NpuValidator *v, NpuWord base)
{
    return npu_check_rule(v, v->words[base] != 0, base,
                          "%s requires a nonzero address",
                          get_operator_name(v));
}

[[nodiscard]]
static bool check_add(NpuValidator *v)
{
    v->code = NPU_FAULT_DESCRIPTOR;
    if (!check_reserved_bits(v, NPU_WORD_INPUT1_ZERO, 8) ||
        !npu_check_address(v, NPU_WORD_INPUT1_BASE)) {
        return false;
    }
    v->code = NPU_FAULT_UNSUPPORTED;
    return check_same_size(v) && check_same_channels(v) && check_unit_kernel(v);
}

[[nodiscard]]
static bool check_operator(NpuValidator *v)
{
    switch (v->d.opcode) {
    case NPU_OP_CONV2D:
        return check_kernel_limits(v);
    case NPU_OP_DEPTHWISE3X3:
        return npu_check_rule(v, v->d.kernel_h == 3 && v->d.kernel_w == 3,
                              NPU_WORD_KERNEL_STRIDE,
                              "%s requires a 3x3 kernel",
                              get_operator_name(v)) &&
               check_kernel_limits(v) && check_same_channels(v);
    case NPU_OP_FULLY_CONNECTED:
        return check_single_position(v, NPU_WORD_INPUT_HW) &&
               check_single_position(v, NPU_WORD_OUTPUT_HW) &&
               check_unit_kernel(v);
    case NPU_OP_ADD:
        return check_add(v);
    case NPU_OP_GLOBAL_AVERAGE_POOL:
        return check_single_position(v, NPU_WORD_OUTPUT_HW) &&
               check_same_channels(v) && check_same_zero_point(v);
    case NPU_OP_CLAMP:
        return check_same_size(v) && check_same_channels(v) &&
               check_same_zero_point(v) && check_unit_kernel(v);
    default:
        return check_kernel_limits(v) && check_same_channels(v) &&
               check_same_zero_point(v);
    }
}

bool npu_validate_descriptor(const uint32_t words[NPU_DESCRIPTOR_WORDS],
                             uint32_t job_base, uint32_t job_count,
                             NpuValidationError *error)
{
    static const struct {
        bool (*check)(NpuValidator *v);
        NpuFaultCode code;
    } steps[] = {
        { check_header, NPU_FAULT_DESCRIPTOR },
        { check_reserved_tail, NPU_FAULT_DESCRIPTOR },
        { check_fields, NPU_FAULT_DESCRIPTOR },
        { check_tiling, NPU_FAULT_DESCRIPTOR },
        { check_opcode, NPU_FAULT_UNSUPPORTED },
        { check_unused_words, NPU_FAULT_DESCRIPTOR },
        { check_dimensions, NPU_FAULT_RANGE },
        { check_window, NPU_FAULT_RANGE },
        { check_operator, NPU_FAULT_UNSUPPORTED },
        { npu_check_sizes, NPU_FAULT_UNSUPPORTED },
        { npu_check_spans, NPU_FAULT_RANGE },
        { npu_check_alignment, NPU_FAULT_DESCRIPTOR },
        { npu_check_overlap, NPU_FAULT_RANGE },
    };
    NpuValidator v = {
        .words = words,
        .job_base = job_base,
        .job_count = job_count,
        .error = error,
    };

    npu_descriptor_decode(words, &v.d);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        v.code = steps[i].code;
        if (!steps[i].check(&v)) {
            error->step = i + 1;
            return false;
        }
    }
    return true;
}
