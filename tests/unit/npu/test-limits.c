/* SPDX-License-Identifier: MIT */
/* Maximum-size jobs: each call does bounded work, and ABORT takes effect. */
#include <malloc.h>

#include "hw/npu/npu.h"
#include "tests/support/unit.h"

constexpr int MIB = 1 << 20;
constexpr int DESCRIPTOR_BASE = 0x10000000;
constexpr int PARAM_BASE = DESCRIPTOR_BASE + 8 * MIB;
constexpr int WEIGHT_BASE = PARAM_BASE + 1 * MIB;
constexpr int INPUT_BASE = WEIGHT_BASE + 65 * MIB;
constexpr int OUTPUT_BASE = INPUT_BASE + 64 * MIB;
constexpr int MEMORY_END = OUTPUT_BASE + 64 * MIB;
constexpr int MAX_HOST_BYTES = 24 * MIB;
/* Only a job with many layers can fill the kernels' cache. */
constexpr int KERNEL_CACHE_BYTES = 64 * MIB;

/* An NPU with zeroed memory, which the host commits only on first access. */
typedef struct Machine {
    NpuRegion region;
    NpuRegionMap map;
    Npu *npu;
} Machine;

static Machine *machine_new(void)
{
    Machine *m = g_new0(Machine, 1);
    NpuMemory memory = npu_make_region_memory(&m->map);

    m->region = (NpuRegion){
        .base = DESCRIPTOR_BASE,
        .size = MEMORY_END - DESCRIPTOR_BASE,
        .host = g_malloc0(MEMORY_END - DESCRIPTOR_BASE),
        .timing = npu_get_profile_timing(NPU_PROFILE_IDEAL, NPU_TARGET_NONE),
    };
    m->map = (NpuRegionMap){ &m->region, 1 };
    m->npu = npu_new(&memory, nullptr, nullptr);
    return m;
}

static void machine_free(Machine *m)
{
    npu_free(m->npu);
    g_free(m->region.host);
    g_free(m);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

static NpuDescriptor make_layer(NpuOpcode opcode, uint32_t in_extent,
                                uint32_t kernel, uint32_t in_c, uint32_t out_c)
{
    uint32_t out_extent = kernel ? in_extent - kernel + 1 : 1;
    NpuDescriptor d = {
        .opcode = opcode,
        .input0 = { INPUT_BASE, in_extent * in_extent * in_c, in_extent * in_c,
                    0 },
        .output = { OUTPUT_BASE, out_extent * out_extent * out_c,
                    out_extent * out_c, 0 },
        .in_h = in_extent,
        .in_w = in_extent,
        .in_c = in_c,
        .out_h = out_extent,
        .out_w = out_extent,
        .out_c = out_c,
        .kernel_h = kernel,
        .kernel_w = kernel,
        .stride_h = kernel > 0,
        .stride_w = kernel > 0,
        .tile_h = 1,
        .tile_w = MIN(out_extent, NPU_LANES),
    };

    d.k_slice = MIN(npu_get_reduction_length(&d), NPU_MAX_K_SLICE);
    if (npu_opcode_has_weights(opcode)) {
        d.weight_base = WEIGHT_BASE;
        d.weight_bytes =
            npu_get_group_count(&d) * npu_get_reduction_length(&d) * NPU_LANES;
        d.param_base = PARAM_BASE;
        d.param_bytes = out_c * NPU_CHANNEL_PARAM_BYTES;
    }
    return d;
}

static void write_register(Machine *m, uint32_t offset, uint32_t value)
{
    assert_true(npu_write(m->npu, offset, value, NPU_FULL_STROBE));
}

/*
 * Start a job of `count` copies of `d`. Each has a different output address, so
 * that every cache lookup misses.
 */
static void start_job(Machine *m, NpuDescriptor d, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t *words = (uint32_t *)m->region.host + i * NPU_DESCRIPTOR_WORDS;

        d.output.base = OUTPUT_BASE + i;
        npu_descriptor_encode(&d, words);
        for (int word = 0; word < NPU_DESCRIPTOR_WORDS; word++) {
            words[word] = GUINT32_TO_LE(words[word]);
        }
    }
    write_register(m, NPU_REG_JOB_BASE, DESCRIPTOR_BASE);
    write_register(m, NPU_REG_JOB_COUNT, count);
    write_register(m, NPU_REG_CONTROL, NPU_CONTROL_START);
}

static size_t get_heap_usage(void)
{
    struct mallinfo2 heap = mallinfo2();

    return heap.uordblks + heap.hblkhd;
}

static void assert_sliced_and_abortable(NpuDescriptor d, uint32_t count)
{
    g_autoptr(Machine) m = machine_new();
    size_t heap = get_heap_usage();
    NpuView view;

    start_job(m, d, count);
    uint64_t slice_end = npu_get_next_event_cycle(m->npu);

    assert_int_equal(npu_advance(m->npu, slice_end), slice_end);
    assert_true(npu_advance(m->npu, NPU_NEVER) > slice_end);
    npu_get_view(m->npu, &view);
    assert_int_equal(view.result, NPU_RESULT_NONE);
    assert_int_equal(view.fault.code, NPU_FAULT_NONE);
    assert_true(get_heap_usage() <=
                heap + MAX_HOST_BYTES + (count > 1 ? KERNEL_CACHE_BYTES : 0));

    write_register(m, NPU_REG_CONTROL, NPU_CONTROL_ABORT);
    npu_advance(m->npu, NPU_NEVER);
    npu_get_view(m->npu, &view);
    assert_false(view.active);
    assert_int_equal(view.result, NPU_RESULT_ABORTED);
}

static void test_largest_layers_are_abortable(void **)
{
    const NpuDescriptor layers[] = {
        make_layer(NPU_OP_CONV2D, 100, 16, 4096, 64),
        make_layer(NPU_OP_CONV2D, 100, 1, 1024, 4096),
        make_layer(NPU_OP_CONV2D, 4096, 16, 1, 1),
        make_layer(NPU_OP_DEPTHWISE3X3, 100, 3, 4096, 4096),
        make_layer(NPU_OP_AVERAGE_POOL, 100, 16, 4096, 4096),
        make_layer(NPU_OP_GLOBAL_AVERAGE_POOL, 4096, 0, 4, 4),
        make_layer(NPU_OP_CLAMP, 4096, 1, 3, 3),
    };

    for (size_t i = 0; i < G_N_ELEMENTS(layers); i++) {
        assert_sliced_and_abortable(layers[i], 1);
    }
}

static void test_large_row_gap_is_abortable(void **)
{
    NpuDescriptor d = make_layer(NPU_OP_CLAMP, 2, 1, 1, 1);

    d.output.row_bytes = 63 * MIB;
    d.output.bytes = d.output.row_bytes + 2;
    assert_sliced_and_abortable(d, 2);
}

static void test_max_job_count_is_abortable(void **)
{
    assert_sliced_and_abortable(make_layer(NPU_OP_CONV2D, 4, 1, 1, 1),
                                NPU_MAX_JOB_COUNT);
    assert_sliced_and_abortable(
        make_layer(NPU_OP_FULLY_CONNECTED, 1, 1, 64, 1024), NPU_MAX_JOB_COUNT);
}

static void test_max_job_count_retires_all_descriptors(void **)
{
    g_autoptr(Machine) m = machine_new();
    size_t heap = get_heap_usage();
    uint32_t completed;

    start_job(m, make_layer(NPU_OP_CLAMP, 1, 1, 1, 1), NPU_MAX_JOB_COUNT);
    while (npu_is_busy(m->npu)) {
        npu_advance(m->npu, npu_get_next_event_cycle(m->npu));
    }
    assert_true(npu_read(m->npu, NPU_REG_COMPLETED_DESCRIPTORS, &completed));
    assert_int_equal(completed, NPU_MAX_JOB_COUNT);
    assert_true(get_heap_usage() <= heap + MAX_HOST_BYTES + KERNEL_CACHE_BYTES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_largest_layers_are_abortable),
        cmocka_unit_test(test_large_row_gap_is_abortable),
        cmocka_unit_test(test_max_job_count_is_abortable),
        cmocka_unit_test(test_max_job_count_retires_all_descriptors),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
