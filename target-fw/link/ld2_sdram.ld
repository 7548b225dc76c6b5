/* SPDX-License-Identifier: MIT */
/* LP: everything is copied to SDRAM, so HP cannot run too. */
INCLUDE retrosoc-memory.ld
REGION_ALIAS("IMAGE", FLASH)
REGION_ALIAS("CONSTANTS", FLASH)
REGION_ALIAS("TEXT", SDRAM)
REGION_ALIAS("DATA", SDRAM)
REGION_ALIAS("STACK", SDRAM)
PROVIDE(__stack_bytes = 2K);
__stack_top = ORIGIN(STACK) + LENGTH(STACK);
INCLUDE retrosoc-sections.ld
