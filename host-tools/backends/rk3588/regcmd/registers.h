/* SPDX-License-Identifier: MIT */
/* The RK3588 NPU's registers and fields, and the entries that write them. */
#ifndef HOST_TOOLS_BACKENDS_RK3588_REGCMD_REGISTERS_H
#define HOST_TOOLS_BACKENDS_RK3588_REGCMD_REGISTERS_H

#include <stdint.h>

/* Indices into rk_registers[], such as CNA_CBUF_CON0. */
typedef enum RkRegister {
#define REGISTER(name, offset, default_value) name,
#define PARAM(reg, name, high, low)
#define FIXED(reg, name, high, low)
#include "host-tools/backends/rk3588/regcmd/registers.def"
    RK_REGISTER_COUNT,
    RK_NO_REGISTER = RK_REGISTER_COUNT,
} RkRegister;

/* Indices into rk_fields[], such as CNA_CBUF_CON0_DATA_BANK. */
typedef enum RkField {
#define REGISTER(name, offset, default_value)
#define PARAM(reg, name, high, low) reg##_##name,
#define FIXED(reg, name, high, low) reg##_##name,
#include "host-tools/backends/rk3588/regcmd/registers.def"
    RK_FIELD_COUNT,
} RkField;

typedef struct RkRegisterInfo {
    const char *name;
    uint16_t offset;
    uint32_t default_value;
} RkRegisterInfo;

typedef struct RkFieldInfo {
    const char *name;
    RkRegister reg;
    int shift;
    uint32_t mask; /* already shifted */
    bool is_variable;
} RkFieldInfo;

extern const RkRegisterInfo rk_registers[RK_REGISTER_COUNT];
extern const RkFieldInfo rk_fields[RK_FIELD_COUNT];

/* Bits of PC_OPERATION_ENABLE. */
constexpr int RK_ENABLE_MATMUL = 0x0d; /* CNA, CORE and DPU */
constexpr int RK_ENABLE_DPU_RDMA = 0x10;

/* A program is an array of entries, little-endian in memory and in files. */
typedef uint64_t RkEntry;

constexpr RkEntry RK_ENTRY_FILLER = 0;
/* This entry must precede the write of PC_OPERATION_ENABLE. */
constexpr RkEntry RK_ENTRY_MARKER = UINT64_C(0x0041) << 48;

static inline RkEntry rk_entry_pack(uint16_t block, uint16_t offset,
                                    uint32_t value)
{
    return (uint64_t)block << 48 | (uint64_t)value << 16 | offset;
}

static inline uint16_t rk_entry_get_block(RkEntry entry)
{
    return entry >> 48;
}

static inline uint16_t rk_entry_get_offset(RkEntry entry)
{
    return (uint16_t)entry;
}

static inline uint32_t rk_entry_get_value(RkEntry entry)
{
    return (uint32_t)(entry >> 16);
}

RkEntry rk_entry_encode_write(RkRegister reg, uint32_t value);
/*
 * Return the register with the block and offset of `entry`, or RK_NO_REGISTER.
 */
RkRegister rk_entry_get_register(RkEntry entry);

static inline uint32_t rk_field_get(RkField field, uint32_t value)
{
    return (value & rk_fields[field].mask) >> rk_fields[field].shift;
}

/* Return `value` with `field` set to `bits`, truncated to the field's width. */
static inline uint32_t rk_field_set(RkField field, uint32_t value,
                                    uint32_t bits)
{
    const RkFieldInfo *info = &rk_fields[field];

    return (value & ~info->mask) | (bits << info->shift & info->mask);
}

#endif
