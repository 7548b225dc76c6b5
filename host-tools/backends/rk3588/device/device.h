/* SPDX-License-Identifier: MIT */
/*
 * A device that runs regcmd programs: the interpreter, or an RK3588 through one
 * of its two Linux drivers. Neither driver path has run on silicon.
 */
#ifndef HOST_TOOLS_BACKENDS_RK3588_DEVICE_DEVICE_H
#define HOST_TOOLS_BACKENDS_RK3588_DEVICE_DEVICE_H

#include "host-tools/backends/rk3588/regcmd/task.h"

/* Error domain of a job that timed out or left C unwritten. It is retried. */
#define RK_JOB_LOST g_quark_from_static_string("rsnpu-rk3588-job-lost")

typedef struct RkBuffer {
    uint8_t *host; /* nullptr until it is mapped */
    size_t bytes;
    uint32_t address; /* device address; 0 is valid */
    bool created;
    uint32_t handle;
    uint64_t object; /* rknpu's kernel object address */
} RkBuffer;

/* One unchained program, at offset 0 of `program`, and its operand buffers. */
typedef struct RkJob {
    const RkBuffer *program, *a, *b, *c;
    int entry_count; /* including the trailer */
} RkJob;

typedef struct RkDevice RkDevice;

typedef struct RkDeviceOps {
    const char *name;
    RkLayout layout;
    /* The caller must destroy() `buffer`, even if create() fails. */
    bool (*create)(RkDevice *device, RkBuffer *buffer, size_t bytes,
                   GError **error);
    void (*destroy)(RkDevice *device, RkBuffer *buffer);
    /*
     * The CPU may access the first `bytes` of `buffer` only between acquire()
     * and release(). acquire() waits for the job that writes `buffer`.
     */
    bool (*acquire)(RkDevice *device, const RkBuffer *buffer, size_t bytes,
                    GError **error);
    bool (*release)(RkDevice *device, const RkBuffer *buffer, size_t bytes,
                    GError **error);
    bool (*submit)(RkDevice *device, const RkJob *job, GError **error);
    void (*free)(RkDevice *device);
} RkDeviceOps;

/* Base type: the first member of each implementation's structure. */
struct RkDevice {
    const RkDeviceOps *ops;
    char *description; /* tells the user which device is in use */
};

/*
 * Open the device `name`: "interpreter", "rknpu" or "rocket". "auto" or nullptr
 * selects a driver if one is present, and otherwise the interpreter. Device
 * nodes are searched for in $RSNPU_DEV_DIR, by default /dev.
 */
[[nodiscard]]
RkDevice *rk_device_open(const char *name, GError **error);
void rk_device_free(RkDevice *device);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RkDevice, rk_device_free)

RkDevice *rk_software_device_new(void);

#endif
