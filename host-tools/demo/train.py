#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Train the demo's digit classifier, and write its files to this directory.

Needs TensorFlow 2.19 and scikit-learn. Nothing in the build runs it.
"""
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

DEMO_DIRECTORY = Path(__file__).resolve().parent
SEED = 1
IMAGE_SIZE = 8
MAX_PIXEL = 16
CLASS_COUNT = 10
TEST_FRACTION = 0.2
EPOCHS = 60


def build_model() -> Any:
    layers = tf.keras.layers
    return tf.keras.Sequential([
        layers.Input((IMAGE_SIZE, IMAGE_SIZE, 1)),
        layers.Conv2D(16, 3, padding="same", activation="relu", name="conv"),
        layers.DepthwiseConv2D(3, padding="same", activation="relu",
                               name="depthwise"),
        layers.Conv2D(16, 1, activation="relu", name="pointwise"),
        layers.MaxPooling2D(name="pool"),
        layers.Flatten(name="flatten"),
        layers.Dropout(0.3),
        layers.Dense(CLASS_COUNT, name="dense"),
        layers.Softmax(name="softmax"),
    ], name="digits")


def convert_to_tflite(model: Any, images: Any) -> bytes:
    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([x[None]] for x in images)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type = tf.int8
    converter.inference_output_type = tf.int8
    return bytes(converter.convert())


def run_reference(model: bytes, images: Any) -> tuple[Any, Any]:
    """Return the quantised `images` and their TFLite reference outputs."""
    kernels = tf.lite.experimental.OpResolverType.BUILTIN_REF
    interpreter = tf.lite.Interpreter(model_content=model,
                                      experimental_op_resolver_type=kernels)
    interpreter.allocate_tensors()
    input_details = interpreter.get_input_details()[0]
    output_details = interpreter.get_output_details()[0]
    scale, zero_point = input_details["quantization"]
    samples = np.clip(np.round(images / scale) + zero_point, -128, 127)
    samples = samples.astype(np.int8)
    results = []
    for sample in samples:
        interpreter.set_tensor(input_details["index"], sample[None])
        interpreter.invoke()
        results.append(interpreter.get_tensor(output_details["index"])[0])
    return samples, np.array(results)


def main() -> None:
    tf.keras.utils.set_random_seed(SEED)
    tf.config.experimental.enable_op_determinism()
    digits = load_digits()
    images = (digits.images[..., None] / MAX_PIXEL).astype(np.float32)
    train_x, test_x, train_y, test_y = train_test_split(
        images, digits.target, test_size=TEST_FRACTION,
        stratify=digits.target, random_state=SEED)

    model = build_model()
    model.compile(tf.keras.optimizers.Adam(0.003),
                  "sparse_categorical_crossentropy")
    model.fit(train_x, train_y, epochs=EPOCHS, verbose=0)
    quantised = convert_to_tflite(model, train_x)
    samples, results = run_reference(quantised, test_x)

    (DEMO_DIRECTORY / "digits.tflite").write_bytes(quantised)
    samples.tofile(DEMO_DIRECTORY / "samples.bin")
    results.tofile(DEMO_DIRECTORY / "results.bin")
    np.savetxt(DEMO_DIRECTORY / "labels.txt", test_y, fmt="%d")
    correct_count = int((results.argmax(axis=1) == test_y).sum())
    print(
        f"INT8 top-1 on the held-out images: {correct_count} of {len(test_y)}")


if __name__ == "__main__":
    main()
