/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The firmware image loader. QEMU's ELF loader silently drops data outside
 * memory, and zeroes BSS at its load address, which here is flash. So this file
 * validates and loads the segments itself.
 */
#include "qemu/osdep.h"
#include "qemu/bswap.h"
#include "qemu/range.h"
#include "qapi/error.h"
#include "elf.h"
#include "hw/core/loader.h"
#include "machine/image.h"

constexpr int ELF_PAGE_SIZE = 0x1000;

typedef struct Memory {
    const char *name;
    uint32_t base;
    uint32_t size;
    const char *hint; /* error hint for an image that overruns the memory */
} Memory;

typedef struct Image {
    const char *path;
    HartId hart;
    uint32_t sram_size;
    GMappedFile *file;
    uint8_t *bytes;
    size_t size;
    uint32_t entry;
    bool has_entry;        /* the loaded bytes include the entry point */
    bool has_reset_vector; /* they include LP's reset address */
} Image;

typedef struct Segment {
    uint32_t offset;
    uint32_t file_size;
    uint32_t memory_size;
    uint32_t load_address;
    uint32_t run_address;
} Segment;

/* Return the memory that decodes @address. Its name is nullptr if none does. */
[[nodiscard]]
static Memory find_memory(const Image *image, uint32_t address)
{
    const Memory memories[] = {
        { "flash", FLASH_BASE, FLASH_SIZE, nullptr },
        { "SRAM", SRAM_BASE, image->sram_size,
          "The machine option sram-size allows up to 128K.\n" },
        { "SDRAM", SDRAM_BASE, SDRAM_SIZE, nullptr },
        { "QPI PSRAM", QPI_BASE, QPI_SIZE, nullptr },
        { "OPI PSRAM", OPI_BASE, OPI_SIZE, nullptr },
        { "flash", XPI_BASE, FLASH_SIZE, nullptr },
    };

    for (size_t i = 0; i < ARRAY_SIZE(memories); i++) {
        uint32_t base = memories[i].base;

        if (range_covers_byte(
                base, base == SRAM_BASE ? SRAM_MAX_SIZE : memories[i].size,
                address)) {
            return memories[i];
        }
    }
    return (Memory){};
}

[[nodiscard]]
static bool check_memory_range(const Image *image, uint32_t address,
                               uint64_t size, Error **errp)
{
    ERRP_GUARD();
    Memory memory = find_memory(image, address);

    if (!memory.name) {
        error_setg(errp,
                   "the image does not fit the memory map: there is no memory "
                   "at 0x%08x",
                   address);
        return false;
    }
    if (address + size > memory.base + memory.size) {
        error_setg(errp,
                   "the image does not fit the memory map: %" PRIu64
                   " bytes at 0x%08x overrun the %u KiB of %s at 0x%08x",
                   size, address, (unsigned)(memory.size / KiB), memory.name,
                   memory.base);
        if (memory.hint) {
            error_append_hint(errp, "%s", memory.hint);
        }
        return false;
    }
    return true;
}

/* Load @size bytes at file @offset to @address on every reset. */
[[nodiscard]]
static bool add_rom_segment(Image *image, uint32_t offset, size_t size,
                            uint32_t address, Error **errp)
{
    if (!check_memory_range(image, address, size, errp)) {
        return false;
    }
    if (range_covers_byte(OPI_BASE, OPI_SIZE, address)) {
        error_setg(errp,
                   "cannot load at 0x%08x: OPI PSRAM is disabled at reset",
                   address);
        return false;
    }
    rom_add_elf_program(image->path, image->file, image->bytes + offset, size,
                        size, address, nullptr);
    return true;
}

/* Linking with just -Ttext can put the ELF headers in a page below memory. */
static void skip_unmapped_headers(const Image *image, Segment *segment)
{
    uint32_t skip = ELF_PAGE_SIZE - segment->load_address % ELF_PAGE_SIZE;

    if (segment->offset == 0 && segment->file_size > skip &&
        !find_memory(image, segment->load_address).name &&
        find_memory(image, segment->load_address + skip).name) {
        segment->offset += skip;
        segment->file_size -= skip;
        segment->memory_size -= skip;
        segment->load_address += skip;
        segment->run_address += skip;
    }
}

[[nodiscard]]
static bool load_segment(Image *image, Segment *segment, Error **errp)
{
    uint32_t entry_offset;

    if ((uint64_t)segment->offset + segment->file_size > image->size) {
        error_setg(errp,
                   "truncated ELF file: a segment of %u bytes at offset %u "
                   "exceeds the file size of %zu bytes",
                   segment->file_size, segment->offset, image->size);
        return false;
    }
    if (segment->file_size > segment->memory_size) {
        error_setg(errp,
                   "malformed ELF file: a segment's file size of %u bytes "
                   "exceeds its memory size of %u bytes",
                   segment->file_size, segment->memory_size);
        return false;
    }
    skip_unmapped_headers(image, segment);
    /* On HP, which has an MMU, run_address may be a virtual address. */
    if (segment->memory_size &&
        (image->hart == HART_LP ||
         segment->run_address == segment->load_address) &&
        !check_memory_range(image, segment->run_address, segment->memory_size,
                            errp)) {
        return false;
    }
    if (!segment->file_size) {
        return true;
    }
    entry_offset = image->entry - segment->run_address;
    if (!image->has_entry && entry_offset < segment->file_size) {
        image->entry = segment->load_address + entry_offset;
        image->has_entry = true;
    }
    image->has_reset_vector |= segment->load_address == FLASH_BASE;
    return add_rom_segment(image, segment->offset, segment->file_size,
                           segment->load_address, errp);
}

[[nodiscard]]
static bool read_header(const Image *image, Elf32_Ehdr *header, Error **errp)
{
    uint64_t table_end;

    if (image->size < sizeof(*header)) {
        error_setg(errp,
                   "truncated ELF file: the header needs %zu bytes, "
                   "but the file has %zu",
                   sizeof(*header), image->size);
        return false;
    }
    memcpy(header, image->bytes, sizeof(*header));
    table_end = le32_to_cpu(header->e_phoff) +
                (uint64_t)le16_to_cpu(header->e_phnum) * sizeof(Elf32_Phdr);
    if (header->e_ident[EI_DATA] != ELFDATA2LSB ||
        le16_to_cpu(header->e_machine) != EM_RISCV) {
        error_setg(errp,
                   "the image is not RV32: EI_DATA is %u and e_machine is %u, "
                   "expected %d (little-endian) and %d (RISC-V)",
                   header->e_ident[EI_DATA], le16_to_cpu(header->e_machine),
                   ELFDATA2LSB, EM_RISCV);
    } else if (header->e_ident[EI_CLASS] != ELFCLASS32) {
        error_setg(errp, "the image is not RV32: it is a 64-bit ELF file");
    } else if (le16_to_cpu(header->e_type) == ET_REL) {
        error_setg(errp,
                   "the image is a relocatable object file: link it first");
    } else if (image->hart == HART_LP &&
               (le32_to_cpu(header->e_flags) & EF_RISCV_FLOAT_ABI)) {
        error_setg(errp, "the image needs an FPU, which LP lacks: use "
                         "-M retrosoc-mini,boot-hart=hp to run it on HP");
    } else if (table_end > image->size) {
        error_setg(errp,
                   "truncated ELF file: the program headers end at offset "
                   "%" PRIu64 ", but the file has %zu bytes",
                   table_end, image->size);
    } else {
        return true;
    }
    return false;
}

/*
 * Load the symbols of @path for QEMU's logs and plugins. load_elf() also loads
 * the segments, so discard those.
 */
static void load_symbols(const char *path)
{
    rom_transaction_begin();
    load_elf(path, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr,
             nullptr, ELFDATA2LSB, EM_RISCV, 0, 0);
    rom_transaction_end(false);
}

[[nodiscard]]
static bool load_elf_image(Image *image, uint32_t *start_pc, Error **errp)
{
    Elf32_Ehdr header;

    if (!read_header(image, &header, errp)) {
        return false;
    }
    image->entry = le32_to_cpu(header.e_entry);
    for (unsigned i = 0; i < le16_to_cpu(header.e_phnum); i++) {
        Elf32_Phdr phdr;
        Segment segment;

        memcpy(&phdr,
               image->bytes + le32_to_cpu(header.e_phoff) + i * sizeof(phdr),
               sizeof(phdr));
        segment = (Segment){
            .offset = le32_to_cpu(phdr.p_offset),
            .file_size = le32_to_cpu(phdr.p_filesz),
            .memory_size = le32_to_cpu(phdr.p_memsz),
            .load_address = le32_to_cpu(phdr.p_paddr),
            .run_address = le32_to_cpu(phdr.p_vaddr),
        };
        if (le32_to_cpu(phdr.p_type) == PT_LOAD &&
            !load_segment(image, &segment, errp)) {
            return false;
        }
    }
    if (image->hart == HART_LP && image->has_reset_vector) {
        *start_pc = LP_RESET_PC;
    } else if (image->has_entry) {
        *start_pc = image->entry;
    } else {
        error_setg(errp, "the image has no code at its entry point, 0x%08x",
                   image->entry);
        return false;
    }
    load_symbols(image->path);
    return true;
}

[[nodiscard]]
static bool load_image_file(Image *image, uint32_t *start_pc, Error **errp)
{
    g_autoptr(GError) error = nullptr;
    g_autoptr(GMappedFile) file = nullptr;

    if (g_file_test(image->path, G_FILE_TEST_EXISTS) &&
        !g_file_test(image->path, G_FILE_TEST_IS_REGULAR)) {
        error_setg(errp, "an image must be a regular file");
        return false;
    }
    file = g_mapped_file_new(image->path, false, &error);
    if (!file) {
        error_setg(errp, "%s", error->message);
        return false;
    }
    image->file = file;
    image->bytes = (uint8_t *)g_mapped_file_get_contents(file);
    image->size = g_mapped_file_get_length(file);
    if (!image->size) {
        error_setg(errp, "the image is empty");
        return false;
    }
    if (image->size >= SELFMAG && !memcmp(image->bytes, ELFMAG, SELFMAG)) {
        return load_elf_image(image, start_pc, errp);
    }
    return add_rom_segment(image, 0, image->size, *start_pc, errp);
}

bool retrosoc_load_image(const char *path, HartId hart, uint32_t sram_size,
                         uint32_t *start_pc, Error **errp)
{
    ERRP_GUARD();
    Image image = { .path = path, .hart = hart, .sram_size = sram_size };

    if (!load_image_file(&image, start_pc, errp)) {
        error_prepend(errp, "%s: ", path);
        return false;
    }
    return true;
}
