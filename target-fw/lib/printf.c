/* SPDX-License-Identifier: MIT */
/* A minimal printf() for the console, with no heap and no floating point. */
#include "retrosoc/lib/printf.h"

#include <stdarg.h>
#include <stdbool.h>

#include "retrosoc/hal/uart.h"

enum {
    MAX_DIGITS = 20, /* decimal digits of UINT64_MAX */
};

typedef struct FormatSpec {
    char fill;
    bool left_aligned; /* pad after the value */
    int width;
    int long_count; /* the number of l and z modifiers */
} FormatSpec;

static void put_char(char c)
{
    if (c == '\n') {
        rs_console_write('\r');
    }
    rs_console_write((uint8_t)c);
}

static void put_fill(char fill, int count)
{
    while (count-- > 0) {
        put_char(fill);
    }
}

static void put_string(const char *text)
{
    while (*text) {
        put_char(*text++);
    }
}

/* The sign follows padding with spaces, and precedes padding with zeros. */
static void put_field(const FormatSpec *spec, bool negative, const char *text,
                      int length)
{
    int padding = spec->width - length - negative;

    put_fill(' ', !spec->left_aligned && spec->fill == ' ' ? padding : 0);
    put_fill('-', negative);
    put_fill('0', !spec->left_aligned && spec->fill == '0' ? padding : 0);
    while (length--) {
        put_char(*text++);
    }
    put_fill(' ', spec->left_aligned ? padding : 0);
}

static void put_padded_string(const FormatSpec *spec, const char *text)
{
    int length = 0;

    while (text[length]) {
        length++;
    }
    put_field(spec, false, text, length);
}

static void put_number(const FormatSpec *spec, unsigned long long magnitude,
                       char specifier, bool negative)
{
    const char *symbols =
        specifier == 'X' ? "0123456789ABCDEF" : "0123456789abcdef";
    unsigned base = specifier == 'x' || specifier == 'X' ? 16 : 10;
    char digits[MAX_DIGITS];
    int first = MAX_DIGITS;

    do {
        digits[--first] = symbols[magnitude % base];
        magnitude /= base;
    } while (magnitude);
    put_field(spec, negative, digits + first, MAX_DIGITS - first);
}

/* Fill `spec` from `format`. Returns a pointer to the conversion specifier. */
static const char *parse_format_spec(const char *format, FormatSpec *spec)
{
    *spec = (FormatSpec){ .left_aligned = *format == '-' };
    format += spec->left_aligned;
    spec->fill = *format == '0' ? '0' : ' ';
    for (; *format >= '0' && *format <= '9'; format++) {
        spec->width = spec->width * 10 + (*format - '0');
    }
    for (; *format == 'l' || *format == 'z'; format++) {
        spec->long_count++;
    }
    return format;
}

static void put_integer(const FormatSpec *spec, char specifier,
                        va_list *arguments)
{
    unsigned long long bits;
    bool negative;

    if (spec->long_count > 1) {
        bits = va_arg(*arguments, unsigned long long);
    } else { /* int, long and size_t all have 32 bits */
        bits = va_arg(*arguments, unsigned);
        bits = specifier == 'd' ? (unsigned long long)(int)bits : bits;
    }
    negative = specifier == 'd' && (long long)bits < 0;
    put_number(spec, negative ? -bits : bits, specifier, negative);
}

/* Print one argument. Returns false if `specifier` is not supported. */
static bool put_argument(const FormatSpec *spec, char specifier,
                         va_list *arguments)
{
    switch (specifier) {
    case 'd':
    case 'i':
        put_integer(spec, 'd', arguments);
        return true;
    case 'u':
    case 'x':
    case 'X':
        put_integer(spec, specifier, arguments);
        return true;
    case 'p':
        put_string("0x");
        put_integer(&(FormatSpec){ .fill = '0', .width = 2 * sizeof(void *) },
                    'x', arguments);
        return true;
    case 's':
        put_padded_string(spec, va_arg(*arguments, const char *));
        return true;
    case 'c':
        put_field(spec, false, &(char){ (char)va_arg(*arguments, int) }, 1);
        return true;
    case '%':
        put_char('%');
        return true;
    default:
        return false;
    }
}

void rs_printf(const char *format, ...)
{
    va_list arguments;
    FormatSpec spec;

    va_start(arguments, format);
    for (; *format; format++) {
        if (*format != '%') {
            put_char(*format);
            continue;
        }
        format = parse_format_spec(format + 1, &spec);
        if (!put_argument(&spec, *format, &arguments)) {
            /* The positions of the remaining arguments are now unknown. */
            put_string("%?\n");
            break;
        }
    }
    va_end(arguments);
}
