/* SPDX-License-Identifier: MIT */
/* Register ABI 1.0: offsets, field masks and result codes. */
#ifndef HW_NPU_ABI_REGS_H
#define HW_NPU_ABI_REGS_H

#include <stdint.h>

typedef enum NpuRegister {
    NPU_REG_IP_ID = 0x00,
    NPU_REG_IP_VERSION = 0x04,
    NPU_REG_CAPABILITY = 0x08,
    NPU_REG_STATUS = 0x0c,
    NPU_REG_CONTROL = 0x10,
    NPU_REG_IRQ_STATE = 0x14,
    NPU_REG_IRQ_ENABLE = 0x18,
    NPU_REG_IRQ_TEST = 0x1c,
    NPU_REG_JOB_BASE = 0x20,
    NPU_REG_JOB_COUNT = 0x24,
    NPU_REG_JOB_ID = 0x28,
    NPU_REG_TIMEOUT_CYCLES = 0x2c,
    NPU_REG_RESULT_JOB_ID = 0x30,
    NPU_REG_RESULT_CODE = 0x34,
    NPU_REG_COMPLETED_DESCRIPTORS = 0x38,
    NPU_REG_FAULT_DESCRIPTOR = 0x3c,
    NPU_REG_FAULT_CODE = 0x40,
    NPU_REG_FAULT_ADDRESS = 0x44,
    NPU_REG_FAULT_INFO = 0x48,
    NPU_REG_NUMERIC_PROFILE = 0x4c,
    NPU_REG_LOCAL_BYTES = 0x50,
    NPU_REG_MAC_CONFIG = 0x54,
    NPU_REG_MAX_K_SLICE = 0x58,
    NPU_REG_MAX_DIMENSION = 0x5c,
    NPU_REG_OP_CAPABILITY = 0x60,
    NPU_REG_OWNER_STATUS = 0x64,
    NPU_REG_RECOVERY_GENERATION = 0x68,
    NPU_REG_PERF_CONTROL = 0x6c,
    NPU_REG_PERF_STATUS = 0x70,
    NPU_REG_PERF_JOB_ID = 0x74,
    NPU_REG_PERF_GENERATION = 0x78,
    NPU_REG_DESCRIPTOR_BYTES = 0x7c,
    NPU_REG_PERF_BANK = 0x80, /* a low and a high word for each NpuCounter */
    NPU_REG_END = 0xd0,
} NpuRegister;

constexpr int NPU_IP_ID = 0x4e505531;
constexpr int NPU_IP_VERSION = 0x00010000;
constexpr int NPU_CAPABILITY = 0x7f;
constexpr int NPU_CAPABILITY_PRESENT = 1 << 0;
constexpr int NPU_CAPABILITY_EXECUTION_READY = 1 << 1;
constexpr int NPU_CAPABILITY_PRIVATE_AXI64_DMA = 1 << 2;
constexpr int NPU_CAPABILITY_DOUBLE_ROUNDING = 1 << 4;
constexpr int NPU_OP_CAPABILITY = 0x1fe;
constexpr int NPU_NUMERIC_PROFILE = 1;
constexpr int NPU_LOCAL_BYTES = 65536;
constexpr int NPU_MAC_CONFIG = 8 << 16 | 64;
constexpr int NPU_DEFAULT_TIMEOUT = 72000000;
constexpr int NPU_MAX_JOB_COUNT = 65535;
constexpr int NPU_FULL_STROBE = 0xf;

constexpr int NPU_STATUS_READY = 1 << 0;
constexpr int NPU_STATUS_BUSY = 1 << 1;
constexpr int NPU_STATUS_DRAINING = 1 << 2;
constexpr int NPU_STATUS_CLOCK_PAUSED = 1 << 3;
constexpr int NPU_STATUS_RECOVERING = 1 << 4;
constexpr int NPU_STATUS_RESULT_VALID = 1 << 5;

constexpr int NPU_CONTROL_START = 1 << 0;
constexpr int NPU_CONTROL_ABORT = 1 << 1;
constexpr int NPU_CONTROL_SOFT_RESET = 1 << 2;

constexpr int NPU_IRQ_DONE = 1 << 0;
constexpr int NPU_IRQ_ERROR = 1 << 1;
constexpr int NPU_IRQ_ABORTED = 1 << 2;
constexpr int NPU_IRQ_ALL = 7;

constexpr int NPU_OWNER_HP = 1 << 0;
constexpr int NPU_OWNER_LOCK = 1 << 8;
constexpr int NPU_OWNER_QUIESCE = 1 << 9;
constexpr int NPU_OWNER_RESET = 1 << 10;

constexpr int NPU_PERF_SNAPSHOT = 1 << 0;
constexpr int NPU_PERF_SNAP_BUSY = 1 << 0;
constexpr int NPU_PERF_SNAP_VALID = 1 << 1;

constexpr int NPU_INFO_RESPONSE_MASK = 3;
constexpr int NPU_INFO_READ = 1 << 2;
constexpr int NPU_INFO_WRITE = 2 << 2;
constexpr int NPU_INFO_LANE_SHIFT = 8;
constexpr int NPU_INFO_NO_LANE = 0xff << NPU_INFO_LANE_SHIFT;

constexpr uint32_t NPU_NO_DESCRIPTOR = UINT32_MAX;

typedef enum NpuResultCode : uint32_t {
    NPU_RESULT_NONE,
    NPU_RESULT_DONE,
    NPU_RESULT_ERROR,
    NPU_RESULT_ABORTED,
    NPU_RESULT_RESET_CANCELLED,
    NPU_RESULT_CODE_COUNT
} NpuResultCode;

typedef enum NpuFaultCode : uint32_t {
    NPU_FAULT_NONE,
    NPU_FAULT_DESCRIPTOR,
    NPU_FAULT_UNSUPPORTED,
    NPU_FAULT_RANGE,
    NPU_FAULT_AXI_READ,
    NPU_FAULT_AXI_WRITE,
    NPU_FAULT_AXI_PROTOCOL,
    NPU_FAULT_ARITHMETIC,
    NPU_FAULT_NO_PROGRESS,
    NPU_FAULT_LOCAL_STATE,
    NPU_FAULT_RESET_CANCELLED,
    NPU_FAULT_CODE_COUNT
} NpuFaultCode;

typedef enum NpuCounter {
    NPU_ACTIVE_CYCLES,
    NPU_CLOCK_PAUSE_CYCLES,
    NPU_USEFUL_MACS,
    NPU_PACK_CYCLES,
    NPU_LOCAL_BANK_STALL_CYCLES,
    NPU_DMA_READ_BYTES,
    NPU_DMA_WRITE_BYTES,
    NPU_DMA_STALL_CYCLES,
    NPU_REQUANT_STALL_CYCLES,
    NPU_RETIRED_DESCRIPTORS,
    NPU_COUNTER_COUNT
} NpuCounter;

/*
 * Return a name such as "STATUS" or "ACTIVE_CYCLES_HI", or nullptr if `offset`
 * is not a register.
 */
const char *npu_get_register_name(uint32_t offset);
/* Return a name such as "DONE" or "AXI_READ", or "UNKNOWN". */
const char *npu_get_result_name(uint32_t code);
const char *npu_get_fault_name(uint32_t code);
/* Return the lower-case name that the vectors use, such as "active_cycles". */
const char *npu_get_counter_name(NpuCounter counter);

#endif
