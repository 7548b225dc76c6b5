/* SPDX-License-Identifier: MIT */
/* Seeded random layers, in buffers that are adjacent to guard pages. */
#ifndef TESTS_UNIT_KERNELS_CASES_H
#define TESTS_UNIT_KERNELS_CASES_H

#include <glib.h>

#include "hw/npu/kernels/kernels.h"
#include "hw/npu/kernels/params.h"

typedef struct Buffer {
    int8_t *bytes;
    size_t size;
    void *mapping;
    size_t mapping_size;
} Buffer;

typedef struct Case {
    NpuDescriptor d;
    Buffer input0, input1, output, weights, params;
} Case;

/* The geometry of a layer. A kernel size or stride of 0 means 1. */
typedef struct Shape {
    NpuOpcode opcode;
    uint32_t in_h, in_w, in_c, out_c;
    uint32_t kernel_h, kernel_w, stride_h, stride_w;
    uint32_t pad_top, pad_bottom, pad_left, pad_right;
} Shape;

Shape make_random_shape(GRand *rand, NpuOpcode opcode);

/*
 * Create a layer of `shape` with random row gaps, quantisation and data. The
 * scales keep most outputs inside the activation bounds, so that clamping does
 * not hide errors.
 */
Case *case_new(GRand *rand, Shape shape);
void case_free(Case *c);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

/* Set some parameters of `c` to the limits of their ranges. */
void case_make_extreme(Case *c, GRand *rand);

int32_t case_get_param(const Case *c, size_t word);
void case_set_param(Case *c, size_t word, int32_t value);
void case_set_channel(Case *c, uint32_t channel, NpuChannelParams params);

typedef struct Element {
    int8_t value;
    bool overflow;
} Element;

/* oracle.c: the specification's formulas, sharing no code with the kernels. */
Element oracle_compute_element(const Case *c, uint32_t position,
                               uint32_t channel);

#endif
