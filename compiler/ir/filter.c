/* SPDX-License-Identifier: MIT */
/* Construct filters, and pack weights and parameters for a descriptor. */
#include "compiler/ir/filter.h"

#include <glib.h>
#include <string.h>

#include "util/arithmetic.h"

static const Channel identity_channel = { .scale = { 1 << 30, 1 } };
const Requant requant_identity = { &identity_channel, 1 };

Filter filter_new_matrix(const int8_t *data, uint32_t output_count,
                         uint32_t depth)
{
    return (Filter){
        .data = data,
        .output_count = output_count,
        .output_step = depth,
        .group_size = 1,
        .axes[FILTER_AXIS_COUNT - 1] = { depth, 1, 1 },
    };
}

Filter filter_new_sum(uint32_t channels, uint32_t count)
{
    return (Filter){
        .output_count = channels,
        .group_size = 1,
        .group_step = 1,
        .axes[FILTER_AXIS_COUNT - 1] = { count, channels, 0 },
    };
}

Filter filter_new_selection(uint32_t run_count, uint32_t length, uint32_t pitch)
{
    return (Filter){
        .output_count = run_count * length,
        .group_size = length,
        .group_step = pitch,
        .member_step = 1,
    };
}

bool filter_is_equal(const Filter *a, const Filter *b)
{
    return a->data == b->data && a->first_output == b->first_output &&
           a->output_count == b->output_count &&
           a->output_step == b->output_step && a->group_size == b->group_size &&
           a->group_step == b->group_step && a->member_step == b->member_step &&
           memcmp(a->axes, b->axes, sizeof(a->axes)) == 0;
}

uint64_t filter_get_packed_bytes(const NpuDescriptor *d)
{
    return npu_opcode_has_weights(d->opcode)
               ? round_up(d->out_c, NPU_LANES) * npu_get_reduction_length(d)
               : 0;
}

uint32_t requant_get_packed_bytes(const NpuDescriptor *d)
{
    if (npu_opcode_has_weights(d->opcode)) {
        return d->out_c * NPU_CHANNEL_PARAM_BYTES;
    }
    return d->opcode == NPU_OP_ADD ? NPU_ADD_PARAM_BYTES : 0;
}

static void pack_run(FilterAxis axis, const int8_t *data, uint8_t *lane)
{
    for (size_t i = 0; i < MAX(axis.count, 1); i++) {
        lane[i * axis.term_step * NPU_LANES] =
            data ? data[i * axis.data_step] : 1;
    }
}

static void pack_channel(const Filter *filter, size_t channel, uint8_t *lane)
{
    const FilterAxis *outer = &filter->axes[0], *middle = &filter->axes[1];
    size_t first_term = channel / filter->group_size * filter->group_step +
                        channel % filter->group_size * filter->member_step;

    for (size_t i = 0; i < MAX(outer->count, 1); i++) {
        for (size_t j = 0; j < MAX(middle->count, 1); j++) {
            size_t term =
                first_term + i * outer->term_step + j * middle->term_step;
            size_t source = channel * filter->output_step +
                            i * outer->data_step + j * middle->data_step;

            pack_run(filter->axes[2],
                     filter->data ? filter->data + source : nullptr,
                     lane + term * NPU_LANES);
        }
    }
}

void filter_pack(const Filter *filter, const NpuDescriptor *d, uint8_t *packed)
{
    size_t group_bytes = (size_t)npu_get_reduction_length(d) * NPU_LANES;

    for (uint32_t c = 0; c < filter->output_count; c++) {
        uint32_t output = filter->first_output + c;

        pack_channel(filter, c,
                     packed + output / NPU_LANES * group_bytes +
                         output % NPU_LANES);
    }
}

static uint8_t *write_word(uint8_t *cursor, int32_t value)
{
    uint32_t word = GUINT32_TO_LE(value);

    memcpy(cursor, &word, sizeof(word));
    return cursor + sizeof(word);
}

static uint8_t *write_scale(uint8_t *cursor, NpuScale scale)
{
    return write_word(write_word(cursor, scale.multiplier), scale.shift);
}

void requant_pack(const Requant *requant, const NpuDescriptor *d,
                  uint8_t *packed)
{
    bool uniform = requant->count == 1;

    if (d->opcode == NPU_OP_ADD) {
        packed = write_word(packed, NPU_ADD_LEFT_SHIFT);
        for (uint32_t i = 0; i < requant->count; i++) {
            packed = write_scale(packed, requant->channels[i].scale);
        }
        return;
    }
    for (uint32_t c = 0; c < d->out_c && (uniform || c < requant->count); c++) {
        const Channel *channel = &requant->channels[uniform ? 0 : c];

        write_scale(
            write_word(packed + c * NPU_CHANNEL_PARAM_BYTES, channel->bias),
            channel->scale);
    }
}
