/* SPDX-License-Identifier: MIT */
/* Convert a file's elements to a tensor's type, and record how. */
#ifndef HOST_TOOLS_IO_CONVERT_H
#define HOST_TOOLS_IO_CONVERT_H

#include "host-tools/io/raw-statistics.h"
#include "host-tools/io/tensor-values.h"

/* The conversion options, and statistics of the conversions performed. */
typedef struct Conversion {
    const Graph *graph;
    bool has_pixel_range;
    RealRange pixel_range; /* real values of pixels 0 and 255 */
    bool crop;
    NumberType raw_type; /* bytes == 0 selects the input's own type */

    GPtrArray *notes; /* one description per distinct conversion */
    bool has_converted_pixels;
    uint64_t quantized_count, saturated_count; /* values */
    RawStatistics raw_statistics; /* of raw files, without --raw-type */
} Conversion;

/* Add `note` unless it is a duplicate. Takes ownership of `note`. */
void conversion_add_note(Conversion *conversion, char *note);

/* How the elements of a file are interpreted. */
typedef enum ValueDomain {
    VALUE_DOMAIN_BYTES,  /* the tensor's bytes: no conversion */
    VALUE_DOMAIN_STORED, /* stored values, in another element type */
    VALUE_DOMAIN_REAL,   /* real values, to be quantised */
    VALUE_DOMAIN_PIXELS,
} ValueDomain;

/* Per-file state. A zero-initialised Converter performs no conversion. */
typedef struct Converter {
    Conversion *conversion;
    const GraphTensor *tensor;
    NumberType type;
    ValueDomain domain;
} Converter;

/* Infer the domain of elements of `type`, for a file that declares none. */
ValueDomain infer_value_domain(const Conversion *conversion,
                               const GraphTensor *tensor, NumberType type);
/* Check that the tensor's type is supported, and add a conversion note. */
[[nodiscard]]
bool converter_prepare(const Converter *converter, GError **error);
/* Convert `raw_sample` into `sample`. `index` is used in error messages. */
[[nodiscard]]
bool converter_convert_sample(const Converter *converter,
                              const uint8_t *raw_sample, uint64_t index,
                              uint8_t *sample, GError **error);

#endif
