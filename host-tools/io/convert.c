/* SPDX-License-Identifier: MIT */
#include "host-tools/io/convert.h"

#include <inttypes.h>
#include <math.h>

#include "host-tools/io/image.h"
#include "util/error.h"

void conversion_add_note(Conversion *conversion, char *note)
{
    if (g_ptr_array_find_with_equal_func(conversion->notes, note, g_str_equal,
                                         nullptr)) {
        g_free(note);
    } else {
        g_ptr_array_add(conversion->notes, note);
    }
}

static RealRange get_pixel_range(const Converter *converter)
{
    const Conversion *conversion = converter->conversion;

    return conversion->has_pixel_range
               ? conversion->pixel_range
               : tensor_get_real_range(conversion->graph, converter->tensor);
}

static void add_domain_note(const Converter *converter)
{
    Conversion *conversion = converter->conversion;
    g_autofree char *source_type = number_type_format_name(converter->type);
    const char *tensor_type = graph_get_type_name(converter->tensor->type);
    Quantization quantization = tensor_get_quantization(converter->tensor);
    RealRange range = get_pixel_range(converter);

    if (converter->domain == VALUE_DOMAIN_PIXELS) {
        conversion->has_converted_pixels = true;
        conversion_add_note(
            conversion,
            g_strdup_printf(
                "pixels 0..255 taken as %.4g..%.4g (%s)", range.low, range.high,
                conversion->has_pixel_range
                    ? "from --pixel-range"
                    : "the input's whole range; see --pixel-range"));
    } else if (converter->domain == VALUE_DOMAIN_REAL) {
        conversion_add_note(
            conversion,
            g_strdup_printf(
                "%s quantised to %s with scale %g and zero point %d",
                source_type, tensor_type, quantization.scale,
                quantization.zero_point));
    } else if (converter->domain == VALUE_DOMAIN_STORED) {
        conversion_add_note(conversion,
                            g_strdup_printf("%s taken as %s, value for value",
                                            source_type, tensor_type));
    }
}

ValueDomain infer_value_domain(const Conversion *conversion,
                               const GraphTensor *tensor, NumberType type)
{
    bool is_uint8 = number_type_is_equal(type, NUMBER_TYPE_UINT8);
    bool is_real = type.kind == NUMBER_FLOAT || type.kind == NUMBER_BOOL;
    ImageShape shape;

    if (is_uint8 && conversion->has_pixel_range) {
        return VALUE_DOMAIN_PIXELS;
    }
    if (number_type_is_equal(type, get_number_type(tensor->type))) {
        return VALUE_DOMAIN_BYTES;
    }
    if (is_uint8 && image_get_tensor_shape(tensor, &shape)) {
        return VALUE_DOMAIN_PIXELS;
    }
    return is_real && tensor->type != GRAPH_FLOAT32 ? VALUE_DOMAIN_REAL
                                                    : VALUE_DOMAIN_STORED;
}

bool converter_prepare(const Converter *converter, GError **error)
{
    if (!tensor_has_io_type(converter->tensor)) {
        return fail_invalid_input(error,
                                  "an input of type %s accepts only raw files",
                                  graph_get_type_name(converter->tensor->type));
    }
    add_domain_note(converter);
    return true;
}

[[nodiscard]]
static bool check_values(const Converter *converter, const double *values,
                         uint64_t index, GError **error)
{
    const GraphTensor *tensor = converter->tensor;
    RealRange range = converter->domain == VALUE_DOMAIN_STORED
                          ? tensor_get_stored_range(tensor)
                          : (RealRange){ -INFINITY, INFINITY };

    for (size_t i = 0; i < tensor->elements; i++) {
        double value = values[i];

        if (!(value >= range.low && value <= range.high)) {
            return fail_invalid_input(
                error,
                "sample %" PRIu64
                " contains %g, outside the range %g..%g for an "
                "input of type %s%s",
                index, value, range.low, range.high,
                graph_get_type_name(tensor->type),
                converter->type.kind == NUMBER_FLOAT
                    ? ""
                    : "; save real values as floats, or pixels "
                      "as uint8 with --pixel-range");
        }
    }
    return true;
}

bool converter_convert_sample(const Converter *converter,
                              const uint8_t *raw_sample, uint64_t index,
                              uint8_t *sample, GError **error)
{
    const GraphTensor *tensor = converter->tensor;
    g_autofree double *values = g_new(double, tensor->elements);

    number_decode_array(converter->type, raw_sample, values, tensor->elements);
    if (converter->domain == VALUE_DOMAIN_PIXELS) {
        RealRange range = get_pixel_range(converter);
        double step = (range.high - range.low) / PIXEL_MAX;

        for (size_t i = 0; i < tensor->elements; i++) {
            values[i] = range.low + values[i] * step;
        }
    } else if (!check_values(converter, values, index, error)) {
        return false;
    }
    converter->conversion->quantized_count += tensor->elements;
    converter->conversion->saturated_count +=
        tensor_store(tensor,
                     converter->domain == VALUE_DOMAIN_STORED
                         ? QUANTIZATION_NONE
                         : tensor_get_quantization(tensor),
                     values, sample);
    return true;
}
