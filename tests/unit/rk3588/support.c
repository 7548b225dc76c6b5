/* SPDX-License-Identifier: MIT */
#include "tests/unit/rk3588/support.h"

GArray *build_task(RkType type, RkLayout layout, RkShape shape)
{
    const RkTask task = {
        type, layout, shape, ADDRESS_A, ADDRESS_B, ADDRESS_C
    };
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(RkEntry));
    g_autoptr(GError) error = nullptr;
    RkProgram program;

    bool ok = rk_program_build(&program, &task, &error);

    assert_no_error(error);
    assert_true(ok);
    return g_array_append_vals(entries, program.entries, program.count);
}

GArray *read_capture(const char *name)
{
    g_autofree char *directory = get_third_party_path("rk3588-captures");
    g_autofree char *path = g_strdup_printf("%s/%s.tsv", directory, name);
    g_autoptr(GError) error = nullptr;
    GArray *entries = rk_listing_read(path, &error);

    assert_no_error(error);
    return entries;
}

uint32_t get_register_value(const GArray *entries, uint16_t offset)
{
    for (unsigned i = entries->len; i > 0; i--) {
        RkEntry entry = g_array_index(entries, RkEntry, i - 1);

        if (rk_entry_get_offset(entry) == offset) {
            return rk_entry_get_value(entry);
        }
    }
    fail_msg("no entry writes offset %#x", offset);
    return 0;
}

void patch_register(GArray *entries, uint16_t offset, uint32_t value)
{
    for (unsigned i = 0; i < entries->len; i++) {
        RkEntry *entry = &g_array_index(entries, RkEntry, i);

        if (rk_entry_get_offset(*entry) == offset) {
            *entry = rk_entry_pack(rk_entry_get_block(*entry), offset, value);
        }
    }
    assert_int_equal(get_register_value(entries, offset), value);
}

int8_t *generate_random_bytes(size_t count, uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    uint32_t *words = g_new(uint32_t, count / sizeof *words + 1);

    for (size_t i = 0; i <= count / sizeof *words; i++) {
        words[i] = g_rand_int(random);
    }
    return (int8_t *)words;
}

/* The captures take 2 * 10^9 products, so let the compiler vectorise them. */
__attribute__((no_sanitize("address", "undefined"))) int32_t
compute_dot_product(const int8_t *left, const int8_t *right, size_t count)
{
    size_t aligned_count = count & ~(size_t)31;
    int32_t sum = 0;

    for (size_t i = 0; i < aligned_count; i++) {
        sum += left[i] * right[i];
    }
    for (size_t i = aligned_count; i < count; i++) {
        sum += left[i] * right[i];
    }
    return sum;
}
