# SPDX-License-Identifier: MIT
"""Start-up, traps, interrupts and hand-off, on the QEMU machine."""
import re

import harness
from common import HARTS, ICOUNT_ARGS, IMAGES, LAYOUTS, SANITIZER_ARGS, Case

MEMORIES = {0x00: "flash", 0x30: "sram", 0x38: "sdram", 0x3b: "sdram's end",
            0x40: "psram", 0x41: "psram's end"}


class StartUp(Case):
    def test_each_layout_boots(self):
        expected_memories = [
            ("flash", "psram", "sram"), ("sram", "psram", "sram"),
            ("sram", "sram", "sram"), ("psram", "psram", "psram's end"),
            ("sdram", "sdram", "sdram's end")]
        for layout, expected in zip(LAYOUTS, expected_memories):
            with self.subTest(layout):
                result = self.boot_firmware(IMAGES / f"start-up-{layout}.elf",
                                            "-d", "guest_errors")
                prefixes = re.fullmatch(r"flash (..)\w+, text (..)\w+, "
                                        r"data (..)\w+, stack (..)\w+\n",
                                        result.stdout).groups()
                self.assertEqual(
                    [MEMORIES[int(prefix, 16)] for prefix in prefixes],
                    ["flash", *expected])
                self.assertEqual(result.stderr, "")

    def test_raw_flash_image_boots(self):
        image = self.scratch / "flash.bin"
        self.run_command("riscv64-unknown-elf-objcopy", "-O", "binary",
                         IMAGES / "start-up-ld2_sdram.elf", image)
        self.assertIn("text 38", self.boot_firmware(image).stdout)

    def test_runner_without_plan_prints_usage_hint(self):
        result = self.boot_firmware(harness.BUILD / "target-fw/runner-lp.elf",
                                    status=1)
        self.assertIn("rsnpu run", result.stdout)


class Runtime(Case):
    def assert_output(self, selector, pattern, status=0, harts=HARTS):
        for hart in harts:
            with self.subTest(hart=hart, selector=selector):
                result = self.boot_hart(hart, IMAGES / f"runtime-{hart}.elf",
                                        *ICOUNT_ARGS, input=selector,
                                        status=status)
                self.assertRegex(result.stdout, pattern)

    def test_trap_is_reported_with_invalid_stack(self):
        self.assert_output("i",
                           r"trap on .P: illegal instruction \(cause 0x2\), "
                           r"pc 0x(40|38)00\w{4}, address 0x\w{8}\n", status=2)

    def test_nested_trap_is_fatal(self):
        self.assert_output("h", "trap on .P: .*store", status=2)

    def test_trap_report_includes_address(self):
        self.assert_output("m", "misaligned load .* address 0x30000001\n",
                           status=2, harts=["lp"])

    def test_unhandled_interrupt_is_fatal(self):
        self.assert_output("u", "interrupt without a handler", status=2)

    def test_exception_handler_can_resume(self):
        self.assert_output("e", "resumed after cause 11\n")

    def test_sleep_lasts_requested_time(self):
        self.assert_output("s", r"slept 5\d\d us\n")

    def test_printf_formats_each_conversion(self):
        self.assert_output("p", re.escape(
            "[-1|  -42|-0042|4294967295|18446744073709551615|"
            "-9223372036854775808|0000beef|7|x|  aabcef|%]\n"
            "[-7  |a  |b | c|00AB|0x0c000000]\n"))

    def test_checks_and_main_set_exit_status(self):
        self.assert_output("c",
                           r"runtime.c:\d+: rs_irq_attach.* returned RS_EINVAL",
                           status=1)
        self.assert_output("q", r"'q' is 113 \(0x71\), expected -1 ", status=1)
        self.assert_output("7", "^$", status=7)
        self.assert_output("x", "^$", status=1)


class BothHarts(Case):
    def boot_both_harts(self, lp_image, hp_image):
        return [
            self.boot_firmware(IMAGES / lp_image,
                               *arguments,
                               machine=f"hp-image={IMAGES / hp_image}")
            for arguments in (ICOUNT_ARGS + SANITIZER_ARGS, ())
        ]

    def test_interrupt_is_routed_to_owner(self):
        for result in self.boot_both_harts("routing-lp.elf", "routing-hp.elf"):
            self.assertEqual(result.stdout.splitlines(), [
                "start: LP 0, HP 0",
                "job on LP: LP 1, HP 0",
                "job on HP: LP 1, HP 1",
                "back on LP: LP 2, HP 1",
                "sticky event: LP 2, HP 2"])

    def test_stopping_hp_cancels_lp_job(self):
        for result in self.boot_both_harts("hp-stop-lp.elf", "stuck-hp.elf"):
            self.assertEqual(result.stdout, "")


harness.main()
