/* SPDX-License-Identifier: MIT */
/* The mem*() functions. They are weak, so that a C library overrides them. */
#include "retrosoc/lib/string.h"

#include <stdint.h>

#define WEAK __attribute__((weak))

typedef uint32_t __attribute__((may_alias)) Word;

WEAK void *memcpy(void *to, const void *from, size_t bytes)
{
    uint8_t *out = to;
    const uint8_t *in = from;
    size_t offset = 0;

    /* LP traps on a misaligned word. */
    if (((uintptr_t)to | (uintptr_t)from) % sizeof(Word) == 0) {
#pragma GCC unroll 8
        for (; offset < bytes - bytes % sizeof(Word); offset += sizeof(Word)) {
            *(Word *)(out + offset) = *(const Word *)(in + offset);
        }
    }
    for (; offset < bytes; offset++) {
        out[offset] = in[offset];
    }
    return to;
}

WEAK void *memmove(void *to, const void *from, size_t bytes)
{
    uint8_t *out = to;
    const uint8_t *in = from;

    for (size_t i = 0; i < bytes; i++) {
        size_t index = (uintptr_t)to < (uintptr_t)from ? i : bytes - 1 - i;

        out[index] = in[index];
    }
    return to;
}

WEAK void *memset(void *to, int value, size_t bytes)
{
    uint8_t *out = to;

    while (bytes--) {
        *out++ = (uint8_t)value;
    }
    return to;
}

WEAK int memcmp(const void *left, const void *right, size_t bytes)
{
    const uint8_t *a = left;
    const uint8_t *b = right;

    for (size_t i = 0; i < bytes; i++) {
        if (a[i] != b[i]) {
            return a[i] - b[i];
        }
    }
    return 0;
}
