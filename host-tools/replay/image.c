/* SPDX-License-Identifier: MIT */
#include "host-tools/replay/image.h"

#include <inttypes.h>

constexpr int MAX_IMAGE_MIB = 1024; /* more than all of the SoC's memory */

NpuTiming image_read_timing(Fields *f, JsonObject *parent)
{
    JsonObject *object = fields_get_object(f, parent, "timing");
    NpuTiming timing;

    timing.r_first = fields_get_number(f, object, "r_first", NPU_MAX_LATENCY);
    timing.r_gap = fields_get_number(f, object, "r_gap", NPU_MAX_LATENCY);
    timing.w_gap = fields_get_number(f, object, "w_gap", NPU_MAX_LATENCY);
    timing.b_delay = fields_get_number(f, object, "b_delay", NPU_MAX_LATENCY);
    if (!npu_timing_is_valid(&timing)) {
        fields_set_error(f,
                         "'r_first' (%u) and 'b_delay' (%u) must be at least 1",
                         timing.r_first, timing.b_delay);
    }
    return timing;
}

NpuSpan image_read_span(Fields *f, JsonObject *object)
{
    uint32_t base = fields_get_number(f, object, "address", UINT32_MAX);

    return (NpuSpan){ base, fields_get_number(f, object, "length",
                                              NPU_ADDRESS_SPACE - base) };
}

static void clear_region(gpointer region)
{
    g_free(((NpuRegion *)region)->host);
}

GArray *image_new(void)
{
    GArray *regions = g_array_new(false, false, sizeof(NpuRegion));

    g_array_set_clear_func(regions, clear_region);
    return regions;
}

GArray *image_copy(const GArray *regions)
{
    GArray *copy = image_new();

    for (guint i = 0; i < regions->len; i++) {
        NpuRegion region = g_array_index(regions, NpuRegion, i);

        region.host = g_memdup2(region.host, region.size);
        g_array_append_val(copy, region);
    }
    return copy;
}

static uint8_t generate_seeded_byte(uint32_t seed, uint32_t index)
{
    uint32_t x = seed + index * 0x9e3779b9u;

    x = (x ^ x >> 16) * 0x85ebca6bu;
    x = (x ^ x >> 13) * 0xc2b2ae35u;
    return x ^ x >> 16;
}

static void fill_from_seed(Fields *f, JsonObject *object, NpuRegion *region)
{
    uint32_t seed = fields_get_number(f, object, "seed", UINT32_MAX);
    const char *rule = fields_get_string(f, object, "rule");

    for (uint32_t i = 0; i < region->size; i++) {
        region->host[i] = generate_seeded_byte(seed, i);
    }
    if (g_str_equal(rule, "weights")) {
        uint32_t tail = fields_get_number(f, object, "tail_from", UINT32_MAX);
        uint32_t lanes = fields_get_number(f, object, "tail_lanes", NPU_LANES);

        for (uint32_t i = 0; i < region->size; i++) {
            region->host[i] += region->host[i] == (uint8_t)INT8_MIN;
            if (i >= tail && i % NPU_LANES >= lanes) {
                region->host[i] = 0;
            }
        }
    } else if (!g_str_equal(rule, "bytes")) {
        fields_set_error(
            f, "'rule' is '%.64s', but must be one of: bytes, weights", rule);
    }
}

static void fill_from_hex(Fields *f, JsonObject *object, NpuRegion *region)
{
    const char *hex = fields_get_string(f, object, "hex");
    size_t digits = 2 * (size_t)region->size;

    if (strspn(hex, "0123456789abcdefABCDEF") != digits || hex[digits]) {
        fields_set_error(f, "'hex' at 0x%08x must be %zu hexadecimal digits",
                         region->base, digits);
        return;
    }
    for (size_t i = 0; i < region->size; i++) {
        region->host[i] = g_ascii_xdigit_value(hex[2 * i]) << 4 |
                          g_ascii_xdigit_value(hex[2 * i + 1]);
    }
}

static void apply_patches(Fields *f, JsonObject *object, NpuRegion *region)
{
    JsonNode *patches = fields_find(object, "patch");

    for (guint i = 0; i < fields_get_length(f, patches, "patch"); i++) {
        JsonNode *pair = fields_get_element(patches, i);

        if (fields_get_length(f, pair, "patch") != 2) {
            fields_set_error(f, "'patch' element %u must be [offset, byte]", i);
            return;
        }
        uint32_t offset = fields_convert_number(f, fields_get_element(pair, 0),
                                                "patch", region->size - 1);

        region->host[offset] = fields_convert_number(
            f, fields_get_element(pair, 1), "patch", UINT8_MAX);
    }
}

static NpuRegion *add_region(Vector *vector, NpuSpan span)
{
    NpuRegion region = {
        .base = span.base,
        .size = span.length,
        .host = g_malloc0(span.length),
        .timing = vector->timing,
    };

    g_array_append_val(vector->regions, region);
    return &g_array_index(vector->regions, NpuRegion, vector->regions->len - 1);
}

static void fill_region(Fields *f, JsonObject *object, NpuRegion *region)
{
    if (fields_find(object, "timing")) {
        region->timing = image_read_timing(f, object);
    }
    if (fields_find(object, "hex")) {
        fill_from_hex(f, object, region);
    } else if (fields_find(object, "fill")) {
        memset(region->host, fields_get_number(f, object, "fill", UINT8_MAX),
               region->size);
    } else if (fields_find(object, "seed")) {
        fill_from_seed(f, object, region);
    } else {
        fields_set_error(f,
                         "the region at 0x%08x needs 'hex', 'fill' or 'seed'",
                         region->base);
    }
    apply_patches(f, object, region);
}

static gint compare_region_addresses(gconstpointer a, gconstpointer b)
{
    const NpuRegion *left = a, *right = b;

    return (left->base > right->base) - (left->base < right->base);
}

static void read_regions(Fields *f, JsonNode *memory, Vector *vector)
{
    GArray *regions = vector->regions;
    uint64_t total_bytes = 0;

    for (guint i = 0; i < fields_get_length(f, memory, "memory"); i++) {
        JsonObject *object =
            fields_convert_object(f, fields_get_element(memory, i), "memory");
        NpuSpan span = image_read_span(f, object);

        total_bytes += span.length;
        if (total_bytes >> 20 >= MAX_IMAGE_MIB) {
            fields_set_error(f,
                             "'memory' totals at least %" PRIu64
                             " bytes, but must be under %d MiB",
                             total_bytes, MAX_IMAGE_MIB);
        } else if (span.length) {
            fill_region(f, object, add_region(vector, span));
        }
    }
    g_array_sort(regions, compare_region_addresses);
    for (guint i = 1; i < regions->len; i++) {
        const NpuRegion *region = &g_array_index(regions, NpuRegion, i);

        if (region->base - region[-1].base < region[-1].size) {
            fields_set_error(f, "the regions at 0x%08x and 0x%08x overlap",
                             region[-1].base, region->base);
        }
    }
}

/*
 * Copy `bytes` to `span`: overwrite existing regions, and add new ones in gaps.
 */
static void write_bytes(Vector *vector, NpuSpan span, const uint8_t *bytes)
{
    while (span.length) {
        NpuRegionMap map = { (NpuRegion *)vector->regions->data,
                             vector->regions->len };
        NpuWindow window = {};

        npu_make_region_memory(&map).resolve(&map, span.base, true, &window);
        NpuSpan segment = { span.base, MIN(span.length, window.length) };

        memcpy(window.host ? window.host : add_region(vector, segment)->host,
               bytes, segment.length);
        bytes += segment.length;
        span = (NpuSpan){ span.base + segment.length,
                          span.length - segment.length };
    }
    g_array_sort(vector->regions, compare_region_addresses);
}

static void read_descriptors(Fields *f, JsonNode *list, Vector *vector)
{
    guint count = fields_get_length(f, list, "descriptors");

    if (count < 1 || count > NPU_MAX_JOB_COUNT) {
        fields_set_error(f, "'descriptors' has %u elements, expected 1 to %d",
                         count, NPU_MAX_JOB_COUNT);
        return;
    }
    g_autofree uint32_t *words = g_new0(uint32_t, count *NPU_DESCRIPTOR_WORDS);

    for (guint i = 0; i < count && !f->error; i++) {
        JsonNode *descriptor = fields_get_element(list, i);
        guint word_count = fields_get_length(f, descriptor, "descriptors");

        if (word_count != NPU_DESCRIPTOR_WORDS) {
            fields_set_error(f, "descriptor %u has %u words, expected %d", i,
                             word_count, NPU_DESCRIPTOR_WORDS);
        }
        for (guint w = 0; w < NPU_DESCRIPTOR_WORDS && !f->error; w++) {
            uint32_t word =
                fields_convert_number(f, fields_get_element(descriptor, w),
                                      "descriptors", UINT32_MAX);

            words[i * NPU_DESCRIPTOR_WORDS + w] = GUINT32_TO_LE(word);
        }
    }
    NpuSpan span = { vector->job_base,
                     MIN((uint64_t)count * NPU_DESCRIPTOR_BYTES,
                         NPU_ADDRESS_SPACE - vector->job_base) };

    vector->job_count = count;
    write_bytes(vector, span, (const uint8_t *)words);
}

void image_read(Fields *f, JsonObject *line, Vector *vector)
{
    read_regions(f, fields_find(line, "memory"), vector);
    read_descriptors(f, fields_find(line, "descriptors"), vector);
}
