/* SPDX-License-Identifier: MIT */
/* Tests the builder against third-party programs and the safe envelope. */
#include "tests/unit/rk3588/support.h"

/* Copy the operand addresses of `expected` to `actual`; compare all entries. */
static void assert_same_program(GArray *actual, const GArray *expected)
{
    static const uint16_t addresses[] = { OFFSET_A, OFFSET_B, OFFSET_C };

    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++) {
        patch_register(actual, addresses[i],
                       get_register_value(expected, addresses[i]));
    }
    assert_int_equal(actual->len, expected->len);
    for (unsigned i = 0; i < actual->len; i++) {
        assert_int_equal(g_array_index(actual, RkEntry, i),
                         g_array_index(expected, RkEntry, i));
    }
}

static void assert_matches_vendor_capture(const char *name, RkType type,
                                          RkShape shape)
{
    g_autoptr(GArray) expected = read_capture(name);
    g_autoptr(GArray) actual = build_task(type, RK_LAYOUT_ROW_MAJOR, shape);

    assert_same_program(actual, expected);
}

static void test_int8_program_matches_vendor_capture(void **)
{
    assert_matches_vendor_capture("vendor/int8_m4_k32_n32", RK_INT8,
                                  (RkShape){ 4, 32, 32 });
}

static void test_fp16_program_matches_vendor_capture(void **)
{
    assert_matches_vendor_capture("vendor/fp16_m4_k32_n16", RK_FP16,
                                  (RkShape){ 4, 32, 16 });
}

/* This capture is chained, so it also tests rk_program_chain(). */
static void test_int4_program_matches_vendor_capture(void **)
{
    g_autoptr(GArray) expected = read_capture("vendor/int4_m1_k64_n64");
    g_autoptr(GArray) actual = g_array_new(FALSE, FALSE, sizeof(RkEntry));
    const RkTask task = { .type = RK_INT4, .shape = { 1, 64, 64 } };
    RkProgram program;

    assert_true(rk_program_build(&program, &task, nullptr));
    rk_program_chain(&program,
                     get_register_value(expected, OFFSET_NEXT_ADDRESS),
                     program.count);
    g_array_append_vals(actual, program.entries, program.count);
    assert_same_program(actual, expected);
}

static void assert_matches_rocket_capture(const char *name, RkShape shape)
{
    g_autoptr(GArray) expected = read_capture(name);
    g_autoptr(GArray) actual = build_task(RK_INT8, RK_LAYOUT_ROCKET, shape);

    /* rocket-userspace moves one extra bank from the weights to the data. */
    patch_register(actual, OFFSET_BANKS,
                   get_register_value(actual, OFFSET_BANKS) - 0x10 + 0x01);
    assert_same_program(actual, expected);
}

static void test_rocket_program_matches_capture(void **)
{
    assert_matches_rocket_capture("rocket-userspace/int8_m4_k32_n32",
                                  (RkShape){ 4, 32, 32 });
    assert_matches_rocket_capture("rocket-userspace/int8_m64_k256_n128",
                                  (RkShape){ 64, 256, 128 });
}

/* Counted in bytes, each of these shapes would get one data bank too few. */
static void test_data_banks_round_up_to_cbuf_entries(void **)
{
    static const struct {
        RkShape shape;
        uint32_t banks;
    } cases[] = {
        { { 144, 224, 32 }, 0xa2 },
        { { 192, 160, 32 }, 0xa2 },
        { { 240, 544, 32 }, 0x75 },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) entries =
            build_task(RK_INT8, RK_LAYOUT_ROW_MAJOR, cases[i].shape);

        assert_int_equal(get_register_value(entries, OFFSET_BANKS),
                         cases[i].banks);
    }
}

static void test_feature_grains_are_capped(void **)
{
    g_autoptr(GArray) entries =
        build_task(RK_INT8, RK_LAYOUT_ROW_MAJOR, (RkShape){ 64, 3072, 32 });

    assert_int_equal(get_register_value(entries, 0x1010), 22 << 4);
}

static void assert_largest_tile_is_safe(RkType type, RkLayout layout, int k)
{
    RkShape tile =
        rk_shape_get_max_tile(type, layout, (RkShape){ 9999, k, 9999 });
    g_autoptr(GArray) entries =
        build_task(type, layout, rk_shape_pad(type, layout, tile));
    g_auto(RkDiagnostics) diagnostics = {};
    g_autoptr(GArray) tasks = rk_listing_check(entries, nullptr, &diagnostics);

    assert_int_equal(tasks->len, 1);
    assert_int_equal(rk_diagnostics_get_count(&diagnostics), 0);
    assert_in_range(rk_shape_pad(type, layout, tile).m, 1, 128);
    assert_in_range(tile.k, 1, 4096);
    assert_int_equal(tile.n, 8192);
    assert_in_range(get_register_value(entries, OFFSET_BANKS) & 0xf, 1, 8);
}

static void test_max_tiles_are_inside_safe_envelope(void **)
{
    for (int k = 1; k < 4200; k += 31) {
        for (RkType type = 0; type < RK_TYPE_COUNT; type++) {
            assert_largest_tile_is_safe(type, RK_LAYOUT_ROW_MAJOR, k);
        }
        assert_largest_tile_is_safe(RK_INT8, RK_LAYOUT_ROCKET, k);
    }
}

static void test_invalid_tasks_are_rejected(void **)
{
    static const struct {
        RkTask task;
        const char *message;
    } cases[] = {
        { { .shape = { 4, 33, 32 } }, "not padded" },
        { { .shape = { 0, 32, 32 } }, "empty" },
        { { .shape = { 2048, 32, 32 } }, "DATAIN_HEIGHT cannot hold 2048" },
        { { .shape = { 1023, 32, 32 } }, "FEATURE_GRAINS cannot hold 1024" },
        { { .shape = { 1, 32, 8224 } }, "CHANNEL cannot hold 8223" },
        { { .layout = RK_LAYOUT_ROCKET, .shape = { 5, 32, 32 } },
          "not padded" },
        { { .type = RK_FP16,
            .layout = RK_LAYOUT_ROCKET,
            .shape = { 4, 32, 32 } },
          "only int8" },
        { { .type = RK_INT4, .shape = { 2, 32, 64 } }, "must have 1 row" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = nullptr;
        RkProgram program;

        assert_false(rk_program_build(&program, &cases[i].task, &error));
        assert_contains(error->message, cases[i].message);
    }
}

static void test_register_entries_round_trip(void **)
{
    for (RkRegister reg = 0; reg < RK_REGISTER_COUNT; reg++) {
        assert_int_equal(rk_entry_get_register(rk_entry_encode_write(reg, 1)),
                         reg);
    }
    assert_int_equal(
        rk_entry_get_register(rk_entry_pack(0x1001, OFFSET_BANKS, 0)),
        RK_NO_REGISTER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_int8_program_matches_vendor_capture),
        cmocka_unit_test(test_fp16_program_matches_vendor_capture),
        cmocka_unit_test(test_int4_program_matches_vendor_capture),
        cmocka_unit_test(test_rocket_program_matches_capture),
        cmocka_unit_test(test_data_banks_round_up_to_cbuf_entries),
        cmocka_unit_test(test_feature_grains_are_capped),
        cmocka_unit_test(test_max_tiles_are_inside_safe_envelope),
        cmocka_unit_test(test_invalid_tasks_are_rejected),
        cmocka_unit_test(test_register_entries_round_trip),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
