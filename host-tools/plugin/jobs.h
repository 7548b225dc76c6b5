/* SPDX-License-Identifier: MIT */
/*
 * Tracks the start and end of jobs. A job ends when firmware can observe its
 * end, not when the NPU finishes: a delay that is sufficient in QEMU may be too
 * short on the chip.
 */
#ifndef HOST_TOOLS_PLUGIN_JOBS_H
#define HOST_TOOLS_PLUGIN_JOBS_H

#include "host-tools/plugin/guest.h"

/* Call these after each access outside RAM. */
void jobs_handle_register_read(const Site *site, uint32_t address,
                               uint32_t value);
void jobs_handle_register_write(const Site *site, uint32_t address,
                                uint32_t value);

/* End the job if its interrupt is raised, or if a reset has discarded it. */
void jobs_check_irq_and_reset(const Site *site);

#endif
