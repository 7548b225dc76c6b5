# SPDX-License-Identifier: MIT
"""The output of make demo."""
import os

import harness
from cli_support import CliCase, get_expected_digit_classes


class Demo(CliCase):
    def run_demo(self, digit, status=0):
        return self.run_command(harness.SOURCE / "scripts/demo.sh",
                                status=status,
                                env={
                                    **os.environ, "BUILD": str(harness.BUILD),
                                    "DIGIT": digit,
                                    "TMPDIR": str(self.scratch)
                                })

    def test_prints_input_prediction_check_and_cycles(self):
        text = self.run_demo("7").stdout
        self.assertRegex(text, r"(    \|.{16}\|\n){8}")
        self.assertIn(f"class {get_expected_digit_classes()[7]} (", text)
        self.assertRegex(text, r"qemu: .*\n(.*\n)*Result +identical")
        self.assertRegex(text, r"cycles per layer\n(.*\n)*.*DEPTHWISE.*%")
        self.assertIn("equals TensorFlow Lite's", text)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_out_of_range_digit_is_rejected(self):
        self.assertIn("0 to 359", self.run_demo("360", status=1).stderr)


harness.main()
