/* SPDX-License-Identifier: MIT */
/* The device for the mainline rocket driver, with the ABI of Linux 6.18. */
#include <stdckdint.h>
#include <xf86drm.h>

#include "host-tools/backends/rk3588/device/node.h"
#include "util/error.h"

typedef struct RocketCreate {
    uint32_t size, handle;
    uint64_t address, offset;
} RocketCreate;

typedef struct RocketTask {
    uint32_t program_address, entry_count;
} RocketTask;

typedef struct RocketJob {
    uint64_t tasks, inputs, outputs; /* pointers */
    uint32_t task_count, task_size;
    uint32_t input_count, output_count;
} RocketJob;

typedef struct RocketSubmit {
    uint64_t jobs; /* a pointer */
    uint32_t job_count, job_size;
    uint64_t reserved;
} RocketSubmit;

typedef struct RocketPrepare {
    uint32_t handle, reserved;
    int64_t deadline_ns; /* absolute, on CLOCK_MONOTONIC */
} RocketPrepare;

typedef struct RocketFinish {
    uint32_t handle, reserved;
} RocketFinish;

#define ROCKET_CREATE_BO DRM_IOWR(DRM_COMMAND_BASE + 0, RocketCreate)
#define ROCKET_SUBMIT DRM_IOW(DRM_COMMAND_BASE + 1, RocketSubmit)
#define ROCKET_PREP_BO DRM_IOW(DRM_COMMAND_BASE + 2, RocketPrepare)
#define ROCKET_FINI_BO DRM_IOW(DRM_COMMAND_BASE + 3, RocketFinish)

/* The kernel's job timeout is 0.5 s, but other jobs may be queued first. */
constexpr int WAIT_TIMEOUT_US = 6 * G_USEC_PER_SEC;
constexpr int NS_PER_US = 1000;

typedef struct Rocket {
    RkDevice device;
    RkNode *node;
} Rocket;

#define call_ioctl(device, request, argument, error)                       \
    rk_node_ioctl(((Rocket *)(device))->node, request, #request, argument, \
                  error)

[[nodiscard]]
static bool rocket_create(RkDevice *device, RkBuffer *buffer, size_t bytes,
                          GError **error)
{
    int64_t page_count = rk_divide_up(bytes, RK_PAGE_BYTES);
    RocketCreate create = {};

    if (ckd_mul(&create.size, page_count, RK_PAGE_BYTES)) {
        return fail_invalid_input(
            error,
            "buffer size %zu, rounded up to pages, exceeds "
            "rocket's limit of %u bytes",
            bytes, UINT32_MAX);
    }
    buffer->bytes = create.size;
    if (!call_ioctl(device, ROCKET_CREATE_BO, &create, error)) {
        return false;
    }
    buffer->created = true;
    buffer->handle = create.handle;
    return rk_node_map(((Rocket *)device)->node, buffer, create.address,
                       create.offset, error);
}

static void rocket_destroy(RkDevice *device, RkBuffer *buffer)
{
    rk_node_unmap(buffer);
    /* If this fails, closing the node releases the buffer. */
    if (buffer->created) {
        drmCloseBufferHandle(((Rocket *)device)->node->fd, buffer->handle);
    }
}

[[nodiscard]]
static bool rocket_acquire(RkDevice *device, const RkBuffer *buffer, size_t,
                           GError **error)
{
    /* On Linux, GLib's monotonic time is CLOCK_MONOTONIC. */
    RocketPrepare prepare = {
        .handle = buffer->handle,
        .deadline_ns = (g_get_monotonic_time() + WAIT_TIMEOUT_US) * NS_PER_US,
    };

    return rk_node_wait(((Rocket *)device)->node, ROCKET_PREP_BO,
                        "ROCKET_PREP_BO", &prepare, error);
}

[[nodiscard]]
static bool rocket_release(RkDevice *device, const RkBuffer *buffer, size_t,
                           GError **error)
{
    RocketFinish finish = { .handle = buffer->handle };

    return call_ioctl(device, ROCKET_FINI_BO, &finish, error);
}

/* The kernel does not report job errors, so a submitted job can still fail. */
[[nodiscard]]
static bool rocket_submit(RkDevice *device, const RkJob *job, GError **error)
{
    const RocketTask task = { job->program->address, job->entry_count };
    const uint32_t inputs[] = { job->program->handle, job->a->handle,
                                job->b->handle };
    const RocketJob rocket_job = {
        .tasks = (uintptr_t)&task,
        .task_count = 1,
        .task_size = sizeof task,
        .inputs = (uintptr_t)inputs,
        .input_count = G_N_ELEMENTS(inputs),
        .outputs = (uintptr_t)&job->c->handle,
        .output_count = 1,
    };
    RocketSubmit submit = {
        .jobs = (uintptr_t)&rocket_job,
        .job_count = 1,
        .job_size = sizeof rocket_job,
    };

    return call_ioctl(device, ROCKET_SUBMIT, &submit, error);
}

static void rocket_free(RkDevice *device)
{
    rk_node_free(((Rocket *)device)->node);
    g_free(device);
}

RkDevice *rk_rocket_device_new(RkNode *node, GError **)
{
    static const RkDeviceOps ops = {
        .name = "rocket",
        .layout = RK_LAYOUT_ROCKET,
        .create = rocket_create,
        .destroy = rocket_destroy,
        .acquire = rocket_acquire,
        .release = rocket_release,
        .submit = rocket_submit,
        .free = rocket_free,
    };
    Rocket *rocket = g_new(Rocket, 1);

    *rocket = (Rocket){ .device.ops = &ops, .node = node };
    return &rocket->device;
}
