/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/qemu/locate.h"

#include <elf.h>
#include <gio/gio.h>
#include <json-glib/json-glib.h>
#include <string.h>
#include <unistd.h>

constexpr int MONITOR_TIMEOUT_SECONDS = 5;

#define HMP_COMMAND_FORMAT                            \
    "{'execute':'human-monitor-command','arguments':" \
    "{'command-line':'%s','cpu-index':%d}}\n"

/*
 * Return the output of the next HMP command, skipping other QMP messages, or
 * nullptr on error.
 */
[[nodiscard]]
static char *read_hmp_response(GDataInputStream *stream)
{
    for (;;) {
        g_autofree char *line = g_data_input_stream_read_line_utf8(
            stream, nullptr, nullptr, nullptr);
        g_autoptr(JsonNode) root =
            line ? json_from_string(line, nullptr) : nullptr;
        JsonNode *response;

        if (!root || !JSON_NODE_HOLDS_OBJECT(root)) {
            return nullptr;
        }
        response = json_object_get_member(json_node_get_object(root), "return");
        if (response && json_node_get_value_type(response) == G_TYPE_STRING) {
            return json_node_dup_string(response);
        }
    }
}

/*
 * Get "info registers" and "info npu". Return false if QEMU does not respond.
 */
[[nodiscard]]
static bool query_monitor(int monitor_fd, int hart, char **registers,
                          char **npu)
{
    g_autoptr(GSocket) socket = g_socket_new_from_fd(dup(monitor_fd), nullptr);
    g_autoptr(GSocketConnection) connection = nullptr;
    g_autoptr(GDataInputStream) stream = nullptr;
    g_autofree char *request = g_strdup_printf(
        "{'execute':'qmp_capabilities'}" HMP_COMMAND_FORMAT HMP_COMMAND_FORMAT,
        "info registers", hart, "info npu", hart);

    if (!socket) {
        return false;
    }
    g_socket_set_timeout(socket, MONITOR_TIMEOUT_SECONDS);
    connection = g_socket_connection_factory_create_connection(socket);
    stream = g_data_input_stream_new(
        g_io_stream_get_input_stream(G_IO_STREAM(connection)));
    if (g_socket_send(socket, request, strlen(request), nullptr, nullptr) < 0) {
        return false;
    }
    *registers = read_hmp_response(stream);
    *npu = *registers ? read_hmp_response(stream) : nullptr;
    return *npu != nullptr;
}

/* Return the rest of the line of `text` that starts with `name`, or "". */
static char *find_field_value(const char *text, const char *name)
{
    g_autofree char *pattern = g_strdup_printf("^ *%s +([^\\r\\n]*)", name);
    g_auto(GStrv) parts =
        g_regex_split_simple(pattern, text, G_REGEX_MULTILINE, 0);

    return g_strdup(g_strv_length(parts) > 1 ? parts[1] : "");
}

[[nodiscard]]
static bool read_file_range(GBytes *file, uint64_t offset, void *item,
                            size_t bytes)
{
    const void *data = g_bytes_get_region(file, bytes, offset, 1);

    if (data) {
        memcpy(item, data, bytes);
    }
    return data != nullptr;
}

[[nodiscard]]
static bool read_section(GBytes *elf, unsigned index, Elf32_Shdr *section)
{
    Elf32_Ehdr header;

    return read_file_range(elf, 0, &header, sizeof(header)) &&
           index < header.e_shnum &&
           read_file_range(elf,
                           header.e_shoff + (uint64_t)index * sizeof(*section),
                           section, sizeof(*section));
}

[[nodiscard]]
static char *describe_symbol(GBytes *elf, const Elf32_Shdr *symbol_table,
                             const Elf32_Sym *symbol, uint32_t pc)
{
    Elf32_Shdr string_table;
    const char *text;

    if (!read_section(elf, symbol_table->sh_link, &string_table) ||
        symbol->st_name >= string_table.sh_size) {
        return nullptr;
    }
    text = g_bytes_get_region(elf, 1, string_table.sh_offset,
                              string_table.sh_size);
    return text ? g_strdup_printf(" in %.*s+0x%x",
                                  (int)(string_table.sh_size - symbol->st_name),
                                  text + symbol->st_name, pc - symbol->st_value)
                : nullptr;
}

[[nodiscard]]
static char *describe_function(const char *image_path, uint32_t pc)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(image_path, false, nullptr);
    g_autoptr(GBytes) elf = file ? g_mapped_file_get_bytes(file) : nullptr;
    Elf32_Shdr symbol_table;
    Elf32_Sym symbol;

    for (unsigned i = 0; elf && read_section(elf, i, &symbol_table); i++) {
        for (uint64_t offset = 0;
             symbol_table.sh_type == SHT_SYMTAB &&
             offset < symbol_table.sh_size &&
             read_file_range(elf, symbol_table.sh_offset + offset, &symbol,
                             sizeof(symbol));
             offset += sizeof(symbol)) {
            if (ELF32_ST_TYPE(symbol.st_info) == STT_FUNC &&
                pc - symbol.st_value < symbol.st_size) {
                return describe_symbol(elf, &symbol_table, &symbol, pc);
            }
        }
    }
    return nullptr;
}

char *locate_firmware(int monitor_fd, int hart, const char *image_path)
{
    g_autofree char *registers = nullptr;
    g_autofree char *npu = nullptr;
    g_autofree char *pc = nullptr;
    g_autofree char *status = nullptr;
    g_autofree char *function = nullptr;

    if (!query_monitor(monitor_fd, hart, &registers, &npu)) {
        return nullptr;
    }
    pc = find_field_value(registers, "pc");
    status = find_field_value(npu, "status");
    function = describe_function(image_path, g_ascii_strtoull(pc, nullptr, 16));
    return g_strdup_printf("at pc 0x%s%s, with the NPU %s", pc,
                           function ? function : "", status);
}
