# SPDX-License-Identifier: MIT
"""Constants and the base class for the firmware's system tests."""
import harness

HARTS = ("lp", "hp")
LAYOUTS = ("xip", "ld2_sram", "ld2_all_sram", "ld2_psram", "ld2_sdram")
ICOUNT_ARGS = ("-icount", "shift=5,sleep=off")
SANITIZER_ARGS = (
    "-plugin", f"{harness.BUILD}/libexec/rsnpu/librsnpu-sanitize.so,fatal=on")
IMAGES = harness.BUILD / "tests/system/firmware"
EXAMPLES = harness.BUILD / "target-fw/examples"
DEMO = harness.SOURCE / "host-tools/demo"
ZOO = harness.DATA / "zoo"


class Case(harness.Case):
    def boot_hart(self, hart, image, *arguments, **options):
        return self.boot_firmware(image, "-M", f"boot-hart={hart}", *arguments,
                                  **options)
