# SPDX-License-Identifier: MIT
"""Convert a recipe, run the reference kernels and write a model directory."""
import hashlib
import json
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Optional

import keras
import numpy as np
import tensorflow as tf
from tensorflow.lite.tools import flatbuffer_utils

SAMPLE_COUNT = 4
CALIBRATION_SAMPLE_COUNT = 12

Shape = tuple[int, ...]


@dataclass
class Recipe:
    description: str
    inputs: list[Shape]  # without the batch
    build: Callable[..., Any]  # from Keras inputs to Keras outputs
    # Operators that the model tests, which the converter must preserve.
    required_ops: list[str] = field(default_factory=list)
    expect: str = "lowerable"
    # The error message must contain all of these.
    error_substrings: list[str] = field(default_factory=list)
    expand: bool = False  # unsupported by default, exact with --expand
    batch: Optional[int] = None
    input_type: str = "int8"
    output_type: str = "int8"
    converter_flags: dict[str, Any] = field(default_factory=dict)
    # Edits the file as other writers would, without changing its results.
    edit: Optional[Callable[[Any], None]] = None


def make_random_weights(weight: Any, random: Any) -> Any:
    """Return values for `weight`: bounded activations, nonzero biases."""
    shape = tuple(weight.shape)
    if weight.name in ("gamma", "moving_variance"):
        return random.uniform(0.5, 1.5, shape)
    if len(shape) == 1:
        return random.normal(0, 0.3, shape)
    gain = random.uniform(0.5, 2, shape[-1])
    return gain * random.normal(0, np.prod(shape[:-1]) ** -0.5, shape)


def build_model(recipe: Recipe, random: Any) -> Any:
    keras.backend.clear_session()
    inputs = [keras.Input(shape, batch_size=recipe.batch, name=f"input{index}")
              for index, shape in enumerate(recipe.inputs)]
    model = keras.Model(inputs, recipe.build(*inputs))
    for weight in model.weights:
        weight.assign(make_random_weights(weight, random))
    return model


def make_typical_input(shape: Shape, random: Any) -> Any:
    """Return normal values with a nonzero mean, for a nonzero zero point."""
    return random.normal(0.4, 1, shape).astype(np.float32)


def convert_model(recipe: Recipe, random: Any) -> bytes:
    calibration = [
        {f"input{index}": make_typical_input((recipe.batch or 1, *shape),
                                             random)
         for index, shape in enumerate(recipe.inputs)}
        for _ in range(CALIBRATION_SAMPLE_COUNT)]
    converter = tf.lite.TFLiteConverter.from_keras_model(
        build_model(recipe, random))
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: iter(calibration)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.as_dtype(recipe.input_type)
    converter.inference_output_type = tf.as_dtype(recipe.output_type)
    for name, value in recipe.converter_flags.items():
        assert hasattr(converter, name), name
        setattr(converter, name, value)
    return bytes(converter.convert())


def make_input(tensor: dict[str, Any], full_range: bool, random: Any) -> Any:
    dtype, shape = tensor["dtype"], tensor["shape"]
    values = make_typical_input(shape, random)
    if dtype == np.float32:
        return values * np.float32(4 if full_range else 1)
    limits = np.iinfo(dtype)
    if full_range:
        return random.integers(limits.min, limits.max + 1, shape, dtype)
    scale, zero = tensor["quantization"]
    return np.clip(np.round(values / scale) + zero, limits.min,
                   limits.max).astype(dtype)


def format_layer_rows(interpreter: Any, sample: int) -> str:
    rows = ""
    for op in interpreter._get_ops_details():
        data = interpreter.get_tensor(op["outputs"][0]).tobytes()
        rows += (f"{sample}\t{op['index']}\t{op['op_name']}\t"
                 f"{op['outputs'][0]}\t{len(data)}\t"
                 f"{hashlib.sha256(data).hexdigest()}\n")
    return rows


def run_samples(interpreter: Any, random: Any) -> dict[str, bytes]:
    inputs, outputs, layers = b"", b"", ""
    for sample in range(SAMPLE_COUNT):
        for tensor in interpreter.get_input_details():
            values = make_input(tensor, sample == SAMPLE_COUNT - 1, random)
            interpreter.set_tensor(tensor["index"], values)
            inputs += values.tobytes()
        interpreter.invoke()
        for tensor in interpreter.get_output_details():
            outputs += interpreter.get_tensor(tensor["index"]).tobytes()
        layers += format_layer_rows(interpreter, sample)
    return {"inputs.bin": inputs, "outputs.bin": outputs,
            "layers.tsv": layers.encode()}


def describe_tensor(tensor: dict[str, Any]) -> dict[str, Any]:
    return {"tensor": tensor["index"], "shape": tensor["shape"].tolist(),
            "dtype": np.dtype(tensor["dtype"]).name}


def format_model_info(name: str, recipe: Recipe, interpreter: Any) -> bytes:
    operators = [op["op_name"] for op in interpreter._get_ops_details()]
    assert set(recipe.required_ops) <= set(operators), f"{name} has {operators}"
    info = {
        "name": name,
        "about": recipe.description,
        "expect": recipe.expect,
        "message_must_name_one_of": recipe.error_substrings,
        "message_must_name_all_of": recipe.error_substrings,
        "expand": recipe.expand,
        "edited": recipe.edit is not None,
        "N": SAMPLE_COUNT,
        "inputs": list(map(describe_tensor, interpreter.get_input_details())),
        "outputs": list(map(describe_tensor, interpreter.get_output_details())),
        "operators": operators,
        "provenance": f"Keras {keras.__version__}, TensorFlow {tf.__version__}",
    }
    lines = [f" {json.dumps(key)}: {json.dumps(value)}"
             for key, value in info.items() if value]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def apply_edit(model: bytes, edit: Callable[[Any], None]) -> bytes:
    tree = flatbuffer_utils.read_model_from_bytearray(bytearray(model))
    edit(tree)
    return bytes(flatbuffer_utils.convert_object_to_bytearray(tree))


def write_model_directory(directory: Path, recipe: Recipe) -> None:
    """Seed with the name of `directory`, so that recipes are independent."""
    random = np.random.default_rng(zlib.crc32(directory.name.encode()))
    model = convert_model(recipe, random)
    interpreter = tf.lite.Interpreter(
        model_content=model, experimental_preserve_all_tensors=True,
        experimental_op_resolver_type=(
            tf.lite.experimental.OpResolverType.BUILTIN_REF))
    interpreter.allocate_tensors()
    files = run_samples(interpreter, random)
    files["info.json"] = format_model_info(directory.name, recipe, interpreter)
    files["model.tflite"] = (apply_edit(model, recipe.edit) if recipe.edit
                             else model)
    directory.mkdir(exist_ok=True)
    for name, data in files.items():
        (directory / name).write_bytes(data)
