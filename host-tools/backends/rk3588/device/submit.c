/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/rk3588/device/submit.h"

#include "util/error.h"

constexpr int A_BYTES =
    RK_SAFE_DATA_BANKS * RK_CBUF_BANK_ENTRIES * RK_CBUF_ENTRY_BYTES;
constexpr int C_BYTES = RK_SAFE_M * RK_SAFE_N * sizeof(int32_t);
constexpr int SUMS_PER_ATOM = RK_ATOM_BYTES / sizeof(int32_t);
constexpr int MAX_RETRIES = 2; /* per tile, after RK_JOB_LOST */
/* No sum equals SENTINEL, since |sum| <= RK_SAFE_K * 128 * 128 = 2^26. */
constexpr int SENTINEL_BYTE = 0x7f;
constexpr int SENTINEL = 0x7f7f7f7f;

struct RkSubmitter {
    RkDevice *device;
    RkBuffer program, a, c;
    /* False initially and after a failed job: the next result may be stale. */
    bool warmed_up;
};

RkSubmitter *rk_submitter_new(RkDevice *device, GError **error)
{
    g_autoptr(RkSubmitter) submitter = g_new0(RkSubmitter, 1);
    const RkDeviceOps *ops = device->ops;

    submitter->device = device;
    if (!ops->create(device, &submitter->program,
                     RK_MAX_PROGRAM_ENTRIES * sizeof(RkEntry), error) ||
        !ops->create(device, &submitter->a, A_BYTES, error) ||
        !ops->create(device, &submitter->c, C_BYTES, error)) {
        return nullptr;
    }
    return g_steal_pointer(&submitter);
}

void rk_submitter_free(RkSubmitter *submitter)
{
    RkDevice *device = submitter->device;

    device->ops->destroy(device, &submitter->c);
    device->ops->destroy(device, &submitter->a);
    device->ops->destroy(device, &submitter->program);
    g_free(submitter);
}

RkDevice *rk_submitter_get_device(const RkSubmitter *submitter)
{
    return submitter->device;
}

[[nodiscard]]
static bool acquire_buffer(RkSubmitter *submitter, const RkBuffer *buffer,
                           size_t bytes, GError **error)
{
    return submitter->device->ops->acquire(submitter->device, buffer, bytes,
                                           error);
}

[[nodiscard]]
static bool release_buffer(RkSubmitter *submitter, const RkBuffer *buffer,
                           size_t bytes, GError **error)
{
    return submitter->device->ops->release(submitter->device, buffer, bytes,
                                           error);
}

[[nodiscard]]
static bool write_sentinels(RkSubmitter *submitter, const RkTask *task,
                            GError **error)
{
    size_t bytes = rk_task_get_c_bytes(task);

    if (!acquire_buffer(submitter, &submitter->c, bytes, error)) {
        return false;
    }
    memset(submitter->c.host, SENTINEL_BYTE, bytes);
    return release_buffer(submitter, &submitter->c, bytes, error);
}

[[nodiscard]]
static bool write_program(RkSubmitter *submitter, const RkProgram *program,
                          GError **error)
{
    size_t bytes = program->count * sizeof(RkEntry);
    RkEntry *entries = (RkEntry *)submitter->program.host;

    if (!acquire_buffer(submitter, &submitter->program, bytes, error)) {
        return false;
    }
    for (int i = 0; i < program->count; i++) {
        entries[i] = GUINT64_TO_LE(program->entries[i]);
    }
    return release_buffer(submitter, &submitter->program, bytes, error);
}

[[nodiscard]]
static bool write_a(RkSubmitter *submitter, const RkTask *task,
                    const RkTile *tile, GError **error)
{
    size_t bytes = rk_task_get_a_bytes(task);
    size_t atom_stride = rk_task_get_a_index(task, 0, RK_ATOM_BYTES);

    if (!acquire_buffer(submitter, &submitter->a, bytes, error)) {
        return false;
    }
    memset(submitter->a.host, 0, bytes);
    for (int m = 0; m < tile->shape.m; m++) {
        const int8_t *row = tile->a + m * tile->a_pitch;
        uint8_t *atom = submitter->a.host + rk_task_get_a_index(task, m, 0);
        int k = 0;

        for (; k + RK_ATOM_BYTES < tile->shape.k; k += RK_ATOM_BYTES) {
            memcpy(atom, row + k, RK_ATOM_BYTES);
            atom += atom_stride;
        }
        memcpy(atom, row + k, tile->shape.k - k);
    }
    return release_buffer(submitter, &submitter->a, bytes, error);
}

[[nodiscard]]
static bool check_sentinels(const int32_t *sums, size_t count, GError **error)
{
    size_t unwritten_count = 0;

    for (size_t i = 0; i < count; i++) {
        unwritten_count += sums[i] == SENTINEL;
    }
    if (unwritten_count) {
        g_set_error(error, RK_JOB_LOST, RSNPU_ERROR_FAILED,
                    "the job failed silently: %zu of %zu sums were not written",
                    unwritten_count, count);
    }
    return !unwritten_count;
}

static void add_sums(const RkTask *task, const int32_t *sums,
                     const RkTile *tile)
{
    size_t atom_stride = rk_task_get_c_index(task, 0, SUMS_PER_ATOM);

    for (int m = 0; m < tile->shape.m; m++) {
        const int32_t *source = sums + rk_task_get_c_index(task, m, 0);
        uint32_t *destination = (uint32_t *)tile->c + m * tile->c_pitch;

        for (size_t n = 0; n < (size_t)tile->shape.n; n++) {
            destination[n] += GUINT32_FROM_LE(
                source[n / SUMS_PER_ATOM * atom_stride + n % SUMS_PER_ATOM]);
        }
    }
}

/* Add the job's sums to tile->c. The result of a warm-up job is discarded. */
[[nodiscard]]
static bool read_c(RkSubmitter *submitter, const RkTask *task,
                   const RkTile *tile, GError **error)
{
    const int32_t *sums = (const int32_t *)submitter->c.host;
    size_t bytes = rk_task_get_c_bytes(task);

    if (!acquire_buffer(submitter, &submitter->c, bytes, error)) {
        return false;
    }
    if (submitter->warmed_up) {
        if (!check_sentinels(sums, bytes / sizeof *sums, error)) {
            /* `error` already holds the first failure. */
            (void)release_buffer(submitter, &submitter->c, bytes, nullptr);
            return false;
        }
        add_sums(task, sums, tile);
    }
    return release_buffer(submitter, &submitter->c, bytes, error);
}

[[nodiscard]]
static bool run_job(RkSubmitter *submitter, const RkTask *task,
                    const RkProgram *program, const RkTile *tile,
                    GError **error)
{
    const RkJob job = { &submitter->program, &submitter->a, tile->b,
                        &submitter->c, program->count };

    /* C comes first: acquiring it waits for a job that is still running. */
    return write_sentinels(submitter, task, error) &&
           write_program(submitter, program, error) &&
           write_a(submitter, task, tile, error) &&
           submitter->device->ops->submit(submitter->device, &job, error) &&
           read_c(submitter, task, tile, error);
}

bool rk_submitter_run_tile(RkSubmitter *submitter, const RkTile *tile,
                           GError **error)
{
    RkLayout layout = submitter->device->ops->layout;
    const RkTask task = {
        .type = RK_INT8,
        .layout = layout,
        .shape = rk_shape_pad(RK_INT8, layout, tile->shape),
        .a = submitter->a.address,
        .b = tile->b->address + tile->b_offset,
        .c = submitter->c.address,
    };
    RkProgram program;
    int retry_count = 0;

    if (!rk_program_build(&program, &task, error)) {
        return false;
    }
    for (;;) {
        g_autoptr(GError) job_error = nullptr;

        if (run_job(submitter, &task, &program, tile, &job_error)) {
            if (submitter->warmed_up) {
                return true;
            }
            submitter->warmed_up = true;
            continue;
        }
        submitter->warmed_up = false;
        if (job_error->domain != RK_JOB_LOST || ++retry_count > MAX_RETRIES) {
            return fail_execution(error, "%s", job_error->message);
        }
        g_printerr("rsnpu: warning: %s; retrying\n", job_error->message);
    }
}
