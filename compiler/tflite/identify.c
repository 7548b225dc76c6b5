/* SPDX-License-Identifier: MIT */
/* Recognize file formats by their signatures. */
#include "compiler/tflite/identify.h"

#include "compiler/tflite/schema.h"
#include "util/error.h"

#define CONVERT_HINT \
    "Convert it with tf.lite.TFLiteConverter, using full INT8 quantisation"

typedef struct FileContents {
    const uint8_t *bytes;
    size_t size;
} FileContents;

static bool has_signature(FileContents file, size_t offset, const char *text)
{
    return file.size >= offset + strlen(text) &&
           !memcmp(file.bytes + offset, text, strlen(text));
}

static bool contains_text(FileContents file, const char *text)
{
    return memmem(file.bytes, file.size, text, strlen(text));
}

/*
 * Return the version in field 1 of a protocol buffer, or 0. The format has no
 * signature, but both ONNX and SavedModel start with a version, followed by a
 * nested field. Only ONNX has versions above 2.
 */
static int get_protobuf_version(FileContents file)
{
    constexpr int VERSION_TAG = 0x08;
    constexpr int WIRE_TYPE_MASK = 7;
    constexpr int WIRE_NESTED = 2;

    return file.size > 2 && file.bytes[0] == VERSION_TAG &&
                   (file.bytes[2] & WIRE_TYPE_MASK) == WIRE_NESTED
               ? file.bytes[1]
               : 0;
}

static const char *describe_archive(FileContents file)
{
    if (contains_text(file, "config.json")) {
        return "a Keras model (.keras). " CONVERT_HINT;
    }
    if (contains_text(file, "data.pkl")) {
        return "a PyTorch checkpoint. Export it to TFLite with INT8 "
               "quantisation";
    }
    return "a ZIP archive, such as a Keras model (.keras). " CONVERT_HINT;
}

static const char *describe_format(FileContents file)
{
    if (has_signature(file, 0, "\x89HDF")) {
        return "an HDF5 file, such as a Keras model (.h5). " CONVERT_HINT;
    }
    if (has_signature(file, 0, "PK\3\4")) {
        return describe_archive(file);
    }
    if (has_signature(file, 0, "version https://git-lfs")) {
        return "a Git LFS pointer. Run git lfs pull to get the model";
    }
    if (has_signature(file, 0, "\x1f\x8b")) {
        return "a gzip file. Decompress it first";
    }
    if (has_signature(file, 0, "{")) {
        return "JSON. If it is a package's npu.json, pass the package "
               "directory";
    }
    if (has_signature(file, 0, "\x93NUMPY")) {
        return "a NumPy array. Pass the model first, and samples after --input";
    }
    if (get_protobuf_version(file) == 1) {
        return "a TensorFlow SavedModel. " CONVERT_HINT;
    }
    if (get_protobuf_version(file) > 2) {
        return "an ONNX model. Export its network to TFLite with INT8 "
               "quantisation";
    }
    return nullptr;
}

bool tflite_check_format(GBytes *bytes, GError **error)
{
    FileContents file;
    const char *description;

    file.bytes = g_bytes_get_data(bytes, &file.size);
    if (has_signature(file, TFLITE_IDENTIFIER_OFFSET, TFLITE_IDENTIFIER)) {
        return true;
    }
    if (file.size < TFLITE_IDENTIFIER_OFFSET + strlen(TFLITE_IDENTIFIER)) {
        return fail_invalid_input(
            error, "not a TFLite model: the file is %s (%zu bytes)",
            file.size ? "truncated" : "empty", file.size);
    }
    description = describe_format(file);
    if (description) {
        return fail_invalid_input(error, "not a TFLite model but %s",
                                  description);
    }
    return fail_invalid_input(
        error,
        "not a TFLite model: the identifier " TFLITE_IDENTIFIER
        " is missing at offset %d",
        TFLITE_IDENTIFIER_OFFSET);
}
