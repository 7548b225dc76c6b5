/* SPDX-License-Identifier: MIT */
#include "util/npy.h"

#include <inttypes.h>
#include <stdckdint.h>

#include "util/error.h"

constexpr int MAGIC_BYTES = sizeof(NPY_MAGIC) - 1;
constexpr int VERSION_BYTES = 2;
constexpr int MAX_VERSION = 3;
constexpr int MAX_HEADER_BYTES = 1 << 16;
constexpr int MAX_FORTRAN_BYTES = 1 << 30;
constexpr uint64_t MAX_ELEMENT_COUNT = INT64_MAX / NUMBER_MAX_BYTES;

/* Set an error about the header. Always return false. */
static bool set_header_error(const char *reason, GError **error)
{
    return fail_invalid_input(error, "malformed .npy header: %s", reason);
}

[[nodiscard]]
static char *read_dictionary(Reader *reader, GError **error)
{
    uint8_t prefix[MAGIC_BYTES + VERSION_BYTES], field[sizeof(uint32_t)];
    NumberType length_type = { .kind = NUMBER_UNSIGNED };
    g_autofree char *text = nullptr;
    size_t length;

    if (!reader_read_exact(reader, prefix, sizeof(prefix), error)) {
        return nullptr;
    }
    if (memcmp(prefix, NPY_MAGIC, MAGIC_BYTES) != 0 || !prefix[MAGIC_BYTES] ||
        prefix[MAGIC_BYTES] > MAX_VERSION) {
        fail_invalid_input(error, "not a .npy file of version 1 to %d",
                           MAX_VERSION);
        return nullptr;
    }
    length_type.bytes =
        prefix[MAGIC_BYTES] == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
    if (!reader_read_exact(reader, field, length_type.bytes, error)) {
        return nullptr;
    }
    length = (size_t)number_decode(length_type, field);
    if (length > MAX_HEADER_BYTES) {
        fail_invalid_input(
            error,
            "malformed .npy header: length %zu exceeds the limit of %d bytes",
            length, MAX_HEADER_BYTES);
        return nullptr;
    }
    text = g_malloc0(length + 1);
    return reader_read_exact(reader, text, length, error)
               ? g_steal_pointer(&text)
               : nullptr;
}

/* Return group 1 of `pattern` in the value of `key`, or nullptr if none. */
static char *find_dictionary_value(const char *text, const char *key,
                                   const char *pattern)
{
    g_autofree char *entry =
        g_strdup_printf("['\"]%s['\"]\\s*:\\s*%s", key, pattern);
    g_autoptr(GRegex) regex = g_regex_new(entry, G_REGEX_RAW, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;

    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1)
                                                 : nullptr;
}

[[nodiscard]]
static bool parse_type(const char *text, NumberType *type, GError **error)
{
    g_autofree char *code = find_dictionary_value(
        text, "descr", "['\"]([<>|=]([iu][1248]|f[248]|b1))['\"]");

    if (!code) {
        return strstr(text, "descr")
                   ? fail_invalid_input(
                         error, "unsupported dtype: expected integers, floats "
                                "or booleans; convert the array with astype()")
                   : set_header_error("'descr' is missing", error);
    }
    type->big_endian = code[0] == '>';
    type->kind = (NumberKind)code[1];
    type->bytes = g_ascii_digit_value(code[2]);
    return true;
}

[[nodiscard]]
static bool add_axis(NpyHeader *header, const char *token, GError **error)
{
    guint64 length;

    if (header->rank == NPY_MAX_RANK) {
        return fail_invalid_input(
            error, "malformed .npy header: rank exceeds the limit of %d",
            NPY_MAX_RANK);
    }
    if (!g_ascii_string_to_unsigned(token, 10, 0, G_MAXINT64, &length,
                                    nullptr)) {
        return fail_invalid_input(
            error, "malformed .npy header: invalid axis length '%.40s'", token);
    }
    if (ckd_mul(&header->element_count, header->element_count, length) ||
        header->element_count > MAX_ELEMENT_COUNT) {
        return fail_invalid_input(
            error,
            "malformed .npy header: element count exceeds the "
            "limit of %" PRIu64,
            MAX_ELEMENT_COUNT);
    }
    header->shape[header->rank++] = length;
    return true;
}

[[nodiscard]]
static bool parse_dictionary(const char *text, NpyHeader *header,
                             GError **error)
{
    g_autofree char *order =
        find_dictionary_value(text, "fortran_order", "(True|False)");
    g_autofree char *shape =
        find_dictionary_value(text, "shape", "\\(([^)]*)\\)");
    g_auto(GStrv) tokens = nullptr;

    if (!order || !shape) {
        return set_header_error(
            "'fortran_order' or 'shape' is missing or invalid", error);
    }
    *header =
        (NpyHeader){ .fortran_order = order[0] == 'T', .element_count = 1 };
    /* Python 2 wrote an L after each length. */
    tokens = g_strsplit_set(shape, ", L", -1);
    for (char **token = tokens; *token; token++) {
        if (**token && !add_axis(header, *token, error)) {
            return false;
        }
    }
    return parse_type(text, &header->type, error);
}

/* Map `index` in C order to the element's index in Fortran order. */
static uint64_t get_fortran_index(const NpyHeader *header, uint64_t index)
{
    uint64_t result = 0;

    for (int axis = header->rank - 1; axis >= 0; axis--) {
        result = result * header->shape[axis] + index % header->shape[axis];
        index /= header->shape[axis];
    }
    return result;
}

[[nodiscard]]
static bool transpose_to_c_order(Reader *reader, const NpyHeader *header,
                                 GError **error)
{
    size_t element_bytes = header->type.bytes;
    g_autoptr(GBytes) stored =
        reader_read_to_end(reader, MAX_FORTRAN_BYTES, error);
    const uint8_t *source;
    uint8_t *destination;
    size_t bytes;

    if (!stored) {
        g_prefix_error(error, "an array in Fortran order: ");
        return false;
    }
    source = g_bytes_get_data(stored, &bytes);
    destination = g_memdup2(source, bytes);
    /* The caller reports a size mismatch. */
    if (bytes == header->element_count * element_bytes) {
        for (uint64_t i = 0; i < header->element_count; i++) {
            memcpy(destination + i * element_bytes,
                   source + get_fortran_index(header, i) * element_bytes,
                   element_bytes);
        }
    }
    reader_replace_source(reader, g_bytes_new_take(destination, bytes));
    return true;
}

bool npy_read_header(Reader *reader, NpyHeader *header, GError **error)
{
    g_autofree char *text = read_dictionary(reader, error);
    int64_t bytes, available_bytes;

    if (!text || !parse_dictionary(text, header, error) ||
        (header->fortran_order &&
         !transpose_to_c_order(reader, header, error))) {
        return false;
    }
    bytes = header->element_count * header->type.bytes;
    available_bytes = reader_get_remaining_bytes(reader);
    if (available_bytes >= 0 && available_bytes != bytes) {
        return fail_invalid_input(error,
                                  "the .npy header declares %" PRId64
                                  " bytes of data, but the file has %" PRId64,
                                  bytes, available_bytes);
    }
    return true;
}

char *npy_format_shape(const NpyHeader *header)
{
    GString *text = g_string_new("(");

    for (int axis = 0; axis < header->rank; axis++) {
        g_string_append_printf(text, "%s%" PRIu64, axis ? ", " : "",
                               header->shape[axis]);
    }
    g_string_append(text, header->rank == 1 ? ",)" : ")");
    return g_string_free(text, false);
}

GBytes *npy_encode_header(const NpyHeader *header)
{
    const uint8_t version_and_length[] = {
        1, 0, NPY_ENCODED_HEADER_BYTES - MAGIC_BYTES - VERSION_BYTES - 2, 0
    };
    NumberType type = header->type;
    char byte_order = type.big_endian ? '>' : '<';
    GString *text = g_string_new(NPY_MAGIC);
    g_autofree char *shape = npy_format_shape(header);

    g_string_append_len(text, (const char *)version_and_length,
                        sizeof(version_and_length));
    g_string_append_printf(
        text, "{'descr': '%c%c%u', 'fortran_order': %s, 'shape': %s, }",
        type.bytes == 1 ? '|' : byte_order, type.kind, type.bytes,
        header->fortran_order ? "True" : "False", shape);
    g_assert(text->len < NPY_ENCODED_HEADER_BYTES);
    g_string_append_printf(text, "%*s",
                           (int)(NPY_ENCODED_HEADER_BYTES - text->len), "\n");
    return g_string_free_to_bytes(text);
}
