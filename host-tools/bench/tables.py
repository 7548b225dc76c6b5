# SPDX-License-Identifier: MIT
"""Format the benchmark's medians as Markdown, for docs/performance.md."""
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from statistics import median

from runners import Corpus

SCALE_FACTOR = 10
# One batch of samples and one of results, which a short run does not fill.
MAX_MEMORY_GROWTH_MIB = 2.0
ENGINE_TARGETS = {"kws": 1.5, "vww": 1.5, "resnet8": 1.5}
QEMU_TARGETS = {"kws": 10.0, "vww": 10.0}
ONE_SAMPLE_TARGETS = {"kws": 5.0}
POLL_TARGET = 1.0
SCALE_TARGET = 11.0


@dataclass
class Metrics:
    """The value of each metric in every round. Times are in microseconds."""

    corpora: list[Corpus]
    kernel_sets: list[str]
    sample_count: int
    values: dict[tuple[str, ...], list[float]] = field(default_factory=dict)

    def add_value(self, value: float, *key: str) -> None:
        self.values.setdefault(key, []).append(value)

    def get_median(self, *key: str) -> float:
        """Return the median of metric `key`, or 0 if it was not measured."""
        return median(self.values.get(key, [0]))

    @property
    def model_names(self) -> list[str]:
        return [corpus.name for corpus in self.corpora]


def format_table(header: list[str], rows: Iterable[list[str]],
                 label_count: int) -> str:
    """Format a table, right-aligning all but `label_count` leading columns."""
    rule = ["---"] * label_count + ["---:"] * (len(header) - label_count)
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def format_duration(microseconds: float) -> str:
    if abs(microseconds) < 1000:
        return f"{microseconds:.1f} us"
    return f"{microseconds / 1000:.1f} ms"


def format_comparison(microseconds: float, baseline: float) -> str:
    ratio = f" ({microseconds / baseline:.2f}x)" if baseline else ""
    return format_duration(microseconds) + ratio


def get_inference_rows(metrics: Metrics) -> Iterator[list[str]]:
    peer = {name: metrics.get_median(name, "peer")
            for name in metrics.model_names}
    yield ["TensorFlow Lite", "XNNPACK"] + [
        format_duration(time) if time else "not run" for time in peer.values()]
    for backend in "engine", "qemu":
        for kernels in metrics.kernel_sets:
            yield [f"`{backend}`", kernels] + [
                format_comparison(metrics.get_median(name, backend, kernels),
                                  time)
                for name, time in peer.items()]


def get_polling_rows(metrics: Metrics) -> Iterator[list[str]]:
    yield ["The modelled chip", ""] + [
        format_duration(corpus.sdram_microseconds)
        for corpus in metrics.corpora]
    for kernels in metrics.kernel_sets:
        yield ["`qemu --poll`", kernels] + [
            format_comparison(metrics.get_median(corpus.name, "poll", kernels),
                              corpus.sdram_microseconds)
            for corpus in metrics.corpora]


def get_one_sample_rows(metrics: Metrics) -> Iterator[list[str]]:
    idle = metrics.get_median("idle")
    yield ["An idle QEMU", ""] + [format_duration(idle)] * len(metrics.corpora)
    for kernels in metrics.kernel_sets:
        yield ["`qemu`", kernels] + [
            format_comparison(metrics.get_median(name, "one", kernels), idle)
            for name in metrics.model_names]


def get_time_growth(metrics: Metrics, name: str, backend: str) -> float:
    return (metrics.get_median(name, backend, "time", "long") /
            metrics.get_median(name, backend, "time", "short"))


def get_memory_growth_mib(metrics: Metrics, name: str, backend: str) -> float:
    return (metrics.get_median(name, backend, "peak", "long") -
            metrics.get_median(name, backend, "peak", "short")) / 1024


def get_scaling_rows(metrics: Metrics) -> Iterator[list[str]]:
    for backend in "engine", "qemu":
        yield [f"`{backend}`", "time"] + [
            format_comparison(
                metrics.get_median(name, backend, "time", "long"),
                metrics.get_median(name, backend, "time", "short"))
            for name in metrics.model_names]
        yield [f"`{backend}`", "peak memory"] + [
            f"{metrics.get_median(name, backend, 'peak', 'long') / 1024:.1f} "
            f"MiB ({get_memory_growth_mib(metrics, name, backend):+.1f})"
            for name in metrics.model_names]


def format_target_row(title: str, ratios: dict[str, float],
                      limits: dict[str, float], unit: str = "x") -> list[str]:
    names = [name for name in limits if name in ratios]
    if not names:
        return [title, "not run", "", ""]
    worst = max(names, key=lambda name: ratios[name] / limits[name])
    return [title, "met" if ratios[worst] <= limits[worst] else "**missed**",
            f"{ratios[worst]:.2f}{unit} ({worst})",
            f"{limits[worst]:g}{unit}"]


def get_target_rows(metrics: Metrics) -> Iterator[list[str]]:
    names, kernels = metrics.model_names, metrics.kernel_sets[0]
    peer = {name: metrics.get_median(name, "peer") for name in names}

    def get_ratios(path: str, baselines: dict[str, float]) -> dict[str, float]:
        return {name: metrics.get_median(name, path, kernels) / baseline
                for name, baseline in baselines.items() if baseline}

    def get_max_growth(get_growth: Callable[[Metrics, str, str], float]
                       ) -> dict[str, float]:
        return {name: max(get_growth(metrics, name, backend)
                          for backend in ("engine", "qemu")) for name in names}

    modelled = {corpus.name: corpus.sdram_microseconds
                for corpus in metrics.corpora}
    idle = dict.fromkeys(names, metrics.get_median("idle"))
    yield format_target_row("`engine` against XNNPACK",
                            get_ratios("engine", peer), ENGINE_TARGETS)
    yield format_target_row("`qemu` against XNNPACK",
                            get_ratios("qemu", peer), QEMU_TARGETS)
    yield format_target_row("Polling against the chip",
                            get_ratios("poll", modelled),
                            dict.fromkeys(names, POLL_TARGET))
    yield format_target_row("One sample against an idle QEMU",
                            get_ratios("one", idle), ONE_SAMPLE_TARGETS)
    yield format_target_row(f"Time of {SCALE_FACTOR}x the samples",
                            get_max_growth(get_time_growth),
                            dict.fromkeys(names, SCALE_TARGET))
    yield format_target_row(f"Peak memory added by {SCALE_FACTOR}x the samples",
                            get_max_growth(get_memory_growth_mib),
                            dict.fromkeys(names, MAX_MEMORY_GROWTH_MIB), " MiB")


def format_report(metrics: Metrics) -> str:
    names, count = metrics.model_names, metrics.sample_count
    header = ["Path", "Kernels", *names]
    sections = {
        "One inference": format_table(header, get_inference_rows(metrics), 2),
        "One inference of firmware that polls, on the `sdram` profile":
            format_table(header, get_polling_rows(metrics), 2),
        "One sample, from `.tflite` to answer":
            format_table(header, get_one_sample_rows(metrics), 2),
        f"{count * SCALE_FACTOR} samples against {count}":
            format_table(["Path", "Figure", *names],
                         get_scaling_rows(metrics), 2),
        f"Targets, with the {metrics.kernel_sets[0]} kernels":
            format_table(["Figure", "Verdict", "Worst", "Limit"],
                         get_target_rows(metrics), 2),
    }
    return "\n\n".join(f"### {title}\n\n{table}"
                       for title, table in sections.items())
