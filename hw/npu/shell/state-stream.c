/* SPDX-License-Identifier: MIT */
/*
 * The saved state: "RSNPUSAV", a version, the fields in the order below as
 * little-endian integers, and a SHA-256 digest of all preceding bytes. The same
 * visitor functions save and load it, so the two layouts cannot differ.
 */
#include <inttypes.h>

#include "hw/npu/shell/shell.h"

#define MAGIC "RSNPUSAV"

constexpr int MAGIC_BYTES = sizeof(MAGIC) - 1;
constexpr int VERSION = 1;
constexpr int DIGEST_BYTES = 32;

typedef struct Stream {
    GByteArray *output; /* nullptr when loading */
    const uint8_t *next;
    size_t remaining;
    bool malformed;
} Stream;

static void visit_bytes(Stream *io, void *data, size_t size)
{
    if (io->output) {
        g_byte_array_append(io->output, data, size);
    } else if (size <= io->remaining) {
        memcpy(data, io->next, size);
        io->next += size;
        io->remaining -= size;
    } else {
        io->malformed = true;
    }
}

static void visit_u32(Stream *io, uint32_t *value)
{
    *value = GUINT32_TO_LE(*value);
    visit_bytes(io, value, sizeof(*value));
    *value = GUINT32_FROM_LE(*value);
}

static void visit_u64(Stream *io, uint64_t *value)
{
    *value = GUINT64_TO_LE(*value);
    visit_bytes(io, value, sizeof(*value));
    *value = GUINT64_FROM_LE(*value);
}

/*
 * Visit `value` and return it. If it is not below `end`, mark the stream as
 * malformed and return 0.
 */
static uint32_t visit_bounded(Stream *io, uint32_t value, uint32_t end)
{
    visit_u32(io, &value);
    io->malformed |= value >= end;
    return value < end ? value : 0;
}

/* Visit an enumeration, or a small integer that is used as an index. */
#define VISIT_BOUNDED(io, field, end) ((field) = visit_bounded(io, field, end))
#define VISIT_BOOL(io, field) VISIT_BOUNDED(io, field, 2)

static void visit_cycle(Stream *io, uint64_t *value)
{
    visit_u64(io, value);
    io->malformed |= *value > 2 * NPU_LAST_CYCLE;
}

static void visit_cycle_or_never(Stream *io, uint64_t *value)
{
    visit_u64(io, value);
    io->malformed |= *value > 2 * NPU_LAST_CYCLE && *value != NPU_NEVER;
}

static void visit_u64_array(Stream *io, uint64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        visit_u64(io, &values[i]);
    }
}

static void visit_traffic(Stream *io, NpuTraffic *traffic)
{
    visit_u64(io, &traffic->read_bursts);
    visit_u64(io, &traffic->write_bursts);
    visit_u64(io, &traffic->read_beats);
    visit_u64(io, &traffic->write_beats);
    visit_u64(io, &traffic->wait_cycles);
}

static void visit_cost(Stream *io, NpuCost *cost)
{
    visit_u64_array(io, cost->counters, NPU_COUNTER_COUNT);
    visit_u64_array(io, cost->phase_cycles, NPU_PHASE_COUNT);
    visit_u64(io, &cost->lane_slots);
    visit_traffic(io, &cost->traffic);
}

static void visit_bank(Stream *io, NpuPerfBank *bank)
{
    visit_u64_array(io, bank->counters, NPU_COUNTER_COUNT);
    visit_u32(io, &bank->job_id);
    visit_u32(io, &bank->generation);
}

static void visit_registers(Stream *io, NpuRegisters *regs)
{
    VISIT_BOUNDED(io, regs->irq_state, NPU_IRQ_ALL + 1);
    VISIT_BOUNDED(io, regs->irq_enable, NPU_IRQ_ALL + 1);
    visit_u32(io, &regs->job_base);
    VISIT_BOUNDED(io, regs->job_count, NPU_MAX_JOB_COUNT + 1);
    visit_u32(io, &regs->job_id);
    visit_u32(io, &regs->timeout_cycles);
    VISIT_BOOL(io, regs->result_valid);
    visit_u32(io, &regs->result_job_id);
    VISIT_BOUNDED(io, regs->result_code, NPU_RESULT_CODE_COUNT);
    VISIT_BOUNDED(io, regs->completed_descriptors, NPU_MAX_JOB_COUNT + 1);
    visit_u32(io, &regs->fault_descriptor);
    VISIT_BOUNDED(io, regs->fault_code, NPU_FAULT_CODE_COUNT);
    visit_u32(io, &regs->fault_address);
    visit_u32(io, &regs->fault_info);
    VISIT_BOOL(io, regs->snapshot_valid);
    visit_bank(io, &regs->bank);
}

static void visit_staging_layout(Stream *io, NpuStagingLayout *layout)
{
    visit_u32(io, &layout->pass_limit);
    visit_u32(io, &layout->stride);
    visit_u32(io, &layout->out_c);
    visit_u32(io, &layout->after_global_average);
}

static void visit_launch(Stream *io, NpuLaunch *launch)
{
    VISIT_BOOL(io, launch->active);
    VISIT_BOOL(io, launch->reset);
    VISIT_BOOL(io, launch->orphaned);
    VISIT_BOOL(io, launch->counters_lost);
    visit_u32(io, &launch->id);
    visit_cycle(io, &launch->start_cycle);
    visit_cycle(io, &launch->origin);
    visit_cycle(io, &launch->paused_cycles);
    visit_staging_layout(io, &launch->layout);
}

static void visit_shell(Stream *io, NpuShell *shell)
{
    visit_registers(io, &shell->regs);
    visit_launch(io, &shell->launch);
    VISIT_BOUNDED(io, shell->inputs, 1 << NPU_INPUT_COUNT);
    VISIT_BOOL(io, shell->irq);
    VISIT_BOOL(io, shell->paused);
    VISIT_BOOL(io, shell->recovering);
    VISIT_BOOL(io, shell->restarts_generation);
    visit_u32(io, &shell->generation);
    VISIT_BOOL(io, shell->local_state_armed);
    visit_bank(io, &shell->captured);
    for (NpuDeadline deadline = 0; deadline < NPU_DEADLINE_COUNT; deadline++) {
        visit_cycle_or_never(io, &shell->deadlines[deadline]);
    }
    visit_traffic(io, &shell->traffic);
}

static void visit_bus(Stream *io, NpuBus *bus)
{
    VISIT_BOUNDED(io, bus->error_count, NPU_MAX_BUS_ERRORS + 1);
    for (uint32_t i = 0; i < bus->error_count; i++) {
        NpuBusError *error = &bus->errors[i];

        VISIT_BOOL(io, error->write);
        visit_u32(io, &error->address);
        visit_u64(io, &error->length);
        VISIT_BOUNDED(io, error->response, NPU_DECERR + 1);
        io->malformed |= !npu_bus_error_is_valid(error);
    }
    for (NpuTarget target = 0; target < NPU_TARGET_COUNT; target++) {
        visit_cycle_or_never(io, &bus->stalled_until[target]);
    }
    VISIT_BOUNDED(io, bus->isolated, 1 << NPU_TARGET_COUNT);
    VISIT_BOOL(io, bus->wrong_id_armed);
}

static void visit_fault(Stream *io, NpuFault *fault)
{
    uint32_t length = strlen(fault->text);

    VISIT_BOUNDED(io, fault->code, NPU_FAULT_CODE_COUNT);
    visit_u32(io, &fault->descriptor);
    visit_u32(io, &fault->address);
    visit_u32(io, &fault->info);
    VISIT_BOUNDED(io, length, sizeof(fault->text));
    visit_bytes(io, fault->text, length);
    for (uint32_t i = 0; i < length; i++) {
        io->malformed |= !g_ascii_isprint(fault->text[i]);
    }
}

static void visit_retained_state(Stream *io, NpuRetainedState *retained)
{
    visit_staging_layout(io, &retained->layout);
    io->malformed |= !npu_staging_layout_is_valid(&retained->layout);
    for (int lane = 0; lane < NPU_LANES; lane++) {
        visit_u32(io, &retained->sums[lane]);
    }
}

static void visit_cursor(Stream *io, NpuCursor *cursor)
{
    VISIT_BOUNDED(io, cursor->stage, NPU_STAGE_COUNT);
    visit_u32(io, &cursor->tile.y);
    visit_u32(io, &cursor->tile.x);
    visit_u32(io, &cursor->pass_first);
    visit_u32(io, &cursor->group);
    visit_u32(io, &cursor->window);
    visit_u32(io, &cursor->slice);
    visit_u32(io, &cursor->input);
    visit_u32(io, &cursor->position);
    visit_u32(io, &cursor->term);
    visit_u32(io, &cursor->lane);
    visit_u32(io, &cursor->offset);
}

static void visit_transfer(Stream *io, NpuTransfer *transfer)
{
    VISIT_BOUNDED(io, transfer->operand, NPU_OPERAND_COUNT);
    visit_u32(io, &transfer->address);
    visit_u32(io, &transfer->remaining);
    visit_u32(io, &transfer->local_offset);
    VISIT_BOUNDED(io, transfer->queued_bytes, 2 * NPU_BEAT_BYTES + 1);
    VISIT_BOUNDED(io, transfer->word_offset, NPU_WORD_BYTES);
    visit_cycle(io, &transfer->accept_cycle);
}

static void visit_burst(Stream *io, NpuBurst *burst)
{
    visit_u32(io, &burst->address);
    VISIT_BOUNDED(io, burst->bytes, NPU_BURST_BYTES + 1);
    VISIT_BOUNDED(io, burst->period, NPU_MAX_LATENCY + 2);
    visit_cycle(io, &burst->commit_cycle);
    visit_cycle(io, &burst->issue_cycle);
    visit_cycle_or_never(io, &burst->first_beat_cycle);
    visit_cycle_or_never(io, &burst->finish_cycle);
    VISIT_BOUNDED(io, burst->cause, NPU_BURST_CAUSE_COUNT);
    VISIT_BOUNDED(io, burst->response, NPU_DECERR + 1);
    VISIT_BOUNDED(io, burst->error_offset, NPU_BURST_BYTES);
}

static void visit_step(Stream *io, NpuStep *step)
{
    visit_cycle(io, &step->start);
    visit_cycle_or_never(io, &step->end);
    VISIT_BOUNDED(io, step->mac_steps, NPU_MAX_K_SLICE + 1);
    VISIT_BOUNDED(io, step->macs_per_step, NPU_LANES * NPU_LANES + 1);
    VISIT_BOUNDED(io, step->burst.beats, NPU_BURST_BYTES / NPU_BEAT_BYTES + 1);
    if (step->burst.beats) {
        visit_burst(io, &step->burst);
    }
}

static void visit_local(Stream *io, NpuLocalStore *local)
{
    for (int p = 0; p < NPU_LANES; p++) {
        for (int c = 0; c < NPU_LANES; c++) {
            visit_u32(io, (uint32_t *)&local->sums[p][c]);
        }
    }
    visit_bytes(io, local->input, sizeof(local->input));
    visit_bytes(io, local->weights, sizeof(local->weights));
    visit_bytes(io, local->params, sizeof(local->params));
    visit_bytes(io, local->output, sizeof(local->output));
}

/* Visit the fields that are valid only while `job` is executing. */
static void visit_progress(Stream *io, NpuJob *job)
{
    bool fast_path_disabled = job->retire_cycle == NPU_NEVER;

    visit_cycle(io, &job->progress_cycle);
    visit_cycle_or_never(io, &job->cancel_cycle);
    visit_cycle(io, &job->descriptor_origin);
    visit_cycle(io, &job->reported_cycle);
    VISIT_BOOL(io, fast_path_disabled);
    job->retire_cycle = fast_path_disabled ? NPU_NEVER : 0;
    visit_retained_state(io, &job->retained_at_start);
    visit_bytes(io, job->descriptor_words, sizeof(job->descriptor_words));
    visit_cursor(io, &job->cursor);
    VISIT_BOUNDED(io, job->pass_mode, NPU_PASS_MODE_COUNT);
    visit_transfer(io, &job->transfer);
    VISIT_BOOL(io, job->step.scheduled);
    if (job->step.scheduled) {
        visit_step(io, &job->step);
    }
}

static void visit_job(Stream *io, NpuJob *job)
{
    VISIT_BOUNDED(io, job->state, NPU_JOB_STATE_COUNT);
    visit_u32(io, &job->base);
    VISIT_BOUNDED(io, job->count, NPU_MAX_JOB_COUNT + 1);
    visit_u32(io, &job->timeout);
    visit_cycle(io, &job->clock);
    visit_cycle_or_never(io, &job->fault_cycle);
    VISIT_BOOL(io, job->faulted);
    visit_fault(io, &job->fault);
    VISIT_BOUNDED(io, job->errata, NPU_ERRATUM_BIT(NPU_ERRATA_END));
    VISIT_BOUNDED(io, job->index, job->count + 1);
    VISIT_BOUNDED(io, job->phase, NPU_PHASE_COUNT);
    visit_cost(io, &job->retired_cost);
    visit_cost(io, &job->cost);
    visit_retained_state(io, &job->retained);
    if (npu_job_is_executing(job)) {
        visit_progress(io, job);
    }
}

static void visit_state(Stream *io, NpuState *s)
{
    visit_cycle(io, &s->now);
    VISIT_BOUNDED(io, s->errata_reported, NPU_ERRATUM_BIT(NPU_ERRATA_END));
    visit_shell(io, &s->shell);
    visit_bus(io, &s->bus);
    visit_job(io, &s->job);
    if (npu_job_is_executing(&s->job)) {
        visit_local(io, &s->local);
    }
}

static void compute_digest(const uint8_t *data, size_t size, uint8_t *digest)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gsize length = DIGEST_BYTES;

    g_checksum_update(checksum, data, size);
    g_checksum_get_digest(checksum, digest, &length);
}

GBytes *npu_save_state(const Npu *npu)
{
    g_autofree NpuState *state = g_memdup2(&npu->s, sizeof(npu->s));
    Stream io = { .output = g_byte_array_new() };
    uint32_t version = VERSION;
    uint8_t digest[DIGEST_BYTES];

    visit_bytes(&io, (char[]){ MAGIC }, MAGIC_BYTES);
    visit_u32(&io, &version);
    visit_state(&io, state);
    compute_digest(io.output->data, io.output->len, digest);
    visit_bytes(&io, digest, sizeof(digest));
    return g_byte_array_free_to_bytes(io.output);
}

[[nodiscard]]
static bool read_state(const uint8_t *data, size_t size, NpuState *state,
                       GError **error)
{
    uint32_t version = 0;
    uint8_t digest[DIGEST_BYTES];

    if (size < MAGIC_BYTES + DIGEST_BYTES) {
        return npu_set_error(error, "size is %zu bytes, expected at least %d",
                             size, MAGIC_BYTES + DIGEST_BYTES);
    }
    if (memcmp(data, MAGIC, MAGIC_BYTES) != 0) {
        return npu_set_error(error, "invalid magic, expected \"%s\"", MAGIC);
    }
    size -= DIGEST_BYTES;
    Stream io = { .next = data + MAGIC_BYTES, .remaining = size - MAGIC_BYTES };

    visit_u32(&io, &version);
    if (version != VERSION) {
        return npu_set_error(error,
                             "unsupported version %" PRIu32 ", expected %d",
                             version, VERSION);
    }
    compute_digest(data, size, digest);
    if (memcmp(digest, data + size, DIGEST_BYTES) != 0) {
        return npu_set_error(error, "SHA-256 checksum mismatch");
    }
    visit_state(&io, state);
    if (io.malformed) {
        return npu_set_error(error, "a field is missing or out of range");
    }
    if (io.remaining) {
        return npu_set_error(error, "%zu unexpected bytes after the last field",
                             io.remaining);
    }
    return npu_finish_state_load(state, error);
}

bool npu_load_state(Npu *npu, const void *data, size_t size, GError **error)
{
    g_autofree NpuState *state = g_new0(NpuState, 1);

    if (!read_state(data, size, state, error)) {
        g_prefix_error(error, "cannot load the NPU's state: ");
        return false;
    }
    npu->s = *state;
    npu->caches.bound = false;
    npu->lookahead.cycle = 0;
    return true;
}
