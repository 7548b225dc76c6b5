/* SPDX-License-Identifier: MIT */
/*
 * The fast path. Timing never depends on data, so the cost of a fault-free,
 * uninterrupted descriptor can be cached, and only its arithmetic must run.
 */
#include "hw/npu/schedule/job.h"

constexpr int MAX_CACHE_ENTRIES = 4096;
constexpr int MAX_BOUNDED_WORK = 2 * NPU_SLICE_WORK;
/*
 * A cache entry is charged 1/MEASURE_WORK_DIVISOR of the work of its
 * measurement, on a hit as on a miss, so that the end of a time slice does not
 * depend on earlier jobs.
 */
constexpr int MEASURE_WORK_DIVISOR = 3;

/* All inputs of a descriptor's validation and schedule. Compared as memory. */
typedef struct CostCacheKey {
    uint32_t words[NPU_DESCRIPTOR_WORDS];
    uint32_t job_base, job_count;
    NpuStagingLayout previous_layout;
    NpuTiming timings[NPU_OPERAND_COUNT];
} CostCacheKey;

typedef struct CostCacheEntry {
    CostCacheKey key;
    bool measured; /* false if the work budget ran out */
    NpuMeasurement measurement;
    uint32_t errata;
} CostCacheEntry;

static guint hash_key(gconstpointer data)
{
    const CostCacheKey *key = data;
    guint hash = key->job_base ^ key->previous_layout.out_c;

    for (int i = 0; i < NPU_DESCRIPTOR_WORDS; i++) {
        hash += key->words[i] * (0x9e3779b1u + 0x85ebca6au * i * i);
    }
    return hash;
}

static gboolean is_same_key(gconstpointer a, gconstpointer b)
{
    return memcmp(a, b, sizeof(CostCacheKey)) == 0;
}

GHashTable *npu_cost_cache_new(void)
{
    return g_hash_table_new_full(hash_key, is_same_key, g_free, nullptr);
}

/*
 * Add the timing of `operand` to `key`. Return false unless `span` is in one
 * accessible window and no injected fault can affect it.
 */
[[nodiscard]]
static bool add_operand(NpuExecContext *ctx, NpuOperand operand, NpuSpan span,
                        CostCacheKey *key)
{
    if (!span.length) {
        key->timings[operand] = (NpuTiming){};
        return true;
    }
    if (!npu_bus_get_host_pointer(ctx, operand, span)) {
        return false;
    }
    key->timings[operand] = ctx->mappings[operand].window.timing;
    return npu_bus_is_fault_free(ctx, operand, span);
}

[[nodiscard]]
static bool make_key(NpuExecContext *ctx, CostCacheKey *key, NpuDescriptor *d)
{
    NpuJob *job = ctx->job;
    NpuSpan descriptor_span = { npu_job_get_descriptor_address(job),
                                NPU_DESCRIPTOR_BYTES };

    if (npu_span_get_end(descriptor_span) > NPU_ADDRESS_SPACE ||
        !add_operand(ctx, NPU_OPERAND_DESCRIPTOR, descriptor_span, key)) {
        return false;
    }
    if (job->cursor.stage == NPU_STAGE_FETCH) {
        npu_bus_copy(ctx, NPU_OPERAND_DESCRIPTOR, descriptor_span,
                     job->descriptor_words);
    }
    npu_load_descriptor_words(job->descriptor_words, key->words);
    npu_descriptor_decode(key->words, d);
    key->job_base = job->base;
    key->job_count = job->count;
    key->previous_layout = job->retained_at_start.layout;
    for (NpuOperand operand = NPU_OPERAND_INPUT0; operand < NPU_OPERAND_COUNT;
         operand++) {
        if (!add_operand(ctx, operand, npu_get_operand_span(d, operand), key)) {
            return false;
        }
    }
    return true;
}

/* Insert an unmeasured entry for `key`. Return nullptr if `d` is invalid. */
[[nodiscard]]
static CostCacheEntry *add_cache_entry(GHashTable *cost_cache,
                                       const CostCacheKey *key,
                                       const NpuDescriptor *d)
{
    NpuValidationError error;

    if (!npu_validate_descriptor(key->words, key->job_base, key->job_count,
                                 &error)) {
        return nullptr;
    }
    if (g_hash_table_size(cost_cache) >= MAX_CACHE_ENTRIES) {
        g_hash_table_remove_all(cost_cache);
    }
    CostCacheEntry *entry = g_new0(CostCacheEntry, 1);

    entry->key = *key;
    entry->errata = npu_detect_errata(d, &key->previous_layout);
    g_hash_table_add(cost_cache, entry);
    return entry;
}

static int64_t estimate_arithmetic_work(const NpuDescriptor *d)
{
    return npu_estimate_kernel_work(d, (uint64_t)d->out_h * d->out_w) +
           d->weight_bytes;
}

/*
 * Return the measured entry for `key`, or nullptr if `d` is invalid or exceeds
 * the work limit.
 */
[[nodiscard]]
static const CostCacheEntry *find_cache_entry(NpuExecContext *ctx,
                                              const CostCacheKey *key,
                                              const NpuDescriptor *d)
{
    int64_t limit = ctx->bounded ? MAX_BOUNDED_WORK : NPU_UNBOUNDED_WORK;
    CostCacheEntry *entry = g_hash_table_lookup(ctx->caches->cost_cache, key);

    if (!entry) {
        entry = add_cache_entry(ctx->caches->cost_cache, key, d);
    }
    if (!entry || estimate_arithmetic_work(d) > limit) {
        return nullptr;
    }
    if (!entry->measured && entry->measurement.work_used < limit) {
        entry->measured = npu_measure_descriptor(
            d, key->timings, &key->previous_layout, limit, &entry->measurement);
    }
    if (!entry->measured || entry->measurement.work_used >= limit) {
        ctx->work_budget -= limit;
        return nullptr;
    }
    return entry;
}

/* Return whether no byte of the remaining output rows has been stored. */
static bool is_at_row_start(const NpuCursor *cursor)
{
    return cursor->stage < NPU_STAGE_STORE && cursor->tile.x == 0 &&
           cursor->pass_first == 0;
}

static bool can_use_fast_path(const NpuExecContext *ctx)
{
    return ctx->job->state == NPU_JOB_RUNNING &&
           ctx->job->fault_cycle == NPU_NEVER && !ctx->pausing && !ctx->traced;
}

static void complete_descriptor(NpuExecContext *ctx,
                                const CostCacheEntry *entry,
                                const NpuDescriptor *d)
{
    NpuJob *job = ctx->job;

    if (job->clock == job->descriptor_origin && !job->step.scheduled) {
        npu_job_begin_descriptor(ctx);
    }
    npu_job_accept_descriptor(ctx, d, entry->errata);
    if (!ctx->is_lookahead) {
        npu_store_rows(ctx, job->cursor.tile.y);
    }
    ctx->work_budget -= entry->measurement.work_used / MEASURE_WORK_DIVISOR +
                        estimate_arithmetic_work(d);
    job->clock = job->progress_cycle = job->reported_cycle = job->retire_cycle;
    job->phase = NPU_PHASE_RETIRE;
    npu_job_retire_descriptor(ctx, &entry->measurement.cost);
}

bool npu_try_fast_path(NpuExecContext *ctx, uint64_t last_cycle)
{
    NpuJob *job = ctx->job;
    CostCacheKey key;
    NpuDescriptor d;

    if (job->retire_cycle == NPU_NEVER || !is_at_row_start(&job->cursor) ||
        !can_use_fast_path(ctx)) {
        return false;
    }
    const CostCacheEntry *entry =
        make_key(ctx, &key, &d) ? find_cache_entry(ctx, &key, &d) : nullptr;

    job->retire_cycle = NPU_NEVER;
    if (!entry || entry->measurement.max_progress_gap > job->timeout) {
        return false;
    }
    uint64_t retire_cycle = job->descriptor_origin +
                            entry->measurement.cost.counters[NPU_ACTIVE_CYCLES];

    if (retire_cycle >= job->cancel_cycle || retire_cycle <= job->clock) {
        return false;
    }
    if (retire_cycle > last_cycle) {
        job->retire_cycle = retire_cycle;
        return false;
    }
    if (ctx->is_lookahead && !npu_is_predictable(ctx, &d)) {
        ctx->yield = true;
        return false;
    }
    if (!npu_bind_layer(ctx, &d)) {
        return false;
    }
    job->retire_cycle = retire_cycle;
    complete_descriptor(ctx, entry, &d);
    return true;
}
