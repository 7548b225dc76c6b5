/* SPDX-License-Identifier: MIT */
/* The device for Rockchip's rknpu driver, with the ABI of version 0.9.8. */
#include <xf86drm.h>

#include "host-tools/backends/rk3588/device/node.h"

typedef struct RknpuAction {
    uint32_t action, value;
} RknpuAction;

typedef struct RknpuSubmit {
    uint32_t flags, timeout_ms;
    uint32_t task_start, task_number;
    uint32_t task_counter, priority;
    uint64_t task_object;
    uint32_t iommu_domain, reserved;
    uint64_t task_base_address;
    int64_t elapsed_ns;
    uint32_t core_mask;
    int32_t fence_fd;
    struct {
        uint32_t start, count;
    } subcores[5];
} RknpuSubmit;

/* Older drivers lack the last two fields, and ignore them. */
typedef struct RknpuCreate {
    uint32_t handle, flags;
    uint64_t size, object, address, sram_size;
    uint32_t iommu_domain, core_mask;
} RknpuCreate;

typedef struct RknpuMap {
    uint32_t handle, reserved;
    uint64_t offset;
} RknpuMap;

typedef struct RknpuDestroy {
    uint32_t handle, reserved;
    uint64_t object;
} RknpuDestroy;

typedef struct RknpuSync {
    uint32_t direction, reserved;
    uint64_t object, offset, size;
} RknpuSync;

/* The kernel reads this structure from a buffer, not from an ioctl argument. */
typedef struct RknpuTask {
    uint32_t flags, op_index;
    uint32_t enable_mask, int_mask, int_clear, int_status;
    uint32_t write_count, write_offset;
    uint64_t program_address;
} RknpuTask;

#define RKNPU_ACTION DRM_IOWR(DRM_COMMAND_BASE + 0, RknpuAction)
#define RKNPU_SUBMIT DRM_IOWR(DRM_COMMAND_BASE + 1, RknpuSubmit)
#define RKNPU_MEM_CREATE DRM_IOWR(DRM_COMMAND_BASE + 2, RknpuCreate)
#define RKNPU_MEM_MAP DRM_IOWR(DRM_COMMAND_BASE + 3, RknpuMap)
#define RKNPU_MEM_DESTROY DRM_IOWR(DRM_COMMAND_BASE + 4, RknpuDestroy)
#define RKNPU_MEM_SYNC DRM_IOWR(DRM_COMMAND_BASE + 5, RknpuSync)

constexpr int ACTION_RESET = 6;
constexpr int JOB_PC_MODE = 1;
constexpr int JOB_PING_PONG = 4;
constexpr int JOB_TIMEOUT_MS = 6000;
constexpr int CORE_0_MASK = 1;
constexpr int CORE_COUNT = 3;
/* Cacheable, non-contiguous, and with limited IOVA alignment. */
constexpr int MEMORY_CACHED = 0x403;
constexpr int MEMORY_KERNEL_MAPPING = 8;
constexpr int SYNC_TO_DEVICE = 1;
constexpr int SYNC_FROM_DEVICE = 2;
constexpr int INTERRUPT_DPU_DONE = 0x300;
constexpr int INTERRUPT_ALL = 0x1ffff;

typedef struct Rknpu {
    RkDevice device;
    RkNode *node;
    RkBuffer task;
} Rknpu;

/*
 * A reset aborts every job in flight, so the back ends of one process (as with
 * --jobs) serialise their jobs and share the reset state. They all use core 0,
 * so this costs no parallelism.
 */
static struct {
    GMutex lock;
    int user_count;
    bool needs_reset; /* initially, and after a timeout */
} npu;

#define call_ioctl(device, request, argument, error) \
    rk_node_ioctl(((Rknpu *)(device))->node, request, #request, argument, error)

[[nodiscard]]
static bool create_buffer(Rknpu *rknpu, RkBuffer *buffer, size_t bytes,
                          uint32_t flags, GError **error)
{
    RknpuCreate create = {
        .flags = flags,
        .size = rk_round_up(bytes, RK_PAGE_BYTES),
    };
    RknpuMap map = {};

    buffer->bytes = create.size;
    if (!call_ioctl(rknpu, RKNPU_MEM_CREATE, &create, error)) {
        return false;
    }
    buffer->created = true;
    buffer->handle = map.handle = create.handle;
    buffer->object = create.object;
    return call_ioctl(rknpu, RKNPU_MEM_MAP, &map, error) &&
           rk_node_map(rknpu->node, buffer, create.address, map.offset, error);
}

[[nodiscard]]
static bool rknpu_create(RkDevice *device, RkBuffer *buffer, size_t bytes,
                         GError **error)
{
    return create_buffer((Rknpu *)device, buffer, bytes, MEMORY_CACHED, error);
}

static void rknpu_destroy(RkDevice *device, RkBuffer *buffer)
{
    RknpuDestroy destroy = { .handle = buffer->handle,
                             .object = buffer->object };

    rk_node_unmap(buffer);
    /* If this fails, closing the node releases the buffer. */
    if (buffer->created) {
        (void)call_ioctl(device, RKNPU_MEM_DESTROY, &destroy, nullptr);
    }
}

[[nodiscard]]
static bool sync_buffer(RkDevice *device, const RkBuffer *buffer, size_t bytes,
                        uint32_t direction, GError **error)
{
    RknpuSync sync = {
        .direction = direction,
        .object = buffer->object,
        .size = bytes,
    };

    return call_ioctl(device, RKNPU_MEM_SYNC, &sync, error);
}

[[nodiscard]]
static bool rknpu_acquire(RkDevice *device, const RkBuffer *buffer,
                          size_t bytes, GError **error)
{
    return sync_buffer(device, buffer, bytes, SYNC_FROM_DEVICE, error);
}

[[nodiscard]]
static bool rknpu_release(RkDevice *device, const RkBuffer *buffer,
                          size_t bytes, GError **error)
{
    return sync_buffer(device, buffer, bytes, SYNC_TO_DEVICE, error);
}

/*
 * Without a reset, the first int8 job hangs, and a job after a timeout can hang
 * the kernel. A reset takes 100 ms and affects every core, so it is issued only
 * in those two cases.
 */
[[nodiscard]]
static bool reset_npu_if_needed(Rknpu *rknpu, GError **error)
{
    RknpuAction reset = { .action = ACTION_RESET };

    if (npu.needs_reset && !call_ioctl(rknpu, RKNPU_ACTION, &reset, error)) {
        return false;
    }
    npu.needs_reset = false;
    return true;
}

[[nodiscard]]
static bool write_task(Rknpu *rknpu, const RkJob *job, GError **error)
{
    const RknpuTask task = {
        .enable_mask = RK_ENABLE_MATMUL,
        .int_mask = INTERRUPT_DPU_DONE,
        .int_clear = INTERRUPT_ALL,
        .write_count = job->entry_count - RK_TRAILER_ENTRIES,
        .program_address = job->program->address,
    };

    memcpy(rknpu->task.host, &task, sizeof task);
    return rknpu_release(&rknpu->device, &rknpu->task, sizeof task, error);
}

[[nodiscard]]
static bool rknpu_submit(RkDevice *device, const RkJob *job, GError **error)
{
    Rknpu *rknpu = (Rknpu *)device;
    RknpuSubmit submit = {
        .flags = JOB_PC_MODE | JOB_PING_PONG,
        .timeout_ms = JOB_TIMEOUT_MS,
        .task_number = 1,
        .task_object = rknpu->task.object,
        .core_mask = CORE_0_MASK,
        .fence_fd = -1,
    };
    [[maybe_unused]]
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&npu.lock);

    /* An empty subcore slot can crash the kernel, regardless of core_mask. */
    for (int core = 0; core < CORE_COUNT; core++) {
        submit.subcores[core].count = submit.task_number;
    }
    if (!reset_npu_if_needed(rknpu, error) || !write_task(rknpu, job, error)) {
        return false;
    }
    npu.needs_reset = !rk_node_wait(rknpu->node, RKNPU_SUBMIT, "RKNPU_SUBMIT",
                                    &submit, error);
    return !npu.needs_reset;
}

static void adjust_user_count(int delta)
{
    g_mutex_lock(&npu.lock);
    npu.needs_reset |= npu.user_count == 0;
    npu.user_count += delta;
    g_mutex_unlock(&npu.lock);
}

static void rknpu_free(RkDevice *device)
{
    Rknpu *rknpu = (Rknpu *)device;

    adjust_user_count(-1);
    rknpu_destroy(device, &rknpu->task);
    rk_node_free(rknpu->node);
    g_free(rknpu);
}

RkDevice *rk_rknpu_device_new(RkNode *node, GError **error)
{
    static const RkDeviceOps ops = {
        .name = "rknpu",
        .layout = RK_LAYOUT_ROW_MAJOR,
        .create = rknpu_create,
        .destroy = rknpu_destroy,
        .acquire = rknpu_acquire,
        .release = rknpu_release,
        .submit = rknpu_submit,
        .free = rknpu_free,
    };
    Rknpu *rknpu = g_new(Rknpu, 1);

    *rknpu = (Rknpu){ .device.ops = &ops, .node = node };
    adjust_user_count(1);
    if (!create_buffer(rknpu, &rknpu->task, sizeof(RknpuTask),
                       MEMORY_CACHED | MEMORY_KERNEL_MAPPING, error)) {
        rknpu_free(&rknpu->device);
        return nullptr;
    }
    return &rknpu->device;
}
