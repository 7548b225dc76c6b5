/* SPDX-License-Identifier: MIT */
#include "host-tools/io/input-file.h"

#include <inttypes.h>

#include "host-tools/io/image.h"
#include "util/error.h"
#include "util/npy.h"
#include "util/terminal.h"

#define IMAGE_SUFFIXES ".png .jpg .jpeg .bmp"
#define RAW_SUFFIXES ".bin .raw .dat"

struct InputFile {
    char *name;
    Reader *reader;
    const GraphTensor *tensor;
    Conversion *conversion;
    bool can_reopen;
    bool needs_image_decode;
    Converter converter;
    size_t sample_bytes; /* of one sample in the file */
    uint8_t *raw_sample;
    int64_t sample_count; /* -1 for a raw pipe */
    uint64_t next_index;
};

bool input_file_has_sample_suffix(const char *path)
{
    return text_has_suffix(path, RAW_SUFFIXES " .npy " IMAGE_SUFFIXES);
}

/*
 * Reject known formats by extension, since their size could match a raw file's
 * by chance.
 */
[[nodiscard]]
static bool reject_unsupported_format(const char *path, GError **error)
{
    static const struct {
        const char *suffixes, *message;
    } formats[] = {
        { ".npz", "a NumPy archive is not supported; save one array with "
                  "numpy.save()" },
        { ".wav .mp3 .flac .ogg", "audio is not supported; compute the model's "
                                  "features and save them as .npy" },
        { ".csv .tsv .txt .json",
          "text is not supported; save the values as .npy" },
        { ".gif .tif .tiff .webp .heic .ppm .pgm .svg",
          "unsupported image format; save it as PNG, JPEG or BMP" },
        { ".zip .gz .tar .tgz .xz",
          "an archive is not supported; extract it first" },
        { ".tflite", "expected samples, got a TFLite model" },
    };

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        if (text_has_suffix(path, formats[i].suffixes)) {
            return fail_invalid_input(error, "%s", formats[i].message);
        }
    }
    return true;
}

[[nodiscard]]
static bool set_element_type(InputFile *file, NumberType type, GError **error)
{
    file->converter = (Converter){
        file->conversion,
        file->tensor,
        type,
        file->needs_image_decode
            ? VALUE_DOMAIN_PIXELS
            : infer_value_domain(file->conversion, file->tensor, type),
    };
    file->sample_bytes = file->tensor->elements * type.bytes;
    return converter_prepare(&file->converter, error);
}

static char *describe_sample(const InputFile *file)
{
    const Graph *graph = file->conversion->graph;
    GString *text = g_string_new("");

    if (file->converter.domain != VALUE_DOMAIN_BYTES) {
        g_autofree char *shape = graph_format_shape(file->tensor);
        g_autofree char *type = number_type_format_name(file->converter.type);

        g_string_printf(text, "%s %s", shape, type);
        return g_string_free(text, false);
    }
    for (int i = 0; i < graph->input_count; i++) {
        const GraphTensor *input = &graph->tensors[graph->inputs[i]];
        g_autofree char *description = graph_format_tensor(input);

        if (!file->tensor || file->tensor == input) {
            g_string_append_printf(text, "%s%s", text->len ? ", then " : "",
                                   description);
        }
    }
    return g_string_free(text, false);
}

static bool set_size_error(const InputFile *file, uint64_t bytes,
                           GError **error)
{
    g_autofree char *sample = describe_sample(file);

    return fail_invalid_input(
        error,
        "%" PRIu64 " byte%s, but expected one or more samples of "
        "%zu bytes each (%s)",
        bytes, get_plural_suffix(bytes), file->sample_bytes, sample);
}

[[nodiscard]]
static bool open_raw(InputFile *file, GError **error)
{
    NumberType type = file->conversion->raw_type;
    int64_t bytes = reader_get_remaining_bytes(file->reader);

    file->sample_bytes = file->tensor
                             ? file->tensor->bytes
                             : graph_get_sample_bytes(file->conversion->graph);
    if (type.bytes && !set_element_type(file, type, error)) {
        return false;
    }
    if (bytes >= 0 && (!bytes || bytes % file->sample_bytes)) {
        return set_size_error(file, bytes, error);
    }
    file->sample_count = bytes < 0 ? -1 : bytes / (int64_t)file->sample_bytes;
    return true;
}

/*
 * Return whether the trailing axes of `header` equal the shape of `tensor`,
 * ignoring axes of length 1, or are one flat axis of complete tensors. The
 * leading axes index samples.
 */
static bool is_shape_compatible(const NpyHeader *header,
                                const GraphTensor *tensor)
{
    int axis = header->rank - 1;

    if (header->rank == 1 ||
        (header->rank == 2 && header->shape[1] == tensor->elements)) {
        return header->element_count % tensor->elements == 0;
    }
    for (int tensor_axis = tensor->rank - 1; tensor_axis >= 0; tensor_axis--) {
        if (tensor->shape[tensor_axis] == 1) {
            continue;
        }
        while (axis >= 0 && header->shape[axis] == 1) {
            axis--;
        }
        if (axis < 0 ||
            header->shape[axis] != (uint64_t)tensor->shape[tensor_axis]) {
            return false;
        }
        axis--;
    }
    return true;
}

[[nodiscard]]
static bool open_npy(InputFile *file, GError **error)
{
    NpyHeader header;

    if (!npy_read_header(file->reader, &header, error)) {
        return false;
    }
    if (!header.element_count || !is_shape_compatible(&header, file->tensor)) {
        g_autofree char *shape = npy_format_shape(&header);
        g_autofree char *expected_shape = graph_format_shape(file->tensor);

        return fail_invalid_input(
            error,
            "an array of shape %s, but expected one or more "
            "samples of shape %s%s",
            shape, expected_shape,
            file->tensor->rank == 4 ? " (channels last)" : "");
    }
    file->sample_count = header.element_count / file->tensor->elements;
    return set_element_type(file, header.type, error);
}

[[nodiscard]]
static bool open_image(InputFile *file, GError **error)
{
    ImageShape shape;

    if (image_get_tensor_shape(file->tensor, &shape)) {
        conversion_add_note(
            file->conversion,
            g_strdup_printf("pictures %s to %dx%d %s",
                            file->conversion->crop ? "cropped and scaled"
                                                   : "scaled",
                            shape.width, shape.height,
                            shape.channels == 1 ? "grey" : "RGB"));
    }
    file->sample_count = 1;
    file->needs_image_decode = true;
    return set_element_type(file, NUMBER_TYPE_UINT8, error);
}

[[nodiscard]]
static bool open_by_format(InputFile *file, const char *path, GError **error)
{
    bool is_npy =
        reader_has_signature(file->reader, 0, NPY_MAGIC, strlen(NPY_MAGIC)) ||
        text_has_suffix(path, ".npy");
    bool is_image = image_has_signature(file->reader) ||
                    text_has_suffix(path, IMAGE_SUFFIXES);

    file->can_reopen = reader_get_remaining_bytes(file->reader) >= 0 &&
                       !g_str_equal(path, "-");
    if (!file->tensor &&
        (is_npy || is_image || file->conversion->raw_type.bytes)) {
        return fail_invalid_input(
            error,
            "the model has %d inputs: give --input once for "
            "each, or one raw file whose samples concatenate all inputs",
            file->conversion->graph->input_count);
    }
    if (is_npy) {
        return open_npy(file, error);
    }
    if (is_image) {
        return open_image(file, error);
    }
    return reject_unsupported_format(path, error) && open_raw(file, error);
}

InputFile *input_file_open(const char *path, const GraphTensor *tensor,
                           Conversion *conversion, GError **error)
{
    g_autoptr(InputFile) file = g_new0(InputFile, 1);

    file->name = g_strdup(reader_get_display_name(path));
    file->tensor = tensor;
    file->conversion = conversion;
    file->reader = reader_open(path, error);
    if (!file->reader || !open_by_format(file, path, error)) {
        g_prefix_error(error, "%s: ", file->name);
        return nullptr;
    }
    return g_steal_pointer(&file);
}

void input_file_free(InputFile *file)
{
    if (file) {
        reader_free(file->reader);
        g_free(file->raw_sample);
        g_free(file->name);
        g_free(file);
    }
}

int64_t input_file_get_sample_count(const InputFile *file)
{
    return file->sample_count;
}

bool input_file_can_reopen(const InputFile *file)
{
    return file->can_reopen;
}

bool input_file_skip(InputFile *file, uint64_t count, GError **error)
{
    file->next_index += count;
    if (!reader_skip(file->reader, count * file->sample_bytes, error)) {
        g_prefix_error(error, "%s: ", file->name);
        return false;
    }
    return true;
}

[[nodiscard]]
static bool decode_image(InputFile *file, GError **error)
{
    GBytes *pixels = image_read_pixels(file->reader, file->tensor,
                                       file->conversion->crop, error);

    if (pixels) {
        reader_replace_source(file->reader, pixels);
        file->needs_image_decode = false;
    }
    return pixels;
}

/* Return 1 on success, 0 at end of file, or -1 on error. */
[[nodiscard]]
static int read_sample(InputFile *file, uint8_t *sample, GError **error)
{
    bool needs_conversion = file->converter.domain != VALUE_DOMAIN_BYTES;
    ssize_t bytes;

    if ((int64_t)file->next_index == file->sample_count) {
        return 0;
    }
    if (file->needs_image_decode && !decode_image(file, error)) {
        return -1;
    }
    if (needs_conversion && !file->raw_sample) {
        file->raw_sample = g_malloc(file->sample_bytes);
    }
    bytes =
        reader_read(file->reader, needs_conversion ? file->raw_sample : sample,
                    file->sample_bytes, error);
    if ((size_t)bytes == file->sample_bytes) {
        if (file->tensor && !file->converter.type.bytes) {
            raw_statistics_add_sample(&file->conversion->raw_statistics,
                                      file->tensor, sample);
        }
        return !needs_conversion || converter_convert_sample(
                                        &file->converter, file->raw_sample,
                                        file->next_index, sample, error)
                   ? 1
                   : -1;
    }
    if (!bytes && file->next_index && file->sample_count < 0) {
        return 0;
    }
    if (bytes >= 0 && file->sample_count < 0) {
        set_size_error(file, file->next_index * file->sample_bytes + bytes,
                       error);
    } else if (bytes >= 0) {
        fail_invalid_input(error,
                           "the file is truncated: sample %" PRIu64
                           " has %zd of %zu bytes",
                           file->next_index, bytes, file->sample_bytes);
    }
    return -1;
}

ssize_t input_file_read(InputFile *file, uint8_t *samples, size_t stride,
                        size_t count, GError **error)
{
    for (size_t i = 0; i < count; i++, file->next_index++) {
        int status = read_sample(file, samples + i * stride, error);

        if (status < 0) {
            g_prefix_error(error, "%s: ", file->name);
            return -1;
        }
        if (!status) {
            return i;
        }
    }
    return count;
}
