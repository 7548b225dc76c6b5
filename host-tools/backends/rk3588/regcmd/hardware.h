/* SPDX-License-Identifier: MIT */
/*
 * Sizes and number types of the RK3588 NPU. It computes
 * C[M][N] = A[M][K] x B[K][N] as a 1x1 convolution with N kernels over an
 * image of M pixels and K channels.
 */
#ifndef HOST_TOOLS_BACKENDS_RK3588_REGCMD_HARDWARE_H
#define HOST_TOOLS_BACKENDS_RK3588_REGCMD_HARDWARE_H

#include <stddef.h>
#include <stdint.h>

/* The unit of strides, and the alignment of addresses. */
constexpr int RK_ATOM_BYTES = 16;
constexpr int RK_PAGE_BYTES = 4096;
/* Geometry of the convolution buffer (CBUF), which A and B share. */
constexpr int RK_CBUF_BANKS = 12;
constexpr int RK_CBUF_BANK_ENTRIES = 512;
constexpr int RK_CBUF_ENTRY_BYTES = 64;
constexpr int RK_K_TILE = 32;
constexpr int RK_MAX_K = 10752;
constexpr int RK_MAX_N = 8192;
constexpr int RK_MAX_CHAINED_TASKS = 4095;
/* The number of lines that LINE_STRIDE spans if GROUP_LINE_OFF is 0. */
constexpr int RK_LINES_PER_GROUP = 4;

constexpr int64_t RK_ADDRESS_SPACE = INT64_C(1) << 32;

typedef enum RkType {
    RK_INT8,
    RK_FP16,
    RK_INT4,
    RK_TYPE_COUNT,
} RkType;

typedef struct RkTypeInfo {
    const char *name, *result_name;
    int precision, result_precision; /* values of the PRECISION fields */
    int bits, result_bytes;
    int n_tile; /* kernels that are stored, and computed, together */
} RkTypeInfo;

extern const RkTypeInfo rk_types[RK_TYPE_COUNT];

static inline int64_t rk_divide_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) / unit;
}

static inline int64_t rk_round_up(int64_t value, int64_t unit)
{
    return rk_divide_up(value, unit) * unit;
}

/* Return the size in bytes of `count` elements of A or B. */
static inline int64_t rk_get_operand_bytes(RkType type, int64_t count)
{
    return count * rk_types[type].bits / 8;
}

/* Return the CBUF entries that a pixel of `k` channels occupies, rounded up. */
static inline int64_t rk_count_pixel_entries(RkType type, int k)
{
    return rk_divide_up(rk_get_operand_bytes(type, k), RK_CBUF_ENTRY_BYTES);
}

/* Return the number of atoms of C that one kernel tile fills per pixel. */
static inline int rk_count_tile_atoms(RkType type)
{
    return rk_types[type].n_tile * rk_types[type].result_bytes / RK_ATOM_BYTES;
}

/* Return PC_DATA_AMOUNT for `entry_count`: the number of pairs, minus 1. */
static inline uint32_t rk_encode_chain_amount(size_t entry_count)
{
    return rk_divide_up(entry_count, 2) - 1;
}

#endif
