/* SPDX-License-Identifier: MIT */
#include "host-tools/backends/qemu/sdram.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host-tools/backends/backend.h"
#include "util/arithmetic.h"
#include "util/error.h"

/* The plan's tables are copied to the guest without byte swapping. */
static_assert(G_BYTE_ORDER == G_LITTLE_ENDIAN);

typedef struct AddressRange {
    uint32_t start, end;
} AddressRange;

/* The unused SDRAM: after the runner's control block, and after the model. */
typedef struct FreeSpace {
    AddressRange ranges[2];
} FreeSpace;

static const LayoutMemory *get_sdram_memory(void)
{
    return layout_get_memory(PACKAGE_MEMORY_SDRAM);
}

uint8_t *sdram_get_host_pointer(const Sdram *sdram, uint32_t address)
{
    return sdram->bytes + (address - get_sdram_memory()->base);
}

int create_memfd(const void *data, size_t bytes, GError **error)
{
    int fd = memfd_create("rsnpu", MFD_CLOEXEC);

    if (fd >= 0 && ftruncate(fd, bytes) == 0 &&
        (!data || pwrite(fd, data, bytes, 0) == (ssize_t)bytes)) {
        return fd;
    }
    fail_invalid_input(
        error, "cannot allocate %zu bytes of memory to share with QEMU: %s",
        bytes, g_strerror(errno));
    if (fd >= 0) {
        close(fd);
    }
    return -1;
}

/*
 * Allocate `bytes`, rounded up to a multiple of the cache line size. Return the
 * guest address, or 0 if `space` is exhausted.
 */
[[nodiscard]]
static uint32_t allocate_range(FreeSpace *space, uint64_t bytes)
{
    bytes = round_up(bytes, RS_CACHE_LINE_BYTES);
    for (size_t i = 0; i < G_N_ELEMENTS(space->ranges); i++) {
        AddressRange *range = &space->ranges[i];

        if (bytes <= range->end - range->start) {
            range->start += bytes;
            return range->start - bytes;
        }
    }
    return 0;
}

[[nodiscard]]
static bool load_array(Sdram *sdram, FreeSpace *space, RunnerArray *array,
                       const void *items, uint32_t count, size_t item_bytes)
{
    array->address = allocate_range(space, (uint64_t)count * item_bytes);
    array->count = count;
    if (array->address && count) {
        memcpy(sdram_get_host_pointer(sdram, array->address), items,
               count * item_bytes);
    }
    return array->address != 0;
}

[[nodiscard]]
static bool load_tables(Sdram *sdram, FreeSpace *space,
                        const rs_npu_plan_t *plan)
{
    RunnerSetup *setup = &sdram->setup;

    return load_array(sdram, space, &setup->templates, plan->descriptors,
                      plan->descriptor_count, NPU_DESCRIPTOR_BYTES) &&
           load_array(sdram, space, &setup->relocations, plan->relocations,
                      plan->relocation_count, sizeof(*plan->relocations)) &&
           load_array(sdram, space, &setup->steps, plan->steps,
                      plan->step_count, sizeof(*plan->steps)) &&
           load_array(sdram, space, &setup->inputs, plan->inputs,
                      plan->input_count, sizeof(*plan->inputs)) &&
           load_array(sdram, space, &setup->outputs, plan->outputs,
                      plan->output_count, sizeof(*plan->outputs));
}

static void load_region(Sdram *sdram, const Package *package,
                        const Layout *layout, unsigned region, const void *data,
                        uint32_t bytes)
{
    sdram->setup.regions[region] = (RunnerArray){ layout->base[region], bytes };
    if (data && package->placement[region] == PACKAGE_MEMORY_SDRAM) {
        memcpy(sdram_get_host_pointer(sdram, layout->base[region]), data,
               bytes);
    }
}

[[nodiscard]]
static bool load_plan(Sdram *sdram, FreeSpace *space, const Package *package,
                      const Layout *layout)
{
    const rs_npu_plan_t *plan = &package->plan;
    uint32_t arena_bytes = round_up(plan->arena_bytes, RS_CACHE_LINE_BYTES);
    RunnerSetup *setup = &sdram->setup;

    setup->required_capabilities = plan->required_capabilities;
    setup->required_opcodes = plan->required_opcodes;
    setup->descriptors = layout->descriptors;
    load_region(sdram, package, layout, RS_NPU_REGION_ARENA, nullptr,
                arena_bytes);
    load_region(sdram, package, layout, RS_NPU_REGION_WEIGHTS, plan->weights,
                plan->weight_bytes);
    load_region(sdram, package, layout, RS_NPU_REGION_PARAMS, plan->params,
                plan->param_bytes);
    setup->arena_view =
        package->placement[RS_NPU_REGION_ARENA] == PACKAGE_MEMORY_SDRAM
            ? layout->base[RS_NPU_REGION_ARENA]
            : allocate_range(space, arena_bytes);
    return setup->arena_view && load_tables(sdram, space, plan);
}

/* Allocate the sample and result buffers. Return their capacity, or 0. */
static size_t allocate_batch(RunnerSetup *setup, const FreeSpace *space,
                             const Graph *graph)
{
    uint64_t sample_stride =
        round_up(graph_get_sample_bytes(graph), RUNNER_ALIGNMENT);
    uint64_t result_stride =
        round_up(graph_get_result_bytes(graph), RUNNER_ALIGNMENT);
    uint64_t max_stride = MAX(MAX(sample_stride, result_stride), 1);

    setup->sample_stride = sample_stride;
    setup->result_stride = result_stride;
    for (size_t count = MAX(BACKEND_BATCH_BYTES / max_stride, 1); count;
         count /= 2) {
        FreeSpace trial = *space;

        setup->samples = allocate_range(&trial, count * sample_stride);
        setup->results = allocate_range(&trial, count * result_stride);
        if (setup->samples && setup->results) {
            return count;
        }
    }
    return 0;
}

[[nodiscard]]
static bool map_sdram(Sdram *sdram, GError **error)
{
    void *bytes;

    sdram->fd = create_memfd(nullptr, get_sdram_memory()->bytes, error);
    if (sdram->fd < 0) {
        return false;
    }
    bytes = mmap(nullptr, get_sdram_memory()->bytes, PROT_READ | PROT_WRITE,
                 MAP_SHARED, sdram->fd, 0);
    if (bytes == MAP_FAILED) {
        return fail_invalid_input(error, "cannot map the guest's SDRAM: %s",
                                  g_strerror(errno));
    }
    sdram->bytes = bytes;
    sdram->control =
        (RunnerControl *)sdram_get_host_pointer(sdram, RUNNER_CONTROL_ADDRESS);
    return true;
}

Sdram *sdram_new(const Package *package, const Layout *layout, bool poll,
                 GError **error)
{
    g_autoptr(Sdram) sdram = g_new0(Sdram, 1);
    FreeSpace space = { {
        { RUNNER_CONTROL_ADDRESS + sizeof(RunnerControl),
          get_sdram_memory()->base + get_sdram_memory()->reserved_bytes },
        { layout->first_free[PACKAGE_MEMORY_SDRAM],
          get_sdram_memory()->base + get_sdram_memory()->bytes },
    } };

    if (!map_sdram(sdram, error)) {
        return nullptr;
    }
    if (!load_plan(sdram, &space, package, layout)) {
        fail_invalid_input(
            error,
            "not enough free sdram for the firmware's copy of the "
            "model's %u descriptors; try --weights flash",
            package->plan.descriptor_count);
        return nullptr;
    }
    sdram->batch_capacity =
        allocate_batch(&sdram->setup, &space, package->graph);
    sdram->setup.version = RUNNER_VERSION;
    sdram->setup.poll = poll;
    sdram->control->setup = sdram->setup;
    return g_steal_pointer(&sdram);
}

void sdram_free(Sdram *sdram)
{
    if (sdram->bytes) {
        munmap(sdram->bytes, get_sdram_memory()->bytes);
    }
    if (sdram->fd >= 0) {
        close(sdram->fd);
    }
    g_free(sdram);
}
