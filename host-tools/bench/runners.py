# SPDX-License-Identifier: MIT
"""Run and time rsnpu on a corpus, an idle QEMU, and TensorFlow Lite."""
import ctypes
import itertools
import json
import math
import os
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Optional

RANDOM_SAMPLE_COUNT = 50
TYPE_BYTES = {"int8": 1, "uint8": 1, "float32": 4}


class BenchError(Exception):
    """A fatal benchmark error."""


class ResourceUsage(NamedTuple):
    microseconds: int
    peak_kib: int


def run_command(*arguments: object, **options: Any) -> str:
    command = [str(argument) for argument in arguments]
    options.setdefault("input", "")
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode:
        raise BenchError(f"{' '.join(command)} failed with status "
                         f"{result.returncode}:\n{result.stderr}")
    return str(result.stdout)


def repeat_bytes(data: bytes, size: int) -> Iterator[bytes]:
    for start in range(0, size, len(data)):
        yield data[:size - start]


def sum_tensor_bytes(tensors: list[dict[str, Any]]) -> int:
    return sum(math.prod(tensor["shape"]) * TYPE_BYTES[tensor["type"]]
               for tensor in tensors)


@dataclass
class Corpus:
    """A model's samples and expected results, repeated to any length."""

    name: str
    model: Path
    samples: bytes
    results: bytes
    distinct_count: int
    is_random: bool  # the samples are generated from a fixed seed
    sdram_microseconds: float  # modelled latency with the sdram profile
    temp_directory: Path

    def write_inputs(self, count: int) -> Path:
        path = self.temp_directory / f"{self.name}-{count}.bin"
        if not path.exists():
            size = len(self.samples) // self.distinct_count * count
            with path.open("wb") as file:
                file.writelines(repeat_bytes(self.samples, size))
        return path

    def get_expected_results(self, count: int) -> bytes:
        size = len(self.results) // self.distinct_count * count
        return b"".join(repeat_bytes(self.results, size))


class Build:
    def __init__(self, directory: Path, temp_directory: Path,
                 clock: str) -> None:
        self.clock = clock
        self.rsnpu = directory / "bin/rsnpu"
        self.qemu = directory / "bin/qemu-system-riscv32"
        self.library = directory / "host-tools/lib/librsnpu.so"
        self.timer = directory / "host-tools/bench/measure"
        self.temp_directory = temp_directory
        self.output = temp_directory / "results.bin"
        for path in self.rsnpu, self.qemu, self.library, self.timer:
            if not path.exists():
                raise BenchError(f"{path} is missing; run make first")

    def get_kernel_sets(self) -> list[str]:
        """Return the kernel sets that this host supports, default first."""
        library = ctypes.CDLL(str(self.library.resolve()))
        get_name = library.rsnpu_available_kernels
        get_name.restype = ctypes.c_char_p
        names = itertools.takewhile(bool, map(get_name, itertools.count()))
        return [name.decode() for name in names]

    def load_corpus(self, directory: Path) -> Corpus:
        """Load the model in `directory`, with its samples and results.

        Without inputs.bin, generate random samples from a fixed seed. Without
        outputs.bin, compute the expected results with the reference back end.
        """
        model = directory / "model.tflite"
        inputs, outputs = directory / "inputs.bin", directory / "outputs.bin"
        info = json.loads(run_command(
            self.rsnpu, "run", model, "--backend", "engine", "--memory",
            "sdram", "--random", 1, "--json"))
        sample_bytes = sum_tensor_bytes(info["inputs"])
        is_random = not inputs.exists()
        if is_random:
            inputs = self.temp_directory / "seeded.bin"
            inputs.write_bytes(
                random.Random(0).randbytes(RANDOM_SAMPLE_COUNT * sample_bytes))
        if is_random or not outputs.exists():
            outputs = self.output
            run_command(self.rsnpu, "run", model, "--backend", "reference",
                        "--input", inputs, "--output", outputs)
        samples = inputs.read_bytes()
        return Corpus(directory.name, model, samples, outputs.read_bytes(),
                      len(samples) // sample_bytes, is_random,
                      info["latency_ms"] * 1000, self.temp_directory)

    def measure_command(self, *arguments: object,
                        **options: Any) -> ResourceUsage:
        wall, cpu, peak = run_command(self.timer, *arguments,
                                      **options).split()
        return ResourceUsage(int(cpu if self.clock == "cpu" else wall),
                             int(peak))

    def run_corpus(self, corpus: Corpus, count: int, backend: str,
                   kernels: str, *flags: str) -> ResourceUsage:
        """Time `rsnpu run` on `count` samples, and verify its results."""
        self.output.unlink(missing_ok=True)
        usage = self.measure_command(
            self.rsnpu, "run", corpus.model, "--backend", backend, *flags,
            "--input", corpus.write_inputs(count), "--output", self.output,
            env=os.environ | {"RSNPU_KERNELS": kernels})
        if self.output.read_bytes() != corpus.get_expected_results(count):
            raise BenchError(f"{backend} with {kernels} kernels gives wrong "
                             f"results for {corpus.name}")
        return usage

    def measure_idle_qemu(self) -> ResourceUsage:
        return self.measure_command(
            self.qemu, "-M", "retrosoc-mini", "-S", "-display", "none",
            "-serial", "null", "-monitor", "stdio", input="quit\n")


class Peer:
    """A persistent TensorFlow Lite process, run alternately with rsnpu."""

    def __init__(self, python: str, temp_directory: Path, clock: str) -> None:
        self.log = temp_directory / "peer.log"
        self.python = python
        with self.log.open("w") as log:
            try:
                self.process = subprocess.Popen(
                    [python, "-B", Path(__file__).with_name("peer.py"), clock],
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log,
                    text=True)
            except OSError as error:
                raise BenchError(f"{python}: {error.strerror}") from error
        self.version = self.send_request(None)

    def send_request(self, request: Optional[list[str]]) -> str:
        assert self.process.stdin and self.process.stdout
        if request:
            print(json.dumps(request), file=self.process.stdin, flush=True)
        response = self.process.stdout.readline()
        if not response:
            self.close()
            log_lines = self.log.read_text().splitlines() or ["no response"]
            raise BenchError(f"{self.python}: {log_lines[-1]}")
        return response.strip()

    def time_corpus(self, corpus: Corpus, count: int) -> float:
        """Return the mean microseconds per sample over `count` samples."""
        return float(self.send_request(
            [str(corpus.model), str(corpus.write_inputs(count))]))

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()
