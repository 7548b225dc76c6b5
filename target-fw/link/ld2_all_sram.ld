/* SPDX-License-Identifier: MIT */
/* LP: everything is copied to SRAM. */
INCLUDE retrosoc-memory.ld
REGION_ALIAS("IMAGE", FLASH)
REGION_ALIAS("CONSTANTS", FLASH)
REGION_ALIAS("TEXT", SRAM)
REGION_ALIAS("DATA", SRAM)
REGION_ALIAS("STACK", SRAM)
PROVIDE(__stack_bytes = 2K);
__stack_top = ORIGIN(STACK) + LENGTH(STACK);
INCLUDE retrosoc-sections.ld
