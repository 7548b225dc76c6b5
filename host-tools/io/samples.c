/* SPDX-License-Identifier: MIT */
#include "host-tools/io/samples.h"

#include <inttypes.h>
#include <math.h>

#include "host-tools/io/random-samples.h"
#include "util/error.h"
#include "util/option-values.h"
#include "util/terminal.h"

#define RAW_TYPES "int8|uint8|float32"
#define FIT_MODES "stretch|crop"

constexpr int DEFAULT_SEED = 1;
constexpr int MAX_SHARDS = 1000000;
/*
 * Warn if over 1 value in this many saturates. Calibration leaves a few
 * outliers; more indicate a wrong range.
 */
constexpr int SATURATION_WARNING_DIVISOR = 100;

GOptionEntry *sample_options_build_entries(SampleOptions *options)
{
    const GOptionEntry entries[] = {
        { "input", 'i', 0, G_OPTION_ARG_FILENAME_ARRAY, &options->paths,
          "Samples: raw, .npy, PNG, JPEG, BMP, a directory, or -", "FILE" },
        { "raw-type", 0, 0, G_OPTION_ARG_STRING, &options->raw_type,
          "The type in raw files, if not the model's own", RAW_TYPES },
        { "pixel-range", 0, 0, G_OPTION_ARG_STRING, &options->pixel_range,
          "The real values of pixels 0 and 255, such as -1:1", "LOW:HIGH" },
        { "fit", 0, 0, G_OPTION_ARG_STRING, &options->fit,
          "How to fit an image of another aspect ratio", FIT_MODES },
        { "random", 0, 0, G_OPTION_ARG_STRING, &options->random,
          "Generate N random samples instead of reading any", "N" },
        { "seed", 0, 0, G_OPTION_ARG_STRING, &options->seed,
          "The seed for --random (default 1)", "N" },
        { "shard", 0, 0, G_OPTION_ARG_STRING, &options->shard,
          "Run shard I of N, from 1/N to N/N", "I/N" },
        G_OPTION_ENTRY_NULL,
    };

    return g_memdup2(entries, sizeof(entries));
}

bool sample_options_add_paths(SampleOptions *options, char **paths,
                              GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

    if (!*paths) {
        return true;
    }
    if (!options->paths) {
        return fail_invalid_input(
            error, "unexpected argument '%s'; samples go after --input",
            *paths);
    }
    g_strv_builder_addv(builder, (const char **)options->paths);
    g_strv_builder_addv(builder, (const char **)paths);
    g_strfreev(options->paths);
    options->paths = g_strv_builder_end(builder);
    return true;
}

bool sample_options_has_any(const SampleOptions *options)
{
    static const SampleOptions empty_options;

    return memcmp(options, &empty_options, sizeof(empty_options)) != 0;
}

void sample_options_clear(SampleOptions *options)
{
    g_strfreev(options->paths);
    g_free(options->random);
    g_free(options->seed);
    g_free(options->shard);
    g_free(options->raw_type);
    g_free(options->pixel_range);
    g_free(options->fit);
}

[[nodiscard]]
static bool parse_real(const char *text, double *value)
{
    char *end;

    *value = g_ascii_strtod(text, &end);
    return end != text && !*end && isfinite((float)*value);
}

[[nodiscard]]
static bool parse_pixel_range(const char *text, RealRange *range,
                              GError **error)
{
    g_auto(GStrv) bounds = strstr(text, "..") ? g_strsplit(text, "..", -1)
                                              : g_strsplit_set(text, ":,", -1);

    if (g_strv_length(bounds) != 2 || !parse_real(bounds[0], &range->low) ||
        !parse_real(bounds[1], &range->high) || range->low == range->high) {
        return fail_invalid_input(
            error,
            "--pixel-range cannot be '%s': give two different "
            "numbers, such as 0:1, -1:1 or 0:255",
            text);
    }
    return true;
}

[[nodiscard]]
static bool parse_conversion_options(Conversion *conversion,
                                     const SampleOptions *options,
                                     GError **error)
{
    static const GraphType raw_types[] = { GRAPH_INT8, GRAPH_UINT8,
                                           GRAPH_FLOAT32 };

    for (size_t i = 0; i < G_N_ELEMENTS(raw_types); i++) {
        if (!g_strcmp0(options->raw_type, graph_get_type_name(raw_types[i]))) {
            conversion->raw_type = get_number_type(raw_types[i]);
        }
    }
    conversion->crop = !g_strcmp0(options->fit, "crop");
    conversion->has_pixel_range = options->pixel_range;
    return options_check_choice("--raw-type", options->raw_type, RAW_TYPES,
                                error) &&
           options_check_choice("--fit", options->fit, FIT_MODES, error) &&
           (!options->pixel_range ||
            parse_pixel_range(options->pixel_range, &conversion->pixel_range,
                              error));
}

[[nodiscard]]
static bool open_random_source(Samples *samples, const SampleOptions *options,
                               GError **error)
{
    unsigned count = 0;

    if (!options->random) {
        return fail_invalid_input(
            error, "no samples: give --input FILE, or --random N "
                   "to generate them");
    }
    samples->seed = DEFAULT_SEED;
    if (!options_parse_unsigned("--random", options->random, 1, G_MAXUINT,
                                &count, error) ||
        !options_parse_unsigned("--seed", options->seed, 0, G_MAXUINT,
                                &samples->seed, error)) {
        return false;
    }
    samples->total = count;
    g_ptr_array_add(samples->conversion.notes,
                    g_strdup_printf("made up from seed %u", samples->seed));
    return true;
}

/*
 * Record which input `path` feeds: the TFLite converter may reorder a model's
 * inputs.
 */
static void add_input_mapping_note(Samples *samples, const char *path,
                                   int input)
{
    const Graph *graph = samples->graph;
    g_autofree char *name = text_make_printable(path);

    g_ptr_array_add(samples->conversion.notes,
                    g_strdup_printf("%s feeds '%s'", name,
                                    graph->tensors[graph->inputs[input]].name));
}

[[nodiscard]]
static bool open_files(Samples *samples, char **paths, GError **error)
{
    const Graph *graph = samples->graph;
    int path_count = g_strv_length(paths);
    bool path_per_input = path_count == graph->input_count;
    SampleStream *stream = nullptr;

    if (graph->input_count > 1 && path_count > 1 && !path_per_input) {
        return fail_invalid_input(
            error, "the model has %d inputs, but --input names %d files",
            graph->input_count, path_count);
    }
    for (int i = 0; i < path_count; i++) {
        if (!stream || path_per_input) {
            bool reads_all_inputs = graph->input_count > 1 && !path_per_input;

            stream = sample_stream_new(
                reads_all_inputs ? nullptr : &graph->tensors[graph->inputs[i]],
                &samples->conversion);
            g_ptr_array_add(samples->streams, stream);
        }
        if (path_per_input && path_count > 1) {
            add_input_mapping_note(samples, paths[i], i);
        }
        if (!sample_stream_add_path(stream, paths[i], error)) {
            return false;
        }
    }
    samples->total = sample_stream_get_count(samples->streams->pdata[0]);
    for (unsigned i = 1; i < samples->streams->len; i++) {
        int64_t count = sample_stream_get_count(samples->streams->pdata[i]);

        if (count >= 0 && samples->total >= 0 && count != samples->total) {
            return fail_invalid_input(
                error,
                "the model's inputs were given different numbers "
                "of samples: %" PRId64 " for input 0, %" PRId64 " for input %u",
                samples->total, count, i);
        }
        samples->total = count < 0 ? -1 : samples->total;
    }
    return true;
}

/*
 * Return the first sample index of `shard_index`. The first total % shard_count
 * shards have one extra sample.
 */
static uint64_t get_shard_start(uint64_t total, uint64_t shard_index,
                                uint64_t shard_count)
{
    return total / shard_count * shard_index +
           MIN(shard_index, total % shard_count);
}

[[nodiscard]]
static bool select_shard(Samples *samples, const SampleOptions *options,
                         GError **error)
{
    g_auto(GStrv) parts = g_strsplit(options->shard, "/", -1);
    guint64 shard, shard_count;

    if (g_strv_length(parts) != 2 ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, MAX_SHARDS, &shard_count,
                                    nullptr) ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, shard_count, &shard,
                                    nullptr)) {
        return fail_invalid_input(
            error,
            "--shard cannot be '%s': give I/N, with I from 1 to "
            "N, such as 1/4",
            options->shard);
    }
    for (char **path = options->paths; path && *path; path++) {
        if (samples->total < 0 ||
            !g_file_test(g_str_equal(*path, "-") ? "/dev/stdin" : *path,
                         G_FILE_TEST_IS_REGULAR | G_FILE_TEST_IS_DIR)) {
            return fail_invalid_input(
                error,
                "--shard needs regular files or directories, not a pipe");
        }
    }
    samples->first = get_shard_start(samples->total, shard - 1, shard_count);
    samples->count =
        get_shard_start(samples->total, shard, shard_count) - samples->first;
    samples->next = samples->first;
    for (unsigned i = 0; i < samples->streams->len && samples->count; i++) {
        if (!sample_stream_seek(samples->streams->pdata[i], samples->first,
                                error)) {
            return false;
        }
    }
    return true;
}

static bool has_nonempty_tensors(const Graph *graph, const int *tensors,
                                 int count)
{
    for (int i = 0; i < count; i++) {
        if (!graph->tensors[tensors[i]].bytes) {
            return false;
        }
    }
    return count > 0;
}

[[nodiscard]]
static bool check_source(const Graph *graph, const SampleOptions *options,
                         GError **error)
{
    if (options->paths && (options->random || options->seed)) {
        return fail_invalid_input(
            error, "--random and --seed cannot be combined with --input");
    }
    if (!has_nonempty_tensors(graph, graph->inputs, graph->input_count) ||
        !has_nonempty_tensors(graph, graph->outputs, graph->output_count)) {
        return fail_invalid_input(
            error, "an input or an output of the model is missing "
                   "or empty");
    }
    return true;
}

Samples *samples_open(const Graph *graph, const SampleOptions *options,
                      GError **error)
{
    g_autoptr(Samples) samples = g_new0(Samples, 1);

    samples->graph = graph;
    samples->streams =
        g_ptr_array_new_with_free_func((GDestroyNotify)sample_stream_free);
    samples->conversion.graph = graph;
    samples->conversion.notes = g_ptr_array_new_with_free_func(g_free);
    if (!check_source(graph, options, error) ||
        !parse_conversion_options(&samples->conversion, options, error) ||
        !(options->paths ? open_files(samples, options->paths, error)
                         : open_random_source(samples, options, error))) {
        return nullptr;
    }
    samples->count = samples->total;
    if (options->shard && !select_shard(samples, options, error)) {
        return nullptr;
    }
    return g_steal_pointer(&samples);
}

void samples_free(Samples *samples)
{
    if (samples) {
        g_ptr_array_unref(samples->streams);
        g_ptr_array_unref(samples->conversion.notes);
        g_free(samples);
    }
}

[[nodiscard]]
static ssize_t read_streams(Samples *samples, uint8_t *buffer, size_t count,
                            GError **error)
{
    const Graph *graph = samples->graph;
    ssize_t read_count = 0;

    for (unsigned i = 0; i < samples->streams->len; i++) {
        ssize_t stream_read_count =
            sample_stream_read(samples->streams->pdata[i], buffer,
                               graph_get_sample_bytes(graph), count, error);

        if (stream_read_count < 0) {
            return -1;
        }
        if (i && stream_read_count != read_count) {
            fail_invalid_input(
                error,
                "the model's inputs were given different numbers "
                "of samples: input %u ends after %" PRIu64,
                stream_read_count < read_count ? i : 0,
                samples->next + MIN(stream_read_count, read_count));
            return -1;
        }
        read_count = stream_read_count;
        buffer += graph->tensors[graph->inputs[i]].bytes;
    }
    return read_count;
}

ssize_t samples_read(Samples *samples, uint8_t *buffer, size_t count,
                     GError **error)
{
    size_t sample_bytes = graph_get_sample_bytes(samples->graph);
    ssize_t read_count;

    if (samples->count >= 0) {
        count = MIN(count, samples->first + samples->count - samples->next);
    }
    if (samples->streams->len) {
        read_count = read_streams(samples, buffer, count, error);
    } else {
        for (read_count = 0; (size_t)read_count < count; read_count++) {
            generate_random_sample(samples->graph, samples->seed,
                                   samples->next + read_count,
                                   buffer + read_count * sample_bytes);
        }
    }
    samples->next += MAX(read_count, 0);
    return read_count;
}

const char *samples_get_path(const Samples *samples, uint64_t index)
{
    const char *path;
    int64_t count;

    if (!samples->streams->len) {
        return nullptr;
    }
    path = sample_stream_get_path(samples->streams->pdata[0], index, &count);
    return count == samples->total && count != 1 ? nullptr : path;
}

GPtrArray *samples_list_files(const Samples *samples)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (unsigned i = 0; i < samples->streams->len; i++) {
        sample_stream_list_files(samples->streams->pdata[i], paths);
    }
    return paths;
}

void samples_print_warnings(const Samples *samples)
{
    const Conversion *conversion = &samples->conversion;
    const char *likely_type =
        raw_statistics_infer_type(&conversion->raw_statistics);

    if (likely_type) {
        text_print_warning(
            "the raw samples were read in the model's own type, but look "
            "like %s; if so, give --raw-type %s",
            likely_type, likely_type);
    }
    if (conversion->has_pixel_range && !conversion->has_converted_pixels) {
        text_print_warning(
            "--pixel-range had no effect: it applies to images, uint8 "
            "arrays and --raw-type uint8");
    }
    if (conversion->saturated_count >
        conversion->quantized_count / SATURATION_WARNING_DIVISOR) {
        text_print_warning(
            "%" PRIu64 " of %" PRIu64 " input values were outside the "
            "model's range and were clipped; are they scaled as in "
            "training?",
            conversion->saturated_count, conversion->quantized_count);
    }
}
