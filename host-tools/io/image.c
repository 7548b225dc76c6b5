/* SPDX-License-Identifier: MIT */
#include "host-tools/io/image.h"

#include <gdk-pixbuf/gdk-pixbuf.h>
#include <inttypes.h>
#include <math.h>

#include "host-tools/io/png-exif.h"
#include "host-tools/io/tensor-values.h"
#include "util/error.h"
#include "util/terminal.h"

#define JPEG_START "\xff\xd8"
#define JPEG_END "\xff\xd9"

constexpr int JPEG_MARKER_BYTES = 2;
constexpr int JPEG_START_OF_SCAN = 0xda;
constexpr int GREY_CHANNELS = 1;
constexpr int RGB_CHANNELS = 3;
constexpr int MAX_FILE_BYTES = 512 << 20;
constexpr int MAX_MEGAPIXELS = 128;
constexpr int BMP_RESERVED_OFFSET = 6;
constexpr int BMP_INFO_SIZE_OFFSET = 14;

bool image_get_tensor_shape(const GraphTensor *tensor, ImageShape *shape)
{
    const int32_t *axes = tensor->shape;

    if (tensor->rank < 3 || tensor->rank > 4 || axes[0] != 1) {
        return false;
    }
    *shape = (ImageShape){ axes[1], axes[2],
                           tensor->rank == 4 ? axes[3] : GREY_CHANNELS };
    return shape->channels == GREY_CHANNELS || shape->channels == RGB_CHANNELS;
}

/* Match enough of each header that a raw tensor is not misdetected. */
bool image_has_signature(const Reader *reader)
{
    return reader_has_signature(reader, 0, PNG_SIGNATURE,
                                strlen(PNG_SIGNATURE)) ||
           (reader_has_signature(reader, 0, JPEG_START, JPEG_MARKER_BYTES) &&
            (reader_has_signature(reader, 6, "JFIF", 4) ||
             reader_has_signature(reader, 6, "Exif", 4))) ||
           (reader_has_signature(reader, 0, "BM", 2) &&
            reader_has_signature(reader, BMP_RESERVED_OFFSET, "\0\0\0\0", 4) &&
            reader_has_signature(reader, BMP_INFO_SIZE_OFFSET, "\x28\0\0\0",
                                 4));
}

/* Cancel an oversized decode: a small file can declare any dimensions. */
static void limit_size(GdkPixbufLoader *loader, int width, int height,
                       gpointer oversized_pixels)
{
    int64_t pixel_count = (int64_t)width * height;

    if (pixel_count > MAX_MEGAPIXELS * 1000000) {
        *(int64_t *)oversized_pixels = pixel_count;
        gdk_pixbuf_loader_set_size(loader, 0, 0);
    }
}

/*
 * Count the decoded rows, since the loaders report no error for a truncated
 * file.
 */
static void count_decoded_rows(GdkPixbufLoader *, int, int, int, int height,
                               gpointer row_count)
{
    *(int64_t *)row_count += height;
}

/* The JPEG loader synthesises missing rows, so look for the end marker. */
static bool is_truncated_jpeg(GBytes *file)
{
    size_t size, offset = JPEG_MARKER_BYTES;
    const uint8_t *data = g_bytes_get_data(file, &size);

    if (size < offset || memcmp(data, JPEG_START, JPEG_MARKER_BYTES) != 0) {
        return false;
    }
    /* Skip segments by length: an embedded thumbnail has its own end marker. */
    while (offset + 2 * JPEG_MARKER_BYTES <= size &&
           data[offset] == UINT8_MAX &&
           data[offset + 1] != JPEG_START_OF_SCAN &&
           data[offset + 1] != UINT8_MAX) {
        offset += JPEG_MARKER_BYTES +
                  (data[offset + 2] << CHAR_BIT | data[offset + 3]);
    }
    return offset >= size ||
           !memmem(data + offset, size - offset, JPEG_END, JPEG_MARKER_BYTES);
}

static GdkPixbuf *apply_orientation(GdkPixbuf *image, GBytes *file)
{
    unsigned orientation = png_read_exif_orientation(file);

    if (orientation) {
        g_autofree char *text = g_strdup_printf("%u", orientation);

        gdk_pixbuf_set_option(image, "orientation", text);
    }
    return gdk_pixbuf_apply_embedded_orientation(image);
}

[[nodiscard]]
static GdkPixbuf *decode_image(GBytes *file, GError **error)
{
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new();
    g_autoptr(GError) loader_error = nullptr;
    int64_t oversized_pixels = 0;
    int64_t row_count = 0;
    GdkPixbuf *image;

    g_signal_connect(loader, "size-prepared", G_CALLBACK(limit_size),
                     &oversized_pixels);
    g_signal_connect(loader, "area-updated", G_CALLBACK(count_decoded_rows),
                     &row_count);
    if (g_bytes_get_size(file)) {
        gdk_pixbuf_loader_write_bytes(loader, file, &loader_error);
    }
    gdk_pixbuf_loader_close(loader, loader_error ? nullptr : &loader_error);
    image = gdk_pixbuf_loader_get_pixbuf(loader);
    if (oversized_pixels) {
        fail_invalid_input(error,
                           "the image has %" PRId64
                           " pixels; the limit is %d megapixels",
                           oversized_pixels, MAX_MEGAPIXELS);
    } else if (loader_error || !image ||
               row_count < gdk_pixbuf_get_height(image) ||
               is_truncated_jpeg(file)) {
        fail_invalid_input(error, "cannot decode the image: %s",
                           loader_error ? loader_error->message
                                        : "the file is truncated");
    } else {
        return apply_orientation(image, file);
    }
    return nullptr;
}

[[nodiscard]]
static bool choose_shape(const GraphTensor *tensor, const GdkPixbuf *image,
                         ImageShape *shape, GError **error)
{
    int height = gdk_pixbuf_get_height(image);
    int width = gdk_pixbuf_get_width(image);
    size_t pixels = (size_t)height * width;
    g_autofree char *input_description = graph_format_tensor(tensor);

    if (image_get_tensor_shape(tensor, shape)) {
        return true;
    }
    if (tensor->rank <= 2 && (tensor->elements == pixels ||
                              tensor->elements == pixels * RGB_CHANNELS)) {
        *shape = (ImageShape){ height, width, tensor->elements / pixels };
        return true;
    }
    return fail_invalid_input(
        error,
        "the file is a %dx%d image, but the model's input is %s, "
        "not an image with 1 or 3 channels",
        width, height, input_description);
}

/* Return the largest centred region with the aspect ratio of `shape`. */
static GdkPixbuf *crop_to_center(GdkPixbuf *image, const ImageShape *shape)
{
    int height = gdk_pixbuf_get_height(image);
    int width = gdk_pixbuf_get_width(image);
    double scale =
        MIN((double)height / shape->height, (double)width / shape->width);
    int crop_height = MAX(1, lround(shape->height * scale));
    int crop_width = MAX(1, lround(shape->width * scale));

    return gdk_pixbuf_new_subpixbuf(image, (width - crop_width) / 2,
                                    (height - crop_height) / 2, crop_width,
                                    crop_height);
}

static void store_pixel(const uint8_t *source, bool has_alpha, int channels,
                        uint8_t *destination)
{
    static const double bt601_luma[RGB_CHANNELS] = { 0.299, 0.587, 0.114 };
    double opacity = has_alpha ? (double)source[RGB_CHANNELS] / PIXEL_MAX : 1;
    double luma = 0;

    for (int i = 0; i < RGB_CHANNELS; i++) {
        double level = source[i] * opacity + PIXEL_MAX * (1 - opacity);

        luma += level * bt601_luma[i];
        if (channels == RGB_CHANNELS) {
            destination[i] = lround(level);
        }
    }
    if (channels == GREY_CHANNELS) {
        *destination = lround(luma);
    }
}

static GBytes *extract_pixels(const GdkPixbuf *image, const ImageShape *shape)
{
    size_t bytes = (size_t)shape->height * shape->width * shape->channels;
    size_t row_bytes = gdk_pixbuf_get_rowstride(image);
    size_t pixel_bytes = gdk_pixbuf_get_n_channels(image);
    const uint8_t *rows = gdk_pixbuf_read_pixels(image);
    uint8_t *pixels = g_malloc(bytes);
    uint8_t *destination = pixels;

    for (int y = 0; y < shape->height; y++) {
        for (int x = 0; x < shape->width; x++, destination += shape->channels) {
            store_pixel(rows + y * row_bytes + x * pixel_bytes,
                        pixel_bytes > RGB_CHANNELS, shape->channels,
                        destination);
        }
    }
    return g_bytes_new_take(pixels, bytes);
}

GBytes *image_read_pixels(Reader *reader, const GraphTensor *tensor, bool crop,
                          GError **error)
{
    g_autoptr(GBytes) file = reader_read_to_end(reader, MAX_FILE_BYTES, error);
    g_autoptr(GdkPixbuf) image = file ? decode_image(file, error) : nullptr;
    g_autoptr(GdkPixbuf) region = nullptr;
    g_autoptr(GdkPixbuf) scaled = nullptr;
    ImageShape shape;

    if (!image || !choose_shape(tensor, image, &shape, error)) {
        return nullptr;
    }
    region = crop ? crop_to_center(image, &shape) : g_object_ref(image);
    scaled = gdk_pixbuf_scale_simple(region, shape.width, shape.height,
                                     GDK_INTERP_BILINEAR);
    if (!scaled) {
        fail_invalid_input(error,
                           "out of memory when scaling the image to %dx%d",
                           shape.width, shape.height);
        return nullptr;
    }
    return extract_pixels(scaled, &shape);
}
