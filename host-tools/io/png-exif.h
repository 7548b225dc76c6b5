/* SPDX-License-Identifier: MIT */
/* Read the Exif orientation of a PNG file, which gdk-pixbuf ignores. */
#ifndef HOST_TOOLS_IO_PNG_EXIF_H
#define HOST_TOOLS_IO_PNG_EXIF_H

#include <glib.h>

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

/* Return the orientation, 1 to 8, or 0 if `file` is not a PNG with that tag. */
unsigned png_read_exif_orientation(GBytes *file);

#endif
