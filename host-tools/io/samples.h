/* SPDX-License-Identifier: MIT */
/* The samples that the command line selects, from files or a random seed. */
#ifndef HOST_TOOLS_IO_SAMPLES_H
#define HOST_TOOLS_IO_SAMPLES_H

#include "host-tools/io/sample-stream.h"

typedef struct SampleOptions {
    char **paths;
    char *random, *seed;
    char *shard;
    char *raw_type, *pixel_range, *fit;
} SampleOptions;

/* Return the option table that fills *options. The caller frees it. */
GOptionEntry *sample_options_build_entries(SampleOptions *options);
/* Append the operands `paths` to --input, so that `--input *.png` works. */
[[nodiscard]]
bool sample_options_add_paths(SampleOptions *options, char **paths,
                              GError **error);
bool sample_options_has_any(const SampleOptions *options);
void sample_options_clear(SampleOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SampleOptions, sample_options_clear)

/* Sample indices are global, not relative to the shard. */
typedef struct Samples {
    const Graph *graph;
    int64_t total;  /* of all shards; -1 for a raw pipe */
    int64_t count;  /* of this shard; -1 for a raw pipe */
    uint64_t first; /* index of this shard's first sample */
    uint64_t next;  /* index of the next sample to read */
    /* One SampleStream, or one per model input; empty with --random. */
    GPtrArray *streams;
    uint32_t seed;
    Conversion conversion;
} Samples;

[[nodiscard]]
Samples *samples_open(const Graph *graph, const SampleOptions *options,
                      GError **error);
void samples_free(Samples *samples);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Samples, samples_free)

/*
 * Read up to `count` samples. Return the number read, which is less than
 * `count` only at the end, or -1 on error.
 */
[[nodiscard]]
ssize_t samples_read(Samples *samples, uint8_t *buffer, size_t count,
                     GError **error);

/*
 * Return the path of the file that contains sample `index`. Return nullptr for
 * random samples, and if one file contains all of several samples.
 */
const char *samples_get_path(const Samples *samples, uint64_t index);
/* Return the paths of all sample files. The caller frees the array. */
GPtrArray *samples_list_files(const Samples *samples);

/* Warn about suspicious conversions. Call this after the last read. */
void samples_print_warnings(const Samples *samples);

#endif
