/* SPDX-License-Identifier: MIT */
/* Report the program counter and the NPU status of unresponsive firmware. */
#ifndef HOST_TOOLS_BACKENDS_QEMU_LOCATE_H
#define HOST_TOOLS_BACKENDS_QEMU_LOCATE_H

#include <glib.h>

/*
 * Query `hart` over `monitor_fd`, a QMP socket that has not been used yet.
 * Return text such as "at pc 0x40000a12 in main+0x1e, with the NPU BUSY", with
 * symbols from `image_path`, or nullptr if QEMU does not respond.
 */
[[nodiscard]]
char *locate_firmware(int monitor_fd, int hart, const char *image_path);

#endif
