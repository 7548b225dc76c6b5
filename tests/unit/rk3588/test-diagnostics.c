/* SPDX-License-Identifier: MIT */
/* Tests the interpreter's diagnostics for programs that fail on silicon. */
#include "tests/unit/rk3588/support.h"

constexpr int BUFFER_BYTES = 512 << 10;

typedef struct StartParams {
    uint32_t address;
    int task_count;
} StartParams;

static const StartParams default_start = { ADDRESS_PROGRAM, 1 };
static const RkShape small_shape = { 4, 64, 64 };

/*
 * Interpret `entries`, and return the formatted diagnostics. Assert that C is
 * written if and only if the first task is accepted.
 */
static char *interpret_program(const GArray *entries, StartParams start)
{
    g_autoptr(GString) program = rk_listing_format_binary(entries);
    g_autofree uint8_t *ones = memset(g_malloc(BUFFER_BYTES), 1, BUFFER_BYTES);
    g_autofree uint8_t *c = g_malloc0(BUFFER_BYTES);
    const RkRegion regions[] = {
        { ADDRESS_PROGRAM, program->len, (uint8_t *)program->str },
        { ADDRESS_A, BUFFER_BYTES, ones },
        { ADDRESS_B, BUFFER_BYTES, ones },
        { ADDRESS_C, BUFFER_BYTES, c },
    };
    const RkMemory memory = { regions, G_N_ELEMENTS(regions) };
    g_auto(RkDiagnostics) diagnostics = {};
    bool ran = rk_interpret_program(&memory, start.address, entries->len,
                                    start.task_count, &diagnostics);

    assert_int_equal(ran, diagnostics.error_count == 0);
    assert_int_equal(*(int32_t *)c != 0, ran || diagnostics.task > 0);
    return rk_diagnostics_format(&diagnostics);
}

/* Assert that the diagnostics contain `expected`, or are empty if it is "". */
static void assert_diagnostic(const GArray *entries, StartParams start,
                              const char *expected)
{
    g_autofree char *text = interpret_program(entries, start);

    if (*expected) {
        assert_contains(text, expected);
    } else {
        assert_string_equal(text, "");
    }
}

static void test_invalid_register_values_are_reported(void **)
{
    static const struct {
        uint16_t offset;
        uint32_t value;
        const char *expected;
    } cases[] = {
        { 0x1040, 0xbc, "corrupts: invalid bank split: 12 data and 11 weight" },
        { 0x1040, 0x41, "not modelled: invalid bank split" },
        { 0x1040, 0x0c, "hangs: invalid bank split: 0 weight banks" },
        { 0x1040, 0xc0, "corrupts: too few data banks: 0" },
        { 0x1040, 0x20b1, "not modelled: CNA_CBUF_CON0.WEIGHT_REUSE is 1" },
        { 0x1040, 0x01b1, "FC_DATA_BANK is 1" },
        { 0x1024, 0x002f0030, "K is 48, not a multiple of 32" },
        { 0x1038, 0x01010010, "corrupts: N is 16, not a multiple of 32" },
        { 0x1038, 0x01012020, "corrupts: N is 8224, above the limit of 8192" },
        { 0x1038, 0x03030040, "WEIGHT_WIDTH is 3, expected 1 for a matmul" },
        { 0x1020, 0x00010000, "empty product: width 1, height 0" },
        { 0x1010, 0, "FEATURE_GRAINS is 0" },
        { 0x1070, ADDRESS_A + 8, "A at 0x10000008 is not aligned" },
        { 0x1110, ADDRESS_B + 1, "B at 0x20000001 is not aligned" },
        { 0x4020, ADDRESS_C + 4, "C at 0x30000004 is not aligned" },
        { 0x1070, ADDRESS_A + BUFFER_BYTES - 256, "" },
        { 0x1070, ADDRESS_A + BUFFER_BYTES - 240, "hangs: A, 256 bytes at" },
        { 0x1110, ADDRESS_B - 16, "B, 4096 bytes at 0x1ffffff0, is not in" },
        { 0x4020, 0xffffff00, "outside the 32-bit address space" },
        { 0x4020, ADDRESS_A + 240, "C overlaps A" },
        { 0x1080, 0x0ffffffe, "A, 256 bytes at 0x0fffffd0" },
        { 0x107c, 8, "" },
        { 0x107c, 2, "doubtful: A overlaps itself" },
        { 0x4038, 0x001f001f, "" },
        { 0x4038, 0x00070007, "corrupts: C overwrites itself" },
        { 0x40c0, 0x40, "corrupts: C overwrites itself" },
        { 0x40c0, ADDRESS_C, "hangs: C, " },
        { 0x4050, 0x36c, "inconsistent types: DPU_BS_OW_CFG.SIZE_E_0 is 3" },
        { 0x1030, 2048,
          "sizes: CNA_WEIGHT_SIZE0.WEIGHT_BYTES is 2048, expected" },
        { 0x3010, 0, "QD_EN 0 with OD_BYPASS 0 is not known to work" },
        { 0x4010, 0, "not modelled: precision 0 to 0" },
        { 0x4040, 0x20150, "DPU_BS_CFG.BS_BYPASS is 0" },
        { 0x4080, 5, "DPU_OUT_CVT_OFFSET is 0x5" },
        { 0x100c, 0, "" },
        { 0x0008, 0xf, "PC_OPERATION_ENABLE is 0xf" },
        { 0x0008, 0x1d, "DPU_RDMA_S_POINTER is never written" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) entries =
            build_task(RK_INT8, RK_LAYOUT_ROW_MAJOR, small_shape);

        patch_register(entries, cases[i].offset, cases[i].value);
        assert_diagnostic(entries, default_start, cases[i].expected);
    }
}

static void test_shape_and_bank_limits_are_exact(void **)
{
    static const struct {
        RkShape shape;
        uint32_t banks; /* 0 keeps the builder's */
        const char *expected;
    } cases[] = {
        { { 1, 10752, 32 }, 0, "" },
        { { 1, 10784, 32 }, 0, "hangs: K is 10784, above the limit of 10752" },
        { { 1, 32, 8192 }, 0, "" },
        { { 128, 224, 32 }, 0xb1, "" },
        { { 129, 224, 32 }, 0xb1, "too few data banks: 1, where 129 rows" },
        { { 704, 512, 32 }, 0, "" },
        { { 320, 1024, 32 }, 0, "" },
        { { 321, 1024, 32 }, 0, "corrupts: too few weight banks: 1" },
        { { 80, 4096, 32 }, 0, "doubtful: too few weight banks: 2" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) entries =
            build_task(RK_INT8, RK_LAYOUT_ROW_MAJOR, cases[i].shape);

        if (cases[i].banks) {
            patch_register(entries, OFFSET_BANKS, cases[i].banks);
        }
        assert_diagnostic(entries, default_start, cases[i].expected);
    }
}

/* rk_operation_execute() unpacks its operands in multiples of RK_K_TILE. */
static void test_unpadded_k_is_never_executed(void **)
{
    for (RkType type = 0; type < RK_TYPE_COUNT; type++) {
        for (uint32_t k = 0; k < 2 * RK_K_TILE; k++) {
            g_autoptr(GArray) entries =
                build_task(type, RK_LAYOUT_ROW_MAJOR, (RkShape){ 1, 64, 64 });

            if (k != RK_K_TILE) {
                patch_register(entries, rk_registers[CNA_DATA_SIZE1].offset, k);
                assert_diagnostic(entries, default_start,
                                  k ? "not a multiple of 32" : "empty product");
            }
        }
    }
}

static bool is_unconstrained_register(RkRegister reg)
{
    static const RkRegister unconstrained[] = {
        CNA_CONV_CON2,       CNA_FEATURE_DATA_ADDR,     CNA_DMA_CON0,
        CNA_DMA_CON2,        CNA_DCOMP_ADDR0,           DPU_DST_BASE_ADDR,
        PC_REGISTER_AMOUNTS, DPU_RDMA_FEATURE_MODE_CFG, RK_NO_REGISTER,
    };

    for (size_t i = 0; i < G_N_ELEMENTS(unconstrained); i++) {
        if (unconstrained[i] == reg) {
            return true;
        }
    }
    return false;
}

/* Flipping bit 0 of any constrained register gives a diagnostic. */
static void test_constrained_registers_are_checked(void **)
{
    g_autoptr(GArray) entries =
        build_task(RK_INT8, RK_LAYOUT_ROCKET, small_shape);

    for (unsigned i = 0; i < entries->len; i++) {
        RkEntry *entry = &g_array_index(entries, RkEntry, i);
        const RkEntry lowest_bit = rk_entry_pack(0, 0, 1);

        if (!is_unconstrained_register(rk_entry_get_register(*entry))) {
            *entry ^= lowest_bit;
            assert_diagnostic(entries, default_start, "task 0: ");
            *entry ^= lowest_bit;
        }
    }
}

static void test_invalid_entries_are_reported(void **)
{
    const struct {
        int index;
        RkEntry entry;
        const char *expected;
    } cases[] = {
        { 0, RK_ENTRY_FILLER, "" },
        { 7, RK_ENTRY_FILLER, "corrupts: CNA_CONV_CON3 is never written" },
        { 110, RK_ENTRY_FILLER, "hangs: no marker" },
        { 111, RK_ENTRY_FILLER, "hangs: none of 112 entries writes" },
        { 108, rk_entry_pack(0x4001, 0x6004, 0xe), "0x6004 of block 0x4001" },
        { 108, rk_entry_pack(0x0081, 0x0008, 0xd),
          "3 entries follow the enable" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) entries =
            build_task(RK_INT8, RK_LAYOUT_ROW_MAJOR, small_shape);

        g_array_index(entries, RkEntry, cases[i].index) = cases[i].entry;
        assert_diagnostic(entries, default_start, cases[i].expected);
    }
}

static void test_invalid_start_params_are_reported(void **)
{
    g_autoptr(GArray) entries =
        build_task(RK_INT8, RK_LAYOUT_ROW_MAJOR, small_shape);

    assert_diagnostic(entries, (StartParams){ ADDRESS_PROGRAM + 8, 1 },
                      "not aligned");
    assert_diagnostic(entries, (StartParams){ ADDRESS_PROGRAM + 16, 1 },
                      "the program, 896 bytes at 0x00001010, is not inside");
    assert_diagnostic(entries, (StartParams){ ADDRESS_PROGRAM, 0 },
                      "task count 0 is out of range");
    assert_diagnostic(entries, (StartParams){ ADDRESS_PROGRAM, 2 },
                      "task 1: hangs: the driver waits");
}

static void test_fp16_output_capture_is_not_modelled(void **)
{
    g_autoptr(GArray) entries = read_capture("vendor/fp16out_m4_k64_n64");

    assert_diagnostic(entries, default_start, "not modelled: precision 2 to 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_invalid_register_values_are_reported),
        cmocka_unit_test(test_shape_and_bank_limits_are_exact),
        cmocka_unit_test(test_unpadded_k_is_never_executed),
        cmocka_unit_test(test_constrained_registers_are_checked),
        cmocka_unit_test(test_invalid_entries_are_reported),
        cmocka_unit_test(test_invalid_start_params_are_reported),
        cmocka_unit_test(test_fp16_output_capture_is_not_modelled),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
