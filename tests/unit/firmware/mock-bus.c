/* SPDX-License-Identifier: MIT */
/* The register, fence and cache functions that the HAL calls, as mocks. */
#include "tests/unit/firmware/mock-bus.h"

#include "retrosoc/core/mmio.h"
#include "retrosoc/core/soc.h"
#include "retrosoc/hal/cache.h"

MockBus mock;

int mock_reset(void **)
{
    mock = (MockBus){ .polls_to_end = 3,
                      .result = RS_NPU_RESULT_DONE,
                      .snapshot_status = RS_NPU_PERF_STATUS_SNAP_VALID };
    MOCK_REG(IP_ID) = RS_NPU_IP_ID_VALUE;
    MOCK_REG(IP_VERSION) = RS_NPU_IP_VERSION_VALUE;
    MOCK_REG(CAPABILITY) = 0x7f;
    MOCK_REG(OP_CAPABILITY) = 0x1fe;
    MOCK_REG(NUMERIC_PROFILE) = RS_NPU_NUMERIC_PROFILE_VALUE;
    MOCK_REG(STATUS) = RS_NPU_STATUS_READY;
    return 0;
}

static void log_event(const char *event)
{
    g_strlcat(mock.log, event, sizeof(mock.log));
    g_strlcat(mock.log, " ", sizeof(mock.log));
}

void assert_log(const char *expected)
{
    assert_string_equal(g_strchomp(mock.log), expected);
    mock.log[0] = '\0';
}

void mock_end_job(uint32_t result, uint32_t fault)
{
    MOCK_REG(STATUS) = RS_NPU_STATUS_RESULT_VALID;
    MOCK_REG(RESULT_JOB_ID) = MOCK_REG(JOB_ID);
    MOCK_REG(RESULT_CODE) = result;
    MOCK_REG(FAULT_CODE) = fault;
    MOCK_REG(IRQ_STATE) = RS_NPU_IRQ_DONE;
}

static uint32_t *get_register(uint32_t address)
{
    assert_in_range(address, RS_SOC_NPU_BASE,
                    RS_SOC_NPU_BASE + sizeof(mock.registers) - 1);
    assert_int_equal(address % sizeof(uint32_t), 0);
    return &mock.registers[(address - RS_SOC_NPU_BASE) / sizeof(uint32_t)];
}

uint32_t rs_mmio_read(uint32_t address)
{
    uint32_t *reg = get_register(address);

    if (reg == &MOCK_REG(STATUS)) {
        mock.status_reads++;
        if ((*reg & RS_NPU_STATUS_BUSY) && mock.polls_to_end != MOCK_NEVER) {
            if (mock.polls_to_end > 1) {
                mock.polls_to_end--;
            } else {
                mock.polls_to_end = 1;
                mock_end_job(mock.result, mock.fault);
            }
        }
    }
    return *reg;
}

static void write_control(uint32_t value)
{
    if (value == RS_NPU_CONTROL_START) {
        log_event("start");
        MOCK_REG(STATUS) = RS_NPU_STATUS_BUSY;
    } else if (value == RS_NPU_CONTROL_ABORT) {
        log_event("abort");
        if (!mock.ignores_abort) {
            mock_end_job(RS_NPU_RESULT_ABORTED, RS_NPU_FAULT_NONE);
        }
    } else {
        assert_int_equal(value, RS_NPU_CONTROL_SOFT_RESET);
        log_event("reset");
        MOCK_REG(STATUS) = MOCK_REG(OWNER_STATUS) ? 0 : RS_NPU_STATUS_READY;
    }
}

void rs_mmio_write(uint32_t address, uint32_t value)
{
    uint32_t *reg = get_register(address);

    if (mock.drops_writes) {
        return;
    }
    if (reg == &MOCK_REG(CONTROL)) {
        write_control(value);
    } else if (reg == &MOCK_REG(PERF_CONTROL)) {
        log_event("snapshot");
        MOCK_REG(PERF_STATUS) = mock.snapshot_status;
    } else if (reg == &MOCK_REG(IRQ_STATE)) {
        log_event("ack");
        *reg &= ~value;
        MOCK_REG(STATUS) |= *reg ? 0 : RS_NPU_STATUS_READY;
    } else {
        *reg = value;
    }
}

void rs_fence(void)
{
    log_event("fence");
}

void rs_cache_clean(const void *, size_t)
{
    log_event("clean");
}

void rs_cache_flush(const void *, size_t)
{
    log_event("flush");
}

void rs_cache_invalidate(const void *, size_t)
{
    log_event("invalidate");
}
