/* SPDX-License-Identifier: MIT */
/* Distinguish a TFLite file from other formats that users pass by mistake. */
#ifndef COMPILER_TFLITE_IDENTIFY_H
#define COMPILER_TFLITE_IDENTIFY_H

#include <glib.h>

/*
 * Check that `bytes` is a TFLite file. Otherwise, `error` names the detected
 * format and gives a fix hint.
 */
[[nodiscard]]
bool tflite_check_format(GBytes *bytes, GError **error);

#endif
