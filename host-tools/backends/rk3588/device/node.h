/* SPDX-License-Identifier: MIT */
/* DRM node access, shared by the rknpu and rocket devices. */
#ifndef HOST_TOOLS_BACKENDS_RK3588_DEVICE_NODE_H
#define HOST_TOOLS_BACKENDS_RK3588_DEVICE_NODE_H

#include "host-tools/backends/rk3588/device/device.h"

typedef struct RkNode {
    int fd;
    char *path;
    char *version; /* driver version, such as "0.9.8" */
} RkNode;

/*
 * Open the first node that matches `pattern` and whose driver is `driver`.
 * Return nullptr if there is none. For each node that cannot be opened or
 * queried, append its path and the error to `reasons`.
 */
[[nodiscard]]
RkNode *rk_node_find(const char *pattern, const char *driver, GString *reasons);
void rk_node_free(RkNode *node);

[[nodiscard]]
bool rk_node_ioctl(const RkNode *node, unsigned long request, const char *name,
                   void *argument, GError **error);
/* As rk_node_ioctl(), but a timeout sets an error in domain RK_JOB_LOST. */
[[nodiscard]]
bool rk_node_wait(const RkNode *node, unsigned long request, const char *name,
                  void *argument, GError **error);

/*
 * Validate and store `address`, the device address that the driver assigned to
 * `buffer`, and map the buffer from the node's mmap `offset`.
 */
[[nodiscard]]
bool rk_node_map(const RkNode *node, RkBuffer *buffer, uint64_t address,
                 uint64_t offset, GError **error);
void rk_node_unmap(RkBuffer *buffer);

/* These functions take ownership of `node`, even on failure. */
[[nodiscard]]
RkDevice *rk_rknpu_device_new(RkNode *node, GError **error);
[[nodiscard]]
RkDevice *rk_rocket_device_new(RkNode *node, GError **error);

#endif
