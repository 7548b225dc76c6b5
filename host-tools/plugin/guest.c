/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "host-tools/plugin/guest.h"

#include <qemu-plugin.h>

constexpr int PAGE_COUNT = (1ull << 32) / GUEST_PAGE_BYTES;

/* The translation offset of each page. Unwritten entries use no host memory. */
static uint32_t to_physical[PAGE_COUNT], to_virtual[PAGE_COUNT];

void guest_record_mapping(uint32_t virtual, uint32_t physical)
{
    to_physical[virtual / GUEST_PAGE_BYTES] = physical - virtual;
    to_virtual[physical / GUEST_PAGE_BYTES] = virtual - physical;
}

uint32_t guest_get_physical_address(uint32_t virtual)
{
    return virtual + to_physical[virtual / GUEST_PAGE_BYTES];
}

bool guest_read_words(Hart hart, uint32_t physical, uint32_t *words,
                      size_t count)
{
    g_autoptr(GByteArray) bytes = g_byte_array_new();

    while (count) {
        size_t page_remaining = GUEST_PAGE_BYTES - physical % GUEST_PAGE_BYTES;
        size_t word_count = MIN(count, page_remaining / sizeof(*words));
        uint32_t virtual_offset =
            hart == HART_HP ? to_virtual[physical / GUEST_PAGE_BYTES] : 0;

        if (!word_count ||
            !qemu_plugin_read_memory_vaddr(physical + virtual_offset, bytes,
                                           word_count * sizeof(*words))) {
            return false;
        }
        for (size_t i = 0; i < word_count; i++) {
            *words++ = GUINT32_FROM_LE(((const uint32_t *)bytes->data)[i]);
        }
        physical += word_count * sizeof(*words);
        count -= word_count;
    }
    return true;
}
