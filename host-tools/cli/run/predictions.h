/* SPDX-License-Identifier: MIT */
/* Interpret a model's results as classes and scores, and measure accuracy. */
#ifndef HOST_TOOLS_CLI_RUN_PREDICTIONS_H
#define HOST_TOOLS_CLI_RUN_PREDICTIONS_H

#include <stdio.h>

#include "host-tools/io/labels.h"

typedef struct Predictions {
    const Samples *samples;
    /* The output with one score per class; nullptr if there is none. */
    const GraphTensor *scores;
    size_t scores_offset;
    bool is_classifier; /* has a Softmax, --classes or --labels */
    char **class_names; /* nullptr without --classes */
    Labels *labels;     /* nullptr without --labels */
    uint64_t count, correct_count;
} Predictions;

/* Both paths may be nullptr. */
[[nodiscard]]
Predictions *predictions_new(const Samples *samples, const char *classes_path,
                             const char *labels_path, GError **error);
void predictions_free(Predictions *predictions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Predictions, predictions_free)

/* Count one result towards the accuracy. */
void predictions_add_result(Predictions *predictions, uint64_t index,
                            const uint8_t *result);
/*
 * Call after the last result. Fail if a pipe's sample count differs from the
 * label count.
 */
[[nodiscard]]
bool predictions_finish(const Predictions *predictions, GError **error);

/* Print `result` as a line of text, or as a JSON object. */
void predictions_print(const Predictions *predictions, uint64_t index,
                       const uint8_t *result, FILE *stream);
void predictions_print_json(const Predictions *predictions, uint64_t index,
                            const uint8_t *result, FILE *stream);

#endif
