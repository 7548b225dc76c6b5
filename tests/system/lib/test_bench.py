# SPDX-License-Identifier: MIT
"""Test the benchmark script on a tiny corpus, without asserting on timings."""
import shutil
import sys

import harness

MODEL = harness.DATA / "zoo/no_bias"
# A stub for a Python interpreter with TensorFlow.
PEER_STUB = """#!/bin/sh
echo 0.0-test
while read -r request; do echo 123.4; done
"""


class Bench(harness.Case):
    def setUp(self):
        super().setUp()
        self.model = self.scratch / "kws"
        self.model.mkdir()
        shutil.copy(MODEL / "model.tflite", self.model)

    def run_bench(self, peer, status):
        return self.run_command(
            sys.executable, harness.SOURCE / "host-tools/bench/bench.py",
            "--build", harness.BUILD, "--models", self.scratch, "--model",
            "kws", "--samples", 2, "--rounds", 1, "--kernels", "portable",
            "--peer", self.scratch / peer, status=status)

    def test_model_without_inputs_uses_random_samples_for_all_targets(self):
        (self.scratch / "peer").write_text(PEER_STUB)
        (self.scratch / "peer").chmod(0o755)
        report = self.run_bench("peer", status=0).stdout
        self.assertIn("seeded noise", report)
        self.assertIn("| XNNPACK | 123.4 us |", report)
        self.assertRegex(report, r"\| `qemu` \| portable \| .*s \([\d.]+x\) \|")
        self.assertEqual(report.count("| met |") + report.count("missed"), 6)

    def test_missing_peer_fails_with_install_hint(self):
        result = self.run_bench("absent", status=2)
        self.assertIn("| `engine` against XNNPACK | not run |", result.stdout)
        self.assertIn("RSNPU_BENCH_PYTHON", result.stderr)

    def test_output_mismatch_aborts_without_report(self):
        shutil.copy(MODEL / "inputs.bin", self.model)
        expected = bytearray((MODEL / "outputs.bin").read_bytes())
        expected[0] ^= 1
        (self.model / "outputs.bin").write_bytes(expected)
        result = self.run_bench("absent", status=1)
        self.assertIn("wrong results for kws", result.stderr)
        self.assertEqual(result.stdout, "")


if __name__ == "__main__":
    harness.main()
