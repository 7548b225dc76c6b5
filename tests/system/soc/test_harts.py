# SPDX-License-Identifier: MIT
"""Tests of each hart, of their scheduling, and of gdb access to them."""
import socket
import subprocess
import threading

import harness

IMAGES = harness.BUILD / "tests/system/soc"
ICOUNT = ("-icount", "shift=5,sleep=off")
PAIR = f"hp-image={IMAGES}/pair-hp.elf"
PAIR_ROUND_COUNT = 20
PASS = "li t0, 0x1000b084; li t1, 0x80000001; sw t1, (t0); 2: wfi; j 2b"
# QEMU cannot load the run state of a machine that is at a breakpoint.
WITHOUT_RUN_STATE = ("-global", "migration.store-global-state=off")
WAIT_FOR_MIGRATION = ("python", "import time", "while 'completed' not in "
                      "gdb.execute('monitor info migrate', to_string=True): "
                      "time.sleep(0.01)", "end")


class OneHart(harness.Case):
    def test_xh3irq_passes_with_and_without_icount(self):
        for icount_args in (), ICOUNT:
            self.boot_firmware(IMAGES / "xh3irq-lp.elf", *icount_args)

    def test_lp_logs_bus_errors(self):
        result = self.boot_firmware(IMAGES / "hart-lp.elf", *ICOUNT, "-d",
                                    "guest_errors")
        self.assertIn("causes 99 99 99", result.stdout)
        self.assertRegex(result.stderr, "LP: DECERR loading from 0x1001c000 "
                         "at pc 0x4000....; continuing")
        self.assertIn("uart0: invalid write of 0x0 at offset 0x18",
                      result.stderr)

    def test_lp_can_trap_bus_errors(self):
        result = self.boot_firmware(IMAGES / "hart-lp.elf",
                                    *ICOUNT,
                                    machine="lp-bus-error=trap")
        self.assertIn("causes 5 7 7", result.stdout)

    def assemble_image(self, code):
        image = self.scratch / "a.elf"
        self.run_command("riscv64-unknown-elf-gcc",
                         "-march=rv32i",
                         "-mabi=ilp32",
                         "-nostdlib",
                         "-Ttext=0",
                         "-xassembler",
                         "-",
                         "-o",
                         image,
                         input=f".global _start; _start: {code}\n")
        return image

    def test_trap_without_handler_is_logged(self):
        # The trap jumps to address 0, and the second run passes.
        image = self.assemble_image(
            f"bnez s0, 1f; li s0, 1; lw t0, (s0); 1: {PASS}")
        self.assertEqual(
            self.boot_firmware(image, "-d", "guest_errors").stderr,
            "LP: misaligned_load at pc 0x00000008, and mtvec is still 0\n")

    def test_trap_loop_prints_warning(self):
        with subprocess.Popen([harness.QEMU, "-M", "retrosoc-mini", "-display",
                               "none"], stderr=subprocess.PIPE) as qemu:
            watchdog = threading.Timer(harness.TIMEOUT, qemu.kill)
            watchdog.start()
            output = qemu.stderr.readline()
            watchdog.cancel()
            qemu.kill()
        self.assertRegex(output, b"LP is stuck: .* 0x00000000, raises illegal")

    def test_wfi_after_test_status_prints_no_warning(self):
        image = self.assemble_image(PASS)
        for _ in range(5):  # wfi races with the main loop
            self.assertEqual(self.boot_firmware(image, *ICOUNT).stderr, "")

    def test_hp_passes_and_logs_unimplemented_blocks(self):
        result = self.boot_firmware(IMAGES / "hart-hp.elf",
                                    *ICOUNT,
                                    "-d",
                                    "unimp",
                                    machine="boot-hart=hp")
        self.assertIn("watchdog: unimplemented device read", result.stderr)


class BothHarts(harness.Case):
    def run_pair(self, *args):
        result = self.boot_firmware(IMAGES / "pair-lp.elf", *args, machine=PAIR)
        self.assertEqual(len(result.stdout.splitlines()), PAIR_ROUND_COUNT)
        return result.stdout

    def test_hp_stops_before_timeout_without_icount(self):
        self.run_pair()

    def test_runs_are_deterministic_with_icount(self):
        self.assertEqual(len({self.run_pair(*ICOUNT) for _ in range(3)}), 1)

    def test_replay_matches_recording(self):
        options = f"shift=5,sleep=off,rrfile={self.scratch}/log,rr="
        recorded = self.run_pair("-icount", options + "record")
        self.assertEqual(self.run_pair("-icount", options + "replay"), recorded)


class Debugger(harness.Case):
    def run_gdb(self, image, *commands, machine="", args=()):
        """Run `commands` in gdb on a halted QEMU; return gdb's output."""
        path = self.scratch / "gdb"
        path.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(path))
            listener.listen()
            self.qemu = subprocess.Popen(
                [harness.QEMU, "-M", f"retrosoc-mini,{machine}".rstrip(","),
                 "-nodefaults", "-display", "none", *ICOUNT, "-S", "-kernel",
                 IMAGES / image, "-serial", f"file:{self.scratch}/console",
                 "-gdb", "chardev:gdb", "-chardev",
                 f"socket,id=gdb,fd={listener.fileno()},server=on,wait=off",
                 *args], pass_fds=[listener.fileno()])
        self.addCleanup(self.qemu.wait)
        self.addCleanup(self.qemu.kill)
        script = self.scratch / "commands"
        script.write_text("\n".join(
            ["set remotetimeout 100", f"target extended-remote {path}",
             *commands]))
        # gdb can fail to acknowledge QEMU's exit, so ignore its exit status.
        result = self.run_command("gdb-multiarch",
                                  "-nx",
                                  "-batch",
                                  IMAGES / image,
                                  "-x",
                                  script,
                                  status=None)
        return result.stdout + result.stderr

    def test_xh3irq_reads_have_no_side_effects(self):
        output = self.run_gdb(
            "xh3irq-lp.elf", "tbreak *handle_nested_irq", "continue",
            "info all-registers", "info registers xh3irq",
            "p/x $meinext", "p/x $meinext",
            "p/x $meifa_all", "p/x $meiea_all", "p/x $meicontext", "continue")
        self.assertIn("$1 = 0x14\n$2 = 0x14\n$3 = 0x20\n"
                      "$4 = 0x2000000080000060\n$5 = 0x48001\n", output)
        self.assertNotIn("Could not fetch", output)
        self.assertEqual(self.qemu.wait(harness.TIMEOUT), 0)

    def test_hp_runs_when_only_lp_is_attached(self):
        self.run_gdb("pair-lp.elf", "continue", machine=PAIR)
        self.assertEqual(self.qemu.wait(harness.TIMEOUT), 0)

    def test_both_harts_are_visible(self):
        output = self.run_gdb(
            "pair-lp.elf", "set schedule-multiple on",
            f"add-inferior -exec {IMAGES}/pair-hp.elf", "inferior 2",
            "attach 2", "inferior 1", "tbreak pair.c:main thread 2.1",
            "continue",
            "p $mhartid", "p $ft0.double", "thread 1.1", "p $mhartid",
            "p/x $meicontext", machine=PAIR)
        self.assertRegex(output,
                         r"(?s)\$1 = 1\n\$2 = 0\n.*\$3 = 0\n\$4 = 0x8000")

    def test_reset_during_hp_stop_restarts_firmware(self):
        self.run_gdb("pair-lp.elf", "tbreak wait_for_ack", "continue",
                     "monitor system_reset", "continue", machine=PAIR)
        self.assertEqual(self.qemu.wait(harness.TIMEOUT), 0)

    def test_migration_preserves_hart_interleaving(self):
        state = f"file:{self.scratch}/state"
        expected = self.boot_firmware(IMAGES / "pair-lp.elf",
                                      *ICOUNT,
                                      machine=PAIR).stdout
        self.run_gdb("pair-lp.elf", "tbreak wait_for_ack", "continue",
                     f"monitor migrate -d {state}", *WAIT_FOR_MIGRATION, "kill",
                     machine=PAIR, args=WITHOUT_RUN_STATE)
        self.run_gdb("pair-lp.elf", *WAIT_FOR_MIGRATION, "continue",
                     machine=PAIR, args=("-incoming", state))
        self.assertEqual(self.qemu.wait(harness.TIMEOUT), 0)
        self.assertEqual((self.scratch / "console").read_text(), expected)


if __name__ == "__main__":
    harness.main()
