/* SPDX-License-Identifier: MIT */
#include "host-tools/plugin/shadow.h"

constexpr int CHUNK_LINES = 1024;
constexpr int CHUNK_COUNT =
    (GUEST_RAM_END - GUEST_RAM_START) / LINE_BYTES / CHUNK_LINES;

static Line *chunks[CHUNK_COUNT];

Line *shadow_get_line(uint32_t address)
{
    uint32_t index = (address - GUEST_RAM_START) / LINE_BYTES;
    Line **chunk;

    if (address < GUEST_RAM_START || address >= GUEST_RAM_END) {
        return nullptr;
    }
    chunk = &chunks[index / CHUNK_LINES];
    if (!*chunk) {
        *chunk = g_new0(Line, CHUNK_LINES);
    }
    return *chunk + index % CHUNK_LINES;
}

void shadow_visit_range(uint64_t address, uint64_t bytes, SegmentVisitor *visit,
                        const void *opaque)
{
    uint64_t end = MIN(address + bytes, GUEST_RAM_END);

    for (uint64_t cursor = MAX(address, GUEST_RAM_START); cursor < end;) {
        unsigned offset = cursor % LINE_BYTES;
        unsigned length = MIN(end - cursor, LINE_BYTES - offset);
        ByteMask mask = UINT64_MAX >> (LINE_BYTES - length) << offset;

        visit((Segment){ shadow_get_line(cursor), cursor - offset, mask },
              opaque);
        cursor += length;
    }
}

void shadow_visit_buffer(const Buffer *buffer, SegmentVisitor *visit,
                         const void *opaque)
{
    for (uint64_t row = 0; row < buffer->rows; row++) {
        shadow_visit_range(buffer->base + row * buffer->stride,
                           buffer->row_bytes, visit, opaque);
    }
}

void shadow_visit_lines(void (*visit)(Line *line))
{
    for (size_t i = 0; i < CHUNK_COUNT; i++) {
        for (size_t k = 0; chunks[i] && k < CHUNK_LINES; k++) {
            visit(&chunks[i][k]);
        }
    }
}

void shadow_clear(void)
{
    for (size_t i = 0; i < CHUNK_COUNT; i++) {
        g_clear_pointer(&chunks[i], g_free);
    }
}
