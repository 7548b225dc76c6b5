/* SPDX-License-Identifier: MIT */
/* Split a layer into bands of rows, or into segments of single rows. */
#include "compiler/emit/emit.h"
#include "compiler/emit/workarounds.h"
#include "compiler/passes/tiling.h"

/* The fields of a descriptor for one spatial axis: rows or columns. */
typedef struct DescriptorAxis {
    uint32_t *in, *out, *before, *after;
    uint32_t kernel, stride;
    uint32_t input_step, output_step; /* bytes */
} DescriptorAxis;

static DescriptorAxis get_row_axis(NpuDescriptor *d)
{
    return (DescriptorAxis){
        &d->in_h,    &d->out_h,   &d->pad_top,         &d->pad_bottom,
        d->kernel_h, d->stride_h, d->input0.row_bytes, d->output.row_bytes,
    };
}

static DescriptorAxis get_column_axis(NpuDescriptor *d)
{
    return (DescriptorAxis){
        &d->in_w,    &d->out_w,   &d->pad_left, &d->pad_right,
        d->kernel_w, d->stride_w, d->in_c,      d->out_c,
    };
}

static bool is_axis_too_long(DescriptorAxis axis)
{
    return MAX(*axis.in, *axis.out) > NPU_MAX_DIMENSION;
}

/*
 * Return true if an axis of `extent` must be split to make a tile of
 * `tile_extent` safe.
 */
static bool needs_erratum_split(const Program *program, uint32_t extent,
                                uint32_t tile_extent)
{
    return !program->options.no_workarounds &&
           is_tile_truncated(extent, tile_extent);
}

/* A row split adds only one descriptor, so split if any tile is unsafe. */
static bool needs_row_split(const Program *program, NpuDescriptor d)
{
    return is_axis_too_long(get_row_axis(&d)) ||
           needs_erratum_split(program, d.out_h, NPU_LANES);
}

/* A column split needs two descriptors for each row, so prefer a tall tile. */
static bool needs_column_split(const Program *program, NpuDescriptor d)
{
    return is_axis_too_long(get_column_axis(&d)) ||
           needs_erratum_split(program, d.out_w,
                               d.out_h < NPU_LANES ? NPU_LANES : 1);
}

bool emit_needs_split(const Program *program, const NpuDescriptor *d)
{
    return needs_row_split(program, *d) || needs_column_split(program, *d);
}

/*
 * Crop `layer` to `count` outputs from index `first` along `axis`, which must
 * point into `layer->d`.
 */
static void crop_layer(Layer *layer, DescriptorAxis axis, uint32_t first,
                       uint32_t count)
{
    int64_t start = (int64_t)first * axis.stride - *axis.before;
    int64_t end = start + (int64_t)(count - 1) * axis.stride + axis.kernel;
    int64_t input_start = MAX(start, 0), input_end = MIN(end, *axis.in);

    *axis.before = input_start - start;
    *axis.after = end - input_end;
    *axis.in = input_end - input_start;
    *axis.out = count;
    layer_advance(layer, input_start * axis.input_step,
                  first * axis.output_step);
}

/* Return the output count of the segment that starts at index `first`. */
static uint32_t get_segment_length(const Program *program, DescriptorAxis axis,
                                   uint32_t first)
{
    uint32_t max_length = (NPU_MAX_DIMENSION - axis.kernel) / axis.stride + 1;
    uint32_t length =
        MIN(*axis.out - first, max_length - max_length % NPU_LANES);

    if (needs_erratum_split(program, length, NPU_LANES)) {
        length -= length % NPU_LANES + NPU_LANES;
    }
    return length;
}

static void split_layer(Program *program, Layer layer,
                        DescriptorAxis (*get_axis)(NpuDescriptor *),
                        void (*emit_segment)(Program *, Layer))
{
    DescriptorAxis full_axis = get_axis(&layer.d);
    uint32_t length;

    layer.flags |= is_axis_too_long(full_axis) ? LAYER_SPLIT_FOR_SIZE
                                               : LAYER_SPLIT_FOR_ERRATUM;
    for (uint32_t first = 0;
         first < *full_axis.out && !program_is_full(program); first += length) {
        Layer segment = layer;

        length = get_segment_length(program, full_axis, first);
        crop_layer(&segment, get_axis(&segment.d), first, length);
        emit_segment(program, segment);
    }
}

static void emit_unsplit_layer(Program *program, Layer layer)
{
    if (!program->options.no_workarounds) {
        layer.flags |= workaround_prepare_state(program, &layer.d);
    }
    program_add_layer(program, &layer);
}

void emit_layer(Program *program, Layer layer)
{
    if (workaround_has_unsafe_stores(program, &layer.d)) {
        workaround_align_stores(program, layer);
    } else if (needs_column_split(program, layer.d)) {
        /*
         * A segment of one row is contiguous, but one of several rows is not.
         */
        for (uint32_t y = 0; y < layer.d.out_h && !program_is_full(program);
             y++) {
            Layer row = layer;

            crop_layer(&row, get_row_axis(&row.d), y, 1);
            split_layer(program, row, get_column_axis, emit_unsplit_layer);
        }
    } else if (needs_row_split(program, layer.d)) {
        split_layer(program, layer, get_row_axis, emit_unsplit_layer);
    } else {
        emit_unsplit_layer(program, layer);
    }
}
