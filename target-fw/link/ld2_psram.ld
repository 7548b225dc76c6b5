/* SPDX-License-Identifier: MIT */
/* LP: everything is copied to PSRAM. */
INCLUDE retrosoc-memory.ld
REGION_ALIAS("IMAGE", FLASH)
REGION_ALIAS("CONSTANTS", FLASH)
REGION_ALIAS("TEXT", PSRAM)
REGION_ALIAS("DATA", PSRAM)
REGION_ALIAS("STACK", PSRAM)
PROVIDE(__stack_bytes = 2K);
__stack_top = ORIGIN(STACK) + LENGTH(STACK);
INCLUDE retrosoc-sections.ld
