/* SPDX-License-Identifier: MIT */
/* Maintenance of HP's data cache, with the Zicbom instructions. */
#include "retrosoc/hal/cache.h"

#include "retrosoc/core/mmio.h"
#include "retrosoc/core/soc.h"

#define LINE_BYTES RS_CACHE_LINE_BYTES
#define EXECUTE_CBO(operation, line) \
    __asm__ volatile("cbo." #operation " (%0)" ::"r"(line) : "memory")

typedef enum Operation {
    CLEAN,
    FLUSH,
    INVALIDATE,
} Operation;

/* Only the RAMs are cached, and HP cannot load from flash at all. */
static inline void maintain_lines(Operation operation, const void *start,
                                  size_t bytes)
{
    uintptr_t first = (uintptr_t)start;
    uintptr_t end = first + bytes;

    rs_fence();
    if (!bytes || first < RS_SOC_SRAM_BASE || first >= RS_SOC_XPI_BASE) {
        return;
    }
    for (uintptr_t line = first - first % LINE_BYTES; line < end;
         line += LINE_BYTES) {
        /* NOLINTNEXTLINE(bugprone-branch-clone): the asm strings differ */
        if (operation == CLEAN) {
            EXECUTE_CBO(clean, line);
        } else if (operation == FLUSH || line < first ||
                   line + LINE_BYTES > end) {
            EXECUTE_CBO(flush, line);
        } else {
            EXECUTE_CBO(inval, line);
        }
    }
    rs_fence();
}

void rs_cache_clean(const void *start, size_t bytes)
{
    maintain_lines(CLEAN, start, bytes);
}

void rs_cache_flush(const void *start, size_t bytes)
{
    maintain_lines(FLUSH, start, bytes);
}

void rs_cache_invalidate(const void *start, size_t bytes)
{
    maintain_lines(INVALIDATE, start, bytes);
}
