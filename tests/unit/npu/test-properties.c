/* SPDX-License-Identifier: MIT */
/* A job's result is independent of path, slicing, observers and migration. */
#include <stdlib.h>

#include "tests/unit/npu/generate.h"
#include "tests/unit/npu/goldens.h"

constexpr int DEFAULT_JOB_COUNT = 150; /* RSNPU_PROPERTY_JOBS overrides it */
constexpr int INTERVAL_COUNT = 12;

/* `reference` has run the job uninterrupted; `fixture` has just started it. */
typedef void Property(Fixture *fixture, const Fixture *reference,
                      RandomSource *source);

static void start_with_irq(Fixture *fixture)
{
    assert_true(fixture_write(fixture, NPU_REG_IRQ_ENABLE, NPU_IRQ_ALL));
    testbench_start(fixture->bench);
}

static uint64_t get_irq_cycle(const Fixture *fixture)
{
    return fixture_find_last_event(fixture, NPU_EVENT_IRQ)->cycle;
}

static uint32_t get_job_count(void)
{
    const char *setting = g_getenv("RSNPU_PROPERTY_JOBS");

    return setting ? strtoul(setting, nullptr, 10) : DEFAULT_JOB_COUNT;
}

static void for_each_job(void **state)
{
    Property *property = *state;

    for (uint32_t seed = 1; seed <= get_job_count(); seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        RandomSource source = { .rand = rand };
        g_autoptr(Vector) vector = generate_job(&source);
        g_autoptr(Fixture) reference = fixture_new(vector, EXEC_PATH_FAST);
        g_autoptr(Fixture) fixture =
            fixture_new(vector, seed % EXEC_PATH_COUNT);

        g_free(vector->name);
        vector->name = g_strdup_printf("seed %u", seed);
        start_with_irq(reference);
        npu_run(reference->npu);
        start_with_irq(fixture);
        property(fixture, reference, &source);
    }
}

/*
 * Return a cycle count: usually a sizeable fraction of the job, sometimes 1 to
 * 3.
 */
static uint64_t get_random_interval(const Fixture *reference,
                                    RandomSource *source)
{
    return 1 +
           get_random(source,
                      get_random_chance(source, 3)
                          ? 3
                          : get_irq_cycle(reference) / INTERVAL_COUNT * 2 + 1);
}

static void finish_and_compare(Fixture *fixture, const Fixture *reference,
                               const char *variation)
{
    npu_run(fixture->npu);
    assert_same_result(fixture, reference, variation);
    assert_int_equal(get_irq_cycle(fixture), get_irq_cycle(reference));
}

static void test_all_paths_agree(Fixture *fixture, const Fixture *reference,
                                 RandomSource *)
{
    finish_and_compare(fixture, reference, "the path");
}

static void test_slicing_preserves_result(Fixture *fixture,
                                          const Fixture *reference,
                                          RandomSource *source)
{
    for (int i = 0; i < INTERVAL_COUNT; i++) {
        fixture_wait_cycles(fixture, get_random_interval(reference, source));
    }
    finish_and_compare(fixture, reference, "slicing");
}

static void test_migration_preserves_result(Fixture *fixture,
                                            const Fixture *reference,
                                            RandomSource *source)
{
    g_autoptr(GError) error = nullptr;

    for (int i = 0; i < INTERVAL_COUNT; i++) {
        fixture_wait_cycles(fixture, get_random_interval(reference, source));
        bool ok = fixture_migrate(fixture, &error);

        assert_no_error(error);
        assert_true(ok);
    }
    finish_and_compare(fixture, reference, "migration");
}

static void test_pauses_add_only_paused_cycles(Fixture *fixture,
                                               const Fixture *reference,
                                               RandomSource *source)
{
    for (int i = 0; i < INTERVAL_COUNT; i++) {
        npu_set_input(fixture->npu, NPU_INPUT_CLOCK_PAUSE, i % 2 == 0);
        fixture_wait_cycles(fixture, get_random_interval(reference, source));
    }
    npu_run(fixture->npu);
    assert_same_result(fixture, reference, "a pause");
    if (fixture_get_view(reference).result == NPU_RESULT_DONE) {
        assert_int_equal(get_irq_cycle(fixture) - get_irq_cycle(reference),
                         fixture_get_counter(fixture, NPU_CLOCK_PAUSE_CYCLES));
    }
}

/*
 * A host that wakes only at npu_get_next_event_cycle() must see each event on
 * time.
 */
static void test_next_event_predicts_every_change(Fixture *fixture,
                                                  const Fixture *reference,
                                                  RandomSource *source)
{
    fixture_wait_cycles(fixture, get_random_chance(source, 2)
                                     ? get_random_interval(reference, source)
                                     : 0);
    while (npu_is_busy(fixture->npu)) {
        uint64_t next = npu_get_next_event_cycle(fixture->npu);
        unsigned faults = fixture_count_events(fixture, NPU_EVENT_FAULT);

        assert_true(next > npu_get_cycle(fixture->npu));
        assert_int_equal(npu_advance(fixture->npu, next), next);
        if (fixture_count_events(fixture, NPU_EVENT_FAULT) > faults) {
            assert_int_equal(
                fixture_find_last_event(fixture, NPU_EVENT_FAULT)->cycle + 1,
                next);
        }
        if (!npu_is_busy(fixture->npu)) {
            assert_int_equal(get_irq_cycle(fixture), next);
        }
    }
    assert_int_equal(npu_get_next_event_cycle(fixture->npu), NPU_NEVER);
    finish_and_compare(fixture, reference, "lookahead");
}

/* The stepwise path is the reference for the counters in each cycle. */
static void test_counters_are_exact_in_each_cycle(Fixture *fixture,
                                                  const Fixture *reference,
                                                  RandomSource *source)
{
    g_autoptr(Fixture) stepwise =
        fixture_new(reference->bench->vector, EXEC_PATH_STEPWISE);
    NpuCost before = {};

    start_with_irq(stepwise);
    for (int i = 0; i < INTERVAL_COUNT; i++) {
        uint64_t interval = get_random_interval(reference, source);

        fixture_wait_cycles(fixture, interval);
        fixture_wait_cycles(stepwise, interval);
        assert_same_result(fixture, stepwise, "the path");

        NpuCost cost = fixture_get_view(fixture).cost;

        for (NpuCounter counter = 0; counter < NPU_COUNTER_COUNT; counter++) {
            assert_in_range(cost.counters[counter], before.counters[counter],
                            fixture_get_counter(reference, counter));
        }
        before = cost;
        assert_true(stepwise->bytes_written <=
                    cost.counters[NPU_DMA_WRITE_BYTES]);
    }
}

static void test_abort_result_is_path_independent(Fixture *fixture,
                                                  const Fixture *reference,
                                                  RandomSource *source)
{
    g_autoptr(Fixture) stepwise =
        fixture_new(reference->bench->vector, EXEC_PATH_STEPWISE);
    uint64_t cycle =
        1 +
        get_random(source, fixture_get_counter(reference, NPU_ACTIVE_CYCLES));

    start_with_irq(stepwise);
    testbench_abort_at(stepwise->bench, cycle);
    npu_run(stepwise->npu);
    testbench_abort_at(fixture->bench, cycle);
    finish_and_compare(fixture, stepwise, "the path to an abort");
    assert_int_equal(fixture_get_counter(fixture, NPU_ACTIVE_CYCLES), cycle);
    assert_int_not_equal(fixture_get_view(fixture).result, NPU_RESULT_DONE);
}

static void test_phase_events_cover_all_cycles(Fixture *,
                                               const Fixture *reference,
                                               RandomSource *)
{
    g_autoptr(Fixture) stepwise =
        fixture_new(reference->bench->vector, EXEC_PATH_STEPWISE);
    NpuCost expected = fixture_get_view(reference).cost, actual = {};
    uint64_t next = 1, bytes = 0;

    testbench_run(stepwise->bench);
    for (guint i = 0; i < stepwise->events->len; i++) {
        const NpuEvent *event = &g_array_index(stepwise->events, NpuEvent, i);

        if (event->kind == NPU_EVENT_PHASE) {
            assert_int_equal(event->job_cycle, next);
            next += event->cycles;
            actual.phase_cycles[event->phase] += event->cycles;
        } else if (event->kind == NPU_EVENT_BURST) {
            bytes += event->burst.bytes;
        }
    }
    assert_int_equal(next - 1, expected.counters[NPU_ACTIVE_CYCLES]);
    assert_memory_equal(actual.phase_cycles, expected.phase_cycles,
                        sizeof(actual.phase_cycles));
    assert_int_equal(bytes, expected.counters[NPU_DMA_READ_BYTES] +
                                expected.counters[NPU_DMA_WRITE_BYTES]);
}

/* Costs and prepared layers are cached, but data and timing may change. */
static void test_second_job_reads_modified_memory(Fixture *fixture,
                                                  const Fixture *reference,
                                                  RandomSource *source)
{
    g_autoptr(Fixture) fresh =
        fixture_new(reference->bench->vector, EXEC_PATH_CHECKED);
    GArray *regions = fixture->bench->regions;

    npu_run(fixture->npu);
    for (guint i = 0; i < regions->len; i++) {
        NpuRegion *region = &g_array_index(regions, NpuRegion, i);
        NpuRegion *copy = &g_array_index(fresh->bench->regions, NpuRegion, i);

        for (int change = 0; change < 3; change++) {
            region->host[get_random(source, region->size)] ^= 1;
        }
        region->timing.r_gap += get_random_chance(source, 3);
        copy->timing = region->timing;
        memcpy(copy->host, region->host, region->size);
    }
    npu_reset(fixture->npu);
    testbench_run(fixture->bench);
    testbench_run(fresh->bench);
    assert_same_result(fixture, fresh, "an earlier job");
}

/* The property tests are meaningful only if the jobs cover these cases. */
static void test_generator_covers_faults_and_phases(void **)
{
    static const NpuFaultCode expected_faults[] = {
        NPU_FAULT_NONE,        NPU_FAULT_DESCRIPTOR, NPU_FAULT_RANGE,
        NPU_FAULT_AXI_READ,    NPU_FAULT_AXI_WRITE,  NPU_FAULT_ARITHMETIC,
        NPU_FAULT_NO_PROGRESS,
    };
    unsigned faults[NPU_FAULT_CODE_COUNT] = {};
    NpuCost sum = {};

    for (uint32_t seed = 1; seed <= DEFAULT_JOB_COUNT; seed++) {
        g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
        g_autoptr(Vector) vector =
            generate_job(&(RandomSource){ .rand = rand });
        g_autoptr(Fixture) fixture = fixture_new(vector, EXEC_PATH_FAST);

        testbench_run(fixture->bench);
        NpuView view = fixture_get_view(fixture);

        faults[view.fault.code]++;
        npu_cost_add(&sum, &view.cost);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(expected_faults); i++) {
        assert_true(faults[expected_faults[i]] > 0);
    }
    for (NpuPhase phase = 0; phase < NPU_PHASE_COUNT; phase++) {
        assert_true(sum.phase_cycles[phase] > 0);
    }
}

#define MAKE_PROPERTY_TEST(function) \
    { .name = #function,             \
      .test_func = for_each_job,     \
      .initial_state = (function) }

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_generator_covers_faults_and_phases),
        MAKE_PROPERTY_TEST(test_all_paths_agree),
        MAKE_PROPERTY_TEST(test_slicing_preserves_result),
        MAKE_PROPERTY_TEST(test_migration_preserves_result),
        MAKE_PROPERTY_TEST(test_pauses_add_only_paused_cycles),
        MAKE_PROPERTY_TEST(test_next_event_predicts_every_change),
        MAKE_PROPERTY_TEST(test_counters_are_exact_in_each_cycle),
        MAKE_PROPERTY_TEST(test_abort_result_is_path_independent),
        MAKE_PROPERTY_TEST(test_phase_events_cover_all_cycles),
        MAKE_PROPERTY_TEST(test_second_job_reads_modified_memory),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
