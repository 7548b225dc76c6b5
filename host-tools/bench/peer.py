# SPDX-License-Identifier: MIT
"""Time TensorFlow Lite. Run this with a Python that can import tensorflow.

Print the TensorFlow version. Then, for each JSON line [model, inputs] on
standard input, print the mean single-threaded invoke() time over the samples
in `inputs`, in microseconds. The argument selects the clock: wall or cpu.
"""
import functools
import json
import sys
import time
from typing import Any

import numpy as np
import tensorflow as tf

WARM_UP_RUN_COUNT = 20
clock = time.thread_time_ns if "cpu" in sys.argv[1:] else time.perf_counter_ns


@functools.cache
def load_interpreter(model: str) -> Any:
    interpreter = tf.lite.Interpreter(model_path=model, num_threads=1)
    interpreter.allocate_tensors()
    # No public API reports whether the default delegate was applied.
    operators = interpreter._get_ops_details()
    if not any(operator["op_name"] == "DELEGATE" for operator in operators):
        sys.exit(f"TensorFlow Lite does not run {model} with XNNPACK")
    return interpreter


def time_inference(model: str, inputs: str) -> float:
    """Return the mean invoke() time in microseconds, excluding tensor I/O."""
    interpreter = load_interpreter(model)
    (tensor,) = interpreter.get_input_details()
    samples = np.fromfile(inputs, tensor["dtype"])
    samples = samples.reshape(-1, *tensor["shape"])
    for _ in range(WARM_UP_RUN_COUNT):
        interpreter.invoke()
    nanoseconds = 0
    for sample in samples:
        interpreter.set_tensor(tensor["index"], sample)
        start = clock()
        interpreter.invoke()
        nanoseconds += clock() - start
    return nanoseconds / len(samples) / 1000


if __name__ == "__main__":
    print(tf.__version__, flush=True)
    for line in sys.stdin:
        print(time_inference(*json.loads(line)), flush=True)
