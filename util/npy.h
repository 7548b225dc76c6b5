/* SPDX-License-Identifier: MIT */
/* Headers of NumPy's .npy files, versions 1 to 3. */
#ifndef UTIL_NPY_H
#define UTIL_NPY_H

#include "util/number-type.h"
#include "util/reader.h"

#define NPY_MAGIC "\x93NUMPY"

constexpr int NPY_MAX_RANK = 32;
constexpr int NPY_ENCODED_HEADER_BYTES = 256;

typedef struct NpyHeader {
    NumberType type;
    bool fortran_order;
    int rank;
    uint64_t shape[NPY_MAX_RANK];
    uint64_t element_count; /* the size in bytes fits in an int64_t */
} NpyHeader;

/*
 * Fill *header, and position `reader` at the first element. The elements are
 * then read in C order: an array in Fortran order is transposed in memory.
 */
[[nodiscard]]
bool npy_read_header(Reader *reader, NpyHeader *header, GError **error);

/* Return a tuple such as "(4, 49, 10)". The caller frees it. */
char *npy_format_shape(const NpyHeader *header);

/*
 * Encode `header` as version 1, padded to NPY_ENCODED_HEADER_BYTES so that a
 * writer can overwrite it once the shape is known. The formatted shape must not
 * exceed 190 characters.
 */
GBytes *npy_encode_header(const NpyHeader *header);

#endif
