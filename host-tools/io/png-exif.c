/* SPDX-License-Identifier: MIT */
#include "host-tools/io/png-exif.h"

#include "util/number-type.h"

constexpr int U32_BYTES = 4;
constexpr int U16_BYTES = 2;
/* A PNG chunk is a length, a type, data and a checksum. */
constexpr int CHUNK_TYPE_OFFSET = U32_BYTES;
constexpr int CHUNK_DATA_OFFSET = 2 * U32_BYTES;
constexpr int CHUNK_OVERHEAD = 3 * U32_BYTES;
/* Exif data are a TIFF header, and directories of entries. */
constexpr int TIFF_DIRECTORY_POINTER_OFFSET = U32_BYTES;
constexpr int ENTRY_BYTES = 12;
constexpr int ENTRY_VALUE_OFFSET = 8;
constexpr int TAG_ORIENTATION = 0x112;
constexpr int MAX_ORIENTATION = 8;

static bool has_text(GBytes *bytes, size_t offset, const char *text)
{
    const void *region = g_bytes_get_region(bytes, 1, offset, strlen(text));

    return region && memcmp(region, text, strlen(text)) == 0;
}

/* Read `width` bytes at `offset`. Return 0 if they are out of bounds. */
static size_t read_unsigned(GBytes *bytes, size_t offset, unsigned width,
                            bool big_endian)
{
    const uint8_t *region = g_bytes_get_region(bytes, 1, offset, width);
    NumberType type = { NUMBER_UNSIGNED, width, big_endian };

    return region ? (size_t)number_decode(type, region) : 0;
}

static unsigned read_tiff_orientation(GBytes *tiff)
{
    bool big_endian = has_text(tiff, 0, "MM");
    size_t directory = read_unsigned(tiff, TIFF_DIRECTORY_POINTER_OFFSET,
                                     U32_BYTES, big_endian);
    size_t entry_count = read_unsigned(tiff, directory, U16_BYTES, big_endian);

    for (size_t i = 0; i < entry_count; i++) {
        size_t entry = directory + U16_BYTES + i * ENTRY_BYTES;
        size_t value = read_unsigned(tiff, entry + ENTRY_VALUE_OFFSET,
                                     U16_BYTES, big_endian);

        if (read_unsigned(tiff, entry, U16_BYTES, big_endian) ==
            TAG_ORIENTATION) {
            return value <= MAX_ORIENTATION ? value : 0;
        }
    }
    return 0;
}

unsigned png_read_exif_orientation(GBytes *file)
{
    size_t size = g_bytes_get_size(file), offset = strlen(PNG_SIGNATURE);

    if (!has_text(file, 0, PNG_SIGNATURE)) {
        return 0;
    }
    while (size - offset >= CHUNK_OVERHEAD) {
        size_t length = read_unsigned(file, offset, U32_BYTES, true);

        if (length > size - offset - CHUNK_OVERHEAD) {
            break;
        }
        if (has_text(file, offset + CHUNK_TYPE_OFFSET, "eXIf")) {
            g_autoptr(GBytes) tiff = g_bytes_new_from_bytes(
                file, offset + CHUNK_DATA_OFFSET, length);

            return read_tiff_orientation(tiff);
        }
        offset += CHUNK_OVERHEAD + length;
    }
    return 0;
}
