/* SPDX-License-Identifier: MIT */
/* Clock advancement, and the lookahead that predicts the next event. */
#include "hw/npu/shell/shell.h"

uint64_t npu_get_cycle(const Npu *npu)
{
    return npu->s.now;
}

void npu_yield(Npu *npu)
{
    npu->ctx.yield = true;
}

static uint64_t get_next_deadline(const NpuShell *shell)
{
    uint64_t next = NPU_NEVER;

    for (NpuDeadline deadline = 0; deadline < NPU_DEADLINE_COUNT; deadline++) {
        next = MIN(next, shell->deadlines[deadline]);
    }
    return next;
}

static bool is_core_executing(const NpuState *s)
{
    return npu_job_is_executing(&s->job) && !s->shell.paused;
}

/* Advance the NPU's clock to `until` while the job's clock is stopped. */
static void idle_until(NpuState *s, uint64_t until)
{
    NpuLaunch *launch = &s->shell.launch;

    if (npu_job_is_executing(&s->job) &&
        until > launch->origin + s->job.clock) {
        uint64_t cycles = until - launch->origin - s->job.clock;

        launch->origin += cycles;
        if (s->job.state == NPU_JOB_RUNNING) {
            launch->paused_cycles += cycles;
        }
    }
    s->now = until;
}

/* Run the core up to `until`. Return false if it is blocked indefinitely. */
[[nodiscard]]
static bool run_core(Npu *npu, uint64_t until)
{
    NpuState *s = &npu->s;
    NpuExecContext *ctx = npu_get_exec_context(npu);

    if (until <= ctx->origin) {
        s->now = until;
        return true;
    }
    npu_job_run(ctx, until == NPU_NEVER ? until : until - ctx->origin);
    s->now = MAX(s->now, ctx->origin + s->job.clock);
    npu_update_shell(npu);
    return until != NPU_NEVER || !is_core_executing(s);
}

static void expire_deadlines(Npu *npu)
{
    for (NpuDeadline deadline = 0; deadline < NPU_DEADLINE_COUNT; deadline++) {
        if (npu->s.shell.deadlines[deadline] <= npu->s.now) {
            npu_expire_deadline(npu, deadline);
            npu_update_shell(npu);
        }
    }
}

static void advance_clock(Npu *npu, uint64_t last_cycle, int64_t work_budget)
{
    NpuState *s = &npu->s;
    NpuExecContext *ctx = &npu->ctx;

    ctx->work_budget = work_budget;
    ctx->bounded = work_budget != NPU_UNBOUNDED_WORK;
    ctx->yield = false;
    while (s->now < last_cycle && !ctx->yield) {
        uint64_t until = MIN(last_cycle, get_next_deadline(&s->shell));

        if (is_core_executing(s)) {
            if (ctx->work_budget <= 0 || !run_core(npu, until)) {
                return;
            }
        } else if (until == NPU_NEVER) {
            return;
        } else {
            idle_until(s, until);
        }
        expire_deadlines(npu);
    }
}

uint64_t npu_advance(Npu *npu, uint64_t cycle)
{
    advance_clock(npu, cycle > NPU_LAST_CYCLE ? NPU_NEVER : cycle,
                  NPU_SLICE_WORK);
    return npu->s.now;
}

void npu_run(Npu *npu)
{
    advance_clock(npu, NPU_NEVER, NPU_UNBOUNDED_WORK);
}

/* Simulate a copy of the job, without stores, up to its next visible event. */
static NpuLookahead run_lookahead(Npu *npu)
{
    NpuJob job = npu->s.job;
    NpuBus bus = npu->s.bus;
    NpuExecContext ctx = *npu_get_exec_context(npu);

    if (!npu->scratch) {
        npu->scratch = g_new0(NpuLocalStore, 1);
    }
    if (job.cursor.stage > NPU_STAGE_CHECK) {
        memcpy(npu->scratch, &npu->s.local, offsetof(NpuLocalStore, output));
    }
    ctx.job = &job;
    ctx.bus = &bus;
    ctx.local = npu->scratch;
    ctx.observer = nullptr;
    ctx.work_budget = NPU_SLICE_WORK;
    ctx.bounded = ctx.is_lookahead = true;
    ctx.yield_on_retire = npu->observer.each_retirement;
    ctx.yield = false;
    npu_job_run(&ctx, NPU_NEVER);
    npu->caches.bound = false;

    /* Only an indefinite stall leaves the job's clock unchanged. */
    bool blocked = job.clock == npu->s.job.clock && job.step.scheduled &&
                   job.step.end == NPU_NEVER;

    return (NpuLookahead){
        .cycle = blocked ? NPU_NEVER : MAX(job.clock, npu->s.job.clock + 1),
        .finishes = job.state == NPU_JOB_FINISHED && !ctx.yield &&
                    !ctx.pausing && !npu->s.shell.recovering,
    };
}

uint64_t npu_get_next_event_cycle(Npu *npu)
{
    const NpuState *s = &npu->s;
    NpuLookahead *lookahead = &npu->lookahead;
    uint64_t next = get_next_deadline(&s->shell);

    if (!is_core_executing(s)) {
        return next;
    }
    if (lookahead->cycle <= s->job.clock) {
        *lookahead = run_lookahead(npu);
    }
    if (lookahead->cycle == NPU_NEVER) {
        return next;
    }
    return MIN(next, s->shell.launch.origin + lookahead->cycle +
                         (lookahead->finishes ? NPU_RESULT_CYCLES : 0));
}
