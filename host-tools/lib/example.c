/* SPDX-License-Identifier: MIT */
/*
 * librsnpu as a test bench's golden model: run a layer, then make it fault.
 *
 *     cc example.c $(pkg-config --cflags --libs rsnpu) -o example
 */
#include <inttypes.h>
#include <rsnpu/rsnpu.h>
#include <stdio.h>

#define SDRAM 0x38000000u

/* Offsets in the NPU's little-endian memory. Each is 64-byte aligned. */
enum {
    DESCRIPTOR = 0x000,
    WEIGHTS = 0x080,
    PARAMS = 0x0c0,
    INPUT = 0x100,
    OUTPUT = 0x140,
    MEMORY_BYTES = 0x180,
};

enum {
    INPUT_COUNT = 4,
    OUTPUT_COUNT = 2,
    LANES = 8, /* weights are stored for eight outputs at a time */
    PARAM_WORDS = 4,
    K_SLICE = 15, /* a word index in the descriptor */
};

static const uint32_t fully_connected[32] = {
    [0] = 0x01000003, /* version 1.0, FULLY_CONNECTED */
    [2] = SDRAM + INPUT,
    [4] = SDRAM + OUTPUT,
    [5] = SDRAM + PARAMS,
    [6] = 0x00010001, /* input width and height */
    [7] = OUTPUT_COUNT << 16 | INPUT_COUNT,
    [8] = 0x00010001,    /* output width and height */
    [9] = INPUT_COUNT,   /* bytes in a row */
    [10] = OUTPUT_COUNT, /* bytes in a row */
    [12] = 0x01010101,   /* kernel and strides */
    [14] = 0x0101,       /* tile */
    [K_SLICE] = INPUT_COUNT,
    [16] = INPUT_COUNT,  /* bytes allocated */
    [18] = OUTPUT_COUNT, /* bytes allocated */
    [19] = OUTPUT_COUNT * PARAM_WORDS * 4,
    [23] = 0x7f80, /* clamp to -128..127 */
    [24] = SDRAM + WEIGHTS,
    [25] = INPUT_COUNT * LANES,
};

static int8_t memory[MEMORY_BYTES];

static void put_word(unsigned offset, unsigned index, uint32_t word)
{
    for (unsigned i = 0; i < 4; i++) {
        memory[offset + 4 * index + i] = (int8_t)(word >> 8 * i);
    }
}

/* Write a layer whose outputs are +/-(10 + 20 + 30 + 40) / 2. */
static void write_layer(void)
{
    for (unsigned i = 0; i < 32; i++) {
        put_word(DESCRIPTOR, i, fully_connected[i]);
    }
    for (int i = 0; i < INPUT_COUNT; i++) {
        memory[INPUT + i] = (int8_t)(10 * (i + 1));
        memory[WEIGHTS + i * LANES] = 1;
        memory[WEIGHTS + i * LANES + 1] = -1;
    }
    for (unsigned i = 0; i < OUTPUT_COUNT; i++) {
        put_word(PARAMS, i * PARAM_WORDS + 1, 1 << 30); /* 0.5 in Q31 */
    }
}

static rsnpu_status_t run_and_report(rsnpu_t *npu)
{
    rsnpu_result_t result;
    rsnpu_status_t status = rsnpu_run_job(npu, SDRAM + DESCRIPTOR, 1, &result);

    if (status != RSNPU_OK) {
        return status;
    }
    if (result.code == RSNPU_RESULT_DONE) {
        printf("output %d %d after %" PRIu64 " cycles\n", memory[OUTPUT],
               memory[OUTPUT + 1], result.counters[RSNPU_ACTIVE_CYCLES]);
    } else {
        printf("fault %" PRIu32 ": %s\n", result.fault_code, result.fault_text);
    }
    return RSNPU_OK;
}

int main(void)
{
    rsnpu_t *npu;
    rsnpu_timing_t timing;
    rsnpu_status_t status = rsnpu_create(&npu, NULL);

    if (status != RSNPU_OK) {
        fprintf(stderr, "%s\n", rsnpu_status_text(status));
        return 1;
    }
    write_layer();
    rsnpu_profile("sdram", SDRAM, &timing);
    status = rsnpu_map_ram(npu, SDRAM, memory, sizeof(memory), &timing);
    if (status == RSNPU_OK) {
        status = run_and_report(npu);
    }
    if (status == RSNPU_OK) {
        put_word(DESCRIPTOR, K_SLICE, 0);
        status = run_and_report(npu);
    }
    if (status != RSNPU_OK) {
        fprintf(stderr, "%s\n", rsnpu_error(npu));
    }
    rsnpu_destroy(npu);
    return status != RSNPU_OK;
}
