/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/device/node.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xf86drm.h>

#include "util/error.h"

/*
 * Open `path` if its driver is named `driver`. Private ioctl numbers overlap
 * among drivers, so only the generic version ioctl is issued.
 */
[[nodiscard]]
static RkNode *try_open_node(const char *path, const char *driver,
                             GString *reasons)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    drmVersion *version = fd < 0 ? nullptr : drmGetVersion(fd);
    RkNode *node = nullptr;

    if (!version) {
        g_string_append_printf(reasons, "; %s: %s", path, g_strerror(errno));
    } else if (g_strcmp0(version->name, driver) == 0) {
        node = g_new(RkNode, 1);
        node->fd = fd;
        node->path = g_strdup(path);
        node->version = g_strdup_printf("%d.%d.%d", version->version_major,
                                        version->version_minor,
                                        version->version_patchlevel);
    }
    drmFreeVersion(version);
    if (!node && fd >= 0) {
        close(fd);
    }
    return node;
}

RkNode *rk_node_find(const char *pattern, const char *driver, GString *reasons)
{
    RkNode *node = nullptr;
    glob_t paths = {};

    if (glob(pattern, 0, nullptr, &paths) == 0) {
        for (size_t i = 0; i < paths.gl_pathc && !node; i++) {
            node = try_open_node(paths.gl_pathv[i], driver, reasons);
        }
    }
    globfree(&paths);
    return node;
}

void rk_node_free(RkNode *node)
{
    close(node->fd);
    g_free(node->path);
    g_free(node->version);
    g_free(node);
}

[[nodiscard]]
static bool issue_ioctl(const RkNode *node, unsigned long request,
                        const char *name, void *argument, GQuark timeout_domain,
                        GError **error)
{
    int saved_errno;

    /* Early rocket revisions return a positive number on success. */
    if (drmIoctl(node->fd, request, argument) >= 0) {
        return true;
    }
    saved_errno = errno;
    /* rocket returns EBUSY if the deadline had expired before the call. */
    g_set_error(error,
                saved_errno == ETIMEDOUT || saved_errno == EBUSY
                    ? timeout_domain
                    : RSNPU_ERROR,
                RSNPU_ERROR_FAILED, "%s: %s failed: %s", node->path, name,
                g_strerror(saved_errno));
    return false;
}

bool rk_node_ioctl(const RkNode *node, unsigned long request, const char *name,
                   void *argument, GError **error)
{
    return issue_ioctl(node, request, name, argument, RSNPU_ERROR, error);
}

bool rk_node_wait(const RkNode *node, unsigned long request, const char *name,
                  void *argument, GError **error)
{
    return issue_ioctl(node, request, name, argument, RK_JOB_LOST, error);
}

bool rk_node_map(const RkNode *node, RkBuffer *buffer, uint64_t address,
                 uint64_t offset, GError **error)
{
    void *host;

    if (address % RK_ATOM_BYTES || address > RK_ADDRESS_SPACE - buffer->bytes) {
        return fail_execution(
            error,
            "%s: buffer address %#" PRIx64
            " is invalid: it must be a multiple of %d, and its "
            "%zu bytes must fit in the 32-bit address space",
            node->path, address, RK_ATOM_BYTES, buffer->bytes);
    }
    host = mmap(nullptr, buffer->bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                node->fd, (off_t)offset);
    if (host == MAP_FAILED) {
        return fail_execution(error, "%s: mmap failed: %s", node->path,
                              g_strerror(errno));
    }
    buffer->address = address;
    buffer->host = host;
    return true;
}

void rk_node_unmap(RkBuffer *buffer)
{
    if (buffer->host) {
        munmap(buffer->host, buffer->bytes);
    }
}
