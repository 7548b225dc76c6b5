/* SPDX-License-Identifier: MIT */
/* The guest's SDRAM, shared with the host and initialised for the runner. */
#ifndef HOST_TOOLS_BACKENDS_QEMU_SDRAM_H
#define HOST_TOOLS_BACKENDS_QEMU_SDRAM_H

#include "compiler/package/layout.h"
#include "target-fw/runner/protocol.h"

typedef struct Sdram {
    int fd; /* a memfd, so that no file can be left behind */
    uint8_t *bytes;
    RunnerControl *control;
    /* A private copy, so that the host uses no guest-writable address. */
    RunnerSetup setup;
    /* The number of samples per batch; 0 if there is no space for one. */
    size_t batch_capacity;
} Sdram;

/* Constants that are placed in SRAM or flash are loaded by QEMU instead. */
[[nodiscard]]
Sdram *sdram_new(const Package *package, const Layout *layout, bool poll,
                 GError **error);
void sdram_free(Sdram *sdram);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sdram, sdram_free)

/* Translate the guest `address`, which must be in SDRAM. */
uint8_t *sdram_get_host_pointer(const Sdram *sdram, uint32_t address);

/*
 * Return a memfd of `bytes` bytes that contains `data`, or zeros if `data` is
 * nullptr. Return -1 on failure.
 */
[[nodiscard]]
int create_memfd(const void *data, size_t bytes, GError **error);

#endif
