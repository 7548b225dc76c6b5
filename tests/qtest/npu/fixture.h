/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The qtest fixture for the NPU on the retrosoc-mini machine. */
#ifndef TESTS_QTEST_NPU_FIXTURE_H
#define TESTS_QTEST_NPU_FIXTURE_H

#include "tests/qtest/libqtest.h"
#include "hw/npu/abi/descriptor.h"
#include "hw/npu/abi/regs.h"

#define NPU_PATH "/machine/npu"

constexpr uint32_t NPU_BASE = 0x1001b000;
constexpr uint32_t FLASH_BASE = 0x00000000;
constexpr uint32_t SRAM_BASE = 0x30000000;
constexpr uint32_t SRAM_END = 0x30008000;
constexpr uint32_t SDRAM_BASE = 0x38000000;
constexpr uint32_t QPI_BASE = 0x40000000;
constexpr uint32_t OPI_BASE = 0x48000000;
constexpr uint32_t XPI_BASE = 0x50000000;

/* The addresses of the job that load_job() writes. */
constexpr uint32_t JOB_BASE = SDRAM_BASE;
constexpr uint32_t INPUT_BASE = SDRAM_BASE + 0x10000;
constexpr uint32_t WEIGHT_BASE = SDRAM_BASE + 0x20000;
constexpr uint32_t PARAM_BASE = SDRAM_BASE + 0x30000;
constexpr uint32_t INTERMEDIATE_BASE = SDRAM_BASE + 0x40000;
constexpr uint32_t OUTPUT_BASE = SDRAM_BASE + 0x50000;

constexpr int JOB_ID = 0x1234;
constexpr int JOB_DESCRIPTOR_COUNT = 2;
/* The height, width and channel count of every tensor. */
constexpr int TENSOR_EXTENT = 8;
constexpr int TENSOR_BYTES = TENSOR_EXTENT * TENSOR_EXTENT * TENSOR_EXTENT;
/* The initial value of each output byte. */
constexpr int UNWRITTEN_BYTE = 0xa5;
constexpr int ACCESS_NS = 500;
constexpr int HP_MHZ = 72;
/* A cycle in which the job has stored part of its first output. */
constexpr int MID_JOB_CYCLE = 1800;

/* The counters, result registers and output tensors after a job. */
typedef struct JobResult {
    uint64_t counters[NPU_COUNTER_COUNT];
    uint32_t result_code, fault, fault_descriptor, fault_address, fault_info;
    uint32_t completed_count;
    uint8_t intermediate[TENSOR_BYTES], output[TENSOR_BYTES];
} JobResult;

#define read_npu_register(qts, name) qtest_readl(qts, NPU_BASE + NPU_REG_##name)
#define write_npu_register(qts, name, value) \
    qtest_writel(qts, NPU_BASE + NPU_REG_##name, value)
#define assert_register(qts, name, value) \
    g_assert_cmphex(qtest_readl(qts, NPU_BASE + NPU_REG_##name), ==, value)

/*
 * Start QEMU. `format` gives the text that follows "-M retrosoc-mini":
 * ",OPTION..." and then " -FLAG...".
 */
QTestState *fixture_start(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* As fixture_start(), with the ideal memory profile and the job loaded. */
QTestState *fixture_start_with_job(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Program a job: an identity 1x1 convolution, then a clamp to 0..127. */
void load_job(QTestState *qts);
void patch_descriptor(QTestState *qts, unsigned index, unsigned word,
                      uint32_t value);
void start_job(QTestState *qts);
/* Step the clock until the interrupt rises; return that time in ns. */
int64_t wait_for_irq(QTestState *qts);
JobResult read_job_result(QTestState *qts);
JobResult finish_job(QTestState *qts);
JobResult run_job(QTestState *qts);
/* Return the job's result on ideal memory with no injected event. */
const JobResult *get_fault_free_result(void);
void assert_fault_free_result(const JobResult *result);
/* Clear IRQ_STATE, rerun the job, and assert the fault-free result. */
void assert_recovery(QTestState *qts);

int64_t step_cycles(QTestState *qts, uint64_t cycles);
/* Step the clock far enough to complete any handshake and the job. */
void step_until_idle(QTestState *qts);
uint64_t read_counter(QTestState *qts, NpuCounter counter);
uint64_t read_counter_snapshot(QTestState *qts, NpuCounter counter);
size_t count_written_bytes(const uint8_t tensor[TENSOR_BYTES]);

void drive_npu_input(QTestState *qts, const char *input, bool level);
void set_property(QTestState *qts, const char *name, const char *value);
uint64_t get_npu_uint_property(QTestState *qts, const char *name);
/* Return the boolean field `name` of the "status" property. */
bool get_npu_status_flag(QTestState *qts, const char *name);

#endif
