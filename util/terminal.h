/* SPDX-License-Identifier: MIT */
/* Human-readable output and diagnostics. */
#ifndef UTIL_TERMINAL_H
#define UTIL_TERMINAL_H

#include <stdio.h>

#include "util/text.h"

/*
 * Return a copy of `text` as valid UTF-8 with control characters replaced by
 * '?', so that it cannot contain a terminal escape sequence.
 */
char *text_make_printable(const char *text);

/*
 * Return whether the extension of `path`, ignoring case, is in `suffixes`, a
 * space-separated list such as ".bin .raw".
 */
bool text_has_suffix(const char *path, const char *suffixes);

/* Print `left`, and `right` wrapped from column `indent` to column 80. */
void text_print_columns(FILE *stream, const char *left, int indent,
                        const char *right);

/* Print `title` and a value, wrapped only if `stream` is a terminal. */
void text_print_field(FILE *stream, const char *title, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/*
 * Print "rsnpu: " and `message` on standard error. Each line passes through
 * text_make_printable(), so `message` may quote untrusted paths and file
 * contents.
 */
void text_print_message(const char *message);
/* Like text_print_message(), with the prefix "warning: ". */
void text_print_warning(const char *format, ...) G_GNUC_PRINTF(1, 2);

#endif
