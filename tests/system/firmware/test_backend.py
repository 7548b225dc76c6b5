# SPDX-License-Identifier: MIT
"""rsnpu's qemu back end: batches, placements, failures and cleanup."""
import hashlib
import json
import os
import select
import signal
import struct
import subprocess
import time
from pathlib import Path

import harness
from common import DEMO, HARTS, IMAGES, ZOO, Case

DIGITS = DEMO / "digits.tflite"
LIBEXEC = harness.BUILD / "libexec/rsnpu"


class Results(Case):
    def run_and_summarize(self, *arguments):
        """Return the SHA-256 of a run's output, and its counters."""
        output = self.scratch / "out.bin"
        result = self.run_rsnpu("run", *arguments, "--json", "--output", output)
        self.assertEqual(result.stderr, "")
        return (hashlib.sha256(output.read_bytes()).hexdigest(),
                json.loads(result.stdout)["counters"])

    def assert_matches_engine(self, arguments, *variants):
        expected = self.run_and_summarize(*arguments, "--backend", "engine")
        for variant in variants:
            with self.subTest(variant):
                self.assertEqual(self.run_and_summarize(*arguments, *variant),
                                 expected)

    def test_wfi_and_polling_match_engine_on_each_hart(self):
        self.assert_matches_engine(
            [ZOO / "two_outputs/model.tflite", "--random", 3],
            *(["--hart", hart, "--sanitize", *wait]
              for hart in HARTS for wait in ([], ["--poll"])))

    def test_multiple_batches_match_engine(self):
        self.assert_matches_engine(
            [ZOO / "fc_k4096/model.tflite", "--random", 600], [])

    def test_placements_match_engine(self):
        self.assert_matches_engine(
            [DIGITS, "--random", 3, "--arena", "sram", "--weights", "flash",
             "--params", "sram"],
            *(["--hart", hart, "--sanitize"] for hart in HARTS))

    def test_nearly_full_sdram_matches_engine(self):
        directory = ZOO / "clamp_standalone"
        info = json.loads((directory / "info.json").read_text())
        model = self.scratch / "large.tflite"
        model.write_bytes((directory / "model.tflite").read_bytes().replace(
            struct.pack("<5i", 4, *info["inputs"][0]["shape"]),
            struct.pack("<5i", 4, 1, 80, 80, 80)))
        package = self.scratch / "package"
        self.run_rsnpu("compile", model, "-o", package)
        manifest = json.loads((package / "npu.json").read_text())
        manifest["arena_bytes"] = (63 << 20) - (64 << 10)
        (package / "npu.json").write_text(json.dumps(manifest))
        self.assert_matches_engine([package, "--random", 2], [])
        self.assertEqual((self.scratch / "out.bin").stat().st_size, 2 * 80**3)

    def test_layer_check_passes_on_each_hart_and_arena(self):
        for hart in HARTS:
            for arena in ("sdram", "sram"):
                self.run_rsnpu("check", ZOO / "float_io/model.tflite",
                               "--random", 2, "--hart", hart, "--arena", arena,
                               "--sanitize")

    def test_timeline_is_reproducible_and_names_layers(self):
        traces = [self.scratch / name for name in ("a, b.json", "c,,d=e")]
        for trace in traces:
            self.run_rsnpu("run", DIGITS, "--random", 2, "--trace", trace)
        self.assertEqual(traces[0].read_text(), traces[1].read_text())
        names = [event["name"] for event
                 in json.loads(traces[0].read_text())["traceEvents"]
                 if event.get("cat") == "descriptor"]
        self.assertEqual(names[:2], ["0 CONV_2D", "1 DEPTHWISE_CONV_2D"])


class Failures(Case):
    def make_environment(self, runner=None):
        """Return an environment whose RSNPU_LIBEXEC has a comma and a space.

        `runner` names a test image that replaces the runner.
        """
        directory = self.scratch / "lib, exec"
        directory.mkdir()
        for path in LIBEXEC.iterdir():
            is_replaced = runner and path.name.startswith("runner-")
            source = IMAGES / path.name.replace("runner", runner or "")
            (directory / path.name).symlink_to(source if is_replaced else path)
        (self.scratch / "tmp").mkdir()
        return {**os.environ, "RSNPU_LIBEXEC": str(directory),
                "TMPDIR": str(self.scratch / "tmp")}

    def run_digits(self, *arguments, **options):
        return self.run_rsnpu("run", DIGITS, "--random", 1, *arguments,
                              **options)

    def test_libexec_path_may_contain_comma_and_space(self):
        self.run_digits("--sanitize", env=self.make_environment())

    def test_timeout_reports_pc_and_npu_status(self):
        env = self.make_environment("stuck")
        for seconds in (1, 8, 64):  # a busy host may not have booted yet
            result = self.run_digits("--time-limit", seconds, "--hart", "hp",
                                     env=env, status=1)
            if "loop_forever" in result.stderr:
                break
        self.assertRegex(result.stderr,
                         rf"no progress for {seconds} s .* on HP "
                         r"was at pc 0x38\w+ in loop_forever\+0x\w+, "
                         "with the NPU READY")

    def test_unknown_kernel_set_is_usage_error(self):
        result = self.run_digits(env={**os.environ, "RSNPU_KERNELS": "abacus"},
                                 status=2)
        self.assertIn("abacus", result.stderr)

    def test_console_output_does_not_reset_timeout(self):
        result = self.run_digits("--time-limit", 1,
                                 env=self.make_environment("stuck"), status=1)
        self.assertIn("no progress for 1 s", result.stderr)

    def test_firmware_trap_is_reported(self):
        result = self.run_digits(env=self.make_environment("trap"), status=1)
        self.assertIn("firmware: trap on LP: breakpoint", result.stderr)

    def test_npu_fault_reports_descriptor_and_cause(self):
        package = self.scratch / "package"
        self.run_rsnpu("compile", ZOO / "fc_per_channel/model.tflite", "-o",
                       package)
        params = package / "params.bin"
        manifest = package / "npu.json"
        old = params.read_bytes()
        new = struct.pack("<3i", 1 << 30, 1 << 30, 30) + old[12:]
        params.write_bytes(new)
        manifest.write_text(manifest.read_text().replace(
            hashlib.sha256(old).hexdigest(), hashlib.sha256(new).hexdigest()))
        result = self.run_rsnpu("run", package, "--random", 1, status=1)
        self.assertRegex(result.stderr, r"NPU fault ARITHMETIC in descriptor 0 "
                         r"\(0 FULLY_CONNECTED\).*\nqemu: .*ARITHMETIC fault")

    def test_errata_modes_set_status_and_warnings(self):
        arguments = ["run", ZOO / "whole_input_pool/model.tflite", "--random",
                     3, "--no-workarounds", "--errata"]
        for mode, status, report_count in (("off", 0, 0), ("warn", 0, 1),
                                           ("fatal", 1, 1)):
            result = self.run_rsnpu(*arguments, mode, status=status)
            self.assertEqual(result.stderr.count("apb4-npu: NPU-E1"),
                             report_count)

    def start_stuck_run(self, env):
        """Start rsnpu; return its Popen and a pidfd of its QEMU."""
        parent = subprocess.Popen(
            [harness.RSNPU, "run", DIGITS, "--random", "1"], env=env,
            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        self.addCleanup(parent.kill)
        tasks = Path(f"/proc/{parent.pid}/task")
        while parent.poll() is None:
            for children_file in tasks.glob("*/children"):
                for child in children_file.read_text().split():
                    if "qemu" in Path(f"/proc/{child}/comm").read_text():
                        pidfd = os.pidfd_open(int(child))
                        self.addCleanup(os.close, pidfd)
                        return parent, pidfd
            time.sleep(0.01)
        self.fail(parent.stderr.read())

    def test_signal_leaves_no_process_or_temporary_file(self):
        env = self.make_environment("stuck")
        for signal_number in (signal.SIGTERM, signal.SIGKILL):
            parent, qemu = self.start_stuck_run(env)
            parent.send_signal(signal_number)
            parent.communicate()
            self.assertEqual(parent.returncode, -signal_number)
            self.assertTrue(select.select([qemu], [], [], 60)[0])
            self.assertEqual(os.listdir(env["TMPDIR"]), [])

    def test_killed_qemu_is_reported(self):
        parent, qemu = self.start_stuck_run(self.make_environment("stuck"))
        signal.pidfd_send_signal(qemu, signal.SIGKILL)
        self.assertIn("QEMU was killed by signal 9", parent.communicate()[1])
        self.assertEqual(parent.returncode, 1)


harness.main()
