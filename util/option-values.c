/* SPDX-License-Identifier: MIT */
#include "util/option-values.h"

#include "util/error.h"

bool options_check_choice(const char *option, const char *value,
                          const char *choices, GError **error)
{
    g_auto(GStrv) names = g_strsplit(choices, "|", -1);
    g_autofree char *list = g_strjoinv(", ", names);

    if (value && !g_strv_contains((const char *const *)names, value)) {
        return fail_invalid_input(error, "%s cannot be '%s': choose one of %s",
                                  option, value, list);
    }
    return true;
}

bool options_parse_unsigned(const char *option, const char *value, unsigned min,
                            unsigned max, unsigned *number, GError **error)
{
    guint64 parsed = *number;

    if (value &&
        !g_ascii_string_to_unsigned(value, 10, min, max, &parsed, nullptr)) {
        return fail_invalid_input(
            error, "%s cannot be '%s': expected an integer from %u to %u",
            option, value, min, max);
    }
    *number = parsed;
    return true;
}
