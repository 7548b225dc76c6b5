/* SPDX-License-Identifier: MIT */
/* The interpreter as a device. A job can access only its own four buffers. */
#include "host-tools/backends/rk3588/device/device.h"
#include "host-tools/backends/rk3588/interpreter/interpreter.h"
#include "util/error.h"

typedef struct SoftwareDevice {
    RkDevice device;
    int64_t next_address;
} SoftwareDevice;

[[nodiscard]]
static bool software_create(RkDevice *device, RkBuffer *buffer, size_t bytes,
                            GError **error)
{
    SoftwareDevice *software = (SoftwareDevice *)device;

    if (software->next_address + (int64_t)bytes > RK_ADDRESS_SPACE) {
        return fail_invalid_input(
            error,
            "the weights exceed the RK3588's 4 GiB address space: "
            "cannot allocate %zu more bytes",
            bytes);
    }
    buffer->host = g_try_malloc0(bytes);
    if (!buffer->host) {
        return fail_execution(error, "out of memory for a buffer of %zu bytes",
                              bytes);
    }
    buffer->bytes = bytes;
    buffer->address = software->next_address;
    /* An unmapped page after each buffer catches overruns. */
    software->next_address += rk_round_up(bytes, RK_PAGE_BYTES) + RK_PAGE_BYTES;
    return true;
}

static void software_destroy(RkDevice *, RkBuffer *buffer)
{
    g_free(buffer->host);
}

/* No-op: the interpreter is synchronous, and shares the CPU's memory. */
[[nodiscard]]
static bool software_sync(RkDevice *, const RkBuffer *, size_t, GError **)
{
    return true;
}

static RkRegion get_buffer_region(const RkBuffer *buffer)
{
    return (RkRegion){ buffer->address, buffer->bytes, buffer->host };
}

[[nodiscard]]
static bool software_submit(RkDevice *, const RkJob *job, GError **error)
{
    const RkRegion regions[] = {
        get_buffer_region(job->program),
        get_buffer_region(job->a),
        get_buffer_region(job->b),
        get_buffer_region(job->c),
    };
    const RkMemory memory = { regions, G_N_ELEMENTS(regions) };
    g_auto(RkDiagnostics) diagnostics = {};
    g_autofree char *text = nullptr;

    if (rk_interpret_program(&memory, job->program->address, job->entry_count,
                             1, &diagnostics)) {
        return true;
    }
    text = rk_diagnostics_format(&diagnostics);
    return fail_execution(error, "the interpreter rejected the program:\n%s",
                          text);
}

static void software_free(RkDevice *device)
{
    g_free(device);
}

RkDevice *rk_software_device_new(void)
{
    static const RkDeviceOps ops = {
        .name = "interpreter",
        .layout = RK_LAYOUT_ROW_MAJOR,
        .create = software_create,
        .destroy = software_destroy,
        .acquire = software_sync,
        .release = software_sync,
        .submit = software_submit,
        .free = software_free,
    };
    SoftwareDevice *software = g_new0(SoftwareDevice, 1);

    software->device.ops = &ops;
    return &software->device;
}
