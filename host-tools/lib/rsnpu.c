/* SPDX-License-Identifier: MIT */
/* The public API over hw/npu, with argument checks and ABI-stable types. */
#include "rsnpu/rsnpu.h"

#include <inttypes.h>
#include <stdckdint.h>
#include <string.h>

#include "hw/npu/kernels/kernels.h"
#include "hw/npu/npu.h"

#define ASSERT_EQUAL(public_value, model_value) \
    static_assert((int)(public_value) == (int)(model_value))
ASSERT_EQUAL(RSNPU_COUNTERS, NPU_COUNTER_COUNT);
ASSERT_EQUAL(RSNPU_RESULT_RESET_CANCELLED, NPU_RESULT_RESET_CANCELLED);

/* Longer than any simulation, and too small for the model's sums to wrap. */
constexpr uint64_t MAX_CYCLE = UINT64_C(1) << 62;

struct rsnpu {
    Npu *model;
    GArray *regions; /* of NpuRegion */
    NpuRegionMap map;
    rsnpu_listener_t *listener;
    void *opaque;
    uint32_t events;
    char error[NPU_TEXT_SIZE];
};

/* Set the error message of `npu`, and return RSNPU_EINVAL. */
G_GNUC_PRINTF(2, 3)
static rsnpu_status_t set_invalid_argument(rsnpu_t *npu, const char *format,
                                           ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(npu->error, sizeof(npu->error), format, arguments);
    va_end(arguments);
    return RSNPU_EINVAL;
}

const char *rsnpu_version(void)
{
    return RSNPU_VERSION;
}

const char *rsnpu_status_text(rsnpu_status_t status)
{
    switch (status) {
    case RSNPU_OK:
        return "success";
    case RSNPU_EINVAL:
        return "invalid argument";
    case RSNPU_EREFUSED:
        return "register access failed with PSLVERR";
    case RSNPU_EKERNELS:
        return "this host has no such kernel set (is " NPU_KERNELS_VARIABLE
               " set?)";
    }
    return "unknown status";
}

const char *rsnpu_available_kernels(unsigned index)
{
    return npu_kernels_get_set_name(index);
}

const char *rsnpu_counter_name(unsigned counter)
{
    return counter < NPU_COUNTER_COUNT ? npu_get_counter_name(counter)
                                       : nullptr;
}

static void forward_event(void *opaque, const NpuEvent *event)
{
    rsnpu_t *npu = opaque;
    rsnpu_event_t public_event = {
        .descriptor = event->descriptor,
        .cycle = event->cycle,
    };

    if (event->kind == NPU_EVENT_ACCESS_ERROR) {
        g_strlcpy(npu->error, event->text, sizeof(npu->error));
    } else if (event->kind == NPU_EVENT_RETIRE) {
        public_event.kind = RSNPU_EVENT_RETIRE;
    } else if (event->kind == NPU_EVENT_ERRATUM) {
        public_event.kind = RSNPU_EVENT_ERRATUM;
        public_event.text = event->text;
    } else if (event->kind == NPU_EVENT_BURST) {
        public_event.kind = RSNPU_EVENT_BURST;
        public_event.direction = event->burst.write ? RSNPU_WRITE : RSNPU_READ;
        public_event.address = event->burst.address;
        public_event.bytes = event->burst.bytes;
        public_event.beats = event->burst.beats;
        public_event.response = event->burst.response;
        public_event.cycles = event->cycles;
    }
    if (public_event.kind & npu->events) {
        npu->listener(npu->opaque, &public_event);
    }
}

void rsnpu_listen(rsnpu_t *npu, uint32_t events, rsnpu_listener_t *listener,
                  void *opaque)
{
    npu->events = listener ? events : 0;
    npu->listener = listener;
    npu->opaque = opaque;
    npu_set_observer(npu->model, &(NpuObserver){
                                     .notify = forward_event,
                                     .opaque = npu,
                                     .bursts = npu->events & RSNPU_EVENT_BURST,
                                 });
}

rsnpu_status_t rsnpu_create(rsnpu_t **instance, const char *kernels)
{
    if (!instance) {
        return RSNPU_EINVAL;
    }
    rsnpu_t *npu = g_new0(rsnpu_t, 1);
    NpuMemory memory = npu_make_region_memory(&npu->map);

    npu->model = npu_new(&memory, kernels, nullptr);
    if (!npu->model) {
        g_free(npu);
        *instance = nullptr;
        return RSNPU_EKERNELS;
    }
    npu->regions = g_array_new(false, false, sizeof(NpuRegion));
    rsnpu_listen(npu, 0, nullptr, nullptr);
    *instance = npu;
    return RSNPU_OK;
}

void rsnpu_destroy(rsnpu_t *npu)
{
    if (npu) {
        npu_free(npu->model);
        g_array_unref(npu->regions);
        g_free(npu);
    }
}

const char *rsnpu_kernels(const rsnpu_t *npu)
{
    return npu_get_kernel_set_name(npu->model);
}

void rsnpu_reset(rsnpu_t *npu)
{
    npu_reset(npu->model);
}

const char *rsnpu_error(const rsnpu_t *npu)
{
    return npu->error;
}

rsnpu_status_t rsnpu_profile(const char *name, uint32_t address,
                             rsnpu_timing_t *timing)
{
    NpuProfile profile;

    if (!name || !timing || !npu_profile_parse(name, &profile)) {
        return RSNPU_EINVAL;
    }
    NpuTiming t = npu_get_profile_timing(profile, npu_find_target(address));
    *timing = (rsnpu_timing_t){ t.r_first, t.r_gap, t.w_gap, t.b_delay };
    return RSNPU_OK;
}

static void update_region_map(rsnpu_t *npu)
{
    npu->map = (NpuRegionMap){ (void *)npu->regions->data, npu->regions->len };
    npu_invalidate_memory_map(npu->model);
}

[[nodiscard]]
static rsnpu_status_t add_region(rsnpu_t *npu, NpuRegion region,
                                 const rsnpu_timing_t *t)
{
    uint64_t end = (uint64_t)region.base + region.size;

    region.timing =
        t ? (NpuTiming){ t->r_first, t->r_gap, t->w_gap, t->b_delay }
          : npu_get_profile_timing(NPU_PROFILE_IDEAL, NPU_TARGET_NONE);
    if (!region.host) {
        return set_invalid_argument(npu, "mapping at 0x%08x: bytes is NULL",
                                    region.base);
    }
    if (region.size == 0) {
        return set_invalid_argument(npu, "mapping at 0x%08x: size is 0",
                                    region.base);
    }
    if (end > NPU_ADDRESS_SPACE) {
        return set_invalid_argument(
            npu, "mapping at 0x%08x: size 0x%x exceeds the 4 GiB address space",
            region.base, region.size);
    }
    if (!npu_timing_is_valid(&region.timing)) {
        return set_invalid_argument(
            npu,
            "invalid timing: r_first %u and b_delay %u must be 1 "
            "to %d, r_gap %u and w_gap %u at most %d",
            region.timing.r_first, region.timing.b_delay, NPU_MAX_LATENCY,
            region.timing.r_gap, region.timing.w_gap, NPU_MAX_LATENCY);
    }
    for (size_t i = 0; i < npu->map.count; i++) {
        const NpuRegion *other = &npu->map.regions[i];

        if (other->base < end &&
            region.base < (uint64_t)other->base + other->size) {
            return set_invalid_argument(
                npu, "mapping at 0x%08x overlaps the mapping at 0x%08x",
                region.base, other->base);
        }
    }
    g_array_append_val(npu->regions, region);
    update_region_map(npu);
    return RSNPU_OK;
}

rsnpu_status_t rsnpu_map_ram(rsnpu_t *npu, uint32_t base, void *bytes,
                             uint32_t size, const rsnpu_timing_t *timing)
{
    NpuRegion region = { .base = base, .size = size, .host = bytes };

    return add_region(npu, region, timing);
}

rsnpu_status_t rsnpu_map_rom(rsnpu_t *npu, uint32_t base, const void *bytes,
                             uint32_t size, const rsnpu_timing_t *timing)
{
    NpuRegion region = {
        .base = base,
        .size = size,
        .host = (uint8_t *)bytes,
        .read_only = true,
    };

    return add_region(npu, region, timing);
}

rsnpu_status_t rsnpu_unmap(rsnpu_t *npu, uint32_t base)
{
    for (guint i = 0; i < npu->regions->len; i++) {
        if (npu->map.regions[i].base == base) {
            g_array_remove_index_fast(npu->regions, i);
            update_region_map(npu);
            return RSNPU_OK;
        }
    }
    return set_invalid_argument(npu, "no mapping starts at 0x%08x", base);
}

rsnpu_status_t rsnpu_add_bus_error(rsnpu_t *npu, rsnpu_direction_t direction,
                                   uint32_t address, uint32_t length,
                                   uint32_t response)
{
    NpuBusError errors[NPU_MAX_BUS_ERRORS];
    size_t count;
    const NpuBusError *existing = npu_get_bus_errors(npu->model, &count);

    if (count == NPU_MAX_BUS_ERRORS) {
        return set_invalid_argument(
            npu, "bus error table is full (%zu entries)", count);
    }
    for (size_t i = 0; i < count; i++) {
        errors[i] = existing[i];
    }
    errors[count] =
        (NpuBusError){ direction == RSNPU_WRITE, address, length, response };
    if ((unsigned)direction > RSNPU_WRITE || response > NPU_DECERR ||
        !npu_set_bus_errors(npu->model, errors, count + 1)) {
        return set_invalid_argument(
            npu,
            "invalid bus error (direction %d, address 0x%08x, "
            "length %u, response %u): expected direction 0 or 1, a "
            "nonempty range within 4 GiB and response 1 to 3",
            (int)direction, address, length, response);
    }
    return RSNPU_OK;
}

void rsnpu_clear_bus_errors(rsnpu_t *npu)
{
    /* An empty list is always valid. */
    (void)npu_set_bus_errors(npu->model, &(NpuBusError){}, 0);
}

void rsnpu_get_result(const rsnpu_t *npu, rsnpu_result_t *result)
{
    NpuView view;

    npu_get_view(npu->model, &view);
    *result = (rsnpu_result_t){
        .code = view.result,
        .fault_code = view.fault.code,
        .fault_descriptor =
            view.fault.code ? view.fault.descriptor : NPU_NO_DESCRIPTOR,
        .fault_address = view.fault.address,
        .fault_info = view.fault.info,
        .errata = view.errata,
    };
    memcpy(result->counters, view.cost.counters, sizeof(result->counters));
    g_strlcpy(result->fault_text, view.fault.text, sizeof(result->fault_text));
}

rsnpu_status_t rsnpu_run_job(rsnpu_t *npu, uint32_t base, uint32_t count,
                             rsnpu_result_t *result)
{
    if (!result) {
        return set_invalid_argument(npu, "result is NULL");
    }
    if (rsnpu_write(npu, NPU_REG_JOB_COUNT, count) != RSNPU_OK ||
        rsnpu_write(npu, NPU_REG_JOB_BASE, base) != RSNPU_OK ||
        rsnpu_write(npu, NPU_REG_CONTROL, NPU_CONTROL_START) != RSNPU_OK) {
        return RSNPU_EREFUSED;
    }
    npu_run(npu->model);
    rsnpu_get_result(npu, result);
    return rsnpu_write(npu, NPU_REG_IRQ_STATE, NPU_IRQ_ALL);
}

rsnpu_status_t rsnpu_read(rsnpu_t *npu, uint32_t offset, uint32_t *value)
{
    if (!value) {
        return set_invalid_argument(npu, "value is NULL");
    }
    *value = 0;
    return npu_read(npu->model, offset, value) ? RSNPU_OK : RSNPU_EREFUSED;
}

rsnpu_status_t rsnpu_write(rsnpu_t *npu, uint32_t offset, uint32_t value)
{
    return rsnpu_write_strobed(npu, offset, value, NPU_FULL_STROBE);
}

rsnpu_status_t rsnpu_write_strobed(rsnpu_t *npu, uint32_t offset,
                                   uint32_t value, uint32_t strobe)
{
    return npu_write(npu->model, offset, value, strobe) ? RSNPU_OK
                                                        : RSNPU_EREFUSED;
}

rsnpu_status_t rsnpu_advance(rsnpu_t *npu, uint64_t cycles)
{
    uint64_t now = npu_get_cycle(npu->model), end;

    if (ckd_add(&end, now, cycles) || end > MAX_CYCLE) {
        return set_invalid_argument(npu,
                                    "advancing by %" PRIu64
                                    " cycles from cycle %" PRIu64
                                    " exceeds the clock limit of 2^62",
                                    cycles, now);
    }
    do {
        now = npu_advance(npu->model, end);
    } while (now < end);
    return RSNPU_OK;
}

uint64_t rsnpu_cycle(const rsnpu_t *npu)
{
    return npu_get_cycle(npu->model);
}

rsnpu_status_t rsnpu_set_input(rsnpu_t *npu, rsnpu_input_t input, int level)
{
    static const NpuInput inputs[] = {
        [RSNPU_IN_OWNER_HP] = NPU_INPUT_OWNER,
        [RSNPU_IN_OWNER_LOCK] = NPU_INPUT_OWNER_LOCK,
        [RSNPU_IN_QUIESCE] = NPU_INPUT_QUIESCE,
        [RSNPU_IN_RESOURCE_RESET] = NPU_INPUT_RESOURCE_RESET,
        [RSNPU_IN_CLOCK_PAUSE] = NPU_INPUT_CLOCK_PAUSE,
        [RSNPU_IN_FLUSH] = NPU_INPUT_FLUSH,
        [RSNPU_IN_PCLK_RESET] = NPU_INPUT_PCLK_RESET,
        [RSNPU_IN_HP_RESET] = NPU_INPUT_HP_RESET,
    };

    if ((unsigned)input >= G_N_ELEMENTS(inputs)) {
        return set_invalid_argument(npu, "input %d is out of range (0 to %zu)",
                                    (int)input, G_N_ELEMENTS(inputs) - 1);
    }
    npu_set_input(npu->model, inputs[input], level != 0);
    return RSNPU_OK;
}

uint32_t rsnpu_outputs(const rsnpu_t *npu)
{
    NpuOutputs outputs = npu_get_outputs(npu->model);

    return (outputs.irq ? RSNPU_OUT_IRQ : 0) |
           (outputs.idle ? RSNPU_OUT_IDLE : 0) |
           (outputs.pause_ack ? RSNPU_OUT_PAUSE_ACK : 0) |
           (outputs.block_ack ? RSNPU_OUT_BLOCK_ACK : 0);
}
