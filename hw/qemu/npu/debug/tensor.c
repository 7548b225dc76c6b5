/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Monitor commands that print a descriptor's operands or save them as .npy. */
#include "qemu/osdep.h"
#include "qapi/error.h"
#include "qemu/bswap.h"
#include "hw/qemu/npu/debug/commands.h"
#include "hw/qemu/npu/parse.h"

constexpr int RANK = 3;
constexpr int DEFAULT_VALUE_COUNT = 1024;
constexpr int MAX_VALUE_COUNT = 65536;
constexpr int INT8_COLUMNS = 12;
constexpr int INT32_COLUMNS = 4;
constexpr int NPY_ALIGNMENT = 64;

/* Planes of rows of elements; only planes may have gaps between them. */
typedef struct Tensor {
    uint32_t base;
    uint32_t shape[RANK];
    uint32_t plane_bytes;
    uint32_t element_bytes;
    const char *axes;
    const int32_t *zero_point; /* nullptr unless this is an activation */
} Tensor;

static Tensor make_activation_tensor(const NpuTensor *t, uint32_t h, uint32_t w,
                                     uint32_t c)
{
    return (Tensor){
        .base = t->base,
        .shape = { h, w, c },
        .plane_bytes = t->row_bytes,
        .element_bytes = sizeof(int8_t),
        .axes = "y, x, channel",
        .zero_point = &t->zero,
    };
}

static Tensor make_weight_tensor(const NpuDescriptor *d)
{
    uint32_t k = npu_get_reduction_length(d);

    return (Tensor){
        .base = d->weight_base,
        .shape = { DIV_ROUND_UP(d->out_c, NPU_LANES), k, NPU_LANES },
        .plane_bytes = k * NPU_LANES,
        .element_bytes = sizeof(int8_t),
        .axes = "group, k, lane",
    };
}

static Tensor make_param_tensor(const NpuDescriptor *d)
{
    uint32_t entry_count = d->opcode == NPU_OP_ADD ? 1 : d->out_c;

    return (Tensor){
        .base = d->param_base,
        .shape = { 1, entry_count,
                   d->param_bytes / entry_count / sizeof(int32_t) },
        .plane_bytes = d->param_bytes,
        .element_bytes = sizeof(int32_t),
        .axes = "0, record, word",
    };
}

[[nodiscard]]
static bool find_operand(const NpuDescriptor *d, const char *name, Tensor *t)
{
    if (g_str_equal(name, "input0") || g_str_equal(name, "input")) {
        *t = make_activation_tensor(&d->input0, d->in_h, d->in_w, d->in_c);
    } else if (g_str_equal(name, "input1") && d->input1.bytes) {
        *t = make_activation_tensor(&d->input1, d->in_h, d->in_w, d->in_c);
    } else if (g_str_equal(name, "output")) {
        *t = make_activation_tensor(&d->output, d->out_h, d->out_w, d->out_c);
    } else if (g_str_equal(name, "weights") && d->weight_bytes) {
        *t = make_weight_tensor(d);
    } else if (g_str_equal(name, "params") && d->param_bytes) {
        *t = make_param_tensor(d);
    } else {
        return false;
    }
    return true;
}

[[nodiscard]]
static bool find_tensor(const Apb4Npu *s, const char *index_text,
                        const char *name, DescriptorInfo *info, Tensor *t,
                        Error **errp)
{
    if (!apb4_npu_find_descriptor(s, index_text, info, errp)) {
        return false;
    }
    if (info->error.code != NPU_FAULT_NONE) {
        error_setg(errp, "descriptor %u is not valid: %s", info->index,
                   info->error.text);
        return false;
    }
    if (!find_operand(&info->decoded, name, t)) {
        error_setg(
            errp,
            "descriptor %u has no operand '%s'; it has input0, output%s%s%s",
            info->index, name, info->decoded.input1.bytes ? ", input1" : "",
            info->decoded.weight_bytes ? ", weights" : "",
            info->decoded.param_bytes ? ", params" : "");
        return false;
    }
    return true;
}

static uint64_t get_row_count(const Tensor *t)
{
    return (uint64_t)t->shape[0] * t->shape[1];
}

[[nodiscard]]
static bool append_row(const Apb4Npu *s, const Tensor *t, uint64_t row,
                       GByteArray *data, Error **errp)
{
    uint32_t bytes = t->shape[2] * t->element_bytes;
    uint64_t address = t->base + row / t->shape[1] * t->plane_bytes +
                       row % t->shape[1] * bytes;

    g_byte_array_set_size(data, data->len + bytes);
    if (!apb4_npu_read_memory(s, address, data->data + data->len - bytes,
                              bytes)) {
        error_setg(errp, "the NPU has no memory at 0x%08" PRIx64 "+%u", address,
                   bytes);
        return false;
    }
    return true;
}

/* Short rows of one plane share a line. `column` counts the values on it. */
static void print_row(const Tensor *t, uint64_t row, const uint8_t *data,
                      unsigned *column, GString *out)
{
    bool is_int8 = t->element_bytes == sizeof(int8_t);
    unsigned columns = is_int8 ? INT8_COLUMNS : INT32_COLUMNS;

    if (row % t->shape[1] == 0 || *column + t->shape[2] > columns) {
        *column = 0;
    }
    for (uint32_t i = 0; i < t->shape[2]; i++, ++*column) {
        if (*column % columns == 0) {
            g_autofree char *coordinates =
                g_strdup_printf("[%" PRIu64 ",%" PRIu64 ",%u]",
                                row / t->shape[1], row % t->shape[1], i);

            g_string_append_printf(out, "\n%-12s", coordinates);
        }
        if (is_int8) {
            g_string_append_printf(out, " %4d", (int8_t)data[i]);
        } else {
            g_string_append_printf(out, " %11d",
                                   ldl_le_p(data + i * sizeof(int32_t)));
        }
    }
}

static void print_heading(const Tensor *t, GString *out)
{
    g_string_append_printf(out, "int%u %ux%ux%u (%s) at 0x%08x",
                           t->element_bytes * BITS_PER_BYTE, t->shape[0],
                           t->shape[1], t->shape[2], t->axes, t->base);
    if (t->zero_point) {
        g_string_append_printf(out, ", zero point %d", *t->zero_point);
    }
}

void apb4_npu_show_tensor(Apb4Npu *s, char **args, GString *out, Error **errp)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    unsigned arg_count = g_strv_length(args), column = 0;
    uint64_t first = 0, count;
    DescriptorInfo info;
    Tensor t;

    if (!find_tensor(s, args[0], args[1] ?: "output", &info, &t, errp)) {
        return;
    }
    count = DIV_ROUND_UP(DEFAULT_VALUE_COUNT, t.shape[2]);
    if ((arg_count > 2 &&
         !npu_parse_number(args[2], "the first position", 0,
                           get_row_count(&t) - 1, &first, errp)) ||
        (arg_count > 3 &&
         !npu_parse_number(args[3], "the count", 1,
                           MAX_VALUE_COUNT / t.shape[2], &count, errp))) {
        return;
    }
    count = MIN(count, get_row_count(&t) - first);
    print_heading(&t, out);
    for (uint64_t row = first; row < first + count; row++) {
        if (!append_row(s, &t, row, g_byte_array_set_size(data, 0), errp)) {
            return;
        }
        print_row(&t, row, data->data, &column, out);
    }
    g_string_append_c(out, '\n');
    if (count < get_row_count(&t)) {
        g_string_append_printf(out, "(%" PRIu64 " of %" PRIu64 " positions)\n",
                               count, get_row_count(&t));
    }
}

/* An activation gets a batch axis of 1, as in its TensorFlow Lite model. */
static GByteArray *build_npy_header(const Tensor *t)
{
    static const uint8_t magic[] = { 0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0 };
    g_autoptr(GString) text = g_string_new(nullptr);
    GByteArray *header = g_byte_array_new();
    uint16_t length;

    g_string_printf(text,
                    "{'descr': '%s', 'fortran_order': False, "
                    "'shape': (%s%u, %u, %u)}",
                    t->element_bytes == sizeof(int8_t) ? "|i1" : "<i4",
                    t->zero_point ? "1, " : "", t->shape[0], t->shape[1],
                    t->shape[2]);
    while ((sizeof(magic) + sizeof(length) + text->len + 1) % NPY_ALIGNMENT) {
        g_string_append_c(text, ' ');
    }
    g_string_append_c(text, '\n');
    length = cpu_to_le16(text->len);
    g_byte_array_append(header, magic, sizeof(magic));
    g_byte_array_append(header, (const uint8_t *)&length, sizeof(length));
    return g_byte_array_append(header, (const uint8_t *)text->str, text->len);
}

void apb4_npu_save_tensor(Apb4Npu *s, char **args, GString *out, Error **errp)
{
    g_autoptr(GByteArray) file = nullptr;
    g_autoptr(GError) error = nullptr;
    const char *path = args[2];
    struct stat status;
    DescriptorInfo info;
    Tensor t;

    if (!find_tensor(s, args[0], args[1], &info, &t, errp)) {
        return;
    }
    /* g_file_set_contents() renames over `path`, replacing a special file. */
    if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
        error_setg(errp, "'%s' is not a regular file", path);
        return;
    }
    file = build_npy_header(&t);
    for (uint64_t row = 0; row < get_row_count(&t); row++) {
        if (!append_row(s, &t, row, file, errp)) {
            return;
        }
    }
    if (!g_file_set_contents(path, (char *)file->data, file->len, &error)) {
        error_setg(errp, "%s", error->message);
        return;
    }
    g_string_append_printf(out, "Saved %s: ", path);
    print_heading(&t, out);
    g_string_append_c(out, '\n');
}
