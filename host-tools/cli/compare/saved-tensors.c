/* SPDX-License-Identifier: MIT */
#include "host-tools/cli/compare/saved-tensors.h"

#include <sys/stat.h>

#include "util/error.h"
#include "util/terminal.h"

#define MAGIC "RSNPUTEN"

constexpr int VERSION = 1;
constexpr int MAGIC_BYTES = sizeof(MAGIC) - 1;
constexpr int HASH_BYTES = 32;

/* These values are in the file format. Do not renumber them. */
typedef enum RecordTag : uint32_t {
    TAG_NONE,   /* never valid in a file */
    TAG_SAMPLE, /* `index` is the sample's; its records follow */
    TAG_RESULT,
    TAG_TENSOR, /* `index` is the tensor's */
    TAG_BACKEND,
    TAG_DESCRIPTION,
} RecordTag;

/* Both structures are little-endian in the file, and have no padding. */
typedef struct FileHeader {
    char magic[MAGIC_BYTES];
    uint32_t version;
    uint8_t model_hash[HASH_BYTES];
} FileHeader;

typedef struct RecordHeader {
    RecordTag tag;
    uint32_t bytes;
    uint64_t index;
} RecordHeader;

struct SavedTensorsWriter {
    Output *output;
    const Graph *graph;
    GChecksum *hash;
    bool has_header;
};

struct SavedTensorsReader {
    const Graph *graph;
    GBytes *bytes;
    size_t next, end; /* byte offsets of records */
    uint64_t sample_count;
};

static void hash_bytes(const void *data, size_t bytes, uint8_t *digest)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    size_t digest_bytes = HASH_BYTES;

    g_checksum_update(hash, data, bytes);
    g_checksum_get_digest(hash, digest, &digest_bytes);
}

static FileHeader build_file_header(const Graph *graph)
{
    FileHeader header = { .version = GUINT32_TO_LE(VERSION) };

    memcpy(header.magic, MAGIC, MAGIC_BYTES);
    hash_bytes(g_bytes_get_data(graph->source, nullptr),
               g_bytes_get_size(graph->source), header.model_hash);
    return header;
}

SavedTensorsWriter *saved_tensors_writer_new(Output *output, const Graph *graph)
{
    SavedTensorsWriter *writer = g_new0(SavedTensorsWriter, 1);

    writer->output = output;
    writer->graph = graph;
    writer->hash = g_checksum_new(G_CHECKSUM_SHA256);
    return writer;
}

void saved_tensors_writer_free(SavedTensorsWriter *writer)
{
    if (writer) {
        g_checksum_free(writer->hash);
        g_free(writer);
    }
}

[[nodiscard]]
static bool write_bytes(SavedTensorsWriter *writer, const void *data,
                        size_t bytes, GError **error)
{
    g_checksum_update(writer->hash, data, bytes);
    return output_write(writer->output, data, bytes, error);
}

[[nodiscard]]
static bool write_record(SavedTensorsWriter *writer, RecordTag tag,
                         uint64_t index, GBytes *payload, GError **error)
{
    size_t bytes;
    const void *data = g_bytes_get_data(payload, &bytes);
    RecordHeader record = { GUINT32_TO_LE(tag), GUINT32_TO_LE(bytes),
                            GUINT64_TO_LE(index) };

    if (!writer->has_header) {
        FileHeader header = build_file_header(writer->graph);

        writer->has_header = true;
        if (!write_bytes(writer, &header, sizeof(header), error)) {
            return false;
        }
    }
    return write_bytes(writer, &record, sizeof(record), error) &&
           write_bytes(writer, data, bytes, error);
}

[[nodiscard]]
static bool write_text_record(SavedTensorsWriter *writer, RecordTag tag,
                              const char *text, GError **error)
{
    g_autoptr(GBytes) payload = g_bytes_new_static(text, strlen(text));

    return write_record(writer, tag, 0, payload, error);
}

bool saved_tensors_write_sample(SavedTensorsWriter *writer,
                                const LayerOutputs *layers, GError **error)
{
    bool ok = write_record(writer, TAG_SAMPLE, layers->index, layers->sample,
                           error) &&
              write_record(writer, TAG_RESULT, 0, layers->result, error);

    for (int i = 0; ok && i < layers->graph->tensor_count; i++) {
        ok = !layers->tensors[i] ||
             write_record(writer, TAG_TENSOR, i, layers->tensors[i], error);
    }
    return ok;
}

bool saved_tensors_write_trailer(SavedTensorsWriter *writer,
                                 const BackendInfo *info, GError **error)
{
    uint8_t digest[HASH_BYTES];
    size_t digest_bytes = sizeof(digest);

    if (!write_text_record(writer, TAG_BACKEND, info->name, error) ||
        !write_text_record(writer, TAG_DESCRIPTION, info->description, error)) {
        return false;
    }
    g_checksum_get_digest(writer->hash, digest, &digest_bytes);
    return output_write(writer->output, digest, digest_bytes, error);
}

/*
 * Read the next record's header into *record and return its payload, without
 * advancing. Return nullptr if no complete record remains.
 */
[[nodiscard]]
static GBytes *peek_record(const SavedTensorsReader *reader,
                           RecordHeader *record)
{
    const uint8_t *data = g_bytes_get_data(reader->bytes, nullptr);
    size_t start = reader->next + sizeof(*record);

    if (start > reader->end) {
        return nullptr;
    }
    memcpy(record, data + reader->next, sizeof(*record));
    *record = (RecordHeader){ GUINT32_FROM_LE(record->tag),
                              GUINT32_FROM_LE(record->bytes),
                              GUINT64_FROM_LE(record->index) };
    return record->bytes <= reader->end - start
               ? g_bytes_new_from_bytes(reader->bytes, start, record->bytes)
               : nullptr;
}

static bool is_valid_record(const Graph *graph, const RecordHeader *record,
                            RecordTag previous)
{
    if ((previous == TAG_SAMPLE) != (record->tag == TAG_RESULT)) {
        return false;
    }
    switch (record->tag) {
    case TAG_SAMPLE:
        return previous < TAG_BACKEND &&
               record->bytes == graph_get_sample_bytes(graph);
    case TAG_RESULT:
        return record->bytes == graph_get_result_bytes(graph);
    case TAG_TENSOR:
        return (previous == TAG_RESULT || previous == TAG_TENSOR) &&
               record->index < (uint64_t)graph->tensor_count &&
               record->bytes == graph->tensors[record->index].bytes;
    case TAG_BACKEND:
        return previous < TAG_BACKEND;
    default:
        return record->tag == TAG_DESCRIPTION && previous == TAG_BACKEND;
    }
}

static char *decode_text_payload(GBytes *payload)
{
    size_t bytes;
    const char *data = g_bytes_get_data(payload, &bytes);
    g_autofree char *text = g_strndup(bytes ? data : "", bytes);

    return text_make_printable(text);
}

[[nodiscard]]
static bool scan_records(SavedTensorsReader *reader, BackendInfo *info)
{
    RecordHeader record = {};

    for (reader->next = sizeof(FileHeader); reader->next < reader->end;
         reader->next += sizeof(record) + record.bytes) {
        RecordTag previous = record.tag;
        g_autoptr(GBytes) payload = peek_record(reader, &record);

        if (!payload || !is_valid_record(reader->graph, &record, previous)) {
            return false;
        }
        reader->sample_count += record.tag == TAG_SAMPLE;
        if (record.tag == TAG_BACKEND) {
            info->name = decode_text_payload(payload);
        } else if (record.tag == TAG_DESCRIPTION) {
            info->description = decode_text_payload(payload);
        }
    }
    if (record.tag != TAG_DESCRIPTION) {
        return false;
    }
    reader->next = sizeof(FileHeader);
    return true;
}

[[nodiscard]]
static bool validate_file(SavedTensorsReader *reader, BackendInfo *info,
                          GError **error)
{
    size_t bytes;
    const uint8_t *data = g_bytes_get_data(reader->bytes, &bytes);
    FileHeader expected = build_file_header(reader->graph), header;
    uint8_t digest[HASH_BYTES];

    if (bytes < sizeof(header) + HASH_BYTES ||
        memcmp(data, MAGIC, MAGIC_BYTES) != 0) {
        return fail_invalid_input(error,
                                  "not a file from 'rsnpu run --save-tensors'");
    }
    memcpy(&header, data, sizeof(header));
    if (header.version != expected.version) {
        return fail_invalid_input(
            error, "unsupported format version %u: expected version %d",
            GUINT32_FROM_LE(header.version), VERSION);
    }
    reader->end = bytes - HASH_BYTES;
    hash_bytes(data, reader->end, digest);
    if (memcmp(digest, data + reader->end, HASH_BYTES) != 0) {
        return fail_invalid_input(
            error, "checksum mismatch: the file is truncated or corrupt");
    }
    if (memcmp(header.model_hash, expected.model_hash, HASH_BYTES) != 0) {
        return fail_invalid_input(
            error,
            "model hash mismatch: the file was saved from another model");
    }
    return scan_records(reader, info) ||
           fail_invalid_input(
               error,
               "the record at offset %zu is missing or does not match "
               "the model",
               reader->next);
}

SavedTensorsReader *saved_tensors_reader_open(const char *path,
                                              const Graph *graph,
                                              BackendInfo *info, GError **error)
{
    g_autoptr(GMappedFile) mapped = nullptr;
    struct stat status;
    SavedTensorsReader *reader;

    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail_invalid_input(error, "%s: no such regular file", path);
        return nullptr;
    }
    mapped = g_mapped_file_new(path, false, error);
    if (!mapped) {
        return nullptr;
    }
    reader = g_new0(SavedTensorsReader, 1);
    reader->graph = graph;
    reader->bytes = g_mapped_file_get_bytes(mapped);
    if (!validate_file(reader, info, error)) {
        g_prefix_error(error, "%s: ", path);
        g_clear_pointer(&reader, saved_tensors_reader_free);
    }
    return reader;
}

uint64_t saved_tensors_get_sample_count(const SavedTensorsReader *reader)
{
    return reader->sample_count;
}

LayerOutputs *saved_tensors_read_sample(SavedTensorsReader *reader)
{
    LayerOutputs *layers = nullptr;

    for (;;) {
        RecordHeader record = {};
        g_autoptr(GBytes) payload = peek_record(reader, &record);
        GBytes **slot;

        if (!layers && record.tag == TAG_SAMPLE) {
            layers = layer_outputs_new(reader->graph, record.index);
            slot = &layers->sample;
        } else if (layers && record.tag == TAG_RESULT) {
            slot = &layers->result;
        } else if (layers && record.tag == TAG_TENSOR) {
            slot = &layers->tensors[record.index];
        } else {
            return layers;
        }
        g_bytes_unref(*slot);
        *slot = g_steal_pointer(&payload);
        reader->next += sizeof(record) + record.bytes;
    }
}

void saved_tensors_reader_free(SavedTensorsReader *reader)
{
    if (reader) {
        g_bytes_unref(reader->bytes);
        g_free(reader);
    }
}
