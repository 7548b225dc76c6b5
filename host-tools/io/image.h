/* SPDX-License-Identifier: MIT */
/* Decode PNG, JPEG and BMP files into the pixels of a model's input. */
#ifndef HOST_TOOLS_IO_IMAGE_H
#define HOST_TOOLS_IO_IMAGE_H

#include "compiler/ir/graph.h"
#include "util/reader.h"

typedef struct ImageShape {
    int height, width, channels;
} ImageShape;

/* If `tensor` is one grey or RGB_CHANNELS image, set *shape and return true. */
bool image_get_tensor_shape(const GraphTensor *tensor, ImageShape *shape);

bool image_has_signature(const Reader *reader);

/*
 * Return one byte per element of `tensor`. The image is rotated by its Exif
 * orientation, composited over white and scaled to the tensor's shape; with
 * `crop`, it is first cropped about its centre to that aspect ratio. A flat
 * tensor accepts an image with the same element count, unscaled.
 */
[[nodiscard]]
GBytes *image_read_pixels(Reader *reader, const GraphTensor *tensor, bool crop,
                          GError **error);

#endif
