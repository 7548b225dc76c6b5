# SPDX-License-Identifier: MIT
"""Test that a C plan in firmware has its report's placement and cycles."""
import json
from pathlib import Path

from harness import SOURCE, Case, main

MODEL = SOURCE / "host-tools/demo/digits.tflite"
CC = SOURCE / "target-fw/retrosoc-cc"
INPUT_BYTES = 64


class Placement(Case):
    def check_placement(self, hart, *placement):
        package, image = self.scratch / "package", self.scratch / "image.elf"
        sample, result = self.scratch / "sample", self.scratch / "result"
        sample.write_bytes(bytes(INPUT_BYTES))
        self.run_rsnpu("run", MODEL, "--backend", "reference", "--input",
                       sample, "--output", result)
        report = json.loads(
            self.run_rsnpu("compile", MODEL, "-o", package, "--json",
                           *placement).stdout)
        self.run_command(CC, "--hart", hart, "-O0", f"-I{package}", "-o", image,
                         package / "model_plan.c",
                         Path(__file__).with_name("placement-firmware.c"))
        stdout = self.boot_firmware(image, machine=f"boot-hart={hart}").stdout
        self.assertEqual(
            [int(value) for value in stdout.split()],
            [report["counters"]["active_cycles"], *result.read_bytes()])

    def test_sram_placement_on_lp_matches_report(self):
        self.check_placement("lp", "--arena", "sram", "--weights", "sram",
                             "--params", "sram")

    def test_mixed_placement_on_hp_matches_report(self):
        self.check_placement("hp", "--weights", "flash", "--params", "sram")


if __name__ == "__main__":
    main()
