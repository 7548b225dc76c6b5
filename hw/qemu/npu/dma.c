/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * The NPU's DMA address space.
 *
 * The model works on host pointers. It gets them from a list of the RAM and
 * ROM in the private address space, so it can never reach a register.
 */
#include "qemu/osdep.h"
#include "qapi/visitor.h"
#include "qemu/bswap.h"
#include "qemu/rcu.h"
#include "system/memory_cached.h"
#include "hw/qemu/npu/state.h"

typedef struct RamRange {
    uint64_t start, end;
    uint8_t *host;
    bool writable;
    MemoryRegionCache cache; /* keeps the region alive, and marks it dirty */
} RamRange;

/* Return the first range that ends after `address`, or nullptr. */
[[nodiscard]]
static RamRange *find_next_range(const Apb4Npu *s, uint32_t address)
{
    for (unsigned i = 0; s->ram_ranges && i < s->ram_ranges->len; i++) {
        RamRange *range = &g_array_index(s->ram_ranges, RamRange, i);

        if (address < range->end) {
            return range;
        }
    }
    return nullptr;
}

static void reject_access(NpuWindow *window, const char *reason)
{
    window->response = NPU_DECERR;
    window->target = NPU_TARGET_NONE;
    window->reason = reason;
}

static void resolve_hole(NpuWindow *window, bool write)
{
    switch (window->target) {
    case NPU_TARGET_SRAM:
        reject_access(window, "the address is past the end of SRAM");
        break;
    case NPU_TARGET_QPI:
    case NPU_TARGET_OPI:
        reject_access(window, "the PSRAM is not active in this pad mode");
        break;
    case NPU_TARGET_XPI:
        if (write) {
            reject_access(window, "the XPI window is read-only");
        } else {
            window->response = NPU_SLVERR;
            window->reason = "no flash is mapped at this XPI address";
        }
        break;
    default:
        reject_access(window,
                      "no memory is mapped, and DMA cannot reach registers");
        break;
    }
}

/* Return the first start or end of a target that is above `address`. */
static uint64_t find_next_target_boundary(uint32_t address)
{
    uint64_t boundary = NPU_ADDRESS_SPACE;

    for (NpuTarget target = 0; target < NPU_TARGET_COUNT; target++) {
        const NpuTargetInfo *info = npu_get_target_info(target);
        uint64_t end = (uint64_t)info->base + info->size;

        if (address < end) {
            boundary = MIN(boundary, address < info->base ? info->base : end);
        }
    }
    return boundary;
}

NpuWindow apb4_npu_resolve_window(const Apb4Npu *s, uint32_t address,
                                  bool write)
{
    const RamRange *range = find_next_range(s, address);
    NpuWindow window = { .target = npu_find_target(address) };

    if (!range || address < range->start) {
        uint64_t end = range ? range->start : NPU_ADDRESS_SPACE;

        window.length = MIN(end, find_next_target_boundary(address)) - address;
        resolve_hole(&window, write);
    } else {
        window.length = range->end - address;
        if (write && !range->writable) {
            reject_access(&window, "flash is read-only");
        } else {
            window.host = range->host + (address - range->start);
        }
    }
    apb4_npu_set_window_timing(&s->timing, address, &window);
    return window;
}

static void resolve_window(void *opaque, uint32_t address, bool write,
                           NpuWindow *window)
{
    *window = apb4_npu_resolve_window(opaque, address, write);
}

/* Mark the written range dirty for migration, and invalidate its TBs. */
static void mark_range_dirty(void *opaque, uint32_t address, uint32_t length)
{
    RamRange *range = find_next_range(opaque, address);

    address_space_cache_invalidate(&range->cache, address - range->start,
                                   length);
}

NpuMemory apb4_npu_get_memory(Apb4Npu *s)
{
    return (NpuMemory){ .resolve = resolve_window,
                        .notify_write = mark_range_dirty,
                        .opaque = s };
}

bool apb4_npu_read_memory(const Apb4Npu *s, uint64_t address, void *buffer,
                          size_t length)
{
    if (address + length > NPU_ADDRESS_SPACE) {
        return false;
    }
    for (size_t offset = 0; offset < length;) {
        NpuWindow window = apb4_npu_resolve_window(s, address + offset, false);
        size_t chunk_length = MIN(window.length, length - offset);

        if (!window.host) {
            return false;
        }
        memcpy((uint8_t *)buffer + offset, window.host, chunk_length);
        offset += chunk_length;
    }
    return true;
}

bool apb4_npu_read_descriptor(const Apb4Npu *s, uint32_t job_base,
                              uint32_t index,
                              uint32_t words[NPU_DESCRIPTOR_WORDS])
{
    uint64_t address = job_base + (uint64_t)index * NPU_DESCRIPTOR_BYTES;

    if (!apb4_npu_read_memory(s, address, words, NPU_DESCRIPTOR_BYTES)) {
        return false;
    }
    for (unsigned i = 0; i < NPU_DESCRIPTOR_WORDS; i++) {
        le32_to_cpus(&words[i]);
    }
    return true;
}

/* A flatview_for_each_range() callback. Return true to end the iteration. */
static bool add_range(Int128 start, Int128 size, const MemoryRegion *mr,
                      hwaddr offset, void *opaque)
{
    Apb4Npu *s = opaque;
    RamRange range = { .start = int128_get64(start) };

    if (range.start >= NPU_ADDRESS_SPACE) {
        return true;
    }
    if (mr->ram || (mr->rom_device && mr->romd_mode)) {
        range.end = int128_get64(int128_min(int128_add(start, size),
                                            int128_make64(NPU_ADDRESS_SPACE)));
        address_space_cache_init(&range.cache, &s->dma, range.start,
                                 range.end - range.start, true);
        range.host = memory_region_get_ram_ptr(range.cache.mrs.mr);
        range.host += offset;
        range.writable = range.cache.ptr && !range.cache.mrs.readonly;
        g_array_append_val(s->ram_ranges, range);
    }
    return false;
}

static void clear_range(void *range)
{
    address_space_cache_destroy(&((RamRange *)range)->cache);
}

static void handle_section_change(MemoryListener *listener,
                                  MemoryRegionSection *)
{
    container_of(listener, Apb4Npu, listener)->map_changed = true;
}

static void commit_memory_map(MemoryListener *listener)
{
    Apb4Npu *s = container_of(listener, Apb4Npu, listener);
    bool was_busy;

    if (!s->map_changed) {
        return;
    }
    s->map_changed = false;
    was_busy = npu_is_busy(s->npu);
    if (was_busy) {
        apb4_npu_sync_model(s); /* the elapsed cycles use the old map */
    }

    RCU_READ_LOCK_GUARD();
    g_array_set_size(s->ram_ranges, 0);
    flatview_for_each_range(address_space_to_flatview(&s->dma), add_range, s);
    npu_invalidate_memory_map(s->npu);
    if (was_busy) {
        apb4_npu_schedule_update(s);
    }
}

void apb4_npu_dma_realize(Apb4Npu *s)
{
    s->ram_ranges = g_array_new(false, false, sizeof(RamRange));
    g_array_set_clear_func(s->ram_ranges, clear_range);
    address_space_init(&s->dma, s->dma_root, TYPE_APB4_NPU "-dma");
    s->listener = (MemoryListener){
        .name = TYPE_APB4_NPU,
        .region_add = handle_section_change,
        .region_del = handle_section_change,
        .commit = commit_memory_map,
    };
    memory_listener_register(&s->listener, &s->dma);
}

void apb4_npu_dma_unrealize(Apb4Npu *s)
{
    memory_listener_unregister(&s->listener);
    g_clear_pointer(&s->ram_ranges, g_array_unref);
    address_space_destroy(&s->dma);
}

static void get_traffic(Object *obj, Visitor *v, const char *name, void *offset,
                        Error **errp)
{
    Apb4Npu *s = APB4_NPU(obj);
    NpuTraffic traffic = s->npu ? npu_get_traffic(s->npu) : (NpuTraffic){};

    visit_type_uint64(
        v, name, G_STRUCT_MEMBER_P(&traffic, GPOINTER_TO_SIZE(offset)), errp);
}

static void get_rejected_address(Object *obj, Visitor *v, const char *name,
                                 void *, Error **errp)
{
    visit_type_uint32(v, name, &APB4_NPU(obj)->rejected_address, errp);
}

static bool get_rejected_write(Object *obj, Error **)
{
    return APB4_NPU(obj)->rejected_write;
}

void apb4_npu_dma_class_init(ObjectClass *oc)
{
    static const struct {
        const char *name;
        size_t offset;
    } totals[] = {
        { APB4_NPU_READ_REQUESTS, offsetof(NpuTraffic, read_bursts) },
        { APB4_NPU_WRITE_REQUESTS, offsetof(NpuTraffic, write_bursts) },
        { APB4_NPU_READ_BEATS, offsetof(NpuTraffic, read_beats) },
        { APB4_NPU_WRITE_BEATS, offsetof(NpuTraffic, write_beats) },
        { APB4_NPU_WAIT_CYCLES, offsetof(NpuTraffic, wait_cycles) },
    };

    for (size_t i = 0; i < ARRAY_SIZE(totals); i++) {
        object_class_property_add(oc, totals[i].name, "uint64", get_traffic,
                                  nullptr, nullptr,
                                  GSIZE_TO_POINTER(totals[i].offset));
    }
    object_class_property_add(oc, APB4_NPU_REJECTED_ADDRESS, "uint32",
                              get_rejected_address, nullptr, nullptr, nullptr);
    object_class_property_add_bool(oc, APB4_NPU_REJECTED_WRITE,
                                   get_rejected_write, nullptr);
}
