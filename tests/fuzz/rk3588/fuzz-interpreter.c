/* SPDX-License-Identifier: MIT */
/*
 * Fuzzes the interpreter. Random entries would never pass its checks, so an
 * input holds the parameters of a valid program, followed by edits to it. The
 * raw input also goes to the file parser. Each buffer has its exact size, so
 * that ASan detects any overrun.
 */
#include "host-tools/backends/rk3588/regcmd/listing.h"

constexpr int PROGRAM_ADDRESS = 0x10000;
constexpr int MAX_TILES = 6;
constexpr int MAX_ROWS = 160; /* enough for a chain */
constexpr int MAX_INT4_ROWS = 4;
constexpr int MAX_TASKS = 5;

typedef struct ProgramParams {
    uint8_t type, layout, rows, k_tiles, n_tiles, width, tasks, padding;
} ProgramParams;

typedef enum EditKind : uint8_t {
    EDIT_SET_VALUE,
    EDIT_ADD_TO_VALUE,
    EDIT_FLIP_BIT,
    EDIT_SET_TARGET,
    EDIT_KIND_COUNT,
} EditKind;

typedef struct Edit {
    uint16_t entry;
    EditKind kind; /* modulo EDIT_KIND_COUNT */
    uint8_t bit;
    uint32_t value;
} Edit;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static RkRequest make_request(const ProgramParams *params)
{
    RkType type = params->type % RK_TYPE_COUNT;
    RkLayout layout = type == RK_INT8 && params->layout % 2
                          ? RK_LAYOUT_ROCKET
                          : RK_LAYOUT_ROW_MAJOR;
    RkShape shape = {
        .m = params->rows % (type == RK_INT8 ? MAX_ROWS : MAX_INT4_ROWS) + 1,
        .k = (params->k_tiles % MAX_TILES + 1) * RK_K_TILE,
        .n = (params->n_tiles % MAX_TILES + 1) * rk_types[type].n_tile,
    };

    return (RkRequest){ type, layout, rk_shape_pad(type, layout, shape), true,
                        PROGRAM_ADDRESS };
}

static void set_field(GArray *entries, RkField field, uint32_t bits)
{
    for (unsigned i = 0; i < entries->len; i++) {
        RkEntry *entry = &g_array_index(entries, RkEntry, i);

        if (rk_entry_get_register(*entry) == rk_fields[field].reg) {
            *entry = rk_entry_encode_write(
                rk_fields[field].reg,
                rk_field_set(field, rk_entry_get_value(*entry), bits));
        }
    }
}

/* The builder's images are one pixel wide. Reshape one to `w` by `h`. */
static void reshape_image(GArray *entries, int k, uint32_t w, uint32_t h)
{
    const struct {
        RkField field;
        uint32_t bits;
    } fields[] = {
        { CNA_DATA_SIZE0_DATAIN_WIDTH, w },
        { CNA_DATA_SIZE0_DATAIN_HEIGHT, h },
        { CNA_DATA_SIZE2_DATAOUT_WIDTH, w },
        { CNA_CBUF_CON1_DATA_ENTRIES, w * rk_count_pixel_entries(RK_INT8, k) },
        { CNA_DMA_CON1_LINE_STRIDE, w * RK_LINES_PER_GROUP },
        { CNA_DMA_CON2_SURF_STRIDE, w * (h - RK_LINES_PER_GROUP) },
        { CNA_FC_DATA_SIZE0_DMA_WIDTH, w },
        { CNA_FC_DATA_SIZE0_DMA_HEIGHT, h },
        { CORE_DATAOUT_SIZE_0_DATAOUT_WIDTH, w - 1 },
        { CORE_DATAOUT_SIZE_0_DATAOUT_HEIGHT, h - 1 },
        { DPU_DATA_CUBE_WIDTH_WIDTH, w - 1 },
        { DPU_DATA_CUBE_HEIGHT_HEIGHT, h - 1 },
        { DPU_WDMA_SIZE_1_WIDTH_WDMA, w - 1 },
        { DPU_WDMA_SIZE_1_HEIGHT_WDMA, h - 1 },
        { DPU_RDMA_DATA_CUBE_WIDTH_WIDTH, w - 1 },
        { DPU_RDMA_DATA_CUBE_HEIGHT_HEIGHT, h - 1 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        set_field(entries, fields[i].field, fields[i].bits);
    }
}

static void apply_edit(GArray *entries, const Edit *edit)
{
    RkEntry *entry =
        &g_array_index(entries, RkEntry, edit->entry % entries->len);
    uint16_t block = rk_entry_get_block(*entry),
             offset = rk_entry_get_offset(*entry);
    uint32_t value = rk_entry_get_value(*entry);

    switch (edit->kind % EDIT_KIND_COUNT) {
    case EDIT_SET_VALUE:
        *entry = rk_entry_pack(block, offset, edit->value);
        break;
    case EDIT_ADD_TO_VALUE:
        *entry = rk_entry_pack(block, offset, value + (int8_t)edit->bit);
        break;
    case EDIT_FLIP_BIT:
        *entry ^= UINT64_C(1) << edit->bit % 64;
        break;
    default:
        *entry =
            rk_entry_encode_write(edit->bit % RK_REGISTER_COUNT, edit->value);
        break;
    }
}

static RkRegion allocate_region(uint32_t address, size_t bytes, size_t padding,
                                uint8_t fill)
{
    size_t total = bytes + 2 * padding;

    return (RkRegion){ address - padding, total,
                       memset(g_malloc(total), fill, total) };
}

/*
 * Assert that rk_listing_check() accepts the first task if and only if it
 * `ran`.
 */
static void assert_check_matches_run(const GArray *entries, size_t count,
                                     const RkMemory *memory, bool ran)
{
    const GArray first = { entries->data, count };
    g_auto(RkDiagnostics) diagnostics = {};
    g_autoptr(GArray) tasks = rk_listing_check(&first, memory, &diagnostics);

    if (tasks->len == 1 &&
        g_array_index(tasks, RkTaskSummary, 0).entry_count == count) {
        g_assert(ran == !diagnostics.error_count);
    }
}

static void run_program(const GArray *entries, const ProgramParams *params,
                        const RkTask *full, size_t first_entry_count)
{
    g_autoptr(GString) program = rk_listing_format_binary(entries);
    size_t padding = params->padding % 64 * RK_ATOM_BYTES;
    const RkRegion regions[] = {
        { PROGRAM_ADDRESS, program->len,
          g_memdup2(program->str, program->len) },
        allocate_region(full->a, rk_task_get_a_bytes(full), padding,
                        params->width),
        allocate_region(full->b, rk_task_get_b_bytes(full), padding,
                        params->padding),
        allocate_region(full->c, rk_task_get_c_bytes(full), padding, 0),
    };
    const RkMemory memory = { regions, G_N_ELEMENTS(regions) };
    g_auto(RkDiagnostics) diagnostics = {};
    bool ran =
        rk_interpret_program(&memory, PROGRAM_ADDRESS, first_entry_count,
                             params->tasks % MAX_TASKS + 1, &diagnostics);

    g_assert(ran == !diagnostics.error_count);
    assert_check_matches_run(entries, first_entry_count, &memory,
                             ran || diagnostics.task > 0);
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++) {
        g_free(regions[i].host);
    }
}

static void build_and_run_program(const ProgramParams *params,
                                  const uint8_t *edits, size_t size)
{
    RkRequest request = make_request(params);
    g_autoptr(GArray) entries = rk_listing_build(&request, nullptr);
    g_auto(RkDiagnostics) diagnostics = {};
    g_autoptr(GArray) tasks = rk_listing_check(entries, nullptr, &diagnostics);
    const RkTaskSummary *first = &g_array_index(tasks, RkTaskSummary, 0);
    const uint32_t *base = first->op.base;
    const RkTask full = { request.type, request.layout, request.shape,
                          base[RK_A],   base[RK_B],     base[RK_C] };
    int width = params->width + 1;

    g_assert(rk_diagnostics_get_count(&diagnostics) == 0);
    if (request.layout == RK_LAYOUT_ROCKET && request.shape.m % width == 0) {
        reshape_image(entries, request.shape.k, width, request.shape.m / width);
    }
    for (size_t offset = 0; offset + sizeof(Edit) <= size;
         offset += sizeof(Edit)) {
        Edit edit;

        memcpy(&edit, edits + offset, sizeof edit);
        apply_edit(entries, &edit);
    }
    run_program(entries, params, &full, first->entry_count);
}

static void parse_as_file(const uint8_t *data, size_t size)
{
    g_autoptr(GArray) entries =
        rk_listing_parse((const char *)data, size, nullptr);
    g_auto(RkDiagnostics) diagnostics = {};

    if (entries) {
        g_array_unref(rk_listing_check(entries, nullptr, &diagnostics));
        g_string_free(rk_listing_disassemble(entries), TRUE);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    parse_as_file(data, size);
    if (size >= sizeof(ProgramParams)) {
        build_and_run_program((const ProgramParams *)data,
                              data + sizeof(ProgramParams),
                              size - sizeof(ProgramParams));
    }
    return 0;
}
