/* SPDX-License-Identifier: MIT */
/*
 * Test plan execution: the order of cache operations and commands, and the
 * ownership of the arena.
 */
#include <string.h>

#include "retrosoc/npu_model.h"
#include "tests/unit/firmware/mock-bus.h"
#include "tests/unit/firmware/sample-plan.h"

constexpr int TIMEOUT_POLLS = 10;
constexpr int DESCRIPTOR_BYTES =
    SAMPLE_DESCRIPTOR_COUNT * RS_NPU_DESCRIPTOR_BYTES;
constexpr int UNIFORM_PROBABILITY = 256 / SAMPLE_CHANNELS - 128;

static uint8_t arena[SAMPLE_ARENA_BYTES] RS_CACHE_ALIGNED;
static uint32_t descriptors[DESCRIPTOR_BYTES] RS_CACHE_ALIGNED;
static rs_npu_model_t model;

static rs_status_t init_model(const SamplePlan *sample)
{
    return rs_npu_model_init(&model, &sample->plan, arena, sizeof(arena),
                             descriptors, DESCRIPTOR_BYTES);
}

static void init_default_model(void)
{
    memset(arena, 0, sizeof(arena));
    assert_int_equal(init_model(reset_sample_plan()), RS_OK);
    assert_log("clean clean clean");
}

static int8_t get_first_output(void)
{
    return *(const int8_t *)rs_npu_model_output(&model, 0);
}

static void test_run_orders_cache_operations(void **)
{
    init_default_model();
    assert_ptr_equal(rs_npu_model_input(&model, 0), arena);
    assert_null(rs_npu_model_input(&model, 1));
    assert_null(rs_npu_model_output(&model, 1));
    for (int i = 0; i < 2; i++) {
        uint32_t previous_job_id = MOCK_REG(JOB_ID);

        assert_int_equal(rs_npu_model_run(&model, TIMEOUT_POLLS), RS_OK);
        assert_log("flush fence start fence ack invalidate");
        assert_int_not_equal(MOCK_REG(JOB_ID), previous_job_id);
        assert_int_equal(get_first_output(), UNIFORM_PROBABILITY);
    }
    assert_int_equal(MOCK_REG(JOB_BASE), (uint32_t)(uintptr_t)descriptors);
    assert_int_equal(rs_npu_model_finish(&model, TIMEOUT_POLLS), RS_EINVAL);
}

static void test_init_rejects_invalid_buffers(void **)
{
    SamplePlan *s = reset_sample_plan();
    const struct {
        void *arena, *descriptors;
        uint32_t arena_bytes, descriptor_bytes;
        rs_status_t expected;
    } cases[] = {
        { nullptr, descriptors, sizeof(arena), DESCRIPTOR_BYTES, RS_EINVAL },
        { arena, nullptr, sizeof(arena), DESCRIPTOR_BYTES, RS_EINVAL },
        { arena + 4, descriptors, sizeof(arena), DESCRIPTOR_BYTES, RS_EINVAL },
        { arena, descriptors + 1, sizeof(arena), DESCRIPTOR_BYTES, RS_EINVAL },
        { arena, arena, sizeof(arena), DESCRIPTOR_BYTES, RS_EINVAL },
        { arena, s->weights, sizeof(arena), DESCRIPTOR_BYTES, RS_EINVAL },
        { arena, descriptors, sizeof(arena) - 1, DESCRIPTOR_BYTES, RS_ENOSPC },
        { arena, descriptors, sizeof(arena), DESCRIPTOR_BYTES - 1, RS_ENOSPC },
    };

    s->plan.arena_bytes = 200; /* rounds up to a multiple of the line size */
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_int_equal(rs_npu_model_init(&model, &s->plan, cases[i].arena,
                                           cases[i].arena_bytes,
                                           cases[i].descriptors,
                                           cases[i].descriptor_bytes),
                         cases[i].expected);
        assert_int_equal(rs_npu_model_run(&model, TIMEOUT_POLLS), RS_EINVAL);
    }
    assert_log("");
}

static void test_init_rejects_unsupported_or_malformed_plan(void **)
{
    uint32_t *const capability_registers[] = { &MOCK_REG(CAPABILITY),
                                               &MOCK_REG(OP_CAPABILITY),
                                               &MOCK_REG(NUMERIC_PROFILE) };
    SamplePlan *s = reset_sample_plan();

    for (size_t i = 0; i < G_N_ELEMENTS(capability_registers); i++) {
        mock_reset(nullptr);
        *capability_registers[i] = 0xf;
        assert_int_equal(init_model(s), RS_ENOTSUP);
    }
    s->plan.relocation_count--;
    assert_int_equal(init_model(s), RS_EFORMAT);
}

static void test_timeout_keeps_job_active(void **)
{
    init_default_model();
    mock.polls_to_end = MOCK_NEVER;
    mock.ignores_abort = true;
    assert_int_equal(rs_npu_model_run(&model, TIMEOUT_POLLS), RS_ETIMEOUT);
    assert_int_equal(rs_npu_model_start(&model), RS_EINVAL);
    assert_int_equal(rs_npu_model_abort(&model, TIMEOUT_POLLS), RS_ETIMEOUT);
    assert_true(model.job_active);
    assert_log("flush fence start abort");
    mock_end_job(RS_NPU_RESULT_DONE, RS_NPU_FAULT_NONE);
    assert_int_equal(rs_npu_model_finish(&model, 0), RS_OK);
    assert_int_equal(get_first_output(), UNIFORM_PROBABILITY);
}

static void test_abort_skips_remaining_steps(void **)
{
    init_default_model();
    mock.polls_to_end = MOCK_NEVER;
    assert_int_equal(rs_npu_model_start(&model), RS_OK);
    assert_int_equal(rs_npu_model_abort(&model, TIMEOUT_POLLS), RS_OK);
    assert_int_equal(rs_npu_model_finish(&model, TIMEOUT_POLLS), RS_EINVAL);
    assert_int_equal(get_first_output(), 0);
    assert_int_equal(rs_npu_model_start(&model), RS_OK);
}

static void test_fault_releases_arena(void **)
{
    init_default_model();
    mock.result = RS_NPU_RESULT_ERROR;
    mock.fault = RS_NPU_FAULT_RANGE;
    assert_int_equal(rs_npu_model_run(&model, TIMEOUT_POLLS), RS_EFORMAT);
    assert_false(model.job_active);
    assert_int_equal(get_first_output(), 0);
    mock.result = RS_NPU_RESULT_DONE;
    assert_int_equal(rs_npu_model_run(&model, TIMEOUT_POLLS), RS_OK);
}

static void test_run_supports_multiple_or_zero_jobs(void **)
{
    SamplePlan *s = reset_sample_plan();

    s->steps[0] = (rs_npu_step_t){ RS_NPU_STEP_JOB, .descriptor_count = 1 };
    s->steps[1] = s->steps[0];
    s->steps[1].first_descriptor = 1;
    assert_int_equal(init_model(s), RS_OK);
    assert_int_equal(rs_npu_model_run(&model, TIMEOUT_POLLS), RS_OK);
    assert_int_equal(MOCK_REG(JOB_BASE), (uint32_t)(uintptr_t)descriptors +
                                             RS_NPU_DESCRIPTOR_BYTES);

    mock_reset(nullptr);
    memset(arena, 0, sizeof(arena));
    s->plan.steps = &s->steps[SAMPLE_SOFTMAX];
    s->plan.step_count = 1;
    assert_int_equal(init_model(s), RS_OK);
    assert_int_equal(rs_npu_model_run(&model, TIMEOUT_POLLS), RS_OK);
    assert_log("clean clean clean");
    assert_int_equal(get_first_output(), UNIFORM_PROBABILITY);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        DEFINE_TEST(test_run_orders_cache_operations),
        DEFINE_TEST(test_init_rejects_invalid_buffers),
        DEFINE_TEST(test_init_rejects_unsupported_or_malformed_plan),
        DEFINE_TEST(test_timeout_keeps_job_active),
        DEFINE_TEST(test_abort_skips_remaining_steps),
        DEFINE_TEST(test_fault_releases_arena),
        DEFINE_TEST(test_run_supports_multiple_or_zero_jobs),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
