/* SPDX-License-Identifier: MIT */
/*
 * The interpreter's arithmetic. Operands are first unpacked into rows of
 * 16-bit elements, whose products compilers vectorise on any SIMD unit.
 */
#include <math.h>

#include "host-tools/backends/rk3588/interpreter/operation.h"

/* Columns of C that are computed together, to load each row of A only once. */
constexpr int BLOCK_COLUMNS = 4;

static int16_t sign_extend_nibble(int nibble)
{
    return (nibble ^ 8) - 8;
}

/*
 * Unpack `atom` to `out`, and return the end of the elements written. fp16
 * elements are copied as bit patterns.
 */
static int16_t *unpack_atom(RkType type, const uint8_t *restrict atom,
                            int16_t *restrict out)
{
    switch (type) {
    case RK_INT8:
        for (int i = 0; i < RK_ATOM_BYTES; i++) {
            *out++ = (int8_t)atom[i];
        }
        return out;
    case RK_FP16:
        for (int i = 0; i < RK_ATOM_BYTES; i += 2) {
            *out++ = (int16_t)(atom[i] | atom[i + 1] << 8);
        }
        return out;
    default:
        /* Assume that the low nibble is first: no capture has operand data. */
        for (int i = 0; i < RK_ATOM_BYTES; i++) {
            *out++ = sign_extend_nibble(atom[i] & 0xf);
            *out++ = sign_extend_nibble(atom[i] >> 4);
        }
        return out;
    }
}

static int64_t get_pixel_offset(const RkOperation *op, int row,
                                int64_t line_stride)
{
    return row / op->width * line_stride + row % op->width * RK_ATOM_BYTES;
}

static void unpack_a(const RkOperation *op, const uint8_t *a, int16_t *out)
{
    for (int row = 0; row < op->width * op->height; row++) {
        const uint8_t *pixel = a + get_pixel_offset(op, row, op->a_line);
        const int16_t *end = out + op->k;
        int atom = 0;

        do {
            out = unpack_atom(op->type, pixel + atom++ * op->a_surface, out);
        } while (out < end);
    }
}

/*
 * Unpack one kernel tile from `b`, [K / 32][n_tile][32], to `kernels`,
 * [n_tile][K]. Return the start of the next tile in `b`.
 */
static const uint8_t *unpack_kernels(const RkOperation *op, const uint8_t *b,
                                     int16_t *kernels)
{
    for (int k = 0; k < op->k; k += RK_K_TILE) {
        for (int n = 0; n < rk_types[op->type].n_tile; n++) {
            int16_t *out = kernels + n * op->k + k;

            for (int16_t *end = out + RK_K_TILE; out < end;) {
                out = unpack_atom(op->type, b, out);
                b += RK_ATOM_BYTES;
            }
        }
    }
    return b;
}

/* K is at most 10752, so the sums stay below 2^28. */
static void sum_integer_products(const int16_t *row, const int16_t *kernels,
                                 int depth, int32_t sums[BLOCK_COLUMNS])
{
    /* Equals `depth`, but tells the compiler that the loop has no remainder. */
    size_t count = depth & -RK_K_TILE;
    int32_t s0 = 0, s1 = 0, s2 = 0, s3 = 0;

    for (size_t k = 0; k < count; k++) {
        s0 += row[k] * kernels[k];
        s1 += row[k] * kernels[count + k];
        s2 += row[k] * kernels[2 * count + k];
        s3 += row[k] * kernels[3 * count + k];
    }
    sums[0] = s0;
    sums[1] = s1;
    sums[2] = s2;
    sums[3] = s3;
}

static float convert_fp16_to_float(uint16_t half)
{
    constexpr int FRACTION_BITS = 10;
    constexpr int ONE = 1 << FRACTION_BITS;
    constexpr int EXPONENT_MAX = 31;
    constexpr int EXPONENT_BIAS = 15 + FRACTION_BITS;
    constexpr int SIGN = 0x8000;
    int exponent = half >> FRACTION_BITS & EXPONENT_MAX;
    int fraction = half % ONE;
    float magnitude;

    if (exponent == EXPONENT_MAX) {
        magnitude = fraction ? NAN : INFINITY;
    } else if (exponent == 0) {
        magnitude = ldexpf(fraction, 1 - EXPONENT_BIAS);
    } else {
        magnitude = ldexpf(ONE + fraction, exponent - EXPONENT_BIAS);
    }
    return half & SIGN ? -magnitude : magnitude;
}

/* Accumulate in order of ascending k. The order on silicon is unknown. */
static void sum_fp16_products(const int16_t *row, const int16_t *kernels,
                              int depth, int32_t bits[BLOCK_COLUMNS])
{
    for (int column = 0; column < BLOCK_COLUMNS; column++) {
        float sum = 0;

        for (int k = 0; k < depth; k++) {
            sum += convert_fp16_to_float(row[k]) *
                   convert_fp16_to_float(kernels[column * depth + k]);
        }
        memcpy(&bits[column], &sum, sizeof sum);
    }
}

static void store_sums(RkType type, const int32_t sums[BLOCK_COLUMNS],
                       uint8_t *out)
{
    for (int i = 0; i < BLOCK_COLUMNS; i++) {
        if (type == RK_INT4) {
            int16_t half = GINT16_TO_LE(CLAMP(sums[i], INT16_MIN, INT16_MAX));

            memcpy(out + i * sizeof half, &half, sizeof half);
        } else {
            int32_t word = GINT32_TO_LE(sums[i]);

            memcpy(out + i * sizeof word, &word, sizeof word);
        }
    }
}

/* Multiply `row` of A by one tile of `kernels`; store the sums at `pixel`. */
static void compute_pixel(const RkOperation *op, const int16_t *row,
                          const int16_t *kernels, uint8_t *pixel)
{
    const RkTypeInfo *type = &rk_types[op->type];

    for (int n = 0; n < type->n_tile; n += BLOCK_COLUMNS) {
        unsigned byte = n * type->result_bytes;
        int32_t sums[BLOCK_COLUMNS];

        if (op->type == RK_FP16) {
            sum_fp16_products(row, kernels + n * op->k, op->k, sums);
        } else {
            sum_integer_products(row, kernels + n * op->k, op->k, sums);
        }
        store_sums(op->type, sums,
                   pixel + byte / RK_ATOM_BYTES * op->c_surface +
                       byte % RK_ATOM_BYTES);
    }
}

void rk_operation_execute(const RkOperation *op, const uint8_t *a,
                          const uint8_t *b, uint8_t *c)
{
    int rows = op->width * op->height;
    int n_tile = rk_types[op->type].n_tile;
    g_autofree int16_t *features = g_new(int16_t, rows * op->k);
    g_autofree int16_t *kernels = g_new(int16_t, n_tile * op->k);

    /* Otherwise, unpacking would not fill the two buffers exactly. */
    g_assert(op->k > 0 && op->k % RK_K_TILE == 0);
    unpack_a(op, a, features);
    for (int tile = 0; tile < op->n / n_tile; tile++) {
        b = unpack_kernels(op, b, kernels);
        for (int row = 0; row < rows; row++) {
            compute_pixel(op, features + row * op->k, kernels,
                          c + tile * op->c_tile +
                              get_pixel_offset(op, row, op->c_line));
        }
    }
}
