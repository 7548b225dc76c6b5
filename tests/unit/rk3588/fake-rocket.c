/* SPDX-License-Identifier: MIT */
/* The fake rocket driver. A job runs only when its output is waited for. */
#include <errno.h>
#include <time.h>

#include "tests/unit/rk3588/fake-kernel.h"

typedef struct Job {
    uint32_t output; /* a handle; 0 if no job is pending */
    uint32_t address, entry_count;
} Job;

static Job pending;
static int64_t start_ns;
static uint64_t cpu_owned_mask; /* a bit for each handle */

static int64_t get_time_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void fake_rocket_start(void)
{
    pending = (Job){};
    cpu_owned_mask = 0;
    start_ns = get_time_ns();
}

static uint64_t get_handle_bit(uint32_t handle)
{
    return UINT64_C(1) << (handle - 1) % 64;
}

/*
 * The real driver syncs the full buffer. For speed, sync only the first 64 KiB,
 * since the tests use little.
 */
static size_t get_sync_size(const FakeBuffer *buffer)
{
    return MIN(buffer->bytes, 64 << 10);
}

static const uint8_t *read_pointer(const uint8_t *data, int offset)
{
    const uint8_t *pointer;

    memcpy(&pointer, data + offset, sizeof pointer);
    return pointer;
}

[[nodiscard]]
static int handle_create_bo(uint8_t *data)
{
    const FakeBuffer *buffer = fake_buffer_new(fake_read_field(data, 0, 4), 0);

    fake_write_field(data, 4, 4, buffer->handle);
    fake_write_field(data, 8, 8, buffer->address + fake.address_bias);
    fake_write_field(data, 16, 8, buffer->offset + fake.offset_bias);
    return 0;
}

/* Return whether `address` is in a buffer of `handles` that the NPU owns. */
static bool has_released_buffer(const uint8_t *handles, size_t count,
                                uint32_t address)
{
    for (size_t i = 0; i < count; i++) {
        const FakeBuffer *buffer =
            fake_buffer_find(fake_read_field(handles, 4 * i, 4));

        if (buffer && address - buffer->address < buffer->bytes) {
            return !(cpu_owned_mask & get_handle_bit(buffer->handle));
        }
    }
    return false;
}

/* Each buffer must be in the correct handle list, and released by FINI_BO. */
static void check_buffers(const uint8_t *job, uint32_t address,
                          const GArray *program)
{
    const uint8_t *inputs = read_pointer(job, 8),
                  *outputs = read_pointer(job, 16);
    size_t input_count = fake_read_field(job, 32, 4),
           output_count = fake_read_field(job, 36, 4);

    fake_require(has_released_buffer(inputs, input_count, address));
    fake_require(has_released_buffer(inputs, input_count,
                                     get_register_value(program, OFFSET_A)));
    fake_require(has_released_buffer(inputs, input_count,
                                     get_register_value(program, OFFSET_B)));
    fake_require(!has_released_buffer(inputs, input_count,
                                      get_register_value(program, OFFSET_C)));
    fake_require(has_released_buffer(outputs, output_count,
                                     get_register_value(program, OFFSET_C)));
}

[[nodiscard]]
static int handle_submit(uint8_t *data)
{
    const uint8_t *job = read_pointer(data, 0), *task = read_pointer(job, 0);
    uint32_t address = fake_read_field(task, 0, 4);
    const GArray program = { (char *)fake_resolve_address(address),
                             fake_read_field(task, 4, 4) };

    fake_require(fake_read_field(data, 8, 4) == 1 &&
                 fake_read_field(data, 12, 4) == 40);
    fake_require(fake_read_field(data, 16, 8) == 0);
    fake_require(fake_read_field(job, 24, 4) == 1 &&
                 fake_read_field(job, 28, 4) == 8);
    fake_require(!pending.output);
    /* Only this layout is known to work on this driver. */
    if (fake_require(program.data && program.len == 126) &&
        fake_require(get_register_value(&program, 0x0008) == 0x1d) &&
        fake_require(get_register_value(&program, 0x102c) % 4 == 0)) {
        check_buffers(job, address, &program);
        pending = (Job){ fake_read_field(read_pointer(job, 16), 0, 4), address,
                         program.len };
    }
    return 0;
}

[[nodiscard]]
static int handle_prep_bo(uint8_t *data)
{
    const FakeBuffer *buffer = fake_buffer_find(fake_read_field(data, 0, 4));

    if (!buffer || !fake_require(fake_read_field(data, 4, 4) == 0)) {
        return -ENOENT;
    }
    if (!fake_require((int64_t)fake_read_field(data, 8, 8) > start_ns)) {
        return -EBUSY;
    }
    if (pending.output == buffer->handle) {
        pending.output = 0;
        if (!fake_run_job(pending.address, pending.entry_count,
                          fake.job_count == 0)) {
            return -ETIMEDOUT;
        }
    }
    fake_require(!pending.output); /* or the CPU could change a live input */
    cpu_owned_mask |= get_handle_bit(buffer->handle);
    memcpy(buffer->cpu, buffer->npu, get_sync_size(buffer));
    return 1; /* as early revisions do */
}

[[nodiscard]]
static int handle_fini_bo(uint8_t *data)
{
    const FakeBuffer *buffer = fake_buffer_find(fake_read_field(data, 0, 4));

    if (!buffer || !fake_require(fake_read_field(data, 4, 4) == 0) ||
        !fake_require(cpu_owned_mask & get_handle_bit(buffer->handle))) {
        return -ENOENT;
    }
    cpu_owned_mask &= ~get_handle_bit(buffer->handle);
    memcpy(buffer->npu, buffer->cpu, get_sync_size(buffer));
    return 0;
}

int fake_rocket_ioctl(unsigned long request, uint8_t *argument)
{
    switch (request) {
    case 0xc0186440:
        return handle_create_bo(argument);
    case 0x40186441:
        return handle_submit(argument);
    case 0x40106442:
        return handle_prep_bo(argument);
    case 0x40086443:
        return handle_fini_bo(argument);
    case 0x40086409: /* GEM_CLOSE */
        return fake_buffer_destroy(
            fake_buffer_find(fake_read_field(argument, 0, 4)));
    default:
        fake_check_condition(false, "one of rocket's five ioctls");
        return -ENOTTY;
    }
}
