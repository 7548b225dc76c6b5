/* SPDX-License-Identifier: MIT */
/* A minimal mock NPU for the HAL, with a log of the HAL's operations. */
#ifndef TESTS_UNIT_FIRMWARE_MOCK_BUS_H
#define TESTS_UNIT_FIRMWARE_MOCK_BUS_H

#include "retrosoc/hal/npu.h"
#include "tests/support/unit.h"

/* A value of `polls_to_end` for a job that never ends. */
constexpr uint32_t MOCK_NEVER = UINT32_MAX;

#define MOCK_REG(name) mock.registers[RS_NPU_REG_##name / sizeof(uint32_t)]

typedef struct MockBus {
    uint32_t registers[64];
    /* A started job ends after this many reads of STATUS, with this result. */
    uint32_t polls_to_end, result, fault;
    bool drops_writes; /* as a PSLVERR appears on LP */
    bool ignores_abort;
    uint32_t snapshot_status; /* PERF_STATUS after a request */
    uint32_t status_reads;
    /* Commands, fences and cache calls, in order, with a space after each. */
    char log[256];
} MockBus;

extern MockBus mock;

/*
 * A cmocka set-up: reset to an idle NPU whose jobs succeed at the third poll.
 */
int mock_reset(void **state);
void mock_end_job(uint32_t result, uint32_t fault);
/* Assert that the log equals `expected`, and clear it. */
void assert_log(const char *expected);

#define DEFINE_TEST(function) cmocka_unit_test_setup(function, mock_reset)

#endif
