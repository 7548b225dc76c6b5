/* SPDX-License-Identifier: MIT */
/* Live range analysis and first-fit allocation of the arena. */
#include "compiler/passes/arena.h"

#include "util/arithmetic.h"

constexpr uint32_t NO_UNIT = UINT32_MAX;

static void record_access(Buffer *buffer, uint32_t unit,
                          const NpuTensor *operand)
{
    buffer->first_unit = MIN(buffer->first_unit, unit);
    buffer->live_until = unit + 1;
    if (operand) {
        buffer->bytes = MAX(buffer->bytes, operand->base + operand->bytes);
    }
}

static void record_write(Buffer *buffer, uint32_t unit,
                         const NpuTensor *operand)
{
    record_access(buffer, unit, operand);
    buffer->ready_after = unit + 1;
}

static uint32_t record_step_accesses(Program *program, GArray *steps,
                                     uint32_t unit)
{
    for (uint32_t i = 0; i < steps->len; i++, unit++) {
        const CpuStep *step = &g_array_index(steps, CpuStep, i);

        record_access(program_get_buffer(program, step->input), unit, nullptr);
        record_write(program_get_buffer(program, step->output), unit, nullptr);
    }
    return unit;
}

static uint32_t record_layer_accesses(Program *program, uint32_t unit)
{
    for (uint32_t i = 0; i < program->layers->len; i++, unit++) {
        const Layer *layer = program_get_layer(program, i);

        record_access(program_get_buffer(program, layer->input0), unit,
                      &layer->d.input0);
        if (layer->d.opcode == NPU_OP_ADD) {
            record_access(program_get_buffer(program, layer->input1), unit,
                          &layer->d.input1);
        }
        record_write(program_get_buffer(program, layer->output), unit,
                     &layer->d.output);
    }
    return unit;
}

static void compute_live_ranges(Program *program)
{
    uint32_t unit_count;

    for (uint32_t i = 0; i < program->buffers->len; i++) {
        Buffer *buffer = program_get_buffer(program, i);

        buffer->first_unit = buffer->model_input ? 0 : NO_UNIT;
    }
    unit_count = record_step_accesses(program, program->pre_job_steps, 0);
    unit_count = record_layer_accesses(program, unit_count);
    unit_count =
        record_step_accesses(program, program->post_job_steps, unit_count);
    for (uint32_t i = 0; i < program->buffers->len; i++) {
        Buffer *buffer = program_get_buffer(program, i);

        if (buffer->first_unit == NO_UNIT) {
            buffer->bytes = 0;
        } else if (buffer->model_output) {
            buffer->live_until = unit_count;
        }
    }
}

/* The arena allocation of a buffer, live in units [start_unit, end_unit). */
typedef struct ArenaBlock {
    Buffer *buffer;
    uint32_t start_unit, end_unit;
    uint64_t offset, bytes;
} ArenaBlock;

static int compare_uint64(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_by_start_unit(gconstpointer a, gconstpointer b)
{
    return compare_uint64(((const ArenaBlock *)a)->start_unit,
                          ((const ArenaBlock *)b)->start_unit);
}

static int compare_by_size_descending(gconstpointer a, gconstpointer b)
{
    return compare_uint64(((const ArenaBlock *)b)->bytes,
                          ((const ArenaBlock *)a)->bytes);
}

/*
 * Give `block` the lowest free offset, and insert it into `allocated`, which is
 * sorted by offset.
 */
static void allocate_block(ArenaBlock *block, GPtrArray *allocated)
{
    uint32_t insert_index = 0;

    block->offset = 0;
    for (uint32_t i = 0; i < allocated->len; i++) {
        const ArenaBlock *other = g_ptr_array_index(allocated, i);

        if (other->offset >= block->offset + block->bytes) {
            break;
        }
        if (other->start_unit < block->end_unit &&
            block->start_unit < other->end_unit) {
            block->offset = MAX(block->offset, other->offset + other->bytes);
        }
    }
    while (insert_index < allocated->len &&
           ((ArenaBlock *)g_ptr_array_index(allocated, insert_index))->offset <
               block->offset) {
        insert_index++;
    }
    g_ptr_array_insert(allocated, insert_index, block);
}

static uint64_t allocate_blocks(GArray *blocks)
{
    g_autoptr(GPtrArray) allocated = g_ptr_array_sized_new(blocks->len);
    uint64_t end = 0;

    for (uint32_t i = 0; i < blocks->len; i++) {
        ArenaBlock *block = &g_array_index(blocks, ArenaBlock, i);

        allocate_block(block, allocated);
        end = MAX(end, block->offset + block->bytes);
    }
    return end;
}

static GArray *list_blocks(Program *program)
{
    GArray *blocks = g_array_new(false, false, sizeof(ArenaBlock));

    for (uint32_t i = 0; i < program->buffers->len; i++) {
        Buffer *buffer = program_get_buffer(program, i);
        ArenaBlock block = {
            .buffer = buffer,
            .start_unit = buffer->first_unit,
            /* The caller writes every input, even one that is never read. */
            .end_unit = MAX(buffer->live_until, 1),
            .bytes = round_up(buffer->bytes, NPU_ALIGNMENT),
        };

        if (!buffer->constant && block.bytes) {
            g_array_append_val(blocks, block);
        }
    }
    return blocks;
}

uint64_t arena_allocate(Program *program)
{
    /* Neither order always gives the smaller arena. The sort is stable. */
    static const GCompareFunc orders[] = { compare_by_start_unit,
                                           compare_by_size_descending };
    g_autoptr(GArray) blocks = nullptr;
    uint64_t min_bytes = UINT64_MAX;

    compute_live_ranges(program);
    blocks = list_blocks(program);
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        uint64_t bytes;

        g_array_sort(blocks, orders[i]);
        bytes = allocate_blocks(blocks);
        for (uint32_t b = 0; bytes < min_bytes && b < blocks->len; b++) {
            const ArenaBlock *block = &g_array_index(blocks, ArenaBlock, b);

            block->buffer->offset = block->offset;
        }
        min_bytes = MIN(min_bytes, bytes);
    }
    return min_bytes;
}
