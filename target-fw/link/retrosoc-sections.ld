/* SPDX-License-Identifier: MIT */
/*
 * The sections of all layouts. Each layout defines the regions IMAGE (the load
 * region), CONSTANTS (RS_IN_FLASH), TEXT, DATA and STACK.
 */
OUTPUT_ARCH(riscv)
ENTRY(_start)

PHDRS
{
    boot PT_LOAD;
    text PT_LOAD;
    data PT_LOAD;
    flash PT_LOAD;
}

/*
 * QEMU is slow to write to a page that also holds code, so data gets its own
 * page, except in the small SRAM.
 */
__data_alignment = ORIGIN(DATA) == ORIGIN(SRAM) ? 4 : 4K;

SECTIONS
{
    .boot : { KEEP(*(.boot)) } > IMAGE :boot

    .text : ALIGN(64)
    {
        __text_start = .;
        *(.text .text.*)
        *(.rodata .rodata.* .srodata .srodata.*)
        . = ALIGN(4);
        __constructors_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __constructors_end = .;
        . = ALIGN(ORIGIN(TEXT) == ORIGIN(DATA) ? __data_alignment : 4);
        __text_end = .;
    } > TEXT AT> IMAGE :text
    __text_load = LOADADDR(.text);

    .data : ALIGN(64)
    {
        __data_start = .;
        *(.data .data.* .sdata .sdata.*)
        . = ALIGN(4);
        __data_end = .;
    } > DATA AT> IMAGE :data
    __data_load = LOADADDR(.data);

    .flash : { *(.flash) } > CONSTANTS AT> CONSTANTS :flash

    .bss (NOLOAD) : ALIGN(4)
    {
        __bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(4);
        __bss_end = .;
    } > DATA AT> DATA :NONE

    .sram (NOLOAD) : { *(.sram) } > SRAM AT> SRAM :NONE
    .sdram (NOLOAD) : { *(.sdram) } > SDRAM AT> SDRAM :NONE

    /* Fails the link if less than __stack_bytes is left for the stack. */
    .stack (NOLOAD) : ALIGN(16)
    {
        . += __stack_bytes;
        __stack_reserved_end = .;
    } > STACK AT> STACK :NONE

    /DISCARD/ : { *(.eh_frame .fini_array .fini_array.* .note .note.*) }

    /* The start-up code would not initialise these. */
    .unknown : { INPUT_SECTION_FLAGS(SHF_ALLOC) *(*) } > DATA :NONE
}

ASSERT(SIZEOF(.unknown) == 0,
       "unknown section: name it .text.*, .rodata.*, .data.* or .bss.*")
