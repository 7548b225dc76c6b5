/* SPDX-License-Identifier: MIT */
/* Saved states: version 1 still loads, and malformed states are harmless. */
#include "tests/unit/npu/goldens.h"

/* tests/data/npu/state-v1.bin is the state of JOB after start_sample_job(). */
#define JOB "sweep_conv_kernel3_pad_top"

constexpr int HEADER_BYTES = 12;
constexpr int FIELD_BYTES = 1700; /* the local store follows the fields */

static Fixture *start_sample_job(void)
{
    Fixture *fixture = start_golden_job(JOB);

    run_until_phase(fixture, NPU_PHASE_GATHER);
    fixture_wait_cycles(fixture, 20);
    return fixture;
}

[[nodiscard]]
static bool load_state(Fixture *fixture, GBytes *state, GError **error)
{
    return npu_load_state(fixture->npu, g_bytes_get_data(state, nullptr),
                          g_bytes_get_size(state), error);
}

static void test_version_1_state_loads(void **)
{
    g_autofree char *path = get_test_data_path("npu/state-v1.bin");
    g_autoptr(GBytes) sample = read_test_file(path);
    g_autoptr(Fixture) fixture = fixture_new(find_golden(JOB), EXEC_PATH_FAST);
    g_autoptr(Fixture) original = start_sample_job();
    g_autoptr(GError) error = nullptr;

    bool ok = load_state(fixture, sample, &error);

    assert_no_error(error);
    assert_true(ok);
    assert_same_result(fixture, original, "the sample");
    npu_run(fixture->npu);
    assert_matches_vector(fixture);
}

static void test_largest_state_fits_limit(void **)
{
    g_autoptr(Fixture) fixture = start_sample_job();
    NpuBusError errors[NPU_MAX_BUS_ERRORS];

    for (uint32_t i = 0; i < NPU_MAX_BUS_ERRORS; i++) {
        errors[i] = (NpuBusError){ true, i, 1, NPU_DECERR };
    }
    assert_true(npu_set_bus_errors(fixture->npu, errors, NPU_MAX_BUS_ERRORS));
    g_autoptr(GBytes) saved = npu_save_state(fixture->npu);

    assert_true(g_bytes_get_size(saved) + NPU_TEXT_SIZE <= NPU_MAX_STATE_BYTES);
    assert_true(fixture_migrate(fixture, nullptr));

    g_autoptr(GBytes) resaved = npu_save_state(fixture->npu);

    assert_true(g_bytes_equal(saved, resaved));
}

static void assert_load_fails(Fixture *fixture, const uint8_t *data,
                              size_t size, const char *reason)
{
    g_autoptr(GError) error = nullptr;

    assert_false(npu_load_state(fixture->npu, data, size, &error));
    assert_contains(error->message, reason);
}

static void test_malformed_state_fails_to_load(void **)
{
    g_autoptr(Fixture) fixture = start_sample_job();
    size_t size;
    g_autofree uint8_t *data =
        g_bytes_unref_to_data(npu_save_state(fixture->npu), &size);

    assert_load_fails(fixture, data, 0,
                      "size is 0 bytes, expected at least 40");
    assert_load_fails(fixture, data + 1, size - 1, "invalid magic");
    assert_load_fails(fixture, data, size - 1, "checksum");
    for (size_t i = HEADER_BYTES; i < size; i += 1 + i / 2) {
        data[i] ^= 1;
        assert_load_fails(fixture, data, size, "checksum");
        data[i] ^= 1;
    }
    update_state_checksum(data, size - 1);
    assert_load_fails(fixture, data, size - 1, "missing");
    data[HEADER_BYTES - sizeof(uint32_t)]++;
    assert_load_fails(fixture, data, size, "unsupported version 2, expected 1");

    npu_run(fixture->npu);
    assert_matches_vector(fixture);
}

/*
 * With a valid checksum, each mutated state either fails to load or leaves an
 * NPU that a flush recovers.
 */
static void test_mutated_fields_are_harmless(void **)
{
    g_autoptr(Fixture) fixture = start_sample_job();
    size_t size;
    g_autofree uint8_t *data =
        g_bytes_unref_to_data(npu_save_state(fixture->npu), &size);
    unsigned failure_count = 0;

    for (size_t i = HEADER_BYTES; i < FIELD_BYTES; i += 2) {
        data[i] ^= 0x42;
        update_state_checksum(data, size);
        if (npu_load_state(fixture->npu, data, size, nullptr)) {
            npu_advance(fixture->npu, npu_get_next_event_cycle(fixture->npu));
            fixture_pulse_input(fixture, NPU_INPUT_FLUSH);
            npu_advance(fixture->npu,
                        npu_get_cycle(fixture->npu) + NPU_RECOVERY_CYCLES);
            assert_false(fixture_read(fixture, NPU_REG_STATUS) &
                         NPU_STATUS_DRAINING);
        } else {
            failure_count++;
        }
        data[i] ^= 0x42;
    }
    assert_true(failure_count > FIELD_BYTES / 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_version_1_state_loads),
        cmocka_unit_test(test_largest_state_fits_limit),
        cmocka_unit_test(test_malformed_state_fails_to_load),
        cmocka_unit_test(test_mutated_fields_are_harmless),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
