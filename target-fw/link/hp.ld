/* SPDX-License-Identifier: MIT */
/* HP: everything is loaded at its reset address, the start of SDRAM. */
INCLUDE retrosoc-memory.ld
REGION_ALIAS("IMAGE", SDRAM)
REGION_ALIAS("CONSTANTS", HP_FLASH)
REGION_ALIAS("TEXT", SDRAM)
REGION_ALIAS("DATA", SDRAM)
REGION_ALIAS("STACK", SDRAM)
PROVIDE(__stack_bytes = 64K);
INCLUDE retrosoc-sections.ld
/* The stack follows the image, which leaves the rest of SDRAM free. */
__stack_top = __stack_reserved_end;
