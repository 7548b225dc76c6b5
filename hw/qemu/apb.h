/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The base class of the retroSoC's APB4 register blocks: 32-bit registers with
 * byte strobes. An invalid access gets PSLVERR, and its reason is logged.
 */
#ifndef HW_QEMU_APB_H
#define HW_QEMU_APB_H

#include "hw/core/irq.h"
#include "hw/core/qdev-properties.h"
#include "hw/core/registerfields.h"
#include "hw/core/sysbus.h"
#include "migration/vmstate.h"
#include "hw/qemu/compat.h"

#define TYPE_RETROSOC_APB "retrosoc-apb"
OBJECT_DECLARE_TYPE(ApbDevice, ApbDeviceClass, RETROSOC_APB)

constexpr int APB_WINDOW_SIZE = 0x1000;

typedef struct ApbAccess {
    uint32_t offset; /* word aligned */
    uint32_t value;  /* zero outside @lanes */
    uint32_t lanes;  /* the byte strobes, as a bit mask */
    bool is_debug;   /* a debugger read, which must have no side effects */
} ApbAccess;

/* The reason for a PSLVERR response, or nullptr if the access succeeded. */
typedef const char *ApbError;

#define APB_NOT_READABLE "no readable register at this offset"
#define APB_NOT_WRITABLE "no writable register at this offset"
#define APB_PARTIAL_WRITE "the register requires a 32-bit write"
#define APB_RESERVED_BITS "reserved bits are set"

struct ApbDevice {
    SysBusDevice parent_obj;

    MemoryRegion mmio;
};

struct ApbDeviceClass {
    SysBusDeviceClass parent_class;

    uint64_t size; /* APB_WINDOW_SIZE unless a subclass changes it */
    ApbError (*read)(ApbDevice *dev, ApbAccess *access);
    ApbError (*write)(ApbDevice *dev, const ApbAccess *access);
};

/* Log @access to a register that exists but is not modelled, and succeed. */
ApbError apb_log_unimplemented(ApbDevice *dev, const ApbAccess *access);

/* Return @old with the bytes that @access writes replaced. */
static inline uint32_t apb_merge_write(const ApbAccess *access, uint32_t old)
{
    return (old & ~access->lanes) | access->value;
}

static inline bool apb_is_full_word(const ApbAccess *access)
{
    return access->lanes == UINT32_MAX;
}

static inline bool apb_has_low_byte(const ApbAccess *access)
{
    return access->lanes & 1;
}

/* A plain read/write register. Tables of these are indexed by offset / 4. */
typedef struct ApbSetting {
    uint32_t write_mask; /* 0 if the register is not a setting */
    uint32_t reset_value;
} ApbSetting;

void apb_settings_reset(uint32_t *regs, const ApbSetting *settings,
                        size_t count);
/*
 * Apply @access to @regs, ignoring reserved bits. Return false if its offset is
 * not a setting.
 */
[[nodiscard]]
bool apb_settings_write(uint32_t *regs, const ApbSetting *settings,
                        size_t count, const ApbAccess *access);

/* The state of the four interrupt registers that several blocks have. */
typedef struct ApbInterrupt {
    qemu_irq line;
    uint32_t state;
    uint32_t enable;
} ApbInterrupt;

/* Offsets from the first interrupt register. */
typedef enum ApbInterruptRegister : uint32_t {
    APB_INTR_STATE = 0x0,
    APB_INTR_ENABLE = 0x4,
    APB_INTR_STATUS = 0x8,
    APB_INTR_TEST = 0xc,
} ApbInterruptRegister;

/*
 * These fail unless @reg is an ApbInterruptRegister. @valid_mask has a bit for
 * each implemented interrupt cause.
 */
[[nodiscard]]
ApbError apb_interrupt_read(const ApbInterrupt *intr, uint32_t reg,
                            ApbAccess *access);
[[nodiscard]]
ApbError apb_interrupt_write(ApbInterrupt *intr, uint32_t reg,
                             const ApbAccess *access, uint32_t valid_mask);
void apb_interrupt_reset(ApbInterrupt *intr);
void apb_interrupt_update(const ApbInterrupt *intr);

extern const VMStateDescription vmstate_apb_interrupt;

#define VMSTATE_APB_INTERRUPT(field, type) \
    VMSTATE_STRUCT(field, type, 1, vmstate_apb_interrupt, ApbInterrupt)

#endif
