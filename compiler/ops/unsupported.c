/* SPDX-License-Identifier: MIT */
/* Diagnostics and fix hints for unsupported operators. */
#include "compiler/ops/lowering.h"
#include "util/error.h"
#include "util/text.h"

#define QUANTIZE_HINT                                                        \
    "quantise the entire model to int8. In tf.lite.TFLiteConverter, set "    \
    "optimizations = [tf.lite.Optimize.DEFAULT], a representative_dataset, " \
    "and target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]"

#define DEFAULT_HINT                                                           \
    "remove the layer, or split the model there and do that work in the "      \
    "application. Supported are CONV_2D, DEPTHWISE_CONV_2D, FULLY_CONNECTED, " \
    "ADD, MAX_POOL_2D, AVERAGE_POOL_2D, MEAN, PAD, RELU, RELU6, RESHAPE and "  \
    "a final SOFTMAX"

/* Fix hints for common operators. Each name has a space on both sides. */
static const struct {
    const char *operators, *fix_hint;
} fix_hints[] = {
    { " CONCATENATION ",
      "merge branches with Add. A convolution of a concatenation equals the "
      "sum of a convolution of each branch" },
    { " LOGISTIC TANH ",
      "use ReLU or ReLU6 inside the model. If it is the last layer, drop it "
      "and apply it to the output in the application" },
    { " HARD_SWISH LEAKY_RELU PRELU ELU GELU RELU_0_TO_1 ",
      "train with ReLU or ReLU6 instead" },
    { " MUL DIV ",
      "put BatchNormalization directly after the convolution, where the "
      "converter folds it; use Add instead of Average; scale inputs in the "
      "application. A product of two tensors has no equivalent" },
    { " SUB NEG ",
      "use Add, and let the layer before it learn the sign; subtract a mean "
      "from inputs in the application" },
    { " REDUCE_MAX ",
      "use MaxPooling with a window of at most 16 and a stride of 1 or 2" },
    { " ARG_MAX ARG_MIN ",
      "output the scores, and select among them in the application" },
    { " SPACE_TO_BATCH_ND BATCH_TO_SPACE_ND ",
      "use it only as the converter does, around one convolution, and compile "
      "with --expand" },
    { " UNIDIRECTIONAL_SEQUENCE_LSTM LSTM RNN WHILE ",
      "replace recurrent layers with Conv1D" },
    { " MINIMUM MAXIMUM ", "limit values with ReLU or ReLU6 only" },
    { " TRANSPOSE ",
      "keep channels last. Dense needs no TimeDistributed around it" },
    { " RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR TRANSPOSE_CONV ",
      "the NPU cannot enlarge an image: resize in the application, before or "
      "after the model" },
    { " MIRROR_PAD ", "pad with zeros" },
};

/*
 * Append `fix_hint` to `text`. If an earlier operator has the same hint, refer
 * to that operator instead, to keep the message short.
 */
static void append_fix_hint(Lowering *l, GString *text, const char *fix_hint)
{
    gpointer first_op_index;

    if (g_hash_table_lookup_extended(l->fix_hints, fix_hint, nullptr,
                                     &first_op_index) &&
        GPOINTER_TO_INT(first_op_index) < l->index) {
        g_string_append_printf(text, "  remedy: as for operator %d\n",
                               GPOINTER_TO_INT(first_op_index));
        return;
    }
    g_hash_table_insert(l->fix_hints, (gpointer)fix_hint,
                        GINT_TO_POINTER(l->index));
    g_string_append_printf(text, "  remedy: %s\n", fix_hint);
}

bool reject_unsupported(Lowering *l, const GraphTensor *tensor,
                        const char *fix_hint, const char *format, ...)
{
    GString *text = l->diagnostics[l->index];
    g_autofree char *rule = nullptr;
    va_list arguments;

    va_start(arguments, format);
    rule = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!text) {
        text = l->diagnostics[l->index] = g_string_new(nullptr);
    }
    if (tensor) {
        g_autofree char *shape = graph_format_shape(tensor);

        g_string_append_printf(text, "  tensor: %td \"%s\", %s %s\n",
                               tensor - l->graph->tensors, tensor->name,
                               graph_get_type_name(tensor->type), shape);
    }
    g_string_append_printf(text, "  rule:   %s\n", rule);
    append_fix_hint(l, text, fix_hint);
    return false;
}

bool reject_tensor_type(Lowering *l, const GraphTensor *tensor)
{
    return reject_unsupported(
        l, tensor, QUANTIZE_HINT,
        "tensor type is %s, but the NPU supports only int8",
        graph_get_type_name(tensor->type));
}

bool reject_unknown_operator(Lowering *l)
{
    g_autofree char *pattern = g_strdup_printf(" %s ", l->op->name);
    const char *fix_hint = DEFAULT_HINT;

    for (size_t i = 0; i < G_N_ELEMENTS(fix_hints); i++) {
        if (strstr(fix_hints[i].operators, pattern)) {
            fix_hint = fix_hints[i].fix_hint;
        }
    }
    reject_unsupported(
        l, l->out ? l->out : l->in, fix_hint,
        "the NPU has no %s, and the compiler has no rewrite for it",
        l->op->name);
    if (l->in && l->in->type == GRAPH_FLOAT32) {
        reject_tensor_type(l, l->in);
    }
    return false;
}

bool collect_diagnostics(const Lowering *l, GError **error)
{
    const Graph *graph = l->graph;
    g_autoptr(GString) message = g_string_new(nullptr);
    int rejected_count = 0;

    for (int i = 0; i < graph->op_count; i++) {
        if (l->diagnostics[i]) {
            g_string_append_printf(message, "\noperator %d, %s\n%s", i,
                                   graph->ops[i].name, l->diagnostics[i]->str);
            rejected_count++;
        }
    }
    if (l->diagnostics[graph->op_count]) {
        g_string_append_printf(message, "\nthe model's inputs and outputs\n%s",
                               l->diagnostics[graph->op_count]->str);
    }
    if (!message->len) {
        return true;
    }
    g_strchomp(message->str);
    if (!rejected_count) {
        return fail_invalid_input(error, "the model cannot be compiled\n%s",
                                  message->str);
    }
    return fail_invalid_input(error, "%d of %d operator%s unsupported\n%s",
                              rejected_count, graph->op_count,
                              get_plural_suffix(graph->op_count), message->str);
}
