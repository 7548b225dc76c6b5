/* SPDX-License-Identifier: MIT */
/* The NPU's HAL. It needs only RV32IM, and no other source file of the kit. */
#include "retrosoc/hal/npu.h"

#include <stdbool.h>

#include "retrosoc/core/mmio.h"
#include "retrosoc/core/soc.h"

#define GET_ADDRESS(name) (RS_SOC_NPU_BASE + RS_NPU_REG_##name)
#define READ_REG(name) rs_mmio_read(GET_ADDRESS(name))
#define WRITE_REG(name, value) rs_mmio_write(GET_ADDRESS(name), value)

#define STATUS_ACTIVE (RS_NPU_STATUS_BUSY | RS_NPU_STATUS_DRAINING)
#define STATUS_NOT_IDLE (STATUS_ACTIVE | RS_NPU_STATUS_RECOVERING)
#define OWNER_BLOCKING (RS_NPU_OWNER_STATUS_QUIESCE | RS_NPU_OWNER_STATUS_RESET)
#define PERF_STATE \
    (RS_NPU_PERF_STATUS_SNAP_BUSY | RS_NPU_PERF_STATUS_SNAP_VALID)

/* Return whether an NPU of this ABI is present and has all `capabilities`. */
static bool has_capabilities(uint32_t capabilities)
{
    capabilities |= RS_NPU_CAPABILITY_PRESENT;
    return READ_REG(IP_ID) == RS_NPU_IP_ID_VALUE &&
           (READ_REG(IP_VERSION) & RS_NPU_IP_VERSION_MAJOR_MASK) ==
               RS_NPU_IP_VERSION_VALUE &&
           (READ_REG(CAPABILITY) & capabilities) == capabilities;
}

rs_status_t rs_npu_get_capability(rs_npu_capability_t *capability)
{
    uint32_t macs;

    if (!capability) {
        return RS_EINVAL;
    }
    if (!has_capabilities(0)) {
        return RS_ENOTSUP;
    }
    macs = READ_REG(MAC_CONFIG);
    *capability = (rs_npu_capability_t){
        .ip_id = READ_REG(IP_ID),
        .ip_version = READ_REG(IP_VERSION),
        .flags = READ_REG(CAPABILITY),
        .numeric_profile = READ_REG(NUMERIC_PROFILE),
        .local_bytes = READ_REG(LOCAL_BYTES),
        .dense_macs = macs & RS_NPU_MAC_CONFIG_DENSE_MASK,
        .depthwise_macs = macs >> RS_NPU_MAC_CONFIG_DEPTHWISE_SHIFT,
        .max_k_slice = READ_REG(MAX_K_SLICE),
        .max_dimension = READ_REG(MAX_DIMENSION),
        .op_mask = READ_REG(OP_CAPABILITY),
    };
    return RS_OK;
}

static bool is_job_valid(const rs_npu_job_t *job)
{
    return job && job->descriptor_address % RS_NPU_ALIGNMENT == 0 &&
           job->descriptor_count != 0 &&
           job->descriptor_count <= RS_NPU_JOB_COUNT_MAX &&
           job->descriptor_count * RS_NPU_DESCRIPTOR_BYTES - 1 <=
               UINT32_MAX - job->descriptor_address &&
           job->timeout_cycles != 0;
}

/* Return whether `job_id` names the active job, or else the retained result. */
static bool is_current_job(uint32_t job_id, uint32_t flags)
{
    if (flags & STATUS_ACTIVE) {
        return READ_REG(JOB_ID) == job_id;
    }
    return (flags & RS_NPU_STATUS_RESULT_VALID) &&
           READ_REG(RESULT_JOB_ID) == job_id;
}

/* Code built without Zicbom, as for plain RV32IM, can run on either hart. */
static uint32_t get_hart_id(void)
{
#if defined(__riscv) && RS_HART == RS_HART_LP
    uint32_t hart;

    /* csrr of mhartid, encoded with .insn so that -march needs no Zicsr. */
    __asm__(".insn i SYSTEM, 2, %0, zero, 0xf14 - 0x1000" : "=r"(hart));
    return hart;
#else
    return RS_HART;
#endif
}

rs_status_t rs_npu_submit(const rs_npu_job_t *job)
{
    if (!is_job_valid(job)) {
        return RS_EINVAL;
    }
    if (!has_capabilities(RS_NPU_CAPABILITY_EXECUTION_READY)) {
        return RS_ENOTSUP;
    }
    if ((READ_REG(OWNER_STATUS) & RS_NPU_OWNER_STATUS_OWNER_MASK) !=
            get_hart_id() ||
        !(READ_REG(STATUS) & RS_NPU_STATUS_READY)) {
        return RS_EINVAL;
    }
    WRITE_REG(JOB_BASE, job->descriptor_address);
    WRITE_REG(JOB_COUNT, job->descriptor_count);
    WRITE_REG(JOB_ID, job->job_id);
    WRITE_REG(TIMEOUT_CYCLES, job->timeout_cycles);
    rs_fence();
    WRITE_REG(CONTROL, RS_NPU_CONTROL_START);

    /* A bus error does not trap on LP, so check that the job has started. */
    return is_current_job(job->job_id, READ_REG(STATUS)) ? RS_OK : RS_EINVAL;
}

static void read_status(rs_npu_status_t *status)
{
    status->flags = READ_REG(STATUS);
    status->job_id = READ_REG(RESULT_JOB_ID);
    status->result_code = READ_REG(RESULT_CODE);
    status->completed_descriptors = READ_REG(COMPLETED_DESCRIPTORS);
    status->recovery_generation = READ_REG(RECOVERY_GENERATION);
}

static rs_status_t convert_result_code(uint32_t result_code)
{
    if (result_code != RS_NPU_RESULT_ERROR) {
        return result_code == RS_NPU_RESULT_DONE ? RS_OK : RS_EIO;
    }
    switch (READ_REG(FAULT_CODE)) {
    case RS_NPU_FAULT_DESCRIPTOR:
    case RS_NPU_FAULT_RANGE:
        return RS_EFORMAT;
    case RS_NPU_FAULT_UNSUPPORTED:
        return RS_ENOTSUP;
    default:
        return RS_EIO;
    }
}

/* A PCLK reset clears the job ID while the job's writes may still drain. */
static bool is_job_id_lost(uint32_t flags)
{
    return (flags & (STATUS_NOT_IDLE | RS_NPU_STATUS_RESULT_VALID)) ==
           RS_NPU_STATUS_RECOVERING;
}

static bool can_wait_for_job(uint32_t job_id, uint32_t flags)
{
    return is_job_id_lost(flags) || is_current_job(job_id, flags);
}

static bool is_memory_in_use(uint32_t flags)
{
    return (flags & STATUS_ACTIVE) || is_job_id_lost(flags);
}

static rs_status_t wait_for_completion(uint32_t job_id, rs_timeout_t timeout,
                                       rs_npu_status_t *status)
{
    while (is_memory_in_use(READ_REG(STATUS))) {
        if (timeout-- <= 1) {
            read_status(status);
            return RS_ETIMEOUT;
        }
    }
    read_status(status);
    rs_fence();
    if (!(status->flags & RS_NPU_STATUS_RESULT_VALID) ||
        status->job_id != job_id) {
        return RS_EIO; /* a reset cancelled the job and cleared its result */
    }
    return convert_result_code(status->result_code);
}

rs_status_t rs_npu_wait(uint32_t job_id, rs_timeout_t timeout,
                        rs_npu_status_t *status)
{
    if (!status) {
        return RS_EINVAL;
    }
    if (!has_capabilities(0)) {
        return RS_ENOTSUP;
    }
    if (!can_wait_for_job(job_id, READ_REG(STATUS))) {
        return RS_EINVAL;
    }
    return wait_for_completion(job_id, timeout, status);
}

rs_status_t rs_npu_abort_wait(uint32_t job_id, rs_timeout_t timeout,
                              rs_npu_status_t *status)
{
    uint32_t flags;

    if (!status) {
        return RS_EINVAL;
    }
    if (!has_capabilities(RS_NPU_CAPABILITY_SOFTWARE_ABORT)) {
        return RS_ENOTSUP;
    }
    flags = READ_REG(STATUS);
    if (!can_wait_for_job(job_id, flags)) {
        return RS_EINVAL;
    }
    if (flags & STATUS_ACTIVE) {
        WRITE_REG(CONTROL, RS_NPU_CONTROL_ABORT);
    }
    return wait_for_completion(job_id, timeout, status);
}

static bool is_snapshot_pending(void)
{
    return READ_REG(PERF_STATUS) & RS_NPU_PERF_STATUS_SNAP_BUSY;
}

rs_status_t rs_npu_reset(rs_timeout_t timeout)
{
    uint32_t ready;

    if (!has_capabilities(0)) {
        return RS_ENOTSUP;
    }
    if ((READ_REG(STATUS) & STATUS_NOT_IDLE) || is_snapshot_pending()) {
        return RS_EINVAL;
    }
    /* READY stays clear if the NPU is quiesced, in reset or cannot execute. */
    ready = has_capabilities(RS_NPU_CAPABILITY_EXECUTION_READY) &&
                    !(READ_REG(OWNER_STATUS) & OWNER_BLOCKING)
                ? RS_NPU_STATUS_READY
                : 0;
    WRITE_REG(CONTROL, RS_NPU_CONTROL_SOFT_RESET);
    return rs_mmio_wait(GET_ADDRESS(STATUS), STATUS_NOT_IDLE | ready, ready,
                        timeout);
}

rs_status_t rs_npu_get_status(rs_npu_status_t *status)
{
    if (!status) {
        return RS_EINVAL;
    }
    if (!has_capabilities(0)) {
        return RS_ENOTSUP;
    }
    read_status(status);
    return RS_OK;
}

rs_status_t rs_npu_get_error(rs_npu_error_t *error)
{
    if (!error) {
        return RS_EINVAL;
    }
    if (!has_capabilities(0)) {
        return RS_ENOTSUP;
    }
    error->code = READ_REG(FAULT_CODE);
    error->address = READ_REG(FAULT_ADDRESS);
    error->descriptor_index = READ_REG(FAULT_DESCRIPTOR);
    error->info = READ_REG(FAULT_INFO);
    return RS_OK;
}

static uint64_t read_counter(uint32_t address)
{
    uint32_t low = rs_mmio_read(address);

    return (uint64_t)rs_mmio_read(address + sizeof(low)) << 32 | low;
}

static void read_counters(rs_npu_counters_t *c)
{
    c->job_id = READ_REG(PERF_JOB_ID);
    c->recovery_generation = READ_REG(PERF_GENERATION);
    c->active_cycles = read_counter(GET_ADDRESS(ACTIVE_CYCLES));
    c->clock_pause_cycles = read_counter(GET_ADDRESS(CLOCK_PAUSE_CYCLES));
    c->useful_macs = read_counter(GET_ADDRESS(USEFUL_MACS));
    c->pack_cycles = read_counter(GET_ADDRESS(PACK_CYCLES));
    c->local_bank_stall_cycles =
        read_counter(GET_ADDRESS(LOCAL_BANK_STALL_CYCLES));
    c->dma_read_bytes = read_counter(GET_ADDRESS(DMA_READ_BYTES));
    c->dma_write_bytes = read_counter(GET_ADDRESS(DMA_WRITE_BYTES));
    c->dma_stall_cycles = read_counter(GET_ADDRESS(DMA_STALL_CYCLES));
    c->requant_stall_cycles = read_counter(GET_ADDRESS(REQUANT_STALL_CYCLES));
    c->retired_descriptors = read_counter(GET_ADDRESS(RETIRED_DESCRIPTORS));
}

rs_status_t rs_npu_snapshot_counters(rs_timeout_t timeout,
                                     rs_npu_counters_t *counters)
{
    rs_status_t status;

    if (!counters) {
        return RS_EINVAL;
    }
    if (!has_capabilities(0)) {
        return RS_ENOTSUP;
    }
    if (is_snapshot_pending() ||
        (READ_REG(STATUS) & RS_NPU_STATUS_RECOVERING) ||
        (READ_REG(OWNER_STATUS) & OWNER_BLOCKING)) {
        return RS_EINVAL;
    }
    WRITE_REG(PERF_CONTROL, RS_NPU_PERF_CONTROL_SNAPSHOT);
    status = rs_mmio_wait(GET_ADDRESS(PERF_STATUS),
                          RS_NPU_PERF_STATUS_SNAP_BUSY, 0, timeout);
    if (status != RS_OK) {
        return status;
    }
    read_counters(counters);
    if ((READ_REG(PERF_STATUS) & PERF_STATE) != RS_NPU_PERF_STATUS_SNAP_VALID ||
        READ_REG(PERF_JOB_ID) != counters->job_id ||
        READ_REG(PERF_GENERATION) != counters->recovery_generation) {
        return RS_EIO;
    }
    return RS_OK;
}

static rs_status_t write_events(uint32_t address, uint32_t events)
{
    if (events & ~RS_NPU_IRQ_ALL) {
        return RS_EINVAL;
    }
    if (!has_capabilities(RS_NPU_CAPABILITY_INTERRUPTS)) {
        return RS_ENOTSUP;
    }
    rs_mmio_write(address, events);
    return RS_OK;
}

rs_status_t rs_npu_irq_enable(uint32_t events)
{
    return write_events(GET_ADDRESS(IRQ_ENABLE), events);
}

rs_status_t rs_npu_irq_ack(uint32_t events)
{
    return write_events(GET_ADDRESS(IRQ_STATE), events);
}

rs_status_t rs_npu_irq_pending(uint32_t *events)
{
    if (!events) {
        return RS_EINVAL;
    }
    if (!has_capabilities(RS_NPU_CAPABILITY_INTERRUPTS)) {
        return RS_ENOTSUP;
    }
    *events = READ_REG(IRQ_STATE) & RS_NPU_IRQ_ALL;
    return RS_OK;
}
