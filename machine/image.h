/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The loader of ELF and raw firmware images. */
#ifndef MACHINE_IMAGE_H
#define MACHINE_IMAGE_H

#include "hw/qemu/map.h"

/*
 * Load @path at every system reset. On entry *@start_pc is the reset address of
 * @hart, where a raw image is loaded. On return it is the hart's initial PC.
 */
[[nodiscard]]
bool retrosoc_load_image(const char *path, HartId hart, uint32_t sram_size,
                         uint32_t *start_pc, Error **errp);

#endif
