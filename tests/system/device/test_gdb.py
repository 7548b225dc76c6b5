# SPDX-License-Identifier: MIT
"""Scripted sessions of `make debug`, on the digits demo."""
import os
import re

import harness


class Gdb(harness.Case):
    def run_session(self, *commands, **settings):
        script = self.scratch / "session.gdb"
        script.write_text("\n".join(commands))
        result = self.run_command(
            harness.SOURCE / "scripts/debug.sh", "-batch", "-nx", "-x", script,
            env={**os.environ, "BUILD": str(harness.BUILD), **settings},
            cwd=self.scratch)
        return result.stdout + result.stderr

    def assert_in_order(self, text, *patterns):
        self.assertRegex(text, "(?s)" + ".*".join(patterns))

    def test_npu_commands_work_at_a_breakpoint(self):
        for hart in "lp", "hp":
            text = self.run_session(
                "break npu_irq_handler", "continue", "info threads",
                "print/x *(unsigned *)0x1001b014", "npu status",
                "npu descriptors", "npu tensor 0 input0",
                "npu save 0 input0 input.npy", "delete", "continue", HART=hart)
            self.assert_in_order(
                text, r"Breakpoint 1, npu_irq_handler \(\) at \S*interrupt.c",
                r" 1\.1 +Thread", r" 2\.1 +Thread", r"\$1 = 0x1\n",
                "result +DONE", f"owner +{hart.upper()}", "0 retired CONV2D",
                "int8 8x8x1", "Saved", "The firmware passed")
            self.assertEqual((self.scratch / "input.npy").stat().st_size,
                             128 + 8 * 8)

    def test_breakpoint_hits_on_the_second_hart(self):
        examples = harness.BUILD / "target-fw/examples"
        text = self.run_session(
            "break npu_irq_handler", "continue", "npu status", "continue",
            ELF=examples / "hand-off-lp.elf",
            HP_ELF=examples / "interrupt-hp.elf")
        self.assert_in_order(text, r"Thread 2\.1 hit Breakpoint 1", "owner +HP",
                             "The firmware passed")
        self.assertIn("HP: the digit is 3", text)

    def test_continue_after_exit_reruns_the_firmware(self):
        text = self.run_session("continue", "continue")
        self.assertEqual(text.count("The firmware passed"), 2)
        self.assertNotIn("detached", text)

    def test_retirement_breakpoint_stops_the_machine(self):
        text = self.run_session("npu break 1", "continue", "npu descriptors",
                                "npu counters", "npu delete", "continue")
        self.assert_in_order(text, "SIGINT", "rs_irq_sleep_until",
                             "NPU descriptor 1 retired", "1 retired",
                             "=> +2 running", "retired-descriptors +2\n",
                             "The firmware passed")

    def test_fault_breakpoint_stops_the_machine(self):
        text = self.run_session(
            "break rs_npu_submit", "continue",
            "set var ((unsigned *)job->descriptor_address)[32 + 15] = 0",
            "npu break fault", "continue", "npu fault", "continue")
        self.assert_in_order(text, "NPU fault: descriptor 1: K_SLICE .* is 0",
                             "fault +DESCRIPTOR", "failed with code 1")

    def test_stop_and_inspection_take_no_virtual_time(self):
        final_commands = ["break npu_irq_handler", "continue", "print $mcycle",
                          "npu status"]
        inspected = self.run_session(
            "tbreak rs_irq_sleep_until", "continue", "npu status",
            "x/52wx 0x1001b000", "shell sleep 0.1", "npu counters",
            "npu status", "npu break 1", "continue", *final_commands)
        cycles = re.findall(r"^cycle +(\d+)", inspected, re.M)
        self.assertRegex(inspected, "status +BUSY")
        self.assertEqual(cycles[0], cycles[1])
        final_state = re.compile(r"\$1 = .*\ncycle +\d+", re.S)
        self.assertEqual(
            final_state.search(inspected)[0],
            final_state.search(self.run_session(*final_commands))[0])

    def test_monitor_error_raises_gdb_error(self):
        text = self.run_session(
            "python", "try: gdb.execute('npu tensor 0')",
            "except gdb.error as e: print('caught:', e)", "end")
        self.assertIn("caught: no job has been programmed", text)


if __name__ == "__main__":
    harness.main()
