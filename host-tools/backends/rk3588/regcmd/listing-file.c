/* SPDX-License-Identifier: MIT */
/* Reading and writing programs: binary, TSV and disassembly. */
#include <stdio.h>

#include "host-tools/backends/rk3588/regcmd/listing.h"
#include "util/error.h"
#include "util/reader.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TSV_HEADER "block\toffset\tvalue"

constexpr int MAX_FILE_BYTES = 16 << 20;

typedef enum Column {
    COLUMN_BLOCK,
    COLUMN_OFFSET,
    COLUMN_VALUE,
    COLUMN_COUNT,
} Column;

[[nodiscard]]
static bool parse_binary(const char *data, size_t bytes, GArray *entries,
                         GError **error)
{
    if (bytes % sizeof(RkEntry)) {
        return fail_invalid_input(
            error, "size %zu is not a multiple of the entry size, %zu bytes",
            bytes, sizeof(RkEntry));
    }
    for (size_t offset = 0; offset < bytes; offset += sizeof(RkEntry)) {
        RkEntry entry;

        memcpy(&entry, data + offset, sizeof entry);
        entry = GUINT64_FROM_LE(entry);
        g_array_append_val(entries, entry);
    }
    return true;
}

[[nodiscard]]
static bool parse_line(const char *line, RkEntry *entry)
{
    static const uint64_t limits[COLUMN_COUNT] = { UINT16_MAX, UINT16_MAX,
                                                   UINT32_MAX };
    uint64_t numbers[COLUMN_COUNT];

    for (Column column = 0; column < COLUMN_COUNT; column++) {
        char *end;

        line += strspn(line, " \t");
        if (!g_ascii_isxdigit(*line)) {
            return false;
        }
        numbers[column] = g_ascii_strtoull(line, &end, 16);
        if (numbers[column] > limits[column]) {
            return false;
        }
        line = end;
    }
    *entry = rk_entry_pack(numbers[COLUMN_BLOCK], numbers[COLUMN_OFFSET],
                           numbers[COLUMN_VALUE]);
    return *line == '\0';
}

[[nodiscard]]
static bool parse_text(const char *data, size_t bytes, GArray *entries,
                       GError **error)
{
    g_autofree char *text = g_strndup(data, bytes);
    char *rest = text;

    if (g_str_has_prefix(text, BYTE_ORDER_MARK)) {
        rest += strlen(BYTE_ORDER_MARK);
    }
    for (int line_number = 1; rest; line_number++) {
        char *line = strsep(&rest, "\n");
        RkEntry entry;

        line[strcspn(line, "#")] = '\0';
        g_strstrip(line);
        if (!*line || g_str_has_prefix(line, "block")) {
            continue;
        }
        if (!parse_line(line, &entry)) {
            return fail_invalid_input(
                error,
                "line %d is malformed: expected a 16-bit block, a "
                "16-bit offset and a 32-bit value in hexadecimal",
                line_number);
        }
        g_array_append_val(entries, entry);
    }
    return true;
}

static bool has_known_register(const GArray *entries)
{
    for (unsigned i = 0; i < entries->len; i++) {
        if (rk_entry_get_register(g_array_index(entries, RkEntry, i)) !=
            RK_NO_REGISTER) {
            return true;
        }
    }
    return false;
}

GArray *rk_listing_parse(const char *data, size_t bytes, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(RkEntry));
    /* Every binary program contains a NUL byte, at least in its trailer. */
    bool binary = memchr(data, '\0', bytes);

    if (!(binary ? parse_binary : parse_text)(data, bytes, entries, error)) {
        return nullptr;
    }
    if (!has_known_register(entries)) {
        fail_invalid_input(
            error, "not a regcmd program: no entry writes a known register");
        return nullptr;
    }
    return g_steal_pointer(&entries);
}

GArray *rk_listing_read(const char *path, GError **error)
{
    g_autoptr(GBytes) file = reader_read_file(path, MAX_FILE_BYTES, error);
    GArray *entries = file ? rk_listing_parse(g_bytes_get_data(file, nullptr),
                                              g_bytes_get_size(file), error)
                           : nullptr;

    if (!entries) {
        g_prefix_error(error, "%s: ", reader_get_display_name(path));
    }
    return entries;
}

GString *rk_listing_format_binary(const GArray *entries)
{
    GString *bytes = g_string_new(nullptr);

    for (unsigned i = 0; i < entries->len; i++) {
        RkEntry entry = GUINT64_TO_LE(g_array_index(entries, RkEntry, i));

        g_string_append_len(bytes, (const char *)&entry, sizeof entry);
    }
    return bytes;
}

GString *rk_listing_format_tsv(const GArray *entries)
{
    GString *text = g_string_new(TSV_HEADER "\n");

    for (unsigned i = 0; i < entries->len; i++) {
        RkEntry entry = g_array_index(entries, RkEntry, i);

        g_string_append_printf(
            text, "0x%04x\t0x%04x\t0x%08x\n", rk_entry_get_block(entry),
            rk_entry_get_offset(entry), rk_entry_get_value(entry));
    }
    return text;
}

const char *rk_entry_get_name(RkEntry entry)
{
    RkRegister reg = rk_entry_get_register(entry);

    if (reg != RK_NO_REGISTER) {
        return rk_registers[reg].name;
    }
    if (entry == RK_ENTRY_FILLER) {
        return "(filler)";
    }
    return entry == RK_ENTRY_MARKER ? "(marker)" : "(unknown)";
}

/*
 * Append the fields of `entry`. Omit fixed fields that are 0 and default to 0.
 */
static void append_fields(GString *text, RkEntry entry)
{
    RkRegister reg = rk_entry_get_register(entry);

    for (RkField field = 0; field < RK_FIELD_COUNT; field++) {
        const RkFieldInfo *info = &rk_fields[field];
        uint32_t bits = rk_field_get(field, rk_entry_get_value(entry));

        if (info->reg == reg &&
            (info->is_variable || bits ||
             rk_registers[reg].default_value & info->mask)) {
            g_string_append_printf(text,
                                   bits > UINT16_MAX ? " %s=%#x" : " %s=%u",
                                   info->name, bits);
        }
    }
}

GString *rk_listing_disassemble(const GArray *entries)
{
    GString *text = g_string_new("entry block offset value    register\n");

    for (unsigned i = 0; i < entries->len; i++) {
        RkEntry entry = g_array_index(entries, RkEntry, i);

        g_string_append_printf(
            text, "%5u %04x  %04x   %08x %s", i, rk_entry_get_block(entry),
            rk_entry_get_offset(entry), rk_entry_get_value(entry),
            rk_entry_get_name(entry));
        append_fields(text, entry);
        g_string_append_c(text, '\n');
    }
    return text;
}
