#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""make.py [NAME...]: generate the named test models, by default all of them.

Needs TensorFlow 2.19. Nothing in the build runs it.
"""
import sys
from functools import reduce
from pathlib import Path
from typing import Any, Callable

from keras import layers, ops

from convert import Recipe, Shape, write_model_directory

Step = Callable[[Any], Any]

UNSAFE_NAMES = [
    b"*/ #error out of the comment /*",
    b"</script><img src=x onerror=alert(1)>&amp;",
    b'=1+1,"quoted";\ttab\r\nsecond line',
    b"\xff\xfe not UTF-8 \xc3",
    b"%s%n ??/ \x1b[31m \x00 ends in \\",
    "größe/重み \u202e".encode(),
    b"",
    b"long" * 100,
]


def chain_steps(*steps: Step) -> Step:
    return lambda x: reduce(lambda value, step: step(value), steps, x)


def make_conv(filters: int, kernel: Any = 1, **options: Any) -> Step:
    return lambda x: layers.Conv2D(filters, kernel, **options)(x)


def make_depthwise(kernel: Any, **options: Any) -> Step:
    return lambda x: layers.DepthwiseConv2D(kernel, **options)(x)


def make_dense(units: int, **options: Any) -> Step:
    return lambda x: layers.Dense(units, **options)(x)


def make_pad(padding: Any) -> Any:
    return layers.ZeroPadding2D(padding)


def make_mean(axis: Any, keepdims: bool = False) -> Step:
    return lambda x: ops.mean(x, axis, keepdims=keepdims)


def apply_global_pool(x: Any) -> Any:
    return layers.AveragePooling2D(x.shape[1:3])(x)


def fork_steps(*branches: Step) -> Step:
    return lambda x: [branch(x) for branch in branches]


def apply_identity(x: Any) -> Any:
    return x


def make_residual(branch: Step) -> Step:
    return lambda x: layers.Add()([x, branch(x)])


def apply_classifier(x: Any) -> Any:
    return chain_steps(make_conv(5, 3, activation="relu"), make_depthwise(3),
                       layers.Flatten(), make_dense(4, activation="softmax"))(x)


def apply_dense_over_rows(x: Any) -> Any:
    return chain_steps(make_dense(9, activation="relu"),
                       layers.Reshape((5, 27)), make_dense(6))(x)


def apply_causal_stack(x: Any) -> Any:
    return chain_steps(
        *(layers.Conv1D(4, 3, padding="causal", dilation_rate=rate)
          for rate in (2, 4)))(x)


def make_recipe(description: str, shape: Shape, *steps: Step,
                **options: Any) -> Recipe:
    """Return the recipe of a model that applies `steps` to one input."""
    return Recipe(description, [shape], chain_steps(*steps), **options)


def make_exact_recipe(description: str, shape: Shape, *steps: Step,
                      **options: Any) -> Recipe:
    return make_recipe(description, shape, *steps, expect="exact", batch=1,
                       **options)


def make_expand_recipe(description: str, shape: Shape, *steps: Step,
                       **options: Any) -> Recipe:
    return make_recipe(description, shape, *steps, expect="refuse", expand=True,
                       error_substrings=["--expand"], **options)


def make_unsupported_recipe(description: str, substrings: list[str],
                            shape: Shape, *steps: Step) -> Recipe:
    return make_recipe(description, shape, *steps, expect="refuse",
                       error_substrings=substrings)


def keep_only_deprecated_opcodes(model: Any) -> None:
    for code in model.operatorCodes:
        code.builtinCode = 0


def set_invalid_bias_axes(model: Any) -> None:
    for tensor in model.subgraphs[0].tensors:
        if len(tensor.shape) == 1 and tensor.quantization:
            tensor.quantization.quantizedDimension = 3


def set_unsafe_names(model: Any) -> None:
    for index, tensor in enumerate(reversed(model.subgraphs[0].tensors)):
        tensor.name = UNSAFE_NAMES[index % len(UNSAFE_NAMES)]


MEANS = {
    "mean_3d": make_recipe(
        "GlobalAveragePooling1D over 37 steps, a prime above 16", (39, 3),
        layers.Conv1D(6, 3), layers.GlobalAveragePooling1D(),
        required_ops=["MEAN"]),
    "mean_keepdims": make_recipe(
        "MEAN that keeps its dimensions, then a 1x1 convolution", (5, 6, 3),
        make_conv(20), make_mean((1, 2), True), make_conv(7),
        required_ops=["MEAN"]),
    "mean_one_axis": make_recipe(
        "MEAN over the height alone, and over the width alone", (18, 5, 3),
        make_conv(4),
        fork_steps(make_mean(1), make_mean(2), make_mean(-2, True)),
        required_ops=["MEAN"]),
    "mean_17x19": make_recipe(
        "MEAN of the input over two primes above 16", (17, 19, 2),
        make_mean((1, 2)), required_ops=["MEAN"]),
    "mean_wide": make_recipe(
        "MEAN over 330 channels", (3, 3, 2), make_conv(330, activation="relu6"),
        make_mean((1, 2)), required_ops=["MEAN"]),
    "mean_1x1": make_recipe(
        "MEAN of one pixel", (3, 3, 2), make_conv(9, 3), make_mean((1, 2))),
}

PADS = {
    "pad_max_pool_folded": make_recipe(
        "ResNet's stem: after ReLU no value is below the padding", (9, 9, 3),
        make_conv(6, 3, activation="relu"), make_pad(1),
        layers.MaxPooling2D(3, 2), required_ops=["PAD", "MAX_POOL_2D"]),
    "pad_max_pool_signed": make_recipe(
        "PAD before a max pool of signed values, where the padding can win",
        (7, 6, 3), make_conv(6), make_pad(1), layers.MaxPooling2D(2, 2),
        required_ops=["PAD"]),
    "pad_average_pool": make_recipe(
        "PAD before an average pool, which must count the padding", (6, 7, 3),
        make_conv(5), make_pad(((1, 2), (2, 0))), layers.AveragePooling2D(3, 2),
        required_ops=["PAD"]),
    "pad_beyond_kernel": make_recipe(
        "more padding than the kernel spans", (4, 5, 3),
        make_pad(((4, 0), (1, 17))), make_conv(4, 3), make_pad(1), make_conv(3),
        required_ops=["PAD"]),
    "pad_then_same": make_recipe(
        "PAD before SAME padding, with strides", (8, 7, 3),
        make_pad(((0, 1), (1, 0))), make_conv(4, 4, padding="same", strides=2),
        make_pad(((0, 1), (0, 1))), make_depthwise(3, strides=2),
        required_ops=["PAD"]),
    "pad_shared": make_recipe(
        "a PAD that feeds a convolution and an ADD, and is an output",
        (4, 5, 3), make_pad(1),
        fork_steps(
            apply_identity, make_residual(make_conv(3, 3, padding="same"))),
        required_ops=["PAD"]),
    "pad_channels": make_recipe(
        "a shortcut that pads channels", (4, 4, 3),
        lambda x: make_conv(8)(x) + ops.pad(
            x, ((0, 0), (0, 0), (0, 0), (2, 3))),
        required_ops=["PAD"]),
    "pad_causal": make_recipe(
        "causal Conv1D and ZeroPadding1D", (21, 3),
        layers.Conv1D(5, 4, padding="causal"), layers.ZeroPadding1D((2, 3)),
        layers.AveragePooling1D(2), required_ops=["PAD"]),
}

RESHAPES = {
    "shape_chain": make_recipe(
        "reshapes whose shapes are computed from the batch", (24,),
        layers.Reshape((4, 3, 2)), make_conv(5, 2), layers.Flatten(),
        make_dense(3), required_ops=["SHAPE", "STRIDED_SLICE", "PACK"]),
    "squeeze": make_recipe(
        "EXPAND_DIMS and SQUEEZE around a convolution", (6, 5),
        lambda x: ops.expand_dims(x, -1), make_conv(4, (2, 5)),
        lambda x: ops.squeeze(x, 2), layers.MaxPooling1D(2),
        required_ops=["EXPAND_DIMS"]),
    "reshape_only": make_recipe(
        "no work for the NPU", (3, 4), layers.Flatten(),
        required_ops=["RESHAPE"]),
    "conv1d_residual": make_recipe(
        "Conv1D with stride 2, then one with 1x1 kernels and an ADD", (300, 2),
        layers.Conv1D(4, 16, strides=2, padding="same"),
        make_residual(layers.Conv1D(4, 1))),
    "conv1d_long": make_recipe(
        "raw audio, longer than the NPU's limit of 4096", (4500, 1),
        layers.Conv1D(2, 9, padding="same"), layers.MaxPooling1D(2),
        layers.GlobalAveragePooling1D()),
}

LAYERS = {
    "relu_after_pool": make_recipe(
        "RELU and RELU6 that rescale, on 3-D and 2-D tensors", (10, 11),
        layers.MaxPooling1D(2), fork_steps(layers.ReLU(), chain_steps(
            layers.Flatten(), layers.ReLU(6))), required_ops=["RELU", "RELU6"]),
    "depthwise_one_channel": make_recipe(
        "depthwise on one channel: 10x8 by 8, and 16x16 by 1", (20, 17, 1),
        fork_steps(
            make_depthwise(
                (10, 8), depth_multiplier=8, strides=2, padding="same"),
            make_depthwise(16)),
        required_ops=["DEPTHWISE_CONV_2D"]),
    "fc_rows": make_recipe(
        "dense layers over the rows of 4-D and 3-D tensors", (3, 5, 7),
        apply_dense_over_rows, batch=1),
    "fc_rows_dynamic_batch": make_recipe(
        "the same with the default batch: shapes are computed, the stated "
        "ones are wrong, and biases are ADDs of a constant", (3, 5, 7),
        apply_dense_over_rows, required_ops=["GATHER", "REDUCE_PROD", "ADD"]),
    "fc_batch_3": make_recipe(
        "dense layers and softmax with a fixed batch of 3", (10,),
        make_dense(12), make_dense(5, activation="softmax"), batch=3),
    "fc_k4608": make_recipe(
        "a dense layer over a flattened 12x12x32", (12, 12, 1), make_conv(32),
        layers.Flatten(), make_dense(3), required_ops=["FULLY_CONNECTED"]),
    "fc_k4099": make_recipe(
        "a dense layer over 4099 inputs, a prime", (4099,), make_dense(2)),
    "fc_no_bias": make_exact_recipe(
        "dense layers whose bias is tensor -1", (9,),
        make_dense(11, use_bias=False), layers.ReLU(),
        make_dense(3, use_bias=False)),
    "per_tensor_weights": make_exact_recipe(
        "one scale for all weights of each layer", (7, 7, 2), apply_classifier,
        converter_flags={"_experimental_disable_per_channel": True}),
    "softmax_1000": make_exact_recipe(
        "softmax over 1000 classes", (3,), make_dense(1000), layers.Softmax()),
    "softmax_pixels": make_recipe(
        "softmax over each pixel's channels", (4, 5, 3),
        make_conv(6, activation="softmax"), required_ops=["SOFTMAX"]),
}

IO_TENSORS = {
    "three_inputs": Recipe(
        "three inputs of unlike shapes, and three outputs",
        [(5, 5, 3), (5, 5, 2), (7,)],
        lambda a, b, c: [make_conv(2, 3, padding="same")(a) + b,
                         make_dense(3, activation="softmax")(c),
                         layers.MaxPooling2D()(b)]),
    "float_two_inputs": Recipe(
        "two float32 inputs and two float32 outputs", [(4, 3, 2), (5,)],
        lambda a, b: fork_steps(apply_identity, layers.Softmax())(
            make_dense(3)(layers.Flatten()(a)) + make_dense(3)(b)),
        input_type="float32", output_type="float32"),
    "uint8_to_float": make_recipe(
        "uint8 in and float32 out", (7, 7, 2), apply_classifier,
        input_type="uint8", output_type="float32"),
    "input_is_output": make_recipe(
        "an input that is also an output", (5,),
        fork_steps(layers.Identity(), make_dense(3))),
    "output_reused": make_exact_recipe(
        "outputs that later layers read, and ADD of a tensor to itself",
        (5, 4, 3), make_conv(4),
        fork_steps(
            apply_identity, make_residual(apply_identity),
            chain_steps(make_conv(9), make_conv(2), make_conv(9)))),
}

FILES = {
    "file_old_opcodes": make_exact_recipe(
        "operator codes in the 8-bit field alone", (7, 7, 2), apply_classifier,
        edit=keep_only_deprecated_opcodes),
    "file_outside_buffers": make_exact_recipe(
        "buffers stored after the FlatBuffer", (7, 7, 2), apply_classifier,
        converter_flags={"_experimental_use_buffer_offset": True}),
    "file_bias_axis": make_exact_recipe(
        "quantized_dimension 3 on 1-D tensors", (7, 7, 2), apply_classifier,
        edit=set_invalid_bias_axes),
    "file_odd_names": make_exact_recipe(
        "names that would break C, JSON, CSV, HTML or a terminal", (7, 7, 2),
        make_conv(2), make_conv(2), make_conv(2), apply_classifier,
        edit=set_unsafe_names),
}

ERRATA = {
    "erratum1_two_averages": make_exact_recipe(
        "two global averages, the second after the first's sums", (18, 17, 1),
        make_conv(11),
        fork_steps(
            apply_global_pool, chain_steps(make_conv(20), apply_global_pool))),
    "erratum2_30_channels": make_exact_recipe(
        "30 output channels from each kind of layer", (5, 5, 3),
        make_conv(30, 2), make_residual(make_depthwise(3, padding="same")),
        layers.MaxPooling2D(2, 1), layers.AveragePooling2D(2, 1),
        fork_steps(
            apply_identity, chain_steps(layers.Flatten(), make_dense(30)))),
    "erratum2_odd_channels": make_exact_recipe(
        "29, 33, 35, 63 and 31 output channels", (3, 3, 2), make_conv(29),
        make_conv(33), make_conv(35), make_conv(63), make_conv(31)),
    "erratum3_width_256": make_exact_recipe(
        "outputs 256 wide", (2, 257, 1), make_conv(3, (1, 2)),
        make_residual(make_depthwise(3, padding="same")),
        layers.MaxPooling2D((2, 1))),
    "erratum3_width_257": make_exact_recipe(
        "outputs 257 wide", (2, 513, 1),
        make_conv(2, 3, strides=2, padding="same"),
        make_residual(make_depthwise(3, padding="same")),
        layers.AveragePooling2D(2, 1, "same")),
    "erratum3_height_512": make_exact_recipe(
        "outputs 512 and 256 high", (512, 1, 1),
        make_conv(2, (5, 1), padding="same"), layers.MaxPooling2D((2, 1))),
    "erratum3_256x256": make_exact_recipe(
        "an output 256 high and wide", (32, 32, 1), make_conv(64),
        layers.Reshape((256, 256, 1)), make_conv(1, 3, padding="same"),
        layers.Reshape((32, 32, 64)), make_conv(1)),
    "erratum4_wide_pool": make_exact_recipe(
        "pools over 1100 channels, after a narrow layer and after a wide one",
        (44, 50, 1), make_conv(4), layers.Reshape((2, 4, 1100)),
        layers.MaxPooling2D(2, 1, "same"), make_conv(2), make_conv(1100),
        layers.AveragePooling2D(2, 1), make_conv(3)),
    "erratum4_after_average": make_exact_recipe(
        "pools of more channels beside global averages of fewer", (17, 3, 24),
        fork_steps(
            chain_steps(make_conv(3), apply_global_pool),
            layers.MaxPooling2D(2),
            chain_steps(make_conv(2), apply_global_pool),
            layers.AveragePooling2D(2))),
}

EXPANSIONS = {
    "expand_depthwise_kernels": make_expand_recipe(
        "depthwise kernels 7x7, 1x5, 2x2 and 16x16", (12, 11, 3),
        make_depthwise(7, padding="same", strides=2), make_depthwise((1, 5)),
        make_depthwise(2, padding="same"), make_depthwise(16, padding="same")),
    "expand_multiplier": make_expand_recipe(
        "depth multipliers 2 and 7", (7, 6, 3),
        make_depthwise(3, depth_multiplier=2),
        make_depthwise(3, depth_multiplier=7)),
    "expand_dilation": make_expand_recipe(
        "dilation 3x2 in a convolution, and 7 in a depthwise", (12, 11, 3),
        make_conv(5, 3, dilation_rate=(3, 2)),
        make_depthwise(3, dilation_rate=7, padding="same"), batch=1),
    "expand_dilated_conv1d": make_expand_recipe(
        "causal Conv1D with dilations 2 and 4", (24, 3), apply_causal_stack,
        batch=1),
    "expand_dilated_conv1d_dynamic_batch": make_expand_recipe(
        "the same with the default batch", (24, 3), apply_causal_stack),
    "expand_dilation_dynamic_batch": make_expand_recipe(
        "dilation with the default batch", (12, 11, 3),
        make_conv(5, 3, dilation_rate=2, padding="same", activation="relu"),
        make_depthwise(3, dilation_rate=2)),
    "expand_separable": make_expand_recipe(
        "SeparableConv2D 5x5 with multiplier 2, after a PAD", (7, 7, 3),
        make_pad(((1, 2), (0, 1))),
        layers.SeparableConv2D(6, 5, depth_multiplier=2)),
}

UNSUPPORTED = {
    "refuse_many": make_unsupported_recipe(
        "four causes, which one message must list",
        ["stride", "TANH", "LEAKY_RELU", "RESIZE_BILINEAR"], (9, 9, 2),
        make_conv(3, 3, strides=3), layers.Activation("tanh"), make_conv(3),
        layers.LeakyReLU(), layers.UpSampling2D(interpolation="bilinear")),
    "refuse_gelu": make_unsupported_recipe(
        "an operator whose code needs the 32-bit field", ["GELU"], (6,),
        make_dense(4, activation="gelu")),
    "refuse_kernel_17": make_unsupported_recipe(
        "a kernel above 16", ["17"], (18, 18, 1), make_conv(2, 17)),
    "refuse_inner_softmax": make_unsupported_recipe(
        "a softmax that feeds a layer", ["SOFTMAX"], (6,),
        make_dense(4, activation="softmax"), make_dense(3)),
    "refuse_batch_norm": make_unsupported_recipe(
        "a batch normalisation that the converter cannot fold",
        ["MUL", "BatchNormalization"], (4, 4, 3), make_residual(make_conv(3)),
        layers.BatchNormalization()),
    "refuse_sigmoid": make_unsupported_recipe(
        "a binary classifier's last step", ["LOGISTIC"], (6,),
        make_dense(1, activation="sigmoid")),
}

RECIPES = (MEANS | PADS | RESHAPES | LAYERS | IO_TENSORS | FILES | ERRATA
           | EXPANSIONS | UNSUPPORTED)

if __name__ == "__main__":
    for name in sys.argv[1:] or RECIPES:
        write_model_directory(Path(__file__).resolve().parent / name,
                              RECIPES[name])
