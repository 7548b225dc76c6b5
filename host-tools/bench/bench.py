#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Benchmark rsnpu against TensorFlow Lite, and print the medians as Markdown.

The method is in docs/performance.md.
"""
import argparse
import contextlib
import os
import platform
import sys
import tempfile
from pathlib import Path
from typing import Optional

from runners import RANDOM_SAMPLE_COUNT, BenchError, Build, Corpus, Peer
from tables import SCALE_FACTOR, Metrics, format_report

MODELS = ["kws", "vww", "resnet8", "ad01"]
POLL_SAMPLE_COUNT = 10
PEER_VARIABLE = "RSNPU_BENCH_PYTHON"
PEER_HELP = f"""\
TensorFlow Lite is not available for comparison ({{}}).
Install it and set the path of its Python interpreter, for example:
  python3 -m venv build/peer && build/peer/bin/pip install tensorflow
  {PEER_VARIABLE}=build/peer/bin/python make bench
conda-forge's tensorflow package works too."""


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, metavar="DIR",
                        help="the project's build directory")
    parser.add_argument("--models", type=Path, required=True, metavar="DIR",
                        help="contains NAME/model.tflite, and optionally "
                        "NAME/inputs.bin and NAME/outputs.bin")
    parser.add_argument("--model", action="append", metavar="NAME",
                        help=f"repeatable (default: {', '.join(MODELS)})")
    parser.add_argument("--kernels", action="append", metavar="SET",
                        help="repeatable (default: all that this host runs)")
    parser.add_argument("--samples", type=int, default=1000, metavar="N",
                        help="samples per corpus (default: %(default)s)")
    parser.add_argument("--rounds", type=int, default=5, metavar="N",
                        help="rounds to take the median of "
                        "(default: %(default)s)")
    parser.add_argument("--clock", choices=["wall", "cpu"], default="wall",
                        help="CPU time is steadier on a busy host, but "
                        "excludes waiting (default: %(default)s)")
    parser.add_argument("--peer", metavar="PYTHON",
                        default=os.environ.get(PEER_VARIABLE, sys.executable),
                        help="a Python with TensorFlow (default: "
                        f"${PEER_VARIABLE}, or else this one)")
    arguments = parser.parse_args()
    if arguments.samples < 2 or arguments.rounds < 1:
        parser.error(f"--samples is {arguments.samples} and --rounds is "
                     f"{arguments.rounds}; expected at least 2 and 1")
    return arguments


def time_kernel_set(metrics: Metrics, build: Build, corpus: Corpus,
                    kernels: str) -> None:
    name, count = corpus.name, metrics.sample_count
    poll_count = min(POLL_SAMPLE_COUNT, count)

    def time_run(sample_count: int, backend: str, *flags: str) -> int:
        usage = build.run_corpus(corpus, sample_count, backend, kernels,
                                 *flags)
        return usage.microseconds

    engine_time = time_run(count, "engine") - time_run(1, "engine")
    metrics.add_value(engine_time / (count - 1), name, "engine", kernels)
    metrics.add_value(time_run(count, "qemu") / count, name, "qemu", kernels)
    metrics.add_value(time_run(1, "qemu"), name, "one", kernels)
    poll_time = time_run(poll_count, "qemu", "--poll", "--memory", "sdram")
    metrics.add_value(poll_time / poll_count, name, "poll", kernels)


def time_scaling(metrics: Metrics, build: Build, corpus: Corpus) -> None:
    for backend in "engine", "qemu":
        for length, factor in ("short", 1), ("long", SCALE_FACTOR):
            usage = build.run_corpus(corpus, metrics.sample_count * factor,
                                     backend, metrics.kernel_sets[0])
            for metric, value in zip(("time", "peak"), usage):
                metrics.add_value(value, corpus.name, backend, metric, length)


def time_round(metrics: Metrics, build: Build, peer: Optional[Peer]) -> None:
    """Time every path in sequence, so that host drift affects all equally."""
    for corpus in metrics.corpora:
        if peer:
            metrics.add_value(peer.time_corpus(corpus, metrics.sample_count),
                              corpus.name, "peer")
        for kernels in metrics.kernel_sets:
            time_kernel_set(metrics, build, corpus, kernels)
        metrics.add_value(build.measure_idle_qemu().microseconds, "idle")
        time_scaling(metrics, build, corpus)


def get_processor_name() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def describe_conditions(metrics: Metrics, arguments: argparse.Namespace,
                        peer: Optional[Peer]) -> str:
    clock = "CPU" if arguments.clock == "cpu" else "wall"
    lines = [f"Medians of {clock} time over {arguments.rounds} rounds of "
             f"{metrics.sample_count} samples, on one thread of: "
             f"{get_processor_name()}."]
    if peer:
        lines.append(f"The peer is TensorFlow {peer.version}.")
    names = [corpus.name for corpus in metrics.corpora if corpus.is_random]
    if names:
        lines.append(f"No inputs came with {', '.join(names)}: each repeats "
                     f"{RANDOM_SAMPLE_COUNT} samples of seeded noise.")
    return "\n".join(lines)


def run_benchmark(arguments: argparse.Namespace,
                  exit_stack: contextlib.ExitStack) -> int:
    temp_directory = Path(exit_stack.enter_context(
        tempfile.TemporaryDirectory(prefix="rsnpu-bench-")))
    build = Build(arguments.build, temp_directory, arguments.clock)
    metrics = Metrics([build.load_corpus(arguments.models / name)
                       for name in arguments.model or MODELS],
                      arguments.kernels or build.get_kernel_sets(),
                      arguments.samples)
    # Child processes inherit the affinity, so all of them use one core.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peer, peer_error = None, ""
    try:
        peer = exit_stack.enter_context(contextlib.closing(
            Peer(arguments.peer, temp_directory, arguments.clock)))
    except BenchError as error:
        peer_error = PEER_HELP.format(error)
        print("Timing rsnpu alone, without TensorFlow Lite", file=sys.stderr)
    for round_number in range(1, arguments.rounds + 1):
        print(f"Round {round_number} of {arguments.rounds}", file=sys.stderr)
        time_round(metrics, build, peer)
    print(describe_conditions(metrics, arguments, peer),
          format_report(metrics), sep="\n\n", flush=True)
    if peer_error:
        print(f"\n{peer_error}", file=sys.stderr)
    return 2 if peer_error else 0


def main() -> int:
    exit_stack = contextlib.ExitStack()
    try:
        return run_benchmark(parse_arguments(), exit_stack)
    except (BenchError, OSError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("bench: interrupted", file=sys.stderr)
        return 130
    finally:
        exit_stack.close()


if __name__ == "__main__":
    sys.exit(main())
