/* SPDX-License-Identifier: MIT */
/* Shadow state for each cache line of guest RAM. */
#ifndef HOST_TOOLS_PLUGIN_SHADOW_H
#define HOST_TOOLS_PLUGIN_SHADOW_H

#include "host-tools/plugin/buffers.h"

constexpr int LINE_BYTES = 64;

typedef uint64_t ByteMask; /* a bit for each byte of a line */

/*
 * Lines are never evicted: firmware cannot rely on an eviction, nor on a line
 * being absent from the cache.
 */
typedef struct Line {
    ByteMask dirty;     /* written by HP, and still only in its cache */
    ByteMask discarded; /* were dirty when HP invalidated them */
    ByteMask lost;      /* were dirty when HP was stopped */
    ByteMask live;      /* belong to the running job */
    ByteMask pending;   /* of those, the ones that it writes */
    ByteMask produced;  /* last written by the NPU */
    ByteMask stale;     /* of those, the ones that HP has not invalidated */
    const Site *writer; /* HP's last store, or a discarding cbo.inval */
    OperandUse producer;
    /* Each hart's store epoch when it last wrote or cleaned the line. */
    uint32_t write_epoch[HART_COUNT];
    /* Each hart's load epoch when the NPU's output became visible to it. */
    uint32_t visible_epoch[HART_COUNT];
} Line;

/* The part of an address range that lies in one line. */
typedef struct Segment {
    Line *line;
    uint32_t line_address;
    ByteMask bytes;
} Segment;

typedef void SegmentVisitor(Segment segment, const void *opaque);

/* Return nullptr if `address` is outside RAM. */
[[nodiscard]]
Line *shadow_get_line(uint32_t address);
/* Call `visit` for each segment of a range or buffer that lies in RAM. */
void shadow_visit_range(uint64_t address, uint64_t bytes, SegmentVisitor *visit,
                        const void *opaque);
void shadow_visit_buffer(const Buffer *buffer, SegmentVisitor *visit,
                         const void *opaque);
void shadow_visit_lines(void (*visit)(Line *line));
void shadow_clear(void);

/* Return the address of the first of `bytes` in the line of `segment`. */
static inline uint32_t segment_get_address(Segment segment, ByteMask bytes)
{
    return segment.line_address + __builtin_ctzll(bytes);
}

#endif
