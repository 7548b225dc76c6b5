/* SPDX-License-Identifier: MIT */
/* The memory regions. -Wl,--defsym=__sram_bytes=N sets the size of SRAM. */
MEMORY
{
    FLASH : ORIGIN = 0x00000000, LENGTH = 16M
    /* HP's constants. The first MiB is reserved for LP's image. */
    HP_FLASH : ORIGIN = 0x00100000, LENGTH = 15M
    SRAM : ORIGIN = 0x30000000,
           LENGTH = DEFINED(__sram_bytes) ? __sram_bytes : 32K
    SDRAM : ORIGIN = 0x38000000, LENGTH = 64M
    PSRAM : ORIGIN = 0x40000000, LENGTH = 32M
}
