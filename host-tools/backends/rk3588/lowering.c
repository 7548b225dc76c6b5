/* SPDX-License-Identifier: MIT */
/*
 * Each output pixel's window becomes a row of A (im2col). The NPU has no
 * zero point, so taps outside the image get the input zero point z. Then
 *
 *     sum((x - z) * w) = sum(x * w) - z * sum(w)
 *
 * holds for every pixel, with a second term that is constant.
 */
#include "host-tools/backends/rk3588/lowering.h"

#include "host-tools/backends/rk3588/matmul.h"

/* Size of the im2col buffer, which holds one batch of rows of A. */
constexpr int IM2COL_BUFFER_BYTES = 4 << 20;

/*
 * The output channels of one matmul, and the input channels that they read. A
 * convolution has one group. A depthwise layer has one per kernel tile, with
 * zeros in B where an output channel does not read an input channel.
 */
typedef struct ChannelGroup {
    int first_out, out_count;
    int first_in, in_count;
    RkMatmul *matmul;
} ChannelGroup;

struct RkLayer {
    ReferenceConv conv;
    GArray *groups;
    uint32_t *offsets; /* -z * sum(w), for each output channel */
};

static size_t get_group_depth(const ReferenceConv *conv,
                              const ChannelGroup *group)
{
    return (size_t)conv->kernel_h * conv->kernel_w * group->in_count;
}

[[nodiscard]]
static bool add_group(RkLayer *layer, RkSubmitter *submitter,
                      ChannelGroup group, const int8_t *weights, GError **error)
{
    size_t depth = get_group_depth(&layer->conv, &group);

    for (int out = 0; out < group.out_count; out++) {
        uint32_t weight_sum = 0;

        for (size_t k = 0; k < depth; k++) {
            weight_sum += weights[out * depth + k];
        }
        layer->offsets[group.first_out + out] =
            weight_sum * -layer->conv.input_zero;
    }
    group.matmul =
        rk_matmul_new(submitter, depth, group.out_count, weights, error);
    if (group.matmul) {
        g_array_append_val(layer->groups, group);
    }
    return group.matmul;
}

[[nodiscard]]
static bool add_depthwise_group(RkLayer *layer, RkSubmitter *submitter,
                                int first_out, GError **error)
{
    const ReferenceConv *conv = &layer->conv;
    size_t tap_count = (size_t)conv->kernel_h * conv->kernel_w;
    int multiplier = conv->out_c / conv->in_c;
    ChannelGroup group = {
        .first_out = first_out,
        .out_count = MIN(rk_types[RK_INT8].n_tile, conv->out_c - first_out),
        .first_in = first_out / multiplier,
    };
    g_autofree int8_t *weights = nullptr;

    group.in_count =
        (first_out + group.out_count - 1) / multiplier - group.first_in + 1;
    weights = g_new0(int8_t, group.out_count * tap_count * group.in_count);
    for (int out = 0; out < group.out_count; out++) {
        int in = (first_out + out) / multiplier - group.first_in;

        for (size_t tap = 0; tap < tap_count; tap++) {
            weights[(out * tap_count + tap) * group.in_count + in] =
                conv->weights[tap * conv->out_c + first_out + out];
        }
    }
    return add_group(layer, submitter, group, weights, error);
}

[[nodiscard]]
static bool add_groups(RkLayer *layer, RkSubmitter *submitter, GError **error)
{
    const ReferenceConv *conv = &layer->conv;

    if (!conv->depthwise) {
        ChannelGroup all_channels = { .out_count = conv->out_c,
                                      .in_count = conv->in_c };

        return add_group(layer, submitter, all_channels, conv->weights, error);
    }
    for (int out = 0; out < conv->out_c; out += rk_types[RK_INT8].n_tile) {
        if (!add_depthwise_group(layer, submitter, out, error)) {
            return false;
        }
    }
    return true;
}

static void clear_group(void *group)
{
    rk_matmul_free(((ChannelGroup *)group)->matmul);
}

RkLayer *rk_layer_new(RkSubmitter *submitter, const ReferenceConv *conv,
                      GError **error)
{
    g_autoptr(RkLayer) layer = g_new(RkLayer, 1);

    layer->conv = *conv;
    layer->offsets = g_new(uint32_t, conv->out_c);
    layer->groups = g_array_new(FALSE, FALSE, sizeof(ChannelGroup));
    g_array_set_clear_func(layer->groups, clear_group);
    return add_groups(layer, submitter, error) ? g_steal_pointer(&layer)
                                               : nullptr;
}

void rk_layer_free(RkLayer *layer)
{
    g_array_unref(layer->groups);
    g_free(layer->offsets);
    g_free(layer);
}

static void copy_window(const ReferenceConv *conv, const ChannelGroup *group,
                        const int8_t *input, int pixel, int8_t *window)
{
    int64_t top =
        (int64_t)(pixel / conv->out_w) * conv->stride_h - conv->pad_top;
    int64_t left =
        (int64_t)(pixel % conv->out_w) * conv->stride_w - conv->pad_left;

    for (int64_t row = 0; row < conv->kernel_h; row++) {
        for (int64_t column = 0; column < conv->kernel_w; column++) {
            int64_t y = top + row * conv->dilation_h;
            int64_t x = left + column * conv->dilation_w;

            if (y >= 0 && y < conv->in_h && x >= 0 && x < conv->in_w) {
                memcpy(window,
                       input + (y * conv->in_w + x) * conv->in_c +
                           group->first_in,
                       group->in_count);
            } else {
                memset(window, conv->input_zero, group->in_count);
            }
            window += group->in_count;
        }
    }
}

[[nodiscard]]
static bool run_group(const ReferenceConv *conv, const ChannelGroup *group,
                      const int8_t *input, int32_t *sums, GError **error)
{
    size_t depth = get_group_depth(conv, group);
    int pixel_count = conv->out_h * conv->out_w;
    int batch_rows = CLAMP((int)(IM2COL_BUFFER_BYTES / depth), 1, pixel_count);
    g_autofree int8_t *windows = g_malloc(batch_rows * depth);

    for (int first = 0; first < pixel_count; first += batch_rows) {
        int rows = MIN(batch_rows, pixel_count - first);

        for (int row = 0; row < rows; row++) {
            copy_window(conv, group, input, first + row, windows + row * depth);
        }
        if (!rk_matmul_accumulate(group->matmul, rows, windows,
                                  sums + (size_t)first * conv->out_c +
                                      group->first_out,
                                  conv->out_c, error)) {
            return false;
        }
    }
    return true;
}

bool rk_layer_run(RkLayer *layer, const int8_t *input, int32_t *sums,
                  GError **error)
{
    const ReferenceConv *conv = &layer->conv;

    for (size_t i = 0; i < (size_t)conv->out_h * conv->out_w; i++) {
        memcpy(sums + i * conv->out_c, layer->offsets,
               conv->out_c * sizeof *sums);
    }
    for (unsigned i = 0; i < layer->groups->len; i++) {
        if (!run_group(conv, &g_array_index(layer->groups, ChannelGroup, i),
                       input, sums, error)) {
            return false;
        }
    }
    return true;
}
