/* SPDX-License-Identifier: MIT */
/* String names of the model's enumerations. */
#include "hw/npu/npu.h"

#define GET_NAME_OR(names, index, fallback) \
    ((index) < G_N_ELEMENTS(names) ? (names)[index] : (fallback))
#define GET_NAME(names, index) GET_NAME_OR(names, index, "UNKNOWN")
#define EXPAND_LO_HI(counter) counter "_LO", counter "_HI"

const char *npu_get_register_name(uint32_t offset)
{
    static const char *const names[NPU_REG_END / sizeof(uint32_t)] = {
        "IP_ID",
        "IP_VERSION",
        "CAPABILITY",
        "STATUS",
        "CONTROL",
        "IRQ_STATE",
        "IRQ_ENABLE",
        "IRQ_TEST",
        "JOB_BASE",
        "JOB_COUNT",
        "JOB_ID",
        "TIMEOUT_CYCLES",
        "RESULT_JOB_ID",
        "RESULT_CODE",
        "COMPLETED_DESCRIPTORS",
        "FAULT_DESCRIPTOR",
        "FAULT_CODE",
        "FAULT_ADDRESS",
        "FAULT_INFO",
        "NUMERIC_PROFILE",
        "LOCAL_BYTES",
        "MAC_CONFIG",
        "MAX_K_SLICE",
        "MAX_DIMENSION",
        "OP_CAPABILITY",
        "OWNER_STATUS",
        "RECOVERY_GENERATION",
        "PERF_CONTROL",
        "PERF_STATUS",
        "PERF_JOB_ID",
        "PERF_GENERATION",
        "DESCRIPTOR_BYTES",
        EXPAND_LO_HI("ACTIVE_CYCLES"),
        EXPAND_LO_HI("CLOCK_PAUSE_CYCLES"),
        EXPAND_LO_HI("USEFUL_MACS"),
        EXPAND_LO_HI("PACK_CYCLES"),
        EXPAND_LO_HI("LOCAL_BANK_STALL_CYCLES"),
        EXPAND_LO_HI("DMA_READ_BYTES"),
        EXPAND_LO_HI("DMA_WRITE_BYTES"),
        EXPAND_LO_HI("DMA_STALL_CYCLES"),
        EXPAND_LO_HI("REQUANT_STALL_CYCLES"),
        EXPAND_LO_HI("RETIRED_DESCRIPTORS"),
    };

    return offset % sizeof(uint32_t)
               ? nullptr
               : GET_NAME_OR(names, offset / sizeof(uint32_t), nullptr);
}

const char *npu_get_word_name(uint32_t word)
{
    static const char *const names[NPU_WORD_RESERVED_TAIL] = {
        "VERSION_OPCODE",   "RESERVED",         "INPUT0_BASE",
        "INPUT1_BASE",      "OUTPUT_BASE",      "PARAM_BASE",
        "INPUT_HW",         "CHANNELS",         "OUTPUT_HW",
        "INPUT0_ROW_BYTES", "OUTPUT_ROW_BYTES", "INPUT1_ROW_BYTES",
        "KERNEL_STRIDE",    "PADDING",          "TILE_HW",
        "K_SLICE",          "INPUT0_BYTES",     "INPUT1_BYTES",
        "OUTPUT_BYTES",     "PARAM_BYTES",      "INPUT0_ZERO",
        "INPUT1_ZERO",      "OUTPUT_ZERO",      "ACTIVATION_BOUNDS",
        "WEIGHT_BASE",      "WEIGHT_BYTES",
    };

    return GET_NAME_OR(names, word, "RESERVED");
}

const char *npu_get_result_name(uint32_t code)
{
    static const char *const names[NPU_RESULT_CODE_COUNT] = {
        "NONE", "DONE", "ERROR", "ABORTED", "RESET_CANCELLED",
    };

    return GET_NAME(names, code);
}

const char *npu_get_fault_name(uint32_t code)
{
    static const char *const names[NPU_FAULT_CODE_COUNT] = {
        "NONE",        "DESCRIPTOR",  "UNSUPPORTED",     "RANGE",
        "AXI_READ",    "AXI_WRITE",   "AXI_PROTOCOL",    "ARITHMETIC",
        "NO_PROGRESS", "LOCAL_STATE", "RESET_CANCELLED",
    };

    return GET_NAME(names, code);
}

const char *npu_get_counter_name(NpuCounter counter)
{
    static const char *const names[NPU_COUNTER_COUNT] = {
        "active_cycles",
        "clock_pause_cycles",
        "useful_macs",
        "pack_cycles",
        "local_bank_stall_cycles",
        "dma_read_bytes",
        "dma_write_bytes",
        "dma_stall_cycles",
        "requant_stall_cycles",
        "retired_descriptors",
    };

    return GET_NAME(names, counter);
}

const char *npu_get_response_name(NpuResponse response)
{
    static const char *const names[] = { "OKAY", "EXOKAY", "SLVERR", "DECERR" };

    return GET_NAME(names, response);
}

const char *npu_get_phase_name(NpuPhase phase)
{
    static const char *const names[NPU_PHASE_COUNT] = {
        "fetch", "weights",    "params",     "setup",  "entry",     "gather",
        "pack",  "param-load", "multiply",   "drain",  "depthwise", "add",
        "clamp", "pool",       "global-sum", "divide", "store",     "retire",
    };

    return GET_NAME(names, phase);
}

const char *npu_get_operand_name(NpuOperand operand)
{
    static const char *const names[NPU_OPERAND_COUNT] = {
        "record", "input 0", "input 1", "weights", "parameters", "output",
    };

    return GET_NAME(names, operand);
}

const char *npu_get_input_name(NpuInput input)
{
    static const char *const names[NPU_INPUT_COUNT] = {
        "owner",       "owner-lock", "quiesce",    "resource-reset",
        "clock-pause", "flush",      "pclk-reset", "hp-reset",
    };

    return GET_NAME(names, input);
}
