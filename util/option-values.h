/* SPDX-License-Identifier: MIT */
/* Validation of the values of command-line options. */
#ifndef UTIL_OPTION_VALUES_H
#define UTIL_OPTION_VALUES_H

#include <glib.h>

/*
 * Check that `value` is nullptr or one of `choices`, which are written as in
 * the help: "lp|hp". `option` is the option's name for the error message.
 */
[[nodiscard]]
bool options_check_choice(const char *option, const char *value,
                          const char *choices, GError **error);

/*
 * Parse `value` as a decimal integer from `min` to `max` into *number. If
 * `value` is nullptr, leave *number unchanged.
 */
[[nodiscard]]
bool options_parse_unsigned(const char *option, const char *value, unsigned min,
                            unsigned max, unsigned *number, GError **error);

#endif
