/* SPDX-License-Identifier: MIT */
/* Fault priority and the watchdog. */
#include "hw/npu/schedule/job.h"

/* Among faults in the same cycle, the lowest rank has priority. */
static unsigned get_fault_rank(NpuFaultCode code)
{
    static const uint8_t ranks[NPU_FAULT_CODE_COUNT] = {
        [NPU_FAULT_AXI_PROTOCOL] = 1, [NPU_FAULT_AXI_READ] = 2,
        [NPU_FAULT_AXI_WRITE] = 3,    [NPU_FAULT_LOCAL_STATE] = 4,
        [NPU_FAULT_ARITHMETIC] = 5,   [NPU_FAULT_DESCRIPTOR] = 6,
        [NPU_FAULT_UNSUPPORTED] = 7,  [NPU_FAULT_RANGE] = 8,
        [NPU_FAULT_NO_PROGRESS] = 9,
    };

    return ranks[code];
}

void npu_job_raise_fault(NpuJob *job, uint64_t cycle, NpuFaultCode code,
                         uint32_t address, uint32_t info, const char *format,
                         ...)
{
    NpuFault *fault = &job->fault;
    va_list args;

    if (job->faulted || cycle > job->fault_cycle ||
        (cycle == job->fault_cycle &&
         get_fault_rank(code) >= get_fault_rank(fault->code))) {
        return;
    }
    job->fault_cycle = cycle;
    *fault = (NpuFault){ code, job->index, address, info, "" };

    int length = g_snprintf(fault->text, sizeof(fault->text),
                            "descriptor %u: ", job->index);
    va_start(args, format);
    g_vsnprintf(fault->text + length, sizeof(fault->text) - length, format,
                args);
    va_end(args);
}

static void expire_watchdog(NpuJob *job)
{
    if (job->state == NPU_JOB_RUNNING) {
        npu_job_raise_fault(
            job, job->progress_cycle + job->timeout, NPU_FAULT_NO_PROGRESS, 0,
            NPU_INFO_NO_LANE,
            "TIMEOUT_CYCLES is %u, and the watchdog expired in the "
            "%s phase after that many cycles with no progress",
            job->timeout, npu_get_phase_name(job->phase));
    }
}

static void check_progress_gap(NpuJob *job, uint64_t gap)
{
    job->max_progress_gap = MAX(job->max_progress_gap, gap);
    if (gap > job->timeout) {
        expire_watchdog(job);
    }
}

void npu_job_feed_watchdog(NpuJob *job, uint64_t first, uint64_t last,
                           uint32_t stride)
{
    check_progress_gap(job, first - job->progress_cycle);
    if (last > first) {
        job->progress_cycle = first;
        check_progress_gap(job, stride);
    }
    job->progress_cycle = last;
}

uint64_t npu_job_find_stop_cycle(NpuJob *job, uint64_t until)
{
    uint64_t cycle = job->cancel_cycle;

    if (job->progress_cycle + job->timeout < until) {
        expire_watchdog(job);
    }
    if (job->fault_cycle != NPU_NEVER) {
        cycle = MIN(cycle, job->fault_cycle + 1);
    }
    return cycle <= until ? cycle : NPU_NEVER;
}
