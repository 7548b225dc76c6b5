/* SPDX-License-Identifier: MIT */
/* Check the start-up code's guarantees, and print the sections' addresses. */
#include "retrosoc/core/csr.h"
#include "retrosoc/core/mmio.h"
#include "retrosoc/core/soc.h"
#include "retrosoc/lib/printf.h"
#include "retrosoc/service/test.h"

#define PSRAM_STATUS (RS_SOC_PSRAM_CTRL_BASE + 0x8)
#define PSRAM_READY 0x20

static volatile uint32_t initialised = 0x600df00d;
static volatile uint32_t zeroed;
static volatile uint32_t run_count RS_IN_SRAM; /* QEMU's SRAM starts at 0 */
static const char in_flash[] RS_IN_FLASH = "flash";
static uint32_t constructor_count;

void _start(void);

static __attribute__((constructor)) void count_constructor_call(void)
{
    constructor_count += 1 + zeroed;
}

int main(void)
{
    uint32_t on_stack = RS_CSR_READ(mcycle);

    RS_CHECK_EQUAL(initialised, 0x600df00d);
    RS_CHECK_EQUAL(zeroed, 0);
    RS_CHECK_EQUAL(constructor_count, 1);
    RS_CHECK(rs_mmio_read(PSRAM_STATUS) & PSRAM_READY);
    /* Restart once, with .data and .bss modified. */
    if (!run_count++) {
        initialised = zeroed = 1;
        _start();
    }
    RS_CHECK(RS_CSR_READ(mcycle) != on_stack);
    rs_printf("%s %08lx, text %08lx, data %08lx, stack %08lx\n", in_flash,
              (uint32_t)in_flash, (uint32_t)main, (uint32_t)&initialised,
              (uint32_t)&on_stack);
    return 0;
}
