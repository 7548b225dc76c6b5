/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/regcmd/registers.h"

#include <stdlib.h>

constexpr int BLOCK_ENABLE = 0x0081;
constexpr int BLOCK_OFFSET_SHIFT = 12; /* each block has 4 KiB of offsets */

#define MAKE_MASK(high, low) (UINT32_MAX >> (31 - (high)) & UINT32_MAX << (low))

const RkRegisterInfo rk_registers[RK_REGISTER_COUNT] = {
#define REGISTER(name, offset, default_value) { #name, offset, default_value },
#define PARAM(reg, name, high, low)
#define FIXED(reg, name, high, low)
#include "host-tools/backends/rk3588/regcmd/registers.def"
};

const RkFieldInfo rk_fields[RK_FIELD_COUNT] = {
#define REGISTER(name, offset, default_value)
#define PARAM(reg, name, high, low) \
    { #name, reg, low, MAKE_MASK(high, low), true },
#define FIXED(reg, name, high, low) \
    { #name, reg, low, MAKE_MASK(high, low), false },
#include "host-tools/backends/rk3588/regcmd/registers.def"
};

/* Return the block ID of `reg`: 0x0101 for PC, 0x0201 for CNA and so on. */
static uint16_t get_register_block(RkRegister reg)
{
    if (reg == PC_OPERATION_ENABLE) {
        return BLOCK_ENABLE;
    }
    return 0x100 << (rk_registers[reg].offset >> BLOCK_OFFSET_SHIFT) | 1;
}

RkEntry rk_entry_encode_write(RkRegister reg, uint32_t value)
{
    return rk_entry_pack(get_register_block(reg), rk_registers[reg].offset,
                         value);
}

static int compare_register_offset(const void *offset, const void *info)
{
    return *(const uint16_t *)offset - ((const RkRegisterInfo *)info)->offset;
}

RkRegister rk_entry_get_register(RkEntry entry)
{
    uint16_t offset = rk_entry_get_offset(entry);
    const RkRegisterInfo *info =
        bsearch(&offset, rk_registers, RK_REGISTER_COUNT, sizeof *info,
                compare_register_offset);

    if (!info ||
        get_register_block(info - rk_registers) != rk_entry_get_block(entry)) {
        return RK_NO_REGISTER;
    }
    return info - rk_registers;
}
