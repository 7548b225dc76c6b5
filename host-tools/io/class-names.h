/* SPDX-License-Identifier: MIT */
/* Read the class names of --classes. */
#ifndef HOST_TOOLS_IO_CLASS_NAMES_H
#define HOST_TOOLS_IO_CLASS_NAMES_H

#include <glib.h>

/*
 * Return exactly `count` printable names; free them with g_strfreev(). `source`
 * is a list such as "no,yes", or a file with one name per line, each optionally
 * preceded by its index.
 */
[[nodiscard]]
char **class_names_read(const char *source, size_t count, GError **error);

#endif
