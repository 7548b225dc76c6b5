/* SPDX-License-Identifier: MIT */
/* Builds a task's program from the register defaults and the task's shape. */
#include <inttypes.h>

#include "host-tools/backends/rk3588/regcmd/task.h"
#include "util/error.h"

/* Limits FEATURE_GRAINS, the rows that are buffered before the MACs start. */
constexpr int GRAIN_PAIR_BYTES = 32768;
constexpr int SURF_STRIDE_MASK = (1 << 28) - 1; /* a signed field */

typedef struct FieldValue {
    RkField field;
    int64_t value;
} FieldValue;

typedef struct Builder {
    const RkTask *task;
    uint32_t values[RK_REGISTER_COUNT];
    FieldValue overflow; /* the first field to overflow; value is 0 if none */
} Builder;

static void set_fields(Builder *builder, const FieldValue *fields, size_t count)
{
    for (const FieldValue *f = fields; f < fields + count; f++) {
        uint32_t *value = &builder->values[rk_fields[f->field].reg];

        *value = rk_field_set(f->field, *value, f->value);
        if (rk_field_get(f->field, *value) != f->value &&
            !builder->overflow.value) {
            builder->overflow = *f;
        }
    }
}

static void set_types(Builder *builder)
{
    RkType type = builder->task->type;
    int precision = rk_types[type].precision;
    bool is_rocket = builder->task->layout == RK_LAYOUT_ROCKET;
    const FieldValue fields[] = {
        { CNA_CONV_CON1_IN_PRECISION, precision },
        { CNA_CONV_CON1_PROC_PRECISION, precision },
        { CORE_MISC_CFG_PROC_PRECISION, precision },
        { DPU_DATA_FORMAT_IN_PRECISION, precision },
        { DPU_DATA_FORMAT_PROC_PRECISION, precision },
        { DPU_DATA_FORMAT_OUT_PRECISION, rk_types[type].result_precision },
        { DPU_BS_OW_CFG_SIZE_E_0, rk_count_tile_atoms(type) - 1 },
        { DPU_BS_OW_CFG_SIZE_E_1, rk_count_tile_atoms(type) - 1 },
        { DPU_BS_OW_CFG_SIZE_E_2, rk_count_tile_atoms(type) - 1 },
        /* The meaning of these two is unknown: use each layout's known pair. */
        { CORE_MISC_CFG_QD_EN, !is_rocket },
        { DPU_BS_OW_CFG_OD_BYPASS, is_rocket || type != RK_INT8 },
    };

    set_fields(builder, fields, G_N_ELEMENTS(fields));
}

/* Set the dimensions in every block. The image is 1 pixel wide and M high. */
static void set_sizes(Builder *builder)
{
    const RkTask *task = builder->task;
    int m = task->shape.m, k = task->shape.k, n = task->shape.n;
    const FieldValue fields[] = {
        { CNA_DATA_SIZE0_DATAIN_WIDTH, 1 },
        { CNA_DATA_SIZE0_DATAIN_HEIGHT, m },
        { CNA_DATA_SIZE1_DATAIN_CHANNEL, k },
        { CNA_DATA_SIZE1_DATAIN_CHANNEL_REAL, k - 1 },
        { CNA_DATA_SIZE2_DATAOUT_WIDTH, 1 },
        { CNA_DATA_SIZE3_DATAOUT_ATOMICS, m },
        { CNA_WEIGHT_SIZE0_WEIGHT_BYTES, rk_task_get_b_bytes(task) },
        { CNA_WEIGHT_SIZE1_WEIGHT_BYTES_PER_KERNEL,
          rk_get_operand_bytes(task->type, k) },
        { CNA_WEIGHT_SIZE2_WEIGHT_KERNELS, n },
        { CNA_FC_DATA_SIZE0_DMA_WIDTH, 1 },
        { CNA_FC_DATA_SIZE0_DMA_HEIGHT, m },
        { CNA_FC_DATA_SIZE1_DMA_CHANNEL, k },
        { CORE_DATAOUT_SIZE_0_DATAOUT_HEIGHT, m - 1 },
        { CORE_DATAOUT_SIZE_1_DATAOUT_CHANNEL, n - 1 },
        { DPU_DATA_CUBE_HEIGHT_HEIGHT, m - 1 },
        { DPU_DATA_CUBE_CHANNEL_CHANNEL, n - 1 },
        { DPU_DATA_CUBE_CHANNEL_ORIG_CHANNEL, n - 1 },
        { DPU_WDMA_SIZE_0_CHANNEL_WDMA, n - 1 },
        { DPU_WDMA_SIZE_1_HEIGHT_WDMA, m - 1 },
        { DPU_RDMA_DATA_CUBE_HEIGHT_HEIGHT, m - 1 },
        { DPU_RDMA_DATA_CUBE_CHANNEL_CHANNEL, n - 1 },
    };

    set_fields(builder, fields, G_N_ELEMENTS(fields));
}

/* Allocate enough banks for all of A. B streams through the remaining banks. */
static void set_banks(Builder *builder)
{
    const RkTask *task = builder->task;
    int m = task->shape.m, k = task->shape.k;
    int64_t entries = rk_count_pixel_entries(task->type, k);
    int64_t data_banks = rk_divide_up(m * entries, RK_CBUF_BANK_ENTRIES);
    int64_t max_grains =
        2 * rk_divide_up(GRAIN_PAIR_BYTES, rk_get_operand_bytes(task->type, k));
    const FieldValue fields[] = {
        { CNA_CBUF_CON0_DATA_BANK, data_banks },
        { CNA_CBUF_CON0_WEIGHT_BANK, MAX(RK_CBUF_BANKS - data_banks, 0) },
        { CNA_CBUF_CON1_DATA_ENTRIES, entries },
        { CNA_CONV_CON2_FEATURE_GRAINS,
          task->layout == RK_LAYOUT_ROCKET ? m + 1 : MIN(m + 1, max_grains) },
    };

    set_fields(builder, fields, G_N_ELEMENTS(fields));
}

static void set_row_major_strides(Builder *builder)
{
    const RkTask *task = builder->task;
    int64_t a_atoms =
        rk_get_operand_bytes(task->type, task->shape.k) / RK_ATOM_BYTES;
    int64_t c_atoms = rk_task_get_c_bytes(task) / task->shape.m / RK_ATOM_BYTES;
    const FieldValue fields[] = {
        { CNA_CONV_CON1_GROUP_LINE_OFF, 1 },
        { CNA_DMA_CON1_LINE_STRIDE, a_atoms },
        { DPU_DST_SURF_STRIDE_DST_SURF_STRIDE, 1 },
        { DPU_SURFACE_ADD_SURF_ADD, rk_count_tile_atoms(task->type) },
        { DPU_DATA_CUBE_NOTCH_ADDR_NOTCH_ADDR_0, c_atoms - 1 },
        { DPU_DATA_CUBE_NOTCH_ADDR_NOTCH_ADDR_1, c_atoms - 1 },
    };

    set_fields(builder, fields, G_N_ELEMENTS(fields));
}

static void set_native_strides(Builder *builder)
{
    int m = builder->task->shape.m;
    const FieldValue fields[] = {
        { CNA_DMA_CON1_LINE_STRIDE, RK_LINES_PER_GROUP },
        { CNA_DMA_CON2_SURF_STRIDE,
          (m - RK_LINES_PER_GROUP) & SURF_STRIDE_MASK },
        { DPU_DST_SURF_STRIDE_DST_SURF_STRIDE, m },
        { DPU_SURFACE_ADD_SURF_ADD,
          m * rk_count_tile_atoms(builder->task->type) },
    };

    set_fields(builder, fields, G_N_ELEMENTS(fields));
}

static void append_entry(RkProgram *program, RkEntry entry)
{
    g_assert(program->count < RK_MAX_PROGRAM_ENTRIES);
    program->entries[program->count++] = entry;
}

static void write_range(RkProgram *program, const Builder *builder,
                        RkRegister first, RkRegister last)
{
    for (RkRegister reg = first; reg <= last; reg++) {
        append_entry(program, rk_entry_encode_write(reg, builder->values[reg]));
    }
}

static void write_program(RkProgram *program, const Builder *builder)
{
    static const RkRegister vendor_prologue[] = {
        CNA_CBUF_CON0,
        CNA_DCOMP_REGNUM,
        CNA_DCOMP_CTRL,
        CNA_CONV_CON1,
    };
    bool is_rocket = builder->task->layout == RK_LAYOUT_ROCKET;
    uint32_t blocks = RK_ENABLE_MATMUL | (is_rocket ? RK_ENABLE_DPU_RDMA : 0);

    program->count = 0;
    for (size_t i = 0; !is_rocket && i < G_N_ELEMENTS(vendor_prologue); i++) {
        write_range(program, builder, vendor_prologue[i], vendor_prologue[i]);
    }
    write_range(program, builder, DPU_S_POINTER, DPU_S_POINTER);
    if (is_rocket) {
        write_range(program, builder, DPU_RDMA_S_POINTER, DPU_RDMA_S_POINTER);
    }
    write_range(program, builder, CNA_CONV_CON1, CORE_UNNAMED_3030);
    write_range(program, builder, DPU_FEATURE_MODE_CFG, DPU_LUT_LO_SLOPE_SHIFT);
    if (is_rocket) {
        write_range(program, builder, DPU_RDMA_DATA_CUBE_WIDTH,
                    DPU_RDMA_EW_SURF_NOTCH);
    }
    append_entry(program, RK_ENTRY_FILLER);
    append_entry(program, rk_entry_encode_write(PC_REGISTER_AMOUNTS, 0));
    append_entry(program, RK_ENTRY_MARKER);
    append_entry(program, rk_entry_encode_write(PC_OPERATION_ENABLE, blocks));
}

[[nodiscard]]
static bool check_task(const RkTask *task, GError **error)
{
    RkShape shape = task->shape;
    RkShape padded = rk_shape_pad(task->type, task->layout, shape);

    if (task->layout == RK_LAYOUT_ROCKET && task->type != RK_INT8) {
        return fail_invalid_input(
            error,
            "type %s is not supported for rocket: only int8 is known to work",
            rk_types[task->type].name);
    }
    if (shape.m < 1 || shape.k < 1 || shape.n < 1 ||
        memcmp(&shape, &padded, sizeof shape) != 0) {
        return fail_invalid_input(
            error, "shape %dx%dx%d is empty or not padded (padded: %dx%dx%d)",
            shape.m, shape.k, shape.n, padded.m, padded.k, padded.n);
    }
    if (task->type == RK_INT4 && shape.m > 1) {
        return fail_invalid_input(
            error, "M is %d, but an int4 program must have 1 row", shape.m);
    }
    return true;
}

bool rk_program_build(RkProgram *program, const RkTask *task, GError **error)
{
    Builder builder = { .task = task };

    if (!check_task(task, error)) {
        return false;
    }
    for (RkRegister reg = 0; reg < RK_REGISTER_COUNT; reg++) {
        builder.values[reg] = rk_registers[reg].default_value;
    }
    builder.values[CNA_FEATURE_DATA_ADDR] = task->a;
    builder.values[CNA_DCOMP_ADDR0] = task->b;
    builder.values[DPU_DST_BASE_ADDR] = task->c;
    set_types(&builder);
    set_sizes(&builder);
    set_banks(&builder);
    /* With one row, as int4 has, the two layouts are identical. */
    if (task->layout == RK_LAYOUT_ROCKET || task->type == RK_INT4) {
        set_native_strides(&builder);
    } else {
        set_row_major_strides(&builder);
    }
    if (builder.overflow.value) {
        const RkFieldInfo *field = &rk_fields[builder.overflow.field];

        return fail_invalid_input(
            error,
            "%dx%dx%d is too large for one program: %s.%s "
            "cannot hold %" PRId64,
            task->shape.m, task->shape.k, task->shape.n,
            rk_registers[field->reg].name, field->name, builder.overflow.value);
    }
    write_program(program, &builder);
    return true;
}

void rk_program_chain(RkProgram *program, uint32_t next_address, int next_count)
{
    RkEntry *trailer = program->entries + program->count - RK_TRAILER_ENTRIES;

    trailer[0] = rk_entry_encode_write(PC_BASE_ADDRESS, next_address);
    trailer[1] = rk_entry_encode_write(PC_REGISTER_AMOUNTS,
                                       rk_encode_chain_amount(next_count));
}
