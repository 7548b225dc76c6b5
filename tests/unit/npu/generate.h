/* SPDX-License-Identifier: MIT */
/* Small random jobs, for the property tests and the fuzzer. */
#ifndef TESTS_UNIT_NPU_GENERATE_H
#define TESTS_UNIT_NPU_GENERATE_H

#include "host-tools/replay/vector.h"

constexpr int GENERATED_BASE = 0x38000000;
constexpr int GENERATED_MAX_DESCRIPTORS = 4;

/*
 * Values come from `rand` if it is set. Otherwise they come from `bytes`, and
 * are 0 once those are exhausted.
 */
typedef struct RandomSource {
    GRand *rand;
    const uint8_t *bytes;
    size_t size;
} RandomSource;

/* Return a value from 0 to `count` - 1. */
uint32_t get_random(RandomSource *source, uint32_t count);
uint32_t get_random_word(RandomSource *source);
/* Return true with probability 1 / `count`; false once `bytes` is exhausted. */
bool get_random_chance(RandomSource *source, uint32_t count);

/*
 * Generate a job of up to GENERATED_MAX_DESCRIPTORS layers of any kind, with
 * random timing. About half of the jobs are built to trigger a fault.
 */
Vector *generate_job(RandomSource *source);

#endif
