# SPDX-License-Identifier: MIT
"""What rsnpu run prints and saves, and how it divides a corpus."""
import ast
import json
import os
import pty
import select
import struct
import subprocess

import harness
from cli_support import (DIGITS, DIGIT_BYTES, DIGIT_CLASSES, DIGIT_COUNT,
                         DIGIT_RESULTS, DIGIT_SAMPLES, UNBOUNDED_RUN, ZOO,
                         CliCase, get_expected_digit_classes, split_chunks,
                         unpack_int8)

ENGINE = ["run", DIGITS, "--backend", "engine"]
CORPUS = [*ENGINE, "--input", DIGIT_SAMPLES]
CYCLES_PER_MS = 72000


class HostOutput(CliCase):
    def test_text_agrees_with_json(self):
        args = [*CORPUS, "--memory", "sram"]
        report, text = self.run_json(*args), self.run_rsnpu(*args).stdout
        cycles = report["cycles"]
        self.assertEqual(cycles, report["counters"]["active_cycles"])
        self.assertAlmostEqual(report["latency_ms"], cycles / CYCLES_PER_MS)
        for fragment in (
                f"sample 9: class {get_expected_digit_classes()[9]}, score",
                "350 more", report["description"], f"{cycles} NPU cycles",
                f"{cycles / CYCLES_PER_MS:.3f} ms at 72 MHz with the sram "
                "memory timing"):
            self.assertIn(fragment, text)
        self.assertLess(cycles, self.run_json(*CORPUS)["cycles"])

    def test_every_prediction_is_printed(self):
        results = self.run_json(*CORPUS)["results"]
        self.assertEqual([result["class"] for result in results],
                         get_expected_digit_classes())
        self.assertEqual([result["outputs"][0] for result in results],
                         split_chunks(unpack_int8(DIGIT_RESULTS.read_bytes()),
                                      DIGIT_CLASSES))
        self.assertEqual(
            self.run_rsnpu(*CORPUS, "--all").stdout.count(": class "),
            DIGIT_COUNT)

    def test_backends_without_counters_report_no_cycles(self):
        for backend, path in ("reference", "host"), ("rk3588", "interpreter"):
            report = self.run_json("run", DIGITS, "--random", 1, "-b", backend)
            self.assertNotIn("cycles", report)
            self.assertIn(path, report["description"])
        self.assertEqual(report["placement"][-1]["ran_on"], "host")

    def test_feature_map_is_printed_as_values(self):
        completed = self.run_rsnpu("run", ZOO / "two_outputs/model.tflite",
                                   "--random", 1, "-b", "engine")
        self.assertRegex(completed.stdout,
                         r"sample 0: \[.* 75 values\]; class \d")

    def test_results_on_stdout_move_summary_to_stderr(self):
        completed = subprocess.run([harness.RSNPU, *CORPUS, "-o", "-",
                                    "--json"],
                                   capture_output=True, check=True)
        self.assertEqual(completed.stdout, DIGIT_RESULTS.read_bytes())
        self.assertEqual(json.loads(completed.stderr)["samples"], DIGIT_COUNT)

    def test_npy_output_has_header_and_results(self):
        path = self.scratch / "out.npy"
        for source in '"$@" -i "$0"', 'cat "$0" | "$@" -i -':
            self.run_command("sh", "-c", source, DIGIT_SAMPLES, harness.RSNPU,
                             *ENGINE, "-o", path)
            data = path.read_bytes()
            start = 10 + struct.unpack_from("<H", data, 8)[0]
            self.assertEqual(ast.literal_eval(data[10:start].decode()),
                             {"descr": "|i1", "fortran_order": False,
                              "shape": (DIGIT_COUNT, DIGIT_CLASSES)})
            self.assertEqual(data[start:], DIGIT_RESULTS.read_bytes())

    def test_progress_is_shown_on_a_terminal(self):
        terminal, child_end = pty.openpty()
        self.addCleanup(os.close, terminal)
        with subprocess.Popen([harness.RSNPU, *ENGINE, *UNBOUNDED_RUN],
                              stdout=subprocess.DEVNULL, stderr=child_end,
                              env={**os.environ, "TERM": "xterm"}) as child:
            os.close(child_end)
            ready = select.select([terminal], [], [], harness.TIMEOUT)[0]
            progress_text = os.read(terminal, 200) if ready else b""
            child.terminate()
        self.assertRegex(progress_text, rb"^\d+ of 4000000000 samples \(0%\)")


class HostUsage(CliCase):
    def test_usage_errors_are_reported(self):
        for args, message in (
                (ENGINE, "give --input"),
                ([*ENGINE, DIGIT_SAMPLES], "samples go after --input"),
                ([*CORPUS, "--random", 2], "cannot be combined with --input"),
                ([*CORPUS, "--backend", "gpu"], "qemu, engine, reference"),
                ([*CORPUS, "--memory", "ddr"], "soc, ideal, sram, sdram"),
                ([*CORPUS, "--jobs", "-1"], "--jobs cannot be '-1'"),
                ([*CORPUS, "--shard", "0/2"], "I from 1 to N"),
                ([*CORPUS, "--shard", "3/2"], "I from 1 to N"),
                ([*CORPUS, "--sanitize"], "needs the qemu back end"),
                ([*CORPUS, "--trace", "t"], "needs the qemu back end"),
                ([*CORPUS, "--rk3588", "rocket"], "needs the rk3588 back end"),
                ([*CORPUS, "-b", "rk3588", "--rk3588", "rocket"], "rocket"),
                ([*CORPUS, "-o", "x", "--report", "./x"], "the same file"),
                ([*CORPUS, "--colour"], "see 'rsnpu run --help'"),
                (["run"], "expected MODEL"),
                (["walk"], "'walk' is not a command")):
            with self.subTest(args):
                self.assert_rejected(args, message, cwd=self.scratch)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_unknown_kernel_set_is_rejected(self):
        self.assert_rejected(["run", DIGITS, "--random", 1],
                             "no kernel set 'fast'",
                             env={**os.environ, "RSNPU_KERNELS": "fast"})

    def test_ineffective_flag_gives_a_warning(self):
        self.assertIn("--hart has no effect",
                      self.run_rsnpu(*CORPUS, "--hart", "hp").stderr)

    def test_inputs_are_not_overwritten(self):
        sample = self.write_file("in/sub/a.bin", bytes(DIGIT_BYTES))
        package = self.scratch / "package"
        self.run_rsnpu("compile", DIGITS, "-o", package)
        for source, output in ((sample, sample), ("-", sample),
                               (self.scratch / "in", sample),
                               (sample, package / "weights.bin"),
                               (sample, package / "npu.json")):
            before = output.read_bytes()
            with open(sample) as stdin:
                self.assert_rejected(["run", package, "-b", "engine", "-i",
                                      source, "-o", output],
                                     "would replace", stdin=stdin)
            self.assertEqual(output.read_bytes(), before)

    def test_output_extension_selects_npy_or_warns(self):
        self.run_rsnpu(*CORPUS, "-o", self.scratch / "a.NPY")
        self.assertEqual((self.scratch / "a.NPY").read_bytes()[1:6], b"NUMPY")
        self.assertIn(
            "a.csv will contain raw bytes",
            self.run_rsnpu(*CORPUS, "-o", self.scratch / "a.csv").stderr)


class CorpusTests:
    """Mixed into a test case for each back end."""
    backend = None

    def build_run_args(self, *extra_args):
        return ["run", DIGITS, "--backend", self.backend, *extra_args]

    def run_and_read_output(self, *extra_args):
        output = self.scratch / "out.bin"
        self.text = self.run_rsnpu(*self.build_run_args(*extra_args), "-o",
                                   output).stdout
        return output.read_bytes()

    def test_output_is_independent_of_job_count(self):
        texts = set()
        for jobs in "-j1", "-j3":
            self.assertEqual(self.run_and_read_output("-i", DIGIT_SAMPLES,
                                                      "--all", jobs),
                             DIGIT_RESULTS.read_bytes())
            texts.add(self.text)
        self.assertEqual(len(texts), 1)

    def test_concatenated_shards_equal_full_run(self):
        for source, shards in (
                (["-i", DIGIT_SAMPLES, self.write_digit_samples(5)], 3),
                (["--random", 2], 3)):
            parts = [self.run_and_read_output(
                *source, "--shard", f"{i + 1}/{shards}") for i in range(shards)]
            self.assertEqual(b"".join(parts), self.run_and_read_output(*source))
            sizes = [len(part) for part in parts]
            self.assertLessEqual(max(sizes) - min(sizes), DIGIT_CLASSES)


class HostCorpus(CorpusTests, CliCase):
    backend = "engine"

    def measure_peak_kib(self, samples):
        model = ZOO / "fc_k4096/model.tflite"
        path = self.write_file("zeros.bin", b"")
        os.truncate(path, samples * 4096)
        # time(1) is small: a child of Python would start at Python's size.
        completed = self.run_command(
            "time", "-f", "%M", harness.RSNPU, "run", model,
            "-b", "engine", "-i", path, "-o", os.devnull, "--json",
            env={**os.environ, "ASAN_OPTIONS": "quarantine_size_mb=0"})
        return int(completed.stderr)

    def test_memory_does_not_grow_with_the_corpus(self):
        self.assertLess(
            self.measure_peak_kib(3000) - self.measure_peak_kib(300), 2048)


class QemuCorpus(CorpusTests, CliCase):
    backend = "qemu"

    def test_machine_options_preserve_results_and_counters(self):
        common = ["-i", self.write_digit_samples(2), "--memory", "sdram",
                  "--arena", "sram", "--weights", "flash"]
        expected = self.run_json("run", DIGITS, "-b", "engine", *common)
        for extra_args in ["--poll"], ["--hart", "hp", "--sanitize"]:
            report = self.run_json(*self.build_run_args(*common, *extra_args))
            self.assertEqual(report["counters"], expected["counters"])
            self.assertEqual(report["results"], expected["results"])

    def test_trace_has_one_event_per_job(self):
        path = self.scratch / "a, b.json"
        report = self.run_json(*self.build_run_args(
            "-i", self.write_digit_samples(2), "--trace", path))
        events = json.loads(path.read_text())["traceEvents"]
        self.assertEqual([event["args"]["active_cycles"] for event in events
                          if event.get("cat") == "job"],
                         [report["cycles"]] * 2)


harness.main()
