/* SPDX-License-Identifier: MIT */
/* Programs, data and reference arithmetic for the RK3588 tests. */
#ifndef TESTS_UNIT_RK3588_SUPPORT_H
#define TESTS_UNIT_RK3588_SUPPORT_H

#include "host-tools/backends/rk3588/regcmd/listing.h"
#include "tests/support/unit.h"

/* Register offsets, from the published register tables. */
constexpr int OFFSET_NEXT_ADDRESS = 0x0010;
constexpr int OFFSET_NEXT_AMOUNT = 0x0014;
constexpr int OFFSET_BANKS = 0x1040;
constexpr int OFFSET_A = 0x1070;
constexpr int OFFSET_B = 0x1110;
constexpr int OFFSET_C = 0x4020;

/* Device addresses of the program, and of the operands of build_task(). */
constexpr int ADDRESS_PROGRAM = 0x1000;
constexpr int ADDRESS_A = 0x10000000;
constexpr int ADDRESS_B = 0x20000000;
constexpr int ADDRESS_C = 0x30000000;

GArray *build_task(RkType type, RkLayout layout, RkShape shape);

/*
 * Read the capture `name`. This skips the test if the third-party data is
 * absent, so call it before any allocation.
 */
GArray *read_capture(const char *name);

/* Return the last value written to `offset`. Fail the test if there is none. */
uint32_t get_register_value(const GArray *entries, uint16_t offset);
/* Set the value of every entry that writes `offset` to `value`. */
void patch_register(GArray *entries, uint16_t offset, uint32_t value);

/* Allocate `count` pseudo-random bytes that depend only on `seed`. */
int8_t *generate_random_bytes(size_t count, uint32_t seed);

int32_t compute_dot_product(const int8_t *left, const int8_t *right,
                            size_t count);

#endif
