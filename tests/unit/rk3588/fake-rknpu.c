/* SPDX-License-Identifier: MIT */
/*
 * The fake rknpu driver. As reported for silicon, a job hangs unless a reset
 * preceded it, and the first result after a reset is stale.
 */
#include <errno.h>

#include "tests/unit/rk3588/fake-kernel.h"

constexpr uint64_t OBJECT_TAG = UINT64_C(0xffff800000000000);
constexpr uint32_t FIRST_ADDRESS = 0xff000000;

constexpr int CACHEABLE = 2;
constexpr int KERNEL_MAPPING = 8;

static bool needs_reset, stale;

void fake_rknpu_start(void)
{
    needs_reset = true;
}

[[nodiscard]]
static FakeBuffer *find_object(const uint8_t *data, int offset)
{
    return fake_buffer_find(fake_read_field(data, offset, 8) ^ OBJECT_TAG);
}

[[nodiscard]]
static int handle_action(uint8_t *data)
{
    if (!fake_require(fake_read_field(data, 0, 4) == 6)) {
        return -EINVAL;
    }
    fake.reset_count++;
    needs_reset = false;
    stale = true;
    return 0;
}

[[nodiscard]]
static int handle_mem_create(uint8_t *data)
{
    FakeBuffer *buffer =
        fake_buffer_new(fake_read_field(data, 8, 8), FIRST_ADDRESS);

    fake_require(fake_read_field(data, 0, 4) == 0);
    fake_require(fake_read_field(data, 32, 8) == 0 &&
                 fake_read_field(data, 40, 8) == 0);
    buffer->flags = fake_read_field(data, 4, 4);
    fake_write_field(data, 0, 4, buffer->handle);
    fake_write_field(data, 16, 8, buffer->handle ^ OBJECT_TAG);
    fake_write_field(data, 24, 8, buffer->address + fake.address_bias);
    return 0;
}

[[nodiscard]]
static int handle_mem_map(uint8_t *data)
{
    const FakeBuffer *buffer = fake_buffer_find(fake_read_field(data, 0, 4));

    if (!buffer) {
        return -EINVAL;
    }
    fake_write_field(data, 8, 8, buffer->offset + fake.offset_bias);
    return 0;
}

[[nodiscard]]
static int handle_mem_destroy(uint8_t *data)
{
    FakeBuffer *buffer = find_object(data, 8);

    fake_require(buffer == fake_buffer_find(fake_read_field(data, 0, 4)));
    return fake_buffer_destroy(buffer);
}

[[nodiscard]]
static int handle_mem_sync(uint8_t *data)
{
    const FakeBuffer *buffer = find_object(data, 8);
    uint64_t direction = fake_read_field(data, 0, 4);
    uint64_t offset = fake_read_field(data, 16, 8),
             size = fake_read_field(data, 24, 8);

    if (!buffer || !fake_require(buffer->flags & CACHEABLE) ||
        !fake_require(size > 0 && offset + size <= buffer->bytes) ||
        !fake_require(direction == 1 || direction == 2)) {
        return -EINVAL;
    }
    if (direction == 1) {
        memcpy(buffer->npu + offset, buffer->cpu + offset, size);
    } else {
        memcpy(buffer->cpu + offset, buffer->npu + offset, size);
    }
    return 0;
}

[[nodiscard]]
static int handle_submit(uint8_t *data)
{
    const FakeBuffer *tasks = find_object(data, 24);
    bool finished;

    fake_require(fake_read_field(data, 0, 4) == 0x5);
    fake_require(fake_read_field(data, 4, 4) > 0);
    fake_require(fake_read_field(data, 8, 4) == 0 &&
                 fake_read_field(data, 12, 4) == 1);
    fake_require(fake_read_field(data, 40, 8) == 0);
    fake_require(fake_read_field(data, 56, 4) == 1);
    fake_require(fake_read_field(data, 60, 4) == UINT32_MAX);
    for (int slot = 0; slot < 3; slot++) {
        fake_require(fake_read_field(data, 64 + 8 * slot, 4) == 0);
        fake_require(fake_read_field(data, 68 + 8 * slot, 4) == 1);
    }
    if (!tasks || !fake_require(tasks->flags & KERNEL_MAPPING) ||
        !fake_require(fake_read_field(tasks->npu, 12, 4) == 0x300) ||
        !fake_require(fake_read_field(tasks->npu, 24, 4) == 108) ||
        !fake_require(!needs_reset)) {
        return -EINVAL;
    }
    finished = fake_run_job(fake_read_field(tasks->npu, 32, 8), 108 + 4, stale);
    needs_reset = !finished;
    stale = false;
    return finished ? 0 : -ETIMEDOUT;
}

int fake_rknpu_ioctl(unsigned long request, uint8_t *argument)
{
    switch (request) {
    case 0xc0086440:
        return handle_action(argument);
    case 0xc0686441:
        return handle_submit(argument);
    case 0xc0306442:
        return handle_mem_create(argument);
    case 0xc0106443:
        return handle_mem_map(argument);
    case 0xc0106444:
        return handle_mem_destroy(argument);
    case 0xc0206445:
        return handle_mem_sync(argument);
    default:
        fake_check_condition(false, "one of rknpu's six ioctls");
        return -ENOTTY;
    }
}
