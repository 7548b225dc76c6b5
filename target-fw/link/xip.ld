/* SPDX-License-Identifier: MIT */
/* LP: code runs from flash, with data in PSRAM. */
INCLUDE retrosoc-memory.ld
REGION_ALIAS("IMAGE", FLASH)
REGION_ALIAS("CONSTANTS", FLASH)
REGION_ALIAS("TEXT", FLASH)
REGION_ALIAS("DATA", PSRAM)
REGION_ALIAS("STACK", SRAM)
PROVIDE(__stack_bytes = 2K);
__stack_top = ORIGIN(STACK) + LENGTH(STACK);
INCLUDE retrosoc-sections.ld
