/* SPDX-License-Identifier: MIT */
/*
 * Decodes the registers into an RkOperation, and checks the modes, the
 * consistency between blocks and the CBUF bank allocation.
 */
#include <inttypes.h>

#include "host-tools/backends/rk3588/interpreter/operation.h"

constexpr int SURF_STRIDE_SIGN = 1 << 27;
/* The largest K for which a tile of int8 kernels fits in one weight bank. */
constexpr int WEIGHT_BANK_K = 1024;
constexpr int ONE_WEIGHT_BANK_SAFE_K = 512;

/* A redundant field, and the value that the other fields imply for it. */
typedef struct ExpectedField {
    RkField field;
    int64_t value;
} ExpectedField;

static bool is_rdma_enabled(const RkState *state)
{
    return state->values[PC_OPERATION_ENABLE] & RK_ENABLE_DPU_RDMA;
}

static bool is_register_used(const RkState *state, RkRegister reg)
{
    return reg >= CNA_CONV_CON1 &&
           (reg < DPU_RDMA_S_POINTER || is_rdma_enabled(state));
}

[[nodiscard]]
static bool check_registers_written(const RkState *state,
                                    RkDiagnostics *diagnostics)
{
    RkRegister first = RK_NO_REGISTER;
    int unwritten_count = 0;

    for (RkRegister reg = 0; reg < RK_REGISTER_COUNT; reg++) {
        if (is_register_used(state, reg) && !state->written[reg]) {
            first = MIN(first, reg);
            unwritten_count++;
        }
    }
    if (unwritten_count) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "%s is never written, so an earlier job's value "
                           "applies (unwritten registers: %d)",
                           rk_registers[first].name, unwritten_count);
    }
    return !unwritten_count;
}

static void check_modes(const RkState *state, RkDiagnostics *diagnostics)
{
    uint32_t changed[RK_REGISTER_COUNT] = {};

    for (RkRegister reg = 0; reg < RK_REGISTER_COUNT; reg++) {
        if (is_register_used(state, reg)) {
            changed[reg] = state->values[reg] ^ rk_registers[reg].default_value;
        }
    }
    for (RkField field = 0; field < RK_FIELD_COUNT; field++) {
        const RkFieldInfo *info = &rk_fields[field];
        const RkRegisterInfo *reg = &rk_registers[info->reg];

        if (!info->is_variable && changed[info->reg] & info->mask) {
            rk_diagnostics_add(diagnostics, RK_NOT_MODELLED,
                               "%s.%s is %u, expected %u for a matmul",
                               reg->name, info->name,
                               rk_state_get(state, field),
                               rk_field_get(field, reg->default_value));
        }
        changed[info->reg] &= ~info->mask;
    }
    for (RkRegister reg = 0; reg < RK_REGISTER_COUNT; reg++) {
        if (changed[reg]) {
            rk_diagnostics_add(
                diagnostics, RK_NOT_MODELLED,
                "%s is %#x: bits %#x differ from the matmul default",
                rk_registers[reg].name, state->values[reg], changed[reg]);
        }
    }
}

[[nodiscard]]
static bool decode_type(RkOperation *op, const RkState *state,
                        RkDiagnostics *diagnostics)
{
    int input_precision = rk_state_get(state, CNA_CONV_CON1_IN_PRECISION);
    int output_precision = rk_state_get(state, DPU_DATA_FORMAT_OUT_PRECISION);

    for (op->type = 0; op->type < RK_TYPE_COUNT; op->type++) {
        if (rk_types[op->type].precision == input_precision &&
            rk_types[op->type].result_precision == output_precision) {
            return true;
        }
    }
    rk_diagnostics_add(diagnostics, RK_NOT_MODELLED,
                       "precision %d to %d: expected int8 to int32, fp16 to "
                       "fp32 or int4 to int16",
                       input_precision, output_precision);
    return false;
}

[[nodiscard]]
static bool decode_shape(RkOperation *op, const RkState *state,
                         RkDiagnostics *diagnostics)
{
    op->width = rk_state_get(state, CNA_DATA_SIZE0_DATAIN_WIDTH);
    op->height = rk_state_get(state, CNA_DATA_SIZE0_DATAIN_HEIGHT);
    op->k = rk_state_get(state, CNA_DATA_SIZE1_DATAIN_CHANNEL);
    op->n = rk_state_get(state, CNA_WEIGHT_SIZE2_WEIGHT_KERNELS);
    if (!op->width || !op->height || !op->k || !op->n) {
        rk_diagnostics_add(diagnostics, RK_NOT_MODELLED,
                           "empty product: width %d, height %d, K %d and N %d "
                           "must all be at least 1",
                           op->width, op->height, op->k, op->n);
        return false;
    }
    return true;
}

static void decode_a(RkOperation *op, const RkState *state,
                     RkDiagnostics *diagnostics)
{
    int64_t line = rk_state_get(state, CNA_DMA_CON1_LINE_STRIDE);
    int64_t surface = rk_state_get(state, CNA_DMA_CON2_SURF_STRIDE);
    int lines = rk_state_get(state, CNA_CONV_CON1_GROUP_LINE_OFF)
                    ? 1
                    : RK_LINES_PER_GROUP;

    surface = (surface ^ SURF_STRIDE_SIGN) - SURF_STRIDE_SIGN;
    op->base[RK_A] = state->values[CNA_FEATURE_DATA_ADDR];
    op->a_line = line / lines * RK_ATOM_BYTES;
    op->a_surface = (surface + lines * op->width) * RK_ATOM_BYTES;
    if (lines > 1 && op->height > 1 && line != lines * op->width) {
        rk_diagnostics_add(diagnostics, RK_NOT_MODELLED,
                           "CNA_DMA_CON1.LINE_STRIDE is %" PRId64
                           "; without GROUP_LINE_OFF, only the dense stride %d "
                           "is known to work",
                           line, lines * op->width);
    }
}

static void decode_c(RkOperation *op, const RkState *state)
{
    int64_t notch = rk_state_get(state, DPU_DATA_CUBE_NOTCH_ADDR_NOTCH_ADDR_0);

    op->base[RK_C] = state->values[DPU_DST_BASE_ADDR];
    op->c_line = (op->width + notch) * RK_ATOM_BYTES;
    op->c_surface = state->values[DPU_DST_SURF_STRIDE];
    op->c_tile = state->values[DPU_SURFACE_ADD];
}

static void check_expected_fields(const RkState *state,
                                  const ExpectedField *expected_fields,
                                  size_t count, const char *subject,
                                  RkDiagnostics *diagnostics)
{
    for (const ExpectedField *expected = expected_fields;
         expected < expected_fields + count; expected++) {
        const RkFieldInfo *info = &rk_fields[expected->field];
        uint32_t value = rk_state_get(state, expected->field);

        if (is_register_used(state, info->reg) && value != expected->value) {
            rk_diagnostics_add(
                diagnostics, RK_CORRUPTS,
                "inconsistent %s: %s.%s is %u, expected %" PRId64, subject,
                rk_registers[info->reg].name, info->name, value,
                expected->value);
        }
    }
}

static void check_type_consistency(const RkOperation *op, const RkState *state,
                                   RkDiagnostics *diagnostics)
{
    int precision = rk_types[op->type].precision;
    bool qd = rk_state_get(state, CORE_MISC_CFG_QD_EN);
    bool od_bypass = rk_state_get(state, DPU_BS_OW_CFG_OD_BYPASS);
    const ExpectedField expected_fields[] = {
        { CNA_CONV_CON1_PROC_PRECISION, precision },
        { CORE_MISC_CFG_PROC_PRECISION, precision },
        { DPU_DATA_FORMAT_IN_PRECISION, precision },
        { DPU_DATA_FORMAT_PROC_PRECISION, precision },
        { DPU_BS_OW_CFG_SIZE_E_0, rk_count_tile_atoms(op->type) - 1 },
        { DPU_BS_OW_CFG_SIZE_E_1, rk_count_tile_atoms(op->type) - 1 },
        { DPU_BS_OW_CFG_SIZE_E_2, rk_count_tile_atoms(op->type) - 1 },
    };

    check_expected_fields(state, expected_fields, G_N_ELEMENTS(expected_fields),
                          "types", diagnostics);
    if (op->type == RK_INT8 ? qd == od_bypass : !qd || !od_bypass) {
        rk_diagnostics_add(
            diagnostics, RK_NOT_MODELLED,
            "QD_EN %d with OD_BYPASS %d is not known to work for %s", qd,
            od_bypass, rk_types[op->type].name);
    }
}

static void check_size_consistency(const RkOperation *op, const RkState *state,
                                   RkDiagnostics *diagnostics)
{
    int w = op->width, h = op->height, k = op->k, n = op->n;
    int64_t kernel_bytes = rk_get_operand_bytes(op->type, k);
    const ExpectedField expected_fields[] = {
        { CNA_DATA_SIZE1_DATAIN_CHANNEL_REAL, k - 1 },
        { CNA_DATA_SIZE2_DATAOUT_WIDTH, w },
        { CNA_DATA_SIZE3_DATAOUT_ATOMICS, w * h },
        { CNA_WEIGHT_SIZE0_WEIGHT_BYTES, kernel_bytes * n },
        { CNA_WEIGHT_SIZE1_WEIGHT_BYTES_PER_KERNEL, kernel_bytes },
        { CNA_CBUF_CON1_DATA_ENTRIES, w * rk_count_pixel_entries(op->type, k) },
        { CNA_FC_DATA_SIZE0_DMA_WIDTH, w },
        { CNA_FC_DATA_SIZE0_DMA_HEIGHT, h },
        { CNA_FC_DATA_SIZE1_DMA_CHANNEL, k },
        { CORE_DATAOUT_SIZE_0_DATAOUT_WIDTH, w - 1 },
        { CORE_DATAOUT_SIZE_0_DATAOUT_HEIGHT, h - 1 },
        { CORE_DATAOUT_SIZE_1_DATAOUT_CHANNEL, n - 1 },
        { DPU_DATA_CUBE_WIDTH_WIDTH, w - 1 },
        { DPU_DATA_CUBE_HEIGHT_HEIGHT, h - 1 },
        { DPU_DATA_CUBE_NOTCH_ADDR_NOTCH_ADDR_1,
          rk_state_get(state, DPU_DATA_CUBE_NOTCH_ADDR_NOTCH_ADDR_0) },
        { DPU_DATA_CUBE_CHANNEL_CHANNEL, n - 1 },
        { DPU_DATA_CUBE_CHANNEL_ORIG_CHANNEL, n - 1 },
        { DPU_WDMA_SIZE_0_CHANNEL_WDMA, n - 1 },
        { DPU_WDMA_SIZE_1_WIDTH_WDMA, w - 1 },
        { DPU_WDMA_SIZE_1_HEIGHT_WDMA, h - 1 },
        { DPU_RDMA_DATA_CUBE_WIDTH_WIDTH, w - 1 },
        { DPU_RDMA_DATA_CUBE_HEIGHT_HEIGHT, h - 1 },
        { DPU_RDMA_DATA_CUBE_CHANNEL_CHANNEL, n - 1 },
    };

    check_expected_fields(state, expected_fields, G_N_ELEMENTS(expected_fields),
                          "sizes", diagnostics);
}

/* The minimum of `banks` is unknown, and published reports cover only int8. */
static void check_weight_banks(const RkOperation *op, int banks,
                               RkDiagnostics *diagnostics)
{
    int recommended_banks = MAX(2, rk_divide_up(op->k, WEIGHT_BANK_K));

    if (banks == 0) {
        rk_diagnostics_add(
            diagnostics, RK_HANGS,
            "invalid bank split: 0 weight banks, expected at least 1");
    } else if (op->type == RK_INT8 && banks < recommended_banks &&
               op->k > ONE_WEIGHT_BANK_SAFE_K) {
        bool is_known_failure = banks == 1 && op->k >= WEIGHT_BANK_K;

        rk_diagnostics_add(
            diagnostics, is_known_failure ? RK_CORRUPTS : RK_DOUBTFUL,
            "too few weight banks: %d, where K = %d should have %d", banks,
            op->k, recommended_banks);
    }
}

static void check_banks(const RkOperation *op, const RkState *state,
                        RkDiagnostics *diagnostics)
{
    int data_banks = rk_state_get(state, CNA_CBUF_CON0_DATA_BANK);
    int weight_banks = rk_state_get(state, CNA_CBUF_CON0_WEIGHT_BANK);
    int rows = op->width * op->height;
    int64_t entries = rk_count_pixel_entries(op->type, op->k);
    int64_t required_banks = rk_divide_up(rows * entries, RK_CBUF_BANK_ENTRIES);

    if (data_banks + weight_banks != RK_CBUF_BANKS) {
        rk_diagnostics_add(diagnostics,
                           data_banks + weight_banks > RK_CBUF_BANKS
                               ? RK_CORRUPTS
                               : RK_NOT_MODELLED,
                           "invalid bank split: %d data and %d weight banks, "
                           "expected %d in total",
                           data_banks, weight_banks, RK_CBUF_BANKS);
    }
    if (data_banks < required_banks) {
        rk_diagnostics_add(diagnostics, RK_CORRUPTS,
                           "too few data banks: %d, where %d rows of %" PRId64
                           " entries need %" PRId64,
                           data_banks, rows, entries, required_banks);
    }
    check_weight_banks(op, weight_banks, diagnostics);
    if (rk_state_get(state, CNA_CONV_CON2_FEATURE_GRAINS) == 0) {
        rk_diagnostics_add(
            diagnostics, RK_NOT_MODELLED,
            "CNA_CONV_CON2.FEATURE_GRAINS is 0, expected at least 1");
    }
}

bool rk_operation_decode(RkOperation *op, const RkState *state,
                         RkDiagnostics *diagnostics)
{
    if (!check_registers_written(state, diagnostics)) {
        return false;
    }
    check_modes(state, diagnostics);
    if (!decode_type(op, state, diagnostics) ||
        !decode_shape(op, state, diagnostics)) {
        return false;
    }
    decode_a(op, state, diagnostics);
    op->base[RK_B] = state->values[CNA_DCOMP_ADDR0];
    decode_c(op, state);
    rk_operation_check(op, diagnostics);
    check_banks(op, state, diagnostics);
    check_type_consistency(op, state, diagnostics);
    check_size_consistency(op, state, diagnostics);
    return true;
}
